//! Time-ordered 128-bit ids for PostgreSQL, stored in its `uuid` type.
//!
//! All modules but `pg` are plain Rust. That one exposes them to SQL.

mod calendar;
mod conceal;
mod error;
mod flake;
mod generator;
mod pairs;
mod pasted;
mod pg;
mod scanner;
mod text;
mod typeid;

use pgrx::prelude::*;

pg_module_magic!(name, version);

/// Seeds nothing: when preloaded, this runs in the process that every backend is forked from.
#[pg_guard]
pub extern "C-unwind" fn _PG_init() {
    pg::planner::install();
    pg::timeless::install();
    // SAFETY: takes any name. It must follow the settings, since it removes unknown ones.
    #[cfg(not(feature = "pg14"))]
    unsafe {
        pg_sys::MarkGUCPrefixReserved(c"timeflake".as_ptr());
    }
}

// Written by build.rs from the sources in sql/, which declare every function.
extension_sql_file!("../sql/timeflake.sql", bootstrap);

/// A fixed seed makes every run try the same cases; `PROPTEST_CASES` asks for more.
#[cfg(test)]
fn seeded_proptest() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}

/// The settings that `cargo pgrx test` asks for.
#[cfg(test)]
pub mod pg_test {
    pub fn setup(_options: Vec<&str>) {}

    pub fn postgresql_conf_options() -> Vec<&'static str> {
        vec!["fsync = off"]
    }
}
