//! Reads a slice of a list where it lies, as in `for other in items[i + 1 :]`, while nothing changes the list.
//!
//! An exit makes the copy.

use frazil_ir::{
    Atom, BlockId, CallGraph, Function, FunctionId, INT, Inst, Op, Program, Recipe, Value, primitives as p,
};
use rustc_hash::FxHashMap;

use crate::defer::add_recipe;
use crate::effects::{Effects, Location, is_foreign};
use crate::liveness::Liveness;
use crate::simplify::{simplify, substitute};

/// A copy that `LIST_NEW` and then `LIST_EXTEND` make.
struct Slice {
    copy: Value,
    source: Value,
    start: Value,
    step: Value,
    count: Value,
}

pub fn run(program: &mut Program) {
    if !program.functions.iter().flat_map(adjacent_insts).any(|pair| Slice::made_by(pair).is_some()) {
        return;
    }
    let (effects, graph) = (Effects::of(program), CallGraph::of(program));
    let mut runs_cpython: Vec<bool> = program.functions.iter().map(|it| it.insts().any(is_foreign)).collect();
    let direct: Vec<FunctionId> =
        graph.bottom_up.iter().copied().filter(|id| runs_cpython[id.index()]).collect();
    for id in &graph.bottom_up {
        runs_cpython[id.index()] |= direct.iter().any(|other| graph.reaches(*id, *other));
    }
    for index in 0..program.functions.len() {
        // One at a time, since each changes what the others are needed for.
        while let Some(slice) = needless_slice(program, &program.functions[index], &effects, &runs_cpython) {
            slice.read_in_place(&mut program.functions[index]);
        }
    }
}

fn adjacent_insts(function: &Function) -> impl Iterator<Item = &[Inst]> {
    function.blocks.iter().flat_map(|block| block.insts.windows(2))
}

fn needless_slice(
    program: &Program,
    function: &Function,
    effects: &Effects,
    runs_cpython: &[bool],
) -> Option<Slice> {
    let pairs = || adjacent_insts(function);
    let mut slices =
        pairs().filter_map(Slice::made_by).filter(|it| it.is_only_read(program, function)).peekable();
    slices.peek()?;
    let no_lenders = vec![Vec::new(); function.values.len()];
    let liveness = Liveness::of(function, &no_lenders);
    slices.find(|slice| {
        let heap = function.ty(slice.source).heaps().next().expect("it is a list");
        let may_disturb = |inst: &Inst| {
            let makes_slice =
                || pairs().any(|pair| std::ptr::eq(&pair[1], inst) && Slice::made_by(pair).is_some());
            let is_of_source = |location: &Location| location.heap() == Some(heap);
            is_foreign(inst)
                || matches!(inst.op, Op::Call(callee) if runs_cpython[callee.index()])
                || effects.overwritten_by(function, inst).iter().any(is_of_source) && !makes_slice()
        };
        function
            .reverse_postorder()
            .into_iter()
            .all(|id| !slice.is_live_at(function, &liveness, id, may_disturb))
    })
}

impl Slice {
    fn made_by(pair: &[Inst]) -> Option<Self> {
        let &[copy, source, start, step, count] = &pair[1].args[..] else { return None };
        let ops = [&p::LIST_NEW, &p::LIST_EXTEND].map(Op::Primitive);
        (pair[0].op == ops[0] && pair[1].op == ops[1] && pair[0].dst == Some(copy) && source != copy)
            .then_some(Self { copy, source, start, step, count })
    }

    fn is_only_read(&self, program: &Program, function: &Function) -> bool {
        let items = |list: Value| Some(program.heap(function.ty(list).single()?.heap()?).contents());
        let is_read = |inst: &&Inst| [&p::LIST_LENGTH, &p::LIST_GET].map(Op::Primitive).contains(&inst.op);
        let users = function.insts().filter(|inst| inst.args.contains(&self.copy));
        // The source would keep the other items alive for longer, and they may have finalizers.
        items(self.source)
            .is_some_and(|ty| Some(ty) == items(self.copy) && !ty.holds(&|atom| *atom == Atom::Object))
            && users.filter(|inst| !is_read(inst)).count() == 1
            && function.blocks.iter().all(|block| !block.end.args().contains(&self.copy))
    }

    /// Whether the copy is live on entry to an instruction of the block that passes the test, other than its users.
    fn is_live_at(
        &self,
        function: &Function,
        liveness: &Liveness,
        id: BlockId,
        test: impl Fn(&Inst) -> bool,
    ) -> bool {
        let mut live = liveness.before_end(id);
        function.block(id).insts.iter().rev().any(|inst| {
            liveness.step_back(&mut live, inst);
            live.contains(&self.copy) && !inst.args.contains(&self.copy) && test(inst)
        })
    }

    fn read_in_place(&self, function: &mut Function) {
        let mut lengths = FxHashMap::default();
        for block in 0..function.blocks.len() {
            let mut insts = Vec::new();
            for mut inst in std::mem::take(&mut function.blocks[block].insts) {
                if inst.op == Op::Primitive(&p::LIST_GET) && inst.args[0] == self.copy {
                    let [distance, position] = [(); 2].map(|()| function.add_value(INT.into()));
                    insts.extend([
                        Inst::new(
                            Some(distance),
                            Op::Primitive(&p::WRAPPING_MUL),
                            vec![inst.args[1], self.step],
                        ),
                        Inst::new(
                            Some(position),
                            Op::Primitive(&p::WRAPPING_ADD),
                            vec![self.start, distance],
                        ),
                    ]);
                    inst.args = vec![self.source, position];
                } else if inst.op == Op::Primitive(&p::LIST_LENGTH) && inst.args[0] == self.copy {
                    lengths.extend(inst.dst.map(|dst| (dst, self.count)));
                    continue;
                } else if inst.dst == Some(self.copy) || inst.args.contains(&self.copy) {
                    continue;
                }
                insts.push(inst);
            }
            function.blocks[block].insts = insts;
        }
        for state in function.states.iter_mut().filter(|state| state.uses().contains(&self.copy)) {
            add_recipe(state, self.copy, Recipe::Slice(vec![self.source, self.start, self.step, self.count]));
        }
        substitute(function, &lengths);
        simplify(function);
    }
}
