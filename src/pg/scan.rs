//! The SQL functions through which the migration finds and replaces ids inside text.

use super::datum::{Edited, Whole};
use super::report::out_of_memory;
use crate::flake::Flake;
use crate::pairs::Pairs;
use crate::scanner::{self, Spellings, Surroundings, Versions};
use pgrx::prelude::*;

#[pg_extern(sql = false)]
fn timeflake_may_hold_ids(value: Whole<'_>) -> bool {
    Spellings::new(value.0, Versions::ALL).next().is_some()
}

#[pg_extern(sql = false)]
fn timeflake_uuid_version(id: Flake) -> Option<i32> {
    let uuid = uuid::Uuid::from_u128(id.0);
    (uuid.get_variant() == uuid::Variant::RFC4122).then(|| uuid.get_version_num() as i32)
}

#[pg_extern(sql = false)]
fn timeflake_ids_in<'a>(value: Whole<'a>, versions: i32) -> SetOfIterator<'a, Flake> {
    let places = Spellings::new(value.0, Versions(versions as u16));
    SetOfIterator::new(places.map(move |place| Flake(scanner::read(&value.0[place]))))
}

#[pg_extern(sql = false)]
fn timeflake_spellings_in<'a>(
    value: Whole<'a>,
    versions: i32,
) -> TableIterator<
    'a,
    (name!(id, pgrx::Uuid), name!(is_grouped, bool), name!(is_cut, bool), name!(is_quoted, bool)),
> {
    TableIterator::new(Spellings::new(value.0, Versions(versions as u16)).map(move |place| {
        let around = Surroundings::of(value.0, &place);
        let id = pgrx::Uuid::from_bytes(scanner::read(&value.0[place]).to_be_bytes());
        (id, around.is_grouped, around.is_cut, around.is_quoted)
    }))
}

#[pg_extern(sql = false)]
fn timeflake_replace_ids(
    value: Whole<'_>,
    old_ids: Array<'_, pgrx::Uuid>,
    new_ids: Array<'_, pgrx::Uuid>,
) -> Edited {
    let mut pairs = Pairs::default();
    let number = |id: pgrx::Uuid| u128::from_be_bytes(*id.as_bytes());
    for (old, new) in old_ids.iter().zip(new_ids.iter()).filter_map(|(old, new)| old.zip(new)) {
        pairs.add(number(old), number(new)).unwrap_or_else(|_| out_of_memory());
    }
    value.edited(|copy| _ = pairs.replace(value.0, copy))
}
