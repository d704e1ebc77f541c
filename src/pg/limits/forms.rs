//! SQL functions that turn a public form back into the one id that can have it.
//!
//! The look-up's own condition still runs on the row that they find. So any id will do for a value
//! that no id has. NULL would not: the planner drops a call that has one, along with its key's check.

use crate::conceal::Key;
use crate::flake::Flake;
use crate::pg::convert::key_or_raise;
use crate::pg::datum::{Bytea, Many, Text};
use crate::pg::report::raise_for_typeid;
use crate::text::{self, Form};
use crate::typeid;
use pgrx::prelude::*;

/// The id in the last so many characters.
#[pg_extern(sql = false)]
fn timeflake_read_id(value: Text<'_>, digits: i32) -> Flake {
    let start = value.0.len().saturating_sub(digits as usize);
    text::parse(&value.0[start..], Form::Any).unwrap_or(Flake::MIN)
}

#[pg_extern(sql = false)]
fn timeflake_read_ids(values: Many<Text<'_>>, digits: i32) -> Vec<pgrx::Uuid> {
    as_array(values.0.into_iter().map(|value| timeflake_read_id(value, digits)))
}

/// `timeflake_reveal` without its error, and so leakproof.
#[pg_extern(sql = false)]
fn timeflake_reveal_id(public_id: Flake, key: Bytea<'_>) -> Flake {
    Key::new(key.0).map_or(Flake::MIN, |key| key.conceal(public_id))
}

#[pg_extern(sql = false)]
fn timeflake_reveal_ids(public_ids: Many<Flake>, key: Bytea<'_>) -> Vec<pgrx::Uuid> {
    as_array(public_ids.0.into_iter().map(|id| timeflake_reveal_id(id, key)))
}

/// The number of a TypeID's digits, or the error of `timeflake_to_typeid`.
#[pg_extern(sql = false)]
fn timeflake_digits_after(prefix: Text<'_>) -> i32 {
    match typeid::check_prefix(prefix.0) {
        Ok(_) => typeid::SUFFIX_BYTES as i32,
        Err(error) => raise_for_typeid(error, b"", prefix.0),
    }
}

/// The key, or the error of `timeflake_conceal`.
#[pg_extern(sql = false)]
fn timeflake_checked_key(key: Bytea<'_>) -> Vec<u8> {
    key_or_raise(key);
    key.0.into()
}

fn as_array(ids: impl Iterator<Item = Flake>) -> Vec<pgrx::Uuid> {
    ids.map(|id| pgrx::Uuid::from_bytes(id.to_bytes())).collect()
}
