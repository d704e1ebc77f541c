//! Prefixed ids, as version 0.3.0 of the TypeID specification has them.

use crate::error::Error;
use crate::flake::Flake;
use crate::text::{self, Form, MAX_INPUT_BYTES};

const MAX_PREFIX_BYTES: usize = 63;
/// The digits after the prefix.
pub const SUFFIX_BYTES: usize = 26;

/// The prefix, an underscore unless the prefix is empty, and the id as a lower-case ULID.
pub fn write(id: Flake, prefix: &[u8]) -> Result<String, Error> {
    let prefix = check_prefix(prefix)?;
    let separator = if prefix.is_empty() { "" } else { "_" };
    Ok(format!("{prefix}{separator}{}", text::to_ulid(id).to_ascii_lowercase()))
}

/// Reads an id that has this prefix, ignoring white space around it.
pub fn parse(input: &[u8], prefix: &[u8]) -> Result<Flake, Error> {
    check_prefix(prefix)?;
    if input.len() > MAX_INPUT_BYTES {
        return Err(Error::TooLong);
    }
    let text = text::trim(input);
    if text.is_empty() {
        return Err(Error::Empty);
    }
    if prefix_of(text) != prefix {
        return Err(Error::OtherPrefix);
    }
    let start = if prefix.is_empty() { 0 } else { prefix.len() + 1 };
    let suffix = &text[start..];
    let is_digit = |byte: &u8| b"0123456789abcdefghjkmnpqrstvwxyz".contains(byte);
    match suffix.iter().position(|byte| !is_digit(byte)) {
        Some(index) => Err(Error::WrongCharacter(start + index + 1)),
        None if suffix.len() != SUFFIX_BYTES => Err(Error::WrongLength(text.len())),
        None => text::parse(suffix, Form::Ulid),
    }
}

/// All before the last underscore.
pub fn prefix_of(text: &[u8]) -> &[u8] {
    &text[..text.iter().rposition(|&byte| byte == b'_').unwrap_or(0)]
}

/// The prefix, if the specification allows it.
pub fn check_prefix(prefix: &[u8]) -> Result<&str, Error> {
    let is_valid = prefix.len() <= MAX_PREFIX_BYTES
        && prefix.iter().all(|&byte| byte.is_ascii_lowercase() || byte == b'_')
        && !prefix.starts_with(b"_")
        && !prefix.ends_with(b"_");
    str::from_utf8(prefix).ok().filter(|_| is_valid).ok_or(Error::BadPrefix)
}
