//! Indexing, and the making of lists and tuples.

use frazil_abi::{Buffer, LONGEST_FIXED_TUPLE, StructKind};
use frazil_flow::CompareOp;
use frazil_ir::{Atom, CONTENTS, HeapId, HeapKind, Value, primitives as p};

use super::slices::Selection;
use super::{Builder, Step, Stop};

#[derive(PartialEq)]
enum Subscript {
    Index,
    Slice,
    Foreign,
    Invalid,
}

impl Builder<'_, '_> {
    pub(super) fn is_list(&self, atom: &Atom) -> bool {
        matches!(self.heap_kind(atom), Some(HeapKind::List(_)))
    }

    pub(super) fn is_tuple(&self, atom: &Atom) -> bool {
        atom.is_fixed_tuple() || self.heap_kind(atom) == Some(&HeapKind::Tuple)
    }

    pub(super) fn is_indexable(&self, atom: &Atom) -> bool {
        self.is_list(atom)
            || self.is_tuple(atom)
            || matches!(atom, Atom::Str | Atom::Bytes | Atom::Buffer(_) | Atom::Array(_))
    }

    pub(super) fn tuple(&mut self, items: &[Value]) -> Value {
        if items.len() > LONGEST_FIXED_TUPLE {
            self.new_sequence(HeapKind::Tuple, items)
        } else {
            self.pack(StructKind::Tuple, items)
        }
    }

    pub(super) fn empty_sequence(&mut self, heap: HeapId, capacity: Value) -> Value {
        self.prim_as(&p::LIST_NEW, &[capacity], Atom::Heap(self.cx.lattice.find(heap)).into())
    }

    pub(super) fn new_sequence(&mut self, kind: HeapKind, items: &[Value]) -> Value {
        let heap = self.site(kind);
        let items: Vec<Value> = items.iter().map(|item| self.stored_in(heap, CONTENTS, *item)).collect();
        let capacity = self.int(items.len() as i64);
        let sequence = self.empty_sequence(heap, capacity);
        for item in items {
            self.fill(&p::LIST_PUSH, &[sequence, item]);
        }
        sequence
    }

    /// A list or a tuple as a heap object.
    pub(super) fn on_heap(&mut self, sequence: Value) -> Value {
        if !self.atom(sequence).is_fixed_tuple() {
            return sequence;
        }
        let items = self.parts(sequence);
        self.new_sequence(HeapKind::Tuple, &items)
    }

    /// The heap type for a new sequence of this kind, made of another's items.
    pub(super) fn heap_like(&mut self, kind: HeapKind, source: Value) -> HeapId {
        let source = self.heap_of(source);
        if *self.cx.lattice.kind(source) == kind {
            return source;
        }
        let heap = self.site(kind);
        self.cx.lattice.share_contents(heap, source);
        heap
    }

    /// What slicing, adding or repeating such a sequence gives.
    pub(super) fn plain_kind(&self, sequence: Value) -> HeapKind {
        if self.is_list(&self.atom(sequence)) { HeapKind::List(None) } else { HeapKind::Tuple }
    }

    pub(super) fn is_plain_sequence(&mut self, atom: &Atom) -> bool {
        (self.is_list(atom) || self.is_tuple(atom))
            && !self.overrides(atom, "__iter__")
            && !self.overrides(atom, "__len__")
    }

    /// `list(items)` or `tuple(items)`.
    pub(super) fn copy_sequence(&mut self, items: Value, kind: HeapKind) -> Step {
        let items = self.as_plain(items, &["__iter__", "__len__"])?;
        self.dispatch(items, &mut |b, items| match (b.atom(items), &kind) {
            (atom, HeapKind::Tuple) if b.is_tuple(&atom) => Ok(items),
            (atom, _) if atom.is_fixed_tuple() => {
                let parts = b.parts(items);
                Ok(b.new_sequence(kind.clone(), &parts))
            }
            (atom, _) if b.is_plain_sequence(&atom) => {
                let all = b.everything(items);
                Ok(b.copy_selection(items, all, kind.clone()))
            }
            (atom, _)
                if !b.is_simply_iterable(items)
                    && !b.overrides(&atom, "__iter__")
                    && b.class_of_symbol(&atom).is_none() =>
            {
                Err(Stop::Unsupported)
            }
            (_, HeapKind::Tuple) if b.cx.world.minor_version() >= 14 => {
                b.call_library("tuple_without_hint", &[items])
            }
            (_, HeapKind::Tuple) => b.call_library("tuple_from", &[items]),
            _ => {
                let list = b.new_sequence(kind.clone(), &[]);
                b.call_library("fill_list", &[list, items])
            }
        })
    }

    pub(super) fn extend_list(&mut self, list: Value, items: Value) -> Step {
        self.dispatch(items, &mut |b, items| {
            let atom = b.atom(items);
            if atom == Atom::Object {
                return Err(Stop::Unsupported);
            }
            if !b.is_plain_sequence(&atom) {
                return b.call_library("extend_list", &[list, items]);
            }
            let items = b.on_heap(items);
            b.cx.lattice.share_contents(b.heap_of(list), b.heap_of(items));
            let Selection { start, step, count } = b.everything(items);
            Ok(b.prim(&p::LIST_EXTEND, &[list, items, start, step, count]))
        })
    }

    pub(super) fn concatenate_sequences(&mut self, left: Value, right: Value) -> Step {
        if self.atom(left).is_fixed_tuple() && self.atom(right).is_fixed_tuple() {
            let items = [self.parts(left), self.parts(right)].concat();
            return Ok(self.tuple(&items));
        }
        let sources = [left, right].map(|sequence| self.on_heap(sequence));
        self.cx.lattice.share_contents(self.heap_of(sources[0]), self.heap_of(sources[1]));
        let selections = sources.map(|source| self.everything(source));
        let total = self.prim(&p::WRAPPING_ADD, &selections.map(|all| all.count));
        let heap = self.heap_like(self.plain_kind(left), sources[0]);
        let result = self.empty_sequence(heap, total);
        for (source, all) in sources.into_iter().zip(selections) {
            self.fill(&p::LIST_EXTEND, &[result, source, all.start, all.step, all.count]);
        }
        Ok(result)
    }

    pub(super) fn repeat(&mut self, sequence: Value, count: Value, in_place: bool) -> Step {
        match self.atom(sequence) {
            Atom::Str => {
                let count = self.as_int(count)?;
                Ok(self.prim(&p::STR_REPEAT, &[sequence, count]))
            }
            atom @ (Atom::Bytes | Atom::Buffer(_)) => {
                self.call_operator(if in_place { "imul" } else { "mul" }, &[sequence, count], atom.into())
            }
            atom if self.is_tuple(&atom) || (self.is_list(&atom) && !in_place) => {
                let (count, source, zero) = (self.as_int(count)?, self.on_heap(sequence), self.int(0));
                let heap = self.heap_like(self.plain_kind(sequence), source);
                let result = self.empty_sequence(heap, zero);
                self.fill(&p::LIST_REPEAT, &[result, source, count]);
                Ok(result)
            }
            _ => Err(Stop::Unsupported),
        }
    }

    /// `len` of a value that has been dispatched on, ignoring any `__len__` of the user's.
    pub(super) fn builtin_length(&mut self, value: Value) -> Step {
        let atom = self.atom(value);
        Ok(match (&atom, self.heap_kind(&atom)) {
            (Atom::Str, _) => self.prim(&p::STR_LENGTH, &[value]),
            (Atom::Bytes, _) => self.prim(&p::BYTES_LENGTH, &[value]),
            (Atom::Buffer(_), _) => self.prim(&p::BUFFER_LENGTH, &[value]),
            (Atom::Array(_), _) => self.axis_length(value, 0),
            (Atom::Struct(StructKind::Tuple | StructKind::Keywords(_), fields), _) => {
                self.int(fields.len() as i64)
            }
            (Atom::Struct(StructKind::Range, _), _) => {
                let bounds: Vec<Value> =
                    self.parts(value).into_iter().map(|part| self.range_bound(part)).collect::<Step<_>>()?;
                self.prim(&p::RANGE_LENGTH, &bounds)
            }
            (Atom::Struct(StructKind::DictView(_), _), _) => {
                let dict = self.part(value, 0);
                self.dispatch(dict, &mut |b, dict| Ok(b.prim(&p::TABLE_LENGTH, &[dict])))?
            }
            (_, Some(HeapKind::List(_) | HeapKind::Tuple | HeapKind::Deque)) => {
                self.prim(&p::LIST_LENGTH, &[value])
            }
            (_, Some(HeapKind::Dict(_) | HeapKind::Set | HeapKind::FrozenSet)) => {
                self.prim(&p::TABLE_LENGTH, &[value])
            }
            _ => return Err(Stop::Unsupported),
        })
    }

    /// The position that an index selects, once it has been checked.
    pub(super) fn position(&mut self, sequence: Value, index: Value) -> Step {
        let (index, length) = (self.as_int(index)?, self.builtin_length(sequence)?);
        match self.known_int(index).zip(self.known_int(length)) {
            Some((index, length)) if (-length..length).contains(&index) => {
                Ok(self.int(index.rem_euclid(length)))
            }
            Some(_) => self.raises(),
            None => Ok(self.for_want_of_item(|b| b.prim(&p::INDEX, &[index, length]))),
        }
    }

    /// The item at a position that is known to exist.
    pub(super) fn item_at(&mut self, sequence: Value, position: Value) -> Step {
        let args = [sequence, position];
        Ok(match self.atom(sequence) {
            Atom::Str => self.prim(&p::STR_ITEM, &args),
            Atom::Bytes => self.prim(&p::BYTES_ITEM, &args),
            Atom::Array(_) => self.array_item(sequence, position)?,
            Atom::Buffer(Buffer::Array(b'd' | b'f')) => self.prim(&p::BUFFER_GET_FLOAT, &args),
            Atom::Buffer(Buffer::Array(b'L' | b'Q')) => self.prim(&p::BUFFER_GET_UNSIGNED, &args),
            Atom::Buffer(_) => self.prim(&p::BUFFER_GET_INT, &args),
            Atom::Heap(heap) => {
                let item = self.cx.lattice.field_type(heap, CONTENTS);
                if item.is_never() {
                    return self.raises();
                }
                self.prim_as(&p::LIST_GET, &args, item)
            }
            _ => return self.select_part(sequence, position, 0),
        })
    }

    fn select_part(&mut self, tuple: Value, position: Value, first: usize) -> Step {
        match self.ty(tuple).fields().len() - first {
            0 => self.raises(),
            1 => Ok(self.part(tuple, first)),
            _ => {
                let candidate = self.int(first as i64);
                let is_it = self.compare_numbers(CompareOp::Eq, position, candidate);
                self.branch(
                    is_it,
                    |b| Ok(b.part(tuple, first)),
                    |b| b.select_part(tuple, position, first + 1),
                )
            }
        }
    }

    fn subscript(&mut self, atom: &Atom) -> Subscript {
        let is_foreign = |b: &mut Self, atom: &Atom| {
            matches!(atom, Atom::Object | Atom::Struct(StructKind::Derived, _))
                || b.overrides(atom, "__index__")
        };
        match atom {
            _ if atom.is_integer() || atom.is_numpy_integer() => Subscript::Index,
            Atom::Struct(StructKind::Slice, parts)
                if parts.iter().any(|part| part.any(|atom| is_foreign(self, atom))) =>
            {
                Subscript::Foreign
            }
            Atom::Struct(StructKind::Slice, _) => Subscript::Slice,
            _ if is_foreign(self, atom) => Subscript::Foreign,
            _ => Subscript::Invalid,
        }
    }

    /// Builds one of two forms of an operation on a sequence, by the kind of its subscript.
    fn by_subscript(
        &mut self,
        index: Value,
        at: &mut dyn FnMut(&mut Self, Value) -> Step,
        sliced: &mut dyn FnMut(&mut Self, Value) -> Step,
    ) -> Step {
        let index = self.as_plain(index, &[])?;
        self.dispatch_by(index, Self::subscript, &mut |b, index| match b.subscript(&b.atom(index)) {
            Subscript::Index => at(b, index),
            Subscript::Slice => sliced(b, index),
            Subscript::Foreign => Err(Stop::Unsupported),
            Subscript::Invalid => b.raises(),
        })
    }

    pub(super) fn get_item(&mut self, object: Value, index: Value) -> Step {
        let object = self.as_plain(object, &["__getitem__"])?;
        self.dispatch(object, &mut |b, object| match b.atom(object) {
            Atom::Array(_) => b.get_elements(object, index),
            atom if b.overrides(&atom, "__getitem__") => {
                b.call_special_method("__getitem__", &[object, index])
            }
            atom if b.is_indexable(&atom) || b.is_deque(&atom) => {
                b.by_subscript(index, &mut |b, index| b.indexed_item(object, index), &mut |b, slice| {
                    if b.is_deque(&atom) { b.raises() } else { b.get_slice(object, slice) }
                })
            }
            Atom::Struct(StructKind::Range, _) => {
                b.by_subscript(index, &mut |b, index| b.range_item(object, index), &mut |b, slice| {
                    b.slice_range(object, slice)
                })
            }
            Atom::Inert(_) => b.match_item(object, index),
            atom if b.can_find_members(&atom) && b.ty(index).is(&Atom::Str) => {
                b.call_library("enum_by_name", &[object, index])
            }
            _ => b.get_mapped(object, index),
        })
    }

    fn indexed_item(&mut self, sequence: Value, index: Value) -> Step {
        let position = self.position(sequence, index)?;
        let item = self.item_at(sequence, position)?;
        Ok(if self.is_list(&self.atom(sequence)) { self.as_hinted(sequence, index, item) } else { item })
    }

    fn range_item(&mut self, range: Value, index: Value) -> Step {
        let position = self.position(range, index)?;
        let [start, step] = [0, 2].map(|index| self.part(range, index));
        let (start, step) = (self.as_int(start)?, self.as_int(step)?);
        let distance = self.prim(&p::WRAPPING_MUL, &[position, step]);
        Ok(self.prim(&p::WRAPPING_ADD, &[start, distance]))
    }

    pub(super) fn set_item(&mut self, object: Value, index: Value, value: Value) -> Step {
        self.dispatch(object, &mut |b, object| match b.atom(object) {
            Atom::Array(_) => b.set_elements(object, index, value),
            atom if b.overrides(&atom, "__setitem__") => {
                b.call_special_method("__setitem__", &[object, index, value])
            }
            atom if b.is_list(&atom) || (b.is_deque(&atom) && b.ty(index).all(Atom::is_integer)) => b
                .by_subscript(
                    index,
                    &mut |b, index| {
                        b.note_store(object, Some(index), value);
                        let (position, value) =
                            (b.position(object, index)?, b.stored_in(b.heap_of(object), CONTENTS, value));
                        Ok(b.prim(&p::LIST_SET, &[object, position, value]))
                    },
                    &mut |b, slice| b.dispatch(value, &mut |b, items| b.set_slice(object, slice, items)),
                ),
            Atom::Buffer(_)
                if !b.ty(value).any(|atom| *atom == Atom::Object || b.user_class(atom).is_some()) =>
            {
                b.by_subscript(
                    index,
                    &mut |b, index| {
                        b.position(object, index)
                            .and_then(|position| b.set_buffer_item(object, position, value))
                    },
                    &mut |b, slice| b.call_operator("setitem", &[object, slice, value], Atom::None.into()),
                )
            }
            atom if b.is_dict(&atom) => b.store_entry(object, index, value),
            Atom::None => b.raises(),
            _ => Err(Stop::Unsupported),
        })
    }

    /// The value as the buffer would hold it.
    pub(super) fn buffer_item(&mut self, buffer: Value, value: Value) -> Step {
        if matches!(self.atom(buffer), Atom::Buffer(Buffer::Array(b'd' | b'f'))) {
            return self.as_float(value);
        }
        let int = self.as_int(value)?;
        self.fill(&p::BUFFER_FITS, &[buffer, int]);
        Ok(int)
    }

    fn set_buffer_item(&mut self, buffer: Value, position: Value, value: Value) -> Step {
        let item = self.buffer_item(buffer, value)?;
        Ok(self.prim(&p::BUFFER_SET, &[buffer, position, item]))
    }

    pub(super) fn delete_item(&mut self, object: Value, index: Value) -> Step {
        self.dispatch(object, &mut |b, object| match b.atom(object) {
            atom if b.overrides(&atom, "__delitem__") => {
                b.call_special_method("__delitem__", &[object, index])
            }
            atom if b.is_list(&atom) => {
                b.by_subscript(index, &mut |b, index| b.pop_item(object, index), &mut |b, slice| {
                    let Selection { start, step, count } = b.select(object, slice)?;
                    Ok(b.prim(&p::LIST_REMOVE, &[object, start, step, count]))
                })
            }
            atom if b.is_dict(&atom) => b.remove_entry(object, index),
            atom if b.is_deque(&atom) && b.ty(index).all(Atom::is_integer) => {
                b.take_from_deque(object, index)
            }
            Atom::Buffer(_) if b.are_plain_data(&[index]) => {
                b.call_operator("delitem", &[object, index], Atom::None.into())
            }
            _ => Err(Stop::Unsupported),
        })
    }

    pub(super) fn pop_item(&mut self, list: Value, index: Value) -> Step {
        let item = self.cx.lattice.field_type(self.heap_of(list), CONTENTS);
        if item.is_never() {
            return self.raises();
        }
        let position = self.position(list, index)?;
        Ok(self.prim_as(&p::LIST_TAKE, &[list, position], item))
    }

    pub(super) fn unpack(&mut self, value: Value, count: usize, star: Option<usize>) -> Step {
        let is_named =
            self.ty(value).all(|atom| matches!(atom, Atom::None | Atom::Struct(StructKind::Derived, _)));
        let value = self.as_plain(value, &["__iter__"])?;
        self.dispatch(value, &mut |b, value| {
            let atom = b.atom(value);
            if !b.is_indexable(&atom) || b.overrides(&atom, "__iter__") {
                return if atom == Atom::None || atom.is_number() {
                    b.raises()
                } else if star.is_none() && count <= LONGEST_FIXED_TUPLE && b.is_simply_iterable(value) {
                    let none = b.none();
                    let shape = b.tuple(&vec![none; count]);
                    b.call_library("unpack_exactly", &[value, shape])
                } else if let Some(star) = star
                    && count <= LONGEST_FIXED_TUPLE
                    && b.is_simply_iterable(value)
                {
                    let none = b.none();
                    let [before, after] = [star, count - star - 1].map(|length| b.tuple(&vec![none; length]));
                    b.call_library("unpack_with_star", &[value, before, after])
                } else {
                    Err(Stop::Unsupported)
                };
            }
            let (length, fixed) =
                (b.builtin_length(value)?, b.int((count - usize::from(star.is_some())) as i64));
            let fits =
                b.compare_numbers(if star.is_some() { CompareOp::Ge } else { CompareOp::Eq }, length, fixed);
            b.require(fits)?;
            let mut items = Vec::new();
            for index in 0..count {
                let position = match (star, b.known_int(length)) {
                    (Some(star), Some(length)) if index > star => b.int(length - (count - index) as i64),
                    (Some(star), None) if index > star => b.plus(length, -((count - index) as i64)),
                    _ => b.int(index as i64),
                };
                items.push(if Some(index) == star {
                    b.surplus(value, position, length, fixed)?
                } else {
                    let item = b.nested(|b| b.item_at(value, position))?;
                    if is_named { b.as_hinted(value, position, item) } else { item }
                });
            }
            Ok(b.tuple(&items))
        })
    }
}
