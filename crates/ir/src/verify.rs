//! Checks the invariants that passes and the code generator rely on.

use crate::{Atom, BlockId, Dominators, End, Function, Inst, Op, Program, Type, Value};

/// The first broken invariant, with the function and the value that break it.
pub fn verify(program: &Program) -> Result<(), String> {
    program.functions.iter().try_for_each(|function| {
        Verifier::new(program, function).run().map_err(|problem| format!("in {}: {problem}", function.name))
    })
}

struct Verifier<'a> {
    program: &'a Program,
    function: &'a Function,
    dominators: Dominators,
    /// The block that defines each value met so far.
    homes: Vec<Option<BlockId>>,
}

impl<'a> Verifier<'a> {
    fn new(program: &'a Program, function: &'a Function) -> Self {
        Self {
            program,
            function,
            dominators: Dominators::of(function),
            homes: vec![None; function.values.len()],
        }
    }

    fn run(mut self) -> Result<(), String> {
        let function = self.function;
        let predecessors = function.predecessors();
        for id in function.reverse_postorder() {
            let block = function.block(id);
            block.params.iter().try_for_each(|param| self.define(*param, id))?;
            for inst in &block.insts {
                let saved = inst.guard.iter().flat_map(|guard| function.state(guard).uses());
                inst.args.iter().copied().chain(saved).try_for_each(|value| self.check_use(value, id))?;
                self.check_types(inst)?;
                inst.dst.iter().try_for_each(|dst| self.define(*dst, id))?;
            }
            let saved = block.end.guard().into_iter().flat_map(|guard| function.state(guard).uses());
            block.end.args().iter().copied().chain(saved).try_for_each(|value| self.check_use(value, id))?;
            match &block.end {
                End::Jump(target, args) => {
                    self.expect_all(
                        args,
                        function.block(*target).params.iter().map(|param| function.ty(*param)),
                    )?;
                }
                End::Branch(condition, yes, no) => {
                    self.expect(*condition, &Atom::Bool.into())?;
                    if [yes, no].iter().any(|target| predecessors[target.index()].len() != 1) {
                        return Err(format!("a target of the branch on {condition} has another predecessor"));
                    }
                }
                End::Return(value) => self.expect(*value, &function.result)?,
                End::Exit(_) | End::Finish(..) | End::Unreachable => {}
            }
        }
        Ok(())
    }

    fn define(&mut self, value: Value, block: BlockId) -> Result<(), String> {
        match self.homes[value.index()].replace(block) {
            None => Ok(()),
            Some(_) => Err(format!("{value} is defined twice")),
        }
    }

    fn check_use(&self, value: Value, block: BlockId) -> Result<(), String> {
        match self.homes[value.index()] {
            Some(home) if self.dominators.dominates(home, block) => Ok(()),
            _ => Err(format!("{value} may be undefined in b{}", block.0)),
        }
    }

    fn check_types(&self, inst: &Inst) -> Result<(), String> {
        let function = self.function;
        match &inst.op {
            Op::Call(callee) => {
                let callee = &self.program.functions[callee.index()];
                self.expect_all(&inst.args, callee.params().iter().map(|param| callee.ty(*param)))?;
                inst.dst.map_or(Ok(()), |dst| self.expect(dst, &callee.result))
            }
            Op::Pack => {
                inst.dst.map_or(Ok(()), |dst| self.expect_all(&inst.args, function.ty(dst).fields().iter()))
            }
            Op::StorePlace(place) => self.expect(inst.args[0], &self.program.places[place.index()].1),
            Op::StoreField(name) | Op::InitField(name) => {
                function.ty(inst.args[0]).heaps().try_for_each(|heap| {
                    let field = &self.program.heap(heap).field(name).ty;
                    let interchangeable = field.is_pointer() && function.ty(inst.args[1]).is_pointer();
                    if interchangeable { Ok(()) } else { self.expect(inst.args[1], field) }
                })
            }
            Op::Primitive(primitive) if primitive.fails.is_some() != inst.guard.is_some() => {
                Err(format!("{} has a guard only if it can fail", primitive.name))
            }
            _ => Ok(()),
        }
    }

    fn expect_all<'t>(
        &self,
        values: &[Value],
        types: impl ExactSizeIterator<Item = &'t Type>,
    ) -> Result<(), String> {
        if values.len() != types.len() {
            return Err(format!("{} values are passed where {} are expected", values.len(), types.len()));
        }
        values.iter().zip(types).try_for_each(|(value, ty)| self.expect(*value, ty))
    }

    fn expect(&self, value: Value, expected: &Type) -> Result<(), String> {
        let (actual, names) = (self.function.ty(value), self.program.type_names());
        if actual == expected {
            return Ok(());
        }
        Err(format!("{value} is {}, but its use takes {}", names.of(actual), names.of(expected)))
    }
}
