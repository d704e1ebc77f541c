//! Conditions outside a `UNION ALL`.
//!
//! No hook runs for the union itself, so its conditions are handed out before we see them. An arm
//! that is planned as a subquery gets its ranges there. This module serves the other arms.

use super::change;
use super::comparison::Comparison;
use super::estimate;
use super::find::as_junction;
use super::nodes::{copy, items, list_of};
use super::pairs::pair_in;
use super::range::as_end;
use super::versions::restriction;
use pgrx::pg_sys::{self, JoinType, List, Node, PlannerInfo, RelOptInfo, RestrictInfo};

/// Adds ranges to the union's conditions just before an arm gets a copy of them.
///
/// # Safety
/// The pointers are live.
pub unsafe fn add_ranges(root: *mut PlannerInfo, arm: &RelOptInfo) {
    // SAFETY: promised by the caller. The copy for each arm splits an AND into its terms.
    unsafe {
        let Some(union) = union_above(root, arm) else { return };
        for info in lacking_ranges(root, union) {
            if let Some(terms) = with_ranges(root, info) {
                info.clause = pg_sys::make_ands_explicit(terms);
            }
        }
    }
}

/// Where the arms compute the time, a condition shows it only once it is the arm's own. The arm has
/// its paths by then, so it gets a new estimate and its index scans again.
///
/// # Safety
/// The pointers are live, and the table is a plain one that has just got its paths.
pub unsafe fn add_late_ranges(root: *mut PlannerInfo, arm: *mut RelOptInfo) {
    // SAFETY: promised by the caller.
    unsafe {
        if union_above(root, &*arm).is_none() {
            return;
        }
        let mut conditions = (*arm).baserestrictinfo;
        for info in lacking_ranges(root, &*arm) {
            let Some(terms) = with_ranges(root, info) else { continue };
            let infos =
                list_of(items(terms).iter().map(|&term| restriction(root, term, info).cast()));
            let others =
                pg_sys::list_difference_ptr(conditions, list_of([(&raw mut *info).cast()]));
            conditions = pg_sys::list_concat(others, infos);
        }
        if conditions == (*arm).baserestrictinfo {
            return;
        }
        (*arm).baserestrictinfo = conditions;
        pg_sys::check_index_predicates(root, arm);
        estimate::renew(root, arm);
        pg_sys::create_index_paths(root, arm);
    }
}

/// The nearest union that the table is an arm of, or a partition of an arm of.
unsafe fn union_above<'a>(root: *mut PlannerInfo, rel: &RelOptInfo) -> Option<&'a RelOptInfo> {
    // SAFETY: the arrays have a place for each table, and a parent is built before its children.
    unsafe {
        if rel.reloptkind != pg_sys::RelOptKind::RELOPT_OTHER_MEMBER_REL {
            return None;
        }
        let link = (*(*root).append_rel_array.add(rel.relid as usize)).as_ref()?;
        let parent = (*(*root).simple_rel_array.add(link.parent_relid as usize)).as_ref()?;
        if parent.rtekind == pg_sys::RTEKind::RTE_SUBQUERY {
            Some(parent)
        } else {
            union_above(root, parent)
        }
    }
}

/// The table's conditions that hold a time comparison, and have no range in or beside them.
unsafe fn lacking_ranges<'a>(
    root: *mut PlannerInfo,
    rel: &RelOptInfo,
) -> Vec<&'a mut RestrictInfo> {
    let list = rel.baserestrictinfo;
    // SAFETY: the list holds live nodes of this type.
    unsafe {
        let lacking = items(list).iter().filter(|&&info| {
            let clause = (*info.cast::<RestrictInfo>()).clause.cast();
            holds(clause, &|each| Comparison::of(each).next().is_some())
                && !holds(clause, &|each| as_end(each).is_some())
                && pair_in(root, list, info).is_none()
        });
        lacking.map(|&info| &mut *info.cast()).collect()
    }
}

unsafe fn holds(clause: *mut Node, is_wanted: &dyn Fn(*mut Node) -> bool) -> bool {
    // SAFETY: a live node's children are live.
    match unsafe { as_junction(clause) } {
        Some(junction) => unsafe {
            items(junction.args).iter().any(|&each| holds(each, is_wanted))
        },
        None => is_wanted(clause),
    }
}

unsafe fn with_ranges(root: *mut PlannerInfo, info: &RestrictInfo) -> Option<*mut List> {
    // SAFETY: the caller's pointers are live.
    unsafe { change::conditions(root, list_of([copy(info.clause.cast())]), JoinType::JOIN_INNER) }
}
