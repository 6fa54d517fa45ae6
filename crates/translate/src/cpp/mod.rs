//! Reads numeric C++, and writes it as Python.
//!
//! One walk over tree-sitter's tree finds types and writes Python together. What it learns too late to
//! use, such as which classes are copied, is kept in [`Facts`], and the walk is repeated until those settle.

mod algorithms;
mod assignments;
mod calls;
mod classes;
mod construction;
mod containers;
mod conversions;
mod declarations;
mod declarators;
mod expressions;
mod functions;
mod in_place;
mod library;
mod literals;
mod loops;
mod macros;
mod model;
mod operators;
mod statements;
mod streams;
mod support;
mod syntax;
mod tree;

use frazil_diagnostic::{Diagnostics, Source};
use rustc_hash::FxHashMap;

use crate::Audience;
use crate::in_place::Sites;
use crate::python::{Label, Module, Names, Py, Stmt};
use model::{Class, Entry, Error, Facts, Function, Item, Result, Scope, Type, Value};
use syntax::Text;
use tree::Node;

const HELPERS: [&str; 1] = [include_str!("helpers.py")];
/// Facts only grow, and each kind depends on few others.
const MOST_WALKS: usize = 8;

pub fn read(sources: &[Source]) -> std::result::Result<String, Diagnostics> {
    Ok(read_with_sites(sources, &Text::new(sources), Audience::People)?.0)
}

/// The sources as they are, with directives on the loops whose iterations are independent.
pub fn parallelize(sources: &[Source]) -> std::result::Result<String, Diagnostics> {
    let text = Text::new(sources);
    let (python, sites) = read_with_sites(sources, &text, Audience::Analysis)?;
    Ok(in_place::with_directives(sources, &text, &sites.parallel(python)?))
}

fn read_with_sites(
    sources: &[Source],
    text: &Text,
    audience: Audience,
) -> std::result::Result<(String, Sites), Diagnostics> {
    let tree = text.parse()?;
    let mut facts = Facts::default();
    let mut walks = 0;
    loop {
        let mut reader = Reader { text: &text.original, audience, facts: facts.clone(), ..Reader::default() };
        let (body, main) = reader.translation_unit(tree.root());
        walks += 1;
        if reader.facts == facts || walks == MOST_WALKS {
            let mut diagnostics = Diagnostics::default();
            reader.errors.into_iter().for_each(|error| diagnostics.push(text.diagnostic(error)));
            return diagnostics
                .or_value(())
                .map(|()| (Module { sources, body, helpers: &HELPERS, main }.text(), reader.sites));
        }
        facts = reader.facts;
    }
}

#[derive(Default)]
struct Reader<'a> {
    text: &'a str,
    audience: Audience,
    sites: Sites,
    facts: Facts,
    errors: Vec<Error>,
    globals: Scope<'a>,
    global_names: Names,
    classes: Vec<Class<'a>>,
    functions: Vec<Function<'a>>,
    /// The functions of each class and name, which is without spaces.
    overloads: FxHashMap<(Option<usize>, String), Vec<usize>>,
    /// The output's top level, in the order of the source.
    items: Vec<Item>,
    frame: Frame<'a>,
    /// How deep the walk is in statements and expressions.
    depth: usize,
}

/// The state of the function that is being written.
#[derive(Default)]
struct Frame<'a> {
    /// Outermost first.
    scopes: Vec<Scope<'a>>,
    names: Names,
    /// Variables whose scope has ended, and whose Python name another of the same type may take.
    retired: FxHashMap<&'a str, (Py, Type)>,
    class: Option<usize>,
    body: Body,
    /// What must run before the statement whose expressions are being written.
    pending: Vec<Stmt>,
    /// What has been read and written so far, to tell whether a loop's bound stays the same.
    reads: Vec<loops::Access>,
    writes: Vec<loops::Access>,
    /// How many calls of the program's own functions have been written, and how many of those may print.
    calls: usize,
    printing_calls: usize,
    /// The expression is to be both read and written, so its subscripts must have no effects.
    is_reused: bool,
    /// It is to be bound to a reference, so its subscripts must keep their values.
    is_aliased: bool,
    style: streams::Style,
    labels: usize,
}

/// What a lambda has apart from the function around it.
#[derive(Default)]
struct Body {
    /// 0 at the top level, 1 in a function, and more in lambdas.
    level: usize,
    /// Where the function starts in the text.
    key: usize,
    /// The same, or where the lambda starts.
    start: usize,
    result: Type,
    returns_reference: bool,
    /// The reference parameters that Python must return.
    outputs: Vec<Py>,
    /// In the setter of a function that returns a reference, the value to store.
    stored: Option<Value>,
    /// A constructor other than `__init__` returns the object.
    returns_self: bool,
    /// The variables of other levels that it assigns, with `global` or `nonlocal`.
    rebound: Vec<String>,
    /// Where `break` and `continue` lead.
    exits: Vec<(Label, Option<Label>)>,
    is_main: bool,
}

impl<'a> Reader<'a> {
    fn text(&self, node: Node) -> &'a str {
        &self.text[node.byte_range()]
    }

    /// Reports an error. One without a message follows from another, which has been reported.
    fn note<T>(&mut self, result: Result<T>) -> Option<T> {
        let mut report = |mut error: Error| {
            if error.message.is_empty() && self.errors.is_empty() {
                error.message = "the type of this is not known".to_owned();
                error.help = "write the type out".to_owned();
            }
            self.errors.extend((!error.message.is_empty()).then_some(error));
        };
        result.map_err(&mut report).ok()
    }

    fn lookup(&self, name: &str) -> Option<&Entry<'a>> {
        let local = self.frame.scopes.iter().rev().find_map(|scope| scope.get(name));
        local.or_else(|| self.member(self.frame.class?, name)).or_else(|| self.globals.get(name))
    }

    fn define(&mut self, name: &'a str, entry: Entry<'a>) {
        self.frame.scopes.last_mut().unwrap_or(&mut self.globals).insert(name, entry);
    }

    fn fresh(&mut self, stem: &str) -> Py {
        let names = if self.frame.body.level == 0 { &mut self.global_names } else { &mut self.frame.names };
        Py::atom(names.fresh(stem))
    }

    /// Computes a value once, ahead of the current statement.
    fn hold(&mut self, stem: &str, value: Py) -> Py {
        let name = self.fresh(stem);
        self.frame.pending.push(Stmt::assign(&name, value));
        name
    }

    /// Runs `work`, and returns the statements that it leaves pending apart from those that were.
    fn apart<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, Vec<Stmt>) {
        let outer = std::mem::take(&mut self.frame.pending);
        (work(self), std::mem::replace(&mut self.frame.pending, outer))
    }

    fn emit(&mut self, stmt: Stmt) {
        self.frame.pending.push(stmt);
    }
}
