//! SQL functions that turn a bound on a time into a bound on ids.
//!
//! `_timeflake.bound(x, upper, inclusive)` gives the last (`upper`) or first id whose time is on
//! the matching side of `x`. Where there is none it gives NULL, which matches no row.

use crate::calendar::{DAY, within_reach};
use crate::flake::Flake;
use crate::pg::time::floor_ms;
use pgrx::pg_sys::TimestampTz;
use pgrx::prelude::*;

#[pg_extern(sql = false)]
pub fn timeflake_bound_unix_ms(bound: i64, upper: bool, inclusive: bool) -> Option<Flake> {
    let step = i64::from(!inclusive);
    if upper {
        Flake::last_until(bound.saturating_sub(step))
    } else {
        Flake::first_from(bound.saturating_add(step))
    }
}

#[pg_extern(sql = false)]
fn timeflake_bound_timestamptz(bound: TimestampTz, upper: bool, inclusive: bool) -> Option<Flake> {
    bound_at(bound, upper, inclusive)
}

#[pg_extern(sql = false)]
fn timeflake_bound_timestamp(
    bound: pg_sys::Timestamp,
    upper: bool,
    inclusive: bool,
) -> Option<Flake> {
    // SAFETY: takes any value. Like the operators, and unlike a cast, it overflows to infinity.
    bound_at(unsafe { pg_sys::timestamp2timestamptz_opt_overflow(bound, &mut 0) }, upper, inclusive)
}

#[pg_extern(sql = false)]
fn timeflake_bound_date(bound: pg_sys::DateADT, upper: bool, inclusive: bool) -> Option<Flake> {
    // SAFETY: as for a timestamp.
    bound_at(unsafe { pg_sys::date2timestamptz_opt_overflow(bound, &mut 0) }, upper, inclusive)
}

pub fn bound_at(time: TimestampTz, upper: bool, inclusive: bool) -> Option<Flake> {
    // Ids lie on whole milliseconds: a bound between two is after the earlier one's ids.
    let inclusive = if time % 1000 == 0 { inclusive } else { upper };
    timeflake_bound_unix_ms(floor_ms(time), upper, inclusive)
}

/// The time that lies so far before or after an instant. Intervals compare as if a day had 24 hours
/// and a month 30 days. What is out of the calendar's reach is no bound.
#[pg_extern(sql = false)]
fn timeflake_time_at_distance(
    instant: TimestampTz,
    span: Interval,
    subtracts: bool,
    upper: bool,
) -> TimestampTz {
    let days = i128::from(span.months()) * 30 + i128::from(span.days());
    let distance = days * i128::from(DAY) + i128::from(span.micros());
    let moved = |instant| i128::from(instant) + if subtracts { -distance } else { distance };
    let time =
        within_reach(instant).and_then(|instant| within_reach(moved(instant).try_into().ok()?));
    time.unwrap_or(if upper { i64::MAX } else { i64::MIN })
}

/// The id itself, in a call that the planner does not fold.
#[pg_extern(sql = false)]
fn timeflake_unfolded(id: Flake) -> Flake {
    id
}
