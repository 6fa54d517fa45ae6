//! `getattr`, `setattr` and `hasattr`.

use frazil_abi::{CodeId, Place, StructKind, Symbol};
use frazil_flow::{CompareOp, Const, Name};
use frazil_ir::{Atom, HeapKind, Op, Type, Value};

use super::classes::Definition;
use super::{Builder, Step, Stop};

/// The most names that a computed one is compared with.
const MOST_CANDIDATES: usize = 16;

type ByName<'a, B> = &'a mut dyn FnMut(&mut B, &Name) -> Step;

impl Builder<'_, '_> {
    /// Gives nothing for another function.
    pub(super) fn reflective_function(&mut self, name: &str, args: &[Value]) -> Option<Step> {
        Some(match (name.strip_prefix("builtins.")?, args) {
            // It asks for a docstring, which `set_field` drops.
            ("getattr", &[_, name, _]) if self.is_making_context_manager() => Ok(name),
            ("getattr", &[object, name]) => {
                self.by_name(object, name, &mut |b, name| b.get_attribute(object, name))
            }
            ("getattr", &[object, name, default]) => self.by_name(object, name, &mut |b, name| {
                b.dispatch(object, &mut |b, object| {
                    let exists = b.has_attribute(object, name)?;
                    b.branch(exists, |b| b.get_attribute(object, name), |b| b.box_iterator(default))
                })
            }),
            ("hasattr", &[object, name]) => self.by_name(object, name, &mut |b, name| {
                b.dispatch(object, &mut |b, object| b.has_attribute(object, name))
            }),
            ("setattr", &[object, name, value]) if self.ty(object).all(|atom| self.stores_directly(atom)) => {
                self.box_iterator(value).and_then(|value| {
                    self.by_name(object, name, &mut |b, name| b.set_field(object, name, value))
                })
            }
            ("object.__setattr__", &[object, name, value])
                if self.ty(object).all(|atom| self.is_instance_atom(atom)) =>
            {
                self.box_iterator(value).and_then(|value| {
                    self.by_name(object, name, &mut |b, name| b.set_field(object, name, value))
                })
            }
            ("callable", &[value]) if !self.ty(value).has(&Atom::Object) => {
                let callables = self.ty(value).filter(|atom| self.is_callable(atom) == Some(true));
                Ok(self.is_one_of(value, |atom| callables.has(atom)))
            }
            _ => return None,
        })
    }

    fn stores_directly(&mut self, atom: &Atom) -> bool {
        self.is_instance_atom(atom) && !self.overrides(atom, "__setattr__")
    }

    pub(super) fn is_instance_atom(&self, atom: &Atom) -> bool {
        matches!(self.heap_kind(atom), Some(HeapKind::Instance(_)))
    }

    fn has_attribute(&mut self, object: Value, name: &Name) -> Step {
        let atom = self.atom(object);
        let Some(class) = self.user_class(&atom) else {
            let owner =
                self.builtin_type_name(&atom).or((atom == Atom::None).then_some(super::classes::NONE_TYPE));
            let exists =
                self.cx.world.builtin(&format!("{}.{name}", owner.ok_or(Stop::Unsupported)?)).is_some();
            return Ok(self.bool(exists));
        };
        match self.look_up(class, name) {
            Definition::Builtin(_) => Ok(self.bool(true)),
            // A property may raise `AttributeError`.
            Definition::Place(place) => {
                let is_plain = self.cx.place_type(place).all(|atom| {
                    *atom != Atom::Absent
                        && (self.is_function(atom)
                            || self.descriptor_key(atom).is_none()
                            || matches!(atom, Atom::Struct(StructKind::TupleField(_), _)))
                });
                if is_plain { Ok(self.bool(true)) } else { Err(Stop::Unsupported) }
            }
            _ if self.overrides(&atom, "__getattr__") => Err(Stop::Unsupported),
            // A member of an integer enum has left its attributes in CPython.
            _ if atom.heap().is_none() && !self.is_named_tuple(&atom) => Err(Stop::Unsupported),
            _ if self.instance_field_type(&atom, name).is_never() => Ok(self.bool(false)),
            _ => {
                self.allow_missing(&atom, name);
                Ok(self.emit(Op::HasField(name.clone()), &[object], Atom::Bool.into(), None))
            }
        }
    }

    /// Builds an operation for a literal name, or for each name that a computed one is likely to be.
    fn by_name(&mut self, object: Value, name: Value, arm: ByName<Self>) -> Step {
        if let Some(name) = self.known_str(name) {
            return arm(self, &name);
        }
        if !self.ty(name).is(&Atom::Str) {
            return Err(Stop::Unsupported);
        }
        let candidates = self.likely_names(&self.ty(object));
        self.by_candidate(name, &candidates[..candidates.len().min(MOST_CANDIDATES)], arm)
    }

    fn by_candidate(&mut self, name: Value, candidates: &[Name], arm: ByName<Self>) -> Step {
        let (first, rest) = candidates.split_first().ok_or(Stop::Unsupported)?;
        let candidate = self.literal(Const::Str(first.clone()));
        let is_it = self.compare(CompareOp::Eq, name, candidate)?;
        self.either(is_it, &mut |b, is_it| {
            if is_it { arm(b, first) } else { b.by_candidate(name, rest, arm) }
        })
    }

    fn is_module(&self, atom: &Atom) -> bool {
        matches!(atom, Atom::Symbol(id) if matches!(self.cx.symbol(*id), Symbol::Namespace(_)))
    }

    /// In those of the user's functions that the region has met.
    fn string_literals(&self) -> Vec<Name> {
        let mut literals = Vec::new();
        for code in (0..self.cx.world.codes().len()).map(CodeId::new).filter(|code| self.cx.is_users(*code)) {
            for instr in self.cx.world.function(code).blocks.iter().flat_map(|block| &block.instrs) {
                if let frazil_flow::Op::Const(Const::Str(text)) = &instr.op {
                    literals.push(text.clone());
                }
            }
        }
        literals
    }

    /// Those of the functions and methods that this call has given, or else of the object's own attributes.
    fn likely_names(&mut self, object: &Type) -> Vec<Name> {
        let results = self.cx.observe_results(self.current_site()).unwrap_or_default();
        let name_of = |atom: &Atom| match atom {
            Atom::Struct(StructKind::Method(name), _) => Some(name.clone()),
            Atom::Symbol(id) => match self.cx.symbol(*id) {
                Symbol::Builtin(name) => Some(name.rsplit('.').next()?.into()),
                Symbol::Function { code, .. } => Some(self.cx.world.function(*code).name.clone()),
                Symbol::Class(class) => Some(class.name.clone()),
                _ => None,
            },
            _ => None,
        };
        let mut names: Vec<Name> = results.atoms().iter().filter_map(name_of).collect();
        let is_store = self.instr().is_some_and(|instr| instr.dst.is_none());
        if names.is_empty() && (is_store || !results.is_never()) {
            for heap in object.heaps() {
                let witness = self.cx.witnesses.get(&heap).and_then(|witnesses| witnesses.first()).copied();
                names.extend(witness.into_iter().flat_map(|witness| self.cx.world.attribute_names(witness)));
                let class = self.user_class(&Atom::Heap(heap));
                for field in self.cx.lattice.get(heap).fields.clone() {
                    // One that is read, and that nothing else provides, must come from a `setattr`.
                    let is_awaited = is_store
                        && class.is_some_and(|class| {
                            matches!(self.look_up(class, &field.name), Definition::Missing)
                        });
                    names.extend((field.rank != u32::MAX || is_awaited).then_some(field.name));
                }
            }
        }
        if let Some(&Atom::Symbol(module)) = object.single().filter(|atom| self.is_module(atom)) {
            let literals = self.string_literals().into_iter();
            names.extend(
                literals.filter(|name| self.cx.world.place(&Place::Global(module, name.clone())).is_some()),
            );
        }
        names.sort();
        names.dedup();
        names
    }
}
