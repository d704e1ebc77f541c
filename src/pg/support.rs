//! The support functions of the SQL functions that read an id's time, or give it a public form.
//!
//! The planner calls them while folding constants, which loads the library in time for the hooks to
//! see even a connection's first statement.

use super::planner::marks::{self, READS_A_TIME, Reads};
use super::planner::nodes::{downcast, has_extension, new_node};
use super::users_code;
use pgrx::pg_sys::{
    self, Datum, FuncExpr, FunctionCallInfo, Node, NodeTag::*, OpExpr, PlannerInfo,
    SupportRequestSimplify,
};

macro_rules! support_function {
    ($name:ident, $info:ident, $answer:expr) => {
        #[unsafe(no_mangle)]
        unsafe extern "C-unwind" fn $name(call: FunctionCallInfo) -> Datum {
            // SAFETY: the planner passes one request.
            unsafe {
                let request = (*(*call).args.as_ptr()).value.cast_mut_ptr();
                let request = downcast::<SupportRequestSimplify>(request, T_SupportRequestSimplify);
                request.map_or(Datum::null(), |request| users_code::guard(|| $answer(request)))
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
    |request| for_a_time(request, Reads::Time)
);
support_function!(timeflake_support_wrapper, pg_finfo_timeflake_support_wrapper, |request| {
    for_a_time(request, Reads::TimeBeforeUpdate)
});
support_function!(
    timeflake_form_support_wrapper,
    pg_finfo_timeflake_form_support_wrapper,
    for_a_form
);

/// Marks the statement, and leaves the call as it is.
unsafe fn for_a_form(request: &SupportRequestSimplify) -> Datum {
    // SAFETY: the request's root is live or null.
    unsafe {
        if let Some(root) = request.root.as_ref().filter(|root| !root.parse.is_null()) {
            marks::mark(root, Reads::PublicForm);
        }
    }
    Datum::null()
}

/// Marks the statement, and gives the planner the call back with a mark of its own.
unsafe fn for_a_time(request: &SupportRequestSimplify, reads: Reads) -> Datum {
    let &SupportRequestSimplify { root, fcall, .. } = request;
    // SAFETY: the request's call is live, and its root is live or null.
    unsafe {
        let call = || new_node(FuncExpr { location: READS_A_TIME, ..*fcall });
        let is_condition = (*fcall).funcresulttype == pg_sys::BOOLOID;
        match root.as_ref() {
            // Citus simplifies what it sends to a shard, which must see the call to check it.
            None if is_condition && has_extension(c"citus") => call().into(),
            Some(root) if !root.parse.is_null() => {
                marks::mark(root, reads);
                if is_condition { inlined(root, call()).into() } else { call().into() }
            }
            _ => Datum::null(),
        }
    }
}

/// Inlining would leave no trace of `timeflake_since`, so it is done here. Under a root without a
/// query, the call does not come back for a mark.
unsafe fn inlined(root: &PlannerInfo, call: *mut FuncExpr) -> *mut Node {
    let mut bare = PlannerInfo { type_: T_PlannerInfo, glob: root.glob, ..Default::default() };
    // SAFETY: the caller's pointers are live. PostgreSQL simplifies lone expressions under such a root.
    unsafe {
        let inlined = users_code::eval_const_expressions(&mut bare, call.cast());
        if let Some(comparison) = downcast::<OpExpr>(inlined, T_OpExpr) {
            comparison.location = READS_A_TIME;
        }
        inlined
    }
}
