//! Calls into PostgreSQL that can run the user's functions, whose errors must arrive as they are.
//!
//! pgrx catches an error and raises a copy, which lacks its context and any SQLSTATE that pgrx does
//! not know. Here the error stays with PostgreSQL while our frames unwind, and is then thrown on.

use pgrx::pg_sys;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// Declares PostgreSQL's functions for use within `guard`. `pg_sys` lacks the last two.
macro_rules! keeping_errors {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $output:ty;)*) => {$(
        #[allow(non_snake_case)]
        pub unsafe fn $name($($argument: $type),*) -> $output {
            unsafe extern "C-unwind" {
                fn $name($($argument: $type),*) -> $output;
            }
            // SAFETY: as for the function itself.
            unsafe { call(|| $name($($argument),*)) }
        }
    )*};
}

keeping_errors! {
    fn clauselist_selectivity(
        root: *mut pg_sys::PlannerInfo,
        clauses: *mut pg_sys::List,
        table: i32,
        join_type: pg_sys::JoinType::Type,
        join: *mut pg_sys::SpecialJoinInfo
    ) -> f64;
    fn create_index_paths(root: *mut pg_sys::PlannerInfo, rel: *mut pg_sys::RelOptInfo) -> ();
    fn estimate_expression_value(
        root: *mut pg_sys::PlannerInfo,
        node: *mut pg_sys::Node
    ) -> *mut pg_sys::Node;
    fn eval_const_expressions(
        root: *mut pg_sys::PlannerInfo,
        node: *mut pg_sys::Node
    ) -> *mut pg_sys::Node;
    fn SPI_execute(query: *const std::ffi::c_char, is_read_only: bool, rows: i64) -> i32;
    fn ThrowErrorData(error: *mut pg_sys::ErrorData) -> ();
    fn find_all_inheritors(
        table: pg_sys::Oid,
        lock: pg_sys::LOCKMODE,
        parents: *mut *mut pg_sys::List
    ) -> *mut pg_sys::List;
    fn SS_process_sublinks(
        root: *mut pg_sys::PlannerInfo,
        node: *mut pg_sys::Node,
        is_condition: bool
    ) -> *mut pg_sys::Node;
}

/// What our frames unwind with while PostgreSQL holds an error.
struct PendingError;

/// `PG_TRY` around a closure that owns nothing.
unsafe fn call<T>(function: impl FnOnce() -> T) -> T {
    let mut result = None;
    // SAFETY: a backend has one thread. After a jump, these three are put back as `PG_CATCH` does.
    unsafe {
        let memory = pg_sys::CurrentMemoryContext;
        let (handler, context) = (pg_sys::PG_exception_stack, pg_sys::error_context_stack);
        cee_scape::call_with_sigsetjmp(false, |own_handler| {
            pg_sys::PG_exception_stack = std::ptr::from_ref(own_handler).cast_mut().cast();
            result = Some(function());
            0
        });
        (pg_sys::PG_exception_stack, pg_sys::error_context_stack) = (handler, context);
        pg_sys::CurrentMemoryContext = memory;
    }
    result.unwrap_or_else(|| resume_unwind(Box::new(PendingError)))
}

/// Takes the place of `#[pg_guard]` for a body that calls the functions above.
///
/// # Safety
/// The caller was called by PostgreSQL and owns nothing with a destructor.
pub unsafe fn guard<T>(body: impl FnOnce() -> T) -> T {
    unsafe extern "C-unwind" {
        fn pg_re_throw() -> !;
    }
    // SAFETY: by either jump, the body and the payload are gone.
    unsafe {
        match catch_unwind(AssertUnwindSafe(body)).map_err(|panic| panic.downcast::<PendingError>())
        {
            Ok(result) => return result,
            Err(Ok(pending)) => drop(pending),
            Err(Err(panic)) => pg_sys::panic::pgrx_extern_c_guard(|| resume_unwind(panic)),
        }
        pg_re_throw()
    }
}
