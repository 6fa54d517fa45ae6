//! What classes say: method resolution, `isinstance` and construction.

use frazil_abi::{Base, Buffer, Class, Place, StructKind, Symbol, SymbolId};
use frazil_flow::Name;
use frazil_ir::{Atom, HeapKind, Op, PlaceId, Value};

use super::binding::Arguments;
use super::{Builder, Step, Stop};

/// Where a class, or one of its ancestors, defines a name.
#[derive(Clone, Copy, PartialEq)]
pub enum Definition {
    Missing,
    Slot,
    Builtin(SymbolId),
    Place(PlaceId),
}

pub(super) const NONE_TYPE: &str = "builtins.NoneType";

fn is_namespace(class: &Class) -> bool {
    (&*class.module, &*class.qualname) == ("types", "SimpleNamespace")
}

impl Builder<'_, '_> {
    pub(super) fn class(&self, id: SymbolId) -> Option<&Class> {
        if let Symbol::Class(class) = self.cx.symbol(id) { Some(class) } else { None }
    }

    pub(super) fn builtin_name(&self, atom: &Atom) -> Option<Name> {
        let Atom::Symbol(id) = atom else { return None };
        if let Symbol::Builtin(name) = self.cx.symbol(*id) { Some(name.clone()) } else { None }
    }

    pub(super) fn is_in_module(&self, module: &str) -> bool {
        let globals = self.cx.world.codes()[self.code.index()].globals;
        matches!(self.cx.symbol(globals), Symbol::Namespace(name) if **name == *module)
    }

    /// The class written in Python that such values are instances of, or else `defaultdict` or `OrderedDict`.
    pub(super) fn user_class(&self, atom: &Atom) -> Option<SymbolId> {
        match (atom, self.heap_kind(atom)) {
            (Atom::Struct(StructKind::Derived, parts), _) => {
                if let Some(Atom::Symbol(class)) = parts[0].single() { Some(*class) } else { None }
            }
            (
                _,
                Some(HeapKind::Instance(class) | HeapKind::List(Some(class)) | HeapKind::Dict(Some(class))),
            ) => Some(*class),
            _ => None,
        }
    }

    /// Whether such values have a class, and also a built-in base whose methods they inherit.
    pub(super) fn has_builtin_base(&self, atom: &Atom) -> bool {
        self.user_class(atom).is_some() && !matches!(self.heap_kind(atom), Some(HeapKind::Instance(_)))
    }

    pub(super) fn class_of_symbol(&self, atom: &Atom) -> Option<&Class> {
        if let Atom::Symbol(id) = atom { self.class(*id) } else { None }
    }

    pub(super) fn derives_from(&self, class: SymbolId, builtin: &str) -> bool {
        self.resolution_order(class)
            .into_iter()
            .any(|id| self.builtin_name(&Atom::Symbol(id)).as_deref() == Some(builtin))
    }

    /// Whether CPython's call of it gives something that stays there, such as an exception or a generator.
    pub(super) fn makes_objects(&self, callee: Value) -> bool {
        let is_exception = |name: Name| {
            name.starts_with("builtins.")
                && ["Error", "Exception", "Iteration"].iter().any(|end| name.ends_with(end))
        };
        self.out.ty(callee).all(|atom| {
            self.builtin_name(atom).is_some_and(is_exception)
                || self.class_of_symbol(atom).is_some_and(|class| class.base.is_none() && !class.is_enum)
                || self.code_of(atom).is_some_and(|code| {
                    self.cx.world.function(code).kind == frazil_flow::FunctionKind::Generator
                })
        })
    }

    /// The built-in type of such values, where it has a name to be found by.
    pub(super) fn builtin_type_name(&self, atom: &Atom) -> Option<&'static str> {
        Some(match (atom, self.heap_kind(atom)) {
            (Atom::Bool, _) => "builtins.bool",
            (Atom::Int(_), _) => "builtins.int",
            (Atom::Float, _) => "builtins.float",
            (Atom::Struct(StructKind::Complex, _), _) => "builtins.complex",
            (Atom::Str, _) => "builtins.str",
            (Atom::Bytes, _) => "builtins.bytes",
            (Atom::Inert(inert), _) => inert.class_name(),
            (Atom::Buffer(Buffer::ByteArray), _) => "builtins.bytearray",
            (Atom::Buffer(_), _) => "array.array",
            (Atom::NumpyScalar(dtype), _) => crate::registry::NUMPY_TYPES[*dtype as usize],
            (Atom::Array(_), _) => "numpy.ndarray",
            (Atom::Struct(StructKind::Range, _), _) => "builtins.range",
            (Atom::Struct(StructKind::Slice, _), _) => "builtins.slice",
            (Atom::Struct(StructKind::Tuple, _), _) | (_, Some(HeapKind::Tuple)) => "builtins.tuple",
            (Atom::Struct(StructKind::Keywords(_), _), _) | (_, Some(HeapKind::Dict(None))) => {
                "builtins.dict"
            }
            (_, Some(HeapKind::List(None))) => "builtins.list",
            (_, Some(HeapKind::Set)) => "builtins.set",
            (_, Some(HeapKind::FrozenSet)) => "builtins.frozenset",
            (_, Some(HeapKind::Deque)) => "collections.deque",
            _ => return None,
        })
    }

    /// As [`Self::type_symbol`], and for `None` too, whose methods are never looked up.
    pub(super) fn class_of_any(&mut self, atom: &Atom) -> Option<SymbolId> {
        if *atom == Atom::None { self.cx.world.builtin(NONE_TYPE) } else { self.type_symbol(atom) }
    }

    pub(super) fn type_symbol(&mut self, atom: &Atom) -> Option<SymbolId> {
        self.user_class(atom).or_else(|| self.cx.world.builtin(self.builtin_type_name(atom)?))
    }

    pub(super) fn resolution_order(&self, class: SymbolId) -> Vec<SymbolId> {
        std::iter::once(class)
            .chain(self.class(class).into_iter().flat_map(|class| class.ancestors.iter().copied()))
            .collect()
    }

    pub(super) fn look_up(&mut self, class: SymbolId, name: &str) -> Definition {
        self.look_up_in(&self.resolution_order(class), name)
    }

    pub(super) fn look_up_in(&mut self, classes: &[SymbolId], name: &str) -> Definition {
        for &id in classes {
            match self.cx.symbol(id).clone() {
                Symbol::Class(class) if class.slots.iter().any(|slot| **slot == *name) => {
                    return Definition::Slot;
                }
                // It only repeats those of `object`.
                Symbol::Class(class)
                    if is_namespace(&class) && matches!(name, "__setattr__" | "__delattr__") => {}
                Symbol::Builtin(owner) => {
                    // A built-in also answers for what it inherits, which later classes may override.
                    let found = self.cx.world.builtin(&format!("{owner}.{name}"));
                    let is_own = |id: &SymbolId| {
                        self.builtin_name(&Atom::Symbol(*id)).is_some_and(|found| found.starts_with(&*owner))
                    };
                    if let Some(found) = found.filter(|found| is_own(found) || Some(&id) == classes.last()) {
                        return Definition::Builtin(found);
                    }
                }
                _ => {
                    let place = self.cx.demand_place(Place::ClassAttribute(id, name.into()));
                    if !self.cx.place_type(place).is(&Atom::Absent) {
                        return Definition::Place(place);
                    }
                }
            }
        }
        Definition::Missing
    }

    /// Whether a class written in Python gives such values this attribute.
    pub(super) fn overrides(&mut self, atom: &Atom, name: &str) -> bool {
        self.user_class(atom)
            .is_some_and(|class| matches!(self.look_up(class, name), Definition::Place(_) | Definition::Slot))
    }

    pub(super) fn is_function(&self, atom: &Atom) -> bool {
        matches!(atom, Atom::Symbol(id) if matches!(self.cx.symbol(*id), Symbol::Function { .. }))
            || matches!(self.heap_kind(atom), Some(HeapKind::Closure { .. }))
            || matches!(atom, Atom::Struct(StructKind::Cached, _))
    }

    /// The function that a class written in Python has under a special name, if it has one.
    pub(super) fn special_method(&mut self, atom: &Atom, name: &str) -> Step<Option<Value>> {
        let Some(class) = self.user_class(atom) else { return Ok(None) };
        match self.look_up(class, name) {
            Definition::Missing | Definition::Builtin(_) => Ok(None),
            Definition::Place(place) if self.cx.place_type(place).all(|atom| self.is_function(atom)) => {
                self.load_place(place).map(Some)
            }
            _ => Err(Stop::Unsupported),
        }
    }

    /// Calls a special method of `args[0]`, whose result is the instruction's.
    pub(super) fn call_special_method(&mut self, name: &str, args: &[Value]) -> Step {
        let receiver = self.atom(args[0]);
        match self.special_method(&receiver, name)? {
            Some(method) => self.call(method, &Arguments::positional(args)),
            None if receiver == Atom::None || receiver.is_number() => self.raises(),
            None => Err(Stop::Unsupported),
        }
    }

    /// Whether the first's class derives from the second's, which gives its reflected methods priority.
    pub(super) fn is_subclass_instance(&self, atom: &Atom, other: &Atom) -> bool {
        let classes = self.user_class(atom).zip(self.user_class(other));
        classes.is_some_and(|(class, other)| class != other && self.resolution_order(class).contains(&other))
    }

    pub(super) fn is_instance(&mut self, value: Value, classes: Value) -> Step {
        let wanted = self.classes_in(&self.ty(classes))?;
        let answers: Vec<(Atom, Option<bool>)> = self
            .ty(value)
            .atoms()
            .iter()
            .map(|atom| (atom.clone(), self.is_instance_of(atom, &wanted)))
            .collect();
        let answer =
            |atom: &Atom| answers.iter().find(|(other, _)| other == atom).and_then(|(_, answer)| *answer);
        self.dispatch_by(
            value,
            |_, atom| answer(atom).is_some(),
            &mut |b, value| match answer(&b.atom(value)) {
                Some(_) => Ok(b.is_one_of(value, |atom| answer(atom) == Some(true))),
                None => b.call_out_for(Atom::Bool.into()),
            },
        )
    }

    pub(super) fn classes_in(&self, ty: &frazil_ir::Type) -> Step<Vec<SymbolId>> {
        match ty.single() {
            Some(Atom::Symbol(id)) if self.class(*id).is_some() || self.is_builtin_type(*id) => Ok(vec![*id]),
            Some(Atom::Struct(StructKind::Tuple, fields)) => {
                Ok(fields.iter().map(|field| self.classes_in(field)).collect::<Step<Vec<_>>>()?.concat())
            }
            _ => Err(Stop::Unsupported),
        }
    }

    fn is_builtin_type(&self, id: SymbolId) -> bool {
        self.builtin_name(&Atom::Symbol(id)).is_some_and(|name| {
            crate::registry::TYPES.iter().chain(&crate::registry::NUMPY_TYPES).any(|ty| **ty == *name)
                || &*name == NONE_TYPE
                || super::calendar::class_named(&name).is_some()
        })
    }

    /// `None` when only CPython can tell.
    pub(super) fn is_instance_of(&mut self, atom: &Atom, wanted: &[SymbolId]) -> Option<bool> {
        let own = self.class_of_any(atom);
        let mut ancestry = own.map_or_else(Vec::new, |class| self.resolution_order(class));
        ancestry.extend(self.cx.world.builtin("builtins.object"));
        if atom.is_double() {
            ancestry.extend(self.cx.world.builtin("builtins.float"));
        }
        if matches!(atom, Atom::NumpyScalar(dtype) if dtype.is_complex()) {
            ancestry.extend(self.cx.world.builtin("builtins.complex"));
        }
        if self.is_dict(atom) {
            ancestry.extend(self.cx.world.builtin("builtins.dict"));
        }
        if *atom == Atom::Inert(frazil_abi::Inert::DateTime) {
            ancestry.extend(self.cx.world.builtin("datetime.date"));
        }
        if *atom == Atom::Bool {
            ancestry.extend(self.cx.world.builtin("builtins.int"));
        }
        if wanted.iter().any(|class| ancestry.contains(class)) {
            return Some(true);
        }
        let builtins: Vec<Name> =
            ancestry.iter().filter_map(|id| self.builtin_name(&Atom::Symbol(*id))).collect();
        let is_builtin = own.is_none_or(|own| self.class(own).is_none()) && !atom.is_numpy();
        let may_be_metaclass = matches!(atom, Atom::Symbol(_))
            && wanted.iter().any(|id| self.derives_from(*id, "builtins.type"));
        let mut is_certain = *atom != Atom::Object && !may_be_metaclass && !self.overrides(atom, "__class__");
        for class in
            wanted.iter().filter_map(|id| self.class(*id)).filter(|class| class.has_virtual_subclasses)
        {
            let members = crate::registry::abstract_members(&class.module, &class.name);
            let is_member = |name: &Name| {
                members.zip(name.rsplit_once('.')).is_some_and(|(all, (_, name))| all.contains(&name))
            };
            if builtins.iter().any(is_member) && !atom.is_numpy() {
                return Some(true);
            }
            is_certain &= members.is_some()
                && is_builtin
                && !(&*class.name == "Set" && matches!(atom, Atom::Struct(StructKind::DictView(_), _)));
        }
        is_certain.then_some(false)
    }

    /// `object.__new__(class)`.
    pub(super) fn new_instance(&mut self, class: Value) -> Step {
        self.dispatch(class, &mut |b, class| match b.atom(class) {
            Atom::Symbol(id) if b.class(id).is_some_and(|class| class.base == Some(Base::Object)) => {
                Ok(b.blank_instance(id))
            }
            _ => Err(Stop::Unsupported),
        })
    }

    pub(super) fn blank_instance(&mut self, class: SymbolId) -> Value {
        let heap = self.cx.class_heap(class);
        self.emit(Op::New, &[], Atom::Heap(heap).into(), None)
    }

    /// `types.SimpleNamespace(x=1)`.
    fn new_namespace(&mut self, class: SymbolId, args: &Arguments) -> Step {
        if !args.positional.is_empty() || args.keywords.iter().any(|(name, _)| name.starts_with("__")) {
            return Err(Stop::Unsupported);
        }
        let values =
            args.keywords.iter().map(|(_, value)| self.box_iterator(*value)).collect::<Step<Vec<_>>>()?;
        let (instance, had_effect) = (self.blank_instance(class), self.has_effect);
        for ((name, _), value) in args.keywords.iter().zip(values) {
            self.set_field(instance, name, value)?;
            self.has_effect = had_effect;
        }
        Ok(instance)
    }

    /// Whether it is an enum whose members the library can look up. The library leaves a miss to CPython.
    pub(super) fn can_find_members(&self, class: &Atom) -> bool {
        self.class_of_symbol(class).is_some_and(|class| class.is_enum)
            && !self.flow.name.starts_with("enum_by_")
    }

    pub(super) fn construct(&mut self, class: SymbolId, args: &Arguments) -> Step {
        if let (&[value], []) = (&args.positional[..], &args.keywords[..])
            && self.can_find_members(&Atom::Symbol(class))
            && self.ty(value).all(|atom| matches!(atom, Atom::Int(_) | Atom::Str))
        {
            let class = self.unit(Atom::Symbol(class));
            return self.call_library("enum_by_value", &[class, value]);
        }
        if self.class(class).is_some_and(is_namespace) {
            return self.new_namespace(class, args);
        }
        let base = self
            .class(class)
            .filter(|class| !class.is_enum)
            .and_then(|class| class.base)
            .ok_or(Stop::Unsupported)?;
        let initializer = self.look_up(class, "__init__");
        let is_inherited = matches!(initializer, Definition::Builtin(_));
        if let Definition::Place(place) = self.look_up(class, "__new__") {
            if !matches!(self.cx.place_type(place).single(), Some(Atom::Struct(StructKind::StaticMethod, _)))
            {
                return Err(Stop::Unsupported);
            }
            let (method, class) = (self.load_place(place)?, self.unit(Atom::Symbol(class)));
            let (function, args) = (self.part(method, 0), args.with_receiver(class));
            return match base {
                Base::Object | Base::Tuple if is_inherited => self.call(function, &args),
                _ => self.call_library_with("construct", &args.with_receiver(function)),
            };
        }
        let instance = match (base, &args.positional[..]) {
            (Base::Dict, _) if is_inherited => return self.construct_dict(Some(class), args),
            (Base::List, &[items]) if is_inherited && args.keywords.is_empty() => {
                return self.copy_sequence(items, HeapKind::List(Some(class)));
            }
            (Base::Dict, _) => self.new_dict(Some(class), &[])?,
            (Base::List, _) => self.new_sequence(HeapKind::List(Some(class)), &[]),
            (Base::Object, _) => self.blank_instance(class),
            (Base::Random, _) if !is_inherited => self.new_random(class),
            _ => return Err(Stop::Unsupported),
        };
        match initializer {
            Definition::Builtin(_) if args.values().is_empty() => Ok(instance),
            Definition::Place(place)
                if self.cx.place_type(place).single().is_some_and(|atom| self.is_function(atom)) =>
            {
                let function = self.load_place(place)?;
                self.call_function(function, &args.with_receiver(instance), Some(instance))?;
                Ok(instance)
            }
            _ => Err(Stop::Unsupported),
        }
    }
}
