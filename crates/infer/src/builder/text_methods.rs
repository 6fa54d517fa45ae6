//! The methods of `str` that have routines of their own, and the built-ins that read or make strings. The rest
//! are direct calls.

use frazil_flow::CompareOp;
use frazil_ir::{Atom, CONTENTS, DICT_VALUES, HeapKind, INT, Primitive, Value, primitives as p};

use super::binding::Arguments;
use super::direct::DirectCall;
use super::{Builder, Step};

fn primitive_without_arguments(method: &str) -> Option<&'static Primitive> {
    Some(match method {
        "lower" => &p::STR_LOWER,
        "upper" => &p::STR_UPPER,
        "capitalize" => &p::STR_CAPITALIZE,
        "title" => &p::STR_TITLE,
        "isdecimal" => &p::STR_ISDECIMAL,
        "isnumeric" => &p::STR_ISNUMERIC,
        "isalpha" => &p::STR_ISALPHA,
        "isalnum" => &p::STR_ISALNUM,
        "isdigit" => &p::STR_ISDIGIT,
        "isspace" => &p::STR_ISSPACE,
        "islower" => &p::STR_ISLOWER,
        "isupper" => &p::STR_ISUPPER,
        _ => return None,
    })
}

impl Builder<'_, '_> {
    /// Gives nothing for a call that has no code of its own here.
    pub(super) fn text_function(&mut self, name: &str, args: &Arguments) -> Option<Step> {
        let is_str = |value: Value| self.ty(value).is(&Atom::Str);
        Some(match (name.strip_prefix("builtins.")?, &args.positional[..]) {
            ("str.format", _) => return self.brace_format(args),
            ("str.split", &[text, ref separator @ ..])
                if let [(keyword, limit)] = &args.keywords[..]
                    && &**keyword == "maxsplit"
                    && separator.len() < 2 =>
            {
                let separator = separator.first().copied().unwrap_or_else(|| self.none());
                return self.text_method("split", text, &[separator, *limit]);
            }
            _ if !args.keywords.is_empty() => return None,
            ("int", &[text, base])
                if is_str(text)
                    && let Some(base @ 2..=36) = self.known_int(base) =>
            {
                Ok(self.parse_integer(text, base))
            }
            (name @ ("bin" | "oct" | "hex"), &[int])
                if matches!(self.ty(int).single(), Some(Atom::Int(_))) =>
            {
                let specification = self.text(&format!("#{}", if name == "hex" { "x" } else { &name[..1] }));
                self.format_field(int, None, Some(specification))
            }
            ("str", []) => Ok(self.text("")),
            ("repr", &[value]) if self.are_plain_data(&[value]) => self.format_field(value, Some('r'), None),
            ("format", &[value, spec]) if is_str(spec) && self.are_plain_data(&[value]) => {
                self.format_field(value, None, Some(spec))
            }
            (name, &[text, ref rest @ ..]) => {
                return self.text_method(name.strip_prefix("str.")?, text, rest);
            }
            _ => return None,
        })
    }

    fn text_method(&mut self, method: &str, text: Value, args: &[Value]) -> Option<Step> {
        let is = |value: &Value, atom: Atom| self.ty(*value).is(&atom);
        let are_ints =
            |values: &[Value], most| values.len() <= most && values.iter().all(|value| is(value, INT));
        Some(match (method, args) {
            (_, []) if let Some(primitive) = primitive_without_arguments(method) => {
                Ok(self.prim(primitive, &[text]))
            }
            ("strip" | "lstrip" | "rstrip", [] | [_]) if args.iter().all(|set| is(set, Atom::Str)) => {
                let sides = [text, self.bool(method != "rstrip"), self.bool(method != "lstrip")];
                let primitive = if args.is_empty() { &p::STR_STRIP } else { &p::STR_STRIP_CHARACTERS };
                Ok(self.prim(primitive, &[&sides, args].concat()))
            }
            ("startswith" | "endswith", &[affix]) => {
                return self.has_affix(text, affix, method == "endswith");
            }
            ("find" | "rfind" | "index" | "rindex" | "count", [part, window @ ..])
                if is(part, Atom::Str) && are_ints(window, 2) =>
            {
                self.search(method, text, *part, window)
            }
            ("replace", [old, new]) if is(old, Atom::Str) && is(new, Atom::Str) => {
                Ok(self.prim(&p::STR_REPLACE, &[text, *old, *new]))
            }
            ("split", []) => Ok(self.split_text(text, None, None)),
            ("split", [separator, limit @ ..])
                if (is(separator, Atom::Str) || is(separator, Atom::None)) && are_ints(limit, 1) =>
            {
                Ok(self.split_text(
                    text,
                    is(separator, Atom::Str).then_some(*separator),
                    limit.first().copied(),
                ))
            }
            ("partition" | "rpartition", [separator]) if is(separator, Atom::Str) => {
                self.partition(text, *separator, method == "rpartition")
            }
            ("ljust" | "rjust" | "center" | "zfill", [width, fill @ ..])
                if is(width, INT)
                    && fill.len() <= usize::from(method != "zfill")
                    && fill.iter().all(|fill| is(fill, Atom::Str)) =>
            {
                let fill = fill
                    .first()
                    .copied()
                    .unwrap_or_else(|| self.text(if method == "zfill" { "0" } else { " " }));
                let align = match method {
                    "ljust" => b'<',
                    "rjust" => b'>',
                    "center" => b'^',
                    _ => b'=',
                };
                let align = self.int(align.into());
                Ok(self.prim(&p::STR_PAD, &[text, *width, fill, align]))
            }
            ("removeprefix" | "removesuffix", [affix]) if is(affix, Atom::Str) => {
                self.remove_affix(text, *affix, method == "removesuffix")
            }
            ("join", &[pieces]) => self.join(text, pieces),
            ("translate", &[table]) if self.is_translation_table(table) => {
                return self.translate(text, table);
            }
            _ => return None,
        })
    }

    fn has_affix(&mut self, text: Value, affix: Value, at_end: bool) -> Option<Step> {
        let is_tuple = self.ty(affix).single().is_some_and(Atom::is_fixed_tuple);
        let affixes = if is_tuple { self.parts(affix) } else { vec![affix] };
        affixes.iter().all(|affix| self.ty(*affix).is(&Atom::Str)).then(|| {
            let (at_end, none) = (self.bool(at_end), self.bool(false));
            Ok(affixes.iter().fold(none, |any, affix| {
                let has_it = self.prim(&p::STR_HAS_AFFIX, &[text, *affix, at_end]);
                self.prim(&p::EITHER, &[any, has_it])
            }))
        })
    }

    fn remove_affix(&mut self, text: Value, affix: Value, at_end: bool) -> Step {
        let side = self.bool(at_end);
        let has_it = self.prim(&p::STR_HAS_AFFIX, &[text, affix, side]);
        let without = |b: &mut Self| {
            let [length, removed] = [text, affix].map(|text| b.prim(&p::STR_LENGTH, &[text]));
            let (start, step) = (if at_end { b.int(0) } else { removed }, b.int(1));
            let count = b.prim(&p::WRAPPING_SUB, &[length, removed]);
            Ok(b.prim(&p::STR_SLICE, &[text, start, step, count]))
        };
        self.branch(has_it, without, |_| Ok(text))
    }

    /// `int(text, base)`.
    pub(super) fn parse_integer(&mut self, text: Value, base: i64) -> Value {
        let base = self.int(base);
        let big = self.prim(&p::STR_TO_INT, &[text, base]);
        self.narrowed_integer(big)
    }

    fn search(&mut self, method: &str, text: Value, part: Value, window: &[Value]) -> Step {
        let start = window.first().copied().unwrap_or_else(|| self.int(0));
        let end = window.get(1).copied().unwrap_or_else(|| self.int(i64::MAX));
        if method == "count" {
            return Ok(self.prim(&p::STR_COUNT, &[text, part, start, end]));
        }
        let backward = self.bool(method.starts_with('r'));
        let index = self.prim(&p::STR_FIND, &[text, part, start, end, backward]);
        if method.ends_with("index") {
            let is_found = self.prim(&p::IS_NATURAL, &[index]);
            self.require(is_found)?;
        }
        Ok(index)
    }

    fn split_text(&mut self, text: Value, separator: Option<Value>, limit: Option<Value>) -> Value {
        let (limit, list) = (limit.unwrap_or_else(|| self.int(-1)), self.list_of(&Atom::Str.into()));
        match separator {
            Some(separator) => self.prim_as(&p::STR_SPLIT, &[text, separator, limit], list),
            None => self.prim_as(&p::STR_SPLIT_WORDS, &[text, limit], list),
        }
    }

    fn partition(&mut self, text: Value, separator: Value, backward: bool) -> Step {
        let [length, gap] = [text, separator].map(|text| self.prim(&p::STR_LENGTH, &[text]));
        let (zero, one, empty) = (self.int(0), self.int(1), self.text(""));
        let has_separator = self.compare_numbers(CompareOp::Gt, gap, zero);
        self.require(has_separator)?;
        let index = self.search(if backward { "rfind" } else { "find" }, text, separator, &[])?;
        let is_found = self.prim(&p::IS_NATURAL, &[index]);
        let around = |b: &mut Self| {
            let after = b.prim(&p::WRAPPING_ADD, &[index, gap]);
            let rest = b.prim(&p::WRAPPING_SUB, &[length, after]);
            let [head, tail] = [(zero, index), (after, rest)]
                .map(|(start, count)| b.prim(&p::STR_SLICE, &[text, start, one, count]));
            Ok(b.tuple(&[head, separator, tail]))
        };
        self.branch(is_found, around, |b| {
            Ok(b.tuple(&if backward { [empty, empty, text] } else { [text, empty, empty] }))
        })
    }

    fn join(&mut self, separator: Value, pieces: Value) -> Step {
        self.dispatch(pieces, &mut |b, pieces| match b.atom(pieces) {
            atom @ Atom::Heap(heap)
                if (b.is_list(&atom) || b.is_tuple(&atom))
                    && b.user_class(&atom).is_none()
                    && b.cx.lattice.field_type(heap, CONTENTS).all(|item| *item == Atom::Str) =>
            {
                Ok(b.prim(&p::STR_JOIN, &[separator, pieces]))
            }
            atom if b.is_iterator(&atom) || atom.is_fixed_tuple() || atom == Atom::Str => {
                b.call_library("join", &[separator, pieces])
            }
            _ => b
                .call_pure_function("builtins.str.join", &Arguments::positional(&[separator, pieces]))
                .unwrap_or_else(|| b.call_out_described(crate::registry::Returns::Str)),
        })
    }

    /// A table of integers, as `str.maketrans` makes from two strings, has a quicker way than the library's.
    fn translate(&mut self, text: Value, table: Value) -> Option<Step> {
        let args = Arguments::positional(&[text, table]);
        if ![CONTENTS, DICT_VALUES]
            .iter()
            .all(|field| self.cx.lattice.field_type(self.heap_of(table), *field).is(&INT))
        {
            return self.call_stand_in("translate", &args);
        }
        let translated = self.prim(&p::STR_TRANSLATE_ASCII, &[table, text]);
        let length = self.prim(&p::STR_LENGTH, &[translated]);
        let is_done = self.number_truth(length);
        let by_cpython = |b: &mut Self| {
            Ok(b.call_directly(DirectCall::named("builtins.str.translate", Atom::Str.into()), &args))
        };
        Some(self.branch(is_done, |_| Ok(translated), by_cpython))
    }

    fn is_translation_table(&self, table: Value) -> bool {
        self.ty(table).single().and_then(|atom| self.heap_kind(atom)) == Some(&HeapKind::Dict(None))
            && self.are_plain_data(&[table])
    }
}
