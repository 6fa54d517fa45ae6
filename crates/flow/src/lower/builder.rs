//! Lays out blocks in the order that they are written, and drops those that nothing reaches.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, OnceLock};

use super::Heading;
use crate::{
    Block, BlockId, Function, Instr, Loop, Name, Node, Op, Reg, Register, RegisterKind, Span, Terminator,
};

/// A block that may not have its place yet. Until `finish`, jumps hold labels, not block numbers.
pub(super) type Label = BlockId;

#[derive(Default)]
struct LabelState {
    is_target: bool,
    block: Option<BlockId>,
}

pub(super) struct Builder {
    /// The position of the instructions being added.
    pub here: Span,
    /// Where exceptions go from the blocks that are placed next.
    pub handler: Option<Label>,
    pub loops: Vec<Loop>,
    registers: Vec<Register>,
    blocks: Vec<Block>,
    labels: Vec<LabelState>,
    /// The instructions of the open block. There is none in unreachable code.
    open: Option<Vec<Instr>>,
    nodes: Vec<Node>,
    starts_statement: bool,
}

impl Builder {
    pub fn new(here: Span) -> Builder {
        Builder {
            here,
            handler: None,
            loops: vec![],
            registers: vec![],
            blocks: vec![],
            labels: vec![],
            open: Some(vec![]),
            nodes: vec![],
            starts_statement: true,
        }
    }

    pub fn register(&mut self, name: Name, kind: RegisterKind) -> Reg {
        self.registers.push(Register { name, kind });
        Reg(self.registers.len() as u32 - 1)
    }

    pub fn named_temporary(&mut self, name: &str) -> Reg {
        self.register(format!("{name}%{}", self.registers.len()).into(), RegisterKind::Temporary)
    }

    pub fn temporary(&mut self) -> Reg {
        self.named_temporary("")
    }

    /// A loop has no blocks until it is complete.
    pub fn is_in_loop(&self) -> bool {
        self.loops.iter().any(|info| info.header == info.end)
    }

    pub fn is_reachable(&self) -> bool {
        self.open.is_some()
    }

    pub fn start_statement(&mut self) {
        self.starts_statement = true;
    }

    pub fn emit(&mut self, dst: Option<Reg>, op: Op) {
        let starts_statement = std::mem::take(&mut self.starts_statement);
        if let Some(instrs) = &mut self.open {
            instrs.push(Instr { dst, op, span: self.here, starts_statement });
        }
    }

    pub fn effect(&mut self, op: Op) {
        self.emit(None, op);
    }

    pub fn value(&mut self, op: Op) -> Reg {
        let dst = self.temporary();
        self.emit(Some(dst), op);
        dst
    }

    pub fn copy(&mut self, dst: Reg, value: Reg) {
        self.emit(Some(dst), Op::Copy(value));
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(LabelState::default());
        BlockId(self.labels.len() as u32 - 1)
    }

    pub fn is_target(&self, label: Label) -> bool {
        self.labels[label.index()].is_target
    }

    /// The number that the next block will get, when none is open.
    pub fn next_block(&self) -> BlockId {
        BlockId(self.blocks.len() as u32)
    }

    pub fn terminate(&mut self, terminator: Terminator) {
        let Some(instrs) = self.open.take() else { return };
        terminator.successors().iter().for_each(|label| self.labels[label.index()].is_target = true);
        self.nodes.push(Node::Block(self.next_block()));
        self.blocks.push(Block { instrs, terminator, terminator_span: self.here, handler: self.handler });
    }

    pub fn jump(&mut self, target: Label) {
        self.terminate(Terminator::Jump(target));
    }

    /// Falls through to `label`, and opens its block if anything leads there.
    pub fn place(&mut self, label: Label) {
        self.jump(label);
        if self.is_target(label) {
            self.place_always(label);
        }
    }

    /// Opens a block that needs no jump to it. None may be open.
    pub fn place_always(&mut self, label: Label) {
        self.labels[label.index()].block = Some(self.next_block());
        self.open = Some(vec![]);
    }

    /// Starts the body of a node, and returns the nodes around it. No block may be open.
    pub fn begin_nodes(&mut self) -> Vec<Node> {
        std::mem::take(&mut self.nodes)
    }

    pub fn end_nodes(&mut self, outer: Vec<Node>) -> Vec<Node> {
        std::mem::replace(&mut self.nodes, outer)
    }

    pub fn add_node(&mut self, node: Node) {
        self.nodes.push(node);
    }

    pub fn finish(
        mut self,
        name: Name,
        qualname: Name,
        heading: Heading,
        children: Vec<Arc<Function>>,
        may_use_weak_references: bool,
    ) -> Function {
        self.resolve_labels();
        self.drop_unused_results();
        let Heading { kind, span, first_line, params, free } = heading;
        let mut function = Function {
            name,
            qualname,
            kind,
            span,
            first_line,
            fingerprint: 0,
            params,
            free,
            registers: self.registers,
            blocks: self.blocks,
            layout: self.nodes,
            loops: self.loops,
            children,
            may_use_weak_references,
            handlers: Default::default(),
            liveness: OnceLock::new(),
        };
        function.fingerprint = fingerprint(&function);
        function
    }

    fn resolve_labels(&mut self) {
        let labels = &self.labels;
        let resolve =
            |label: &mut Label| *label = labels[label.index()].block.expect("every target is placed");
        for block in &mut self.blocks {
            block.handler.iter_mut().for_each(resolve);
            match &mut block.terminator {
                Terminator::Jump(target) => resolve(target),
                Terminator::Branch { then: first, otherwise: second, .. }
                | Terminator::IfExhausted { done: first, body: second, .. } => {
                    resolve(first);
                    resolve(second);
                }
                Terminator::Return(_) | Terminator::Raise { .. } => {}
            }
        }
        for info in &mut self.loops {
            resolve(&mut info.on_done);
            info.on_break.iter_mut().for_each(resolve);
            info.on_return.iter_mut().for_each(|(target, _)| resolve(target));
        }
    }

    fn drop_unused_results(&mut self) {
        let is_named = |register: &Register| !register.name.starts_with('%');
        let mut is_used: Vec<_> = self.registers.iter().map(is_named).collect();
        for block in &self.blocks {
            let operands = block.instrs.iter().flat_map(|instr| instr.op.operands());
            operands.chain(block.terminator.operands()).for_each(|reg| is_used[reg.index()] = true);
        }
        self.loops.iter().filter_map(|info| info.on_return).for_each(|(_, reg)| is_used[reg.index()] = true);
        for instr in self.blocks.iter_mut().flat_map(|block| &mut block.instrs) {
            instr.dst = instr.dst.filter(|dst| is_used[dst.index()]);
        }
    }
}

fn fingerprint(function: &Function) -> u64 {
    let hasher = &mut DefaultHasher::new();
    (&function.qualname, function.kind, function.params, &function.free).hash(hasher);
    (&function.registers, &function.layout, function.may_use_weak_references).hash(hasher);
    for block in &function.blocks {
        (block.instrs.len(), &block.terminator, block.handler).hash(hasher);
        block.instrs.iter().for_each(|instr| (instr.dst, &instr.op, instr.starts_statement).hash(hasher));
    }
    for info in &function.loops {
        (info.kind, info.iterator, info.on_done, info.on_break, info.on_return).hash(hasher);
        info.is_declared_parallel.hash(hasher);
    }
    function.children.iter().for_each(|child| child.fingerprint.hash(hasher));
    hasher.finish()
}
