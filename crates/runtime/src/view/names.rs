//! The names of things that are found by name: built-ins, and frazil's own library.

use std::ffi::CStr;

use frazil_flow::Name;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::classes::{Nature, nature_of};
use crate::cpython::{self, BODY, Object, Owned, imported, intern, name, py};
use crate::memory::Address;

pub(crate) const LIBRARY: &str = "frazil._library";

/// The canonical name of a built-in, provided that the name leads back to it.
pub(crate) fn builtin_name(object: Object) -> Option<Name> {
    let name = claimed_name(object)?;
    (Object::of(&find_builtin(&name)?.1) == object).then(|| name.into())
}

fn claimed_name(object: Object) -> Option<String> {
    if let Some(name) = super::described::name_of(object)
        .map(|name| name.to_string())
        .or_else(|| crate::numpy::function_name(object))
    {
        return Some(name);
    }
    if object.is_class() {
        return c_type_name(object);
    }
    match nature_of(object.class()).nature {
        Nature::Singleton if object.class().is_written_in_python() => {
            Some("dataclasses._HAS_DEFAULT_FACTORY".into())
        }
        Nature::Function if object.function_globals().is_dict() => {
            let name =
                format!("{}.{}", namespace_name(object.function_globals()), object.function_name().text()?);
            frazil_abi::BUILTINS_IN_PYTHON.contains(&&*name).then_some(name)
        }
        Nature::Singleton => Some(format!("builtins.{}", object.owned().repr().ok()?)),
        Nature::Descriptor => {
            Some(format!("{}.{}", c_type_name(object.member(BODY)?)?, object.member(BODY + 8)?.text()?))
        }
        Nature::CFunction if object.member(BODY + 8).is_some_and(|it| !it.is_class() && !it.is_module()) => {
            None
        }
        Nature::CFunction => {
            let name = c_function_name(object);
            match object.member(BODY + 8) {
                Some(class) if class.is_class() && name == "__new__" => {
                    Some(format!("{}.{name}", c_type_name(class)?))
                }
                Some(receiver) if !receiver.is_module() => None,
                // `open` belongs to `_io`, but nobody calls it by that name.
                _ if entry(imported("builtins")?, &name) == Some(object) => Some(format!("builtins.{name}")),
                Some(module) => Some(format!("{}.{name}", namespace_name(module.module_dict()))),
                None => Some(format!("{}.{name}", object.member(BODY + 16)?.text()?)),
            }
        }
        _ => None,
    }
}

fn c_type_name(class: Object) -> Option<String> {
    let name = class.class_name();
    (!class.is_written_in_python())
        .then(|| if name.contains('.') { name.into_owned() } else { format!("builtins.{name}") })
}

pub(super) fn c_function_name(function: Object) -> String {
    let definition: Address = function.address().plus(BODY).get();
    // SAFETY: a method definition starts with its name, a C string that outlives the function.
    unsafe { CStr::from_ptr(definition.get()) }.to_string_lossy().into_owned()
}

fn entry(namespace: Object, name: &str) -> Option<Object> {
    namespace.dict_get(Object::of(&intern(name)))
}

/// What a dotted name leads to among the modules that have been imported. For an attribute of a type, the
/// name that comes back is that of the type that defines it.
pub(crate) fn find_builtin(name: &str) -> Option<(String, Owned)> {
    if frazil_abi::Description::in_name(name).is_some() {
        return Some((name.to_owned(), super::described::find(name)?));
    }
    let (owner, attribute) = name.rsplit_once('.')?;
    if let Some(module) = imported(owner) {
        let found = entry(module, attribute)
            .map(Object::owned)
            .or_else(|| (owner == "builtins").then(|| unexported_type(attribute))?)?;
        return Some((name.to_owned(), found));
    }
    let (class, attribute_name) = (find_builtin(owner)?.1, intern(attribute));
    let class = Some(Object::of(&class)).filter(|class| class.is_class())?;
    let (definer, found) = class
        .resolution_order()
        .find_map(|ancestor| Some((ancestor, ancestor.class_entry(Object::of(&attribute_name))?)))?;
    Some((format!("{}.{attribute}", c_type_name(definer)?), found.owned()))
}

/// Types that call `builtins` their module although it does not have them.
fn unexported_type(name: &str) -> Option<Owned> {
    let dict = PyDict::new(py());
    let example = match name {
        "NoneType" => Object::none().owned(),
        "NotImplementedType" => py().NotImplemented().into_bound(py()),
        "ellipsis" => py().Ellipsis().into_bound(py()),
        "cell" => cpython::new_cell(None).ok()?,
        "dict_keys" | "dict_values" | "dict_items" => dict.call_method0(&name["dict_".len()..]).ok()?,
        _ => {
            let mut classes =
                Object::object_type().owned().call_method0("__subclasses__").ok()?.try_iter().ok()?.flatten();
            return classes.find(|class| {
                !Object::of(class).has_flag(pyo3::ffi::Py_TPFLAGS_HEAPTYPE)
                    && Object::of(class).class_name() == name
            });
        }
    };
    Some(Object::of(&example).class().owned())
}

pub(crate) fn namespace_name(namespace: Object) -> String {
    namespace.dict_get(name!("__name__")).and_then(Object::text).unwrap_or_default()
}

/// The globals of the module that a class written in Python says that it comes from.
pub(crate) fn home_of(class: Object) -> Option<Object> {
    imported(&class.class_entry(name!("__module__"))?.text()?)
}

pub(crate) fn file_of(namespace: Object) -> Option<String> {
    namespace.dict_get(name!("__file__"))?.text()
}

/// `module` is the library's package or one of its modules.
pub(crate) fn find_in_library(module: &str, name: &str) -> Option<Owned> {
    frazil_sources::setting_up(|| py().import(module)).ok()?.getattr(name).ok()
}

/// The name that a function or a class of the library has in its module.
pub(crate) fn library_name(object: Object) -> Option<Name> {
    let home = if object.is_function() { object.function_globals() } else { home_of(object)? };
    let (name, _) = home.dict_entries().find(|&(_, value)| value == object)?;
    Some(name.text()?.into())
}
