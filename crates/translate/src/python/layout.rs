//! Indents statements, spaces definitions, and breaks long lines.

use super::{Head, Prec, Py, Stmt};

const WIDTH: usize = 100;
const INDENT: usize = 4;

/// What a long expression is broken at, by preference.
const DELIMITERS: [&[&str]; 7] =
    [&[" for "], &[", "], &[" if ", " else "], &[" or "], &[" and "], &[" + ", " - "], &[" * ", " / "]];

#[derive(Default)]
pub struct Page {
    pub text: String,
    /// The same without comments.
    pub code: String,
    /// The code that runs on import: that outside all functions.
    pub module_code: String,
    in_function: bool,
    remarks: Vec<String>,
    blank_lines: usize,
    is_block_start: bool,
}

impl Page {
    pub fn block(&mut self, block: &[Stmt], indent: usize) {
        self.is_block_start = true;
        let around_definition = if indent == 0 { 2 } else { 1 };
        for (index, stmt) in block.iter().enumerate() {
            let follows_comment = index > 0 && matches!(block[index - 1], Stmt::Comment(_) | Stmt::Remark(_));
            let introduced =
                block[index..].iter().find(|next| !matches!(next, Stmt::Comment(_) | Stmt::Remark(_)));
            if !follows_comment && introduced.is_some_and(is_definition) {
                self.blank_lines = around_definition;
            }
            self.statement(stmt, indent);
            if is_definition(stmt) {
                self.blank_lines = around_definition;
            }
        }
        for remark in std::mem::take(&mut self.remarks) {
            self.comment(&remark, indent);
        }
        if indent > 0 && !block.iter().any(Stmt::is_code) {
            self.line("pass", indent);
        }
    }

    fn statement(&mut self, stmt: &Stmt, indent: usize) {
        match stmt {
            Stmt::Line(text) => self.bracketed(text, indent),
            Stmt::Leave(text) => match text.strip_prefix("return ") {
                Some(value) => self.around("return", value, "", indent),
                None => self.bracketed(text, indent),
            },
            Stmt::Assign(target, value) if value.prec == Prec::Atom && target.len() < WIDTH / 2 => {
                self.bracketed(&format!("{target} {value}"), indent);
            }
            Stmt::Assign(target, value) => self.around(target, &value.text, "", indent),
            Stmt::Comment(text) => self.comment(text, indent),
            Stmt::Remark(text) => self.remarks.push(text.clone()),
            Stmt::Blank => self.blank_lines = self.blank_lines.max(1),
            Stmt::If(condition, body, orelse) => self.branches("if", condition, body, orelse, indent),
            Stmt::Loop { head, body, orelse } => {
                match head {
                    Head::For(target, items) => self.bracketed(&format!("for {target} in {items}:"), indent),
                    Head::While(condition) => self.around("while", &condition.text, ":", indent),
                    Head::Forever => self.line("while True:", indent),
                }
                self.block(body, indent + INDENT);
                self.orelse(orelse, indent);
            }
            Stmt::Suite(header, body) => {
                let was_in_function = self.in_function;
                for line in format!("{header}:").lines() {
                    self.in_function |= line.starts_with("def ");
                    self.bracketed(line, indent);
                }
                self.block(body, indent + INDENT);
                self.in_function = was_in_function;
            }
            Stmt::Break => self.line("break", indent),
            Stmt::Continue => self.line("continue", indent),
            Stmt::Label(_) | Stmt::Goto(_) => unreachable!("`structure` removes every jump"),
        }
    }

    fn branches(&mut self, keyword: &str, condition: &Py, body: &[Stmt], orelse: &[Stmt], indent: usize) {
        self.around(keyword, &condition.text, ":", indent);
        self.block(body, indent + INDENT);
        let mut rest = orelse.iter().filter(|stmt| !matches!(stmt, Stmt::Blank | Stmt::Remark(_)));
        if let (Some(Stmt::If(condition, body, further)), None) = (rest.next(), rest.next()) {
            let remarks = orelse.iter().filter(|stmt| matches!(stmt, Stmt::Remark(_)));
            remarks.for_each(|remark| self.statement(remark, indent));
            self.blank_lines = 0;
            self.branches("elif", condition, body, further, indent);
        } else {
            self.orelse(orelse, indent);
        }
    }

    fn orelse(&mut self, block: &[Stmt], indent: usize) {
        if block.iter().any(|stmt| !matches!(stmt, Stmt::Blank)) {
            self.blank_lines = 0;
            self.line("else:", indent);
            self.block(block, indent + INDENT);
        }
    }

    /// An expression between other text, put in parentheses if it must be broken.
    fn around(&mut self, before: &str, expression: &str, after: &str, indent: usize) {
        if indent + before.len() + expression.len() + after.len() < WIDTH || split(expression).len() == 1 {
            return self.bracketed(&format!("{before} {expression}{after}"), indent);
        }
        self.line(&format!("{before} ("), indent);
        self.filled(expression, indent + INDENT);
        self.line(&format!("){after}"), indent);
    }

    /// Text that may be broken only inside its widest pair of brackets.
    fn bracketed(&mut self, text: &str, indent: usize) {
        match (indent + text.len() > WIDTH).then(|| widest_brackets(text)).flatten() {
            Some((open, close)) if close - open > 12 => {
                self.line(&text[..=open], indent);
                self.filled(&text[open + 1..close], indent + INDENT);
                self.line(&text[close..], indent);
            }
            _ => self.line(text, indent),
        }
    }

    /// Text inside brackets, which may be broken anywhere.
    fn filled(&mut self, text: &str, indent: usize) {
        let pieces = split(text);
        if pieces.len() == 1 || indent + text.len() <= WIDTH {
            return self.bracketed(text, indent);
        }
        let (mut start, mut end) = (0, 0);
        for piece in pieces {
            if end > start && indent + end + piece - start > WIDTH {
                self.filled(text[start..end].trim(), indent);
                start = end;
            }
            end += piece;
        }
        self.filled(text[start..].trim(), indent);
    }

    fn line(&mut self, code: &str, indent: usize) {
        self.comment(code, indent);
        self.code.extend([code, "\n"]);
        if !self.in_function {
            self.module_code.extend([code, "\n"]);
        }
        for remark in self.remarks.drain(..) {
            self.text.pop();
            self.text.extend(["  ", &remark, "\n"]);
        }
    }

    fn comment(&mut self, text: &str, indent: usize) {
        let blank_lines = std::mem::take(&mut self.blank_lines);
        if !std::mem::take(&mut self.is_block_start) {
            self.text.extend(std::iter::repeat_n('\n', blank_lines));
        }
        self.text.extend(std::iter::repeat_n(' ', indent));
        self.text.extend([text, "\n"]);
    }
}

fn is_definition(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Suite(header, _) if ["def ", "class ", "@"].iter().any(|word| header.starts_with(word)))
}

/// The positions outside strings, each with the number of brackets around it. A bracket is outside itself.
fn outside_strings(text: &str) -> impl Iterator<Item = (usize, u8, usize)> {
    let (mut quote, mut is_escaped, mut depth) = (None, false, 0_usize);
    text.bytes().enumerate().filter_map(move |(at, byte)| {
        match (quote, byte) {
            (Some(_), _) if std::mem::take(&mut is_escaped) => {}
            (Some(_), b'\\') => is_escaped = true,
            (Some(open), _) => quote = (open != byte).then_some(open),
            (None, b'"' | b'\'') => quote = Some(byte),
            (None, b'(' | b'[' | b'{') => {
                depth += 1;
                return Some((at, byte, depth - 1));
            }
            (None, _) => {
                depth = depth.saturating_sub(usize::from(b")]}".contains(&byte)));
                return Some((at, byte, depth));
            }
        }
        None
    })
}

/// The lengths of the pieces between the loosest delimiters. A comma ends a piece; an operator starts one.
fn split(text: &str) -> Vec<usize> {
    let places: Vec<_> =
        outside_strings(text).filter(|&(_, byte, depth)| depth == 0 && b" ,".contains(&byte)).collect();
    for delimiters in DELIMITERS {
        let cuts =
            places.iter().filter(|(at, ..)| delimiters.iter().any(|word| text[*at..].starts_with(word)));
        let cuts: Vec<_> = [0].into_iter().chain(cuts.map(|(at, ..)| at + 1)).chain([text.len()]).collect();
        if cuts.len() > 2 {
            return cuts.windows(2).map(|pair| pair[1] - pair[0]).collect();
        }
    }
    vec![text.len()]
}

fn widest_brackets(text: &str) -> Option<(usize, usize)> {
    let brackets = outside_strings(text).filter(|&(_, byte, depth)| depth == 0 && b"()[]{}".contains(&byte));
    let places: Vec<_> = brackets.map(|(at, ..)| at).collect();
    places.chunks_exact(2).map(|pair| (pair[0], pair[1])).max_by_key(|(open, close)| close - open)
}
