//! The types that a region starts from.

use frazil_abi::{Place, Refusal, Root, Symbol, SymbolId, View, Width};
use frazil_flow::{Const, Function, FunctionKind, Op, Reg};
use frazil_ir::{Atom, CONTENTS, HeapId, HeapKind, Type};

use crate::inference::{Entry, Inference};

impl Inference<'_> {
    pub fn add_root(&mut self, root: &Root) -> Result<(), Refusal> {
        let flow = self.world.function(root.code);
        let refuse = |point, reason: String| Err(Refusal { code: root.code, point, reason });
        if let Some((point, reason)) = flow.obstacle(root.loop_index) {
            return refuse(Some(point), reason.to_string());
        }
        if root.loop_index.is_none() && flow.kind != FunctionKind::Plain {
            return refuse(None, "a generator is compiled with the loop that consumes it".into());
        }
        let iterator = root.loop_index.and_then(|index| flow.loops[index as usize].iterator);
        let mut params = Vec::new();
        for (register, value) in &root.inputs {
            let name = &flow.register(*register).name;
            let mut ty = match value {
                None => Atom::Absent.into(),
                Some(value) if Some(*register) == iterator => self.observe_iterator(*value),
                Some(value) => self.observe(*value),
            };
            if ty.is_never() {
                return refuse(
                    None,
                    format!("`{name}` holds an object with a `__del__` or a weak reference"),
                );
            }
            if let Some(index) = root.loop_index
                && flow.assigned_in(index).contains(register)
            {
                for initial in initial_values(&flow, index, *register) {
                    self.lattice.grow(&mut ty, &initial);
                }
            }
            if root.loop_index.is_some_and(|index| starts_as_empty_cell(&flow, index, *register)) {
                let cells = ty.heaps().filter(|heap| *self.lattice.kind(*heap) == HeapKind::Cell);
                for cell in cells.collect::<Vec<_>>() {
                    self.lattice.grow_field(cell, CONTENTS, &Atom::Absent.into());
                }
            }
            params.push(self.with_earlier_misfits(name, ty));
        }
        let inputs = root.inputs.iter().map(|(register, _)| *register).collect();
        self.add_template(root.code, Entry::Root { loop_index: root.loop_index, inputs }, params);
        Ok(())
    }

    /// Lets a root loop start with any scalar that one lap can hand to the next, since it may be entered at any lap.
    pub fn allow_later_laps(&mut self) {
        let root = &mut self.templates[0];
        let Entry::Root { loop_index: Some(index), inputs } = &root.entry else { return };
        let Some(types) = root.loops.get(index) else { return };
        let is_scalar =
            |atom: &Atom| matches!(atom, Atom::None | Atom::Bool | Atom::Int(_) | Atom::Float | Atom::Str);
        for (register, param) in inputs.iter().zip(&mut root.params) {
            if let Some(carried) = types.carried.get(register) {
                self.lattice.changed |= self.lattice.grow(param, &carried.filter(is_scalar));
            }
        }
    }

    /// Lets a field hold the literals that a class's `__init__` stores in it, as it may at iteration zero.
    pub fn allow_initial_values(&mut self, heap: HeapId, field: usize, class: SymbolId) {
        let is_class = matches!(self.symbol(class), Symbol::Class(_));
        let initializer =
            is_class.then(|| self.world.place(&Place::ClassAttribute(class, "__init__".into()))).flatten();
        let Some(View::Symbol(initializer)) = initializer.map(|function| self.world.view(function)) else {
            return;
        };
        let Symbol::Function { code, .. } = self.symbol(initializer) else { return };
        let (flow, wanted) = (self.world.function(*code), self.lattice.get(heap).fields[field].name.clone());
        let instrs = || flow.blocks.iter().flat_map(|block| &block.instrs);
        for instr in instrs() {
            if let Op::SetAttr { name, value, .. } = &instr.op
                && *name == wanted
                && let Some(ty) = instrs()
                    .find(|instr| instr.dst == Some(*value))
                    .and_then(|instr| scalar_literal(&instr.op))
            {
                self.lattice.grow_field(heap, field, &ty);
            }
        }
    }
}

/// What a variable may hold at iteration zero, where a cached run enters: `total = 0`, or nothing yet.
fn initial_values(flow: &Function, loop_index: u32, variable: Reg) -> Vec<Type> {
    let header = flow.loops[loop_index as usize].header;
    let before: Vec<_> = flow.blocks[..header.index()].iter().flat_map(|block| &block.instrs).collect();
    let definition =
        |register: Reg| before.iter().rfind(|instr| instr.dst == Some(register)).map(|instr| &instr.op);
    let params = flow.params;
    let is_parameter = variable.0
        < params.positional + params.keyword_only + u32::from(params.star) + u32::from(params.double_star);
    let literal = match definition(variable) {
        None if !is_parameter => return vec![Atom::Absent.into()],
        Some(Op::Copy(source)) => definition(*source),
        other => other,
    };
    literal.and_then(scalar_literal).into_iter().collect()
}

/// Whether it is a captured variable that is first assigned in the loop.
fn starts_as_empty_cell(flow: &Function, loop_index: u32, variable: Reg) -> bool {
    let header = flow.loops[loop_index as usize].header;
    let mut before = flow.blocks[..header.index()].iter().flat_map(|block| &block.instrs);
    before.clone().any(|instr| instr.dst == Some(variable) && matches!(instr.op, Op::NewCell(None)))
        && !before.any(|instr| matches!(instr.op, Op::StoreCell { cell, .. } if cell == variable))
}

fn scalar_literal(op: &Op) -> Option<Type> {
    let atom = match op {
        Op::Const(Const::None) => Atom::None,
        Op::Const(Const::Int(_)) => Atom::Int(Width::Bits64),
        Op::Const(Const::Float(_)) => Atom::Float,
        _ => return None,
    };
    Some(atom.into())
}
