//! Gives types to live objects. Containers are typed by access path; an instance's attributes are
//! looked at only when the code asks for them.

use std::cell::RefCell;

use frazil_abi::{
    Base, Live, ORIGINAL, Place, Scalar, SimpleResult, Site, StructKind, Symbol, SymbolId, View,
};
use frazil_flow::Name;
use frazil_ir::{Atom, CONTENTS, DICT_FACTORY, DICT_VALUES, Field, HeapId, HeapKind, PlaceId, Type};

use crate::inference::{Inference, PlaceState};

/// How many instances of one class are looked at. One that differs from them all will not fit.
const MOST_WITNESSES: usize = 20_000;

/// A live value that a field must be able to hold.
pub struct Sighting {
    heap: HeapId,
    field: usize,
    value: Live,
}

impl Inference<'_> {
    pub fn observe(&mut self, object: Live) -> Type {
        let ty = self.type_of(object);
        self.absorb_sightings();
        self.lattice.resolve(&ty)
    }

    /// What an operation has given, in this process or an earlier one. `None` if it has not been seen to run.
    pub fn observe_results(&mut self, site: Site) -> Option<Type> {
        let examples = self.world.results(site);
        let mut ty = Type::never();
        for example in &examples {
            let seen = self.observe(*example);
            self.lattice.grow(&mut ty, &seen);
            self.simple_results.extend(seen.single().and_then(simple_result).map(|result| (site, result)));
            let items =
                self.outermost_container(&seen).map(|(heap, field)| self.lattice.field_type(heap, field));
            for item in items.unwrap_or_default().atoms() {
                if let Some(SimpleResult::Scalar(scalar)) = simple_result(item) {
                    self.simple_results.insert((site, SimpleResult::Holding(scalar)));
                }
            }
        }
        self.merge_alike_parts(&ty);
        for (_, result) in self.facts.results.iter().filter(|(other, _)| *other == site) {
            let atom = match result {
                SimpleResult::Scalar(scalar) => scalar_atom(*scalar),
                SimpleResult::Bytes => Atom::Bytes,
                SimpleResult::Array(array) => Atom::Array(*array),
                SimpleResult::Object => Atom::Object,
                SimpleResult::Holding(scalar) => {
                    if let Some((heap, field)) = self.outermost_container(&ty) {
                        self.lattice.grow_field(heap, field, &scalar_atom(*scalar).into());
                    }
                    continue;
                }
            };
            self.lattice.grow(&mut ty, &atom.into());
        }
        (!examples.is_empty() || !ty.is_never()).then_some(ty)
    }

    /// Examples are copies, so they do not show that one list may come first in one pair and second in the next.
    fn merge_alike_parts(&mut self, result: &Type) {
        let parts = RefCell::new(Vec::new());
        self.lattice.resolve(result).holds(&|atom| {
            parts.borrow_mut().extend(atom.heap());
            false
        });
        let parts = parts.into_inner();
        for (index, &part) in parts.iter().enumerate() {
            let lattice = &self.lattice;
            let contents =
                |heap| (0..lattice.get(heap).fields.len()).map(move |field| lattice.field_type(heap, field));
            let is_alike = |other: &&HeapId| {
                self.lattice.kind(**other) == self.lattice.kind(part) && contents(**other).eq(contents(part))
            };
            if let Some(&other) = parts[..index].iter().find(is_alike) {
                self.lattice.join(&Atom::Heap(other).into(), &Atom::Heap(part).into());
            }
        }
    }

    pub fn observe_iterator(&mut self, iterator: Live) -> Type {
        let ty = self.iterator_type(iterator);
        self.absorb_sightings();
        self.lattice.resolve(&ty)
    }

    fn iterator_type(&mut self, iterator: Live) -> Type {
        match self.world.view_iterator(iterator) {
            View::Struct(kind, parts) => {
                Atom::structure(kind, parts.into_iter().map(|part| self.iterator_type(part))).into()
            }
            View::OneOf(iterators) => self.type_of_any(iterators, Self::iterator_type),
            _ => self.type_of(iterator),
        }
    }

    fn type_of_any(&mut self, objects: Vec<Option<Live>>, type_of: fn(&mut Self, Live) -> Type) -> Type {
        objects.into_iter().fold(Type::never(), |so_far, object| {
            let ty = object.map_or(Atom::Absent.into(), |object| type_of(self, object));
            self.lattice.join(&so_far, &ty)
        })
    }

    /// Works from a list, since live data can be nested far deeper than the stack allows.
    fn absorb_sightings(&mut self) {
        while let Some(Sighting { heap, field, value }) = self.sightings.pop() {
            let ty = self.type_of(value);
            self.lattice.grow_field(heap, field, &ty);
        }
    }

    fn type_of(&mut self, object: Live) -> Type {
        if let Some(heap) = self.observed.get(&object) {
            return Atom::Heap(self.lattice.find(*heap)).into();
        }
        let atom = match self.world.view(object) {
            View::None => Atom::None,
            View::Bool => Atom::Bool,
            View::Int(width) => Atom::Int(width),
            View::Float => Atom::Float,
            View::Str => Atom::Str,
            View::Bytes => Atom::Bytes,
            View::Buffer(buffer) => Atom::Buffer(buffer),
            View::Inert(inert) => Atom::Inert(inert),
            View::Numpy(ty) => ty.into(),
            View::Object => Atom::Object,
            View::Watched => return Type::never(),
            View::OneOf(objects) => return self.type_of_any(objects, Self::type_of),
            View::Symbol(symbol) => Atom::Symbol(symbol),
            View::Struct(kind, parts) => {
                let mut fields: Vec<Type> = parts.into_iter().map(|part| self.type_of(part)).collect();
                fields.extend((kind == StructKind::Cached).then(|| Atom::Object.into()));
                if fields.iter().any(Type::is_never) {
                    return Type::never();
                }
                return self.lattice.join(&Type::never(), &Atom::structure(kind, fields).into());
            }
            View::LongTuple => self.container(object, HeapKind::Tuple),
            View::List(class) => self.container(object, HeapKind::List(class)),
            View::Dict(class) => self.dict(object, class),
            View::Deque => self.container(object, HeapKind::Deque),
            View::FrozenSet => self.container(object, HeapKind::FrozenSet),
            View::Set => self.container(object, HeapKind::Set),
            View::Instance(class) => self.instance(object, class),
            View::Cell(value) => {
                let cell = self.record(object, HeapKind::Cell, value.into_iter().collect());
                if value.is_none() {
                    self.lattice.grow_field(cell, CONTENTS, &Atom::Absent.into());
                }
                Atom::Heap(cell)
            }
            View::Closure { code, cells, defaults, attributes } => {
                let (attributes, values) = attributes.into_iter().unzip();
                let kind = HeapKind::Closure {
                    code,
                    cells: cells.len(),
                    defaults: defaults.len(),
                    keyword_defaults: Vec::new(),
                    annotations: Vec::new(),
                    attributes,
                };
                Atom::Heap(self.record(object, kind, [cells, defaults, values].concat()))
            }
        };
        atom.into()
    }

    fn container(&mut self, object: Live, kind: HeapKind) -> Atom {
        let items = self.world.items(object);
        let heap = self.record(object, kind, items);
        self.records.witnesses.push((heap, object));
        Atom::Heap(heap)
    }

    fn dict(&mut self, object: Live, class: Option<(SymbolId, Live)>) -> Atom {
        let heap = self.record(object, HeapKind::Dict(class.map(|(class, _)| class)), Vec::new());
        let entries = self.world.items(object).into_iter().zip([CONTENTS, DICT_VALUES].into_iter().cycle());
        let factory = class.map(|(_, factory)| (factory, DICT_FACTORY));
        self.sightings.extend(entries.chain(factory).map(|(value, field)| Sighting { heap, field, value }));
        self.records.witnesses.push((heap, object));
        Atom::Heap(heap)
    }

    /// A site for one object, whose `values` are dealt to its fields in turn.
    fn record(&mut self, object: Live, kind: HeapKind, values: Vec<Live>) -> HeapId {
        let heap = self.lattice.add(kind);
        self.observed.insert(object, heap);
        let fields = (0..self.lattice.get(heap).fields.len()).cycle();
        self.sightings.extend(values.into_iter().zip(fields).map(|(value, field)| Sighting {
            heap,
            field,
            value,
        }));
        heap
    }

    fn instance(&mut self, object: Live, class: SymbolId) -> Atom {
        let heap = self.class_heap(class);
        self.observed.insert(object, heap);
        let witnesses = self.witnesses.entry(heap).or_default();
        if witnesses.len() < MOST_WITNESSES {
            witnesses.push(object);
            for field in 0..self.lattice.get(heap).fields.len() {
                self.look_at_attribute(object, heap, field);
            }
        }
        Atom::Heap(heap)
    }

    fn look_at_attribute(&mut self, object: Live, heap: HeapId, field: usize) {
        let name = self.lattice.get(heap).fields[field].name.clone();
        match self.world.attribute(object, &name) {
            Some(value) => self.sightings.push(Sighting { heap, field, value }),
            None => self.lattice.field_mut(heap, field).may_be_missing |= &*name != ORIGINAL,
        }
    }

    /// The one layout of a class's instances.
    pub fn class_heap(&mut self, class: SymbolId) -> HeapId {
        if let Some(heap) = self.classes.get(&class) {
            return *heap;
        }
        let heap = self.lattice.add(HeapKind::Instance(class));
        self.classes.insert(class, heap);
        if matches!(self.symbol(class), Symbol::Class(class) if class.base == Some(Base::Random)) {
            let original = Field { ty: Atom::Object.into(), ..Field::new(ORIGINAL.into()) };
            self.lattice.heap[heap.index()].fields.push(original);
        }
        heap
    }

    /// The index of an instance's field, which is added if the code has not asked for it before.
    pub fn demand_field(&mut self, heap: HeapId, name: &Name) -> usize {
        if let Some(index) = self.lattice.get(heap).field_index(name) {
            return index;
        }
        let fields = &mut self.lattice.heap[heap.index()].fields;
        let index = fields.len();
        fields.push(Field::new(name.clone()));
        for witness in self.witnesses.get(&heap).cloned().unwrap_or_default() {
            self.look_at_attribute(witness, heap, index);
        }
        self.absorb_sightings();
        let seen = self.lattice.field_type(heap, index);
        if !seen.is_never() {
            let ty = self.with_earlier_misfits(name, seen);
            self.lattice.field_mut(heap, index).may_be_missing |= ty.has(&Atom::Absent);
            self.lattice.grow_field(heap, index, &ty.without(&Atom::Absent));
        }
        index
    }

    /// Gives a class's layout every attribute that its instances have, so that they can be copied natively.
    pub fn demand_all_fields(&mut self, heap: HeapId) {
        self.lattice.heap[heap.index()].is_whole = true;
        while let Some(&witness) =
            self.witnesses.get(&heap).and_then(|all| all.get(*self.listed_witnesses.entry(heap).or_default()))
        {
            *self.listed_witnesses.entry(heap).or_default() += 1;
            for name in self.world.attribute_names(witness) {
                self.demand_field(heap, &name);
            }
        }
    }

    pub fn demand_place(&mut self, place: Place) -> PlaceId {
        if let Some(index) = self.places.get_index_of(&place) {
            return PlaceId::new(index);
        }
        let mut ty = self.world.place(&place).map_or(Atom::Absent.into(), |value| self.observe(value));
        let is_watched = ty.is_never() && matches!(place, Place::Global(..));
        if is_watched {
            ty = Atom::Object.into();
        } else if let Place::Global(_, name) | Place::ClassAttribute(_, name) = &place
            && !ty.is(&Atom::Absent)
        {
            ty = self.with_earlier_misfits(name, ty);
        }
        PlaceId::new(
            self.places
                .insert_full(place, PlaceState { ty, written: false, written_by_function: false, is_watched })
                .0,
        )
    }

    /// Adds the scalars that have failed to fit under this name, to it or to what it contains.
    pub fn with_earlier_misfits(&mut self, name: &str, mut ty: Type) -> Type {
        for scalar in self.facts.scalars.get(name).into_iter().flatten() {
            let atom = scalar_atom(*scalar);
            match self.innermost_container(&ty).filter(|_| atom != Atom::Absent) {
                Some((heap, field)) => {
                    self.lattice.grow_field(heap, field, &atom.clone().into());
                    if atom == Atom::None {
                        self.lattice.grow(&mut ty, &atom.into());
                    }
                }
                None => _ = self.lattice.grow(&mut ty, &atom.into()),
            }
        }
        ty
    }

    /// With the field that has its items or values.
    fn outermost_container(&self, ty: &Type) -> Option<(HeapId, usize)> {
        ty.heaps().find_map(|heap| match self.lattice.kind(heap) {
            HeapKind::Dict(_) => Some((heap, DICT_VALUES)),
            _ => self.lattice.get(heap).is_sequence().then_some((heap, CONTENTS)),
        })
    }

    fn innermost_container(&self, ty: &Type) -> Option<(HeapId, usize)> {
        let inner = |(heap, field): &(HeapId, usize)| {
            self.outermost_container(&self.lattice.field_type(*heap, *field))
        };
        // A list may contain itself.
        std::iter::successors(self.outermost_container(ty), inner).take(4).last()
    }
}

fn scalar_atom(scalar: Scalar) -> Atom {
    match scalar {
        Scalar::Absent => Atom::Absent,
        Scalar::None => Atom::None,
        Scalar::Bool => Atom::Bool,
        Scalar::Int(width) => Atom::Int(width),
        Scalar::Float => Atom::Float,
        Scalar::Complex => Atom::complex(),
        Scalar::Str => Atom::Str,
        Scalar::Numpy(dtype) => Atom::NumpyScalar(dtype),
    }
}

fn simple_result(atom: &Atom) -> Option<SimpleResult> {
    Some(match atom {
        Atom::None => SimpleResult::Scalar(Scalar::None),
        Atom::Bool => SimpleResult::Scalar(Scalar::Bool),
        Atom::Int(width) => SimpleResult::Scalar(Scalar::Int(*width)),
        Atom::Float => SimpleResult::Scalar(Scalar::Float),
        Atom::Str => SimpleResult::Scalar(Scalar::Str),
        _ if atom.is_complex() => SimpleResult::Scalar(Scalar::Complex),
        Atom::Bytes => SimpleResult::Bytes,
        Atom::NumpyScalar(dtype) => SimpleResult::Scalar(Scalar::Numpy(*dtype)),
        Atom::Array(array) => SimpleResult::Array(*array),
        Atom::Object => SimpleResult::Object,
        _ => return None,
    })
}
