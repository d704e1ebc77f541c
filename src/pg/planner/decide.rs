//! Decides whether a time condition gets a range on the id.

use super::comparison::Comparison;
use super::helpers::check_privilege;
use super::range;
use super::reason::Reason;
use pgrx::pg_sys::{self, JoinType, Node, PlannerInfo, RTEKind};

/// The clauses of the range, or why there is none.
///
/// # Safety
/// The root and the comparison are live.
pub unsafe fn range_for(
    root: *mut PlannerInfo,
    comparison: &Comparison,
    join: JoinType::Type,
) -> Result<Vec<*mut Node>, Reason> {
    let table = comparison.time.column.varno;
    // SAFETY: promised by the caller. A column's number is that of one of the root's tables.
    unsafe {
        let source = &**(*root).simple_rte_array.add(table as usize);
        let is_union = source.rtekind == RTEKind::RTE_SUBQUERY && source.inh;
        if source.rtekind != RTEKind::RTE_RELATION && !is_union {
            return Err(Reason::NoTable);
        }
        // A full join uses no index, and refuses conditions that it cannot merge or hash.
        if join == JoinType::JOIN_FULL {
            return Err(Reason::FullJoin);
        }
        // Only a semi-join of equalities can be run by making its inner side unique.
        if join == JoinType::JOIN_SEMI && comparison.is_equality() && comparison.is_join() {
            return Err(Reason::SemiJoin);
        }
        // The range has a copy of each input, which must not run anything a second time.
        for input in comparison.inputs() {
            if pg_sys::contain_volatile_functions(input) {
                return Err(Reason::Volatile);
            }
            if pg_sys::contain_subplans(input) {
                return Err(Reason::Subquery);
            }
            if pg_sys::bms_is_member(table as _, pg_sys::pull_varnos(root, input)) {
                return Err(Reason::SameTable);
            }
        }
        // From here on, privileges decide.
        (*(*root).glob).dependsOnRole = true;
        check_privilege(comparison.time.function)?;
        range::of(root, comparison)
    }
}
