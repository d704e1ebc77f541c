//! Finds ids inside text, and replaces them. `sql/scanner/portable.sql` does the same in SQL.
//!
//! An id has 32 hex digits: in one run, or in five groups with hyphens or underscores between them.
//! Either way it ends in at least 12 digits in a row, which is what the scan looks for.

use std::ops::Range;
use uuid::Uuid;
use wide::u8x16;

const DIGITS: usize = 32;
const SEPARATORS: [usize; 4] = [8, 13, 18, 23];
const LAST_GROUP: usize = 12;
const GROUPED_LENGTH: usize = DIGITS + SEPARATORS.len();
/// A longer run of digits is taken for encoded data.
const LONGEST_RUN: usize = 128;

/// A set of the digits that can stand where a UUID has its version. It spares most windows of a digest.
#[derive(Clone, Copy, Default)]
pub struct Versions(pub u16);

impl Versions {
    /// Lets every window through.
    pub const ALL: Self = Self(u16::MAX);

    /// The set with this id's version too.
    pub const fn with(self, id: u128) -> Self {
        Self(self.0 | 1 << (id >> 76 & 0xf))
    }

    fn allow(self, digits: &[u8]) -> bool {
        char::from(digits[12]).to_digit(16).is_some_and(|version| self.0 >> version & 1 == 1)
    }
}

/// The places in a text that spell an id, in order. They may overlap.
pub struct Spellings<'a> {
    text: &'a [u8],
    sought: Versions,
    /// Those that count in the last run.
    versions: Versions,
    searched: usize,
    end_of_last_grouped: usize,
    /// The starts of the windows that are left in the last run.
    windows: Range<usize>,
}

impl<'a> Spellings<'a> {
    /// `versions` counts only for ids that other digits touch.
    pub const fn new(text: &'a [u8], versions: Versions) -> Self {
        Self {
            text,
            sought: versions,
            versions,
            searched: 0,
            end_of_last_grouped: 0,
            windows: 0..0,
        }
    }

    /// The id with groups whose last group starts this run.
    fn grouped(&mut self, run: &Range<usize>) -> Option<Range<usize>> {
        let end = run.start + LAST_GROUP;
        let start = end.checked_sub(GROUPED_LENGTH).filter(|&at| at >= self.end_of_last_grouped)?;
        is_grouped(&self.text[start..end]).then(|| {
            self.end_of_last_grouped = end;
            start..end
        })
    }
}

impl Iterator for Spellings<'_> {
    type Item = Range<usize>;

    fn next(&mut self) -> Option<Range<usize>> {
        loop {
            let (text, versions) = (self.text, self.versions);
            if let Some(start) = self.windows.find(|&at| versions.allow(&text[at..])) {
                return Some(start..start + DIGITS);
            }
            let run = next_run(self.text, self.searched)?;
            self.searched = run.end;
            if has_windows(&self.text[run.clone()]) {
                self.windows = run.start..run.end - DIGITS + 1;
                // A whole run counts in any version, so that a column of digests can be told by them.
                self.versions = if run.len() == DIGITS { Versions::ALL } else { self.sought };
            }
            if let Some(grouped) = self.grouped(&run) {
                return Some(grouped);
            }
        }
    }
}

/// What surrounds a spelling.
pub struct Surroundings {
    /// It has hyphens or underscores.
    pub is_grouped: bool,
    /// It is part of a longer run of digits.
    pub is_cut: bool,
    /// It is all that stands between two double quotes, as a JSON string or key does.
    pub is_quoted: bool,
}

impl Surroundings {
    /// For a place that `Spellings` gave.
    pub fn of(text: &[u8], place: &Range<usize>) -> Self {
        let (before, after) = (&text[..place.start], &text[place.end..]);
        let is_grouped = place.len() == GROUPED_LENGTH;
        let is_touched =
            [before.last(), after.first()].into_iter().flatten().any(u8::is_ascii_hexdigit);
        Self {
            is_grouped,
            is_cut: is_touched && !is_grouped,
            is_quoted: before.ends_with(b"\"")
                && !before.ends_with(b"\\\"")
                && after.starts_with(b"\""),
        }
    }
}

/// Which of the first 16 bytes are hex digits, as bits.
fn digit_mask(text: &[u8]) -> u32 {
    let block = text.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; 16];
        padded[..text.len()].copy_from_slice(text);
        padded
    });
    let bytes = u8x16::from_array(block);
    let within = |offsets: u8x16, last: u8| offsets.min(u8x16::splat(last)).simd_eq(offsets);
    let decimal = within(bytes - u8x16::splat(b'0'), 9);
    let letter = within((bytes | u8x16::splat(0x20)) - u8x16::splat(b'a'), 5);
    (decimal | letter).to_bitmask()
}

/// The next run of at least 12 hex digits.
fn next_run(text: &[u8], from: usize) -> Option<Range<usize>> {
    let mut earlier = 0;
    for block in (from..text.len()).step_by(16) {
        let digits = earlier | digit_mask(&text[block..]) << 16;
        // A bit stays where 2, 4, 8 and then 12 digits in a row start.
        let starts = [1, 2, 4, 4].iter().fold(digits, |starts, shift| starts & starts >> shift);
        if starts != 0 {
            let start = block + starts.trailing_zeros() as usize - 16;
            return Some(start..end_of_run(text, start));
        }
        earlier = digits >> 16;
    }
    None
}

fn end_of_run(text: &[u8], mut end: usize) -> usize {
    loop {
        let digits = digit_mask(&text[end..]).trailing_ones() as usize;
        end += digits;
        if digits < 16 {
            return end;
        }
    }
}

/// Other digits may touch an id, as after the URL escape for a slash, so each window of a short run
/// counts. In a run that is mostly one digit, an id could stand by chance.
fn has_windows(run: &[u8]) -> bool {
    run.len() == DIGITS
        || (DIGITS..=LONGEST_RUN).contains(&run.len())
            && run.iter().filter(|&&digit| digit != run[9]).count() >= 16
}

/// For a spelling whose last group is known to be digits.
fn is_grouped(spelling: &[u8]) -> bool {
    let digits = digit_mask(spelling) | digit_mask(&spelling[16..]) << 16;
    let separator = spelling[SEPARATORS[0]];
    matches!(separator, b'-' | b'_')
        && SEPARATORS.iter().all(|&at| spelling[at] == separator)
        && digits.count_zeros() as usize == SEPARATORS.len()
}

/// The id that the digits of a spelling make up.
pub fn read(spelling: &[u8]) -> u128 {
    let id = match <[u8; GROUPED_LENGTH]>::try_from(spelling) {
        Ok(mut grouped) => {
            SEPARATORS.iter().for_each(|&at| grouped[at] = b'-');
            Uuid::try_parse_ascii(&grouped)
        }
        Err(_) => Uuid::try_parse_ascii(spelling),
    };
    id.expect("the scan has checked every character").as_u128()
}

/// Writes an id over a spelling, in its manner. Mixed case becomes lower case.
fn respell(spelling: &mut [u8], id: u128) {
    // Random digits would make a branch for each a wrong guess.
    let has = |test: fn(&u8) -> bool| spelling.iter().fold(false, |found, byte| found | test(byte));
    let is_upper = has(u8::is_ascii_uppercase) && !has(u8::is_ascii_lowercase);
    let (id, separator) = (Uuid::from_u128(id), spelling[SEPARATORS[0]]);
    if spelling.len() == DIGITS {
        id.simple().encode_lower(spelling);
    } else {
        id.hyphenated().encode_lower(spelling);
        SEPARATORS.iter().for_each(|&at| spelling[at] = separator);
    }
    if is_upper {
        spelling.make_ascii_uppercase();
    }
}

/// Replaces each id of `text` that has a new one in `copy`, which starts out equal to it. Says
/// whether there was any.
pub fn replace(
    text: &[u8],
    copy: &mut [u8],
    versions: Versions,
    mut new_id: impl FnMut(u128) -> Option<u128>,
) -> bool {
    let mut has_changed = false;
    for place in Spellings::new(text, versions) {
        if let Some(id) = new_id(read(&text[place.clone()])) {
            respell(&mut copy[place], id);
            has_changed = true;
        }
    }
    has_changed
}
