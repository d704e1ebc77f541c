//! Lets the id's indexes serve queries on its time.
//!
//! For a condition, `find` lists the filters, `comparison` and `expression` recognise it, `decide`
//! judges it, and `change` adds its `range`. `order` serves sorting. This file holds the hooks.
//!
//! In this module, "live" means that a pointer belongs to the query being planned.

mod change;
mod comparison;
mod decide;
mod estimate;
mod expression;
mod find;
mod foreign;
mod helpers;
mod nodes;
mod notice;
mod order;
mod pairs;
mod range;
mod reason;
mod timescale;
mod union;
mod versions;

use pgrx::pg_sys::ffi::pg_guard_ffi_boundary;
use pgrx::pg_sys::{Index, NodeTag::*, Oid, PlannerInfo, RangeTblEntry, RelOptInfo};
use pgrx::{GucContext, GucFlags, GucRegistry, GucSetting, pg_guard, pg_sys};

static ENABLED: GucSetting<bool> = GucSetting::<bool>::new(true);
static mut EARLIER_RELATION_HOOK: pg_sys::get_relation_info_hook_type = None;
static mut EARLIER_STATISTICS_HOOK: pg_sys::get_relation_stats_hook_type = None;
static mut EARLIER_PATHS_HOOK: pg_sys::set_rel_pathlist_hook_type = None;

/// Defines the setting and installs the hooks.
pub fn install() {
    GucRegistry::define_bool_guc(
        c"timeflake.enable_time_rewrite",
        c"Lets the planner use the id's indexes to filter and sort by its time.",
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
        EARLIER_STATISTICS_HOOK = pg_sys::get_relation_stats_hook;
        pg_sys::get_relation_stats_hook = Some(on_statistics);
        EARLIER_PATHS_HOOK = pg_sys::set_rel_pathlist_hook;
        pg_sys::set_rel_pathlist_hook = Some(on_paths);
    }
}

unsafe fn may_read_a_time(root: *mut PlannerInfo) -> bool {
    // SAFETY: the caller's root is live.
    unsafe { notice::reads_a_time(root) && ENABLED.get() }
}

/// Runs for each table, before it gets its conditions.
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
        if may_read_a_time(root) {
            if is_first_table(&*root, &*rel) {
                change::query(root);
            }
            union::add_ranges(root, &*rel);
            foreign::intercept(&mut *rel);
        }
    }
}

/// Runs when an estimate needs a column's statistics. A range stands before its time condition,
/// so this is the last moment before that is estimated too.
#[pg_guard]
unsafe extern "C-unwind" fn on_statistics(
    root: *mut PlannerInfo,
    entry: *mut RangeTblEntry,
    column: pg_sys::AttrNumber,
    statistics: *mut pg_sys::VariableStatData,
) -> bool {
    // SAFETY: the planner passes live pointers.
    unsafe {
        if may_read_a_time(root)
            && let Some(rel) = (*statistics).rel.as_ref()
            && is_own(&*root, rel)
        {
            pairs::count_once(root, rel, rel.baserestrictinfo);
            timescale::hide_constants(&*root, rel);
        }
        EARLIER_STATISTICS_HOOK.is_some_and(|earlier| {
            pg_guard_ffi_boundary(|| earlier(root, entry, column, statistics))
        })
    }
}

/// Runs for each table when it has its paths, before any join's size is estimated.
#[pg_guard]
unsafe extern "C-unwind" fn on_paths(
    root: *mut PlannerInfo,
    rel: *mut RelOptInfo,
    index: Index,
    entry: *mut RangeTblEntry,
) {
    // SAFETY: the planner passes live pointers.
    unsafe {
        // Ours comes first: another extension may replace the table's paths with its own.
        if may_read_a_time(root) {
            pairs::count_once_in_joins((*rel).joininfo);
            if is_scanned_plainly(&*rel) && !timescale::awaits_chunks(&*entry) {
                union::add_late_ranges(root, rel);
                estimate::refine(root, rel);
                order::add_paths(root, rel);
                pairs::drop_needless(root, &mut *rel);
            } else if (*entry).inh {
                estimate::sum_children(&mut *rel);
            }
        }
        if let Some(earlier) = EARLIER_PATHS_HOOK {
            pg_guard_ffi_boundary(|| earlier(root, rel, index, entry));
        }
    }
}

/// For a subquery's column, the planner passes the subquery's root with the outer query's table.
unsafe fn is_own(root: &PlannerInfo, rel: &RelOptInfo) -> bool {
    // SAFETY: the array has that size.
    (rel.relid as i32) < root.simple_rel_array_size
        && std::ptr::eq(unsafe { *root.simple_rel_array.add(rel.relid as usize) }, rel)
}

/// Whether a scan of one of the table's indexes would see all its rows. That is not so for a
/// parent, a sample, or a table whose paths another extension has replaced.
unsafe fn is_scanned_plainly(rel: &RelOptInfo) -> bool {
    // SAFETY: the list holds live paths.
    unsafe { nodes::items(rel.pathlist) }.iter().all(|path| {
        matches!(
            unsafe { (*path.cast::<pg_sys::Path>()).pathtype },
            T_SeqScan
                | T_IndexScan
                | T_IndexOnlyScan
                | T_BitmapHeapScan
                | T_TidScan
                | T_TidRangeScan
        )
    })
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
