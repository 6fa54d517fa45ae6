//! The `# omp parallel for` comments of a module: which loops they mark, and what is misspelt in them.

use std::collections::BTreeSet;

use ruff_python_ast::visitor::source_order::{SourceOrderVisitor, TraversalSignal};
use ruff_python_ast::{AnyNodeRef, Stmt, StmtFor};
use ruff_text_size::Ranged;

use crate::Tree;

/// Only translation acts on those that are not loops.
const CONSTRUCTS: &str = "parallel for do simd critical atomic barrier single master masked sections section \
    task taskloop taskwait taskgroup ordered flush target teams distribute declare threadprivate end loop workshare";
const CLAUSES: &str = "reduction private schedule collapse firstprivate lastprivate shared default num_threads \
    if ordered nowait simd proc_bind copyin linear safelen simdlen aligned order allocate";
const BARE_CLAUSES: &str = "ordered nowait simd";
const OPERATORS: &str = "+ - * & | ^ && || and or min max";
const SCHEDULES: &str = "static dynamic guided auto runtime";

#[derive(Default, Debug)]
pub struct Directives {
    /// The lines of the `for` statements that are declared parallel.
    pub parallel_loops: BTreeSet<u32>,
    /// Each has its line.
    pub mistakes: Vec<(u32, String)>,
}

impl Directives {
    /// Whether the text is worth parsing for them.
    pub fn may_be_in(text: &str) -> bool {
        text.split(['\n', '\r']).any(|line| words_after_omp(line).is_some())
    }

    pub fn of(tree: &Tree) -> Self {
        let mut directives = Self::default();
        if !Self::may_be_in(&tree.text) {
            return directives;
        }
        let mut places = Places { tree, loops: Vec::new(), in_strings: BTreeSet::new() };
        places.visit_body(&tree.module.body);
        let lines: Vec<&str> = tree.text.lines().collect();
        for (line, number) in lines.iter().zip(1..).filter(|(_, number)| !places.in_strings.contains(number))
        {
            let Some((family, text)) = words_after_omp(line) else { continue };
            let is_code = |line: &&str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
            let next = lines[number as usize..].iter().position(is_code).map(|gap| number + 1 + gap as u32);
            let target = places.loops.iter().copied().find(|target| Some(places.line(*target)) == next);
            match marked_loops(family, text, target) {
                Ok(loops) => directives.parallel_loops.extend(loops.into_iter().map(|one| places.line(one))),
                Err(mistake) => directives.mistakes.push((number, mistake)),
            }
        }
        directives
    }
}

/// Splits a comment into `omp`, or a slip of the fingers for it, and the rest.
fn words_after_omp(line: &str) -> Option<(&str, &str)> {
    let comment = line.trim_start().strip_prefix('#')?.trim();
    let comment = comment.strip_prefix("pragma ").or(comment.strip_prefix('$')).unwrap_or(comment);
    let (family, rest) = first_word(comment);
    let is_slip = || rest.starts_with("parallel for") && nearest(family, "omp openmp").is_some();
    (family == "omp" || is_slip()).then_some((family, rest))
}

fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    let (word, rest) =
        text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len()));
    (word, rest.trim_start())
}

fn is_among(word: &str, words: &str) -> bool {
    words.split_whitespace().any(|known| known == word)
}

fn nearest<'w>(word: &str, words: &'w str) -> Option<&'w str> {
    let distances =
        words.split_whitespace().map(|known| (strsim::osa_distance(&word.to_lowercase(), known), known));
    distances.min().filter(|(distance, known)| 3 * distance <= known.len()).map(|(_, known)| known)
}

fn unknown(kind: &str, word: &str, words: &str) -> String {
    let hint = nearest(word, words).map(|known| format!(" (did you mean `{known}`?)"));
    format!("`{word}` is not {kind}{}", hint.unwrap_or_default())
}

fn marked_loops<'t>(
    family: &str,
    text: &str,
    target: Option<&'t StmtFor>,
) -> Result<Vec<&'t StmtFor>, String> {
    if family != "omp" {
        return Err(format!("a directive starts with `omp`, not `{family}`"));
    }
    let (construct, rest) = first_word(text);
    let (second, after_second) = first_word(rest);
    let clauses = match (construct, second) {
        ("parallel", "for" | "do") => after_second,
        ("for", _) => rest,
        ("parallel", _)
            if !second.is_empty() && !is_among(second, CONSTRUCTS) && !is_among(second, CLAUSES) =>
        {
            return Err(unknown("a directive or a clause", second, &format!("for {CLAUSES}")));
        }
        _ if is_among(construct, CONSTRUCTS) => return Ok(Vec::new()),
        _ if target.is_some() && (second == "for" || nearest(construct, CONSTRUCTS).is_some()) => {
            return Err(unknown("a directive", construct, CONSTRUCTS));
        }
        // It is a sentence about OpenMP.
        _ => return Ok(Vec::new()),
    };
    let depth = collapsed_depth(clauses)?;
    let outermost = target.ok_or("no `for` loop follows it")?;
    let inner = |outer: &&'t StmtFor| outer.body.iter().find_map(Stmt::as_for_stmt);
    let nest: Vec<&StmtFor> = std::iter::successors(Some(outermost), inner).take(depth).collect();
    if nest.len() < depth {
        return Err(format!("`collapse({depth})` needs {depth} nested loops"));
    }
    Ok(nest)
}

/// Checks the clauses, and gives the number of loops that they cover.
fn collapsed_depth(clauses: &str) -> Result<usize, String> {
    let (mut rest, mut depth) = (clauses.split('#').next().unwrap_or_default(), 1);
    loop {
        rest = rest.trim_start_matches([' ', '\t', ',']);
        if rest.is_empty() {
            return Ok(depth);
        }
        let (name, after) = first_word(rest);
        if !is_among(name, CLAUSES) {
            return Err(unknown("a clause", if name.is_empty() { rest } else { name }, CLAUSES));
        }
        let Some((inside, after)) = parenthesized(after) else {
            if !is_among(name, BARE_CLAUSES) {
                return Err(format!("`{name}` needs its arguments in parentheses"));
            }
            rest = after;
            continue;
        };
        match name {
            "collapse" => {
                depth = inside
                    .parse()
                    .ok()
                    .filter(|depth| *depth > 0)
                    .ok_or("`collapse` needs a count of loops")?;
            }
            "reduction" => match inside.split_once(':').filter(|(_, names)| !names.trim().is_empty()) {
                Some((operator, _)) if is_among(operator.trim(), OPERATORS) => {}
                Some((operator, _)) => {
                    return Err(unknown("a reduction's operator", operator.trim(), "min max"));
                }
                None => {
                    return Err(
                        "`reduction` needs an operator and a name, as in `reduction(+: total)`".into()
                    );
                }
            },
            "schedule" => {
                let (kind, _) = first_word(inside.rsplit(':').next().unwrap_or_default());
                if !is_among(kind, SCHEDULES) {
                    return Err(unknown("a schedule", kind, SCHEDULES));
                }
            }
            _ => {}
        }
        rest = after;
    }
}

/// What is inside the parentheses that the text starts with, and what follows them.
fn parenthesized(text: &str) -> Option<(&str, &str)> {
    let (text, mut open) = (text.strip_prefix('(')?, 1);
    let end = text.find(|character| {
        open += i32::from(character == '(') - i32::from(character == ')');
        open == 0
    })?;
    Some((text[..end].trim(), &text[end + 1..]))
}

/// Where the loops are, and which lines only look like comments.
struct Places<'t> {
    tree: &'t Tree,
    loops: Vec<&'t StmtFor>,
    in_strings: BTreeSet<u32>,
}

impl Places<'_> {
    fn line(&self, node: impl Ranged) -> u32 {
        self.tree.lines.position(node.start()).line
    }
}

impl<'t> SourceOrderVisitor<'t> for Places<'t> {
    fn enter_node(&mut self, node: AnyNodeRef<'t>) -> TraversalSignal {
        match node {
            AnyNodeRef::StmtFor(statement) => self.loops.push(statement),
            AnyNodeRef::StringLiteral(_)
            | AnyNodeRef::BytesLiteral(_)
            | AnyNodeRef::FString(_)
            | AnyNodeRef::TString(_) => {
                self.in_strings.extend(self.line(node) + 1..=self.tree.lines.position(node.end()).line);
            }
            _ => {}
        }
        TraversalSignal::Traverse
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn directives(comment: &str) -> Directives {
        let source = format!("{comment}\n\nfor i in a:\n    for j in b:\n        pass\n");
        Directives::of(&Tree::parse(&source).unwrap())
    }

    #[test]
    fn marks_the_loops_that_follow() {
        for (comment, lines) in [
            ("# omp parallel for", &[3][..]),
            ("#pragma omp parallel for reduction(+: a, b), private(t) schedule(dynamic, 4)  # why", &[3]),
            ("# omp parallel for collapse(2) if(n > max(a, b))", &[3, 4]),
            ("# omp critical", &[]),
            ("# omp would help here", &[]),
            ("'''\n# omp paralel for'''", &[]),
        ] {
            let found = directives(comment);
            assert_eq!(
                (Vec::from_iter(found.parallel_loops), found.mistakes),
                (lines.to_vec(), vec![]),
                "{comment}"
            );
        }
    }

    #[test]
    fn names_each_mistake() {
        for (comment, mistake) in [
            ("# opm parallel for", "not `opm`"),
            ("# omp paralel for", "did you mean `parallel`"),
            ("# omp parallel fro", "did you mean `for`"),
            ("# omp parallel for reducton(+: a)", "did you mean `reduction`"),
            ("# omp parallel for reduction(a)", "needs an operator"),
            ("# omp parallel for reduction(+: a", "in parentheses"),
            ("# omp parallel for schedule(dinamic)", "did you mean `dynamic`"),
            ("# omp parallel for collapse(3)", "3 nested loops"),
            ("# omp parallel for é€", "is not a clause"),
            ("# omp parallel for\nx = 1", "no `for` loop"),
        ] {
            let found = directives(comment);
            assert!(
                matches!(&found.mistakes[..], [(1, text)] if text.contains(mistake)),
                "{comment}: {found:?}"
            );
            assert!(found.parallel_loops.is_empty());
        }
    }
}
