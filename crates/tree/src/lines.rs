//! From byte offsets to lines and columns.

use ruff_text_size::TextSize;

/// Lines count from 1, and columns in UTF-8 bytes from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

pub struct LineIndex {
    starts: Vec<u32>,
}

impl LineIndex {
    pub fn new(text: &str) -> LineIndex {
        let after_newlines = text.match_indices('\n').map(|(offset, _)| offset as u32 + 1);
        LineIndex { starts: [0].into_iter().chain(after_newlines).collect() }
    }

    pub fn position(&self, offset: TextSize) -> Position {
        let offset = offset.to_u32();
        let line = self.starts.partition_point(|&start| start <= offset);
        Position { line: line as u32, column: offset - self.starts[line - 1] }
    }
}
