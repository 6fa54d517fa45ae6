//! The functions of `frazil._library.intrinsics`, which mean something special to the compiler.

use frazil_abi::StructKind;
use frazil_ir::{Atom, CONTENTS, INT, Type, Value, primitives as p};

use super::binding::Arguments;
use super::{Builder, Step};

impl Builder<'_, '_> {
    /// Gives nothing for any other function of the library.
    pub(super) fn call_intrinsic(&mut self, name: &str, args: &[Value]) -> Option<Step> {
        Some(match (name, args) {
            ("leave", []) if self.catches_raise_in(self.flow.block(self.point.block)) => Ok(self.none()),
            ("leave", []) => self.raises(),
            ("end_of_items", []) => Ok(self.unit(Atom::Exhausted)),
            ("identical", &[left, right]) => self.identical(left, right),
            ("machine_word", &[value]) => self.as_int(value),
            ("exact_moment", &[values, _, _]) if self.is_list_of(values, &Atom::Float) => {
                Ok(self.prim(&p::EXACT_MOMENT, args))
            }
            ("clear_norm", &[values]) if self.is_list_of(values, &Atom::Float) => {
                Ok(self.prim(&p::CLEAR_NORM, args))
            }
            ("exact_moment", [_, _, _]) | ("clear_norm", [_]) => {
                Ok(self.literal(frazil_flow::Const::Float(f64::NAN.to_bits())))
            }
            ("stamp_of", &[dict]) => Ok(self.prim(&p::DICT_STAMP, &[dict])),
            ("position_before", &[dict, position]) if self.ty(position).is(&INT) => {
                Ok(self.prim(&p::DICT_POSITION_BEFORE, &[dict, position]))
            }
            ("item_of_view", &[view, position, _])
                if let Atom::Struct(StructKind::DictView(part), _) = self.atom(view) =>
            {
                let dict = self.part(view, 0);
                let entry = self.prim(&p::TABLE_NEXT, &[dict, position]);
                self.entry_part(dict, entry, part)
            }
            ("surviving", &[generator]) => Ok(generator),
            ("loopable", &[iterator]) => {
                let kind = |b: &mut Self, atom: &Atom| (*atom == Atom::Object, b.overrides(atom, "__next__"));
                self.dispatch_by(iterator, kind, &mut |b, iterator| match kind(b, &b.atom(iterator)) {
                    (_, true) => b.call_library("relayed", &[iterator]),
                    (is_foreign, _) => {
                        is_foreign.then(|| b.prim(&p::REQUIRE_C_CLASS, &[iterator]));
                        Ok(iterator)
                    }
                })
            }
            ("is_iterator", &[value]) => {
                let iterators = self.ty(value).filter(|atom| {
                    self.is_iterator(atom) || *atom == Atom::Object || self.overrides(atom, "__next__")
                });
                Ok(self.is_one_of(value, |atom| iterators.has(atom)))
            }
            ("tells_own_size", &[items]) => {
                let sized = self.ty(items).filter(|atom| {
                    self.overrides(atom, "__len__") || self.overrides(atom, "__length_hint__")
                });
                Ok(self.is_one_of(items, |atom| sized.has(atom)))
            }
            ("ask_size", &[items]) if !self.ty(items).any(|atom| self.overrides(atom, "__length_hint__")) => {
                self.call_builtin("builtins.len", &Arguments::positional(&[items]))
            }
            ("has_pure_order", &[keys]) => {
                let is_pure = self.has_pure_order(keys);
                Ok(self.bool(is_pure))
            }
            ("sort_natively", &[items, keys, is_reversed, wanted]) => {
                self.sort_natively([items, keys, is_reversed, wanted])
            }
            ("shaped", &[items, shape]) if self.atom(shape).is_fixed_tuple() => self
                .nested(|b| b.leading_items(items, b.ty(shape).fields().len()))
                .map(|items| self.pack(StructKind::Tuple, &items)),
            ("picked", &[pool, indexes, shape]) if self.atom(shape).is_fixed_tuple() => self.nested(|b| {
                let indexes = b.leading_items(indexes, b.ty(shape).fields().len())?;
                let items =
                    indexes.into_iter().map(|index| b.get_item(pool, index)).collect::<Step<Vec<_>>>()?;
                Ok(b.pack(StructKind::Tuple, &items))
            }),
            ("swap_items", &[list, first, second])
                if self.ty(list).single().is_some()
                    && self.ty(first).is(&INT)
                    && self.ty(second).is(&INT) =>
            {
                let length = self.prim(&p::LIST_LENGTH, &[list]);
                let [first, second] = [first, second].map(|index| self.prim(&p::INDEX, &[index, length]));
                Ok(self.prim(&p::LIST_SWAP, &[list, first, second]))
            }
            ("frozen", &[set]) => Ok(self.freeze(set)),
            ("replace_keys", &[set, model]) => {
                self.cx.lattice.share_contents(self.heap_of(set), self.heap_of(model));
                Ok(self.prim(&p::SET_SWAP, &[set, model]))
            }
            ("expect_keys", &[set, table]) => {
                let count = self.prim(&p::TABLE_LENGTH, &[table]);
                self.prim(&p::SET_EXPECT, &[set, count]);
                Ok(self.bool(true))
            }
            ("count_call", &[_, _]) => Ok(self.prim(&p::COUNT_CACHED_CALL, args)),
            ("recall_result", &[results, _, key, default]) => self.get_and_move_to_end(results, key, default),
            ("add_result", &[results, _, key, result]) => self.store_entry(results, key, result),
            ("drop_oldest_result", &[results, _]) => {
                let is_last = self.bool(false);
                self.pop_entry(results, is_last).map(|_| self.none())
            }
            _ => return None,
        })
    }

    fn sort_natively(&mut self, args @ [_, keys, ..]: [Value; 4]) -> Step {
        let key: Type = self.cx.lattice.field_type(self.heap_of(keys), CONTENTS);
        let ordering = match key.single() {
            None if key.is_never() => return Ok(self.bool(true)),
            Some(&INT) => &p::SORT_BY_INTS,
            Some(atom) if atom.is_double() => &p::SORT_BY_FLOATS,
            _ if self.has_total_order(&key) => &p::SORT_BY_RANKED_KEYS,
            _ => &p::SORT_BY_KEYS,
        };
        Ok(self.prim(ordering, &args))
    }

    /// Whether any two such values can be compared, consistently but for NaNs.
    fn has_total_order(&mut self, ty: &Type) -> bool {
        match ty.single() {
            Some(Atom::Str) => true,
            Some(Atom::Struct(StructKind::Tuple, fields)) => {
                !fields.is_empty() && fields.iter().all(|field| self.has_total_order(field))
            }
            Some(derived @ Atom::Struct(StructKind::Derived, fields)) => {
                !self.overrides(derived, "__lt__")
                    && !self.overrides(derived, "__eq__")
                    && self.has_total_order(&fields[1])
            }
            _ => !ty.is_never() && ty.all(|atom| matches!(atom, Atom::Bool | &INT | Atom::Float)),
        }
    }
}
