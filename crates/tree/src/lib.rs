//! Parses Python and resolves its scopes.
//!
//! Invariant: nothing here reads a file or calls CPython.

mod collect;
mod directives;
mod lines;
mod parse;
mod scopes;

use std::fmt;

use ruff_python_ast::{ModModule, Stmt};
use ruff_text_size::{Ranged, TextRange};

pub use directives::Directives;
pub use lines::{LineIndex, Position};
pub use parse::{DEEPEST_NESTING, Unparsable, parse};
pub use scopes::{Scope, ScopeId, ScopeKind, Scopes};

/// A parsed module.
pub struct Tree {
    /// The source, with `\n` for every line ending, as CPython's tokenizer sees it.
    pub text: String,
    pub module: ModModule,
    pub lines: LineIndex,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    pub message: String,
    pub position: Position,
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.position.line, self.message)
    }
}

impl std::error::Error for ParseError {}

impl Tree {
    pub fn parse(source: &str) -> Result<Tree, ParseError> {
        let text = source.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let lines = LineIndex::new(&text);
        let (message, start) = match parse(&text) {
            Ok(parsed) => return Ok(Tree { module: parsed.into_syntax(), text, lines }),
            Err(Unparsable::Syntax(error)) => (error.error.to_string(), error.start()),
            Err(Unparsable::TooDeep(range)) => ("this is nested too deeply".into(), range.start()),
        };
        Err(ParseError { message, position: lines.position(start) })
    }

    pub fn slice(&self, range: TextRange) -> &str {
        &self.text[range]
    }

    /// Whether the module has `from __future__ import annotations`.
    pub fn postpones_annotations(&self) -> bool {
        self.module.body.iter().filter_map(Stmt::as_import_from_stmt).any(|import| {
            import.module.as_ref().is_some_and(|module| module.as_str() == "__future__")
                && import.names.iter().any(|alias| alias.name.as_str() == "annotations")
        })
    }
}
