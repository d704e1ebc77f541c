//! Refuses to pick or order rows by the time of ids that have none, such as UUIDv4s.
//!
//! When a statement has been planned, `uses.rs` names the columns by whose time it does so. At each
//! execution, `column.rs` asks their statistics, and `rows.rs` looks at their rows.

mod column;
mod elsewhere;
mod rows;
mod uses;

use super::planner::marks::{self, Reads};
use super::users_code;
use column::Ids;
use pgrx::pg_sys::{self, CmdType, PlannerInfo, QueryDesc, RelOptInfo, UpperRelationKind};
use pgrx::{GucContext, GucFlags, GucRegistry, GucSetting, PgSqlErrorCode};

/// A read is refused above this share. It lies safely between 2%, which is many, and 0.1%, which is not.
const MANY: f64 = 0.01;
/// The pages and rows that a read looks at. The second look only confirms the first.
const LOOKS: [(u64, u64); 2] = [(100, 5_000), (1_000, 100_000)];

static ALLOWED: GucSetting<bool> = GucSetting::<bool>::new(false);
static mut EARLIER_PLAN_HOOK: pg_sys::create_upper_paths_hook_type = None;
static mut EARLIER_START_HOOK: pg_sys::ExecutorStart_hook_type = None;

// Called outside our error guard, which would strip its errors of context.
unsafe extern "C-unwind" {
    fn standard_ExecutorStart(query: *mut QueryDesc, flags: i32);
}

/// Defines the setting and installs the hooks.
pub fn install() {
    GucRegistry::define_bool_guc(
        c"timeflake.allow_timeless_ids",
        c"Lets statements pick and order rows by the time of ids that have none.",
        c"",
        &ALLOWED,
        GucContext::Userset,
        GucFlags::default(),
    );
    // SAFETY: a backend has one thread, and loads the library once.
    unsafe {
        EARLIER_PLAN_HOOK = pg_sys::create_upper_paths_hook;
        pg_sys::create_upper_paths_hook = Some(on_planned);
        EARLIER_START_HOOK = pg_sys::ExecutorStart_hook;
        pg_sys::ExecutorStart_hook = Some(on_start);
    }
}

unsafe extern "C-unwind" fn on_planned(
    root: *mut PlannerInfo,
    stage: UpperRelationKind::Type,
    input: *mut RelOptInfo,
    output: *mut RelOptInfo,
    extra: *mut std::ffi::c_void,
) {
    // SAFETY: the planner passes live pointers. This frame owns nothing, so errors may jump past it.
    unsafe {
        let is_done = stage == UpperRelationKind::UPPERREL_FINAL && (*root).parent_root.is_null();
        if is_done && marks::is_marked(root) && is_checked(root) {
            users_code::guard(|| marks::note_columns(root, uses::columns(root)));
        }
        if let Some(earlier) = EARLIER_PLAN_HOOK {
            earlier(root, stage, input, output, extra);
        }
    }
}

unsafe fn is_checked(root: *mut PlannerInfo) -> bool {
    // SAFETY: the caller's root is live.
    let (query, reads) = unsafe { (&*(*root).parse, marks::reads(root)) };
    let keeps_all_rows = [CmdType::CMD_SELECT, CmdType::CMD_INSERT].contains(&query.commandType);
    match reads {
        Reads::PublicForm => false,
        Reads::Time => true,
        // Earlier releases' migration functions read UUIDv4s by their time, and must go on working.
        Reads::TimeBeforeUpdate => !keeps_all_rows || query.hasModifyingCTE,
    }
}

unsafe extern "C-unwind" fn on_start(query: *mut QueryDesc, flags: i32) {
    // SAFETY: as for `on_planned`.
    unsafe {
        // This comes first, since it checks the role's rights.
        EARLIER_START_HOOK.unwrap_or(standard_ExecutorStart)(query, flags);
        if flags as u32 & pg_sys::EXEC_FLAG_EXPLAIN_ONLY == 0 {
            for column in marks::noted_columns((*(*query).plannedstmt).invalItems) {
                users_code::guard(|| check(&*query, column));
            }
        }
    }
}

unsafe fn check(query: &QueryDesc, column: marks::Column) {
    // SAFETY: the query has started, so its plan is live and its tables are locked.
    unsafe {
        let Some(ids) = Ids::of(column, query.snapshot).filter(|_| !ALLOWED.get()) else { return };
        let plan = &*query.plannedstmt;
        let is_refused = if plan.commandType != CmdType::CMD_SELECT || plan.hasModifyingCTE {
            rows::any_is_timeless(&ids)
        } else {
            let is_known_clean = ids.share_by_statistics() <= MANY;
            !is_known_clean
                && LOOKS.iter().all(|&(pages, most)| rows::sample(&ids, pages, most) > MANY)
        };
        if is_refused {
            refuse(&ids);
        }
    }
}

/// pgrx cannot report a name in the server's encoding.
unsafe fn refuse(ids: &Ids) {
    let message =
        c"cannot pick or order rows by the time of %s.%s, which holds UUIDv4s or the like";
    let detail =
        c"A UUIDv4 decodes to a random time, so rows would seem newer or older than they are.";
    let hint = c"Rekey the table, use a column with the real time, or SET timeflake.allow_timeless_ids = on.";
    // SAFETY: the strings outlive the call, which only reads them.
    unsafe {
        let [table, column] = ids.quoted_names();
        users_code::ThrowErrorData(&mut pg_sys::ErrorData {
            elevel: pgrx::PgLogLevel::ERROR as i32,
            sqlerrcode: PgSqlErrorCode::ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE as i32,
            message: pg_sys::psprintf(message.as_ptr(), table, column),
            detail: detail.as_ptr().cast_mut(),
            hint: hint.as_ptr().cast_mut(),
            ..Default::default()
        });
    }
}
