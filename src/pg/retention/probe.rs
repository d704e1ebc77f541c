//! Looks for a UUIDv4 in a column.

use pgrx::pg_sys::{self, AttrNumber, Oid};
use pgrx::{IntoDatum, PgRelation, direct_function_call};
use std::ffi::{CStr, CString, c_char};
use std::fmt;

/// The first id of the year 3000. Without a type, it suits a uuid and a text.
const YEAR_3000: &[u8] = b"'1d8fda4c-e000-0000-0000-000000000000'";
const UUIDV4: &[u8] =
    b"'^[0-9a-f]{8}-?[0-9a-f]{4}-?4[0-9a-f]{3}-?[89ab][0-9a-f]{3}-?[0-9a-f]{12}$'";

/// A column of ids. The names are quoted, and in the server's encoding.
pub struct Column {
    table: PgRelation,
    table_name: Vec<u8>,
    name: Vec<u8>,
}

impl Column {
    /// None, if its type holds no ids.
    pub fn named(table: Oid, number: AttrNumber) -> Option<Self> {
        use pg_sys::{BPCHAROID, TEXTOID, UUIDOID, VARCHAROID};
        // SAFETY: the running statement has locked the table, and reads the column.
        unsafe {
            let owned = |name: *const c_char| CStr::from_ptr(name).to_bytes().to_vec();
            let base_type = pg_sys::getBaseType(pg_sys::get_atttype(table, number));
            [UUIDOID, TEXTOID, VARCHAROID, BPCHAROID].contains(&base_type).then(|| Self {
                table: PgRelation::open(table),
                table_name: owned(pg_sys::quote_qualified_identifier(
                    pg_sys::get_namespace_name(pg_sys::get_rel_namespace(table)),
                    pg_sys::get_rel_name(table),
                )),
                name: owned(pg_sys::quote_identifier(pg_sys::get_attname(table, number, false))),
            })
        }
    }

    /// With an index on the column, this reads one page of it.
    pub fn holds_uuidv4s(&self) -> bool {
        let parts: [&[u8]; _] = [
            b"SELECT FROM (SELECT ",
            &self.name,
            b" AS id FROM ",
            &self.table_name,
            b") ids WHERE id OPERATOR(pg_catalog.>) ",
            YEAR_3000,
            b" AND id::pg_catalog.text COLLATE pg_catalog.\"C\" OPERATOR(pg_catalog.~*) ",
            UUIDV4,
            b" ORDER BY id LIMIT 1",
        ];
        let query = CString::new(parts.concat()).expect("a name has no zero byte");
        // SAFETY: the query only reads, in the running statement's snapshot.
        self.seeing_all_rows(|| unsafe {
            pg_sys::SPI_connect();
            pg_sys::SPI_execute(query.as_ptr(), true, 1);
            let is_found = pg_sys::SPI_processed > 0;
            pg_sys::SPI_finish();
            is_found
        })
    }

    /// A role may reach the table only through a view or a policy. Then this reads as the table's
    /// owner, as the check of a foreign key does.
    fn seeing_all_rows(&self, read: impl FnOnce() -> bool) -> bool {
        let (table, schema) =
            (self.table.oid().into_datum(), self.table.namespace_oid().into_datum());
        let (mut role, mut context) = (Oid::INVALID, 0);
        // SAFETY: each function takes these arguments. After an error, PostgreSQL restores the role.
        unsafe {
            let ask = |function, arguments: &[_]| {
                direct_function_call::<bool>(function, arguments) == Some(true)
            };
            if ask(pg_sys::has_table_privilege_id as Question, &[table, "SELECT".into_datum()])
                && ask(pg_sys::has_schema_privilege_id, &[schema, "USAGE".into_datum()])
                && !ask(pg_sys::row_security_active, &[table])
            {
                return read();
            }
            let as_owner = pg_sys::SECURITY_LOCAL_USERID_CHANGE
                | pg_sys::SECURITY_RESTRICTED_OPERATION
                | pg_sys::SECURITY_NOFORCE_RLS;
            pg_sys::GetUserIdAndSecContext(&mut role, &mut context);
            pg_sys::SetUserIdAndSecContext(
                (*self.table.rd_rel).relowner,
                context | as_owner as i32,
            );
            let result = read();
            pg_sys::SetUserIdAndSecContext(role, context);
            result
        }
    }
}

type Question = unsafe fn(pg_sys::FunctionCallInfo) -> pg_sys::Datum;

impl fmt::Display for Column {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [table, column] =
            [&self.table_name, &self.name].map(|name| String::from_utf8_lossy(name));
        write!(out, "{table}.{column}")
    }
}
