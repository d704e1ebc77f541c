use super::*;
use std::io::{Read, Write};

const START_MS: i64 = 1_735_689_600_000;

/// A clock that the test sets, and seeds that count up.
struct Scripted {
    now: Moment,
    seeds: u64,
    has_entropy: bool,
}

impl Source for Scripted {
    fn now(&mut self) -> Moment {
        self.now
    }

    fn seed(&mut self) -> Option<StdRng> {
        self.seeds += 1;
        self.has_entropy.then(|| StdRng::seed_from_u64(self.seeds))
    }
}

fn generator_at(unix_ms: i64, nanos: u32) -> Generator<Scripted> {
    Generator::new(Scripted { now: Moment { unix_ms, nanos }, seeds: 0, has_entropy: true })
}

#[test]
fn seeds_lazily_and_again_after_a_second_either_way() {
    let mut generator = generator_at(START_MS, 0);
    assert_eq!(generator.source.seeds, 0);
    for (offset_ms, seeds) in [(0, 1), (999, 1), (1000, 2), (1, 2), (0, 3)] {
        generator.source.now.unix_ms = START_MS + offset_ms;
        assert_eq!(generator.now().unwrap().unix_ms(), START_MS + offset_ms);
        assert_eq!(generator.source.seeds, seeds);
    }
}

#[test]
fn a_backfill_reseeds_by_the_clock_not_by_its_argument() {
    let mut generator = generator_at(START_MS, 0);
    assert_eq!(generator.at(0).unwrap().unix_ms(), 0);
    assert_eq!(generator.at(MAX_UNIX_MS).unwrap().unix_ms(), MAX_UNIX_MS);
    assert_eq!(generator.source.seeds, 1);
    generator.source.now.unix_ms = -5;
    assert_eq!(generator.at(0).unwrap().unix_ms(), 0);
    assert_eq!(generator.source.seeds, 2);
}

#[test]
fn a_failed_seeding_never_falls_back_on_the_old_stream() {
    let mut generator = generator_at(START_MS, 0);
    generator.now().unwrap();
    generator.source.has_entropy = false;
    for unix_ms in [START_MS + 1000, START_MS] {
        generator.source.now.unix_ms = unix_ms;
        assert_eq!(generator.now(), Err(Error::NoSeed));
        assert_eq!(generator.monotonic(), Err(Error::NoSeed));
    }
    generator.source.has_entropy = true;
    assert!(generator.now().is_ok());
}

#[test]
fn a_forked_child_leaves_its_parents_stream() {
    assert_parted_by_fork(Generator::now);
    assert_parted_by_fork(Generator::monotonic);
    assert_parted_by_fork(|generator| generator.monotonic().map(Flake::into_ordered_uuidv7));
}

fn assert_parted_by_fork(make: fn(&mut Generator<Scripted>) -> Result<Flake, Error>) {
    let mut generator = generator_at(START_MS, 0);
    make(&mut generator).unwrap();
    let (mut reader, mut writer) = std::io::pipe().unwrap();
    // SAFETY: the child only makes an id, writes it and exits.
    let child = unsafe { libc::fork() };
    assert!(child >= 0);
    let next = make(&mut generator).unwrap().to_bytes();
    if child == 0 {
        std::process::exit(writer.write_all(&next).is_err().into());
    }
    drop(writer);
    let mut childs_next = [0; 16];
    reader.read_exact(&mut childs_next).unwrap();
    // SAFETY: the status may be null.
    assert_eq!(unsafe { libc::waitpid(child, std::ptr::null_mut(), 0) }, child);
    assert_ne!(childs_next, next);
}

#[test]
fn a_clock_out_of_range_is_an_error() {
    for unix_ms in [i64::MIN, -1, MAX_UNIX_MS + 1] {
        assert_eq!(generator_at(unix_ms, 0).now(), Err(Error::ClockOutOfRange));
        assert_eq!(generator_at(unix_ms, 0).monotonic(), Err(Error::ClockOutOfRange));
    }
}

#[test]
fn monotonic_scales_the_fraction_and_carries_into_the_millisecond() {
    let tick = |id: Result<Flake, Error>| (id.unwrap().0 >> 64) as i64 - (START_MS << 16);
    assert_eq!(tick(generator_at(START_MS, 500_000).monotonic()), 0x8000);
    let mut generator = generator_at(START_MS, 999_999);
    assert_eq!(tick(generator.monotonic()), 0xffff);
    assert_eq!(tick(generator.monotonic()), 0x1_0000);
    generator.source.now.unix_ms -= 3_600_000;
    assert_eq!(tick(generator.monotonic()), 0x1_0001);
}

#[test]
fn monotonic_stops_rather_than_wraps() {
    let mut generator = generator_at(MAX_UNIX_MS, 999_999);
    assert_eq!(generator.monotonic().unwrap().0 >> 64, u64::MAX.into());
    assert_eq!(generator.monotonic(), Err(Error::ClockOutOfRange));
}

#[test]
fn each_byte_of_the_stream_goes_into_one_id() {
    let mut generator = generator_at(START_MS, 0);
    let mut stream = [[0; RANDOM_BYTES]; 3 * POOL_SIZE];
    StdRng::seed_from_u64(1).fill_bytes(stream.as_flattened_mut());
    for bytes in stream {
        assert_eq!(generator.now().unwrap().0.to_le_bytes()[..RANDOM_BYTES], bytes);
    }
}
