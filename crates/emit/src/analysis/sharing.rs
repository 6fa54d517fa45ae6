//! Python shares containers where the targets copy them. This proves that no difference can be seen.
//!
//! After `b = a` the two *share*. A change through one leaves the other *stale*, which is harmless
//! unless it is read. A stale read is mended where it can be, by a reference in place of the copy or by
//! putting a class behind a pointer. What remains is refused.

use ruff_text_size::TextRange;

use super::Scopes;
use crate::primitives::Effect;
use crate::source::Problem;
use crate::tree::*;
use crate::types::Type;

/// Stands for all that is reached through pointers.
const HEAP: VariableId = usize::MAX;

/// A variable, or one field of it.
#[derive(Clone, Copy, PartialEq)]
struct Root {
    variable: VariableId,
    field: Option<(ClassId, usize)>,
}

impl Root {
    fn whole(variable: VariableId) -> Self {
        Self { variable, field: None }
    }

    fn overlaps(self, other: Self) -> bool {
        self.variable == other.variable && self.field.zip(other.field).is_none_or(|(a, b)| a == b)
    }
}

/// An object of this type, somewhere in a root.
type Holding = (Root, Type);

#[derive(Clone, PartialEq)]
struct Mutation {
    root: Root,
    /// The type of the object that is changed.
    ty: Type,
    /// Whether the containers in it may move or be replaced.
    moves: bool,
}

#[derive(Clone, Default, PartialEq)]
struct State {
    shared: Vec<(Root, Root, Type)>,
    stale: Vec<Holding>,
}

/// What a call does to the caller's objects.
#[derive(Clone, Default, PartialEq)]
struct Summary {
    mutations: Vec<Mutation>,
    result: Vec<Holding>,
    at_exit: State,
}

fn insert<T: PartialEq>(set: &mut Vec<T>, item: T) -> bool {
    let is_new = !set.contains(&item);
    set.extend(is_new.then_some(item));
    is_new
}

/// Joins the state of another path into `state`, and returns whether that added anything.
fn join(state: &mut Option<State>, other: Option<State>) -> bool {
    let (Some(state), Some(other)) = (&mut *state, other.clone()) else {
        return state.is_none() && std::mem::replace(state, other) != *state;
    };
    let shared = other.shared.into_iter().fold(false, |grew, pair| insert(&mut state.shared, pair) | grew);
    other.stale.into_iter().fold(shared, |grew, root| insert(&mut state.stale, root) | grew)
}

struct Checker<'a> {
    program: &'a mut Program,
    scopes: &'a Scopes,
    is_fortran: bool,
    summaries: Vec<Summary>,
    summary: Summary,
    /// What each reference refers to.
    referents: Vec<Option<Root>>,
    references: Vec<VariableId>,
    /// The variables that turned out to need a copy of their own.
    is_copied: Vec<bool>,
    /// `None` where control cannot get.
    state: Option<State>,
    /// The states at the `break`s and `continue`s of the enclosing loops.
    loops: Vec<[Option<State>; 2]>,
    exit: Option<State>,
    range: TextRange,
    must_restart: bool,
    problems: Vec<Problem>,
}

pub(super) fn check(program: &mut Program, scopes: &Scopes, is_fortran: bool) -> Result<(), Vec<Problem>> {
    let (functions, variables) = (program.functions.len(), program.variables.len());
    let mut checker = Checker {
        program,
        scopes,
        is_fortran,
        summaries: vec![Summary::default(); functions],
        summary: Summary::default(),
        referents: vec![None; variables],
        references: Vec::new(),
        is_copied: vec![false; variables],
        state: None,
        loops: Vec::new(),
        exit: None,
        range: TextRange::default(),
        must_restart: false,
        problems: Vec::new(),
    };
    while checker.pass() {}
    for (id, variable) in checker.program.variables.iter_mut().enumerate() {
        if checker.referents[id].is_some() {
            variable.role = Role::Reference;
        }
    }
    if checker.problems.is_empty() { Ok(()) } else { Err(checker.problems) }
}

impl Checker<'_> {
    /// Returns whether another pass is needed.
    fn pass(&mut self) -> bool {
        self.problems.clear();
        let mut is_unsettled = false;
        let mut is_called = vec![false; self.program.functions.len()];
        self.program
            .order
            .iter()
            .flat_map(|&id| &self.program.functions[id].callees)
            .for_each(|&id| is_called[id] = true);
        for id in self.program.order.clone() {
            let body = self.program.functions[id].body.take();
            self.function(id, body.as_deref());
            self.program.functions[id].body = body;
            let function = &self.program.functions[id];
            self.range = function.range;
            is_unsettled |= function.is_recursive && self.summaries[id] != self.summary;
            if !is_called[id] && id != TOP_LEVEL {
                self.summary.at_exit.stale.clone().into_iter().for_each(|holding| self.stale_read(holding));
            }
            self.summaries[id] = std::mem::take(&mut self.summary);
        }
        if self.must_restart {
            self.summaries.fill(Summary::default());
            self.referents.fill(None);
            self.program.variables.iter_mut().for_each(|variable| variable.is_mutated = false);
        }
        std::mem::take(&mut self.must_restart) || is_unsettled
    }

    fn function(&mut self, id: FunctionId, body: Option<&[Stmt]>) {
        (self.state, self.exit, self.range) =
            (Some(State::default()), None, self.program.functions[id].range);
        self.references.clear();
        self.summary = self.summaries[id].clone();
        let Some(body) = body else {
            // A function that is only declared may write to the arrays that it gets.
            for parameter in self.program.functions[id].parameters.clone() {
                let place =
                    Expr::leaf(Node::Variable(parameter), self.program.variables[parameter].ty.clone());
                self.mutate_place(&place, false);
            }
            return;
        };
        self.block(body);
        let mut exit = self.exit.take();
        join(&mut exit, self.state.take());
        let exit = exit.unwrap_or_default();
        let receiver = if let Kind::Constructor(_, receiver) = self.program.functions[id].kind {
            receiver
        } else {
            HEAP - 1
        };
        for (a, b, ty) in exit.shared {
            match (self.is_outer(a), self.is_outer(b)) {
                (true, true) => insert(&mut self.summary.at_exit.shared, (a, b, ty)),
                (false, true) if a.variable == receiver => insert(&mut self.summary.result, (b, ty)),
                (true, false) if b.variable == receiver => insert(&mut self.summary.result, (a, ty)),
                _ => false,
            };
        }
        for holding in exit.stale {
            if holding.0.variable == receiver {
                self.stale_read(holding);
            } else if self.is_outer(holding.0) {
                insert(&mut self.summary.at_exit.stale, holding);
            }
        }
    }

    fn is_outer(&self, root: Root) -> bool {
        root.variable == HEAP
            || matches!(self.program.variables[root.variable].role, Role::Parameter | Role::Global)
    }

    /// Whether the target copies something mutable when it assigns a value of this type.
    fn is_tracked(&self, ty: &Type) -> bool {
        match ty {
            Type::List(_) | Type::Set(_) | Type::Dict(_) => true,
            Type::Array(_) => self.is_fortran,
            Type::Object(class) => !self.program.classes[*class].is_shared,
            _ => ty.parts().iter().any(|part| self.is_tracked(part)),
        }
    }

    /// Whether a copy of `outer` has an `inner` in it. Any array may be a view of another of its dtype.
    fn contains(&self, outer: &Type, inner: &Type) -> bool {
        match (outer, inner) {
            (Type::Array(a), Type::Array(b)) => a.dtype == b.dtype,
            _ if outer.same(inner) => true,
            (&Type::Object(class), _) => {
                self.is_tracked(outer)
                    && self.program.classes[class].fields.iter().any(|it| self.contains(&it.ty, inner))
            }
            _ => outer.parts().iter().any(|part| self.contains(part, inner)),
        }
    }

    fn root(&self, place: &Expr) -> Option<Root> {
        let variable = place.root();
        match (&place.node, place.operands.first()) {
            (&Node::Variable(id), _) => Some(self.referents[id].unwrap_or(Root::whole(id))),
            (&Node::Part(index), Some(object @ &Expr { ty: Type::Object(class), .. })) => {
                if self.program.classes[class].is_shared {
                    return Some(Root { variable: HEAP, field: Some((class, index)) });
                }
                let root = self.root(object)?;
                let is_direct = object.as_variable() == Some(root.variable);
                Some(if is_direct { Root { field: Some((class, index)), ..root } } else { root })
            }
            (_, whole) => variable.and(self.root(whole?)),
        }
    }

    /// Evaluates an expression, and returns what its value shares with.
    fn evaluate(&mut self, expr: &Expr) -> Vec<Holding> {
        if let Some(root) = self.root(expr) {
            self.evaluate_subscripts(expr);
            let names = [root]
                .into_iter()
                .chain(expr.root().map(Root::whole).filter(|it| self.referents[it.variable].is_some()));
            let names: Vec<_> = names.collect();
            let stale = self
                .state
                .iter()
                .flat_map(|state| &state.stale)
                .filter(|(it, _)| names.iter().any(|name| name.overlaps(*it)));
            stale.cloned().collect::<Vec<_>>().into_iter().for_each(|holding| self.stale_read(holding));
            return if self.is_tracked(&expr.ty) { vec![(root, expr.ty.clone())] } else { Vec::new() };
        }
        let operands: Vec<_> = expr.operands.iter().map(|operand| self.evaluate(operand)).collect();
        let holdings = match expr.node {
            Node::Call(id) => return self.call(id, expr, &operands),
            Node::Function(id)
                if !self.summaries[id].mutations.iter().all(|it| {
                    it.root.variable == HEAP
                        || self.program.variables[it.root.variable].role != Role::Parameter
                }) =>
            {
                let message = format!(
                    "`{}` changes its arguments, and is passed as a value",
                    self.program.functions[id].name
                );
                self.problems.push(Problem::new(self.range, message, "have it return its results"));
                Vec::new()
            }
            Node::Primitive(primitive) if primitive.effect == Effect::Mutates => {
                self.mutate_place(&expr.operands[0], true);
                if let Some(id) = expr.operands[0].as_variable().filter(|_| primitive.name != "reverse") {
                    self.note_resized(id);
                }
                self.root(&expr.operands[0])
                    .into_iter()
                    .for_each(|root| self.share(root, operands[1..].concat()));
                Vec::new()
            }
            Node::Primitive(primitive) if primitive.effect == Effect::Shares => operands.concat(),
            Node::Index if !expr.is_list_slice() => operands.concat(),
            Node::Display | Node::Select | Node::Part(_) => operands.concat(),
            // A new container may hold the items of its operands.
            _ if !expr.ty.parts().is_empty() => {
                let items = operands
                    .concat()
                    .into_iter()
                    .flat_map(|(root, _)| expr.ty.parts().iter().map(move |ty| (root, ty.clone())));
                items.filter(|(_, ty)| self.is_tracked(ty)).collect()
            }
            _ => Vec::new(),
        };
        if self.is_tracked(&expr.ty) { holdings } else { Vec::new() }
    }

    fn evaluate_subscripts(&mut self, place: &Expr) {
        if let [whole, subscripts @ ..] = &place.operands[..] {
            if self.root(whole).is_some() {
                self.evaluate_subscripts(whole)
            } else {
                drop(self.evaluate(whole))
            }
            subscripts.iter().for_each(|subscript| drop(self.evaluate(subscript)));
        }
    }

    fn call(&mut self, id: FunctionId, call: &Expr, arguments: &[Vec<Holding>]) -> Vec<Holding> {
        let summary = self.summaries[id].clone();
        let parameters: Vec<_> = self.program.passed_parameters(id).collect();
        // A root of the callee's, as the caller knows it.
        let outside = |root: Root| match parameters.iter().position(|&parameter| parameter == root.variable) {
            None => vec![root],
            Some(position) => {
                let is_whole = call.operands[position].as_variable();
                let refine = |&(it, _): &Holding| {
                    if is_whole == Some(it.variable) { Root { field: root.field, ..it } } else { it }
                };
                arguments[position].iter().map(refine).collect()
            }
        };
        for (position, (&parameter, argument)) in parameters.iter().zip(&call.operands).enumerate() {
            let Variable { is_mutated, is_resized, .. } = self.program.variables[parameter];
            argument
                .root()
                .filter(|_| is_mutated)
                .into_iter()
                .for_each(|id| self.program.variables[id].is_mutated = true);
            argument.as_variable().filter(|_| is_resized).into_iter().for_each(|id| self.note_resized(id));
            let is_repeated =
                call.operands.iter().enumerate().any(|(other, it)| other != position && it == argument);
            if is_mutated && is_repeated && self.is_fortran {
                let message =
                    "the same object is passed twice to a function that changes it, which Fortran forbids";
                self.problems.push(Problem::new(self.range, message, "pass a copy for one of the two"));
            }
        }
        for mutation in summary.mutations {
            outside(mutation.root)
                .into_iter()
                .for_each(|root| self.mutate(Mutation { root, ..mutation.clone() }));
        }
        if let Some(state) = &mut self.state {
            for (root, ty) in summary.at_exit.stale {
                outside(root).into_iter().for_each(|root| _ = insert(&mut state.stale, (root, ty.clone())));
            }
        }
        for (a, b, ty) in summary.at_exit.shared {
            outside(a)
                .into_iter()
                .for_each(|a| self.share(a, outside(b).into_iter().map(|b| (b, ty.clone())).collect()));
        }
        summary
            .result
            .into_iter()
            .flat_map(|(root, ty)| outside(root).into_iter().map(move |root| (root, ty.clone())))
            .collect()
    }

    fn note_resized(&mut self, id: VariableId) {
        // Whether it can be a reference was decided without knowing this.
        self.must_restart |= !self.program.variables[id].is_resized && self.referents[id].is_some();
        self.program.variables[id].is_resized = true;
    }

    /// Adds the roots that share with any of these.
    fn with_partners(&self, mut holdings: Vec<Holding>) -> Vec<Holding> {
        for (root, ty) in holdings.clone() {
            for (a, b, shared) in self.state.iter().flat_map(|state| &state.shared) {
                let common = if self.contains(&ty, shared) {
                    shared
                } else if self.contains(shared, &ty) {
                    &ty
                } else {
                    continue;
                };
                for (_, partner) in [(a, b), (b, a)].into_iter().filter(|(it, _)| it.overlaps(root)) {
                    insert(&mut holdings, (*partner, common.clone()));
                }
            }
        }
        holdings
    }

    fn share(&mut self, root: Root, holdings: Vec<Holding>) {
        let holdings = self.with_partners(holdings);
        if let Some(state) = &mut self.state {
            holdings.into_iter().for_each(|(other, ty)| _ = insert(&mut state.shared, (root, other, ty)));
        }
    }

    fn mutate_place(&mut self, place: &Expr, moves: bool) {
        if let Some(root) = self.root(place).filter(|_| self.is_tracked(&place.ty)) {
            place
                .root()
                .into_iter()
                .for_each(|id| self.program.variables[id].is_mutated |= root.variable != HEAP);
            self.mutate(Mutation { root, ty: place.ty.clone(), moves });
        }
    }

    fn mutate(&mut self, mutation: Mutation) {
        let Mutation { root, ty, moves } = &mutation;
        let mut stale = Vec::new();
        for (a, b, shared) in
            self.state.iter().flat_map(|state| &state.shared).filter(|pair| self.contains(&pair.2, ty))
        {
            stale.extend(
                [(a, b), (b, a)]
                    .into_iter()
                    .filter(|(it, _)| it.overlaps(*root))
                    .map(|(_, other)| (*other, shared.clone())),
            );
        }
        for &id in self.references.iter().filter(|_| *moves) {
            let referred = &self.program.variables[id].ty;
            if self.referents[id].is_some_and(|it| it.overlaps(*root))
                && self.contains(ty, referred)
                && !self.contains(referred, ty)
            {
                stale.push((Root::whole(id), referred.clone()));
            }
        }
        self.state
            .iter_mut()
            .for_each(|state| stale.drain(..).for_each(|holding| _ = insert(&mut state.stale, holding)));
        if root.variable != HEAP {
            self.program.variables[root.variable].is_mutated = true;
        }
        if self.is_outer(*root) {
            insert(&mut self.summary.mutations, mutation);
        }
    }

    fn value_class(&self, ty: &Type) -> Option<ClassId> {
        match ty {
            Type::Object(class) => self.is_tracked(ty).then_some(*class),
            _ => ty.parts().iter().find_map(|part| self.value_class(part)),
        }
    }

    fn stale_read(&mut self, (root, ty): Holding) {
        if self.must_restart {
            return;
        }
        if root.variable != HEAP && self.referents[root.variable].is_some() {
            self.is_copied[root.variable] = true;
            self.must_restart = true;
        } else if let Some(class) = self.value_class(&ty) {
            self.program.classes[class].is_shared = true;
            self.must_restart = true;
        } else {
            let name = match root.field {
                Some((class, index)) => &self.program.classes[class].fields[index].name,
                None => &self.program.variables[root.variable].name,
            };
            let message = format!(
                "`{name}` holds a `{}` that may have been changed through another name",
                self.program.describe(&ty)
            );
            let help = "the translation would have two copies of it: change it through one name only, or take a `.copy()`";
            self.problems.push(Problem::new(self.range, message, help));
        }
    }

    /// Gives a variable a new value, which shares with these.
    fn rebind(&mut self, id: VariableId, holdings: Vec<Holding>) {
        let ty = self.program.variables[id].ty.clone();
        if !self.is_tracked(&ty) {
            return;
        }
        let mut holdings = self.with_partners(holdings);
        holdings.retain(|(root, _)| root.variable != id);
        if let Some(state) = &mut self.state {
            state.shared.retain(|(a, b, _)| a.variable != id && b.variable != id);
            state.stale.retain(|(root, _)| root.variable != id);
            for &reference in self
                .references
                .iter()
                .filter(|&&it| self.referents[it].is_some_and(|root| root.variable == id))
            {
                insert(&mut state.stale, (Root::whole(reference), ty.clone()));
            }
        }
        self.share(Root::whole(id), holdings);
    }

    fn bind(&mut self, id: VariableId, holdings: Vec<Holding>, can_refer: bool) {
        match holdings[..] {
            [(root, _)] if can_refer && !self.is_copied[id] => {
                self.rebind(id, Vec::new());
                self.referents[id] = Some(root);
                insert(&mut self.references, id);
            }
            _ => self.rebind(id, holdings),
        }
    }

    fn store(&mut self, target: &Expr, holdings: Vec<Holding>) {
        if let Some(id) = target.as_variable() {
            return self.rebind(id, holdings);
        }
        self.evaluate_subscripts(target);
        let (whole, moves) = (&target.operands[0], self.is_tracked(&target.ty));
        match self.root(target) {
            Some(root)
                if root.field.is_some()
                    && matches!(target.node, Node::Part(_))
                    && matches!(whole.ty, Type::Object(_)) =>
            {
                target
                    .root()
                    .into_iter()
                    .for_each(|id| self.program.variables[id].is_mutated |= root.variable != HEAP);
                self.mutate(Mutation { root, ty: whole.ty.clone(), moves });
            }
            _ => self.mutate_place(whole, moves),
        }
        self.root(target).into_iter().for_each(|root| self.share(root, holdings.clone()));
    }

    fn block(&mut self, block: &[Stmt]) {
        for statement in block {
            self.range = statement.range;
            self.statement(statement);
        }
    }

    fn statement(&mut self, statement: &Stmt) {
        match &statement.kind {
            StmtKind::Assign(target, value) => {
                let holdings = self.evaluate(value);
                let Some(id) = target.as_variable() else { return self.store(target, holdings) };
                let variable = &self.program.variables[id];
                // A name that `associate` gives is not allocatable, unless it names the box around a list's item.
                let keeps_size = !self.is_fortran || !variable.is_resized || value.node == Node::Index;
                let can_refer = keeps_size
                    && variable.assignments == 1
                    && value.root().is_some()
                    && self.scopes.declared_at(statement).contains(&id);
                self.bind(id, holdings, can_refer);
            }
            StmtKind::Update(target, _, value) => {
                self.evaluate(value);
                self.evaluate(target);
                if target.as_variable().is_none() {
                    self.store(target, Vec::new());
                }
            }
            StmtKind::Fill(target, value) => {
                self.evaluate(value);
                self.evaluate_subscripts(target);
                self.mutate_place(target, false);
            }
            StmtKind::Unpack(targets, call) => {
                let holdings = self.evaluate(call);
                for target in targets {
                    let related = holdings
                        .iter()
                        .filter(|(_, ty)| self.contains(&target.ty, ty) || self.contains(ty, &target.ty));
                    self.store(target, related.cloned().collect());
                }
            }
            StmtKind::Swap(a, b) => self.swap(a, b),
            StmtKind::Return(Some(value)) => {
                let holdings = self.evaluate(value);
                for holding in self
                    .with_partners(holdings)
                    .into_iter()
                    .filter(|it| self.is_outer(it.0))
                    .collect::<Vec<_>>()
                {
                    insert(&mut self.summary.result, holding);
                }
                join(&mut self.exit, self.state.take());
            }
            StmtKind::Return(None) => _ = join(&mut self.exit, self.state.take()),
            StmtKind::Break | StmtKind::Continue => {
                let which = usize::from(matches!(statement.kind, StmtKind::Continue));
                self.loops.last_mut().map(|exits| join(&mut exits[which], self.state.take()));
            }
            StmtKind::If(test, then, otherwise) => {
                self.evaluate(test);
                let before = self.state.clone();
                self.block(then);
                let after = std::mem::replace(&mut self.state, before);
                self.block(otherwise);
                join(&mut self.state, after);
            }
            _ if statement.is_loop() => self.repeat(statement),
            _ => {
                statement.expressions().into_iter().for_each(|expr| drop(self.evaluate(expr)));
                self.block(statement.blocks()[0]);
            }
        }
    }

    fn swap(&mut self, a: &Expr, b: &Expr) {
        let holdings = [self.evaluate(b), self.evaluate(a)];
        let is_within_one = self.root(a).map(|it| it.variable) == self.root(b).map(|it| it.variable);
        match (a.as_variable(), b.as_variable(), &mut self.state) {
            (Some(a), Some(b), Some(state)) => {
                for root in state.shared.iter_mut().flat_map(|(x, y, _)| [x, y]) {
                    root.variable = if root.variable == a {
                        b
                    } else if root.variable == b {
                        a
                    } else {
                        root.variable
                    };
                }
                for &id in self
                    .references
                    .iter()
                    .filter(|&&id| self.referents[id].is_some_and(|it| it.variable == a || it.variable == b))
                {
                    insert(&mut state.stale, (Root::whole(id), Type::Unknown));
                }
            }
            // Within one container, nothing comes to be shared.
            _ if is_within_one => {
                [a, b].into_iter().for_each(|place| self.store(place, Vec::new()));
            }
            _ => [a, b].into_iter().zip(holdings).for_each(|(place, holdings)| self.store(place, holdings)),
        }
    }

    fn repeat(&mut self, statement: &Stmt) {
        let mut top = self.state.take();
        let mut after = None;
        loop {
            (self.state, self.range) = (top.clone(), statement.range);
            let holdings: Vec<_> =
                statement.expressions().into_iter().flat_map(|expr| self.evaluate(expr)).collect();
            join(&mut after, self.state.clone());
            if let StmtKind::Each(id, container, _) = &statement.kind {
                let ty = self.program.variables[*id].ty.clone();
                let items = holdings
                    .into_iter()
                    .map(|(root, _)| (root, ty.clone()))
                    .filter(|_| self.is_tracked(&ty))
                    .collect();
                self.bind(*id, items, container.root().is_some());
            }
            self.loops.push([None, None]);
            self.block(statement.blocks()[0]);
            let [broken, continued] = self.loops.pop().unwrap_or_default();
            join(&mut after, broken);
            if !(join(&mut top, continued) | join(&mut top, self.state.take())) {
                break;
            }
        }
        self.state = after;
    }
}
