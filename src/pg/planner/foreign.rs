//! Gives a foreign table its twins in the form that any shard can take: constants and parameters.
//!
//! postgres_fdw sends no limit that depends on the session, such as a date or `now()`. It does send
//! the result of a subquery, as a parameter.

use super::marks::{discount, limits_in, without_twins};
use super::nodes::{conditions, list_of, new_node};
use super::twin;
use crate::pg::users_code;
use pgrx::pg_sys::{self, List, Node, NodeTag::*, Oid, PlannerInfo, RelOptInfo};
use std::ptr::null_mut;

/// Steps in just before a foreign table's wrapper reads its conditions, where there is no hook.
///
/// # Safety
/// The table is live. Its callbacks are its own copy.
pub unsafe fn intercept(rel: *mut RelOptInfo) {
    // SAFETY: promised by the caller.
    if let Some(callbacks) = unsafe { (*rel).fdwroutine.as_mut() } {
        callbacks.GetForeignRelSize = Some(on_size);
    }
}

unsafe extern "C-unwind" fn on_size(root: *mut PlannerInfo, rel: *mut RelOptInfo, table: Oid) {
    // SAFETY: the planner passes live pointers. This frame owns nothing, so errors may jump past it.
    unsafe {
        users_code::guard(|| add_twins(root, rel, table));
        if let Some(own) = (*(*rel).fdwroutine).GetForeignRelSize {
            own(root, rel, table);
        }
    }
}

/// Also gives the table its own callbacks again.
unsafe fn add_twins(root: *mut PlannerInfo, rel: *mut RelOptInfo, table: Oid) {
    // SAFETY: the caller's pointers are live.
    unsafe {
        (*rel).fdwroutine = pg_sys::GetFdwRoutineByRelId(table);
        // A partition has inherited its parent's.
        (*rel).baserestrictinfo = without_twins((*rel).baserestrictinfo);
        // A wrapper that runs in workers reads locally, and was judged parallel safe without a subquery.
        if (*rel).consider_parallel {
            return;
        }
        let mut twins = Vec::new();
        for condition in conditions((*rel).baserestrictinfo) {
            // The shard may get an immutable condition too, and read its zone otherwise than we do.
            let is_mutable = |info: *mut pg_sys::RestrictInfo| {
                pg_sys::contain_mutable_functions((*info).clause.cast())
            };
            let surely_agrees = move |&twin: &_| is_mutable(condition) || !is_mutable(twin);
            for twin in twin::of(root, rel, condition).into_iter().filter(surely_agrees) {
                for limit in limits_in((*twin).clause.cast()) {
                    *limit.value = as_constant_or_parameter(root, *limit.value);
                }
                discount(&mut *condition);
                twins.push(twin);
            }
        }
        (*rel).baserestrictinfo = pg_sys::list_concat((*rel).baserestrictinfo, list_of(twins));
    }
}

unsafe fn as_constant_or_parameter(root: *mut PlannerInfo, value: *mut Node) -> *mut Node {
    // SAFETY: the caller's pointers are live, and a root's parent is live or null.
    unsafe {
        if (*value).type_ == T_Const {
            return value;
        }
        // For `min` and `max`, a copy of the query is planned between the original's select list and
        // its tables. The copy can have no subquery of its own, so the original gets it.
        let original = (*root).parent_root.as_mut().filter(|parent| {
            !parent.processed_tlist.is_null() && parent.simple_rel_array.is_null()
        });
        let (owner, subquery) = (original.map_or(root, std::ptr::from_mut), as_subquery(value));
        users_code::SS_process_sublinks(owner, subquery, false)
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
        targetList: list_of([column]),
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
