//! Tests that run inside a server and see both sides of the datum layer.

#[pgrx::pg_schema]
#[allow(clippy::module_inception, reason = "pgrx looks for tests in a schema of this name")]
mod tests {
    use crate::flake::Flake;
    use crate::pg::{fast_path, time};
    use pgrx::prelude::*;

    fn query<T: FromDatum + IntoDatum>(sql: &str) -> T {
        Spi::get_one(sql).unwrap().unwrap()
    }

    #[pg_test]
    fn an_id_has_the_byte_order_of_a_uuid() {
        let uuid: pgrx::Uuid = query("SELECT timeflake_from_values(1, 2)");
        assert_eq!(Flake::from_bytes(*uuid.as_bytes()), Flake::new(1, 2).unwrap());
    }

    #[pg_test]
    fn times_round_down_on_both_sides_of_both_epochs() {
        for (literal, unix_ms) in [
            ("1969-12-31 23:59:59.999999Z", -1),
            ("1970-01-01 00:00:00.000999Z", 0),
            ("1999-12-31 23:59:59.999999Z", 946_684_799_999),
            ("294276-12-31 23:59:59.999999Z", 9_224_318_015_999_999),
        ] {
            let time: TimestampWithTimeZone = query(&format!("SELECT timestamptz '{literal}'"));
            assert_eq!(time::floor_ms(time.into()), unix_ms);
        }
    }

    #[pg_test]
    fn toasted_input_is_read() {
        Spi::run(
            "CREATE TABLE inputs (input text, filler text) WITH (toast_tuple_target = 128);
             ALTER TABLE inputs ALTER filler SET STORAGE PLAIN;
             INSERT INTO inputs VALUES (lpad('z', 128, '0'), repeat('x', 4000))",
        )
        .unwrap();
        assert!(query::<i32>("SELECT pg_column_size(input) FROM inputs") < 128);
        let hex: String =
            query("SELECT timeflake_to_hex(timeflake_from_base62(input)) FROM inputs");
        assert_eq!(u128::from_str_radix(&hex, 16), Ok(61));
    }

    fast_path::fast_function! {
        info = pg_finfo_panicking_wrapper;
        fn panicking_wrapper() -> i64 {
            panic!("a bug")
        }
    }

    #[pg_test(error = "a bug")]
    fn a_panic_on_the_fast_path_is_an_sql_error() {
        Spi::run(
            "CREATE FUNCTION panicking() RETURNS bigint LANGUAGE c AS 'timeflake', 'panicking_wrapper';
             SELECT panicking()",
        )
        .unwrap();
    }
}
