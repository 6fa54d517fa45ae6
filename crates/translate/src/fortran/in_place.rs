//! Adds OpenMP directives to the text of a file.
//!
//! Fixed form is also made valid as free form, so that the output may have either extension: comments start
//! with `!`, a continued line has `&` in column 73, and its continuation has one in column 6.

use frazil_diagnostic::Source;
use frazil_emit::Clauses;

use super::lines::{self, LAST_COLUMN};
use super::tree::Errors;

/// `loops` has the position of each loop's variable.
pub fn with_directives(source: &Source, loops: &[(usize, &Clauses)]) -> String {
    let is_fixed = lines::is_fixed_form(source);
    let statements = lines::join(source, 0, is_fixed, &mut Errors::default());
    let starts = source
        .text
        .split_terminator('\n')
        .scan(0, |next, line| Some((std::mem::replace(next, *next + line.len() + 1), line)));
    let mut code = statements.iter().flat_map(|statement| {
        let last = statement.offsets.last().map_or(0, |&last| last as usize);
        statement.offsets.iter().map(move |&offset| (offset as usize, last))
    });
    let mut next_code = code.next();
    let mut output = Vec::new();
    for (start, text) in starts {
        let end = start + text.len();
        let (mut code_end, mut is_continued) = (0, false);
        while let Some((offset, last)) = next_code.filter(|&(offset, _)| offset <= end) {
            (code_end, is_continued) = ((offset + 1).min(end) - start, last > end);
            next_code = code.next();
        }
        let first = output.len();
        match (is_fixed, code_end) {
            (false, _) => output.push(text.to_owned()),
            (true, 0) => comment_in_both_forms(text, &mut output),
            (true, _) => code_in_both_forms(text, code_end, is_continued, &mut output),
        }
        if let Some((_, clauses)) = loops.iter().find(|(offset, _)| (start..end).contains(offset)) {
            // Nothing may jump to the statement that a directive governs.
            let line = &mut output[first];
            let margin = line.len() - line.trim_start_matches(|c: char| c == ' ' || c.is_ascii_digit()).len();
            let label: String = line[..margin].to_owned();
            line.replace_range(..margin, &" ".repeat(margin));
            let landing = (!label.trim().is_empty()).then(|| format!("{label}continue"));
            let directive = directive(clauses, if is_fixed { 0 } else { margin }, is_fixed);
            output.splice(first..first, landing.into_iter().chain(directive));
        }
    }
    output.into_iter().map(|line| line + "\n").collect()
}

/// Whether the variable at this position is that of a `do` which starts its line.
pub fn starts_line(source: &Source, offset: usize) -> bool {
    let before = source.text[..offset].rsplit('\n').next().unwrap_or("").replace([' ', '\t'], "");
    let head = before.trim_matches(|c: char| c.is_ascii_digit() || c == ',');
    !head.contains([';', '&']) && head.rsplit(':').next().is_some_and(|word| word.eq_ignore_ascii_case("do"))
}

fn directive(clauses: &Clauses, margin: usize, is_fixed: bool) -> Vec<String> {
    let sentinel = format!("{:margin$}!$omp", "");
    let mut lines = vec![format!("{sentinel} parallel do")];
    for word in clauses.to_string().split_whitespace() {
        let last = lines.len() - 1;
        if lines[last].len() + 1 + word.len() > LAST_COLUMN {
            lines[last] = if is_fixed { continued(&lines[last]) } else { format!("{} &", lines[last]) };
            lines.push(format!("{sentinel}&"));
        }
        lines.last_mut().into_iter().for_each(|line| line.extend([" ", word]));
    }
    lines
}

fn continued(line: &str) -> String {
    format!("{line:LAST_COLUMN$}&")
}

fn comment_in_both_forms(text: &str, output: &mut Vec<String>) {
    let Some(rest) = text.strip_prefix(['c', 'C', '*', 'd', 'D', '!']) else {
        // It is blank, but for a card's number or a comment.
        return output.push(text.find('!').map_or("", |_| text).to_owned());
    };
    let sentinel = rest.get(..4).filter(|it| ["$omp", "$acc"].contains(&&*it.to_ascii_lowercase()));
    let Some(sentinel) = sentinel else { return output.push(format!("!{rest}")) };
    let clauses: String = rest[4..].chars().take(LAST_COLUMN - 5).collect();
    if clauses.starts_with([' ', '0', '\t']) || clauses.is_empty() {
        return output.push(format!("!{sentinel} {}", clauses.get(1..).unwrap_or("").trim_end()));
    }
    if let Some(previous) = output.iter_mut().rfind(|line| line.starts_with("!$")) {
        *previous =
            continued(previous.split_inclusive('!').take(2).collect::<String>().trim_end_matches('!'));
    }
    output.push(format!("!{sentinel}&{}", clauses.chars().skip(1).collect::<String>().trim_end()));
}

/// `code_end` is just past the line's last byte of code.
fn code_in_both_forms(text: &str, code_end: usize, is_continued: bool, output: &mut Vec<String>) {
    let (field, start, is_continuation) = lines::fields(text);
    let label = if is_continuation { "" } else { &text[..field] };
    let label = if label.trim().contains(' ') { label.replace(' ', "") } else { label.to_owned() };
    let remark = text[code_end..].find('!').map_or(text.len(), |at| code_end + at);
    let code: String = text[start.min(remark)..remark].chars().take(LAST_COLUMN - 6).collect();
    let line = format!("{label:5}{}{code}", if is_continuation { '&' } else { ' ' });
    if is_continued {
        output.push(continued(&line));
        output.extend((remark < text.len()).then(|| text[remark..].to_owned()));
    } else {
        output.push(format!("{line}{}", &text[remark..]).trim_end().to_owned());
    }
}
