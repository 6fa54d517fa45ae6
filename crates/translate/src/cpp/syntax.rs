//! Parses the sources as one text, and helps to walk tree-sitter's tree.

use frazil_diagnostic::{Diagnostic, Diagnostics, Source};
use rustc_hash::FxHashSet;
use tree_sitter::{Node, Parser, Tree};

use super::model::{Error, Result, fail};
use crate::language::extension;

pub struct Text<'a> {
    pub original: String,
    /// Each source with where it starts.
    parts: Vec<(usize, &'a Source)>,
}

impl<'a> Text<'a> {
    /// Headers go first.
    pub fn new(sources: &'a [Source]) -> Self {
        let mut ordered: Vec<_> = sources.iter().collect();
        ordered.sort_by_key(|source| !extension(&source.path).starts_with('h'));
        let mut text = Self { original: String::new(), parts: Vec::new() };
        for source in ordered {
            text.parts.push((text.original.len(), source));
            source.text.split_inclusive('\n').for_each(|line| match constant_macro(line) {
                Some(declaration) => text.original.push_str(&declaration),
                None => text.original.push_str(line),
            });
        }
        text
    }

    pub fn diagnostic(&self, error: Error) -> Diagnostic {
        let (start, source) =
            self.parts.iter().rfind(|(start, _)| *start <= error.span.start).expect("one starts at 0");
        source.error(error.span.start - start..error.span.end - start, error.message, error.help)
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
        let mut errors = Diagnostics::default();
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
        errors.or_value(tree)
    }
}

/// `#define N 100` as a declaration of the same length. Other macros depend on where they are expanded.
fn constant_macro(line: &str) -> Option<String> {
    let (name, rest) = line.strip_prefix("#define ")?.split_once([' ', '\t'])?;
    let end = [rest.find("//"), rest.find("/*")].into_iter().flatten().min().unwrap_or(rest.len());
    let value = rest[..end].trim();
    let is_number = value.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit())
        && !value.contains([' ', '*', '/']);
    let is_enclosed = value.starts_with('(') && value.find(')') == Some(value.len() - 1);
    let (value, after) = rest.split_at(rest[..end].trim_end().len());
    ((is_number || is_enclosed) && !name.contains('(')).then(|| format!("auto   {name}={value};{after}"))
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
