//! Makes a time condition and its range count once, and cost no more than one of them.
//!
//! This is done table by table, since each partition has its own indexes. A pair is recognised by
//! building the condition's range again, and finding it among the conditions beside it.

use super::comparison::Comparison;
use super::decide::range_for;
use super::find::operands;
use super::nodes::{downcast, items, list_of};
use super::range::as_end;
use super::reason::Reason;
use super::timescale;
use pgrx::pg_sys::{self, JoinType, List, Node, NodeTag::*, PlannerInfo, RelOptInfo, RestrictInfo};

/// Leaves the estimate of a table's rows to the range, which has the id's statistics. Where an
/// index on the time has its own, it is left to the condition.
///
/// # Safety
/// The pointers are live, and `list` holds the table's conditions, or those of an AND or OR in them.
pub unsafe fn count_once(root: *mut PlannerInfo, rel: &RelOptInfo, list: *mut List) {
    // SAFETY: a live node's children are live, and each tag is named with its struct.
    unsafe {
        for &mut node in items(list) {
            let Some(info) = downcast::<RestrictInfo>(node, T_RestrictInfo) else {
                count_once(root, rel, operands(node));
                continue;
            };
            let is_estimated = info.norm_selec >= 0.0;
            if is_estimated {
                continue;
            }
            for &mut arm in items(operands(info.orclause.cast())) {
                count_once(root, rel, operands(arm));
            }
            let Some((comparison, range)) = pair_in(root, list, node) else { continue };
            if has_index_on(rel, &comparison) {
                Reason::OwnIndex.report();
                range.into_iter().for_each(|end| discount(end));
            } else {
                discount(node);
            }
        }
    }
}

/// Leaves the estimate of a join to its time conditions.
///
/// # Safety
/// The list is live, and holds the conditions of a join, or those of an AND or OR in them.
pub unsafe fn count_once_in_joins(list: *mut List) {
    // SAFETY: a live node's children are live, and each tag is named with its struct.
    unsafe {
        for &mut node in items(list) {
            let Some(info) = downcast::<RestrictInfo>(node, T_RestrictInfo) else {
                count_once_in_joins(operands(node));
                continue;
            };
            if as_end(info.clause.cast()).is_some() {
                discount(node);
            }
            count_once_in_joins(operands(info.orclause.cast()));
        }
    }
}

/// Spares each row the conditions that their range makes needless. A path that has already
/// matched one to an index keeps it.
///
/// # Safety
/// The pointers are live, and the table has no children that are yet to get its conditions.
pub unsafe fn drop_needless(root: *mut PlannerInfo, rel: &mut RelOptInfo) {
    // SAFETY: a live node's children are live, and each list holds nodes of the type named.
    unsafe {
        let all = rel.baserestrictinfo;
        rel.baserestrictinfo = without_needless(root, rel, all);
        let dropped = pg_sys::list_difference_ptr(all, rel.baserestrictinfo);
        for &mut index in items(rel.indexlist) {
            let own = &mut (*index.cast::<pg_sys::IndexOptInfo>()).indrestrictinfo;
            *own = pg_sys::list_difference_ptr(*own, dropped);
        }
    }
}

/// `list` holds the terms of an AND.
unsafe fn without_needless(root: *mut PlannerInfo, rel: &RelOptInfo, list: *mut List) -> *mut List {
    let mut kept = Vec::new();
    // SAFETY: a live node's children are live. An AND holds no other AND.
    unsafe {
        for &mut node in items(list) {
            for arm in items(operands(bare(node))) {
                let terms = pg_sys::make_ands_implicit(arm.cast());
                *arm = pg_sys::make_ands_explicit(without_needless(root, rel, terms)).cast();
            }
            let is_needless = Comparison::of(bare(node)).next().is_some_and(|each| {
                each.is_exact() && !has_index_on(rel, &each) && pair_in(root, list, node).is_some()
            });
            if !is_needless {
                kept.push(node);
            }
        }
    }
    list_of(kept)
}

/// The comparison that `node` holds, and its whole range as members of the list.
///
/// # Safety
/// The pointers are live.
pub unsafe fn pair_in(
    root: *mut PlannerInfo,
    list: *mut List,
    node: *mut Node,
) -> Option<(Comparison, Vec<*mut Node>)> {
    // SAFETY: the caller's pointers are live.
    unsafe {
        let comparison = Comparison::of(bare(node)).next()?;
        // A row is never dropped, and stays right after its range. That spares pages the rebuild.
        if comparison.is_row {
            let before = items(list).windows(2).find(|pair| pair[1] == node)?[0];
            return as_end(bare(before)).map(|_| (comparison, vec![before]));
        }
        let member_like = |end: *mut Node| {
            items(list).iter().copied().find(|&member| {
                as_end(bare(member)).is_some()
                    && pg_sys::equal(timescale::as_built(bare(member)).cast(), end.cast())
            })
        };
        let range = range_for(root, &comparison, JoinType::JOIN_INNER).ok()?;
        let members = range.into_iter().map(member_like).collect::<Option<_>>()?;
        Some((comparison, members))
    }
}

/// The planner has inlined any wrapper in the index, as it has in the condition.
unsafe fn has_index_on(rel: &RelOptInfo, comparison: &Comparison) -> bool {
    // SAFETY: the list holds live nodes of this type.
    unsafe {
        items(rel.indexlist).iter().any(|index| {
            let keys = (*index.cast::<pg_sys::IndexOptInfo>()).indexprs;
            pg_sys::list_member(keys, comparison.time.node.cast())
        })
    }
}

/// Fills the planner's cache of the share of rows that a `RestrictInfo` lets through.
unsafe fn discount(info: *mut Node) {
    // SAFETY: the caller's node is live, and of this type.
    let info = unsafe { &mut *info.cast::<RestrictInfo>() };
    (info.norm_selec, info.outer_selec) = (1.0, 1.0);
}

/// A condition without the `RestrictInfo` that may be around it.
unsafe fn bare(node: *mut Node) -> *mut Node {
    // SAFETY: the caller's node is live.
    unsafe { downcast::<RestrictInfo>(node, T_RestrictInfo) }
        .map_or(node, |info| info.clause.cast())
}
