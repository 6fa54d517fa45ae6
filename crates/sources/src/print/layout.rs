//! The statements around the blocks, and the ways from one block to another.

use frazil_flow::{BlockId, Name, Node, Reg, RegSet};
use pyo3::prelude::*;

use super::{AT_HEADER, ERROR, PC, Printer, STATE, Start, label};
use crate::assemble::{PREFIX, local};
use crate::cpython::{Position, comprehensions_have_frames};
use crate::{LOOP_BROKE, LOOP_DONE, LOOP_RETURNED, tracebacks};

impl Printer<'_, '_> {
    pub(super) fn nodes(&mut self, nodes: &[Node]) -> PyResult<()> {
        /// A jump passes over this many nodes with one test.
        const GROUP: usize = 6;
        let is_needed = |block| self.is_reached[block as usize] || self.entry.point.block.0 == block;
        let needed: Vec<&Node> = nodes.iter().filter(|node| node.blocks().any(is_needed)).collect();
        for group in needed.chunks(GROUP) {
            let end =
                group.last().map(|node| BlockId(node.blocks().end)).filter(|_| needed.len() > 2 * GROUP);
            if let Some(end) = end {
                self.dispatch("<", label(end));
            }
            for node in group {
                match node {
                    Node::Block(block) => self.guarded_block(*block)?,
                    Node::Loop { index, body } => self.loop_node(*index, body)?,
                    Node::Try { body, caught, handler, .. } => self.try_node(body, *caught, handler)?,
                    Node::Comprehension { name, body } => self.comprehension(name, body)?,
                }
            }
            if end.is_some() {
                self.listing.close();
            }
        }
        Ok(())
    }

    /// The test has no line, or a tracer would see those of the blocks that it skips.
    fn dispatch(&mut self, comparison: &str, label: u32) {
        let position = std::mem::replace(&mut self.listing.position, Position::Nowhere);
        self.listing.open(format!("if {PC} {comparison} {label}:"));
        self.listing.position = position;
    }

    fn guarded_block(&mut self, block: BlockId) -> PyResult<()> {
        if self.is_reached[block.index()] {
            self.listing.position = Position::Span(self.function.span_at(block.start()));
            self.dispatch("==", label(block));
            let is_hooked_header = |index: &u32| {
                self.function.loops[*index as usize].header == block && self.hooked_loops.contains(index)
            };
            if let Some(index) = self.innermost_loop.filter(is_hooked_header) {
                self.ask_hook(index)?;
            }
            self.block(block.start(), Start::Before)?;
            self.listing.close();
        }
        if self.entry.point.block == block {
            self.listing.position = Position::Span(self.function.span_at(self.entry.point));
            self.dispatch("==", label(block) + 1);
            self.block(self.entry.point, self.entry.start)?;
            self.listing.close();
        }
        Ok(())
    }

    fn loop_node(&mut self, index: u32, body: &[Node]) -> PyResult<()> {
        let info = &self.function.loops[index as usize];
        self.listing.position = Position::Span(info.span);
        // CPython 3.11 blames an interrupt on the instruction before the target of the jump back, which
        // must therefore be inside the same `try` statements as the loop.
        self.listing.line("pass");
        self.listing.open(format!("while {} <= {PC} < {}:", label(info.header), label(info.end)));
        let outer = self.innermost_loop.replace(index);
        self.nodes(body)?;
        self.innermost_loop = outer;
        self.listing.close();
        Ok(())
    }

    fn try_node(&mut self, body: &[Node], caught: Reg, handler: &[Node]) -> PyResult<()> {
        let [first, on_error] = [body, handler].map(|nodes| BlockId(Node::blocks_of(nodes).start));
        let outer = std::mem::replace(&mut self.mentioned, self.function.live_set(first.start()));
        if Node::blocks_of(body).contains(&self.entry.point.block.0) {
            self.mentioned.union(&self.function.live_set(self.entry.point));
        }
        let starts_here = Node::blocks_of(handler).contains(&self.entry.point.block.0);
        let is_starting = format!("if {PC} == {}:", label(self.entry.point.block) + 1);
        self.listing.open("try:");
        if starts_here {
            self.listing.line(format!(
                "{is_starting} {}[{}]",
                self.listing.helper("reraise")?,
                local(caught)
            ));
        }
        self.nodes(body)?;
        self.listing.close();
        self.listing.open(format!("except {} as {}:", self.listing.helper("BaseException")?, local(caught)));
        if starts_here {
            self.listing.line(format!(
                "{is_starting} {}[{}]",
                self.listing.helper("drop_own_entry")?,
                local(caught)
            ));
            self.listing.open("else:");
        }
        let needed = self.function.live_set(on_error.start());
        let release = self.registers.release(self.mentioned.iter().filter(|&reg| !needed.contains(reg)));
        release.into_iter().for_each(|release| self.listing.line(release));
        self.listing.line(format!("{PC} = {}", label(on_error)));
        if starts_here {
            self.listing.close();
        }
        self.nodes(handler)?;
        self.listing.close();
        self.mentioned.union(&outer);
        Ok(())
    }

    fn comprehension(&mut self, name: &Name, body: &[Node]) -> PyResult<()> {
        let first_loop = body.iter().find_map(|node| match node {
            Node::Loop { index, .. } => Some(*index),
            _ => None,
        });
        let Some(index) = first_loop else { return self.nodes(body) };
        self.in_comprehension(name, index, body)
    }

    /// The whole function, or the body of the root loop.
    pub(super) fn root(&mut self, nodes: &[Node]) -> PyResult<()> {
        let function = self.function;
        match self.entry.root_loop {
            Some(index) if let Some(gathering) = &function.loops[index as usize].gathering => {
                self.in_comprehension(&gathering.name, index, nodes)
            }
            _ => self.nodes(nodes),
        }
    }

    /// `index` is that of its outermost loop.
    fn in_comprehension(&mut self, name: &Name, index: u32, body: &[Node]) -> PyResult<()> {
        let py = self.listing.py();
        if !comprehensions_have_frames(py) || self.source.is_library {
            return self.nodes(body);
        }
        self.listing.open("try:");
        self.nodes(body)?;
        self.listing.close();
        let framer = self
            .listing
            .refer(&format!("framer_{index}"), &tracebacks::comprehension_framer(py, name.clone())?)?;
        self.listing.position = Position::Span(self.function.loops[index as usize].span);
        self.reraise_after(&framer)
    }

    /// Adds an `except` clause that shows the exception to an operator, and lets it go on.
    fn reraise_after(&mut self, operator: &str) -> PyResult<()> {
        self.listing.line(format!(
            "except {} as {ERROR}: {operator}[{ERROR}]; raise",
            self.listing.helper("BaseException")?
        ));
        Ok(())
    }

    fn ask_hook(&mut self, index: u32) -> PyResult<()> {
        let info = &self.function.loops[index as usize];
        let (hook, answer) = (format!("{PREFIX}hook_{index}"), format!("{PREFIX}answer"));
        self.listing.open(format!("if {hook} is not None:"));
        self.listing.line(format!("try: {answer} = {hook}()"));
        self.reraise_after(&self.listing.helper("drop_own_entry")?)?;
        self.listing.line(format!("if {answer} is None: pass"));
        self.listing.line(format!("elif {answer} is False: {hook} = None"));
        let on_return = info.on_return.map(|(target, _)| target);
        for (code, target) in
            [(LOOP_DONE, Some(info.on_done)), (LOOP_BROKE, info.on_break), (LOOP_RETURNED, on_return)]
        {
            if let Some(target) = target.filter(|target| self.is_reached[target.index()]) {
                self.listing.open(format!("elif {answer} == {code}:"));
                self.edge(info.header, &self.function.live_set(info.header.start()), target)?;
                self.listing.close();
            }
        }
        self.listing.close();
        Ok(())
    }

    /// Goes to `target`, and releases what it does not need of the registers in `held`.
    pub(super) fn edge(&mut self, from: BlockId, held: &RegSet, target: BlockId) -> PyResult<()> {
        if let Some(root) = self.entry.root_loop.filter(|_| self.stops_at(target)) {
            return self.stop(root, target);
        }
        let mut statements =
            Vec::from_iter(self.registers.release(self.registers.left_behind(from, held, target)));
        statements.push(format!("{PC} = {}", label(target)));
        match self.innermost_loop.map(|index| &self.function.loops[index as usize]) {
            Some(info) if info.header == target => statements.push("continue".to_owned()),
            Some(info) if !info.contains(target) => statements.push("break".to_owned()),
            _ => {}
        }
        self.listing.line(statements.join("; "));
        Ok(())
    }

    fn stop(&mut self, root: u32, target: BlockId) -> PyResult<()> {
        let info = &self.function.loops[root as usize];
        let code = match target {
            _ if target == info.header => AT_HEADER,
            _ if target == info.on_done => LOOP_DONE,
            _ if Some(target) == info.on_break => LOOP_BROKE,
            _ => LOOP_RETURNED,
        };
        if code == AT_HEADER {
            // Any call lets CPython handle signals and switch threads, as the jump back would have.
            self.listing.line(format!("{}()", self.listing.helper("object")?));
        }
        self.listing.line(format!("{}[{STATE}]; return {code}", self.listing.helper("save_locals")?));
        Ok(())
    }
}
