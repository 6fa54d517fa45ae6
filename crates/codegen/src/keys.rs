//! Hashing and comparing the keys of dicts and sets as CPython does.

use frazil_abi::{Inert, StructKind, Width};
use frazil_ir::{Atom, FunctionId, HeapId, HeapKind, KeyMethods, Type};

use crate::unit::Unit;

/// The C for a number that compares as a date or a duration does.
fn rank_of(value: &str, inert: &Inert) -> String {
    format!("fz_{}_rank({value})", inert.class_name().trim_start_matches("datetime."))
}

impl Unit<'_> {
    fn heap_in(&self, ty: &Type, kind: &HeapKind) -> Option<HeapId> {
        ty.heaps().find(|heap| self.program.heap(*heap).kind == *kind)
    }

    fn tuples_in(&self, ty: &Type) -> Option<HeapId> {
        self.heap_in(ty, &HeapKind::Tuple)
    }

    fn key_methods_in(&self, ty: &Type) -> Vec<KeyMethods> {
        self.program
            .key_methods
            .iter()
            .filter(|methods| ty.has(&Atom::Heap(methods.class)))
            .copied()
            .collect()
    }

    fn call_key_method(&self, method: FunctionId, args: &str, failure: &str) -> String {
        let depth = if self.calls.takes_depth(method) { ", 0" } else { "" };
        format!("FZ_KEY_METHOD(f{}({args}{depth}), {failure})", method.0)
    }

    /// The function compares two items of such a list by their indexes, and gives -1 if CPython must.
    pub fn order_helper(&mut self, list: &Type) -> String {
        let heap = list.heaps().next().expect("the keys are in a list");
        let item = format!("((item_{} *)keys)", self.c_type(self.program.heap(heap).contents()));
        let name = format!("less_h{}", self.layout(heap).0);
        let call = self.call_key_method(
            self.program.orders[&heap],
            &format!("{item}[a].value, {item}[b].value"),
            "-1",
        );
        self.helper(name, "int", "const void *keys, uint32_t a, uint32_t b", |_| format!("return {call};"))
    }

    /// The function gives -1 for a key with a NaN in it, which equals only the same object.
    /// Only a set's order shows its hashes, so a dict hashes strings more quickly than CPython does.
    pub fn hash_helper(&mut self, ty: &Type, is_dict: bool) -> String {
        let (name, prefix) = (self.c_type(ty), if is_dict { "quick_" } else { "" });
        self.helper(format!("{prefix}hash_{name}"), "int64_t", &format!("{name} v"), |unit| {
            unit.for_each_arm("v", ty, |unit, value, arm| unit.hash_arm(value, arm, is_dict)) + " return -1;"
        })
    }

    fn hash_arm(&mut self, value: &str, arm: &Type, is_dict: bool) -> String {
        let tuple = if is_dict { "fz_quick_hash_tuple" } else { "fz_hash_tuple" };
        let mix = |hash: String| {
            format!("if ((item = {hash}) == -1) return -1; state = {tuple}_add(state, item); ")
        };
        let start = "uint64_t state = fz_hash_tuple_start(); int64_t item; ";
        let hash = match arm.atoms().last() {
            Some(Atom::None) => "fz_hash_none()".into(),
            Some(Atom::Bool) => value.into(),
            Some(Atom::Int(Width::Bits64)) => format!("fz_hash_int({value})"),
            Some(atom) if atom.is_like_int() => format!("fz_hash_int({value})"),
            Some(Atom::Int(Width::Bits128)) => format!("fz_hash_wide({value})"),
            Some(Atom::Int(Width::Unbounded)) => format!("fz_hash_big({value})"),
            Some(Atom::Float) => format!("{value} != {value} ? -1 : fz_hash_float({value})"),
            Some(atom) if atom.is_complex() => format!("fz_hash_complex({value}.m0, {value}.m1)"),
            Some(Atom::Str) if is_dict => format!("fz_quick_hash_str({value})"),
            Some(Atom::Str) => format!("fz_hash_str({value})"),
            Some(Atom::Bytes) => format!("fz_hash_bytes({value})"),
            Some(Atom::Inert(inert)) if inert.is_from_calendar() && is_dict => {
                format!("fz_quick_hash_of_rank({})", rank_of(value, inert))
            }
            Some(Atom::Inert(inert)) if inert.is_from_calendar() => format!("fz_hash_from_calendar({value})"),
            Some(Atom::Symbol(id)) => id.0.to_string(),
            Some(Atom::Struct(StructKind::Derived, fields)) => {
                format!("{}({value}.m1)", self.hash_helper(&fields[1], is_dict))
            }
            Some(Atom::Struct(StructKind::Tuple, fields)) => {
                let items: String = fields
                    .iter()
                    .enumerate()
                    .map(|(index, field)| {
                        mix(format!("{}({value}.m{index})", self.hash_helper(field, is_dict)))
                    })
                    .collect();
                return format!("{start}{items}return {tuple}_finish(state, {});", fields.len());
            }
            Some(Atom::Heap(_)) => {
                let mut text = if arm.has(&Atom::None) {
                    format!("if (!{value}) return fz_hash_none(); ")
                } else {
                    String::new()
                };
                if let Some(heap) = self.tuples_in(arm) {
                    let (layout, hash) =
                        (self.layout(heap).0, self.hash_helper(self.program.heap(heap).contents(), is_dict));
                    let item = mix(format!("{hash}(list_items_h{layout}({value})[i].value)"));
                    text += &format!(
                        "if ({value}->layout == {layout}) {{ {start}int64_t length = ((fz_list *){value})->length; \
                         for (int64_t i = 0; i < length; i++) {{ {item}}} return {tuple}_finish(state, length); }} "
                    );
                }
                if let Some(heap) = self.heap_in(arm, &HeapKind::FrozenSet) {
                    let layout = self.layout(heap).0;
                    text += &format!(
                        "if ({value}->layout == {layout}) return fz_frozenset_hash((fz_set *){value}, sizeof(entry_h{layout})); "
                    );
                }
                for methods in self.key_methods_in(arm) {
                    let (layout, hash) =
                        (self.layout(methods.class).0, self.call_key_method(methods.hash, value, "-1"));
                    text += &format!("if ({value}->layout == {layout}) return {hash}; ");
                }
                return text + &format!("return fz_hash_identity({value});");
            }
            _ => return String::new(),
        };
        format!("return {hash};")
    }

    pub fn equal_helper(&mut self, ty: &Type) -> String {
        self.equality_between(ty, ty)
    }

    fn equality_between(&mut self, left: &Type, right: &Type) -> String {
        let (first, second) = (self.c_type(left), self.c_type(right));
        let name = if left == right { format!("equal_{first}") } else { format!("equal_{first}_{second}") };
        self.helper(name, "bool", &format!("{first} a, {second} b"), |unit| {
            let cases = unit.for_each_arm("a", left, |unit, a, left| {
                unit.for_each_arm("b", right, |unit, b, right| unit.equal_arms(a, left, b, right))
            });
            cases + " return false;"
        })
    }

    fn equal_arms(&mut self, a: &str, left: &Type, b: &str, right: &Type) -> String {
        let as_big = |value: &str, atom: &Atom| {
            if *atom == Atom::Int(Width::Unbounded) {
                value.into()
            } else {
                format!("fz_big_from_int({value})")
            }
        };
        let (Some(x), Some(y)) = (left.atoms().last(), right.atoms().last()) else { return String::new() };
        let answer = match (x, y) {
            _ if x.is_like_int() => return self.equal_arms(a, &frazil_ir::INT.into(), b, right),
            _ if y.is_like_int() => return self.equal_arms(a, left, b, &frazil_ir::INT.into()),
            (Atom::Heap(_), Atom::Heap(_)) => return self.equal_pointers(a, left, b, right),
            (Atom::Struct(StructKind::Derived, fields), _) => {
                format!("{}({a}.m1, {b})", self.equality_between(&fields[1], right))
            }
            (_, Atom::Struct(StructKind::Derived, _) | Atom::Heap(_)) => {
                return self.equal_arms(b, right, a, left);
            }
            (Atom::Heap(_), _) => return self.pointer_equals_value(a, left, b, right),
            (Atom::Struct(StructKind::Tuple, fields), Atom::Struct(StructKind::Tuple, others))
                if fields.len() == others.len() =>
            {
                let parts = fields.iter().zip(others.iter()).enumerate().map(|(index, (field, other))| {
                    format!("{}({a}.m{index}, {b}.m{index}) && ", self.equality_between(field, other))
                });
                parts.collect::<String>() + "true"
            }
            _ if x.is_number() && y.is_complex() => {
                let real = self.equal_arms(a, left, &format!("{b}.m0"), &Atom::Float.into());
                return format!("if ({b}.m1 != 0) return false; {real}");
            }
            _ if x.is_complex() && y.is_number() => return self.equal_arms(b, right, a, left),
            (Atom::Float, integer) if integer.is_integer() => return self.equal_arms(b, right, a, left),
            (Atom::Int(Width::Unbounded), Atom::Float) => format!("fz_big_compare_float({a}, {b}) == 0"),
            (Atom::Int(Width::Bits128), Atom::Float) => format!("fz_wide_compare_float({a}, {b}) == 0"),
            (integer, Atom::Float) if integer.is_integer() => format!("fz_int_compare_float({a}, {b}) == 0"),
            _ if x.is_integer() && y.is_integer() && [x, y].contains(&&Atom::Int(Width::Unbounded)) => {
                format!("fz_big_compare({}, {}) == 0", as_big(a, x), as_big(b, y))
            }
            _ if x.is_number() && y.is_number() => format!("{a} == {b}"),
            _ if left != right => return String::new(),
            (Atom::Str, _) => format!("fz_str_equal({a}, {b})"),
            _ if x.is_complex() => format!("{a}.m0 == {b}.m0 && {a}.m1 == {b}.m1"),
            (Atom::Bytes, _) => format!("fz_bytes_equal({a}, {b})"),
            (Atom::Inert(inert), _) if inert.is_from_calendar() => {
                format!("{} == {}", rank_of(a, inert), rank_of(b, inert))
            }
            _ if x.is_unit() => "true".into(),
            _ => return String::new(),
        };
        format!("return {answer};")
    }

    /// A key with an `__eq__` of its own may equal anything, so CPython compares it with keys of other classes.
    fn unless_comparable(&mut self, pointer: &str, ty: &Type) -> String {
        let classes = self.key_methods_in(ty).into_iter().filter(|methods| methods.equal.is_some());
        let test = |methods: KeyMethods| {
            format!(
                "if ({pointer} && {pointer}->layout == {}) return fz_cannot_compare_keys(); ",
                self.layout(methods.class).0
            )
        };
        classes.map(test).collect()
    }

    fn equal_pointers(&mut self, a: &str, left: &Type, b: &str, right: &Type) -> String {
        let mut text = format!("if ({a} == {b}) return true; ");
        let are = |unit: &mut Self, first: HeapId, second: HeapId| {
            let (first, second) = (unit.layout(first).0, unit.layout(second).0);
            format!("if ({a} && {b} && {a}->layout == {first} && {b}->layout == {second})")
        };
        if let Some((first, second)) = self.tuples_in(left).zip(self.tuples_in(right)) {
            let [items, others] = [first, second].map(|heap| self.program.heap(heap).contents());
            let (test, equal) = (are(self, first, second), self.equality_between(items, others));
            let (first, second) = (self.layout(first).0, self.layout(second).0);
            text += &format!(
                "{test} {{ int64_t length = ((fz_list *){a})->length; if (length != ((fz_list *){b})->length) return false; \
                 for (int64_t i = 0; i < length; i++) \
                 if (!{equal}(list_items_h{first}({a})[i].value, list_items_h{second}({b})[i].value)) return false; \
                 return true; }} "
            );
        }
        if let Some((first, second)) =
            self.heap_in(left, &HeapKind::FrozenSet).zip(self.heap_in(right, &HeapKind::FrozenSet))
        {
            let layout = self.layout(first).0;
            let answer = if first == second {
                format!(
                    "fz_frozenset_equal((fz_set *){a}, (fz_set *){b}, sizeof(entry_h{layout}), same_key_h{layout})"
                )
            } else {
                "fz_cannot_compare_keys()".into()
            };
            text += &format!("{} return {answer}; ", are(self, first, second));
        }
        for KeyMethods { class, equal, .. } in self.key_methods_in(left) {
            if let Some(equal) = equal {
                let answer = self.call_key_method(equal, &format!("{a}, {b}"), "fz_cannot_compare_keys()");
                text += &format!("{} return {answer}; ", are(self, class, class));
            }
        }
        text + &self.unless_comparable(a, left) + &self.unless_comparable(b, right)
    }

    fn pointer_equals_value(&mut self, a: &str, left: &Type, b: &str, right: &Type) -> String {
        let mut text = self.unless_comparable(a, left);
        if right.is(&Atom::None) {
            text += &format!("return !{a};");
        }
        if let Some(heap) = self.tuples_in(left).filter(|_| right.all(Atom::is_fixed_tuple)) {
            let (layout, item) = (self.layout(heap).0, self.program.heap(heap).contents());
            let parts = right.fields().iter().enumerate().map(|(index, field)| {
                format!(
                    " && {}(list_items_h{layout}({a})[{index}].value, {b}.m{index})",
                    self.equality_between(item, field)
                )
            });
            let (parts, length) = (parts.collect::<String>(), right.fields().len());
            text += &format!(
                "return {a} && {a}->layout == {layout} && ((fz_list *){a})->length == {length}{parts};"
            );
        }
        text
    }
}
