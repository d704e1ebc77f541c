//! Recognises a look-up by a public form: `form(id) = x`, or `form(id) = ANY (x)`.

use super::form::{Layer, PublicForm};
use super::nodes::{downcast, items};
use pgrx::pg_sys::{self, Node, NodeTag::*, Oid, OpExpr, ScalarArrayOpExpr};

/// Built-in operators, whose oids are fixed.
pub const UUID_EQUALS: Oid = Oid::from_u32(2972);
const TEXT_EQUALS: Oid = Oid::from_u32(98);

/// A public form compared with a value, or with an array of them.
pub struct Lookup {
    pub form: PublicForm,
    pub table: pg_sys::Index,
    pub value: *mut Node,
    pub is_list: bool,
    collation: Oid,
}

impl Lookup {
    /// The clause, if it compares a public form of one of this table's columns.
    ///
    /// # Safety
    /// The node is live.
    pub unsafe fn of(table: pg_sys::Index, clause: *mut Node) -> Option<Self> {
        // SAFETY: a live node's children are live, and each tag is named with its struct.
        unsafe {
            let any = downcast::<ScalarArrayOpExpr>(clause, T_ScalarArrayOpExpr)
                .filter(|list| list.useOr)
                .map(|it| (it.opno, it.inputcollid, it.args));
            let one =
                downcast::<OpExpr>(clause, T_OpExpr).map(|it| (it.opno, it.inputcollid, it.args));
            let (TEXT_EQUALS | UUID_EQUALS, collation, operands) = one.or(any)? else {
                return None;
            };
            let &mut [left, right] = items(operands) else { return None };
            [(left, right), (right, left)].into_iter().find_map(|(form, value)| {
                let form = PublicForm::of(form).filter(|form| form.table() == Some(table))?;
                Some(Self { form, table, value, is_list: any.is_some(), collation })
            })
        }
    }

    /// Under a nondeterministic collation, text that differs can be equal. Without any, it is an error.
    pub fn compares_bytes(&self) -> bool {
        // SAFETY: the query's collation exists.
        matches!(self.form.layers[0], Layer::Concealed { .. })
            || self.collation != Oid::INVALID
                && unsafe { pg_sys::get_collation_isdeterministic(self.collation) }
    }
}
