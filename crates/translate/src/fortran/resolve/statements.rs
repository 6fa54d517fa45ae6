//! Resolves the executable statements.

use super::Resolver;
use crate::fortran::program::Role;
use crate::fortran::tree::{
    Attribute, Declaration, Entity, Expr, Io, Op, Result, Stmt, SymbolId, Type, Unit, UnitId, UnitKind, fail,
};

impl Resolver<'_> {
    pub(super) fn resolve_body(&mut self, unit: UnitId) {
        self.units[unit].is_in_body = true;
        let mut body = std::mem::take(&mut self.units[unit].unit.body);
        self.program.routines[unit].body = self.in_scope(self.units[unit].scope, |this| {
            this.statement_functions(&mut body);
            this.block(body)
        });
    }

    /// Turns the `f(x) = ...` at the start of a body into contained functions.
    fn statement_functions(&mut self, body: &mut Vec<Stmt>) {
        while let Some(first) = body.iter().position(|stmt| !matches!(stmt, Stmt::Comments(_)))
            && let Stmt::Assign([Expr { op: Op::Apply, args, span, .. }, value, _]) = &body[first]
            && let Some(names) = args.iter().map(entity).collect::<Option<Vec<_>>>()
            && self.lookup(&names[0].name).is_none_or(|id| self.program.symbols[id].rank() == 0)
        {
            let assignment = Stmt::Assign([args[0].clone(), value.clone(), Expr::default()]);
            let mut unit = Unit {
                kind: UnitKind::Function,
                name: names[0].name.clone(),
                span: *span,
                ..Unit::default()
            };
            (unit.dummies, unit.body) = (names[1..].to_vec(), vec![assignment, Stmt::Return]);
            let comments = body
                .drain(..=first)
                .filter_map(|stmt| if let Stmt::Comments(it) = stmt { Some(it) } else { None });
            unit.comments_before = comments.flatten().collect();

            // The function and its arguments have the types that their names have outside it.
            let outside: Vec<_> = names.iter().map(|name| self.lookup(&name.name)).collect();
            let id = self.add_contained(unit, self.scope);
            self.declare(id);
            let routine = &self.program.routines[id];
            let inside: Vec<_> = routine.result.iter().chain(&routine.dummies).copied().collect();
            for (inner, outer) in inside.into_iter().zip(outside) {
                if let Some(outer) = outer.map(|outer| self.symbol(outer).clone()) {
                    (self.symbol(inner).ty, self.symbol(inner).length) = (outer.ty, outer.length);
                }
            }
        }
    }

    fn block(&mut self, block: Vec<Stmt>) -> Vec<Stmt> {
        let mut resolved = Vec::with_capacity(block.len());
        for stmt in block {
            let result = self.statement(stmt, &mut resolved);
            self.note(result);
        }
        resolved
    }

    fn statement(&mut self, stmt: Stmt, block: &mut Vec<Stmt>) -> Result<()> {
        let stmt = match stmt {
            Stmt::Let(name, value) => {
                let value = self.expr(value)?;
                self.name_value(name, value, block);
                return Ok(());
            }
            Stmt::Assign([target, value, mask]) => self.assignment(target, value, mask)?,
            Stmt::Call(call) => match self.apply(call, true)? {
                call @ Expr { op: Op::Call(_) | Op::Intrinsic(_), .. } => Stmt::Call(call),
                other => return fail(other.span, "this is not a subroutine", "check its declaration"),
            },
            Stmt::If(condition, body, orelse) => {
                Stmt::If(self.condition(condition), self.block(body), self.block(orelse))
            }
            Stmt::While(condition, body) => Stmt::While(self.condition(condition), self.block(body)),
            Stmt::Do(control, body) => self.do_loop(control, body)?,
            Stmt::Block(declarations, body) => {
                self.block_construct(declarations, body, block);
                return Ok(());
            }
            Stmt::Associate(names, body) => return self.associate(names, body, block),
            Stmt::Stop { code, is_error } => Stmt::Stop { code: self.expr(code)?, is_error },
            Stmt::Allocate([object, source, mold]) => {
                let object = self.allocation(object, block)?;
                let source = self.expr(source)?;
                let source = if source.is_given() { self.assignable(source, object.ty)? } else { source };
                Stmt::Allocate([object, source, self.expr(mold)?])
            }
            Stmt::Deallocate(object) => Stmt::Deallocate(self.allocation(object, block)?),
            Stmt::Io(io) => Stmt::Io(Box::new(self.io(*io)?)),
            other => other,
        };
        block.push(stmt);
        Ok(())
    }

    fn condition(&mut self, condition: Expr) -> Expr {
        let resolved = self
            .expr(condition)
            .and_then(|it| if it.is_given() { self.assignable(it, Type::Logical) } else { Ok(it) });
        self.note(resolved).unwrap_or_default()
    }

    /// Lets a name stand for a variable or a part of one, or else for a new variable that holds the value.
    fn name_value(&mut self, name: Expr, value: Expr, block: &mut Vec<Stmt>) {
        let Op::Name(text) = &name.op else { return };
        let id = self.local(text, name.span);
        if value.variable().is_some() {
            (self.symbol(id).role, self.symbol(id).value) = (Role::Alias, value);
        } else {
            self.make_holder(id, value, block);
        }
    }

    fn make_holder(&mut self, id: SymbolId, value: Expr, block: &mut Vec<Stmt>) -> Expr {
        self.unfinished.insert(
            id,
            (self.scope, vec![Expr::new(Op::Range, vec![Expr::default(); 3], value.span); value.rank]),
        );
        let symbol = self.symbol(id);
        (symbol.ty, symbol.is_inner, symbol.length) =
            (value.ty, true, Expr::new(Op::Star, Vec::new(), value.span));
        self.finish(id);
        let variable = self.reference(id, value.span);
        block.push(Stmt::Let(variable.clone(), value));
        variable
    }

    fn target(&mut self, target: Expr, may_allocate: bool) -> Result<Expr> {
        let target = self.expr(target)?;
        let Some(root) = target.root().filter(|&root| self.program.symbols[root].role == Role::Variable)
        else {
            return fail(target.span, "this cannot be given a value", "check its declaration");
        };
        if self.loop_variables.contains(&root) {
            return fail(
                target.span,
                "this changes the variable of a loop that is running",
                "use `do while`",
            );
        }
        self.program.mark_written(&target, may_allocate);
        Ok(target)
    }

    fn assignment(&mut self, target: Expr, value: Expr, mask: Expr) -> Result<Stmt> {
        let value = self.expr(value);
        let may_allocate =
            !mask.is_given() && value.as_ref().is_ok_and(|value| value.rank > 0 || !value.ty.is_number());
        let (target, value) = match (self.target(target, may_allocate), value) {
            (Err(first), second @ Err(_)) => return (self.note(second), Err(first)).1,
            (target, value) => (target?, value?),
        };
        if value.op == Op::Target {
            if !self.program.is_pointer(&target) {
                return fail(target.span, "this is not a pointer", "declare it `pointer`");
            }
            let object = self.pointed_at(value, target.ty)?;
            return Ok(Stmt::Assign([target, object, mask]));
        }
        let mut operands = vec![target, value];
        if let Some(specific) =
            self.lookup("assignment(=)").and_then(|generic| self.specific(generic, &operands))
        {
            let span = operands[0].span;
            return self.call(specific, operands, span, true).map(Stmt::Call);
        }
        let (target, value) = (operands.remove(0), operands.remove(0));
        if value.rank != target.rank && value.rank > 0 {
            return fail(
                value.span,
                format!("this has rank {}, not {}", value.rank, target.rank),
                "use `reshape`",
            );
        }
        let value = self.value_for(&target, value)?;
        Ok(Stmt::Assign([target, value, self.expr(mask)?]))
    }

    /// The value converted to the target's type and length.
    pub(super) fn value_for(&mut self, target: &Expr, value: Expr) -> Result<Expr> {
        let value = self.assignable(value, target.ty)?;
        let is_deferred = target.whole().is_some_and(|id| {
            let symbol = &self.program.symbols[id];
            symbol.length.op == Op::Range || symbol.length.op == Op::Star && !symbol.is_dummy
        });
        if target.ty != Type::Character || is_deferred {
            return Ok(value);
        }
        let length = match self.program.length(target) {
            Some(length) => Expr::int(length, target.span),
            None => target.clone().wrapped(Op::Intrinsic("len")).typed(Type::INT, 0),
        };
        Ok(self.fitted(value, length))
    }

    fn do_loop(&mut self, [variable, start, end, step]: [Expr; 4], body: Vec<Stmt>) -> Result<Stmt> {
        let variable = self.target(variable, false);
        let outer = self.loop_variables.len();
        self.loop_variables.extend(variable.as_ref().ok().and_then(Expr::variable));
        let body = self.block(body);
        self.loop_variables.truncate(outer);
        let variable = variable?;
        if !variable.ty.is_int() {
            return fail(
                variable.span,
                "a loop over a real variable is not translated",
                "count with an integer",
            );
        }
        let [start, end, step] =
            [start, end, step].map(|it| self.expr(it).and_then(|it| self.assignable(it, variable.ty)));
        Ok(Stmt::Do([variable, start?, end?, step?], body))
    }

    fn block_construct(&mut self, declarations: Vec<Declaration>, body: Vec<Stmt>, block: &mut Vec<Stmt>) {
        let scope = self.inner_scope();
        self.in_scope(scope, |this| {
            let symbols = this.declare_all(declarations, this.program.symbols.len());
            symbols.iter().for_each(|&id| this.symbol(id).is_inner = true);
            block.push(Stmt::Declare(symbols));
            block.extend(this.block(body));
        });
    }

    fn associate(&mut self, names: Vec<Expr>, body: Vec<Stmt>, block: &mut Vec<Stmt>) -> Result<()> {
        let names = self.exprs(names)?;
        let scope = self.inner_scope();
        self.in_scope(scope, |this| {
            for Expr { op, mut args, span, .. } in names {
                let Op::Keyword(name) = op else { continue };
                let (id, mut value) = (this.local(&name, span), args.remove(0));
                if value.root().is_none() {
                    this.make_holder(id, value, block);
                    continue;
                }
                this.fix_subscripts(&name, &mut value, block);
                (this.symbol(id).role, this.symbol(id).value) = (Role::Alias, value);
            }
            block.extend(this.block(body));
        });
        Ok(())
    }

    /// Holds the subscripts and pointers of an associated variable, so that it stays the same part when
    /// they change.
    fn fix_subscripts(&mut self, name: &str, part: &mut Expr, block: &mut Vec<Stmt>) {
        if self.program.is_pointer(part) {
            let id = self.local(&format!("{name}_target {}", self.program.symbols.len()), part.span);
            self.symbol(id).attributes.push(Attribute::Pointer);
            *part = self.make_holder(id, std::mem::take(part).wrapped(Op::Target), block);
            return;
        }
        let is_range = part.op == Op::Range;
        for (index, arg) in part.args.iter_mut().enumerate() {
            let is_steady = self.program.constant(arg).is_some()
                || arg.variable().is_some_and(|id| self.loop_variables.contains(&id));
            if index == 0 && !is_range || !arg.ty.is_int() {
                self.fix_subscripts(name, arg, block);
            } else if !is_steady {
                let id = self.local(&format!("{name}_index {}", self.program.symbols.len()), arg.span);
                *arg = self.make_holder(id, std::mem::take(arg), block);
            }
        }
    }

    /// Resolves what is allocated. A lower bound other than 1 is kept in a variable beside the array.
    fn allocation(&mut self, object: Expr, block: &mut Vec<Stmt>) -> Result<Expr> {
        let object = self.expr(object)?;
        let array = if object.op == Op::Index { &object.args[0] } else { &object };
        let Some(id) = array.whole().filter(|&id| self.program.symbols[id].can_be_allocated()) else {
            let is_doubtful = self.program.routines[self.unit()].is_broken;
            return fail(
                object.span,
                if is_doubtful { "" } else { "this is not allocatable" },
                "declare it `allocatable`",
            );
        };
        self.program.mark_written(array, true);
        for (index, bound) in object.args.iter().skip(1).enumerate().filter(|_| object.op == Op::Index) {
            let lower = if bound.op == Op::Range { bound.args[0].clone() } else { Expr::int(1, bound.span) };
            let settled = self.lower_bounds.entry((id, index)).or_insert_with(|| lower.clone()).clone();
            let known = self.program.constant(&lower);
            let is_static = known.is_some() && known == self.program.constant(&settled);
            if is_static && known != Some(1) && !self.symbol(id).is_dummy {
                self.symbol(id).dimensions[index].lower = Expr::int(known.unwrap_or(1), bound.span);
            } else if !is_static
                && known.is_none()
                && self.program.constant(&settled).is_none()
                && self.is_plain_local(id)
            {
                let holder = self.lower_bound_holder(id, index);
                block.push(self.assignment(holder, lower, Expr::default())?);
            } else if !is_static || known != Some(1) {
                let help = "allocate it from one constant lower bound throughout, which for an argument is 1";
                return fail(bound.span, "this lower bound is not translated", help);
            }
        }
        Ok(object)
    }

    fn is_plain_local(&self, id: SymbolId) -> bool {
        self.program.symbols[id].role == Role::Variable && !self.program.symbols[id].is_dummy
    }

    fn lower_bound_holder(&mut self, array: SymbolId, index: usize) -> Expr {
        let symbol = self.symbol(array).clone();
        if symbol.dimensions[index].lower.variable().is_none() {
            let scope = self.units[symbol.owner].scope;
            let id = self.in_scope(scope, |this| {
                this.local(&format!("{}_first {array}.{index}", symbol.name), symbol.span)
            });
            self.symbol(id).ty = Type::INT;
            self.symbol(id).attributes.extend(symbol.has(Attribute::Save).then_some(Attribute::Save));
            self.finish(id);
            self.symbol(array).dimensions[index].lower = self.reference(id, symbol.span);
            // Every unit that sees the array reads its bound, without naming it.
            self.symbol(id).is_captured = true;
        }
        self.symbol(array).dimensions[index].lower.clone()
    }

    fn io(&mut self, mut io: Io) -> Result<Io> {
        for option in &mut io.options {
            let (Op::Keyword(keyword), Some(value)) = (&option.op, option.args.pop()) else {
                return fail(option.span, "this option needs its keyword", "write it as `name=value`");
            };
            let value = match (&**keyword, &value.op) {
                ("fmt", Op::Number(label)) => {
                    let mut formats = self.units[self.unit()].unit.formats.iter();
                    let Some((_, text)) = formats.find(|(own, _)| label.parse() == Ok(*own)) else {
                        return fail(value.span, format!("there is no format {label}"), "add it");
                    };
                    Expr::new(Op::Text(text.clone()), Vec::new(), value.span).typed(Type::Character, 0)
                }
                ("iostat" | "newunit", _) => self.target(value, false)?,
                _ => self.expr(value)?,
            };
            if io.verb == "write" && keyword == "unit" && value.ty == Type::Character {
                self.program.mark_written(&value, false);
            }
            option.args.push(value);
        }
        io.items = self.exprs(io.items)?;
        if io.verb == "read" {
            self.read_targets(&io.items)?;
        }
        Ok(io)
    }

    fn read_targets(&mut self, items: &[Expr]) -> Result<()> {
        items.iter().try_for_each(|item| match item.op {
            Op::ImpliedDo => {
                self.read_targets(&item.args[..1]).and_then(|()| self.read_targets(&item.args[4..]))
            }
            _ => self.target(item.clone(), false).map(drop),
        })
    }
}

fn entity(name: &Expr) -> Option<Entity> {
    let Op::Name(text) = &name.op else { return None };
    Some(Entity { name: text.clone(), span: name.span, ..Entity::default() })
}
