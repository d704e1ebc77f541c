//! SQL functions that read an id's fields, and that turn a time into bounds on ids.

use super::convert::parse_or_raise;
use super::datum::Text;
use super::fast_path::fast_function;
use super::time::{created_at, floor_ms};
use crate::flake::Flake;
use crate::text::Form;
use pgrx::pg_sys::TimestampTz;
use pgrx::prelude::*;

fast_function! {
    info = pg_finfo_timeflake_timestamp_wrapper;
    fn timeflake_timestamp_wrapper(id: Flake) -> TimestampTz {
        created_at(id)
    }
}

fast_function! {
    info = pg_finfo_timeflake_unix_ms_wrapper;
    fn timeflake_unix_ms_wrapper(id: Flake) -> i64 {
        id.unix_ms()
    }
}

#[pg_extern(sql = false)]
fn timeflake_random_part(id: Flake) -> AnyNumeric {
    id.random_part().into()
}

#[pg_extern(sql = false)]
fn timeflake_text_timestamp(input: Text<'_>) -> TimestampTz {
    created_at(parse_or_raise(input, Form::Any))
}

#[pg_extern(sql = false)]
fn timeflake_min(instant: TimestampTz) -> Flake {
    Flake::first_from(floor_ms(instant)).unwrap_or(Flake::MAX)
}

#[pg_extern(sql = false)]
fn timeflake_max(instant: TimestampTz) -> Flake {
    Flake::last_until(floor_ms(instant)).unwrap_or(Flake::MIN)
}
