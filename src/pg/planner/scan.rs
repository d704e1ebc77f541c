//! Offers a table's indexes the twins of its conditions, and the order of its time.
//!
//! The twins are only lent, while the planner makes its index scans a second time. A scan that takes
//! one keeps it as an index key. No list that a filter is made from keeps any.

use super::expression::TimeExpression;
use super::form::PublicForm;
use super::marks::without_twins;
use super::nodes::{conditions, items, list_of};
use super::order::Order;
use super::reason::Reason;
use super::versions::set_join_filter;
use super::{estimate, twin};
use crate::pg::users_code;
use pgrx::pg_guard;
use pgrx::pg_sys::{
    self, IndexOptInfo, List, NodeTag::*, Path, PlannerInfo, RelOptInfo, RestrictInfo,
};
use std::mem::replace;
use std::ptr::null_mut;

/// # Safety
/// The pointers are live, and the table has no children and has just got its paths.
pub unsafe fn add_paths(root: *mut PlannerInfo, rel: *mut RelOptInfo) {
    // SAFETY: promised by the caller.
    unsafe {
        // A partition has inherited its parent's twins, and so may a subquery in a union.
        if (*rel).reloptkind != pg_sys::RelOptKind::RELOPT_BASEREL || (*root).query_level > 1 {
            own_lists(rel).for_each(|list| *list = without_twins(*list));
        }
        if !is_scanned_plainly(&*rel) {
            for condition in conditions((*rel).baserestrictinfo) {
                Reason::NoTable.report_if_ours((*condition).clause.cast(), &*rel);
            }
            return;
        }
        let (mut twins, mut estimated) = (Vec::new(), Vec::new());
        for condition in conditions((*rel).baserestrictinfo) {
            let own = twin::of(root, rel, condition);
            estimated.extend(own.is_empty().then_some(condition));
            estimated.extend(&own);
            twins.extend(own);
        }
        let (twins, estimated) = (list_of(twins), list_of(estimated));
        let join_twins = list_of(join_twins(root, rel));
        if !twins.is_null() {
            estimate::rows(root, rel, estimated);
        }
        let order = Order::wanted(root, rel);
        if twins.is_null() && join_twins.is_null() && order.is_none() {
            return;
        }

        let make_paths = || index_paths(root, rel, twins, join_twins);
        let [whole, partial] = match order {
            Some(order) => order.by_id(root, rel, make_paths),
            None => make_paths(),
        };
        estimate::rows_for_each_outer_row(root, rel, estimated, whole);
        items(whole).iter().for_each(|path| pg_sys::add_path(rel, path.cast()));
        items(partial).iter().for_each(|path| pg_sys::add_partial_path(rel, path.cast()));
    }
}

/// Whether a scan of one of the table's indexes could stand in for its other scans. That is not so
/// for a subquery, a sample, `WHERE CURRENT OF`, or paths that another extension has replaced.
unsafe fn is_scanned_plainly(rel: &RelOptInfo) -> bool {
    // SAFETY: the lists hold live nodes of these types.
    unsafe {
        let is_plain = |path: *mut Path| {
            matches!(
                (*path).pathtype,
                T_SeqScan
                    | T_IndexScan
                    | T_IndexOnlyScan
                    | T_BitmapHeapScan
                    | T_TidScan
                    | T_TidRangeScan
            )
        };
        items(rel.pathlist).iter().all(|path| is_plain(path.cast()))
            && conditions(rel.baserestrictinfo)
                .all(|each| (*(*each).clause).type_ != T_CurrentOfExpr)
    }
}

/// The planner keeps the equalities of a join apart from its other conditions.
unsafe fn join_twins(root: *mut PlannerInfo, rel: *mut RelOptInfo) -> Vec<*mut RestrictInfo> {
    #[pg_guard]
    unsafe extern "C-unwind" fn reads_an_id(
        _root: *mut PlannerInfo,
        rel: *mut RelOptInfo,
        _class: *mut pg_sys::EquivalenceClass,
        member: *mut pg_sys::EquivalenceMember,
        _unused: *mut std::ffi::c_void,
    ) -> bool {
        // SAFETY: the planner passes a live table and member.
        unsafe {
            let node = (*member).em_expr.cast();
            TimeExpression::of(node).is_some()
                || PublicForm::of(node).is_some_and(|form| form.table() == Some((*rel).relid))
        }
    }

    // SAFETY: the caller's pointers are live.
    unsafe {
        let mut equalities = null_mut();
        if (*rel).has_eclass_joins {
            equalities = pg_sys::generate_implied_equalities_for_column(
                root,
                rel,
                Some(reads_an_id),
                null_mut(),
                (*rel).lateral_referencers,
            );
        }
        let mut twins = Vec::new();
        for condition in conditions((*rel).joininfo).chain(conditions(equalities)) {
            if pg_sys::join_clause_is_movable_to(condition, rel) {
                let own = twin::of(root, rel, condition);
                estimate::join_condition(root, rel, condition, &own);
                twins.extend(own);
            } else {
                Reason::OuterJoin.report_if_ours((*condition).clause.cast(), &*rel);
            }
        }
        twins
    }
}

/// The table's own conditions, and the copy that each index has of them.
unsafe fn own_lists<'a>(rel: *mut RelOptInfo) -> impl Iterator<Item = &'a mut *mut List> {
    // SAFETY: the caller's table is live, and the list holds nodes of this type.
    unsafe {
        let indexes = items((*rel).indexlist).iter().map(|index| index.cast::<IndexOptInfo>());
        indexes.map(|index| &mut (*index).indrestrictinfo).chain([&mut (*rel).baserestrictinfo])
    }
}

/// The table's index scans with the twins, whole and parallel, apart from the paths that it has.
unsafe fn index_paths(
    root: *mut PlannerInfo,
    rel: *mut RelOptInfo,
    twins: *mut List,
    join_twins: *mut List,
) -> [*mut List; 2] {
    // SAFETY: the caller's pointers are live, and the last list holds nodes of this type.
    unsafe {
        let lend =
            |list: &mut *mut List, more| replace(list, pg_sys::list_concat_copy(*list, more));
        let own: Vec<_> = own_lists(rel).map(|list| lend(list, twins)).collect();
        let joins = lend(&mut (*rel).joininfo, join_twins);
        // A bitmap scan computes its keys again for each row of a page that it knows only as a whole.
        let cost_for_each_row = (*rel).baserestrictcost;
        pg_sys::cost_qual_eval(&raw mut (*rel).baserestrictcost, (*rel).baserestrictinfo, root);
        let whole = replace(&mut (*rel).pathlist, null_mut());
        let partial = replace(&mut (*rel).partial_pathlist, null_mut());

        users_code::create_index_paths(root, rel);

        own_lists(rel).zip(own).for_each(|(list, as_it_was)| *list = as_it_was);
        ((*rel).joininfo, (*rel).baserestrictcost) = (joins, cost_for_each_row);
        for join in items((*rel).ppilist) {
            let join = &mut *join.cast::<pg_sys::ParamPathInfo>();
            set_join_filter(join, without_twins(join.ppi_clauses));
        }
        [replace(&mut (*rel).pathlist, whole), replace(&mut (*rel).partial_pathlist, partial)]
    }
}
