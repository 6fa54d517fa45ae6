//! Comments, and OpenMP and OpenACC directives in the spelling that Python shares with C++.

use super::Lowering;
use crate::fortran::tree::Comment;
use crate::python::{Stmt, comment_block};

const OPERATORS: [(&str, &str); 5] =
    [(".and.", "&&"), (".or.", "||"), ("iand", "&"), ("ior", "|"), ("ieor", "^")];

impl Lowering<'_> {
    pub(super) fn comments(&self, comments: &[Comment]) -> Vec<Stmt> {
        let mut block = Vec::new();
        for run in comments.chunk_by(|a, b| matches!((a, b), (Comment::Line(_), Comment::Line(_)))) {
            match &run[0] {
                Comment::Blank => block.push(Stmt::Blank),
                Comment::Remark(text) => block.push(Stmt::remark(text)),
                Comment::Directive(text) => block.extend(self.directive(text)),
                Comment::Line(_) => {
                    let lines = run
                        .iter()
                        .filter_map(|it| if let Comment::Line(text) = it { Some(&**text) } else { None });
                    block.extend(comment_block(&lines.collect::<Vec<_>>()));
                }
            }
        }
        block
    }

    /// The end of a loop's directive says nothing, and is dropped.
    fn directive(&self, text: &str) -> Option<Stmt> {
        let (head, clauses) = text.split_at(text.find('(').unwrap_or(text.len()));
        let head = head
            .replace("paralleldo", "parallel do")
            .replace(" enddo", " end do")
            .replace("endparallel", "end parallel");
        let words: Vec<_> =
            head.split_whitespace().map(|word| if word == "do" { "for" } else { word }).collect();
        if words.get(1) == Some(&"end")
            && words.iter().any(|word| ["for", "loop", "simd", "atomic"].contains(word))
        {
            return None;
        }
        let mut text = words.join(" ");
        let mut depth = 0;
        for piece in clauses.split_inclusive(|c: char| !c.is_alphanumeric() && !"_.".contains(c)) {
            let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric() && !"_.".contains(c));
            let operator = OPERATORS.iter().find(|(fortran, _)| *fortran == word).map(|(_, common)| *common);
            let renamed = operator.or_else(|| self.local_name(word)).filter(|_| depth > 0);
            text.extend([renamed.unwrap_or(word), &piece[word.len()..]]);
            depth += i32::from(piece.ends_with('(')) - i32::from(piece.ends_with(')'));
        }
        Some(Stmt::directive(&text))
    }

    fn local_name(&self, fortran_name: &str) -> Option<&str> {
        let mut locals = self.program.routines[self.frame.unit?].locals.iter();
        locals.find(|&&id| self.program.symbols[id].name == fortran_name).map(|&id| &*self.names[id])
    }
}
