//! Looks at the literal pattern in a call such as `re.sub(r"\s+", " ", text)`.

/// The count of a pattern's groups. Gives nothing if it has inline flags or comments, which change how it is
/// read, or if compiling it might warn.
pub fn count_groups(pattern: &str) -> Option<u32> {
    if ["[[", "--", "&&", "||", "~~"].iter().any(|reserved| pattern.contains(reserved)) {
        return None;
    }
    let (mut rest, mut groups, mut in_set) = (pattern.as_bytes(), 0, false);
    loop {
        rest = match (rest, in_set) {
            ([], _) => return Some(groups),
            ([b'\\', _, rest @ ..], _) => rest,
            // A bracket that comes first in a set is one of its members.
            ([b'[', b'^', b']', rest @ ..] | [b'[', b']', rest @ ..] | [b'[', rest @ ..], false)
            | ([b']', rest @ ..], true) => {
                in_set = !in_set;
                rest
            }
            ([b'(', b'?', b':' | b'=' | b'!' | b'<', rest @ ..], false) => rest,
            ([b'(', b'?', ..], false) if !rest.starts_with(b"(?P<") => return None,
            ([b'(', rest @ ..], false) => {
                groups += 1;
                rest
            }
            ([_, rest @ ..], _) => rest,
        };
    }
}

/// A Python expression for the compiled pattern.
pub fn compiled(pattern: &str) -> String {
    let escaped: String =
        pattern.chars().map(|character| format!("\\U{:08x}", u32::from(character))).collect();
    format!("__import__('re').compile('{escaped}')")
}

#[cfg(test)]
mod tests {
    use super::count_groups;

    #[test]
    fn only_capturing_parentheses_count() {
        assert_eq!(count_groups(r"(a)\((?:b)(?P<c>[](]|[^])])(?<=d)"), Some(2));
        assert_eq!(count_groups("(?x) a # (b)"), None);
    }
}
