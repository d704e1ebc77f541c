//! Looks for timeless ids in a column's rows, straight in the tables and their indexes.

use super::column::{Ids, share};
use super::elsewhere;
use crate::pg::planner::{comparison::UUID_OPS, versions::begin_index_scan};
use pgrx::pg_sys::{self, AttrNumber, ScanDirection::ForwardScanDirection, TupleTableSlot};
use pgrx::{PgRelation, check_for_interrupts, itemptr::item_pointer_set_all};

const LOCK: pg_sys::LOCKMODE = pg_sys::AccessShareLock as _;

/// With an index on the id, this reads one page of it for each table.
pub unsafe fn any_is_timeless(ids: &Ids) -> bool {
    let mut has_rows_elsewhere = false;
    // SAFETY: the caller's statement is running.
    unsafe {
        for table in open(ids, true) {
            has_rows_elsewhere |= !is_heap(&table.0) && !table.0.is_partitioned_table();
            if Heap::of(ids, table).is_some_and(|heap| heap.any_is_timeless()) {
                return true;
            }
        }
        (has_rows_elsewhere || elsewhere::may_be_compressed(ids)) && elsewhere::any_is_timeless(ids)
    }
}

/// The share of timeless ids in at most so many rows, from pages all over the tables.
pub unsafe fn sample(ids: &Ids, pages: u64, rows: u64) -> f64 {
    // SAFETY: the caller's statement is running.
    unsafe {
        let mut heaps: Vec<_> = open(ids, false).filter_map(|table| Heap::of(ids, table)).collect();
        let all_pages: u64 = heaps.iter().map(|heap| heap.pages).sum();
        let stride = all_pages.div_ceil(pages).max(1);
        let rows_of_each = rows / pages.min(all_pages).max(1);
        // A page at the same place in each stride could be in step with a pattern in the rows.
        let place = |number: u64| number * stride + ((number * 0x9e37_79b9) >> 8) % stride;
        let (mut chosen, mut start, mut answers) = ((0..).map(place).peekable(), 0, Vec::new());
        for heap in &mut heaps {
            while let Some(page) = chosen.next_if(|&page| page < start + heap.pages) {
                answers.extend(heap.in_page(page - start, rows_of_each as usize));
            }
            start += heap.pages;
        }
        share(answers.into_iter().map(|answer| (answer, 1.0)))
    }
}

/// A standby cannot read an unlogged table, nor any session another's temporary one.
unsafe fn open(ids: &Ids, waits: bool) -> impl Iterator<Item = (PgRelation, AttrNumber)> {
    // SAFETY: a table is opened under a lock.
    ids.tables().into_iter().filter_map(move |(table, column)| unsafe {
        match waits {
            true => pg_sys::LockRelationOid(table, LOCK),
            false => pg_sys::ConditionalLockRelationOid(table, LOCK).then_some(())?,
        }
        let exists = pg_sys::get_rel_relkind(table) != 0;
        let opened = exists.then(|| PgRelation::with_lock(table, LOCK));
        pg_sys::UnlockRelationOid(table, LOCK);
        let table = opened?;
        let is_readable = match (*table.rd_rel).relpersistence as u8 {
            pg_sys::RELPERSISTENCE_TEMP => table.rd_islocaltemp,
            kind => kind == pg_sys::RELPERSISTENCE_PERMANENT || !pg_sys::RecoveryInProgress(),
        };
        is_readable.then_some((table, column))
    })
}

fn is_heap(table: &PgRelation) -> bool {
    // SAFETY: gives the address of a constant.
    table.rd_tableam == unsafe { pg_sys::GetHeapamTableAmRoutine() }
}

/// A table that stores its rows as PostgreSQL itself does.
struct Heap<'a> {
    ids: &'a Ids,
    table: PgRelation,
    column: AttrNumber,
    pages: u64,
    /// All rows that anyone can see. Unlike the statement's snapshot, it takes no predicate lock.
    undead: pg_sys::SnapshotData,
}

impl<'a> Heap<'a> {
    unsafe fn of(ids: &'a Ids, (table, column): (PgRelation, AttrNumber)) -> Option<Self> {
        // SAFETY: the table is open.
        is_heap(&table).then(|| unsafe {
            let pages = pg_sys::RelationGetNumberOfBlocksInFork(
                table.as_ptr(),
                pg_sys::ForkNumber::MAIN_FORKNUM,
            )
            .into();
            let undead = pg_sys::SnapshotData {
                snapshot_type: pg_sys::SnapshotType::SNAPSHOT_NON_VACUUMABLE,
                vistest: pg_sys::GlobalVisTestFor(table.as_ptr()),
                ..Default::default()
            };
            Self { ids, table, column, pages, undead }
        })
    }

    unsafe fn any_is_timeless(mut self) -> bool {
        // SAFETY: the table is open.
        unsafe {
            match self.index() {
                Some((index, key)) => self.any_by_index(&index, key),
                None => (0..self.pages).any(|page| self.in_page(page, usize::MAX).contains(&true)),
            }
        }
    }

    /// A btree of all rows, and the column's place in it. A text does not sort as its id does.
    unsafe fn index(&self) -> Option<(PgRelation, usize)> {
        // SAFETY: the index is open, and its arrays have an entry for each key.
        let usable = self.table.indices(LOCK).filter_map(|index| unsafe {
            let (form, partial) = (&*index.rd_index, pg_sys::Anum_pg_index_indpred as i32);
            let keys = form.indkey.values.as_slice(form.indnkeyatts as usize);
            let key = keys.iter().position(|&key| key == self.column)?;
            let is_whole =
                pg_sys::heap_attisnull(index.rd_indextuple, partial, std::ptr::null_mut());
            (form.indisvalid && is_whole && *index.rd_opfamily.add(key) == UUID_OPS)
                .then_some((index, key))
        });
        usable.min_by_key(|&(_, key)| key)
    }

    unsafe fn any_by_index(&mut self, index: &PgRelation, key: usize) -> bool {
        let (mut first, mut limit) =
            (self.ids.timeless.start().to_bytes(), pg_sys::ScanKeyData::default());
        // SAFETY: the relations are open, and the scan ends before its snapshot and its key do.
        unsafe {
            let (at_least, function) =
                (pg_sys::BTGreaterEqualStrategyNumber as _, pg_sys::F_UUID_GE.into());
            pg_sys::ScanKeyInit(
                &mut limit,
                key as i16 + 1,
                at_least,
                function,
                first.as_mut_ptr().into(),
            );
            let scan = begin_index_scan(&self.table, index, &mut self.undead, &mut limit);
            let found = self
                .read(1, true, |slot| pg_sys::index_getnext_slot(scan, ForwardScanDirection, slot));
            pg_sys::index_endscan(scan);
            !found.is_empty()
        }
    }

    unsafe fn in_page(&mut self, page: u64, most: usize) -> Vec<bool> {
        let [mut first, mut last] = [pg_sys::ItemPointerData::default(); 2];
        item_pointer_set_all(&mut first, page as u32, 1);
        item_pointer_set_all(&mut last, page as u32, u16::MAX);
        // SAFETY: the table is open, and the scan ends before its snapshot does.
        unsafe {
            let scan = pg_sys::table_beginscan_tidrange(
                self.table.as_ptr(),
                &mut self.undead,
                &mut first,
                &mut last,
            );
            let found = self.read(most, false, |slot| {
                pg_sys::table_scan_getnextslot_tidrange(scan, ForwardScanDirection, slot)
            });
            pg_sys::table_endscan(scan);
            found
        }
    }

    /// For each id that the statement sees in a scan, whether it is timeless.
    unsafe fn read(
        &self,
        most: usize,
        only_timeless: bool,
        next: impl Fn(*mut TupleTableSlot) -> bool,
    ) -> Vec<bool> {
        let (table, mut answers, mut is_null) = (self.table.as_ptr(), Vec::new(), false);
        // SAFETY: the slot is the table's, and holds a row after each step of the scan.
        unsafe {
            let slot = pg_sys::table_slot_create(table, std::ptr::null_mut());
            while answers.len() < most && next(slot) {
                check_for_interrupts!();
                if pg_sys::table_tuple_satisfies_snapshot(table, slot, self.ids.snapshot) {
                    let value = pg_sys::slot_getattr(slot, self.column.into(), &mut is_null);
                    let answer = (!is_null).then(|| self.ids.is_timeless(value)).flatten();
                    answers.extend(answer.filter(|&answer| answer || !only_timeless));
                }
            }
            pg_sys::ExecDropSingleTupleTableSlot(slot);
        }
        answers
    }
}
