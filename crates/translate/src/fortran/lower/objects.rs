//! Which objects of derived types may be shared. A Python name refers to an object, and a Fortran one is it.

use crate::Audience;
use crate::fortran::program::{Program, Role, Symbol};
use crate::fortran::tree::{Attribute, Errors, Type, UnitKind};

#[derive(Default)]
pub(super) struct Objects {
    pointed_at: Vec<Type>,
    /// The types with a part that may be pointed at, and that an assignment keeps.
    holders: Vec<Type>,
    frozen: Vec<Type>,
}

impl Objects {
    pub fn find(program: &Program, audience: Audience, errors: &mut Errors) -> Self {
        let mut found = Self::default();
        for pointer in program.symbols.iter().filter(|it| it.has(Attribute::Pointer) && it.ty.is_derived()) {
            found.pointed_at.push(pointer.ty);
            if audience != Audience::People {
                let help = "use an allocatable, or an index into an array";
                errors.add(pointer.span, "a pointer is translated only to Python", help);
            }
        }
        // The callers of a library may change any of its objects.
        let has_main = program.routines.iter().any(|routine| routine.kind == UnitKind::Program);
        let is_whole = has_main && program.missing.is_empty();
        let types = program.order.iter().filter(|&&id| matches!(program.symbols[id].role, Role::Type(..)));
        for ty in types.map(|&id| Type::Derived(id)) {
            let mut fields = program.fields(ty).iter().map(|&field| &program.symbols[field]);
            let is_target = |field: &Symbol| {
                !field.can_be_allocated() && (found.is_pointed_at(field.ty) || found.holds_targets(field.ty))
            };
            if fields.clone().any(is_target) {
                found.holders.push(ty);
            }
            let is_constant = |field: &Symbol| {
                !field.is_written && (field.is_scalar() || field.rank() == 0 && found.is_frozen(field.ty))
            };
            let is_overwritten = |symbol: &Symbol| {
                let is_output = symbol.is_written || symbol.has(Attribute::Out);
                symbol.ty == ty && symbol.is_dummy && symbol.rank() == 0 && is_output
            };
            if is_whole
                && audience == Audience::People
                && fields.all(is_constant)
                && !found.is_pointed_at(ty)
                && !program.symbols.iter().any(is_overwritten)
            {
                found.frozen.push(ty);
            }
        }
        found
    }

    /// Whether an assignment must change the object in place, so that pointers see it.
    pub fn is_pointed_at(&self, ty: Type) -> bool {
        self.pointed_at.contains(&ty)
    }

    pub fn holds_targets(&self, ty: Type) -> bool {
        self.holders.contains(&ty)
    }

    /// Whether no object of the type ever changes, so that none needs to be copied.
    pub fn is_frozen(&self, ty: Type) -> bool {
        self.frozen.contains(&ty)
    }
}
