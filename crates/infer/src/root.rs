//! The types that a region starts from.

use frazil_abi::{Refusal, Root, Width};
use frazil_flow::{Const, Function, FunctionKind, Op, Reg};
use frazil_ir::{Atom, Type};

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
            params.push(self.with_earlier_misfits(name, ty));
        }
        let inputs = root.inputs.iter().map(|(register, _)| *register).collect();
        self.add_template(root.code, Entry::Root { loop_index: root.loop_index, inputs }, params);
        Ok(())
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
    let atom = match literal {
        Some(Op::Const(Const::None)) => Atom::None,
        Some(Op::Const(Const::Int(_))) => Atom::Int(Width::Bits64),
        Some(Op::Const(Const::Float(_))) => Atom::Float,
        _ => return Vec::new(),
    };
    vec![atom.into()]
}
