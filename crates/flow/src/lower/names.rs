//! Variables, cells and globals, and the registers that a function starts with.

use frazil_tree::{ScopeId, ScopeKind};
use ruff_python_ast::Parameters;

use super::Lowering;
use crate::{Const, Name, Op, Params, Reg, RegisterKind};

/// Built-ins that look at the frame of their caller, which resume code would get wrong.
const FRAME_READERS: [&str; 7] = ["breakpoint", "locals", "vars", "dir", "eval", "exec", "super"];

enum Storage {
    Register(Reg),
    Cell(Reg),
    Global(Name),
}

impl<'a> Lowering<'a> {
    /// Makes registers for the parameters and the free variables, and creates the cells.
    pub(super) fn prologue(&mut self) -> (Params, Vec<Reg>) {
        let (id, scopes) = (self.function_scope, &self.unit.scopes);
        let params = match scopes[id].kind {
            ScopeKind::Def(def) => self.parameters(&def.parameters),
            ScopeKind::Lambda(lambda) => {
                lambda.parameters.as_ref().map_or(Params::default(), |p| self.parameters(p))
            }
            _ => {
                self.variable(id, ".0");
                Params { positional: 1, ..Params::default() }
            }
        };
        let free = scopes[id].free.iter().map(|name| self.captured_cell(id, name)).collect();
        for name in &scopes[id].captured {
            let cell = self.variable(id, name);
            self.code.emit(Some(cell), Op::NewCell((cell.0 < params.count()).then_some(cell)));
        }
        if scopes[id].is_async {
            self.unsupported("an async function");
        }
        (params, free)
    }

    fn parameters(&mut self, parameters: &Parameters) -> Params {
        let named = parameters.iter_non_variadic_params().map(|parameter| &parameter.parameter);
        for parameter in named.chain(parameters.vararg.as_deref()).chain(parameters.kwarg.as_deref()) {
            let name = self.mangle(&parameter.name);
            self.variable(self.function_scope, &name);
        }
        Params {
            positional: (parameters.posonlyargs.len() + parameters.args.len()) as u32,
            positional_only: parameters.posonlyargs.len() as u32,
            keyword_only: parameters.kwonlyargs.len() as u32,
            star: parameters.vararg.is_some(),
            double_star: parameters.kwarg.is_some(),
        }
    }

    pub(super) fn mangle(&self, name: &str) -> Name {
        self.unit.scopes[self.scope].mangle(name).into()
    }

    /// The register of one of `owner`'s variables. They are numbered by first mention, as in CPython.
    pub(super) fn variable(&mut self, owner: ScopeId, name: &str) -> Reg {
        let name = Name::from(name);
        if let Some(&reg) = self.variables.get(&(owner, name.clone())) {
            return reg;
        }
        let reg = if self.is_inlined(owner) {
            self.code.named_temporary(&name)
        } else if self.unit.scopes[owner].captured.contains(&*name) {
            self.code.register(name.clone(), RegisterKind::Cell)
        } else {
            self.code.register(name.clone(), RegisterKind::Variable)
        };
        self.variables.insert((owner, name), reg);
        reg
    }

    /// The register that holds the cell for a free variable of `user`.
    pub(super) fn captured_cell(&mut self, user: ScopeId, name: &str) -> Reg {
        let owner = self.unit.scopes.owner(user, name).expect("a free variable has an owner");
        self.variable(owner, name)
    }

    /// Whether `id` is a comprehension that is being lowered into this function.
    fn is_inlined(&self, id: ScopeId) -> bool {
        let outward = std::iter::successors(Some(self.scope), |&scope| self.unit.scopes[scope].parent);
        outward.take_while(|&scope| scope != self.function_scope).any(|scope| scope == id)
    }

    fn storage(&mut self, name: &str) -> Storage {
        let name = self.mangle(name);
        match self.unit.scopes.owner(self.scope, &name) {
            None => Storage::Global(name),
            Some(owner) if self.unit.scopes[owner].captured.contains(&*name) => {
                Storage::Cell(self.variable(owner, &name))
            }
            Some(owner) => Storage::Register(self.variable(owner, &name)),
        }
    }

    /// Whether the name means the built-in, as far as this module's text can tell.
    pub(super) fn is_builtin(&self, name: &str) -> bool {
        self.unit.scopes.owner(self.scope, name).is_none() && !self.unit.scopes[ScopeId::MODULE].binds(name)
    }

    pub(super) fn load_name(&mut self, name: &str) -> Reg {
        if name == "__debug__" {
            return self.constant(Const::Bool(!self.unit.host.optimized));
        }
        if FRAME_READERS.contains(&name) && self.is_builtin(name) {
            return self.unsupported(&format!("`{name}`, which looks at the caller's frame"));
        }
        let mangled = self.mangle(name);
        if let Some(owner) = self.unit.scopes.owner(self.scope, &mangled)
            && self.is_inlined(owner)
            && !self.variables.contains_key(&(owner, mangled))
        {
            return self.unsupported("a comprehension's variable that is read before its `for`");
        }
        let op = match self.storage(name) {
            Storage::Register(reg) => Op::Copy(reg),
            Storage::Cell(cell) => Op::LoadCell(cell),
            Storage::Global(name) => Op::LoadGlobal(name),
        };
        self.code.value(op)
    }

    pub(super) fn store_name(&mut self, name: &str, value: Reg) {
        match self.storage(name) {
            Storage::Register(reg) => self.code.copy(reg, value),
            Storage::Cell(cell) => self.code.effect(Op::StoreCell { cell, value }),
            Storage::Global(name) => self.code.effect(Op::StoreGlobal(name, value)),
        }
    }

    pub(super) fn delete_name(&mut self, name: &str) {
        let op = match self.storage(name) {
            Storage::Register(reg) => Op::Delete(reg),
            Storage::Cell(cell) => Op::DeleteCell(cell),
            Storage::Global(name) => Op::DeleteGlobal(name),
        };
        self.code.effect(op);
    }
}
