//! Which registers may still be read.

use crate::{BlockId, Function, Node, Op, Point, Reg, RegisterKind};

/// A set of one function's registers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RegSet(Vec<u64>);

impl RegSet {
    pub fn new(function: &Function) -> RegSet {
        RegSet(vec![0; function.registers.len().div_ceil(64)])
    }

    pub fn contains(&self, reg: Reg) -> bool {
        self.0[reg.index() / 64] >> (reg.0 % 64) & 1 == 1
    }

    pub fn insert(&mut self, reg: Reg) {
        self.0[reg.index() / 64] |= 1 << (reg.0 % 64);
    }

    pub fn remove(&mut self, reg: Reg) {
        self.0[reg.index() / 64] &= !(1 << (reg.0 % 64));
    }

    pub fn union(&mut self, other: &RegSet) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word |= other);
    }

    /// In ascending order.
    pub fn iter(&self) -> impl Iterator<Item = Reg> {
        self.0.iter().zip(0u32..).flat_map(|(&word, index)| {
            let remaining = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
            remaining.take_while(|&rest| rest != 0).map(move |rest| Reg(index * 64 + rest.trailing_zeros()))
        })
    }
}

impl Extend<Reg> for RegSet {
    fn extend<I: IntoIterator<Item = Reg>>(&mut self, regs: I) {
        regs.into_iter().for_each(|reg| self.insert(reg));
    }
}

#[derive(Debug)]
pub(crate) struct Liveness {
    on_entry: Vec<RegSet>,
    /// For the first block of a handler, the register that raising fills.
    caught: Vec<Option<Reg>>,
}

impl Function {
    /// The registers that may be read from `point` on, by handlers too. Sorted.
    pub fn live_at(&self, point: Point) -> Vec<Reg> {
        self.live_set(point).iter().collect()
    }

    pub fn live_set(&self, point: Point) -> RegSet {
        let liveness = self.liveness.get_or_init(|| Liveness::solve(self));
        if point.index == 0 {
            return liveness.on_entry[point.block.index()].clone();
        }
        liveness.walk_back(self, point, |_| {})
    }

    /// What is live before each instruction of a block, and last before its terminator.
    pub fn live_sets(&self, block: BlockId) -> Vec<RegSet> {
        let mut sets = vec![];
        let liveness = self.liveness.get_or_init(|| Liveness::solve(self));
        liveness.walk_back(self, block.start(), |live| sets.push(live.clone()));
        sets.reverse();
        sets
    }
}

impl Liveness {
    fn solve(function: &Function) -> Liveness {
        let count = function.blocks.len();
        let mut this = Liveness { on_entry: vec![RegSet::new(function); count], caught: vec![None; count] };
        Node::visit_all(&function.layout, &mut |node| {
            if let Node::Try { caught, handler, .. } = node {
                this.caught[handler[0].blocks().start as usize] = Some(*caught);
            }
        });
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for index in (0..count).rev() {
                let live = this.walk_back(function, BlockId(index as u32).start(), |_| {});
                changed |= live != this.on_entry[index];
                this.on_entry[index] = live;
            }
        }
        this
    }

    /// Goes from the end of a block back to `point`, and shows `visit` the set at each step.
    fn walk_back(&self, function: &Function, point: Point, mut visit: impl FnMut(&RegSet)) -> RegSet {
        let block = function.block(point.block);
        let mut for_handler = RegSet::new(function);
        if let Some(handler) = block.handler {
            for_handler.union(&self.on_entry[handler.index()]);
            self.caught[handler.index()].into_iter().for_each(|caught| for_handler.remove(caught));
        }
        // Resume code that starts in a handler raises the exception again to get there.
        let handled = function.handlers_running(point.block).map(|handler| handler.caught);
        let mut live = for_handler.clone();
        live.extend(handled);
        block.terminator.successors().iter().for_each(|next| live.union(&self.on_entry[next.index()]));
        live.extend(block.terminator.operands());
        visit(&live);
        for instr in block.instrs[point.index as usize..].iter().rev() {
            if let Some(dst) = instr.dst.filter(|&dst| !for_handler.contains(dst)) {
                live.remove(dst);
            }
            live.extend(instr.op.operands());
            if let Op::Unsupported(_) = instr.op {
                live.extend(
                    function.regs().filter(|&reg| function.register(reg).kind != RegisterKind::Temporary),
                );
            }
            visit(&live);
        }
        live
    }
}
