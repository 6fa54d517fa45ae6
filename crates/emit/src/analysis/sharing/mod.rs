//! Python shares containers where the targets copy them. This proves that no difference can be seen.
//!
//! After `b = a` the two *share*. A change through one leaves the other *stale*, which is harmless
//! unless it is read. A stale read is mended where it can be, by a reference in place of the copy or by
//! putting a class behind a pointer. What remains is refused.

mod expressions;
mod overlap;
mod statements;

use ruff_text_size::TextRange;

use super::Scopes;
use crate::primitives::Effect;
use crate::source::Problem;
use crate::tree::*;
use crate::types::Type;
use crate::{Settings, Target};
use overlap::Remedies;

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
    /// The globals, and the fields behind pointers, that it uses.
    reaches: Vec<Root>,
    result: Vec<Holding>,
    /// The same for each item, if the result is a tuple.
    items: Vec<Vec<Holding>>,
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
    /// Code that came from Fortran has promised that they do not.
    may_arguments_overlap: bool,
    summaries: Vec<Summary>,
    summary: Summary,
    /// What each reference refers to.
    referents: Vec<Option<Root>>,
    references: Vec<VariableId>,
    /// The place that each reference was made from.
    places: Vec<Option<Expr>>,
    remedies: Remedies,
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

pub(super) fn check(
    program: &mut Program,
    scopes: &Scopes,
    settings: &Settings,
) -> Result<Remedies, Vec<Problem>> {
    let (functions, variables) = (program.functions.len(), program.variables.len());
    let mut checker = Checker {
        program,
        scopes,
        is_fortran: settings.target == Target::Fortran,
        may_arguments_overlap: !settings.is_column_major,
        summaries: vec![Summary::default(); functions],
        summary: Summary::default(),
        referents: vec![None; variables],
        references: Vec::new(),
        places: vec![None; variables],
        remedies: Remedies::default(),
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
    if checker.problems.is_empty() { Ok(checker.remedies) } else { Err(checker.problems) }
}

impl Checker<'_> {
    /// Returns whether another pass is needed.
    fn pass(&mut self) -> bool {
        self.problems.clear();
        self.remedies = Remedies::default();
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

    /// Checks that none of these has been changed through another name.
    fn read(&mut self, roots: &[Root]) {
        let stale = self.state.iter().flat_map(|state| &state.stale);
        let stale: Vec<_> =
            stale.filter(|(it, _)| roots.iter().any(|root| root.overlaps(*it))).cloned().collect();
        stale.into_iter().for_each(|holding| self.stale_read(holding));
    }

    fn note_reached(&mut self, root: Root) {
        if root.variable == HEAP || self.program.variables[root.variable].role == Role::Global {
            insert(&mut self.summary.reaches, root);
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
}
