//! Runs calendar arithmetic backwards. Times are microseconds since 2000, without a zone.

use chrono::{Datelike, NaiveDate};

pub const SECOND: i64 = 1_000_000;
pub const DAY: i64 = 86_400 * SECOND;

const EPOCH: NaiveDate = NaiveDate::from_ymd_opt(2000, 1, 1).unwrap();

/// What times are rounded down to.
#[derive(Clone, Copy)]
pub enum Unit {
    /// A fixed length, of which one starts at `origin`.
    Micros { length: i64, origin: i64 },
    /// So many months, of which one run starts with `first_year`.
    Months { length: i64, first_year: i64 },
}

impl Unit {
    pub const DAY: Self = Self::Micros { length: DAY, origin: 0 };
    /// 3 January 2000 was a Monday.
    pub const WEEK: Self = Self::Micros { length: 7 * DAY, origin: 2 * DAY };
}

/// The time, if it lies from about the year 2 to 100,000. There, sums do not overflow, and no
/// rule for years before Christ applies.
pub fn within_reach(time: i64) -> Option<i64> {
    (-729_500 * DAY..36_000_000 * DAY).contains(&time).then_some(time)
}

/// The first start of a unit at or after `time`, which is within reach.
pub fn next_start(time: i64, unit: Unit) -> Option<i64> {
    match unit {
        Unit::Micros { length: ..=0, .. } => None,
        Unit::Micros { length, origin } => time.checked_add((origin - time).rem_euclid(length)),
        Unit::Months { length, first_year } => {
            let month = month_of(time - 1)? + 1;
            start_of(month + (first_year * 12 - month).rem_euclid(length))
        }
    }
}

/// Of the times that lie below `cut` (`upper`) or not below it once `months` are added: a cut that
/// has them all on that side.
pub fn before_months(cut: i64, months: i64, upper: bool) -> Option<i64> {
    let month = month_of(cut)?;
    let (start, end) = (start_of(month - months)?, start_of(month - months + 1)?);
    // The last day of a short month receives several days, each with all its hours.
    if upper
        && cut > start_of(month + 1)? - DAY
        && end - start > start_of(month + 1)? - start_of(month)?
    {
        return Some(end);
    }
    Some(end.min(start + cut - start_of(month)?))
}

/// Months count from January of the year 0.
fn month_of(time: i64) -> Option<i64> {
    let date = EPOCH.checked_add_signed(chrono::TimeDelta::try_days(time.div_euclid(DAY))?)?;
    Some(i64::from(date.year()) * 12 + i64::from(date.month0()))
}

fn start_of(month: i64) -> Option<i64> {
    let year = month.div_euclid(12).try_into().ok()?;
    let date = NaiveDate::from_ymd_opt(year, month.rem_euclid(12) as u32 + 1, 1)?;
    within_reach((date - EPOCH).num_days().checked_mul(DAY)?)
}
