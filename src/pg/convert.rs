//! SQL functions between ids and their other forms.

use super::datum::{Bytea, Text};
use super::fast_path::fast_function;
use super::report::{raise, raise_for_text, raise_for_typeid};
use crate::conceal::Key;
use crate::error::Error;
use crate::flake::Flake;
use crate::text::{self, Form};
use crate::typeid;
use pgrx::prelude::*;

/// The id that `input` spells, or an SQL error.
#[inline]
pub fn parse_or_raise(Text(input): Text<'_>, form: Form) -> Flake {
    text::parse(input, form).unwrap_or_else(|error| raise_for_text(error, input, form))
}

/// `value` as a whole number of at most `bits` bits, or an SQL error.
pub fn natural_or_raise(value: AnyNumeric, bits: u32) -> u128 {
    let decimal = value.to_string();
    text::parse_decimal(&decimal, bits).unwrap_or_else(|error| raise(error, decimal))
}

/// The key with these bytes, or an SQL error that does not show them.
#[inline]
pub fn key_or_raise(Bytea(bytes): Bytea<'_>) -> Key<'_> {
    Key::new(bytes).unwrap_or_else(|error| raise(error, ""))
}

fast_function! {
    /// Also `timeflake_reveal`.
    info = pg_finfo_timeflake_conceal_wrapper;
    fn timeflake_conceal_wrapper(id: Flake, key: Bytea<'_>) -> Flake {
        key_or_raise(key).conceal(id)
    }
}

fast_function! {
    info = pg_finfo_timeflake_to_base62_wrapper;
    fn timeflake_to_base62_wrapper(id: Flake) -> [u8; 22] {
        text::to_base62(id)
    }
}

fast_function! {
    info = pg_finfo_timeflake_from_base62_wrapper;
    fn timeflake_from_base62_wrapper(input: Text<'_>) -> Flake {
        parse_or_raise(input, Form::Base62)
    }
}

#[pg_extern(sql = false)]
fn timeflake_to_hex(id: Flake) -> String {
    text::to_hex(id)
}

#[pg_extern(sql = false)]
fn timeflake_from_hex(input: Text<'_>) -> Flake {
    parse_or_raise(input, Form::Hex)
}

#[pg_extern(sql = false)]
fn timeflake_to_ulid(id: Flake) -> String {
    text::to_ulid(id)
}

#[pg_extern(sql = false)]
fn timeflake_from_ulid(input: Text<'_>) -> Flake {
    parse_or_raise(input, Form::Ulid)
}

#[pg_extern(sql = false)]
fn timeflake_to_typeid(id: Flake, prefix: Text<'_>) -> String {
    typeid::write(id, prefix.0).unwrap_or_else(|error| raise_for_typeid(error, b"", prefix.0))
}

#[pg_extern(sql = false)]
fn timeflake_from_typeid(input: Text<'_>, prefix: Text<'_>) -> Flake {
    typeid::parse(input.0, prefix.0)
        .unwrap_or_else(|error| raise_for_typeid(error, input.0, prefix.0))
}

#[pg_extern(sql = false)]
fn timeflake_parse(input: Text<'_>) -> Flake {
    parse_or_raise(input, Form::Any)
}

#[pg_extern(sql = false)]
fn timeflake_try_parse(input: Text<'_>) -> Option<Flake> {
    text::parse(input.0, Form::Any).ok()
}

#[pg_extern(sql = false)]
fn timeflake_to_numeric(id: Flake) -> AnyNumeric {
    id.0.into()
}

#[pg_extern(sql = false)]
fn timeflake_from_numeric(value: AnyNumeric) -> Flake {
    Flake(natural_or_raise(value, u128::BITS))
}

#[pg_extern(sql = false)]
fn timeflake_to_bytea(id: Flake) -> Vec<u8> {
    id.to_bytes().into()
}

#[pg_extern(sql = false)]
fn timeflake_from_bytea(value: Bytea<'_>) -> Flake {
    match value.0.try_into() {
        Ok(bytes) => Flake::from_bytes(bytes),
        Err(_) => raise_for_text(Error::WrongByteCount, value.0, Form::Any),
    }
}
