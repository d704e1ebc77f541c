//! Hides an id's time under a key, with the same result as uuidv47.

use crate::error::Error;
use crate::flake::{Flake, RANDOM_BITS};
use siphasher::sip::SipHasher24;

/// Turns version 7 into 4, and 4 into 7. Setting the version would lose bits of a plain timeflake.
const VERSION_SWAP: u128 = 0x3 << 76;

/// A key for SipHash. It has no `Debug`, so that no message can show it.
#[derive(Clone, Copy)]
pub struct Key([u8; 16]);

impl Key {
    /// Refuses any length but 16.
    #[inline]
    pub fn new(bytes: &[u8]) -> Result<Self, Error> {
        bytes.try_into().map(Self).map_err(|_| Error::BadKey)
    }

    /// The id with its time hidden. It also reveals one, since it changes none of the bits that it hashes.
    #[inline]
    pub fn conceal(self, id: Flake) -> Flake {
        let mut bytes = id.to_bytes();
        bytes[6] &= 0x0f;
        bytes[8] &= 0x3f;
        let hash = SipHasher24::new_with_key(&self.0).hash(&bytes[6..]);
        Flake(id.0 ^ u128::from(hash) << RANDOM_BITS ^ VERSION_SWAP)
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
            let key = Key(key);
            prop_assert_ne!(key.conceal(id).unix_ms(), id.unix_ms());
            prop_assert_eq!(key.conceal(key.conceal(id)), id);
        }
    }
}
