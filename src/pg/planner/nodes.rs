//! Access to PostgreSQL's lists and nodes.

use pgrx::pg_sys::{self, BoolExpr, BoolExprType, List, Node, NodeTag, RestrictInfo};
use std::ffi::c_void;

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

/// The elements of a list of `RestrictInfo`s.
///
/// # Safety
/// As for `items`.
pub unsafe fn conditions(list: *mut List) -> impl Iterator<Item = *mut RestrictInfo> {
    // SAFETY: promised by the caller.
    unsafe { items(list) }.iter().map(|node| node.cast())
}

/// The elements of a list of `T`s.
///
/// # Safety
/// As for `items`.
pub unsafe fn each<'a, T: 'a>(list: *mut List) -> impl Iterator<Item = &'a T> {
    // SAFETY: promised by the caller.
    unsafe { items(list).iter().map(|node| &*node.cast()) }
}

/// The elements of a list of integers.
///
/// # Safety
/// As for `items`.
pub unsafe fn integers(list: *mut List) -> impl Iterator<Item = i32> {
    // SAFETY: promised by the caller.
    unsafe {
        let length = list.as_ref().map_or(0, |list| list.length as usize);
        (0..length).map(move |index| (*(*list).elements.add(index)).int_value)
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
pub fn list_of<T>(nodes: impl IntoIterator<Item = *mut T>) -> *mut List {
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

/// The node, if it is an AND or an OR.
///
/// # Safety
/// The node is live or null.
pub unsafe fn as_junction<'a>(node: *mut Node) -> Option<&'a mut BoolExpr> {
    // SAFETY: promised by the caller. Callers recurse into what this returns.
    unsafe {
        downcast::<BoolExpr>(node, NodeTag::T_BoolExpr)
            .filter(|logic| logic.boolop != BoolExprType::NOT_EXPR)
            .inspect(|_| pg_sys::check_stack_depth())
    }
}

/// The operands of an AND or an OR. Other nodes have none.
///
/// # Safety
/// The node is live or null.
pub unsafe fn operands(node: *mut Node) -> *mut List {
    // SAFETY: promised by the caller.
    unsafe { as_junction(node) }.map_or(std::ptr::null_mut(), |junction| junction.args)
}

/// The terms of an AND, or else the node alone.
///
/// # Safety
/// The node is live.
pub unsafe fn terms_of(node: *mut Node) -> Vec<*mut Node> {
    // SAFETY: promised by the caller.
    unsafe {
        let and = as_junction(node).filter(|logic| logic.boolop == BoolExprType::AND_EXPR);
        and.map_or(vec![node], |and| items(and.args).to_vec())
    }
}

/// The expressions right below a node.
///
/// # Safety
/// The node is live or null.
pub unsafe fn children(node: *mut Node) -> Vec<*mut Node> {
    let mut found = Vec::new();
    // SAFETY: promised by the caller.
    unsafe { pg_sys::expression_tree_walker(node, Some(collect), (&raw mut found).cast()) };
    found
}

/// A query's expressions, and the queries in its `FROM` and `WITH`.
///
/// # Safety
/// The query is live.
pub unsafe fn clauses_of(query: *mut pg_sys::Query) -> Vec<*mut Node> {
    let mut found = Vec::new();
    // SAFETY: promised by the caller.
    unsafe { pg_sys::query_tree_walker(query, Some(collect), (&raw mut found).cast(), 0) };
    found
}

unsafe extern "C-unwind" fn collect(child: *mut Node, found: *mut c_void) -> bool {
    // SAFETY: the walker passes the pointer that it was given.
    unsafe { (*found.cast::<Vec<*mut Node>>()).extend((!child.is_null()).then_some(child)) };
    false
}

/// A node and all below it.
///
/// # Safety
/// The node is live or null.
pub unsafe fn parts(node: *mut Node) -> impl Iterator<Item = *mut Node> {
    let mut pending = Vec::from_iter((!node.is_null()).then_some(node));
    // SAFETY: a live node's children are live.
    std::iter::from_fn(move || {
        pending.pop().inspect(|&part| pending.extend(unsafe { children(part) }))
    })
}

/// A table's entry in its query's range table.
///
/// # Safety
/// The root and its table are live.
pub unsafe fn entry_of<'a>(
    root: *mut pg_sys::PlannerInfo,
    rel: *mut pg_sys::RelOptInfo,
) -> &'a pg_sys::RangeTblEntry {
    // SAFETY: promised by the caller.
    unsafe { entry_at(root, (*rel).relid) }
}

/// The same, by the table's number.
///
/// # Safety
/// The root is live, and has a table of this number.
pub unsafe fn entry_at<'a>(
    root: *mut pg_sys::PlannerInfo,
    table: pg_sys::Index,
) -> &'a pg_sys::RangeTblEntry {
    // SAFETY: the array has a place for each table.
    unsafe { &**(*root).simple_rte_array.add(table as usize) }
}

/// Whether this is a parent, a union or a hypertable. TimescaleDB marks the tables whose chunks it
/// will add later with a `ctename`, which no other table has.
pub fn has_children(entry: &pg_sys::RangeTblEntry) -> bool {
    entry.inh || entry.rtekind == pg_sys::RTEKind::RTE_RELATION && !entry.ctename.is_null()
}

pub fn has_extension(name: &std::ffi::CStr) -> bool {
    // SAFETY: takes any name.
    unsafe { pg_sys::get_extension_oid(name.as_ptr(), true) != pg_sys::Oid::INVALID }
}

/// The value of a constant other than NULL.
///
/// # Safety
/// The node is live.
pub unsafe fn constant(node: *mut Node) -> Option<pg_sys::Datum> {
    // SAFETY: promised by the caller.
    let constant = unsafe { downcast::<pg_sys::Const>(node, NodeTag::T_Const) }?;
    (!constant.constisnull).then_some(constant.constvalue)
}

/// A constant without a collation. A length of -1 means that it varies.
pub fn new_constant(its_type: pg_sys::Oid, length: i32, value: Option<pg_sys::Datum>) -> *mut Node {
    new_node(pg_sys::Const {
        xpr: pg_sys::Expr { type_: NodeTag::T_Const },
        consttype: its_type,
        consttypmod: -1,
        constcollid: pg_sys::Oid::INVALID,
        constlen: length,
        constvalue: value.unwrap_or(pg_sys::Datum::null()),
        constisnull: value.is_none(),
        constbyval: (1..=8).contains(&length),
        location: -1,
    })
    .cast()
}

/// A comparison by a built-in operator, and the function that implements that.
pub fn new_comparison(
    operator: pg_sys::Oid,
    function: u32,
    operands: [*mut Node; 2],
    location: i32,
) -> *mut Node {
    new_node(pg_sys::OpExpr {
        xpr: pg_sys::Expr { type_: NodeTag::T_OpExpr },
        opno: operator,
        opfuncid: function.into(),
        opresulttype: pg_sys::BOOLOID,
        args: list_of(operands),
        location,
        ..Default::default()
    })
    .cast()
}

/// GREATEST or LEAST, which pass over a NULL.
pub fn new_extreme(its_type: pg_sys::Oid, greatest: bool, values: [*mut Node; 2]) -> *mut Node {
    new_node(pg_sys::MinMaxExpr {
        xpr: pg_sys::Expr { type_: NodeTag::T_MinMaxExpr },
        minmaxtype: its_type,
        op: if greatest { pg_sys::MinMaxOp::IS_GREATEST } else { pg_sys::MinMaxOp::IS_LEAST },
        args: list_of(values),
        location: -1,
        ..Default::default()
    })
    .cast()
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
