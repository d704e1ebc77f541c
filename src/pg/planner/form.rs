//! Recognises a public form of an id: as text, concealed, or both.

use super::expression::{as_call, constant_text};
use super::nodes::{Code, constant, downcast, is_implemented_by, without_relabelling};
use crate::conceal::Key;
use crate::pg::convert::*;
use crate::pg::datum::{Argument, Bytea};
use crate::typeid;
use pgrx::pg_sys::{self, Node, NodeTag::*, Oid, Var};

/// Calls such as `timeflake_to_base62(timeflake_conceal(id, key))`.
pub struct PublicForm {
    pub function: Oid,
    /// The innermost call's argument.
    pub id: *mut Node,
    /// From the outside in.
    pub layers: Vec<Layer>,
}

/// One call around an id.
#[derive(Clone, Copy)]
pub enum Layer {
    /// Base62, a ULID or hex, which differ in their number of digits.
    Text {
        digits: i32,
    },
    Prefixed {
        prefix: *mut Node,
    },
    /// Or revealed, which is the same.
    Concealed {
        key: *mut Node,
    },
}

impl PublicForm {
    /// # Safety
    /// The node is live.
    pub unsafe fn of(node: *mut Node) -> Option<Self> {
        let (mut id, mut layers, mut function) = (node, Vec::new(), None);
        // SAFETY: a live node's children are live.
        unsafe {
            while let Some((called, arguments)) = as_call(unwrapped(id))
                && let Some(layer) = Layer::of(called, arguments)
            {
                (id, function) = (arguments[0], Some(called));
                layers.push(layer);
            }
        }
        Some(Self { function: function?, id, layers })
    }

    /// The number of the table in the query, if the id is a column.
    ///
    /// # Safety
    /// The form is still live.
    pub unsafe fn table(&self) -> Option<pg_sys::Index> {
        // SAFETY: promised by the caller.
        unsafe { downcast::<Var>(without_relabelling(self.id), T_Var) }.map(|id| id.varno as _)
    }
}

impl Layer {
    /// The cheap tests come first: the last would load another extension's library.
    unsafe fn of(function: Oid, arguments: &[*mut Node]) -> Option<Self> {
        let is = |code: Code| is_implemented_by(function, code);
        // SAFETY: the caller's nodes are live, and its function exists.
        let may_be_ours = unsafe {
            pg_sys::exprType(*arguments.first()?) == pg_sys::UUIDOID
                && pg_sys::get_func_support(function) != Oid::INVALID
        };
        match *arguments {
            _ if !may_be_ours => None,
            [_] if is(timeflake_to_base62_wrapper) => Some(Self::Text { digits: 22 }),
            [_] if is(timeflake_to_ulid_wrapper) => Some(Self::Text { digits: 26 }),
            [_] if is(timeflake_to_hex_wrapper) => Some(Self::Text { digits: 32 }),
            [_, key] if is(timeflake_conceal_wrapper) => Some(Self::Concealed { key }),
            [_, prefix] if is(timeflake_to_typeid_wrapper) => Some(Self::Prefixed { prefix }),
            _ => None,
        }
    }

    /// The prefix or the key.
    pub fn argument(self) -> Option<*mut Node> {
        match self {
            Self::Text { .. } => None,
            Self::Prefixed { prefix: node } | Self::Concealed { key: node } => Some(node),
        }
    }

    /// Whether the call raises an error for every id.
    ///
    /// # Safety
    /// The layer is still live.
    pub unsafe fn is_known_to_fail(self) -> bool {
        // SAFETY: promised by the caller. Each argument has the type that its function takes.
        unsafe {
            match self {
                Self::Text { .. } => false,
                Self::Prefixed { prefix } => {
                    constant_text(prefix).is_some_and(|text| typeid::check_prefix(text).is_err())
                }
                Self::Concealed { key } => {
                    constant(key).is_some_and(|key| Key::new(Bytea::read(key).0).is_err())
                }
            }
        }
    }
}

/// Under an outer join, a view's column stands in a placeholder. That is its value or NULL, which equals nothing.
unsafe fn unwrapped(node: *mut Node) -> *mut Node {
    // SAFETY: the caller's node is live, and so are its children.
    unsafe {
        let node = without_relabelling(node);
        downcast::<pg_sys::PlaceHolderVar>(node, T_PlaceHolderVar)
            .map_or(node, |placeholder| unwrapped(placeholder.phexpr.cast()))
    }
}
