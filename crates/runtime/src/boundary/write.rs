//! Turns native values into objects.
//!
//! A heap object first gets an empty original and a link. [`Session::finish_writing`] then fills the links in
//! order, so neither cycles nor long chains need recursion.

use frazil_abi::{DictPart, Form, LayoutKind, NumpyType, ReprId, Slot, StructKind, Unit};
use frazil_flow::Reg;
use frazil_sources::{GeneratorStart, GeneratorState, Resumption};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyBool, PyComplex, PyDict, PyList, PyRange, PySet, PySlice, PySuper, PyTuple};
use rustc_hash::FxHashMap;

use super::Session;
use super::write_tables::PendingTable;
use crate::cpython::{self, Object, Owned, iterators, py};
use crate::memory::Address;
use crate::tables::constant;
use crate::values::{Big, Text};

/// The position of an iterator that has ended.
const SPENT: i64 = 1 << 60;

/// A generator that is waiting for the rest of the heap to be complete.
pub(super) struct PendingGenerator {
    pub(super) state: GeneratorState,
    pub(super) registers: Vec<(Reg, Py<PyAny>)>,
    pub(super) inner_frames: Vec<Resumption>,
}

enum PendingSeek {
    Dict { given: usize, length: i64, left: i64 },
    Set { position: i64, length: i64 },
}

#[derive(Default)]
pub(super) struct Writing {
    /// The links before this one have complete originals.
    pub(super) filled: usize,
    /// How many more levels of lists and dicts may be handed over with no link. It is zero until a run's last writing.
    pub(super) unlinked_levels: u32,
    pub(super) is_throw_away: bool,
    pub(super) tables: Vec<PendingTable>,
    seeks: Vec<(Owned, PendingSeek)>,
    /// What to call once every container has been filled.
    starts: Vec<Owned>,
    pub(super) generators: Vec<PendingGenerator>,
    /// Where the generators whose frames have been saved are to carry on.
    pub(super) running: FxHashMap<Address, GeneratorStart>,
    /// The generators that have been made and not yet filled.
    pub(super) generator_states: FxHashMap<Address, GeneratorState>,
}

impl Session {
    /// Must precede the writing of any value.
    pub(super) fn start_writing(&mut self) {
        self.writing.filled = self.links.len();
    }

    /// Brings the places and the originals that existed at [`Self::start_writing`] up to date.
    pub(super) fn write_back(&mut self) -> PyResult<()> {
        for index in 0..self.writing.filled {
            let (native, original) = self.links.get(index);
            if self.tables.layout(native.layout()).written && !self.exposure.objects.contains(&native) {
                self.write_contents(native, original, false)?;
            }
        }
        self.write_places()
    }

    pub(super) fn finish_writing(&mut self) -> PyResult<()> {
        while self.writing.filled < self.links.len() {
            let (native, original) = self.links.get(self.writing.filled);
            self.writing.filled += 1;
            self.write_contents(native, original, true)?;
        }
        if !self.writing.tables.is_empty() {
            let mut tables = std::mem::take(&mut self.writing.tables);
            tables.sort_by_key(|table| !table.needs_no_hashing());
            tables.into_iter().try_for_each(|table| self.finish_table(table))?;
        }
        while let Some((iterator, seek)) = self.writing.seeks.pop() {
            match seek {
                PendingSeek::Dict { given, length, left } => {
                    iterators::seek_dict(Object::of(&iterator), given, length, left)
                }
                PendingSeek::Set { position, length } => {
                    iterators::seek_set(Object::of(&iterator), position, length)
                }
            }
        }
        while let Some(start) = self.writing.starts.pop() {
            start.call0()?;
        }
        while let Some(PendingGenerator { state, registers, inner_frames }) = self.writing.generators.pop() {
            state.fill(py(), registers, inner_frames)?;
        }
        Ok(())
    }

    pub(super) fn abandon_writing(&mut self) {
        let writing = &mut self.writing;
        writing.unlinked_levels = 0;
        writing.tables.clear();
        writing.seeks.clear();
        writing.starts.clear();
        writing.generators.clear();
        writing.running.clear();
        writing.generator_states.clear();
    }

    pub(super) fn write(&mut self, repr: ReprId, at: Address) -> PyResult<Owned> {
        self.write_or_absent(repr, at)?.ok_or_else(|| {
            PyRuntimeError::new_err("frazil has met an unbound value where there must be an object")
        })
    }

    pub(super) fn write_or_absent(&mut self, repr: ReprId, at: Address) -> PyResult<Option<Owned>> {
        let form = self.tables.active_form(repr, at);
        if let Some(original) = self.original_value(repr, form, at) {
            return Ok(Some(original));
        }
        Ok(Some(match form {
            Form::Never | Form::Unit(Unit::Absent) => return Ok(None),
            Form::Tagged { .. } => unreachable!("an arm is not tagged"),
            Form::Unit(Unit::None) => Object::none().owned(),
            Form::Unit(Unit::Exhausted) => frazil_sources::exhausted(py()),
            Form::Unit(Unit::Symbol(symbol)) => self.bindings.value(*symbol)?,
            Form::Bool => PyBool::new(py(), at.get::<u8>() != 0).to_owned().into_any(),
            Form::Int => cpython::new_int(at.get())?,
            Form::IntAsFloat => cpython::new_int(at.get::<f64>() as i64)?,
            Form::Wide => at.get::<i128>().into_pyobject(py())?.into_any(),
            Form::Big => at.get::<Big>().to_object(),
            Form::Float => self.write_float(at.get())?,
            Form::Str => self.write_text(at.get()),
            Form::Numpy(NumpyType::Scalar(dtype)) => crate::numpy::new_scalar(*dtype, at)?,
            Form::Numpy(NumpyType::Array(_))
            | Form::Bytes
            | Form::Buffer(_)
            | Form::Inert(_)
            | Form::Object => at.get::<Object>().owned(),
            Form::Struct(StructKind::Tuple, fields) => self.write_tuple(fields, at)?,
            Form::Struct(kind, fields) => {
                // An iterator looks at its container again, and a named tuple's items are written for each holder.
                let levels = std::mem::take(&mut self.writing.unlinked_levels);
                let written = self.write_struct(kind, fields, at);
                self.writing.unlinked_levels = levels;
                written?
            }
            Form::Pointer { .. } => match at.get() {
                Address::NULL => Object::none().owned(),
                native => self.write_object(native)?,
            },
        }))
    }

    /// A string that equals a literal goes back as the object that CPython has for it.
    fn write_text(&self, text: Text) -> Owned {
        if self.writing.is_throw_away {
            return self.write_passing_text(text);
        }
        self.tables.short_literals.get(&text).map_or_else(|| text.to_object(), |literal| literal.owned())
    }

    /// The same, for a string that is unlikely to be kept.
    pub(super) fn write_passing_text(&self, text: Text) -> Owned {
        self.tables.short_literals.get(&text).map_or_else(|| text.to_temporary(), |literal| literal.owned())
    }

    fn write_float(&mut self, value: f64) -> PyResult<Owned> {
        if !value.is_nan() {
            return cpython::new_float(value);
        }
        match &self.nan {
            Some(nan) if Object::of(nan).float_value().to_bits() == value.to_bits() => Ok(nan.clone()),
            Some(_) => cpython::new_float(value),
            None => Ok(self.nan.insert(cpython::new_float(value)?).clone()),
        }
    }

    pub(super) fn write_tuple(&mut self, fields: &[Slot], at: Address) -> PyResult<Owned> {
        let tuple = cpython::new_tuple(fields.len())?;
        for (index, &field) in fields.iter().enumerate() {
            cpython::exchange(
                Object::of(&tuple).item_address(index),
                Some(self.write(field.repr, at.slot(field))?),
            );
        }
        Ok(tuple)
    }

    fn write_struct(&mut self, kind: &StructKind, fields: &[Slot], at: Address) -> PyResult<Owned> {
        match kind {
            StructKind::Cached => return self.write(fields[3].repr, at.slot(fields[3])),
            StructKind::Derived if !matches!(self.tables.form(fields[1].repr), Form::Int) => {
                let class = self.write(fields[0].repr, at.slot(fields[0]))?;
                return self.write_derived_tuple(&class, fields[1], at);
            }
            StructKind::Complex => {
                return Ok(PyComplex::from_doubles(py(), at.get(), at.plus(8).get()).into_any());
            }
            StructKind::FixedCell => {
                return cpython::new_cell(
                    self.write_or_absent(fields[0].repr, at.slot(fields[0]))?.as_ref().map(Object::of),
                );
            }
            _ => {}
        }
        let parts = fields
            .iter()
            .map(|&field| self.write(field.repr, at.slot(field)))
            .collect::<PyResult<Vec<_>>>()?;
        let construct = |class: Owned| Object::of(&class).call(&parts);
        let built_in = |name: &str| py().import("builtins")?.getattr(name);
        match kind {
            StructKind::Keywords(names) => {
                let dict = PyDict::new(py());
                names
                    .iter()
                    .zip(parts)
                    .try_for_each(|(name, value)| dict.set_item(cpython::intern(name), value))?;
                Ok(dict.into_any())
            }
            StructKind::Range => construct(py().get_type::<PyRange>().into_any()),
            StructKind::Slice => construct(py().get_type::<PySlice>().into_any()),
            StructKind::Super => construct(py().get_type::<PySuper>().into_any()),
            StructKind::Property => construct(built_in("property")?),
            StructKind::CachedProperty(name) => {
                let property = construct(py().import("functools")?.getattr("cached_property")?)?;
                property.setattr("attrname", &**name).map(|()| property)
            }
            StructKind::StaticMethod => construct(built_in("staticmethod")?),
            StructKind::ClassMethod => construct(built_in("classmethod")?),
            StructKind::Method(name) => self.method_as_assumed(&parts[0], name),
            StructKind::Bound => Object::of(&parts[0]).bind_to(Object::of(&parts[1])),
            StructKind::DictView(part) => dict_view(&parts[0], *part),
            StructKind::Derived => parts[0].getattr("_value2member_map_")?.get_item(&parts[1]),
            StructKind::TupleField(index) => {
                py().import("_collections")?.call_method1("_tuplegetter", (index, ""))
            }
            StructKind::ItemGetter(keys) => {
                let keys = keys.iter().map(constant).collect::<PyResult<Vec<_>>>()?;
                Object::of(&py().import("operator")?.getattr("itemgetter")?)
                    .call(&[&keys[..], &parts[..]].concat())
            }
            StructKind::AttributeGetter(names) => {
                let names: Vec<_> = names.iter().map(|name| cpython::intern(name)).collect();
                Object::of(&py().import("operator")?.getattr("attrgetter")?).call(&names)
            }
            StructKind::Partial(names) => {
                let (positional, values) = parts.split_at(parts.len() - names.len());
                let keywords = names.iter().map(|name| &**name).zip(values).into_py_dict(py())?;
                py().import("functools")?.call_method(
                    "partial",
                    PyTuple::new(py(), positional)?,
                    Some(&keywords),
                )
            }
            StructKind::OrderedIterator(_) | StructKind::DequeIterator => {
                self.write_watchful_iterator(kind, &parts, at.slot(fields[0]).get())
            }
            _ => self.write_iterator(kind, parts, fields.first().map(|&field| at.slot(field))),
        }
    }

    /// A tuple on the heap is not filled until later, so its items are written here.
    fn write_derived_tuple(&mut self, class: &Owned, plain: Slot, base: Address) -> PyResult<Owned> {
        let at = base.slot(plain);
        let items = match self.tables.active_form(plain.repr, at) {
            Form::Pointer { .. } => {
                let tuple: Address = at.get();
                let LayoutKind::Tuple { item, stride } = self.tables.layout(tuple.layout()).kind else {
                    unreachable!("it derives from a tuple")
                };
                let items = (0..tuple.list().length.get())
                    .map(|index| self.write(item, tuple.list().item(index, stride)));
                PyTuple::new(py(), items.collect::<PyResult<Vec<_>>>()?)?.into_any()
            }
            _ => self.write(plain.repr, at)?,
        };
        Object::of(class).instantiate(&[items])
    }

    /// CPython's own iterator would take the filling of its container for a change, so it is made last.
    fn write_watchful_iterator(
        &mut self,
        kind: &StructKind,
        parts: &[Owned],
        native: Address,
    ) -> PyResult<Owned> {
        let (items, stamp) = match kind {
            StructKind::OrderedIterator(part) => (dict_view(&parts[0], *part)?, native.dict().stamp()),
            _ => (parts[0].clone(), native.deque().changes.get()),
        };
        let has_changed = parts[2].extract::<i64>()? != stamp;
        let (iterator, start) = py()
            .import("frazil._resume")?
            .call_method1("rest_of", (items, &parts[3], has_changed))?
            .extract()?;
        self.writing.starts.push(start);
        Ok(iterator)
    }

    /// `first` is where the native struct has its first field.
    fn write_iterator(
        &mut self,
        kind: &StructKind,
        mut parts: Vec<Owned>,
        first: Option<Address>,
    ) -> PyResult<Owned> {
        let iterate = |iterable: &Owned| iterable.try_iter().map(Bound::into_any);
        let container = || first.expect("the iterator has a container").get::<Address>();
        match kind {
            // One that has ended stays so, whatever becomes of its table.
            StructKind::DictIterator(_) | StructKind::SetIterator if parts[1].extract::<i64>()? >= SPENT => {
                let empty = match kind {
                    StructKind::DictIterator(part) => dict_view(&PyDict::new(py()).into_any(), *part)?,
                    _ => PySet::empty(py())?.into_any(),
                };
                iterate(&empty)
            }
            StructKind::RangeIterator => iterate(&Object::of(&py().get_type::<PyRange>()).call(&parts)?),
            StructKind::Forward | StructKind::Backward => {
                let (is_forward, index) = (*kind == StructKind::Forward, parts[1].extract::<i64>()?);
                let iterator = if is_forward {
                    iterate(&parts[0])?
                } else {
                    iterators::new_reversed(parts.swap_remove(0))?
                };
                let has_ended = is_forward && !(0..SPENT).contains(&index);
                iterators::seek_sequence(Object::of(&iterator), if has_ended { SPENT } else { index });
                if has_ended {
                    // It lets go of its sequence only when it finds the end, and until then hints at a negative length.
                    iterator.try_iter()?.next().transpose()?;
                }
                Ok(iterator)
            }
            StructKind::DictIterator(part) => {
                let LayoutKind::Dict { stride, .. } = self.tables.layout(container().layout()).kind else {
                    unreachable!("it iterates over a dict")
                };
                let given =
                    container().dict().entries_before(parts[1].extract::<i64>()? as usize, stride).count();
                let iterator = iterate(&dict_view(&parts[0], *part)?)?;
                let (length, left) = (parts[2].extract()?, parts[3].extract()?);
                self.writing.seeks.push((iterator.clone(), PendingSeek::Dict { given, length, left }));
                Ok(iterator)
            }
            StructKind::SetIterator => {
                self.write_set_iterator(container(), &parts[0], parts[1].extract()?, parts[2].extract()?)
            }
            StructKind::Enumerate => iterators::new_enumerate(parts[0].clone(), parts[1].clone()),
            StructKind::Zip => iterators::new_zip(parts),
            other => unreachable!("{other:?} is no iterator"),
        }
    }

    fn write_set_iterator(
        &mut self,
        native: Address,
        original: &Owned,
        position: i64,
        length: i64,
    ) -> PyResult<Owned> {
        let LayoutKind::Set { key, stride, .. } = self.tables.layout(native.layout()).kind else {
            unreachable!("it iterates over a set")
        };
        let set = native.set_table();
        // CPython has such keys in other slots, so the only way to give each of them once is a list of the rest.
        if position != 0
            && length == set.length.get()
            && set.entries(0, stride).any(|entry| self.hashes_by_identity(key.repr, entry.slot(key)))
        {
            let rest = PyList::empty(py());
            for entry in set.entries(position as usize, stride) {
                rest.append(self.write(key.repr, entry.slot(key))?)?;
            }
            return Ok(rest.try_iter()?.into_any());
        }
        let iterator = original.try_iter()?.into_any();
        self.writing.seeks.push((iterator.clone(), PendingSeek::Set { position, length }));
        Ok(iterator)
    }

    pub(super) fn hashes_by_identity(&self, repr: ReprId, at: Address) -> bool {
        match self.tables.active_form(repr, at) {
            Form::Struct(StructKind::Derived, fields) => {
                self.hashes_by_identity(fields[1].repr, at.slot(fields[1]))
            }
            Form::Unit(Unit::Symbol(_)) => true,
            Form::Float => at.get::<f64>().is_nan(),
            Form::Struct(_, fields) => {
                fields.iter().any(|&field| self.hashes_by_identity(field.repr, at.slot(field)))
            }
            Form::Pointer { .. } if at.get::<Address>().is_null() => false,
            Form::Pointer { .. } => {
                let object: Address = at.get();
                let kind = &self.tables.layout(object.layout()).kind;
                let &LayoutKind::Tuple { item, stride } = kind else {
                    return !matches!(kind, LayoutKind::Set { .. });
                };
                (0..object.list().length.get())
                    .any(|index| self.hashes_by_identity(item, object.list().item(index, stride)))
            }
            _ => false,
        }
    }
}

/// It passes over any method of a subclass.
fn dict_view(dict: &Owned, part: DictPart) -> PyResult<Owned> {
    let method = match part {
        DictPart::Keys => "keys",
        DictPart::Values => "values",
        DictPart::Items => "items",
    };
    Object::of(dict).class().c_base().owned().call_method1(method, (dict,))
}
