//! Builds the range of ids for a comparison: `id >= …`, `id <= …` or both.

use super::comparison::{Comparison, End};
use super::expression::Step;
use super::helpers::{Argument, Helpers};
use super::nodes::{Code, copy, downcast, list_of, new_node};
use super::reason::Reason;
use crate::pg::limits::{bounds::*, cuts::*};
use pgrx::pg_sys::{
    self, ANYELEMENTOID, DATEOID, INT8OID, INTERVALOID, MinMaxOp, Node, NodeTag::*, Oid, OpExpr,
    PlannerInfo, TEXTOID, TIMESTAMPOID, TIMESTAMPTZOID, UUIDOID,
};

/// The built-in `uuid` operators, whose oids are fixed.
pub const UUID_AT_MOST: Oid = Oid::from_u32(2976);
const UUID_AT_LEAST: Oid = Oid::from_u32(2977);

/// Marks our clauses, as their place in the query's text. Any negative one means "unknown".
const OURS: i32 = -2;

/// The range's clauses, with their constants folded. One is a NULL constant if no id can match.
///
/// # Safety
/// The root and the comparison are live.
pub unsafe fn of(
    root: *mut PlannerInfo,
    comparison: &Comparison,
) -> Result<Vec<*mut Node>, Reason> {
    let builder = Builder { root, comparison, helpers: Helpers::beside(comparison.time.function) };
    comparison.ends.iter().map(|&end| builder.clause(end)).collect()
}

/// The clause, if it is an end of a range that `of` has built.
///
/// # Safety
/// The node is live.
pub unsafe fn as_end<'a>(clause: *mut Node) -> Option<&'a mut OpExpr> {
    // SAFETY: promised by the caller.
    unsafe { downcast::<OpExpr>(clause, T_OpExpr) }.filter(|end| end.location == OURS)
}

struct Builder<'a> {
    root: *mut PlannerInfo,
    comparison: &'a Comparison,
    helpers: Helpers,
}

type Built = Result<*mut Node, Reason>;

impl Builder<'_> {
    fn clause(&self, end: End) -> Built {
        let operator = if end.upper { UUID_AT_MOST } else { UUID_AT_LEAST };
        let (id, limit) = (self.comparison.time.id, self.limit_with_ties(end)?);
        // SAFETY: both operands are live uuids.
        unsafe {
            let clause = pg_sys::make_opclause(
                operator,
                pg_sys::BOOLOID,
                false,
                copy(id).cast(),
                limit.cast(),
                Oid::INVALID,
                Oid::INVALID,
            );
            (*clause.cast::<OpExpr>()).location = OURS;
            Ok(pg_sys::eval_const_expressions(self.root, clause.cast()))
        }
    }

    /// In a row, ids whose time equals the bound can match too: all, or up to the tiebreaker.
    fn limit_with_ties(&self, end: End) -> Built {
        if !self.comparison.is_row {
            return self.limit(end);
        }
        let with_ties = self.limit(End { inclusive: true, ..end })?;
        let Some(tiebreaker) = self.comparison.tiebreaker else { return Ok(with_ties) };
        let without_ties = self.limit(End { inclusive: false, ..end })?;
        // SAFETY: the tiebreaker is live.
        let with_some_ties = extreme(!end.upper, [with_ties, unsafe { copy(tiebreaker) }]);
        Ok(extreme(end.upper, [without_ties, with_some_ties]))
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
        if !converts && self.is_known_now() {
            // SAFETY: the expression is live, and its result depends on constants alone.
            cut = unsafe { pg_sys::estimate_expression_value(self.root, cut) };
        }
        self.id_at(Argument(cut, TIMESTAMPTZOID), End { inclusive: !end.upper, ..end })
    }

    fn is_known_now(&self) -> bool {
        // SAFETY: the inputs are live.
        self.comparison.inputs().all(|input| unsafe { (*input).type_ } == T_Const)
            && !self.comparison.time.steps.iter().any(|step| step.depends_on_settings())
    }

    fn id_at(&self, Argument(bound, bound_type): Argument, end: End) -> Built {
        let (bound, code): (_, Code) = match bound_type {
            TIMESTAMPTZOID => (Argument(bound, bound_type), timeflake_bound_timestamptz_wrapper),
            TIMESTAMPOID => (Argument(bound, bound_type), timeflake_bound_timestamp_wrapper),
            DATEOID => (Argument(bound, bound_type), timeflake_bound_date_wrapper),
            _ => (as_bigint(bound, bound_type), timeflake_bound_unix_ms_wrapper),
        };
        self.helpers.call(
            c"_timeflake_bound",
            code,
            &[bound, end.upper.into(), end.inclusive.into()],
        )
    }

    fn cut(&self, bound: *mut Node, after: bool, converts: bool, upper: bool) -> Built {
        let arguments =
            [Self::input(bound, ANYELEMENTOID), after.into(), converts.into(), upper.into()];
        self.helpers.call(c"_timeflake_cut", timeflake_cut_wrapper, &arguments)
    }

    fn undo(&self, step: Step, cut: Argument, upper: bool) -> Built {
        let call = |name, code: Code, more: &[Argument]| {
            self.helpers.call(name, code, &[&[cut, upper.into()], more].concat())
        };
        match step {
            Step::Retype => Ok(cut.0),
            Step::Round => call(c"_timeflake_undo_round", timeflake_undo_round_wrapper, &[]),
            Step::Day => call(c"_timeflake_undo_day", timeflake_undo_day_wrapper, &[]),
            Step::Zone { name: None, to_local } => call(
                c"_timeflake_undo_zone",
                timeflake_undo_session_zone_wrapper,
                &[to_local.into()],
            ),
            Step::Zone { name: Some(name), to_local } => call(
                c"_timeflake_undo_zone",
                timeflake_undo_zone_wrapper,
                &[to_local.into(), Self::input(name, TEXTOID)],
            ),
            Step::Shift { span, subtracts, of_instant } => call(
                c"_timeflake_undo_shift",
                timeflake_undo_shift_wrapper,
                &[Self::input(span, INTERVALOID), subtracts.into(), of_instant.into()],
            ),
            Step::Truncate { unit } => call(
                c"_timeflake_undo_trunc",
                timeflake_undo_trunc_wrapper,
                &[Self::input(unit, TEXTOID)],
            ),
            Step::Bin { stride, origin } => call(
                c"_timeflake_undo_bin",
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
}

fn as_bigint(integer: *mut Node, its_type: Oid) -> Argument {
    // SAFETY: the node is live, and of an integer type.
    let widened = unsafe {
        pg_sys::coerce_to_target_type(
            std::ptr::null_mut(),
            integer,
            its_type,
            INT8OID,
            -1,
            pg_sys::CoercionContext::COERCION_IMPLICIT,
            pg_sys::CoercionForm::COERCE_IMPLICIT_CAST,
            -1,
        )
    };
    Argument(widened, INT8OID)
}

/// GREATEST or LEAST. Both pass over a NULL, which can only widen the range.
fn extreme(greatest: bool, ids: [*mut Node; 2]) -> *mut Node {
    new_node(pg_sys::MinMaxExpr {
        xpr: pg_sys::Expr { type_: T_MinMaxExpr },
        minmaxtype: UUIDOID,
        op: if greatest { MinMaxOp::IS_GREATEST } else { MinMaxOp::IS_LEAST },
        args: list_of(ids),
        location: -1,
        ..Default::default()
    })
    .cast()
}
