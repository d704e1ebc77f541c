//! Estimates the rows in a short range of ids.
//!
//! PostgreSQL cannot place a uuid within a bucket of its histogram, so it counts whole buckets: a
//! day of a five-year table comes out as one row, or as eighteen days.

use super::find::operands;
use super::nodes::{downcast, items, without_relabelling};
use super::range::{UUID_AT_MOST, as_end};
use crate::flake::Flake;
use crate::pg::datum::Argument;
use crate::pg::time::floor_ms;
use pgrx::pg_sys::{
    self, List, Node, NodeTag::*, Oid, Path, PlannerInfo, RelOptInfo, RestrictInfo,
};

/// From this many buckets on, PostgreSQL's own estimate is within a half of the truth.
const ENOUGH_BUCKETS: f64 = 2.0;
/// A range with this share of a table is not worth reading the histogram for.
const SURELY_LONG: f64 = 0.3;
/// By default, a table is analysed again when it has grown by this share.
const UNSEEN_GROWTH: f64 = 0.1;

/// # Safety
/// The pointers are live, and the table is a plain one that has just got its paths.
pub unsafe fn refine(root: *mut PlannerInfo, rel: *mut RelOptInfo) {
    // SAFETY: promised by the caller.
    unsafe {
        if refine_terms(root, (*rel).baserestrictinfo) {
            renew(root, rel);
        }
    }
}

/// Estimates a table again, and carries the result over to its paths.
///
/// # Safety
/// As for `refine`.
pub unsafe fn renew(root: *mut PlannerInfo, rel: *mut RelOptInfo) {
    // SAFETY: promised by the caller. The lists hold paths.
    unsafe {
        let rows_before = (*rel).rows;
        pg_sys::set_baserel_size_estimates(root, rel);
        for &path in items((*rel).pathlist).iter().chain(&*items((*rel).partial_pathlist)) {
            let path = &mut *path.cast::<Path>();
            if path.param_info.is_null() {
                path.rows = pg_sys::clamp_row_est(path.rows * (*rel).rows / rows_before);
            }
        }
    }
}

/// Gives a parent or a union the sum of its children's estimates, which may have changed.
///
/// # Safety
/// The table is live, and has its paths.
pub unsafe fn sum_children(parent: &mut RelOptInfo) {
    // SAFETY: the list holds live paths.
    let mut paths = unsafe { items(parent.pathlist).iter().map(|path| &*path.cast::<Path>()) };
    if let Some(whole) = paths.find(|path| path.param_info.is_null()) {
        parent.rows = whole.rows;
    }
}

/// An end of a range, whose bound is known.
struct End<'a> {
    info: &'a mut RestrictInfo,
    id: *mut Node,
    upper: bool,
    bound: Flake,
}

/// Corrects the cached shares of the terms of an AND. True if any has changed.
unsafe fn refine_terms(root: *mut PlannerInfo, terms: *mut List) -> bool {
    let (mut changed, mut ends) = (false, Vec::new());
    // SAFETY: a live node's children are live, and each tag is named with its struct.
    unsafe {
        for &mut term in items(terms) {
            let Some(info) = downcast::<RestrictInfo>(term, T_RestrictInfo) else { continue };
            for &mut arm in items(operands(info.orclause.cast())) {
                if refine_terms(root, operands(arm)) {
                    (changed, info.norm_selec) = (true, -1.0);
                }
            }
            ends.extend(known_end(root, info));
        }
        while let Some(id) = ends.first().map(|end| end.id) {
            let same_id = ends.extract_if(.., |end| pg_sys::equal(end.id.cast(), id.cast()));
            changed |= refine_range(root, id, same_id.collect()).is_some();
        }
    }
    changed
}

unsafe fn known_end(root: *mut PlannerInfo, info: &mut RestrictInfo) -> Option<End<'_>> {
    // SAFETY: the caller's pointers are live. An end compares two uuids.
    unsafe {
        let is_discounted = info.outer_selec >= 1.0;
        let end = as_end(info.clause.cast()).filter(|_| !is_discounted)?;
        let &mut [id, bound] = items(end.args) else { return None };
        let bound = pg_sys::estimate_expression_value(root, bound);
        let bound = downcast::<pg_sys::Const>(bound, T_Const).filter(|known| !known.constisnull)?;
        let upper = end.opno == UUID_AT_MOST;
        Some(End { info, id, upper, bound: Flake::read(bound.constvalue) })
    }
}

unsafe fn refine_range(root: *mut PlannerInfo, id: *mut Node, ends: Vec<End>) -> Option<()> {
    let bounds = |upper| ends.iter().filter(move |end| end.upper == upper).map(|end| end.bound.0);
    let (first, last) = (bounds(false).max(), bounds(true).min());
    let planners_share = 1.0 - ends.iter().map(|end| 1.0 - end.info.norm_selec).sum::<f64>();
    if planners_share > SURELY_LONG {
        return None;
    }
    // SAFETY: the caller's pointers are live.
    let histogram = unsafe { Histogram::of(root, id) }?;
    let buckets = histogram.buckets_between(first.unwrap_or(0), last.unwrap_or(u128::MAX));
    (buckets > 0.0 && buckets < ENOUGH_BUCKETS).then(|| {
        let share = (buckets / histogram.buckets()).min(1.0);
        // Of two ends, the planner takes their sum less the share of rows that have an id.
        for end in ends {
            let own = if end.upper || last.is_none() { share } else { 1.0 };
            end.info.norm_selec = own * histogram.share_with_id;
        }
    })
}

/// Bounds that have equal numbers of rows between them.
struct Histogram {
    bounds: Vec<u128>,
    share_with_id: f64,
}

impl Histogram {
    /// There is none for a column with frequent values, which the histogram leaves out.
    unsafe fn of(root: *mut PlannerInfo, id: *mut Node) -> Option<Self> {
        let mut column = pg_sys::VariableStatData::default();
        // SAFETY: the pointers are live, and the statistics are those of a uuid column.
        unsafe {
            pg_sys::examine_variable(root, without_relabelling(id), 0, &mut column);
            let row = column.statsTuple.as_mut()?;
            let mut values = |kind: u32| {
                let mut slot = pg_sys::AttStatsSlot::default();
                let flags = pg_sys::ATTSTATSSLOT_VALUES as i32;
                pg_sys::get_attstatsslot(&mut slot, row, kind as i32, Oid::INVALID, flags);
                let ids = (0..slot.nvalues as usize).map(|at| Flake::read(*slot.values.add(at)).0);
                let ids: Vec<_> = ids.collect();
                pg_sys::free_attstatsslot(&mut slot);
                ids
            };
            let (frequent, bounds) =
                (values(pg_sys::STATISTIC_KIND_MCV), values(pg_sys::STATISTIC_KIND_HISTOGRAM));
            let nulls =
                (*pg_sys::heap_tuple_get_struct::<pg_sys::FormData_pg_statistic>(row)).stanullfrac;
            if let Some(release) = column.freefunc {
                release(row);
            }
            (frequent.is_empty() && bounds.len() > 1)
                .then_some(Self { bounds, share_with_id: 1.0 - f64::from(nulls) })
        }
    }

    fn buckets(&self) -> f64 {
        (self.bounds.len() - 1) as f64
    }

    /// A table that was written to lately is taken to have gone on growing until now.
    fn buckets_between(&self, first: u128, last: u128) -> f64 {
        // SAFETY: only reads a variable.
        let now = floor_ms(unsafe { pg_sys::GetCurrentStatementStartTimestamp() });
        let growth = self.place(Flake::first_from(now).unwrap_or(Flake::MAX).0) - self.buckets();
        let is_recent = (0.0..self.buckets() * UNSEEN_GROWTH).contains(&growth);
        let end = self.buckets() + if is_recent { growth } else { 0.0 };
        self.place(last).min(end) - self.place(first).max(0.0)
    }

    /// In buckets from the first bound. The outer buckets are drawn on without end.
    fn place(&self, id: u128) -> f64 {
        let bucket =
            self.bounds.partition_point(|&bound| bound <= id).clamp(1, self.bounds.len() - 1) - 1;
        let (start, end) = (self.bounds[bucket] as f64, self.bounds[bucket + 1] as f64);
        bucket as f64 + (id as f64 - start) / (end - start).max(1.0)
    }
}
