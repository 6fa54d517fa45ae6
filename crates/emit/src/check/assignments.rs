//! Lowers assignments to variables, fields, elements and tuples of them.

use super::conversions::{cast, unwrap};
use super::*;
use crate::transform::mentions;

fn elements(node: &ast::Expr) -> Option<&[ast::Expr]> {
    match node {
        ast::Expr::Tuple(tuple) => Some(&tuple.elts),
        ast::Expr::List(list) => Some(&list.elts),
        _ => None,
    }
}

impl<'a> Checker<'a> {
    pub(super) fn assignment(&mut self, targets: &'a [ast::Expr], value: &'a ast::Expr) -> Checked<()> {
        if let [target] = targets {
            if matches!(self.resolve(target), Some(Global::TypeAlias(_))) || self.swap(target, value)? {
                return Ok(());
            }
            let destination = target
                .as_name_expr()
                .filter(|name| !mentions(value, &name.id))
                .and_then(|name| self.local(name));
            self.frame.destination = destination.map(|id| (value.range(), id));
            let value = self.expr(value);
            self.frame.destination = None;
            return self.assign(target, value?);
        }
        let mut value = self.expr(value)?;
        for target in targets {
            if !value.is_literal() && value.as_variable().is_none() {
                value = self.spill("value", value);
            }
            self.assign(target, value.clone())?;
        }
        Ok(())
    }

    /// Lowers `a, b = b, a`, and returns whether that is what this is.
    fn swap(&mut self, target: &'a ast::Expr, value: &'a ast::Expr) -> Checked<bool> {
        let (Some([a, b]), Some([c, d])) = (elements(target), elements(value)) else { return Ok(false) };
        let text = |node| self.source().slice(node);
        let depends =
            |x: &ast::Expr, y: &ast::Expr| x.as_name_expr().is_some_and(|name| mentions(y, &name.id));
        if text(a) != text(d) || text(b) != text(c) || depends(a, b) || text(value).contains('(') {
            return Ok(false);
        }
        let (statements, places) = self.capture(|checker| checker.operands([d, c]));
        let places = places?;
        let is_same_web = |node: &ast::Expr, place: &Expr| {
            node.as_name_expr().is_none_or(|name| self.local(name) == place.as_variable())
        };
        let is_view =
            |place: &Expr| place.root().is_none() || place.node == Node::Index && place.ty.is_array();
        if !statements.is_empty()
            || !places[0].ty.same(&places[1].ty)
            || places.iter().any(is_view)
            || !is_same_web(a, &places[0])
            || !is_same_web(b, &places[1])
        {
            return Ok(false);
        }
        for (place, other) in [(&places[0], &places[1]), (&places[1], &places[0])] {
            self.note_stored(place, other);
            self.note_changed(place);
        }
        self.emit(StmtKind::Swap(places[0].clone(), places[1].clone()));
        Ok(true)
    }

    fn note_changed(&mut self, place: &Expr) {
        match place.as_variable() {
            Some(id) if self.program.variables[id].role == Role::Global => self.note_effect(),
            Some(_) => {}
            None => self.note_mutation(place),
        }
    }

    pub(super) fn assign(&mut self, target: &'a ast::Expr, mut value: Expr) -> Checked<()> {
        if let Some(targets) = elements(target) {
            return self.unpack(targets, value);
        }
        if let Some(Global::Variable(id)) = self.resolve(target) {
            let is_unread = self.instances[self.frame.function].unread.contains(&id);
            let is_placeholder = is_unread && self.program.variables[id].name.starts_with('_');
            return if is_placeholder || value.as_variable() == Some(id) {
                Ok(())
            } else {
                self.assign_variable(id, value)
            };
        }
        match target {
            ast::Expr::Attribute(attribute) => {
                let object =
                    self.after(std::slice::from_mut(&mut value), |checker| checker.expr(&attribute.value))?;
                self.assign_field(unwrap(object), attribute.attr.as_str(), value)
            }
            ast::Expr::Subscript(subscript) => self.assign_element(subscript, value),
            _ => self.unsupported(target, "an assignment to this"),
        }
    }

    pub(super) fn assign_variable(&mut self, id: VariableId, value: Expr) -> Checked<()> {
        self.widen_variable(id, &value.ty)?;
        let target = self.variable(id);
        // A variable that is only ever `None` is never declared: its uses are the literal.
        if target.ty == Type::None { Ok(()) } else { self.store(target, value) }
    }

    pub(super) fn store(&mut self, target: Expr, value: Expr) -> Checked<()> {
        let mut value = self.coerce(value, &target.ty)?;
        if target.as_variable().is_some() {
            value = self.unhoist(value);
        }
        self.note_stored(&target, &value);
        self.note_changed(&target);
        self.emit(StmtKind::Assign(target, value));
        Ok(())
    }

    pub(super) fn assign_field(&mut self, object: Expr, name: &str, value: Expr) -> Checked<()> {
        let Type::Object(class) = object.ty else {
            return self
                .unsupported(self.frame.range, format!("setting `{name}` on {}", self.describe(&object.ty)));
        };
        let index = self.declare_field(class, name, Type::Unknown);
        self.widen_field(class, index, &value.ty)?;
        let object = self.addressable(object);
        self.store(
            Expr::new(Node::Part(index), vec![object], self.program.classes[class].fields[index].ty.clone()),
            value,
        )
    }

    fn assign_element(&mut self, subscript: &'a ast::ExprSubscript, mut value: Expr) -> Checked<()> {
        let container = unwrap(self.expr(&subscript.value)?);
        if container.ty.is_array() {
            return self.assign_in_array(container, &subscript.slice, value);
        }
        if subscript.slice.is_slice_expr() {
            return self.refuse(
                subscript,
                "a slice of a list is assigned to",
                "assign its items in a loop, or use an array",
            );
        }
        let key = self.after(std::slice::from_mut(&mut value), |checker| checker.expr(&subscript.slice))?;
        match container.ty {
            Type::List(_) => {
                let list = self.widen_source(container, &Type::list(value.ty.clone()))?;
                let target = self.item(list, key)?;
                self.store(target, value)
            }
            Type::Dict(_) => self.store_entry(container, key, value),
            Type::Object(class) if self.classes[class].is_record && key.is_literal() => {
                let Expr { node: Node::Part(index), .. } = self.item(container.clone(), key)? else {
                    return Err(Stop);
                };
                let name = self.program.classes[class].fields[index].name.clone();
                self.assign_field(container, &name, value)
            }
            _ => self
                .unsupported(subscript, format!("assigning to an item of {}", self.describe(&container.ty))),
        }
    }

    pub(super) fn store_entry(&mut self, dict: Expr, key: Expr, value: Expr) -> Checked<()> {
        let dict = self.widen_source(dict, &Type::dict(key.ty.clone(), value.ty.clone()))?;
        let entry = [key, value].into_iter().zip(dict.ty.parts()).map(|(part, ty)| self.coerce(part, ty));
        let entry = entry.collect::<Checked<_>>()?;
        self.mutate("store", dict, entry)
    }

    fn unpack(&mut self, targets: &'a [ast::Expr], value: Expr) -> Checked<()> {
        let variable = |target: &ast::Expr| target.as_name_expr().and_then(|name| self.local(name));
        let variables: Option<Vec<_>> = targets.iter().map(variable).collect();
        if let Some(variables) =
            variables.filter(|ids| matches!(&value.ty, Type::Tuple(parts) if parts.len() == ids.len()))
        {
            variables.iter().zip(value.ty.parts()).try_for_each(|(&id, ty)| self.widen_variable(id, ty))?;
            let targets: Vec<_> = variables.iter().map(|&id| self.variable(id)).collect();
            let is_distinct = variables.iter().collect::<FxHashSet<_>>().len() == variables.len();
            if is_distinct
                && Expr::tuple(targets.clone()).ty.same(&value.ty)
                && self.unpack_directly(targets, &value)
            {
                return Ok(());
            }
        }
        let mut items = self.items(value, Some(targets.len()))?;
        for position in 1..items.len() {
            let overwrites = |target: &ast::Expr| match target.as_name_expr() {
                Some(name) => items[position].any(&|part| match part.node {
                    Node::Variable(id) => self.program.variables[id].name == name.id.as_str(),
                    Node::Call(_) => self.local(name).is_none(),
                    _ => false,
                }),
                None => items[position].any(&|part| {
                    matches!(part.node, Node::Index | Node::Part(_) | Node::Call(_)) || part.ty.is_array()
                }),
            };
            if targets[..position].iter().any(overwrites) {
                let name = targets[position]
                    .as_name_expr()
                    .map_or("saved".into(), |name| format!("new_{}", name.id));
                items[position] = self.spill(&name, items[position].clone());
            }
        }
        targets.iter().zip(items).try_for_each(|(target, item)| self.assign(target, item))
    }

    /// Has a call put its results right into the variables.
    fn unpack_directly(&mut self, targets: Vec<Expr>, value: &Expr) -> bool {
        self.borrowed.extend(targets.iter().filter_map(Expr::as_variable));
        if !self.is_fortran() {
            let call = self.unhoist(value.clone());
            let is_call = matches!(call.node, Node::Call(_) | Node::CallValue);
            self.frame.out.extend(
                is_call.then_some(Stmt { kind: StmtKind::Unpack(targets, call), range: self.frame.range }),
            );
            return is_call;
        }
        let variables = &self.program.variables;
        let Some(Stmt { kind: StmtKind::Unpack(results, call), .. }) = self.frame.out.last_mut() else {
            return false;
        };
        let name = |expr: &Expr| expr.as_variable().map(|id| &variables[id].name);
        if *results != value.operands
            || targets.iter().any(|target| call.any(&|part| name(part) == name(target)))
        {
            return false;
        }
        *results = targets;
        true
    }

    /// The items of a tuple, or the first `count` of another sequence.
    pub(super) fn items(&mut self, value: Expr, count: Option<usize>) -> Checked<Vec<Expr>> {
        let value = unwrap(value);
        let known = match &value.ty {
            Type::Tuple(parts) => Some(parts.len()),
            &Type::Object(class) if self.classes[class].is_named_tuple => {
                Some(self.program.classes[class].fields.len())
            }
            Type::List(_) if value.node == Node::Display => Some(value.operands.len()),
            _ => None,
        };
        let length = match (known, count) {
            (Some(known), Some(count)) if known != count => {
                return self.refuse_here(
                    format!("{known} values are unpacked into {count} targets"),
                    "make the counts agree",
                );
            }
            (Some(length), _) | (None, Some(length)) => length,
            (None, None) => {
                return self
                    .refuse_here("`*` needs a tuple, whose length is known", "pass the items one by one");
            }
        };
        if value.node == Node::Display {
            return Ok(value.operands);
        }
        let value = self.stable("items", value);
        (0..length).map(|position| self.item(value.clone(), Expr::int(position as i64))).collect()
    }

    pub(super) fn update(&mut self, node: &'a ast::StmtAugAssign) -> Checked<()> {
        use Operator::*;
        let current = unwrap(self.expr(&node.target)?);
        let mut before = [current.clone()];
        let operand = self.after(&mut before, |checker| checker.expr(&node.value))?;
        let [before] = before;
        match (&current.ty, node.op) {
            (Type::List(_), ast::Operator::Add) => {
                return self.container_method(current, "extend", vec![operand]).map(drop);
            }
            (Type::Set(_), ast::Operator::BitOr) => {
                return self.container_method(current, "update", vec![operand]).map(drop);
            }
            (Type::List(_) | Type::Set(_), _) => {
                return self.unsupported(node, "this operator, applied in place,");
            }
            _ => {}
        }
        let result = self.arithmetic(before, node.op, operand)?;
        let is_place = current.root().is_some();
        if current.ty.is_array() && is_place {
            return self.fill(current.clone(), cast(result, current.dtype()));
        }
        let is_in_place =
            matches!(result.node, Node::Binary(Add | Subtract | Multiply | Divide | BitAnd | BitOr | BitXor))
                && result.operands[0] == current
                && result.ty.same(&current.ty)
                && !current
                    .operands
                    .first()
                    .is_some_and(|whole| matches!(whole.ty, Type::Dict(_) | Type::Optional(_)));
        if let (true, true, Node::Binary(operator)) = (is_in_place, is_place, &result.node) {
            let current = self.widen_source(current, &result.ty)?;
            self.note_changed(&current);
            self.emit(StmtKind::Update(current, *operator, result.operands[1].clone()));
            return Ok(());
        }
        // The target is lowered a second time, so it must not have side effects.
        let effects = self.frame.effects;
        self.capture(|checker| checker.expr(&node.target)).1?;
        if effects != self.frame.effects {
            return self.refuse(
                &*node.target,
                "the target has side effects",
                "compute its subscript in a statement before",
            );
        }
        self.assign(&node.target, result)
    }
}
