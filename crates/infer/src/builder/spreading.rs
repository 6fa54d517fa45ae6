//! Turns the `*` and `**` arguments of a call into plain ones.

use std::ops::RangeInclusive;

use frazil_abi::{Cause, DictPart, StructKind, Symbol};
use frazil_flow::{Arg, CompareOp, Const, Name};
use frazil_ir::{Atom, CONTENTS, HeapKind, Value, primitives as p};

use super::binding::Arguments;
use super::classes::Definition;
use super::{Builder, Step, Stop};
use crate::registry;

/// The most lengths that one `*items` is compiled for.
const MOST_LENGTHS: usize = 4;

fn replaced(values: &[Value], index: usize, value: Value) -> Vec<Value> {
    let mut values = values.to_vec();
    values[index] = value;
    values
}

impl Builder<'_, '_> {
    pub(super) fn call_with_arguments(&mut self, callee: Value, kinds: &[Arg], values: &[Value]) -> Step {
        let is_unspread = |(kind, value): (&Arg, &Value)| match kind {
            Arg::Star(_) => !self.ty(*value).single().is_some_and(Atom::is_fixed_tuple),
            Arg::DoubleStar(_) => {
                !matches!(self.ty(*value).single(), Some(Atom::Struct(StructKind::Keywords(_), _)))
            }
            Arg::Positional(_) | Arg::Keyword(..) => false,
        };
        let Some(index) = kinds.iter().zip(values).position(is_unspread) else {
            let args = self.spread(kinds, values)?;
            return self.call(callee, &args);
        };
        let items = self.as_plain(values[index], &["__iter__"])?;
        self.dispatch(items, &mut |b, items| {
            let values = replaced(values, index, items);
            match (&kinds[index], b.atom(items)) {
                (Arg::Star(_), Atom::Struct(StructKind::Tuple, _))
                | (Arg::DoubleStar(_), Atom::Struct(StructKind::Keywords(_), _)) => {
                    b.call_with_arguments(callee, kinds, &values)
                }
                (Arg::Star(_), atom) if b.is_plain_sequence(&atom) || b.is_deque(&atom) => {
                    b.dispatch(callee, &mut |b, callee| b.call_with_sequence(callee, kinds, &values, index))
                }
                (Arg::Star(_), atom)
                    if kinds.len() == 1 && b.takes_any_rows(callee) && b.can_be_listed(&atom) =>
                {
                    b.call_library("call_with_items", &[callee, items])
                }
                (Arg::DoubleStar(_), atom) if b.heap_kind(&atom) == Some(&HeapKind::Dict(None)) => {
                    b.dispatch(callee, &mut |b, callee| b.call_with_dict(callee, kinds, &values, index))
                }
                _ => Err(Stop::Unsupported),
            }
        })
    }

    fn takes_any_rows(&self, callee: Value) -> bool {
        let name = self.ty(callee).single().and_then(|atom| self.builtin_name(atom));
        matches!(name.as_deref(), Some("builtins.zip" | "itertools.chain" | "itertools.product"))
    }

    fn can_be_listed(&self, atom: &Atom) -> bool {
        matches!(atom, Atom::Struct(StructKind::DictView(_), _))
            || (self.user_class(atom).is_none()
                && (self.is_iterator(atom) || self.is_dict(atom) || self.is_set(atom)))
    }

    fn spread(&mut self, kinds: &[Arg], values: &[Value]) -> Step<Arguments> {
        let mut args = Arguments::default();
        for (kind, value) in kinds.iter().zip(values) {
            match (kind, self.atom(*value)) {
                (Arg::Keyword(name, _), _) => args.keywords.push((name.clone(), *value)),
                (Arg::Star(_), _) => args.positional.extend(self.parts(*value)),
                (Arg::DoubleStar(_), Atom::Struct(StructKind::Keywords(names), _)) => {
                    args.keywords.extend(names.into_iter().zip(self.parts(*value)));
                }
                _ => args.positional.push(*value),
            }
        }
        let is_repeated = |(index, (name, _)): (usize, &(Name, Value))| {
            args.keywords[..index].iter().any(|(other, _)| other == name)
        };
        if args.keywords.iter().enumerate().any(is_repeated) {
            return self.raises();
        }
        Ok(args)
    }

    fn call_with_dict(&mut self, callee: Value, kinds: &[Arg], values: &[Value], index: usize) -> Step {
        let dict = values[index];
        let keys = self.cx.record_keys(self.heap_of(dict)).filter(|_| self.can_guess());
        if index + 1 == kinds.len() {
            let args = self.spread(&kinds[..index], &values[..index])?;
            if let Some(openings) = self.openings_for(dict, callee, &args)
                && (keys.is_none() || openings.are_all_required())
            {
                return self.call_with_entries([callee, dict], args, &openings);
            }
        }
        let keys = keys.ok_or(Stop::Unsupported)?;
        let keywords = self.nested(|b| b.as_keywords(dict, keys))?;
        self.call_with_arguments(callee, kinds, &replaced(values, index, keywords))
    }

    /// The callee's parameters say how long the list or tuple can be. At first it is taken to fill them all.
    fn call_with_sequence(&mut self, callee: Value, kinds: &[Arg], values: &[Value], index: usize) -> Step {
        let extreme = self.builtin_name(&self.atom(callee)).and_then(|name| match &*name {
            "builtins.min" => Some("least_spread"),
            "builtins.max" => Some("greatest_spread"),
            _ => None,
        });
        if self.is_deque(&self.atom(values[index])) && self.builtin_name(&self.atom(callee)).is_some() {
            return Err(Stop::Unsupported);
        }
        if let (Some(function), [Arg::Positional(_), Arg::Star(_)]) = (extreme, kinds) {
            return self.call_library(function, values);
        }
        if let ([_], Some(name)) = (kinds, self.builtin_name(&self.atom(callee))) {
            return match &*name {
                "builtins.zip" => self.call_library("zip_all", values),
                "itertools.chain" => self.call_library("chain_all", values),
                "itertools.product" => self.call_library("product_of_all", values),
                _ => {
                    let Some(counts) = registry::usual_argument_counts(&name) else {
                        return self.call_out_to_builtin(&name);
                    };
                    let length = self.prim(&p::LIST_LENGTH, values);
                    self.by_length(length, counts, &mut |b, count| {
                        let items = b.nested(|b| b.leading_items(values[0], count))?;
                        b.call(callee, &Arguments::positional(&items))
                    })
                }
            };
        }
        if let Some(name) = self.builtin_name(&self.atom(callee)) {
            return self.call_out_to_builtin(&name);
        }
        if let ([_], Atom::Struct(StructKind::Method(name), receiver)) = (kinds, self.atom(callee))
            && &*name == "union"
            && !self.is_deque(&self.atom(values[0]))
            && receiver[0].all(|atom| self.is_set(atom))
            && self
                .cx
                .lattice
                .field_type(self.heap_of(values[0]), CONTENTS)
                .all(|atom| self.is_set(atom) || self.is_list(atom))
        {
            let first = self.part(callee, 0);
            return self.call_library("set_union_of_all", &[first, values[0]]);
        }
        if self.is_plain_sequence(&self.atom(values[index]))
            && self.fills_star_parameter(callee, kinds, index)
        {
            let others = self.nested(|b| b.copy_sequence(values[index], HeapKind::Tuple))?;
            let args =
                Arguments { other_positional: Some(others), ..Arguments::positional(&values[..index]) };
            return self.call(callee, &args);
        }
        let counts = self.positional_counts(&self.atom(callee)).ok_or(Stop::Unsupported)?;
        let others = kinds.iter().filter(|kind| matches!(kind, Arg::Positional(_))).count();
        let is_simple = kinds.iter().filter(|kind| !matches!(kind, Arg::Positional(_))).count() == 1;
        let most = counts.end().checked_sub(others).filter(|_| is_simple).ok_or(Stop::Unsupported)?;
        let least = counts.start().saturating_sub(others).max(most.saturating_sub(MOST_LENGTHS - 1));
        let length = self.prim(&p::LIST_LENGTH, &[values[index]]);
        let mut call = |b: &mut Self, count: usize| {
            let items = b.nested(|b| b.leading_items(values[index], count))?;
            let items = b.pack(StructKind::Tuple, &items);
            b.call_with_arguments(callee, kinds, &replaced(values, index, items))
        };
        if self.can_guess() {
            let expected = self.int(most as i64);
            let is_right = self.compare_numbers(CompareOp::Eq, length, expected);
            self.guess_that(is_right);
            return call(self, most);
        }
        self.by_length(length, least..=most, &mut call)
    }

    /// Whether the last argument has this index, and its items are just those that go to the callee's `*args`.
    fn fills_star_parameter(&mut self, callee: Value, kinds: &[Arg], index: usize) -> bool {
        let Some((function, receivers)) = self.function_behind(&self.atom(callee)) else { return false };
        let code = self.code_of(&function).filter(|code| !self.cx.is_library(*code));
        let params = code.map(|code| self.cx.world.function(code).params);
        index + 1 == kinds.len()
            && kinds[..index].iter().all(|kind| matches!(kind, Arg::Positional(_)))
            && params.is_some_and(|params| params.star && params.positional as usize == receivers + index)
    }

    pub(super) fn leading_items(&mut self, sequence: Value, count: usize) -> Step<Vec<Value>> {
        let item = |position: usize| {
            let position = self.int(position as i64);
            self.item_at(sequence, position)
        };
        (0..count).map(item).collect()
    }

    fn by_length(
        &mut self,
        length: Value,
        mut lengths: RangeInclusive<usize>,
        arm: &mut dyn FnMut(&mut Self, usize) -> Step,
    ) -> Step {
        let Some(count) = lengths.next() else { return Err(Stop::Unsupported) };
        let candidate = self.int(count as i64);
        let is_it = self.compare_numbers(CompareOp::Eq, length, candidate);
        self.either(is_it, &mut |b, is_it| {
            if is_it { arm(b, count) } else { b.by_length(length, lengths.clone(), arm) }
        })
    }

    /// How many positional arguments it takes, if there is a limit.
    fn positional_counts(&mut self, callee: &Atom) -> Option<RangeInclusive<usize>> {
        let without_receiver = |counts: RangeInclusive<usize>| {
            Some(counts.start().saturating_sub(1)..=counts.end().checked_sub(1)?)
        };
        let method = |b: &mut Self, class, name: &str| {
            let Definition::Place(place) = b.look_up(class, name) else { return None };
            let function = b.cx.place_type(place).single()?.clone();
            without_receiver(b.positional_counts(&function)?)
        };
        let defaults = match (callee, self.heap_kind(callee)) {
            (Atom::Struct(StructKind::Bound, parts), _) => {
                return without_receiver(self.positional_counts(parts[0].single()?)?);
            }
            (Atom::Struct(StructKind::StaticMethod | StructKind::Cached, parts), _) => {
                return self.positional_counts(parts[0].single()?);
            }
            (Atom::Struct(StructKind::Method(name), parts), _) => {
                return method(self, self.user_class(parts[0].atoms().first()?)?, name);
            }
            (&Atom::Symbol(id), _) => match self.cx.symbol(id) {
                Symbol::Function { defaults, .. } => *defaults as usize,
                Symbol::Class(_) => {
                    return method(self, id, "__init__").or_else(|| method(self, id, "__new__"));
                }
                _ => return None,
            },
            (_, Some(HeapKind::Closure { defaults, .. })) => *defaults,
            _ => return method(self, self.user_class(callee)?, "__call__"),
        };
        let params = self.cx.world.function(self.code_of(callee)?).params;
        (!params.star)
            .then(|| (params.positional as usize).saturating_sub(defaults)..=params.positional as usize)
    }

    /// Guesses that the dict has these keys, in this order.
    fn as_keywords(&mut self, dict: Value, names: Vec<Name>) -> Step {
        let (length, count) = (self.prim(&p::TABLE_LENGTH, &[dict]), self.int(names.len() as i64));
        let is_right = self.compare_numbers(CompareOp::Eq, length, count);
        self.guess_that(is_right);
        let (mut position, mut values) = (self.int(0), Vec::new());
        for name in &names {
            let entry = self.prim(&p::TABLE_NEXT, &[dict, position]);
            let (key, wanted) =
                (self.entry_part(dict, entry, DictPart::Keys)?, self.literal(Const::Str(name.clone())));
            let key = self.expect(key, |atom| *atom == Atom::Str)?;
            let is_right = self.compare(CompareOp::Eq, key, wanted)?;
            self.guess_that(is_right);
            let value = self.entry_part(dict, entry, DictPart::Values)?;
            values.push(self.as_hinted(dict, wanted, value));
            position = self.prim(&p::TABLE_POSITION_AFTER, &[dict, entry]);
        }
        Ok(self.pack(StructKind::Keywords(names), &values))
    }

    pub(super) fn can_guess(&self) -> bool {
        !self.cx.facts.wrong_guesses.contains(&self.current_site())
    }

    pub(super) fn guess_that(&mut self, condition: Value) {
        self.prim_or(&p::REQUIRE, &[condition], Cause::WrongGuess);
    }
}
