//! The macros that mean what a declaration would, and so can keep their names.

use super::tree::Node;

/// `#define N 100` as a declaration of the same length. Other macros depend on where they are expanded.
pub fn as_constant(line: &str) -> Option<String> {
    let (name, rest) = line.strip_prefix("#define ")?.split_once([' ', '\t'])?;
    let end = [rest.find("//"), rest.find("/*")].into_iter().flatten().min().unwrap_or(rest.len());
    let value = rest[..end].trim();
    let is_number = value.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit())
        && !value.contains([' ', '*', '/']);
    let is_enclosed = value.starts_with('(') && value.find(')') == Some(value.len() - 1);
    let (value, after) = rest.split_at(rest[..end].trim_end().len());
    ((is_number || is_enclosed) && !name.contains('(')).then(|| format!("auto   {name}={value};{after}"))
}

/// The name of `#define SQUARE(x) ((x) * (x))`, and the same as a template. The body and each use of a
/// parameter must be in parentheses, or an operator nearby could take a part of it.
pub fn as_function(line: &str) -> Option<(&str, String)> {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    let (name, rest) = line.strip_prefix("#define ")?.split_once('(')?;
    let (parameters, rest) = rest.split_once(')')?;
    let parameters: Vec<_> = parameters.split(',').map(str::trim).collect();
    let end = [rest.find("//"), rest.find("/*")].into_iter().flatten().min().unwrap_or(rest.len());
    let (body, after) = rest.split_at(rest[..end].trim_end().len());
    let body = body.trim_start();

    let mut depth = 0;
    let closing = body.find(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0
    });
    let is_enclosed = body.starts_with('(') && closing == Some(body.len() - 1);
    let is_guarded = |parameter: &&str| {
        let uses = body.split(|c| !is_in_word(c)).filter(|word| word == parameter).count();
        !parameter.is_empty()
            && parameter.chars().all(is_in_word)
            && uses == body.matches(&format!("({parameter})")).count()
    };
    let only_compared = ["==", "!=", " <=", " >=", ")<=", ")>="]
        .iter()
        .fold(body.to_owned(), |it, test| it.replace(test, ""));
    let is_pure = !["=", "++", "--", "#"].iter().any(|it| only_compared.contains(it));
    // Any other name could be a local variable where the macro is used.
    let is_closed = body.split(|c| !is_in_word(c)).all(|word| {
        !word.starts_with(char::is_lowercase)
            || parameters.contains(&word)
            || ["std", "int", "double"].contains(&word)
            || body.contains(&format!("{word}("))
    });
    (name.chars().all(is_in_word) && is_enclosed && is_pure && is_closed && parameters.iter().all(is_guarded))
        .then(|| {
            let list = |item: fn(&&str) -> String| parameters.iter().map(item).collect::<Vec<_>>().join(", ");
            let (types, declared) = (list(|it| format!("class T_{it}")), list(|it| format!("T_{it} {it}")));
            (name, format!("template <{types}> auto {name}({declared}) {{ return {body}; }}{after}"))
        })
}

/// Whether a node is a use of one of these macros whose arguments may have side effects. A macro would
/// repeat or skip those, where a function has them once.
pub fn has_unsafe_arguments(node: Node, text: &str, macros: &[&str]) -> bool {
    let callee = |call: Node| {
        let function = (call.kind() == "call_expression").then(|| call.child_by_field_name("function"))??;
        Some(text[function.byte_range()].trim_start_matches("std::"))
    };
    let is_pure = |name: &str| {
        macros.contains(&name)
            || name.ends_with(".size")
            || ["abs", "fabs", "sqrt", "pow", "exp", "log", "sin", "cos", "tan", "floor", "ceil"]
                .contains(&name)
    };
    let has_effect = |part: Node| {
        matches!(part.kind(), "update_expression" | "assignment_expression")
            || callee(part).is_some_and(|name| !is_pure(name))
    };
    callee(node).is_some_and(|name| macros.contains(&name)) && node.subtree().any(has_effect)
}
