//! The way out: keeps what generated code saves as it unwinds, then turns it into objects and frames.

use frazil_abi::{Exit, Frame, Slot};
use frazil_flow::Reg;
use frazil_sources::{GeneratorStart, Resumption};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::Session;
use super::read::DEEPEST_RECURSION;
use super::write::PendingGenerator;
use crate::cpython::Object;
use crate::memory::{Address, Reference};
use crate::{CalloutExit, Outcome};

/// How the call out that ends a run has ended.
pub(super) enum LastCall {
    Made(Resumption),
    /// CPython is to make it, with the operands that are saved at this offset.
    Declined {
        index: usize,
        operands: usize,
    },
}

/// Nothing is converted until all has been saved, since only an outer frame can say where a running generator
/// that an inner one refers to must carry on.
#[derive(Default)]
pub(super) struct Saved {
    words: Vec<u64>,
    /// Each run of slots that `words` holds counts for, and its offset.
    values: Vec<(&'static [Slot], usize)>,
    /// Each exit that was taken, and the offset of its values.
    exits: Vec<(usize, usize)>,
    pub(super) last_call: Option<(LastCall, CalloutExit)>,
    /// Python code has run since the last write-back, so the originals are newer than their copies.
    pub(super) are_originals_ahead: bool,
}

impl Saved {
    pub(super) fn is_one_frame(&self) -> bool {
        self.exits.len() == 1
    }

    fn address(&self, offset: usize) -> Address {
        Address::of(self.words.as_ptr()).plus(offset)
    }
}

impl Session {
    pub(crate) fn save(&mut self, exit: usize, values: Address) {
        let offset = self.keep(&self.tables.exit_slots[exit], values);
        self.call_workers_off();
        self.saved.exits.push((exit, offset));
    }

    /// Copies and retains borrowed values, and returns their offset.
    pub(super) fn keep(&mut self, slots: &'static [Slot], values: Address) -> usize {
        let (words, size) = (&mut self.saved.words, self.tables.extent(slots));
        let offset = words.len() * 8;
        words.resize(words.len() + size.div_ceil(8), 0);
        if size != 0 {
            Address::of(words.as_mut_ptr()).plus(offset).copy_from(values, size);
        }
        for &slot in slots {
            self.tables.each_reference(slot.repr, values.slot(slot), &mut |reference| match reference {
                Reference::Native(object) => object.head().retain(),
                Reference::Python(object) => _ = Object::leak(object.owned()),
            });
        }
        self.saved.values.push((slots, offset));
        offset
    }

    pub(super) fn forget_saved(&mut self) {
        while let Some((slots, offset)) = self.saved.values.pop() {
            slots.iter().for_each(|&slot| self.release_python(slot, self.saved.address(offset)));
        }
        self.saved.words.clear();
        self.saved.exits.clear();
        self.saved.last_call = None;
        self.saved.are_originals_ahead = false;
    }

    pub(super) fn copy_out(&mut self) -> Outcome {
        // Only a lack of memory should get here, and then the program gets the exception.
        self.try_copy_out().unwrap_or_else(|error| Outcome::Exited {
            guard: self.exports.context.guard.get(),
            frames: vec![Resumption::Error(error)],
            after_callout: Some(CalloutExit::Raised),
        })
    }

    fn try_copy_out(&mut self) -> PyResult<Outcome> {
        let &(exit, offset) = self.saved.exits.last().expect("generated code saves before it returns");
        let (exit, values) = (&self.tables.manifest.exits[exit], self.saved.address(offset));
        if self.tables.has_generators {
            self.note_running_generators();
        }
        // A cached function that calls itself through a cell outlives its last use, and its results would all be written.
        if self.tables.caches_closures && !self.saved.are_originals_ahead && !matches!(exit, Exit::Frames(_))
        {
            self.calls.has_heap_grown = !self.heap.is_small();
            self.collect_linked_garbage()?;
        }
        self.start_writing();
        self.writing.unlinked_levels = DEEPEST_RECURSION;
        if !self.saved.are_originals_ahead {
            self.write_back()?;
        }
        let outcome = match exit {
            Exit::Returned(slot) => {
                Outcome::Returned(self.write_register(*slot, values)?.expect("a function returns an object"))
            }
            Exit::LoopEnded { how, registers } => {
                let registers = registers
                    .iter()
                    .map(|&(reg, slot)| Ok((reg, self.write_register(slot, values)?)))
                    .collect::<PyResult<_>>()?;
                Outcome::LoopEnded { how: *how, registers }
            }
            Exit::Frames(_) => {
                let (last_call, after_callout) = self.saved.last_call.take().unzip();
                Outcome::Exited {
                    guard: self.exports.context.guard.get(),
                    frames: self.write_frames(last_call)?,
                    after_callout,
                }
            }
        };
        self.write_open_generators()?;
        self.finish_writing()?;
        Ok(outcome)
    }

    /// Every saved frame, innermost first, with the address of its values.
    fn saved_frames(&self) -> Vec<(&'static Frame, Address)> {
        let exits = &self.tables.manifest.exits;
        let frames_of = |&(exit, offset): &(usize, usize)| {
            let frames = if let Exit::Frames(frames) = &exits[exit] { &frames[..] } else { &[] };
            frames.iter().map(move |frame| (frame, self.saved.address(offset)))
        };
        self.saved.exits.iter().flat_map(frames_of).collect()
    }

    fn note_running_generators(&mut self) {
        let is_declined = matches!(self.saved.last_call, Some((LastCall::Declined { .. }, _)));
        for (depth, (frame, values)) in self.saved_frames().into_iter().enumerate() {
            if let &Frame::Python { point, pending, is_delegating, generator: Some(generator), .. } = frame {
                let pending = pending && !(depth == 0 && is_declined);
                let start = if is_delegating {
                    GeneratorStart::AtYield(point)
                } else {
                    GeneratorStart::Running { point, pending }
                };
                self.writing.running.insert(values.slot(generator).get(), start);
            }
        }
    }

    fn write_register(&mut self, slot: Slot, values: Address) -> PyResult<Option<Py<PyAny>>> {
        Ok(self.write_or_absent(slot.repr, values.slot(slot))?.map(Bound::unbind))
    }

    fn write_registers(
        &mut self,
        registers: impl Iterator<Item = (Reg, Slot)>,
        values: Address,
    ) -> PyResult<Vec<(Reg, Py<PyAny>)>> {
        registers
            .filter_map(|(reg, slot)| {
                self.write_register(slot, values).map(|value| Some((reg, value?))).transpose()
            })
            .collect()
    }

    fn write_frames(&mut self, last_call: Option<LastCall>) -> PyResult<Vec<Resumption>> {
        let (mut frames, mut declined) = match last_call {
            Some(LastCall::Made(outcome)) => (vec![outcome], None),
            Some(LastCall::Declined { index, operands }) => {
                (Vec::new(), Some((&self.tables.manifest.callouts[index], operands)))
            }
            None => (Vec::new(), None),
        };
        for (frame, values) in self.saved_frames() {
            match *frame {
                Frame::Constructor(instance) => frames.push(Resumption::Constructor(
                    self.write(instance.repr, values.slot(instance))?.unbind(),
                )),
                Frame::Python { code, point, mut pending, ref registers, generator, .. } => {
                    let (source, globals) = self.bindings.running(code);
                    let mut written = self.write_registers(registers.iter().copied(), values)?;
                    if let Some((callout, offset)) = declined.take() {
                        let operands = source.function.operands_at(point);
                        let missing = operands
                            .into_iter()
                            .zip(callout.operands.iter().copied())
                            .filter(|(reg, _)| registers.iter().all(|(saved, _)| saved != reg));
                        written.extend(self.write_registers(missing, self.saved.address(offset))?);
                        pending = false;
                    }
                    if let Some(generator) = generator {
                        let native = values.slot(generator).get();
                        self.write_object(native)?;
                        let state = self
                            .writing
                            .generator_states
                            .remove(&native)
                            .expect("a generator runs in one frame, and has no original yet");
                        self.writing.generators.push(PendingGenerator {
                            state,
                            registers: written,
                            inner_frames: std::mem::take(&mut frames),
                        });
                    } else {
                        let globals = globals.owned().cast_into::<PyDict>()?.unbind();
                        frames.push(Resumption::Python {
                            source,
                            globals,
                            point,
                            pending,
                            registers: written,
                        });
                    }
                }
            }
        }
        Ok(frames)
    }
}
