//! Old ids with their new ones, in memory.

use crate::scanner::{self, Versions};
use std::collections::TryReserveError;

/// Takes 32 bytes a pair.
#[derive(Default)]
pub struct Pairs {
    by_old_id: Vec<(u128, u128)>,
    versions: Versions,
    is_unsorted: bool,
}

impl Pairs {
    /// Rust's usual answer to a failed allocation would take the server down.
    pub fn add(&mut self, old_id: u128, new_id: u128) -> Result<(), TryReserveError> {
        self.by_old_id.try_reserve(1)?;
        self.is_unsorted |= self.by_old_id.last().is_some_and(|last| last.0 > old_id);
        self.by_old_id.push((old_id, new_id));
        self.versions = self.versions.with(old_id);
        Ok(())
    }

    pub fn new_id(&mut self, old_id: u128) -> Option<u128> {
        if std::mem::take(&mut self.is_unsorted) {
            self.by_old_id.sort_unstable();
        }
        let place = self.by_old_id.binary_search_by_key(&old_id, |pair| pair.0).ok()?;
        Some(self.by_old_id[place].1)
    }

    /// As `scanner::replace`.
    pub fn replace(&mut self, text: &[u8], copy: &mut [u8]) -> bool {
        scanner::replace(text, copy, self.versions, |old_id| self.new_id(old_id))
    }
}
