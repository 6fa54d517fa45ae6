//! Builds lists, sets and dicts from what a loop gives.

use std::rc::Rc;

use super::conversions::unwrap;
use super::*;

impl<'a> Checker<'a> {
    /// Builds a container, of the kind of `empty`, for the expression at `range`.
    pub(super) fn build(
        &mut self,
        range: TextRange,
        empty: Type,
        fill: impl FnOnce(&mut Self, VariableId) -> Checked<()>,
    ) -> Checked {
        let id = self.accumulator(range, "items");
        self.widen_variable(id, &empty)?;
        let (statements, outcome) = self.capture(|checker| fill(checker, id));
        outcome?;
        let empty = Expr::new(Node::Display, Vec::new(), empty);
        self.assign_variable(id, empty)?;
        self.frame.out.extend(statements);
        Ok(self.variable(id))
    }

    /// A new list or set of an iterable's items.
    pub(super) fn collect(&mut self, range: TextRange, node: &'a ast::Expr, is_set: bool) -> Checked {
        let (empty, method) =
            if is_set { (Type::Set(Rc::default()), "add") } else { (Type::List(Rc::default()), "append") };
        self.build(range, empty, |checker, id| {
            checker.each_item(node, &mut |checker, item| {
                checker.container_method(checker.variable(id), method, vec![item]).map(drop)
            })
        })
    }

    /// A list or an array with an iterable's items, which is the iterable itself if it can be.
    pub(super) fn listed(&mut self, node: &'a ast::Expr) -> Checked {
        let value = unwrap(self.expr(node)?);
        self.as_list(value)
    }

    pub(super) fn as_list(&mut self, value: Expr) -> Checked {
        match &value.ty {
            Type::List(_) | Type::Array(_) => Ok(value),
            Type::Tuple(_) => self.items(value, None).and_then(|items| self.list(items)),
            _ => self.library("list_of", vec![value]),
        }
    }
}
