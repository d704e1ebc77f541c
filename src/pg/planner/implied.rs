//! Reads conditions that are no comparison of a time, but imply some: a range and an age.

use super::comparison::{Comparison, End, ends_of};
use super::expression::{TimeExpression, as_call};
use super::helpers::{Argument, Helpers};
use super::nodes::{copy, downcast, list_of, new_constant, new_extreme};
use super::reason::Reason;
use crate::pg::limits::bounds::timeflake_time_at_distance_wrapper;
use crate::pg::users_code;
use pgrx::pg_sys::{self, INTERVALOID, Node, NodeTag::*, Oid, OpExpr, PlannerInfo, TIMESTAMPTZOID};

/// The built-in btree operator family of intervals.
const INTERVAL_OPS: Oid = Oid::from_u32(1982);

/// The comparisons on this table's time that the clause implies. Each includes its bound.
///
/// # Safety
/// The pointers are live.
pub unsafe fn comparisons(
    root: *mut PlannerInfo,
    table: pg_sys::Index,
    clause: *mut Node,
) -> Vec<Comparison> {
    // SAFETY: promised by the caller.
    unsafe { in_range(table, clause).or_else(|| of_age(root, table, clause)).unwrap_or_default() }
}

/// `time <@ range` and `range @> time`.
unsafe fn in_range(table: pg_sys::Index, clause: *mut Node) -> Option<Vec<Comparison>> {
    // SAFETY: a live node's children are live.
    unsafe {
        let (function, arguments) = as_call(clause)?;
        let ((pg_sys::F_ELEM_CONTAINED_BY_RANGE, &[time, range])
        | (pg_sys::F_RANGE_CONTAINS_ELEM, &[range, time])) = (function.to_u32(), arguments)
        else {
            return None;
        };
        let time = TimeExpression::of(time).filter(|time| time.table == table)?;
        (pg_sys::exprType(range) == pg_sys::TSTZRANGEOID).then(|| {
            [false, true].map(|upper| including(&time, edge_of(range, upper), upper)).into()
        })
    }
}

/// `least(upper(range), 'infinity')`, or the same for its lower edge. Row security would keep a
/// `coalesce` from the index.
unsafe fn edge_of(range: *mut Node, upper: bool) -> *mut Node {
    let (function, infinity) = match upper {
        true => (pg_sys::F_UPPER_ANYRANGE, i64::MAX),
        false => (pg_sys::F_LOWER_ANYRANGE, i64::MIN),
    };
    // SAFETY: the caller's node is a live range of timestamptz.
    unsafe {
        let edge = pg_sys::makeFuncExpr(
            function.into(),
            TIMESTAMPTZOID,
            list_of([copy(range)]),
            Oid::INVALID,
            Oid::INVALID,
            pg_sys::CoercionForm::COERCE_EXPLICIT_CALL,
        );
        let open = new_constant(TIMESTAMPTZOID, 8, Some(infinity.into()));
        let or_open = new_extreme(TIMESTAMPTZOID, !upper, [edge.cast(), open]);
        match (*range).type_ {
            T_Const => users_code::eval_const_expressions(std::ptr::null_mut(), or_open),
            _ => or_open,
        }
    }
}

/// `instant - time <op> span` and `time - instant <op> span`, either way round.
unsafe fn of_age(
    root: *mut PlannerInfo,
    table: pg_sys::Index,
    clause: *mut Node,
) -> Option<Vec<Comparison>> {
    // SAFETY: a live node's children are live, and each has the type that its operator takes.
    unsafe {
        let operator = downcast::<OpExpr>(clause, T_OpExpr)?.opno;
        let operands: [_; 2] = as_call(clause)?.1.try_into().ok()?;
        [(0, 0), (0, 1), (1, 0), (1, 1)].into_iter().find_map(|(side, place)| {
            let (_, instants) = as_call(operands[side])
                .filter(|call| call.0.to_u32() == pg_sys::F_TIMESTAMPTZ_MI)?;
            let time = TimeExpression::of(instants[place]).filter(|time| time.table == table)?;
            let (helpers, subtracts) = (Helpers::beside(root, time.function), place == 1);
            let comparison = |end: &End| {
                let upper = end.upper != subtracts;
                let arguments = [
                    Argument(copy(instants[1 - place]), TIMESTAMPTZOID),
                    Argument(copy(operands[1 - side]), INTERVALOID),
                    subtracts.into(),
                    upper.into(),
                ];
                let bound = helpers.call(
                    "time_at_distance",
                    timeflake_time_at_distance_wrapper,
                    &arguments,
                );
                bound.map(|bound| including(&time, bound, upper)).map_err(Reason::report).ok()
            };
            ends_of(operator, INTERVAL_OPS, side)?.iter().map(comparison).collect()
        })
    }
}

fn including(time: &TimeExpression, bound: *mut Node, upper: bool) -> Comparison {
    Comparison {
        time: time.clone(),
        ends: End::inclusive(upper),
        bound,
        bound_type: TIMESTAMPTZOID,
        is_row: false,
        tiebreaker: None,
    }
}
