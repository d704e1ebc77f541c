//! All that we hide in PostgreSQL's own structures.

use super::nodes::{conditions, downcast, items, list_of, new_node, operands};
use crate::pg::fast_path::fast_function;
use pgrx::pg_sys::{
    self, List, Node, NodeTag::*, OpExpr, PlanInvalItem, PlannerInfo, RestrictInfo,
    SupportRequestSimplify,
};

/// Marks a statement that reads a time, in the first of its plan's dependencies. Unlike a variable
/// of ours, those are shared by its subqueries and by no statement that is planned within it. No
/// catalog cache has this number, so the entry never invalidates a plan.
const NO_CACHE: i32 = -i32::from_be_bytes(*b"flak");

/// Marks an end of a range, as its place in the query's text. Any negative one means "unknown".
pub const END_OF_RANGE: i32 = -2;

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
                (*root.glob).invalItems = pg_sys::lcons(note.cast(), (*root.glob).invalItems);
            }
        }
        0
    }
}

/// # Safety
/// The root is live.
#[inline]
pub unsafe fn reads_a_time(root: *const PlannerInfo) -> bool {
    if cfg!(feature = "every_query") {
        pgrx::debug2!("timeflake visits every query");
        return true;
    }
    // SAFETY: the list holds nodes of this type.
    unsafe {
        let first = items((*(*root).glob).invalItems).first();
        first.is_some_and(|item| (*item.cast::<PlanInvalItem>()).cacheId == NO_CACHE)
    }
}

/// The clause, if it is an end of one of our ranges.
///
/// # Safety
/// The node is live.
pub unsafe fn as_end<'a>(clause: *mut Node) -> Option<&'a mut OpExpr> {
    // SAFETY: promised by the caller.
    unsafe { downcast::<OpExpr>(clause, T_OpExpr) }.filter(|end| end.location == END_OF_RANGE)
}

/// The ends in a twin. A user's condition has none.
///
/// # Safety
/// The node is live.
pub unsafe fn ends_in<'a>(clause: *mut Node) -> Vec<&'a mut OpExpr> {
    // SAFETY: a live node's children are live.
    unsafe {
        let inner = items(operands(clause)).iter().flat_map(|&operand| ends_in(operand));
        inner.chain(as_end(clause)).collect()
    }
}

/// A new list of the conditions that are not ours.
///
/// # Safety
/// The list is live, and holds conditions.
pub unsafe fn without_twins(list: *mut List) -> *mut List {
    // SAFETY: promised by the caller.
    unsafe { list_of(conditions(list).filter(|&info| ends_in((*info).clause.cast()).is_empty())) }
}

/// Leaves a condition's estimate to its twin, through the planner's cache of its share of the rows.
pub fn discount(condition: &mut RestrictInfo) {
    condition.norm_selec = 1.0;
}
