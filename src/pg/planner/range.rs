//! Builds the range of ids for a comparison: `id >= …`, `id <= …` or both.

use super::comparison::{Comparison, End};
use super::expression::Step;
use super::helpers::{Argument, Helpers};
use super::inputs::Proviso;
use super::marks::TWIN;
use super::nodes::{
    Code, constant, copy, items, list_of, new_comparison, new_constant, new_extreme, new_node,
};
use super::reason::Reason;
use crate::flake::Flake;
use crate::pg::datum::Argument as _;
use crate::pg::limits::{bounds::*, cuts::*};
use crate::pg::users_code;
use pgrx::pg_sys::{
    self, ANYELEMENTOID, DATEOID, INT8OID, INTERVALOID, Node, NodeTag::*, Oid, OpExpr, PlannerInfo,
    TEXTOID, TIMESTAMPOID, TIMESTAMPTZOID, UUIDOID,
};

/// The built-in `uuid` operators, whose oids are fixed.
pub const UUID_AT_MOST: Oid = Oid::from_u32(2976);
pub const UUID_AT_LEAST: Oid = Oid::from_u32(2977);
const TIMESTAMPTZ_EQUALS: Oid = Oid::from_u32(1320);

/// The range's clauses. A limit is NULL if no id can match.
///
/// # Safety
/// The root and the comparison are live.
pub unsafe fn of(
    root: *mut PlannerInfo,
    comparison: &Comparison,
    proviso: Proviso,
) -> Result<Vec<*mut Node>, Reason> {
    // SAFETY: promised by the caller.
    let helpers = unsafe { Helpers::beside(root, comparison.time.function) };
    let builder = Builder { root, comparison, proviso, helpers };
    comparison.ends.iter().map(|&end| builder.clause(end)).collect()
}

/// A range without any id.
///
/// # Safety
/// The column is live.
pub unsafe fn empty(id: *mut Node) -> *mut Node {
    // SAFETY: promised by the caller.
    new_comparison(UUID_AT_MOST, pg_sys::F_UUID_LE, [unsafe { copy(id) }, id_constant(None)], TWIN)
}

/// Widens an end of a range, so that it covers another on the same side of the same id.
///
/// # Safety
/// Both are clauses that `of` made.
pub unsafe fn widen(end: *mut Node, other: *mut Node) -> *mut Node {
    // SAFETY: promised by the caller. Each has its limit on the right.
    unsafe {
        let [own, other] = [end, other].map(|clause| &*clause.cast::<OpExpr>());
        let limit = &mut items(own.args)[1];
        *limit = extreme(own.opno == UUID_AT_MOST, [*limit, items(other.args)[1]]);
    }
    end
}

/// Only `of` makes one, so all its nodes are live.
struct Builder<'a> {
    root: *mut PlannerInfo,
    comparison: &'a Comparison,
    proviso: Proviso,
    helpers: Helpers,
}

type Built = Result<*mut Node, Reason>;

impl Builder<'_> {
    fn clause(&self, end: End) -> Built {
        let mut limit = self.limit_with_ties(end)?;
        if let Some(time) = self.proviso {
            limit = self.unless_out_of_reach(time, limit, end)?;
        }
        limit = self.helpers.fit_for_timescale(self.comparison.time.table, limit)?;
        let (operator, function) = match end.upper {
            true => (UUID_AT_MOST, pg_sys::F_UUID_LE),
            false => (UUID_AT_LEAST, pg_sys::F_UUID_GE),
        };
        let id = Self::input(self.comparison.time.id, UUIDOID).0;
        Ok(new_comparison(operator, function, [id, limit], TWIN))
    }

    /// `CASE WHEN cut(time) = 'infinity' THEN no limit ELSE limit END`.
    fn unless_out_of_reach(&self, time: *mut Node, limit: *mut Node, end: End) -> Built {
        let infinity = new_constant(TIMESTAMPTZOID, 8, Some(i64::MAX.into()));
        let operands = [self.cut(time, false, false, true)?, infinity];
        let when = new_node(pg_sys::CaseWhen {
            xpr: pg_sys::Expr { type_: T_CaseWhen },
            expr: new_comparison(TIMESTAMPTZ_EQUALS, pg_sys::F_TIMESTAMPTZ_EQ, operands, -1).cast(),
            result: id_constant(Some(if end.upper { Flake::MAX } else { Flake::MIN })).cast(),
            location: -1,
        });
        let case = new_node(pg_sys::CaseExpr {
            xpr: pg_sys::Expr { type_: T_CaseExpr },
            casetype: UUIDOID,
            args: list_of([when]),
            defresult: limit.cast(),
            location: -1,
            ..Default::default()
        });
        Ok(case.cast())
    }

    /// In a row, ids whose time equals the bound can match too: all, or up to the tiebreaker.
    fn limit_with_ties(&self, end: End) -> Built {
        if !self.comparison.is_row {
            return self.limit(end);
        }
        let with_ties = self.limit(End { inclusive: true, ..end })?;
        let Some(tiebreaker) = self.comparison.tiebreaker else { return Ok(with_ties) };
        let without_ties = self.limit(End { inclusive: false, ..end })?;
        // SAFETY: all three are live uuids.
        unsafe {
            let with_some_ties = extreme(!end.upper, [with_ties, copy(tiebreaker)]);
            Ok(extreme(end.upper, [without_ties, with_some_ties]))
        }
    }

    /// The outermost id whose time can match.
    fn limit(&self, end: End) -> Built {
        let Comparison { bound, bound_type, ref time, .. } = *self.comparison;
        if time.steps.is_empty() {
            return self.id_at(Self::input(bound, bound_type), end);
        }
        // SAFETY: the time is live.
        let is_instant = unsafe { pg_sys::exprType(time.node) } == TIMESTAMPTZOID;
        let converts = is_instant && bound_type != TIMESTAMPTZOID;
        let mut cut = self.cut(bound, end.upper == end.inclusive, converts, end.upper)?;
        for &step in &time.steps {
            cut = self.undo(step, Argument(cut, TIMESTAMPTZOID), end.upper)?;
        }
        self.id_at(Argument(cut, TIMESTAMPTZOID), End { inclusive: !end.upper, ..end })
    }

    fn id_at(&self, Argument(bound, bound_type): Argument, end: End) -> Built {
        let (bound, code): (_, Code) = match bound_type {
            TIMESTAMPTZOID => (Argument(bound, bound_type), timeflake_bound_timestamptz_wrapper),
            TIMESTAMPOID => (Argument(bound, bound_type), timeflake_bound_timestamp_wrapper),
            DATEOID => (Argument(bound, bound_type), timeflake_bound_date_wrapper),
            _ => (self.as_bigint(bound, bound_type), timeflake_bound_unix_ms_wrapper),
        };
        // Having the planner fold the call would take ten times as long.
        // SAFETY: the bound is live.
        match (unsafe { constant(bound.0) }.map(|value| value.value() as i64), bound.1) {
            (Some(time), TIMESTAMPTZOID) => {
                return Ok(id_constant(bound_at(time, end.upper, end.inclusive)));
            }
            (Some(unix_ms), INT8OID) => {
                return Ok(id_constant(timeflake_bound_unix_ms(unix_ms, end.upper, end.inclusive)));
            }
            _ => {}
        }
        self.helpers.call("bound", code, &[bound, end.upper.into(), end.inclusive.into()])
    }

    fn cut(&self, bound: *mut Node, after: bool, converts: bool, upper: bool) -> Built {
        let arguments =
            [Self::input(bound, ANYELEMENTOID), after.into(), converts.into(), upper.into()];
        self.helpers.call("cut", timeflake_cut_wrapper, &arguments)
    }

    fn undo(&self, step: Step, cut: Argument, upper: bool) -> Built {
        let call = |name, code: Code, more: &[Argument]| {
            self.helpers.call(name, code, &[&[cut, upper.into()], more].concat())
        };
        match step {
            Step::Retype => Ok(cut.0),
            Step::Round => call("undo_round", timeflake_undo_round_wrapper, &[]),
            Step::Day => call("undo_day", timeflake_undo_day_wrapper, &[]),
            Step::Zone { name: None, to_local } => {
                call("undo_zone", timeflake_undo_session_zone_wrapper, &[to_local.into()])
            }
            Step::Zone { name: Some(name), to_local } => call(
                "undo_zone",
                timeflake_undo_zone_wrapper,
                &[to_local.into(), Self::input(name, TEXTOID)],
            ),
            Step::Shift { span, subtracts, of_instant } => call(
                "undo_shift",
                timeflake_undo_shift_wrapper,
                &[Self::input(span, INTERVALOID), subtracts.into(), of_instant.into()],
            ),
            Step::ZoneInterval { span, to_local } => call(
                "undo_offset",
                timeflake_undo_offset_wrapper,
                &[to_local.into(), Self::input(span, INTERVALOID)],
            ),
            Step::Truncate { unit } => {
                call("undo_trunc", timeflake_undo_trunc_wrapper, &[Self::input(unit, TEXTOID)])
            }
            Step::Bin { stride, origin } => call(
                "undo_bin",
                timeflake_undo_bin_wrapper,
                &[
                    Self::input(stride, INTERVALOID),
                    Argument(self.cut(origin, false, false, upper)?, TIMESTAMPTZOID),
                ],
            ),
        }
    }

    fn input(node: *mut Node, declared: Oid) -> Argument {
        // SAFETY: a comparison's inputs are live.
        Argument(unsafe { copy(node) }, declared)
    }

    fn as_bigint(&self, integer: *mut Node, its_type: Oid) -> Argument {
        // SAFETY: the node is live, and of an integer type.
        unsafe {
            let widened = pg_sys::coerce_to_target_type(
                std::ptr::null_mut(),
                integer,
                its_type,
                INT8OID,
                -1,
                pg_sys::CoercionContext::COERCION_IMPLICIT,
                pg_sys::CoercionForm::COERCE_IMPLICIT_CAST,
                -1,
            );
            Argument(users_code::eval_const_expressions(self.root, widened), INT8OID)
        }
    }
}

/// GREATEST or LEAST. Both pass over a NULL, which can only widen the range.
unsafe fn extreme(greatest: bool, ids: [*mut Node; 2]) -> *mut Node {
    // SAFETY: the caller's nodes are live uuids.
    let known = ids.map(|id| unsafe { constant(id).map(|value| Flake::read(value)) });
    if let [Some(first), Some(second)] = known {
        return ids[usize::from((second > first) == greatest)];
    }
    new_extreme(UUIDOID, greatest, ids)
}

fn id_constant(id: Option<Flake>) -> *mut Node {
    new_constant(UUIDOID, 16, id.map(|id| new_node(id.to_bytes()).into()))
}
