//! Parses the sources as one text, and helps to walk tree-sitter's tree.

use std::ops::Range;

use frazil_diagnostic::{Diagnostic, Diagnostics, Source};
use rustc_hash::FxHashSet;
use tree_sitter::{InputEdit, Parser, Point};

use super::macros;
use super::model::{Error, Result, fail};
use super::tree::{ERROR, Node, Tree};
use crate::language::extension;

/// An `else if` takes two levels.
const DEEPEST_TREE: usize = 2000;

pub struct Text<'a> {
    pub original: String,
    /// Each line: where it starts, its source, and its place there.
    lines: Vec<(usize, &'a Source, Range<usize>)>,
    /// The macros that have become functions.
    macros: Vec<&'a str>,
}

impl<'a> Text<'a> {
    /// Headers go first.
    pub fn new(sources: &'a [Source]) -> Self {
        let mut ordered: Vec<_> = sources.iter().collect();
        ordered.sort_by_key(|source| !extension(&source.path).starts_with('h'));
        let mut text = Self { original: String::new(), lines: Vec::new(), macros: Vec::new() };
        for source in ordered {
            let mut start = 0;
            for line in source.text.split_inclusive('\n') {
                text.lines.push((text.original.len(), source, start..start + line.len()));
                start += line.len();
                let (name, function) = macros::as_function(line).unzip();
                text.macros.extend(name);
                text.original
                    .push_str(function.or_else(|| macros::as_constant(line)).as_deref().unwrap_or(line));
            }
        }
        text
    }

    /// The source that holds a position, and the position there.
    pub fn locate(&self, offset: usize) -> (&'a Source, usize) {
        let (line_start, source, line) = &self.lines[self.lines.partition_point(|it| it.0 <= offset) - 1];
        (source, (line.start + offset - line_start).min(line.end - 1))
    }

    pub fn diagnostic(&self, error: Error) -> Diagnostic {
        let (source, start) = self.locate(error.span.start);
        source.error(start..start + error.span.len(), error.message, error.help)
    }

    pub fn parse(&self) -> std::result::Result<Tree, Diagnostics> {
        let mut errors = Diagnostics::default();
        let mut report = |span, message: &str, help: &str| {
            errors.push(self.diagnostic(Error { span, message: message.into(), help: help.into() }));
        };
        let tree = match self.tree() {
            Ok(tree) => tree,
            Err(span) => {
                report(span, "this is nested too deeply", "split it up");
                return Err(errors);
            }
        };
        let is_faulty = |node: Node| node.is_missing() || node.kind() == ERROR;
        for node in tree.root().subtree() {
            let help = "check that a compiler accepts the file, and expand its macros";
            if node.is_missing() {
                report(node.byte_range(), &format!("expected `{}`", node.kind()), help);
            } else if node.kind() == ERROR && !node.named_children().flat_map(Node::subtree).any(is_faulty) {
                report(node.byte_range(), "this is not understood", help);
            } else if macros::has_unsafe_arguments(node, &self.original, &self.macros) {
                let message = "an argument of this macro may have side effects";
                report(node.byte_range(), message, "compute it in a statement before");
            }
        }
        errors.or_value(tree)
    }

    /// Fails with the place of what is nested too deeply.
    fn tree(&self) -> std::result::Result<Tree, Range<usize>> {
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_cpp::LANGUAGE.into()).expect("the grammar is built with the crate");
        let mut parse = |text: &[u8], old: Option<&_>| parser.parse(text, old).expect("nothing cancels it");
        let mut text = self.original.clone().into_bytes();
        if let Some(support) = super::support::extent(&self.original) {
            text[support].fill(b' ');
        }
        let mut parsed = parse(&text, None);
        let tree = Tree::copy_of(&parsed, DEEPEST_TREE)?;

        // Without types, `vector<int> v(n)` looks like a function. In braces, its arguments are expressions.
        let (mut variables, mut is_changed) = (FxHashSet::default(), false);
        let text_of = |node: Node| &self.original[node.byte_range()];
        for node in tree.root().subtree() {
            if node.kind() == "init_declarator" {
                variables.extend(node.named_children().next().map(text_of));
            }
            if let Some(list) = misread_arguments(node, |name| variables.contains(text_of(name))) {
                (text[list.start_byte()], text[list.end_byte() - 1], is_changed) = (b'{', b'}', true);
                parsed.edit(&self.replacement(list.byte_range()));
            }
        }
        if is_changed { Tree::copy_of(&parse(&text, Some(&parsed)), DEEPEST_TREE) } else { Ok(tree) }
    }

    /// An edit that keeps the length of the text and its lines.
    fn replacement(&self, bytes: Range<usize>) -> InputEdit {
        let point = |offset: usize| {
            let row = self.lines.partition_point(|it| it.0 <= offset) - 1;
            Point { row, column: offset - self.lines[row].0 }
        };
        InputEdit {
            start_byte: bytes.start,
            old_end_byte: bytes.end,
            new_end_byte: bytes.end,
            start_position: point(bytes.start),
            old_end_position: point(bytes.end),
            new_end_position: point(bytes.end),
        }
    }
}

fn misread_arguments<'t>(node: Node<'t>, is_variable: impl Fn(Node) -> bool) -> Option<Node<'t>> {
    if node.kind() != "function_declarator" || node.child_by_field_name("declarator")?.kind() != "identifier"
    {
        return None;
    }
    let (declaration, list) = (node.parent()?, node.child_by_field_name("parameters")?);
    let first = list.named_children().next()?.child_by_field_name("type")?;
    let is_local = ["compound_statement", "case_statement"].contains(&declaration.parent()?.kind());
    (declaration.kind() == "declaration" && (is_local || is_variable(first))).then_some(list)
}

/// The named children, with comments.
pub fn items(node: Node) -> Vec<Node> {
    node.named_children().collect()
}

/// The named children, without comments.
pub fn children(node: Node) -> Vec<Node> {
    node.named_children().filter(|child| child.kind() != "comment").collect()
}

pub fn fields<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name).collect()
}

pub fn field<'t>(node: Node<'t>, name: &str) -> Result<Node<'t>> {
    node.child_by_field_name(name).map_or_else(|| unsupported(node), Ok)
}

pub fn first_child(node: Node) -> Result<Node> {
    node.named_children().find(|child| child.kind() != "comment").map_or_else(|| unsupported(node), Ok)
}

pub fn child_of_kind<'t>(node: Node<'t>, kind: &str) -> Option<Node<'t>> {
    node.all_children().find(|child| child.kind() == kind)
}

pub fn unsupported<T>(node: Node) -> Result<T> {
    let what = match node.kind() {
        "preproc_def" | "preproc_function_def" => "macro".to_owned(),
        kind => kind.replace("preproc", "preprocessor").replace('_', " "),
    };
    let help = match node.kind().starts_with("preproc") {
        true => "use constants and functions in place of macros",
        false => "write it with plain functions, loops and standard containers",
    };
    fail(node, format!("this {what} is not translated"), help)
}

/// A name without its qualifiers.
pub struct Path<'t> {
    /// The last qualifier.
    pub scope: Option<Node<'t>>,
    pub name: Node<'t>,
    /// Those of a template.
    pub arguments: Vec<Node<'t>>,
}

pub fn path(mut node: Node) -> Result<Path> {
    let mut scope = None;
    while node.kind() == "qualified_identifier" {
        (scope, node) = (node.child_by_field_name("scope"), field(node, "name")?);
    }
    if !node.kind().starts_with("template_") {
        return Ok(Path { scope, name: node, arguments: Vec::new() });
    }
    Ok(Path { scope, name: field(node, "name")?, arguments: children(field(node, "arguments")?) })
}
