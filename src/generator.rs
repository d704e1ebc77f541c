//! Makes ids from a clock and a cryptographic random stream.

use crate::error::Error;
use crate::flake::{Flake, MAX_UNIX_MS, RANDOM_BITS};
use rand::rngs::{StdRng, SysRng};
use rand::{Rng, SeedableRng};
use rustix::time::{ClockId, clock_gettime};

/// Clones of a VM snapshot share a stream until the clock has moved this far.
const RESEED_AFTER_MS: u64 = 1000;
const RANDOM_BYTES: usize = RANDOM_BITS as usize / 8;
const POOL_SIZE: usize = 128;
const NANOS_PER_MS: u32 = 1_000_000;

/// A reading of the clock.
#[derive(Clone, Copy)]
pub struct Moment {
    /// Milliseconds since 1970, negative before it.
    pub unix_ms: i64,
    /// Nanoseconds into that millisecond.
    pub nanos: u32,
}

/// Where a generator gets its time and its seeds.
pub trait Source {
    /// The current time.
    fn now(&mut self) -> Moment;
    /// A freshly seeded stream, if one can be had.
    fn seed(&mut self) -> Option<StdRng>;
}

/// The operating system's clock and entropy.
pub struct System;

impl Source for System {
    #[inline(always)]
    fn now(&mut self) -> Moment {
        // SystemTime reads the same clock, but its arithmetic is not inlined.
        let now = clock_gettime(ClockId::Realtime);
        let (ms, nanos) = (now.tv_nsec as u32 / NANOS_PER_MS, now.tv_nsec as u32 % NANOS_PER_MS);
        // The kernel counts nanoseconds in 64 bits, so milliseconds cannot overflow.
        Moment { unix_ms: now.tv_sec * 1000 + i64::from(ms), nanos }
    }

    fn seed(&mut self) -> Option<StdRng> {
        StdRng::try_from_rng(&mut SysRng).ok()
    }
}

struct Stream {
    rng: StdRng,
    /// The random parts of the next ids. Drawing many at once is quicker.
    pool: [[u8; RANDOM_BYTES]; POOL_SIZE],
    used: usize,
    seeded_at_ms: i64,
    fork_guard: forkguard::atfork::Guard,
}

impl Stream {
    #[inline(always)]
    fn random_part(&mut self) -> u128 {
        if self.used >= POOL_SIZE {
            self.refill();
            self.used = 0;
        }
        let mut bytes = [0; 16];
        bytes[..RANDOM_BYTES].copy_from_slice(&self.pool[self.used]);
        self.used += 1;
        u128::from_le_bytes(bytes)
    }

    #[cold]
    fn refill(&mut self) {
        self.rng.fill_bytes(self.pool.as_flattened_mut());
    }
}

/// One process's generator. It is seeded on first use.
pub struct Generator<S> {
    source: S,
    stream: Option<Stream>,
    /// The top 64 bits of the latest monotonic id.
    last_tick: Option<u64>,
}

impl<S: Source> Generator<S> {
    /// An unseeded generator.
    pub const fn new(source: S) -> Self {
        Self { source, stream: None, last_tick: None }
    }

    /// The clock's millisecond and 80 random bits.
    #[inline(always)]
    pub fn now(&mut self) -> Result<Flake, Error> {
        let now = self.source.now();
        Flake::new(now.unix_ms, self.random_part(now)?).or(Err(Error::ClockOutOfRange))
    }

    /// The given millisecond and 80 random bits.
    pub fn at(&mut self, unix_ms: i64) -> Result<Flake, Error> {
        let now = self.source.now();
        Flake::new(unix_ms, self.random_part(now)?)
    }

    /// An id above every earlier one from this method: the clock in 65,536ths of a millisecond,
    /// raised where it would not rise, and 64 random bits.
    #[inline(always)]
    pub fn monotonic(&mut self) -> Result<Flake, Error> {
        let now = self.source.now();
        if !(0..=MAX_UNIX_MS).contains(&now.unix_ms) {
            return Err(Error::ClockOutOfRange);
        }
        let fraction = (u64::from(now.nanos) << 16) / u64::from(NANOS_PER_MS);
        let mut tick = (now.unix_ms as u64) << 16 | fraction;
        if let Some(last) = self.last_tick {
            tick = tick.max(last.checked_add(1).ok_or(Error::ClockOutOfRange)?);
        }
        let random = self.random_part(now)? as u64;
        self.last_tick = Some(tick);
        Ok(Flake(u128::from(tick) << 64 | u128::from(random)))
    }

    #[inline(always)]
    fn random_part(&mut self, now: Moment) -> Result<u128, Error> {
        let is_fresh = self.stream.as_mut().is_some_and(|stream| {
            !stream.fork_guard.detected_fork()
                && now.unix_ms.abs_diff(stream.seeded_at_ms) < RESEED_AFTER_MS
        });
        if !is_fresh {
            self.reseed(now);
        }
        self.stream.as_mut().map(Stream::random_part).ok_or(Error::NoSeed)
    }

    /// A failure leaves no stream, so a stale one is never used again.
    #[cold]
    fn reseed(&mut self, now: Moment) {
        let parts = self.source.seed().zip(forkguard::atfork::Guard::try_new().ok());
        self.stream = parts.map(|(rng, fork_guard)| Stream {
            rng,
            pool: [[0; _]; _],
            used: POOL_SIZE,
            seeded_at_ms: now.unix_ms,
            fork_guard,
        });
    }
}

#[cfg(test)]
mod tests;
