//! Gives a foreign table its ranges in the form that any shard can take.
//!
//! postgres_fdw sends no bound that depends on the session, such as a date or `now()`. It does
//! send the result of a subquery, as a parameter.

use super::find::as_junction;
use super::nodes::{items, list_of, new_node};
use super::pairs;
use super::range::as_end;
use pgrx::pg_guard;
use pgrx::pg_sys::ffi::pg_guard_ffi_boundary;
use pgrx::pg_sys::{self, List, Node, NodeTag::*, Oid, PlannerInfo, RelOptInfo, RestrictInfo};
use std::ptr::null_mut;

unsafe extern "C-unwind" {
    fn SS_process_sublinks(root: *mut PlannerInfo, expr: *mut Node, is_qual: bool) -> *mut Node;
}

/// Steps in just before a foreign table's wrapper reads its conditions, where there is no hook.
///
/// # Safety
/// The table is live. Its callbacks are its own copy.
pub unsafe fn intercept(rel: &mut RelOptInfo) {
    // SAFETY: promised by the caller.
    if let Some(callbacks) = unsafe { rel.fdwroutine.as_mut() } {
        callbacks.GetForeignRelSize = Some(on_size);
    }
}

#[pg_guard]
unsafe extern "C-unwind" fn on_size(root: *mut PlannerInfo, rel: *mut RelOptInfo, table: Oid) {
    // SAFETY: the planner passes live pointers, and the list holds nodes of this type.
    unsafe {
        pairs::count_once(root, &*rel, (*rel).baserestrictinfo);
        pairs::drop_needless(root, &mut *rel);
        for &mut info in items((*rel).baserestrictinfo) {
            compute_here(root, (*info.cast::<RestrictInfo>()).clause.cast());
        }
        if let Some(own) = (*pg_sys::GetFdwRoutineByRelId(table)).GetForeignRelSize {
            pg_guard_ffi_boundary(|| own(root, rel, table));
        }
    }
}

unsafe fn compute_here(root: *mut PlannerInfo, clause: *mut Node) {
    // SAFETY: a live node's children are live, and an end has the bound on its right.
    unsafe {
        if let Some(junction) = as_junction(clause) {
            items(junction.args).iter().for_each(|&operand| compute_here(root, operand));
        } else if let Some(end) = as_end(clause) {
            let bound = &mut items(end.args)[1];
            if !matches!((**bound).type_, T_Const | T_Param) && !pg_sys::contain_var_clause(*bound)
            {
                let subquery = as_subquery(*bound);
                *bound = pg_guard_ffi_boundary(|| SS_process_sublinks(root, subquery, false));
            }
        }
    }
}

/// `(SELECT value)`.
unsafe fn as_subquery(value: *mut Node) -> *mut Node {
    // SAFETY: the caller's node is live.
    let (column, no_tables) = unsafe {
        (
            pg_sys::makeTargetEntry(value.cast(), 1, null_mut(), false),
            pg_sys::makeFromExpr(null_mut::<List>(), null_mut()),
        )
    };
    let query = new_node(pg_sys::Query {
        type_: T_Query,
        commandType: pg_sys::CmdType::CMD_SELECT,
        targetList: list_of([column.cast()]),
        jointree: no_tables,
        ..Default::default()
    });
    new_node(pg_sys::SubLink {
        xpr: pg_sys::Expr { type_: T_SubLink },
        subLinkType: pg_sys::SubLinkType::EXPR_SUBLINK,
        subselect: query.cast(),
        location: -1,
        ..Default::default()
    })
    .cast()
}
