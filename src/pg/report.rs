//! Raises an `Error` as an SQL error: its SQLSTATE, message, detail and hint.

use crate::error::Error;
use crate::pasted::{self, Extra};
use crate::text::{self, Form, MAX_INPUT_BYTES};
use crate::typeid;
use pgrx::pg_sys::panic::ErrorReport;
use pgrx::{PgLogLevel, PgSqlErrorCode::*};
use std::fmt::Display;

const QUOTED_BYTES: usize = 48;
const TIME_RANGE: &str = "A timeflake holds times from 1970-01-01 to 10889-08-02 05:31:50.655 UTC.";

/// Raises an error about a value that is not text.
#[cold]
pub fn raise(error: Error, input: impl Display) -> ! {
    raise_for_text(error, input.to_string().as_bytes(), Form::Any)
}

/// Raises an error about `input`, which was read as `form`.
#[cold]
pub fn raise_for_text(error: Error, input: &[u8], form: Form) -> ! {
    raise_with(error, input, Wanted::Form(form))
}

/// Raises an error about `input`, which was read as a TypeID with this prefix.
#[cold]
pub fn raise_for_typeid(error: Error, input: &[u8], prefix: &[u8]) -> ! {
    raise_with(error, input, Wanted::Prefix(prefix))
}

#[cold]
pub fn out_of_memory() -> ! {
    pgrx::ereport!(ERROR, ERRCODE_OUT_OF_MEMORY, "out of memory");
}

#[derive(Clone, Copy)]
enum Wanted<'a> {
    Form(Form),
    Prefix(&'a [u8]),
}

fn raise_with(error: Error, bytes: &[u8], wanted: Wanted) -> ! {
    let input = quote(bytes);
    let prefix = quote(if let Wanted::Prefix(prefix) = wanted { prefix } else { b"" });
    let syntax = |detail: String| {
        let message = format!("invalid input syntax for a timeflake: {input}");
        let extra = pasted::extra(bytes).filter(|_| error != Error::TooLong);
        let (detail, hint) = explain(extra, wanted).unwrap_or((detail, expected(wanted)));
        (ERRCODE_INVALID_TEXT_REPRESENTATION, message, detail, hint)
    };
    let range = |detail: String| {
        let message = format!("value {input} is out of range for a timeflake");
        let hint = "Check that the value came from a timeflake, and in this form.";
        (ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE, message, detail, hint)
    };
    let (code, message, detail, hint) = match error {
        Error::Empty => syntax("The input is empty.".into()),
        Error::TooLong => syntax(format!("The input is longer than {MAX_INPUT_BYTES} bytes.")),
        Error::WrongLength(length) => syntax(format!("The input has length {length}.")),
        Error::WrongCharacter(at) => syntax(format!("Character {at} is not allowed there.")),
        Error::OtherPrefix => {
            let found = quote(typeid::prefix_of(text::trim(bytes)));
            syntax(format!("The input has the prefix {found}, not {prefix}."))
        }
        Error::BadPrefix => (
            ERRCODE_INVALID_PARAMETER_VALUE,
            format!("invalid prefix for a TypeID: {prefix}"),
            "A prefix has up to 63 of a-z and _, with a letter at each end.".into(),
            "Leave out the underscore that joins it to the id.",
        ),
        Error::BadKey => (
            ERRCODE_INVALID_PARAMETER_VALUE,
            "invalid key for concealed ids".into(),
            "A key is exactly 16 bytes.".into(),
            "Read a key that is written as 32 hex digits with decode(key, 'hex').",
        ),
        Error::TooLarge(bits) => range(format!("The value needs more than {bits} bits.")),
        Error::NotNatural => range("The value must be a whole number, zero or more.".into()),
        Error::WrongByteCount => (
            ERRCODE_INVALID_BINARY_REPRESENTATION,
            format!("invalid binary value for a timeflake: {input}"),
            "A timeflake is exactly 16 bytes.".into(),
            "Use timeflake_parse() for an id written as text.",
        ),
        Error::TimeOutOfRange => (
            ERRCODE_DATETIME_FIELD_OVERFLOW,
            format!("time {input} is out of range for a timeflake"),
            TIME_RANGE.into(),
            "Use a time within that range.",
        ),
        Error::ClockOutOfRange => (
            ERRCODE_DATETIME_FIELD_OVERFLOW,
            "the system clock is out of range for a timeflake".into(),
            TIME_RANGE.into(),
            "Correct the server's clock.",
        ),
        Error::NoSeed => (
            ERRCODE_SYSTEM_ERROR,
            "could not seed the timeflake generator".into(),
            "The operating system supplied no random bytes.".into(),
            "Check that the server may call getrandom() or read /dev/urandom.",
        ),
    };
    ErrorReport::new(code, message, "timeflake")
        .set_detail(detail)
        .set_hint(hint)
        .report(PgLogLevel::ERROR);
    unreachable!("an ERROR does not return")
}

/// A detail and a hint that name what was pasted along with the id.
fn explain(extra: Option<Extra>, wanted: Wanted) -> Option<(String, &'static str)> {
    let only_the_id = |detail: &str| Some((detail.into(), "Pass only the id itself."));
    match (extra?, wanted) {
        (Extra::Quotes, _) => only_the_id("The input starts or ends with quotes."),
        (Extra::Brackets, _) => only_the_id("The input is in brackets."),
        (Extra::Url, _) => only_the_id("The input looks like a URL or a path."),
        (Extra::Punctuation, _) => only_the_id("The input ends with punctuation."),
        (Extra::Prefix(_), Wanted::Prefix(_)) => None,
        (Extra::Prefix(prefix), Wanted::Form(_)) => Some((
            format!("The input starts with the prefix {}.", quote(prefix)),
            "Remove the prefix, or read a TypeID with timeflake_from_typeid().",
        )),
    }
}

fn expected(wanted: Wanted) -> &'static str {
    let Wanted::Form(form) = wanted else {
        return "Use the prefix, an underscore, and 26 digits and lower-case letters without i, l, o and u.";
    };
    match form {
        Form::Base62 => "Use the digits 0-9, A-Z and a-z, or timeflake_parse() for other forms.",
        Form::Hex => "Use 32 hex digits, or timeflake_parse() for other forms.",
        Form::Ulid => {
            "Use 26 digits and letters without I, L, O and U, or timeflake_parse() for other forms."
        }
        Form::Any => {
            "Use 21 to 23 base62 digits, a 26-character ULID, 32 hex digits or a hyphenated UUID."
        }
    }
}

/// Escapes what is not printable ASCII, so that the message is valid in every encoding and
/// invisible characters show.
fn quote(input: &[u8]) -> String {
    let shown = input.iter().take(QUOTED_BYTES).map(|&byte| match byte {
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\x{byte:02x}"),
    });
    let ellipsis = if input.len() > QUOTED_BYTES { "..." } else { "" };
    format!("\"{}{ellipsis}\"", shown.collect::<String>())
}
