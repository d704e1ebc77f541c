//! Turns conditions on an id's time into ranges on the id, which its index can serve.
//!
//! In this module, "live" means that a pointer belongs to the query being planned.

mod bounds;
mod change;
mod comparison;
mod decide;
mod find;
mod nodes;
mod notice;
mod reliance;

use pgrx::pg_sys::ffi::pg_guard_ffi_boundary;
use pgrx::pg_sys::{Index, Oid, PlannerInfo, RangeTblEntry, RelOptInfo};
use pgrx::{GucContext, GucFlags, GucRegistry, GucSetting, pg_guard, pg_sys};

static ENABLED: GucSetting<bool> = GucSetting::<bool>::new(true);
static mut EARLIER_RELATION_HOOK: pg_sys::get_relation_info_hook_type = None;
static mut EARLIER_PATHS_HOOK: pg_sys::set_rel_pathlist_hook_type = None;

/// Defines the setting and installs the hooks.
pub fn install() {
    GucRegistry::define_bool_guc(
        c"timeflake.enable_time_rewrite",
        c"Lets the planner turn conditions on an id's time into ranges on the id.",
        c"",
        &ENABLED,
        GucContext::Userset,
        GucFlags::EXPLAIN,
    );
    // SAFETY: a backend has one thread, and loads the library once.
    unsafe {
        #[cfg(not(feature = "pg14"))]
        pg_sys::MarkGUCPrefixReserved(c"timeflake".as_ptr());
        // PostgreSQL 19 replaces this hook with build_simple_rel_hook.
        EARLIER_RELATION_HOOK = pg_sys::get_relation_info_hook;
        pg_sys::get_relation_info_hook = Some(on_relation);
        EARLIER_PATHS_HOOK = pg_sys::set_rel_pathlist_hook;
        pg_sys::set_rel_pathlist_hook = Some(on_paths);
    }
}

unsafe fn may_read_a_time(root: *mut PlannerInfo) -> bool {
    // SAFETY: the caller's root is live.
    unsafe { notice::reads_a_time(root) && ENABLED.get() }
}

/// Runs for each table, before the query's conditions are handed out to its tables.
#[pg_guard]
unsafe extern "C-unwind" fn on_relation(
    root: *mut PlannerInfo,
    table: Oid,
    inherits: bool,
    rel: *mut RelOptInfo,
) {
    // SAFETY: the planner passes live pointers.
    unsafe {
        if let Some(earlier) = EARLIER_RELATION_HOOK {
            pg_guard_ffi_boundary(|| earlier(root, table, inherits, rel));
        }
        if may_read_a_time(root) && is_first_table(&*root, &*rel) {
            change::conditions(root);
        }
    }
}

/// Runs for each table, before any join's size is estimated.
#[pg_guard]
unsafe extern "C-unwind" fn on_paths(
    root: *mut PlannerInfo,
    rel: *mut RelOptInfo,
    index: Index,
    entry: *mut RangeTblEntry,
) {
    // SAFETY: the planner passes live pointers.
    unsafe {
        if let Some(earlier) = EARLIER_PATHS_HOOK {
            pg_guard_ffi_boundary(|| earlier(root, rel, index, entry));
        }
        if may_read_a_time(root) {
            change::discount_redundant((*rel).joininfo);
        }
    }
}

/// One pass rewrites the whole query. The search starts at the nearest table, so that all
/// searches together take linear time.
unsafe fn is_first_table(root: &PlannerInfo, rel: &RelOptInfo) -> bool {
    let own = rel.relid as usize;
    let mut others = (1..own).rev().chain(own + 1..root.simple_rel_array_size as usize);
    // SAFETY: the array has that size, and holds live pointers or null.
    let built = |index| unsafe { (*root.simple_rel_array.add(index)).as_ref() };
    rel.reloptkind == pg_sys::RelOptKind::RELOPT_BASEREL
        && !others.any(|index| {
            built(index).is_some_and(|other| other.rtekind == pg_sys::RTEKind::RTE_RELATION)
        })
}
