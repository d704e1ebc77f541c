//! SQL functions that make ids.

use super::convert::natural_or_raise;
use super::datum::time_as_text;
use super::fast_path::{BackendLocal, fast_function};
use super::report::raise;
use super::time::{floor_ms, micros_into_ms};
use crate::error::Error;
use crate::flake::{Flake, RANDOM_BITS};
use crate::generator::{Generator, System};
use pgrx::pg_sys::TimestampTz;
use pgrx::prelude::*;

static GENERATOR: BackendLocal<Generator<System>> = BackendLocal::new(Generator::new(System));

#[inline(always)]
fn or_raise(made: Result<Flake, Error>) -> Flake {
    made.unwrap_or_else(|error| raise(error, ""))
}

fast_function! {
    info = pg_finfo_timeflake_wrapper;
    fn timeflake_wrapper() -> Flake {
        or_raise(GENERATOR.borrow_mut().now())
    }
}

fast_function! {
    info = pg_finfo_timeflake_monotonic_wrapper;
    fn timeflake_monotonic_wrapper() -> Flake {
        or_raise(GENERATOR.borrow_mut().monotonic())
    }
}

fast_function! {
    info = pg_finfo_timeflake_uuidv7_wrapper;
    fn timeflake_uuidv7_wrapper() -> Flake {
        or_raise(GENERATOR.borrow_mut().now()).into_uuidv7()
    }
}

fast_function! {
    info = pg_finfo_timeflake_monotonic_uuidv7_wrapper;
    fn timeflake_monotonic_uuidv7_wrapper() -> Flake {
        or_raise(GENERATOR.borrow_mut().monotonic()).into_ordered_uuidv7()
    }
}

#[pg_extern(sql = false)]
fn timeflake_at(created_at: TimestampTz) -> Flake {
    let id = GENERATOR.borrow_mut().at(floor_ms(created_at));
    id.unwrap_or_else(|error| raise(error, time_as_text(created_at)))
}

#[pg_extern(sql = false)]
fn timeflake_from_values(unix_ms: i64, random_part: AnyNumeric) -> Flake {
    let random_part = natural_or_raise(random_part, RANDOM_BITS);
    Flake::new(unix_ms, random_part).unwrap_or_else(|error| raise(error, unix_ms))
}

#[pg_extern(sql = false)]
fn timeflake_derive(old_id: Flake, created_at: TimestampTz) -> Flake {
    old_id
        .derive(floor_ms(created_at))
        .unwrap_or_else(|error| raise(error, time_as_text(created_at)))
}

#[pg_extern(sql = false)]
fn timeflake_derive_uuidv7(old_id: Flake, created_at: TimestampTz) -> Flake {
    let id = old_id.derive_uuidv7(floor_ms(created_at), micros_into_ms(created_at));
    id.unwrap_or_else(|error| raise(error, time_as_text(created_at)))
}
