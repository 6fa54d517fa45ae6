//! Takes apart the objects that native code passes by value.

use frazil_abi::{Base, StructKind};
use frazil_flow::Const;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::classes::{Nature, nature_of};
use super::{Hashing, Kind, classify, hashing_of, names};
use crate::cpython::attributes::{self, Attribute};
use crate::cpython::caches::Cache;
use crate::cpython::iterators::{self, ints};
use crate::cpython::{BODY, Object, Owned, collections, intern, name, new_float, new_int, py, sets};
use crate::memory::Address;

/// Each part of a struct gets code of its own, and `zip(*rows)` can have millions.
const MOST_PARTS: usize = 32;

pub(crate) type Parts = (StructKind, Vec<Owned>);

/// For anything but a tuple or an iterator. `nature` is that of the object's class.
pub(crate) fn parts(object: Object, nature: Nature) -> Option<Parts> {
    let members = |count: usize| {
        (0..count).map(|index| object.member(BODY + index * 8).unwrap_or(Object::none()).owned()).collect()
    };
    Some(match nature {
        Nature::Complex => {
            let part = |offset| new_float(object.address().plus(BODY + offset).get()).ok();
            (StructKind::Complex, vec![part(0)?, part(8)?])
        }
        Nature::Range => (StructKind::Range, members(3)),
        Nature::Slice => (StructKind::Slice, members(3)),
        Nature::Super if object.member(BODY + 8).is_some() => (StructKind::Super, members(2)),
        Nature::Property => (StructKind::Property, members(2)),
        Nature::CachedProperty => {
            let [getter, name] = ["func", "attrname"].map(|name| Attribute::named(intern(name)).get(object));
            (StructKind::CachedProperty(name?.text()?.into()), vec![getter?.owned()])
        }
        Nature::StaticMethod => (StructKind::StaticMethod, members(1)),
        Nature::ClassMethod => (StructKind::ClassMethod, members(1)),
        Nature::Class(Some(Base::Tuple)) => {
            let items = PyTuple::new(py(), object.items().map(Object::owned)).ok()?;
            (StructKind::Derived, vec![object.class().owned(), items.into_any()])
        }
        Nature::Class(Some(Base::Int)) => {
            // It must be found again by its value, as one that `_missing_` has made up may not be.
            let (value, members) = (
                new_int(object.int_value()?).ok()?,
                object.class().class_lookup(name!("_value2member_map_"))?,
            );
            let own = object
                .owned()
                .getattr(pyo3::intern!(py(), "__dict__"))
                .ok()
                .filter(|own| Object::of(own).is_dict())?;
            let hides_method = |name| object.class().class_lookup(name).is_some_and(Object::is_function);
            let is_plain = members.is_dict()
                && members.dict_get(Object::of(&value)) == Some(object)
                && !Object::of(&own).dict_entries().any(|(name, _)| name.is_str() && hides_method(name));
            is_plain.then_some(())?;
            (StructKind::Derived, vec![object.class().owned(), value])
        }
        Nature::TupleField => (StructKind::TupleField(object.address().plus(BODY).get()), Vec::new()),
        Nature::ItemGetter => {
            let keys = constructor_arguments(object).filter(has_few_items)?;
            (
                StructKind::ItemGetter(Object::of(&keys).items().map(literal).collect::<Option<_>>()?),
                Vec::new(),
            )
        }
        Nature::AttributeGetter => {
            let names = constructor_arguments(object).filter(has_few_items)?;
            let names = Object::of(&names).items().map(|name| Some(name.text()?.into()));
            (StructKind::AttributeGetter(names.collect::<Option<_>>()?), Vec::new())
        }
        Nature::Partial => partial_parts(object)?,
        Nature::Cached => {
            let cache = Cache::of(object).filter(|cache| matches!(classify(cache.table()), Kind::Dict))?;
            let bound = cache.bound().into_pyobject(py()).ok()?;
            (StructKind::Cached, vec![cache.function().owned(), cache.table().owned(), bound, object.owned()])
        }
        Nature::DictView(part) if is_unordered_dict(object.member(BODY)?) => {
            (StructKind::DictView(part), members(1))
        }
        // A method of something that stays in CPython stays there with it.
        Nature::Method | Nature::CFunction if matches!(classify(object.member(BODY + 8)?), Kind::Object) => {
            return None;
        }
        Nature::Method => python_method(object).unwrap_or_else(|| (StructKind::Bound, members(2))),
        Nature::CFunction => c_method(object)?,
        _ => return None,
    })
}

/// The views and iterators of `dict` show an `OrderedDict` in another order than its copy has.
fn is_unordered_dict(object: Object) -> bool {
    matches!(classify(object), Kind::Dict) && !collections::is_ordered(object)
}

fn constructor_arguments(object: Object) -> Option<Owned> {
    object.owned().call_method0("__reduce__").and_then(|recipe| recipe.get_item(1)).ok()
}

fn literal(object: Object) -> Option<Const> {
    if object.is_int() { object.int_value().map(Const::Int) } else { Some(Const::Str(object.text()?.into())) }
}

/// Whether an object that is taken apart by value might contain itself, as a partial can be made to.
fn is_bottomless(object: Object, depth: u32) -> bool {
    let mut parts = Vec::new();
    match nature_of(object.class()).nature {
        Nature::Partial => {
            let [function, positional, keywords] = [0, 1, 2].map(|index| object.member(BODY + index * 8));
            parts.extend(function.into_iter().chain(positional));
            parts.extend(keywords.into_iter().flat_map(Object::dict_entries).map(|(_, value)| value));
        }
        Nature::Tuple | Nature::Method | Nature::Class(Some(Base::Tuple)) => {
            object.push_referents(&mut parts)
        }
        _ => return false,
    }
    depth == 0 || parts.into_iter().any(|part| is_bottomless(part, depth - 1))
}

fn partial_parts(partial: Object) -> Option<Parts> {
    const DEEPEST: u32 = 8;
    if is_bottomless(partial, DEEPEST) {
        return None;
    }
    let [function, positional, keywords] = [0, 1, 2].map(|index| partial.member(BODY + index * 8));
    let (function, keywords) = (function?, keywords?);
    if positional?.items().any(|argument| argument.class().class_name() == "functools._PlaceholderType") {
        return None;
    }
    let is_plain = positional?.length() + keywords.length() <= MOST_PARTS
        && !matches!(classify(function), Kind::Object | Kind::Struct(StructKind::Partial(_), _))
        && attributes::materialized_dict(partial).is_none_or(|dict| dict.length() == 0);
    let names = keywords.dict_entries().map(|(name, _)| Some(name.text()?.into())).collect::<Option<_>>()?;
    let parts = [function]
        .into_iter()
        .chain(positional?.items())
        .chain(keywords.dict_entries().map(|(_, value)| value));
    is_plain.then(|| (StructKind::Partial(names), parts.map(Object::owned).collect()))
}

fn has_few_items(tuple: &Owned) -> bool {
    Object::of(tuple).length() <= MOST_PARTS
}

fn python_method(method: Object) -> Option<Parts> {
    let (function, receiver) =
        (method.member(BODY).filter(|function| function.is_function())?, method.member(BODY + 8)?);
    let mut found = method_lookup(receiver, function.function_name())?;
    if receiver.is_class() {
        found = found.member(BODY).filter(|_| nature_of(found.class()).nature == Nature::ClassMethod)?;
    }
    (found == function)
        .then_some((StructKind::Method(function.function_name().text()?.into()), vec![receiver.owned()]))
}

fn c_method(method: Object) -> Option<Parts> {
    let (receiver, name) = (method.member(BODY + 8)?, names::c_function_name(method));
    let is_its_descriptor = |found: &Object| {
        let is_method = if receiver.is_class() {
            found.class().class_name() == "classmethod_descriptor"
        } else {
            found.is_method_descriptor()
        };
        is_method && found.address().plus(BODY + 24).get::<Address>() == method.address().plus(BODY).get()
    };
    let key = intern(&name);
    if method_lookup(receiver, Object::of(&key)).filter(is_its_descriptor).is_some() {
        return Some((StructKind::Method(name.into()), vec![receiver.owned()]));
    }
    let mut definitions =
        receiver.class().resolution_order().filter_map(|class| class.class_entry(Object::of(&key)));
    let descriptor = definitions.find(is_its_descriptor).filter(|_| !receiver.is_class())?;
    Some((StructKind::Bound, vec![descriptor.owned(), receiver.owned()]))
}

/// The class attribute that `getattr(receiver, name)` would bind, if that can be told without running it.
fn method_lookup(receiver: Object, name: Object) -> Option<Object> {
    let getter = |class: Object| class.slots().tp_getattro.map(|function| function as usize);
    if receiver.is_class() {
        return receiver
            .class_lookup(name)
            .filter(|_| getter(receiver.class()) == getter(Object::object_type().class()));
    }
    let is_generic = getter(receiver.class()) == Some(ffi::PyObject_GenericGetAttr as *const () as usize);
    receiver
        .class()
        .class_lookup(name)
        .filter(|_| is_generic && Attribute::named(name.owned()).get(receiver).is_none())
}

/// For an iterator that nothing else can see. The second result says how many of the parts, from the first,
/// are inner iterators; each of those has one more reference than it had.
pub(crate) fn iterator_parts(iterator: Object) -> Option<(Parts, usize)> {
    let over = |kind, container: Object, numbers: Vec<Owned>| {
        Some(((kind, [vec![container.owned()], numbers].concat()), 0))
    };
    match nature_of(iterator.class()).nature {
        Nature::RangeIterator => {
            Some(((StructKind::RangeIterator, ints(iterators::range_state(iterator)?)?), 0))
        }
        nature @ (Nature::Forward | Nature::Backward) => {
            let (sequence, index) = iterators::sequence_state(iterator)?;
            let kind = if nature == Nature::Forward { StructKind::Forward } else { StructKind::Backward };
            matches!(
                classify(sequence),
                Kind::List
                    | Kind::Tuple
                    | Kind::Str
                    | Kind::Bytes
                    | Kind::Buffer(_)
                    | Kind::Numpy(frazil_abi::NumpyType::Array(_))
            )
            .then(|| over(kind, sequence, ints([index])?))?
        }
        // A dict that has just been copied has no removed entries, so the count is the position.
        Nature::DictIterator(part) => {
            let (dict, given) = iterators::dict_state(iterator)?;
            let length = dict.length() as i64;
            is_unordered_dict(dict)
                .then(|| over(StructKind::DictIterator(part), dict, ints([given, length, length - given])?))?
        }
        // A position means nothing in a table that has been hashed again.
        Nature::SetIterator => {
            let (set, position) = iterators::set_state(iterator)?;
            let fits = matches!(classify(set), Kind::Set | Kind::FrozenSet)
                && (position == 0 || hashing_of(sets::keys(set)) == Some(Hashing::ByValue));
            fits.then(|| over(StructKind::SetIterator, set, ints([position, sets::shape(set).length])?))?
        }
        Nature::Enumerate => {
            let (inner, count) = iterators::enumerate_state(iterator)?;
            can_be_inner(inner)
                .then_some(((StructKind::Enumerate, vec![inner.owned(), new_int(count).ok()?]), 1))
        }
        Nature::Zip => {
            let inner = iterators::zip_state(iterator)?;
            let parts = || ((StructKind::Zip, inner.items().map(Object::owned).collect()), inner.length());
            (inner.length() <= MOST_PARTS && inner.items().all(can_be_inner)).then(parts)
        }
        _ => None,
    }
}

/// Native code can have CPython advance a whole iterator, but not one inside its own.
fn can_be_inner(iterator: Object) -> bool {
    matches!(classify(iterator), Kind::Instance) || iterator_parts(iterator).is_some()
}

/// The references that an inner iterator has when only its owner and [`iterator_parts`] hold it.
pub(crate) const INNER_HOLDERS: isize = 2;
