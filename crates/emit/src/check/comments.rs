//! Carries comments, docstrings, blank lines and directives over to the typed form.

use ruff_text_size::TextSize;

use super::declarations::docstring;
use super::*;
use crate::directives;

pub fn docstring_lines(text: &str) -> Vec<String> {
    let margin = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let common = text.lines().skip(1).filter(|line| !line.trim().is_empty()).map(margin).min().unwrap_or(0);
    text.trim().lines().map(|line| line[margin(line).min(common)..].trim_end().to_owned()).collect()
}

impl<'a> Checker<'a> {
    /// Pairs each statement with the text that belongs to it: the comments above, and those inside and beside.
    pub(super) fn extents(
        &self,
        body: &'a [ast::Stmt],
        start: Option<TextSize>,
    ) -> Vec<(&'a ast::Stmt, TextRange)> {
        let mut start = start.unwrap_or_else(|| self.header_end());
        let extent = |statement: &'a ast::Stmt| {
            let end = self.end_with_comments(statement, 1);
            (statement, TextRange::new(std::mem::replace(&mut start, end).min(statement.start()), end))
        };
        body.iter().map(extent).collect()
    }

    /// The end of the comments after a statement that are indented at least `deeper` more than it is.
    pub(super) fn end_with_comments(&self, statement: &ast::Stmt, deeper: usize) -> TextSize {
        let source = self.source();
        let margin = source.margin(statement.start()).len() + deeper;
        let mut end = source.line_end(statement.end());
        for comment in &source.comments[source.comment_from(end)..] {
            let is_next = source.text[TextRange::new(end, comment.start())].trim().is_empty();
            if !is_next || source.margin(comment.start()).len() < margin {
                break;
            }
            end = comment.end();
        }
        end
    }

    /// The header is the docstring and the comments above it, or above the first blank line or import.
    pub(super) fn header_end(&self) -> TextSize {
        let source = self.source();
        match source.body().first() {
            Some(first) if docstring(first).is_some() => first.end(),
            Some(first @ (ast::Stmt::Import(_) | ast::Stmt::ImportFrom(_))) => first.start(),
            Some(first) => {
                TextSize::new(source.text[..first.start().to_usize()].rfind("\n\n").unwrap_or(0) as u32)
            }
            None => TextSize::new(0),
        }
    }

    /// The comments in a range that have no place yet. Type comments have become declarations.
    pub(super) fn take_comments(&mut self, range: TextRange) -> Vec<String> {
        let module = self.module;
        let mut comments = Vec::new();
        for index in module.comment_from(range.start())..module.comment_from(range.end()) {
            let is_shebang = index == 0 && module.text.starts_with("#!");
            if !std::mem::replace(&mut self.placed_comments[index], true)
                && !is_shebang
                && self.type_comment(index).is_none()
            {
                comments.push(module.comment(index).to_owned());
            }
        }
        comments
    }

    /// Puts out the comments that stand before a position.
    pub(super) fn comments_before(&mut self, position: TextSize) {
        let source = self.source();
        while let Some(comment) =
            source.comments.get(self.frame.next_comment).filter(|it| it.start() < position)
        {
            let index = self.frame.next_comment;
            self.frame.next_comment += 1;
            if !self.frame.is_support {
                self.placed_comments[index] = true;
            }
            let text = source.comment(index);
            self.blank_line_before(comment.start());
            match directives::recognize(text).filter(|_| source.starts_line(comment.start())) {
                Some(directive) if directives::governs_loop(directive) && directives::is_end(directive) => {}
                Some(directive) if directives::governs_loop(directive) => {
                    self.frame.directives.push(directive.into())
                }
                Some(directive) => self.emit(StmtKind::Directive(directive.into(), Vec::new())),
                None if self.type_comment(index).is_some() => {}
                None if source.starts_line(comment.start()) => self.emit(StmtKind::Comment(text.into())),
                None => self.emit(StmtKind::Remark(text.into())),
            }
        }
    }

    pub(super) fn blank_line_before(&mut self, position: TextSize) {
        if self.source().follows_blank_line(position) && !self.frame.out.is_empty() {
            self.emit(StmtKind::Blank);
        }
    }

    pub(super) fn place_outer_comments(&mut self) {
        self.program.header = self.take_comments(TextRange::up_to(self.header_end()));
        self.program
            .header
            .extend(self.module.body().first().and_then(docstring).into_iter().flat_map(docstring_lines));
        for class in 0..self.classes.len() {
            let Some(node) = self.classes[class].node else { continue };
            let mut comments =
                self.take_comments(TextRange::new(self.classes[class].extent.start(), node.name.start()));
            comments.extend(docstring(&node.body[0]).into_iter().flat_map(docstring_lines));
            comments.extend(self.take_comments(self.classes[class].extent));
            self.program.classes[class].comments = comments;
        }
        self.program.footer = self.take_comments(self.definitions[0].extent);
    }
}

/// Gives each directive that opens a region its statements: those up to its `end`, or else the next one.
pub fn nest_regions(block: Block) -> Block {
    fn directive(statement: &Stmt) -> Option<&str> {
        if let StmtKind::Directive(text, _) = &statement.kind { Some(text) } else { None }
    }
    if block.iter().all(|statement| directive(statement).is_none()) {
        return block;
    }
    // Going backward, inner regions are complete by the time that an outer one is met.
    let mut reversed: Block = Vec::new();
    for mut statement in block.into_iter().rev() {
        if let StmtKind::Directive(text, body) = &mut statement.kind {
            let is_section = directives::construct(text).last() == Some(&"section");
            let closes = |other: &Stmt| {
                directive(other).is_some_and(|other| {
                    let words = directives::construct(other);
                    words.get(1) == Some(&"end") && words[2..] == directives::construct(text)[1..]
                        || is_section && words.last().is_some_and(|word| word.starts_with("section"))
                })
            };
            if directives::opens_region(text) || is_section {
                let end = reversed.iter().rposition(closes);
                let next = reversed.iter().rfind(|it| !it.is_note()).map(|it| it.range);
                let after_next = reversed.iter().position(|it| Some(it.range) == next && !it.is_note());
                let first = end.map(|end| end + 1).or(after_next).unwrap_or(reversed.len());
                *body = reversed.drain(first..).rev().collect();
                reversed.truncate(end.filter(|_| !is_section).unwrap_or(first));
            }
        }
        reversed.push(statement);
    }
    reversed.retain(|statement| !directive(statement).is_some_and(directives::is_end));
    reversed.into_iter().rev().collect()
}
