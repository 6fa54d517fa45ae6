//! Lines of output, and the fragments of expressions that they are made of.

const INDENT: usize = 4;
const WIDTH: usize = 110;

/// How a target writes comments and breaks lines.
pub struct Style {
    pub comment: &'static str,
    /// What ends a line that goes on.
    pub continuation: &'static str,
}

pub struct Writer {
    pub text: String,
    pub depth: usize,
    style: &'static Style,
    /// Whether the last line is code that a comment may follow.
    takes_remark: bool,
}

impl Writer {
    pub fn new(style: &'static Style) -> Self {
        Self { text: String::new(), depth: 0, style, takes_remark: false }
    }

    pub fn verbatim(&mut self, line: &str) {
        self.text.extend(std::iter::repeat_n(' ', self.depth * INDENT));
        self.text.push_str(line);
        self.text.push('\n');
        self.takes_remark = false;
    }

    pub fn line(&mut self, line: impl AsRef<str>) {
        let (mut rest, depth) = (line.as_ref(), self.depth);
        while let Some(end) = break_point(rest, WIDTH.saturating_sub(self.depth * INDENT).max(40)) {
            self.verbatim(&format!("{}{}", &rest[..end], self.style.continuation));
            rest = &rest[end + 1..];
            self.depth = depth + 2;
        }
        self.verbatim(rest);
        (self.depth, self.takes_remark) = (depth, true);
    }

    pub fn open(&mut self, line: impl AsRef<str>) {
        self.line(line);
        self.depth += 1;
    }

    pub fn close(&mut self, line: impl AsRef<str>) {
        if self.text.ends_with("\n\n") {
            self.text.pop();
        }
        self.depth -= 1;
        self.line(line);
    }

    /// A line such as `else`, between two blocks.
    pub fn reopen(&mut self, line: impl AsRef<str>) {
        self.close(line);
        self.depth += 1;
    }

    pub fn blank(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") && !self.text.ends_with("{\n") {
            self.text.push('\n');
            self.takes_remark = false;
        }
    }

    pub fn comment(&mut self, text: &str) {
        // In C++ a final backslash would make the next line a comment too.
        let guard = if text.ends_with('\\') { "." } else { "" };
        self.verbatim(format!("{} {text}{guard}", self.style.comment).trim_end());
    }

    pub fn comments(&mut self, lines: &[String]) {
        lines.iter().for_each(|line| self.comment(line));
    }

    pub fn remark(&mut self, text: &str) {
        let depth = self.depth;
        if self.takes_remark {
            self.text.pop();
            self.text.push_str("  ");
            self.depth = 0;
        }
        self.comment(text);
        self.depth = depth;
    }
}

/// The space at which to break a long line: outside strings, late, and in as few brackets as may be.
fn break_point(line: &str, width: usize) -> Option<usize> {
    if line.len() <= width {
        return None;
    }
    let bytes = line.as_bytes();
    let (mut best, mut depth, mut quote, mut is_escaped) = (None::<(i64, usize)>, 0, None, false);
    for (position, &byte) in bytes.iter().enumerate() {
        match (byte, quote) {
            _ if std::mem::take(&mut is_escaped) => {}
            (b'\\', Some(b'"')) => is_escaped = true,
            (b'"' | b'\'', None) => quote = Some(byte),
            (_, Some(open)) => quote = (byte != open).then_some(open),
            // C++'s template brackets, unlike its operators, follow a word.
            (b'<', _) if position > 0 && bytes[position - 1].is_ascii_alphanumeric() => depth += 3,
            (b'>', _) if position > 0 && !b" -=>".contains(&bytes[position - 1]) => depth -= 3,
            (b'(' | b'[' | b'{', _) => depth += 1,
            (b')' | b']' | b'}', _) => depth -= 1,
            (b' ', _) if position > width && best.is_some() => break,
            (b' ', _) if position > 0 => {
                let is_joint = bytes[position - 1] == b','
                    || bytes.get(position + 1).is_some_and(|next| b"+-*/<&|?:.".contains(next));
                let score = position as i64 - 15 * depth + 40 * i64::from(is_joint);
                best = best.max(Some((score, position)));
            }
            _ => {}
        }
    }
    best.map(|(_, position)| position)
}

/// How tightly an expression binds, from loose to tight.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    Choice,
    Or,
    And,
    Not,
    Bitwise,
    Comparison,
    Sum,
    Product,
    Prefix,
    Power,
    Atom,
}

pub struct Code {
    pub text: String,
    pub binding: Binding,
}

impl Code {
    pub fn new(text: impl Into<String>, binding: Binding) -> Self {
        Self { text: text.into(), binding }
    }

    pub fn atom(text: impl Into<String>) -> Self {
        Self::new(text, Binding::Atom)
    }

    /// The text, in parentheses unless it binds at least so tightly.
    pub fn at_least(self, binding: Binding) -> String {
        if self.binding >= binding { self.text } else { format!("({})", self.text) }
    }

    pub fn tighter_than(self, binding: Binding) -> String {
        if self.binding > binding { self.text } else { format!("({})", self.text) }
    }
}

/// A placeholder of a primitive's template.
pub enum Hole {
    Exact(usize),
    Loose(usize),
    Other(char),
}

/// Fills in a primitive's template. One that is in parentheses as a whole keeps them only where needed.
pub fn expand(template: &str, mut fill: impl FnMut(Hole) -> Code) -> Code {
    let bare = template.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let (mut text, mut rest) = (String::new(), bare.unwrap_or(template));
    while let Some((before, after)) = rest.split_once('$') {
        text.push_str(before);
        let (piece, length) = match *after.as_bytes() {
            [b'.', digit, ..] => (fill(Hole::Exact(usize::from(digit - b'0'))).at_least(Binding::Atom), 2),
            [b'~', digit, ..] => (fill(Hole::Loose(usize::from(digit - b'0'))).text, 2),
            [digit @ b'0'..=b'9', ..] => (fill(Hole::Exact(usize::from(digit - b'0'))).text, 1),
            [letter, ..] => (fill(Hole::Other(char::from(letter))).text, 1),
            [] => break,
        };
        text.push_str(&piece);
        rest = &after[length..];
    }
    Code::new(text + rest, if bare.is_some() { Binding::Choice } else { Binding::Atom })
}

/// The shortest digits that give a float back, with a point or an exponent.
pub fn float_digits(value: f64, is_single: bool) -> String {
    if is_single { format!("{:?}", value as f32) } else { format!("{value:?}") }
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The sections of a file of support code, each headed by `marker` and the names that it defines.
pub fn sections<'a>(file: &'a str, marker: &str) -> Vec<(Vec<&'a str>, &'a str)> {
    let split = |section: &'a str| {
        section.split_once('\n').map(|(names, code)| (names.split(' ').collect(), code.trim_end()))
    };
    file.split(marker).skip(1).filter_map(split).collect()
}
