//! Compiled regular expressions, their matches, and `struct.Struct`. Their methods are direct calls.

use frazil_abi::{Inert, LONGEST_FIXED_TUPLE, StructKind};
use frazil_flow::{Const, Name};
use frazil_ir::{Atom, CONTENTS, DICT_VALUES, HeapKind, INT, Op, Type, Value, primitives as p};

use super::binding::Arguments;
use super::direct::DirectCall;
use super::{Builder, Step, Stop};
use crate::patterns;

fn methods(inert: &Inert) -> &'static [&'static str] {
    match inert {
        Inert::Pattern { .. } => {
            &["match", "fullmatch", "search", "findall", "finditer", "split", "sub", "subn"]
        }
        Inert::Match { .. } => &["group", "groups", "groupdict", "start", "end", "span"],
        Inert::Struct(_) => &["pack", "pack_into", "unpack", "unpack_from"],
        Inert::Generator => super::numpy::GENERATOR_METHODS,
        Inert::Date | Inert::DateTime | Inert::TimeDelta => super::calendar::methods(inert),
    }
}

fn or_none(atom: Atom) -> Type {
    [Atom::None, atom].into_iter().collect()
}

/// Gives nothing for one that is too long to be a value.
fn tuple_of(item: Type, length: usize) -> Option<Type> {
    (length <= LONGEST_FIXED_TUPLE).then(|| Atom::structure(StructKind::Tuple, vec![item; length]).into())
}

impl Builder<'_, '_> {
    pub(super) fn inert_attribute(&mut self, object: Value, inert: &Inert, name: &Name) -> Step {
        if methods(inert).contains(&&**name) {
            return Ok(self.pack(StructKind::Method(name.clone()), &[object]));
        }
        let result = match (inert, &**name) {
            (Inert::Match { .. }, "lastgroup") => or_none(Atom::Str),
            (Inert::Match { .. }, "lastindex") => or_none(INT),
            (Inert::Struct(_), "size") => INT.into(),
            _ if inert.is_from_calendar() => return self.calendar_field(object, inert, name),
            _ => return Err(Stop::Unsupported),
        };
        let getter = DirectCall::named(&format!("_operator.attrgetter('{name}')"), result);
        Ok(self.call_directly(getter, &Arguments::positional(&[object])))
    }

    /// A function of `re` with a literal pattern and no flags, as the method of that pattern compiled once.
    pub(super) fn call_with_literal_pattern(&mut self, name: &str, args: &Arguments) -> Option<Step> {
        let function = name.strip_prefix("re.").filter(|function| !function.contains('.'))?;
        if args.positional.len() != if function == "sub" { 3 } else { 2 } || !args.keywords.is_empty() {
            return None;
        }
        let (method, source) = (format!("re.Pattern.{function}"), self.known_str(args.positional[0])?);
        let ty = Atom::Inert(Inert::Pattern { groups: patterns::count_groups(&source)? }).into();
        let pattern = self.emit(Op::Const(Const::Other(patterns::compiled(&source).into())), &[], ty, None);
        self.inert_method(&method, &Arguments::positional(&args.positional[1..]).with_receiver(pattern))
    }

    /// `match[group]`.
    pub(super) fn match_item(&mut self, object: Value, group: Value) -> Step {
        self.inert_method("re.Match.group", &Arguments::positional(&[object, group]))
            .unwrap_or(Err(Stop::Unsupported))
    }

    /// The receiver is the first argument. Gives nothing for a call that must be a call out.
    pub(super) fn inert_method(&mut self, name: &str, args: &Arguments) -> Option<Step> {
        let Some(Atom::Inert(inert)) = self.ty(*args.positional.first()?).single().cloned() else {
            return None;
        };
        let method = name.strip_prefix(inert.class_name())?.strip_prefix('.')?;
        if !self.are_plain_data(&args.values()) {
            return None;
        }
        if let Inert::Match { groups } = inert
            && args.keywords.is_empty()
            && let Some(step) = self.read_match(method, groups.into(), &args.positional)
        {
            return Some(step);
        }
        let (text, group) = (Type::from(Atom::Str), or_none(Atom::Str));
        let result = match (inert, method, &args.positional[1..]) {
            (Inert::Pattern { groups }, "match" | "fullmatch" | "search", _) => {
                or_none(Atom::Inert(Inert::Match { groups }))
            }
            (Inert::Pattern { groups: 0 | 1 }, "findall", _) | (Inert::Pattern { groups: 0 }, "split", _) => {
                self.list_of(&text)
            }
            (Inert::Pattern { groups }, "findall", _) => self.list_of(&tuple_of(text, groups as usize)?),
            (Inert::Pattern { .. }, "split", _) => self.list_of(&group),
            (Inert::Pattern { .. }, "finditer", _) => Atom::Object.into(),
            (Inert::Pattern { .. }, "sub", &[replacement, ..]) if self.ty(replacement) == text => {
                return Some(self.substitute(replacement, DirectCall::named(name, text), args));
            }

            (Inert::Match { .. }, "group", [_]) => group,
            (Inert::Match { .. }, "group", several @ [_, ..]) => tuple_of(group, several.len())?,
            (Inert::Match { .. }, "groupdict", []) if args.keywords.is_empty() => {
                let dict = self.site(HeapKind::Dict(None));
                self.cx.lattice.grow_field(dict, CONTENTS, &text);
                self.cx.lattice.grow_field(dict, DICT_VALUES, &group);
                self.cx.note_store(dict, None, &group);
                Atom::Heap(dict).into()
            }
            (Inert::Match { .. }, "start" | "end", _) => INT.into(),
            (Inert::Match { .. }, "span", _) => tuple_of(INT.into(), 2)?,
            (Inert::Struct(_), "pack", _) => Atom::Bytes.into(),
            (Inert::Struct(_), "pack_into", _) => Atom::None.into(),
            (Inert::Struct(_), "unpack" | "unpack_from", _) => {
                return self.call_for_seen_results(DirectCall::named(name, Type::never()), args);
            }
            _ => return None,
        };
        Some(Ok(self.call_directly(DirectCall::named(name, result).with_effect(method == "pack_into"), args)))
    }

    /// Reads the match's own marks. Gives nothing unless the groups are given by literal numbers.
    fn read_match(&mut self, method: &str, groups: i64, args: &[Value]) -> Option<Step> {
        let (&found, which) = args.split_first()?;
        let number = |value: &Value| self.known_int(*value).filter(|number| (0..=groups).contains(number));
        let numbers: Vec<i64> = match (method, which) {
            ("groups", []) if groups <= LONGEST_FIXED_TUPLE as i64 => (1..=groups).collect(),
            ("groups", _) => return None,
            (_, []) => vec![0],
            _ => which.iter().map(number).collect::<Option<_>>()?,
        };
        Some(match (method, &numbers[..]) {
            ("group", &[number]) => self.match_group(found, number),
            ("group" | "groups", _) => {
                let texts: Step<Vec<Value>> =
                    numbers.iter().map(|number| self.match_group(found, *number)).collect();
                texts.map(|texts| self.tuple(&texts))
            }
            ("start" | "end", &[number]) => Ok(self.match_span(found, number)[usize::from(method == "end")]),
            ("span", &[number]) => {
                let span = self.match_span(found, number);
                Ok(self.tuple(&span))
            }
            _ => return None,
        })
    }

    fn match_span(&mut self, found: Value, group: i64) -> [Value; 2] {
        [2 * group, 2 * group + 1].map(|index| {
            let index = self.int(index);
            self.prim(&p::MATCH_MARK, &[found, index])
        })
    }

    fn match_group(&mut self, found: Value, group: i64) -> Step {
        let [start, end] = self.match_span(found, group);
        let took_part = if group == 0 { self.bool(true) } else { self.prim(&p::IS_NATURAL, &[start]) };
        self.branch(took_part, |b| Ok(b.prim(&p::MATCH_PART, &[found, start, end])), |b| Ok(b.none()))
    }

    /// A replacement with a backslash is a template, which Python code must read.
    fn substitute(&mut self, replacement: Value, call: DirectCall, args: &Arguments) -> Step {
        let backslash = self.text("\\");
        let is_template = match self.known_str(replacement) {
            Some(replacement) => self.bool(replacement.contains('\\')),
            None => self.prim(&p::STR_CONTAINS, &[replacement, backslash]),
        };
        let call_out = |b: &mut Self| b.call_out(frazil_abi::Reach::Anything, Atom::Str.into());
        self.branch(is_template, call_out, |b| Ok(b.call_directly(call, args)))
    }
}
