//! Tells the user, at DEBUG1, why a condition on an id's time or public form was left alone.

use super::expression::TimeExpression;
use super::form::PublicForm;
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
    Key,
    Collation,
    Privilege,
    NotUpdated,
}

impl Reason {
    pub fn report(self) {
        let why = match self {
            Self::Form => {
                "it is no <, <=, =, >= or > of the time, and no =, IN or = ANY of a public form"
            }
            Self::OuterJoin => "a LEFT or FULL JOIN needs the table's other rows too",
            Self::NoTable => "the id does not come straight from a table",
            Self::Volatile => "its bound is volatile",
            Self::Subquery => "its bound is a correlated subquery",
            Self::SameTable => "its bound reads the same table",
            Self::CanFail => "its bound, zone, unit or interval could raise an error for some rows",
            Self::Key => "its key or prefix is bad, or may differ from row to row",
            Self::Collation => "its collation is not deterministic",
            Self::Privilege => "the role may not execute one of the internal functions",
            Self::NotUpdated => "it needs ALTER EXTENSION timeflake UPDATE",
        };
        debug1!("timeflake left a condition alone: {why}");
    }

    /// # Safety
    /// The clause is live.
    pub unsafe fn report_if_ours(self, clause: *mut Node, rel: &RelOptInfo) {
        // SAFETY: promised by the caller. The walker passes live nodes.
        unsafe {
            let reads_its_id = |part| {
                let time = TimeExpression::of(part).map(|time| time.table);
                time.or_else(|| PublicForm::of(part)?.table()) == Some(rel.relid)
            };
            if pg_sys::message_level_is_interesting(pg_sys::DEBUG1 as i32)
                && parts(clause).any(reads_its_id)
            {
                self.report();
            }
        }
    }
}
