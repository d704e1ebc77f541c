//! Decides whether a time condition may have a range on the id.

use super::comparison::Comparison;
use super::find::Filter;
use pgrx::pg_sys::{self, Oid, PlannerInfo};
use pgrx::{IntoDatum, direct_function_call};

pub unsafe fn gains_from_range(
    root: *mut PlannerInfo,
    comparison: &Comparison,
    filter: Filter,
) -> bool {
    let Comparison { bound, call, .. } = *comparison;
    // Only a semi-join of equalities can be run by making its inner side unique.
    let is_semi_equijoin = filter.is_semi_join && comparison.is_equality() && comparison.is_join();
    // SAFETY: the bound is live. A copy of it must not run anything a second time.
    unsafe {
        !is_semi_equijoin
            && !pg_sys::contain_volatile_functions(bound)
            && !pg_sys::contain_subplans(bound)
            && !pg_sys::bms_is_member(call.column.varno as _, pg_sys::pull_varnos(root, bound))
    }
}

/// The rewrite must neither hide a permission error nor cause one.
pub fn may_execute(function: Oid) -> bool {
    let arguments = [function.into_datum(), "EXECUTE".into_datum()];
    // SAFETY: the function takes an oid and a text, and returns a boolean.
    unsafe { direct_function_call(pg_sys::has_function_privilege_id, &arguments) == Some(true) }
}
