//! What a call out may be given without a sync: things that lead to no copied object and to none of the
//! user's code.

use frazil_abi::{Base, Form, LayoutKind, Manifest, Place, ReprId, StructKind, Symbol, Unit};
use frazil_flow::Op;
use pyo3::prelude::*;
use pyo3::types::PyString;
use pyo3::{ffi, intern};

use super::Session;
use crate::cpython::attributes::materialized_dict;
use crate::cpython::{self, BODY, Object, name, py};
use crate::memory::Address;
use crate::view::classes::{Nature, nature_of};

/// Modules and types whose C functions touch nothing but their arguments.
const HARMLESS_OWNERS: &[&str] = &[
    "math",
    "cmath",
    "time",
    "_operator",
    "_struct",
    "_bisect",
    "binascii",
    "unicodedata",
    "zlib",
    "array",
    "decimal",
    "numpy",
    "scipy",
    "builtins.str",
    "builtins.bytes",
    "builtins.bytearray",
    "builtins.int",
    "builtins.float",
    "builtins.complex",
];

const HARMLESS_BUILTINS: &[&str] = &[
    "abs",
    "all",
    "any",
    "ascii",
    "bin",
    "bool",
    "chr",
    "divmod",
    "format",
    "hash",
    "hex",
    "isinstance",
    "iter",
    "len",
    "list",
    "max",
    "min",
    "next",
    "oct",
    "open",
    "ord",
    "pow",
    "range",
    "repr",
    "round",
    "slice",
    "sorted",
    "sum",
    "tuple",
    "Ellipsis",
    "NotImplemented",
];

/// How deep tuples are searched before they are assumed to hold anything.
const DEEPEST_TUPLE: u32 = 8;

#[derive(Clone, Copy)]
pub(super) enum SymbolHarm {
    Harmless,
    /// Harmless while `sys.stdout` is.
    Print,
    Unknown,
}

impl SymbolHarm {
    pub(super) fn of(symbol: &Symbol) -> Self {
        let Symbol::Builtin(name) = symbol else { return Self::Unknown };
        let is_under = |owner: &&str| {
            name.strip_prefix(owner).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        match name.strip_prefix("builtins.") {
            Some("print") => Self::Print,
            Some(builtin) if HARMLESS_BUILTINS.contains(&builtin) => Self::Harmless,
            _ if HARMLESS_OWNERS.iter().any(is_under) => Self::Harmless,
            _ => Self::Unknown,
        }
    }
}

/// Other instructions import, or use the function's globals.
pub(super) fn is_self_contained(op: &Op) -> bool {
    match op {
        Op::Python { expression, .. } => !expression.contains("import"),
        _ => !matches!(op, Op::LoadGlobal(_) | Op::StoreGlobal(..) | Op::DeleteGlobal(_)),
    }
}

pub(super) fn writes_system_state(manifest: &Manifest) -> bool {
    manifest.places.iter().any(|place| match place.place {
        Place::Global(namespace, _) if place.written => matches!(&manifest.symbols[namespace.index()], Symbol::Namespace(name) if matches!(&**name, "sys" | "builtins")),
        _ => false,
    })
}

/// Whether one of the signals that programs commonly handle has a handler that is written in Python.
pub(super) fn has_signal_handlers() -> bool {
    use libc::{
        SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGPROF, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGVTALRM, SIGWINCH,
        SIGXCPU,
    };
    let Some(getsignal) = cpython::imported("_signal").and_then(|module| module.dict_get(name!("getsignal")))
    else {
        return false;
    };
    [
        SIGINT, SIGTERM, SIGALRM, SIGVTALRM, SIGPROF, SIGUSR1, SIGUSR2, SIGHUP, SIGQUIT, SIGCHLD, SIGWINCH,
        SIGXCPU,
    ]
    .into_iter()
    .any(|signal| {
        let handler = cpython::new_int(signal.into()).and_then(|signal| getsignal.call(&[signal]));
        handler.is_ok_and(|handler| {
            handler.is_callable() && nature_of(Object::of(&handler).class()).nature != Nature::CFunction
        })
    })
}

/// Whether dropping the last reference runs none of the user's code.
pub(crate) fn dies_quietly(object: Object) -> bool {
    // Keeping a bound method waiting would keep its receiver alive too.
    let is_bound = matches!(nature_of(object.class()).nature, Nature::CFunction | Nature::Method);
    let leaves_receiver = is_bound
        && !object.has_weak_references()
        && object.member(BODY + 8).is_some_and(|receiver| receiver.references() > 1);
    leaves_receiver || dies_quietly_within(object, DEEPEST_TUPLE)
}

fn dies_quietly_within(object: Object, depth: u32) -> bool {
    if object.is_float() || object.is_int() || object.is_str() {
        return true;
    }
    let parts_do = |mut parts: &mut dyn Iterator<Item = Object>| {
        depth > 0 && Iterator::all(&mut parts, |part| dies_quietly_within(part, depth - 1))
    };
    match nature_of(object.class()).nature {
        // One that an error has left unfilled has null items.
        Nature::Tuple | Nature::List => {
            parts_do(&mut (0..object.length()).filter_map(|index| object.item_address(index).get()))
        }
        Nature::Dict => parts_do(&mut object.dict_entries().flat_map(<[Object; 2]>::from)),
        Nature::Dispenser | Nature::Forward | Nature::Class(Some(Base::Tuple))
            if !nature_of(object.class()).finalizes =>
        {
            let mut referents = Vec::new();
            object.push_referents(&mut referents);
            parts_do(&mut referents.into_iter().filter(|part| part.references() == 1))
        }
        Nature::Bare => true,
        _ if object.class().has_flag(ffi::Py_TPFLAGS_BASE_EXC_SUBCLASS) => {
            exception_dies_quietly(object, depth)
        }
        Nature::Deque => {
            !object.has_weak_references() && parts_do(&mut cpython::collections::deque_items(object))
        }
        Nature::Set | Nature::FrozenSet => {
            !object.has_weak_references() && parts_do(&mut cpython::sets::keys(object))
        }
        Nature::Method => parts_do(&mut object.member(BODY + 8).into_iter()),
        _ => is_harmless_object(object, 0) && !object.has_weak_references(),
    }
}

/// What it shares with something else is taken to live on.
fn exception_dies_quietly(exception: Object, depth: u32) -> bool {
    if nature_of(exception.class()).finalizes || exception.has_weak_references() || depth == 0 {
        return false;
    }
    let mut pending = Vec::new();
    exception.push_referents(&mut pending);
    while let Some(part) = pending.pop() {
        let is_traceback = part.class().pointer() == (&raw mut ffi::PyTraceBack_Type).cast();
        if is_traceback && part.references() == 1 {
            // Its frame dies with it, though the next frame in may hold that too.
            let [next, frame] = [BODY, BODY + 8].map(|offset| part.member(offset));
            pending.extend(next);
            frame
                .into_iter()
                .filter(|frame| frame.is_tracked())
                .for_each(|frame| frame.push_referents(&mut pending));
        } else if part.references() == 1 && !dies_quietly_within(part, depth - 1) {
            return false;
        }
    }
    true
}

pub(super) fn is_harmless_object(object: Object, depth: u32) -> bool {
    let wraps_harmless = |attribute: &Bound<'static, PyString>| {
        object.owned().getattr(attribute).is_ok_and(|wrapped| is_harmless_object(Object::of(&wrapped), depth))
    };
    // A file's dict has its name and its mode, and may have a method that the user has replaced.
    let has_plain_dict = || {
        materialized_dict(object)
            .is_none_or(|dict| dict.dict_entries().all(|(_, value)| !value.owned().is_callable()))
    };
    match nature_of(object.class()).nature {
        Nature::None
        | Nature::Bool
        | Nature::Int
        | Nature::Float
        | Nature::Complex
        | Nature::Str
        | Nature::Bytes
        | Nature::ByteArray
        | Nature::Array => true,
        Nature::Range | Nature::RangeIterator | Nature::Singleton | Nature::Inert => true,
        Nature::Pattern | Nature::Match | Nature::Packer => true,
        Nature::Date | Nature::TimeDelta => true,
        Nature::DateTime => crate::view::inert::is_naive(object),
        Nature::CallIterator => crate::view::inert::gives_matches(object),
        Nature::NumpyScalar | Nature::ArrayFunction => true,
        Nature::Tuple => depth > 0 && object.items().all(|item| is_harmless_object(item, depth - 1)),
        Nature::Slice => (0..3)
            .filter_map(|index| object.member(BODY + index * 8))
            .all(|bound| bound.is_none() || bound.is_int()),
        Nature::CFunction => {
            object.member(BODY + 8).is_some_and(|receiver| is_harmless_object(receiver, depth))
        }
        Nature::TextFile => has_plain_dict() && wraps_harmless(intern!(py(), "buffer")),
        Nature::BufferedFile => has_plain_dict() && wraps_harmless(intern!(py(), "raw")),
        Nature::RawFile => has_plain_dict(),
        // It holds its file's `write`.
        Nature::CsvWriter => object.member(BODY).is_some_and(|write| is_harmless_object(write, depth)),
        // The dtype's kind, and what owns the memory of a view.
        Nature::NdArray => {
            object.member(56).is_some_and(|dtype| b"biufcmMSU".contains(&dtype.address().plus(24).get()))
                && object.member(48).is_none_or(|base| is_harmless_object(base, 0))
        }
        Nature::Method => object.member(BODY + 8).is_some_and(crate::numpy::is_random_generator),
        Nature::Ufunc => object
            .owned()
            .getattr("__name__")
            .is_ok_and(|name| Object::of(&name).text().is_some_and(|name| !name.ends_with("(vectorized)"))),
        _ => false,
    }
}

impl Session {
    pub(super) fn is_harmless(&self, repr: ReprId, at: Address) -> bool {
        self.is_harmless_within(repr, at, DEEPEST_TUPLE)
    }

    fn is_harmless_within(&self, repr: ReprId, at: Address, depth: u32) -> bool {
        match self.tables.active_form(repr, at) {
            Form::Unit(Unit::Symbol(symbol)) => match self.calls.harmless_symbols[symbol.index()] {
                SymbolHarm::Harmless => true,
                SymbolHarm::Print => cpython::system_namespace()
                    .dict_get(name!("stdout"))
                    .is_some_and(|file| is_harmless_object(file, 0)),
                SymbolHarm::Unknown => false,
            },
            Form::Object => {
                at.get::<Address>() == self.exports.context.plain_file.get()
                    || is_harmless_object(at.get(), depth)
            }
            Form::Struct(
                StructKind::Tuple
                | StructKind::Complex
                | StructKind::Keywords(_)
                | StructKind::Range
                | StructKind::Slice
                | StructKind::Method(_)
                | StructKind::Bound,
                fields,
            ) => fields.iter().all(|&field| self.is_harmless_within(field.repr, at.slot(field), depth)),
            Form::Struct(..) => false,
            Form::Pointer { .. } if !at.get::<Address>().is_null() => {
                let object: Address = at.get();
                let LayoutKind::Tuple { item, stride } = self.tables.layout(object.layout()).kind else {
                    return false;
                };
                depth > 0
                    && (0..object.list().length.get()).all(|index| {
                        self.is_harmless_within(item, object.list().item(index, stride), depth - 1)
                    })
            }
            _ => true,
        }
    }
}
