//! The support function of every SQL function that reads an id's time.

use super::fast_path::fast_function;
use super::planner::{marks, nodes::downcast};
use super::retention;
use pgrx::pg_sys::{Node, NodeTag::T_SupportRequestSimplify, SupportRequestSimplify};

fast_function! {
    /// Answers no request. The planner calls it while folding constants, which loads the library
    /// in time for the hooks to see even a connection's first statement.
    info = pg_finfo_timeflake_support_wrapper;
    fn timeflake_support_wrapper(request: *mut Node) -> i64 {
        // SAFETY: the request is live, and its root is live or null.
        unsafe {
            if let Some(request) = downcast::<SupportRequestSimplify>(request, T_SupportRequestSimplify)
                && !request.root.is_null()
            {
                marks::note_a_time(request.root);
                retention::note_columns(request.root, (*request.fcall).funcid);
            }
        }
        0
    }
}
