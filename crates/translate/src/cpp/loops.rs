//! Loops. A counting `for` becomes a `range` if its body changes neither the counter nor the bound.

use super::Reader;
use super::model::{Entry, Place, Result, Sign, Type, Value, fail};
use super::syntax::{children, field, fields};
use super::tree::Node;
use crate::Audience;
use crate::python::{Head, Label, Py, Stmt, Sum};

/// A place that is read or written.
pub struct Access {
    /// Its Python, without what is in brackets.
    path: String,
    ty: Type,
    /// Whether another name may lead to it.
    is_shared: bool,
}

impl Access {
    pub fn of(value: &Value) -> Self {
        let mut depth = 0;
        let outside = |c: &char| {
            depth += i32::from(matches!(c, '[' | '(')) - i32::from(matches!(c, ']' | ')'));
            depth == 0
        };
        let is_shared = !matches!(value.place, Some(Place::Variable(1..)));
        Self { path: value.py.text.chars().filter(outside).collect(), ty: value.ty.clone(), is_shared }
    }

    /// What a call of one of the program's functions may write.
    pub fn globals() -> Self {
        Self { path: String::new(), ty: Type::Void, is_shared: true }
    }

    fn may_change(&self, read: &Access) -> bool {
        let is_within = |outer: &str, inner: &str| {
            inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', ']', ')']))
        };
        let last_field = |path: &str| path.rsplit_once('.').map(|(_, field)| field.to_owned());
        let may_be_same = self.ty == read.ty
            && (self.is_shared || read.is_shared)
            && (self.ty.is_mutable()
                || last_field(&self.path).is_some_and(|it| Some(it) == last_field(&read.path)));
        if self.path.is_empty() {
            read.path.is_empty()
        } else {
            is_within(&self.path, &read.path) || may_be_same
        }
    }
}

/// `for (int i = start; i < bound; i += step)`.
struct Counter<'a> {
    name: Node<'a>,
    comparison: &'a str,
    bound: Node<'a>,
    /// Absent for `++` and `--`.
    step: Option<Node<'a>>,
    is_rising: bool,
}

impl<'a> Reader<'a> {
    pub(super) fn any_loop(&mut self, node: Node<'a>) -> Result<()> {
        // What comes before the loop must not part it from its directive.
        let start = self
            .frame
            .pending
            .iter()
            .rposition(|it| !matches!(it, Stmt::Comment(_) | Stmt::Remark(_)))
            .map_or(0, |last| last + 1);
        let comments = self.frame.pending.split_off(start);
        let (leave, next) = (self.label("leave_loop"), self.label("next_lap"));
        self.frame.body.exits.push((leave.clone(), Some(next.clone())));
        let stmt = if node.kind() == "for_range_loop" {
            self.range_loop(node, next)
        } else {
            self.plain_loop(node, next, &leave)
        };
        self.frame.body.exits.pop();
        let stmt = stmt?;
        let is_counting =
            node.kind() == "for_statement" && matches!(stmt, Stmt::Loop { head: Head::For(..), .. });
        let site = (is_counting && self.audience == Audience::Analysis).then(|| self.site(node));
        let mark = site.map(|site| self.sites.mark(site));
        self.frame.pending.extend(comments.into_iter().chain(mark).chain([stmt, Stmt::Label(leave)]));
        Ok(())
    }

    fn plain_loop(&mut self, node: Node<'a>, next: Label, leave: &Label) -> Result<Stmt> {
        let counter = self.counter(node);
        let (result, start) = self.apart(|this| match node.child_by_field_name("initializer") {
            Some(initializer) if initializer.kind() == "declaration" => this.declaration(initializer),
            Some(initializer) => this.effect(initializer),
            None => Ok(()),
        });
        self.note(result);
        let first_read = self.frame.reads.len();
        let range = counter.as_ref().and_then(|counter| self.range(counter, &start));
        let (reads, first_write) = (self.frame.reads.split_off(first_read), self.frame.writes.len());
        let mut body = self.branch(field(node, "body")?);
        body.push(Stmt::Label(next));
        let is_steady = self.frame.writes[first_write..]
            .iter()
            .all(|write| !reads.iter().any(|read| write.may_change(read)));
        if let Some(head) = range.filter(|_| is_steady) {
            self.frame.pending.extend_from_slice(&start[..start.len() - 1]);
            return Ok(Stmt::repeat(head, body));
        }
        // Whatever was assumed of the counter must not be assumed in the next walk.
        self.facts.changed.extend(counter.map(|counter| counter.name.start_byte()));
        self.frame.pending.extend(start);
        if let Some(update) = node.child_by_field_name("update") {
            let (result, update) = self.apart(|this| this.effect(update));
            result?;
            body.extend(update);
        }
        let Some(condition) = node.child_by_field_name("condition") else {
            return Ok(Stmt::repeat(Head::Forever, body));
        };
        let (condition, mut test) = self.apart(|this| this.condition(condition));
        if node.kind() != "do_statement" && test.is_empty() {
            return Ok(Stmt::repeat(Head::While(condition), body));
        }
        test.push(Stmt::If(condition.negated(), vec![Stmt::Goto(leave.clone())], Vec::new()));
        Ok(Stmt::repeat(
            Head::Forever,
            if node.kind() == "do_statement" { [body, test] } else { [test, body] }.concat(),
        ))
    }

    fn counter(&self, node: Node<'a>) -> Option<Counter<'a>> {
        let part = |node: Node<'a>, name| node.child_by_field_name(name);
        let [declarator] = fields(part(node, "initializer")?, "declarator")[..] else { return None };
        let (name, test, update) =
            (part(declarator, "declarator")?, part(node, "condition")?, part(node, "update")?);
        let (operator, comparison) =
            (self.text(part(update, "operator")?), self.text(part(test, "operator")?));
        let counted = [part(test, "left")?, part(update, "argument").or(part(update, "left"))?];
        let is_rising = matches!((operator, comparison), ("++" | "+=", "<" | "<=") | ("++", "!="));
        let is_falling = matches!((operator, comparison), ("--" | "-=", ">" | ">="));
        let is_counting =
            (is_rising || is_falling) && counted.iter().all(|it| self.text(*it) == self.text(name));
        is_counting.then_some(Counter {
            name,
            comparison,
            bound: part(test, "right")?,
            step: part(update, "right"),
            is_rising,
        })
    }

    /// The head of the loop as a `range`. It is sound if the body writes nothing that this reads.
    fn range(&mut self, counter: &Counter<'a>, start: &[Stmt]) -> Option<Head> {
        let (Some(Stmt::Assign(_, start)), Ok(variable)) = (start.last(), self.expr(counter.name)) else {
            return None;
        };
        let (own_read, calls) = (self.frame.reads.len(), self.frame.calls);
        let (values, effects) = self.apart(|this| {
            Some((this.expr(counter.bound).ok()?, counter.step.map(|step| this.expr(step)).transpose().ok()?))
        });
        let (bound, step) = values?;
        let uses_counter = self.frame.reads[own_read..].iter().any(|read| read.path == variable.py.text);
        let is_getter = |node: Node| {
            node.kind() == "call_expression"
                && self.text(node).ends_with("()")
                && self.text(node).contains(['.', '>'])
        };
        let has_call = self.frame.calls > calls + usize::from(is_getter(counter.bound));
        let is_whole = |ty: &Type| matches!(ty, Type::Int(32.., _));
        let is_unsigned = |ty: &Type| matches!(ty, Type::Int(_, Sign::Unsigned | Sign::Size));
        let is_negative = start.as_int().is_some_and(|start| start < 0) && is_unsigned(&bound.ty);
        // An unsigned counter that falls may be meant to wrap.
        let may_wrap = !counter.is_rising
            && is_unsigned(&variable.ty.promoted(&bound.ty))
            && (counter.comparison == ">=" && bound.py.as_int() == Some(0) || step.is_some());
        let are_whole = is_whole(&variable.ty)
            && matches!(bound.ty, Type::Int(..))
            && step.as_ref().is_none_or(|step| is_whole(&step.ty));
        if !effects.is_empty() || uses_counter || has_call || is_negative || may_wrap || !are_whole {
            return None;
        }
        let is_natural = if counter.is_rising { variable.is_natural } else { bound.is_natural };
        if !self.facts.changed.contains(&counter.name.start_byte()) {
            self.define(self.text(counter.name), Entry::Variable(Value { is_natural, ..variable.clone() }));
        }
        let direction = if counter.is_rising { 1 } else { -1 };
        let stop = bound.sum() + if ["<=", ">="].contains(&counter.comparison) { direction } else { 0 };
        let step = step.map_or(Sum::from(1), |step| step.sum());
        Some(Head::For(
            variable.py.text,
            Sum::range(&start.clone().into(), &stop, &if counter.is_rising { step } else { -step }),
        ))
    }

    fn range_loop(&mut self, node: Node<'a>, next: Label) -> Result<Stmt> {
        let base = self.type_of(field(node, "type")?)?;
        let declared = self.declarator(node.child_by_field_name("declarator"), base)?;
        let (name, is_const) = (declared.name.unwrap_or(node), self.has_word(node, "const"));
        let mut items = self.expr(field(node, "right")?)?;
        let item_type = match &items.ty {
            Type::Map { key, value, .. } => Type::Tuple(vec![(**key).clone(), (**value).clone()]),
            Type::List(..) | Type::Set { .. } | Type::Text => items.ty.item().cloned().unwrap_or_default(),
            _ => {
                return fail(
                    field(node, "right")?,
                    "a loop over this is not translated",
                    "loop over its indexes",
                );
            }
        };
        // A number cannot be changed through a Python loop's variable, so the loop goes over its places.
        let may_write =
            declared.is_reference && !is_const && !item_type.is_mutable() && items.place.is_some();
        let is_written =
            may_write && (name.kind() != "identifier" || self.facts.changed.contains(&name.start_byte()));
        let is_plain =
            name.kind() == "identifier" && [&Type::Auto, &item_type].contains(&&declared.ty) && !is_written;
        if is_written && !items.py.is_simple() {
            items.py = self.hold("items", items.py.clone());
        }
        let (head, mut body) = self.apart(|this| {
            if is_plain {
                let mut variable = this.new_variable(name, item_type);
                if declared.is_reference && variable.ty.is_mutable() {
                    variable.place = Some(Place::Shared);
                    this.define(this.text(name), Entry::Variable(variable.clone()));
                } else {
                    let copy = this.owned(variable.clone()).py;
                    this.frame
                        .pending
                        .extend((copy.text != variable.py.text).then(|| Stmt::assign(&variable.py, copy)));
                }
                return Ok(Head::For(variable.py.text, in_order(&items, ".items()")));
            }
            this.unpacking_head(name, &items, item_type, &declared, is_written)
        });
        body.extend(self.branch(field(node, "body")?));
        body.push(Stmt::Label(next));
        Ok(Stmt::repeat(head?, body))
    }

    fn unpacking_head(
        &mut self,
        name: Node<'a>,
        items: &Value,
        item_type: Type,
        declared: &super::declarators::Declared,
        is_written: bool,
    ) -> Result<Head> {
        let names = children(name);
        if let (Type::Map { key, value, .. }, true, [key_name, value_name]) =
            (&items.ty, is_written, &names[..])
        {
            let key = self.new_variable(*key_name, (**key).clone());
            self.bind(
                *value_name,
                items.part(items.py.index(&key.py), (**value).clone()),
                &Type::Auto,
                true,
                false,
            )?;
            return Ok(Head::For(key.py.text, in_order(items, "")));
        }
        if let (Type::Tuple(parts), false) = (&item_type, is_written)
            && parts.len() == names.len()
            && (declared.is_reference || !parts.iter().any(Type::is_mutable))
        {
            let variables = names.iter().zip(parts).map(|(name, ty)| self.new_variable(*name, ty.clone()).py);
            return Ok(Head::For(Py::commas(variables.collect::<Vec<_>>()), in_order(items, ".items()")));
        }
        if is_written && !matches!(items.ty, Type::List(..)) {
            return fail(
                name,
                "changing these items in such a loop is not translated",
                "use `auto& [key, value]`, or indexes",
            );
        }
        let own = self.fresh(if is_written { "index" } else { "item" });
        let item = if is_written {
            items.part(items.py.index(&own), item_type)
        } else {
            Value::new(own.clone(), item_type).at(Place::Shared)
        };
        self.bind(name, item, &declared.ty, declared.is_reference, !is_written)?;
        Ok(Head::For(
            own.text,
            if is_written {
                items.py.clone().inside("len").inside("range")
            } else {
                in_order(items, ".items()")
            },
        ))
    }
}

/// The items of a container in C++'s order. `view` picks what a map gives.
pub fn in_order(container: &Value, view: &str) -> Py {
    match container.ty {
        Type::Map { is_ordered: true, .. } => container.py.then(view).inside("sorted"),
        Type::Map { .. } => container.py.then(view),
        Type::Set { is_ordered: true, .. } => container.py.clone().inside("sorted"),
        _ => container.py.clone(),
    }
}
