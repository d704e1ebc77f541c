//! No input makes a parser panic, and whatever parses is a spelling of the id it gives.

#![no_main]
#![allow(dead_code, reason = "the modules also serve the extension")]

#[path = "../src"]
mod extension {
    pub mod error;
    pub mod flake;
    pub mod pasted;
    pub mod text;
    pub mod typeid;
}

use extension::text::{self, Form};
use extension::{error, flake, pasted, typeid};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let typed = String::from_utf8_lossy(input);
    let _ = text::parse_decimal(&typed, 128);
    let _ = pasted::extra(input);
    let trimmed = text::trim(input);
    for prefix in [typeid::prefix_of(trimmed), b"user", input] {
        let Ok(id) = typeid::parse(input, prefix) else { continue };
        assert_eq!(typeid::write(id, prefix).unwrap().as_bytes(), trimmed);
    }
    for form in [Form::Base62, Form::Hex, Form::Ulid, Form::Any] {
        let Ok(id) = text::parse(input, form) else { continue };
        let base62 = String::from_utf8(text::to_base62(id).into()).unwrap();
        assert!(
            typed.contains(base62.trim_start_matches('0'))
                || typed.to_uppercase().contains(&text::to_ulid(id))
                || typed.to_lowercase().replace('-', "").contains(&text::to_hex(id))
        );
        assert_eq!(text::parse(base62.as_bytes(), Form::Any), Ok(id));
    }
});
