//! The range of ids that is exactly equivalent to a comparison.
//!
//! `_timeflake_bound(x, upper, inclusive)` gives the last (`upper`) or first id whose time is on
//! the matching side of `x`. Where there is none it gives NULL, which matches no row.

use super::comparison::Comparison;
use super::nodes::{Code, is_implemented_by, list_of};
use crate::flake::Flake;
use crate::pg::time::floor_ms;
use pgrx::pg_sys::{
    self, BOOLOID, CoercionContext, CoercionForm, Datum, INT8OID, Node, Oid, TimestampTz, UUIDOID,
};
use pgrx::prelude::*;

/// The built-in `uuid` operators, whose oids are fixed.
const UUID_AT_MOST: Oid = Oid::from_u32(2976);
const UUID_AT_LEAST: Oid = Oid::from_u32(2977);

#[pg_extern(sql = false)]
fn timeflake_bound_unix_ms(bound: i64, upper: bool, inclusive: bool) -> Option<Flake> {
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

fn bound_at(time: TimestampTz, upper: bool, inclusive: bool) -> Option<Flake> {
    // Ids lie on whole milliseconds: a bound between two is after the earlier one's ids.
    let inclusive = if time % 1000 == 0 { inclusive } else { upper };
    timeflake_bound_unix_ms(floor_ms(time), upper, inclusive)
}

/// The overload of `_timeflake_bound` for a comparison.
pub struct Helper {
    pub function: Oid,
    bound_type: Oid,
}

impl Helper {
    /// Looks beside the time function, never along `search_path`.
    pub fn find(comparison: &Comparison) -> Option<Self> {
        let (bound_type, code): (_, Code) = match comparison.bound_type {
            pg_sys::INT2OID | pg_sys::INT4OID | INT8OID => {
                (INT8OID, timeflake_bound_unix_ms_wrapper)
            }
            pg_sys::TIMESTAMPTZOID => (pg_sys::TIMESTAMPTZOID, timeflake_bound_timestamptz_wrapper),
            pg_sys::TIMESTAMPOID => (pg_sys::TIMESTAMPOID, timeflake_bound_timestamp_wrapper),
            pg_sys::DATEOID => (pg_sys::DATEOID, timeflake_bound_date_wrapper),
            _ => return None,
        };
        // SAFETY: the keys are those of this cache: name, argument types and schema.
        let function = unsafe {
            pg_sys::GetSysCacheOid(
                pg_sys::SysCacheIdentifier::PROCNAMEARGSNSP as i32,
                pg_sys::Anum_pg_proc_oid as i16,
                c"_timeflake_bound".as_ptr().into(),
                pg_sys::buildoidvector([bound_type, BOOLOID, BOOLOID].as_ptr(), 3).into(),
                pg_sys::get_func_namespace(comparison.call.function).into(),
                Datum::null(),
            )
        };
        (function != Oid::INVALID && is_implemented_by(function, code))
            .then_some(Self { function, bound_type })
    }

    /// `id >= …`, `id <= …` or both, each with `location` as its place in the query's text.
    pub fn range(&self, comparison: &Comparison, location: i32) -> impl Iterator<Item = *mut Node> {
        let ends: &[(bool, bool)] = match comparison.strategy {
            pg_sys::BTLessStrategyNumber => &[(true, false)],
            pg_sys::BTLessEqualStrategyNumber => &[(true, true)],
            pg_sys::BTEqualStrategyNumber => &[(false, true), (true, true)],
            pg_sys::BTGreaterEqualStrategyNumber => &[(false, true)],
            _ => &[(false, false)],
        };
        // SAFETY: the comparison's nodes are live, and the types given match the functions'.
        ends.iter().map(move |&(upper, inclusive)| unsafe {
            let none = Oid::INVALID;
            let bound = pg_sys::coerce_to_target_type(
                std::ptr::null_mut(),
                pg_sys::copyObjectImpl(comparison.bound.cast()).cast(),
                comparison.bound_type,
                self.bound_type,
                -1,
                CoercionContext::COERCION_IMPLICIT,
                CoercionForm::COERCE_IMPLICIT_CAST,
                -1,
            );
            let arguments = list_of([
                bound,
                pg_sys::makeBoolConst(upper, false),
                pg_sys::makeBoolConst(inclusive, false),
            ]);
            let end = pg_sys::makeFuncExpr(
                self.function,
                UUIDOID,
                arguments,
                none,
                none,
                CoercionForm::COERCE_EXPLICIT_CALL,
            );
            let operator = if upper { UUID_AT_MOST } else { UUID_AT_LEAST };
            let id = pg_sys::copyObjectImpl(comparison.call.id.cast());
            let clause =
                pg_sys::make_opclause(operator, BOOLOID, false, id.cast(), end.cast(), none, none);
            (*clause.cast::<pg_sys::OpExpr>()).location = location;
            clause.cast()
        })
    }
}
