//! Finds the columns by whose time a statement picks the rows that it updates or deletes.
//!
//! It starts at all that decides which rows those are, and follows each value back through views,
//! subqueries and joins. The planner has begun to rewrite the statement, but no part that reads a time.

use crate::pg::planner::marks::Column;
use crate::pg::planner::nodes::{contains, downcast, items};
use pgrx::check_for_interrupts;
use pgrx::pg_sys::{
    self, AttrNumber, CmdType, CommonTableExpr, FuncExpr, List, Node, NodeTag::*, Oid, Query,
    RTEKind, RangeTblEntry, TargetEntry, Var,
};
use std::cell::RefCell;
use std::collections::HashSet;
use std::ffi::CStr;

/// The functions that read a time are those with this support function.
///
/// # Safety
/// The statement is live.
pub unsafe fn by_time(statement: &Query, support: Oid) -> Vec<Column> {
    let search = Search { support, visited: RefCell::default(), found: RefCell::default() };
    let top = Scope { query: statement, outer: None };
    // SAFETY: promised by the caller. Only the top query's WITH can change rows.
    unsafe {
        let inner = ctes(statement).map(|cte| top.enter(cte.ctequery.cast()));
        for scope in inner.flatten().chain([top]) {
            if ![CmdType::CMD_SELECT, CmdType::CMD_INSERT].contains(&scope.query.commandType) {
                search.choice_of_rows(&scope);
            }
        }
    }
    search.found.into_inner()
}

/// A query, and those around it.
#[derive(Clone, Copy)]
struct Scope<'a> {
    query: &'a Query,
    outer: Option<&'a Scope<'a>>,
}

impl<'a> Scope<'a> {
    fn up(&self, levels: u32) -> Option<&Self> {
        std::iter::successors(Some(self), |scope| scope.outer).nth(levels as usize)
    }

    unsafe fn enter(&'a self, query: *mut Query) -> Option<Self> {
        // SAFETY: the caller's query is live or null.
        Some(Self { query: unsafe { query.as_ref() }?, outer: Some(self) })
    }

    unsafe fn entry(&self, number: usize) -> Option<&'a RangeTblEntry> {
        // SAFETY: the list holds nodes of this type.
        unsafe { Some(&*nth(self.query.rtable, number)?.cast()) }
    }

    /// The query behind a view, a subquery or a name from WITH.
    unsafe fn source(&'a self, entry: &RangeTblEntry) -> Option<Self> {
        // SAFETY: the caller's entry is live, and each kind has the fields that are read for it.
        unsafe {
            match entry.rtekind {
                RTEKind::RTE_SUBQUERY => self.enter(entry.subquery),
                RTEKind::RTE_CTE => {
                    let (owner, name) =
                        (self.up(entry.ctelevelsup)?, CStr::from_ptr(entry.ctename));
                    let cte = ctes(owner.query).find(|cte| CStr::from_ptr(cte.ctename) == name)?;
                    owner.enter(cte.ctequery.cast())
                }
                _ => None,
            }
        }
    }

    /// The arms of a UNION, an INTERSECT or an EXCEPT.
    unsafe fn arms(&'a self) -> impl Iterator<Item = Self> {
        let arms = if self.query.setOperations.is_null() {
            std::ptr::null_mut()
        } else {
            self.query.rtable
        };
        // SAFETY: the list holds nodes of this type.
        unsafe { items(arms).iter().filter_map(|entry| self.source(&*entry.cast())) }
    }
}

/// Only `by_time` makes one, so all nodes that it meets are live.
struct Search {
    support: Oid,
    /// An expression of a query is followed once, also in a recursive WITH.
    visited: RefCell<HashSet<(*const Query, *mut Node, bool)>>,
    found: RefCell<Vec<Column>>,
}

impl Search {
    /// Follows all that decides which rows a query has.
    unsafe fn choice_of_rows(&self, scope: &Scope) {
        let query = scope.query;
        // SAFETY: a live node's children are live, and each list holds nodes of the type named.
        unsafe {
            pg_sys::check_stack_depth();
            self.expression(scope, query.jointree.cast(), false);
            self.expression(scope, query.havingQual, false);
            if let Some(changed) = scope.entry(query.resultRelation as usize) {
                self.expression(scope, changed.securityQuals.cast(), false);
            }
            #[cfg(any(feature = "pg17", feature = "pg18"))]
            self.expression(scope, query.mergeJoinCondition, false);
            #[cfg(not(feature = "pg14"))]
            for action in items(query.mergeActionList) {
                self.expression(scope, (*action.cast::<pg_sys::MergeAction>()).qual, false);
            }

            let is_limited = !query.limitCount.is_null() || !query.limitOffset.is_null();
            if is_limited || query.hasDistinctOn || query.hasWindowFuncs {
                for key in targets(query.targetList).filter(|target| target.ressortgroupref != 0) {
                    self.expression(scope, key.expr.cast(), false);
                }
            }
            scope.arms().for_each(|arm| self.choice_of_rows(&arm));
        }
    }

    /// `is_id` says that the expression is one whose time is read.
    unsafe fn expression(&self, scope: &Scope, node: *mut Node, is_id: bool) {
        if node.is_null() || !self.visited.borrow_mut().insert((scope.query, node, is_id)) {
            return;
        }
        check_for_interrupts!();
        // SAFETY: the caller's node is live. Simplifying it makes a copy, as the planner is about to.
        unsafe {
            // Inlining opens the user's own functions, and dissolves `timeflake_before`.
            self.parts(scope, node, is_id);
            self.parts(scope, pg_sys::eval_const_expressions(std::ptr::null_mut(), node), is_id);
        }
    }

    unsafe fn parts(&self, scope: &Scope, node: *mut Node, is_id: bool) {
        // SAFETY: the caller's node is live, and the walker passes live ones.
        unsafe {
            contains(node, &|part| {
                self.part(scope, part, is_id);
                false
            });
        }
    }

    unsafe fn part(&self, scope: &Scope, part: *mut Node, is_id: bool) -> Option<()> {
        // SAFETY: the caller's node is live, and each tag is named with its struct.
        unsafe {
            if let Some(call) = downcast::<FuncExpr>(part, T_FuncExpr)
                && !is_id
                && pg_sys::get_func_support(call.funcid) == self.support
            {
                // With named arguments, the id may come second.
                let is_id = |&each: &*mut Node| pg_sys::exprType(each) != pg_sys::TIMESTAMPTZOID;
                self.parts(scope, items(call.args).iter().copied().find(is_id)?, true);
            } else if let Some(column) = downcast::<Var>(part, T_Var) {
                let owner = scope.up(column.varlevelsup)?;
                self.column(owner, owner.entry(column.varno as usize)?, column.varattno, is_id);
            } else if let Some(table) = downcast::<pg_sys::RangeTblRef>(part, T_RangeTblRef) {
                self.choice_of_rows(&scope.source(scope.entry(table.rtindex as usize)?)?);
            } else if let Some(link) = downcast::<pg_sys::SubLink>(part, T_SubLink) {
                let inner = scope.enter(link.subselect.cast())?;
                self.choice_of_rows(&inner);
                if link.subLinkType != pg_sys::SubLinkType::EXISTS_SUBLINK {
                    targets(inner.query.targetList)
                        .for_each(|each| self.result(&inner, each.resno, is_id));
                }
            }
        }
        Some(())
    }

    unsafe fn column(
        &self,
        scope: &Scope,
        entry: &RangeTblEntry,
        number: AttrNumber,
        is_id: bool,
    ) -> Option<()> {
        let place = usize::try_from(number).ok().filter(|&place| place > 0)?;
        // SAFETY: the caller's entry is live, and each kind has the fields that are read for it.
        unsafe {
            match entry.rtekind {
                RTEKind::RTE_RELATION => {
                    let mut found = self.found.borrow_mut();
                    if is_id && !found.contains(&(entry.relid, number)) {
                        found.push((entry.relid, number));
                    }
                }
                RTEKind::RTE_JOIN => {
                    self.expression(scope, nth(entry.joinaliasvars, place)?, is_id)
                }
                #[cfg(feature = "pg18")]
                RTEKind::RTE_GROUP => self.expression(scope, nth(entry.groupexprs, place)?, is_id),
                _ => self.result(&scope.source(entry)?, number, is_id),
            }
        }
        Some(())
    }

    /// Follows a column of a query's result.
    unsafe fn result(&self, scope: &Scope, number: AttrNumber, is_id: bool) {
        let query = scope.query;
        let list = if query.commandType == CmdType::CMD_SELECT {
            query.targetList
        } else {
            query.returningList
        };
        // SAFETY: the caller's query is live.
        unsafe {
            scope.arms().for_each(|arm| self.result(&arm, number, is_id));
            if let Some(target) = targets(list).find(|target| target.resno == number) {
                self.expression(scope, target.expr.cast(), is_id);
            }
        }
    }
}

/// Counts from 1.
unsafe fn nth(list: *mut List, number: usize) -> Option<*mut Node> {
    // SAFETY: the caller's list is live.
    unsafe { items(list) }.get(number.checked_sub(1)?).copied()
}

unsafe fn targets<'a>(list: *mut List) -> impl Iterator<Item = &'a TargetEntry> {
    // SAFETY: the caller's list is live, and holds nodes of this type.
    unsafe { items(list).iter().map(|target| &*target.cast()) }
}

unsafe fn ctes(query: &Query) -> impl Iterator<Item = &CommonTableExpr> {
    // SAFETY: the caller's query is live, and the list holds nodes of this type.
    unsafe { items(query.cteList).iter().map(|cte| &*cte.cast()) }
}
