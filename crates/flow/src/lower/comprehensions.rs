//! Comprehensions, which are inlined, and generator expressions, which are child functions.

use ruff_python_ast::{self as ast, Comprehension, Expr};
use ruff_text_size::Ranged;

use super::Lowering;
use crate::{Gathering, GatheringVariable, Growth, LoopKind, Meaning, Name, Node, Op, Reg, Span};

/// What the innermost loop does.
#[derive(Clone, Copy)]
enum Element<'a> {
    Grow(Growth, Reg, &'a Expr),
    Entry(Reg, &'a Expr, &'a Expr),
    Yield(&'a Expr),
}

impl<'a> Lowering<'a> {
    pub(super) fn comprehension(&mut self, expr: &'a Expr) -> Reg {
        let result = self.code.temporary();
        let (clauses, empty, element) = match expr {
            Expr::ListComp(list) => {
                (&list.generators, Op::List(vec![]), Element::Grow(Growth::ListAppend, result, &list.elt))
            }
            Expr::SetComp(set) => {
                (&set.generators, Op::Set(vec![]), Element::Grow(Growth::SetAdd, result, &set.elt))
            }
            Expr::DictComp(ast::ExprDictComp { key: Some(key), value, generators, .. }) => {
                (generators, Op::Dict(vec![]), Element::Entry(result, key, value))
            }
            _ => return self.unsupported("unpacking in a comprehension"),
        };
        if clauses.iter().any(|clause| clause.is_async) {
            return self.unsupported("an async comprehension");
        }
        let iterator = self.iterator(&clauses[0].iter);
        self.code.emit(Some(result), empty);
        if !self.code.is_reachable() {
            return result;
        }

        let scope = self.unit.scopes.opened_by(expr.range());
        let outer_scope = std::mem::replace(&mut self.scope, scope);
        // A `finally` clause is lowered more than once, and each copy gets its own variables.
        self.variables.retain(|(owner, _), _| *owner != scope);
        for name in &self.unit.scopes[scope].captured {
            let cell = self.variable(scope, name);
            self.code.emit(Some(cell), Op::NewCell(None));
        }
        let (start, end) = (self.code.label(), self.code.label());
        self.code.jump(start);
        let outer_nodes = self.code.begin_nodes();
        self.code.place(start);
        let (name, outermost) = (Name::from(self.unit.scopes[scope].name), self.code.loops.len());
        self.clauses(clauses, iterator, self.span(expr), element);
        self.code.loops[outermost].gathering =
            Some(Gathering { name: name.clone(), container: result, variables: self.gathering_variables() });
        self.code.jump(end);
        let body = self.code.end_nodes(outer_nodes);
        self.code.add_node(Node::Comprehension { name, body });
        self.scope = outer_scope;
        self.code.place(end);
        result
    }

    fn gathering_variables(&self) -> Vec<GatheringVariable> {
        let captured = &self.unit.scopes[self.scope].captured;
        let own = self.variables.iter().filter(|((owner, _), _)| *owner == self.scope);
        let mut variables: Vec<_> = own
            .map(|((_, name), &reg)| GatheringVariable {
                reg,
                name: name.clone(),
                is_captured: captured.contains(&**name),
            })
            .collect();
        variables.sort_by_key(|variable| variable.reg);
        variables
    }

    pub(super) fn generator(&mut self, generator: &'a ast::ExprGenerator) -> Reg {
        let scope = self.unit.scopes.opened_by(generator.range());
        if self.unit.scopes[scope].is_async {
            return self.unsupported("an async generator expression");
        }
        self.code.here = self.unit.definition_span(scope);
        let function = self.make_function(generator.range(), None, None);
        let iterator = self.iterator(&generator.generators[0].iter);
        self.call_with(function, &[iterator])
    }

    pub(super) fn generator_body(&mut self, generator: &'a ast::ExprGenerator) {
        let iterator = self.code.value(Op::Copy(Reg(0)));
        self.clauses(&generator.generators, iterator, self.code.here, Element::Yield(&generator.elt));
    }

    pub(super) fn iterator(&mut self, iterable: &'a Expr) -> Reg {
        let value = match iterable {
            // CPython iterates over the frozenset itself, whose order is not that of a copy.
            Expr::Set(set) if set.elts.len() > 1 && self.is_constant_set(set) => {
                let escaped = self.unit.tree.slice(set.range).replace('{', "{{");
                self.python(
                    Meaning::ConstantSet,
                    &format!("[_frazil_item for _frazil_item in {escaped}]"),
                    &[],
                )
            }
            _ => self.expression(iterable),
        };
        self.at(self.iteration_span(iterable), |this| this.code.value(Op::Iter(value)))
    }

    pub(super) fn iteration_span(&self, iterable: &Expr) -> Span {
        if self.is_3_11() { self.code.here } else { self.span(iterable) }
    }

    fn clauses(&mut self, clauses: &'a [Comprehension], iterator: Reg, span: Span, element: Element<'a>) {
        let clause = &clauses[0];
        self.lower_loop(LoopKind::Comprehension, span, Some(iterator), &[], |this, header, done| {
            let item = this.at(this.iteration_span(&clause.iter), |this| this.next_item(iterator, done));
            this.assign(&clause.target, item);
            clause.ifs.iter().for_each(|condition| this.require(condition, header));
            match clauses.get(1) {
                Some(inner) => {
                    let iterator = this.iterator(&inner.iter);
                    this.clauses(&clauses[1..], iterator, span, element);
                }
                None => this.element(element),
            }
        });
    }

    fn element(&mut self, element: Element<'a>) {
        match element {
            Element::Grow(how, target, expr) => {
                let value = self.expression(expr);
                self.move_to_after_3_11(expr);
                self.code.effect(Op::Grow { how, target, value });
            }
            Element::Entry(object, key, expr) => {
                let (index, value) = (self.expression(key), self.expression(expr));
                self.move_to_after_3_11(&key.range().cover(expr.range()));
                self.code.effect(Op::SetItem { object, index, value });
            }
            Element::Yield(expr) => {
                let value = self.expression(expr);
                self.move_to_after_3_11(expr);
                self.suspend(Op::Yield(value));
            }
        }
    }
}
