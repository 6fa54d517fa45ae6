//! Picks the includes and the parts of `support.hpp` that a printed program needs.

use std::collections::BTreeSet;
use std::fmt::Write;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use crate::writer::sections;

/// Each standard header, and the names that it is included for.
const HEADERS: &[(&str, &str)] = &[
    ("algorithm", "min max clamp reverse copy"),
    ("array", "array"),
    ("charconv", "to_chars"),
    ("chrono", "chrono"),
    (
        "cmath",
        "sqrt exp log log2 log10 sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf erfc tgamma \
        lgamma abs floor ceil trunc nearbyint atan2 hypot fmod copysign isnan isinf isfinite pow",
    ),
    ("complex", "complex"),
    ("cstddef", "nullptr_t size_t"),
    ("cstdint", "int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t"),
    ("cstdio", "snprintf"),
    ("cstdlib", "exit"),
    ("deque", "deque"),
    ("functional", "function"),
    ("iostream", "cout cerr"),
    ("limits", "numeric_limits"),
    ("map", "map"),
    ("memory", "shared_ptr make_shared enable_shared_from_this"),
    ("numeric", "gcd"),
    ("optional", "optional nullopt"),
    ("set", "set"),
    ("stdexcept", "runtime_error invalid_argument out_of_range logic_error exception"),
    ("string", "string to_string"),
    ("tuple", "tuple tie get"),
    ("type_traits", "is_integral_v is_same_v enable_if_t conditional_t"),
    ("utility", "swap pair"),
    ("vector", "vector"),
];

fn qualified_names(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != ':')
        .filter(|word| word.contains("::"))
}

pub fn prelude(program: &str, array_functions: &IndexMap<&str, (usize, String)>) -> String {
    let mut elementwise = String::new();
    for (name, (count, element)) in array_functions {
        let parameters: Vec<_> = (0..*count).map(|position| format!("auto x{position}")).collect();
        let _ = write!(
            elementwise,
            "template <class... Operands>\nauto {name}(const Operands&... operands) {{\n    \
             return py::map([]({}) {{ return {element}; }}, operands...);\n}}\n\n",
            parameters.join(", ")
        );
    }
    let qualified: FxHashSet<_> = qualified_names(program).chain(qualified_names(&elementwise)).collect();
    let mut wanted: FxHashSet<_> = qualified.iter().filter_map(|word| word.strip_prefix("py::")).collect();
    // A section uses only those above it, and says which on its first line.
    let mut chosen = Vec::new();
    for (names, code) in sections(include_str!("support.hpp"), "//// ").into_iter().rev() {
        let needs = names.iter().position(|&name| name == "needs").unwrap_or(names.len());
        if names[..needs].iter().any(|name| wanted.contains(name)) {
            wanted.extend(&names[needs..]);
            chosen.insert(0, code);
        }
    }
    let mut support = String::new();
    if !chosen.is_empty() {
        support += &format!(
            "// What Python has and C++ lacks.\nnamespace py {{\n\n{}\n\n}}  // namespace py\n\n",
            chosen.join("\n\n")
        );
    }
    if !elementwise.is_empty() {
        support += &format!(
            "// Functions that apply to each element of an array.\nnamespace np {{\n\n{elementwise}}}  // namespace np\n\n"
        );
    }
    let standard = qualified
        .iter()
        .copied()
        .chain(qualified_names(&support))
        .filter_map(|word| word.strip_prefix("std::")?.split("::").next());
    let standard: FxHashSet<_> = standard.collect();
    let is_needed = |(_, names): &&(&str, &str)| names.split_whitespace().any(|name| standard.contains(name));
    let headers: BTreeSet<_> =
        HEADERS.iter().filter(is_needed).map(|(header, _)| format!("#include <{header}>\n")).collect();
    let gap = if headers.is_empty() { "" } else { "\n" };
    headers.into_iter().collect::<String>() + gap + &support
}
