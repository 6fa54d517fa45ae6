//! The module `operator`, and the objects of `operator` and `functools` that stand for calls.

use frazil_abi::{StructKind, Symbol};
use frazil_flow::{BinaryOp, CompareOp, Const, Name, Op, UnaryOp};
use frazil_ir::{Atom, HeapKind, Value};

use super::binding::Arguments;
use super::operators::spelling;
use super::{Builder, Step, Stop};

const BINARY_OPERATORS: [BinaryOp; 12] = {
    use BinaryOp::{Add, And, Div, FloorDiv, LShift, Mod, Mul, Or, Pow, RShift, Sub, Xor};
    [Add, Sub, Mul, Div, FloorDiv, Mod, Pow, LShift, RShift, And, Or, Xor]
};

impl Builder<'_, '_> {
    /// Gives nothing for a function that has no code of its own here.
    pub(super) fn operator_function(&mut self, name: &str, args: &[Value]) -> Option<Step> {
        let name = name.strip_prefix("_operator.")?.trim_end_matches('_');
        let binary = |name: &str| BINARY_OPERATORS.into_iter().find(|op| spelling(*op).0 == name);
        let comparison = match name {
            "eq" => Some(CompareOp::Eq),
            "ne" => Some(CompareOp::Ne),
            "lt" => Some(CompareOp::Lt),
            "le" => Some(CompareOp::Le),
            "gt" => Some(CompareOp::Gt),
            "ge" => Some(CompareOp::Ge),
            "is" => Some(CompareOp::Is),
            "is_not" => Some(CompareOp::IsNot),
            _ => None,
        };
        Some(match (name, args) {
            (_, &[left, right]) if let Some(op) = binary(name) => self.binary(op, false, left, right),
            (_, &[left, right]) if let Some(op) = name.strip_prefix('i').and_then(binary) => {
                self.binary(op, true, left, right)
            }
            (_, &[left, right]) if let Some(op) = comparison => self.compare(op, left, right),
            ("contains", &[container, item]) => self.compare(CompareOp::In, item, container),
            ("getitem", &[container, key]) => self.get_item(container, key),
            ("setitem", &[container, key, item])
                if self.ty(container).all(|atom| self.user_class(atom).is_none()) =>
            {
                self.set_item(container, key, item)
            }
            ("neg", &[value]) => self.unary(UnaryOp::Negative, value),
            ("pos", &[value]) => self.unary(UnaryOp::Positive, value),
            ("invert" | "inv", &[value]) => self.unary(UnaryOp::Invert, value),
            ("abs", _) => self.call_builtin("builtins.abs", &Arguments::positional(args)),
            ("truth", &[value]) => self.truth(value),
            ("not", [_]) => self.call_library("is_false", args),
            _ => return None,
        })
    }

    /// Gives nothing unless it makes a getter or a `partial`.
    pub(super) fn new_callable(&mut self, name: &str, args: &Arguments) -> Option<Step> {
        let is_plain = args.keywords.is_empty() && !args.positional.is_empty();
        Some(Ok(match name {
            "operator.itemgetter" if is_plain => {
                let key = |key: &Value| {
                    self.constant(*key).filter(|key| matches!(key, Const::Int(_) | Const::Str(_))).cloned()
                };
                let is_plain =
                    |key: &Value| self.ty(*key).all(|atom| matches!(atom, Atom::Int(_) | Atom::Str));
                match args.positional.iter().map(key).collect() {
                    Some(literals) => self.pack(StructKind::ItemGetter(literals), &[]),
                    None if args.positional.iter().all(is_plain) => {
                        self.pack(StructKind::ItemGetter(Vec::new()), &args.positional)
                    }
                    None => return None,
                }
            }
            "operator.attrgetter" if is_plain => {
                let names =
                    args.positional.iter().map(|name| self.known_str(*name)).collect::<Option<_>>()?;
                self.pack(StructKind::AttributeGetter(names), &[])
            }
            // CPython's own keys would not compare with the library's, so this is only for one call's `key`.
            "_functools.cmp_to_key" if is_plain && matches!(self.only_use(), Some(Op::Call { .. })) => {
                return Some(self.call_library_with("key_by_comparison", args));
            }
            "functools.partial" => {
                let (names, values): (Vec<Name>, Vec<Value>) = args.keywords.iter().cloned().unzip();
                let parts = [&args.positional[..], &values].concat();
                // A partial that held another could be nested without end.
                let is_nested = |atom: &Atom| {
                    matches!(atom, Atom::Struct(StructKind::Partial(_), _)) || atom.is_by_value_iterator()
                };
                let function = self.ty(*args.positional.first()?);
                if self.is_callable(function.single()?) != Some(true)
                    || parts.iter().any(|part| self.ty(*part).holds(&is_nested))
                {
                    return None;
                }
                self.pack(StructKind::Partial(names), &parts)
            }
            _ => return None,
        }))
    }

    /// Gives nothing for a struct that is none of these.
    pub(super) fn call_struct(&mut self, kind: &StructKind, callee: Value, args: &Arguments) -> Option<Step> {
        let subject = if let ([subject], []) = (&args.positional[..], &args.keywords[..]) {
            Some(*subject)
        } else {
            None
        };
        Some(match (kind, subject) {
            (StructKind::ItemGetter(literals), Some(subject)) if literals.is_empty() => {
                let keys = self.parts(callee);
                self.get_each(&keys, |b, key| b.get_item(subject, *key))
            }
            (StructKind::ItemGetter(keys), Some(subject)) => self.get_each(keys, |b, key| {
                let key = b.literal(key.clone());
                b.get_item(subject, key)
            }),
            (StructKind::AttributeGetter(paths), Some(subject)) => {
                self.get_each(paths, |b, path| match path.rsplit_once('.') {
                    None => b.get_attribute(subject, path),
                    Some((outer, last)) => {
                        let get = |b: &mut Self| {
                            outer
                                .split('.')
                                .try_fold(subject, |object, name| b.get_attribute(object, &name.into()))
                        };
                        let object = b.nested(get)?;
                        b.get_attribute(object, &last.into())
                    }
                })
            }
            (StructKind::ItemGetter(_) | StructKind::AttributeGetter(_), None) => self.raises(),
            (StructKind::Partial(names), _) => {
                let parts = self.parts(callee);
                let (positional, values) = parts[1..].split_at(parts.len() - 1 - names.len());
                let mut keywords: Vec<_> = names.iter().cloned().zip(values.iter().copied()).collect();
                for (name, value) in &args.keywords {
                    match keywords.iter_mut().find(|(other, _)| other == name) {
                        Some(stored) => stored.1 = *value,
                        None => keywords.push((name.clone(), *value)),
                    }
                }
                self.call(
                    parts[0],
                    &Arguments {
                        positional: [positional, &args.positional].concat(),
                        keywords,
                        ..Arguments::default()
                    },
                )
            }
            (StructKind::Cached, _) if args.keywords.is_empty() => self.call_cached(callee, &args.positional),
            (StructKind::Cached | StructKind::StaticMethod, _) => Err(Stop::Unsupported),
            _ => return None,
        })
    }

    fn get_each<K>(&mut self, keys: &[K], mut get: impl FnMut(&mut Self, &K) -> Step) -> Step {
        if let [only] = keys {
            return get(self, only);
        }
        let items = self.nested(|b| keys.iter().map(|key| get(b, key)).collect::<Step<Vec<_>>>())?;
        Ok(self.tuple(&items))
    }

    fn call_cached(&mut self, cached: Value, args: &[Value]) -> Step {
        let parts = self.parts(cached);
        let call = |b: &mut Self, key: Value, args: &[Value]| {
            if b.hashing(&b.ty(key)).is_none() {
                return Err(Stop::Unsupported);
            }
            b.call_library("call_cached", &[&parts[..], &[key], args].concat())
        };
        let &[only] = args else {
            let key = self.tuple(args);
            return call(self, key, args);
        };
        let is_its_own_key = |atom: &Atom| matches!(atom, Atom::Int(_) | Atom::Str);
        self.dispatch_by(only, |_, atom| is_its_own_key(atom), &mut |b, only| {
            let key = if is_its_own_key(&b.atom(only)) { only } else { b.tuple(&[only]) };
            call(b, key, &[only])
        })
    }

    /// `None` when only CPython can tell.
    pub(super) fn is_callable(&mut self, atom: &Atom) -> Option<bool> {
        use StructKind::{AttributeGetter, Bound, Cached, ItemGetter, Method, Partial};
        Some(match atom {
            Atom::Object => return None,
            Atom::Symbol(id) => match self.cx.symbol(*id) {
                Symbol::Builtin(name) => !matches!(&**name, "builtins.NotImplemented" | "builtins.Ellipsis"),
                Symbol::Function { .. } | Symbol::Class(_) => true,
                Symbol::Namespace(_) | Symbol::Sentinel => false,
            },
            Atom::Struct(Method(_) | Bound | Partial(_) | Cached | ItemGetter(_) | AttributeGetter(_), _) => {
                true
            }
            _ => {
                matches!(self.heap_kind(atom), Some(HeapKind::Closure { .. }))
                    || self.overrides(atom, "__call__")
            }
        })
    }
}
