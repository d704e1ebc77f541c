//! Builds the equality for a look-up: `id = …` or `id = ANY (…)`, with its value read back to an id.

use super::form::Layer;
use super::helpers::{Argument, Helpers};
use super::lookup::{Lookup, UUID_EQUALS};
use super::marks::TWIN;
use super::nodes::{
    Code, constant, copy, downcast, entry_at, has_children, items, list_of, new_comparison,
    new_constant, new_node,
};
use super::reason::Reason;
use crate::pg::limits::forms::*;
use crate::pg::{datum, users_code};
use pgrx::check_for_interrupts;
use pgrx::pg_sys::{
    self, ArrayExpr, BYTEAOID, INT4OID, Node, NodeTag::*, Oid, PlannerInfo, ScalarArrayOpExpr,
    TEXTARRAYOID, TEXTOID, UUIDARRAYOID, UUIDOID,
};

type Built = Result<*mut Node, Reason>;

/// # Safety
/// The root and the look-up are live.
pub unsafe fn of(root: *mut PlannerInfo, lookup: &Lookup) -> Built {
    // SAFETY: promised by the caller.
    let (helpers, id, value) = unsafe {
        (Helpers::beside(root, lookup.form.function), copy(lookup.form.id), copy(lookup.value))
    };
    let builder = Builder { root, lookup, helpers };
    if !lookup.is_list {
        return Ok(new_comparison(
            UUID_EQUALS,
            pg_sys::F_UUID_EQ,
            [id, builder.id_of(value)?],
            TWIN,
        ));
    }
    let any = new_node(ScalarArrayOpExpr {
        xpr: pg_sys::Expr { type_: T_ScalarArrayOpExpr },
        opno: UUID_EQUALS,
        opfuncid: pg_sys::F_UUID_EQ.into(),
        useOr: true,
        args: list_of([id, builder.ids_of(value)?]),
        location: TWIN,
        ..Default::default()
    });
    Ok(any.cast())
}

/// Only `of` makes one, so all its nodes are live.
struct Builder<'a> {
    root: *mut PlannerInfo,
    lookup: &'a Lookup,
    helpers: Helpers,
}

impl Builder<'_> {
    fn id_of(&self, value: *mut Node) -> Built {
        check_for_interrupts!();
        let read = (TEXTOID, timeflake_read_id_wrapper as Code);
        let id = self.undone(value, read, (UUIDOID, timeflake_reveal_id_wrapper))?;
        self.helpers.fit_for_timescale(self.lookup.table, id)
    }

    /// PostgreSQL skips partitions only by an array whose elements it sees.
    fn ids_of(&self, values: *mut Node) -> Built {
        // SAFETY: the nodes are live, and the table is one of the root's.
        let elements = unsafe {
            let entry = entry_at(self.root, self.lookup.table);
            if has_children(entry) { elements_of(values) } else { Vec::new() }
        };
        if elements.is_empty() {
            let read = (TEXTARRAYOID, timeflake_read_ids_wrapper as Code);
            return self.undone(values, read, (UUIDARRAYOID, timeflake_reveal_ids_wrapper));
        }
        let ids: Result<Vec<_>, _> = elements.into_iter().map(|value| self.id_of(value)).collect();
        let array = new_node(ArrayExpr {
            xpr: pg_sys::Expr { type_: T_ArrayExpr },
            array_typeid: UUIDARRAYOID,
            element_typeid: UUIDOID,
            elements: list_of(ids?),
            location: -1,
            ..Default::default()
        });
        Ok(self.folded(array.cast()))
    }

    /// Undoes each layer. `read` and `reveal` are the helpers for one value, or those for an array.
    fn undone(&self, mut value: *mut Node, read: (Oid, Code), reveal: (Oid, Code)) -> Built {
        for &layer in &self.lookup.form.layers {
            let (name, (its_type, code)) = match layer {
                Layer::Concealed { .. } => ("reveal", reveal),
                _ => ("read_id", read),
            };
            value = self.helpers.call(
                name,
                code,
                &[Argument(value, its_type), self.second_argument(layer)?],
            )?;
        }
        Ok(self.folded(value))
    }

    /// A bad prefix or key must raise the scan's error, not find no row. It is checked apart from the
    /// value, since row security lets only leakproof functions read another table's column.
    fn second_argument(&self, layer: Layer) -> Result<Argument, Reason> {
        // SAFETY: a layer's argument is live.
        let checked = |name, code: Code, node, its_type| {
            self.helpers.call(name, code, &[Argument(unsafe { copy(node) }, its_type)])
        };
        Ok(match layer {
            Layer::Text { digits } => {
                Argument(new_constant(INT4OID, 4, Some(digits.into())), INT4OID)
            }
            Layer::Prefixed { prefix } => Argument(
                checked("digits_after", timeflake_digits_after_wrapper, prefix, TEXTOID)?,
                INT4OID,
            ),
            Layer::Concealed { key } => Argument(
                checked("checked_key", timeflake_checked_key_wrapper, key, BYTEAOID)?,
                BYTEAOID,
            ),
        })
    }

    fn folded(&self, node: *mut Node) -> *mut Node {
        // SAFETY: the pointers are live.
        unsafe { users_code::eval_const_expressions(self.root, node) }
    }
}

/// The elements of a constant array or of `ARRAY[…]`. Of any other array, none are known.
unsafe fn elements_of(array: *mut Node) -> Vec<*mut Node> {
    // SAFETY: the caller's node is a live array of text or uuid, and each tag is named with its struct.
    unsafe {
        if let Some(list) = downcast::<ArrayExpr>(array, T_ArrayExpr).filter(|it| !it.multidims) {
            return items(list.elements).to_vec();
        }
        let Some(values) = constant(array) else { return Vec::new() };
        let its_type = pg_sys::get_base_element_type(pg_sys::exprType(array));
        let length = pg_sys::get_typlen(its_type).into();
        let element = |value| new_constant(its_type, length, value);
        datum::elements(values).into_iter().map(element).collect()
    }
}
