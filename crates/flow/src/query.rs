//! What an instruction reads, and where control can go.

use std::ops::Range;

use crate::{
    Arg, Block, BlockId, Function, Gathering, GatheringVariable, Instr, Loop, Node, Op, Params, Point, Reg,
    RegSet, Register, RegisterKind, Span, Terminator,
};

impl Reg {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl BlockId {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn start(self) -> Point {
        Point { block: self, index: 0 }
    }
}

impl Gathering {
    pub fn variable(&self, reg: Reg) -> Option<&GatheringVariable> {
        self.variables.iter().find(|variable| variable.reg == reg)
    }

    pub fn has(&self, reg: Reg) -> bool {
        reg == self.container || self.variable(reg).is_some()
    }

    /// Whether one of its variables has the name.
    pub fn hides(&self, name: &str) -> bool {
        self.variables.iter().any(|variable| *variable.name == *name)
    }
}

impl Loop {
    pub fn contains(&self, block: BlockId) -> bool {
        (self.header..self.end).contains(&block)
    }
}

impl Arg {
    pub fn reg(&self) -> Reg {
        match self {
            Arg::Positional(reg) | Arg::Star(reg) | Arg::Keyword(_, reg) | Arg::DoubleStar(reg) => *reg,
        }
    }
}

impl Op {
    /// The registers that it reads, in the order of its fields.
    pub fn operands(&self) -> Vec<Reg> {
        match self {
            Op::Const(_) | Op::LoadGlobal(_) | Op::DeleteGlobal(_) | Op::Unsupported(_) => vec![],
            Op::NewCell(value) => value.iter().copied().collect(),
            Op::Copy(reg)
            | Op::Delete(reg)
            | Op::StoreGlobal(_, reg)
            | Op::LoadCell(reg)
            | Op::DeleteCell(reg)
            | Op::Unary(_, reg)
            | Op::Truth(reg)
            | Op::GetAttr { object: reg, .. }
            | Op::DeleteAttr { object: reg, .. }
            | Op::ListToTuple(reg)
            | Op::Unpack { value: reg, .. }
            | Op::Pick(reg, _)
            | Op::Iter(reg)
            | Op::Next(reg)
            | Op::Yield(reg)
            | Op::YieldFrom(reg)
            | Op::ContextMethod { manager: reg, .. } => vec![*reg],
            Op::StoreCell { cell: first, value: second }
            | Op::Binary { left: first, right: second, .. }
            | Op::Compare(_, first, second)
            | Op::SetAttr { object: first, value: second, .. }
            | Op::GetItem { object: first, index: second }
            | Op::DeleteItem { object: first, index: second }
            | Op::Grow { target: first, value: second, .. } => vec![*first, *second],
            Op::SetItem { object, index, value } => vec![*object, *index, *value],
            Op::Slice(parts) => parts.to_vec(),
            Op::Tuple(regs)
            | Op::List(regs)
            | Op::Set(regs)
            | Op::Concat(regs)
            | Op::Python { operands: regs, .. } => regs.clone(),
            Op::Dict(entries) => entries.iter().flat_map(|&(key, value)| [key, value]).collect(),
            Op::Call { callee, args } => [*callee].into_iter().chain(args.iter().map(Arg::reg)).collect(),
            Op::Format { value, spec, .. } => [*value].into_iter().chain(*spec).collect(),
            Op::MakeFunction(make) => {
                let named = make.keyword_defaults.iter().chain(&make.annotations).map(|(_, reg)| reg);
                make.cells.iter().chain(&make.defaults).chain(named).copied().collect()
            }
        }
    }
}

impl Terminator {
    pub fn operands(&self) -> Vec<Reg> {
        match self {
            Terminator::Jump(_) => vec![],
            Terminator::Branch { condition: reg, .. }
            | Terminator::IfExhausted { item: reg, .. }
            | Terminator::Return(reg) => vec![*reg],
            Terminator::Raise { exception, cause } => exception.iter().chain(cause).copied().collect(),
        }
    }

    /// Where control goes when nothing is raised.
    pub fn successors(&self) -> Vec<BlockId> {
        match self {
            Terminator::Jump(target) => vec![*target],
            Terminator::Branch { then, otherwise, .. } => vec![*then, *otherwise],
            Terminator::IfExhausted { done, body, .. } => vec![*done, *body],
            Terminator::Return(_) | Terminator::Raise { .. } => vec![],
        }
    }
}

impl Function {
    pub fn block(&self, block: BlockId) -> &Block {
        &self.blocks[block.index()]
    }

    pub fn register(&self, reg: Reg) -> &Register {
        &self.registers[reg.index()]
    }

    /// `None` at a terminator.
    pub fn instr(&self, point: Point) -> Option<&Instr> {
        self.block(point.block).instrs.get(point.index as usize)
    }

    /// Those of the instruction, or of the terminator.
    pub fn operands_at(&self, point: Point) -> Vec<Reg> {
        self.instr(point)
            .map_or_else(|| self.block(point.block).terminator.operands(), |instr| instr.op.operands())
    }

    pub fn span_at(&self, point: Point) -> Span {
        self.instr(point).map_or(self.block(point.block).terminator_span, |instr| instr.span)
    }

    /// Whether nothing but a `with` statement holds the instruction's result.
    pub fn gives_manager(&self, point: Point) -> bool {
        let result = self.instr(point).and_then(|instr| instr.dst);
        let next = self.instr(Point { index: point.index + 1, ..point }).map(|instr| &instr.op);
        matches!(next, Some(&Op::ContextMethod { manager, .. })
            if Some(manager) == result && self.register(manager).kind == RegisterKind::Temporary)
    }

    /// Whether the register has a value when the function is entered.
    pub fn is_given(&self, reg: Reg) -> bool {
        reg.0 < self.params.count() || self.free.contains(&reg)
    }

    pub fn regs(&self) -> impl Iterator<Item = Reg> + use<> {
        (0..self.registers.len() as u32).map(Reg)
    }

    /// The registers that a loop reads, writes or deletes.
    pub fn used_in(&self, loop_index: u32) -> RegSet {
        let (info, mut used) = (&self.loops[loop_index as usize], RegSet::new(self));
        used.extend(self.assigned_in(loop_index));
        for block in (info.header.0..info.end.0).map(|id| self.block(BlockId(id))) {
            used.extend(
                block.instrs.iter().flat_map(|instr| instr.op.operands()).chain(block.terminator.operands()),
            );
        }
        used
    }

    /// The registers that a loop writes or deletes, and its iterator. Sorted.
    pub fn assigned_in(&self, loop_index: u32) -> Vec<Reg> {
        let mut assigned = RegSet::new(self);
        assigned.extend(self.loops[loop_index as usize].iterator);
        Node::visit_all(self.loop_body(loop_index), &mut |node| match node {
            Node::Block(block) => {
                assigned.extend(self.block(*block).instrs.iter().filter_map(Instr::written))
            }
            Node::Try { caught, .. } => assigned.insert(*caught),
            Node::Loop { .. } | Node::Comprehension { .. } => {}
        });
        assigned.iter().collect()
    }

    pub fn loop_body(&self, loop_index: u32) -> &[Node] {
        let mut found = None;
        Node::visit_all(&self.layout, &mut |node| match node {
            Node::Loop { index, body } if *index == loop_index => found = Some(body),
            _ => {}
        });
        found.expect("every loop is in the layout")
    }
}

impl Instr {
    /// The register that it assigns or unbinds.
    pub fn written(&self) -> Option<Reg> {
        if let Op::Delete(reg) = self.op { Some(reg) } else { self.dst }
    }
}

impl Params {
    pub fn count(self) -> u32 {
        self.positional + self.keyword_only + u32::from(self.star) + u32::from(self.double_star)
    }
}

impl Node {
    /// The numbers of its blocks, a handler's included.
    pub fn blocks(&self) -> Range<u32> {
        match self {
            Node::Block(block) => block.0..block.0 + 1,
            Node::Loop { body, .. } | Node::Comprehension { body, .. } => Node::blocks_of(body),
            Node::Try { body, handler, .. } => Node::blocks_of(body).start..Node::blocks_of(handler).end,
        }
    }

    pub fn blocks_of(nodes: &[Node]) -> Range<u32> {
        match nodes {
            [] => 0..0,
            [only] => only.blocks(),
            [first, .., last] => first.blocks().start..last.blocks().end,
        }
    }

    /// Visits nodes at every depth, each before those inside it.
    pub fn visit_all<'a>(nodes: &'a [Node], visit: &mut impl FnMut(&'a Node)) {
        for node in nodes {
            visit(node);
            match node {
                Node::Block(_) => {}
                Node::Loop { body, .. } | Node::Comprehension { body, .. } => Node::visit_all(body, visit),
                Node::Try { body, handler, .. } => {
                    Node::visit_all(body, visit);
                    Node::visit_all(handler, visit);
                }
            }
        }
    }
}
