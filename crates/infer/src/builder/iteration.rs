//! Iterators.
//!
//! A built-in iterator is a value, and a loop makes a new one at each step, which costs nothing. That
//! is sound while one register holds it; before it can be shared it is boxed on the heap.

use frazil_abi::{DictPart, StructKind};
use frazil_flow::{BlockId, CompareOp, FunctionKind, Op, Reg};
use frazil_ir::{Atom, CONTENTS, HeapKind, Value, primitives as p};

use super::classes::Definition;
use super::exits::Checkpoint;
use super::paths::{Outcomes, Path};
use super::{Builder, Step, Stop};
use crate::inference::Demand;

/// An index past the end of anything, for an iterator that must stay exhausted.
const SPENT: i64 = 1 << 60;

/// One way that asking for the next item can turn out.
pub struct Advance {
    pub path: Path,
    /// Nothing, at the end.
    pub item: Option<Value>,
    pub iterator: Value,
    /// What a generator has returned, if a `yield from` asked.
    pub returned: Option<Value>,
}

fn iterates_table(kind: &StructKind) -> bool {
    matches!(kind, StructKind::DictIterator(_) | StructKind::OrderedIterator(_) | StructKind::SetIterator)
}

impl Builder<'_, '_> {
    /// Boxes each by-value iterator among the operands that the instruction does not simply take over.
    pub(super) fn box_shared_iterators(&mut self, op: &Op) -> Step<()> {
        let operands = op.operands();
        for register in &operands {
            let Some(&value) =
                self.env.get(register).filter(|value| self.out.ty(**value).any(Atom::is_by_value_iterator))
            else {
                continue;
            };
            let is_moved = matches!(op, Op::Copy(_) | Op::Iter(_) | Op::YieldFrom(_) | Op::Call { .. })
                && operands.iter().filter(|other| *other == register).count() == 1
                && !self.flow.live_at(self.next_point()).contains(register);
            if !is_moved {
                let boxed = self.box_iterator(value)?;
                self.env.insert(*register, boxed);
            }
        }
        Ok(())
    }

    pub(super) fn box_iterator(&mut self, value: Value) -> Step {
        if !self.ty(value).any(Atom::is_by_value_iterator) {
            return Ok(value);
        }
        self.dispatch_by(value, |_, atom| atom.is_by_value_iterator(), &mut |b, value| {
            Ok(if b.atom(value).is_by_value_iterator() {
                b.new_record(HeapKind::Iterator, &[value])
            } else {
                value
            })
        })
    }

    pub(super) fn is_iterator(&self, atom: &Atom) -> bool {
        atom.is_by_value_iterator()
            || matches!(self.heap_kind(atom), Some(HeapKind::Generator(_) | HeapKind::Iterator))
    }

    /// Whether `iterate` gives a native iterator with no call.
    pub(super) fn is_simply_iterable(&mut self, value: Value) -> bool {
        self.ty(value).all(|atom| {
            if self.overrides(atom, "__iter__") {
                return self.iterates_by_generator(atom);
            }
            !matches!(atom, Atom::Object | Atom::Symbol(_))
                && !matches!(self.heap_kind(atom), Some(HeapKind::Instance(_)))
        })
    }

    /// Whether `__iter__` is a generator function, so that calling it runs no code yet.
    fn iterates_by_generator(&mut self, atom: &Atom) -> bool {
        let Some(Definition::Place(place)) =
            self.user_class(atom).map(|class| self.look_up(class, "__iter__"))
        else {
            return false;
        };
        let code = self.cx.place_type(place).single().and_then(|atom| self.code_of(atom));
        code.is_some_and(|code| {
            let function = self.cx.world.function(code);
            function.kind == FunctionKind::Generator
                && self.can_make_generator(code, &function)
                && function.obstacle(None).is_none()
        })
    }

    pub(super) fn iterate(&mut self, iterable: Value) -> Step {
        let iterable = self.as_plain(iterable, &["__iter__"])?;
        self.dispatch(iterable, &mut |b, iterable| {
            let atom = b.atom(iterable);
            if b.iterates_by_generator(&atom) {
                return b.call_special_method("__iter__", &[iterable]);
            }
            if let Some(method) = b.special_method(&atom, "__iter__")? {
                return b.call_library("iterate_by_method", &[iterable, method]);
            }
            match (&atom, b.heap_kind(&atom)) {
                _ if b.is_iterator(&atom) => Ok(iterable),
                _ if b.class_of_symbol(&atom).is_some_and(|class| class.is_enum) => {
                    b.call_library("enum_members", &[iterable])
                }
                (Atom::Struct(StructKind::Range, _), _) => {
                    let bounds: Vec<Value> =
                        b.parts(iterable).into_iter().map(|part| b.range_bound(part)).collect::<Step<_>>()?;
                    Ok(b.pack(StructKind::RangeIterator, &bounds))
                }
                (Atom::Struct(StructKind::DictView(part), _), _) => {
                    let dict = b.part(iterable, 0);
                    b.dispatch(dict, &mut |b, dict| Ok(b.dict_iterator(*part, dict)))
                }
                (_, Some(HeapKind::Dict(_))) => Ok(b.dict_iterator(DictPart::Keys, iterable)),
                (_, Some(HeapKind::Deque)) => Ok(b.deque_iterator(iterable)),
                _ if b.is_set(&atom) => {
                    let parts = [iterable, b.int(0), b.prim(&p::TABLE_LENGTH, &[iterable])];
                    Ok(b.pack(StructKind::SetIterator, &parts))
                }
                _ if b.is_indexable(&atom) => {
                    let start = b.int(0);
                    Ok(b.pack(StructKind::Forward, &[iterable, start]))
                }
                _ if atom == Atom::None || atom.is_number() => b.raises(),
                _ => Err(Stop::Unsupported),
            }
        })
    }

    /// Small enough that stepping past it cannot overflow.
    pub(super) fn range_bound(&mut self, value: Value) -> Step {
        let int = self.as_int(value)?;
        let is_small = self.known_int(int).is_some_and(|int| int.unsigned_abs() < SPENT.unsigned_abs());
        Ok(if is_small { int } else { self.prim(&p::RANGE_BOUND, &[int]) })
    }

    fn dict_iterator(&mut self, part: DictPart, dict: Value) -> Value {
        let [first, length] =
            [&p::DICT_FIRST_POSITION, &p::TABLE_LENGTH].map(|primitive| self.prim(primitive, &[dict]));
        if !self.is_ordered_dict(&self.atom(dict)) {
            return self.pack(StructKind::DictIterator(part), &[dict, first, length, length]);
        }
        let stamp = self.prim(&p::DICT_STAMP, &[dict]);
        self.pack(StructKind::OrderedIterator(part), &[dict, first, stamp, length])
    }

    pub(super) fn reversed(&mut self, sequence: Value) -> Step {
        self.dispatch(sequence, &mut |b, sequence| {
            let atom = b.atom(sequence);
            if b.user_class(&atom).is_some() && b.overrides(&atom, "__reversed__") {
                return b.call_special_method("__reversed__", &[sequence]);
            }
            if b.is_deque(&atom) {
                return b.call_library("deque_backward", &[sequence]);
            }
            if let Some([dict, view]) = b.as_view_of_plain_dict(sequence) {
                return b.call_library("dict_backward", &[dict, view]);
            }
            let is_range = matches!(atom, Atom::Struct(StructKind::Range, _));
            if !is_range && !b.is_indexable(&atom) {
                return Err(Stop::Unsupported);
            }
            let (length, one) = (b.builtin_length(sequence)?, b.int(1));
            let last = b.prim(&p::WRAPPING_SUB, &[length, one]);
            if !is_range {
                return Ok(b.pack(StructKind::Backward, &[sequence, last]));
            }
            let [start, step] = [0, 2].map(|index| b.part(sequence, index));
            let (start, step, zero) = (b.range_bound(start)?, b.range_bound(step)?, b.int(0));
            let distance = b.prim(&p::WRAPPING_MUL, &[last, step]);
            let parts = [
                b.prim(&p::WRAPPING_ADD, &[start, distance]),
                b.prim(&p::WRAPPING_SUB, &[start, step]),
                b.prim(&p::WRAPPING_SUB, &[zero, step]),
            ];
            Ok(b.pack(StructKind::RangeIterator, &parts))
        })
    }

    pub(super) fn build_next(&mut self, register: Reg, item: Reg, done: BlockId, body: BlockId) -> Step<()> {
        self.set_checkpoint(self.point);
        let iterator = self.read(register)?;
        let kind = |b: &mut Self, atom: &Atom| (b.is_iterator(atom), b.overrides(atom, "__next__"));
        for (path, iterator) in self.split(iterator, kind) {
            self.follow(path);
            let advances = match kind(self, &self.atom(iterator)) {
                (true, _) => self.advance(iterator, Demand::Item),
                (_, is_written_in_python) => self.advance_by_call(iterator, is_written_in_python),
            };
            for advance in advances {
                self.follow(advance.path);
                self.env.insert(register, advance.iterator);
                self.env.extend(advance.item.map(|value| (item, value)));
                self.go_to(if advance.item.is_some() { body } else { done });
            }
        }
        Err(Stop::Ended)
    }

    /// The built-in `next`. An exhausted iterator stays so, so CPython can ask again to raise.
    pub(super) fn next_item(&mut self, iterator: Value, default: Option<Value>) -> Step {
        let kind = |b: &mut Self, atom: &Atom| (!b.is_iterator(atom)).then(|| atom.clone());
        self.dispatch_by(iterator, kind, &mut |b, iterator| match (kind(b, &b.atom(iterator)), default) {
            (None, _) => {
                b.set_checkpoint(b.point);
                let before = b.checkpoint.clone();
                let advances =
                    b.advance(iterator, if default.is_some() { Demand::Item } else { Demand::Call });
                b.item_or_default(advances, default, before)
            }
            (Some(Atom::Object), _) => b.next_of_object(iterator),
            (Some(_), None) => b.call_special_method("__next__", &[iterator]),
            (Some(atom), Some(default)) if b.overrides(&atom, "__next__") => {
                b.call_library("next_or", &[iterator, default])
            }
            _ => Err(Stop::Unsupported),
        })
    }

    pub(super) fn item_or_default(
        &mut self,
        advances: Vec<Advance>,
        default: Option<Value>,
        before: Checkpoint,
    ) -> Step {
        let mut outcomes = Outcomes::new();
        for advance in advances {
            self.follow(advance.path);
            let step = advance.item.or(default).map_or_else(
                || {
                    self.has_effect = false;
                    self.for_want_of_item(Self::raises)
                },
                Ok,
            );
            self.record(step, &mut outcomes);
        }
        self.merge_outcomes(outcomes, before)
    }

    fn advance_by_call(&mut self, iterator: Value, is_written_in_python: bool) -> Vec<Advance> {
        let result = if is_written_in_python {
            self.call_library("next_by_method", &[iterator])
        } else {
            self.call_out(frazil_abi::Reach::Anything, Atom::Exhausted.into())
        };
        result.map_or_else(|_| Vec::new(), |result| self.item_or_end(result, iterator))
    }

    pub(super) fn item_or_end(&mut self, result: Value, iterator: Value) -> Vec<Advance> {
        let has_returned = |atom: &Atom| matches!(atom, Atom::Struct(StructKind::Returned, _));
        let arms = self.split(result, |_, atom| (*atom == Atom::Exhausted, has_returned(atom)));
        let advance = |(path, outcome): (Path, Value)| {
            self.follow(path);
            let returned = has_returned(&self.atom(outcome)).then(|| self.part(outcome, 0));
            let item = (self.atom(outcome) != Atom::Exhausted && returned.is_none()).then_some(outcome);
            Advance { returned, ..self.advanced(item, iterator) }
        };
        arms.into_iter().map(advance).collect()
    }

    fn advanced(&self, item: Option<Value>, iterator: Value) -> Advance {
        Advance { path: self.path(), item, iterator, returned: None }
    }

    pub(super) fn advance(&mut self, iterator: Value, demand: Demand) -> Vec<Advance> {
        let mut advances = Vec::new();
        for (path, iterator) in self.split(iterator, |_, atom| atom.clone()) {
            self.follow(path);
            // Whatever stops it has closed its block.
            _ = self.nested(|b| b.advance_atom(iterator, demand, &mut advances));
        }
        advances
    }

    fn advance_atom(&mut self, iterator: Value, demand: Demand, advances: &mut Vec<Advance>) -> Step<()> {
        let atom = self.atom(iterator);
        // `next` passes on the `StopIteration` of an inner iterator, and the value in it.
        let inner_demand = if demand == Demand::Item { Demand::Item } else { Demand::Call };
        match (&atom, self.heap_kind(&atom).cloned()) {
            (_, Some(HeapKind::Generator(code))) => {
                advances.extend(self.advance_generator(code, &[iterator], demand)?)
            }
            (_, Some(HeapKind::Iterator)) => {
                let state = self.load_field(iterator, CONTENTS);
                for advance in self.advance(state, inner_demand) {
                    self.follow(advance.path);
                    self.store_field(iterator, CONTENTS, advance.iterator);
                    advances.push(self.advanced(advance.item, iterator));
                }
            }
            (Atom::Struct(StructKind::Enumerate, _), _) => {
                let [inner, count] = [0, 1].map(|index| self.part(iterator, index));
                for advance in self.advance(inner, inner_demand) {
                    self.follow(advance.path);
                    let item = advance.item.map(|item| self.tuple(&[count, item]));
                    let next = self.plus(count, 1);
                    let iterator = self.pack(StructKind::Enumerate, &[advance.iterator, next]);
                    advances.push(self.advanced(item, iterator));
                }
            }
            (Atom::Struct(StructKind::Zip, _), _) => {
                let inner = self.parts(iterator);
                self.advance_zip(inner, Vec::new(), inner_demand, advances);
            }
            // Iterators over tables of different classes have met, and each class has its own layout.
            (Atom::Struct(kind, fields), _) if iterates_table(kind) && fields[0].single().is_none() => {
                let mut parts = self.parts(iterator);
                for (path, table) in self.split(parts[0], |_, atom| atom.clone()) {
                    self.follow(path);
                    parts[0] = table;
                    let iterator = self.pack(kind.clone(), &parts);
                    _ = self.advance_atom(iterator, demand, advances);
                }
            }
            (Atom::Struct(kind @ (StructKind::OrderedIterator(_) | StructKind::DequeIterator), _), _) => {
                self.advance_counted(kind, iterator, advances)?
            }
            (Atom::Struct(kind, _), _) if atom.is_by_value_iterator() => {
                self.advance_simple(kind, iterator, advances)?
            }
            _ => self.exit_because("it iterates over an object that stays in CPython".into())?,
        }
        Ok(())
    }

    /// An iterator over a deque or an `OrderedDict`, which counts down. Once it is spent its count is -1.
    fn advance_counted(
        &mut self,
        kind: &StructKind,
        iterator: Value,
        advances: &mut Vec<Advance>,
    ) -> Step<()> {
        let [container, position, stamp, left] = [0, 1, 2, 3].map(|index| self.part(iterator, index));
        let is_deque = *kind == StructKind::DequeIterator;
        let (zero, now) =
            (self.int(0), self.prim(if is_deque { &p::DEQUE_CHANGES } else { &p::DICT_STAMP }, &[container]));
        let is_unchanged = self.compare_numbers(CompareOp::Eq, now, stamp);
        let is_over = self.compare_numbers(if is_deque { CompareOp::Lt } else { CompareOp::Le }, left, zero);
        let may_go_on = self.prim(&p::EITHER, &[is_unchanged, is_over]);
        self.require(may_go_on)?;
        let has_item = self.compare_numbers(CompareOp::Gt, left, zero);
        let [more, end] = self.fork(has_item);
        if let Some(path) = end {
            self.follow(path);
            let spent = self.int(-1);
            let iterator = self.pack(kind.clone(), &[container, position, stamp, spent]);
            advances.push(self.advanced(None, iterator));
        }
        self.follow(more.ok_or(Stop::Ended)?);
        let (item, position) = match kind {
            StructKind::OrderedIterator(part) => {
                let entry = self.prim(&p::TABLE_NEXT, &[container, position]);
                (
                    self.entry_part(container, entry, *part)?,
                    self.prim(&p::TABLE_POSITION_AFTER, &[container, entry]),
                )
            }
            _ => (self.item_at(container, position)?, self.plus(position, 1)),
        };
        let left = self.plus(left, -1);
        let iterator = self.pack(kind.clone(), &[container, position, stamp, left]);
        advances.push(self.advanced(Some(item), iterator));
        Ok(())
    }

    fn advance_zip(
        &mut self,
        iterators: Vec<Value>,
        items: Vec<Value>,
        demand: Demand,
        advances: &mut Vec<Advance>,
    ) {
        let Some(&next) = iterators.get(items.len()) else {
            let (item, iterator) = (self.tuple(&items), self.pack(StructKind::Zip, &iterators));
            return advances.push(self.advanced(Some(item), iterator));
        };
        for advance in self.advance(next, demand) {
            self.follow(advance.path);
            let mut iterators = iterators.clone();
            iterators[items.len()] = advance.iterator;
            match advance.item {
                Some(item) => self.advance_zip(iterators, [&items[..], &[item]].concat(), demand, advances),
                None => {
                    let iterator = self.pack(StructKind::Zip, &iterators);
                    advances.push(self.advanced(None, iterator));
                }
            }
        }
    }

    pub(super) fn plus(&mut self, int: Value, amount: i64) -> Value {
        let amount = self.int(amount);
        self.prim(&p::WRAPPING_ADD, &[int, amount])
    }

    /// An iterator over a range or a container, of which one part changes.
    fn advance_simple(
        &mut self,
        kind: &StructKind,
        iterator: Value,
        advances: &mut Vec<Advance>,
    ) -> Step<()> {
        let mut parts = self.parts(iterator);
        let (changing, entry, has_item) = match kind {
            StructKind::RangeIterator => (0, parts[0], self.prim(&p::RANGE_CONTINUES, &parts)),
            StructKind::Forward | StructKind::Backward => {
                let length = self.dispatch(parts[0], &mut |b, sequence| b.builtin_length(sequence))?;
                let mut has_item = self.compare_numbers(CompareOp::Lt, parts[1], length);
                if *kind == StructKind::Backward {
                    let zero = self.int(0);
                    let is_natural = self.compare_numbers(CompareOp::Ge, parts[1], zero);
                    has_item = self.prim(&p::BOTH, &[has_item, is_natural]);
                }
                (1, parts[1], has_item)
            }
            _ => {
                let length = self.prim(&p::TABLE_LENGTH, &[parts[0]]);
                let is_unchanged = self.compare_numbers(CompareOp::Eq, length, parts[2]);
                self.require(is_unchanged)?;
                let entry = self.prim(&p::TABLE_NEXT, &parts[..2]);
                (1, entry, self.number_truth(entry))
            }
        };
        let repack = |b: &mut Self, parts: &[Value], position: Value| {
            let mut parts = parts.to_vec();
            parts[changing] = position;
            b.pack(kind.clone(), &parts)
        };
        let [more, end] = self.fork(has_item);
        if let Some(path) = end {
            self.follow(path);
            let spent = match kind {
                StructKind::RangeIterator => parts[0],
                StructKind::Backward => self.int(-1),
                _ => self.int(SPENT),
            };
            let iterator = repack(self, &parts, spent);
            advances.push(self.advanced(None, iterator));
        }
        let Some(path) = more else { return Ok(()) };
        self.follow(path);
        let (item, position) = match kind {
            StructKind::RangeIterator => (entry, self.prim(&p::WRAPPING_ADD, &[entry, parts[2]])),
            StructKind::Forward | StructKind::Backward => {
                let item = self.dispatch(parts[0], &mut |b, sequence| b.item_at(sequence, entry))?;
                (item, self.plus(entry, if *kind == StructKind::Forward { 1 } else { -1 }))
            }
            _ => {
                let mut part = DictPart::Keys;
                if let StructKind::DictIterator(own) = kind {
                    let is_expected = self.number_truth(parts[3]);
                    self.require(is_expected)?;
                    (part, parts[3]) = (*own, self.plus(parts[3], -1));
                }
                (
                    self.entry_part(parts[0], entry, part)?,
                    self.prim(&p::TABLE_POSITION_AFTER, &[parts[0], entry]),
                )
            }
        };
        let iterator = repack(self, &parts, position);
        advances.push(self.advanced(Some(item), iterator));
        Ok(())
    }
}
