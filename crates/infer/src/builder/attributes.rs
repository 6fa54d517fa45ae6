//! Reading and writing attributes of instances, classes, modules and built-in values.

use frazil_abi::{Cause, Description, Place, Reach, StructKind, Symbol, SymbolId};
use frazil_flow::{self as flow, Const, Name};
use frazil_ir::{Atom, DICT_FACTORY, HeapId, HeapKind, Op, Type, Value, primitives as p};

use super::binding::Arguments;
use super::classes::Definition;
use super::{Builder, Step, Stop};

/// An instance has a word of presence bits.
const MOST_FIELDS: usize = 64;
/// Attributes of built-in values that are not methods.
const DATA_ATTRIBUTES: &[&str] = &[
    "real",
    "imag",
    "numerator",
    "denominator",
    "typecode",
    "itemsize",
    "start",
    "stop",
    "step",
    "maxlen",
    "default_factory",
];

/// The special methods of built-in types that are compiled when called by name.
const BOUND_SPECIALS: &[&str] =
    &["__init__", "__setattr__", "__getitem__", "__setitem__", "__delitem__", "__contains__", "__len__"];

/// How one class reads or writes an attribute. Classes that agree share their code.
#[derive(Clone, PartialEq)]
enum Access {
    /// The instance's own field, which holds this type, or with `None` any pointer.
    Field(Option<Type>),
    /// A function of the class that no instance hides.
    Method,
    Other(Atom),
}

fn is_special(name: &str) -> bool {
    name.starts_with("__") && name.ends_with("__")
}

impl Builder<'_, '_> {
    pub(super) fn get_attribute(&mut self, object: Value, name: &Name) -> Step {
        // `heapq.merge` keeps each `__next__` in a list with other things.
        let steps = self.ty(object).filter(|atom| self.is_step_of_iterator(atom));
        if &**name == "__self__" && !steps.is_never() {
            let step = self.expect(object, |atom| steps.has(atom))?;
            return self.dispatch(step, &mut |b, step| Ok(b.part(step, 0)));
        }
        let object = self.without_none(object, name)?;
        self.dispatch_by(object, |b, atom| b.lasting_access(atom, name), &mut |b, object| match b
            .lasting_access(&b.atom(object), name)
        {
            Access::Field(_) => Ok(b.load_attribute(object, name, Some(Cause::Raises))),
            Access::Method => Ok(b.pack(StructKind::Method(name.clone()), &[object])),
            Access::Other(atom) => b.get_other_attribute(object, &atom, name),
        })
    }

    fn without_none(&mut self, object: Value, name: &str) -> Step {
        if is_special(name) { Ok(object) } else { self.expect(object, |atom| *atom != Atom::None) }
    }

    pub(super) fn instance_field(&mut self, atom: &Atom, name: &Name) -> Option<(HeapId, usize)> {
        let heap = atom.heap().filter(|heap| self.cx.lattice.get(*heap).is_instance())?;
        let field = self.cx.demand_field(heap, name);
        if self.cx.lattice.get(heap).fields.iter().filter(|field| !field.ty.is_never()).count() > MOST_FIELDS
        {
            self.refuse("it uses more than 64 attributes of one class");
        }
        Some((heap, field))
    }

    pub(super) fn instance_field_type(&mut self, atom: &Atom, name: &Name) -> Type {
        self.instance_field(atom, name)
            .map_or_else(Type::never, |(heap, field)| self.cx.lattice.field_type(heap, field))
    }

    /// The code asks whether the attribute is there, so an object that lacks it is no surprise.
    pub(super) fn allow_missing(&mut self, atom: &Atom, name: &Name) {
        if let Some((heap, field)) = self.instance_field(atom, name) {
            self.cx.lattice.field_mut(heap, field).may_be_missing = true;
        }
    }

    fn read_access(&mut self, atom: &Atom, name: &Name) -> Access {
        let Some(class) = self.user_class(atom).filter(|_| !matches!(&**name, "__class__" | "__dict__"))
        else {
            return Access::Other(atom.clone());
        };
        let definition = self.look_up(class, name);
        let own = self.instance_field_type(atom, name);
        match definition {
            Definition::Missing | Definition::Slot if !own.is_never() => {
                Access::Field((!own.is_pointer()).then_some(own))
            }
            Definition::Builtin(_)
                if own.is_never() && !is_special(name) && !DATA_ATTRIBUTES.contains(&&**name) =>
            {
                Access::Method
            }
            Definition::Place(place) if own.is_never() && !self.cx.places[place.index()].written => {
                let is_function = self.cx.place_type(place).all(|atom| self.is_function(atom));
                if is_function { Access::Method } else { Access::Other(atom.clone()) }
            }
            _ => Access::Other(atom.clone()),
        }
    }

    /// A closure is bound at once, since another with the same code could take its place unnoticed before the call.
    fn lasting_access(&mut self, atom: &Atom, name: &Name) -> Access {
        let access = self.read_access(atom, name);
        let class = self.user_class(atom).filter(|_| access == Access::Method);
        match class.map(|class| self.look_up(class, name)) {
            Some(Definition::Place(place)) if !self.cx.place_type(place).all(Atom::is_unit) => {
                Access::Other(atom.clone())
            }
            _ => access,
        }
    }

    /// Whether `getattr` on such values gives the class's function or built-in method, bound.
    pub(super) fn has_plain_method(&mut self, atom: &Atom, name: &Name) -> bool {
        self.read_access(atom, name) == Access::Method
    }

    pub(super) fn load_attribute(&mut self, object: Value, name: &Name, if_missing: Option<Cause>) -> Value {
        let mut ty = Type::never();
        for atom in self.ty(object).atoms() {
            let own = self.instance_field_type(atom, name);
            self.cx.lattice.grow(&mut ty, &own);
        }
        self.emit(Op::LoadField(name.clone()), &[object], ty, if_missing)
    }

    /// The one that holds this attribute.
    fn field_of_closure(&self, object: Value, name: &Name) -> Option<usize> {
        let heap = self.cx.lattice.get(self.ty(object).single()?.heap()?);
        let frazil_ir::HeapKind::Closure { attributes, .. } = &heap.kind else { return None };
        Some(heap.fields.len() - attributes.len() + attributes.iter().position(|other| other == name)?)
    }

    fn get_other_attribute(&mut self, object: Value, atom: &Atom, name: &Name) -> Step {
        if &**name == "__class__" && !self.overrides(atom, name) {
            return self.type_of(object);
        }
        if let Some(class) = self.user_class(atom) {
            return self.get_instance_attribute(object, class, name);
        }
        if let Some(field) = self.field_of_closure(object, name) {
            return Ok(self.load_field(object, field));
        }
        match atom {
            // `DictReader` reads this three times for each row.
            Atom::Object if &**name == "line_num" && self.is_in_module("csv") => {
                Ok(self.prim(&p::CSV_LINE_NUMBER, &[object]))
            }
            Atom::Object => self.file_method(object, name),
            Atom::Inert(inert) => self.inert_attribute(object, inert, name),
            _ if atom.is_numpy() => self.numpy_attribute(object, name),
            Atom::Symbol(id) => self.get_symbol_attribute(*id, name),
            _ if self.is_deque(atom) && &**name == "maxlen" => self.deque_bound(object),
            Atom::Heap(_)
                if let Some(&HeapKind::Generator(code)) = self.heap_kind(atom)
                    && matches!(&**name, "send" | "close")
                    && !self.cx.is_library(code) =>
            {
                Ok(self.pack(StructKind::Method(name.clone()), &[object]))
            }
            Atom::Heap(_) if self.is_iterator(atom) && &**name == "__next__" => {
                Ok(self.pack(StructKind::Method(name.clone()), &[object]))
            }
            Atom::Struct(StructKind::CachedProperty(_), _) if &**name == "func" => Ok(self.part(object, 0)),
            Atom::Struct(StructKind::CachedProperty(kept_under), _) if &**name == "attrname" => {
                Ok(self.text(kept_under))
            }
            Atom::Struct(StructKind::Partial(_), _)
                if matches!(&**name, "keywords" | "__dict__" | "__setstate__") =>
            {
                self.changes_partial()
            }
            Atom::Struct(StructKind::Super, _) => self.get_super_attribute(object, name),
            _ if atom.is_real_or_complex() && matches!(&**name, "real" | "imag") => {
                self.number_part(object, name)
            }
            Atom::Int(_) if &**name == "numerator" => Ok(object),
            Atom::Int(_) if &**name == "denominator" => Ok(self.int(1)),
            Atom::Struct(StructKind::Range | StructKind::Slice, _) if DATA_ATTRIBUTES.contains(&&**name) => {
                let index = ["start", "stop", "step"]
                    .iter()
                    .position(|part| **part == **name)
                    .ok_or(Stop::Unsupported)?;
                Ok(self.part(object, index))
            }
            _ => {
                let owner = self.builtin_type_name(atom).ok_or(Stop::Unsupported)?;
                // These two are often passed as a `key`, or to `map` and `filter`.
                let is_method = match &**name {
                    "__getitem__" => {
                        matches!(owner, "builtins.list" | "builtins.dict" | "builtins.tuple" | "builtins.str")
                    }
                    "__contains__" => {
                        matches!(owner, "builtins.dict" | "builtins.set" | "builtins.frozenset")
                    }
                    _ => !is_special(name),
                };
                if !is_method || DATA_ATTRIBUTES.contains(&&**name) {
                    return Err(Stop::Unsupported);
                }
                match self.cx.world.builtin(&format!("{owner}.{name}")) {
                    Some(_) => Ok(self.pack(StructKind::Method(name.clone()), &[object])),
                    None => self.raises(),
                }
            }
        }
    }

    fn get_instance_attribute(&mut self, object: Value, class: SymbolId, name: &Name) -> Step {
        if let Some(step) = self.enum_attribute(object, class, name) {
            return step;
        }
        let atom = self.atom(object);
        let is_instance = matches!(self.heap_kind(&atom), Some(HeapKind::Instance(_)));
        let place = match self.look_up(class, name) {
            Definition::Place(place) => place,
            Definition::Missing | Definition::Slot if !is_special(name) && is_instance => {
                if !self.overrides(&atom, "__getattr__") {
                    return self.raises();
                }
                let name = self.literal(Const::Str(name.clone()));
                return self.call_special_method("__getattr__", &[object, name]);
            }
            Definition::Builtin(_) if &**name == "default_factory" && self.is_defaultdict(&atom) => {
                return Ok(self.load_field(object, DICT_FACTORY));
            }
            Definition::Builtin(method) if BOUND_SPECIALS.contains(&&**name) && self.is_dict(&atom) => {
                let method = self.unit(Atom::Symbol(method));
                return Ok(self.pack(StructKind::Bound, &[method, object]));
            }
            _ => return Err(Stop::Unsupported),
        };
        if self.member_may_hide(object, class, place, name) {
            return Err(Stop::Unsupported);
        }
        let attribute = self.load_bound_place(place)?;
        let may_be_hidden = !self.instance_field_type(&self.atom(object), name).is_never();
        self.dispatch_by(attribute, |b, atom| b.descriptor_key(atom), &mut |b, attribute| {
            let is_data_descriptor = b.is_data_descriptor(&b.atom(attribute));
            let read_from_class = |b: &mut Self| match b.atom(attribute) {
                Atom::Struct(StructKind::CachedProperty(kept_under), _) if kept_under == *name => {
                    b.fill_cached_property(attribute, object, class, name)
                }
                _ => b.bind(attribute, Some(object), class),
            };
            if is_data_descriptor || !may_be_hidden {
                return read_from_class(b);
            }
            let is_hidden = b.emit(Op::HasField(name.clone()), &[object], Atom::Bool.into(), None);
            b.branch(is_hidden, |b| Ok(b.load_attribute(object, name, None)), read_from_class)
        })
    }

    /// Whether reading it may come before the instance's own attribute of the same name.
    fn is_data_descriptor(&mut self, atom: &Atom) -> bool {
        matches!(atom, Atom::Struct(StructKind::Property, _) | Atom::Object)
            || (self.overrides(atom, "__get__")
                && (self.overrides(atom, "__set__") || self.overrides(atom, "__delete__")))
    }

    fn fill_cached_property(&mut self, property: Value, object: Value, class: SymbolId, name: &Name) -> Step {
        let atom = self.atom(object);
        let has_dict = self.is_instance_atom(&atom) && self.class(class).is_some_and(|class| class.has_dict);
        if !has_dict || self.overrides(&atom, "__getattr__") {
            return Err(Stop::Unsupported);
        }
        self.allow_missing(&atom, name);
        self.call_library("fill_cached_property", &[property, object])
    }

    /// Keeps together the values of a class attribute that are read as they are.
    pub(super) fn descriptor_key(&mut self, atom: &Atom) -> Option<Atom> {
        let is_descriptor = self.is_function(atom)
            || self.overrides(atom, "__get__")
            || self.builtin_name(atom).is_some_and(|name| {
                name.matches('.').count() > 1
                    || frazil_abi::BUILTINS_IN_PYTHON.contains(&&*name)
                    || Description::in_name(&name).is_some()
            })
            || matches!(
                atom,
                Atom::Object
                    | Atom::Struct(
                        StructKind::Property
                            | StructKind::CachedProperty(_)
                            | StructKind::StaticMethod
                            | StructKind::ClassMethod
                            | StructKind::TupleField(_)
                            | StructKind::Cached
                            | StructKind::Partial(_),
                        _
                    )
            );
        is_descriptor.then(|| atom.clone())
    }

    /// What a class attribute becomes when it is read through an instance, or through the class.
    fn bind(&mut self, attribute: Value, instance: Option<Value>, class: SymbolId) -> Step {
        let atom = self.atom(attribute);
        match (&atom, instance) {
            _ if self.descriptor_key(&atom).is_none() => Ok(attribute),
            (Atom::Struct(StructKind::StaticMethod, _), _) => Ok(self.part(attribute, 0)),
            (Atom::Struct(StructKind::ClassMethod, fields), _)
                if fields[0].all(|atom| self.is_function(atom)) =>
            {
                let parts = [self.part(attribute, 0), self.unit(Atom::Symbol(class))];
                Ok(self.pack(StructKind::Bound, &parts))
            }
            (&Atom::Struct(StructKind::TupleField(index), _), Some(named))
                if self.is_named_tuple(&self.atom(named)) =>
            {
                self.tuple_field(named, index)
            }
            // If the getter raises `AttributeError`, CPython goes on to `__getattr__`.
            (Atom::Struct(StructKind::Property, _), Some(instance))
                if !self.overrides(&self.atom(instance), "__getattr__") =>
            {
                let getter = self.part(attribute, 0);
                self.call(getter, &Arguments::positional(&[instance]))
            }
            (_, Some(instance)) if self.is_function(&atom) => {
                Ok(self.pack(StructKind::Bound, &[attribute, instance]))
            }
            (_, None) if self.is_function(&atom) => Ok(attribute),
            _ => Err(Stop::Unsupported),
        }
    }

    fn get_symbol_attribute(&mut self, id: SymbolId, name: &Name) -> Step {
        match self.cx.symbol(id).clone() {
            Symbol::Namespace(_) if !is_special(name) => {
                let place = self.cx.demand_place(Place::Global(id, name.clone()));
                if self.cx.place_type(place).is(&Atom::Absent) {
                    return Err(Stop::Unsupported);
                }
                self.load_bound_place(place)
            }
            Symbol::Class(class) if class.library_name.as_deref() == Some("NumPy") => {
                self.original_of_numpy(name)
            }
            Symbol::Class(class) if &**name == "__name__" => Ok(self.literal(Const::Str(class.name))),
            Symbol::Function { .. } if self.is_reading_name_of_function(name) => {
                self.call_out(Reach::Operands, Atom::Str.into())
            }
            Symbol::Class(_) => match self.look_up(id, name) {
                Definition::Place(place)
                    if !is_special(name) || self.cx.place_type(place).all(|atom| self.is_function(atom)) =>
                {
                    let attribute = self.load_bound_place(place)?;
                    self.dispatch_by(attribute, |b, atom| b.descriptor_key(atom), &mut |b, attribute| {
                        b.bind(attribute, None, id)
                    })
                }
                Definition::Builtin(method) if BOUND_SPECIALS.contains(&&**name) || &**name == "__new__" => {
                    Ok(self.unit(Atom::Symbol(method)))
                }
                _ => Err(Stop::Unsupported),
            },
            Symbol::Builtin(owner) if super::calendar::is_constructor(&owner, name) => {
                let class = self.unit(Atom::Symbol(id));
                Ok(self.pack(StructKind::Method(name.clone()), &[class]))
            }
            Symbol::Builtin(owner)
                if (crate::registry::TYPES.contains(&&*owner) || &*owner == "itertools.chain")
                    && (!is_special(name) || BOUND_SPECIALS.contains(&&**name) || &**name == "__new__") =>
            {
                let method = self.cx.world.builtin(&format!("{owner}.{name}")).ok_or(Stop::Unsupported)?;
                if crate::registry::STATIC_METHODS.contains(&&**name) {
                    let class = self.unit(Atom::Symbol(id));
                    return Ok(self.pack(StructKind::Method(name.clone()), &[class]));
                }
                Ok(self.unit(Atom::Symbol(method)))
            }
            _ => Err(Stop::Unsupported),
        }
    }

    /// Such an attribute is always a string, and no code runs for it.
    fn is_reading_name_of_function(&self, name: &str) -> bool {
        matches!(name, "__name__" | "__qualname__")
            && !self.is_nested
            && matches!(self.instr().map(|instr| &instr.op), Some(flow::Op::GetAttr { .. }))
    }

    fn get_super_attribute(&mut self, proxy: Value, name: &Name) -> Step {
        let [start, receiver] = [0, 1].map(|index| self.part(proxy, index));
        let Some(&Atom::Symbol(start)) = self.ty(start).single() else { return Err(Stop::Unsupported) };
        self.dispatch(receiver, &mut |b, receiver| {
            let (class, instance) = match b.atom(receiver) {
                Atom::Symbol(class) => (class, None),
                atom => (b.user_class(&atom).ok_or(Stop::Unsupported)?, Some(receiver)),
            };
            let order = b.resolution_order(class);
            let Some(position) = order.iter().position(|id| *id == start) else { return b.raises() };
            match (b.look_up_in(&order[position + 1..], name), instance) {
                (Definition::Place(place), _) => {
                    let attribute = b.load_bound_place(place)?;
                    b.dispatch_by(attribute, |b, atom| b.descriptor_key(atom), &mut |b, attribute| {
                        b.bind(attribute, instance, class)
                    })
                }
                (Definition::Builtin(method), _) if &**name == "__new__" => Ok(b.unit(Atom::Symbol(method))),
                (Definition::Builtin(method), Some(instance))
                    if (!is_special(name) && !DATA_ATTRIBUTES.contains(&&**name))
                        || BOUND_SPECIALS.contains(&&**name) =>
                {
                    let method = b.unit(Atom::Symbol(method));
                    Ok(b.pack(StructKind::Bound, &[method, instance]))
                }
                _ => Err(Stop::Unsupported),
            }
        })
    }

    pub(super) fn type_of(&mut self, value: Value) -> Step {
        self.dispatch(value, &mut |b, value| {
            // The class itself would be a symbol, and each new one would cost a compile.
            let is_for_name =
                matches!(b.only_use(), Some(flow::Op::GetAttr { name, .. }) if &**name == "__name__");
            if b.atom(value) == Atom::Object
                && is_for_name
                && matches!(b.instr().map(|instr| &instr.op), Some(flow::Op::Call { .. }))
            {
                return Ok(b.prim_as(&p::CLASS_OF, &[value], Atom::Object.into()));
            }
            let class = b.class_of_any(&b.atom(value)).ok_or(Stop::Unsupported)?;
            Ok(b.unit(Atom::Symbol(class)))
        })
    }

    pub(super) fn context_method(&mut self, manager: Value, name: &Name) -> Step {
        self.dispatch(manager, &mut |b, manager| {
            let atom = b.atom(manager);
            if b.special_method(&atom, "__enter__")?.and(b.special_method(&atom, "__exit__")?).is_none() {
                return Err(Stop::Unsupported);
            }
            if b.is_in_generator_with_files() {
                b.leave_closing_generator_to_cpython();
            }
            let method = b.special_method(&atom, name)?.ok_or(Stop::Unsupported)?;
            Ok(b.pack(StructKind::Bound, &[method, manager]))
        })
    }

    pub(super) fn set_attribute(&mut self, object: Value, name: &Name, value: Value) -> Step {
        let intercepts = |b: &mut Self, atom: &Atom| b.overrides(atom, "__setattr__").then(|| atom.clone());
        self.dispatch_by(object, intercepts, &mut |b, object| {
            if intercepts(b, &b.atom(object)).is_none() {
                return b.set_field(object, name, value);
            }
            let name = b.literal(Const::Str(name.clone()));
            b.call_special_method("__setattr__", &[object, name, value])
        })
    }

    /// `object.__setattr__`.
    pub(super) fn set_field(&mut self, object: Value, name: &Name, value: Value) -> Step {
        if is_special(name) {
            return if self.is_making_context_manager() { Ok(self.none()) } else { Err(Stop::Unsupported) };
        }
        let object = self.without_none(object, name)?;
        let ty = self.ty(value);
        self.dispatch_by(object, |b, atom| b.write_access(atom, name, &ty), &mut |b, object| match b
            .write_access(&b.atom(object), name, &ty)
        {
            Access::Field(_) => {
                let field = b.instance_field_type(&b.atom(object), name);
                let value = b.widen(value, &field);
                b.push(Op::StoreField(name.clone()), &[object, value], None, None);
                b.has_effect = true;
                Ok(b.none())
            }
            _ => b.set_other_attribute(object, name, value),
        })
    }

    /// Grows the field, if the attribute is one, to take a value of this type.
    fn write_access(&mut self, atom: &Atom, name: &Name, ty: &Type) -> Access {
        let Some(&HeapKind::Instance(class)) = self.heap_kind(atom) else {
            return Access::Other(atom.clone());
        };
        let has_dict = self.class(class).is_some_and(|class| class.has_dict);
        let is_field = match self.look_up(class, name) {
            Definition::Slot => true,
            Definition::Missing | Definition::Builtin(_) => has_dict,
            Definition::Place(place) => {
                let intercepts =
                    |atom: &Atom| matches!(atom, Atom::Object | Atom::Struct(StructKind::Property, _));
                has_dict
                    && !self.cx.place_type(place).any(|atom| {
                        intercepts(atom)
                            || self.overrides(atom, "__set__")
                            || self.overrides(atom, "__delete__")
                    })
            }
        };
        let Some((heap, field)) = is_field.then(|| self.instance_field(atom, name)).flatten() else {
            return Access::Other(atom.clone());
        };
        if self.cx.witnesses.contains_key(&heap) {
            for ancestor in self.resolution_order(class) {
                self.cx.allow_initial_values(heap, field, ancestor);
            }
        }
        let grown = self.cx.lattice.grow_field(heap, field, ty);
        if &*self.flow.name == "__init__" && self.cx.lattice.get(heap).fields[field].rank == u32::MAX {
            self.cx.lattice.field_mut(heap, field).rank = self.cx.next_field_rank;
            self.cx.next_field_rank += 1;
        }
        Access::Field((!grown.is_pointer() || ty.holds(&Atom::is_fixed_tuple)).then_some(grown))
    }

    fn changes_partial(&mut self) -> Step {
        self.refuse("it may change a `partial`, and native code holds those by value");
        self.raises()
    }

    fn set_other_attribute(&mut self, object: Value, name: &Name, value: Value) -> Step {
        if let Some(field) = self.field_of_closure(object, name) {
            let value = self.box_iterator(value)?;
            self.store_field(object, field, value);
            return Ok(self.none());
        }
        let atom = self.atom(object);
        if atom.is_numpy() {
            return self.changes_array();
        }
        if matches!(atom, Atom::Struct(StructKind::Partial(_), _)) {
            return self.changes_partial();
        }
        if let Atom::Symbol(id) = atom {
            let place = match self.cx.symbol(id) {
                Symbol::Namespace(_) => Place::Global(id, name.clone()),
                Symbol::Class(class) if !class.slots.contains(name) && !class.is_enum => {
                    Place::ClassAttribute(id, name.clone())
                }
                _ => return Err(Stop::Unsupported),
            };
            let place = self.cx.demand_place(place);
            if self.cx.place_type(place).has(&Atom::Absent) {
                return Err(Stop::Unsupported);
            }
            return Ok(self.store_place(place, value));
        }
        let class = self.user_class(&atom).ok_or(Stop::Unsupported)?;
        let Definition::Place(place) = self.look_up(class, name) else { return Err(Stop::Unsupported) };
        if !matches!(self.cx.place_type(place).single(), Some(Atom::Struct(StructKind::Property, _))) {
            return Err(Stop::Unsupported);
        }
        let property = self.load_place(place)?;
        let setter = self.part(property, 1);
        self.call(setter, &Arguments::positional(&[object, value]))
    }
}
