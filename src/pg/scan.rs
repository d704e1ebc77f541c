//! The SQL functions through which the migration finds and replaces ids inside text.

use super::datum::{Edited, Whole};
use crate::flake::Flake;
use crate::scanner::{self, Spellings, Versions};
use pgrx::prelude::*;

#[pg_extern(sql = false)]
fn timeflake_may_hold_ids(value: Whole<'_>) -> bool {
    Spellings::new(value.0, Versions::ALL).next().is_some()
}

#[pg_extern(sql = false)]
fn timeflake_ids_in<'a>(value: Whole<'a>, versions: i32) -> SetOfIterator<'a, Flake> {
    let places = Spellings::new(value.0, Versions(versions as u16));
    SetOfIterator::new(places.map(move |place| Flake(scanner::read(&value.0[place]))))
}

#[pg_extern(sql = false)]
fn timeflake_replace_ids(
    value: Whole<'_>,
    old_ids: Array<'_, pgrx::Uuid>,
    new_ids: Array<'_, pgrx::Uuid>,
) -> Edited {
    let mut pairs = Vec::new();
    // Rust's usual answer to a failed allocation would take the server down.
    if pairs.try_reserve_exact(old_ids.len()).is_err() {
        ereport!(ERROR, PgSqlErrorCode::ERRCODE_OUT_OF_MEMORY, "out of memory");
    }
    let number = |id: Option<pgrx::Uuid>| id.map(|id| u128::from_be_bytes(*id.as_bytes()));
    pairs.extend(
        old_ids.iter().zip(new_ids.iter()).filter_map(|(old, new)| number(old).zip(number(new))),
    );
    pairs.sort_unstable();
    value.edited(|copy| scanner::replace(value.0, copy, &pairs))
}
