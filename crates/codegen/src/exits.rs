//! Guards, and the stubs that save a function's frames when one fails.

use frazil_abi::{Cause, Exit, LoopEnd, Slot};
use frazil_flow::Reg;
use frazil_ir::{Atom, DeferredObject, Frame, Guard, Inst, Recipe, State, Type, Value};
use indexmap::IndexSet;

use crate::emit;
use crate::functions::{FunctionWriter, list};
use crate::reprs::size_of;

impl<'p> FunctionWriter<'_, 'p> {
    /// Exits if the condition holds.
    pub fn check(&mut self, inst: &'p Inst, condition: &str) {
        let guard = inst.guard.as_ref().expect("what can fail has a guard");
        let leave = self.leave(guard);
        // A test cannot force the exit of an operation that must have raised.
        let test = if guard.cause == Cause::Callout {
            "FZ_UNLIKELY(".into()
        } else {
            format!("FZ_FAILS({}, ", self.unit.guards.len() - 1)
        };
        self.line(&format!("if ({test}{condition})) {leave}"));
    }

    pub fn leave(&mut self, guard: &'p Guard) -> String {
        self.unit.guards.push(frazil_abi::Guard {
            code: guard.code,
            site: guard.site,
            cause: guard.cause.clone(),
        });
        format!("{{ fz.guard = {}; goto {}; }}", self.unit.guards.len() - 1, self.stub(guard))
    }

    pub fn stub(&mut self, guard: &'p Guard) -> String {
        format!("x{}", self.stubs.insert_full((self.function.state(guard), &guard.cleanup)).0)
    }

    pub fn write_stubs(&mut self) {
        for (index, (state, cleanup)) in std::mem::take(&mut self.stubs).into_iter().enumerate() {
            let deferred: String = state.deferred.iter().map(|object| self.make(object)).collect();
            let hold = if deferred.is_empty() && cleanup.is_empty() { "" } else { "FZ_HOLD_GIL(); " };
            let values: Vec<Value> = state.frames.iter().flat_map(Frame::values).collect();
            let arrays =
                state.deferred.iter().filter(|it| matches!(it.recipe, Recipe::View(_) | Recipe::Copy(_)));
            let owned: Vec<Value> = arrays.map(|array| array.value).chain(cleanup.iter().copied()).collect();
            let save = self.save(&values, &owned, |slot_of| Exit::Frames(describe(state, slot_of)));
            emit!(self.body, "x{index}: {{ {hold}{deferred}{save} }}");
        }
    }

    pub fn finish(&mut self, how: LoopEnd, registers: &[Reg], values: &[Value]) -> String {
        let describe = |slot_of: &dyn Fn(Value) -> Slot| Exit::LoopEnded {
            how,
            registers: registers
                .iter()
                .zip(values)
                .map(|(register, value)| (*register, slot_of(*value)))
                .collect(),
        };
        format!("{{ {} }}", self.save(values, values, describe))
    }

    /// Hands the values to the runtime, releases those that are owned, and unwinds.
    fn save(
        &mut self,
        values: &[Value],
        owned: &[Value],
        describe: impl FnOnce(&dyn Fn(Value) -> Slot) -> Exit,
    ) -> String {
        let function = self.function;
        let stored: IndexSet<Value> =
            values.iter().copied().filter(|value| size_of(function.ty(*value)) > 0).collect();
        let (members, slots, _) = self.unit.members(stored.iter().map(|value| function.ty(*value)));
        let reprs: Vec<_> =
            values.iter().map(|value| (*value, self.unit.repr(function.ty(*value)))).collect();
        let slot_of = |value: Value| {
            let repr = reprs.iter().find(|(other, _)| *other == value).expect("it is one of the values").1;
            stored.get_index_of(&value).map_or(Slot { offset: 0, repr }, |index| slots[index])
        };
        self.unit.exits.push(describe(&slot_of));
        // Leaving the region frees the native heap, so only CPython's objects need releasing.
        let is_cpythons = |atom: &Atom| {
            !matches!(atom, Atom::Heap(_) | Atom::Struct(..)) && Type::from(atom.clone()).is_counted()
        };
        let releases: String = owned
            .iter()
            .filter(|value| function.ty(**value).holds(&is_cpythons))
            .map(|value| self.unit.release_at_exit(&value.to_string(), function.ty(*value)))
            .collect();
        let (exit, nothing) = (self.unit.exits.len() - 1, self.unit.zero(&function.result));
        let values = list(&stored.into_iter().collect::<Vec<_>>());
        format!(
            "struct {{ {members}}} saved = {{{values}}}; fz_leave({exit}, &saved); {releases}return {nothing};"
        )
    }

    /// Nothing releases a native object that is made here, since leaving the region frees the whole heap.
    fn make(&mut self, DeferredObject { value, recipe }: &DeferredObject) -> String {
        let (function, name) = (self.function, value.to_string());
        let (declaration, ty) = (self.declaration(*value), function.ty(*value));
        match recipe {
            Recipe::Pack(parts) => format!("{declaration} = {{{}}}; ", list(parts)),
            Recipe::View(parts) => {
                let [parent, data, dtype, lengths, strides] = parts[..] else {
                    unreachable!("a view has five parts")
                };
                format!(
                    "{declaration} = FZ_VIEW_FOR_EXIT({parent}, (&FZ_PARTS({dtype}, {data}, {lengths}, {strides}))); "
                )
            }
            Recipe::Copy(parts) => {
                let Some(Atom::Array(array)) = ty.single() else { unreachable!("only an array is copied") };
                let (dtype, size, rank) = (array.dtype as u8, array.dtype.size(), array.rank);
                let (data, lengths) = (parts[0], parts[1]);
                format!(
                    "{declaration} = fz_copy_for_exit({dtype}, {size}, {data}, FZ_ADDRESS_OF_COPY({lengths}), {rank}); "
                )
            }
            Recipe::Slice(parts) => {
                let (layout, count) = (self.container_name(ty), parts[3]);
                format!(
                    "{declaration} = list_new_{layout}({count}); \
                     if (!{name} || !list_extend_{layout}({name}, {})) __builtin_trap(); ",
                    list(parts)
                )
            }
            Recipe::Widen(source) => format!(
                "{declaration} = {}; ",
                self.unit.convert(&source.to_string(), function.ty(*source), ty)
            ),
            Recipe::Record(fields) => {
                let mut text = format!(
                    "{declaration}; {} ",
                    self.unit.new_record(&name, ty.heaps().next().expect("it is a record"))
                );
                for (field, held) in fields {
                    let retained = self.unit.retained(&held.to_string(), function.ty(*held));
                    text += &self.unit.store_field(&name, ty, field, &retained, function.ty(*held), true);
                }
                text
            }
        }
    }
}

fn describe(state: &State, slot_of: &dyn Fn(Value) -> Slot) -> Vec<frazil_abi::Frame> {
    let frame = |frame: &Frame| match frame {
        Frame::Python { code, point, pending, is_delegating, registers, generator } => {
            frazil_abi::Frame::Python {
                code: *code,
                point: *point,
                pending: *pending,
                is_delegating: *is_delegating,
                registers: registers.iter().map(|(register, value)| (*register, slot_of(*value))).collect(),
                generator: generator.map(slot_of),
            }
        }
        Frame::Constructor(instance) => frazil_abi::Frame::Constructor(slot_of(*instance)),
    };
    state.frames.iter().map(frame).collect()
}
