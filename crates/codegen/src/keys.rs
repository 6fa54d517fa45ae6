//! Hashing and comparing the keys of dicts and sets as CPython does.

use frazil_abi::{StructKind, Width};
use frazil_ir::{Atom, HeapId, HeapKind, Type};

use crate::unit::Unit;

impl Unit<'_> {
    fn tuples_in(&self, ty: &Type) -> Option<HeapId> {
        ty.heaps().find(|heap| self.program.heap(*heap).kind == HeapKind::Tuple)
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
        let mix = |hash: String| {
            format!("if ((item = {hash}) == -1) return -1; state = fz_hash_tuple_add(state, item); ")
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
            Some(Atom::Symbol(id)) => id.0.to_string(),
            Some(Atom::Struct(StructKind::Tuple, fields)) => {
                let items: String = fields
                    .iter()
                    .enumerate()
                    .map(|(index, field)| {
                        mix(format!("{}({value}.m{index})", self.hash_helper(field, is_dict)))
                    })
                    .collect();
                return format!("{start}{items}return fz_hash_tuple_finish(state, {});", fields.len());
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
                         for (int64_t i = 0; i < length; i++) {{ {item}}} return fz_hash_tuple_finish(state, length); }} "
                    );
                }
                return text + &format!("return fz_hash_identity({value});");
            }
            _ => return String::new(),
        };
        format!("return {hash};")
    }

    pub fn equal_helper(&mut self, ty: &Type) -> String {
        let name = self.c_type(ty);
        self.helper(format!("equal_{name}"), "bool", &format!("{name} a, {name} b"), |unit| {
            let cases = unit.for_each_arm("a", ty, |unit, a, left| {
                unit.for_each_arm("b", ty, |unit, b, right| unit.equal_arms(a, left, b, right))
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
            (Atom::Bytes, _) => format!("fz_bytes_equal({a}, {b})"),
            (Atom::Struct(_, fields), _) => {
                let parts = fields.iter().enumerate().map(|(index, field)| {
                    format!("{}({a}.m{index}, {b}.m{index}) && ", self.equal_helper(field))
                });
                parts.collect::<String>() + "true"
            }
            _ if x.is_unit() => "true".into(),
            _ => match self.tuples_in(left) {
                None => format!("{a} == {b}"),
                Some(heap) => {
                    let (layout, equal) =
                        (self.layout(heap).0, self.equal_helper(self.program.heap(heap).contents()));
                    return format!(
                        "if ({a} == {b}) return true; \
                         if (!{a} || !{b} || {a}->layout != {layout} || {b}->layout != {layout}) return false; \
                         int64_t length = ((fz_list *){a})->length; if (length != ((fz_list *){b})->length) return false; \
                         for (int64_t i = 0; i < length; i++) \
                         if (!{equal}(list_items_h{layout}({a})[i].value, list_items_h{layout}({b})[i].value)) return false; \
                         return true;"
                    );
                }
            },
        };
        format!("return {answer};")
    }
}
