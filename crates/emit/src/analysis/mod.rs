//! What the printers need to know about a typed program, beyond its types.

mod scopes;
mod shapes;
mod sharing;
mod signs;

use rustc_hash::FxHashSet;

use crate::Settings;
use crate::source::Problem;
use crate::tree::*;
use crate::types::Type;
pub use scopes::Scopes;
pub use signs::lower_bound;

pub fn analyze(program: &mut Program, settings: &Settings) -> Result<Scopes, Vec<Problem>> {
    shapes::prune_checks(program);
    count_uses(program);
    extract_constants(program);
    find_recursion(program);
    find_shared_classes(program);
    let scopes = Scopes::of(program);
    let remedies = sharing::check(program, &scopes, settings)?;
    signs::find_floors(program);
    // Scopes tell statements by where they are, so new ones call for another look.
    Ok(if remedies.apply(program) { Scopes::of(program) } else { scopes })
}

fn count_uses(program: &mut Program) {
    let Program { functions, variables, order, .. } = program;
    for &id in order.iter() {
        walk(functions[id].statements(), &mut |statement| {
            statement.reads(&mut |id| variables[id].is_read = true);
            for id in statement.assigned() {
                variables[id].assignments += 1;
                if statement.is_loop() {
                    variables[id].role = Role::Counter;
                }
            }
        });
    }
}

/// Takes the globals that are set once, to a value known before the program runs, out of the top level.
fn extract_constants(program: &mut Program) {
    use Operator::*;
    let mut rest: Block = Vec::new();
    let mut follows_constant = false;
    for statement in program.functions[TOP_LEVEL].body.take().unwrap_or_default() {
        let varies = |part: &Expr| match &part.node {
            Node::Variable(id) => program.variables[*id].role != Role::Constant,
            Node::Float(value) => !value.is_finite(),
            Node::Binary(Add | Subtract | Multiply | Divide | ShiftLeft) | Node::Negate | Node::Cast => {
                part.dtype().is_unsigned()
            }
            Node::Binary(Power) => !part.dtype().is_float(),
            Node::Primitive(primitive) => {
                !["sqrt", "exp", "log", "sin", "cos", "atan", "acos"].contains(&primitive.name)
            }
            _ => !part.is_literal() || part.node == Node::Nothing,
        };
        let constant = match &statement.kind {
            StmtKind::Assign(target, value) if !value.any(&varies) => target.as_variable(),
            _ => None,
        };
        let is_fixed = |&id: &VariableId| {
            program.variables[id].role == Role::Global && program.variables[id].assignments == 1
        };
        match constant.filter(is_fixed) {
            Some(id) => {
                program.variables[id].role = Role::Constant;
                let notes =
                    rest.iter().rposition(|it| !matches!(it.kind, StmtKind::Blank | StmtKind::Comment(_)));
                program.constants.extend(rest.drain(notes.map_or(0, |last| last + 1)..));
                program.constants.push(statement);
                follows_constant = true;
            }
            None if follows_constant && matches!(statement.kind, StmtKind::Remark(_)) => {
                program.constants.push(statement)
            }
            None => {
                follows_constant = false;
                rest.push(statement);
            }
        }
    }
    program.functions[TOP_LEVEL].body = Some(rest);
}

fn find_recursion(program: &mut Program) {
    // The order lists callees first, so only what leads to a call against the order can be in a cycle.
    let mut is_clear = vec![false; program.functions.len()];
    for &id in &program.order {
        is_clear[id] = program.functions[id].callees.iter().all(|&callee| is_clear[callee]);
    }
    for &id in program.order.iter().filter(|&&id| !is_clear[id]) {
        let (mut seen, mut pending) = (FxHashSet::default(), program.functions[id].callees.clone());
        while let Some(next) = pending.pop() {
            if !is_clear[next] && seen.insert(next) {
                pending.extend(&program.functions[next].callees);
            }
        }
        program.functions[id].is_recursive = seen.contains(&id);
    }
}

/// A class needs a pointer if an instance may be `None`, holds its own kind, or is compared with `is`.
fn find_shared_classes(program: &mut Program) {
    fn note_optional(ty: &Type, shared: &mut Vec<ClassId>) {
        if let (Type::Optional(_), [Type::Object(class)]) = (ty, ty.parts()) {
            shared.push(*class);
        }
        ty.parts().iter().for_each(|part| note_optional(part, shared));
    }
    fn holds(program: &Program, ty: &Type, wanted: ClassId, seen: &mut FxHashSet<ClassId>) -> bool {
        match *ty {
            Type::Object(class) if class == wanted => true,
            Type::Object(class) => {
                seen.insert(class)
                    && program.classes[class].fields.iter().any(|it| holds(program, &it.ty, wanted, seen))
            }
            _ => ty.parts().iter().any(|part| holds(program, part, wanted, seen)),
        }
    }
    let mut shared = Vec::new();
    for (id, class) in program.classes.iter().enumerate() {
        class.fields.iter().for_each(|field| note_optional(&field.ty, &mut shared));
        shared.extend(
            class
                .fields
                .iter()
                .any(|field| holds(program, &field.ty, id, &mut FxHashSet::default()))
                .then_some(id),
        );
    }
    for function in
        program.order.iter().map(|&id| &program.functions[id]).filter(|_| !program.classes.is_empty())
    {
        function.parameters.iter().for_each(|&id| note_optional(&program.variables[id].ty, &mut shared));
        walk_expressions(function.statements(), &mut |expr| {
            note_optional(&expr.ty, &mut shared);
            if expr.is_primitive("identical") {
                note_optional(&expr.operands[0].ty.join(&Type::None).unwrap_or_default(), &mut shared);
            }
        });
    }
    shared.into_iter().for_each(|class| program.classes[class].is_shared = true);
}

/// The global variables that the functions in use mention.
pub fn globals_in_use(program: &Program) -> Vec<VariableId> {
    let is_used =
        |variable: &Variable| variable.role == Role::Global && (variable.is_read || variable.assignments > 0);
    (0..program.variables.len()).filter(|&id| is_used(&program.variables[id])).collect()
}
