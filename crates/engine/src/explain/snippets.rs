//! Draws messages on source lines.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use super::history::Line;
use crate::findings::Location;
use crate::program::Module;
use crate::settings::environment;

/// One titled message, with its marks in any number of files.
pub struct Message {
    pub level: Level<'static>,
    pub title: String,
    files: Vec<File>,
    pub footers: Vec<(Level<'static>, String)>,
}

struct File {
    path: Arc<str>,
    text: Arc<str>,
    /// By byte range.
    marks: BTreeMap<(usize, usize), Vec<String>>,
}

impl Message {
    pub fn new(level: Level<'static>, title: String) -> Self {
        Self { level, title, files: Vec::new(), footers: Vec::new() }
    }

    pub fn mark_line(&mut self, module: &Module, line: u32, label: String) {
        self.mark_whole_line(&module.path, || module.text.as_str().into(), line, label);
    }

    pub fn mark_whole_line(
        &mut self,
        path: &Arc<str>,
        text: impl FnOnce() -> Arc<str>,
        line: u32,
        label: String,
    ) {
        let file = self.file(path, text);
        let Some(range) = line_range(&file.text, line) else { return };
        let code = &file.text[range.clone()];
        let indentation = code.len() - code.trim_start().len();
        file.mark(range.start + indentation..range.end, label);
    }

    /// Marks the operation, as far as its first line goes. One in frazil's library has no line to show.
    pub fn mark(&mut self, at: &Location, label: String) {
        if at.source.is_library {
            return self
                .note(format!("in the built-in `{}`: {label}", at.source.function.name.trim_matches('_')));
        }
        let (span, file) = (at.span(), self.file(&at.source.path, || at.source.text()));
        let Some(line) = line_range(&file.text, span.line) else { return };
        let end = if span.end_line == span.line {
            line.end.min(line.start + span.end_column as usize)
        } else {
            line.end
        };
        file.mark(end.min(line.start + span.column as usize)..end, label);
    }

    pub fn note(&mut self, text: String) {
        self.add_footer(Level::NOTE, text);
    }

    pub fn help(&mut self, text: &str) {
        self.add_footer(Level::HELP, text.to_owned());
    }

    fn add_footer(&mut self, level: Level<'static>, text: String) {
        if self.footers.iter().all(|(_, known)| *known != text) {
            self.footers.push((level, text));
        }
    }

    fn file(&mut self, path: &Arc<str>, text: impl FnOnce() -> Arc<str>) -> &mut File {
        let index = self.files.iter().position(|file| file.path == *path).unwrap_or_else(|| {
            self.files.push(File { path: path.clone(), text: text(), marks: BTreeMap::new() });
            self.files.len() - 1
        });
        &mut self.files[index]
    }

    pub fn labels(&self) -> impl Iterator<Item = (Line, &str)> {
        self.files.iter().flat_map(|file| {
            file.marks.iter().flat_map(|(&(start, _), labels)| {
                let line = (file.path.clone(), file.text[..start].matches('\n').count() as u32 + 1);
                labels.iter().map(move |label| (line.clone(), label.as_str()))
            })
        })
    }

    pub fn render(&self, renderer: &Renderer) -> String {
        let snippets = self.files.iter().map(|file| {
            let path = Path::new(&*file.path);
            let path = path.strip_prefix(&environment().working_folder).unwrap_or(path).to_string_lossy();
            let marks = file.marks.iter().map(|(&(start, end), labels)| {
                AnnotationKind::Primary.span(start..end).label(labels.join("; "))
            });
            Snippet::source(&*file.text).path(path).annotations(marks)
        });
        let footers = self.footers.iter().map(|(level, text)| level.clone().message(text));
        renderer.render(&[self.level.clone().primary_title(&self.title).elements(snippets).elements(footers)])
    }
}

impl File {
    fn mark(&mut self, range: Range<usize>, label: String) {
        if self.text.get(range.clone()).is_some() {
            let labels = self.marks.entry((range.start, range.end)).or_default();
            if !labels.contains(&label) {
                labels.push(label);
            }
        }
    }
}

fn line_range(text: &str, line: u32) -> Option<Range<usize>> {
    let mut lines = text.split_inclusive('\n');
    let start = lines.by_ref().take(line.checked_sub(1)? as usize).map(str::len).sum::<usize>();
    Some(start..start + lines.next()?.trim_end().len())
}
