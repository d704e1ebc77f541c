//! The 128-bit value: 48 bits of Unix milliseconds, then 80 random bits.

use crate::error::Error;
use sha2::{Digest, Sha256};
use std::ops::RangeInclusive;

/// The width of the random field.
pub const RANDOM_BITS: u32 = 80;
const RANDOM_MASK: u128 = (1 << RANDOM_BITS) - 1;
/// The last millisecond that fits, in the year 10889.
pub const MAX_UNIX_MS: i64 = (1 << 48) - 1;

/// A timeflake. Every 128-bit value is one, and they order as `uuid`s do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Flake(pub u128);

impl Flake {
    /// All zeros.
    pub const MIN: Self = Self(0);
    /// All ones.
    pub const MAX: Self = Self(u128::MAX);

    /// Joins the two fields, refusing a value that does not fit.
    pub const fn new(unix_ms: i64, random_part: u128) -> Result<Self, Error> {
        if unix_ms < 0 || unix_ms > MAX_UNIX_MS {
            Err(Error::TimeOutOfRange)
        } else if random_part > RANDOM_MASK {
            Err(Error::TooLarge(RANDOM_BITS))
        } else {
            Ok(Self((unix_ms as u128) << RANDOM_BITS | random_part))
        }
    }

    /// The id at `unix_ms` whose random field is the first 10 bytes of this id's SHA-256.
    pub fn derive(self, unix_ms: i64) -> Result<Self, Error> {
        let mut random_part = [0; 16];
        random_part[6..].copy_from_slice(&Sha256::digest(self.to_bytes())[..10]);
        Self::new(unix_ms, u128::from_be_bytes(random_part))
    }

    /// The version 7 UUID at that time whose last 62 bits come from this id's SHA-256. It spends 12
    /// bits on the `micros` into the millisecond, so that rows keep their order.
    pub fn derive_uuidv7(self, unix_ms: i64, micros: u32) -> Result<Self, Error> {
        let digest = Sha256::digest(self.to_bytes());
        let hash = u64::from_be_bytes(*digest.first_chunk().expect("a digest has 32 bytes"));
        let fraction = u128::from(micros * 4096 / 1000);
        Self::new(unix_ms, fraction << 64 | u128::from(hash)).map(Self::into_uuidv7)
    }

    /// The lowest id of that millisecond or a later one, if there is any.
    pub fn first_from(unix_ms: i64) -> Option<Self> {
        Self::new(unix_ms.max(0), 0).ok()
    }

    /// The highest id of that millisecond or an earlier one, if there is any.
    pub fn last_until(unix_ms: i64) -> Option<Self> {
        Self::new(unix_ms.min(MAX_UNIX_MS), RANDOM_MASK).ok()
    }

    /// The ids that decode to more than 100 years after `unix_ms`, as 98% of random ones do. Those
    /// of the last millisecond are left out: they serve as sentinels.
    pub fn timeless(unix_ms: i64) -> RangeInclusive<Self> {
        const CENTURY_MS: i64 = 36_524 * 86_400_000;
        let first = Self::first_from(unix_ms + CENTURY_MS + 1).unwrap_or(Self::MAX);
        first..=Self(u128::MAX - RANDOM_MASK - 1)
    }

    /// The time field.
    pub const fn unix_ms(self) -> i64 {
        (self.0 >> RANDOM_BITS) as i64
    }

    /// The random field.
    pub const fn random_part(self) -> u128 {
        self.0 & RANDOM_MASK
    }

    /// Overwrites six random bits with RFC 9562's version 7 and variant.
    pub const fn into_uuidv7(self) -> Self {
        Self(self.0 & !(0xf << 76 | 0b11 << 62) | 7 << 76 | 0b10 << 62)
    }

    /// Like `into_uuidv7`, but moves the 16 bits after the millisecond out of the way, so that ids
    /// which differ in those keep their order.
    #[inline]
    pub const fn into_ordered_uuidv7(self) -> Self {
        let (first_12, last_4) = (self.0 >> 68 & 0xfff, self.0 >> 64 & 0xf);
        let (unix_ms, random) = (self.0 & !RANDOM_MASK, self.0 & ((1 << 58) - 1));
        Self(unix_ms | first_12 << 64 | last_4 << 58 | random).into_uuidv7()
    }

    /// Reads the bytes of a `uuid`.
    pub const fn from_bytes(bytes: [u8; 16]) -> Self {
        Self(u128::from_be_bytes(bytes))
    }

    /// The bytes of a `uuid`.
    pub const fn to_bytes(self) -> [u8; 16] {
        self.0.to_be_bytes()
    }
}

#[cfg(test)]
mod tests;
