//! Estimates the rows in a short range of ids, and those of a join by a public form.
//!
//! PostgreSQL cannot place a uuid within a bucket of its histogram, so it counts whole buckets: a
//! day of a five-year table comes out as one row, or as eighteen days.

use super::lookup::{Lookup, UUID_EQUALS};
use super::marks::{Limit, as_limit};
use super::nodes::{conditions, constant, downcast, items, list_of, operands, without_relabelling};
use super::range::{UUID_AT_LEAST, UUID_AT_MOST};
use super::statistics::Statistics;
use super::twin;
use crate::flake::Flake;
use crate::pg::datum::Argument;
use crate::pg::time::floor_ms;
use crate::pg::users_code;
use pgrx::check_for_interrupts;
use pgrx::pg_sys::{
    self, JoinType, List, Node, NodeTag::*, ParamPathInfo, Path, PlannerInfo, RelOptInfo,
    RestrictInfo,
};

/// From this many buckets on, PostgreSQL's own estimate is within a half of the truth.
const ENOUGH_BUCKETS: f64 = 2.0;
/// By default, a table is analysed again when it has grown by this share.
const UNSEEN_GROWTH: f64 = 0.1;

/// Estimates a table again, and carries the result over to its paths.
///
/// # Safety
/// The pointers are live. `estimated` holds the table's conditions, or their twins in their place.
pub unsafe fn rows(root: *mut PlannerInfo, rel: *mut RelOptInfo, estimated: *mut List) {
    // SAFETY: promised by the caller. The lists hold paths.
    unsafe {
        Ranges { root, histograms: Vec::new() }.refine(estimated);
        let before = (*rel).rows;
        (*rel).rows = rows_that_meet(root, rel, estimated, 0);
        for &path in items((*rel).pathlist).iter().chain(&*items((*rel).partial_pathlist)) {
            let path = &mut *path.cast::<Path>();
            path.rows = pg_sys::clamp_row_est(path.rows * (*rel).rows / before);
        }
    }
}

/// The same for the scans that a join repeats: the table's own, and those in `new_paths`.
///
/// # Safety
/// As for `rows`.
pub unsafe fn rows_for_each_outer_row(
    root: *mut PlannerInfo,
    rel: *mut RelOptInfo,
    estimated: *mut List,
    new_paths: *mut List,
) {
    // SAFETY: promised by the caller. Each list holds nodes of the type named.
    unsafe {
        for join in items((*rel).ppilist) {
            let join = &mut *join.cast::<ParamPathInfo>();
            let telling = conditions(join.ppi_clauses).map(|condition| {
                if Lookup::of((*rel).relid, (*condition).clause.cast()).is_none() {
                    return condition;
                }
                // Before 16, this is another condition than the index's, with its sides swapped.
                let twins = twin::of(root, rel, condition);
                join_condition(root, rel, condition, &twins);
                twins.first().copied().unwrap_or(condition)
            });
            let all = pg_sys::list_concat(list_of(telling), estimated);
            join.ppi_rows = rows_that_meet(root, rel, all, (*rel).relid as i32).min((*rel).rows);
        }
        for &path in items((*rel).pathlist).iter().chain(&*items(new_paths)) {
            let path = &mut *path.cast::<Path>();
            path.rows = path.param_info.as_ref().map_or(path.rows, |join| join.ppi_rows);
        }
    }
}

/// PostgreSQL knows nothing of a public form's values, and would have each match one row in 200.
///
/// # Safety
/// The pointers are live. The twins are those of the join's condition.
pub unsafe fn join_condition(
    root: *mut PlannerInfo,
    rel: *mut RelOptInfo,
    condition: *mut RestrictInfo,
    twins: &[*mut RestrictInfo],
) {
    // SAFETY: promised by the caller.
    unsafe {
        if let &[twin] = twins
            && as_limit((*twin).clause.cast()).is_some_and(|limit| limit.operator == UUID_EQUALS)
        {
            let rows = rows_that_meet(root, rel, list_of([twin]), (*rel).relid as i32);
            (*condition).norm_selec = rows / (*rel).tuples.max(rows);
        }
    }
}

/// With a `table` other than 0, the columns of all others count as constants.
unsafe fn rows_that_meet(
    root: *mut PlannerInfo,
    rel: *mut RelOptInfo,
    list: *mut List,
    table: i32,
) -> f64 {
    // SAFETY: the caller's pointers are live.
    unsafe {
        let no_join = std::ptr::null_mut();
        let share =
            users_code::clauselist_selectivity(root, list, table, JoinType::JOIN_INNER, no_join);
        pg_sys::clamp_row_est((*rel).tuples * share)
    }
}

/// An end of a range, whose limit is known.
struct End<'a> {
    info: &'a mut RestrictInfo,
    id: *mut Node,
    upper: bool,
    limit: Flake,
}

/// Fills the planner's cache of the share of rows that each end lets through.
struct Ranges {
    root: *mut PlannerInfo,
    /// By column, each read once.
    histograms: Vec<(*mut Node, Option<Histogram>)>,
}

impl Ranges {
    /// `terms` are those of an AND.
    unsafe fn refine(&mut self, terms: *mut List) {
        check_for_interrupts!();
        let mut ends = Vec::new();
        // SAFETY: a live node's children are live. An arm is one condition, or an AND of them.
        unsafe {
            for term in conditions(terms) {
                for &mut arm in items(operands((*term).orclause.cast())) {
                    match downcast::<RestrictInfo>(arm, T_RestrictInfo) {
                        Some(_) => self.refine(list_of([arm])),
                        None => self.refine(operands(arm)),
                    }
                }
                ends.extend(self.known_end(&mut *term));
            }
            while let Some(id) = ends.first().map(|end| end.id) {
                let same_id = ends.extract_if(.., |end| pg_sys::equal(end.id.cast(), id.cast()));
                if let (same_id, Some(histogram)) = (same_id.collect(), self.histogram_of(id)) {
                    histogram.refine(same_id);
                }
            }
        }
    }

    unsafe fn known_end<'a>(&self, info: &'a mut RestrictInfo) -> Option<End<'a>> {
        // SAFETY: the caller's pointers are live. An end compares two uuids.
        unsafe {
            let is_end = |limit: &Limit| [UUID_AT_LEAST, UUID_AT_MOST].contains(&limit.operator);
            let Limit { operator, id, value } = as_limit(info.clause.cast()).filter(is_end)?;
            let limit = constant(*value)
                .or_else(|| constant(users_code::estimate_expression_value(self.root, *value)))?;
            Some(End { info, id, upper: operator == UUID_AT_MOST, limit: Flake::read(limit) })
        }
    }

    unsafe fn histogram_of(&mut self, id: *mut Node) -> Option<&Histogram> {
        // SAFETY: the caller's pointers are live.
        unsafe {
            let mut columns = self.histograms.iter();
            let place = columns.position(|(other, _)| pg_sys::equal(other.cast(), id.cast()));
            let place = place.unwrap_or_else(|| {
                self.histograms.push((id, Histogram::of(self.root, id)));
                self.histograms.len() - 1
            });
            self.histograms[place].1.as_ref()
        }
    }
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
            let Statistics { frequent, bounds, share_with_value } =
                Statistics::read(row, |id| Flake::read(id).0);
            if let Some(release) = column.freefunc {
                release(row);
            }
            (frequent.is_empty() && bounds.len() > 1)
                .then_some(Self { bounds, share_with_id: share_with_value })
        }
    }

    fn refine(&self, ends: Vec<End>) {
        let limits =
            |upper| ends.iter().filter(move |end| end.upper == upper).map(|end| end.limit.0);
        let (first, last) = (limits(false).max(), limits(true).min());
        let buckets = self.buckets_between(first.unwrap_or(0), last.unwrap_or(u128::MAX));
        if buckets > 0.0 && buckets < ENOUGH_BUCKETS {
            let share = (buckets / self.buckets()).min(1.0);
            // Of two ends, the planner takes their sum less the share of rows that have an id.
            for end in ends {
                let own = if end.upper || last.is_none() { share } else { 1.0 };
                end.info.norm_selec = own * self.share_with_id;
            }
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
