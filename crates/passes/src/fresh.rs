//! Follows a new object from where it is made to where anything else can see it.

use frazil_flow::Name;
use frazil_ir::{BlockId, Dominators, Function, Inst, Op, Value};

/// What is known of an object that only its own value refers to.
#[derive(Clone, Default, PartialEq)]
pub struct Contents {
    /// The fields that are set on every path, in the order of setting, with a value if the paths agree.
    pub fields: Vec<(Name, Option<Value>)>,
    /// The paths do not agree on which fields are set, or on their order.
    pub is_ragged: bool,
}

impl Contents {
    pub fn get(&self, name: &Name) -> Option<Option<Value>> {
        self.fields.iter().find(|(field, _)| field == name).map(|(_, value)| *value)
    }

    fn meet(&self, other: &Self) -> Self {
        let shared = |(name, value): &(Name, Option<Value>)| {
            Some((name.clone(), value.filter(|_| other.get(name) == Some(*value))))
                .filter(|_| other.get(name).is_some())
        };
        let same_names =
            self.fields.iter().map(|(name, _)| name).eq(other.fields.iter().map(|(name, _)| name));
        Self {
            fields: self.fields.iter().filter_map(shared).collect(),
            is_ragged: self.is_ragged || other.is_ragged || !same_names,
        }
    }

    /// False if the instruction lets the object out, or does something to it that cannot be followed.
    fn apply(&mut self, inst: &Inst, object: Value) -> bool {
        match (&inst.op, &inst.args[..]) {
            (_, args) if !args.contains(&object) => true,
            (Op::LoadField(name), _) => self.get(name).is_some(),
            (Op::StoreField(name) | Op::InitField(name), &[_, value]) if value != object => {
                match self.fields.iter_mut().find(|(field, _)| field == name) {
                    Some((_, held)) => *held = Some(value),
                    None if self.is_ragged => return false,
                    None => self.fields.push((name.clone(), Some(value))),
                }
                true
            }
            _ => false,
        }
    }
}

/// The life of one `Op::New`.
#[derive(Default)]
pub struct Trace {
    /// The contents before each instruction that it reaches unseen; the block's length is its end.
    pub steps: Vec<(BlockId, usize, Contents)>,
    /// The contents at each place where it escapes.
    pub escapes: Vec<Contents>,
}

#[derive(Clone, PartialEq)]
enum Arrival {
    Unseen(Contents),
    Escaped,
}

pub fn allocations(function: &Function) -> Vec<Value> {
    function.insts().filter(|inst| inst.op == Op::New).filter_map(|inst| inst.dst).collect()
}

/// `wanted` picks the instructions, and with `None` the ends of blocks, whose steps are recorded.
pub fn trace(
    function: &Function,
    dominators: &Dominators,
    object: Value,
    wanted: impl Fn(BlockId, Option<&Inst>) -> bool,
) -> Trace {
    let find = |(id, block): (usize, &frazil_ir::Block)| {
        Some((BlockId::new(id), block.insts.iter().position(|inst| inst.dst == Some(object))?))
    };
    let (home, start) =
        function.blocks.iter().enumerate().find_map(find).expect("the object is made somewhere");
    let mut arrivals: Vec<Option<Arrival>> = vec![None; function.blocks.len()];
    arrivals[home.index()] = Some(Arrival::Unseen(Contents::default()));
    loop {
        let (mut trace, mut changed) = (Trace::default(), false);
        for id in (home.index()..function.blocks.len()).map(BlockId::new) {
            let Some(mut state) = arrivals[id.index()].clone() else { continue };
            let block = function.block(id);
            let first = if id == home { start + 1 } else { 0 };
            for index in first..=block.insts.len() {
                let Arrival::Unseen(contents) = &mut state else { break };
                let inst = block.insts.get(index);
                if wanted(id, inst) {
                    trace.steps.push((id, index, contents.clone()));
                }
                if !inst.map_or(!block.end.args().contains(&object), |inst| contents.apply(inst, object)) {
                    trace.escapes.push(contents.clone());
                    state = Arrival::Escaped;
                }
            }
            for next in block
                .end
                .successors()
                .into_iter()
                .filter(|next| *next != home && dominators.dominates(home, *next))
            {
                let merged = match (&state, &arrivals[next.index()]) {
                    (_, None) | (Arrival::Escaped, _) => state.clone(),
                    (Arrival::Unseen(contents), Some(Arrival::Unseen(other))) => {
                        Arrival::Unseen(other.meet(contents))
                    }
                    (Arrival::Unseen(contents), Some(Arrival::Escaped)) => {
                        trace.escapes.push(contents.clone());
                        Arrival::Escaped
                    }
                };
                changed |= arrivals[next.index()].replace(merged.clone()) != Some(merged);
            }
        }
        if !changed {
            return trace;
        }
    }
}
