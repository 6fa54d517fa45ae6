//! What a class says about its instances, cached by the class's version.

use std::cell::Cell;

use frazil_abi::{Base, Class, DictPart, SymbolId};
use frazil_flow::Name;
use pyo3::ffi;

use super::names;
use crate::cpython::{self, Object, attributes, name};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Nature {
    None,
    Bool,
    Int,
    Float,
    Complex,
    Str,
    Bytes,
    ByteArray,
    Array,
    Tuple,
    List,
    Deque,
    Dict,
    /// `defaultdict` or `OrderedDict`.
    SpecialDict,
    Set,
    FrozenSet,
    /// `object` itself.
    Bare,
    Cell,
    Module,
    Function,
    /// A class that can be a symbol.
    Class(Option<Base>),
    CFunction,
    Descriptor,
    Singleton,
    Method,
    Range,
    Slice,
    Super,
    Property,
    CachedProperty,
    StaticMethod,
    ClassMethod,
    TupleField,
    ItemGetter,
    AttributeGetter,
    Partial,
    Cached,
    DictView(DictPart),
    RangeIterator,
    Forward,
    Backward,
    DictIterator(DictPart),
    SetIterator,
    Enumerate,
    Zip,
    Map,
    Islice,
    TextFile,
    BufferedFile,
    /// A file that wraps no other.
    RawFile,
    CsvReader,
    CsvWriter,
    NdArray,
    Pattern,
    Match,
    /// What `iter` makes of a function and a sentinel, as `finditer` does.
    CallIterator,
    /// `struct.Struct`.
    Packer,
    Date,
    DateTime,
    TimeDelta,
    /// One of NumPy's scalars or dtypes.
    NumpyScalar,
    Ufunc,
    /// A function of NumPy's that arrays of other classes can take over.
    ArrayFunction,
    /// It holds none of the user's objects, and its operations run none of the user's code.
    Inert,
    /// An iterator that hands out what it holds without looking at it.
    Dispenser,
    /// A frame, a traceback, a generator or code: what it holds is used only by running it.
    Machinery,
    WeakReference,
    /// It leads to objects that the cycle collector is not shown.
    Secretive,
    Other,
}

#[derive(Clone, Copy)]
pub(crate) struct ClassFacts {
    pub(crate) nature: Nature,
    /// It has a `__del__` that is not written in C.
    pub(crate) finalizes: bool,
    /// Its `__hash__` and `__eq__` are those of its base in C.
    pub(crate) has_builtin_hash: bool,
}

struct Cache([Cell<Option<(u32, ClassFacts)>>; 512]);

// SAFETY: only a thread that holds the GIL uses it.
unsafe impl Sync for Cache {}

static CACHE: Cache = Cache([const { Cell::new(None) }; 512]);

pub(crate) fn nature_of(class: Object) -> ClassFacts {
    let entry = |version: u32| &CACHE.0[version as usize % CACHE.0.len()];
    match entry(class.version()).get() {
        Some((version, facts)) if version == class.version() && version != 0 => facts,
        _ => {
            // Its lookups give the class a version if it has none.
            let facts = examine(class);
            entry(class.version()).set(Some((class.version(), facts)));
            facts
        }
    }
}

#[cold]
fn examine(class: Object) -> ClassFacts {
    let is_inherited = |name| class.class_lookup(name) == class.c_base().class_lookup(name);
    let finalizes = class
        .class_lookup(name!("__del__"))
        .is_some_and(|method| method.class().class_name() != "wrapper_descriptor");
    let nature = if !class.is_written_in_python() {
        nature_of_c_type(class)
    } else if class.class_name() == "_HAS_DEFAULT_FACTORY_CLASS" {
        Nature::Singleton
    } else if cpython::imported("functools").and_then(|module| module.dict_get(name!("cached_property")))
        == Some(class)
    {
        Nature::CachedProperty
    } else if is_symbol(class) {
        frazil_sources::find_generated_methods(&class.owned());
        Nature::Class(base_of(class))
    } else {
        Nature::Other
    };
    ClassFacts {
        nature,
        finalizes,
        has_builtin_hash: is_inherited(name!("__hash__")) && is_inherited(name!("__eq__")),
    }
}

fn nature_of_c_type(class: Object) -> Nature {
    match &*class.class_name() {
        "NoneType" => Nature::None,
        "bool" => Nature::Bool,
        "int" => Nature::Int,
        "float" => Nature::Float,
        "complex" => Nature::Complex,
        "str" => Nature::Str,
        "bytes" => Nature::Bytes,
        "bytearray" => Nature::ByteArray,
        "array.array" => Nature::Array,
        "tuple" => Nature::Tuple,
        "list" => Nature::List,
        "dict" => Nature::Dict,
        "set" => Nature::Set,
        "frozenset" => Nature::FrozenSet,
        "object" => Nature::Bare,
        // Its instances are no more than their dicts.
        "types.SimpleNamespace" => Nature::Class(Some(Base::Object)),
        "collections.deque" => Nature::Deque,
        "collections.defaultdict" | "collections.OrderedDict" => Nature::SpecialDict,
        "_collections._tuplegetter" | "collections._tuplegetter" => Nature::TupleField,
        "operator.itemgetter" => Nature::ItemGetter,
        "operator.attrgetter" => Nature::AttributeGetter,
        "functools.partial" => Nature::Partial,
        "functools._lru_cache_wrapper" => Nature::Cached,
        "itertools.count"
        | "itertools.repeat"
        | "itertools.product"
        | "itertools.permutations"
        | "itertools.combinations"
        | "itertools.combinations_with_replacement" => Nature::Dispenser,
        "cell" => Nature::Cell,
        "module" => Nature::Module,
        "function" => Nature::Function,
        "builtin_function_or_method" | "builtin_method" => Nature::CFunction,
        "method_descriptor"
        | "wrapper_descriptor"
        | "classmethod_descriptor"
        | "getset_descriptor"
        | "member_descriptor" => Nature::Descriptor,
        "NotImplementedType" | "ellipsis" => Nature::Singleton,
        "method" => Nature::Method,
        "range" => Nature::Range,
        "slice" => Nature::Slice,
        "super" => Nature::Super,
        "property" => Nature::Property,
        "staticmethod" => Nature::StaticMethod,
        "classmethod" => Nature::ClassMethod,
        "dict_keys" => Nature::DictView(DictPart::Keys),
        "dict_values" => Nature::DictView(DictPart::Values),
        "dict_items" => Nature::DictView(DictPart::Items),
        "range_iterator" => Nature::RangeIterator,
        "list_iterator"
        | "tuple_iterator"
        | "str_iterator"
        | "str_ascii_iterator"
        | "bytes_iterator"
        | "bytearray_iterator"
        | "iterator"
        | "array.arrayiterator" => Nature::Forward,
        "list_reverseiterator" | "reversed" => Nature::Backward,
        "dict_keyiterator" => Nature::DictIterator(DictPart::Keys),
        "dict_valueiterator" => Nature::DictIterator(DictPart::Values),
        "dict_itemiterator" => Nature::DictIterator(DictPart::Items),
        "set_iterator" => Nature::SetIterator,
        "enumerate" => Nature::Enumerate,
        "zip" => Nature::Zip,
        "map" => Nature::Map,
        "itertools.islice" => Nature::Islice,
        "_io.TextIOWrapper" => Nature::TextFile,
        "_io.BufferedReader" | "_io.BufferedWriter" | "_io.BufferedRandom" => Nature::BufferedFile,
        "_io.FileIO" | "_io.StringIO" | "_io.BytesIO" => Nature::RawFile,
        "_csv.reader" => Nature::CsvReader,
        "_csv.writer" => Nature::CsvWriter,
        "numpy.ndarray" => Nature::NdArray,
        "numpy.ufunc" => Nature::Ufunc,
        "re.Pattern" => Nature::Pattern,
        "re.Match" => Nature::Match,
        "callable_iterator" => Nature::CallIterator,
        "_struct.Struct" => Nature::Packer,
        "datetime.date" => Nature::Date,
        "datetime.datetime" => Nature::DateTime,
        "datetime.timedelta" => Nature::TimeDelta,
        "decimal.Decimal"
        | "longrange_iterator"
        | "frazil.LargeInt"
        | "frazil.GrowingText"
        | "numpy.random._generator.Generator"
        | "numpy.random.mtrand.RandomState" => Nature::Inert,
        "numpy._ArrayFunctionDispatcher" => Nature::ArrayFunction,
        "frame" | "traceback" | "generator" | "coroutine" | "async_generator" | "code" => Nature::Machinery,
        "weakref.ReferenceType" | "weakref.ProxyType" | "weakref.CallableProxyType" => Nature::WeakReference,
        "numpy.void" | "numpy.object_" | "_contextvars.ContextVar" => Nature::Secretive,
        _ if class
            .resolution_order()
            .any(|ancestor| matches!(&*ancestor.class_name(), "numpy.generic" | "numpy.dtype")) =>
        {
            Nature::NumpyScalar
        }
        _ => Nature::Other,
    }
}

fn defines_any(class: Object, names: &[&str]) -> bool {
    names.iter().any(|name| class.class_entry(Object::of(&cpython::intern(name))).is_some())
}

fn is_symbol(class: Object) -> bool {
    class.resolution_order().all(|ancestor| {
        if ancestor.is_written_in_python() {
            is_plain_metaclass(ancestor.class()) || is_enum_metaclass(ancestor.class())
        } else {
            names::builtin_name(ancestor).is_some()
        }
    })
}

fn is_enum_metaclass(metaclass: Object) -> bool {
    cpython::imported("enum").and_then(|module| module.dict_get(name!("EnumType"))) == Some(metaclass)
}

fn is_plain_metaclass(metaclass: Object) -> bool {
    const HOOKS: &[&str] = &[
        "__getattr__",
        "__getattribute__",
        "__setattr__",
        "__delattr__",
        "__call__",
        "__eq__",
        "__ne__",
        "__hash__",
        "__bool__",
        "__len__",
    ];
    let is_property = |value: Object| {
        value.class().slots().tp_descr_set.is_some() && value.class().class_name() != "getset_descriptor"
    };
    metaclass.resolution_order().all(|ancestor| {
        if ancestor.is_written_in_python() {
            !defines_any(ancestor, HOOKS)
                && !ancestor.class_dict().dict_entries().any(|(_, value)| is_property(value))
        } else {
            matches!(&*ancestor.class_name(), "type" | "object")
        }
    })
}

fn base_of(class: Object) -> Option<Base> {
    const HOOKS: &[&str] = &["__del__", "__getattribute__", "__class__"];
    if !is_compiled(class) {
        return None;
    }
    let mut base = Base::Object;
    for ancestor in class.resolution_order() {
        match &*ancestor.class_name() {
            _ if ancestor.is_written_in_python() && defines_any(ancestor, HOOKS) => return None,
            _ if ancestor.is_written_in_python() => {}
            "object" | "typing.Generic" => {}
            // A native container has nowhere to keep slots.
            _ if class.resolution_order().any(|ancestor| !declared_slots(ancestor).is_empty()) => {
                return None;
            }
            "list" => base = Base::List,
            "dict" | "collections.defaultdict" | "collections.OrderedDict" => base = Base::Dict,
            "tuple" if !attributes::instances_have_dict(class) => base = Base::Tuple,
            "int" if is_enum_metaclass(class.class()) => base = Base::Int,
            "_random.Random" if cpython::twister_is_as_expected(ancestor) => base = Base::Random,
            _ => return None,
        }
    }
    (!class.has_flag(ffi::Py_TPFLAGS_IS_ABSTRACT)).then_some(base)
}

/// A library's instances stay in CPython with its code, bar those that only hold the user's settings.
fn is_compiled(class: Object) -> bool {
    let path = names::home_of(class).and_then(names::file_of);
    path.is_none_or(|path| {
        frazil_sources::is_compiled(cpython::py(), &path)
            || (path.ends_with("/argparse.py") && class.class_name() == "Namespace")
    })
}

fn declared_slots(class: Object) -> Vec<Name> {
    if !class.is_written_in_python() {
        return Vec::new();
    }
    let entries = class.class_dict().dict_entries();
    entries
        .filter(|&(_, value)| attributes::slot_offset(value, class).is_some())
        .filter_map(|(name, _)| Some(name.text()?.into()))
        .collect()
}

/// The description of a class that can be a symbol.
pub(crate) fn describe(class: Object, ancestors: Vec<SymbolId>) -> Option<Class> {
    let Nature::Class(base) = nature_of(class).nature else { return None };
    let is_overridden =
        |name| class.class().class_lookup(name) != Object::object_type().class().class_lookup(name);
    let full_name = class.class_name();
    let (module, name, qualname) = match full_name.split_once('.').filter(|_| !class.is_written_in_python()) {
        Some((module, name)) => (Some(module.to_owned()), name, name.to_owned()),
        None => (
            class.class_entry(name!("__module__")).and_then(Object::text),
            &*full_name,
            class.class_qualname()?,
        ),
    };
    Some(Class {
        module: module.as_deref().unwrap_or_default().into(),
        name: name.into(),
        qualname: qualname.into(),
        ancestors,
        base,
        has_virtual_subclasses: is_overridden(name!("__instancecheck__"))
            || is_overridden(name!("__subclasscheck__")),
        is_enum: is_enum_metaclass(class.class()),
        is_matchable_container: class
            .has_flag(pyo3::ffi::Py_TPFLAGS_SEQUENCE | pyo3::ffi::Py_TPFLAGS_MAPPING),
        match_args: class
            .class_entry(name!("__match_args__"))
            .filter(|names| names.is_tuple())
            .and_then(|names| names.items().map(|name| Some(name.text()?.into())).collect()),
        has_dict: attributes::instances_have_dict(class),
        slots: declared_slots(class),
        library_name: module
            .filter(|module| module.starts_with(names::LIBRARY))
            .and_then(|_| names::library_name(class)),
    })
}
