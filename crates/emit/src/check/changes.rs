//! What a loop's body may change, of what the loop runs over and of its bounds.

use super::*;
use crate::transform::any_expression;

/// What the body of a loop may change.
#[derive(Default)]
pub struct Changes {
    assigned: FxHashSet<VariableId>,
    /// The names of those that are the user's, since variables of one name may become one.
    names: FxHashSet<String>,
    changes_memory: bool,
    resizes: bool,
}

impl Changes {
    pub fn note(&mut self, program: &Program, body: &[Stmt]) {
        walk(body, &mut |statement| {
            let assigned = statement.assigned();
            let is_store = matches!(
                statement.kind,
                StmtKind::Assign(..) | StmtKind::Update(..) | StmtKind::Fill(..) | StmtKind::Swap(..)
            );
            if is_store && statement.expressions()[0].as_variable().is_none_or(|id| !assigned.contains(&id)) {
                self.changes_memory = true;
                self.resizes |= !statement.expressions()[0].ty.is_number();
            }
            self.names.extend(
                assigned
                    .iter()
                    .map(|&id| &program.variables[id])
                    .filter(|it| !it.is_temporary)
                    .map(|it| it.name.clone()),
            );
            self.assigned.extend(assigned);
            self.resizes |= statement.expressions().into_iter().any(|expr| match expr.node {
                Node::Call(id) => program.functions[id].has_effects,
                Node::Primitive(primitive) => primitive.effect == crate::primitives::Effect::Mutates,
                _ => expr.node == Node::CallValue,
            });
        });
    }

    pub fn assigns(&self, program: &Program, id: VariableId) -> bool {
        let variable = &program.variables[id];
        self.assigned.contains(&id) || !variable.is_temporary && self.names.contains(&variable.name)
    }

    pub fn affect(&self, program: &Program, bound: &Expr) -> bool {
        bound.any(&|part| match part.node {
            Node::Variable(id) => {
                self.assigns(program, id) || self.resizes && program.variables[id].is_set_by_functions
            }
            Node::Length(_) => self.resizes && !part.operands[0].ty.is_array(),
            Node::Index | Node::Part(_) => self.resizes || self.changes_memory && part.ty.is_number(),
            Node::Call(_) | Node::CallValue => true,
            Node::Primitive(_) => !["size", "min", "max"].iter().any(|name| part.is_primitive(name)),
            _ => false,
        })
    }
}

/// Whether a body calls a method of what its loop runs over, or passes that to a function.
pub fn may_resize(source: &Module, iterable: &ast::Expr, body: &[ast::Stmt]) -> bool {
    let is_list = |node: &ast::Expr| source.slice(node) == source.slice(iterable);
    any_expression(body, &|node| {
        node.as_call_expr().is_some_and(|call| {
            call.func.as_attribute_expr().is_some_and(|method| is_list(&method.value))
                || source.slice(&*call.func) != "len" && call.arguments.args.iter().any(is_list)
        })
    })
}
