//! Takes the next line of a plain file, the next row of a `csv.reader` over one, or the next match of a `finditer`,
//! with no Python frame. Any of these may be inside `enumerate`, `zip`, `islice` or a `map` of a conversion.
//!
//! A row that needs no unquoting is split straight into a native list.

use frazil_abi::{Callout, Form, LayoutKind};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::callout::{Stop, raised};
use super::{Session, harmless};
use crate::cpython::{self, BODY, Object, Owned, iterators, name, py};
use crate::memory::Address;
use crate::values::Text;
use crate::view::classes::{Nature, nature_of};
use crate::view::inert::gives_matches;
use crate::view::names;

/// Where a `csv.reader` keeps its lines and its `line_num`. `generated.h` knows the second too.
const READER_LINES: usize = BODY;
const READER_LINE_NUMBER: usize = 80;

/// An iterator that runs none of the user's code. It is forgotten when it dies or any other call out is made.
#[derive(Clone, Copy)]
pub(super) struct Source {
    pub(super) iterator: Object,
    dialect: Option<Dialect>,
}

/// What makes a line more than fields between delimiters.
#[derive(Clone, Copy)]
struct Dialect {
    delimiter: u8,
    /// The characters that have a meaning of their own. Null stands in for any that the dialect lacks.
    special: [u8; 5],
    longest_field: usize,
}

impl Source {
    pub(super) fn of(iterator: Object) -> Option<Self> {
        let is_reader = nature_of(iterator.class()).nature == Nature::CsvReader;
        runs_no_python(iterator)
            .then(|| Self { iterator, dialect: is_reader.then(|| Dialect::of(iterator)).flatten() })
    }
}

fn is_plain_file(file: Object) -> bool {
    matches!(nature_of(file.class()).nature, Nature::TextFile | Nature::BufferedFile | Nature::RawFile)
        && harmless::is_harmless_object(file, 0)
}

/// Whether its steps run none of the user's code, and give only new plain data.
fn runs_no_python(iterator: Object) -> bool {
    let all_do = |iterators: Object| iterators.items().all(runs_no_python);
    match nature_of(iterator.class()).nature {
        Nature::CsvReader => iterator.member(READER_LINES).is_some_and(is_plain_file),
        Nature::CallIterator => gives_matches(iterator),
        Nature::RangeIterator => true,
        Nature::Enumerate => {
            iterators::enumerate_state(iterator).is_some_and(|(inner, _)| runs_no_python(inner))
        }
        Nature::Zip => iterators::zip_state(iterator).is_some_and(all_do),
        Nature::Islice => iterator.member(BODY).is_some_and(runs_no_python),
        Nature::Map => {
            iterator.member(BODY).is_some_and(all_do) && iterator.member(BODY + 8).is_some_and(is_conversion)
        }
        _ => is_plain_file(iterator),
    }
}

/// Such as `float` or `str.split`.
fn is_conversion(function: Object) -> bool {
    let is_of_text =
        |name: &str| ["builtins.str.", "builtins.bytes."].iter().any(|class| name.starts_with(class));
    !function.is_function()
        && names::builtin_name(function).is_some_and(|name| {
            matches!(&*name, "builtins.float" | "builtins.int" | "builtins.len") || is_of_text(&name)
        })
}

impl Dialect {
    /// Gives nothing for one under which no line is plain.
    fn of(reader: Object) -> Option<Self> {
        const QUOTINGS_THAT_KEEP_TEXT: [i64; 3] = [0, 1, 3];
        let dialect = reader.owned().getattr("dialect").ok()?;
        let number = |name| dialect.getattr(name).ok()?.extract::<i64>().ok();
        let character = |name| dialect.getattr(name).ok()?.extract::<char>().ok().filter(char::is_ascii);
        let special = [character("quotechar"), character("escapechar"), Some('\0'), Some('\r'), Some('\n')];
        let limit = cpython::imported("_csv")?.dict_get(name!("field_size_limit"))?.call(&[]).ok()?;
        let plain = Self {
            delimiter: character("delimiter")? as u8,
            special: special.map(|character| character.map_or(0, |character| character as u8)),
            longest_field: limit.extract().ok()?,
        };
        (QUOTINGS_THAT_KEEP_TEXT.contains(&number("quoting")?) && number("skipinitialspace")? == 0)
            .then_some(plain)
    }

    /// The line without its ending, if it is plain and not empty.
    fn plain_part(self, line: &[u8]) -> Option<&[u8]> {
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        // With no early exit, this looks at many bytes at once.
        let is_special = |byte: &u8| self.special.iter().fold(false, |any, special| any | (special == byte));
        let is_plain = !line.iter().fold(false, |any, byte| any | is_special(byte));
        (is_plain && (1..=self.longest_field).contains(&line.len())).then_some(line)
    }
}

fn next_item(iterator: Object) -> PyResult<Option<Owned>> {
    // SAFETY: it is a live iterator. The result is a new reference, or null at the end or with an error set.
    let item = unsafe { Bound::from_owned_ptr_or_opt(py(), pyo3::ffi::PyIter_Next(iterator.pointer())) };
    item.map_or_else(|| PyErr::take(py()).map_or(Ok(None), Err), |item| Ok(Some(item)))
}

/// `enumerate` and `zip` keep their tuple for the next item. Its parts are moved out, so that they need no links.
fn unshared(item: Owned) -> PyResult<Owned> {
    let kept = Object::of(&item);
    if !kept.is_tuple() || kept.references() != 2 {
        return Ok(item);
    }
    let tuple = cpython::new_tuple(kept.length())?;
    for index in 0..kept.length() {
        let part = cpython::exchange(kept.item_address(index), Some(Object::none().owned()));
        cpython::exchange(Object::of(&tuple).item_address(index), part.map(unshared).transpose()?);
    }
    Ok(tuple)
}

/// Has the reader itself parse the row that starts with a line which has been taken from its file.
fn parse_row(reader: Object, first_line: Owned) -> PyResult<Option<Owned>> {
    let field = reader.address().plus(READER_LINES);
    let chain = py().import("itertools")?.getattr("chain")?;
    let lines = chain.call1((PyTuple::new(py(), [first_line])?, field.get::<Object>().owned()))?;
    let file = cpython::exchange(field, Some(lines));
    let row = next_item(reader);
    cpython::exchange(field, file);
    row
}

impl Session {
    /// Gives nothing at the end of the source, which is not to be read again.
    pub(super) fn take_from(
        &mut self,
        source: Source,
        callout: &Callout,
        buffer: Address,
    ) -> Option<Result<(), Box<Stop>>> {
        let item = match source.dialect.filter(|_| self.calls.sampled_feed.is_none()) {
            None => next_item(source.iterator).and_then(|item| item.map(unshared).transpose()),
            Some(dialect) => match next_item(source.iterator.address().plus(READER_LINES).get()) {
                Ok(Some(line))
                    if self.deliver_plain_row(dialect, Object::of(&line), callout, buffer).is_some() =>
                {
                    let count = source.iterator.address().plus(READER_LINE_NUMBER);
                    count.set(count.get::<u64>() + 1);
                    return Some(Ok(()));
                }
                Ok(Some(line)) => parse_row(source.iterator, line),
                ended => ended,
            },
        };
        Some(match item.transpose()? {
            Ok(item) => self.deliver(callout, Ok(item), buffer),
            Err(error) => Err(Box::new(raised(error))),
        })
    }

    /// Gives nothing, and leaves the result unset, unless the line is plain and the result can be a list of strings.
    fn deliver_plain_row(
        &mut self,
        dialect: Dialect,
        line: Object,
        callout: &Callout,
        buffer: Address,
    ) -> Option<()> {
        let (tables, slot) = (self.tables, callout.result.filter(|_| !callout.raising.drops_value)?);
        let text = line.is_str().then(|| Text::of(line))?;
        let (plain, is_delimiter) =
            (dialect.plain_part(text.ascii()?)?, |byte: &u8| *byte == dialect.delimiter);
        let (list_tag, (layout, stride, item, item_tag)) = tables.find_arm(slot.repr, |form| {
            let Form::Pointer { layouts, .. } = form else { return None };
            layouts.iter().find_map(|&layout| {
                let LayoutKind::List { class: None, item, stride } = tables.layout(layout).kind else {
                    return None;
                };
                let (tag, ()) = tables.find_arm(item, |form| (*form == Form::Str).then_some(()))?;
                Some((layout, stride, item, tag))
            })
        })?;
        let row = self.heap.new_object(layout, tables.layout(layout));
        self.heap.lengthen_list(
            row.list(),
            plain.iter().filter(|byte| is_delimiter(byte)).count() + 1,
            stride,
        )?;
        let mut index = 0;
        text.split_ascii(plain.len(), dialect.delimiter, usize::MAX, |field| {
            tables.set_arm(item, row.list().item(index, stride), item_tag, field);
            index += 1;
        });
        tables.set_arm(slot.repr, buffer.slot(slot), list_tag, row);
        Some(())
    }
}
