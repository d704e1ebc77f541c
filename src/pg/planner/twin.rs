//! Makes a condition's twin: clauses on a table's id that every row of the condition meets.
//!
//! Only comparisons under AND and OR count: there, NULL and false both drop the row. PostgreSQL has
//! already pushed NOT into the operators.

use super::comparison::Comparison;
use super::lookup::Lookup;
use super::nodes::{as_junction, copy, items, list_of, operands, terms_of};
use super::reason::Reason;
use super::versions::restriction_like;
use super::{cursor, implied, inputs, nulls, range, readback};
use pgrx::check_for_interrupts;
use pgrx::pg_sys::{self, BoolExprType, Node, PlannerInfo, RelOptInfo, RestrictInfo};

/// A cursor has one for each sort key, and each nests the limit deeper.
const MOST_CURSOR_ARMS: usize = 8;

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
            None => for_one(root, rel, condition),
            Some(or) if or.boolop == BoolExprType::OR_EXPR => {
                let mut arms = items(or.args).to_vec();
                arms.retain(|&arm| nulls::tested_in_vain(root, rel, arm).is_none());
                match arms[..] {
                    [] => clauses(root, rel, items(or.args)[0]),
                    [only] => clauses(root, rel, only),
                    _ => one_range(root, rel, &arms)
                        .or_else(|| any_of(root, rel, &arms))
                        .into_iter()
                        .collect(),
                }
            }
            Some(and) => {
                items(and.args).iter().flat_map(|&term| clauses(root, rel, term)).collect()
            }
        }
    }
}

/// The range that covers all arms of a cursor.
unsafe fn one_range(
    root: *mut PlannerInfo,
    rel: *mut RelOptInfo,
    arms: &[*mut Node],
) -> Option<*mut Node> {
    // SAFETY: the caller's pointers are live.
    unsafe {
        let comparisons =
            cursor::arms((*rel).relid, arms).filter(|all| all.len() <= MOST_CURSOR_ARMS)?;
        let ends: Option<Vec<_>> =
            comparisons.into_iter().map(|each| range_of(root, each).pop()).collect();
        ends?.into_iter().reduce(|end, other| range::widen(end, other))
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
        for &arm in arms {
            let mut kept = Vec::new();
            for term in terms_of(arm) {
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

/// The twin of a clause that is no AND and no OR.
unsafe fn for_one(
    root: *mut PlannerInfo,
    rel: *mut RelOptInfo,
    clause: *mut Node,
) -> Vec<*mut Node> {
    // SAFETY: the caller's pointers are live.
    unsafe {
        let is_own = |each: &Comparison| each.time.table == (*rel).relid;
        if let Some(comparison) = Comparison::of(clause).find(is_own) {
            return range_of(root, comparison);
        } else if let Some(lookup) = Lookup::of((*rel).relid, clause) {
            let equality =
                inputs::judge_lookup(root, &lookup).and_then(|()| readback::of(root, &lookup));
            return equality.map_err(Reason::report).into_iter().collect();
        } else if let Some(time) = nulls::tested_in_vain(root, rel, clause) {
            return vec![range::empty(time.id)];
        }
        let comparisons = implied::comparisons(root, (*rel).relid, clause);
        if comparisons.is_empty() {
            Reason::Form.report_if_ours(clause, &*rel);
        }
        comparisons.into_iter().flat_map(|comparison| range_of(root, comparison)).collect()
    }
}

unsafe fn range_of(root: *mut PlannerInfo, mut comparison: Comparison) -> Vec<*mut Node> {
    // SAFETY: the caller's root and comparison are live.
    unsafe {
        let proviso = inputs::judge(root, &mut comparison);
        let range = proviso.and_then(|proviso| range::of(root, &comparison, proviso));
        range.map_err(Reason::report).unwrap_or_default()
    }
}
