//! TimescaleDB raises an error for a constant bound on a hypertable's id that is no version 7
//! UUID. It accepts one that is computed when the query starts, and still leaves out chunks by it.

use super::comparison::Comparison;
use super::find;
use super::helpers::{Argument, Helpers};
use super::nodes::{copy, downcast, is_implemented_by, items};
use super::range::as_end;
use crate::pg::limits::bounds::timeflake_unfolded_wrapper;
use pgrx::pg_sys::{
    self, FuncExpr, Node, NodeTag::*, PlannerInfo, RangeTblEntry, RelOptInfo, RestrictInfo,
};

/// TimescaleDB marks the tables whose chunks it will add later. No other table has a `ctename`.
pub fn awaits_chunks(entry: &RangeTblEntry) -> bool {
    entry.rtekind == pg_sys::RTEKind::RTE_RELATION && !entry.ctename.is_null()
}

/// Covers the whole query, since TimescaleDB carries a bound over from a joined table.
///
/// # Safety
/// The root and its table are live.
pub unsafe fn hide_constants(root: &PlannerInfo, rel: &RelOptInfo) {
    // SAFETY: the lists hold live nodes of the types named, and an end has the bound on its right.
    unsafe {
        let next = |table| {
            Some(pg_sys::bms_next_member(root.all_baserels, table)).filter(|&next| next > 0)
        };
        let mut tables =
            std::iter::successors(next(-1), |&table| next(table)).chain([rel.relid as i32]);
        if !tables.any(|table| awaits_chunks(&**root.simple_rte_array.add(table as usize))) {
            return;
        }
        let own = items(rel.baserestrictinfo).iter();
        let mut clauses: Vec<*mut Node> =
            own.map(|info| (*info.cast::<RestrictInfo>()).clause.cast()).collect();
        for filter in find::filters(&*root.parse) {
            clauses.extend_from_slice(items((*filter.list).cast()));
        }
        let Some(comparison) = clauses.iter().find_map(|&clause| Comparison::of(clause).next())
        else {
            return;
        };
        let helpers = Helpers::beside(comparison.time.function);
        for end in clauses.into_iter().filter_map(|clause| as_end(clause)) {
            let bound = &mut items(end.args)[1];
            if (**bound).type_ == T_Const {
                let arguments = [Argument(*bound, pg_sys::UUIDOID)];
                *bound = helpers
                    .call(c"_timeflake_unfolded", timeflake_unfolded_wrapper, &arguments)
                    .unwrap_or(*bound);
            }
        }
    }
}

/// An end of a range as it was before `hide_constants`.
///
/// # Safety
/// The node is live, and such an end.
pub unsafe fn as_built(end: *mut Node) -> *mut Node {
    // SAFETY: promised by the caller. The helper has one argument.
    unsafe {
        let bound_of = |end: *mut Node| &mut items((*end.cast::<pg_sys::OpExpr>()).args)[1];
        match downcast::<FuncExpr>(*bound_of(end), T_FuncExpr) {
            Some(call) if is_implemented_by(call.funcid, timeflake_unfolded_wrapper) => {
                let built = copy(end);
                *bound_of(built) = items(call.args)[0];
                built
            }
            _ => end,
        }
    }
}
