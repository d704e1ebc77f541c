//! Judges what a twin is computed from.
//!
//! A twin is computed before any row is read, and so also for rows that would never have met the
//! condition: a user without events, in a join. That must run nothing twice, and raise no error.

use super::comparison::Comparison;
use super::expression::{Step, as_call, constant_text, steps_of};
use super::form::{Layer, PublicForm};
use super::lookup::Lookup;
use super::nodes::{clauses_of, constant, downcast, each, integers, items, parts};
use super::reason::Reason;
use crate::calendar::DAY;
use crate::pg::limits::{cuts::unit_named, zone::Zone};
use pgrx::pg_sys::{self, Node, NodeTag::*, Param, ParamKind, PlannerInfo};

/// Each operation moves a time by at most a millennium. From within `calendar::within_reach`, this
/// many cannot leave PostgreSQL's range, which starts in 4714 BC.
const MOST_OPERATIONS: usize = 4;
const LONGEST_SHIFT_DAYS: i64 = 100 * 365;

/// Built-in functions that raise no error, although they are not marked leakproof.
const NEVER_FAILING: [u32; 5] = [
    pg_sys::F_NOW,
    pg_sys::F_LOWER_ANYRANGE,
    pg_sys::F_UPPER_ANYRANGE,
    pg_sys::F_TEXT_BPCHAR,
    pg_sys::F_JSONB_OBJECT_FIELD_TEXT,
];

/// A time that must lie within the calendar's reach for the bound to be computed without overflow.
pub type Proviso = Option<*mut Node>;

/// Accepts the comparison, or says why not. A tiebreaker that could fail is taken out of it.
///
/// # Safety
/// The root and the comparison are live.
pub unsafe fn judge(
    root: *mut PlannerInfo,
    comparison: &mut Comparison,
) -> Result<Proviso, Reason> {
    let table = comparison.time.table;
    // SAFETY: promised by the caller.
    unsafe {
        comparison.tiebreaker.take_if(|&mut id| can_fail(root, id) || reads(root, id, table));
        for input in comparison.step_arguments().chain([comparison.bound]) {
            check_known_beforehand(root, input, table)?;
        }
        if comparison.step_arguments().any(|argument| can_fail(root, argument)) {
            return Err(Reason::CanFail);
        }
        if !varies(root, comparison.bound) {
            return Ok(None);
        }
        let inward = std::iter::successors(Some(comparison.bound), |&time| before_small_move(time));
        let core = inward.take(1 + MOST_OPERATIONS).find(|&time| !can_fail(root, time));
        core.map(|core| (core != comparison.bound).then_some(core)).ok_or(Reason::CanFail)
    }
}

/// Accepts the look-up, or says why not.
///
/// # Safety
/// The root and the look-up are live.
pub unsafe fn judge_lookup(root: *mut PlannerInfo, lookup: &Lookup) -> Result<(), Reason> {
    if !lookup.compares_bytes() {
        return Err(Reason::Collation);
    }
    // SAFETY: promised by the caller.
    unsafe {
        // In a join of two views, the value is a public form too.
        let (core, other_layers) = match PublicForm::of(lookup.value) {
            Some(other) => (other.id, other.layers),
            None => (lookup.value, Vec::new()),
        };
        check_known_beforehand(root, lookup.value, lookup.table)?;
        let layers = || lookup.form.layers.iter().chain(&other_layers).copied();
        for argument in layers().filter_map(Layer::argument) {
            check_known_beforehand(root, argument, lookup.table)?;
            if varies(root, argument) {
                return Err(Reason::Key);
            }
        }
        if layers().any(|layer| layer.is_known_to_fail()) {
            Err(Reason::Key)
        } else if varies(root, core) && can_fail(root, core) {
            Err(Reason::CanFail)
        } else {
            Ok(())
        }
    }
}

/// An input is computed once more, before the table is read.
unsafe fn check_known_beforehand(
    root: *mut PlannerInfo,
    input: *mut Node,
    table: pg_sys::Index,
) -> Result<(), Reason> {
    // SAFETY: the caller's pointers are live.
    unsafe {
        if (*input).type_ == T_Const {
            Ok(())
        } else if pg_sys::contain_volatile_functions(input) {
            Err(Reason::Volatile)
        } else if pg_sys::contain_subplans(input) {
            Err(Reason::Subquery)
        } else if reads(root, input, table) {
            Err(Reason::SameTable)
        } else {
            Ok(())
        }
    }
}

unsafe fn reads(root: *mut PlannerInfo, input: *mut Node, table: pg_sys::Index) -> bool {
    // SAFETY: the caller's pointers are live.
    unsafe { pg_sys::bms_is_member(table as i32, pg_sys::pull_varnos(root, input)) }
}

/// False only for columns, constants and parameters, and what leakproof functions make of them.
///
/// # Safety
/// The pointers are live.
pub unsafe fn can_fail(root: *mut PlannerInfo, node: *mut Node) -> bool {
    // SAFETY: the walker passes live nodes, and each tag is named with its struct.
    unsafe {
        let is_safe = |function| {
            pg_sys::get_func_leakproof(function)
                && pg_sys::func_volatile(function) as u8 != pg_sys::PROVOLATILE_VOLATILE
                || NEVER_FAILING.contains(&function.to_u32())
        };
        parts(node).any(|part| match (*part).type_ {
            T_Var | T_Const | T_PlaceHolderVar | T_SQLValueFunction | T_List => false,
            T_RelabelType | T_CoalesceExpr | T_BoolExpr | T_NullTest => false,
            T_ArrayExpr => (*part.cast::<pg_sys::ArrayExpr>()).multidims,
            T_MinMaxExpr => pg_sys::exprType(part) != pg_sys::TIMESTAMPTZOID,
            T_Param => is_outer_rows_subquery(root, &*part.cast()),
            T_ScalarArrayOpExpr => {
                !is_safe(pg_sys::get_opcode((*part.cast::<pg_sys::ScalarArrayOpExpr>()).opno))
            }
            _ => !as_call(part).is_some_and(|(function, _)| is_safe(function)),
        })
    }
}

/// Whether the value can differ from row to row, of this query or of one around it.
unsafe fn varies(root: *mut PlannerInfo, node: *mut Node) -> bool {
    // SAFETY: the caller's pointers are live.
    unsafe {
        let is_set_anew = |part| {
            downcast::<Param>(part, T_Param).is_some_and(|it| {
                it.paramkind == ParamKind::PARAM_EXEC && !is_uncorrelated_subquery(root, it)
            })
        };
        (*node).type_ != T_Const
            && (pg_sys::contain_var_clause(node)
                || outer_values(root).next().is_some() && parts(node).any(is_set_anew))
    }
}

/// A subquery's result is computed at its first use, and may be so anew for each outer row.
unsafe fn is_outer_rows_subquery(root: *mut PlannerInfo, parameter: &Param) -> bool {
    // SAFETY: the caller's root is live.
    let mut values = unsafe { outer_values(root) }.peekable();
    parameter.paramkind == ParamKind::PARAM_EXEC
        && values.peek().is_some()
        && values.all(|value| value != parameter.paramid)
        // SAFETY: as above.
        && !unsafe { is_uncorrelated_subquery(root, parameter) }
}

/// Whether this is the result of a subquery that plainly takes nothing from outside. It is computed once.
unsafe fn is_uncorrelated_subquery(root: *mut PlannerInfo, parameter: &Param) -> bool {
    // SAFETY: the caller's root is live. Each list holds nodes of the type named, and each plan has a root.
    unsafe {
        let levels = std::iter::successors(root.as_ref(), |level| level.parent_root.as_ref());
        let mut plans = levels.flat_map(|level| each::<pg_sys::SubPlan>(level.init_plans));
        let Some(plan) = plans.find(|it| integers(it.setParam).any(|id| id == parameter.paramid))
        else {
            return false;
        };
        let its_root = items((*(*root).glob).subroots)[plan.plan_id as usize - 1];
        let query = (*its_root.cast::<PlannerInfo>()).parse;
        let may_lead_outside = |part: *mut Node| match downcast::<Param>(part, T_Param) {
            Some(inner) => inner.paramkind != ParamKind::PARAM_EXTERN,
            None => matches!((*part).type_, T_Query | T_SubPlan),
        };
        let mut sources = each::<pg_sys::RangeTblEntry>((*query).rtable);
        !sources.any(|source| source.rtekind == pg_sys::RTEKind::RTE_CTE)
            && !clauses_of(query).into_iter().flat_map(|clause| parts(clause)).any(may_lead_outside)
    }
}

/// The numbers of the parameters in which the queries around this one pass down a row's values.
unsafe fn outer_values(root: *mut PlannerInfo) -> impl Iterator<Item = i32> {
    // SAFETY: a root's parent is live or null, and the list holds nodes of this type.
    unsafe {
        std::iter::successors((*root).parent_root.as_ref(), |outer| outer.parent_root.as_ref())
            .flat_map(|outer| items(outer.plan_params))
            .map(|item| (*item.cast::<pg_sys::PlannerParamItem>()).paramId)
    }
}

/// The time in an operation that moves it a little, and whose other arguments are known to be valid.
unsafe fn before_small_move(node: *mut Node) -> Option<*mut Node> {
    let is_short = |days: i64| days.abs() <= LONGEST_SHIFT_DAYS;
    // SAFETY: the caller's node is live, and each argument has the type that its function takes.
    unsafe {
        let (function, arguments) = as_call(node)?;
        if let (pg_sys::F_DATE_PLI | pg_sys::F_DATE_MII, &[day, days]) =
            (function.to_u32(), arguments)
        {
            return is_short((constant(days)?.value() as i32).into()).then_some(day);
        }
        let is_small = |step: &Step| match *step {
            Step::Retype | Step::Day | Step::Zone { name: None, .. } => true,
            Step::Zone { name: Some(name), .. } => constant_text(name).is_some_and(Zone::is_known),
            Step::Truncate { unit } => constant_text(unit).and_then(unit_named).is_some(),
            Step::Shift { span, .. } => constant(span).is_some_and(|span| {
                let span = *span.cast_mut_ptr::<pg_sys::Interval>();
                [i64::from(span.month) * 30, span.day.into(), span.time / DAY]
                    .into_iter()
                    .all(is_short)
            }),
            // Months or days in a zone are an error.
            Step::ZoneInterval { span, .. } => constant(span).is_some_and(|span| {
                let span = *span.cast_mut_ptr::<pg_sys::Interval>();
                (span.month, span.day) == (0, 0) && is_short(span.time / DAY)
            }),
            Step::Round | Step::Bin { .. } => false,
        };
        let (time, steps) = steps_of(function, arguments)?;
        steps.iter().all(is_small).then_some(time)
    }
}
