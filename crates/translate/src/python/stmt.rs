//! Statements. Until `structure` has run, they include labels and jumps.

use std::fmt::Display;
use std::rc::Rc;

use super::Py;

/// Unique in its function. It is also the name of the flag that stands in for a jump, if one must.
pub type Label = Rc<str>;

#[derive(Clone, Debug)]
pub enum Stmt {
    /// An expression, or any simple statement that is not listed below.
    Line(String),
    /// The target with its operator, as in `x +=`, and the value.
    Assign(String, Py),
    /// A `return`, a `raise` or an exit: control does not go on.
    Leave(String),
    /// A whole line, with its `#`.
    Comment(String),
    /// A comment for the end of the next line.
    Remark(String),
    Blank,
    If(Py, Vec<Stmt>, Vec<Stmt>),
    Loop {
        head: Head,
        body: Vec<Stmt>,
        orelse: Vec<Stmt>,
    },
    /// A `def`, `class`, `try` or `except` line without its colon, and a body that no jump leaves.
    Suite(String, Vec<Stmt>),
    Break,
    Continue,
    Label(Label),
    Goto(Label),
}

#[derive(Clone, Debug)]
pub enum Head {
    For(String, Py),
    While(Py),
    Forever,
}

impl Stmt {
    pub fn assign(target: impl Display, value: Py) -> Self {
        Self::Assign(format!("{target} ="), value)
    }

    pub fn repeat(head: Head, body: Vec<Stmt>) -> Self {
        Self::Loop { head, body, orelse: Vec::new() }
    }

    /// A comment's text as a remark.
    pub fn remark(text: &str) -> Self {
        Self::Remark(comment_line(text.trim()))
    }

    /// An OpenMP or OpenACC directive, from `omp` or `acc` on.
    pub fn directive(text: &str) -> Self {
        Self::Comment(format!("# {text}"))
    }

    pub fn is_code(&self) -> bool {
        !matches!(self, Self::Comment(_) | Self::Remark(_) | Self::Blank | Self::Label(_))
    }

    /// The blocks that a jump can leave.
    pub(super) fn blocks(&self) -> impl Iterator<Item = &Vec<Stmt>> {
        match self {
            Self::If(_, body, orelse) | Self::Loop { body, orelse, .. } => Some([body, orelse]),
            _ => None,
        }
        .into_iter()
        .flatten()
    }

    pub(super) fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Vec<Stmt>> {
        match self {
            Self::If(_, body, orelse) | Self::Loop { body, orelse, .. } => Some([body, orelse]),
            _ => None,
        }
        .into_iter()
        .flatten()
    }

    /// Whether control may reach the end of the block.
    pub fn falls_through(block: &[Stmt]) -> bool {
        match block.iter().rfind(|stmt| stmt.is_code() || matches!(stmt, Self::Label(_))) {
            Some(Self::Leave(_) | Self::Break | Self::Continue | Self::Goto(_)) => false,
            Some(Self::If(_, body, orelse)) => Self::falls_through(body) || Self::falls_through(orelse),
            _ => true,
        }
    }

    /// Whether the body of a loop has a `break` for that loop.
    pub(super) fn breaks(body: &[Stmt]) -> bool {
        body.iter().any(|stmt| match stmt {
            Self::Break => true,
            Self::Loop { orelse, .. } => Self::breaks(orelse),
            _ => stmt.blocks().any(|block| Self::breaks(block)),
        })
    }
}

/// Consecutive comment lines, without their markers, as comments that keep their relative indentation.
/// Empty lines at the start become a blank line.
pub fn comment_block(lines: &[&str]) -> Vec<Stmt> {
    let has_text = |line: &&str| !line.trim().is_empty();
    let (Some(first), Some(last)) = (lines.iter().position(has_text), lines.iter().rposition(has_text))
    else {
        return vec![Stmt::Blank];
    };
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let margin = lines.iter().copied().filter(has_text).map(indent).min().unwrap_or(0);
    let comments = lines[first..=last].iter().map(|line| line.get(margin..).unwrap_or("").trim_end());
    (first > 0)
        .then_some(Stmt::Blank)
        .into_iter()
        .chain(comments.map(comment_line).map(Stmt::Comment))
        .collect()
}

fn comment_line(text: &str) -> String {
    let text = text.replace(|c: char| c.is_control() && c != '\t', " ");
    // Prose must not turn into a directive or a type comment.
    let looks_active = ["omp ", "acc ", "type:"].iter().any(|start| text.trim_start().starts_with(start));
    format!("{} {text}", if looks_active { "##" } else { "#" }).trim_end().to_owned()
}
