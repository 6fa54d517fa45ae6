//! Executable statements, other than loops, calls and input and output.

use super::Lowering;
use super::storage::{order_argument, shape};
use crate::fortran::tree::{self, Attribute, Expr, Op, SymbolId, Type};
use crate::python::{Prec, Py, Stmt};

impl Lowering<'_> {
    pub(super) fn block(&mut self, statements: &[tree::Stmt]) -> Vec<Stmt> {
        let mut block = Vec::new();
        statements.iter().for_each(|stmt| self.statement(stmt, &mut block));
        block
    }

    fn statement(&mut self, stmt: &tree::Stmt, block: &mut Vec<Stmt>) {
        match stmt {
            tree::Stmt::Comments(comments) => block.extend(self.comments(comments)),
            tree::Stmt::Label(label) => block.push(Stmt::Label(label.clone())),
            tree::Stmt::Goto(label, _) => block.push(Stmt::Goto(label.clone())),
            tree::Stmt::Let(target, value) => {
                let value = self.owned(value);
                self.store(target, value, block);
            }
            tree::Stmt::Assign([target, value, mask]) if mask.is_given() => {
                let mask = Py::atom(format!("where={}", self.expr(mask)));
                let call = Py::call("np.copyto", [self.place(target), self.expr(value), mask]);
                self.emit(Stmt::Line(call.text), block);
            }
            tree::Stmt::Assign([target, value, _]) => self.assignment(target, value, block),
            tree::Stmt::Call(call) => self.subroutine_call(call, block),
            tree::Stmt::If(condition, body, orelse) => {
                let condition = self.expr(condition);
                block.append(&mut self.frame.pending);
                block.push(Stmt::If(condition, self.block(body), self.block(orelse)));
            }
            tree::Stmt::Do(control, body) => self.do_loop(control, body, block),
            tree::Stmt::While(condition, body) => block.push(self.while_loop(condition, body)),
            tree::Stmt::Declare(symbols) => {
                for &id in symbols.iter().filter(|&&id| !self.program.is_global(id)) {
                    self.keep_lower_bounds(id, block);
                    self.declare(id, block);
                }
            }
            tree::Stmt::Return => {
                let results = Py::commas(self.frame.results.iter().map(|&id| self.name(id)));
                block.push(Stmt::Leave(format!("return {results}").trim_end().to_owned()));
            }
            tree::Stmt::Stop { code, is_error } => self.stop(code, *is_error, block),
            tree::Stmt::Allocate([object, source, mold]) => self.allocate(object, source, mold, block),
            tree::Stmt::Deallocate(object) => {
                if let Some(id) = object.whole() {
                    let nothing = self.first_value(id);
                    self.store(object, nothing, block);
                }
            }
            tree::Stmt::Io(io) => self.io(io, block),
            tree::Stmt::Block(..) | tree::Stmt::Associate(..) => unreachable!("resolution removes them"),
        }
    }

    fn assignment(&mut self, target: &Expr, value: &Expr, block: &mut Vec<Stmt>) {
        let has_call = target.any(&mut |part| matches!(part.op, Op::Call(_)));
        if let Op::Arithmetic(operator @ ("+" | "-" | "*" | "/")) = value.op
            && value.args[0] == *target
            && !(has_call || operator == "/" && value.ty.is_int())
        {
            let (_, operand) = self.operands(&value.args[0], &value.args[1]);
            let place = self.elementwise_place(target);
            return self.emit(Stmt::Assign(format!("{place} {operator}="), operand), block);
        }
        let is_dummy = target.variable().is_some_and(|id| self.program.symbols[id].is_dummy);
        let is_pointed_at = self.objects.is_pointed_at(target.ty);
        if value.op == Op::Target || self.is_reallocated(target, value) {
            let value = self.owned(value);
            self.store(target, value, block);
        } else if is_pointed_at && target.rank > 0 || self.objects.holds_targets(target.ty) {
            let message = "this would replace objects that a pointer may point at";
            self.refuse(target.span, message, "assign them one by one");
        } else if target.rank > 0 {
            let value = match (target.ty.is_derived(), value.rank) {
                (true, _) if self.objects.is_frozen(target.ty) => self.expr(value),
                (true, 0) => Py::call("_copies", [self.expr(value), self.expr(target).then(".shape")]),
                (true, _) => self.owned(value),
                (false, _) => self.weak(value),
            };
            let place = self.elementwise_place(target);
            self.emit(Stmt::assign(place, value), block);
        } else if target.ty.is_derived() && (is_dummy || is_pointed_at) {
            let call = Py::call("_assign", [self.expr(target), self.expr(value)]);
            self.emit(Stmt::Line(call.text), block);
        } else {
            let value = if target.op == Op::Index && !value.ty.is_derived() {
                self.weak(value)
            } else {
                self.owned(value)
            };
            self.store(target, value, block);
        }
    }

    /// Whether an assignment gives an allocatable the value's shape.
    fn is_reallocated(&mut self, target: &Expr, value: &Expr) -> bool {
        let starts_at_one = |array: &Expr| {
            (0..array.rank).all(|axis| self.program.constant(&self.declared_lower(array, axis)) == Some(1))
        };
        let is_allocatable =
            target.whole().is_some_and(|id| self.program.symbols[id].has(Attribute::Allocatable));
        let is_reallocated = is_allocatable && value.rank == target.rank && starts_at_one(target);
        if is_reallocated && !starts_at_one(value) {
            let help = "allocate the target with its bounds, and assign to `target(:)`";
            self.refuse(target.span, "this array would take on the value's lower bounds", help);
        }
        is_reallocated
    }

    /// The variable's name, for a statement that gives it another object.
    pub(super) fn rebind(&mut self, id: SymbolId) -> Py {
        let is_local = Some(self.program.symbols[id].owner) == self.frame.unit && !self.program.is_global(id);
        if !is_local && !self.frame.rebound.contains(&id) {
            self.frame.rebound.push(id);
        }
        self.name(id)
    }

    /// What can stand on the left of `=`, unless it is a substring.
    pub(super) fn place(&mut self, target: &Expr) -> Py {
        match target.op {
            _ if target.any(&mut |part| matches!(part.op, Op::Field(_)) && part.args[0].rank > 0)
                && target.rank > 0 =>
            {
                self.refuse(
                    target.span,
                    "setting a field of a whole array is not translated",
                    "write a loop over the elements",
                )
            }
            Op::Var(id) if target.rank == 0 => self.rebind(id),
            Op::Index => self.indexed(target),
            _ => self.expr(target),
        }
    }

    /// The same, but an array stays the same object.
    pub(super) fn elementwise_place(&mut self, target: &Expr) -> Py {
        let place = self.place(target);
        if target.rank > 0 && target.op != Op::Index {
            place.index(vec![":"; target.rank].join(", "))
        } else {
            place
        }
    }

    /// Gives a scalar a value, or a variable another object.
    pub(super) fn store(&mut self, target: &Expr, value: Py, block: &mut Vec<Stmt>) {
        let place = match target.op {
            Op::Substring => {
                let string = &target.args[0];
                let spliced =
                    Py::call("_splice", [self.expr(string), (self.sum(&target.args[1]) - 1).py(), value]);
                return self.store(string, spliced, block);
            }
            Op::Var(id) => self.rebind(id),
            _ => self.place(target),
        };
        self.emit(Stmt::assign(place, value), block);
    }

    fn allocate(&mut self, object: &Expr, source: &Expr, mold: &Expr, block: &mut Vec<Stmt>) {
        let array = if object.op == Op::Index { &object.args[0] } else { object };
        let Some(symbol) = array.whole().map(|id| &self.program.symbols[id]) else { return };
        let extent = |(axis, bound): (usize, &Expr)| {
            let (lower, first) = (self.declared_lower(array, axis), self.lower_bound(array, axis));
            self.slice_stop(if bound.op == Op::Range { &bound.args[1] } else { bound }, &lower, first).py()
        };
        let bounds = if object.op == Op::Index { &object.args[1..] } else { &[] };
        let extents: Vec<_> = bounds.iter().enumerate().map(extent).collect();
        let model = if source.is_given() { source } else { mold };
        let value = if !extents.is_empty() && source.rank > 0 {
            let order = order_argument(array.rank).map(|order| format!(", {order}")).unwrap_or_default();
            self.owned(source).then(format_args!(".reshape({}{order})", shape(extents)))
        } else if !extents.is_empty() {
            self.new_array(symbol.ty, &symbol.length, extents, source.given())
        } else if source.is_given() && symbol.has(Attribute::Pointer) {
            self.owned(source)
        } else if model.is_given() && self.is_reallocated(array, model) {
            self.owned(model)
        } else if array.rank == 0 {
            self.zero(symbol.ty, &symbol.length)
        } else {
            self.refuse(object.span, "the bounds of this array are not known", "give them here")
        };
        self.store(array, value, block);
    }

    fn stop(&mut self, code: &Expr, is_error: bool, block: &mut Vec<Stmt>) {
        let mut status = code.given().map(|code| self.expr(code));
        if let Some(message) = status.take_if(|_| code.ty == Type::Character) {
            self.emit(Stmt::Line(format!("print({}, file=sys.stderr)", message.at(Prec::Or))), block);
        }
        self.emit(Stmt::Leave(status.unwrap_or(Py::int(is_error)).inside("sys.exit").text), block);
    }
}
