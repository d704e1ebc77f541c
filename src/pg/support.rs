//! The support function of every SQL function that reads an id's time.
//!
//! The planner calls it while folding constants, which loads the library in time for the hooks to
//! see even a connection's first statement.

use super::planner::marks::{self, Catalog, READS_A_TIME};
use super::planner::nodes::{downcast, new_node};
use super::users_code;
use pgrx::pg_sys::{self, Datum, FuncExpr, FunctionCallInfo, Node, NodeTag::*, OpExpr};
use std::ptr::null_mut;

macro_rules! support_function {
    ($name:ident, $info:ident, $catalog:expr) => {
        #[unsafe(no_mangle)]
        unsafe extern "C-unwind" fn $name(call: FunctionCallInfo) -> Datum {
            // SAFETY: the planner passes one request.
            unsafe {
                users_code::guard(|| {
                    answer((*(*call).args.as_ptr()).value.cast_mut_ptr(), $catalog)
                })
            }
        }

        #[unsafe(no_mangle)]
        extern "C" fn $info() -> &'static pg_sys::Pg_finfo_record {
            &pg_sys::Pg_finfo_record { api_version: 1 }
        }
    };
}
support_function!(
    timeflake_time_support_wrapper,
    pg_finfo_timeflake_time_support_wrapper,
    Catalog::Current
);
support_function!(
    timeflake_support_wrapper,
    pg_finfo_timeflake_support_wrapper,
    Catalog::NotUpdated
);

/// Marks the statement, and gives the planner the call back with a mark of its own.
unsafe fn answer(request: *mut Node, catalog: Catalog) -> Datum {
    // SAFETY: the request is live, and its root is live or null.
    unsafe {
        let request = downcast::<pg_sys::SupportRequestSimplify>(request, T_SupportRequestSimplify);
        let Some(request) = request.filter(|request| !request.root.is_null()) else {
            return Datum::null();
        };
        marks::note_a_time(request.root, catalog);
        let call = new_node(FuncExpr { location: READS_A_TIME, ..*request.fcall });
        if (*call).funcresulttype != pg_sys::BOOLOID {
            return call.into();
        }

        // Inlining would leave no trace of `timeflake_since`, so it is done here. Without a root,
        // it does not come back to us.
        pg_sys::record_plan_function_dependency(request.root, (*call).funcid);
        let inlined = users_code::eval_const_expressions(null_mut(), call.cast());
        if let Some(comparison) = downcast::<OpExpr>(inlined, T_OpExpr) {
            comparison.location = READS_A_TIME;
        }
        inlined.into()
    }
}
