//! Puts a range on the id before each time condition of a query.
//!
//! The condition stays, so that indexes, partition keys and constraints on the time itself go on
//! serving it. `pairs` deals with having both.

use super::comparison::Comparison;
use super::decide::range_for;
use super::find::{self, as_junction};
use super::nodes::{items, list_of};
use super::reason::Reason;
use pgrx::pg_sys::{self, JoinType, List, Node, PlannerInfo};

/// # Safety
/// `root` is live, and its conditions are not yet handed out to its tables.
pub unsafe fn query(root: *mut PlannerInfo) {
    // SAFETY: the filters belong to the planner's own copy of the query.
    unsafe {
        for filter in find::filters(&*(*root).parse) {
            if let Some(changed) = conditions(root, (*filter.list).cast(), filter.join) {
                *filter.list = changed.cast();
            }
        }
    }
}

/// The conditions with their ranges, if any gets one. This may change the nodes given.
///
/// # Safety
/// The root and the list are live.
pub unsafe fn conditions(
    root: *mut PlannerInfo,
    list: *mut List,
    join: JoinType::Type,
) -> Option<*mut List> {
    // SAFETY: promised by the caller.
    unsafe {
        add_ranges(root, list, join).then(|| {
            // Flattens the new ANDs and drops what cannot match, as the planner did with the rest.
            let all = pg_sys::eval_const_expressions(root, pg_sys::make_ands_explicit(list).cast());
            pg_sys::make_ands_implicit(pg_sys::canonicalize_qual(all.cast(), false))
        })
    }
}

unsafe fn add_ranges(root: *mut PlannerInfo, list: *mut List, join: JoinType::Type) -> bool {
    let mut changed = false;
    // SAFETY: a live node's children are live.
    unsafe {
        for place in items(list) {
            if let Some(junction) = as_junction(*place) {
                changed |= add_ranges(root, junction.args, join);
                continue;
            }
            let ranges = ranges_for(root, *place, join);
            if !ranges.is_empty() {
                *place =
                    pg_sys::make_ands_explicit(list_of(ranges.into_iter().chain([*place]))).cast();
                changed = true;
            }
        }
    }
    changed
}

unsafe fn ranges_for(
    root: *mut PlannerInfo,
    clause: *mut Node,
    join: JoinType::Type,
) -> Vec<*mut Node> {
    // SAFETY: the caller's pointers are live.
    unsafe {
        let comparisons: Vec<_> = Comparison::of(clause).collect();
        if comparisons.is_empty() {
            Reason::Form.report_if_about_time(clause);
        }
        let decided = comparisons.iter().map(|comparison| range_for(root, comparison, join));
        decided.filter_map(|range| range.map_err(Reason::report).ok()).flatten().collect()
    }
}
