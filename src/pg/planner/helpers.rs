//! Builds calls of the functions in `sql/extension/planner.sql`.

use super::marks::{self, Reads};
use super::nodes::{Code, entry_at, has_children, has_extension, is_implemented_by, list_of};
use super::reason::Reason;
use crate::pg::limits::bounds::timeflake_unfolded_wrapper;
use pgrx::pg_sys::{self, CoercionForm, Datum, Node, Oid, PlannerInfo};
use pgrx::{IntoDatum, direct_function_call};
use std::ffi::CString;

/// The helpers in the schema `_timeflake`. They are never looked up along `search_path`.
pub struct Helpers {
    root: *mut PlannerInfo,
    function: Oid,
}

/// An argument, with the type that the helper declares for it.
#[derive(Clone, Copy)]
pub struct Argument(pub *mut Node, pub Oid);

impl From<bool> for Argument {
    fn from(value: bool) -> Self {
        // SAFETY: takes any value.
        Self(unsafe { pg_sys::makeBoolConst(value, false) }, pg_sys::BOOLOID)
    }
}

impl Helpers {
    /// # Safety
    /// The root stays live.
    pub unsafe fn beside(root: *mut PlannerInfo, function: Oid) -> Self {
        Self { root, function }
    }

    /// The call takes the arguments' nodes as they are, without a copy.
    pub fn call(
        &self,
        name: &str,
        code: Code,
        arguments: &[Argument],
    ) -> Result<*mut Node, Reason> {
        let types: Vec<_> = arguments.iter().map(|argument| argument.1).collect();
        // SAFETY: the root is live. The keys are those of this cache: name, argument types and schema.
        let helper = unsafe {
            // The support function stands beside the helpers, and has their prefix.
            let schema = pg_sys::get_func_namespace(pg_sys::get_func_support(self.function));
            let prefix =
                if marks::reads(self.root) == Reads::TimeBeforeUpdate { "_timeflake_" } else { "" };
            let name = CString::new([prefix, name].concat()).expect("our names have no zero byte");
            pg_sys::GetSysCacheOid(
                pg_sys::SysCacheIdentifier::PROCNAMEARGSNSP as i32,
                pg_sys::Anum_pg_proc_oid as i16,
                name.as_ptr().into(),
                pg_sys::buildoidvector(types.as_ptr(), types.len() as i32).into(),
                schema.into(),
                Datum::null(),
            )
        };
        if helper == Oid::INVALID || !is_implemented_by(helper, code) {
            return Err(Reason::NotUpdated);
        }
        // SAFETY: the root is live.
        unsafe { (*(*self.root).glob).dependsOnRole = true };
        check_privilege(helper)?;
        // SAFETY: the function exists, and takes arguments of these types.
        let call = unsafe {
            pg_sys::makeFuncExpr(
                helper,
                pg_sys::get_func_rettype(helper),
                list_of(arguments.iter().map(|argument| argument.0)),
                Oid::INVALID,
                Oid::INVALID,
                CoercionForm::COERCE_EXPLICIT_CALL,
            )
        };
        Ok(call.cast())
    }

    /// TimescaleDB raises an error for a constant limit on a hypertable's id that is no version 7
    /// UUID. It accepts one that is computed when the query starts, and still skips chunks by it.
    pub fn fit_for_timescale(
        &self,
        table: pg_sys::Index,
        id: *mut Node,
    ) -> Result<*mut Node, Reason> {
        // SAFETY: the root is live, and the table is one of its own.
        let entry = unsafe { entry_at(self.root, table) };
        let may_be_hypertable = has_children(entry)
            && entry.relkind as u8 != pg_sys::RELKIND_PARTITIONED_TABLE
            && has_extension(c"timescaledb");
        match may_be_hypertable {
            true => {
                self.call("unfolded", timeflake_unfolded_wrapper, &[Argument(id, pg_sys::UUIDOID)])
            }
            false => Ok(id),
        }
    }
}

/// A twin must cause no permission error.
fn check_privilege(function: Oid) -> Result<(), Reason> {
    let arguments = [function.into_datum(), "EXECUTE".into_datum()];
    // SAFETY: the function takes an oid and a text, and returns a boolean.
    match unsafe { direct_function_call(pg_sys::has_function_privilege_id, &arguments) } {
        Some(true) => Ok(()),
        _ => Err(Reason::Privilege),
    }
}
