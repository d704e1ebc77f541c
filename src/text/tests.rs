use super::*;
use proptest::prelude::*;

const FORMS: [Form; 4] = [Form::Base62, Form::Hex, Form::Ulid, Form::Any];

/// Ids of every magnitude, so that padding is exercised.
fn ids() -> impl Strategy<Value = Flake> {
    (any::<u128>(), 0..128).prop_map(|(bits, shift)| Flake(bits >> shift))
}

fn encodings(id: Flake) -> [(Form, Vec<u8>); 3] {
    [
        (Form::Base62, to_base62(id).into()),
        (Form::Hex, to_hex(id).into()),
        (Form::Ulid, to_ulid(id).into()),
    ]
}

#[test]
fn agrees_with_the_reference_vectors() {
    let rows: Vec<_> = include_str!("../../tests/pg_regress/vectors.csv").lines().skip(1).collect();
    assert_eq!(rows.len(), 40);
    for row in rows {
        let fields: Vec<_> = row.split(',').collect();
        let id = Flake(fields[3].parse().unwrap());
        assert_eq!(parse(fields[0].as_bytes(), Form::Any), Ok(id));
        assert_eq!(to_base62(id), fields[1].as_bytes());
        assert_eq!(to_hex(id), fields[2]);
        assert_eq!(to_ulid(id), fields[6]);
    }
}

#[test]
fn errors_name_the_cause() {
    let long_zero = "0".repeat(MAX_INPUT_BYTES + 1);
    for (input, form, error) in [
        (" \t", Form::Any, Error::Empty),
        (&long_zero, Form::Base62, Error::TooLong),
        ("new", Form::Any, Error::WrongLength(3)),
        ("café", Form::Any, Error::WrongCharacter(4)),
        ("zzzzzzzzzzzzzzzzzzzzzzzzzzzzzz-", Form::Base62, Error::WrongCharacter(31)),
        ("7n42DGM5Tflk9n8mt7Fhc8", Form::Base62, Error::TooLarge(128)),
        ("80000000000000000000000000", Form::Ulid, Error::TooLarge(128)),
        ("0000000000000000000000000U", Form::Ulid, Error::WrongCharacter(26)),
        ("+0000000000000000000000000000000", Form::Hex, Error::WrongCharacter(1)),
        ("000000000-000-0000-0000-000000000000", Form::Any, Error::WrongCharacter(9)),
    ] {
        assert_eq!(parse(input.as_bytes(), form), Err(error), "{input}");
    }
}

#[test]
fn decimals_must_be_whole_and_fit() {
    assert_eq!(parse_decimal("5.000", 3), Ok(5));
    assert_eq!(parse_decimal("8", 3), Err(Error::TooLarge(3)));
    assert_eq!(parse_decimal(&u128::MAX.to_string(), 128), Ok(u128::MAX));
    assert_eq!(parse_decimal(&"9".repeat(39), 128), Err(Error::TooLarge(128)));
    for decimal in ["-1", "0.5", "1.0001", "NaN", "Infinity", "-Infinity"] {
        assert_eq!(parse_decimal(decimal, 128), Err(Error::NotNatural), "{decimal}");
    }
}

proptest! {
    #![proptest_config(crate::seeded_proptest())]

    #[test]
    fn encodings_round_trip(id in ids(), blank in "[ \t\r\n\u{b}\u{a0}\u{feff}]{0,3}") {
        for (form, text) in encodings(id) {
            let padded = [blank.as_bytes(), &text, blank.as_bytes()].concat();
            prop_assert_eq!(parse(&padded, form), Ok(id));
            prop_assert_eq!(parse(&padded, Form::Any), Ok(id));
        }
    }

    #[test]
    fn encodings_keep_order(a in ids(), b in ids()) {
        for ((_, text_a), (_, text_b)) in encodings(a).into_iter().zip(encodings(b)) {
            prop_assert_eq!(text_a.cmp(&text_b), a.cmp(&b));
        }
    }

    #[test]
    fn letter_case_matters_only_in_base62(id in ids()) {
        let uuid = Uuid::from_u128(id.0);
        let (braced, urn) = (uuid.braced().to_string(), uuid.urn().to_string());
        for text in [to_hex(id), to_ulid(id), uuid.to_string(), braced, urn] {
            prop_assert_eq!(parse(text.to_uppercase().as_bytes(), Form::Any), Ok(id));
            prop_assert_eq!(parse(text.to_lowercase().as_bytes(), Form::Any), Ok(id));
        }
    }

    #[test]
    fn base62_is_positional_at_any_length(text in "0{0,100}[0-9A-Za-z]{1,24}") {
        let alphabet: Vec<u8> = (b'0'..=b'z').filter(u8::is_ascii_alphanumeric).collect();
        let value = text.bytes().try_fold(0u128, |value, digit| {
            value.checked_mul(62)?.checked_add(alphabet.binary_search(&digit).unwrap() as u128)
        });
        let expected = value.map(Flake).ok_or(Error::TooLarge(128));
        prop_assert_eq!(parse(text.as_bytes(), Form::Base62), expected);
    }

    #[test]
    fn arbitrary_bytes_never_panic(input in prop::collection::vec(any::<u8>(), 0..140)) {
        for form in FORMS {
            let is_id = parse(&input, form).is_ok();
            prop_assert!(!is_id || trim(&input).is_ascii());
        }
    }

    #[test]
    fn a_stray_byte_is_located(id in ids(), index in 1..21usize, byte in 128..=255u8) {
        for (form, mut text) in encodings(id) {
            text[index] = byte;
            prop_assert_eq!(parse(&text, form), Err(Error::WrongCharacter(index + 1)));
        }
    }
}
