//! A lean calling convention for the functions that run once a row.
//!
//! `#[pg_extern]` boxes arguments and sets up an error guard for `palloc`, which costs more than
//! these functions' own work. Here the result is allocated after the body has returned, when no
//! Rust frame owns anything, so an out-of-memory error may jump straight past.

use crate::flake::Flake;
use pgrx::pg_sys::{self, Datum};
use std::cell::{RefCell, RefMut};
use std::panic::{UnwindSafe, catch_unwind, resume_unwind};

unsafe extern "C-unwind" {
    fn palloc(size: usize) -> *mut u8;
}

/// A variable of the backend. In a shared library, a thread-local one costs a call at each use.
pub struct BackendLocal<T>(RefCell<T>);

// SAFETY: only SQL functions use these, and a backend runs all of those on one thread.
unsafe impl<T> Sync for BackendLocal<T> {}

impl<T> BackendLocal<T> {
    pub const fn new(value: T) -> Self {
        Self(RefCell::new(value))
    }

    #[inline(always)]
    pub fn borrow_mut(&self) -> RefMut<'_, T> {
        self.0.borrow_mut()
    }
}

/// A result. `Copy` guarantees that a jump past it skips no destructor.
pub trait Output: Copy {
    /// # Safety
    /// Only for `call`: this may raise a PostgreSQL error without a guard.
    unsafe fn into_datum(self) -> Datum;
}

/// A `bigint` or a `timestamptz`.
impl Output for i64 {
    #[inline]
    unsafe fn into_datum(self) -> Datum {
        const { assert!(size_of::<Datum>() == 8, "timeflake needs a 64-bit server") };
        self.into()
    }
}

/// A `uuid`.
impl Output for Flake {
    #[inline]
    unsafe fn into_datum(self) -> Datum {
        // SAFETY: palloc returns the 16 bytes or does not return.
        unsafe {
            let uuid = palloc(16).cast::<[u8; 16]>();
            uuid.write(self.to_bytes());
            uuid.into()
        }
    }
}

/// ASCII `text`, which is valid in every server encoding.
impl<const N: usize> Output for [u8; N] {
    #[inline]
    unsafe fn into_datum(self) -> Datum {
        // SAFETY: the allocation is aligned, and holds the header and the N bytes.
        unsafe {
            let text = palloc(pg_sys::VARHDRSZ + N);
            pgrx::set_varsize_4b(text.cast(), (pg_sys::VARHDRSZ + N) as i32);
            text.add(pg_sys::VARHDRSZ).cast::<Self>().write(self);
            text.into()
        }
    }
}

/// Runs `body`, turning a raised error or a panic into an SQL error as `#[pg_extern]` does.
///
/// # Safety
/// The caller was called by PostgreSQL and owns nothing with a destructor.
#[inline(always)]
pub unsafe fn call<T: Output>(body: impl FnOnce() -> T + UnwindSafe) -> Datum {
    // SAFETY: by either arm's call into PostgreSQL, `body` is gone and the payload has moved.
    unsafe {
        match catch_unwind(body) {
            Ok(output) => output.into_datum(),
            Err(payload) => pg_sys::panic::pgrx_extern_c_guard(|| resume_unwind(payload)),
        }
    }
}

/// Exports a strict function. `info` is the name under which PostgreSQL looks for its calling
/// convention: the function's own, after `pg_finfo_`.
macro_rules! fast_function {
    ($(#[doc = $doc:literal])* info = $info:ident;
     fn $name:ident($($argument:ident: $type:ty),*) -> $output:ty $body:block) => {
        $(#[doc = $doc])*
        #[unsafe(no_mangle)]
        pub unsafe extern "C-unwind" fn $name(
            _fcinfo: pgrx::pg_sys::FunctionCallInfo,
        ) -> pgrx::pg_sys::Datum {
            let body = || -> $output {
                let mut _taken = 0;
                // SAFETY: the SQL declaration is strict and has these arguments.
                $(let $argument: $type = unsafe {
                    let given = *(*_fcinfo).args.as_ptr().add(_taken);
                    _taken += 1;
                    $crate::pg::datum::Argument::read(given.value)
                };)*
                $body
            };
            // SAFETY: only PostgreSQL calls this function.
            unsafe { $crate::pg::fast_path::call(body) }
        }

        #[unsafe(no_mangle)]
        extern "C" fn $info() -> &'static pgrx::pg_sys::Pg_finfo_record {
            &pgrx::pg_sys::Pg_finfo_record { api_version: 1 }
        }
    };
}
pub(crate) use fast_function;
