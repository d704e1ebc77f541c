//! Access to PostgreSQL's lists and nodes.

use pgrx::pg_sys::{self, List, Node, NodeTag};

/// The elements of a list of nodes, which is null when empty.
///
/// # Safety
/// The list is live, and does not grow while the slice is in use.
pub unsafe fn items<'a>(list: *mut List) -> &'a mut [*mut Node] {
    // SAFETY: a cell is a union the size of its pointer.
    unsafe {
        match list.as_ref() {
            Some(list) => {
                std::slice::from_raw_parts_mut(list.elements.cast(), list.length as usize)
            }
            None => &mut [],
        }
    }
}

/// The elements of a list of oids.
///
/// # Safety
/// The list is live and not empty.
pub unsafe fn oids(list: *mut List) -> impl Iterator<Item = pg_sys::Oid> {
    // SAFETY: promised by the caller.
    unsafe {
        (0..(*list).length as usize).map(move |index| (*(*list).elements.add(index)).oid_value)
    }
}

/// A new list.
pub fn list_of(nodes: impl IntoIterator<Item = *mut Node>) -> *mut List {
    // SAFETY: null is the empty list, and lappend does not read the node.
    nodes
        .into_iter()
        .fold(std::ptr::null_mut(), |list, node| unsafe { pg_sys::lappend(list, node.cast()) })
}

/// Moves a node into the planner's memory.
pub fn new_node<T: Copy>(node: T) -> *mut T {
    // SAFETY: palloc returns aligned room of that size, or raises an error.
    unsafe {
        let place = pg_sys::palloc(size_of::<T>()).cast::<T>();
        place.write(node);
        place
    }
}

/// The node as a `T`, if it has this tag.
///
/// # Safety
/// The node is live or null, and `T` is the tag's struct.
pub unsafe fn downcast<'a, T>(node: *mut Node, tag: NodeTag) -> Option<&'a mut T> {
    // SAFETY: promised by the caller.
    unsafe { (node.as_ref()?.type_ == tag).then(|| &mut *node.cast()) }
}

/// A deep copy.
///
/// # Safety
/// The node is live.
pub unsafe fn copy(node: *mut Node) -> *mut Node {
    // SAFETY: promised by the caller.
    unsafe { pg_sys::copyObjectImpl(node.cast()).cast() }
}

/// What is inside a cast that changes no value, such as one from a domain.
///
/// # Safety
/// The node is live or null.
pub unsafe fn without_relabelling(node: *mut Node) -> *mut Node {
    // SAFETY: promised by the caller.
    unsafe { downcast::<pg_sys::RelabelType>(node, NodeTag::T_RelabelType) }
        .map_or(node, |relabel| relabel.arg.cast())
}

/// Whether the function is implemented by this code. Unlike a name or a remembered oid, that
/// cannot be imitated or go stale.
pub fn is_implemented_by(function: pg_sys::Oid, code: Code) -> bool {
    let mut info = pg_sys::FmgrInfo::default();
    // SAFETY: fmgr_info fills the struct or raises an error.
    unsafe { pg_sys::fmgr_info(function, &mut info) };
    info.fn_addr.is_some_and(|found| std::ptr::fn_addr_eq(found, code))
}

/// The entry point of an SQL function.
pub type Code = unsafe extern "C-unwind" fn(pg_sys::FunctionCallInfo) -> pg_sys::Datum;
