//! The SQL layer: thin wrappers over the plain Rust modules.
//!
//! `sql/extension/` declares these functions, each as strict. `pg_upgrade` needs every symbol
//! that an installed release names.

mod convert;
mod datum;
mod fast_path;
mod generate;
mod inspect;
mod limits;
mod memo;
pub mod planner;
mod report;
mod scan;
mod support;
mod time;
pub mod timeless;
mod users_code;

#[cfg(any(test, feature = "pg_test"))]
mod tests;
