use super::*;
use proptest::prelude::*;

#[test]
fn fields_must_fit() {
    assert_eq!(Flake::new(0, 0), Ok(Flake::MIN));
    assert_eq!(Flake::new(MAX_UNIX_MS, RANDOM_MASK), Ok(Flake::MAX));
    assert_eq!(Flake::new(-1, 0), Err(Error::TimeOutOfRange));
    assert_eq!(Flake::new(MAX_UNIX_MS + 1, 0), Err(Error::TimeOutOfRange));
    assert_eq!(Flake::new(0, RANDOM_MASK + 1), Err(Error::TooLarge(80)));
}

#[test]
fn bounds_exist_only_where_ids_do() {
    assert_eq!(Flake::first_from(i64::MIN), Some(Flake::MIN));
    assert_eq!(Flake::first_from(MAX_UNIX_MS + 1), None);
    assert_eq!(Flake::last_until(-1), None);
    assert_eq!(Flake::last_until(i64::MAX), Some(Flake::MAX));
}

#[test]
fn derive_takes_the_start_of_sha256() {
    // head -c 16 /dev/zero | sha256sum
    assert_eq!(Flake::MIN.derive(1), Ok(Flake(0x0000_0000_0001_3747_08ff_f771_9dd5_979e)));
}

proptest! {
    #![proptest_config(crate::seeded_proptest())]

    #[test]
    fn fields_round_trip(id in any::<u128>().prop_map(Flake)) {
        prop_assert_eq!(Flake::new(id.unix_ms(), id.random_part()), Ok(id));
        prop_assert_eq!(Flake::from_bytes(id.to_bytes()), id);
    }

    #[test]
    fn bounds_of_neighbouring_milliseconds_touch(unix_ms in 0..MAX_UNIX_MS) {
        let last = Flake::last_until(unix_ms).unwrap();
        prop_assert_eq!(last.unix_ms(), unix_ms);
        prop_assert_eq!(Flake::first_from(unix_ms + 1), Some(Flake(last.0 + 1)));
    }

    #[test]
    fn uuidv7_changes_only_version_and_variant(id in any::<u128>().prop_map(Flake)) {
        let uuid = uuid::Uuid::from_u128(id.into_uuidv7().0);
        prop_assert_eq!(uuid.get_version_num(), 7);
        prop_assert_eq!(uuid.get_variant(), uuid::Variant::RFC4122);
        prop_assert_eq!((uuid.as_u128() ^ id.0) & !0xf000_c000_0000_0000_0000, 0);
    }
}

#[test]
fn an_ordered_uuidv7_lays_the_fraction_around_the_fixed_bits() {
    let id = Flake(0x0194_1f29_7c00_abcd_ffff_ffff_ffff_ffff);
    assert_eq!(id.into_ordered_uuidv7(), Flake(0x0194_1f29_7c00_7abc_b7ff_ffff_ffff_ffff));
    for tick in 0..=1u128 << 16 {
        let (last, next) = (Flake(tick << 64 | u128::from(u64::MAX)), Flake((tick + 1) << 64));
        assert!(last.into_ordered_uuidv7() < next.into_ordered_uuidv7());
    }
}
