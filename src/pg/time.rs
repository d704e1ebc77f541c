//! Between PostgreSQL's microseconds since 2000 and Unix milliseconds.
//!
//! Dividing before shifting avoids overflow, and lets the infinities (the ends of `i64`) pass as
//! times that are merely far out of range.
//!
//! SQL functions take times as these plain numbers. pgrx's own time types panic on a value that a
//! cast has rounded past the last valid one.

use crate::flake::Flake;
use pgrx::pg_sys::TimestampTz;

pub const UNIX_MS_IN_2000: i64 = 946_684_800_000;

/// The millisecond that `time` lies in.
pub fn floor_ms(time: TimestampTz) -> i64 {
    time.div_euclid(1000) + UNIX_MS_IN_2000
}

/// How far `time` lies into its millisecond.
pub fn micros_into_ms(time: TimestampTz) -> u32 {
    time.rem_euclid(1000) as u32
}

/// An id's time, which is always a valid `timestamptz`.
pub const fn created_at(id: Flake) -> TimestampTz {
    (id.unix_ms() - UNIX_MS_IN_2000) * 1000
}
