//! What the value of an expression shares with, and what its calls change.

use super::*;

/// A root of the callee's, as the caller knows it.
fn outside(root: Root, parameters: &[VariableId], call: &Expr, arguments: &[Vec<Holding>]) -> Vec<Root> {
    let Some(position) = parameters.iter().position(|&parameter| parameter == root.variable) else {
        return vec![root];
    };
    let is_whole = call.operands[position].as_variable();
    let refine = |&(it, _): &Holding| {
        if is_whole == Some(it.variable) { Root { field: root.field, ..it } } else { it }
    };
    arguments[position].iter().map(refine).collect()
}

impl Checker<'_> {
    /// Evaluates an expression, and returns what its value shares with.
    pub(super) fn evaluate(&mut self, expr: &Expr) -> Vec<Holding> {
        if let Some(root) = self.root(expr) {
            self.evaluate_subscripts(expr);
            let names = [root]
                .into_iter()
                .chain(expr.root().map(Root::whole).filter(|it| self.referents[it.variable].is_some()));
            self.read(&names.collect::<Vec<_>>());
            if self.is_tracked(&expr.ty) || expr.as_variable().is_none() {
                self.note_reached(root);
            }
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

    pub(super) fn evaluate_subscripts(&mut self, place: &Expr) {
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
        let outside = |root: Root| outside(root, &parameters, call, arguments);
        for (&parameter, argument) in parameters.iter().zip(&call.operands) {
            let Variable { is_mutated, is_resized, .. } = self.program.variables[parameter];
            argument
                .root()
                .filter(|_| is_mutated)
                .into_iter()
                .for_each(|id| self.program.variables[id].is_mutated = true);
            argument.as_variable().filter(|_| is_resized).into_iter().for_each(|id| self.note_resized(id));
        }
        let mut changed = Vec::new();
        for mutation in &summary.mutations {
            for root in outside(mutation.root) {
                changed.push(root);
                self.mutate(Mutation { root, ..mutation.clone() });
            }
        }
        summary.reaches.iter().for_each(|&root| self.note_reached(root));
        if !self.program.functions[id].is_support {
            // The callee may read any of these after it has changed another.
            let given = arguments.iter().flatten().map(|&(root, _)| root);
            self.read(&given.chain(summary.reaches.iter().copied()).collect::<Vec<_>>());
            self.keep_arguments_apart(id, call, &summary, &changed);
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

    /// Evaluates a tuple, and returns what each of its items shares with.
    pub(super) fn evaluate_items(&mut self, tuple: &Expr) -> Vec<Vec<Holding>> {
        if tuple.node == Node::Display {
            return tuple.operands.iter().map(|item| self.evaluate(item)).collect();
        }
        if let Node::Call(id) = tuple.node {
            let arguments: Vec<_> = tuple.operands.iter().map(|operand| self.evaluate(operand)).collect();
            self.call(id, tuple, &arguments);
            let parameters: Vec<_> = self.program.passed_parameters(id).collect();
            let seen_outside = |(root, ty): &Holding| {
                outside(*root, &parameters, tuple, &arguments).into_iter().zip(std::iter::repeat(ty.clone()))
            };
            let mut items: Vec<Vec<_>> = self.summaries[id]
                .items
                .iter()
                .map(|item| item.iter().flat_map(seen_outside).collect())
                .collect();
            items.resize(tuple.ty.parts().len(), Vec::new());
            return items;
        }
        let holdings = self.evaluate(tuple);
        let related = |part: &Type| {
            holdings
                .iter()
                .filter(|(_, ty)| self.contains(part, ty) || self.contains(ty, part))
                .cloned()
                .collect()
        };
        tuple.ty.parts().iter().map(related).collect()
    }

    fn note_resized(&mut self, id: VariableId) {
        // Whether it can be a reference was decided without knowing this.
        self.must_restart |= !self.program.variables[id].is_resized && self.referents[id].is_some();
        self.program.variables[id].is_resized = true;
    }
}
