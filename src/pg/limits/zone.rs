//! Runs a conversion between instants and local times backwards.

use crate::calendar::{DAY, SECOND};
use crate::pg::time::UNIX_MS_IN_2000;
use pgrx::{direct_function_call, pg_sys, prelude::*};
use std::ffi::CString;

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

    /// An abbreviation's meaning can change at times that we cannot list. None has a slash.
    fn has_known_rules(self) -> bool {
        match self {
            Self::Session => true,
            Self::Named(name) => name.contains(&b'/'),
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
        let seconds = instant.div_euclid(SECOND) + UNIX_SECONDS_IN_2000;
        let mut change = 0;
        // SAFETY: a zone's rules last as long as the backend, and all other pointers are to locals.
        let found = unsafe {
            let rules = match self {
                Self::Session => pg_sys::session_timezone,
                Self::Named(name) => pg_sys::pg_tzset(CString::new(name).ok()?.as_ptr()),
            };
            if rules.is_null() {
                return Some(i64::MAX);
            }
            pg_sys::pg_next_dst_boundary(
                &seconds,
                &mut 0,
                &mut 0,
                &mut change,
                &mut 0,
                &mut 0,
                rules,
            )
        };
        match found {
            0 => Some(i64::MAX),
            1 if change > seconds => (change - UNIX_SECONDS_IN_2000).checked_mul(SECOND),
            _ => None,
        }
    }
}
