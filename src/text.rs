//! Ids as text, both ways. Input is bytes, since a database may have any encoding.

use crate::error::Error;
use crate::flake::Flake;
use ulid::Ulid;
use uuid::Uuid;

/// Longer input is refused unread, white space included.
pub const MAX_INPUT_BYTES: usize = 128;

const URN_PREFIX: &[u8] = b"urn:uuid:";
/// In a layout, `#` stands for a hex digit and anything else for itself, in either case.
const HEX_LAYOUT: &[u8] = &[b'#'; 32];
const UUID_LAYOUT: &[u8] = b"########-####-####-####-############";
const BRACED_LAYOUT: &[u8] = b"{########-####-####-####-############}";
const URN_LAYOUT: &[u8] = b"urn:uuid:########-####-####-####-############";

/// The text that a parser accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Any number of the digits `0-9A-Za-z`.
    Base62,
    /// 32 hex digits.
    Hex,
    /// 26 digits of Crockford's base 32.
    Ulid,
    /// Any of those or a UUID, told apart by length.
    Any,
}

/// 22 digits, padded with zeros so that the text sorts like the id.
pub fn to_base62(id: Flake) -> [u8; 22] {
    let mut padded = [b'0'; 44];
    let digits = base62::encode_bytes(id.0, &mut padded[22..]).expect("128 bits fit 22 digits");
    padded[digits..][..22].try_into().expect("the slice has 22 bytes")
}

/// 32 lower-case digits.
pub fn to_hex(id: Flake) -> String {
    Uuid::from_u128(id.0).simple().to_string()
}

/// 26 upper-case digits.
pub fn to_ulid(id: Flake) -> String {
    Ulid(id.0).to_string()
}

/// Reads an id, ignoring white space around it.
#[inline]
pub fn parse(input: &[u8], form: Form) -> Result<Flake, Error> {
    if input.len() > MAX_INPUT_BYTES {
        return Err(Error::TooLong);
    }
    let text = trim(input);
    match (form, text.len()) {
        (_, 0) => Err(Error::Empty),
        (Form::Base62, _) | (Form::Any, 21..=23) => from_base62(text),
        (Form::Ulid | Form::Any, 26) => from_ulid(text),
        (Form::Hex | Form::Any, 32) => from_layout(text, HEX_LAYOUT),
        (Form::Any, _) => from_uuid(text),
        _ => Err(wrong_length(text)),
    }
}

/// Reads PostgreSQL's output for a `numeric` as a whole number of at most `bits` bits.
pub fn parse_decimal(decimal: &str, bits: u32) -> Result<u128, Error> {
    let (whole, fraction) = decimal.split_once('.').unwrap_or((decimal, ""));
    if !whole.bytes().all(|byte| byte.is_ascii_digit()) || fraction.bytes().any(|byte| byte != b'0')
    {
        return Err(Error::NotNatural);
    }
    let value = whole.parse::<u128>().ok();
    value.filter(|value| value.leading_zeros() >= 128 - bits).ok_or(Error::TooLarge(bits))
}

/// The input without the white space around it.
#[inline]
pub fn trim(input: &[u8]) -> &[u8] {
    if let [b'!'..=b'~', .., b'!'..=b'~'] = input {
        return input;
    }
    // Text pasted from a page or a file brings no-break spaces and byte order marks along.
    let is_blank = |c: char| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}');
    match str::from_utf8(input) {
        Ok(text) => text.trim_matches(is_blank).as_bytes(),
        Err(_) => input.trim_ascii(),
    }
}

#[inline]
fn from_base62(text: &[u8]) -> Result<Flake, Error> {
    base62::decode(text).map(Flake).or_else(|_| {
        check_each(text, |_, byte| byte.is_ascii_alphanumeric()).and(Err(Error::TooLarge(128)))
    })
}

fn from_ulid(text: &[u8]) -> Result<Flake, Error> {
    check_each(text, |_, byte| byte.is_ascii_alphanumeric() && !b"ILOUilou".contains(&byte))?;
    // 26 digits hold 130 bits, and the crate would drop the top two silently.
    if text[0] > b'7' {
        return Err(Error::TooLarge(128));
    }
    let ulid = str::from_utf8(text).ok().and_then(|text| Ulid::from_string(text).ok());
    Ok(Flake(ulid.expect("every character was checked").0))
}

/// The usual layouts come first: they are quicker, and can say which character is wrong.
fn from_uuid(text: &[u8]) -> Result<Flake, Error> {
    let usual = match text.len() {
        36 => from_layout(text, UUID_LAYOUT),
        38 => from_layout(text, BRACED_LAYOUT),
        45 => from_layout(text, URN_LAYOUT),
        _ => Err(wrong_length(text)),
    };
    usual.or_else(|error| from_groups(text).ok_or(error))
}

/// As the `uuid` type reads it: a hyphen may follow any group of four digits but the last.
fn from_groups(text: &[u8]) -> Option<Flake> {
    let bare = match text {
        [b'{', bare @ .., b'}'] => bare,
        _ => text,
    };
    let groups = bare.split(|&byte| byte == b'-');
    let are_whole = groups.clone().all(|group| !group.is_empty() && group.len() % 4 == 0);
    let digits: Vec<u8> = groups.flatten().copied().collect();
    (are_whole && digits.len() == 32).then(|| from_layout(&digits, HEX_LAYOUT).ok())?
}

/// Bytes count as characters only in ASCII.
fn wrong_length(text: &[u8]) -> Error {
    check_each(text, |_, byte| byte.is_ascii()).err().unwrap_or(Error::WrongLength(text.len()))
}

fn from_layout(text: &[u8], layout: &[u8]) -> Result<Flake, Error> {
    check_each(text, |index, byte| match layout[index] {
        b'#' => byte.is_ascii_hexdigit(),
        literal => byte.to_ascii_lowercase() == literal,
    })?;
    // The crate takes the prefix in lower case only.
    let start = if layout == URN_LAYOUT { URN_PREFIX.len() } else { 0 };
    let uuid = Uuid::try_parse_ascii(&text[start..]).expect("every character was checked");
    Ok(Flake(uuid.as_u128()))
}

fn check_each(text: &[u8], belongs: impl Fn(usize, u8) -> bool) -> Result<(), Error> {
    match text.iter().enumerate().position(|(index, &byte)| !belongs(index, byte)) {
        Some(index) => Err(Error::WrongCharacter(index + 1)),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests;
