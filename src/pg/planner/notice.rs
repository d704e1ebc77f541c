//! Notes which statements read an id's time, so that the hooks can pass over all others.
//!
//! The note is an entry in the statement's list of plan dependencies. Unlike a variable of ours,
//! that is shared by the statement's subqueries and by no statement that is planned within it.

use super::nodes::{downcast, items, new_node};
use crate::pg::fast_path::fast_function;
use pgrx::pg_sys::{self, Node, NodeTag::*, PlanInvalItem, PlannerInfo, SupportRequestSimplify};

/// No catalog cache has this number, so the entry never invalidates a plan.
const NO_CACHE: i32 = -i32::from_be_bytes(*b"flak");

fast_function! {
    /// Answers no request. The planner calls it while folding constants, which loads the library
    /// in time for the hooks to see even a connection's first statement.
    info = pg_finfo_timeflake_support_wrapper;
    fn timeflake_support_wrapper(request: *mut Node) -> i64 {
        // SAFETY: the request is live, and its root is live or null.
        unsafe {
            let request = downcast::<SupportRequestSimplify>(request, T_SupportRequestSimplify);
            if let Some(root) = request.and_then(|request| request.root.as_ref())
                && !reads_a_time(root)
            {
                let note = new_node(PlanInvalItem {
                    type_: T_PlanInvalItem,
                    cacheId: NO_CACHE,
                    hashValue: 0,
                });
                (*root.glob).invalItems = pg_sys::lappend((*root.glob).invalItems, note.cast());
            }
        }
        0
    }
}

/// # Safety
/// The root is live.
pub unsafe fn reads_a_time(root: *const PlannerInfo) -> bool {
    // SAFETY: the list holds nodes of this type.
    unsafe {
        items((*(*root).glob).invalItems)
            .iter()
            .any(|item| (*item.cast::<PlanInvalItem>()).cacheId == NO_CACHE)
    }
}
