//! Locals, globals and cells.
//!
//! A module's own loop keeps its variables in globals. Each store still goes to memory, but its value
//! is remembered in a made-up register, so that reads get the speed and the exact types of locals.

use frazil_abi::{Cause, Place, StructKind, SymbolId};
use frazil_flow::{FunctionKind, Name, Reg, RegisterKind};
use frazil_ir::{Atom, CONTENTS, INT, Op, PlaceId, Type, Value};

use super::{Builder, Step, Stop};

impl Builder<'_, '_> {
    pub(super) fn read(&mut self, register: Reg) -> Step {
        match self.env.get(&register) {
            Some(value) => Ok(*value),
            None => self.raises(),
        }
    }

    pub(super) fn note_assignment(&mut self, name: Name, value: Value) {
        self.assignments.push((self.point, name, self.out.ty(value).clone()));
    }

    pub(super) fn assign(&mut self, register: Reg, value: Value) {
        let target = self.flow.register(register);
        if target.kind == RegisterKind::Variable {
            self.note_assignment(target.name.clone(), value);
        }
        if let Some(old) = self.env.insert(register, value).filter(|old| *old != value) {
            self.keep_alive(register, old);
        }
    }

    pub(super) fn keep_alive(&mut self, register: Reg, value: Value) {
        if self.keeps_object_alive(register, value) {
            let may_finalize = !self.has_effect && self.out.ty(value).has(&Atom::Object);
            self.push(Op::KeepAlive, &[value], None, may_finalize.then_some(Cause::Raises));
        }
    }

    pub(super) fn delete_variable(&mut self, register: Reg, value: Value) -> Step {
        self.expect(value, |atom| *atom != Atom::Absent)?;
        self.keep_alive(register, value);
        self.env.remove(&register);
        Ok(self.none())
    }

    pub(super) fn globals(&self) -> SymbolId {
        self.cx.world.codes()[self.code.index()].globals
    }

    pub(super) fn is_remembered_global(&self, register: Reg) -> bool {
        (self.flow.registers.len()..self.flow.registers.len() + self.cx.places.len())
            .contains(&register.index())
    }

    fn memory_of(&self, place: PlaceId) -> Reg {
        Reg(self.flow.registers.len() as u32 + place.0)
    }

    /// Forgets the globals that a native call may store to, or with `all` every one.
    pub(super) fn forget_globals(&mut self, all: bool) {
        let (first, places) = (self.flow.registers.len(), &self.cx.places);
        self.env.retain(|register, _| match register.index().checked_sub(first) {
            Some(place) => !all && !places[place].written_by_function,
            None => true,
        });
    }

    pub(super) fn load_global(&mut self, name: &Name) -> Step {
        let place = self.cx.demand_place(Place::Global(self.globals(), name.clone()));
        if let Some(remembered) = self.env.get(&self.memory_of(place)) {
            return Ok(*remembered);
        }
        if !self.cx.place_type(place).has(&Atom::Absent) {
            return self.load_place(place);
        }
        let builtins = self.cx.world.builtins();
        let builtin = self.cx.demand_place(Place::Global(builtins, name.clone()));
        if self.cx.place_type(builtin).is(&Atom::Absent) {
            return self.load_bound_place(place);
        }
        let value = self.load_place(place)?;
        self.dispatch_by(value, |_, atom| *atom == Atom::Absent, &mut |b, value| match b.atom(value) {
            Atom::Absent => b.load_bound_place(builtin),
            _ => Ok(value),
        })
    }

    /// Whether the function names a built-in for which the program has put in one of its own.
    pub(super) fn names_replaced_built_in(&mut self, function: &frazil_flow::Function) -> bool {
        let builtins = self.cx.world.builtins();
        function.blocks.iter().flat_map(|block| &block.instrs).any(|instr| {
            let frazil_flow::Op::LoadGlobal(name) = &instr.op else { return false };
            let Some(value) = self.cx.world.place(&Place::Global(builtins, name.clone())) else {
                return false;
            };
            self.cx.observe(value).any(|atom| *atom != Atom::Object && self.builtin_name(atom).is_none())
        })
    }

    /// Whether the name is that of a built-in, which no global hides.
    pub(super) fn is_built_in(&mut self, name: &Name) -> bool {
        let [global, builtin] = [self.globals(), self.cx.world.builtins()].map(|namespace| {
            let place = self.cx.demand_place(Place::Global(namespace, name.clone()));
            self.cx.place_type(place)
        });
        let found = builtin.single().and_then(|atom| self.builtin_name(atom));
        global.is(&Atom::Absent) && found.is_some_and(|found| found.strip_prefix("builtins.") == Some(name))
    }

    pub(super) fn store_global(&mut self, name: &Name, value: Value) -> Step {
        let place = self.cx.demand_place(Place::Global(self.globals(), name.clone()));
        let in_module = self.flow.kind == FunctionKind::ModuleLoop;
        // A cached run enters before the first store, when it may hold the usual initial values.
        let ty = self.ty(value);
        let initial = [
            in_module.then_some(Atom::Absent),
            (in_module && ty.has(&Atom::Float)).then_some(INT),
            ty.is_pointer().then_some(Atom::None),
        ];
        self.grow_place(place, &initial.into_iter().flatten().collect());
        let result = self.store_place(place, value);
        if in_module {
            self.env.insert(self.memory_of(place), value);
        }
        Ok(result)
    }

    pub(super) fn load_place(&mut self, place: PlaceId) -> Step {
        let ty = self.cx.place_type(place);
        match ty.single() {
            Some(atom) if atom.is_unit() => Ok(self.unit(atom.clone())),
            _ if ty.is_never()
                || (self.cx.places[place.index()].is_watched && !self.loads_for_attribute()) =>
            {
                self.exit_because("it uses an object with a `__del__` or a weak reference".into())
            }
            _ => Ok(self.emit(Op::LoadPlace(place), &[], ty, None)),
        }
    }

    /// Whether the instruction loads a global for the next to read an attribute of.
    fn loads_for_attribute(&self) -> bool {
        matches!(self.instr().map(|instr| &instr.op), Some(frazil_flow::Op::LoadGlobal(_)))
            && matches!(self.only_use(), Some(frazil_flow::Op::GetAttr { .. }))
    }

    pub(super) fn load_bound_place(&mut self, place: PlaceId) -> Step {
        let value = self.load_place(place)?;
        self.expect(value, |atom| *atom != Atom::Absent)
    }

    fn grow_place(&mut self, place: PlaceId, ty: &Type) {
        let lattice = &mut self.cx.lattice;
        lattice.changed |= lattice.grow(&mut self.cx.places[place.index()].ty, ty);
    }

    pub(super) fn store_place(&mut self, place: PlaceId, value: Value) -> Value {
        self.grow_place(place, &self.ty(value));
        let by_function = self.flow.kind != FunctionKind::ModuleLoop;
        let state = &mut self.cx.places[place.index()];
        self.cx.lattice.changed |= !state.written || (by_function && !state.written_by_function);
        state.written = true;
        state.written_by_function |= by_function;
        let value = self.widen(value, &self.cx.place_type(place));
        self.push(Op::StorePlace(place), &[value], None, None);
        self.env.remove(&self.memory_of(place));
        self.has_effect = true;
        self.none()
    }

    pub(super) fn load_cell(&mut self, cell: Value) -> Step {
        self.dispatch(cell, &mut |b, cell| {
            let value = match b.atom(cell) {
                Atom::Heap(_) => b.load_field(cell, CONTENTS),
                Atom::Struct(StructKind::FixedCell, _) => b.part(cell, 0),
                _ => return b.raises(),
            };
            b.expect(value, |atom| *atom != Atom::Absent)
        })
    }

    pub(super) fn store_cell(&mut self, cell: Value, value: Value) -> Step {
        if self.ty(cell).single().and_then(Atom::heap).is_none() {
            return Err(Stop::Unsupported);
        }
        self.store_field(cell, CONTENTS, value);
        Ok(self.none())
    }
}
