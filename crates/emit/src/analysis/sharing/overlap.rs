//! Fortran passes by reference, and forbids a procedure to change what it also reaches in another way.
//!
//! A number that a call could change is passed as a copy, and an object goes behind a pointer. Arrays and
//! lists must be seen to be apart, if need be by a test of their subscripts when the program runs.

use super::*;
use crate::analysis::lower_bound;
use crate::primitives;

/// Something that must hold if two places are to overlap.
#[derive(Clone, PartialEq)]
enum Coincidence {
    Subscripts { a: Expr, b: Expr, length: Expr },
    Objects(Expr, Expr),
}

#[derive(PartialEq)]
enum Remedy {
    CopyArgument(usize),
    FailIfAll(Vec<Coincidence>),
}

/// What must be done about each call.
#[derive(Default)]
pub struct Remedies(Vec<(Expr, Remedy)>);

enum Overlap {
    Never,
    OnlyIf(Vec<Coincidence>),
}

/// The steps from a variable, or from the last pointer on the way, to a place.
fn path<'e>(program: &Program, place: &'e Expr) -> Vec<&'e Expr> {
    let is_behind_pointer = |step: &Expr| program.shared_class(&step.operands[0].ty).is_some();
    let inner = |step: &&'e Expr| step.operands.first().filter(|_| !is_behind_pointer(step));
    let mut steps: Vec<_> = std::iter::successors(Some(place), inner).collect();
    steps.reverse();
    steps
}

fn are_slices_apart(a: &Expr, b: &Expr) -> bool {
    let natural = |bound: &Expr| {
        if bound.node == Node::Nothing { Some(0) } else { bound.as_int() }.filter(|&it| it >= 0)
    };
    let ([start_a, stop_a, step], [start_b, _, step_b]) = (&a.operands[..], &b.operands[..]) else {
        return false;
    };
    let starts = natural(start_a).zip(natural(start_b));
    match step.node {
        _ if step != step_b => false,
        Node::Int(step @ 2..) => starts.is_some_and(|(a, b)| (a - b) % step != 0),
        Node::Nothing if stop_a.node != Node::Nothing => {
            stop_a == start_b
                || natural(stop_a).zip(natural(start_b)).is_some_and(|(stop, start)| stop <= start)
        }
        _ => false,
    }
}

/// Compares two places with one root. With no coincidence left to test, they may well overlap.
fn overlap(program: &Program, a: &Expr, b: &Expr) -> Overlap {
    let mut needed = Vec::new();
    for (a, b) in path(program, a).into_iter().zip(path(program, b)) {
        match (&a.node, &b.node) {
            (Node::Part(x), Node::Part(y)) if x != y => return Overlap::Never,
            (Node::Part(_), _) if program.shared_class(&a.operands[0].ty).is_some() => {
                let (a, b) = (&a.operands[0], &b.operands[0]);
                needed.extend((a != b).then(|| Coincidence::Objects(a.clone(), b.clone())));
            }
            (Node::Index, Node::Index) => {
                for (axis, (x, y)) in a.operands[1..].iter().zip(&b.operands[1..]).enumerate() {
                    let ((base_x, offset_x), (base_y, offset_y)) = (x.split_offset(), y.split_offset());

                    match (x.node == Node::Slice, y.node == Node::Slice) {
                        (true, true) if are_slices_apart(x, y) || are_slices_apart(y, x) => {
                            return Overlap::Never;
                        }
                        (false, false) if base_x == base_y && offset_x == offset_y => {}

                        (false, false) => {
                            let length = a.operands[0].clone().length(axis);
                            needed.push(Coincidence::Subscripts { a: x.clone(), b: y.clone(), length });
                        }
                        _ => {}
                    }
                }
                // Subscripts of two different views say nothing of each other.
                if a.ty.is_array() && a.operands[0].ty.is_array() {
                    break;
                }
            }
            _ => {}
        }
    }
    Overlap::OnlyIf(needed)
}

impl Checker<'_> {
    /// `changed` is what the call changes, as the caller knows it.
    pub(super) fn keep_arguments_apart(
        &mut self,
        id: FunctionId,
        call: &Expr,
        callee: &Summary,
        changed: &[Root],
    ) {
        let parameters: Vec<_> = self.program.passed_parameters(id).collect();
        for (position, argument) in call.operands.iter().enumerate() {
            let Some(root) = self.root(argument) else { continue };
            if !self.is_tracked(&argument.ty) {
                let is_rebound =
                    argument.root().is_some_and(|it| self.program.variables[it].is_set_by_functions)
                        && self.program.functions[id].has_effects;
                let is_by_value = !self.is_fortran && argument.ty.is_number();
                if !is_by_value && (is_rebound || changed.iter().any(|it| it.overlaps(root))) {
                    insert(&mut self.remedies.0, (call.clone(), Remedy::CopyArgument(position)));
                }
                continue;
            }
            if !self.is_fortran {
                continue;
            }
            let is_mutated = self.program.variables[parameters[position]].is_mutated;
            let is_reached = callee
                .mutations
                .iter()
                .any(|it| it.root.overlaps(root) && !parameters.contains(&root.variable))
                || is_mutated && callee.reaches.iter().any(|it| it.overlaps(root));
            if is_reached && self.may_arguments_overlap {
                self.separate(
                    id,
                    &[argument],
                    "also reaches it through a global or an object, and changes it",
                );
            }
            for (other_position, other) in call.operands.iter().enumerate().take(position) {
                let either_changes =
                    is_mutated || self.program.variables[parameters[other_position]].is_mutated;
                let is_related =
                    self.is_tracked(&other.ty) && self.root(other).is_some_and(|it| it.overlaps(root));
                if !either_changes || !is_related || !self.may_arguments_overlap && argument != other {
                    continue;
                }
                let places = self.spelled_out(other).zip(self.spelled_out(argument));
                match places.map(|(a, b)| overlap(self.program, &a, &b)) {
                    Some(Overlap::Never) => {}
                    Some(Overlap::OnlyIf(needed)) if !needed.is_empty() => {
                        insert(&mut self.remedies.0, (call.clone(), Remedy::FailIfAll(needed)));
                    }
                    _ => self.separate(
                        id,
                        &[other, argument],
                        "gets it twice, whole or in part, and changes it",
                    ),
                }
            }
        }
    }

    /// A place without references, unless the subscripts of one may have changed since it was made.
    fn spelled_out(&self, place: &Expr) -> Option<Expr> {
        let Some(id) = place.as_variable() else {
            let mut place = place.clone();
            place.operands[0] = self.spelled_out(&place.operands[0])?;
            return Some(place);
        };
        if self.referents[id].is_none() {
            return Some(place.clone());
        }
        let is_set_once = |id: VariableId| {
            let variable = &self.program.variables[id];
            !variable.is_set_by_functions
                && variable.assignments <= usize::from(variable.role != Role::Parameter)
        };
        let varies = |part: &Expr| match part.node {
            Node::Variable(id) => !self.is_tracked(&part.ty) && !is_set_once(id),
            Node::Index | Node::Part(_) => !self.is_tracked(&part.ty),
            _ => matches!(part.node, Node::Call(_) | Node::CallValue),
        };
        self.spelled_out(self.places[id].as_ref().filter(|place| !place.any(&varies))?)
    }

    fn separate(&mut self, id: FunctionId, arguments: &[&Expr], how: &str) {
        let class =
            arguments.iter().find_map(|it| if let Type::Object(class) = it.ty { Some(class) } else { None });
        if let Some(class) = class {
            self.program.classes[class].is_shared = true;
            self.must_restart = true;
            return;
        }
        let name = arguments[0].root().map_or("", |id| &self.program.variables[id].name);
        let function = &self.program.functions[id].name;
        let message = format!("Fortran forbids this use of `{name}`: `{function}` {how}");
        let help =
            "pass a `.copy()` of what is only read, or pass the whole once, with subscripts for its parts";
        self.problems.push(Problem::new(self.range, message, help));
    }
}

fn operation(name: &str, operands: Vec<Expr>, ty: Type) -> Expr {
    Expr::new(Node::Primitive(primitives::find(name).expect("the table has it")), operands, ty)
}

impl Coincidence {
    /// `None` if it cannot happen.
    fn test(self, program: &Program) -> Option<Expr> {
        Some(match self {
            Self::Objects(a, b) => operation("identical", vec![a, b], Type::BOOL),
            Self::Subscripts { a, b, .. } if lower_bound(program, &a).min(lower_bound(program, &b)) >= 0 => {
                (a.split_offset().0 != b.split_offset().0).then(|| Expr::binary(a, Operator::Equal, b))?
            }
            Self::Subscripts { a, b, length } => {
                let distance = Expr::binary(Expr::binary(a, Operator::Subtract, b), Operator::Modulo, length);
                Expr::binary(distance, Operator::Equal, Expr::int(0))
            }
        })
    }
}

impl Remedies {
    /// Returns whether there were any.
    pub fn apply(&self, program: &mut Program) -> bool {
        for id in if self.0.is_empty() { Vec::new() } else { program.order.clone() } {
            if let Some(mut body) = program.functions[id].body.take() {
                self.apply_in(program, &mut body);
                program.functions[id].body = Some(body);
            }
        }
        !self.0.is_empty()
    }

    fn apply_in(&self, program: &Program, block: &mut Block) {
        use StmtKind::*;
        for mut statement in std::mem::take(block) {
            let range = statement.range;
            match &mut statement.kind {
                If(_, then, otherwise) => {
                    [then, otherwise].into_iter().for_each(|it| self.apply_in(program, it))
                }
                While(_, body) | Each(_, _, body) | Directive(_, body) => self.apply_in(program, body),
                Count(count) => self.apply_in(program, &mut count.body),
                // A call with side effects is the root of its statement.
                Evaluate(call) | Assign(_, call) | Unpack(_, call) | Return(Some(call)) => {
                    let remedies: Vec<_> = self.0.iter().filter(|(it, _)| it == call).collect();
                    for (_, remedy) in remedies {
                        match remedy {
                            &Remedy::CopyArgument(position) => {
                                let argument = &mut call.operands[position];
                                *argument = operation("copy", vec![argument.clone()], argument.ty.clone());
                            }
                            Remedy::FailIfAll(needed) => {
                                let tests: Option<Vec<_>> =
                                    needed.iter().map(|it| it.clone().test(program)).collect();
                                let test = tests
                                    .into_iter()
                                    .flatten()
                                    .reduce(|all, next| Expr::binary(all, Operator::And, next));
                                let message = Expr::str("two arguments overlap, which Fortran forbids");
                                let fail = Stmt { kind: Fail("ValueError".into(), message), range };
                                block.extend(
                                    test.map(|test| Stmt { kind: If(test, vec![fail], Vec::new()), range }),
                                );
                            }
                        }
                    }
                }
                _ => {}
            }
            block.push(statement);
        }
    }
}
