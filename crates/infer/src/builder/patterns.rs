//! The operations that flow form spells as Python: imports, and the tests of `match` and `except`.

use frazil_abi::{Place, Reach, StructKind, SymbolId};
use frazil_flow::{Meaning, Name};
use frazil_ir::{Atom, HeapKind, Type, Value};

use super::{Builder, Step, Stop};

/// The classes for which `case int(n)` binds the subject itself.
const SELF_MATCHING: &[&str] =
    &["bool", "int", "float", "str", "bytes", "list", "tuple", "dict", "set", "frozenset"];

impl Builder<'_, '_> {
    pub(super) fn rare_operation(&mut self, meaning: &Meaning, operands: &[Value]) -> Step {
        match (meaning, operands) {
            (Meaning::Import(module, attribute), _) => self.import(module, attribute.as_ref()),
            (Meaning::ConstantSet, _) => self.call_out(Reach::Operands, Type::never()),
            (Meaning::AssertionError, _) => {
                let class = self.cx.world.builtin("builtins.AssertionError").ok_or(Stop::Unsupported)?;
                Ok(self.unit(Atom::Symbol(class)))
            }
            (Meaning::ExceptionMatches, &[exception, classes]) => self.exception_matches(exception, classes),
            // A fixed tuple keeps the type of each item.
            (Meaning::Spread, &[items]) => self.dispatch(items, &mut |b, items| match b.atom(items) {
                atom if atom.is_fixed_tuple() => Ok(items),
                atom if b.is_plain_sequence(&atom)
                    || matches!(atom, Atom::Array(_) | Atom::Struct(StructKind::Range, _)) =>
                {
                    b.copy_sequence(items, frazil_ir::HeapKind::Tuple)
                }
                _ => Err(Stop::Unsupported),
            }),
            (Meaning::Length, &[subject]) => self.length(subject),
            (Meaning::IsSequence, &[subject]) => self.test_kind(subject, |b, atom| {
                b.is_list(atom)
                    || b.is_tuple(atom)
                    || b.is_deque(atom)
                    || b.is_named_tuple(atom)
                    || matches!(atom, Atom::Struct(StructKind::Range, _))
            }),
            (Meaning::IsMapping, &[subject]) => self.test_kind(subject, |b, atom| {
                b.is_dict(atom) || matches!(atom, Atom::Struct(StructKind::Keywords(_), _))
            }),
            (Meaning::MatchKeys, &[subject, keys]) => self.dispatch(subject, &mut |b, subject| {
                let keys = b.parts(keys);
                let are_literals = keys.iter().all(|key| b.constant(*key).is_some());
                if !are_literals || !b.reads_as_dict(&b.atom(subject)) {
                    return Err(Stop::Unsupported);
                }
                b.nested(|b| b.values_of_keys(subject, &keys, &[]))
            }),
            (Meaning::MatchClass(count, names), &[subject, class]) => {
                self.match_class(subject, class, *count, names)
            }
            _ => Err(Stop::Unsupported),
        }
    }

    /// A module that has been imported already.
    fn import(&mut self, module: &Name, attribute: Option<&Name>) -> Step {
        let builtins = self.cx.world.builtins();
        let [place, importer] =
            [Place::Module(builtins, module.clone()), Place::Global(builtins, "__import__".into())]
                .map(|place| self.cx.demand_place(place));
        let is_usual = self.cx.place_type(importer).all(|atom| self.builtin_name(atom).is_some());
        let Some(&Atom::Symbol(id)) = self.cx.place_type(place).single().filter(|_| is_usual) else {
            return Err(Stop::Unsupported);
        };
        let module = self.unit(Atom::Symbol(id));
        attribute.map_or(Ok(module), |name| self.get_attribute(module, name))
    }

    pub(super) fn is_named_tuple(&self, atom: &Atom) -> bool {
        matches!(atom, Atom::Struct(StructKind::Derived, parts) if parts[1].all(|atom| self.is_tuple(atom)))
    }

    /// CPython tests the objects of any other class that has been registered as a sequence or a mapping.
    fn test_kind(&mut self, subject: Value, is_of_kind: fn(&Self, &Atom) -> bool) -> Step {
        let is_open = |b: &mut Self, atom: &Atom| {
            let is_container = |class| b.class(class).is_some_and(|class| class.is_matchable_container);
            matches!(atom, Atom::Object | Atom::Buffer(_))
                || matches!(b.heap_kind(atom), Some(&HeapKind::Instance(class)) if is_container(class))
        };
        self.dispatch_by(subject, is_open, &mut |b, subject| {
            if is_open(b, &b.atom(subject)) {
                return b.call_out(Reach::Anything, Atom::Bool.into());
            }
            let accepted = b.ty(subject).filter(|atom| is_of_kind(b, atom));
            Ok(b.is_one_of(subject, |atom| accepted.has(atom)))
        })
    }

    fn values_of_keys(&mut self, dict: Value, keys: &[Value], found: &[Value]) -> Step {
        let Some((&key, rest)) = keys.split_first() else { return Ok(self.tuple(found)) };
        let exists = self.has_key(dict, key)?;
        let go_on = |b: &mut Self| {
            let value = b.get_or(dict, key, None)?;
            b.values_of_keys(dict, rest, &[found, &[value]].concat())
        };
        self.branch(exists, go_on, |b| Ok(b.none()))
    }

    fn match_class(&mut self, subject: Value, class: Value, count: usize, names: &[Name]) -> Step {
        let Some(&Atom::Symbol(id)) = self.ty(class).single() else { return Err(Stop::Unsupported) };
        let is_itself = self.builtin_name(&Atom::Symbol(id)).is_some_and(|name| {
            count == 1
                && names.is_empty()
                && name.strip_prefix("builtins.").is_some_and(|name| SELF_MATCHING.contains(&name))
        });
        let positional =
            if is_itself { Vec::new() } else { self.match_args(id, count).ok_or(Stop::Unsupported)? };
        let names = [&positional[..], names].concat();
        if names.iter().enumerate().any(|(index, name)| names[..index].contains(name)) {
            return self.raises();
        }
        let wanted = self.classes_in(&self.ty(class))?;
        self.dispatch_by(subject, |b, atom| b.is_instance_of(atom, &wanted), &mut |b, subject| match b
            .is_instance_of(&b.atom(subject), &wanted)
            .ok_or(Stop::Unsupported)?
        {
            false => Ok(b.none()),
            true if is_itself => Ok(b.tuple(&[subject])),
            true => {
                let values = b.nested(|b| {
                    names.iter().map(|name| b.get_attribute(subject, name)).collect::<Step<Vec<_>>>()
                })?;
                Ok(b.tuple(&values))
            }
        })
    }

    fn match_args(&self, class: SymbolId, count: usize) -> Option<Vec<Name>> {
        let declared =
            self.resolution_order(class).into_iter().find_map(|id| self.class(id)?.match_args.clone());
        declared.unwrap_or_default().get(..count).map(<[Name]>::to_vec)
    }
}
