//! Guards, and the stubs that save a function's frames when one fails.

use frazil_abi::{Cause, Exit, LoopEnd, Slot};
use frazil_flow::Reg;
use frazil_ir::{Atom, DeferredObject, Frame, Guard, Inst, Recipe, State, Type, Value};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use crate::emit;
use crate::functions::{FunctionWriter, list};
use crate::reprs::{size_of, slot_size};
use crate::tails::{self, Branch, Entry};

/// Values that a stub stores together, after the C that makes those which do not exist yet.
#[derive(PartialEq, Eq, Hash)]
struct Parcel {
    making: String,
    values: Vec<Value>,
}

/// One function's stubs, while they are being written.
struct Tree<'t, 'p> {
    stubs: &'t IndexSet<(&'p State, &'p [Value])>,
    parcels: &'t IndexSet<Parcel>,
    /// What the current branch and those after it store.
    slots: Vec<(Value, Slot)>,
    tails: usize,
    /// The exits that share each list of releases.
    releases: IndexMap<String, Vec<usize>>,
}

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
        let stubs = std::mem::take(&mut self.stubs);
        if stubs.is_empty() {
            return;
        }
        let mut parcels = IndexSet::new();
        let contents: Vec<Vec<usize>> = (stubs.iter())
            .map(|(state, cleanup)| {
                let own = self.parcels_of(state, &owned_values(state, cleanup));
                own.into_iter().map(|parcel| parcels.insert_full(parcel).0).collect()
            })
            .collect();
        let mut tree =
            Tree { stubs: &stubs, parcels: &parcels, slots: Vec::new(), tails: 0, releases: IndexMap::new() };
        self.write_branches(&mut tree, &tails::share(&contents), "tail0");

        let cases: String = (tree.releases.iter())
            .map(|(releases, exits)| {
                let labels: String = exits.iter().map(|exit| format!("case {exit}: ")).collect();
                format!("{labels}{releases}break; ")
            })
            .collect();
        let (name, nothing) = (format!("leave_f{}", self.id.0), self.unit.zero(&self.function.result));
        emit!(
            self.unit.functions,
            "FZ_COLD void {name}(void) {{ fz_leave(fz_exit, fz_saved); switch (fz_exit) {{ {cases}}} }}"
        );
        emit!(self.body, "tail0: {name}(); return {nothing};");
    }

    /// Each branch stores its own parcels after those of the branches that it goes on to.
    fn write_branches(&mut self, tree: &mut Tree, branches: &[Branch], next: &str) {
        for branch in branches {
            let (outer_slots, mut stores) = (tree.slots.len(), String::new());
            for parcel in &branch.parcels {
                stores += &self.store_parcel(&tree.parcels[*parcel], &mut tree.slots);
            }
            match &branch.entry {
                &Entry::Stub(index) => {
                    let exit = self.add_exit(tree, index);
                    let (state, cleanup) = tree.stubs[index];
                    let is_plain = state.deferred.is_empty() && cleanup.is_empty();
                    let hold = if is_plain { "" } else { "FZ_HOLD_GIL(); " };
                    emit!(self.body, "x{index}: {hold}fz_exit = {exit}; {stores}goto {next};");
                }
                Entry::Branches(inner) => {
                    tree.tails += 1;
                    let label = format!("tail{}", tree.tails);
                    self.write_branches(tree, inner, &label);
                    emit!(self.body, "{label}: {stores}goto {next};");
                }
            }
            tree.slots.truncate(outer_slots);
        }
    }

    fn store_parcel(&mut self, parcel: &Parcel, slots: &mut Vec<(Value, Slot)>) -> String {
        let (function, mut text) = (self.function, parcel.making.clone());
        let end = |slots: &[(Value, Slot)]| {
            slots.last().map_or(0, |(value, slot)| slot.offset + slot_size(function.ty(*value)))
        };
        for &value in &parcel.values {
            let slot = Slot { offset: end(slots), repr: self.unit.repr(function.ty(value)) };
            text += &format!("{} = {value}; ", self.saved(value, slot));
            slots.push((value, slot));
        }
        self.unit.saved_bytes = self.unit.saved_bytes.max(end(slots));
        if parcel.making.is_empty() { text } else { format!("{{ {text}}} ") }
    }

    fn saved(&mut self, value: Value, slot: Slot) -> String {
        format!("FZ_SAVED({}, {})", self.unit.c_type(self.function.ty(value)), slot.offset)
    }

    /// Describes a stub to the runtime, now that all its values have slots.
    fn add_exit(&mut self, tree: &mut Tree, stub: usize) -> usize {
        let (function, (state, cleanup)) = (self.function, tree.stubs[stub]);
        let mut slots: FxHashMap<Value, Slot> = tree.slots.iter().copied().collect();
        for value in state.frames.iter().flat_map(Frame::values) {
            slots
                .entry(value)
                .or_insert_with(|| Slot { offset: 0, repr: self.unit.repr(function.ty(value)) });
        }
        let exit = self.unit.exits.len();
        self.unit.exits.push(Exit::Frames(describe(state, &|value| slots[&value])));
        let mut releases = String::new();
        for value in owned_values(state, cleanup) {
            if holds_cpythons(function.ty(value)) {
                let saved = self.saved(value, slots[&value]);
                releases += &self.unit.release_at_exit(&saved, function.ty(value));
            }
        }
        if !releases.is_empty() {
            tree.releases.entry(releases).or_default().push(exit);
        }
        exit
    }

    /// Deferred objects that lead to one another are made together, since each must be made only once.
    fn parcels_of(&mut self, state: &State, owned: &[Value]) -> Vec<Parcel> {
        let function = self.function;
        let released = owned.iter().copied().filter(|value| holds_cpythons(function.ty(*value)));
        let mut stored: IndexSet<Value> = (state.frames.iter().flat_map(Frame::values).chain(released))
            .filter(|value| size_of(function.ty(*value)) > 0)
            .collect();
        let mut groups: Vec<Vec<&DeferredObject>> = Vec::new();
        for object in &state.deferred {
            let parts = object.recipe.operands();
            let is_needed =
                |group: &mut Vec<&DeferredObject>| group.iter().any(|it| parts.contains(&it.value));
            let joined = groups.extract_if(.., is_needed).flatten().chain([object]).collect();
            groups.push(joined);
        }
        let mut parcels: Vec<Parcel> = (groups.iter())
            .map(|group| Parcel {
                making: group.iter().map(|object| self.make(object)).collect(),
                values: group.iter().map(|it| it.value).filter(|value| stored.shift_remove(value)).collect(),
            })
            .collect();
        parcels.extend(stored.into_iter().map(|value| Parcel { making: String::new(), values: vec![value] }));
        parcels
    }

    /// Hands a finished loop's variables to the runtime.
    pub fn finish(&mut self, how: LoopEnd, registers: &[Reg], values: &[Value]) -> String {
        let function = self.function;
        let stored: IndexSet<Value> =
            values.iter().copied().filter(|value| size_of(function.ty(*value)) > 0).collect();
        let (members, slots, _) = self.unit.members(stored.iter().map(|value| function.ty(*value)));
        let mut slot_of = |value: &Value| match stored.get_index_of(value) {
            Some(index) => slots[index],
            None => Slot { offset: 0, repr: self.unit.repr(function.ty(*value)) },
        };
        let registers = registers.iter().copied().zip(values.iter().map(&mut slot_of)).collect();
        self.unit.exits.push(Exit::LoopEnded { how, registers });
        let releases: String = (values.iter().filter(|value| holds_cpythons(function.ty(**value))))
            .map(|value| self.unit.release_at_exit(&value.to_string(), function.ty(*value)))
            .collect();
        let (exit, nothing) = (self.unit.exits.len() - 1, self.unit.zero(&function.result));
        let values = list(&stored.into_iter().collect::<Vec<_>>());
        format!(
            "{{ struct {{ {members}}} saved = {{{values}}}; fz_leave({exit}, &saved); {releases}return {nothing}; }}"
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

/// What a stub releases once the runtime has its own counts.
fn owned_values(state: &State, cleanup: &[Value]) -> Vec<Value> {
    let arrays = state.deferred.iter().filter(|it| matches!(it.recipe, Recipe::View(_) | Recipe::Copy(_)));
    arrays.map(|array| array.value).chain(cleanup.iter().copied()).collect()
}

/// Leaving the region frees the native heap, so only CPython's objects need releasing.
fn holds_cpythons(ty: &Type) -> bool {
    ty.holds(&|atom| {
        !matches!(atom, Atom::Heap(_) | Atom::Struct(..)) && Type::from(atom.clone()).is_counted()
    })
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
