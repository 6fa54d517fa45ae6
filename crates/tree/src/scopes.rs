//! Which scope each name belongs to, by CPython's rules.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Index;

use ruff_python_ast::{ExprGenerator, ExprLambda, StmtFunctionDef};
use ruff_text_size::TextRange;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Tree, collect};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScopeId(pub(crate) usize);

impl ScopeId {
    pub const MODULE: ScopeId = ScopeId(0);
}

#[derive(Clone, Copy)]
pub enum ScopeKind<'a> {
    Module,
    Class,
    Def(&'a StmtFunctionDef),
    Lambda(&'a ExprLambda),
    Generator(&'a ExprGenerator),
    /// A list, set or dict comprehension. It counts as inlined: what it reads is not captured.
    Comprehension,
}

type Names<'a> = FxHashSet<Cow<'a, str>>;

/// All names in it are mangled.
pub struct Scope<'a> {
    pub kind: ScopeKind<'a>,
    pub name: &'a str,
    pub parent: Option<ScopeId>,
    /// CPython's range, which for the only argument of a call includes the call's parentheses.
    pub range: TextRange,
    pub has_yield: bool,
    pub is_async: bool,
    /// Its variables that a nested function or class uses.
    pub captured: BTreeSet<String>,
    /// The variables of outer scopes that it or a nested scope uses, in the order of `co_freevars`.
    pub free: BTreeSet<String>,
    /// The innermost class, whose name goes into private names.
    pub(crate) class: Option<&'a str>,
    pub(crate) bound: Names<'a>,
    pub(crate) imported: Names<'a>,
    pub(crate) globals: Names<'a>,
    pub(crate) nonlocals: Names<'a>,
    pub(crate) used: BTreeSet<Cow<'a, str>>,
}

impl Scope<'_> {
    /// `__x` in class `C` is `_C__x`.
    pub fn mangle<'n>(&self, name: &'n str) -> Cow<'n, str> {
        let is_private = name.starts_with("__") && !name.ends_with("__") && !name.contains('.');
        match self.class.map(|class| class.trim_start_matches('_')) {
            Some(class) if is_private && !class.is_empty() => format!("_{class}{name}").into(),
            _ => name.into(),
        }
    }

    pub fn binds(&self, name: &str) -> bool {
        self.bound.contains(name)
    }

    pub fn imports(&self, name: &str) -> bool {
        self.imported.contains(name)
    }

    pub fn is_function(&self) -> bool {
        matches!(self.kind, ScopeKind::Def(_) | ScopeKind::Lambda(_) | ScopeKind::Generator(_))
    }
}

pub struct Scopes<'a> {
    pub(crate) all: Vec<Scope<'a>>,
    pub(crate) by_node: FxHashMap<TextRange, ScopeId>,
}

impl<'a> Index<ScopeId> for Scopes<'a> {
    type Output = Scope<'a>;

    fn index(&self, id: ScopeId) -> &Scope<'a> {
        &self.all[id.0]
    }
}

impl<'a> Scopes<'a> {
    pub fn new(tree: &'a Tree) -> Scopes<'a> {
        let mut scopes = collect::scopes(tree);
        for user in scopes.ids() {
            for name in std::mem::take(&mut scopes.all[user.0].used) {
                scopes.capture(user, &name);
            }
        }
        scopes
    }

    pub fn ids(&self) -> impl Iterator<Item = ScopeId> + use<> {
        (0..self.all.len()).map(ScopeId)
    }

    /// The scope that the definition, lambda or comprehension with this range opens.
    pub fn opened_by(&self, node: TextRange) -> ScopeId {
        self.by_node[&node]
    }

    /// The scope whose variable a mangled name means in `user`, or `None` for a global.
    pub fn owner(&self, user: ScopeId, name: &str) -> Option<ScopeId> {
        let mut id = user;
        loop {
            let scope = &self[id];
            let parent = scope.parent?;
            if matches!(scope.kind, ScopeKind::Class) && id != user {
                if name == "__class__" {
                    return Some(id);
                }
            } else if scope.globals.contains(name) {
                return None;
            } else if scope.bound.contains(name) && !scope.nonlocals.contains(name) {
                return Some(id);
            }
            id = parent;
        }
    }

    /// `__qualname__`. Before CPython 3.12 it names the comprehensions on the way.
    pub fn qualname(&self, id: ScopeId, names_comprehensions: bool) -> String {
        let scope = &self[id];
        let mut parent = scope.parent.unwrap_or(ScopeId::MODULE);
        while !names_comprehensions && matches!(self[parent].kind, ScopeKind::Comprehension) {
            parent = self[parent].parent.unwrap_or(ScopeId::MODULE);
        }
        if parent == ScopeId::MODULE || self[parent].globals.contains(&self[parent].mangle(scope.name)) {
            return scope.name.to_owned();
        }
        let has_locals = matches!(self[parent].kind, ScopeKind::Def(_) | ScopeKind::Lambda(_));
        let separator = if has_locals { ".<locals>." } else { "." };
        format!("{}{separator}{}", self.qualname(parent, names_comprehensions), scope.name)
    }

    fn capture(&mut self, user: ScopeId, name: &str) {
        let Some(owner) = self.owner(user, name) else { return };
        let mut id = user;
        while id != owner {
            let scope = &mut self.all[id.0];
            id = scope.parent.unwrap_or(owner);
            if !matches!(scope.kind, ScopeKind::Comprehension) {
                scope.free.insert(name.to_owned());
                self.all[owner.0].captured.insert(name.to_owned());
            }
        }
    }
}
