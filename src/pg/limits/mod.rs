//! Arithmetic that turns a bound on a time, or on an expression around one, into a limit on ids.
//!
//! The planner puts calls of these functions into plans. None raises an error, whatever it is given.

pub mod bounds;
pub mod cuts;
pub mod zone;
