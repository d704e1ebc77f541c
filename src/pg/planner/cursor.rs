//! Recognises a page's cursor as ORMs write it: `time < x OR (time = x AND id < y)`.
//!
//! The arms' ranges meet, so one range covers them all, and an index can return it in order.

use super::comparison::{Comparison, End, UUID_OPS, ends_of};
use super::nodes::{constant, downcast, items, terms_of};
use pgrx::pg_sys::{self, Node, NodeTag::*, OpExpr};

/// A comparison for each arm of the OR, if it is a cursor. All limit the same id on the same side.
///
/// # Safety
/// The arms are live.
pub unsafe fn arms(table: pg_sys::Index, arms: &[*mut Node]) -> Option<Vec<Comparison>> {
    // SAFETY: a live node's children are live.
    unsafe {
        let own = |term| Comparison::of(term).find(|each| each.time.table == table && !each.is_row);
        let is_open = |comparison: &Comparison| comparison.ends.len() == 1;
        let (place, beyond) = arms
            .iter()
            .enumerate()
            .find_map(|(place, &arm)| Some((place, own(arm).filter(is_open)?)))?;
        let upper = beyond.ends[0].upper;

        // ORMs may pass x as two parameters.
        let is_tie = |tie: &Comparison| {
            let same = |one: *mut Node, other: *mut Node| pg_sys::equal(one.cast(), other.cast());
            !is_open(tie)
                && same(tie.time.node, beyond.time.node)
                && (same(tie.bound, beyond.bound)
                    || constant(tie.bound).and(constant(beyond.bound)).is_none())
        };
        let mut comparisons = Vec::new();
        for (_, &arm) in arms.iter().enumerate().filter(|&(other, _)| other != place) {
            let terms = terms_of(arm);
            let tie = terms.iter().filter_map(|&term| own(term)).find(is_tie)?;
            let tiebreaker = terms.iter().find_map(|&term| limit_on(tie.time.id, term, upper));
            comparisons.push(Comparison {
                ends: End::inclusive(upper),
                is_row: true,
                tiebreaker,
                ..tie
            });
        }
        comparisons.push(beyond);
        Some(comparisons)
    }
}

/// The `y` of `id < y`, or without `upper`, of `id > y`.
unsafe fn limit_on(id: *mut Node, term: *mut Node, upper: bool) -> Option<*mut Node> {
    // SAFETY: a live node's children are live.
    unsafe {
        let operator = downcast::<OpExpr>(term, T_OpExpr)?;
        let operands: [_; 2] = items(operator.args).try_into().ok()?;
        let side = operands.iter().position(|&operand| pg_sys::equal(operand.cast(), id.cast()))?;
        let ends = ends_of(operator.opno, UUID_OPS, side)?;
        ends.iter().any(|end| end.upper == upper).then_some(operands[1 - side])
    }
}
