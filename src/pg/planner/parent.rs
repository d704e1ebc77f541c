//! Gives twins to a table with children, which skips children by them and filters no row itself.
//!
//! PostgreSQL hands a table its conditions and prunes its partitions with no hook in between. So the
//! twins are made before that, from the conditions that the table is about to get.

use super::marks::{limits_in, without_twins};
use super::nodes::{conditions, downcast, entry_of, items, list_of, without_relabelling};
use super::twin;
use super::versions::restriction_like;
use pgrx::pg_sys::{
    self, JoinType, Node, NodeTag::*, Path, PlannerInfo, RTEKind, RelOptInfo, RestrictInfo,
};

/// # Safety
/// The pointers are live, and the table has no conditions yet.
pub unsafe fn add_twins(root: *mut PlannerInfo, rel: *mut RelOptInfo) {
    // SAFETY: promised by the caller. A parent is built before its children.
    unsafe {
        let (holder, twins) = if (*rel).reloptkind == pg_sys::RelOptKind::RELOPT_BASEREL {
            (rel, twins_from_the_query(root, rel))
        } else {
            // An arm of a UNION ALL is about to get a copy of the union's conditions.
            let link = &**(*root).append_rel_array.add((*rel).relid as usize);
            let above = *(*root).simple_rel_array.add(link.parent_relid as usize);
            if (*above).rtekind != RTEKind::RTE_SUBQUERY {
                return;
            }
            (*above).baserestrictinfo = without_twins((*above).baserestrictinfo);
            let own = conditions((*above).baserestrictinfo);
            (above, own.flat_map(|condition| twin::of(root, above, condition)).collect())
        };
        (*holder).baserestrictinfo =
            pg_sys::list_concat((*holder).baserestrictinfo, list_of(twins));
    }
}

unsafe fn twins_from_the_query(
    root: *mut PlannerInfo,
    rel: *mut RelOptInfo,
) -> Vec<*mut RestrictInfo> {
    // SAFETY: the caller's pointers are live. Each policy is a list of conditions.
    unsafe {
        let mut own = Vec::new();
        collect_filters((*(*root).parse).jointree.cast(), (*rel).relid as i32, &mut own);
        let own = own.into_iter().map(|list| (list, (*root).qual_security_level));
        let policies = items(entry_of(root, rel).securityQuals).iter().copied().zip(0..);
        let mut twins = Vec::new();
        for (list, security_level) in policies.chain(own) {
            let model = RestrictInfo { is_pushed_down: true, security_level, ..Default::default() };
            for &mut condition in items(list.cast()) {
                if pg_sys::bms_equal(pg_sys::pull_varnos(root, condition), (*rel).relids) {
                    let clauses = twin::clauses(root, rel, condition).into_iter();
                    twins.extend(clauses.map(|clause| restriction_like(root, clause, &model)));
                }
            }
        }
        twins
    }
}

/// Collects the WHERE and ON lists that decide whether a row of the table is used at all. Says
/// whether the table is in this part of FROM, and no outer join there can put NULLs in its place.
unsafe fn collect_filters(node: *mut Node, table: i32, lists: &mut Vec<*mut Node>) -> bool {
    // SAFETY: a live node's children are live, and each tag is named with its struct.
    unsafe {
        pg_sys::check_stack_depth();
        if let Some(from) = downcast::<pg_sys::FromExpr>(node, T_FromExpr) {
            let is_inside =
                items(from.fromlist).iter().any(|&part| collect_filters(part, table, lists));
            lists.extend(is_inside.then_some(from.quals));
            is_inside
        } else if let Some(join) = downcast::<pg_sys::JoinExpr>(node, T_JoinExpr) {
            let [left, right] =
                [join.larg, join.rarg].map(|side| collect_filters(side, table, lists));
            let (is_filtered, is_kept) = match join.jointype {
                JoinType::JOIN_INNER | JoinType::JOIN_SEMI => (left || right, left || right),
                JoinType::JOIN_LEFT | JoinType::JOIN_ANTI => (right, left),
                _ => (false, false),
            };
            lists.extend(is_filtered.then_some(join.quals));
            is_kept
        } else {
            downcast::<pg_sys::RangeTblRef>(node, T_RangeTblRef)
                .is_some_and(|it| it.rtindex == table)
        }
    }
}

/// # Safety
/// The pointers are live, and the table or union has its paths.
pub unsafe fn finish(root: *mut PlannerInfo, rel: *mut RelOptInfo) {
    // SAFETY: promised by the caller. Each list holds nodes of the type named.
    unsafe {
        // The children's estimates may have changed.
        let mut paths = items((*rel).pathlist).iter().map(|path| &*path.cast::<Path>());
        if let Some(whole) = paths.find(|path| path.param_info.is_null()) {
            (*rel).rows = whole.rows;
        }

        // In a join, partitions are skipped anew for each outer row.
        let Some(first_keys) = (*rel).partexprs.as_ref() else { return };
        let is_key = |id| {
            let is_id = |&key| {
                pg_sys::equal(without_relabelling(key).cast(), without_relabelling(id).cast())
            };
            items(*first_keys).iter().any(is_id)
        };
        let prunes = |&twin: &*mut RestrictInfo| {
            limits_in((*twin).clause.cast()).iter().any(|limit| is_key(limit.id))
        };
        for join in items((*rel).ppilist) {
            let own = &mut (*join.cast::<pg_sys::ParamPathInfo>()).ppi_clauses;
            let twins = conditions(*own).flat_map(|condition| twin::of(root, rel, condition));
            *own = pg_sys::list_concat_copy(*own, list_of(twins.filter(prunes)));
        }
    }
}
