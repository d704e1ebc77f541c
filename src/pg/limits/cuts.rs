//! SQL functions that work back from a bound on an expression to a bound on the time inside it.
//!
//! A cut is a point in time, which matching values lie below (`upper`) or else at or above. Each
//! function takes the cut for an operation's result, and gives one for its operand that loses no
//! match. They run with the query, so a cached plan follows `SET TimeZone`. Local times travel as
//! if they were UTC, and infinity means no bound.

use super::zone::Zone;
use crate::calendar::{self, DAY, SECOND, Unit};
use crate::pg::time::UNIX_MS_IN_2000;
use pgrx::pg_sys::{self, TimestampTz};
use pgrx::{AnyElement, direct_function_call, prelude::*};
use std::ffi::CString;

/// The cut at a bound, or just `after` it. A number counts seconds since 1970. A local time
/// `converts` to an instant if it is compared with one.
#[pg_extern(sql = false)]
fn timeflake_cut(bound: AnyElement, after: bool, converts: bool, upper: bool) -> TimestampTz {
    let datum = bound.datum();
    // SAFETY: each arm reads the datum as the type that it has. The conversions take any value.
    let time = unsafe {
        let of_seconds =
            |seconds: Option<f64>| seconds.and_then(|each| cut_at_seconds(each, upper));
        match pg_sys::getBaseType(bound.oid()) {
            pg_sys::TIMESTAMPTZOID | pg_sys::TIMESTAMPOID => Some(datum.value() as i64),
            pg_sys::DATEOID => i64::from(datum.value() as i32).checked_mul(DAY),
            pg_sys::NUMERICOID => {
                of_seconds(direct_function_call(pg_sys::numeric_float8_no_overflow, &[Some(datum)]))
            }
            pg_sys::FLOAT8OID => of_seconds(f64::from_datum(datum, false)),
            pg_sys::FLOAT4OID => of_seconds(f32::from_datum(datum, false).map(f64::from)),
            pg_sys::INT8OID => of_seconds(Some(datum.value() as i64 as f64)),
            pg_sys::INT4OID => of_seconds(Some(f64::from(datum.value() as i32))),
            pg_sys::INT2OID => of_seconds(Some(f64::from(datum.value() as i16))),
            _ => None,
        }
    };
    undo(time.unwrap_or(i64::MAX), upper, |time| {
        // SAFETY: takes any value.
        let instant = || unsafe { pg_sys::timestamp2timestamptz_opt_overflow(time, &mut 0) };
        Some(if converts { instant() } else { time } + i64::from(after))
    })
}

/// A millisecond of slack is more than a float loses, here or in `date_part`.
fn cut_at_seconds(seconds: f64, upper: bool) -> Option<i64> {
    let unix_ms = seconds * 1000.0 + if upper { 1.0 } else { -1.0 };
    (!seconds.is_nan()).then_some(((unix_ms - UNIX_MS_IN_2000 as f64) * 1000.0) as i64)
}

#[pg_extern(sql = false)]
fn timeflake_undo_round(cut: TimestampTz, upper: bool) -> TimestampTz {
    undo(cut, upper, |cut| Some(if upper { cut + SECOND } else { cut - SECOND }))
}

#[pg_extern(sql = false)]
fn timeflake_undo_day(cut: TimestampTz, upper: bool) -> TimestampTz {
    undo(cut, upper, |cut| calendar::next_start(cut, Unit::DAY))
}

#[pg_extern(sql = false)]
fn timeflake_undo_trunc(cut: TimestampTz, upper: bool, unit: &[u8]) -> TimestampTz {
    undo(cut, upper, |cut| calendar::next_start(cut, unit_named(unit)?))
}

#[pg_extern(sql = false)]
fn timeflake_undo_bin(
    cut: TimestampTz,
    upper: bool,
    stride: Interval,
    origin: TimestampTz,
) -> TimestampTz {
    undo(cut, upper, |cut| {
        let length = i64::from(stride.days()).checked_mul(DAY)?.checked_add(stride.micros())?;
        let unit = Unit::Micros { length, origin: calendar::within_reach(origin)? };
        // Before 14.12, 15.7 and 16.3, the first instant of a bin could fall into the one before.
        calendar::next_start(cut, unit)?.checked_add(upper.into())
    })
}

#[pg_extern(sql = false)]
fn timeflake_undo_session_zone(cut: TimestampTz, upper: bool, to_local: bool) -> TimestampTz {
    undo(cut, upper, |cut| Zone::Session.undo(cut, upper, to_local))
}

#[pg_extern(sql = false)]
fn timeflake_undo_zone(cut: TimestampTz, upper: bool, to_local: bool, name: &[u8]) -> TimestampTz {
    let zone = Zone::is_known(name).then_some(Zone::Named(name));
    undo(cut, upper, |cut| zone?.undo(cut, upper, to_local))
}

/// PostgreSQL cuts a zone's interval to whole seconds, and those to 32 bits.
#[pg_extern(sql = false)]
fn timeflake_undo_offset(
    cut: TimestampTz,
    upper: bool,
    to_local: bool,
    span: Interval,
) -> TimestampTz {
    undo(cut, upper, |cut| {
        let seconds = i32::try_from(span.micros() / SECOND).ok()?;
        Some(cut + i64::from(if to_local { seconds.checked_neg()? } else { seconds }) * SECOND)
    })
}

/// PostgreSQL adds an interval's months, then its days, then its time.
#[pg_extern(sql = false)]
fn timeflake_undo_shift(
    cut: TimestampTz,
    upper: bool,
    span: Interval,
    subtracts: bool,
    of_instant: bool,
) -> TimestampTz {
    let sign = if subtracts { -1 } else { 1 };
    let (months, days) = (sign * i64::from(span.months()), sign * i64::from(span.days()));
    let on_the_calendar = |cut, undo_local: &dyn Fn(i64) -> Option<i64>| {
        let convert = |cut, to_local| match calendar::within_reach(cut)? {
            cut if of_instant => Zone::Session.undo(cut, upper, to_local),
            cut => Some(cut),
        };
        convert(undo_local(convert(cut, false)?)?, true)
    };
    undo(cut, upper, |cut| {
        let mut cut = cut.checked_sub(span.micros().checked_mul(sign)?)?;
        if days != 0 {
            cut = on_the_calendar(cut, &|cut| cut.checked_sub(days.checked_mul(DAY)?))?;
        }
        if months != 0 {
            cut = on_the_calendar(cut, &|cut| calendar::before_months(cut, months, upper))?;
        }
        Some(cut)
    })
}

/// Whatever is out of the calendar's reach, or overflows, is no bound.
fn undo(cut: i64, upper: bool, operation: impl FnOnce(i64) -> Option<i64>) -> i64 {
    let undone = calendar::within_reach(cut).and_then(operation).and_then(calendar::within_reach);
    undone.unwrap_or(if upper { i64::MAX } else { i64::MIN })
}

/// Reads a unit as `date_trunc` does, with all its spellings.
pub fn unit_named(name: &[u8]) -> Option<Unit> {
    let name = CString::new(name.to_ascii_lowercase()).ok()?;
    let mut unit = 0;
    // SAFETY: it only reads the string.
    let kind = unsafe { pg_sys::DecodeUnits(0, name.as_ptr().cast_mut(), &mut unit) };
    let micros = |length| Unit::Micros { length, origin: 0 };
    Some(match (kind as u32 == pg_sys::UNITS).then_some(unit as u32)? {
        pg_sys::DTK_MICROSEC => micros(1),
        pg_sys::DTK_MILLISEC => micros(1000),
        pg_sys::DTK_SECOND => micros(SECOND),
        pg_sys::DTK_MINUTE => micros(60 * SECOND),
        pg_sys::DTK_HOUR => micros(3600 * SECOND),
        pg_sys::DTK_DAY => Unit::DAY,
        pg_sys::DTK_WEEK => Unit::WEEK,
        pg_sys::DTK_MONTH => Unit::Months { length: 1, first_year: 0 },
        pg_sys::DTK_QUARTER => Unit::Months { length: 3, first_year: 0 },
        pg_sys::DTK_YEAR => Unit::Months { length: 12, first_year: 0 },
        pg_sys::DTK_DECADE => Unit::Months { length: 120, first_year: 0 },
        pg_sys::DTK_CENTURY => Unit::Months { length: 1200, first_year: 1 },
        pg_sys::DTK_MILLENNIUM => Unit::Months { length: 12000, first_year: 1 },
        _ => return None,
    })
}
