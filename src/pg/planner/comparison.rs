//! Recognises `time <op> bound`, and the keyset form `(time, …) <op> (bound, …)`.

use super::expression::{TO_INSTANT, TimeExpression};
use super::nodes::{downcast, items, oids};
use pgrx::pg_sys::{self, Node, NodeTag::*, Oid, OpExpr, RowCompareExpr};

/// Built-in btree operator families, whose oids are fixed.
pub const UUID_OPS: Oid = Oid::from_u32(2968);
const DATETIME_OPS: Oid = Oid::from_u32(434);
const FLOAT_OPS: Oid = Oid::from_u32(1970);
const NUMERIC_OPS: Oid = Oid::from_u32(1988);
/// Those that compare times, and the numbers made from them.
pub const TIME_OPS: [Oid; 4] =
    [DATETIME_OPS, pg_sys::INTEGER_BTREE_FAM_OID, NUMERIC_OPS, FLOAT_OPS];

/// A time compared with a bound.
pub struct Comparison {
    pub time: TimeExpression,
    /// As if the time stood on the left.
    pub ends: &'static [End],
    pub bound: *mut Node,
    pub bound_type: Oid,
    /// Whether later columns decide where the time equals the bound.
    pub is_row: bool,
    /// In `(time, id) < (bound, tiebreaker)`.
    pub tiebreaker: Option<*mut Node>,
}

/// The side that a bound limits. An equality has both.
#[derive(Clone, Copy)]
pub struct End {
    pub upper: bool,
    pub inclusive: bool,
}

impl End {
    pub fn inclusive(upper: bool) -> &'static [Self] {
        if upper { &[AT_MOST] } else { &[AT_LEAST] }
    }
}

const BELOW: End = End { upper: true, inclusive: false };
const AT_MOST: End = End { upper: true, inclusive: true };
const AT_LEAST: End = End { upper: false, inclusive: true };
const ABOVE: End = End { upper: false, inclusive: false };

impl Comparison {
    /// The clause read with the time on the left, and with the time on the right.
    ///
    /// # Safety
    /// The node is live.
    pub unsafe fn of(clause: *mut Node) -> impl Iterator<Item = Self> {
        // SAFETY: a live node's children are live, and each tag is named with its struct.
        [0, 1].into_iter().filter_map(move |side| unsafe {
            match downcast::<RowCompareExpr>(clause, T_RowCompareExpr) {
                Some(rows) => Self::of_rows(rows, side),
                None => {
                    let operator = downcast::<OpExpr>(clause, T_OpExpr)?;
                    Self::of_operands(operator.opno, items(operator.args).try_into().ok()?, side)
                }
            }
        })
    }

    unsafe fn of_operands(operator: Oid, operands: [*mut Node; 2], side: usize) -> Option<Self> {
        let mut types = [Oid::INVALID; 2];
        // SAFETY: the caller's nodes are live, and its operator exists.
        unsafe {
            let mut time = TimeExpression::of(operands[side])?;
            let ends = TIME_OPS.iter().find_map(|&family| ends_of(operator, family, side))?;
            pg_sys::op_input_types(operator, &raw mut types[0], &raw mut types[1]);
            let (bound, bound_type) = (operands[1 - side], types[1 - side]);
            if bound_type == pg_sys::TIMESTAMPTZOID && types[side] != bound_type {
                time.steps.insert(0, TO_INSTANT);
            }
            Some(Self { time, ends, bound, bound_type, is_row: false, tiebreaker: None })
        }
    }

    unsafe fn of_rows(rows: &RowCompareExpr, side: usize) -> Option<Self> {
        // SAFETY: the caller's node is live. Its lists are of one length, which is at least two.
        unsafe {
            let operators: Vec<_> = oids(rows.opnos).collect();
            let column = |index: usize| [items(rows.largs)[index], items(rows.rargs)[index]];
            let first = Self::of_operands(operators[0], column(0), side)?;
            let second = column(1);
            let is_id = pg_sys::equal(second[side].cast(), first.time.id.cast())
                && ends_of(operators[1], UUID_OPS, side).is_some();
            Some(Self { is_row: true, tiebreaker: is_id.then_some(second[1 - side]), ..first })
        }
    }

    /// The other arguments of the steps around the time.
    pub fn step_arguments(&self) -> impl Iterator<Item = *mut Node> {
        self.time.steps.iter().flat_map(|step| step.arguments())
    }
}

/// What a btree operator of the family says of its left operand (`side` 0) or its right one.
pub fn ends_of(operator: Oid, family: Oid, side: usize) -> Option<&'static [End]> {
    const BY_STRATEGY: [&[End]; 5] =
        [&[BELOW], &[AT_MOST], &[AT_LEAST, AT_MOST], &[AT_LEAST], &[ABOVE]];

    // SAFETY: takes any oids. Strategies count from 1, and 0 means none.
    let strategy = unsafe { pg_sys::get_op_opfamily_strategy(operator, family) };
    let index = usize::try_from(strategy - 1).ok()?;
    Some(BY_STRATEGY[if side == 0 { index } else { BY_STRATEGY.len() - 1 - index }])
}
