//! What kind of thing an object is. The compiler and the boundary both ask here, so they agree.

pub(crate) mod classes;
pub(crate) mod described;
mod glance;
pub(crate) mod inert;
pub(crate) mod names;
mod sample;
pub(crate) mod structs;
mod world;

use frazil_abi::{Base, Buffer, Inert, Scalar, StructKind, Width};
use frazil_flow::Name;
pub use glance::scalar_attributes;
pub use world::{LiveWorld, StandIns};

use self::classes::{Nature, nature_of};
use crate::cpython::{Object, Owned, attributes, name, py, sets};

pub(crate) enum Kind {
    None,
    Bool,
    Int,
    Float,
    Str,
    Bytes,
    Buffer(Buffer),
    Inert(Inert),
    Numpy(frazil_abi::NumpyType),
    Tuple,
    /// Perhaps of a subclass.
    List,
    Deque,
    /// Perhaps of a subclass.
    Dict,
    Set,
    FrozenSet,
    /// A bare `object()`, which may be a symbol or an instance.
    Bare,
    Instance,
    Cell,
    Closure,
    Function,
    Class,
    Module,
    Builtin(Name),
    Struct(StructKind, Vec<Owned>),
    Object,
    Watched,
}

pub(crate) fn classify(object: Object) -> Kind {
    let unless_watched = |kind| if object.has_weak_references() { Kind::Watched } else { kind };
    let class = nature_of(object.class());
    match class.nature {
        Nature::None => Kind::None,
        Nature::Bool => Kind::Bool,
        Nature::Int => Kind::Int,
        Nature::Float => Kind::Float,
        Nature::Str if object.is_str() => Kind::Str,
        Nature::Bytes => Kind::Bytes,
        Nature::ByteArray => Kind::Buffer(Buffer::ByteArray),
        Nature::Array => unless_watched(
            array_type_code(object).map_or(Kind::Object, |code| Kind::Buffer(Buffer::Array(code))),
        ),
        Nature::Tuple => Kind::Tuple,
        Nature::List => Kind::List,
        Nature::Deque => unless_watched(Kind::Deque),
        Nature::Dict if !is_namespace(object) && has_native_keys(object) => Kind::Dict,
        Nature::SpecialDict => unless_watched(classify_instance(object, Base::Dict)),
        Nature::Set if hashing_of(sets::keys(object)).is_some() => unless_watched(Kind::Set),
        Nature::FrozenSet if hashing_of(sets::keys(object)).is_some() => unless_watched(Kind::FrozenSet),
        Nature::Bare if object != Object::of(&frazil_sources::exhausted(py())) => Kind::Bare,
        Nature::Cell => Kind::Cell,
        Nature::Module => Kind::Module,
        _ if let Some(name) = described::name_of(object) => Kind::Builtin(name),
        Nature::NdArray | Nature::NumpyScalar if let Some(ty) = crate::numpy::type_of(object) => {
            unless_watched(Kind::Numpy(ty))
        }
        nature
            if crate::numpy::may_be_function(object, nature)
                && let Some(name) = names::builtin_name(object) =>
        {
            Kind::Builtin(name)
        }
        Nature::Function => classify_function(object),
        // Every class has weak references, from its bases.
        _ if object.is_class() => match nature_of(object).nature {
            Nature::Class(_) => Kind::Class,
            _ => names::builtin_name(object).map_or(Kind::Object, Kind::Builtin),
        },
        // These outlive any weak reference, such as Numba has to `len`.
        Nature::CFunction | Nature::Descriptor | Nature::Singleton
            if let Some(name) = names::builtin_name(object) =>
        {
            Kind::Builtin(name)
        }
        _ if class.finalizes || object.has_weak_references() => Kind::Watched,
        Nature::Class(Some(base)) if !matches!(base, Base::Tuple | Base::Int) => {
            classify_instance(object, base)
        }
        nature if let Some(inert) = inert::inert(object, nature) => Kind::Inert(inert),
        nature => {
            structs::parts(object, nature).map_or(Kind::Object, |(kind, parts)| Kind::Struct(kind, parts))
        }
    }
}

fn array_type_code(array: Object) -> Option<u8> {
    let code = array.member(40)?.address().get();
    b"bBhHiIlLqQfd".contains(&code).then_some(code)
}

/// A module's dict is seen through places, so it must not be copied as a dict as well.
fn is_namespace(dict: Object) -> bool {
    dict.dict_get(name!("__builtins__")).is_some() || dict.dict_get(name!("__spec__")).is_some()
}

fn classify_instance(instance: Object, base: Base) -> Kind {
    // A `__dict__` that something else holds is a second way to the attributes.
    if attributes::materialized_dict(instance).is_some_and(|dict| dict.references() > 1 || !dict.is_dict()) {
        Kind::Object
    } else if !matches!(base, Base::List | Base::Dict) {
        Kind::Instance
    } else if !attributes::dict_values(instance).is_empty() {
        Kind::Object
    } else if base == Base::List {
        Kind::List
    } else if has_native_keys(instance) {
        Kind::Dict
    } else {
        Kind::Object
    }
}

fn has_native_keys(dict: Object) -> bool {
    hashing_of(dict.dict_entries().map(|(key, _)| key)).is_some()
}

fn classify_function(function: Object) -> Kind {
    let Some(source) = frazil_sources::source_of(&function.function_code().owned()) else {
        return names::builtin_name(function).map_or(Kind::Object, Kind::Builtin);
    };
    let flow = &source.function;
    if !function.function_globals().is_dict() {
        Kind::Object
    } else if &*flow.name != "<lambda>"
        && flow.free.iter().all(|&reg| &*flow.register(reg).name == "__class__")
    {
        Kind::Function
    } else if function.has_weak_references() {
        Kind::Watched
    } else if function.function_keyword_defaults().is_some_and(|defaults| defaults.length() > 0) {
        Kind::Object
    } else {
        Kind::Closure
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Hashing {
    /// Native code gets CPython's hash.
    ByValue,
    /// By identity, or by a `__hash__` that may use an identity.
    ByIdentity,
}

/// How these keys hash, or `None` if native code cannot hash one of them.
pub(crate) fn hashing_of(keys: impl Iterator<Item = Object>) -> Option<Hashing> {
    const DEEPEST_KEY: u32 = 64;
    hashing_within(keys, DEEPEST_KEY)
}

fn hashing_within(mut keys: impl Iterator<Item = Object>, depth: u32) -> Option<Hashing> {
    keys.try_fold(Hashing::ByValue, |so_far, key| Some(so_far.max(key_hashing(key, depth)?)))
}

fn key_hashing(key: Object, depth: u32) -> Option<Hashing> {
    if key.is_int() || key.is_str() {
        return Some(Hashing::ByValue);
    }
    match classify(key) {
        Kind::Float if key.float_value().is_nan() => Some(Hashing::ByIdentity),
        Kind::None | Kind::Bool | Kind::Float | Kind::Bytes => Some(Hashing::ByValue),
        Kind::Inert(inert) if inert.is_from_calendar() => Some(Hashing::ByValue),
        Kind::Struct(StructKind::Complex, parts) => {
            hashing_within(parts.iter().map(Object::of), depth).filter(|hashing| *hashing == Hashing::ByValue)
        }
        Kind::Numpy(frazil_abi::NumpyType::Scalar(dtype))
            if dtype.is_integer() && dtype != frazil_abi::DType::U64 =>
        {
            Some(Hashing::ByValue)
        }
        Kind::Tuple => hashing_within(key.items(), depth.checked_sub(1)?),
        Kind::Struct(StructKind::Derived, parts) if nature_of(key.class()).has_builtin_hash => {
            key_hashing(Object::of(&parts[1]), depth.checked_sub(1)?)
        }
        Kind::FrozenSet => {
            hashing_within(sets::keys(key), depth.checked_sub(1)?).filter(|&how| how == Hashing::ByValue)
        }
        Kind::Instance if nature_of(key.class()).has_builtin_hash => Some(Hashing::ByIdentity),
        Kind::Instance => {
            let method = classify(key.class().class_lookup(name!("__hash__"))?);
            matches!(method, Kind::Function | Kind::Closure).then_some(Hashing::ByIdentity)
        }
        Kind::Bare | Kind::Closure | Kind::Function | Kind::Class | Kind::Module | Kind::Builtin(_) => {
            Some(Hashing::ByIdentity)
        }
        _ => None,
    }
}

pub(crate) fn width_of(int: Object) -> Width {
    match (int.int_value(), int) {
        (Some(_), _) => Width::Bits64,
        (None, int) if int.wide_value().is_some() => Width::Bits128,
        _ => Width::Unbounded,
    }
}

pub(crate) fn scalar_of(value: Option<Object>) -> Option<Scalar> {
    let Some(object) = value else { return Some(Scalar::Absent) };
    match nature_of(object.class()).nature {
        Nature::None => Some(Scalar::None),
        Nature::Bool => Some(Scalar::Bool),
        Nature::Int => Some(Scalar::Int(width_of(object))),
        Nature::Float => Some(Scalar::Float),
        Nature::Complex => Some(Scalar::Complex),
        Nature::Str => Some(Scalar::Str),
        Nature::NumpyScalar
            if let Some(frazil_abi::NumpyType::Scalar(dtype)) = crate::numpy::type_of(object) =>
        {
            Some(Scalar::Numpy(dtype))
        }
        _ => None,
    }
}
