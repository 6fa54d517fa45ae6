//! Calls. Fortran passes addresses; Python passes values and views, and takes changed scalars back.

use super::Lowering;
use super::storage::dtype_argument;
use crate::Audience;
use crate::fortran::effects::Passing;
use crate::fortran::program::Symbol;
use crate::fortran::tree::{Attribute, Expr, Op, SymbolId, Type};
use crate::python::{Py, Stmt, Sum};

/// What must happen after a call.
#[derive(Default)]
struct Aftermath {
    /// What takes each result.
    targets: Vec<Py>,
    statements: Vec<Stmt>,
}

impl<'a> Lowering<'a> {
    /// The dummy argument that receives an argument, if the sources show one.
    pub(super) fn dummy(&self, callee: SymbolId, position: usize) -> Option<&'a Symbol> {
        let model = &self.program.routines[self.conventions.of(callee).model?];
        model.dummies.get(position).map(|&id| &self.program.symbols[id])
    }

    pub(super) fn subroutine_call(&mut self, call: &Expr, block: &mut Vec<Stmt>) {
        let Op::Call(callee) = call.op else { return self.intrinsic_subroutine(call, block) };
        if call.rank > 0 {
            self.refuse(
                call.span,
                "an elemental subroutine on arrays is not translated",
                "call it in a loop",
            );
        }
        let (value, mut after) = self.call(callee, call);
        let stmt = match after.targets.iter().all(|target| target.text == "_") {
            true => Stmt::Line(value.text),
            false => Stmt::assign(Py::commas(after.targets), value),
        };
        self.emit(stmt, block);
        block.append(&mut after.statements);
    }

    pub(super) fn function_call(&mut self, callee: SymbolId, call: &Expr) -> Py {
        let model = self.conventions.of(callee).model.map(|unit| &self.program.routines[unit]);
        if call.rank > 0 && model.is_some_and(|model| model.is_elemental) {
            return Py::call("_each", [self.name(callee)].into_iter().chain(self.exprs(&call.args)));
        }
        let (value, mut after) = self.call(callee, call);
        if after.statements.is_empty() && after.targets.iter().all(|target| target.text == "_") {
            return if after.targets.is_empty() { value } else { value.index(0) };
        }
        let result = self.temporary(&format!("{}_result", self.program.symbols[callee].name));
        after.targets.insert(0, result.clone());
        self.frame.pending.push(Stmt::assign(Py::commas(after.targets), value));
        self.frame.pending.append(&mut after.statements);
        result
    }

    fn call(&mut self, callee: SymbolId, call: &Expr) -> (Py, Aftermath) {
        let model = self.conventions.of(callee).model.map(|unit| &self.program.routines[unit]);
        if let Some(model) = model.filter(|model| model.dummies.len() != call.args.len()) {
            let message = format!(
                "`{}` takes {} arguments",
                self.program.symbols[model.symbol].name,
                model.dummies.len()
            );
            self.refuse(call.span, message, "pass them all");
        }
        let (mut values, mut after) = (Vec::new(), Aftermath::default());
        for (position, argument) in call.args.iter().enumerate() {
            let (passing, dummy) = (self.conventions.passing(callee, position), self.dummy(callee, position));
            if let Some(dummy) = dummy.filter(|_| argument.is_given()) {
                self.check_argument(call, position, dummy, passing);
            }
            let is_array =
                dummy.map_or(argument.rank > 0 || self.is_taken_as_array(call, argument), |it| it.rank() > 0);
            // A whole array that is passed for a scalar means its first element.
            let first_element = (argument.rank > 0 && !is_array && argument.whole().is_some()).then(|| {
                let lower = (0..argument.rank).map(|axis| self.declared_lower(argument, axis));
                Expr::new(Op::Index, [argument.clone()].into_iter().chain(lower).collect(), argument.span)
                    .typed(argument.ty, 0)
            });
            let argument = first_element.as_ref().unwrap_or(argument);
            if passing.is_dropped {
            } else if is_array && argument.is_given() {
                values.push(self.array_argument(argument, dummy, passing, &mut after));
            } else {
                values.push(if argument.op == Op::Parentheses {
                    self.owned(argument)
                } else {
                    self.expr(argument)
                });
            }
            if passing.is_returned {
                self.take_back(call, argument, dummy, &mut after);
            }
        }
        let absent =
            call.args.iter().enumerate().rev().take_while(|(_, argument)| !argument.is_given()).count();
        values.truncate(values.len().saturating_sub(absent));
        (Py::call(&self.names[callee], values), after)
    }

    /// A subroutine that is missing may take an element as the start of an array. A view loses nothing.
    pub(super) fn is_taken_as_array(&self, call: &Expr, argument: &Expr) -> bool {
        let is_external = matches!(call.op, Op::Call(callee) if !self.program.symbols[callee].is_dummy);
        is_external && call.ty == Type::Unknown && argument.op == Op::Index
    }

    fn check_argument(&mut self, call: &Expr, position: usize, dummy: &Symbol, passing: Passing) {
        let argument = &call.args[position];
        let is_null = argument.op == Op::Intrinsic("null");
        if argument.ty != dummy.ty && dummy.is_used && !dummy.is_procedure() && !is_null {
            let [given, wanted] = [argument.ty, dummy.ty].map(|ty| self.program.describe(ty));
            self.refuse(
                argument.span,
                format!("this is {given}, but `{}` is {wanted}", dummy.name),
                "pass a variable of that type",
            );
        }
        let Op::Call(callee) = call.op else { return };
        // As the start of an array, an element is often passed with a length of 0.
        let is_read_too = |(at, other): (usize, &Expr)| {
            at != position
                && other == argument
                && self.dummy(callee, at).is_some_and(|it| it.rank() == dummy.rank())
        };
        if passing.is_returned && self.is_variable(argument) && call.args.iter().enumerate().any(is_read_too)
        {
            let message = format!("this is passed twice, and changed as `{}`", dummy.name);
            self.refuse(
                argument.span,
                message,
                "put the one that is only read in parentheses, which passes its value",
            );
        }
        let is_shifted = |axis| self.program.constant(&self.declared_lower(argument, axis)) != Some(1);
        if dummy.has(Attribute::Allocatable) && (0..argument.rank).any(is_shifted) {
            self.refuse(
                argument.span,
                "an allocatable argument must start at 1",
                "drop `allocatable` from the dummy argument",
            );
        }
    }

    /// Whether a procedure may change it.
    fn is_variable(&self, argument: &Expr) -> bool {
        self.program.is_changeable(argument) && argument.root().is_some_and(|it| self.running(it).is_none())
    }

    fn take_back(&mut self, call: &Expr, argument: &Expr, dummy: Option<&Symbol>, after: &mut Aftermath) {
        if !self.is_variable(argument) {
            return after.targets.push(Py::atom("_"));
        }
        let own_length = dummy.map(|dummy| &dummy.length).filter(|length| length.ty.is_int());
        let is_prefix = own_length.is_some_and(|it| {
            self.program.constant(it).is_none_or(|it| Some(it) != self.program.length(argument))
        });
        let target = match argument.op {
            _ if is_prefix || argument.op == Op::Substring => self.temporary("text"),
            Op::Var(id) => return after.targets.push(self.rebind(id)),
            // Python assigns from left to right, so a subscript that is a result too would be its new value.
            _ if self.has_changing_subscript(call, argument) => {
                return after.targets.push(self.refuse(
                    argument.span,
                    "the call changes a subscript of this argument",
                    "copy the subscript first",
                ));
            }
            _ => return after.targets.push(self.place(argument)),
        };
        after.targets.push(target.clone());
        let value =
            if is_prefix { Py::call("_splice", [self.expr(argument), Py::int(0), target]) } else { target };
        let pending = std::mem::take(&mut self.frame.pending);
        self.store(argument, value, &mut after.statements);
        self.frame.pending = pending;
    }

    fn has_changing_subscript(&self, call: &Expr, element: &Expr) -> bool {
        let Op::Call(callee) = call.op else { return false };
        let earlier = call.args.iter().take_while(|other| !std::ptr::eq(*other, element)).enumerate();
        let mut changed = earlier.filter(|(at, other)| {
            self.conventions.passing(callee, *at).is_returned && self.is_variable(other)
        });
        changed.any(|(_, other)| {
            element.args.iter().skip(1).any(|subscript| subscript.any(&mut |part| part == other))
        })
    }

    fn array_argument(
        &mut self,
        argument: &Expr,
        dummy: Option<&Symbol>,
        passing: Passing,
        after: &mut Aftermath,
    ) -> Py {
        let is_copied_back = passing.is_written && self.is_variable(argument);
        let wanted_rank = dummy.map_or(argument.rank, Symbol::rank);
        let is_sequence = dummy.is_none_or(Symbol::is_sequence);
        let has_other_shape = is_sequence && wanted_rank != argument.rank.max(1)
            || argument.rank == 0 && argument.args.len() > 2;
        if self.audience == Audience::Printers && has_other_shape && dummy.is_some() {
            let help = "pass an array section of the right rank, or translate to Python";
            return self.refuse(argument.span, "only Python can view this storage in another shape", help);
        }
        let value = if argument.op == Op::Index && argument.rank == 0 {
            return self.storage_from(argument);
        } else if argument.rank == 0 {
            let value = Py::call("np.array", [Py::list([self.weak(argument)]), dtype_argument(argument.ty)]);
            if !is_copied_back {
                return value;
            }
            let cell = self.hold("cell", value);
            let back = if argument.ty.is_single() { cell.index(0) } else { cell.then(".item()") };
            let pending = std::mem::take(&mut self.frame.pending);
            self.store(argument, back, &mut after.statements);
            self.frame.pending = pending;
            return cell;
        } else if argument.root().is_none() {
            self.owned(argument)
        } else if is_sequence && self.may_have_gaps(argument) || is_copied_back && is_gathered(argument) {
            let value = self.expr(argument).inside("np.asfortranarray");
            if is_copied_back {
                let packed = self.hold("packed", value);
                after.statements.push(Stmt::assign(self.elementwise_place(argument), packed.clone()));
                packed
            } else {
                value
            }
        } else {
            self.expr(argument)
        };
        if is_sequence && wanted_rank == 1 && argument.rank > 1 && self.audience != Audience::Analysis {
            value.inside("_flat")
        } else {
            value
        }
    }

    /// Whether an array of several dimensions may not lie in one run of memory.
    fn may_have_gaps(&self, array: &Expr) -> bool {
        let is_packed = |symbol: &Symbol| symbol.is_sequence() || symbol.has(Attribute::Allocatable);
        let is_packed = array.whole().is_some_and(|id| is_packed(&self.program.symbols[id]));
        array.rank > 1 && !is_packed && self.audience != Audience::Printers
    }

    /// A view of an array's storage, from an element on.
    fn storage_from(&mut self, element: &Expr) -> Py {
        let array = &element.args[0];
        let offsets: Vec<_> =
            element.args[1..].iter().enumerate().map(|(axis, it)| self.offset(array, axis, it)).collect();
        let array = self.expr(array);
        match &offsets[..] {
            [offset] if offset.constant() == Some(0) => array,
            [offset] => array.index(Sum::slice(Some(offset), None)),
            // The callee may use any of it.
            _ if self.audience == Audience::Analysis => array,
            _ => Py::call(
                if offsets.len() == 2 { "_from" } else { "_from_element" },
                [array].into_iter().chain(offsets.iter().map(Sum::py)),
            ),
        }
    }
}

/// Whether NumPy gives a copy of these elements, and not a view.
fn is_gathered(array: &Expr) -> bool {
    match array.op {
        Op::Field(_) => array.args[0].rank > 0,
        Op::Index => {
            is_gathered(&array.args[0]) || array.args[1..].iter().any(|subscript| subscript.rank > 0)
        }
        _ => false,
    }
}
