//! Matches a call's arguments to a function's parameters.

use frazil_abi::{CodeId, Place, StructKind, Symbol};
use frazil_flow::{self as flow, Arg, CompareOp, Const, Name, Op, Reg};
use frazil_ir::{Atom, HeapKind, Value};

use super::{Builder, Step, Stop};

#[derive(Clone, Default)]
pub struct Arguments {
    pub positional: Vec<Value>,
    pub keywords: Vec<(Name, Value)>,
    /// A new dict for the `**kwargs` of one of the user's functions, which gets no other keywords in it.
    pub other_keywords: Option<Value>,
    /// Likewise a tuple for its `*args`.
    pub other_positional: Option<Value>,
}

impl Arguments {
    pub fn positional(values: &[Value]) -> Self {
        Self { positional: values.to_vec(), ..Self::default() }
    }

    /// The positional arguments, then the others.
    pub fn values(&self) -> Vec<Value> {
        self.positional.iter().copied().chain(self.keywords.iter().map(|(_, value)| *value)).collect()
    }

    /// The arguments for parameters of these names, if they fit those.
    pub fn by_name<const N: usize>(&self, names: [&str; N]) -> Option<[Option<Value>; N]> {
        let mut slots = [None; N];
        let named = self
            .keywords
            .iter()
            .map(|(name, value)| (names.iter().position(|known| **known == **name), *value));
        for (index, value) in self
            .positional
            .iter()
            .copied()
            .enumerate()
            .map(|(index, value)| (Some(index), value))
            .chain(named)
        {
            if slots.get_mut(index?)?.replace(value).is_some() {
                return None;
            }
        }
        Some(slots)
    }

    pub fn with_receiver(&self, receiver: Value) -> Self {
        Self { positional: [&[receiver], &self.positional[..]].concat(), ..self.clone() }
    }
}

impl Builder<'_, '_> {
    pub(super) fn code_of(&self, function: &Atom) -> Option<CodeId> {
        match (function, self.heap_kind(function)) {
            (Atom::Symbol(id), _) => {
                if let Symbol::Function { code, .. } = self.cx.symbol(*id) {
                    Some(*code)
                } else {
                    None
                }
            }
            (_, Some(HeapKind::Closure { code, .. })) => Some(*code),
            _ => None,
        }
    }

    /// A value for each parameter, then the cells. A call that does not match is unsupported.
    pub(super) fn bind_arguments(
        &mut self,
        function: Value,
        callee: &flow::Function,
        args: &Arguments,
    ) -> Step<Vec<Value>> {
        let params = callee.params;
        let (positional, named) =
            (params.positional as usize, (params.positional + params.keyword_only) as usize);
        let (given, surplus) = args.positional.split_at(args.positional.len().min(positional));
        let mut slots: Vec<Option<Value>> = given.iter().copied().map(Some).collect();
        slots.resize(named, None);
        let mut extra_keywords = Vec::new();
        for (name, value) in &args.keywords {
            match (params.positional_only as usize..named)
                .find(|index| callee.registers[*index].name == *name)
            {
                Some(index) if slots[index].is_none() => slots[index] = Some(*value),
                None if params.double_star => extra_keywords.push((name.clone(), *value)),
                _ => return Err(Stop::Unsupported),
            }
        }
        if !surplus.is_empty() && !params.star {
            return Err(Stop::Unsupported);
        }
        let mut values = Vec::new();
        for (index, slot) in slots.into_iter().enumerate() {
            values.push(match slot {
                Some(value) => value,
                None => self.default_value(
                    function,
                    positional.checked_sub(index + 1),
                    &callee.registers[index].name,
                )?,
            });
        }
        if let Some(others) = args.other_positional {
            values.push(others);
        } else if params.star {
            let surplus: Vec<Value> =
                surplus.iter().map(|value| self.box_iterator(*value)).collect::<Step<_>>()?;
            values.push(self.tuple(&surplus));
        }
        if let Some(others) = args.other_keywords {
            values.push(others);
        } else if params.double_star {
            values.push(self.keywords_value(callee, Reg(values.len() as u32), extra_keywords)?);
        }
        for index in 0..callee.free.len() {
            values.push(self.closure_cell(function, index)?);
        }
        Ok(values)
    }

    /// The default of the positional parameter with `after` others behind it, or else of a keyword-only one.
    pub(super) fn default_value(&mut self, function: Value, after: Option<usize>, name: &Name) -> Step {
        let atom = self.atom(function);
        if let Some(HeapKind::Closure { cells, defaults, keyword_defaults, .. }) = self.heap_kind(&atom) {
            let index = match after {
                Some(after) => defaults.checked_sub(after + 1),
                None => keyword_defaults.iter().position(|other| other == name).map(|index| defaults + index),
            };
            return Ok(self.load_field(function, cells + index.ok_or(Stop::Unsupported)?));
        }
        let Atom::Symbol(id) = atom else { return Err(Stop::Unsupported) };
        let Symbol::Function { defaults, keyword_defaults, .. } = self.cx.symbol(id) else {
            return Err(Stop::Unsupported);
        };
        let place = match after {
            Some(after) => defaults.checked_sub(after as u32 + 1).map(|index| Place::Default(id, index)),
            None => keyword_defaults.contains(name).then(|| Place::KeywordDefault(id, name.clone())),
        };
        let place = self.cx.demand_place(place.ok_or(Stop::Unsupported)?);
        self.load_bound_place(place)
    }

    fn closure_cell(&mut self, function: Value, index: usize) -> Step {
        let Atom::Symbol(id) = self.atom(function) else { return Ok(self.load_field(function, index)) };
        let place = self.cx.demand_place(Place::DefiningClass(id));
        let class = self.load_bound_place(place)?;
        Ok(self.pack(StructKind::FixedCell, &[class]))
    }

    fn keywords_value(
        &mut self,
        callee: &flow::Function,
        parameter: Reg,
        keywords: Vec<(Name, Value)>,
    ) -> Step {
        let (names, values): (Vec<Name>, Vec<Value>) = keywords.into_iter().unzip();
        let values: Vec<Value> =
            values.into_iter().map(|value| self.box_iterator(value)).collect::<Step<_>>()?;
        if is_only_read(callee, parameter) {
            return Ok(self.pack(StructKind::Keywords(names), &values));
        }
        let entries =
            names.into_iter().zip(values).flat_map(|(name, value)| [self.literal(Const::Str(name)), value]);
        let entries: Vec<Value> = entries.collect();
        self.new_dict(None, &entries)
    }
}

/// Whether a `**kwargs` is only looked into and passed on, so that it need not be a real dict.
fn is_only_read(function: &flow::Function, parameter: Reg) -> bool {
    let instrs = || function.blocks.iter().flat_map(|block| &block.instrs);
    let copies: Vec<Reg> = instrs()
        .filter(|instr| matches!(instr.op, Op::Copy(source) if source == parameter))
        .filter_map(|instr| instr.dst)
        .collect();
    let is_it = |register: &Reg| *register == parameter || copies.contains(register);
    let reads = |instr: &flow::Instr| match &instr.op {
        Op::Copy(source) if *source == parameter => {
            instr.dst.is_none_or(|dst| function.register(dst).kind == flow::RegisterKind::Temporary)
        }
        Op::GetAttr { name, called: true, .. } if &**name == "get" => true,
        Op::GetItem { index: other, .. } | Op::Compare(CompareOp::In | CompareOp::NotIn, other, _) => {
            !is_it(other)
        }
        Op::Call { callee, args } => {
            !is_it(callee) && args.iter().all(|arg| matches!(arg, Arg::DoubleStar(_)) || !is_it(&arg.reg()))
        }
        other => !other.operands().iter().any(is_it),
    };
    instrs().all(reads) && function.blocks.iter().all(|block| !block.terminator.operands().iter().any(is_it))
}
