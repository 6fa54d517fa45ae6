//! Gives sort keys a 64-bit rank, so that most of them need never be compared.

use frazil_abi::StructKind;
use frazil_ir::{Atom, Type};

use crate::unit::Unit;

impl Unit<'_> {
    /// The function ranks an item of such a list by its index, unless it holds a NaN.
    pub fn rank_helper(&mut self, list: &Type) -> String {
        let heap = list.heaps().next().expect("the keys are in a list");
        let key = self.program.heap(heap).contents();
        let (name, item) = (format!("rank_h{}", self.layout(heap).0), self.c_type(key));
        self.helper(name, "bool", "const void *keys, size_t index, int64_t *rank", |unit| {
            let (checks, rank) = (unit.refuse_nans("key", key), unit.set_rank("key", key));
            format!("{item} key = ((item_{item} *)keys)[index].value; {checks}{rank} return true;")
        })
    }

    fn refuse_nans(&mut self, value: &str, ty: &Type) -> String {
        self.for_each_arm(value, ty, |unit, value, arm| match arm.single() {
            Some(Atom::Float) => format!("if ({value} != {value}) return false; "),
            Some(Atom::Struct(_, fields)) => {
                let fields = fields.iter().enumerate();
                fields.map(|(index, field)| unit.refuse_nans(&format!("{value}.m{index}"), field)).collect()
            }
            _ => String::new(),
        })
    }

    /// A tuple has the rank of its first item.
    fn set_rank(&mut self, value: &str, ty: &Type) -> String {
        let has_floats = ty.has(&Atom::Float);
        self.for_each_arm(value, ty, |unit, value, arm| match arm.single() {
            Some(Atom::Struct(StructKind::Derived, fields)) => {
                unit.set_rank(&format!("{value}.m1"), &fields[1])
            }
            Some(Atom::Struct(_, fields)) => unit.set_rank(&format!("{value}.m0"), &fields[0]),
            Some(Atom::Str) => format!("*rank = fz_rank_str({value});"),
            _ if has_floats => format!("*rank = fz_rank_float({value});"),
            _ => format!("*rank = {value};"),
        })
    }
}
