//! One C file under construction, with the tables that become its manifest.

use std::collections::BTreeSet;

use frazil_abi::{Callout, Exit, Guard, Manifest, PlaceSlot, Repr, Slot};
use frazil_flow::Const;
use frazil_ir::{FunctionId, HeapId, Op, Program, Type};
use indexmap::{IndexMap, IndexSet};

use crate::calls::Calls;
use crate::emit;
use crate::functions::FunctionWriter;
use crate::layouts::Records;

pub struct Unit<'p> {
    pub program: &'p Program,
    pub calls: Calls,
    pub records: Records,
    /// Type `i` is `ti` in C.
    pub reprs: IndexMap<Type, Repr>,
    /// Heap type `i` has layout `i + 1`.
    pub heaps: IndexSet<HeapId>,
    pub constants: IndexSet<Const>,
    pub guards: Vec<Guard>,
    pub exits: Vec<Exit>,
    /// The most that any exit stores.
    pub saved_bytes: u32,
    pub callouts: Vec<Callout>,
    /// The names of the helpers and wrapper structs that exist so far.
    pub declared: BTreeSet<String>,
    /// The text of each kernel's function.
    pub kernels: IndexSet<String>,

    // The sections of the file, in order.
    pub types: String,
    pub prototypes: String,
    pub containers: String,
    pub helpers: String,
    pub functions: String,
}

impl<'p> Unit<'p> {
    pub fn new(program: &'p Program) -> Self {
        Self {
            program,
            calls: Calls::of(program),
            records: Records::of(program),
            reprs: IndexMap::new(),
            heaps: IndexSet::new(),
            constants: IndexSet::new(),
            guards: Vec::new(),
            exits: Vec::new(),
            saved_bytes: 0,
            callouts: Vec::new(),
            declared: BTreeSet::new(),
            kernels: IndexSet::new(),
            types: String::new(),
            prototypes: String::new(),
            containers: String::new(),
            helpers: String::new(),
            functions: String::new(),
        }
    }

    pub fn generate(mut self) -> (String, Manifest) {
        let program = self.program;
        let (places, place_slots) = self.write_places();
        for id in self.calls.graph.bottom_up.clone() {
            FunctionWriter::new(&mut self, id).write();
        }
        let (inputs, inputs_size) = self.write_entry();
        let tasks = self.write_tasks(&place_slots);
        let layouts = self.write_layouts();
        emit!(self.prototypes, "static _Alignas(16) char fz_saved[{}];", self.saved_bytes.max(1));
        emit!(self.prototypes, "static fz_object *constants[{}];", self.constants.len().max(1));
        emit!(
            self.prototypes,
            "FZ_EXPORT extern __typeof__(constants) fz_constants __attribute__((alias(\"constants\")));"
        );

        let uses_numpy = self.reprs.keys().any(|ty| ty.any(frazil_ir::Atom::is_numpy))
            || self.functions.contains("FZ_INTO(");
        let sections = [
            if program.releases_gil { "#define FZ_RELEASES_GIL" } else { "" },
            include_str!("../include/generated.h"),
            if self.helpers.contains("copy_h") || self.helpers.contains("fz_memo") {
                include_str!("../include/copies.h")
            } else {
                ""
            },
            if uses_numpy && program.fastmath { "#define FZ_FASTMATH" } else { "" },
            if uses_numpy { crate::arrays::HEADER } else { "" },
            if tasks.is_empty() { "" } else { crate::tasks::HEADER },
            &self.types,
            &self.prototypes,
            &self.containers,
            &self.helpers,
            &self.functions,
        ];
        let is_work = |op: &Op| {
            matches!(op, Op::Primitive(_) | Op::Kernel(_) | Op::LoadField(_) | Op::StoreField(_) | Op::New)
        };
        let manifest = Manifest {
            root: program.functions[0].code,
            loop_index: program.loop_index,
            symbols: program.symbols.clone(),
            codes: program.codes.clone(),
            layouts,
            inputs: program.inputs.iter().copied().zip(inputs).collect(),
            inputs_size,
            places,
            guards: self.guards,
            exits: self.exits,
            unchecked_depth: self.calls.unchecked_depth,
            frame_bytes: self.calls.frame_bytes,
            compares_float_identity: program.compares_float_identity,
            does_native_work: self.callouts.is_empty()
                || program
                    .functions
                    .iter()
                    .flat_map(|function| function.insts())
                    .any(|inst| is_work(&inst.op)),
            calls_cpython: program
                .functions
                .iter()
                .flat_map(|function| function.insts())
                .any(crate::gil::calls_cpython),
            has_kernels: program.functions.iter().any(|function| {
                let is_array =
                    |dst| function.ty(dst).holds(&|atom| matches!(atom, frazil_ir::Atom::Array(_)));
                function.insts().any(|inst| match inst.op {
                    Op::Primitive(_) => inst.dst.is_some_and(is_array),
                    _ => matches!(inst.op, Op::Kernel(_)),
                })
            }),
            releases_gil: program.releases_gil,
            callouts: self.callouts,
            tasks,
            constants: self.constants.into_iter().collect(),
            reprs: self.reprs.into_values().collect(),
        };
        (sections.join("\n"), manifest)
    }

    /// Defines a helper the first time that it is asked for, and gives its name.
    pub fn helper(
        &mut self,
        name: String,
        result: &str,
        params: &str,
        body: impl FnOnce(&mut Self) -> String,
    ) -> String {
        if self.declared.insert(name.clone()) {
            emit!(self.prototypes, "static inline {result} {name}({params});");
            let body = body(self);
            emit!(self.helpers, "static inline {result} {name}({params}) {{ {body} }}");
        }
        name
    }

    /// Gives those that have a type, and the slots of all.
    fn write_places(&mut self) -> (Vec<PlaceSlot>, Vec<Slot>) {
        let program = self.program;
        let (members, slots, _) = self.members(program.places.iter().map(|(_, ty)| ty));
        emit!(self.prototypes, "static struct {{ {members} char end; }} places;");
        emit!(
            self.prototypes,
            "FZ_EXPORT extern __typeof__(places) fz_places __attribute__((alias(\"places\")));"
        );
        let stores = || program.functions.iter().flat_map(|function| function.insts());
        let describe = |(index, ((place, _), slot)): (usize, (&(frazil_abi::Place, Type), Slot))| PlaceSlot {
            place: place.clone(),
            slot,
            is_watched: program.watched_places.contains(place),
            written: stores()
                .any(|inst| matches!(inst.op, Op::StorePlace(stored) if stored.index() == index)),
        };
        // Code that would load a place with no type exits instead.
        let typed = program
            .places
            .iter()
            .zip(slots.iter().copied())
            .enumerate()
            .filter(|(_, ((_, ty), _))| !ty.is_never());
        (typed.map(describe).collect(), slots)
    }

    fn write_entry(&mut self) -> (Vec<Slot>, u32) {
        let root = &self.program.functions[0];
        let (members, slots, size) = self.members(root.params().iter().map(|param| root.ty(*param)));
        let mut args: Vec<String> = (0..slots.len()).map(|index| format!("in->m{index}")).collect();
        args.extend(self.calls.takes_depth(FunctionId(0)).then(|| "0".to_string()));
        let (result, release) = (self.c_type(&root.result), self.release("result", &root.result, "0"));
        let returned = Exit::Returned(Slot { offset: 0, repr: self.repr(&root.result) });
        self.exits.push(returned);
        emit!(self.functions, "FZ_EXPORT bool fz_enter(const void *inputs, void *owned_result) {{");
        emit!(self.functions, "    const struct {{ {members} }} *in = inputs;\n    fz_exiting = false;");
        emit!(
            self.functions,
            "    {result} result = f0({});\n    if (fz_exiting) return false;",
            args.join(", ")
        );
        emit!(self.functions, "    if (owned_result) return *({result} *)owned_result = result, true;");
        emit!(
            self.functions,
            "    fz.save({}, &result);\n    {release}\n    return true;\n}}",
            self.exits.len() - 1
        );
        (slots, size)
    }
}
