//! Carries the state of sharing through statements, branches and loops.

use super::*;

impl Checker<'_> {
    pub(super) fn block(&mut self, block: &[Stmt]) {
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
                self.places[id] = can_refer.then(|| value.clone());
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
            StmtKind::Unpack(targets, call) => self.unpack(targets, call),
            StmtKind::Swap(a, b) => self.swap(a, b),
            StmtKind::Return(Some(value)) => {
                let is_tuple = matches!(value.ty, Type::Tuple(_));
                let items = if is_tuple { self.evaluate_items(value) } else { vec![self.evaluate(value)] };
                self.summary.items.resize(items.len(), Vec::new());
                for (position, holdings) in items.into_iter().enumerate() {
                    for holding in self.with_partners(holdings) {
                        if self.is_outer(holding.0) {
                            insert(&mut self.summary.items[position], holding.clone());
                            insert(&mut self.summary.result, holding);
                        }
                    }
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

    /// All the targets get their values at once, so what was in one of them is no longer there.
    fn unpack(&mut self, targets: &[Expr], call: &Expr) {
        let items: Vec<_> = self.evaluate_items(call).into_iter().map(|it| self.with_partners(it)).collect();
        let is_replaced = |root: Root| targets.iter().any(|it| it.as_variable() == Some(root.variable));
        for (position, (target, item)) in targets.iter().zip(&items).enumerate() {
            let mut holdings: Vec<_> = item.iter().filter(|it| !is_replaced(it.0)).cloned().collect();
            for (earlier, theirs) in targets.iter().zip(&items).take(position) {
                let common = item.iter().filter(|own| theirs.iter().any(|it| it.0.overlaps(own.0)));
                holdings.extend(common.filter_map(|(_, ty)| Some((self.root(earlier)?, ty.clone()))));
            }
            self.store(target, holdings);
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
