//! When the printed code lets go of a register, and which variables are sure to be bound.

use std::collections::BTreeMap;
use std::ops::Range;

use frazil_flow::{BlockId, Function, Node, Op, Reg, RegSet, RegisterKind};

use crate::assemble::local;

pub(super) struct Registers<'a> {
    function: &'a Function,
    may_be_unbound: RegSet,
    /// Like any variable, each keeps its value after its last use: to the end of these blocks.
    comprehension_variables: BTreeMap<Reg, Range<u32>>,
}

impl<'a> Registers<'a> {
    pub fn new(function: &'a Function) -> Self {
        let instrs_of = |blocks: Range<u32>| blocks.flat_map(|block| &function.block(BlockId(block)).instrs);
        let mut may_be_unbound = function.live_set(BlockId(0).start());
        (0..function.params.count()).for_each(|parameter| may_be_unbound.remove(Reg(parameter)));
        let deletions =
            instrs_of(0..function.blocks.len() as u32).filter(|instr| matches!(instr.op, Op::Delete(_)));
        may_be_unbound.extend(deletions.flat_map(|instr| instr.op.operands()));

        let mut comprehension_variables = BTreeMap::new();
        Node::visit_all(&function.layout, &mut |node| {
            if let Node::Comprehension { .. } = node {
                for reg in instrs_of(node.blocks())
                    .filter(|instr| matches!(instr.op, Op::Copy(_)))
                    .filter_map(|instr| instr.dst)
                {
                    let register = function.register(reg);
                    if register.kind == RegisterKind::Temporary && !register.name.starts_with('%') {
                        comprehension_variables.insert(reg, node.blocks());
                    }
                }
            }
        });
        Registers { function, may_be_unbound, comprehension_variables }
    }

    fn is_temporary(&self, reg: Reg) -> bool {
        self.function.register(reg).kind == RegisterKind::Temporary
    }

    /// Whether CPython would hold it on its stack, and so let go of it at its last use.
    pub fn is_intermediate(&self, reg: Reg) -> bool {
        self.is_temporary(reg) && !self.comprehension_variables.contains_key(&reg)
    }

    pub fn may_be_unbound(&self, reg: Reg) -> bool {
        self.may_be_unbound.contains(reg)
    }

    /// The temporaries whose lives end on the way from one block to another.
    pub fn left_behind(&self, from: BlockId, held: &RegSet, target: BlockId) -> Vec<Reg> {
        let needed = self.function.live_set(target.start());
        let intermediates = held.iter().filter(|&reg| self.is_intermediate(reg) && !needed.contains(reg));
        let variables = self.comprehension_variables.iter();
        let ending = variables.filter(|(_, blocks)| blocks.contains(&from.0) && !blocks.contains(&target.0));
        intermediates.chain(ending.map(|(&reg, _)| reg)).collect()
    }

    /// A statement that empties the temporaries among `regs`, if there are any.
    pub fn release(&self, regs: impl IntoIterator<Item = Reg>) -> Option<String> {
        let targets: String =
            regs.into_iter().filter(|&reg| self.is_temporary(reg)).map(|reg| local(reg) + " = ").collect();
        (!targets.is_empty()).then(|| targets + "None")
    }
}
