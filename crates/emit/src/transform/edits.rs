//! Changes to source text.

use ruff_python_ast::{Expr, Stmt};
use ruff_text_size::{Ranged, TextRange, TextSize};

use crate::source::Module;

/// A range, and the text that takes its place.
pub type Edit = (TextRange, String);

pub fn whole(module: &Module) -> TextRange {
    TextRange::up_to(TextSize::of(&module.text))
}

/// The text of a range, with the edits made. An edit inside an earlier one is dropped.
pub fn apply(module: &Module, range: TextRange, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(at, _)| (at.start(), !at.is_empty(), std::cmp::Reverse(at.end())));
    let (mut text, mut position) = (String::new(), range.start());
    for (at, replacement) in edits {
        if at.start() >= position && at.end() <= range.end() {
            text += module.slice(TextRange::new(position, at.start()));
            text += &replacement;
            position = at.end();
        }
    }
    text + module.slice(TextRange::new(position, range.end()))
}

/// Moves lines from one margin to another.
pub fn reindent(text: &str, from: &str, to: &str) -> String {
    let moved = |line: &str| match line.trim().is_empty() {
        true => "\n".to_owned(),
        false => format!("{to}{}\n", line.strip_prefix(from).unwrap_or(line.trim_start())),
    };
    text.lines().map(moved).collect()
}

/// Whether a string in a block spans lines, so that indenting it would change it.
pub fn has_long_string(module: &Module, body: &[Stmt]) -> bool {
    super::any_expression(body, &|expr| {
        let text = module.slice(expr);
        matches!(expr, Expr::StringLiteral(_) | Expr::FString(_))
            && text.contains('\n')
            && (text.contains("\"\"\"") || text.contains("'''"))
    })
}

/// The whole lines of a block with the comments above its statements, and its margin.
///
/// For a block on the line of its header, this is just its text.
pub fn block_lines<'m>(module: &'m Module, body: &[Stmt]) -> (TextRange, &'m str) {
    let (first, end) = (body[0].start(), module.line_end(body[body.len() - 1].end()));
    if !module.starts_line(first) {
        return (TextRange::new(first, end), "");
    }
    (TextRange::new(comments_above(module, first), end), module.margin(first))
}

/// The start of the lines of comments right above a position, or else of its own line.
pub fn comments_above(module: &Module, position: TextSize) -> TextSize {
    let mut start = module.line_start(position);
    for comment in module.comments[..module.comment_from(start)].iter().rev() {
        if !module.starts_line(comment.start())
            || !module.slice(TextRange::new(comment.end(), start)).trim().is_empty()
        {
            break;
        }
        start = module.line_start(comment.start());
    }
    start
}

/// An expression's text for use at a range, in parentheses unless its neighbours make them needless.
pub fn fitted(module: &Module, at: TextRange, text: &str, is_sum: bool) -> String {
    let before = module.text[..at.start().to_usize()].trim_end_matches(' ');
    let after = module.text[at.end().to_usize()..].trim_start_matches(' ');
    let is_assigned =
        before.ends_with('=') && !["==", "<=", ">=", "!="].iter().any(|operator| before.ends_with(operator));
    let is_free = (is_assigned || before.ends_with(['[', '(', ',', ':']) || before.ends_with("return"))
        && (after.starts_with([']', ')', ',', ':', '\n', '#']) || is_sum && after.starts_with(['+', '-']));
    if is_free { text.into() } else { format!("({text})") }
}

/// Whether an expression needs no parentheses anywhere.
pub fn is_atom(expr: &Expr) -> bool {
    expr.is_literal_expr()
        || matches!(
            expr,
            Expr::Name(_) | Expr::Call(_) | Expr::Subscript(_) | Expr::Attribute(_) | Expr::List(_)
        )
}

pub fn operand(module: &Module, expr: &Expr) -> String {
    if is_atom(expr) { module.slice(expr).into() } else { format!("({})", module.slice(expr)) }
}

/// `text + amount`
pub fn plus(text: &str, amount: i64) -> String {
    match (text.parse::<i64>(), amount) {
        (Ok(value), _) => (value + amount).to_string(),
        (_, 0) => text.into(),
        (_, ..0) => format!("{text} - {}", -amount),
        _ => format!("{text} + {amount}"),
    }
}
