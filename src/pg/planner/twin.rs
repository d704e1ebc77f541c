//! Makes a condition's twin: clauses on a table's id that every row of the condition meets.
//!
//! Only comparisons under AND and OR count: there, NULL and false both drop the row. PostgreSQL has
//! already pushed NOT into the operators.

use super::comparison::Comparison;
use super::nodes::{as_junction, copy, items, list_of, operands};
use super::reason::Reason;
use super::versions::restriction_like;
use super::{inputs, range};
use pgrx::check_for_interrupts;
use pgrx::pg_sys::{self, BoolExprType, Node, PlannerInfo, RelOptInfo, RestrictInfo};

/// The twin's clauses, each with the condition's security level and place in the joins.
///
/// # Safety
/// The pointers are live.
pub unsafe fn of(
    root: *mut PlannerInfo,
    rel: *mut RelOptInfo,
    condition: *mut RestrictInfo,
) -> Vec<*mut RestrictInfo> {
    // SAFETY: promised by the caller.
    unsafe {
        let clauses = clauses(root, rel, (*condition).clause.cast()).into_iter();
        let twins = clauses.map(|clause| restriction_like(root, clause, &*condition));
        // With fewer tables, a twin could be used in a scan that its condition does not reach.
        twins
            .filter(|&twin| pg_sys::bms_equal((*twin).clause_relids, (*condition).clause_relids))
            .collect()
    }
}

/// The terms of an AND. None, if the condition says nothing usable about the table's ids.
///
/// # Safety
/// The pointers are live.
pub unsafe fn clauses(
    root: *mut PlannerInfo,
    rel: *mut RelOptInfo,
    condition: *mut Node,
) -> Vec<*mut Node> {
    check_for_interrupts!();
    // SAFETY: a live node's children are live.
    unsafe {
        match as_junction(condition) {
            None => range_for(root, rel, condition),
            Some(or) if or.boolop == BoolExprType::OR_EXPR => {
                any_of(root, rel, items(or.args)).into_iter().collect()
            }
            Some(and) => {
                items(and.args).iter().flat_map(|&term| clauses(root, rel, term)).collect()
            }
        }
    }
}

/// The OR of the arms' ranges. An arm also keeps those of its other terms that cannot fail, so that
/// indexes on further columns can serve it.
unsafe fn any_of(
    root: *mut PlannerInfo,
    rel: *mut RelOptInfo,
    arms: &[*mut Node],
) -> Option<*mut Node> {
    // SAFETY: a live node's children are live.
    unsafe {
        let (mut twins, mut has_range) = (std::ptr::null_mut(), false);
        for arm in arms {
            let and = as_junction(*arm).filter(|logic| logic.boolop == BoolExprType::AND_EXPR);
            let terms = and.map_or(std::slice::from_ref(arm), |and| items(and.args));
            let mut kept = Vec::new();
            for &term in terms {
                let range = clauses(root, rel, term);
                if range.is_empty() && !inputs::can_fail(root, term) {
                    kept.push(copy(term));
                }
                has_range |= !range.is_empty();
                kept.extend(range);
            }
            twins = match kept[..] {
                [] => return None,
                // The planner expects no OR directly in another.
                [only]
                    if as_junction(only).is_some_and(|or| or.boolop == BoolExprType::OR_EXPR) =>
                {
                    pg_sys::list_concat(twins, operands(only))
                }
                _ => pg_sys::lappend(twins, pg_sys::make_ands_explicit(list_of(kept)).cast()),
            };
        }
        has_range.then(|| pg_sys::make_orclause(twins).cast())
    }
}

unsafe fn range_for(
    root: *mut PlannerInfo,
    rel: *mut RelOptInfo,
    clause: *mut Node,
) -> Vec<*mut Node> {
    // SAFETY: the caller's pointers are live.
    unsafe {
        let is_own = |each: &Comparison| each.time.table == (*rel).relid;
        let Some(mut comparison) = Comparison::of(clause).find(is_own) else {
            Reason::Form.report_if_about_time(clause, &*rel);
            return Vec::new();
        };
        let proviso = inputs::judge(root, &mut comparison);
        let range = proviso.and_then(|proviso| range::of(root, &comparison, proviso));
        range.map_err(Reason::report).unwrap_or_default()
    }
}
