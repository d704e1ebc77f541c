//! Tells the user, at DEBUG1, why a time condition was left alone.

use super::expression::TimeExpression;
use super::nodes::parts;
use pgrx::debug1;
use pgrx::pg_sys::{self, Node, RelOptInfo};

#[derive(Clone, Copy)]
pub enum Reason {
    Form,
    OuterJoin,
    NoTable,
    Volatile,
    Subquery,
    SameTable,
    CanFail,
    Privilege,
    NotUpdated,
}

impl Reason {
    pub fn report(self) {
        let why = match self {
            Self::Form => "it is no <, <=, =, >= or > of an expression that follows the time",
            Self::OuterJoin => "a LEFT or FULL JOIN needs the table's other rows too",
            Self::NoTable => "the id does not come straight from a table",
            Self::Volatile => "its bound is volatile",
            Self::Subquery => "its bound is a correlated subquery",
            Self::SameTable => "its bound reads the same table",
            Self::CanFail => "its bound, zone, unit or interval could raise an error for some rows",
            Self::Privilege => "the role may not execute one of the internal functions",
            Self::NotUpdated => "it needs ALTER EXTENSION timeflake UPDATE",
        };
        debug1!("timeflake left a time condition alone: {why}");
    }

    /// # Safety
    /// The clause is live.
    pub unsafe fn report_if_about_time(self, clause: *mut Node, rel: &RelOptInfo) {
        // SAFETY: promised by the caller. The walker passes live nodes.
        unsafe {
            let is_its_time =
                |part| TimeExpression::of(part).is_some_and(|time| time.table == rel.relid);
            if pg_sys::message_level_is_interesting(pg_sys::DEBUG1 as i32)
                && parts(clause).any(is_its_time)
            {
                self.report();
            }
        }
    }
}
