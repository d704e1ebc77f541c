//! Arithmetic that turns a bound on a time, or on an expression around one, into a limit on ids.

pub mod bounds;
pub mod cuts;
pub mod zone;
