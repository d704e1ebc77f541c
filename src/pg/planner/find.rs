//! Finds the time conditions of a query.
//!
//! Only conditions under AND and OR count: there, NULL and false both drop the row.
//! PostgreSQL has already pushed NOT into the operators.

use super::comparison::Comparison;
use super::nodes::{downcast, items};
use pgrx::pg_sys::{self, BoolExprType, JoinType, List, Node, NodeTag::*};

/// A WHERE clause, an ON clause or a row security policy: a list of conditions.
#[derive(Clone, Copy)]
pub struct Filter {
    pub list: *mut *mut Node,
    pub is_semi_join: bool,
}

/// A comparison, and the place in a filter that holds it.
pub struct Found {
    pub filter: Filter,
    pub place: *mut *mut Node,
    pub comparison: Comparison,
}

/// # Safety
/// The query is live.
pub unsafe fn comparisons(query: &pg_sys::Query) -> Vec<Found> {
    let mut found = Vec::new();
    // SAFETY: a live query's filters are live.
    unsafe { for_each_filter(query, |filter| search(filter, *filter.list, &mut found)) };
    found
}

unsafe fn for_each_filter(query: &pg_sys::Query, mut visit: impl FnMut(Filter)) {
    // SAFETY: a live node's children are live, and each tag is named with its struct.
    unsafe {
        let mut pending = vec![query.jointree.cast::<Node>()];
        while let Some(node) = pending.pop() {
            if let Some(from) = downcast::<pg_sys::FromExpr>(node, T_FromExpr) {
                pending.extend_from_slice(items(from.fromlist));
                visit(Filter { list: &raw mut from.quals, is_semi_join: false });
            } else if let Some(join) = downcast::<pg_sys::JoinExpr>(node, T_JoinExpr) {
                pending.extend([join.larg, join.rarg]);
                // A full join uses no index, and refuses conditions that it cannot merge or hash.
                if join.jointype != JoinType::JOIN_FULL {
                    visit(Filter {
                        list: &raw mut join.quals,
                        is_semi_join: join.jointype == JoinType::JOIN_SEMI,
                    });
                }
            }
        }
        for &mut entry in items(query.rtable) {
            for list in items((*entry.cast::<pg_sys::RangeTblEntry>()).securityQuals) {
                visit(Filter { list, is_semi_join: false });
            }
        }
    }
}

unsafe fn search(filter: Filter, list: *mut Node, found: &mut Vec<Found>) {
    // SAFETY: a live node's children are live.
    unsafe {
        for place in items(list.cast()) {
            let (clause, place) = (*place, &raw mut *place);
            found.extend(Comparison::of(clause).map(|comparison| Found {
                filter,
                place,
                comparison,
            }));
            if !arms(clause).is_null() {
                pg_sys::check_stack_depth();
                search(filter, arms(clause).cast(), found);
            }
        }
    }
}

/// The operands of an AND or an OR. Other nodes have none.
pub unsafe fn arms(node: *mut Node) -> *mut List {
    // SAFETY: the caller's node is live or null.
    match unsafe { downcast::<pg_sys::BoolExpr>(node, T_BoolExpr) } {
        Some(logic) if logic.boolop != BoolExprType::NOT_EXPR => logic.args,
        _ => std::ptr::null_mut(),
    }
}
