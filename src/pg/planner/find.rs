//! Finds the filters of a query, and the conditions in them.
//!
//! Only conditions under AND and OR count: there, NULL and false both drop the row.
//! PostgreSQL has already pushed NOT into the operators.

use super::nodes::{downcast, items};
use pgrx::pg_sys::{self, BoolExpr, BoolExprType, JoinType, Node, NodeTag::*};

/// A WHERE clause, an ON clause or a row security policy.
pub struct Filter {
    /// Where the query holds its list of conditions.
    pub list: *mut *mut Node,
    pub join: JoinType::Type,
}

/// # Safety
/// The query is live.
pub unsafe fn filters(query: &pg_sys::Query) -> Vec<Filter> {
    let mut filters = Vec::new();
    // SAFETY: a live node's children are live, and each tag is named with its struct.
    unsafe {
        let mut pending = vec![query.jointree.cast::<Node>()];
        while let Some(node) = pending.pop() {
            if let Some(from) = downcast::<pg_sys::FromExpr>(node, T_FromExpr) {
                pending.extend_from_slice(items(from.fromlist));
                filters.push(Filter { list: &raw mut from.quals, join: JoinType::JOIN_INNER });
            } else if let Some(join) = downcast::<pg_sys::JoinExpr>(node, T_JoinExpr) {
                pending.extend([join.larg, join.rarg]);
                filters.push(Filter { list: &raw mut join.quals, join: join.jointype });
            }
        }
        for &mut entry in items(query.rtable) {
            for list in items((*entry.cast::<pg_sys::RangeTblEntry>()).securityQuals) {
                filters.push(Filter { list, join: JoinType::JOIN_INNER });
            }
        }
    }
    filters
}

/// The node, if it is an AND or an OR.
///
/// # Safety
/// The node is live or null.
pub unsafe fn as_junction<'a>(node: *mut Node) -> Option<&'a mut BoolExpr> {
    // SAFETY: promised by the caller. Callers recurse into what this returns.
    unsafe {
        downcast::<BoolExpr>(node, T_BoolExpr)
            .filter(|logic| logic.boolop != BoolExprType::NOT_EXPR)
            .inspect(|_| pg_sys::check_stack_depth())
    }
}

/// The operands of an AND or an OR. Other nodes have none.
///
/// # Safety
/// The node is live or null.
pub unsafe fn operands(node: *mut Node) -> *mut pg_sys::List {
    // SAFETY: promised by the caller.
    unsafe { as_junction(node) }.map_or(std::ptr::null_mut(), |junction| junction.args)
}
