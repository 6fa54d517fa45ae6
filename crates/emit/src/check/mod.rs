//! Works out the types of a module from its source alone, and lowers it to the typed form.
//!
//! Variables, fields and results each have one type, which only widens. A round lowers every function
//! in use, callees as they are met, and rounds repeat until none widens anything: two or three as a rule.
//! Only the last round's problems count.

mod annotations;
mod arrays;
mod assignments;
mod builtins;
mod calls;
mod changes;
mod collecting;
mod comments;
mod conversions;
mod declarations;
mod expressions;
mod functions;
mod loops;
mod methods;
mod numpy;
mod operators;
mod statements;
mod subscripts;
mod text;
mod webs;

use ruff_python_ast as ast;
use ruff_text_size::{Ranged, TextRange};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::library::LIBRARY;
use crate::source::{Module, Problem};
use crate::tree::*;
use crate::types::Type;
use crate::{Settings, Target};
use declarations::{ClassInfo, Definition, Global};
use functions::Instance;
pub use webs::{Bindings, Webs};

/// The problem has been recorded, and the statement is given up.
pub struct Stop;
type Checked<T = Expr> = Result<T, Stop>;

const MAX_ROUNDS: usize = 64;

struct Checker<'a> {
    module: &'a Module,
    settings: &'a Settings,
    program: Program,
    definitions: Vec<Definition<'a>>,
    classes: Vec<ClassInfo<'a>>,
    /// The user's global names, and the library's.
    scopes: [FxHashMap<&'a str, Global<'a>>; 2],
    /// One for each of the program's functions.
    instances: Vec<Instance>,
    instance_ids: FxHashMap<(usize, Vec<Type>), FunctionId>,
    /// The variables whose types are given.
    declared: FxHashSet<VariableId>,
    /// The variables through which something that the caller holds may be reached.
    borrowed: FxHashSet<VariableId>,
    frame: Frame,
    round: usize,
    /// Whether code that is already lowered rests on something that has changed since.
    is_outdated: bool,
    has_learned: bool,
    problems: Vec<Problem>,
    /// Types that are still unknown. They are mostly the echo of a problem, and so are shown last.
    doubts: Vec<Problem>,
    /// Problems in declarations, which are looked at only once.
    lasting: Vec<Problem>,
    placed_comments: Vec<bool>,
}

/// The state of the function that is being lowered.
#[derive(Default)]
struct Frame {
    function: FunctionId,
    is_support: bool,
    out: Block,
    /// The user's statement that is being lowered.
    range: TextRange,
    next_comment: usize,
    temporaries_used: usize,
    /// How many statements with side effects have been put out.
    effects: usize,
    /// The temporaries that hold the result of a call with side effects.
    hoisted: FxHashMap<VariableId, Expr>,
    /// The variable that the expression at this range is assigned to, and may be built in.
    destination: Option<(TextRange, VariableId)>,
    /// For each enclosing loop with an `else`, the flag that a `break` clears.
    loop_flags: Vec<Option<Expr>>,
    /// Directives that wait for their loop.
    directives: Vec<String>,
    callees: Vec<FunctionId>,
}

pub fn check(module: &Module, settings: &Settings) -> Result<Program, Vec<Problem>> {
    let mut checker = Checker {
        module,
        settings,
        program: Program::default(),
        definitions: Vec::new(),
        classes: Vec::new(),
        scopes: Default::default(),
        instances: Vec::new(),
        instance_ids: FxHashMap::default(),
        declared: FxHashSet::default(),
        borrowed: FxHashSet::default(),
        frame: Frame::default(),
        round: 0,
        is_outdated: false,
        has_learned: false,
        problems: Vec::new(),
        doubts: Vec::new(),
        lasting: Vec::new(),
        placed_comments: Vec::new(),
    };
    checker.declare_modules();
    while checker.run_round() {
        if checker.round == MAX_ROUNDS {
            let help = "look for a container that is stored in itself, and annotate it";
            return Err(vec![Problem::new(TextRange::default(), "the types keep growing", help)]);
        }
    }
    checker.finish()
}

impl<'a> Checker<'a> {
    /// Returns whether another round is needed.
    fn run_round(&mut self) -> bool {
        self.round += 1;
        (self.is_outdated, self.has_learned) = (false, false);
        self.problems.clear();
        self.doubts.clear();
        self.program.order.clear();
        self.placed_comments = vec![false; self.module.comments.len()];
        self.lower_function(TOP_LEVEL);
        self.lower_uncalled();
        self.is_outdated || self.has_learned && !(self.problems.is_empty() && self.doubts.is_empty())
    }

    fn finish(mut self) -> Result<Program, Vec<Problem>> {
        self.doubt_unknown_types();
        self.problems.append(&mut self.lasting);
        match (self.problems.is_empty(), self.doubts.is_empty()) {
            (false, _) => Err(self.problems),
            (true, false) => Err(self.doubts),
            (true, true) => {
                self.place_outer_comments();
                Ok(self.program)
            }
        }
    }

    fn source(&self) -> &'a Module {
        if self.frame.is_support { &LIBRARY } else { self.module }
    }

    fn is_fortran(&self) -> bool {
        self.settings.target == Target::Fortran
    }

    fn problem(&self, at: impl Ranged, message: impl Into<String>, help: impl Into<String>) -> Problem {
        Problem::new(if self.frame.is_support { self.frame.range } else { at.range() }, message, help)
    }

    fn refuse<T>(
        &mut self,
        at: impl Ranged,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Checked<T> {
        self.problems.push(self.problem(at, message, help));
        Err(Stop)
    }

    /// Refuses the statement that is being lowered.
    fn refuse_here<T>(&mut self, message: impl Into<String>, help: impl Into<String>) -> Checked<T> {
        self.refuse(self.frame.range, message, help)
    }

    fn unsupported<T>(&mut self, at: impl Ranged, what: impl std::fmt::Display) -> Checked<T> {
        let help = "write it with what docs/targets.md lists, or move it into a function whose body is `...`";
        self.refuse(at, format!("{what} cannot be translated to {}", self.settings.target), help)
    }

    fn doubt<T>(&mut self, at: impl Ranged, what: impl std::fmt::Display) -> Checked<T> {
        let help = "give it an annotation or a `# type:` comment, such as `list[float]` or `frazil.ndarray[2, float]`";
        self.doubts.push(self.problem(at, format!("the type of {what} cannot be inferred"), help));
        Err(Stop)
    }

    fn describe(&self, ty: &Type) -> String {
        format!("`{}`", self.program.describe(ty))
    }

    fn emit(&mut self, kind: StmtKind) {
        self.frame.out.push(Stmt { kind, range: self.frame.range });
    }

    /// Runs `lower`, and returns the statements that it puts out.
    fn capture<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> (Block, T) {
        let outer = std::mem::take(&mut self.frame.out);
        let result = lower(self);
        (std::mem::replace(&mut self.frame.out, outer), result)
    }

    fn variable(&self, id: VariableId) -> Expr {
        Expr::leaf(Node::Variable(id), self.program.variables[id].ty.clone())
    }

    fn add_variable(&mut self, name: &str, role: Role) -> VariableId {
        self.program.variables.push(Variable { name: name.into(), role, ..Variable::default() });
        self.program.variables.len() - 1
    }

    fn temporary(&mut self, name: &str, ty: Type) -> Expr {
        let function = self.frame.function;
        if self.frame.temporaries_used == self.instances[function].temporaries.len() {
            let id = self.add_variable(name, Role::Local);
            self.instances[function].temporaries.push(id);
        }
        let id = self.instances[function].temporaries[self.frame.temporaries_used];
        self.frame.temporaries_used += 1;
        self.program.variables[id] =
            Variable { name: name.into(), ty, is_temporary: true, ..Variable::default() };
        self.variable(id)
    }

    /// A variable for what the expression at `range` builds up. Its type widens from round to round.
    fn accumulator(&mut self, range: TextRange, name: &str) -> VariableId {
        if let Some((_, destination)) = self.frame.destination.take_if(|(at, _)| *at == range) {
            return destination;
        }
        let function = self.frame.function;
        if let Some(&id) = self.instances[function].accumulators.get(&(range, name.to_owned())) {
            return id;
        }
        let id = self.add_variable(name, Role::Local);
        self.program.variables[id].is_temporary = true;
        self.instances[function].accumulators.insert((range, name.to_owned()), id);
        id
    }

    /// Evaluates an expression now, into a temporary.
    fn spill(&mut self, name: &str, value: Expr) -> Expr {
        let temporary = self.temporary(name, value.ty.with_dtype(value.dtype()));
        self.note_stored(&temporary, &value);
        self.emit(StmtKind::Assign(temporary.clone(), value));
        temporary
    }

    /// An expression that is cheap to repeat.
    fn stable(&mut self, name: &str, value: Expr) -> Expr {
        let is_costly = |part: &Expr| match part.node {
            Node::Call(_) | Node::CallValue => true,
            Node::Primitive(_) => !part.is_primitive("unwrap") && !part.is_primitive("size"),
            _ => {
                !part.ty.is_number()
                    && !part.is_literal()
                    && part.node != Node::Slice
                    && part.root().is_none()
            }
        };
        if value.any(&is_costly) { self.spill(name, value) } else { value }
    }

    /// Fortran subscripts only variables, and takes their parts.
    fn addressable(&mut self, value: Expr) -> Expr {
        let is_section = value.node == Node::Index
            && (value.operands[0].ty.is_array() || value.operands[0].ty == Type::Str);
        if self.is_fortran() && (value.root().is_none() || is_section) {
            self.spill("part", value)
        } else {
            value
        }
    }

    /// Moves a call with side effects into a statement of its own.
    fn hoist(&mut self, name: &str, call: Expr) -> Expr {
        self.frame.effects += 1;
        if call.ty == Type::None {
            self.emit(StmtKind::Evaluate(call));
            return Expr::nothing();
        }
        let temporary = self.spill(name, call.clone());
        self.frame.hoisted.extend(temporary.as_variable().map(|id| (id, call)));
        temporary
    }

    /// Takes a call back, now that it turns out to be the root of its statement.
    fn unhoist(&mut self, value: Expr) -> Expr {
        let is_last = matches!(self.frame.out.last(), Some(Stmt { kind: StmtKind::Assign(last, _), .. }) if *last == value);
        match value.as_variable().filter(|_| is_last).and_then(|id| self.frame.hoisted.remove(&id)) {
            Some(call) => {
                self.frame.out.pop();
                call
            }
            None => value,
        }
    }

    fn note_effect(&mut self) {
        let function = &mut self.program.functions[self.frame.function];
        self.is_outdated |= !function.has_effects && self.instances[self.frame.function].is_reentered;
        function.has_effects = true;
    }

    fn note_mutation(&mut self, place: &Expr) {
        self.frame.effects += 1;
        let is_own =
            |id: VariableId| self.program.variables[id].role == Role::Local && !self.borrowed.contains(&id);
        if !place.root().is_some_and(is_own) {
            self.note_effect();
        }
    }

    fn note_stored(&mut self, place: &Expr, value: &Expr) {
        let is_new = match value.node {
            Node::Primitive(primitive) => primitive.effect != crate::primitives::Effect::Shares,
            Node::Call(callee) => self.program.functions[callee].is_support,
            _ => value.root().is_none() && value.node != Node::Select,
        };
        let holds_others = !value.operands.is_empty() && value.ty.parts().iter().any(Type::is_mutable);
        if value.ty.is_mutable() && (!is_new || holds_others) {
            self.borrowed.extend(place.root());
        }
    }

    /// Lowers operands from left to right, saving those that a later one's side effect could change.
    fn operands(&mut self, nodes: impl IntoIterator<Item = &'a ast::Expr>) -> Checked<Vec<Expr>> {
        let mut values: Vec<Expr> = Vec::new();
        let mut outcome: Checked<()> = Ok(());
        for node in nodes {
            let lower = |checker: &mut Self| match node {
                ast::Expr::Starred(starred) => {
                    checker.expr(&starred.value).and_then(|all| checker.items(all, None))
                }
                _ => checker.expr(node).map(|value| vec![value]),
            };
            match self.after(&mut values, lower) {
                Ok(more) => values.extend(more),
                Err(stop) => outcome = Err(stop),
            }
        }
        outcome.map(|()| values)
    }

    /// Runs `lower` such that the `earlier` values are those from before any side effect of it.
    fn after<T>(&mut self, earlier: &mut [Expr], lower: impl FnOnce(&mut Self) -> T) -> T {
        let effects = self.frame.effects;
        let (statements, result) = self.capture(lower);
        let earlier = if self.frame.effects == effects { &mut [] } else { earlier };
        for value in earlier {
            let may_change = |part: &Expr| match part.node {
                Node::Variable(id) => part.ty.is_mutable() || self.program.variables[id].is_set_by_functions,
                Node::Call(_) | Node::CallValue => true,
                _ => false,
            };
            if !(value.ty.is_mutable() && value.root().is_some()) && value.any(&may_change) {
                *value = self.spill("before", value.clone());
            }
        }
        self.frame.out.extend(statements);
        result
    }
}
