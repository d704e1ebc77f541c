//! All that we hide in PostgreSQL's own structures.

use super::nodes::{conditions, downcast, items, list_of, new_node, operands};
use pgrx::pg_sys::{
    self, AttrNumber, List, Node, NodeTag::*, Oid, OpExpr, PlanInvalItem, PlannerInfo, RestrictInfo,
};

/// Marks a statement that reads a time, in the first of its plan's dependencies. Unlike a variable
/// of ours, those are shared by its subqueries and by no statement that is planned within it. No
/// catalog cache has this number, so the entry never invalidates a plan.
const NO_CACHE: i32 = -i32::from_be_bytes(*b"flak");

/// Marks an end of a range, as its place in the query's text. Any negative one means "unknown".
pub const END_OF_RANGE: i32 = -2;

/// A table and the number of one of its columns.
pub type Column = (Oid, AttrNumber);

fn dependency(cache: i32, value: u32) -> *mut PlanInvalItem {
    new_node(PlanInvalItem { type_: T_PlanInvalItem, cacheId: cache, hashValue: value })
}

/// The statement's mark, if it has one.
unsafe fn mark_in<'a>(dependencies: *mut List) -> Option<&'a mut PlanInvalItem> {
    // SAFETY: the caller's list is live, and holds nodes of this type.
    let first =
        unsafe { items(dependencies).first().map(|&item| &mut *item.cast::<PlanInvalItem>()) };
    first.filter(|item| item.cacheId == NO_CACHE)
}

/// # Safety
/// The root is live.
pub unsafe fn note_a_time(root: *mut PlannerInfo) {
    // SAFETY: promised by the caller.
    unsafe {
        let dependencies = &mut (*(*root).glob).invalItems;
        if mark_in(*dependencies).is_none() {
            *dependencies = pg_sys::lcons(dependency(NO_CACHE, 0).cast(), *dependencies);
        }
    }
}

/// Adds the columns that `find` gives to a marked statement's dependencies, once. The number of
/// each is added to `NO_CACHE`.
///
/// # Safety
/// The root is live.
pub unsafe fn note_columns(root: *mut PlannerInfo, find: impl FnOnce() -> Vec<Column>) {
    // SAFETY: promised by the caller.
    unsafe {
        let statement = (*root).glob;
        if let Some(mark) = mark_in((*statement).invalItems).filter(|mark| mark.hashValue == 0) {
            mark.hashValue = 1;
            let notes = find().into_iter();
            let notes = notes
                .map(|(table, number)| dependency(NO_CACHE + i32::from(number), table.to_u32()));
            (*statement).invalItems = pg_sys::list_concat((*statement).invalItems, list_of(notes));
        }
    }
}

/// The columns that were noted in a plan's dependencies.
///
/// # Safety
/// The list is live.
#[inline]
pub unsafe fn noted_columns(dependencies: *mut List) -> impl Iterator<Item = Column> {
    // SAFETY: promised by the caller. The list holds nodes of this type.
    unsafe {
        let marked = mark_in(dependencies).map_or(&[][..], |_| &items(dependencies)[1..]);
        marked.iter().map(|item| &*item.cast::<PlanInvalItem>()).filter_map(|item| {
            Some((item.hashValue.into(), AttrNumber::try_from(item.cacheId - NO_CACHE).ok()?))
        })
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
    // SAFETY: promised by the caller.
    unsafe { mark_in((*(*root).glob).invalItems) }.is_some()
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
