//! Plays the part of native code: runs flow instructions by calling out, and exits when told to.

use std::sync::Arc;

use frazil_flow::{Arg, BlockId, FunctionKind, Op, Point, Reg, Terminator};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFunction, PyTuple, PyType};

use crate::helpers::Outcome;
use crate::{
    GeneratorStart, LoopStop, Resumption, Source, exhausted, new_generator, resume_call, resume_loop,
    source_of,
};

struct Activation<'py> {
    source: Arc<Source>,
    globals: Bound<'py, PyDict>,
    values: Vec<Option<Bound<'py, PyAny>>>,
    point: Point,
    /// The instance that this frame initialises.
    instance: Option<Bound<'py, PyAny>>,
}

/// Calls `function`, and exits after `steps` instructions or at the first that raises.
///
/// With `pending`, the last instruction's result is handed over instead of stored. With `by_loop`, the
/// lap of the innermost loop is resumed first, and then the rest. A generator function gives a pair:
/// a list of the item that it has yielded, if any, and a generator for the rest.
#[pyfunction]
#[pyo3(signature = (function, args, steps, *, pending = false, by_loop = false))]
pub(super) fn exit_after<'py>(
    function: &Bound<'py, PyAny>,
    args: Vec<Bound<'py, PyAny>>,
    steps: usize,
    pending: bool,
    by_loop: bool,
) -> Outcome<'py> {
    let py = function.py();
    let root =
        Activation::new(function, args)?.ok_or_else(|| PyValueError::new_err("it cannot be resumed"))?;
    let mut stack = vec![root];
    let mut outcome = None;
    for remaining in (0..steps).rev() {
        match step(&mut stack)? {
            Step::Moved => {}
            Step::Stuck => break,
            Step::CalledOut(Ok(value)) if remaining > 0 || !pending => top(&mut stack).finish(value),
            Step::CalledOut(result) => {
                outcome =
                    Some(result.map_or_else(Resumption::Error, |value| Resumption::Value(value.unbind())));
                break;
            }
        }
    }
    let mut frames = Vec::from_iter(outcome);
    for mut activation in stack.split_off(1).into_iter().rev() {
        frames.push(activation.save(!frames.is_empty()));
        frames.extend(activation.instance.take().map(|instance| Resumption::Constructor(instance.unbind())));
    }
    let mut root = stack.remove(0);
    if root.source.function.kind == FunctionKind::Generator {
        return root.into_generator(frames);
    }
    let loop_index =
        root.source.function.loops.iter().rposition(|info| by_loop && info.contains(root.point.block));
    if let Some(index) = loop_index {
        frames = root.finish_lap(frames, index);
    }
    frames.push(root.save(!frames.is_empty()));
    drop(root);
    resume_call(py, frames).map(|value| value.into_bound(py))
}

enum Step<'py> {
    Moved,
    /// The next thing to do is CPython's.
    Stuck,
    CalledOut(Outcome<'py>),
}

fn top<'a, 'py>(stack: &'a mut [Activation<'py>]) -> &'a mut Activation<'py> {
    stack.last_mut().expect("the root never returns")
}

fn step<'py>(stack: &mut Vec<Activation<'py>>) -> PyResult<Step<'py>> {
    let is_root = stack.len() == 1;
    let frame = top(stack);
    let (py, function) = (frame.globals.py(), frame.source.function.clone());
    let Some(instr) = function.instr(frame.point) else {
        let target = match function.block(frame.point.block).terminator {
            Terminator::Jump(target) => target,
            Terminator::Branch { condition, then, .. } if frame.value(condition).is_truthy()? => then,
            Terminator::Branch { otherwise, .. } => otherwise,
            Terminator::IfExhausted { item, done, .. } if frame.value(item).is(exhausted(py)) => done,
            Terminator::IfExhausted { body, .. } => body,
            Terminator::Return(value)
                if !is_root && (frame.instance.is_none() || frame.value(value).is_none()) =>
            {
                let result = frame.instance.take().unwrap_or_else(|| frame.value(value));
                stack.pop();
                top(stack).finish(result);
                return Ok(Step::Moved);
            }
            Terminator::Return(_) | Terminator::Raise { .. } => return Ok(Step::Stuck),
        };
        frame.point = target.start();
        return Ok(Step::Moved);
    };
    let operands: Option<Vec<_>> =
        instr.op.operands().iter().map(|reg| frame.values[reg.index()].clone()).collect();
    let Some(operands) = operands else { return Ok(Step::Stuck) };
    match &instr.op {
        Op::Yield(_) | Op::YieldFrom(_) => return Ok(Step::Stuck),
        Op::Delete(reg) => {
            frame.values[reg.index()] = None;
            frame.point.index += 1;
            return Ok(Step::Moved);
        }
        Op::Call { args, .. } if args.iter().all(|arg| matches!(arg, Arg::Positional(_))) => {
            if let Some(callee) = Activation::for_call(&operands[0], operands[1..].to_vec())? {
                if callee.source.function.kind == FunctionKind::Generator {
                    return Ok(Step::CalledOut(callee.generator(GeneratorStart::Unstarted, vec![])));
                }
                stack.push(callee);
                return Ok(Step::Moved);
            }
        }
        _ => {}
    }
    let stub = crate::Stub { point: frame.point, passes_error_on: false, is_caught: false };
    Ok(Step::CalledOut(frame.source.stub(stub, &frame.globals)?.call1(PyTuple::new(py, operands)?)))
}

impl<'py> Activation<'py> {
    fn new(function: &Bound<'py, PyAny>, args: Vec<Bound<'py, PyAny>>) -> PyResult<Option<Self>> {
        let source = if function.is_instance_of::<PyFunction>() {
            source_of(&function.getattr("__code__")?)
        } else {
            None
        };
        let Some(source) = source.filter(|source| {
            let params = source.function.params;
            source.function.obstacle(None).is_none()
                && [params.positional, params.count()] == [args.len() as u32; 2]
        }) else {
            return Ok(None);
        };
        let mut values: Vec<_> = args.into_iter().map(Some).collect();
        values.resize(source.function.registers.len(), None);
        for (index, reg) in source.function.free.iter().enumerate() {
            values[reg.index()] = Some(function.getattr("__closure__")?.get_item(index)?);
        }
        let globals = function.getattr("__globals__")?.cast_into()?;
        Ok(Some(Activation { source, globals, values, point: BlockId(0).start(), instance: None }))
    }

    fn for_call(callee: &Bound<'py, PyAny>, mut args: Vec<Bound<'py, PyAny>>) -> PyResult<Option<Self>> {
        if !callee.is_instance_of::<PyType>() || !callee.getattr("__init__")?.is_instance_of::<PyFunction>() {
            return Activation::new(callee, args);
        }
        let instance = callee.call_method1("__new__", (callee,))?;
        args.insert(0, instance.clone());
        Ok(Activation::new(&callee.getattr("__init__")?, args)?
            .map(|frame| Activation { instance: Some(instance), ..frame }))
    }

    fn value(&self, reg: Reg) -> Bound<'py, PyAny> {
        self.values[reg.index()].clone().expect("an operand is bound")
    }

    fn finish(&mut self, result: Bound<'py, PyAny>) {
        if let Some(dst) = self.source.function.instr(self.point).and_then(|instr| instr.dst) {
            self.values[dst.index()] = Some(result);
        }
        self.point.index += 1;
    }

    /// Only the live ones, so that a mistake in liveness shows.
    fn registers(&self) -> Vec<(Reg, Py<PyAny>)> {
        let live = self.source.function.live_at(self.point).into_iter();
        live.filter_map(|reg| Some((reg, self.values[reg.index()].clone()?.unbind()))).collect()
    }

    fn save(&self, pending: bool) -> Resumption {
        let (source, globals) = (self.source.clone(), self.globals.clone().unbind());
        Resumption::Python { source, globals, point: self.point, pending, registers: self.registers() }
    }

    /// Returns the frames further in that the rest of the function starts with.
    fn finish_lap(&mut self, mut frames: Vec<Resumption>, index: usize) -> Vec<Resumption> {
        let (py, info) = (self.globals.py(), self.source.function.loops[index].clone());
        frames.push(self.save(!frames.is_empty()));
        let outcome = resume_loop(py, frames, index as u32);
        for (reg, value) in outcome.registers {
            self.values[reg.index()] = value.map(|value| value.into_bound(py));
        }
        self.point = info.header.start();
        match outcome.end {
            LoopStop::AtHeader => {}
            LoopStop::Done => self.point = info.on_done.start(),
            LoopStop::Break => self.point = info.on_break.expect("it has a break").start(),
            LoopStop::Return(value) => {
                let (target, reg) = info.on_return.expect("it has a return");
                self.values[reg.index()] = Some(value.into_bound(py));
                self.point = target.start();
            }
            LoopStop::Raised(error) => {
                // Any instruction with the loop's own handler can raise it again.
                let function = &self.source.function;
                let handler = function.block(info.header).handler;
                let can_raise = |id: &u32| {
                    function.block(BlockId(*id)).handler == handler
                        && function.instr(BlockId(*id).start()).is_some()
                };
                self.point = BlockId((info.header.0..info.end.0).find(can_raise).unwrap_or(0)).start();
                return vec![Resumption::Error(error)];
            }
        }
        vec![]
    }

    fn generator(&self, start: GeneratorStart, inner_frames: Vec<Resumption>) -> Outcome<'py> {
        let py = self.globals.py();
        let (generator, state) = new_generator(py, &self.source, &self.globals, start)?;
        state.fill(py, self.registers(), inner_frames)?;
        Ok(generator.into_bound(py))
    }

    fn into_generator(self, inner_frames: Vec<Resumption>) -> Outcome<'py> {
        let (point, pending) = (self.point, !inner_frames.is_empty());
        let (yielded, start) = match self.source.function.instr(point).map(|instr| &instr.op) {
            Some(Op::Yield(item)) => (vec![self.value(*item)], GeneratorStart::AtYield(point)),
            _ => (vec![], GeneratorStart::Running { point, pending }),
        };
        (yielded, self.generator(start, inner_frames)?).into_bound_py_any(self.globals.py())
    }
}
