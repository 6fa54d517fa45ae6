//! `file.write(text)`, `file.readline()` and `writer.writerow(row)`, which are common enough in loops to be worth a
//! guess that the object is a plain file or a `csv.writer`. Finding the method then takes no call out.

use frazil_abi::{Cause, StructKind};
use frazil_flow::{Const, Name, Op};
use frazil_ir::{Atom, Inst, Value, primitives as p};

use super::binding::Arguments;
use super::{Builder, Step, Stop};

const WRITE: &str = "write";

impl Builder<'_, '_> {
    /// An attribute of an object that stays in CPython.
    pub(super) fn file_method(&mut self, object: Value, name: &Name) -> Step {
        let is_called = matches!(self.instr().map(|instr| &instr.op), Some(Op::GetAttr { called: true, .. }));
        let guard = match &**name {
            _ if !is_called || !self.can_guess() => return Err(Stop::Unsupported),
            WRITE | "writelines" | "read" | "readline" => &p::REQUIRE_PLAIN_FILE,
            "writerow" => &p::REQUIRE_CSV_WRITER,
            _ => return Err(Stop::Unsupported),
        };
        self.prim_or(guard, &[object], Cause::WrongGuess);
        Ok(self.pack(StructKind::Method(name.clone()), &[object]))
    }

    pub(super) fn call_file_method(&mut self, name: &str, args: &Arguments) -> Step {
        let is_result_used = self.instr().is_some_and(|instr| instr.dst.is_some());
        match args.positional[..] {
            [file, data]
                if name == WRITE
                    && args.keywords.is_empty()
                    && !is_result_used
                    && matches!(self.ty(data).single(), Some(Atom::Str | Atom::Bytes)) =>
            {
                let name = self.literal(Const::Str(WRITE.into()));
                self.prim(&p::REQUIRE_PLAIN_FILE, &[file]);
                // A write that fails may have done part of its work, so its error is passed on.
                let (op, guard) = (frazil_ir::Op::Primitive(&p::FILE_WRITE), Some(self.pending_guard(None)));
                self.out.block_mut(self.block).insts.push(Inst {
                    dst: None,
                    op,
                    args: vec![file, name, data],
                    guard,
                });
                self.has_effect = true;
                Ok(self.none())
            }
            [file, lines]
                if name == "writelines"
                    && args.keywords.is_empty()
                    && !self.cx.is_library(self.code)
                    && self.is_simply_iterable(lines) =>
            {
                self.prim(&p::REQUIRE_PLAIN_FILE, &[file]);
                self.call_library("write_lines", &[file, lines])
            }
            _ => Err(Stop::Unsupported),
        }
    }
}
