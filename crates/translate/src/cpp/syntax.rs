//! Parses the sources as one text, and helps to walk tree-sitter's tree.

use std::ops::Range;

use frazil_diagnostic::{Diagnostic, Diagnostics, Source};
use rustc_hash::FxHashSet;
use tree_sitter::{Node, Parser, Tree};

use super::macros;
use super::model::{Error, Result, fail};
use crate::language::extension;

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
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_cpp::LANGUAGE.into()).expect("the grammar is built with the crate");
        let mut parse = |text: &[u8]| parser.parse(text, None).expect("nothing cancels the parse");
        let mut text = self.original.clone().into_bytes();
        if let Some(support) = super::support::extent(&self.original) {
            text[support].fill(b' ');
        }
        let mut tree = parse(&text);
        let mut errors = Diagnostics::default();
        if let Some(node) = first_too_deep(tree.root_node()) {
            let (message, help) = ("this is nested too deeply".into(), "split it up".into());
            errors.push(self.diagnostic(Error { span: node.byte_range(), message, help }));
            return Err(errors);
        }

        // Without types, `vector<int> v(n)` looks like a function. In braces, its arguments are expressions.
        let (mut variables, mut is_changed) = (FxHashSet::default(), false);
        walk(tree.root_node(), &mut |node| {
            if node.kind() == "init_declarator" {
                variables.extend(node.named_child(0).map(|name| &self.original[name.byte_range()]));
            }
            if let Some(list) =
                misread_arguments(node, |name| variables.contains(&self.original[name.byte_range()]))
            {
                (text[list.start_byte()], text[list.end_byte() - 1], is_changed) = (b'{', b'}', true);
            }
        });
        if is_changed {
            tree = parse(&text);
        }
        if tree.root_node().has_error() {
            walk(tree.root_node(), &mut |node| {
                if node.is_missing() || node.is_error() && !children(node).iter().any(Node::has_error) {
                    let message = if node.is_missing() {
                        format!("expected `{}`", node.kind())
                    } else {
                        "this is not understood".to_owned()
                    };
                    let help = "check that a compiler accepts the file, and expand its macros".to_owned();
                    errors.push(self.diagnostic(Error { span: node.byte_range(), message, help }));
                }
            });
        }
        if !self.macros.is_empty() {
            walk(tree.root_node(), &mut |node| {
                if macros::has_unsafe_arguments(node, &self.original, &self.macros) {
                    let message = "an argument of this macro may have side effects".to_owned();
                    let help = "compute it in a statement before".to_owned();
                    errors.push(self.diagnostic(Error { span: node.byte_range(), message, help }));
                }
            });
        }
        errors.or_value(tree)
    }
}

fn misread_arguments<'t>(node: Node<'t>, is_variable: impl Fn(Node) -> bool) -> Option<Node<'t>> {
    if node.kind() != "function_declarator" || node.child_by_field_name("declarator")?.kind() != "identifier"
    {
        return None;
    }
    let (declaration, list) = (node.parent()?, node.child_by_field_name("parameters")?);
    let first = list.named_child(0)?.child_by_field_name("type")?;
    let is_local = ["compound_statement", "case_statement"].contains(&declaration.parent()?.kind());
    (declaration.kind() == "declaration" && (is_local || is_variable(first))).then_some(list)
}

/// Finding a node's parent takes as long as the node is deep, so such a tree is refused before any other work.
fn first_too_deep(root: Node) -> Option<Node> {
    // An `else if` takes two levels.
    const DEEPEST_TREE: u32 = 2000;
    let (mut cursor, mut depth) = (root.walk(), 0);
    while depth <= DEEPEST_TREE {
        if cursor.goto_first_child() {
            depth += 1;
            continue;
        }
        while !cursor.goto_next_sibling() {
            cursor.goto_parent().then_some(())?;
            depth -= 1;
        }
    }
    Some(cursor.node())
}

/// Visits every node, with no recursion.
pub fn walk<'t>(root: Node<'t>, visit: &mut impl FnMut(Node<'t>)) {
    let mut cursor = root.walk();
    loop {
        visit(cursor.node());
        if cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
        }
    }
}

/// The named children, with comments.
pub fn items(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).collect()
}

/// The named children, without comments.
pub fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

pub fn fields<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

pub fn field<'t>(node: Node<'t>, name: &str) -> Result<Node<'t>> {
    node.child_by_field_name(name).map_or_else(|| unsupported(node), Ok)
}

pub fn first_child(node: Node) -> Result<Node> {
    children(node).first().copied().map_or_else(|| unsupported(node), Ok)
}

pub fn child_of_kind<'t>(node: Node<'t>, kind: &str) -> Option<Node<'t>> {
    node.children(&mut node.walk()).find(|child| child.kind() == kind)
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
