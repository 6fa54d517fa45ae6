//! Copies values in: chooses the arm that an object fits, and fills it.

use frazil_abi::{Form, LayoutId, LayoutKind, NumpyType, ReprId, Slot, StructKind, SymbolId, Unit};
use rustc_hash::FxHashMap;

use super::Session;
use super::bindings::Suits;
use crate::Misfit;
use crate::callbacks::with_callbacks_to;
use crate::cpython::{BODY, Object, Owned, py};
use crate::memory::{self, Address};
use crate::outcome::Fit;
use crate::tables::Tables;
use crate::values::{Big, Text};
use crate::view::structs::{INNER_HOLDERS, iterator_parts};
use crate::view::{Kind, classify, scalar_of};

/// Objects that lie deeper than this wait in a queue, so that a long chain does not use up the C stack.
pub(super) const DEEPEST_RECURSION: u32 = 24;
/// Any more short strings of one copy would only push each other out of the table that remembers their objects.
const MOST_REMEMBERED_STRINGS: usize = 1 << 16;

/// Who else may hold the object that is being read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Shared,
    /// It is the result of a call out, or lies in a container that only that result holds. If it has no other
    /// reference, nothing will ever ask for the original again.
    Result,
    /// It is a loop's iterator, which may be taken apart if it has no more references than this.
    Iterator {
        holders: isize,
    },
}

impl Origin {
    /// That of the parts of an object which has this origin.
    fn within(self, object: Object) -> Self {
        if self == Self::Result && object.references() == 1 { Self::Result } else { Self::Shared }
    }
}

#[derive(Default)]
pub(super) struct Reading {
    depth: u32,
    strings: usize,
    queued: Vec<(Address, Object, Origin)>,
    /// Dicts and sets are hashed last, when the tuples among their keys are complete.
    pub(super) unhashed: Vec<Address>,
    /// The tables of linked sets as they were before a call out, by original.
    pub(super) set_stamps: FxHashMap<Object, u64>,
    /// Whether reading again has found a difference.
    pub(super) has_changed: bool,
}

/// The arms that a value may take, and where to note which one it does.
#[derive(Clone, Copy)]
struct Target<'a> {
    arms: &'a [ReprId],
    tag: Option<Address>,
    at: Address,
}

impl<'a> Target<'a> {
    fn new(tables: &'a Tables, repr: &'a ReprId, at: Address) -> Self {
        match tables.form(*repr) {
            Form::Tagged { tag_offset, arms } => Self { arms, tag: Some(at.plus(*tag_offset as usize)), at },
            _ => Self { arms: std::slice::from_ref(repr), tag: None, at },
        }
    }

    /// The tag is set before the payload, so that a failure leaves a value that can be released.
    fn take(self, arm: usize) -> Address {
        if let Some(tag) = self.tag {
            tag.set(arm as u64);
        }
        self.at
    }
}

impl Session {
    /// Fills zeroed memory. [`Self::finish_reading`] must follow.
    #[inline]
    pub(super) fn read(&mut self, repr: ReprId, value: Option<Object>, at: Address, origin: Origin) -> Fit {
        match (self.tables.form(repr), value) {
            (Form::Float, Some(object)) if object.is_float() && !object.float_value().is_nan() => {
                at.set(object.float_value())
            }
            (Form::Int, Some(object))
                if object.is_int()
                    && let Some(value) = object.int_value() =>
            {
                at.set(value)
            }
            (Form::Str, Some(object)) if object.is_str() => at.set(self.read_text(object, origin)),
            _ => return self.read_any(repr, value, at, origin),
        }
        Ok(())
    }

    /// Makes a slot that holds a value agree with CPython again.
    pub(super) fn refresh(&mut self, repr: ReprId, value: Option<Object>, at: Address) -> Fit {
        if self.is_same(repr, at, value) {
            return Ok(());
        }
        self.reading.has_changed = true;
        let size = self.tables.size(repr);
        let mut space = memory::scratch(size);
        let new = Address::of(space.as_mut_ptr());
        let fit = self.read(repr, value, new, Origin::Shared);
        self.release(repr, if fit.is_ok() { at } else { new });
        fit.map(|()| at.copy_from(new, size))
    }

    pub(super) fn finish_reading(&mut self) -> Fit {
        self.finish_reading_with(Self::load_more_places)
    }

    /// `read_more` says whether it has found anything more to read.
    pub(super) fn finish_reading_with(
        &mut self,
        read_more: fn(&mut Self) -> Result<bool, Box<Misfit>>,
    ) -> Fit {
        loop {
            if let Some((native, original, origin)) = self.reading.queued.pop() {
                self.read_contents(native, original, origin).map_err(|mut misfit| {
                    misfit.is_trail_broken = true;
                    misfit
                })?;
            } else if !read_more(self)? {
                break;
            }
        }
        self.reading.strings = 0;
        if self.reading.unhashed.is_empty() { Ok(()) } else { self.hash_tables() }
    }

    fn hash_tables(&mut self) -> Fit {
        let key_hash = self.exports.key_hash.expect("a region with tables exports their hash");
        let (tables, mut unhashed, mut hashed) =
            (self.tables, std::mem::take(&mut self.reading.unhashed), Some(()));
        // A key's `__hash__` may look into a table, which it more likely holds than is held by.
        unhashed.reverse();
        // Those methods allocate.
        with_callbacks_to(self, || {
            hashed = unhashed.into_iter().try_for_each(|table| {
                let hash_key = |key| Some(key_hash(table.layout().0, key)).filter(|&hash| hash != -1);
                match tables.layout(table.layout()).kind {
                    LayoutKind::Dict { stride, .. } => table.dict().build_index(stride, hash_key),
                    LayoutKind::Set { stride, .. } => table.set_table().rehash(stride, hash_key),
                    _ => unreachable!("only dicts and sets are hashed"),
                }
            });
        });
        hashed.ok_or_else(|| Misfit::because("a key cannot be hashed natively"))
    }

    pub(super) fn abandon_reading(&mut self) {
        (self.reading.depth, self.reading.strings) = (0, 0);
        self.reading.queued.clear();
        self.reading.unhashed.clear();
        self.reading.set_stamps.clear();
    }

    fn read_any(&mut self, repr: ReprId, value: Option<Object>, at: Address, origin: Origin) -> Fit {
        let target = Target::new(self.tables, &repr, at);
        let fitted = match value {
            None => self.find(target, |form| matches!(form, Form::Unit(Unit::Absent))).is_some(),
            Some(object) if object.is_int() => self.read_int(target, object),
            Some(object) if object.is_float() => self.read_float(target, object)?,
            Some(object) if object.is_str() => self
                .find(target, |form| matches!(form, Form::Str))
                .map(|at| at.set(self.read_text(object, origin)))
                .is_some(),
            Some(object) if object.is_none() => self
                .find(target, |form| {
                    matches!(form, Form::Unit(Unit::None) | Form::Pointer { nullable: true, .. })
                })
                .is_some(),
            Some(object) if object.is_bool() => self
                .find(target, |form| matches!(form, Form::Bool))
                .map(|at| at.set(object.int_value() == Some(1)))
                .is_some(),
            Some(object) if object.is_complex() => self
                .find(target, |form| matches!(form, Form::Struct(StructKind::Complex, _)))
                .map(|at| at.copy_from(object.address().plus(BODY), 16))
                .is_some(),
            Some(object) if object.is_tuple() => self.read_tuple(target, object, origin)?,
            Some(object) if self.read_named_tuple(target, object)? => true,
            Some(object) => {
                self.read_linked(target, object)?
                    || self.read_symbol(target, object)?
                    || self.read_by_kind(target, object, origin)?
            }
        };
        if fitted { Ok(()) } else { Err(self.misfit(target, value)) }
    }

    fn read_text(&mut self, string: Object, origin: Origin) -> Text {
        self.reading.strings += 1;
        Text::read(string, origin != Origin::Result && self.reading.strings <= MOST_REMEMBERED_STRINGS)
    }

    /// Takes the first arm that passes the test.
    fn find(&self, target: Target, test: impl Fn(&Form) -> bool) -> Option<Address> {
        target.arms.iter().position(|&arm| test(self.tables.form(arm))).map(|arm| target.take(arm))
    }

    fn forms<'a>(&self, target: Target<'a>) -> impl Iterator<Item = (usize, &'static Form)> + use<'a> {
        let tables = self.tables;
        target.arms.iter().map(move |&arm| tables.form(arm)).enumerate()
    }

    fn layouts<'a>(
        &self,
        target: Target<'a>,
    ) -> impl Iterator<Item = (usize, LayoutId, &'static LayoutKind)> + use<'a> {
        let tables = self.tables;
        self.forms(target).flat_map(move |(arm, form)| {
            let layouts = if let Form::Pointer { layouts, .. } = form { &layouts[..] } else { &[] };
            layouts.iter().map(move |&layout| (arm, layout, &tables.layout(layout).kind))
        })
    }

    #[cold]
    fn misfit(&self, target: Target, value: Option<Object>) -> Box<Misfit> {
        let is_watched = value.is_some_and(|object| matches!(classify(object), Kind::Watched));
        let mut misfit = Misfit::because(match value {
            None => "it is not set".to_owned(),
            Some(object) if is_watched => format!(
                "an object of type `{}` has a finalizer or a weak reference",
                object.class().class_name()
            ),
            Some(object) => format!(
                "this object of type `{}` is not what the compiled code expects",
                object.class().class_name()
            ),
        });
        misfit.is_watched = is_watched;
        misfit.scalar = scalar_of(value);
        misfit.large_int_among_floats = value.is_some_and(Object::is_int)
            && self.forms(target).any(|(_, form)| matches!(form, Form::IntAsFloat));
        misfit
    }

    fn read_int(&self, target: Target, object: Object) -> bool {
        let small = object.int_value();
        if let Some(value) = small
            && let Some(at) = self.find(target, |form| matches!(form, Form::Int))
        {
            at.set(value);
        } else if let Some(value) = small.filter(|value| value.unsigned_abs() < 1 << 53)
            && let Some(at) = self.find(target, |form| matches!(form, Form::IntAsFloat))
        {
            at.set(value as f64);
        } else if let Some(at) = self.find(target, |form| matches!(form, Form::Big)) {
            at.set(Big::read(object));
        } else if let Some(value) = object.wide_value()
            && let Some(at) = self.find(target, |form| matches!(form, Form::Wide))
        {
            at.set(value);
        } else {
            return false;
        }
        true
    }

    fn read_float(&mut self, target: Target, object: Object) -> Fit<bool> {
        if object.float_value().is_nan()
            && Object::of(self.nan.get_or_insert_with(|| object.owned())) != object
            && self.tables.manifest.compares_float_identity
        {
            return Err(Misfit::because("a container could tell two NaN objects apart"));
        }
        Ok(self
            .find(target, |form| matches!(form, Form::Float))
            .map(|at| at.set(object.float_value()))
            .is_some())
    }

    fn read_reference(&self, target: Target, object: Object, wanted: &Form) -> bool {
        self.find(target, |form| form == wanted).map(|at| at.set(Object::leak(object.owned()))).is_some()
    }

    fn read_numpy(&self, target: Target, object: Object) -> bool {
        let suitable = |(arm, form): (usize, &Form)| match *form {
            Form::Numpy(ty) if crate::numpy::suits(ty, object) => Some((arm, ty)),
            _ => None,
        };
        let Some((arm, ty)) = self.forms(target).find_map(suitable) else { return false };
        match ty {
            NumpyType::Array(_) => target.take(arm).set(Object::leak(object.owned())),
            NumpyType::Scalar(dtype) => {
                target.take(arm).copy_from(crate::numpy::scalar_address(object), dtype.size() as usize)
            }
        }
        true
    }

    fn read_fields(
        &mut self,
        fields: &[Slot],
        at: Address,
        parts: impl IntoIterator<Item = (Option<Object>, Origin)>,
    ) -> Fit<bool> {
        fields
            .iter()
            .zip(parts)
            .try_for_each(|(&field, (part, origin))| self.read(field.repr, part, at.slot(field), origin))
            .map(|()| true)
    }

    fn read_tuple(&mut self, target: Target, tuple: Object, origin: Origin) -> Fit<bool> {
        for (arm, form) in self.forms(target) {
            if let Form::Struct(StructKind::Tuple, fields) = form
                && fields.len() == tuple.length()
            {
                let origin = origin.within(tuple);
                return self.read_fields(
                    fields,
                    target.take(arm),
                    tuple.items().map(|item| (Some(item), origin)),
                );
            }
        }
        let Some((arm, layout, _)) =
            self.layouts(target).find(|(.., kind)| matches!(kind, LayoutKind::Tuple { .. }))
        else {
            return Ok(false);
        };
        match self.links.native_of(tuple, layout) {
            Some(native) => Ok(point(target.take(arm), native)),
            None => self.read_new(target.take(arm), layout, tuple, origin),
        }
    }

    /// A short way for a class that has been met before: the usual one makes a plain tuple of its items.
    fn read_named_tuple(&mut self, target: Target, object: Object) -> Fit<bool> {
        for (arm, form) in self.forms(target) {
            if let Form::Struct(StructKind::Derived, parts) = form
                && let &Form::Unit(Unit::Symbol(class)) = self.tables.form(parts[0].repr)
                && let Form::Struct(StructKind::Tuple, fields) = self.tables.form(parts[1].repr)
                && self.bindings.is_bound_to(class, object.class())
                && fields.len() == object.length()
                && !object.has_weak_references()
            {
                let items = object.items().map(|item| (Some(item), Origin::Shared));
                return self.read_fields(fields, target.take(arm).slot(parts[1]), items);
            }
        }
        Ok(false)
    }

    fn read_linked(&mut self, target: Target, object: Object) -> Fit<bool> {
        // A link holds a count, and so does whatever has led here.
        let linked = (object.references() > 1).then(|| self.links.mutable_copy_of(object));
        let Some(native) = linked.flatten() else { return Ok(false) };
        if let Some((arm, ..)) = self.layouts(target).find(|&(_, layout, _)| layout == native.layout()) {
            return Ok(point(target.take(arm), native));
        }
        if object.is_cell()
            && self.forms(target).any(|(_, form)| matches!(form, Form::Struct(StructKind::FixedCell, _)))
            && !self.tables.layout(native.layout()).written
        {
            return Ok(false);
        }
        let mut misfit = Misfit::because(format!(
            "one `{}` is reached in two ways that were compiled with different types",
            object.class().class_name()
        ));
        misfit.is_trail_broken = true;
        Err(misfit)
    }

    fn read_symbol(&mut self, target: Target, object: Object) -> Fit<bool> {
        let mut best: Option<(Suits, usize, SymbolId)> = None;
        for (arm, form) in self.forms(target) {
            match *form {
                Form::Unit(Unit::Exhausted) if object == Object::of(&frazil_sources::exhausted(py())) => {
                    target.take(arm);
                    return Ok(true);
                }
                Form::Unit(Unit::Symbol(symbol))
                    if best.is_none_or(|(suits, ..)| suits != Suits::AsBefore) =>
                {
                    let candidate = self.bindings.suits(symbol, object).map(|suits| (suits, arm, symbol));
                    best = best.into_iter().chain(candidate).min();
                }
                _ => {}
            }
        }
        let Some((_, arm, symbol)) = best else { return Ok(false) };
        target.take(arm);
        self.bindings.meet(symbol, object).map(|()| true)
    }

    fn read_by_kind(&mut self, target: Target, object: Object, origin: Origin) -> Fit<bool> {
        if let Origin::Iterator { holders } = origin
            && object.references() <= holders
            && let Some(((kind, parts), inner)) = iterator_parts(object)
        {
            return self.read_iterator(target, &kind, &parts, inner);
        }
        let kind = classify(object);
        match &kind {
            Kind::Bytes => return Ok(self.read_reference(target, object, &Form::Bytes)),
            Kind::Buffer(buffer) => return Ok(self.read_reference(target, object, &Form::Buffer(*buffer))),
            Kind::Inert(inert) => {
                return Ok(self.read_reference(target, object, &Form::Inert(inert.clone())));
            }
            Kind::Numpy(_) => return Ok(self.read_numpy(target, object)),
            Kind::Object => return Ok(self.read_reference(target, object, &Form::Object)),
            Kind::Struct(kind, parts) => {
                // A method that native code bound itself may be one that its name would also find.
                let as_bound = || [BODY, BODY + 8].map(|offset| object.member(offset));
                return Ok(self.read_struct(
                    target,
                    kind,
                    &parts.iter().map(|part| Some(Object::of(part))).collect::<Vec<_>>(),
                )? || object.is_method()
                    && self.read_struct(target, &StructKind::Bound, &as_bound())?);
            }
            _ => {}
        }
        let mut best = None;
        for (arm, layout, layout_kind) in self.layouts(target) {
            let suits = match (&kind, layout_kind) {
                (Kind::List, LayoutKind::List { class: None, .. }) => {
                    object.is_list().then_some(Suits::AsBefore)
                }
                (Kind::Dict, LayoutKind::Dict { class: None, .. }) => {
                    object.is_dict().then_some(Suits::AsBefore)
                }
                (Kind::Set, LayoutKind::Set { is_frozen: false, .. })
                | (Kind::FrozenSet, LayoutKind::Set { is_frozen: true, .. })
                | (Kind::Deque, LayoutKind::Deque { .. })
                | (Kind::Cell, LayoutKind::Cell(_)) => Some(Suits::AsBefore),
                (Kind::Bare, _) if self.bindings.is_taken(object) => None,
                (Kind::List, &LayoutKind::List { class: Some(class), .. })
                | (Kind::Dict, &LayoutKind::Dict { class: Some((class, _)), .. })
                | (Kind::Instance | Kind::Bare, &LayoutKind::Instance { class, .. }) => {
                    self.bindings.suits(class, object.class())
                }
                (Kind::Closure, &LayoutKind::Closure { code, .. }) => self.bindings.suits_code(code, object),
                _ => None,
            };
            best = best.into_iter().chain(suits.map(|suits| (suits, arm, layout))).min();
            if suits == Some(Suits::AsBefore) {
                break;
            }
        }
        match best {
            Some((_, arm, layout)) => self.read_new(target.take(arm), layout, object, origin),
            None => Ok(object.is_cell()
                && self.read_struct(target, &StructKind::FixedCell, &[object.cell_contents()])?),
        }
    }

    fn read_struct(&mut self, target: Target, wanted: &StructKind, parts: &[Option<Object>]) -> Fit<bool> {
        for (arm, form) in self.forms(target) {
            let Form::Struct(kind, fields) = form else { continue };
            if kind != wanted || fields.len() != parts.len() {
                continue;
            }
            if kind.is_told_apart_by_first_field() && !self.could_be(fields[0].repr, parts[0]) {
                continue;
            }
            if let (StructKind::Cached, &[.., slot], &[_, Some(table), Some(bound), Some(wrapper)]) =
                (kind, &fields[..], parts)
            {
                target.take(arm).slot(slot).set(Object::leak(wrapper.owned()));
                if !bound.is_none() {
                    self.bounded_caches.insert(table, wrapper.owned());
                }
                return self.read_fields(
                    fields,
                    target.at,
                    parts[..3].iter().map(|&part| (part, Origin::Shared)),
                );
            }
            return self.read_fields(
                fields,
                target.take(arm),
                parts.iter().map(|&part| (part, Origin::Shared)),
            );
        }
        Ok(false)
    }

    /// A first look at a function or a class.
    fn could_be(&mut self, repr: ReprId, value: Option<Object>) -> bool {
        let (tables, Some(value)) = (self.tables, value) else { return false };
        match tables.form(repr) {
            Form::Unit(Unit::Symbol(symbol)) => self.bindings.suits(*symbol, value).is_some(),
            Form::Pointer { layouts, .. } => layouts.iter().any(|&layout| match tables.layout(layout).kind {
                LayoutKind::Closure { code, .. } => {
                    value.is_function() && self.bindings.suits_code(code, value).is_some()
                }
                _ => !value.is_function(),
            }),
            _ => true,
        }
    }

    /// The first `inner` parts are iterators too.
    fn read_iterator(
        &mut self,
        target: Target,
        wanted: &StructKind,
        parts: &[Owned],
        inner: usize,
    ) -> Fit<bool> {
        for (arm, form) in self.forms(target) {
            if let Form::Struct(kind, fields) = form
                && kind == wanted
                && fields.len() == parts.len()
            {
                let origin = |index| {
                    if index < inner { Origin::Iterator { holders: INNER_HOLDERS } } else { Origin::Shared }
                };
                return self.read_fields(
                    fields,
                    target.take(arm),
                    parts.iter().enumerate().map(|(index, part)| (Some(Object::of(part)), origin(index))),
                );
            }
        }
        let Some((arm, layout, &LayoutKind::Iterator(state))) =
            self.layouts(target).find(|(.., kind)| matches!(kind, LayoutKind::Iterator(_)))
        else {
            return Ok(false);
        };
        let tables = self.tables;
        let native = self.heap.new_object(layout, tables.layout(layout));
        target.take(arm).set(native);
        self.read_iterator(Target::new(tables, &state.repr, native.slot(state)), wanted, parts, inner)
    }

    fn read_new(&mut self, at: Address, layout: LayoutId, original: Object, origin: Origin) -> Fit<bool> {
        let description = self.tables.layout(layout);
        let native = self.heap.new_object(layout, description);
        at.set(native);
        let is_plain_container = matches!(
            description.kind,
            LayoutKind::List { class: None, .. }
                | LayoutKind::Tuple { .. }
                | LayoutKind::Dict { class: None, .. }
                | LayoutKind::Set { .. }
        );
        let origin = if is_plain_container { origin.within(original) } else { Origin::Shared };
        if origin == Origin::Shared {
            self.links.add(native, original.owned());
            self.links.index_originals();
        }
        if self.reading.depth >= DEEPEST_RECURSION {
            self.reading.queued.push((native, original, origin));
            return Ok(true);
        }
        self.reading.depth += 1;
        let fit = self.read_contents(native, original, origin);
        self.reading.depth -= 1;
        fit.map(|()| true)
    }
}

fn point(at: Address, native: Address) -> bool {
    native.head().retain();
    at.set(native);
    true
}
