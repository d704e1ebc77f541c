//! Knows where a time cannot be NULL.
//!
//! That is so in the scan of its table, which is where twins and sort orders apply. The NULLs of an
//! outer join come later.

use super::expression::TimeExpression;
use super::nodes::{constant, downcast, entry_of, has_children, without_relabelling};
use super::versions::is_declared_not_null;
use pgrx::pg_sys::{self, Node, NodeTag::*, NullTest, NullTestType, PlannerInfo, RelOptInfo, Var};

/// # Safety
/// The pointers are live.
pub unsafe fn is_never_null(
    root: *mut PlannerInfo,
    rel: *mut RelOptInfo,
    time: &TimeExpression,
) -> bool {
    // SAFETY: promised by the caller.
    unsafe {
        let entry = entry_of(root, rel);
        // An inheritance child may allow NULLs, and nothing checks a foreign table.
        let is_enforced = match entry.relkind as u8 {
            pg_sys::RELKIND_RELATION => !has_children(entry),
            kind => kind == pg_sys::RELKIND_PARTITIONED_TABLE,
        };
        let mut arguments = time.steps.iter().flat_map(|step| step.arguments());
        time.table == (*rel).relid
            && entry.rtekind == pg_sys::RTEKind::RTE_RELATION
            && is_enforced
            && arguments.all(|argument| constant(argument).is_some())
            && downcast::<Var>(without_relabelling(time.id), T_Var)
                .is_some_and(|column| is_declared_not_null(entry.relid, &*rel, column.varattno))
    }
}

/// The time in `time IS NULL`, if no row of the table meets that.
///
/// # Safety
/// The pointers are live.
pub unsafe fn tested_in_vain(
    root: *mut PlannerInfo,
    rel: *mut RelOptInfo,
    clause: *mut Node,
) -> Option<TimeExpression> {
    // SAFETY: promised by the caller.
    unsafe {
        let test = downcast::<NullTest>(clause, T_NullTest)
            .filter(|test| test.nulltesttype == NullTestType::IS_NULL)?;
        TimeExpression::of(test.arg.cast()).filter(|time| is_never_null(root, rel, time))
    }
}
