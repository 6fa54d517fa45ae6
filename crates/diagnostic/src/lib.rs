//! Errors that point into a source file, and say what to do about it.
//!
//! Invariant: nothing here reads a file or knows a language.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

/// The text of a file, with the name that errors show for it.
#[derive(Clone, Debug)]
pub struct Source {
    pub path: String,
    pub text: String,
}

impl Source {
    /// Drops a byte order mark, and ends every line with `\n`.
    pub fn new(path: impl Into<String>, text: &str) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let mut text = if text.contains('\r') {
            text.replace("\r\n", "\n").replace('\r', "\n")
        } else {
            text.to_owned()
        };
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        Self { path: path.into(), text }
    }

    /// An error at a range of bytes. Only the first line of the range is shown.
    pub fn error(
        &self,
        span: Range<usize>,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Diagnostic {
        let start = self.text.floor_char_boundary(span.start.min(self.text.trim_end().len()));
        let line_start = self.text[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let line_end = self.text[start..].find('\n').map_or(self.text.len(), |length| start + length);
        let end = self.text.ceil_char_boundary(span.end.clamp(start, line_end));
        let place = Place {
            path: self.path.clone(),
            line: 1 + self.text[..start].matches('\n').count(),
            excerpt: self.text[line_start..line_end].to_owned(),
            span: start - line_start..end - line_start,
        };
        Diagnostic { message: message.into(), help: help.into(), place: Some(Box::new(place)) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub path: String,
    /// Counted from 1.
    pub line: usize,
    /// The text of that line.
    pub excerpt: String,
    /// The bytes of the excerpt that are at fault.
    pub span: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub message: String,
    /// The way forward. It may be empty.
    pub help: String,
    pub place: Option<Box<Place>>,
}

impl Diagnostic {
    /// An error that concerns no line, such as a missing file or a bad option.
    pub fn general(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { message: message.into(), help: help.into(), place: None }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut group = Group::with_title(Level::ERROR.primary_title(&self.message));
        if let Some(place) = &self.place {
            let snippet = Snippet::source(&place.excerpt).line_start(place.line).path(&place.path);
            group = group.element(snippet.annotation(AnnotationKind::Primary.span(place.span.clone())));
        }
        if !self.help.is_empty() {
            group = group.element(Level::HELP.message(&self.help));
        }
        formatter.write_str(&Renderer::plain().render(&[group]))
    }
}

/// Every error of one run.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics(pub Vec<Diagnostic>);

impl Diagnostics {
    /// Adds an error, unless it is there already.
    pub fn push(&mut self, diagnostic: Diagnostic) {
        if !self.0.contains(&diagnostic) {
            self.0.push(diagnostic);
        }
    }

    /// The value if there was no error, or else the errors in the order of their files and lines.
    pub fn or_value<T>(mut self, value: T) -> Result<T, Self> {
        if self.0.is_empty() {
            return Ok(value);
        }
        self.0.sort_by_cached_key(|error| error.place.as_ref().map(|place| (place.path.clone(), place.line)));
        Err(self)
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let rendered: Vec<_> = self.0.iter().map(Diagnostic::to_string).collect();
        formatter.write_str(&rendered.join("\n\n"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_shows_its_file_line_excerpt_and_way_forward() {
        let source = Source::new("a.f", "\u{feff}x = 1\r\ny = é + z\r\n");
        let text = source.error(10..12, "`é` is unknown", "declare it").to_string();
        for part in ["error: `é` is unknown", "a.f:2:5", "y = é + z", "help: declare it"] {
            assert!(text.contains(part), "{text}");
        }
    }

    #[test]
    fn a_span_past_the_end_points_at_the_last_line() {
        let error = Source::new("a.f", "x = 1\n").error(90..99, "unfinished", "");
        assert_eq!(error.place.unwrap().line, 1);
    }
}
