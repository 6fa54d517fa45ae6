//! `copy.copy`, `copy.deepcopy` and `dataclasses.replace`.

use std::collections::BTreeSet;

use frazil_abi::{Base, StructKind, Symbol, SymbolId};
use frazil_flow::{Name, Reg};
use frazil_ir::{Atom, CONTENTS, DICT_FACTORY, HeapId, HeapKind, Type, Value, primitives as p};

use super::binding::Arguments;
use super::classes::Definition;
use super::{Builder, Step, Stop};

/// The methods by which a class has a say in how its instances are rebuilt.
const PROTOCOL: &[&str] =
    &["__reduce__", "__reduce_ex__", "__getstate__", "__setstate__", "__getnewargs_ex__", "__getattr__"];

/// The subclasses of `dict` whose own ways of being rebuilt give an equal dict.
const PLAIN_DICTS: &[&str] = &["collections.defaultdict", "collections.OrderedDict"];

impl Builder<'_, '_> {
    /// Gives nothing for another function.
    pub(super) fn copy_function(&mut self, name: &str, args: &[Value]) -> Option<Step> {
        Some(match (name, args) {
            ("copy.copy", &[value]) => self.dispatch(value, &mut |b, value| b.shallow_copy(value)),
            ("copy.deepcopy", &[value]) => self.deep_copy(value),
            _ => return None,
        })
    }

    /// `dataclasses.replace`, for a class whose construction runs none of the user's code.
    pub(super) fn replace_in_dataclass(&mut self, args: &Arguments) -> Step {
        let &[original] = &args.positional[..] else { return Err(Stop::Unsupported) };
        self.dispatch(original, &mut |b, original| {
            let atom = b.atom(original);
            let class = b.user_class(&atom).filter(|_| b.is_instance_atom(&atom)).ok_or(Stop::Unsupported)?;
            let mut keywords = args.keywords.clone();
            for name in b.initialized_fields(&atom, class).ok_or(Stop::Unsupported)? {
                if !keywords.iter().any(|(given, _)| *given == name) {
                    let value = b.nested(|b| b.get_attribute(original, &name))?;
                    keywords.push((name, value));
                }
            }
            b.construct(class, &Arguments { keywords, ..Arguments::default() })
        })
    }

    /// The parameters of the `__init__` that `dataclass` wrote for this very class.
    fn initialized_fields(&mut self, atom: &Atom, class: SymbolId) -> Option<Vec<Name>> {
        let mut generated = |order: &[SymbolId], name| {
            let Definition::Place(place) = self.look_up_in(order, name) else { return None };
            let function = self.cx.world.function(self.code_of(self.cx.place_type(place).single()?)?);
            function.qualname.starts_with("__create_fn__").then_some(function)
        };
        let (initializer, is_frozen) =
            (generated(&[class], "__init__")?, generated(&[class], "__setattr__").is_some());
        let names: Vec<Name> = (1..initializer.params.count())
            .map(|index| initializer.register(Reg(index)).name.clone())
            .collect();
        let is_plain = !["__post_init__", "__new__"].iter().any(|name| self.overrides(atom, name))
            && (is_frozen || !self.overrides(atom, "__setattr__"))
            && names.iter().all(|name| match self.look_up(class, name) {
                Definition::Place(place) => {
                    self.cx.place_type(place).all(|default| self.descriptor_key(default).is_none())
                }
                _ => true,
            });
        is_plain.then_some(names)
    }

    fn shallow_copy(&mut self, value: Value) -> Step {
        let atom = self.atom(value);
        match self.heap_kind(&atom).cloned() {
            _ if self.is_its_own_copy(&atom) || self.is_plain_tuple(&atom) => Ok(value),
            Some(HeapKind::FrozenSet) => Ok(value),
            Some(HeapKind::List(None)) => self.copy_sequence(value, HeapKind::List(None)),
            Some(HeapKind::Dict(None)) => Ok(self.copy_dict(value)),
            Some(HeapKind::Set) => self.call_builtin("builtins.set.copy", &Arguments::positional(&[value])),
            Some(HeapKind::Instance(_)) if self.overrides(&atom, "__copy__") => {
                self.call_special_method("__copy__", &[value])
            }
            Some(HeapKind::Instance(class)) if self.has_plain_state(&atom, class) => {
                self.cx.demand_all_fields(self.heap_of(value));
                Ok(self.prim_as(&p::COPY_INSTANCE, &[value], atom.into()))
            }
            _ => Err(Stop::Unsupported),
        }
    }

    fn deep_copy(&mut self, value: Value) -> Step {
        let ty = self.ty(value);
        if !self.can_copy_deeply(&ty, &mut BTreeSet::new()) {
            return Err(Stop::Unsupported);
        }
        Ok(self.prim_as(&p::DEEP_COPY, &[value], ty))
    }

    fn is_plain_tuple(&self, atom: &Atom) -> bool {
        atom.is_fixed_tuple() || self.heap_kind(atom) == Some(&HeapKind::Tuple)
    }

    fn is_its_own_copy(&self, atom: &Atom) -> bool {
        match atom {
            Atom::None | Atom::Bool | Atom::Int(_) | Atom::Float | Atom::Str | Atom::Bytes => true,
            Atom::Struct(StructKind::Complex | StructKind::Range, _) => true,
            Atom::Symbol(id) => match self.cx.symbol(*id) {
                Symbol::Function { .. } | Symbol::Class(_) => true,
                Symbol::Builtin(name) => {
                    crate::registry::TYPES.contains(&&**name) || name.starts_with("math.")
                }
                Symbol::Namespace(_) | Symbol::Sentinel => false,
            },
            _ => {
                matches!(self.heap_kind(atom), Some(HeapKind::Closure { .. }))
                    || self
                        .user_class(atom)
                        .and_then(|class| self.class(class))
                        .is_some_and(|class| class.is_enum)
            }
        }
    }

    /// Whether a copy is a blank instance that has been given the same attributes.
    fn has_plain_state(&mut self, atom: &Atom, class: SymbolId) -> bool {
        let has_slots = |id: &SymbolId| self.class(*id).is_some_and(|class| !class.slots.is_empty());
        let sets_attributes = self.resolution_order(class).iter().any(has_slots);
        self.class(class).is_some_and(|class| class.base == Some(Base::Object))
            && !PROTOCOL.iter().chain(&["__new__", "__getnewargs__"]).any(|name| self.overrides(atom, name))
            && !(sets_attributes && self.overrides(atom, "__setattr__"))
    }

    /// Whether it is made by the `__new__` that `namedtuple` wrote.
    fn is_plain_named_tuple(&mut self, atom: &Atom) -> bool {
        let Some(class) = self.user_class(atom).filter(|_| self.is_named_tuple(atom)) else { return false };
        let order = self.resolution_order(class);
        let defines = |b: &mut Self, id, name| matches!(b.look_up_in(&[id], name), Definition::Place(_));
        let Some(generated) = order.iter().position(|id| defines(self, *id, "_fields")) else { return false };
        let is_redefined = |id: &SymbolId| {
            ["__new__", "__getnewargs__", "__iter__"].into_iter().any(|name| defines(self, *id, name))
        };
        !order[..generated].iter().any(is_redefined)
            && !PROTOCOL.iter().any(|name| self.overrides(atom, name))
    }

    fn can_copy_deeply(&mut self, ty: &Type, seen: &mut BTreeSet<HeapId>) -> bool {
        ty.atoms().iter().all(|atom| match atom {
            _ if self.is_its_own_copy(atom) => true,
            _ if self.overrides(atom, "__deepcopy__") => false,
            Atom::Struct(StructKind::Tuple, fields) => {
                fields.iter().all(|field| self.can_copy_deeply(field, seen))
            }
            Atom::Struct(StructKind::Derived, fields) => {
                self.is_plain_named_tuple(atom) && self.can_copy_deeply(&fields[1], seen)
            }
            Atom::Heap(heap) => !seen.insert(*heap) || self.can_copy_object_deeply(*heap, seen),
            _ => false,
        })
    }

    fn can_copy_object_deeply(&mut self, heap: HeapId, seen: &mut BTreeSet<HeapId>) -> bool {
        let is_plain = match self.cx.lattice.kind(heap).clone() {
            HeapKind::List(None) | HeapKind::Tuple | HeapKind::Deque => true,
            HeapKind::Dict(None) | HeapKind::Set | HeapKind::FrozenSet => self.has_unchanging_keys(heap),
            HeapKind::Dict(Some(class)) => {
                let is_standard =
                    self.builtin_name(&Atom::Symbol(class)).is_some_and(|name| PLAIN_DICTS.contains(&&*name))
                        || self.class(class).is_some_and(|class| {
                            (&*class.module, &*class.qualname) == ("collections", "Counter")
                        });
                is_standard
                    && self.has_unchanging_keys(heap)
                    && self.cx.lattice.field_type(heap, DICT_FACTORY).all(|atom| self.is_its_own_copy(atom))
            }
            HeapKind::Instance(class) if self.has_plain_state(&Atom::Heap(heap), class) => {
                self.cx.demand_all_fields(heap);
                true
            }
            _ => false,
        };
        is_plain
            && (0..self.cx.lattice.get(heap).fields.len())
                .all(|field| self.can_copy_deeply(&self.cx.lattice.field_type(heap, field), seen))
    }

    /// Whether a copy of each key would equal it, and hold no set, so that the key itself will do.
    fn has_unchanging_keys(&self, table: HeapId) -> bool {
        let is_simple = |ty: &Type| !ty.holds(&|atom| atom.heap().is_some() && !self.is_its_own_copy(atom));
        self.cx.lattice.field_type(table, CONTENTS).all(|atom| match atom {
            Atom::Heap(heap) if self.is_plain_tuple(atom) => {
                is_simple(&self.cx.lattice.field_type(*heap, CONTENTS))
            }
            _ => is_simple(&atom.clone().into()),
        })
    }
}
