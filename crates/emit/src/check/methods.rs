//! Lowers the methods of lists, sets, dicts and strings.

use super::calls::primitive;
use super::*;

impl<'a> Checker<'a> {
    pub(super) fn method(&mut self, mut receiver: Expr, name: &str, call: &'a ast::ExprCall) -> Checked {
        match (&receiver.ty, name) {
            (Type::Array(_) | Type::Number(..), _) => {
                return self.array_function(name, receiver, &call.arguments.args, call, true);
            }
            (Type::Str, "format") => return self.format_method(receiver, call),
            (Type::List(_), "sort") => {
                let sorted = self.sorted(receiver.clone(), call)?;
                let sorted = self.spill("sorted", sorted);
                return self.mutate("refill", receiver, vec![sorted]).map(|()| Expr::nothing());
            }
            _ => self.allow_keywords(call, &[])?,
        }
        let arguments = self
            .after(std::slice::from_mut(&mut receiver), |checker| checker.operands(&call.arguments.args))?;
        self.container_method(receiver, name, arguments)
    }

    pub(super) fn container_method(
        &mut self,
        receiver: Expr,
        name: &str,
        mut arguments: Vec<Expr>,
    ) -> Checked {
        let done = |outcome: Checked<()>| outcome.map(|()| Expr::nothing());
        match (&receiver.ty, name, &arguments[..]) {
            (Type::List(_) | Type::Set(_) | Type::Dict(_), "copy", []) => {
                Ok(primitive("copy", vec![receiver.clone()], receiver.ty))
            }
            (Type::List(_), "append" | "insert", [.., item]) => {
                let list = self.widen_source(receiver, &Type::list(item.ty.with_dtype(item.dtype())))?;
                let item = self.coerce(arguments.pop().ok_or(Stop)?, &list.ty.parts()[0])?;
                // Growing the list would move an item that is its own.
                arguments.push(if self.is_fortran() && item.root() == list.root() {
                    self.spill("item", item)
                } else {
                    item
                });
                done(self.mutate(name, list, arguments))
            }
            (Type::List(_), "extend", [items]) | (Type::Set(_), "update", [items]) => {
                let (items, method) =
                    (self.as_list(items.clone())?, if name == "extend" { "append" } else { "add" });
                let items = if items.root() == receiver.root() {
                    self.container_method(items, "copy", Vec::new())?
                } else {
                    items
                };
                done(self.loop_over_value(items, &mut |checker, item| {
                    checker.container_method(receiver.clone(), method, vec![item]).map(drop)
                }))
            }
            (Type::List(_), "pop", []) => {
                let last = self.item(receiver.clone(), Expr::int(-1))?;
                let last = self.spill("last", last);
                self.mutate("drop_last", receiver, Vec::new()).map(|()| last)
            }
            (Type::List(_), "reverse" | "clear", []) => done(self.mutate(name, receiver, arguments)),
            (Type::List(_), "pop" | "remove" | "index" | "count", [_]) => {
                self.library(&format!("list_{name}"), [vec![receiver], arguments].concat())
            }
            (Type::Set(_), "add" | "discard" | "remove", [key]) => {
                let (set, key) = self.keyed(receiver, key.clone())?;
                done(self.mutate(if name == "add" { name } else { "discard" }, set, vec![key]))
            }
            (Type::Dict(_), "get" | "setdefault" | "pop", [key, default @ ..]) if default.len() < 2 => {
                self.look_up(receiver, name, key.clone(), default.first().cloned())
            }
            (Type::Str, ..) if self.library_definition(&format!("str_{name}")).is_some() => {
                if name == "join" && arguments.len() == 1 {
                    arguments[0] = self.as_list(arguments[0].clone())?;
                }
                self.library(&format!("str_{name}"), [vec![receiver], arguments].concat())
            }
            (ty, ..) => {
                self.unsupported(self.frame.range, format!("this call of `{name}` on {}", self.describe(ty)))
            }
        }
    }

    fn look_up(&mut self, dict: Expr, name: &str, key: Expr, default: Option<Expr>) -> Checked {
        let (mut dict, key) = self.keyed(dict, key)?;
        if let Some(default) = default
            .as_ref()
            .filter(|it| name == "setdefault" || it.ty != Type::None && dict.ty.parts()[1] == Type::Unknown)
        {
            dict =
                self.widen_source(dict, &Type::dict(Type::Unknown, default.ty.with_dtype(default.dtype())))?;
        }
        match (name, default) {
            ("setdefault", Some(default)) => {
                let key = self.stable("key", key);
                let is_missing =
                    self.operation("has_key", vec![dict.clone(), key.clone()], Type::BOOL)?.negated();
                let (body, outcome) =
                    self.capture(|checker| checker.store_entry(dict.clone(), key.clone(), default));
                self.emit(StmtKind::If(is_missing, body, Vec::new()));
                outcome.and_then(|()| self.item(dict, key))
            }
            ("get", default) => {
                self.library("dict_get", vec![dict, key, default.unwrap_or_else(Expr::nothing)])
            }
            ("pop", None) => self.library("dict_pop", vec![dict, key]),
            ("pop", Some(default)) => self.library("dict_pop_or", vec![dict, key, default]),
            _ => self.unsupported(self.frame.range, "`setdefault` without a default"),
        }
    }
}
