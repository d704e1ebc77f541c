//! Refuses to change rows that are picked by the time of their id, while some ids have no time.
//!
//! One UUIDv4 in 156 decodes to the past, so a retention job would delete fresh rows. While such a
//! statement is planned, `picks.rs` finds the columns. At each execution, `probe.rs` looks at them.

mod picks;
mod probe;

use super::planner::marks;
use pgrx::pg_sys::{self, CmdType, Oid, PlannerInfo, QueryDesc};
use pgrx::{PgLogLevel, PgSqlErrorCode, pg_guard};

static mut EARLIER_START_HOOK: pg_sys::ExecutorStart_hook_type = None;

// Called outside our error guard, which would strip its errors of context.
unsafe extern "C-unwind" {
    fn standard_ExecutorStart(query: *mut QueryDesc, flags: i32);
}

/// Installs the hook.
pub fn install() {
    // SAFETY: a backend has one thread, and loads the library once.
    unsafe {
        EARLIER_START_HOOK = pg_sys::ExecutorStart_hook;
        pg_sys::ExecutorStart_hook = Some(on_start);
    }
}

/// For a statement in which the planner has met a call of `time_function`.
///
/// # Safety
/// The root is live, and its statement is marked.
pub(super) unsafe fn note_columns(root: *mut PlannerInfo, time_function: Oid) {
    // SAFETY: a root's parent and its query are live or null.
    unsafe {
        let roots = std::iter::successors(root.as_ref(), |inner| inner.parent_root.as_ref());
        if let Some(statement) = roots.last().and_then(|top| top.parse.as_ref())
            && (statement.commandType != CmdType::CMD_SELECT || statement.hasModifyingCTE)
        {
            let support = pg_sys::get_func_support(time_function);
            marks::note_columns(root, || picks::by_time(statement, support));
        }
    }
}

unsafe extern "C-unwind" fn on_start(query: *mut QueryDesc, flags: i32) {
    // SAFETY: the executor passes a live query. This frame owns nothing, so errors may jump past it.
    unsafe {
        // This comes first, since it checks the role's rights.
        EARLIER_START_HOOK.unwrap_or(standard_ExecutorStart)(query, flags);
        if flags as u32 & pg_sys::EXEC_FLAG_EXPLAIN_ONLY == 0 {
            for (table, number) in marks::noted_columns((*(*query).plannedstmt).invalItems) {
                refuse_if_unordered(table, number);
            }
        }
    }
}

#[pg_guard]
extern "C-unwind" fn refuse_if_unordered(table: Oid, number: pg_sys::AttrNumber) {
    let Some(column) = probe::Column::named(table, number) else { return };
    if column.holds_uuidv4s() {
        pg_sys::panic::ErrorReport::new(
            PgSqlErrorCode::ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
            format!("cannot pick the rows to change by the time of {column}, which holds UUIDv4s"),
            "timeflake",
        )
        .set_detail("A UUIDv4 decodes to a random time, so some new rows would count as old.")
        .set_hint("Rekey the table first, or pick the rows by a column that has their real time.")
        .report(PgLogLevel::ERROR);
    }
}
