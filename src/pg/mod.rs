//! The SQL layer: thin wrappers over the plain Rust modules.
//!
//! `sql/extension/` declares these functions, each as strict. Their symbols, which end in
//! `_wrapper`, must never change: `pg_upgrade` carries them over.

mod convert;
mod datum;
mod fast_path;
mod generate;
mod inspect;
pub mod planner;
mod report;
mod time;

#[cfg(any(test, feature = "pg_test"))]
mod tests;
