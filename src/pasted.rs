//! Finds what came along with an id when it was pasted, to explain why it could not be read.

use crate::text::trim;

const QUOTES: [&str; 10] = ["\"", "'", "`", "‘", "’", "“", "”", "„", "«", "»"];

/// Text beside an id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extra<'a> {
    /// At either end.
    Quotes,
    /// An opening bracket at the start.
    Brackets,
    /// A slash anywhere.
    Url,
    /// Straight after the last digit.
    Punctuation,
    /// A word and a separator, as in `user_` or `id=`.
    Prefix(&'a [u8]),
}

/// What seems to stand beside an id in input that a parser has refused.
pub fn extra(input: &[u8]) -> Option<Extra<'_>> {
    let text = trim(input);
    let is_at_an_end =
        |mark: &str| text.starts_with(mark.as_bytes()) || text.ends_with(mark.as_bytes());
    let marks_at_end = text.iter().rev().take_while(|byte| b".,;:!?)]>".contains(byte)).count();
    if QUOTES.into_iter().any(is_at_an_end) {
        Some(Extra::Quotes)
    } else if b"([<".contains(text.first()?) {
        Some(Extra::Brackets)
    } else if text.contains(&b'/') {
        Some(Extra::Url)
    } else if (1..text.len()).contains(&marks_at_end) {
        Some(Extra::Punctuation)
    } else {
        let splits = (2..text.len()).map(|at| text.split_at(at));
        splits
            .filter(|(start, rest)| is_prefix(start) && looks_like_id(rest))
            .map(|(start, _)| Extra::Prefix(start))
            .next()
    }
}

fn is_prefix(text: &[u8]) -> bool {
    let [first, word @ .., b'_' | b':' | b'=' | b'-'] = text else { return false };
    first.is_ascii_alphabetic()
        && word.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

fn looks_like_id(text: &[u8]) -> bool {
    match text.len() {
        21..=23 | 26 | 32 => text.iter().all(u8::is_ascii_alphanumeric),
        36 => text.iter().all(|&byte| byte.is_ascii_hexdigit() || byte == b'-'),
        _ => false,
    }
}
