//! Finds which arguments each procedure changes. Python returns those that are scalars.
//!
//! A procedure that is passed as an argument must be called in the same way as every other that can
//! take its place, so such procedures form a family with one convention: the union of their effects.

use rustc_hash::{FxHashMap, FxHashSet};

use super::program::{Program, Role, Symbol};
use super::tree::{Attribute, Expr, Op, Stmt, SymbolId, Type, UnitId};

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Passing {
    /// The procedure may change it.
    pub is_written: bool,
    /// Its new value is among the results.
    pub is_returned: bool,
    /// It is a result and no parameter, as an `intent(out)` scalar is.
    pub is_dropped: bool,
}

#[derive(Default)]
pub struct Convention {
    /// A member of the family that the sources define or give an interface for.
    pub model: Option<UnitId>,
    pub arguments: Vec<Passing>,
    /// A call of it, which shows its types if there is no model.
    pub example: Option<Expr>,
}

pub struct Conventions {
    /// Leads from each procedure towards the one that stands for its family.
    parents: Vec<SymbolId>,
    families: FxHashMap<SymbolId, Convention>,
    unknown: Convention,
}

impl Conventions {
    pub fn of(&self, procedure: SymbolId) -> &Convention {
        self.families.get(&self.family(procedure)).unwrap_or(&self.unknown)
    }

    pub fn passing(&self, procedure: SymbolId, position: usize) -> Passing {
        self.of(procedure).arguments.get(position).copied().unwrap_or_default()
    }

    fn family(&self, mut procedure: SymbolId) -> SymbolId {
        while self.parents[procedure] != procedure {
            procedure = self.parents[procedure];
        }
        procedure
    }

    fn entry(&mut self, procedure: SymbolId) -> &mut Convention {
        self.families.entry(self.family(procedure)).or_default()
    }
}

struct Call {
    callee: SymbolId,
    expr: Expr,
    /// For each argument, whether it is a constant for the caller, or the variable of a running loop.
    is_fixed: Vec<bool>,
    caller: UnitId,
}

pub fn find(program: &mut Program) -> Conventions {
    let mut calls = Vec::new();
    for (caller, routine) in program.routines.iter().enumerate() {
        collect_calls(program, caller, &routine.body, &mut Vec::new(), &mut calls);
    }
    let parents = (0..program.symbols.len()).collect();
    let mut conventions =
        Conventions { parents, families: FxHashMap::default(), unknown: Convention::default() };
    let members = join_families(program, &calls, &mut conventions);
    guess_unknown(program, &calls, &mut conventions);

    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &(procedure, unit) in &members {
            let dummies = program.routines[unit].dummies.iter().map(|&dummy| &program.symbols[dummy]);
            let arguments = &mut conventions.entry(procedure).arguments;
            for (position, dummy) in dummies.enumerate() {
                let own = passing(dummy, program.routines[unit].is_interface);
                match arguments.get_mut(position) {
                    None => arguments.push(own),
                    Some(all) => {
                        all.is_written |= own.is_written;
                        all.is_returned |= own.is_returned;
                        all.is_dropped &= own.is_dropped;
                    }
                }
            }
        }
        for call in &calls {
            let passings =
                call.expr.args.iter().zip(&conventions.of(call.callee).arguments).zip(&call.is_fixed);
            for ((argument, passing), _) in
                passings.filter(|((_, passing), is_fixed)| passing.is_written && !**is_fixed)
            {
                has_changed |= program.mark_written(argument, passing.is_returned);
            }
        }
    }
    conventions
}

fn passing(dummy: &Symbol, is_interface: bool) -> Passing {
    let is_input = dummy.has(Attribute::In) || dummy.has(Attribute::Value) || dummy.is_procedure();
    let is_promised = dummy.has(Attribute::Out) || dummy.has(Attribute::InOut) || is_interface;
    let is_replaceable = dummy.is_scalar() || dummy.can_be_allocated();
    let is_returned = !is_input && is_replaceable && (is_promised || dummy.is_rebound);
    let needs_old_value = dummy.has(Attribute::Optional) || dummy.length.op == Op::Star;
    Passing {
        is_written: !is_input && (is_promised || dummy.is_written),
        is_returned,
        is_dropped: is_returned && dummy.has(Attribute::Out) && !needs_old_value,
    }
}

fn collect_calls(
    program: &Program,
    caller: UnitId,
    block: &[Stmt],
    running: &mut Vec<SymbolId>,
    calls: &mut Vec<Call>,
) {
    for stmt in block {
        let mut visit = |expr: &Expr| {
            let Op::Call(callee) = expr.op else { return };
            let is_fixed = |argument: &Expr| {
                !program.is_changeable(argument) || argument.root().is_some_and(|it| running.contains(&it))
            };
            calls.push(Call {
                callee,
                expr: expr.clone(),
                is_fixed: expr.args.iter().map(is_fixed).collect(),
                caller,
            });
        };
        stmt.exprs().for_each(|expr| expr.walk(&mut visit));
        let outer = running.len();
        let blocks = match stmt {
            Stmt::If(_, body, orelse) => [body, &orelse[..]],
            Stmt::While(_, body) => [&body[..], &[]],
            Stmt::Do([variable, ..], body) => (running.extend(variable.variable()), [&body[..], &[]]).1,
            _ => continue,
        };
        blocks.into_iter().for_each(|block| collect_calls(program, caller, block, running, calls));
        running.truncate(outer);
    }
}

/// Joins each procedure that is passed with the dummy argument that receives it. Returns the procedures
/// that have a definition or an interface.
fn join_families(
    program: &mut Program,
    calls: &[Call],
    conventions: &mut Conventions,
) -> Vec<(SymbolId, UnitId)> {
    let known = |(id, symbol): (SymbolId, &Symbol)| {
        if let Role::Procedure(Some(unit)) = symbol.role { Some((id, unit)) } else { None }
    };
    let members: Vec<_> = program.symbols.iter().enumerate().filter_map(known).collect();
    let is_procedure = |program: &Program, argument: &Expr| {
        argument.variable().is_some_and(|id| program.symbols[id].is_procedure())
    };
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for call in calls {
            if !call.expr.args.iter().any(|argument| is_procedure(program, argument)) {
                continue;
            }
            let family = conventions.family(call.callee);
            let callees: Vec<_> =
                members.iter().filter(|(id, _)| conventions.family(*id) == family).collect();
            for (_, unit) in callees {
                for (argument, dummy) in call.expr.args.iter().zip(program.routines[*unit].dummies.clone()) {
                    let Some(passed) = argument.variable().filter(|_| is_procedure(program, argument)) else {
                        continue;
                    };
                    if !program.symbols[dummy].is_procedure() {
                        program.symbols[dummy].role = Role::Procedure(None);
                    }
                    let (passed, dummy) = (conventions.family(passed), conventions.family(dummy));
                    has_changed |= passed != dummy;
                    conventions.parents[dummy] = passed;
                }
            }
        }
    }
    for &(procedure, unit) in &members {
        conventions.entry(procedure).model.get_or_insert(unit);
    }
    members
}

/// Gives a convention to the subroutines of which only calls are known. A scalar is taken to be a result
/// if it is, in every call, a variable that the caller could expect to change.
fn guess_unknown(program: &Program, calls: &[Call], conventions: &mut Conventions) {
    let mut sizes = FxHashMap::default();
    for call in calls {
        if conventions.of(call.callee).model.is_some() {
            continue;
        }
        let sizes: &FxHashSet<_> =
            sizes.entry(call.caller).or_insert_with(|| size_variables(program, call.caller));
        let is_callback = program.symbols[call.callee].is_dummy;
        let guess = |(argument, &is_fixed): (&Expr, &bool)| {
            let is_open = !is_fixed && call.expr.ty == Type::Unknown;
            let is_result = argument.variable().is_some_and(|id| {
                let symbol = &program.symbols[id];
                symbol.is_scalar()
                    && !sizes.contains(&id)
                    && (is_callback || !symbol.is_dummy || symbol.is_written)
            });
            Passing {
                is_written: is_open && (is_result || argument.rank > 0),
                is_returned: is_open && is_result,
                is_dropped: false,
            }
        };
        let guesses = call.expr.args.iter().zip(&call.is_fixed).map(guess);
        let convention = conventions.entry(call.callee);
        if convention.example.is_none() {
            (convention.example, convention.arguments) = (Some(call.expr.clone()), guesses.collect());
            continue;
        }
        for (all, own) in convention.arguments.iter_mut().zip(guesses) {
            all.is_written &= own.is_written || !all.is_returned;
            all.is_returned &= own.is_returned;
        }
    }
}

/// The variables that give the bounds of a routine's arrays and loops.
fn size_variables(program: &Program, unit: UnitId) -> FxHashSet<SymbolId> {
    let routine = &program.routines[unit];
    let dimensions = routine.locals.iter().flat_map(|&id| &program.symbols[id].dimensions);
    let mut bounds: Vec<_> = dimensions.flat_map(|dimension| [&dimension.lower, &dimension.upper]).collect();
    Stmt::walk(&routine.body, &mut |stmt| {
        bounds.extend(if let Stmt::Do(control, _) = stmt { &control[1..] } else { &[] })
    });
    let mut sizes = FxHashSet::default();
    bounds.into_iter().for_each(|bound| bound.walk(&mut |expr| sizes.extend(expr.variable())));
    sizes
}
