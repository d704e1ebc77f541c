//! How ids and raw input cross between PostgreSQL and Rust.

use crate::flake::Flake;
use crate::text::MAX_INPUT_BYTES;
use pgrx::callconv::{Arg, ArgAbi, BoxRet, FcInfo};
use pgrx::{direct_function_call, impl_sql_translatable, pg_sys, varlena};
use std::ffi::CStr;

/// A `text` argument as bytes: pgrx's `&str` panics on what is not UTF-8.
pub struct Text<'a>(pub &'a [u8]);

/// A `bytea` argument.
#[derive(Clone, Copy)]
pub struct Bytea<'a>(pub &'a [u8]);

/// A `text` or `bytea` argument of any length.
#[derive(Clone, Copy)]
pub struct Whole<'a>(pub &'a [u8]);

/// An array argument of any shape, without its NULLs.
pub struct Many<T>(pub Vec<T>);

/// A `text` result.
pub struct Edited(pg_sys::Datum);

impl Whole<'_> {
    /// A copy as a result, after `edit` has changed its bytes in place.
    pub fn edited(self, edit: impl FnOnce(&mut [u8])) -> Edited {
        // SAFETY: the copy is new, and has a four-byte header before as many bytes as the original.
        unsafe {
            let copy =
                pg_sys::cstring_to_text_with_len(self.0.as_ptr().cast(), self.0.len() as i32);
            edit(std::slice::from_raw_parts_mut(
                copy.cast::<u8>().add(pg_sys::VARHDRSZ),
                self.0.len(),
            ));
            Edited(copy.into())
        }
    }
}

impl_sql_translatable!(Flake, "uuid");
impl_sql_translatable!(Edited, "text");
impl_sql_translatable!(Whole<'_>, arg_only = "text");
impl_sql_translatable!(Text<'_>, arg_only = "text");
impl_sql_translatable!(Bytea<'_>, arg_only = "bytea");
impl_sql_translatable!(Many<Text<'_>>, arg_only = "text[]");
impl_sql_translatable!(Many<Flake>, arg_only = "uuid[]");

/// An argument that is read straight from its datum.
pub trait Argument {
    /// # Safety
    /// `datum` is a non-null value of the matching SQL type, and outlives the result.
    unsafe fn read(datum: pg_sys::Datum) -> Self;
}

impl Argument for Flake {
    #[inline]
    unsafe fn read(datum: pg_sys::Datum) -> Self {
        // SAFETY: a uuid datum points at 16 bytes.
        Self::from_bytes(unsafe { *datum.cast_mut_ptr() })
    }
}

/// Unpacks a toasted value just far enough to see that it is too long.
/// It stands apart so that other values do not pay for its error guard.
#[cold]
#[inline(never)]
unsafe fn unpack_start(value: *mut pg_sys::varlena) -> *mut pg_sys::varlena {
    // SAFETY: the caller passes a varlena.
    unsafe { pg_sys::pg_detoast_datum_slice(value, 0, MAX_INPUT_BYTES as i32 + 1) }
}

impl Argument for Text<'_> {
    #[inline(always)]
    unsafe fn read(datum: pg_sys::Datum) -> Self {
        let mut value = datum.cast_mut_ptr::<pg_sys::varlena>();
        // SAFETY: the datum points at a varlena, and an unpacked copy lasts as long as the call.
        unsafe {
            if varlena::varatt_is_1b_e(value) || varlena::varatt_is_4b_c(value) {
                value = unpack_start(value);
            }
            Self(varlena::varlena_to_byte_slice(value))
        }
    }
}

impl Argument for Bytea<'_> {
    #[inline(always)]
    unsafe fn read(datum: pg_sys::Datum) -> Self {
        // SAFETY: bytea and text are stored alike.
        Self(unsafe { Text::read(datum) }.0)
    }
}

impl Argument for Whole<'_> {
    unsafe fn read(datum: pg_sys::Datum) -> Self {
        // SAFETY: the datum points at a varlena. An unpacked copy lasts as long as the call, and for
        // a function that returns a set, pgrx makes it in the memory of all its calls.
        Self(unsafe {
            varlena::varlena_to_byte_slice(pg_sys::pg_detoast_datum_packed(datum.cast_mut_ptr()))
        })
    }
}

impl<T: Argument> Argument for Many<T> {
    unsafe fn read(datum: pg_sys::Datum) -> Self {
        // SAFETY: the datum is an array of `T`s.
        Self(unsafe { elements(datum).into_iter().flatten().map(|it| T::read(it)).collect() })
    }
}

/// An array's elements, which last as long as the current memory context.
///
/// # Safety
/// The datum is an array.
pub unsafe fn elements(array: pg_sys::Datum) -> Vec<Option<pg_sys::Datum>> {
    let (mut value, mut is_null, mut found) = (pg_sys::Datum::null(), false, Vec::new());
    // SAFETY: promised by the caller. The iterator looks up how the elements are stored.
    unsafe {
        let array = pg_sys::pg_detoast_datum(array.cast_mut_ptr());
        let iterator = pg_sys::array_create_iterator(array.cast(), 0, std::ptr::null_mut());
        while pg_sys::array_iterate(iterator, &mut value, &mut is_null) {
            found.push((!is_null).then_some(value));
        }
    }
    found
}

macro_rules! pg_extern_argument {
    ($($type:ty),*) => {$(
        // SAFETY: `impl_sql_translatable!` declares the SQL type that `read` expects.
        unsafe impl<'fcx> ArgAbi<'fcx> for $type {
            unsafe fn unbox_arg_unchecked(arg: Arg<'_, 'fcx>) -> Self {
                // SAFETY: PostgreSQL keeps arguments alive during the call.
                unsafe { Self::read(arg.unbox_arg_using_from_datum().expect("the function is strict")) }
            }
        }
    )*};
}
pg_extern_argument!(Flake, Text<'fcx>, Bytea<'fcx>, Whole<'fcx>, Many<Text<'fcx>>, Many<Flake>);

// SAFETY: `Flake` is declared as uuid, and is returned as one.
unsafe impl BoxRet for Flake {
    unsafe fn box_into<'fcx>(self, fcinfo: &mut FcInfo<'fcx>) -> pgrx::datum::Datum<'fcx> {
        // SAFETY: the caller's promise is passed on.
        unsafe { pgrx::Uuid::from_bytes(self.to_bytes()).box_into(fcinfo) }
    }
}

// SAFETY: `Edited` is declared as text, and holds one.
unsafe impl BoxRet for Edited {
    unsafe fn box_into<'fcx>(self, fcinfo: &mut FcInfo<'fcx>) -> pgrx::datum::Datum<'fcx> {
        // SAFETY: the caller's promise is passed on.
        unsafe { fcinfo.return_raw_datum(self.0) }
    }
}

/// A time as the session prints it.
pub fn time_as_text(time: pg_sys::TimestampTz) -> String {
    // SAFETY: the function takes any timestamptz, and returns a C string or raises an error.
    let text =
        unsafe { direct_function_call::<&CStr>(pg_sys::timestamptz_out, &[Some(time.into())]) };
    text.unwrap_or_default().to_string_lossy().into_owned()
}
