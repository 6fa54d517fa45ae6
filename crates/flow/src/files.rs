//! What the text of a function says about the files that it opens.

use crate::{Const, Function, Instr, Op, Point, Reg};

impl Function {
    fn instrs(&self) -> impl Iterator<Item = &Instr> {
        self.blocks.iter().flat_map(|block| &block.instrs)
    }

    /// The operation behind a register, through copies, if there is only one.
    fn origin(&self, reg: Reg) -> Option<&Op> {
        let writer = |reg: Reg| {
            let mut writers = self.instrs().filter(|instr| instr.written() == Some(reg));
            writers.next().filter(|_| writers.next().is_none()).map(|instr| &instr.op)
        };
        let copied = |op: &&Op| if let Op::Copy(source) = op { writer(*source) } else { None };
        // Two variables may be copies of each other.
        std::iter::successors(writer(reg), copied).take(4).last()
    }

    /// The arguments of `open(...)`, `path.open(...)` or the like, if the register holds the result of one.
    fn opening(&self, manager: Reg) -> Option<Vec<Reg>> {
        let Op::Call { callee, args } = self.origin(manager)? else { return None };
        let (Op::LoadGlobal(name) | Op::GetAttr { name, .. }) = self.origin(*callee)? else { return None };
        (&**name == "open").then(|| args.iter().map(|arg| arg.reg()).collect())
    }

    /// Whether each of its `with` statements seems to be on a file.
    pub fn manages_only_files(&self) -> bool {
        self.instrs().all(|instr| match instr.op {
            Op::ContextMethod { manager, .. } => self.opening(manager).is_some(),
            _ => true,
        })
    }

    /// Whether the instruction seems to be `path.read_text()`.
    pub fn reads_whole_text(&self, point: Point) -> bool {
        let Some(&Op::Call { callee, .. }) = self.instr(point).map(|instr| &instr.op) else { return false };
        matches!(self.origin(callee), Some(Op::GetAttr { name, .. }) if &**name == "read_text")
    }

    /// Whether the instruction seems to take a line from a text file that a `with` statement has opened.
    pub fn reads_text_line(&self, point: Point) -> bool {
        let arguments = || {
            let &Op::Next(iterator) = &self.instr(point)?.op else { return None };
            let &Op::Iter(file) = self.origin(iterator)? else { return None };
            let &Op::Call { callee: enter, .. } = self.origin(file)? else { return None };
            let &Op::ContextMethod { manager, .. } = self.origin(enter)? else { return None };
            self.opening(manager)
        };
        let is_binary =
            |reg| matches!(self.origin(reg), Some(Op::Const(Const::Str(mode))) if &**mode == "rb");
        arguments().is_some_and(|arguments| !arguments.into_iter().any(is_binary))
    }
}
