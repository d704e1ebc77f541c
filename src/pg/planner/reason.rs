//! Tells the user, at DEBUG1, why a time condition was left alone.

use super::expression::TimeExpression;
use pgrx::pg_sys::{self, Node};
use pgrx::{debug1, pg_guard};
use std::ffi::c_void;

#[derive(Clone, Copy)]
pub enum Reason {
    Form,
    FullJoin,
    NoTable,
    SemiJoin,
    Volatile,
    Subquery,
    SameTable,
    Privilege,
    NotUpdated,
    OwnIndex,
}

impl Reason {
    pub fn report(self) {
        let why = match self {
            Self::Form => "it is no <, <=, =, >= or > of an expression that follows the time",
            Self::FullJoin => "it is the condition of a FULL JOIN",
            Self::NoTable => "the id does not come straight from a table",
            Self::SemiJoin => "it is an equality that links EXISTS or IN to the outer query",
            Self::Volatile => "its bound is volatile",
            Self::Subquery => "its bound is a correlated subquery",
            Self::SameTable => "its bound reads the same table",
            Self::Privilege => "the role may not execute the time function or one of its helpers",
            Self::NotUpdated => "it needs ALTER EXTENSION timeflake UPDATE",
            Self::OwnIndex => "the table has an index on that expression",
        };
        debug1!("timeflake left a time condition alone: {why}");
    }

    /// # Safety
    /// The clause is live.
    pub unsafe fn report_if_about_time(self, clause: *mut Node) {
        // SAFETY: promised by the caller.
        if unsafe {
            pg_sys::message_level_is_interesting(pg_sys::DEBUG1 as i32)
                && mentions_time(clause, std::ptr::null_mut())
        } {
            self.report();
        }
    }
}

#[pg_guard]
unsafe extern "C-unwind" fn mentions_time(node: *mut Node, unused: *mut c_void) -> bool {
    // SAFETY: the walker passes live nodes or null.
    unsafe {
        TimeExpression::of(node).is_some()
            || pg_sys::expression_tree_walker(node, Some(mentions_time), unused)
    }
}
