//! The scanner agrees with a search byte by byte, and replacing an id changes nothing but its digits.

#![no_main]

#[path = "../src/scanner.rs"]
mod scanner;

use scanner::{Spellings, Surroundings, Versions};

fn is_digit(byte: Option<&u8>) -> bool {
    byte.is_some_and(u8::is_ascii_hexdigit)
}

fn is_grouped(window: &[u8]) -> bool {
    b"-_".contains(&window[8])
        && window.iter().enumerate().all(|(place, byte)| match place {
            8 | 13 | 18 | 23 => *byte == window[8],
            _ => byte.is_ascii_hexdigit(),
        })
}

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let found: Vec<_> = Spellings::new(text, Versions::ALL).collect();
    for spelling in found.iter().map(|place| &text[place.clone()]) {
        assert!(spelling.iter().all(u8::is_ascii_hexdigit) || is_grouped(spelling));
    }
    for place in &found {
        let around = Surroundings::of(text, place);
        assert_eq!(around.is_grouped, is_grouped(&text[place.clone()]));
        assert!(!(around.is_cut && around.is_quoted));
    }
    let mut end_of_last = 0;
    for (start, window) in text.windows(36).enumerate() {
        if start >= end_of_last && is_grouped(window) {
            end_of_last = start + 36;
            assert!(found.contains(&(start..end_of_last)));
        }
    }
    for (start, window) in text.windows(32).enumerate() {
        let is_alone = !is_digit(text[..start].last()) && !is_digit(text.get(start + 32));
        if is_alone && window.iter().all(u8::is_ascii_hexdigit) {
            assert!(found.contains(&(start..start + 32)));
        }
    }

    let Some(first) = found.first() else { return };
    let old = scanner::read(&text[first.clone()]);
    let mut copy = text.to_vec();
    let versions = Versions::default().with(old);
    assert!(scanner::replace(text, &mut copy, versions, |id| (id == old).then_some(!old)));
    assert_ne!(copy[first.clone()], text[first.clone()]);
    for (before, after) in text.iter().zip(&copy) {
        assert!(before == after || before.is_ascii_hexdigit() && after.is_ascii_hexdigit());
    }
});
