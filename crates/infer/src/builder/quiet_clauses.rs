//! `except KeyError: counts[word] = 1`, `except Infeasible: continue` and the like, with no exception made.
//!
//! Such a clause can neither raise nor run the program's own code, so it has no way to see the exception. A blank one
//! stands in for it. A function may give the blank to its caller too, if every caller swallows that class so, with
//! no other handler on the way.

use frazil_abi::{Symbol, SymbolId};
use frazil_flow::{self as flow, Arg, Meaning, Name, Op, Terminator};
use frazil_ir::{Atom, Value, primitives as p};

use super::Builder;
use super::classes::Definition;

/// The built-in classes whose constructors take anything and do nothing, each with its base.
const PLAIN_ERRORS: &[(&str, &str)] = &[
    ("Exception", "BaseException"),
    ("ArithmeticError", "Exception"),
    ("AssertionError", "Exception"),
    ("IndexError", "LookupError"),
    ("KeyError", "LookupError"),
    ("LookupError", "Exception"),
    ("OverflowError", "ArithmeticError"),
    ("RuntimeError", "Exception"),
    ("StopIteration", "Exception"),
    ("TypeError", "Exception"),
    ("ValueError", "Exception"),
    ("ZeroDivisionError", "ArithmeticError"),
];

/// The first clause of a handler.
struct Clause {
    classes: Vec<SymbolId>,
    /// It is quiet if these instances have these attributes.
    attributes: Vec<(Value, Name)>,
}

impl Builder<'_, '_> {
    /// The classes whose exceptions nothing would see, if the current instruction raised them. It may add guards.
    pub(super) fn swallowed(&mut self) -> Vec<SymbolId> {
        if self.handlers().next().is_none() {
            return if self.generator.is_some() { Vec::new() } else { self.template().swallowed.clone() };
        }
        let clause = self.quiet_clause().filter(|clause| clause.attributes.is_empty() || self.can_guess());
        let Some(Clause { classes, attributes, .. }) = clause else { return Vec::new() };
        for (instance, name) in attributes {
            let is_there = self.emit(frazil_ir::Op::HasField(name), &[instance], Atom::Bool.into(), None);
            self.guess_that(is_there);
        }
        classes
    }

    /// The current instruction has not found its item. Gives nothing, having done nothing, if CPython must raise.
    pub(super) fn swallow_missing_item(&mut self) -> Option<()> {
        let error = match self.instr()?.op {
            Op::GetItem { object, .. } if self.is_plain_dict(&self.ty(*self.env.get(&object)?)) => "KeyError",
            _ if self.calls_built_in("builtins.next") => "StopIteration",
            Op::Call { callee, .. } => match self.ty(*self.env.get(&callee)?).single()? {
                method if self.is_pop_of_plain_dict(method) => "KeyError",
                method if self.is_step_of_iterator(method) => "StopIteration",
                _ => return None,
            },
            _ => return None,
        };
        self.swallow_built_in(error)
    }

    /// The same for `len` of an iterator.
    pub(super) fn swallow_missing_length(&mut self) -> Option<()> {
        self.calls_built_in("builtins.len").then_some(())?;
        self.swallow_built_in("TypeError")
    }

    /// The same for the class that a `raise` statement names, or for the call of it.
    pub(super) fn swallow_raise(&mut self) -> Option<()> {
        let block = self.flow.block(self.point.block);
        let Terminator::Raise { exception: Some(exception), cause: None, .. } = block.terminator else {
            return None;
        };
        let class = match &block.instrs[self.point.index as usize..] {
            [] => exception,
            [flow::Instr { dst, op: Op::Call { callee, args }, .. }]
                if *dst == Some(exception) && args.iter().all(|arg| matches!(arg, Arg::Positional(_))) =>
            {
                *callee
            }
            _ => return None,
        };
        let &Atom::Symbol(class) = self.ty(*self.env.get(&class)?).single()? else { return None };
        self.swallow(class)
    }

    /// Leads a callee's exception away if it is the blank. Says whether a path goes on with a real one.
    pub(super) fn pass_blank_on(&mut self, exception: Value) -> bool {
        let blank = self.blank();
        let is_blank = self.prim(&p::SAME_POINTER, &[exception, blank]);
        let [blank, real] = self.fork(is_blank);
        if let Some(path) = blank {
            self.follow(path);
            self.throw_blank();
        }
        real.map(|path| self.follow(path)).is_some()
    }

    fn calls_built_in(&self, name: &str) -> bool {
        let op = self.instr().map(|instr| &instr.op);
        matches!(op, Some(Op::Call { callee, .. }) if self.holds_built_in(*callee, name))
    }

    fn swallow_built_in(&mut self, error: &str) -> Option<()> {
        let class = self.cx.world.builtin(&format!("builtins.{error}"))?;
        self.swallow(class)
    }

    fn swallow(&mut self, class: SymbolId) -> Option<()> {
        let swallowed = self.swallowed();
        (!swallowed.is_empty() && self.plain_lineage(class)?.iter().any(|it| swallowed.contains(it)))
            .then(|| self.throw_blank())
    }

    /// An exception class and its ancestors, unless making or dropping one of its instances could run any code.
    fn plain_lineage(&mut self, class: SymbolId) -> Option<Vec<SymbolId>> {
        matches!(self.cx.symbol(class), Symbol::Class(_) | Symbol::Builtin(_)).then_some(())?;
        let is_plain = |b: &mut Self, method| !matches!(b.look_up(class, method), Definition::Place(_));
        ["__init__", "__new__", "__del__"].into_iter().all(|method| is_plain(self, method)).then_some(())?;
        let (mut lineage, mut next, mut is_exception) = (self.resolution_order(class), 0, false);
        while let Some(&ancestor) = lineage.get(next) {
            next += 1;
            let Some(name) = self.builtin_name(&Atom::Symbol(ancestor)) else { continue };
            match name.strip_prefix("builtins.")? {
                "object" => {}
                "BaseException" => is_exception = true,
                name => {
                    let (_, base) = PLAIN_ERRORS.iter().find(|(error, _)| *error == name)?;
                    lineage.push(self.cx.world.builtin(&format!("builtins.{base}"))?);
                }
            }
        }
        is_exception.then_some(lineage)
    }

    fn blank(&mut self) -> Value {
        self.python_constant("__import__('builtins').Exception()".into())
    }

    fn throw_blank(&mut self) {
        let blank = self.blank();
        let Some(handler) = self.handlers().next() else { return self.throw(blank) };
        let Terminator::Branch { then: clause, .. } = self.flow.block(handler.blocks.start).terminator else {
            unreachable!("a quiet clause has a test")
        };
        self.env.insert(handler.caught, blank);
        self.go_to(clause);
    }

    /// That of the innermost handler.
    fn quiet_clause(&mut self) -> Option<Clause> {
        let flow = self.flow.clone();
        let (caught, blocks) = self.handlers().next().map(|it| (it.caught, it.blocks.clone()))?;
        let test = flow.block(blocks.start);
        let ([naming @ .., matching, _truth], &Terminator::Branch { then: body, .. }) =
            (&test.instrs[..], &test.terminator)
        else {
            return None;
        };
        matches!(matching.op, Op::Python { meaning: Meaning::ExceptionMatches, .. }).then_some(())?;
        let names = match naming {
            [names @ .., flow::Instr { op: Op::Tuple(_), .. }] | names => names,
        };
        let classes = names.iter().map(|instr| self.exception_class(&instr.op)).collect::<Option<_>>()?;
        let block = flow.block(body);
        let leaves = match block.terminator {
            Terminator::Jump(target) => !blocks.contains(&target),
            Terminator::Return(_) => true,
            _ => false,
        };
        // What the standard library does about an iterator's having no length is known to be quiet.
        let is_trusted = self.cx.is_standard(self.code) && self.calls_built_in("builtins.len");
        let attributes = if is_trusted { Vec::new() } else { self.attributes_for_quiet(block, caught)? };
        leaves.then_some(Clause { classes, attributes })
    }

    /// Anything else would make the clause itself raise.
    fn exception_class(&mut self, op: &Op) -> Option<SymbolId> {
        let Op::LoadGlobal(name) = op else { return None };
        if self.is_built_in(name) {
            let is_error = name.ends_with("Error") || PLAIN_ERRORS.iter().any(|(error, _)| **error == **name);
            return self.cx.world.builtin(&format!("builtins.{name}")).filter(|_| is_error);
        }
        let &Atom::Symbol(class) = self.global_type(name).single()? else { return None };
        self.plain_lineage(class).map(|_| class)
    }
}
