//! OpenMP and OpenACC directives, as Python's comments spell them: `omp parallel for private(t)`.

use crate::Target;
use crate::tree::{Program, Stmt, VariableId, walk};

const FIRST_WORDS: [&str; 36] = [
    "parallel",
    "for",
    "do",
    "simd",
    "critical",
    "atomic",
    "barrier",
    "single",
    "master",
    "masked",
    "sections",
    "section",
    "task",
    "taskloop",
    "taskwait",
    "taskgroup",
    "ordered",
    "flush",
    "target",
    "teams",
    "distribute",
    "declare",
    "threadprivate",
    "end",
    "loop",
    "kernels",
    "data",
    "enter",
    "exit",
    "update",
    "serial",
    "routine",
    "wait",
    "host_data",
    "cache",
    "workshare",
];

const FORTRAN_OPERATORS: [(&str, &str); 5] =
    [("&&", ".and."), ("||", ".or."), ("&", "iand"), ("|", "ior"), ("^", "ieor")];

/// The directive that a comment holds, without any `pragma` or `$` before it.
pub fn recognize(comment: &str) -> Option<&str> {
    let text = comment.strip_prefix("pragma ").or(comment.strip_prefix('$')).unwrap_or(comment).trim();
    let rest = text.strip_prefix("omp ").or(text.strip_prefix("acc "))?.trim_start();
    let word = rest.split(|c: char| !c.is_alphanumeric() && c != '_').next()?;
    FIRST_WORDS.contains(&word).then_some(text)
}

/// The words that name the construct, such as `omp parallel for`.
pub fn construct(directive: &str) -> Vec<&str> {
    let mut words = directive.split(|c: char| c.is_whitespace() || c == '(').filter(|word| !word.is_empty());
    let family = words.next();
    let names = words.enumerate().take_while(|&(position, word)| {
        FIRST_WORDS.contains(&word) && (position == 0 || !matches!(word, "ordered" | "wait"))
    });
    family.into_iter().chain(names.map(|(_, word)| word)).collect()
}

fn has_word(directive: &str, words: &[&str]) -> bool {
    construct(directive).iter().any(|word| words.contains(word))
}

pub fn is_end(directive: &str) -> bool {
    has_word(directive, &["end"])
}

pub fn governs_loop(directive: &str) -> bool {
    has_word(directive, &["for", "do", "simd", "loop", "taskloop", "distribute"])
        && !has_word(directive, &["declare"])
}

/// Whether it governs a block, which Fortran closes with an `end` directive.
pub fn opens_region(directive: &str) -> bool {
    const REGIONS: [&str; 15] = [
        "parallel",
        "critical",
        "single",
        "master",
        "masked",
        "sections",
        "task",
        "taskgroup",
        "ordered",
        "target",
        "teams",
        "kernels",
        "data",
        "serial",
        "host_data",
    ];
    has_word(directive, &REGIONS)
        && !has_word(directive, &["enter", "exit", "update", "declare", "end"])
        && !governs_loop(directive)
}

pub fn accepts_private(directive: &str) -> bool {
    has_word(directive, &["parallel", "for", "do", "simd", "loop", "taskloop", "task"])
}

/// Spells a directive as the target does, and passes each name in the clauses through `rename`.
///
/// `rename` gets the clause and the name. A name for which it gives nothing is dropped, and so is a
/// clause that this leaves empty.
pub fn rewrite(
    directive: &str,
    target: Target,
    mut rename: impl FnMut(&str, &str) -> Option<String>,
) -> String {
    let mut clauses: Vec<String> = Vec::new();
    let keyword = if target == Target::Fortran { "do" } else { "for" };
    let mut rest = directive;
    while !rest.is_empty() {
        let (word, after) = rest.split_at(rest.find([' ', '(', ',']).unwrap_or(rest.len()));
        rest = after.trim_start_matches([' ', ',']);
        if !rest.starts_with('(') {
            clauses.push(if matches!(word, "for" | "do") { keyword } else { word }.to_owned());
            continue;
        }
        let (inside, after) = split_parenthesized(rest);
        rest = after.trim_start_matches([' ', ',']);
        let (prefix, list) = match inside.split_once(':') {
            Some((operator, list)) if !operator.contains(['[', '(']) => {
                let named =
                    FORTRAN_OPERATORS.iter().find(|it| target == Target::Fortran && it.0 == operator.trim());
                (format!("{}:", named.map_or(operator, |it| it.1)), list)
            }
            _ => (String::new(), inside),
        };
        let items = split_list(list).filter_map(|item| {
            if let Some((name, axes)) = section(item) {
                return Some(rename(word, name)? + &respelled(axes, target));
            }
            let is_keyword = matches!(word, "default" | "critical") || matches!(item, "static" | "auto");
            let is_name = item.chars().all(|c| c.is_alphanumeric() || c == '_');
            if is_name && !is_keyword { rename(word, item) } else { Some(item.to_owned()) }
        });
        let items: Vec<_> = items.collect();
        if !items.is_empty() {
            clauses.push(format!("{word}({prefix}{})", items.join(", ")));
        }
    }
    clauses.join(" ")
}

fn split_list(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let parts_items = move |character: char| {
        depth += i32::from("([".contains(character)) - i32::from(")]".contains(character));
        character == ',' && depth == 0
    };
    list.split(parts_items).map(str::trim)
}

/// The name and the axes of a part of an array: `a[start:length]`, or Fortran's `a(first:last)`.
fn section(item: &str) -> Option<(&str, &str)> {
    let (name, axes) = item.split_at(item.find(['[', '('])?);
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    (is_name && axes.contains(':') && axes.ends_with([']', ')'])).then_some((name, axes))
}

/// The two spellings list the axes in opposite orders.
fn respelled(axes: &str, target: Target) -> String {
    let inside = &axes[1..axes.len() - 1];
    match (target, axes.starts_with('[')) {
        (Target::Fortran, true) => {
            let axis = |axis: &str| match axis
                .split_once(':')
                .map(|(start, length)| (start.trim(), length.trim()))
            {
                None => format!("{axis} + 1"),
                Some(("" | "0", length)) => format!(":{length}"),
                Some((start, "")) => format!("{start} + 1:"),
                Some((start, length)) => format!("{start} + 1:{start} + {length}"),
            };
            format!("({})", inside.rsplit("][").map(axis).collect::<Vec<_>>().join(", "))
        }
        (Target::Cpp, false) => {
            let axis =
                |axis: &str| match axis.split_once(':').map(|(first, last)| (first.trim(), last.trim())) {
                    None => format!("[{axis} - 1]"),
                    Some(("" | "1", last)) => format!("[0:{last}]"),
                    Some((first, "")) => format!("[{first} - 1:]"),
                    Some((first, last)) => format!("[{first} - 1:{last} - ({first}) + 1]"),
                };
            split_list(inside).collect::<Vec<_>>().into_iter().rev().map(axis).collect()
        }
        _ => axes.to_owned(),
    }
}

/// What the opening parenthesis encloses, and what follows its partner.
fn split_parenthesized(text: &str) -> (&str, &str) {
    let mut depth = 0;
    for (position, character) in text.char_indices() {
        depth += i32::from(character == '(') - i32::from(character == ')');
        if depth == 0 {
            return (&text[1..position], &text[position + 1..]);
        }
    }
    (&text[1..], "")
}

/// The variable that a name in a clause stands for in the statements that the directive governs.
pub fn variable_named(program: &Program, body: &[Stmt], name: &str) -> Option<VariableId> {
    let mut found = None;
    let mut note = |id: VariableId| {
        if program.variables[id].name == name && !program.variables[id].is_temporary {
            found.get_or_insert(id);
        }
    };
    walk(body, &mut |statement| {
        statement.reads(&mut note);
        statement.assigned().into_iter().for_each(&mut note);
    });
    found
}

/// Whether a clause lists variables, and so means nothing for one that the statements do not use.
pub fn lists_variables(clause: &str) -> bool {
    matches!(clause, "private" | "firstprivate" | "lastprivate" | "shared" | "reduction")
}
