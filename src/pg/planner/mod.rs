//! Lets the id's indexes serve queries on its time and its public forms. README.md names each part
//! and each invariant.
//!
//! This file holds the hooks. "Live" means that a pointer belongs to the query being planned.

pub(super) mod comparison;
mod cursor;
mod estimate;
mod expression;
mod foreign;
mod form;
mod helpers;
mod implied;
mod inputs;
mod lookup;
pub(super) mod marks;
pub(super) mod nodes;
mod nulls;
mod order;
mod parent;
mod range;
mod readback;
mod reason;
mod scan;
pub(super) mod statistics;
mod twin;
pub(super) mod versions;

use super::users_code;
use pgrx::pg_sys::{Index, Oid, PlannerInfo, RangeTblEntry, RelOptInfo};
use pgrx::{GucContext, GucFlags, GucRegistry, GucSetting, pg_sys};

static ENABLED: GucSetting<bool> = GucSetting::<bool>::new(true);
static mut EARLIER_RELATION_HOOK: pg_sys::get_relation_info_hook_type = None;
static mut EARLIER_PATHS_HOOK: pg_sys::set_rel_pathlist_hook_type = None;

/// Defines the setting and installs the hooks.
pub fn install() {
    GucRegistry::define_bool_guc(
        c"timeflake.enable_time_rewrite",
        c"Lets the planner use the id's indexes for queries on its time and its public forms.",
        c"",
        &ENABLED,
        GucContext::Userset,
        GucFlags::EXPLAIN,
    );
    // SAFETY: a backend has one thread, and loads the library once.
    unsafe {
        // PostgreSQL 19 replaces this hook with build_simple_rel_hook.
        EARLIER_RELATION_HOOK = pg_sys::get_relation_info_hook;
        pg_sys::get_relation_info_hook = Some(on_relation);
        EARLIER_PATHS_HOOK = pg_sys::set_rel_pathlist_hook;
        pg_sys::set_rel_pathlist_hook = Some(on_paths);
    }
}

/// Runs for each table, before it gets its conditions.
unsafe extern "C-unwind" fn on_relation(
    root: *mut PlannerInfo,
    table: Oid,
    inherits: bool,
    rel: *mut RelOptInfo,
) {
    // SAFETY: the planner passes live pointers. This frame owns nothing, so errors may jump past it.
    unsafe {
        if let Some(earlier) = EARLIER_RELATION_HOOK {
            earlier(root, table, inherits, rel);
        }
        if marks::is_marked(root) && ENABLED.get() {
            users_code::guard(|| prepare(root, rel));
        }
    }
}

/// Runs for each table, subquery or function in FROM when it has its paths.
unsafe extern "C-unwind" fn on_paths(
    root: *mut PlannerInfo,
    rel: *mut RelOptInfo,
    index: Index,
    entry: *mut RangeTblEntry,
) {
    // SAFETY: as for `on_relation`.
    unsafe {
        // Ours comes first: another extension may replace the table's paths with its own.
        if marks::is_marked(root) && ENABLED.get() {
            users_code::guard(|| improve(root, rel, entry));
        }
        if let Some(earlier) = EARLIER_PATHS_HOOK {
            earlier(root, rel, index, entry);
        }
    }
}

unsafe fn prepare(root: *mut PlannerInfo, rel: *mut RelOptInfo) {
    // SAFETY: the hook's pointers are live.
    unsafe {
        if nodes::has_children(nodes::entry_of(root, rel)) {
            parent::add_twins(root, rel);
        } else {
            foreign::intercept(rel);
        }
    }
}

unsafe fn improve(root: *mut PlannerInfo, rel: *mut RelOptInfo, entry: *mut RangeTblEntry) {
    // SAFETY: the hook's pointers are live.
    unsafe {
        if nodes::has_children(&*entry) {
            parent::finish(root, rel);
        } else if (*rel).fdwroutine.is_null() {
            scan::add_paths(root, rel);
        }
    }
}
