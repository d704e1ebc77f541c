//! Looks for timeless ids in rows that only a query can reach: a shard's, or a compressed chunk's.

use super::column::Ids;
use crate::pg::planner::nodes::has_extension;
use crate::pg::users_code;
use pgrx::pg_sys;
use std::ffi::CString;

/// Whether a parent may be a hypertable.
pub unsafe fn may_be_compressed(ids: &Ids) -> bool {
    // SAFETY: takes any oid.
    let kind = unsafe { pg_sys::get_rel_relkind(ids.column.table) } as u8;
    ids.column.has_children && kind == pg_sys::RELKIND_RELATION && has_extension(c"timescaledb")
}

/// Asks as the current role. The limits have no type, so that they suit a text too, and are of
/// version 7, which a hypertable demands.
pub unsafe fn any_is_timeless(ids: &Ids) -> bool {
    let limits = [ids.timeless.start(), ids.timeless.end()];
    let [first, last] = limits.map(|id| uuid::Uuid::from_u128(id.into_uuidv7().0));
    let template = format!(
        "SELECT 1 FROM %1$s WHERE %2$s BETWEEN '{first}' AND '{last}' \
         AND %2$s::text ~* '^[0-9a-f-]{{32,36}}$' LIMIT 1"
    );
    let template = CString::new(template).expect("it has no zero byte");
    // SAFETY: the query only reads, in the running statement's snapshot.
    unsafe {
        let [table, column] = ids.quoted_names();
        pg_sys::SPI_connect();
        users_code::SPI_execute(pg_sys::psprintf(template.as_ptr(), table, column), true, 1);
        let is_found = pg_sys::SPI_processed > 0;
        pg_sys::SPI_finish();
        is_found
    }
}
