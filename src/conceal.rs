//! Hides an id's time under a key, with the same result as uuidv47.

use crate::error::Error;
use crate::flake::{Flake, RANDOM_BITS};
use siphasher::sip::SipHasher24;
use std::hash::Hasher;

/// Turns version 7 into 4, and 4 into 7. Setting the version would lose bits of a plain timeflake.
const VERSION_SWAP: u128 = 0x3 << 76;
/// The random field, without the bits of a UUID's version and variant.
const HASHED_BITS: u128 = 0x0fff_3fff_ffff_ffff_ffff;

/// A key for SipHash. It has no `Debug`, so that no message can show it.
#[derive(Clone, Copy)]
pub struct Key<'a>(&'a [u8; 16]);

impl<'a> Key<'a> {
    /// Refuses any length but 16.
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Result<Self, Error> {
        bytes.try_into().map(Self).map_err(|_| Error::BadKey)
    }

    /// The id with its time hidden. It also reveals one, since it changes none of the bits that it hashes.
    #[inline(always)]
    pub fn conceal(self, id: Flake) -> Flake {
        // As two numbers, the 10 bytes stay in registers. A hasher takes each in the machine's byte order.
        let message = id.0 & HASHED_BITS;
        let mut hasher = SipHasher24::new_with_key(self.0);
        hasher.write_u64(((message >> 16) as u64).to_be());
        hasher.write_u16((message as u16).to_be());
        Flake(id.0 ^ u128::from(hasher.finish()) << RANDOM_BITS ^ VERSION_SWAP)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded_proptest())]

        #[test]
        fn any_bits_come_back(id in any::<u128>().prop_map(Flake), key: [u8; 16]) {
            let key = Key(&key);
            prop_assert_ne!(key.conceal(id).unix_ms(), id.unix_ms());
            prop_assert_eq!(key.conceal(key.conceal(id)), id);
        }
    }
}
