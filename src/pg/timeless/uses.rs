//! Finds the columns by whose time a planned statement picks or orders rows.
//!
//! By now views and functions are inlined, and dead branches are gone. What is left are the levels
//! that the planner has planned apart, between which values pass as columns and as parameters.

use crate::pg::planner::marks::{Column, id_of_time};
use crate::pg::planner::nodes::{children, downcast, each, has_children, integers, items, parts};
use pgrx::pg_sys::{self, Node, NodeTag::*, PlannerInfo, RTEKind, RelOptInfo, SubPlan, Var};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CStr;

type Level = *mut PlannerInfo;
/// An expression, and the level to which its columns belong.
type Value = (Level, *mut Node);

/// # Safety
/// The root is the statement's own, and has all its paths.
pub unsafe fn columns(top: Level) -> Vec<Column> {
    // SAFETY: promised by the caller. Each list holds nodes of the type named.
    unsafe {
        let mut levels: Vec<Level> =
            items((*(*top).glob).subroots).iter().map(|it| it.cast()).collect();
        levels.push(top);
        let (mut deciding, mut parameters) = (Vec::new(), BTreeMap::new());
        while let Some(level) = levels.pop() {
            levels.extend(tables(level).map(|rel| rel.subroot).filter(|inner| !inner.is_null()));
            deciding.extend(deciders(level).into_iter().map(|node| ((level, node), false)));
            parameters.extend(passed_values(level));
        }

        // The flag says that a time is read from the value.
        let (mut seen, mut found) = (BTreeSet::new(), Vec::new());
        while let Some(((level, node), is_id)) = deciding.pop() {
            let mut follow = |value: Value, is_id| {
                deciding.extend(seen.insert((value, is_id)).then_some((value, is_id)));
            };
            if let Some(column) = downcast::<Var>(node, T_Var) {
                found.extend(stored(level, column).filter(|it| is_id && !found.contains(it)));
                sources(level, column).into_iter().for_each(|source| follow(source, is_id));
            } else if let Some(parameter) = downcast::<pg_sys::Param>(node, T_Param) {
                let is_internal = parameter.paramkind == pg_sys::ParamKind::PARAM_EXEC;
                let source = parameters.get(&parameter.paramid).filter(|_| is_internal);
                source.into_iter().for_each(|&source| follow(source, is_id));
            } else if let Some(plan) = downcast::<SubPlan>(node, T_SubPlan) {
                follow((level, plan.testexpr), false);
                follow(result(planned(level, plan.plan_id), 1), is_id && plan.testexpr.is_null());
            } else {
                let (id, is_id) = (id_of_time(node), is_id && keeps_its_id(node));
                let below = children(node).into_iter();
                deciding.extend(below.map(|part| ((level, part), is_id || Some(part) == id)));
            }
        }
        found
    }
}

/// The expressions that decide which rows a level has, and in which order.
unsafe fn deciders(level: Level) -> Vec<*mut Node> {
    // SAFETY: the caller's level is live, and each list holds nodes of the type named.
    unsafe {
        let query = &*(*level).parse;
        let mut found = vec![query.jointree.cast(), query.havingQual];
        found.extend(query.onConflict.as_ref().map(|upsert| upsert.onConflictWhere));
        found.extend(each::<pg_sys::RangeTblEntry>(query.rtable).map(|it| it.securityQuals.cast()));
        #[cfg(not(feature = "pg14"))]
        found.extend(each::<pg_sys::MergeAction>(query.mergeActionList).map(|action| action.qual));

        let windows = each::<pg_sys::WindowClause>(query.windowClause);
        let keys = windows.flat_map(|window| [window.partitionClause, window.orderClause]);
        for keys in keys
            .chain([query.sortClause])
            .chain(query.hasDistinctOn.then_some(query.distinctClause))
        {
            found.push(pg_sys::get_sortgrouplist_exprs(keys, query.targetList).cast());
        }

        let is_extreme =
            |function| [c"min", c"max"].contains(&CStr::from_ptr(pg_sys::get_func_name(function)));
        for part in parts(query.targetList.cast()) {
            if let Some(call) = downcast::<pg_sys::Aggref>(part, T_Aggref) {
                let keys = pg_sys::get_sortgrouplist_exprs(call.aggorder, call.args);
                found.extend([
                    call.aggfilter.cast(),
                    if is_extreme(call.aggfnoid) { part } else { keys.cast() },
                ]);
            } else if let Some(call) = downcast::<pg_sys::WindowFunc>(part, T_WindowFunc) {
                found.push(if is_extreme(call.winfnoid) { part } else { call.aggfilter.cast() });
            }
        }
        found
    }
}

/// The parameters in which a level passes values to its subqueries, and takes their results.
unsafe fn passed_values(level: Level) -> Vec<(i32, Value)> {
    // SAFETY: the caller's level is live, and each list holds nodes of the type named.
    unsafe {
        let query = &*(*level).parse;
        let lateral =
            tables(level).flat_map(|rel| each::<pg_sys::PlannerParamItem>(rel.subplan_params));
        let mut found: Vec<_> = lateral.map(|it| (it.paramId, (level, it.item))).collect();
        let lists = [query.targetList, query.returningList, (*level).init_plans];
        let clauses =
            [query.jointree.cast(), query.havingQual].into_iter().chain(lists.map(|it| it.cast()));
        let all_parts = clauses.filter(|_| query.hasSubLinks).flat_map(|clause| parts(clause));
        for plan in all_parts.filter_map(|part| downcast::<SubPlan>(part, T_SubPlan)) {
            found.extend(
                integers(plan.parParam).zip(items(plan.args).iter().map(|&it| (level, it))),
            );
            let outputs = integers(plan.setParam).chain(integers(plan.paramIds));
            found.extend(
                outputs.zip((1..).map(|number| result(planned(level, plan.plan_id), number))),
            );
        }
        found
    }
}

unsafe fn stored(level: Level, column: &Var) -> Option<Column> {
    // SAFETY: the caller's pointers are live, and the list holds nodes of this type.
    let entry = unsafe {
        each::<pg_sys::RangeTblEntry>((*(*level).parse).rtable).nth(column.varno as usize - 1)?
    };
    let is_stored = entry.rtekind == RTEKind::RTE_RELATION && column.varattno > 0;
    is_stored.then(|| Column {
        table: entry.relid,
        number: column.varattno,
        has_children: has_children(entry),
    })
}

/// The expressions behind a column of a subquery, a union, a WITH query or a function.
unsafe fn sources(level: Level, column: &Var) -> Vec<Value> {
    // SAFETY: the caller's pointers are live, and each list holds nodes of the type named.
    unsafe {
        let (query, table, number) = (&*(*level).parse, column.varno as u32, column.varattno);
        let entry = &*items(query.rtable)[table as usize - 1].cast::<pg_sys::RangeTblEntry>();
        match entry.rtekind {
            RTEKind::RTE_SUBQUERY => {
                let is_source =
                    |rel: &&RelOptInfo| rel.relid == table || !query.setOperations.is_null();
                let apart = tables(level).filter(is_source).map(|rel| result(rel.subroot, number));
                let arms = each::<pg_sys::AppendRelInfo>((*level).append_rel_list)
                    .filter(|arm| arm.parent_relid == table);
                let merged =
                    arms.filter_map(|arm| items(arm.translated_vars).get((number - 1) as usize));
                apart.chain(merged.map(|&node| (level, node))).collect()
            }
            RTEKind::RTE_CTE => {
                let owner = (0..entry.ctelevelsup).fold(level, |inner, _| (*inner).parent_root);
                let is_named = |it: &pg_sys::CommonTableExpr| {
                    CStr::from_ptr(it.ctename) == CStr::from_ptr(entry.ctename)
                };
                let plans = each((*(*owner).parse).cteList).zip(integers((*owner).cte_plan_ids));
                plans
                    .filter(|(it, _)| is_named(it))
                    .map(|(_, plan)| result(planned(level, plan), number))
                    .collect()
            }
            RTEKind::RTE_RELATION => vec![],
            _ => vec![(level, entry.functions.cast()), (level, entry.values_lists.cast())],
        }
    }
}

/// A column of a level's result. A level that was proven empty is null, and has none.
unsafe fn result(level: Level, number: i16) -> Value {
    // SAFETY: the caller's level is live or null.
    let target = unsafe {
        level.as_ref().map(|level| &*level.parse).and_then(|query| {
            let list =
                if query.returningList.is_null() { query.targetList } else { query.returningList };
            pg_sys::get_tle_by_resno(list, number).as_ref()
        })
    };
    (level, target.map_or(std::ptr::null_mut(), |target| target.expr.cast()))
}

/// Whether a value is the id in its parts. A function of a uuid makes another id, one of a text parses it.
unsafe fn keeps_its_id(node: *mut Node) -> bool {
    // SAFETY: the caller's node is live or null.
    unsafe {
        match downcast::<pg_sys::FuncExpr>(node, T_FuncExpr) {
            Some(call) => {
                items(call.args).iter().all(|&it| pg_sys::exprType(it) != pg_sys::UUIDOID)
            }
            None => node.as_ref().is_some_and(|node| {
                ![T_OpExpr, T_ScalarArrayOpExpr, T_NullTest].contains(&node.type_)
            }),
        }
    }
}

unsafe fn planned(level: Level, plan: i32) -> Level {
    // SAFETY: the caller's level is live, and the statement has a plan of this number.
    unsafe { items((*(*level).glob).subroots)[plan as usize - 1].cast() }
}

unsafe fn tables<'a>(level: Level) -> impl Iterator<Item = &'a RelOptInfo> {
    // SAFETY: the caller's level is live, and its array has the size that stands beside it.
    unsafe {
        (0..(*level).simple_rel_array_size as usize)
            .filter_map(move |at| (*(*level).simple_rel_array.add(at)).as_ref())
    }
}
