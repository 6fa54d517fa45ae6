//! Static storage: `common` blocks, `data` statements and initial values.

use super::Resolver;
use crate::fortran::program::Role;
use crate::fortran::tree::{Attribute, Expr, Op, Result, SymbolId, fail};

/// The most values that a `data` statement may spell out.
const MOST_VALUES: i64 = 1_000_000;

impl Resolver<'_> {
    /// Makes the members stand for those of the block's first declaration.
    pub(super) fn common_block(&mut self, name: String, members: Vec<SymbolId>) -> Result<()> {
        for (index, &id) in members.iter().enumerate() {
            self.symbol(id).is_common = true;
            self.finish(id);
            let shared = self.commons.entry(name.clone()).or_default();
            let Some(&first) = shared.get(index) else {
                shared.push(id);
                continue;
            };
            let layout = |id: SymbolId| {
                let symbol = &self.program.symbols[id];
                let bounds =
                    symbol.dimensions.iter().flat_map(|dimension| [&dimension.lower, &dimension.upper]);
                (
                    symbol.ty,
                    bounds.chain([&symbol.length]).map(|it| self.program.constant(it)).collect::<Vec<_>>(),
                )
            };
            let own = self.program.symbols[id].clone();
            if layout(id) != layout(first) {
                let other = &self.program.symbols[first].name;
                let message =
                    format!("`{}` lies over `{other}` in /{name}/, with another type or shape", own.name);
                return fail(own.span, message, "declare the block in the same way everywhere");
            }
            if own.value.is_given() {
                self.symbol(first).value = own.value;
            }
            self.symbol(id).role = Role::Alias;
            self.scopes[self.scope].names.insert(own.name, first);
        }
        Ok(())
    }

    pub(super) fn initial_value(&mut self, id: SymbolId, value: Expr) -> Result<Expr> {
        let symbol = &self.program.symbols[id];
        if symbol.has(Attribute::Pointer) {
            return self.pointed_at(value, symbol.ty);
        }
        let value = self.assignable(value, symbol.ty)?;
        Ok(if symbol.length.ty.is_int() { self.fitted(value, symbol.length.clone()) } else { value })
    }

    pub(super) fn data(&mut self, objects: Vec<Expr>, values: Vec<(Expr, Expr)>) -> Result<()> {
        let span = objects[0].span;
        let mut runs = Vec::new();
        for (value, count) in values.into_iter().rev() {
            let count = if count.is_given() { self.constant_int(count)? } else { 1 };
            runs.push((self.expr(value)?, count));
        }
        let mut targets = Vec::new();
        objects.into_iter().try_for_each(|object| self.data_targets(object, &mut targets))?;
        for target in targets {
            let (Some(root), true) = (target.root(), target.variable().is_some() || target.rank == 0) else {
                return fail(
                    target.span,
                    "`data` for this object is not translated",
                    "assign it in a statement",
                );
            };
            let wanted = if target.rank == 0 { 1 } else { self.program.size(root).unwrap_or(0) };
            let mut taken = Vec::new();
            let mut missing = wanted;
            while missing > 0 {
                let Some((value, count)) = runs.pop() else {
                    return fail(span, "`data` has too few values", "add them");
                };
                if count > missing {
                    runs.push((value.clone(), count - missing));
                }
                let value = match target.op {
                    Op::Var(_) | Op::Index if target.ty == self.symbol(root).ty => {
                        self.initial_value(root, value)?
                    }
                    _ => self.value_for(&target, value)?,
                };
                taken.push((value, count.min(missing)));
                missing -= count.min(missing);
            }
            let value = if taken.len() == 1 {
                taken.remove(0).0
            } else if wanted > MOST_VALUES {
                return fail(span, "this `data` statement is too long", "fill the array in a loop");
            } else {
                let items = taken.into_iter().flat_map(|(value, count)| vec![value; count.max(0) as usize]);
                Expr::new(Op::Array, items.collect(), span).typed(target.ty, 1)
            };
            match target.variable() {
                Some(_) => self.symbol(root).value = value,
                None => self.symbol(root).parts.push((target, value)),
            }
        }
        Ok(())
    }

    fn data_targets(&mut self, object: Expr, targets: &mut Vec<Expr>) -> Result<()> {
        if object.op != Op::ImpliedDo {
            targets.push(self.expr(object)?);
            return Ok(());
        }
        let [start, end, step] = [1, 2, 3].map(|index| self.constant_int(object.args[index].clone()));
        let (start, end, step) = (start?, end?, step?);
        let count = (end.saturating_sub(start).saturating_add(step)).checked_div(step).unwrap_or(i64::MAX);
        if count > MOST_VALUES {
            return fail(object.span, "this `data` statement is too long", "fill the array in a loop");
        }
        for lap in 0..count {
            for mut item in object.args[4..].iter().cloned() {
                substitute(&mut item, &object.args[0], start + lap * step);
                self.data_targets(item, targets)?;
            }
        }
        Ok(())
    }

    pub(super) fn constant_int(&mut self, expr: Expr) -> Result<i64> {
        let expr = self.expr(expr)?;
        let value = self.program.constant(&expr);
        value.map_or_else(
            || fail(expr.span, "this is not a known integer constant", "write it as a number"),
            Ok,
        )
    }
}

fn substitute(expr: &mut Expr, variable: &Expr, value: i64) {
    if expr == variable {
        *expr = Expr::int(value, expr.span);
    }
    expr.args.iter_mut().for_each(|arg| substitute(arg, variable, value));
}
