//! All that we hide in PostgreSQL's own structures.

use super::nodes::{conditions, downcast, each, items, list_of, new_node, operands};
use pgrx::pg_sys::{
    self, AttrNumber, List, Node, NodeTag::*, Oid, OpExpr, PlanInvalItem, PlannerInfo, RestrictInfo,
};

/// Marks a statement that reads an id's time or public form, in the first of its plan's dependencies.
/// Unlike a variable of ours, those are shared by its subqueries and by no statement that is planned
/// within it. No catalog cache has this number, so the entry never invalidates a plan.
const NO_CACHE: i32 = -i32::from_be_bytes(*b"flak");

/// Marks a twin's comparison on the id, as its place in the query's text. Any negative one means "unknown".
pub const TWIN: i32 = -2;

/// Marks a call or a comparison that reads the time of its first operand, in the same way.
pub const READS_A_TIME: i32 = -3;

/// A column by whose time a statement picks or orders rows.
#[derive(Clone, Copy, PartialEq)]
pub struct Column {
    pub table: Oid,
    pub number: AttrNumber,
    pub has_children: bool,
}

/// What a statement reads of an id. The mark's value is the last of these that it does.
#[derive(Clone, Copy, PartialEq)]
pub enum Reads {
    PublicForm,
    Time,
    /// The files are installed, but `ALTER EXTENSION timeflake UPDATE` has yet to run.
    TimeBeforeUpdate,
}

fn dependency(cache: i32, value: u32) -> *mut PlanInvalItem {
    new_node(PlanInvalItem { type_: T_PlanInvalItem, cacheId: cache, hashValue: value })
}

/// The statement's mark, if it has one.
unsafe fn mark_in<'a>(dependencies: *mut List) -> Option<&'a mut PlanInvalItem> {
    // SAFETY: the caller's list is live, and holds nodes of this type.
    let first = unsafe { items(dependencies).first()?.cast::<PlanInvalItem>().as_mut() };
    first.filter(|item| item.cacheId == NO_CACHE)
}

/// # Safety
/// The root is live.
pub unsafe fn mark(root: *const PlannerInfo, reads: Reads) {
    // SAFETY: promised by the caller.
    unsafe {
        let dependencies = &mut (*(*root).glob).invalItems;
        if let Some(mark) = mark_in(*dependencies) {
            mark.hashValue = mark.hashValue.max(reads as u32);
        } else {
            *dependencies = pg_sys::lcons(dependency(NO_CACHE, reads as u32).cast(), *dependencies);
        }
    }
}

/// What a marked statement reads.
///
/// # Safety
/// The root is live.
pub unsafe fn reads(root: *const PlannerInfo) -> Reads {
    // SAFETY: promised by the caller.
    match unsafe { mark_in((*(*root).glob).invalItems) } {
        Some(mark) if mark.hashValue == Reads::PublicForm as u32 => Reads::PublicForm,
        Some(mark) if mark.hashValue == Reads::TimeBeforeUpdate as u32 => Reads::TimeBeforeUpdate,
        _ => Reads::Time,
    }
}

/// Adds columns to a marked statement's dependencies. Each has its number, and below that a bit for
/// its children, added to `NO_CACHE`.
///
/// # Safety
/// The root is live.
pub unsafe fn note_columns(root: *mut PlannerInfo, columns: Vec<Column>) {
    let notes = columns.into_iter().map(|Column { table, number, has_children }| {
        dependency(NO_CACHE + 2 * i32::from(number) + i32::from(has_children), table.to_u32())
    });
    // SAFETY: promised by the caller.
    unsafe {
        let dependencies = &mut (*(*root).glob).invalItems;
        *dependencies = pg_sys::list_concat(*dependencies, list_of(notes));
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
        let marked = mark_in(dependencies).map_or(std::ptr::null_mut(), |_| dependencies);
        each::<PlanInvalItem>(marked).skip(1).filter_map(|item| {
            let note = AttrNumber::try_from(item.cacheId - NO_CACHE).ok()?;
            Some(Column {
                table: item.hashValue.into(),
                number: note / 2,
                has_children: note % 2 == 1,
            })
        })
    }
}

/// The id, if the node reads the time of one.
///
/// # Safety
/// The node is live or null.
pub unsafe fn id_of_time(node: *mut Node) -> Option<*mut Node> {
    // SAFETY: promised by the caller. Each tag is named with its struct.
    unsafe {
        let call = downcast::<pg_sys::FuncExpr>(node, T_FuncExpr).map(|it| (it.location, it.args));
        let comparison = downcast::<OpExpr>(node, T_OpExpr).map(|it| (it.location, it.args));
        let (location, operands) = call.or(comparison)?;
        (location == READS_A_TIME).then(|| items(operands)[0])
    }
}

/// # Safety
/// The root is live.
#[inline]
pub unsafe fn is_marked(root: *const PlannerInfo) -> bool {
    if cfg!(feature = "every_query") {
        pgrx::debug2!("timeflake visits every query");
        return true;
    }
    // SAFETY: promised by the caller.
    unsafe { mark_in((*(*root).glob).invalItems) }.is_some()
}

/// A twin's comparison: an end of a range, or a look-up.
pub struct Limit<'a> {
    pub operator: Oid,
    pub id: *mut Node,
    /// An id, or under `= ANY` an array of them.
    pub value: &'a mut *mut Node,
}

/// The clause, if it is one of our comparisons.
///
/// # Safety
/// The node is live.
pub unsafe fn as_limit<'a>(clause: *mut Node) -> Option<Limit<'a>> {
    // SAFETY: promised by the caller. Each tag is named with its struct.
    unsafe {
        let one = downcast::<OpExpr>(clause, T_OpExpr).map(|it| (it.location, it.opno, it.args));
        let any = downcast::<pg_sys::ScalarArrayOpExpr>(clause, T_ScalarArrayOpExpr)
            .map(|it| (it.location, it.opno, it.args));
        let (TWIN, operator, operands) = one.or(any)? else { return None };
        let [id, value] = items(operands) else { return None };
        Some(Limit { operator, id: *id, value })
    }
}

/// The comparisons in a twin. A user's condition has none.
///
/// # Safety
/// The node is live.
pub unsafe fn limits_in<'a>(clause: *mut Node) -> Vec<Limit<'a>> {
    // SAFETY: a live node's children are live.
    unsafe {
        let inner = items(operands(clause)).iter().flat_map(|&operand| limits_in(operand));
        inner.chain(as_limit(clause)).collect()
    }
}

/// A new list of the conditions that are not ours.
///
/// # Safety
/// The list is live, and holds conditions.
pub unsafe fn without_twins(list: *mut List) -> *mut List {
    // SAFETY: promised by the caller.
    unsafe { list_of(conditions(list).filter(|&info| limits_in((*info).clause.cast()).is_empty())) }
}

/// Leaves a condition's estimate to its twin, through the planner's cache of its share of the rows.
pub fn discount(condition: &mut RestrictInfo) {
    condition.norm_selec = 1.0;
}
