//! Recognises an id's time, alone or inside functions whose result follows the time.

use super::nodes::{Code, constant, downcast, is_implemented_by, items, without_relabelling};
use crate::calendar::{self, Unit};
use crate::pg::inspect::{timeflake_timestamp_wrapper, timeflake_unix_ms_wrapper};
use crate::pg::limits::{cuts::unit_named, zone::Zone};
use pgrx::FromDatum;
use pgrx::pg_sys::{self, FuncExpr, Node, NodeTag::*, Oid, OpExpr, Var};

/// `timeflake_timestamp(column)` or `timeflake_unix_ms(column)`, and what is done to its result.
#[derive(Clone)]
pub struct TimeExpression {
    pub node: *mut Node,
    pub function: Oid,
    /// The function's argument: the column, relabelled as uuid if it has a domain.
    pub id: *mut Node,
    /// The number of the column's table in the query.
    pub table: pg_sys::Index,
    /// From the outside in. With none, the expression is the call itself.
    pub steps: Vec<Step>,
}

/// One operation on a time. The nodes are its other arguments.
#[derive(Clone, Copy)]
pub enum Step {
    /// Changes only the type, as `extract(epoch …)` does.
    Retype,
    /// Moves the value by less than a second.
    Round,
    /// Gives the local time in the zone, or else in the session's. Or, from that, the instant.
    Zone { name: Option<*mut Node>, to_local: bool },
    /// Adds or subtracts an interval. For an instant, its days and months are the session's.
    Shift { span: *mut Node, subtracts: bool, of_instant: bool },
    /// Converts by a zone that is given as an interval, of which only the whole seconds count.
    ZoneInterval { span: *mut Node, to_local: bool },
    /// `date_trunc` of a local time.
    Truncate { unit: *mut Node },
    /// The date of a local time.
    Day,
    /// `date_bin`.
    Bin { stride: *mut Node, origin: *mut Node },
}

/// Not always offset 0: PostgreSQL 18 looks for an abbreviation in the session's zone first.
const UTC: &[&str] = &["UTC", "Etc/UTC", "GMT"];

pub const TO_INSTANT: Step = Step::Zone { name: None, to_local: false };
const TO_LOCAL: Step = Step::Zone { name: None, to_local: true };

impl TimeExpression {
    /// # Safety
    /// The node is live.
    pub unsafe fn of(node: *mut Node) -> Option<Self> {
        let (mut inner, mut steps) = (node, Vec::new());
        // SAFETY: a live node's children are live, and each tag is named with its struct.
        unsafe {
            loop {
                let (function, arguments) = as_call(without_relabelling(inner))?;
                if let Some((operand, more)) = steps_of(function, arguments) {
                    inner = operand;
                    steps.extend(more);
                    continue;
                }
                let &[id] = arguments else { return None };
                let table = downcast::<Var>(without_relabelling(id), T_Var)?.varno as _;
                let code: Code = match pg_sys::exprType(inner) {
                    pg_sys::TIMESTAMPTZOID => timeflake_timestamp_wrapper,
                    pg_sys::INT8OID if steps.is_empty() => timeflake_unix_ms_wrapper,
                    _ => return None,
                };
                return is_ours(function, id, code).then_some(Self {
                    node,
                    function,
                    id,
                    table,
                    steps,
                });
            }
        }
    }

    /// Whether a later id never has a smaller value.
    ///
    /// # Safety
    /// The expression is still live.
    pub unsafe fn keeps_order(&self) -> bool {
        // SAFETY: promised by the caller.
        self.steps.iter().all(|step| unsafe { step.keeps_order() })
    }
}

impl Step {
    pub fn arguments(self) -> Vec<*mut Node> {
        match self {
            Self::Retype | Self::Round | Self::Day => vec![],
            Self::Zone { name, .. } => name.into_iter().collect(),
            Self::Shift { span, .. } | Self::ZoneInterval { span, .. } => vec![span],
            Self::Truncate { unit } => vec![unit],
            Self::Bin { stride, origin } => vec![stride, origin],
        }
    }

    /// Clocks go back, and a month after the 30th and after the 31st can be the same day.
    unsafe fn keeps_order(self) -> bool {
        // SAFETY: the arguments are live, and of the types that their functions take.
        unsafe {
            match self {
                Self::Zone { name: None, .. } => false,
                Self::Zone { name: Some(name), .. } => {
                    is_one_of(name, UTC) && constant_text(name).is_some_and(Zone::is_fixed)
                }
                Self::Shift { span, of_instant, .. } => constant(span).is_some_and(|span| {
                    let span = *span.cast_mut_ptr::<pg_sys::Interval>();
                    span.month == 0 && (span.day == 0 || !of_instant)
                }),
                _ => self.arguments().into_iter().all(|argument| constant(argument).is_some()),
            }
        }
    }
}

/// The cheap tests come first: the last would load another extension's library.
unsafe fn is_ours(function: Oid, id: *mut Node, code: Code) -> bool {
    // SAFETY: the caller's node is live.
    unsafe {
        pg_sys::exprType(id) == pg_sys::UUIDOID
            && pg_sys::get_func_support(function) != Oid::INVALID
            && is_implemented_by(function, code)
    }
}

/// The function and the arguments of a call or an operator.
///
/// # Safety
/// The node is live.
pub unsafe fn as_call<'a>(node: *mut Node) -> Option<(Oid, &'a [*mut Node])> {
    // SAFETY: the caller's node is live. Its operator exists, but may not know its function yet.
    unsafe {
        match downcast::<OpExpr>(node, T_OpExpr) {
            Some(operator) => {
                pg_sys::set_opfuncid(operator);
                Some((operator.opfuncid, items(operator.args)))
            }
            None => {
                downcast::<FuncExpr>(node, T_FuncExpr).map(|call| (call.funcid, &*items(call.args)))
            }
        }
    }
}

/// For a built-in function that follows one argument: that argument, and the steps from it.
///
/// # Safety
/// The arguments are live.
pub unsafe fn steps_of(function: Oid, arguments: &[*mut Node]) -> Option<(*mut Node, Vec<Step>)> {
    use Step::*;
    use pg_sys::*;
    let shift = |span, subtracts, of_instant| vec![Shift { span, subtracts, of_instant }];
    let offset = |span, to_local| vec![ZoneInterval { span, to_local }];
    let zone = |name, to_local| Zone { name: Some(name), to_local };
    // SAFETY: promised by the caller. The last three are given only arguments of type text.
    let (is_constant, says, has_slash, is_within_a_second) = unsafe {
        (
            |node| constant(node).is_some(),
            |node, words| is_one_of(node, words),
            |node| constant_text(node).is_some_and(|text| text.contains(&b'/')),
            |node| {
                matches!(
                    constant_text(node).and_then(unit_named),
                    Some(Unit::Micros { length: ..=calendar::SECOND, .. })
                )
            },
        )
    };
    Some(match (function.to_u32(), arguments) {
        (F_TIMESTAMP_TIMESTAMPTZ, &[time]) => (time, vec![TO_LOCAL]),
        (F_TIMESTAMPTZ_TIMESTAMP | F_TIMESTAMPTZ_DATE, &[time]) => (time, vec![TO_INSTANT]),
        (F_TIMESTAMP_DATE, &[time]) => (time, vec![Retype]),
        (F_DATE_TIMESTAMP, &[time]) => (time, vec![Day]),
        (F_DATE_TIMESTAMPTZ, &[time]) => (time, vec![Day, TO_LOCAL]),
        (F_TIMESTAMP_TIMESTAMP_INT4 | F_TIMESTAMPTZ_TIMESTAMPTZ_INT4, &[time, digits]) => {
            (time, is_constant(digits).then(|| vec![Round])?)
        }

        (F_TIMEZONE_TEXT_TIMESTAMPTZ, &[name, time]) => (time, vec![zone(name, true)]),
        (F_TIMEZONE_TEXT_TIMESTAMP, &[name, time]) => (time, vec![zone(name, false)]),
        (F_TIMEZONE_INTERVAL_TIMESTAMPTZ, &[span, time]) => (time, offset(span, true)),
        (F_TIMEZONE_INTERVAL_TIMESTAMP, &[span, time]) => (time, offset(span, false)),
        #[cfg(any(feature = "pg17", feature = "pg18"))]
        (F_TIMEZONE_TIMESTAMPTZ, &[time]) => (time, vec![TO_LOCAL]),
        #[cfg(any(feature = "pg17", feature = "pg18"))]
        (F_TIMEZONE_TIMESTAMP, &[time]) => (time, vec![TO_INSTANT]),

        (F_TIMESTAMPTZ_PL_INTERVAL, &[time, span]) => (time, shift(span, false, true)),
        (F_TIMESTAMPTZ_MI_INTERVAL, &[time, span]) => (time, shift(span, true, true)),
        (F_TIMESTAMP_PL_INTERVAL | F_DATE_PL_INTERVAL, &[time, span]) => {
            (time, shift(span, false, false))
        }
        (F_TIMESTAMP_MI_INTERVAL | F_DATE_MI_INTERVAL, &[time, span]) => {
            (time, shift(span, true, false))
        }

        (F_DATE_TRUNC_TEXT_TIMESTAMP, &[unit, time]) => (time, vec![Truncate { unit }]),
        // Every zone is off by whole seconds.
        (F_DATE_TRUNC_TEXT_TIMESTAMPTZ, &[unit, time]) if is_within_a_second(unit) => {
            (time, vec![Truncate { unit }])
        }
        (F_DATE_TRUNC_TEXT_TIMESTAMPTZ, &[unit, time]) => {
            (time, vec![TO_INSTANT, Truncate { unit }, TO_LOCAL])
        }
        // This one reads an abbreviation such as MSK otherwise than AT TIME ZONE does.
        (F_DATE_TRUNC_TEXT_TIMESTAMPTZ_TEXT, &[unit, time, name])
            if says(name, UTC) || has_slash(name) =>
        {
            (time, vec![zone(name, false), Truncate { unit }, zone(name, true)])
        }
        (
            F_DATE_BIN_INTERVAL_TIMESTAMP_TIMESTAMP | F_DATE_BIN_INTERVAL_TIMESTAMPTZ_TIMESTAMPTZ,
            &[stride, time, origin],
        ) => (time, vec![Bin { stride, origin }]),

        (
            F_EXTRACT_TEXT_DATE
            | F_EXTRACT_TEXT_TIMESTAMP
            | F_EXTRACT_TEXT_TIMESTAMPTZ
            | F_DATE_PART_TEXT_TIMESTAMP
            | F_DATE_PART_TEXT_TIMESTAMPTZ,
            &[field, time],
        ) if says(field, &["epoch"]) => (time, vec![Retype]),
        (
            F_INT4_NUMERIC | F_INT8_NUMERIC | F_FLOAT8_NUMERIC | F_FLOOR_NUMERIC | F_INT4_FLOAT8
            | F_INT8_FLOAT8 | F_FLOOR_FLOAT8,
            &[seconds],
        ) => (seconds, vec![Round]),
        _ => return None,
    })
}

/// Whether a `text` argument is a constant with one of these words, in either case.
unsafe fn is_one_of(argument: *mut Node, words: &[&str]) -> bool {
    // SAFETY: the caller's node is live.
    unsafe { constant_text(argument) }
        .is_some_and(|text| words.iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes())))
}

/// # Safety
/// The argument is live, and of type `text`.
pub unsafe fn constant_text<'a>(argument: *mut Node) -> Option<&'a [u8]> {
    // SAFETY: text is stored as bytea is.
    unsafe { <&[u8]>::from_datum(constant(argument)?, false) }
}
