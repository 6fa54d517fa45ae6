//! Subscripts: from 1, with the axes reversed, and with Python's negative indices and clipped slices.

use super::declarations::is_allocatable;
use super::*;
use crate::analysis::lower_bound;
use crate::writer::{Binding, Code};

impl Printer<'_> {
    /// Puts one thing for each of Python's axes in the order of Fortran's dimensions.
    fn in_order(&self, mut axes: Vec<String>) -> String {
        if !self.settings.is_column_major {
            axes.reverse();
        }
        axes.join(", ")
    }

    pub(super) fn dimension(&self, axis: usize, rank: usize) -> usize {
        if self.settings.is_column_major { axis + 1 } else { rank - axis }
    }

    pub(super) fn shape(&mut self, lengths: &[Expr]) -> String {
        let lengths = lengths.iter().map(|length| self.loose(length).text).collect();
        self.in_order(lengths)
    }

    /// `expr + amount`, with the constants folded.
    pub(super) fn offset(&mut self, expr: &Expr, amount: i64) -> Code {
        let (base, constant) = expr.split_offset();
        let shifted = base.and_then(Expr::as_variable).filter(|id| self.procedure.shifted.contains(id));
        let total = constant.saturating_add(amount) - i64::from(shifted.is_some());
        let base = match (base, shifted) {
            (None, _) => return self.loose(&Expr::int(total)),
            (_, Some(id)) => Code::atom(&self.names.variables[id]),
            (Some(base), _) => self.loose(base),
        };
        if total == 0 {
            return base;
        }
        let amount = self.loose(&Expr::int(total.abs())).text;
        Code::new(
            format!("{} {} {amount}", base.at_least(Binding::Sum), if total < 0 { '-' } else { '+' }),
            Binding::Sum,
        )
    }

    pub(super) fn length(&mut self, container: &Expr, axis: usize, is_exact: bool) -> String {
        let (whole, kind) = (self.text(container), if is_exact { ", kind=int64" } else { "" });
        match container.ty {
            Type::Str => format!("len({whole}{kind})"),
            Type::Dict(_) | Type::Set(_) => format!("size({whole}%keys{kind})"),
            _ if container.ty.rank() > 1 => {
                format!("size({whole}, {}{kind})", self.dimension(axis, container.ty.rank()))
            }
            _ => format!("size({whole}{kind})"),
        }
    }

    fn is_nonnegative(&self, index: &Expr) -> bool {
        lower_bound(self.program, index) >= 0 || self.settings.trusts_indices && index.as_int().is_none()
    }

    pub(super) fn index(&mut self, expr: &Expr) -> String {
        let (container, keys) = (&expr.operands[0], &expr.operands[1..]);
        let mut whole = self.text(container);
        if matches!(container.ty, Type::Dict(_)) {
            whole += "%values";
        }
        let subscripts = keys.iter().enumerate().map(|(axis, key)| match key.node {
            Node::Slice => self.section(container, axis, key),
            _ => self.position(container, axis, key),
        });
        let subscripts = subscripts.collect();
        let subscripts = self.in_order(subscripts);
        match container.ty {
            _ if expr.is_list_slice() || container.ty.is_array() => format!("{whole}({subscripts})"),
            Type::Str => format!("{whole}({subscripts}:{subscripts})"),
            _ if is_allocatable(&expr.ty) => format!("{whole}({subscripts})%items"),
            _ => format!("{whole}({subscripts})"),
        }
    }

    fn position(&mut self, container: &Expr, axis: usize, index: &Expr) -> String {
        match index.as_int() {
            Some(back @ ..0) => self.offset(&container.clone().length(axis), back + 1).text,
            _ if self.is_nonnegative(index) => self.offset(index, 1).text,
            _ => format!("py_wrap({}, {})", self.text(index), self.length(container, axis, false)),
        }
    }

    fn section(&mut self, container: &Expr, axis: usize, slice: &Expr) -> String {
        let [start, stop, step] = &slice.operands[..] else { unreachable!("a slice has three parts") };
        let length = self.length(container, axis, false);
        let clipped = |printer: &mut Self, helper: &str, bound: &Expr| {
            format!("{helper}({}, {length})", printer.text(bound))
        };
        let forward = [
            match start.node {
                Node::Nothing | Node::Int(0) => String::new(),
                Node::Int(back @ ..0) => format!("max({length} - {}, 0) + 1", -back),
                _ if self.is_nonnegative(start) => self.offset(start, 1).text,
                _ => clipped(self, "py_clip", start) + " + 1",
            },
            match stop.node {
                Node::Nothing => String::new(),
                Node::Int(back @ ..0) => format!("{length} - {}", -back),
                _ if self.settings.trusts_indices => self.offset(stop, 0).text,
                Node::Int(end) if end <= i32::MAX.into() => format!("min({end}, {length})"),
                _ => clipped(self, "py_clip", stop),
            },
        ];
        if step.node == Node::Nothing {
            return forward.join(":");
        }
        let step_text = self.loose(step).text;
        if lower_bound(self.program, step) >= 0 {
            return format!("{}:{step_text}", forward.join(":"));
        }
        let mut backward = |bound: &Expr, default: &str, suffix: &str| match bound.node {
            Node::Nothing => default.to_owned(),
            _ => clipped(self, "py_clip_back", bound) + suffix,
        };
        let backward = [backward(start, &length, ""), backward(stop, "1", " + 1")];
        if step.as_int().is_some() {
            return format!("{}:{step_text}", backward.join(":"));
        }
        let bounds =
            forward.iter().zip(["1", &length]).zip(backward).map(|((forward, default), backward)| {
                format!(
                    "merge(int({}, int64), int({backward}, int64), {step_text} > 0)",
                    if forward.is_empty() { default } else { forward }
                )
            });
        format!("{}:{step_text}", bounds.collect::<Vec<_>>().join(":"))
    }
}
