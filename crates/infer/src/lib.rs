//! Type inference, which specializes flow functions into the typed IR.
//!
//! Each function gets a template for each tuple of argument types. A template is built by abstract
//! interpretation that emits typed code as it goes; the whole region is built again, round after
//! round, until no type grows, and the last round's code is the result.
//!
//! Invariant: nothing here touches a Python object. The same answers from the `World` and the same
//! facts always give the same program.

mod builder;
mod inference;
mod lattice;
mod observe;
mod packing;
mod patterns;
mod pure_functions;
mod purity;
mod records;
mod registry;
mod report;
mod root;

use std::collections::BTreeSet;

use frazil_abi::{CodeId, Facts, Refusal, Report, Root, World};
use frazil_ir::{FunctionId, Op, Program};

use crate::inference::Inference;

const MOST_ROUNDS: u32 = 200;

pub fn specialize(world: &mut dyn World, root: &Root, facts: &Facts) -> Result<(Program, Report), Refusal> {
    let mut inference = Inference::new(world, facts);
    inference.add_root(root)?;
    let mut interpreted = 0;
    while inference.run_round() {
        // Types never shrink, so they would keep the native forms of these.
        if inference.interpreted_generators.len() > interpreted {
            let Inference { world, interpreted_generators, .. } = inference;
            interpreted = interpreted_generators.len();
            inference = Inference::new(world, facts);
            inference.interpreted_generators = interpreted_generators;
            inference.add_root(root)?;
        }
        if inference.round == MOST_ROUNDS {
            return Err(Refusal { code: root.code, point: None, reason: "its types keep growing".into() });
        }
    }
    inference.check_key_methods()?;
    let used = used_templates(&inference);
    let report = inference.report(&used);

    let renumber = |old: FunctionId| used.iter().position(|id| *id == old).map(FunctionId::new);
    let mut functions = Vec::new();
    for id in &used {
        let specialized =
            inference.templates[id.index()].specialized.take().expect("the last round built it");
        if let Some(refusal) = specialized.refusal {
            return Err(refusal);
        }
        let mut function = specialized.function;
        for inst in function.blocks.iter_mut().flat_map(|block| &mut block.insts) {
            if let Op::Call(callee) | Op::CheckDepth(callee) = &mut inst.op {
                *callee = renumber(*callee).expect("every callee is used");
            }
        }
        functions.push(function);
    }
    let places =
        inference.places.iter().map(|(place, state)| (place.clone(), inference.lattice.resolve(&state.ty)));
    let mut program = Program {
        functions,
        key_methods: inference.key_methods.values().copied().collect(),
        orders: inference.orders.clone(),
        places: places.collect(),
        watched_places: inference
            .places
            .iter()
            .filter(|(_, state)| state.is_watched)
            .map(|(place, _)| place.clone())
            .collect(),
        symbols: inference.world.symbols().to_vec(),
        codes: inference.world.codes().to_vec(),
        loop_index: root.loop_index,
        inputs: root.inputs.iter().map(|(register, _)| *register).collect(),
        ints_as_floats: !facts.large_ints_among_floats,
        compares_float_identity: inference.compares_float_identity,
        fastmath: false,
        releases_gil: false,
        tasks: frazil_ir::Tasks { declared: declared_parallel(&inference), ..Default::default() },
        notes: Vec::new(),
        heap: inference.lattice.into_heap(),
    };
    program.callbacks().for_each(|function| *function = renumber(*function).expect("it is used"));
    Ok((program, report))
}

fn declared_parallel(inference: &Inference) -> BTreeSet<(CodeId, frazil_flow::BlockId)> {
    let mut blocks = BTreeSet::new();
    for code in (0..inference.world.codes().len()).map(CodeId::new) {
        let function = inference.world.function(code);
        for declared in function.loops.iter().filter(|info| info.is_declared_parallel) {
            let inner = function.loops.iter().filter(|info| info.header > declared.header);
            let all = (declared.header.0..declared.end.0).map(frazil_flow::BlockId);
            let own = all.filter(|block| !inner.clone().any(|info| info.contains(*block)));
            blocks.extend(own.map(|block| (code, block)));
        }
    }
    blocks
}

/// The root and whatever it calls; earlier rounds leave other templates behind.
fn used_templates(inference: &Inference) -> Vec<FunctionId> {
    let mut used = vec![FunctionId(0)];
    let methods =
        inference.key_methods.values().flat_map(|methods| methods.equal.into_iter().chain([methods.hash]));
    used.extend(methods.chain(inference.orders.values().copied()).collect::<BTreeSet<_>>());
    let mut next = 0;
    while let Some(id) = used.get(next) {
        for callee in
            inference.templates[id.index()].specialized.iter().flat_map(|built| built.function.callees())
        {
            if !used.contains(&callee) {
                used.push(callee);
            }
        }
        next += 1;
    }
    used
}
