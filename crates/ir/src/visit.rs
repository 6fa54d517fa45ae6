//! Walking and rewriting the values and blocks of a function.

use crate::{Block, BlockId, End, Frame, Function, Guard, Inst, Op, Recipe, State, StateId, Type, Value};

impl Inst {
    pub fn new(dst: Option<Value>, op: Op, args: Vec<Value>) -> Self {
        Self { dst, op, args, guard: None }
    }

    /// Whether it must run even if nothing uses its result.
    pub fn is_needed(&self) -> bool {
        let never_raises = matches!(self.op, Op::Primitive(primitive) if primitive.never_raises);
        (self.guard.is_some() && !never_raises)
            || match &self.op {
                Op::Primitive(primitive) => primitive.has_effect(),
                Op::StoreField(_) | Op::InitField(_) | Op::TakeField(_) | Op::StorePlace(_) => true,
                Op::Call(_) | Op::FastLoop(_) | Op::Task(..) | Op::KeepAlive | Op::Retain | Op::Release => {
                    true
                }
                _ => false,
            }
    }
}

impl End {
    pub fn successors(&self) -> Vec<BlockId> {
        match self {
            Self::Jump(target, _) => vec![*target],
            Self::Branch(_, then, otherwise) => vec![*then, *otherwise],
            _ => Vec::new(),
        }
    }

    pub fn for_each_target(&mut self, mut visit: impl FnMut(&mut BlockId)) {
        match self {
            Self::Jump(target, _) => visit(target),
            Self::Branch(_, then, otherwise) => [then, otherwise].into_iter().for_each(visit),
            _ => {}
        }
    }

    pub fn args(&self) -> &[Value] {
        match self {
            Self::Jump(_, values) | Self::Finish(_, _, values) => values,
            Self::Branch(value, ..) | Self::Return(value) => std::slice::from_ref(value),
            Self::Exit(_) | Self::Unreachable => &[],
        }
    }

    pub fn args_mut(&mut self) -> &mut [Value] {
        match self {
            Self::Jump(_, values) | Self::Finish(_, _, values) => values,
            Self::Branch(value, ..) | Self::Return(value) => std::slice::from_mut(value),
            Self::Exit(_) | Self::Unreachable => &mut [],
        }
    }

    pub fn guard(&self) -> Option<&Guard> {
        if let Self::Exit(guard) = self { Some(guard) } else { None }
    }
}

impl Block {
    pub fn guards(&self) -> impl Iterator<Item = &Guard> {
        self.insts.iter().filter_map(|inst| inst.guard.as_ref()).chain(self.end.guard())
    }

    pub fn guards_mut(&mut self) -> impl Iterator<Item = &mut Guard> {
        let last = if let End::Exit(guard) = &mut self.end { Some(guard) } else { None };
        self.insts.iter_mut().filter_map(|inst| inst.guard.as_mut()).chain(last)
    }
}

impl Recipe {
    pub fn operands(&self) -> Vec<Value> {
        match self {
            Self::Record(fields) => fields.iter().map(|(_, value)| *value).collect(),
            Self::Pack(values) | Self::View(values) | Self::Copy(values) | Self::Slice(values) => {
                values.clone()
            }
            Self::Widen(value) => vec![*value],
        }
    }
}

impl Frame {
    pub fn values(&self) -> Vec<Value> {
        match self {
            Self::Python { registers, generator, .. } => {
                registers.iter().map(|(_, value)| *value).chain(*generator).collect()
            }
            Self::Constructor(value) => vec![*value],
        }
    }
}

impl State {
    /// The values that must exist before the exit is taken.
    pub fn uses(&self) -> Vec<Value> {
        let mut values: Vec<Value> = self.frames.iter().flat_map(Frame::values).collect();
        values.extend(self.deferred.iter().flat_map(|object| object.recipe.operands()));
        values.retain(|value| self.deferred.iter().all(|object| object.value != *value));
        values
    }

    pub fn for_each_value(&mut self, mut visit: impl FnMut(&mut Value)) {
        for frame in &mut self.frames {
            match frame {
                Frame::Python { registers, generator, .. } => {
                    registers.iter_mut().map(|(_, value)| value).chain(generator).for_each(&mut visit);
                }
                Frame::Constructor(value) => visit(value),
            }
        }
        for object in &mut self.deferred {
            visit(&mut object.value);
            match &mut object.recipe {
                Recipe::Record(fields) => fields.iter_mut().for_each(|(_, value)| visit(value)),
                Recipe::Pack(values)
                | Recipe::View(values)
                | Recipe::Copy(values)
                | Recipe::Slice(values) => values.iter_mut().for_each(&mut visit),
                Recipe::Widen(value) => visit(value),
            }
        }
    }

    pub fn python_frames(&self) -> usize {
        self.frames.iter().filter(|frame| matches!(frame, Frame::Python { .. })).count()
    }
}

impl Function {
    pub fn ty(&self, value: Value) -> &Type {
        &self.values[value.index()]
    }

    pub fn block(&self, id: BlockId) -> &Block {
        &self.blocks[id.index()]
    }

    pub fn block_mut(&mut self, id: BlockId) -> &mut Block {
        &mut self.blocks[id.index()]
    }

    pub fn state(&self, guard: &Guard) -> &State {
        &self.states[guard.state.index()]
    }

    pub fn params(&self) -> &[Value] {
        &self.blocks[0].params
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.iter().flat_map(|block| &block.insts)
    }

    pub fn add_value(&mut self, ty: Type) -> Value {
        self.values.push(ty);
        Value::new(self.values.len() - 1)
    }

    pub fn add_block(&mut self) -> BlockId {
        self.blocks.push(Block::default());
        BlockId::new(self.blocks.len() - 1)
    }

    pub fn add_state(&mut self, state: State) -> StateId {
        self.states.push(state);
        StateId::new(self.states.len() - 1)
    }

    /// Visits every operand, exits included, but no definition.
    pub fn for_each_use(&mut self, mut visit: impl FnMut(&mut Value)) {
        for block in &mut self.blocks {
            block.insts.iter_mut().flat_map(|inst| &mut inst.args).for_each(&mut visit);
            block.end.args_mut().iter_mut().for_each(&mut visit);
        }
        for state in &mut self.states {
            state.for_each_value(&mut visit);
        }
    }

    /// The instruction that defines each value; parameters have none.
    pub fn definitions(&self) -> Vec<Option<&Inst>> {
        let mut definitions = vec![None; self.values.len()];
        for inst in self.insts() {
            if let Some(dst) = inst.dst {
                definitions[dst.index()] = Some(inst);
            }
        }
        definitions
    }
}
