//! A column of ids in a table and its children, and what their statistics say.

use crate::flake::Flake;
use crate::pg::datum::{Argument, Text};
use crate::pg::planner::{marks::Column, nodes::oids, statistics::Statistics};
use crate::pg::time::floor_ms;
use crate::pg::users_code;
use crate::text::{self, Form};
use pgrx::pg_sys::{self, AttrNumber, BPCHAROID, Datum, Oid, TEXTOID, UUIDOID, VARCHAROID};
use std::ffi::c_char;
use std::ops::RangeInclusive;
use std::ptr::null_mut;

/// Only a running statement makes one, so its table is locked and its snapshot live.
pub struct Ids {
    pub column: Column,
    pub name: *const c_char,
    pub is_text: bool,
    pub timeless: RangeInclusive<Flake>,
    pub snapshot: pg_sys::Snapshot,
}

impl Ids {
    /// None, if the column's type holds no ids.
    pub unsafe fn of(column: Column, snapshot: pg_sys::Snapshot) -> Option<Self> {
        // SAFETY: the caller's statement reads the column.
        unsafe {
            let base_type = pg_sys::getBaseType(pg_sys::get_atttype(column.table, column.number));
            [UUIDOID, TEXTOID, VARCHAROID, BPCHAROID].contains(&base_type).then(|| Self {
                column,
                name: pg_sys::get_attname(column.table, column.number, false),
                is_text: base_type != UUIDOID,
                timeless: Flake::timeless(floor_ms(pg_sys::GetCurrentStatementStartTimestamp())),
                snapshot,
            })
        }
    }

    /// None, if the value is a text that spells no id.
    pub unsafe fn is_timeless(&self, value: Datum) -> Option<bool> {
        // SAFETY: the caller's value is one of the column's.
        let id = match self.is_text {
            true => text::parse(unsafe { Text::read(value) }.0, Form::Any).ok()?,
            false => unsafe { Flake::read(value) },
        };
        Some(self.timeless.contains(&id))
    }

    /// With the column's number in each. Partitions that the plan skips count too, since a table
    /// that is partitioned by its id has all timeless ones in the last.
    pub fn tables(&self) -> Vec<(Oid, AttrNumber)> {
        let Column { table, number, has_children } = self.column;
        if !has_children {
            return vec![(table, number)];
        }
        // SAFETY: the table is locked. A child that has been dropped has no such column.
        unsafe {
            let family =
                oids(users_code::find_all_inheritors(table, pg_sys::NoLock as _, null_mut()));
            family
                .map(|each| (each, pg_sys::get_attnum(each, self.name)))
                .filter(|each| each.1 > 0)
                .collect()
        }
    }

    /// The share of timeless ids. Autovacuum analyzes no partitioned table, only its partitions.
    pub fn share_by_statistics(&self) -> f64 {
        let Column { table, number, has_children } = self.column;
        let mut answers = self.statistics(table, number, has_children);
        if answers.is_empty() && has_children {
            let tables = self.tables().into_iter();
            answers
                .extend(tables.flat_map(|(table, number)| self.statistics(table, number, false)));
        }
        share(answers)
    }

    /// For each id in the statistics, whether it is timeless, and for how many rows it stands.
    fn statistics(&self, table: Oid, number: AttrNumber, inherited: bool) -> Vec<(bool, f64)> {
        use pg_sys::SysCacheIdentifier::{RELOID, STATRELATTINH};
        // SAFETY: the keys are those of each cache, and the statistics those of this column.
        unsafe {
            let found = [
                pg_sys::SearchSysCache1(RELOID as _, table.into()),
                pg_sys::SearchSysCache3(
                    STATRELATTINH as _,
                    table.into(),
                    number.into(),
                    inherited.into(),
                ),
            ];
            let mut answers = Vec::new();
            if let [Some(class), Some(row)] = found.map(|row| row.as_mut()) {
                let rows =
                    (*pg_sys::heap_tuple_get_struct::<pg_sys::FormData_pg_class>(class)).reltuples;
                let values = Statistics::read(row, |value| self.is_timeless(value)).shares();
                answers.extend(values.filter_map(|(answer, share)| {
                    Some((answer?, share * f64::from(rows.max(1.0))))
                }));
            }
            found
                .into_iter()
                .filter(|row| !row.is_null())
                .for_each(|row| pg_sys::ReleaseSysCache(row));
            answers
        }
    }

    /// Those of the table and the column, in the server's encoding.
    pub fn quoted_names(&self) -> [*const c_char; 2] {
        // SAFETY: the table is locked.
        unsafe {
            let schema = pg_sys::get_namespace_name(pg_sys::get_rel_namespace(self.column.table));
            let table =
                pg_sys::quote_qualified_identifier(schema, pg_sys::get_rel_name(self.column.table));
            [table, pg_sys::quote_identifier(self.name)]
        }
    }
}

/// The share of the rows for which the answer is yes. Of no rows, it is not a number.
pub fn share(answers: impl IntoIterator<Item = (bool, f64)>) -> f64 {
    let (mut yes, mut all) = (0.0, 0.0);
    for (answer, rows) in answers {
        yes += if answer { rows } else { 0.0 };
        all += rows;
    }
    yes / all
}
