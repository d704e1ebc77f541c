//! Changes the time conditions of a query.

use super::bounds::Helper;
use super::decide::{gains_from_range, may_execute};
use super::find::{self, Found, arms};
use super::nodes::{downcast, items, list_of};
use super::reliance::relies_on;
use pgrx::pg_sys::{self, List, NodeTag::*, PlannerInfo};
use std::collections::HashMap;

/// Marks a range that stands beside its original. Any negative location means "unknown".
const REDUNDANT: i32 = -2;
const UNKNOWN: i32 = -1;

/// # Safety
/// `root` is live, and its conditions are not yet handed out to its tables.
pub unsafe fn conditions(root: *mut PlannerInfo) {
    // SAFETY: all pointers lead into the planner's own copy of the query, and no list changes
    // its length until the last loop, when the places are no longer used.
    unsafe {
        let found = find::comparisons(&*(*root).parse);
        if found.is_empty() {
            return;
        }
        // From time = x and time = other.t the planner infers other.t = x, so both must stay.
        let has_equijoin =
            found.iter().any(|found| found.comparison.is_equality() && found.comparison.is_join());
        let mut reliance = HashMap::new();
        let mut changed = Vec::new();
        for Found { filter, place, comparison } in found {
            let call = comparison.call;
            let table = &**(*root).simple_rte_array.add(call.column.varno as usize);
            let key = (call.column.varno, call.column.varattno, call.function);
            if table.rtekind != pg_sys::RTEKind::RTE_RELATION
                || !gains_from_range(root, &comparison, filter)
                || *reliance.entry(key).or_insert_with(|| relies_on(table, &call))
            {
                continue;
            }
            let Some(helper) = Helper::find(&comparison) else { continue };
            (*(*root).glob).dependsOnRole = true;
            if !may_execute(call.function) || !may_execute(helper.function) {
                continue;
            }
            // A join keeps its original for hashing, merging and the other table's indexes.
            let keeps_original = comparison.is_join() || has_equijoin && comparison.is_equality();
            let range = helper.range(&comparison, if keeps_original { REDUNDANT } else { UNKNOWN });
            *place = pg_sys::make_ands_explicit(list_of(
                keeps_original.then_some(*place).into_iter().chain(range),
            ))
            .cast();
            changed.push(filter.list);
        }
        changed.dedup();
        for list in changed {
            // Folds constant bounds and flattens the new ANDs, as the planner did with the rest.
            let folded = pg_sys::eval_const_expressions(
                root,
                pg_sys::make_ands_explicit((*list).cast()).cast(),
            );
            *list =
                pg_sys::make_ands_implicit(pg_sys::canonicalize_qual(folded.cast(), false)).cast();
        }
    }
}

/// Keeps a range that stands beside its original from counting twice in a join's estimate.
///
/// # Safety
/// The list is live, and holds `RestrictInfo`s or ANDs of them.
pub unsafe fn discount_redundant(clauses: *mut List) {
    // SAFETY: a live node's children are live, and each tag is named with its struct.
    unsafe {
        for &mut clause in items(clauses) {
            let Some(info) = downcast::<pg_sys::RestrictInfo>(clause, T_RestrictInfo) else {
                discount_redundant(arms(clause));
                continue;
            };
            if downcast::<pg_sys::OpExpr>(info.clause.cast(), T_OpExpr)
                .is_some_and(|op| op.location == REDUNDANT)
            {
                (info.norm_selec, info.outer_selec) = (1.0, 1.0);
            }
            discount_redundant(arms(info.orclause.cast()));
        }
    }
}
