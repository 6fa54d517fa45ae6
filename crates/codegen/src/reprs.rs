//! The representation of each type, as a C declaration and as a row of the manifest.

use frazil_abi::{Form, LayoutId, NumpyType, Repr, ReprId, Slot, Unit as UnitForm, Width};
use frazil_ir::{Atom, HeapId, INT, Type};

use crate::arrays::element_type;
use crate::emit;
use crate::unit::Unit;

/// The alternatives of a union: each atom alone, but all heap objects together behind one pointer.
pub fn arms(ty: &Type) -> Vec<Type> {
    if ty.is_pointer() {
        return vec![ty.clone()];
    }
    let heaps = ty.filter(|atom| atom.heap().is_some());
    let others = ty.atoms().iter().filter(|atom| atom.heap().is_none()).map(|atom| Type::from(atom.clone()));
    others.chain((!heaps.is_never()).then_some(heaps)).collect()
}

pub fn is_tagged(ty: &Type) -> bool {
    ty.atoms().len() > 1 && !ty.is_pointer()
}

pub fn size_of(ty: &Type) -> u32 {
    match ty.atoms() {
        _ if is_tagged(ty) => payload_size(ty) + 8,
        [] => 0,
        [atom] if atom.is_unit() => 0,
        [Atom::Bool] => 1,
        [Atom::NumpyScalar(dtype)] => dtype.size() as u32,
        [Atom::Int(Width::Bits128 | Width::Unbounded) | Atom::Str] => 16,
        [Atom::Struct(_, fields)] => fields.iter().map(slot_size).sum(),
        _ => 8,
    }
}

pub fn slot_size(ty: &Type) -> u32 {
    size_of(ty).next_multiple_of(8)
}

pub fn payload_size(ty: &Type) -> u32 {
    arms(ty).iter().map(slot_size).max().unwrap_or(0)
}

impl Unit<'_> {
    pub fn holds_int_as_float(&self, ty: &Type) -> bool {
        self.program.ints_as_floats && ty.could_hold_int_as_float()
    }

    /// Whether a union keeps this arm in its member `real`.
    pub fn is_real_arm(&self, ty: &Type, arm: &Type) -> bool {
        arm.all(Atom::is_double) || (arm.is(&INT) && self.holds_int_as_float(ty))
    }

    pub fn layout(&mut self, heap: HeapId) -> LayoutId {
        LayoutId::new(self.heaps.insert_full(heap).0 + 1)
    }

    pub fn c_type(&mut self, ty: &Type) -> String {
        format!("t{}", self.repr(ty).0)
    }

    pub fn repr(&mut self, ty: &Type) -> ReprId {
        if let Some(index) = self.reprs.get_index_of(ty) {
            return ReprId::new(index);
        }
        let (declaration, form) = if is_tagged(ty) { self.tagged_form(ty) } else { self.plain_form(ty) };
        let id = ReprId::new(self.reprs.insert_full(ty.clone(), Repr { size: size_of(ty), form }).0);
        let name = self.program.type_names().of(ty).replace("*/", "");
        emit!(self.types, "typedef {declaration} t{}; /* {name} */", id.0);
        id
    }

    /// The members `m0`, `m1`... of a struct of these types, their slots, and its size.
    pub fn members<'t>(&mut self, types: impl Iterator<Item = &'t Type>) -> (String, Vec<Slot>, u32) {
        let (mut text, mut slots, mut offset) = (String::new(), Vec::new(), 0);
        for (index, ty) in types.enumerate() {
            text += &format!("{} m{index} FZ_SLOT; ", self.c_type(ty));
            slots.push(Slot { offset, repr: self.repr(ty) });
            offset += slot_size(ty);
        }
        (text, slots, offset)
    }

    fn plain_form(&mut self, ty: &Type) -> (String, Form) {
        let (name, form) = match ty.atoms().last() {
            None => ("fz_unit", Form::Never),
            Some(Atom::Absent) => ("fz_unit", Form::Unit(UnitForm::Absent)),
            Some(Atom::Exhausted) => ("fz_unit", Form::Unit(UnitForm::Exhausted)),
            Some(Atom::None) => ("fz_unit", Form::Unit(UnitForm::None)),
            Some(Atom::Symbol(id)) => ("fz_unit", Form::Unit(UnitForm::Symbol(*id))),
            Some(Atom::Bool) => ("bool", Form::Bool),
            Some(Atom::Int(Width::Bits64)) => ("int64_t", Form::Int),
            Some(Atom::Int(Width::Bits128)) => ("fz_wide", Form::Wide),
            Some(Atom::Int(Width::Unbounded)) => ("fz_big", Form::Big),
            Some(Atom::Float) => ("double", Form::Float),
            Some(Atom::Str) => ("fz_str", Form::Str),
            Some(Atom::Bytes) => ("fz_object *", Form::Bytes),
            Some(Atom::Buffer(buffer)) => ("fz_object *", Form::Buffer(*buffer)),
            Some(Atom::Inert(inert)) => ("fz_object *", Form::Inert(inert.clone())),
            Some(Atom::Object) => ("fz_object *", Form::Object),
            Some(Atom::Array(array)) => ("fz_object *", Form::Numpy(NumpyType::Array(*array))),
            Some(Atom::NumpyScalar(dtype)) => {
                return (element_type(*dtype), Form::Numpy(NumpyType::Scalar(*dtype)));
            }
            Some(Atom::Heap(_)) => (
                "fz_head *",
                Form::Pointer {
                    layouts: ty.heaps().map(|heap| self.layout(heap)).collect(),
                    nullable: ty.has(&Atom::None),
                },
            ),
            Some(Atom::Struct(kind, fields)) => {
                let (members, slots, _) = self.members(fields.iter());
                return (format!("struct {{ {members}}}"), Form::Struct(kind.clone(), slots));
            }
        };
        (name.into(), form)
    }

    fn tagged_form(&mut self, ty: &Type) -> (String, Form) {
        const REAL: &str = "double real; ";
        let mut members = String::from(if ty.any(Atom::is_double) { REAL } else { "" });
        let mut ids = Vec::new();
        for (index, arm) in arms(ty).iter().enumerate() {
            ids.push(if arm.is(&INT) && self.holds_int_as_float(ty) {
                self.int_as_float_repr()
            } else {
                self.repr(arm)
            });
            if !self.is_real_arm(ty, arm) && size_of(arm) > 0 {
                members += &format!("{} a{index}; ", self.c_type(arm));
            }
        }
        let is_number = *ty == Type::number() && self.holds_int_as_float(ty);
        let declaration = if is_number {
            "fz_number".into()
        } else if self.has_words(ty) {
            format!("struct {{ struct {{ {}}} as; uint64_t tag; }}", Self::declare_words(ty))
        } else if members == REAL {
            format!("struct {{ struct {{ {REAL}}} as; uint64_t tag; }}")
        } else {
            format!("struct {{ union {{ {members}}} as; uint64_t tag; }}")
        };
        (declaration, Form::Tagged { tag_offset: payload_size(ty), arms: ids })
    }

    /// It is the representation of no type, so it is filed under one that never occurs.
    fn int_as_float_repr(&mut self) -> ReprId {
        let key: Type = [INT, Atom::Int(Width::Bits128)].into_iter().collect();
        ReprId::new(self.reprs.insert_full(key, Repr { size: 8, form: Form::IntAsFloat }).0)
    }
}
