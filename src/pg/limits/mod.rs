//! Turns a bound on a time, on an expression around one, or a public form into a limit on ids.
//!
//! The planner puts calls of these functions into plans. None raises an error, whatever it is given,
//! but for the two in `forms.rs` that check a key and a prefix.

pub mod bounds;
pub mod cuts;
pub mod forms;
pub mod zone;
