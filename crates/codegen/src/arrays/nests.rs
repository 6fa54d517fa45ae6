//! Writes the body of a [`FastLoop`] that is a [`Nest`]: what its two orders have in common.

use std::ops::Range;

use frazil_ir::{BlockId, End, FastLoop, Inst, Nest, NestOrder, Op, Piece, Role, Value, primitives as p};

use super::fast_loops::{element_of, unchecked};
use crate::emit;
use crate::functions::{FunctionWriter, list};

/// A load or a store. The one with the number `k` is at `atk` in the first lap and moves by `stepk` a lap. The inner
/// loops take it over the bytes from `lowk` to `highk` around there, the innermost of its own by `stridek` a lap.
pub(super) struct Access<'p> {
    pub inst: &'p Inst,
    pub role: Role,
    pub piece: usize,
    pub inner_loop: Option<usize>,
}

impl Access<'_> {
    pub fn is_store(&self) -> bool {
        self.role != Role::Load
    }
}

/// How values get from one piece to another. Each method gives statements.
pub(super) trait Passage {
    /// What follows the definition of a value.
    fn after_defining(&self, value: Value) -> String;
    /// What passes arguments to the header of an inner loop, unless they are simply assigned.
    fn entering(&self, params: &[Value], args: &[Value]) -> Option<String>;
    fn has_hoisted(&self, inst: &Inst) -> bool;
}

impl<'p> FunctionWriter<'_, 'p> {
    pub(super) fn write_nest_body(&mut self, fast: &'p FastLoop, nest: &'p Nest) {
        let params = &self.function.block(fast.blocks[0].0).params;
        let load: String = params.iter().map(|param| format!("{param} = state->{param}; ")).collect();
        self.line(&format!("{load}int64_t laps = fz_range_length({}), work = 0;", list(&fast.range)));
        self.write_invariants(fast);
        self.write_inner_laps(nest);
        let accesses = self.nest_accesses(fast, nest);
        self.write_corner_checks(fast, nest);
        self.write_reaches(fast, nest, &accesses);

        let late = self.with_role(fast, Role::may_fail);
        let may_fail = !late.is_empty() || !fast.stages.is_empty();
        let restore = match nest.order {
            NestOrder::Rows => self.write_rows(fast, nest, &accesses, may_fail),
            NestOrder::Lanes { .. } => self.write_lanes(fast, nest, &accesses, may_fail),
        };
        let checks_floats = late.iter().any(|(inst, _)| inst.op == Op::Primitive(&p::NP_CHECK));
        let flags = if checks_floats { " || fz_flags_after_storing(&after)" } else { "" };
        self.write_size_checks(fast);
        self.line(&format!("__typeof__(*state) after = {{{}}};", list(params)));
        self.line(&format!("if (FZ_UNLIKELY(failed{flags})) {{ {restore}fz_clear_flags(); return; }}"));
        self.write_postponed(fast);
        let advance: String = (0..accesses.len()).map(|k| format!("at{k} += batch * step{k}; ")).collect();
        self.line(&format!("*state = after; laps -= batch; {advance}if (fz_interrupted()) return; }}"));
    }

    /// Inner loop `n` has `lapsn` laps, and `work` is the count of all in one lap of the nest.
    fn write_inner_laps(&mut self, nest: &Nest) {
        let mut starts = vec!["1".to_string()];
        for piece in &nest.pieces {
            match *piece {
                Piece::Start(index) => {
                    let range = list(&nest.loops[index].range);
                    self.line(&format!(
                        "FZ_INNER_LAPS(laps{index}, fz_range_length({range}), {});",
                        starts.join(" * ")
                    ));
                    starts.push(format!("laps{index}"));
                }
                Piece::End(_) => _ = starts.pop(),
                Piece::Blocks(_) => {}
            }
        }
    }

    fn nest_accesses(&self, fast: &'p FastLoop, nest: &Nest) -> Vec<Access<'p>> {
        let (mut accesses, mut open) = (Vec::new(), Vec::new());
        for (piece, contents) in nest.pieces.iter().enumerate() {
            match contents {
                Piece::Start(index) => open.push(*index),
                Piece::End(_) => _ = open.pop(),
                Piece::Blocks(range) => {
                    let blocks = fast.blocks[range.clone()].iter();
                    let insts =
                        blocks.flat_map(|(id, roles)| self.function.block(*id).insts.iter().zip(roles));
                    let found = insts
                        .filter(|(_, role)| matches!(role, Role::Load | Role::Store | Role::IrregularStore));
                    accesses.extend(found.map(|(inst, &role)| Access {
                        inst,
                        role,
                        piece,
                        inner_loop: open.last().copied(),
                    }));
                }
            }
        }
        accesses
    }

    /// A value that changes steadily with each counter is in range throughout if it is wherever all are at an end.
    fn write_corner_checks(&mut self, fast: &'p FastLoop, nest: &Nest) {
        self.line(&format!("for (int corner = 0; corner < 2 << {}; corner++)", nest.loops.len()));
        let outer = fast.counters.iter().map(|(counter, step)| {
            format!("FZ_COUNTER_OVERFLOWS({counter}, state->{counter}, corner & 1 ? laps - 1 : 0, {step})")
        });
        let inner = nest.loops.iter().enumerate().flat_map(|(index, inner)| {
            inner.counters.iter().map(move |[counter, start, step]| {
                format!("FZ_COUNTER_OVERFLOWS({counter}, {start}, corner & 2 << {index} ? laps{index} - 1 : 0, {step})")
            })
        });
        self.write_affine_checks(fast, outer.chain(inner).collect());
    }

    fn write_reaches(&mut self, fast: &'p FastLoop, nest: &Nest, accesses: &[Access<'p>]) {
        let affine = self.with_role(fast, |role| role == Role::Affine);
        let addresses: String = affine.iter().map(|(inst, _)| self.expand(unchecked(inst), inst)).collect();
        // The outer loop is at this lap, and all inner ones at their first but for one.
        let mut write_at =
            |outer_lap: i32, moved: Option<(usize, &str)>, template: &dyn Fn(usize) -> String| {
                let mut text = String::new();
                for (counter, step) in &fast.counters {
                    text += &format!("{counter} = state->{counter} + {outer_lap} * {step}; ");
                }
                for (index, inner) in nest.loops.iter().enumerate() {
                    let lap = moved.filter(|(which, _)| *which == index).map_or("0", |(_, lap)| lap);
                    text.extend(
                        inner
                            .counters
                            .iter()
                            .map(|[it, start, step]| format!("{it} = {start} + {lap} * {step}; ")),
                    );
                }
                text += &addresses;
                text.extend(
                    accesses.iter().enumerate().map(|(k, access)| self.expand(&template(k), access.inst)),
                );
                self.line(&text);
            };
        write_at(0, None, &|k| {
            format!(
                "int64_t at{k} = $1 + $2, low{k} = 0, high{k} = sizeof {}; ",
                element_of(accesses[k].inst)
            )
        });
        write_at(1, None, &|k| format!("int64_t step{k} = $1 + $2 - at{k}; "));
        for index in 0..nest.loops.len() {
            write_at(0, Some((index, "1")), &|k| {
                let stride = format!("int64_t stride{k} = $1 + $2 - at{k}; ");
                let stride = if accesses[k].inner_loop == Some(index) { stride } else { String::new() };
                format!("{stride}FZ_WIDEN_REACH(low{k}, high{k}, ($1 + $2 - at{k}) * (laps{index} - 1)); ")
            });
        }
        for (k, access) in accesses.iter().enumerate().filter(|(_, it)| it.role == Role::IrregularStore) {
            self.write_span_check(access.inst, k, &format!(" + low{k}"));
            self.write_span_check(
                access.inst,
                k,
                &format!(" + high{k} - sizeof {}", element_of(access.inst)),
            );
        }
    }

    /// The statements for the affine values of some blocks.
    pub(super) fn affine_in(&mut self, blocks: &'p [(BlockId, Vec<Role>)]) -> String {
        let function = self.function;
        let insts = blocks.iter().flat_map(|(id, roles)| function.block(*id).insts.iter().zip(roles));
        insts
            .filter(|(_, role)| **role == Role::Affine)
            .map(|(inst, _)| self.expand(unchecked(inst), inst))
            .collect()
    }

    /// Writes the blocks of a piece, all of whose ways lead to its last line.
    pub(super) fn write_piece(
        &mut self,
        fast: &'p FastLoop,
        nest: &Nest,
        range: Range<usize>,
        passage: &dyn Passage,
    ) {
        let (function, header) = (self.function, fast.blocks[0].0);
        let is_inner_header = |id| nest.loops.iter().any(|inner| inner.header == id);
        let is_hoisted = |id| fast.forks.iter().any(|fork| fork.arms.contains(id));
        let next = format!("next{}", range.start);
        for (id, roles) in fast.blocks[range].iter().filter(|(id, _)| !is_hoisted(id)) {
            let block = function.block(*id);
            emit!(self.body, "b{}:;", id.0);
            if !is_inner_header(*id) {
                self.line(
                    &block.params.iter().map(|param| passage.after_defining(*param)).collect::<String>(),
                );
            }
            for (inst, role) in block.insts.iter().zip(roles).filter(|(inst, _)| !passage.has_hoisted(inst)) {
                self.write_in_lap(inst, *role, "failed");
                self.line(&inst.dst.map(|dst| passage.after_defining(dst)).unwrap_or_default());
            }
            let end = match &block.end {
                End::Branch(_, body, _) if *id == header || is_inner_header(*id) => {
                    format!("goto b{};", body.0)
                }
                _ if let Some(fork) = fast.forks.iter().find(|fork| fork.start == *id) => {
                    format!("goto b{};", fork.join.0)
                }
                End::Jump(target, args) if *target == header || is_inner_header(*target) => {
                    let own =
                        passage.entering(&function.block(*target).params, args).filter(|_| *target != header);
                    format!("{}goto {next};", own.unwrap_or_else(|| self.moves(*target, args)))
                }
                end => self.jump_within(end, "b"),
            };
            self.line(&end);
        }
        self.line(&format!("{next}:;"));
    }
}
