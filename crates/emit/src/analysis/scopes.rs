//! Finds the narrowest block in which each local variable can be declared.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::tree::*;

/// For each variable, how many times a block mentions it, and in which statement first.
type Mentions = IndexMap<VariableId, (usize, usize), FxBuildHasher>;

#[derive(Default)]
pub struct Scopes {
    declared: FxHashMap<*const Stmt, Vec<VariableId>>,
}

impl Scopes {
    pub(super) fn of(program: &Program) -> Self {
        let mut scopes = Self::default();
        let mut totals = vec![0; program.variables.len()];
        for function in program.order.iter().map(|&id| &program.functions[id]) {
            walk_expressions(function.statements(), &mut |expr| {
                expr.as_variable().into_iter().for_each(|id| totals[id] += 1)
            });
            if let Kind::Constructor(_, receiver) = function.kind {
                totals[receiver] = usize::MAX;
            }
            scopes.visit(program, &totals, function.statements(), false);
        }
        scopes
    }

    /// The variables whose life starts with this statement, and lasts to the end of its block.
    pub fn declared_at(&self, statement: &Stmt) -> &[VariableId] {
        self.declared.get(&std::ptr::from_ref(statement)).map_or(&[], Vec::as_slice)
    }

    /// The variables that live only inside a block, the counters of its loops among them.
    pub fn inside(&self, block: &[Stmt]) -> Vec<VariableId> {
        let mut variables = Vec::new();
        walk(block, &mut |statement| {
            variables.extend(self.declared_at(statement));
            variables.extend(statement.assigned().into_iter().filter(|_| statement.is_loop()));
        });
        variables
    }

    /// Returns the mentions of the variables that must be declared further out.
    fn visit(&mut self, program: &Program, totals: &[usize], block: &[Stmt], is_repeated: bool) -> Mentions {
        let mut mentions = Mentions::default();
        for (position, statement) in block.iter().enumerate() {
            let mut note = |id: VariableId, count| {
                if program.variables[id].role == Role::Local {
                    mentions.entry(id).or_insert((0, position)).0 += count;
                }
            };
            for expr in statement.expressions() {
                expr.walk(&mut |part| part.as_variable().into_iter().for_each(|id| note(id, 1)));
            }
            for inner in statement.blocks().into_iter().filter(|inner| !inner.is_empty()) {
                let outer = self.visit(program, totals, inner, is_repeated || statement.is_loop());
                outer.into_iter().for_each(|(id, (count, _))| note(id, count));
            }
        }
        mentions.retain(|&id, &mut (count, first)| {
            // A value that one lap may leave for the next has to outlive the body.
            let is_own =
                count == totals[id] && !(is_repeated && first_use(&block[first..], id) == Some(Use::Read));
            if is_own {
                self.declared.entry(std::ptr::from_ref(&block[first])).or_default().push(id);
            }
            !is_own
        });
        mentions
    }
}

#[derive(PartialEq)]
enum Use {
    /// On some path, the variable is read before it is assigned.
    Read,
    /// On every path that goes on, it is assigned first.
    Assigned,
}

fn first_use(block: &[Stmt], variable: VariableId) -> Option<Use> {
    block.iter().find_map(|statement| {
        let mut is_read = false;
        statement.reads(&mut |id| is_read |= id == variable);
        let inner = statement.blocks().map(|inner| first_use(inner, variable));
        match &statement.kind {
            _ if is_read || inner.contains(&Some(Use::Read)) => Some(Use::Read),
            StmtKind::If(..) if inner.iter().all(Option::is_some) => Some(Use::Assigned),
            StmtKind::Directive(..) if inner[0].is_some() => Some(Use::Assigned),
            StmtKind::Return(_) | StmtKind::Fail(..) => Some(Use::Assigned),
            StmtKind::Break | StmtKind::Continue => Some(Use::Assigned),
            _ => statement.assigned().contains(&variable).then_some(Use::Assigned),
        }
    })
}
