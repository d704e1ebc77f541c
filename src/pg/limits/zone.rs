//! Runs a conversion between instants and local times backwards.

use crate::calendar::{DAY, SECOND};
use crate::pg::time::UNIX_MS_IN_2000;
use pgrx::{direct_function_call, pg_sys, prelude::*};
use std::ffi::CString;
use std::ptr::null_mut;

const HOUR: i64 = 3600 * SECOND;
/// More than any offset: PostgreSQL allows a zone up to a week from UTC.
const BEYOND_ANY_OFFSET: i64 = 8 * DAY;
const UNIX_SECONDS_IN_2000: i64 = UNIX_MS_IN_2000 / 1000;

#[derive(Clone, Copy)]
pub enum Zone<'a> {
    Session,
    /// As `AT TIME ZONE` reads it: a zone or an abbreviation.
    Named(&'a [u8]),
}

impl Zone<'_> {
    /// Whether `AT TIME ZONE` takes the name without an error.
    pub fn is_known(name: &[u8]) -> bool {
        abbreviation_kind(name).is_some() || !rules_named(name).is_null()
    }

    /// Whether the name has one offset at all times.
    pub fn is_fixed(name: &[u8]) -> bool {
        match (abbreviation_kind(name), rules_named(name)) {
            (Some(kind), _) => kind != pg_sys::DYNTZ,
            // SAFETY: a zone's rules last as long as the backend.
            (None, rules) => {
                !rules.is_null() && unsafe { pg_sys::pg_get_timezone_offset(rules, &mut 0) }
            }
        }
    }

    /// Moves a cut back over a conversion, by the least favourable offset in force around it.
    pub fn undo(self, cut: i64, upper: bool, to_local: bool) -> Option<i64> {
        let (mut least, mut most) =
            self.offsets(cut - 2 * BEYOND_ANY_OFFSET, cut + 2 * BEYOND_ANY_OFFSET)?;
        if least < most && self.has_known_rules() {
            // Only a change of the clocks right at the cut matters. A skipped local time takes the
            // offset from before it, and date_trunc to the hour takes one from up to an hour later.
            let change = most - least;
            let instant = if to_local { cut - least } else { cut };
            let ahead = if upper { HOUR } else { HOUR + change };
            (least, most) = self.offsets(instant - 2 * change, instant + ahead)?;
        }
        Some(match (to_local, upper) {
            (true, true) => cut - least,
            (true, false) => cut - most,
            (false, true) => cut + most,
            (false, false) => cut + least,
        })
    }

    /// An abbreviation's meaning can change at times that we cannot list.
    fn has_known_rules(self) -> bool {
        match self {
            Self::Session => true,
            Self::Named(name) => abbreviation_kind(name).is_none(),
        }
    }

    /// The least and the most offset between two instants.
    fn offsets(self, start: i64, end: i64) -> Option<(i64, i64)> {
        let mut offsets = vec![self.offset_at(end)?];
        let mut instant = start;
        while instant <= end {
            offsets.push(self.offset_at(instant)?);
            instant = self.next_change(instant)?;
        }
        Some((*offsets.iter().min()?, *offsets.iter().max()?))
    }

    fn offset_at(self, instant: i64) -> Option<i64> {
        let time = instant.into_datum();
        // SAFETY: the arguments have the functions' types, and text is stored as bytea is.
        let local: i64 = unsafe {
            match self {
                Self::Session => direct_function_call(pg_sys::timestamptz_timestamp, &[time]),
                Self::Named(name) => {
                    direct_function_call(pg_sys::timestamptz_zone, &[name.into_datum(), time])
                }
            }
        }?;
        Some(local - instant)
    }

    /// When the clocks change next, or infinity.
    fn next_change(self, instant: i64) -> Option<i64> {
        let rules = match self {
            Self::Named(name) if self.has_known_rules() => rules_named(name),
            // PostgreSQL 18 looks for an abbreviation in the session's zone first.
            // SAFETY: only reads a variable.
            _ => unsafe { pg_sys::session_timezone },
        };
        let seconds = instant.div_euclid(SECOND) + UNIX_SECONDS_IN_2000;
        let mut change = 0;
        // SAFETY: a zone's rules last as long as the backend, and all other pointers are to locals.
        let found = unsafe {
            pg_sys::pg_next_dst_boundary(
                &seconds,
                &mut 0,
                &mut 0,
                &mut change,
                &mut 0,
                &mut 0,
                rules.as_ref()?,
            )
        };
        match found {
            0 => Some(i64::MAX),
            1 if change > seconds => (change - UNIX_SECONDS_IN_2000).checked_mul(SECOND),
            _ => None,
        }
    }
}

/// Null if there is no such zone.
fn rules_named(name: &[u8]) -> *mut pg_sys::pg_tz {
    // SAFETY: it only reads the string.
    CString::new(name).map_or(null_mut(), |name| unsafe { pg_sys::pg_tzset(name.as_ptr()) })
}

/// `TZ`, `DTZ` or `DYNTZ`, if `AT TIME ZONE` reads the name as an abbreviation.
fn abbreviation_kind(name: &[u8]) -> Option<u32> {
    let name = CString::new(name.to_ascii_lowercase()).ok()?;
    // SAFETY: it only reads the string, and all other pointers are to locals.
    let kind = unsafe {
        #[cfg(any(feature = "pg14", feature = "pg15"))]
        {
            pg_sys::DecodeTimezoneAbbrev(0, name.as_ptr().cast_mut(), &mut 0, &mut null_mut())
        }
        #[cfg(not(any(feature = "pg14", feature = "pg15")))]
        {
            let (mut kind, mut details) = (0, Default::default());
            let error = pg_sys::DecodeTimezoneAbbrev(
                0,
                name.as_ptr(),
                &mut kind,
                &mut 0,
                &mut null_mut(),
                &mut details,
            );
            (error == 0).then_some(kind)?
        }
    };
    [pg_sys::TZ, pg_sys::DTZ, pg_sys::DYNTZ].into_iter().find(|&known| known == kind as u32)
}
