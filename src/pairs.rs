//! Old ids with their new ones, in memory.

use crate::scanner::{self, Spellings, Versions};
use std::collections::TryReserveError;

/// Few pairs need no directory, and more bits than this would leave it outside the processor's cache.
const FEW_PAIRS: usize = 1 << 12;
const DIRECTORY_BITS: u32 = 16;

/// Takes 32 bytes a pair.
#[derive(Default)]
pub struct Pairs {
    pairs: Vec<(u128, u128)>,
    versions: Versions,
    is_sorted: bool,
    /// An UPDATE asks for the same id in its condition and then in its assignment.
    last_found: Option<(u128, u128)>,
    /// Where the old ids with the same leading bits start. It halves the time of a search.
    directory: Vec<usize>,
}

impl Pairs {
    /// Rust's usual answer to a failed allocation would take the server down.
    pub fn add(&mut self, old_id: u128, new_id: u128) -> Result<(), TryReserveError> {
        self.pairs.try_reserve(1)?;
        self.pairs.push((old_id, new_id));
        self.versions = self.versions.with(old_id);
        self.is_sorted = false;
        Ok(())
    }

    pub fn new_id(&mut self, old_id: u128) -> Option<u128> {
        if let Some((_, new_id)) = self.last_found.filter(|pair| pair.0 == old_id) {
            return Some(new_id);
        }
        if !self.is_sorted {
            self.sort();
        }
        let near = match self.directory.get(leading_bits(old_id)..) {
            Some(&[start, end, ..]) => &self.pairs[start..end],
            _ => &self.pairs,
        };
        let pair = near[near.binary_search_by_key(&old_id, |pair| pair.0).ok()?];
        self.last_found = Some(pair);
        Some(pair.1)
    }

    /// Stops at the first old id, and copies nothing.
    pub fn is_any_in(&mut self, text: &[u8]) -> bool {
        Spellings::new(text, self.versions)
            .any(|place| self.new_id(scanner::read(&text[place])).is_some())
    }

    /// As `scanner::replace`.
    pub fn replace(&mut self, text: &[u8], copy: &mut [u8]) -> bool {
        scanner::replace(text, copy, self.versions, |old_id| self.new_id(old_id))
    }

    fn sort(&mut self) {
        self.pairs.sort_unstable();
        self.is_sorted = true;
        if self.pairs.len() > FEW_PAIRS {
            let start = |bits| self.pairs.partition_point(|pair| leading_bits(pair.0) < bits);
            self.directory = (0..=1 << DIRECTORY_BITS).map(start).collect();
        }
    }
}

const fn leading_bits(id: u128) -> usize {
    (id >> (u128::BITS - DIRECTORY_BITS)) as usize
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{collection::btree_map, prelude::*};

    proptest! {
        #![proptest_config(crate::seeded_proptest())]

        #[test]
        fn finds_every_pair_and_no_other(
            random in btree_map(any::<u128>(), any::<u128>(), 0..2 * FEW_PAIRS),
            crowding in prop_oneof![Just(0), 0..100],
        ) {
            let mut expected: std::collections::HashMap<_, _> =
                random.into_iter().map(|(old, new)| (old >> crowding, new)).collect();
            expected.extend([(0, 1), (u128::MAX, 2)]);
            let mut pairs = Pairs::default();
            for (&old, &new) in &expected {
                pairs.add(old, new).unwrap();
            }
            for id in expected.keys().flat_map(|&old| [old, old ^ 1]) {
                prop_assert_eq!(pairs.new_id(id), expected.get(&id).copied());
            }
        }
    }
}
