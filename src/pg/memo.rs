//! The memo: a map's pairs in the backend's memory, which spares a rekey's UPDATEs their joins.

use super::datum::{Edited, Whole};
use super::report::out_of_memory;
use crate::flake::Flake;
use crate::pairs::Pairs;
use pgrx::PgMemoryContexts;
use pgrx::prelude::*;
use std::cell::RefCell;

thread_local! {
    static MEMO: RefCell<Option<Pairs>> = const { RefCell::new(None) };
}

/// Frees the memo when its transaction ends, or its subtransaction fails.
struct Lease;

impl Drop for Lease {
    fn drop(&mut self) {
        MEMO.set(None);
    }
}

/// Without a memo, an UPDATE must fail. It would otherwise pass over every row.
fn with_memo<T>(work: impl FnOnce(&mut Pairs) -> T) -> T {
    MEMO.with_borrow_mut(|memo| memo.as_mut().map(work)).unwrap_or_else(|| {
        ereport!(
            ERROR,
            PgSqlErrorCode::ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
            "the statements of a rekey must all run, in one transaction"
        );
    })
}

#[pg_extern(sql = false)]
fn timeflake_open_memo() {
    PgMemoryContexts::CurTransactionContext.leak_and_drop_on_delete(Lease);
    MEMO.set(Some(Pairs::default()));
}

#[pg_extern(sql = false)]
fn timeflake_close_memo() {
    MEMO.set(None);
}

#[pg_extern(sql = false)]
fn timeflake_memorize(old_id: Flake, new_id: Flake) -> bool {
    with_memo(|pairs| pairs.add(old_id.0, new_id.0)).unwrap_or_else(|_| out_of_memory());
    true
}

#[pg_extern(sql = false)]
fn timeflake_recall(old_id: Flake) -> Option<Flake> {
    with_memo(|pairs| pairs.new_id(old_id.0)).map(Flake)
}

#[pg_extern(sql = false)]
fn timeflake_recalls_any_in(value: Whole<'_>) -> bool {
    with_memo(|pairs| pairs.is_any_in(value.0))
}

#[pg_extern(sql = false)]
fn timeflake_recall_in(value: Whole<'_>) -> Option<Edited> {
    let mut has_changed = false;
    let copy = value.edited(|copy| has_changed = with_memo(|pairs| pairs.replace(value.0, copy)));
    has_changed.then_some(copy)
}
