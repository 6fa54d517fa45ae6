//! Parsed Python with its comments, and the problems that are found in it.

use frazil_diagnostic::{Diagnostics, Source};
use frazil_tree::{DEEPEST_NESTING, Unparsable};
use ruff_python_ast::token::TokenKind;
use ruff_python_ast::{ModModule, Stmt};
use ruff_text_size::{Ranged, TextRange, TextSize};

/// Why something cannot be done, and the way forward.
#[derive(Clone, Debug)]
pub struct Problem {
    pub range: TextRange,
    pub message: String,
    pub help: String,
}

impl Problem {
    pub fn new(at: impl Ranged, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { range: at.range(), message: message.into(), help: help.into() }
    }
}

pub struct Module {
    pub text: String,
    syntax: ModModule,
    pub comments: Vec<TextRange>,
}

impl Module {
    pub fn parse(text: String) -> Result<Self, Problem> {
        let parsed = frazil_tree::parse(&text).map_err(|failure| match failure {
            Unparsable::Syntax(error) => {
                Problem::new(error.location, error.error.to_string(), "mend the Python syntax")
            }
            Unparsable::TooDeep(range) => {
                Problem::new(range, format!("this is nested more than {DEEPEST_NESTING} deep"), "split it up")
            }
        })?;
        let comments = parsed.tokens().iter().filter(|token| token.kind() == TokenKind::Comment);
        Ok(Self { comments: comments.map(Ranged::range).collect(), syntax: parsed.into_syntax(), text })
    }

    pub fn body(&self) -> &[Stmt] {
        &self.syntax.body
    }

    pub fn slice(&self, at: impl Ranged) -> &str {
        &self.text[at.range()]
    }

    /// A comment's text, without the `#` and the space after it.
    pub fn comment(&self, index: usize) -> &str {
        let text = self.text[self.comments[index]][1..].trim_end();
        text.strip_prefix(' ').unwrap_or(text)
    }

    /// The index of the first comment at or after a position.
    pub fn comment_from(&self, position: TextSize) -> usize {
        self.comments.partition_point(|comment| comment.start() < position)
    }

    pub fn line_start(&self, position: TextSize) -> TextSize {
        let start = self.text[..position.to_usize()].rfind('\n').map_or(0, |newline| newline + 1);
        TextSize::new(start as u32)
    }

    /// The position of the newline that ends a line, or else the end of the text.
    pub fn line_end(&self, position: TextSize) -> TextSize {
        let rest = &self.text[position.to_usize()..];
        position + TextSize::new(rest.find('\n').unwrap_or(rest.len()) as u32)
    }

    /// What stands before a position on its line.
    pub fn margin(&self, position: TextSize) -> &str {
        &self.text[TextRange::new(self.line_start(position), position)]
    }

    pub fn starts_line(&self, position: TextSize) -> bool {
        self.margin(position).trim().is_empty()
    }

    pub fn follows_blank_line(&self, position: TextSize) -> bool {
        let before = self.text[..position.to_usize()].trim_end_matches([' ', '\t']);
        before.strip_suffix('\n').is_some_and(|before| before.trim_end_matches([' ', '\t']).ends_with('\n'))
    }

    /// The comment at the end of the line that holds a position.
    pub fn comment_after(&self, position: TextSize) -> Option<usize> {
        let index = self.comment_from(position);
        (self.comments.get(index)?.start() < self.line_end(position)).then_some(index)
    }
}

/// Places problems in the sources, whose texts were joined in this order.
pub fn locate(sources: &[Source], problems: Vec<Problem>) -> Diagnostics {
    let mut errors = Diagnostics::default();
    for problem in problems {
        let (mut start, mut rest) = (problem.range.start().to_usize(), sources);
        while rest.len() > 1 && start >= rest[0].text.len() {
            start -= rest[0].text.len();
            rest = &rest[1..];
        }
        errors.push(rest[0].error(
            start..start + problem.range.len().to_usize(),
            problem.message,
            problem.help,
        ));
    }
    errors.or_value(()).err().unwrap_or_default()
}
