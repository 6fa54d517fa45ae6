//! A manifest, with what the boundary works out from it once.

use std::ffi::CString;
use std::sync::Arc;

use frazil_abi::{
    CodeId, Exit, Form, Frame, Layout, LayoutId, LayoutKind, Manifest, ORIGINAL, Place, Repr, ReprId, Slot,
    Symbol, SymbolId,
};
use frazil_flow::Const;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyInt, PyString};
use rustc_hash::FxHashMap;

use crate::cpython::attributes::Attribute;
use crate::cpython::{self, Object, Owned, py};
use crate::values::{Big, Text};

/// Which references a value can hold directly.
#[derive(Clone, Copy, Default)]
pub(crate) struct Holds {
    pub(crate) native: bool,
    python: bool,
}

impl Holds {
    pub(crate) fn anything(self) -> bool {
        self.native || self.python
    }
}

#[derive(Default)]
pub(crate) struct InstanceAttributes {
    /// One for each field; `None` for the field that holds the original.
    pub(crate) fields: Vec<Option<Attribute>>,
    pub(crate) absent: Vec<Attribute>,
}

pub(crate) struct Tables {
    pub(crate) manifest: Arc<Manifest>,
    holds: Vec<Holds>,
    /// By layout.
    pub(crate) attributes: Vec<InstanceAttributes>,
    /// By symbol: the indexes of its places.
    pub(crate) places_of: Vec<Vec<usize>>,
    pub(crate) place_names: Vec<Owned>,
    /// The symbols that are found by name before each run.
    pub(crate) named_symbols: Vec<SymbolId>,
    /// By code: the codes that are its children, and which ones they are.
    pub(crate) children: Vec<Vec<(CodeId, u32)>>,
    /// By exit.
    pub(crate) exit_slots: Vec<Vec<Slot>>,
    pub(crate) constants: Vec<Owned>,
    /// The constants that native code holds by value, with no reference to the object.
    pub(crate) short_literals: FxHashMap<Text, Object>,
    pub(crate) heap_holds_python: bool,
    pub(crate) has_generators: bool,
    /// Whether it has a `functools.cache` around a closure.
    pub(crate) caches_closures: bool,
    /// Whether anything but an iterator can hold a generator.
    pub(crate) stores_generators: bool,
}

impl Tables {
    pub(crate) fn new(manifest: Arc<Manifest>) -> PyResult<Self> {
        let holds: Vec<_> =
            (0..manifest.reprs.len()).map(|repr| holds_of(&manifest.reprs, ReprId::new(repr))).collect();
        let mut places_of = vec![Vec::new(); manifest.symbols.len()];
        for (index, place) in manifest.places.iter().enumerate() {
            places_of[place_key(&place.place).0.index()].push(index);
        }
        let mut children = vec![Vec::new(); manifest.codes.len()];
        for (child, code) in manifest.codes.iter().enumerate() {
            if let Some((parent, index)) = code.parent {
                children[parent.index()].push((CodeId::new(child), index));
            }
        }
        let constants: Vec<_> = manifest.constants.iter().map(constant).collect::<PyResult<_>>()?;
        let is_named = |&id: &SymbolId| match &manifest.symbols[id.index()] {
            Symbol::Builtin(_) => !places_of[id.index()].is_empty(),
            Symbol::Namespace(name) => &**name == "builtins",
            Symbol::Function { library_name, .. } => library_name.is_some(),
            Symbol::Class(class) => class.library_name.is_some(),
            Symbol::Sentinel => false,
        };
        let mut tables = Self {
            stores_generators: false,
            attributes: manifest.layouts.iter().map(attributes_of).collect(),
            place_names: manifest
                .places
                .iter()
                .map(|place| cpython::intern(place_key(&place.place).1))
                .collect(),
            named_symbols: (0..manifest.symbols.len()).map(SymbolId::new).filter(is_named).collect(),
            caches_closures: manifest.reprs.iter().any(|repr| {
                matches!(&repr.form, Form::Struct(frazil_abi::StructKind::Cached, fields)
                    if matches!(manifest.reprs[fields[0].repr.index()].form, Form::Pointer { .. }))
            }),
            exit_slots: manifest.exits.iter().map(slots_of_exit).collect(),
            short_literals: constants
                .iter()
                .map(Object::of)
                .filter(|object| object.is_str())
                .map(|object| (Text::of(object), object))
                .filter(|(text, _)| text.is_short())
                .collect(),
            constants,
            heap_holds_python: manifest
                .layouts
                .iter()
                .flat_map(|layout| reprs_in(&layout.kind))
                .any(|repr| holds[repr.index()].python),
            has_generators: manifest
                .layouts
                .iter()
                .any(|layout| matches!(layout.kind, LayoutKind::Generator { .. })),
            holds,
            places_of,
            children,
            manifest,
        };
        tables.stores_generators = tables.has_generators && tables.can_store_iterators();
        Ok(tables)
    }

    fn can_store_iterators(&self) -> bool {
        let is_iterator =
            |kind: &LayoutKind| matches!(kind, LayoutKind::Generator { .. } | LayoutKind::Iterator(_));
        let holders = self.manifest.layouts.iter().filter(|layout| !is_iterator(&layout.kind));
        let places = self.manifest.places.iter().map(|place| place.slot.repr);
        let stored =
            self.layouts_in(holders.flat_map(|layout| reprs_in(&layout.kind)).chain(places).collect());
        stored.into_iter().any(|layout| is_iterator(&self.layout(layout).kind))
    }

    pub(crate) fn size_of(&self, repr: ReprId) -> usize {
        self.manifest.reprs[repr.index()].size as usize
    }

    /// How much of `fz_places` is in use.
    pub(crate) fn places_size(&self) -> usize {
        let ends = self
            .manifest
            .places
            .iter()
            .map(|place| place.slot.offset as usize + self.size_of(place.slot.repr));
        ends.max().unwrap_or(0).next_multiple_of(8)
    }

    pub(crate) fn form(&self, repr: ReprId) -> &Form {
        &self.manifest.reprs[repr.index()].form
    }

    pub(crate) fn size(&self, repr: ReprId) -> usize {
        self.manifest.reprs[repr.index()].size as usize
    }

    /// How many bytes these slots span.
    pub(crate) fn extent(&self, slots: &[Slot]) -> usize {
        slots.iter().map(|slot| slot.offset as usize + self.size(slot.repr)).max().unwrap_or(0)
    }

    pub(crate) fn layout(&self, layout: LayoutId) -> &Layout {
        &self.manifest.layouts[layout.index()]
    }

    pub(crate) fn holds(&self, repr: ReprId) -> Holds {
        self.holds[repr.index()]
    }

    /// The layouts that an object of this one can point at.
    pub(crate) fn layouts_held_by(&self, layout: LayoutId) -> Vec<LayoutId> {
        self.layouts_in(reprs_in(&self.layout(layout).kind))
    }

    fn layouts_in(&self, mut pending: Vec<ReprId>) -> Vec<LayoutId> {
        let mut found = Vec::new();
        while let Some(repr) = pending.pop() {
            match self.form(repr) {
                Form::Pointer { layouts, .. } => found.extend(layouts),
                Form::Struct(_, fields) => pending.extend(fields.iter().map(|field| field.repr)),
                Form::Tagged { arms, .. } => pending.extend(arms),
                _ => {}
            }
        }
        found
    }
}

/// The symbol that a place belongs to, and the place's name if it has one.
pub(crate) fn place_key(place: &Place) -> (SymbolId, &str) {
    match place {
        Place::Global(owner, name)
        | Place::ClassAttribute(owner, name)
        | Place::Module(owner, name)
        | Place::KeywordDefault(owner, name) => (*owner, name),
        Place::Default(owner, _) | Place::DefiningClass(owner) => (*owner, ""),
    }
}

fn holds_of(reprs: &[Repr], repr: ReprId) -> Holds {
    let either = |so_far: Holds, part: ReprId| {
        let part = holds_of(reprs, part);
        Holds { native: so_far.native || part.native, python: so_far.python || part.python }
    };
    match &reprs[repr.index()].form {
        Form::Numpy(frazil_abi::NumpyType::Array(_))
        | Form::Big
        | Form::Str
        | Form::Bytes
        | Form::Buffer(_)
        | Form::Inert(_)
        | Form::Object => Holds { native: false, python: true },
        Form::Pointer { .. } => Holds { native: true, python: false },
        Form::Struct(_, fields) => fields.iter().map(|field| field.repr).fold(Holds::default(), either),
        Form::Tagged { arms, .. } => arms.iter().copied().fold(Holds::default(), either),
        _ => Holds::default(),
    }
}

fn reprs_in(kind: &LayoutKind) -> Vec<ReprId> {
    match kind {
        LayoutKind::Free => Vec::new(),
        LayoutKind::List { item, .. } | LayoutKind::Tuple { item, .. } | LayoutKind::Deque { item, .. } => {
            vec![*item]
        }
        LayoutKind::Dict { class, key, value, .. } => {
            [key.repr, value.repr].into_iter().chain(class.map(|(_, factory)| factory.repr)).collect()
        }
        LayoutKind::Set { key: slot, .. }
        | LayoutKind::Cell(slot)
        | LayoutKind::Iterator(slot)
        | LayoutKind::Generator { state: slot, .. } => vec![slot.repr],
        LayoutKind::Instance { fields, .. } => fields.iter().map(|field| field.slot.repr).collect(),
        LayoutKind::Closure { cells, defaults, keyword_defaults, annotations, attributes, .. } => {
            let named = keyword_defaults.iter().chain(annotations).chain(attributes).map(|(_, slot)| slot);
            cells.iter().chain(defaults).chain(named).map(|slot| slot.repr).collect()
        }
    }
}

fn attributes_of(layout: &Layout) -> InstanceAttributes {
    let LayoutKind::Instance { fields, absent, .. } = &layout.kind else {
        return InstanceAttributes::default();
    };
    InstanceAttributes {
        fields: fields
            .iter()
            .map(|field| (&*field.name != ORIGINAL).then(|| Attribute::new(&field.name)))
            .collect(),
        absent: absent.iter().map(|name| Attribute::new(name)).collect(),
    }
}

fn slots_of_exit(exit: &Exit) -> Vec<Slot> {
    let of_frame = |frame: &Frame| match frame {
        Frame::Python { registers, generator, .. } => {
            registers.iter().map(|&(_, slot)| slot).chain(*generator).collect()
        }
        Frame::Constructor(instance) => vec![*instance],
    };
    match exit {
        Exit::Frames(frames) => frames.iter().flat_map(of_frame).collect(),
        Exit::Returned(slot) => vec![*slot],
        Exit::LoopEnded { registers, .. } => registers.iter().map(|&(_, slot)| slot).collect(),
    }
}

pub(crate) fn constant(constant: &Const) -> PyResult<Owned> {
    Ok(match constant {
        Const::None => Object::none().owned(),
        Const::Bool(value) => PyBool::new(py(), *value).to_owned().into_any(),
        Const::Int(value) => cpython::new_int(*value)?,
        Const::BigInt(digits) => {
            let int = py().get_type::<PyInt>().call1((&**digits,))?;
            Big::read(Object::of(&int)).owner().expect("it does not fit 64 bits").assume_owned()
        }
        Const::Float(bits) => cpython::new_float(f64::from_bits(*bits))?,
        // CPython interns the literals that look like names, and `is` can tell.
        Const::Str(text) if text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') => {
            cpython::intern(text)
        }
        Const::Str(text) => PyString::new(py(), text).into_any(),
        Const::Bytes(bytes) => PyBytes::new(py(), bytes).into_any(),
        Const::Other(expression) => {
            py().eval(&CString::new(&**expression)?, Some(&PyDict::new(py())), None)?
        }
    })
}
