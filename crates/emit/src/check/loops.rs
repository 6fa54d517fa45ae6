//! Lowers `for` and `while`, and comprehensions, which become loops.

use super::changes::{Changes, may_resize};
use super::conversions::unwrap;
use super::*;
use crate::transform::has_own;

/// Lowers the body of a loop, for one item.
pub type Consumer<'c, 'a> = &'c mut dyn FnMut(&mut Checker<'a>, Expr) -> Checked<()>;

/// Something iterable whose items can be had by their position.
enum Sequence {
    Range(Box<[Expr; 3]>),
    Items(Expr),
    Reversed(Box<Sequence>),
    Zip(Vec<Sequence>),
    /// The numbers from this one on, as `enumerate` gives them.
    From(Expr),
}

/// What the syntax of a loop tells.
#[derive(Default)]
struct Plan<'a> {
    /// The loop's own variable, if it lives nowhere else and so can do the counting.
    counter: Option<VariableId>,
    directives: Vec<String>,
    body: &'a [ast::Stmt],
}

impl<'a> Checker<'a> {
    pub(super) fn while_statement(&mut self, node: &'a ast::StmtWhile) -> Checked<()> {
        self.with_else(&node.orelse, |checker| {
            let (mut block, test) = checker.capture(|checker| checker.condition(&node.test));
            let body = checker.block(&node.body);
            let mut test = test?;
            if !block.is_empty() {
                let leave = checker.capture(|checker| checker.emit(StmtKind::Break)).0;
                let failed = std::mem::replace(&mut test, Expr::bool(true)).negated();
                block
                    .push(Stmt { kind: StmtKind::If(failed, leave, Vec::new()), range: checker.frame.range });
            }
            block.extend(body);
            checker.emit(StmtKind::While(test, block));
            Ok(())
        })
    }

    pub(super) fn for_statement(&mut self, node: &'a ast::StmtFor) -> Checked<()> {
        let directives = std::mem::take(&mut self.frame.directives);
        let plan = Plan {
            counter: self.own_counter(&node.target, node.range(), &node.body),
            directives,
            body: &node.body,
        };
        self.with_else(&node.orelse, |checker| {
            let mut is_lowered = false;
            let outcome = checker.iterate(&node.iter, plan, &mut |checker, item| {
                let outcome = checker.assign(&node.target, item);
                let body = checker.block(&node.body);
                checker.frame.out.extend(body);
                is_lowered = true;
                outcome
            });
            if !is_lowered {
                // It may still teach types, and show its own problems.
                checker.block(&node.body);
            }
            outcome
        })
    }

    fn own_counter(&self, target: &ast::Expr, within: TextRange, body: &[ast::Stmt]) -> Option<VariableId> {
        let first = target.as_tuple_expr().and_then(|tuple| tuple.elts.first()).unwrap_or(target);
        let name = first.as_name_expr()?;
        let id = self.local(name)?;
        let span = self.instances[self.frame.function].spans.get(&id)?;
        let is_alone = self.instances[self.frame.function].variables_named[name.id.as_str()].len() == 1;
        let is_kept =
            is_alone || name.id == "_" || !Bindings::of(body).assigned.contains_key(name.id.as_str());
        (within.contains_range(*span) && is_kept).then_some(id)
    }

    fn with_else(
        &mut self,
        orelse: &'a [ast::Stmt],
        lower: impl FnOnce(&mut Self) -> Checked<()>,
    ) -> Checked<()> {
        let flag = (!orelse.is_empty()).then(|| self.spill("exhausted", Expr::bool(true)));
        self.frame.loop_flags.push(flag);
        let outcome = lower(self);
        if let Some(flag) = self.frame.loop_flags.pop().flatten() {
            let body = self.block(orelse);
            self.emit(StmtKind::If(flag, body, Vec::new()));
        }
        outcome
    }

    /// Whether a call gives something that only a loop can read. Anywhere else it becomes a list.
    pub(super) fn is_iterator(&self, call: &ast::ExprCall) -> bool {
        let is_view =
            |method: &ast::ExprAttribute| matches!(method.attr.as_str(), "items" | "keys" | "values");
        match (self.path(&call.func).as_deref(), call.arguments.args.len()) {
            (Some("range" | "enumerate" | "zip"), 1..) | (Some("reversed"), 1) | (Some("map"), 2) => true,
            (None, 0) => call.func.as_attribute_expr().is_some_and(is_view) && !self.has_method_named(call),
            _ => false,
        }
    }

    fn has_method_named(&self, call: &ast::ExprCall) -> bool {
        let name = call.func.as_attribute_expr().map_or("", |method| method.attr.as_str());
        self.classes.iter().any(|class| class.methods.contains_key(name))
    }

    /// Runs `consume` on each item of an iterable. A comprehension or a `map` makes no list on the way.
    pub(super) fn each_item(&mut self, node: &'a ast::Expr, consume: Consumer<'_, 'a>) -> Checked<()> {
        match node {
            ast::Expr::Generator(inner) => self.generate(&inner.generators, node.range(), &mut |it| {
                it.expr(&inner.elt).and_then(|item| consume(it, item))
            }),
            ast::Expr::ListComp(inner) => self.generate(&inner.generators, node.range(), &mut |it| {
                it.expr(&inner.elt).and_then(|item| consume(it, item))
            }),
            ast::Expr::Call(call)
                if self.path(&call.func).as_deref() == Some("map") && call.arguments.args.len() == 2 =>
            {
                let [function, items] = [&call.arguments.args[0], &call.arguments.args[1]];
                self.each_item(items, &mut |checker, item| {
                    checker.apply(function, item).and_then(|item| consume(checker, item))
                })
            }
            _ => self.iterate(node, Plan::default(), consume),
        }
    }

    pub(super) fn generate(
        &mut self,
        clauses: &'a [ast::Comprehension],
        within: TextRange,
        innermost: &mut dyn FnMut(&mut Self) -> Checked<()>,
    ) -> Checked<()> {
        let [clause, rest @ ..] = clauses else { return innermost(self) };
        let plan = Plan { counter: self.own_counter(&clause.target, within, &[]), ..Plan::default() };
        self.iterate(&clause.iter, plan, &mut |checker, item| {
            checker.assign(&clause.target, item)?;
            checker.filtered(&clause.ifs, &mut |checker| checker.generate(rest, within, innermost))
        })
    }

    fn filtered(
        &mut self,
        tests: &'a [ast::Expr],
        lower: &mut dyn FnMut(&mut Self) -> Checked<()>,
    ) -> Checked<()> {
        let [test, rest @ ..] = tests else { return lower(self) };
        let test = self.condition(test)?;
        let (body, outcome) = self.capture(|checker| checker.filtered(rest, lower));
        self.emit(StmtKind::If(test, body, Vec::new()));
        outcome
    }

    fn iterate(&mut self, node: &'a ast::Expr, plan: Plan<'a>, consume: Consumer<'_, 'a>) -> Checked<()> {
        if let Some(call) = node.as_call_expr() {
            if let Some(view) = call.func.as_attribute_expr().filter(|_| self.is_iterator(call)) {
                let dict = unwrap(self.expr(&view.value)?);
                if !matches!(dict.ty, Type::Dict(_)) {
                    return self.unsupported(node, format!("`{}` of {}", view.attr, self.describe(&dict.ty)));
                }
                return self.loop_over_entries(dict, view.attr.as_str(), consume);
            } else if self.path(&call.func).as_deref() == Some("numpy.ndindex") {
                let shape = self.shape_arguments(&call.arguments.args)?;
                if has_own(plan.body, &ast::Stmt::is_break_stmt) {
                    return self.refuse(
                        node,
                        "`break` would leave only the innermost of the loops",
                        "write the loops out",
                    );
                }
                return self.loop_over_indices(&shape, &mut Vec::new(), consume);
            }
        }
        match self.sequence(node, true)? {
            Sequence::Items(value)
                if value.ty.is_array()
                    || plan.directives.is_empty() && !may_resize(self.source(), node, plan.body) =>
            {
                if self.is_fortran() || !matches!(value.ty, Type::List(_)) {
                    return self.loop_over(Sequence::Items(value), Plan { counter: None, ..plan }, consume);
                }
                let own = plan.counter.filter(|&id| plan.body.is_empty() || self.is_item_variable(id, node));
                self.range_for(value, own, consume)
            }
            Sequence::Items(list) if matches!(list.ty, Type::List(_)) && plan.directives.is_empty() => {
                // The list may grow, so its length is read again on each lap.
                let position = self.spill("position", Expr::int(0));
                let (body, outcome) = self.capture(|checker| {
                    let item = checker.item(list.clone(), position.clone())?;
                    let item = checker.spill("item", item);
                    checker.emit(StmtKind::Update(position.clone(), Operator::Add, Expr::int(1)));
                    consume(checker, item)
                });
                self.emit(StmtKind::While(Expr::binary(position, Operator::Less, list.length(0)), body));
                outcome
            }
            sequence @ Sequence::Items(_) => {
                self.loop_over(sequence, Plan { counter: None, ..plan }, consume)
            }
            sequence => self.loop_over(sequence, plan, consume),
        }
    }

    /// Whether a loop's variable takes the whole item, and is not just the first of a tuple of targets.
    fn is_item_variable(&self, id: VariableId, iterable: &ast::Expr) -> bool {
        let start = self.instances[self.frame.function].spans[&id].start();
        !self.source().text[TextRange::new(start.min(iterable.start()), iterable.start())].contains(',')
    }

    pub(super) fn loop_over_value(&mut self, value: Expr, consume: Consumer<'_, 'a>) -> Checked<()> {
        let value = self.stable("items", value);
        self.loop_over(Sequence::Items(value), Plan::default(), consume)
    }

    fn range_for(
        &mut self,
        container: Expr,
        own: Option<VariableId>,
        consume: Consumer<'_, 'a>,
    ) -> Checked<()> {
        let ty = match &container.ty {
            Type::Dict(entry) => Type::Tuple(entry[..].into()),
            other => other.parts()[0].clone(),
        };
        if ty.parts().contains(&Type::Unknown) && matches!(container.ty, Type::Dict(_)) || ty == Type::Unknown
        {
            return self.doubt(self.frame.range, "the items");
        }
        let own = own.filter(|&id| {
            !matches!(ty, Type::Tuple(_))
                && (self.program.variables[id].ty == Type::Unknown || self.program.variables[id].ty.same(&ty))
        });
        let id = match own {
            Some(id) => self.widen_variable(id, &ty).map(|()| id)?,
            None => self.temporary("item", ty.clone()).as_variable().ok_or(Stop)?,
        };
        self.borrowed.extend(ty.is_mutable().then_some(id));
        let (body, outcome) = self.capture(|checker| consume(checker, checker.variable(id)));
        let widened = self.program.variables[id].ty.clone();
        if ty.is_mutable() && matches!(container.ty, Type::List(_)) {
            self.widen_source(container.clone(), &Type::list(widened))?;
        }
        self.emit(StmtKind::Each(id, container, body));
        outcome
    }

    fn loop_over_entries(&mut self, table: Expr, view: &str, consume: Consumer<'_, 'a>) -> Checked<()> {
        let table = self.stable("table", table);
        let is_set = matches!(table.ty, Type::Set(_));
        let mut pick = |checker: &mut Self, entry: Expr| match view {
            "items" => consume(checker, entry),
            _ if is_set && !checker.is_fortran() => consume(checker, entry),
            _ => checker
                .item(entry, Expr::int(i64::from(view == "values")))
                .and_then(|item| consume(checker, item)),
        };
        if !self.is_fortran() {
            return self.range_for(table, None, &mut pick);
        }
        let columns =
            (0..table.ty.parts().len()).map(|index| Sequence::Items(subscripts::table_part(&table, index)));
        self.loop_over(Sequence::Zip(columns.collect()), Plan::default(), &mut pick)
    }

    fn loop_over_indices(
        &mut self,
        shape: &[Expr],
        indices: &mut Vec<Expr>,
        consume: Consumer<'_, 'a>,
    ) -> Checked<()> {
        let [length, rest @ ..] = shape else { return consume(self, Expr::tuple(indices.clone())) };
        let range = Sequence::Range(Box::new([Expr::int(0), length.clone(), Expr::int(1)]));
        self.loop_over(range, Plan::default(), &mut |checker, index| {
            indices.push(index);
            checker.loop_over_indices(rest, indices, consume)
        })
    }

    fn sequence(&mut self, node: &'a ast::Expr, is_outermost: bool) -> Checked<Sequence> {
        let call = node.as_call_expr().and_then(|call| Some((self.path(&call.func)?, &call.arguments)));
        Ok(match call.as_ref().map(|(name, arguments)| (name.as_str(), &arguments.args[..], *arguments)) {
            Some(("range" | "numba.prange", bounds @ [_, ..], _)) => {
                let bounds = self.operands(bounds)?.into_iter().map(|bound| self.integer(bound));
                let mut bounds = bounds.collect::<Checked<Vec<_>>>()?;
                if bounds.len() == 1 {
                    bounds.insert(0, Expr::int(0));
                }
                bounds.push(Expr::int(1));
                Sequence::Range(Box::new([bounds[0].clone(), bounds[1].clone(), bounds[2].clone()]))
            }
            Some(("reversed", [inner], _)) => Sequence::Reversed(Box::new(self.sequence(inner, false)?)),
            Some(("enumerate", [inner, ..], arguments)) => {
                let items = self.sequence(inner, false)?;
                let start = arguments
                    .find_argument_value("start", 1)
                    .map_or(Ok(Expr::int(0)), |start| self.expr(start))?;
                Sequence::Zip(vec![Sequence::From(self.integer(start)?), items])
            }
            Some(("zip", parts @ [_, ..], _)) => {
                Sequence::Zip(parts.iter().map(|part| self.sequence(part, false)).collect::<Checked<_>>()?)
            }
            _ => {
                let mut value = unwrap(self.expr(node)?);
                let is_direct = is_outermost && matches!(value.ty, Type::Set(_) | Type::Dict(_));
                if value.ty != Type::Str && !is_direct {
                    value = self.as_list(value)?;
                }
                let is_view = value.ty.is_array() && value.node == Node::Index || value.is_literal();
                Sequence::Items(if is_view {
                    self.spill("items", value)
                } else {
                    self.stable("items", value)
                })
            }
        })
    }

    fn count_of(&mut self, sequence: &Sequence) -> Checked<Option<Expr>> {
        Ok(Some(match sequence {
            Sequence::From(_) => return Ok(None),
            Sequence::Items(value) => value.clone().length(0),
            Sequence::Reversed(inner) => return self.count_of(inner),
            Sequence::Range(bounds) if bounds[0].as_int() == Some(0) && bounds[2].as_int() == Some(1) => {
                bounds[1].clone()
            }
            Sequence::Range(bounds) => self.library("range_length", bounds.to_vec())?,
            Sequence::Zip(parts) => {
                let counts = parts.iter().map(|part| self.count_of(part)).collect::<Checked<Vec<_>>>()?;
                return Ok(counts
                    .into_iter()
                    .flatten()
                    .reduce(|a, b| calls::primitive("min", vec![a, b], Type::INT)));
            }
        }))
    }

    fn item_at(&mut self, sequence: &Sequence, position: Expr) -> Checked {
        let offset = |start: &Expr, distance: Expr| match start.as_int() {
            Some(start) => distance.plus(start),
            None => Expr::binary(start.clone(), Operator::Add, distance),
        };
        Ok(match sequence {
            Sequence::From(start) => offset(start, position),
            Sequence::Items(value) => self.item(value.clone(), position)?,
            Sequence::Range(bounds) if bounds[2].as_int() == Some(1) => offset(&bounds[0], position),
            Sequence::Range(bounds) => {
                offset(&bounds[0], Expr::binary(position, Operator::Multiply, bounds[2].clone()))
            }
            Sequence::Reversed(inner) => {
                let last = self.count_of(inner)?.ok_or(Stop)?.plus(-1);
                self.item_at(inner, Expr::binary(last, Operator::Subtract, position))?
            }
            Sequence::Zip(parts) => Expr::tuple(
                parts.iter().map(|part| self.item_at(part, position.clone())).collect::<Checked<_>>()?,
            ),
        })
    }

    fn loop_over(&mut self, sequence: Sequence, plan: Plan<'a>, consume: Consumer<'_, 'a>) -> Checked<()> {
        let (mut bounds, items) = match sequence {
            Sequence::Items(table) if matches!(table.ty, Type::Set(_) | Type::Dict(_)) => {
                return self.loop_over_entries(table, "keys", consume);
            }
            Sequence::Range(bounds) => (*bounds, None),
            Sequence::Reversed(inner) if matches!(&*inner, Sequence::Range(bounds) if bounds[2].as_int() == Some(1)) =>
            {
                let Sequence::Range(bounds) = *inner else { return Err(Stop) };
                let [start, stop, _] = *bounds;
                ([stop.plus(-1), start.plus(-1), Expr::int(-1)], None)
            }
            items => ([Expr::int(0), self.count_of(&items)?.ok_or(Stop)?, Expr::int(1)], Some(items)),
        };
        let counts_items = match &items {
            Some(Sequence::Zip(parts)) => {
                matches!(&parts[0], Sequence::From(start) if start.as_int() == Some(0))
            }
            other => other.is_none(),
        };
        let is_integer =
            |id: &VariableId| matches!(self.program.variables[*id].ty, Type::Unknown | Type::INT);
        let counter = match plan.counter.filter(|id| counts_items && is_integer(id)) {
            Some(id) => self.widen_variable(id, &Type::INT).map(|()| id)?,
            None => self.temporary("k", Type::INT).as_variable().ok_or(Stop)?,
        };
        let (body, outcome) = self.capture(|checker| {
            let position = checker.variable(counter);
            let item =
                items.as_ref().map_or(Ok(position.clone()), |items| checker.item_at(items, position))?;
            consume(checker, item)
        });
        let mut changes = Changes::default();
        changes.note(&self.program, &body);
        if items.is_some() && self.rebinds_iterable(&bounds[1], &changes) {
            return self.refuse_here(
                "the loop assigns to the variable that it runs over",
                "loop over another name for it",
            );
        }
        // C++ evaluates its bounds on each lap, and sees the new counter in them.
        let name = self.program.variables[counter].name.clone();
        for (bound, label) in
            bounds.iter_mut().zip(["start", "stop", "step"]).filter(|_| self.settings.target == Target::Cpp)
        {
            let shadowed = bound
                .any(&|part| part.as_variable().is_some_and(|id| self.program.variables[id].name == name));
            if shadowed || label != "start" && changes.affect(&self.program, bound) {
                *bound = self.spill(label, bound.clone());
            }
        }
        let [start, stop, step] = bounds;
        self.emit(StmtKind::Count(Box::new(Count {
            counter,
            start,
            stop,
            step,
            directives: plan.directives,
            body,
        })));
        outcome
    }

    fn rebinds_iterable(&self, count: &Expr, changes: &Changes) -> bool {
        count.any(&|part| {
            let whole = part.operands.first().filter(|_| matches!(part.node, Node::Length(_)));
            whole.and_then(Expr::root).is_some_and(|id| changes.assigns(&self.program, id))
        })
    }
}
