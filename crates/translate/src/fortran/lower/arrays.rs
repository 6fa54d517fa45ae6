//! Subscripts, sections, bounds and lists of elements.

use super::Lowering;
use super::loops::Running;
use crate::fortran::tree::{Expr, Op, Span, SymbolId};
use crate::python::{Prec, Py, Sum};

impl Lowering<'_> {
    /// The declared lower bound. A section or a computed array starts at 1.
    pub(super) fn declared_lower(&self, array: &Expr, axis: usize) -> Expr {
        let dimension = array.whole().and_then(|id| self.program.symbols[id].dimensions.get(axis));
        dimension.map_or_else(|| Expr::int(1, Span::default()), |dimension| dimension.lower.clone())
    }

    pub(super) fn lower_bound(&mut self, array: &Expr, axis: usize) -> Sum {
        match array.whole() {
            Some(id) if axis < self.program.symbols[id].rank() => self.symbol_lower_bound(id, axis),
            _ => Sum::from(1),
        }
    }

    fn symbol_lower_bound(&mut self, id: SymbolId, axis: usize) -> Sum {
        let lower = &self.program.symbols[id].dimensions[axis].lower;
        match (self.program.constant(lower), self.frame.lower_bounds.get(&(id, axis))) {
            (Some(lower), _) => lower.into(),
            (_, Some(held)) => held.clone().into(),
            _ => self.sum(lower),
        }
    }

    /// The declared extents of an array. An assumed size has 0.
    pub(super) fn extents(&mut self, id: SymbolId) -> Vec<Py> {
        let symbol = &self.program.symbols[id];
        let extent = |(axis, upper): (usize, &Expr)| match upper.op {
            Op::Star | Op::Absent => Py::int(0),
            _ if symbol.is_dummy => (self.sum(upper) - self.symbol_lower_bound(id, axis) + 1).py(),
            _ => {
                let first = self.symbol_lower_bound(id, axis);
                self.slice_stop(upper, &symbol.dimensions[axis].lower, first).py()
            }
        };
        symbol.dimensions.iter().map(|dimension| &dimension.upper).enumerate().map(extent).collect()
    }

    /// The number of elements from the lower bound up to `last`. It is never negative, which in Python
    /// would count from the end. `first` is the value of `lower`.
    pub(super) fn slice_stop(&mut self, last: &Expr, lower: &Expr, first: Sum) -> Sum {
        let stop = self.sum(last) - first + 1;
        let is_natural = self.program.constant(lower).is_some_and(|lower| self.is_at_least(last, lower - 1));
        match stop.constant() {
            Some(constant) if constant < 0 => Sum::from(0),
            None if !is_natural => Py::call("max", [stop.py(), Py::int(0)]).into(),
            _ => stop,
        }
    }

    /// An element or a section, as NumPy gives it.
    pub(super) fn indexed(&mut self, expr: &Expr) -> Py {
        let array = self.expr(&expr.args[0]);
        let subscripts = expr.args[1..].iter().enumerate().map(|(axis, subscript)| match subscript.op {
            Op::Range => self.section(&expr.args[0], &array, axis, subscript),
            _ => self.offset(&expr.args[0], axis, subscript).py().text,
        });
        let subscripts = subscripts.collect::<Vec<_>>().join(", ");
        array.index(subscripts)
    }

    pub(super) fn offset(&mut self, array: &Expr, axis: usize, subscript: &Expr) -> Sum {
        self.sum(subscript) - self.lower_bound(array, axis)
    }

    fn section(&mut self, array: &Expr, value: &Py, axis: usize, range: &Expr) -> String {
        let [start, last, step] = [0, 1, 2].map(|index| range.args[index].given());
        let start = start.map(|start| self.offset(array, axis, start));
        let stride = step.map_or(Some(1), |step| self.program.constant(step));
        let Some(stride @ 1..) = stride else {
            let last = match last {
                Some(last) => self.offset(array, axis, last),
                None => Sum::from(value.then(format_args!(".shape[{axis}]"))) - 1,
            };
            return Py::call(
                "_section",
                [start.unwrap_or_default().py(), last.py(), self.expr(&range.args[2])],
            )
            .text;
        };
        let (lower, first) = (self.declared_lower(array, axis), self.lower_bound(array, axis));
        let stop = last.map(|last| self.slice_stop(last, &lower, first));
        let slice = Sum::slice(start.as_ref(), stop.as_ref());
        if stride == 1 { slice } else { format!("{slice}:{stride}") }
    }

    /// A list of the elements of an array constructor.
    pub(super) fn elements(&mut self, items: &[Expr]) -> Py {
        self.list_of(items, &mut |this, item| match item.rank {
            0 if item.ty.is_derived() => this.owned(item),
            0 => this.weak(item),
            _ => Py::new(
                format!("*{}", this.owned(item).then(if item.rank > 1 { ".T.flat" } else { "" })),
                Prec::Conditional,
            ),
        })
    }

    /// A list with what `each` makes of every item. An implied `do` is a comprehension.
    pub(super) fn list_of(&mut self, items: &[Expr], each: &mut dyn FnMut(&mut Self, &Expr) -> Py) -> Py {
        if let [only @ Expr { op: Op::ImpliedDo, .. }] = items {
            return self.comprehension(only, each);
        }
        let items = items.iter().map(|item| match item.op {
            Op::ImpliedDo => Py::atom(format!("*{}", self.comprehension(item, each))),
            _ => each(self, item),
        });
        Py::list(items.collect::<Vec<_>>())
    }

    pub(super) fn comprehension(&mut self, expr: &Expr, each: &mut dyn FnMut(&mut Self, &Expr) -> Py) -> Py {
        let (control, items) = expr.args.split_at(4);
        let Some(variable) = control[0].variable() else { return self.expr(expr) };
        let is_shifted =
            items.iter().any(|item| item.any(&mut |part| self.subscripts_from_one(part, variable)));
        let range = self.range(&control[1..], is_shifted);
        self.frame.loops.push(Running { variable, is_shifted, least: self.least_in(&control[1..]) });
        let pending = self.frame.pending.len();
        let name = self.name(variable);
        // A saved variable's first value may count with a local that has no name yet.
        if name.text.is_empty() {
            self.names[variable] = self.frame.names.fresh(&self.program.symbols[variable].name);
        }
        let laps = format!("for {} in {range}", self.names[variable]);
        let text = match items {
            [item] if item.rank == 0 => format!("[{} {laps}]", each(self, item)),
            _ => {
                let item = self.temporary("item");
                format!("[{item} {laps} for {item} in {}]", self.list_of(items, each))
            }
        };
        self.names[variable] = name.text;
        self.frame.loops.pop();
        if self.frame.pending.len() > pending {
            return self.refuse(
                expr.span,
                "a function in this implied `do` changes its arguments",
                "write a `do` loop",
            );
        }
        Py::atom(text)
    }
}
