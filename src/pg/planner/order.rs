//! Offers the id's indexes to a query that sorts by the time, or takes its `min` or `max`.
//!
//! Rows in the order of the id are in the order of its time. So the planner is asked for the
//! index scans that sort by the id in the time's place, and those are labelled with the time.

use super::comparison::{TIME_OPS, UUID_OPS};
use super::expression::TimeExpression;
use super::nodes::{items, list_of};
use super::nulls::is_never_null;
use super::versions::{class_members, direction, find_class};
use pgrx::pg_sys::{self, List, Node, Path, PathKey, PlannerInfo, RelOptInfo};
use std::mem::replace;

/// A query's sort keys, of which one is the time of a table's id.
pub struct Order {
    keys: *mut List,
    place: usize,
    time: TimeExpression,
}

impl Order {
    /// # Safety
    /// The pointers are live.
    pub unsafe fn wanted(root: *mut PlannerInfo, rel: *mut RelOptInfo) -> Option<Self> {
        // SAFETY: promised by the caller. The list holds sort keys.
        unsafe {
            let keys = (*root).query_pathkeys;
            let mut places = items(keys).iter().enumerate();
            places.find_map(|(place, &key)| Some(Self { keys, place, time: time_in(key, &*rel)? }))
        }
    }

    /// Makes lists of paths while the query seems to sort by the id, and labels those that do so.
    ///
    /// # Safety
    /// The pointers are those that `wanted` was given.
    pub unsafe fn by_id(
        self,
        root: *mut PlannerInfo,
        rel: *mut RelOptInfo,
        make_paths: impl Fn() -> [*mut List; 2],
    ) -> [*mut List; 2] {
        // SAFETY: promised by the caller. The list holds sort keys.
        unsafe {
            let key = &*items(self.keys)[self.place].cast::<PathKey>();
            let lists = self.with_nulls(key.pk_nulls_first, root, rel, &make_paths);
            // An ordinary index has its NULLs above all ids. Without any, that makes no difference.
            let is_ordinary =
                key.pk_nulls_first == (direction(key) == pg_sys::BTGreaterStrategyNumber);
            if is_ordinary || !is_never_null(root, rel, &self.time) {
                return lists;
            }
            let more = self.with_nulls(!key.pk_nulls_first, root, rel, &make_paths);
            [0, 1].map(|kind| pg_sys::list_concat(lists[kind], more[kind]))
        }
    }

    unsafe fn with_nulls(
        &self,
        nulls_first: bool,
        root: *mut PlannerInfo,
        rel: *mut RelOptInfo,
        make_paths: impl Fn() -> [*mut List; 2],
    ) -> [*mut List; 2] {
        // SAFETY: promised by the caller. The lists hold sort keys and paths.
        unsafe {
            let (Self { place, time, .. }, keys) = (self, items(self.keys));
            let classes = items((*root).eq_classes).len();
            let time_key = &*keys[*place].cast::<PathKey>();
            let id_key = key_for_id(root, &*rel, time, direction(time_key), nulls_first);

            // Ties in the time are in the order of the id, and of nothing else.
            let follows_id = |key: *mut Node| {
                let sort = &*key.cast::<PathKey>();
                let is_id = sort.pk_eclass == (*id_key).pk_eclass && sort.pk_opfamily == UUID_OPS;
                let is_its_time = || {
                    time_in(key, &*rel)
                        .is_some_and(|other| pg_sys::equal(other.id.cast(), time.id.cast()))
                };
                direction(sort) == direction(time_key) && (is_id || is_its_time())
            };
            let served = place + keys[*place..].iter().take_while(|&&key| follows_id(key)).count();
            let by_time = list_of(keys[..served].iter().copied());
            let by_id = list_of(keys[..*place].iter().copied().chain([id_key.cast()]));

            (*root).query_pathkeys = by_id;
            let lists = make_paths();
            (*root).query_pathkeys = self.keys;
            (*root).eq_classes = pg_sys::list_truncate((*root).eq_classes, classes as i32);

            for path in lists.iter().flat_map(|&list| items(list)) {
                let sorted_by = &mut (*path.cast::<Path>()).pathkeys;
                if pg_sys::pathkeys_contained_in(by_id, *sorted_by) {
                    *sorted_by = by_time;
                }
            }
            lists
        }
    }
}

/// The time of one of this table's ids, if the key sorts by that.
unsafe fn time_in(key: *mut Node, rel: &RelOptInfo) -> Option<TimeExpression> {
    // SAFETY: the caller's key is live.
    unsafe {
        let key = &*key.cast::<PathKey>();
        let class = &*key.pk_eclass;
        if class.ec_has_volatile || !TIME_OPS.contains(&key.pk_opfamily) {
            return None;
        }
        class_members(class, rel)
            .filter(|member| pg_sys::bms_equal(member.em_relids, rel.relids))
            .filter_map(|member| TimeExpression::of(member.em_expr.cast()))
            .find(|time| time.keeps_order())
    }
}

/// Sorts by the time's id. This may add a class, which the caller removes.
unsafe fn key_for_id(
    root: *mut PlannerInfo,
    rel: &RelOptInfo,
    time: &TimeExpression,
    direction: u32,
    nulls_first: bool,
) -> *mut PathKey {
    // SAFETY: the caller's pointers are live.
    unsafe {
        // Otherwise the planner would enter the class in its tables' indexes of classes.
        let was_done = replace(&mut (*root).ec_merging_done, false);
        let class = find_class(root, time.id, UUID_OPS, pg_sys::UUIDOID, rel);
        (*root).ec_merging_done = was_done;
        pg_sys::make_canonical_pathkey(root, class, UUID_OPS, direction as _, nulls_first)
    }
}
