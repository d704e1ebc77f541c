//! PostgreSQL's functions and fields that differ between 14 and 18.

use super::nodes::items;
use pgrx::pg_sys::{
    self, EquivalenceClass, EquivalenceMember, Node, Oid, PathKey, PlannerInfo, RelOptInfo,
    RestrictInfo,
};
use std::ptr::null_mut;

/// Ascending or descending, as a btree strategy.
pub fn direction(key: &PathKey) -> u32 {
    #[cfg(feature = "pg18")]
    return key.pk_cmptype;
    #[cfg(not(feature = "pg18"))]
    return key.pk_strategy as u32;
}

/// The members of a class, among them those of `rel` if it is a child.
///
/// # Safety
/// Both are live.
pub unsafe fn class_members<'a>(
    class: &EquivalenceClass,
    #[cfg_attr(not(feature = "pg18"), expect(unused))] rel: &RelOptInfo,
) -> impl Iterator<Item = &'a EquivalenceMember> {
    // SAFETY: the lists hold members, and the array has the size that stands beside it.
    unsafe {
        let members = items(class.ec_members).iter();
        #[cfg(feature = "pg18")]
        let members = members.chain(match rel.relid as i32 {
            child if child < class.ec_childmembers_size => {
                &*items(*class.ec_childmembers.add(child as usize))
            }
            _ => &[],
        });
        members.map(|member| &*member.cast())
    }
}

/// The class of a table's column, which is made if there is none.
///
/// # Safety
/// The pointers are live.
pub unsafe fn find_class(
    root: *mut PlannerInfo,
    column: *mut Node,
    family: Oid,
    its_type: Oid,
    rel: &RelOptInfo,
) -> *mut EquivalenceClass {
    // SAFETY: promised by the caller.
    unsafe {
        pg_sys::get_eclass_for_sort_expr(
            root,
            column.cast(),
            #[cfg(any(feature = "pg14", feature = "pg15"))]
            null_mut(),
            pg_sys::lappend_oid(null_mut(), family),
            its_type,
            Oid::INVALID,
            0,
            rel.relids,
            true,
        )
    }
}

/// A condition with the security level of `like`, and its place in the joins.
///
/// # Safety
/// The pointers are live.
pub unsafe fn restriction_like(
    root: *mut PlannerInfo,
    clause: *mut Node,
    like: &RestrictInfo,
) -> *mut RestrictInfo {
    // SAFETY: promised by the caller.
    unsafe {
        pg_sys::make_restrictinfo(
            root,
            clause.cast(),
            like.is_pushed_down,
            #[cfg(any(feature = "pg14", feature = "pg15"))]
            like.outerjoin_delayed,
            #[cfg(not(any(feature = "pg14", feature = "pg15")))]
            like.has_clone,
            #[cfg(not(any(feature = "pg14", feature = "pg15")))]
            like.is_clone,
            false,
            like.security_level,
            like.required_relids,
            #[cfg(not(any(feature = "pg14", feature = "pg15")))]
            like.incompatible_relids,
            like.outer_relids,
            #[cfg(any(feature = "pg14", feature = "pg15"))]
            like.nullable_relids,
        )
    }
}

/// Sets the conditions that a scan checks for a join. From 16 on, the planner also keeps their
/// numbers, and counts those to decide whether a join may cache only one row for each key.
///
/// # Safety
/// The list is live, and holds conditions.
pub unsafe fn set_join_filter(join: &mut pg_sys::ParamPathInfo, filter: *mut pg_sys::List) {
    join.ppi_clauses = filter;
    #[cfg(not(any(feature = "pg14", feature = "pg15")))]
    // SAFETY: promised by the caller.
    unsafe {
        let serials = super::nodes::conditions(filter).map(|each| (*each).rinfo_serial);
        join.ppi_serials = serials.fold(null_mut(), |all, each| pg_sys::bms_add_member(all, each));
    }
}

/// Whether a table's column has a valid NOT NULL constraint.
///
/// # Safety
/// The table is live.
pub unsafe fn is_declared_not_null(_table: Oid, _rel: &RelOptInfo, column: i16) -> bool {
    // SAFETY: promised by the caller. The planner has locked the table, and the column exists.
    unsafe {
        #[cfg(any(feature = "pg17", feature = "pg18"))]
        return pg_sys::bms_is_member(column.into(), _rel.notnullattnums);
        #[cfg(not(any(feature = "pg17", feature = "pg18")))]
        return pgrx::PgRelation::open(_table)
            .tuple_desc()
            .get(column as usize - 1)
            .is_some_and(|it| it.attnotnull);
    }
}

/// Starts a scan of an index, with one key.
///
/// # Safety
/// The snapshot and the key outlive the scan.
pub unsafe fn begin_index_scan(
    table: &pgrx::PgRelation,
    index: &pgrx::PgRelation,
    snapshot: pg_sys::Snapshot,
    key: pg_sys::ScanKey,
) -> pg_sys::IndexScanDesc {
    // SAFETY: promised by the caller.
    unsafe {
        let scan = pg_sys::index_beginscan(
            table.as_ptr(),
            index.as_ptr(),
            snapshot,
            #[cfg(feature = "pg18")]
            null_mut(),
            1,
            0,
        );
        pg_sys::index_rescan(scan, key, 1, null_mut(), 0);
        scan
    }
}
