//! Joins the lines of fixed or free form into statements.
//!
//! Blanks are dropped and letters lowered outside strings, so one parser serves both forms.

use std::path::Path;

use frazil_diagnostic::Source;

use super::tree::{Comment, Errors, Span};
use crate::language::extension;

/// The last column of a statement in fixed form. Sequence numbers lie beyond it.
pub const LAST_COLUMN: usize = 72;
const DEEPEST_INCLUDE: usize = 16;

#[derive(Default)]
pub struct Line {
    /// The comments before the statement and beside it.
    pub comments: Vec<Comment>,
    pub label: Option<u32>,
    /// Empty for the comments at the end of a file.
    pub text: Vec<u8>,
    /// Where each byte of the text is in its file.
    pub offsets: Vec<u32>,
    /// In free form, the positions in the text that had a blank before them.
    pub gaps: Vec<usize>,
    pub file: u32,
}

impl Line {
    pub fn span(&self, start: usize, end: usize) -> Span {
        let offset = |at: usize| self.offsets.get(at).or(self.offsets.last()).copied().unwrap_or(0);
        Span { file: self.file, start: offset(start), end: offset(end.max(start + 1) - 1) + 1 }
    }
}

/// The statements of a file. Files that it includes are added to `sources`.
pub fn read(sources: &mut Vec<Source>, file: usize, errors: &mut Errors) -> Vec<Line> {
    let is_fixed = is_fixed_form(&sources[file]);
    read_form(sources, file, is_fixed, 0, errors)
}

fn read_form(
    sources: &mut Vec<Source>,
    file: usize,
    is_fixed: bool,
    depth: usize,
    errors: &mut Errors,
) -> Vec<Line> {
    let mut lines = Vec::new();
    for mut line in join(&sources[file], file, is_fixed, errors) {
        let Some([b'\'' | b'"', name @ .., b'\'' | b'"']) = line.text.strip_prefix(b"include") else {
            lines.push(line);
            continue;
        };
        let path = Path::new(&sources[file].path).with_file_name("").join(&*String::from_utf8_lossy(name));
        let span = line.span(0, line.text.len());
        line.text.clear();
        lines.push(line);
        match crate::command::read_sources(&[path]) {
            Ok(_) if depth == DEEPEST_INCLUDE => {
                errors.add(span, "this file includes itself", "remove the line")
            }
            Ok(included) => {
                sources.extend(included);
                lines.extend(read_form(sources, sources.len() - 1, is_fixed, depth + 1, errors));
            }
            Err(reason) => errors.add(span, &reason.0[0].message, "put it beside the file that includes it"),
        }
    }
    lines
}

/// The statements of one text, its `include` lines among them.
pub fn join(source: &Source, file: usize, is_fixed: bool, errors: &mut Errors) -> Vec<Line> {
    let mut joiner = Joiner { file: file as u32, is_fixed, ..Joiner::default() };
    let mut offset = 0;
    for text in source.text.split_terminator('\n') {
        joiner.physical_line(text, offset, errors);
        offset += text.len() + 1;
    }
    joiner.end_statement();
    joiner.lines.push(Line { comments: joiner.waiting, file: file as u32, ..Line::default() });
    joiner.lines
}

/// The extension tells, unless the text cannot be in that form.
pub fn is_fixed_form(source: &Source) -> bool {
    if matches!(&*extension(&source.path), "f90" | "f95" | "f03" | "f08" | "f18") {
        return false;
    }
    let is_free = |line: &str| {
        let code = line.split('!').next().unwrap_or("");
        let field = code.split('\t').next().unwrap_or("").chars().take(5).collect::<String>();
        !line.starts_with(['c', 'C', '*', 'd', 'D', '#'])
            && (field.contains(char::is_alphabetic)
                || code.len() > 6
                    && code.len() <= LAST_COLUMN
                    && code.trim_end().ends_with(" &")
                    && code.trim().len() > 1)
    };
    !source.text.lines().any(is_free)
}

#[derive(Default)]
struct Joiner {
    file: u32,
    is_fixed: bool,
    lines: Vec<Line>,
    current: Line,
    /// Comments that belong to the next statement, unless this one turns out to go on.
    waiting: Vec<Comment>,
    quote: Option<u8>,
    /// How much of a Hollerith constant in a format is still to come.
    hollerith: usize,
    is_continued: bool,
}

impl Joiner {
    fn physical_line(&mut self, text: &str, offset: usize, errors: &mut Errors) {
        let trimmed = text.trim_start();
        let indent = text.len() - trimmed.len();
        let span = Span { file: self.file, start: offset as u32, end: (offset + text.len()) as u32 };
        if trimmed.is_empty() {
            self.waiting.push(Comment::Blank);
        } else if self.is_fixed && text.starts_with(['c', 'C', '*', 'd', 'D'])
            || trimmed.starts_with('!') && !(self.is_fixed && indent == 5)
        {
            self.comment(&trimmed[1..]);
        } else if trimmed.starts_with('#') && !(self.is_fixed && indent == 5) {
            // The preprocessor leaves markers such as `# 1 "file"`.
            if !trimmed[1..].trim_start().starts_with(|c: char| c.is_ascii_digit()) {
                let help = "expand the file first, with `gfortran -E -cpp`";
                errors.add(span, "preprocessor lines are not translated", help);
            }
        } else if self.is_fixed {
            self.fixed_line(text, offset, span, errors);
        } else {
            if !self.is_continued {
                self.end_statement();
            }
            self.current.comments.append(&mut self.waiting);
            let start = match trimmed.starts_with('&') && self.is_continued {
                true => indent + 1,
                false => 0,
            };
            self.is_continued = false;
            self.scan(&text[start..], offset + start, usize::MAX);
        }
    }

    fn fixed_line(&mut self, text: &str, offset: usize, span: Span, errors: &mut Errors) {
        let bytes = text.as_bytes();
        let (field, start, is_continuation) = fields(text);
        if !bytes[..field].iter().all(|byte| matches!(byte, b' ' | b'0'..=b'9'))
            || !text.is_char_boundary(start)
        {
            let help = "start statements in column 7, or give a free-form file the extension .f90";
            return errors.add(span, "columns 1 to 5 of fixed form hold only a label", help);
        }
        let width = LAST_COLUMN - 6;
        if !is_continuation {
            if text.chars().take(LAST_COLUMN).all(|c| c == ' ') {
                return self.waiting.push(Comment::Blank);
            }
            self.end_statement();
            self.current.label = text[..field].replace(' ', "").parse().ok();
        }
        self.current.comments.append(&mut self.waiting);
        let rest = &text[start..];
        let end = rest.char_indices().nth(width).map_or(rest.len(), |(at, _)| at);
        if self.scan(rest, offset + start, end) && !is_sequence_field(&rest[end..]) {
            let help = "continue it on the next line, or give a free-form file the extension .f90";
            errors.add(
                Span { start: (offset + start + end) as u32, ..span },
                "code runs past column 72",
                help,
            );
        }
        for _ in rest.chars().count()..width {
            if self.quote.is_some() || self.hollerith > 0 {
                self.character(b' ', offset + text.len());
            }
        }
    }

    /// Takes the code before `end`. Returns whether it got there without meeting a comment.
    fn scan(&mut self, text: &str, offset: usize, end: usize) -> bool {
        for (at, byte) in text.bytes().enumerate().take(end) {
            let is_literal = self.quote.is_some() || self.hollerith > 0;
            match byte {
                b'&' if !self.is_fixed && (!is_literal || text[at + 1..].trim().is_empty()) => {
                    self.is_continued = true;
                }
                b'!' if !is_literal => {
                    let remark = text[at + 1..].trim_start_matches(['<', '!']).trim();
                    self.current
                        .comments
                        .extend((!remark.is_empty()).then(|| Comment::Remark(remark.to_owned())));
                    return false;
                }
                b';' if !is_literal => self.end_statement(),
                b' ' | b'\t' | b'\x0c' if !is_literal => {
                    if !self.is_fixed && !self.is_continued {
                        self.current.gaps.push(self.current.text.len());
                    }
                }
                _ if self.is_continued => {}
                b'0'..=b'9' if !self.is_fixed && self.current.text.is_empty() => {
                    let label = self.current.label.unwrap_or(0);
                    self.current.label =
                        Some(label.saturating_mul(10).saturating_add(u32::from(byte - b'0')));
                }
                _ => self.character(byte, offset + at),
            }
        }
        true
    }

    fn character(&mut self, byte: u8, offset: usize) {
        if self.hollerith > 0 {
            self.hollerith -= 1;
            self.push(byte, offset);
            for _ in 0..usize::from(byte == b'\'') + usize::from(self.hollerith == 0) {
                self.push(b'\'', offset);
            }
        } else if let Some(quote) = self.quote {
            self.quote = (byte != quote).then_some(quote);
            self.push(byte, offset);
        } else if matches!(byte, b'h' | b'H') && self.start_hollerith() {
            self.push(b'\'', offset);
        } else {
            self.quote = matches!(byte, b'\'' | b'"').then_some(byte);
            self.push(byte.to_ascii_lowercase(), offset);
        }
    }

    /// In a format, `5Hhello` is read as `'hello'`.
    fn start_hollerith(&mut self) -> bool {
        let Line { label: Some(_), text, offsets, .. } = &mut self.current else { return false };
        if !text.starts_with(b"format(") {
            return false;
        }
        let digits = text.iter().rposition(|byte| !byte.is_ascii_digit()).map_or(0, |at| at + 1);
        self.hollerith = String::from_utf8_lossy(&text[digits..]).parse().unwrap_or(0);
        if self.hollerith > 0 {
            text.truncate(digits);
            offsets.truncate(digits);
        }
        self.hollerith > 0
    }

    fn push(&mut self, byte: u8, offset: usize) {
        self.current.text.push(byte);
        self.current.offsets.push(offset as u32);
    }

    fn end_statement(&mut self) {
        (self.quote, self.hollerith) = (None, 0);
        if !self.current.text.is_empty() {
            self.lines.push(Line { file: self.file, ..std::mem::take(&mut self.current) });
        }
    }

    /// `text` is what follows the comment's marker.
    fn comment(&mut self, text: &str) {
        let sentinel = text.get(..4).map(str::to_ascii_lowercase);
        let Some(family @ ("omp" | "acc")) = sentinel.as_deref().and_then(|word| word.strip_prefix('$'))
        else {
            return self.waiting.push(Comment::Line(text.strip_prefix('>').unwrap_or(text).to_owned()));
        };
        let rest = text[4..].to_ascii_lowercase();
        let is_marked = self.is_fixed && !rest.starts_with([' ', '0', '\t']);
        let rest = rest.trim().trim_start_matches(|c: char| c == '&' || is_marked && !c.is_alphabetic());
        let (rest, remark) = rest.split_once('!').unwrap_or((rest, ""));
        match self.waiting.last_mut() {
            Some(Comment::Directive(start)) if is_marked || start.ends_with('&') => {
                *start = format!("{} {}", start.trim_end_matches(['&', ' ']), rest.trim());
            }
            _ => self.waiting.push(Comment::Directive(format!("{family} {}", rest.trim()))),
        }
        if !remark.trim().is_empty() {
            self.waiting.insert(self.waiting.len() - 1, Comment::Line(remark.to_owned()));
        }
    }
}

/// Whether what lies past column 72 is a card's number, and not code that a compiler's option let through.
fn is_sequence_field(text: &str) -> bool {
    let text = text.split('!').next().unwrap_or("").trim_end();
    !text.contains(['(', ')', '*', '/', '+', ',', '=', '\''])
}

/// Of a line in fixed form: where its label ends, where its code starts, and whether it is a continuation.
pub fn fields(text: &str) -> (usize, usize, bool) {
    let bytes = text.as_bytes();
    // A tab in the label field leads to column 7, or to column 6 if a digit follows.
    match bytes.iter().take(6).position(|&byte| byte == b'\t') {
        Some(tab) if matches!(bytes.get(tab + 1), Some(b'1'..=b'9')) => (tab, tab + 2, true),
        Some(tab) => (tab, tab + 1, false),
        None => (bytes.len().min(5), bytes.len().min(6), !matches!(bytes.get(5), None | Some(b' ' | b'0'))),
    }
}
