//! Small replicas that have a value's types, but keep none of the user's objects alive.
//!
//! Making one runs none of the user's code.

use pyo3::prelude::*;
use pyo3::types::{
    PyBool, PyByteArray, PyBytes, PyCFunction, PyComplex, PyDict, PyFloat, PyFrozenSet, PyFunction, PyInt,
    PyList, PyRange, PySet, PySlice, PyString, PyTuple, PyType,
};
use pyo3::{ffi, intern};
use rustc_hash::FxHashMap;

use crate::cpython::{self, RecursionLoan};
use crate::helpers::{self, Outcome};

const ITEMS: usize = 3;
/// A dict of up to this many entries may be a record, and is kept whole.
const RECORD_ENTRIES: usize = 16;
/// One more than the longest tuple that inference types item by item.
const TUPLE_ITEMS: usize = 13;
const LONGEST_STRING: usize = 1000;
/// Past this depth or this many objects, containers are left empty and each class gets one instance.
const DETAILED_DEPTH: u32 = 5;
const DETAILED_OBJECTS: usize = 200;
const DEEPEST: u32 = 16;

pub(crate) fn sketch<'py>(value: &Bound<'py, PyAny>) -> Bound<'py, PyAny> {
    let _loan = RecursionLoan::new(value.py(), RecursionLoan::FOR_OWN_WORK);
    Sketcher::default().sketch(value, 0)
}

/// Stands for an object that stays in CPython.
#[pyclass(frozen, module = "frazil")]
struct Opaque;

fn opaque(py: Python<'_>) -> Bound<'_, PyAny> {
    Bound::new(py, Opaque).map_or_else(|_| py.NotImplemented().into_bound(py), Bound::into_any)
}

#[derive(Default)]
struct Sketcher<'py> {
    /// By the address of the original, so that aliases and cycles stay what they are.
    replicas: FxHashMap<usize, Bound<'py, PyAny>>,
    /// The first replica of each class, by the address of the class.
    instances: FxHashMap<usize, Bound<'py, PyAny>>,
}

impl<'py> Sketcher<'py> {
    fn sketch(&mut self, value: &Bound<'py, PyAny>, depth: u32) -> Bound<'py, PyAny> {
        if is_scalar(value)
            || is_lasting(value)
            || value.is_instance_of::<PyType>()
            || value.is_instance_of::<PyModule>()
        {
            return value.clone();
        }
        if let Some(replica) = self.replicas.get(&value.as_ptr().addr()) {
            return replica.clone();
        }
        let replica = if depth < DEEPEST { self.replicate(value, depth + 1).ok() } else { None };
        replica.unwrap_or_else(|| opaque(value.py()))
    }

    fn remember<T>(&mut self, value: &Bound<'py, PyAny>, replica: Bound<'py, T>) -> Bound<'py, T> {
        self.replicas.insert(value.as_ptr().addr(), replica.as_any().clone());
        replica
    }

    fn is_detailed(&self, depth: u32) -> bool {
        depth <= DETAILED_DEPTH && self.replicas.len() < DETAILED_OBJECTS
    }

    fn replicate(&mut self, value: &Bound<'py, PyAny>, depth: u32) -> Outcome<'py> {
        let py = value.py();
        let items = if self.is_detailed(depth) { ITEMS } else { 0 };
        if let Ok(tuple) = value.cast_exact::<PyTuple>() {
            let replica = self.tuple(tuple, TUPLE_ITEMS, depth)?;
            Ok(self.remember(value, replica).into_any())
        } else if let Ok(list) = value.cast_exact::<PyList>() {
            let replica = self.remember(value, PyList::empty(py));
            self.fill_list(list, &replica, depth)?;
            Ok(replica.into_any())
        } else if let Ok(dict) = value.cast_exact::<PyDict>() {
            let replica = self.remember(value, PyDict::new(py));
            self.fill_dict(dict, &replica, depth)?;
            Ok(replica.into_any())
        } else if value.is_exact_instance_of::<PySet>() || value.is_exact_instance_of::<PyFrozenSet>() {
            let keys = value.try_iter()?.take(items).collect::<PyResult<Vec<_>>>()?;
            value.get_type().call1((keys.iter().map(|key| self.key(key, depth)).collect::<Vec<_>>(),))
        } else if value.is_exact_instance_of::<PyString>() || value.is_exact_instance_of::<PyBytes>() {
            if value.len()? > LONGEST_STRING {
                value.get_item(PySlice::new(py, 0, 8, 1))
            } else {
                Ok(value.clone())
            }
        } else if value.is_exact_instance_of::<PyByteArray>() {
            Ok(PyByteArray::new(py, &[]).into_any())
        } else if value.is_exact_instance_of::<PySlice>() {
            let mut part = |name| value.getattr(name).map(|part| self.sketch(&part, depth));
            value.get_type().call1((part("start")?, part("stop")?, part("step")?))
        } else if value.is_exact_instance_of::<PyFunction>() {
            self.function(value, depth)
        } else if value.is_instance_of::<PyCFunction>() {
            self.builtin_method(value, depth)
        } else if is_watched(value) {
            helpers::named(py, "Watched")?.call0()
        } else if is_written_in_python(&value.get_type()) {
            self.instance(value, depth)
        } else {
            self.other_builtin(value, depth)
        }
    }

    fn tuple(
        &mut self,
        tuple: &Bound<'py, PyTuple>,
        most: usize,
        depth: u32,
    ) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(tuple.py(), tuple.iter().take(most).map(|item| self.sketch(&item, depth)))
    }

    /// The first items and the last, since a list that starts as `[0] * n` changes from one end.
    fn fill_list(
        &mut self,
        list: &Bound<'py, PyList>,
        replica: &Bound<'py, PyList>,
        depth: u32,
    ) -> PyResult<()> {
        let count = if self.is_detailed(depth) { list.len() } else { 0 };
        let mut indices = (0..count.min(ITEMS)).chain((count > ITEMS).then(|| count - 1));
        indices.try_for_each(|index| replica.append(self.sketch(&list.get_item(index)?, depth)))
    }

    fn fill_dict(
        &mut self,
        dict: &Bound<'py, PyDict>,
        replica: &Bound<'py, PyDict>,
        depth: u32,
    ) -> PyResult<()> {
        let count = match dict.len() {
            _ if !self.is_detailed(depth) => 0,
            length @ ..=RECORD_ENTRIES => length,
            _ => ITEMS,
        };
        let base = c_base(&replica.get_type());
        for (key, item) in dict.iter().take(count).collect::<Vec<_>>() {
            base.call_method1("__setitem__", (replica, self.key(&key, depth), self.sketch(&item, depth)))?;
        }
        Ok(())
    }

    fn key(&mut self, key: &Bound<'py, PyAny>, depth: u32) -> Bound<'py, PyAny> {
        let replica = self.sketch(key, depth);
        // A table that is empty at least has the right kind.
        if hashes_without_python(&replica) { replica } else { key.py().None().into_bound(key.py()) }
    }

    /// A function is its own sketch, unless its cells would keep something alive.
    fn function(&mut self, function: &Bound<'py, PyAny>, depth: u32) -> Outcome<'py> {
        let (py, code) = (function.py(), function.getattr("__code__")?);
        let free: Vec<String> = code.getattr("co_freevars")?.extract()?;
        if free.iter().all(|name| name == "__class__") {
            return Ok(function.clone());
        }
        let cells = free.iter().map(|_| cpython::new_cell(py, None)).collect::<PyResult<Vec<_>>>()?;
        let parts = (code, function.getattr("__globals__")?, py.None(), py.None(), PyTuple::new(py, &cells)?);
        let replica = self.remember(function, function.get_type().call1(parts)?);
        for (cell, original) in cells.iter().zip(function.getattr("__closure__")?.try_iter()?) {
            if let Ok(value) = original?.getattr("cell_contents") {
                cell.setattr("cell_contents", self.sketch(&value, depth))?;
            }
        }
        if let Ok(defaults) = function.getattr("__defaults__")?.cast::<PyTuple>() {
            replica.setattr("__defaults__", self.tuple(defaults, usize::MAX, depth)?)?;
        }
        replica.setattr("__kwdefaults__", self.sketch(&function.getattr("__kwdefaults__")?, depth))?;
        Ok(replica)
    }

    fn builtin_method(&mut self, method: &Bound<'py, PyAny>, depth: u32) -> Outcome<'py> {
        let receiver = method.getattr("__self__")?;
        let replica = self.sketch(&receiver, depth);
        if replica.is(&receiver) {
            return Ok(method.clone());
        }
        let name = method.getattr("__name__")?.cast_into::<PyString>()?;
        match cpython::type_lookup(&replica.get_type(), &name) {
            Some(descriptor) if descriptor.get_type().name()? == "method_descriptor" => {
                // With no class, CPython crashes on a method that wants to be told it, such as `array.extend`.
                descriptor.call_method1("__get__", (&replica, replica.get_type()))
            }
            _ => Ok(opaque(method.py())),
        }
    }

    fn other_builtin(&mut self, value: &Bound<'py, PyAny>, depth: u32) -> Outcome<'py> {
        let class = value.get_type();
        if !is_immutable(&class) {
            return Ok(opaque(value.py()));
        }
        // PyO3's own way to join these would run signal handlers, and drop what they raise.
        let name = format!("{}.{}", class.module()?.to_str()?, class.qualname()?.to_str()?);
        match name.strip_prefix("builtins.").unwrap_or(&name) {
            "array.array" => class.call1((value.getattr("typecode")?,)),
            "numpy.ndarray" => array(value),
            "numpy.ufunc" | "numpy._ArrayFunctionDispatcher" => Ok(value.clone()),
            name if is_numpy_number(name) => Ok(value.clone()),
            "collections.deque" => {
                let items = value.try_iter()?.take(ITEMS).collect::<PyResult<Vec<_>>>()?;
                class.call1((items.iter().map(|item| self.sketch(item, depth)).collect::<Vec<_>>(),))
            }
            "collections.defaultdict" | "collections.OrderedDict" => self.instance(value, depth),
            "functools.partial" => {
                let mut part = |name| value.getattr(name).map(|part| self.sketch(&part, depth));
                let (function, arguments) = (part("func")?, part("args")?);
                let arguments = PyTuple::new(value.py(), [function])?.add(arguments)?;
                class.call(arguments.cast_into::<PyTuple>()?, Some(part("keywords")?.cast()?))
            }
            "functools._lru_cache_wrapper" => {
                let parameters = value.call_method0("cache_parameters")?;
                let (bound, is_typed) = (parameters.get_item("maxsize")?, parameters.get_item("typed")?);
                let function = self.sketch(&value.getattr("__wrapped__")?, depth);
                class.call1((function, bound, is_typed, value.py().get_type::<PyTuple>()))
            }
            "method" => {
                let mut part = |name| value.getattr(name).map(|part| self.sketch(&part, depth));
                class.call1((part("__func__")?, part("__self__")?))
            }
            "re.Match" if value.getattr("string")?.is_exact_instance_of::<PyString>() => Ok(value.clone()),
            "datetime.datetime" if value.getattr("tzinfo")?.is_none() => Ok(value.clone()),
            "re.Pattern"
            | "datetime.date"
            | "datetime.timedelta"
            | "numpy.random._generator.Generator"
            | "_struct.Struct"
            | "operator.itemgetter"
            | "operator.attrgetter"
            | "method_descriptor"
            | "wrapper_descriptor"
            | "ellipsis"
            | "NotImplementedType" => Ok(value.clone()),
            _ => Ok(opaque(value.py())),
        }
    }

    fn instance(&mut self, instance: &Bound<'py, PyAny>, depth: u32) -> Outcome<'py> {
        let (py, class) = (instance.py(), instance.get_type());
        if let Some(earlier) = self.instances.get(&class.as_ptr().addr()).filter(|_| !self.is_detailed(depth))
        {
            return Ok(earlier.clone());
        }
        let base = c_base(&class);
        if let Ok(tuple) = instance.cast::<PyTuple>() {
            return base
                .call_method1(intern!(py, "__new__"), (&class, self.tuple(tuple, TUPLE_ITEMS, depth)?));
        }
        let replica = self.remember(instance, base.call_method1(intern!(py, "__new__"), (&class,))?);
        if let Ok(dict) = instance.cast::<PyDict>() {
            self.fill_dict(dict, replica.cast()?, depth)?;
            if let Some(factory) = cpython::type_lookup(&base, intern!(py, "default_factory")) {
                let held = factory.call_method1(intern!(py, "__get__"), (instance,))?;
                factory.call_method1(intern!(py, "__set__"), (&replica, self.sketch(&held, depth)))?;
            }
        }
        self.instances.entry(class.as_ptr().addr()).or_insert_with(|| replica.clone());
        if let Ok(list) = instance.cast::<PyList>() {
            self.fill_list(list, replica.cast()?, depth)?;
        }
        if let (Some(attributes), Some(copies)) = (own_dict(instance), own_dict(&replica)) {
            for (name, value) in
                attributes.copy()?.iter().filter(|(name, _)| name.is_exact_instance_of::<PyString>())
            {
                copies.set_item(name, self.sketch(&value, depth))?;
            }
        }
        for slot in slots(&class) {
            if let Ok(value) = slot.call_method1(intern!(py, "__get__"), (instance,)) {
                slot.call_method1(intern!(py, "__set__"), (&replica, self.sketch(&value, depth)))?;
            }
        }
        Ok(replica)
    }
}

fn is_numpy_number(class: &str) -> bool {
    ["numpy.bool", "numpy.int", "numpy.uint", "numpy.float"].iter().any(|prefix| class.starts_with(prefix))
}

/// An array of the same dtype and rank, whose elements are adjacent along the same end axis.
fn array<'py>(value: &Bound<'py, PyAny>) -> Outcome<'py> {
    let (py, flags) = (value.py(), value.getattr("flags")?);
    let [lengths, strides] = ["shape", "strides"].map(|name| value.getattr(name)?.extract::<Vec<isize>>());
    let (lengths, strides, size) = (lengths?, strides?, value.getattr("itemsize")?.extract::<isize>()?);
    let rank = lengths.len();
    if !(1..=8).contains(&rank) || size > 8 || !flags.getattr("aligned")?.is_truthy()? {
        return Ok(opaque(py));
    }
    let is_dense = |axis: usize| strides[axis] == size || lengths[axis] == 1 || lengths.contains(&0);
    let zeros = |rank, order| {
        py.import("numpy")?.call_method1("zeros", (vec![2; rank], value.getattr("dtype")?, order))
    };
    let replica = match (is_dense(0), is_dense(rank - 1)) {
        (_, true) => zeros(rank, "C")?,
        (true, _) => zeros(rank, "F")?,
        _ => zeros(rank + 1, "C")?.get_item((py.Ellipsis(), 0))?,
    };
    replica.getattr("flags")?.setattr("writeable", flags.getattr("writeable")?)?;
    Ok(replica)
}

fn is_scalar(value: &Bound<'_, PyAny>) -> bool {
    value.is_none()
        || value.is_exact_instance_of::<PyInt>()
        || value.is_exact_instance_of::<PyFloat>()
        || value.is_exact_instance_of::<PyBool>()
        || value.is_exact_instance_of::<PyComplex>()
        || value.is_exact_instance_of::<PyRange>()
}

/// Whether keeping it alive cannot be noticed: a bare `object()`, or a member of an enum.
fn is_lasting(value: &Bound<'_, PyAny>) -> bool {
    let class = value.get_type();
    class.is(value.py().get_type::<PyAny>()) || class.get_type().name().is_ok_and(|name| name == "EnumType")
}

fn c_base<'py>(class: &Bound<'py, PyType>) -> Bound<'py, PyType> {
    let mut bases = ancestry(class).into_iter().filter_map(|base| base.cast_into::<PyType>().ok());
    bases.find(is_immutable).expect("every class derives from `object`")
}

fn is_immutable(class: &Bound<'_, PyType>) -> bool {
    // SAFETY: the pointer is that of a live type.
    unsafe { ffi::PyType_HasFeature(class.as_type_ptr(), ffi::Py_TPFLAGS_IMMUTABLETYPE) != 0 }
}

/// Whether its bases in C are ones that can be replicated, and its replicas would have no finalizer.
fn is_written_in_python(class: &Bound<'_, PyType>) -> bool {
    const BASES: &[&str] = &["object", "Generic", "list", "tuple", "dict", "defaultdict", "OrderedDict"];
    let py = class.py();
    let is_plain = |base: Bound<'_, PyAny>| {
        base.cast().is_ok_and(|base| {
            !is_immutable(base) || base.name().is_ok_and(|name| BASES.iter().any(|known| name == *known))
        })
    };
    !is_immutable(class)
        && ancestry(class).into_iter().all(is_plain)
        && cpython::type_lookup(class, intern!(py, "__del__")).is_none()
}

fn ancestry<'py>(class: &Bound<'py, PyType>) -> Bound<'py, PyTuple> {
    // SAFETY: a type that has instances is ready, so its `tp_mro` is a tuple.
    unsafe { Bound::from_borrowed_ptr(class.py(), (*class.as_type_ptr()).tp_mro).cast_into_unchecked() }
}

/// The descriptors of `__slots__`, inherited ones included.
fn slots<'py>(class: &Bound<'py, PyType>) -> Vec<Bound<'py, PyAny>> {
    let mut slots = vec![];
    for base in ancestry(class)
        .iter()
        .filter_map(|base| base.cast_into::<PyType>().ok())
        .filter(|base| !is_immutable(base))
    {
        // SAFETY: a class written in Python has a dict in `tp_dict`.
        let names: Bound<PyDict> = unsafe {
            Bound::from_borrowed_ptr(class.py(), (*base.as_type_ptr()).tp_dict).cast_into_unchecked()
        };
        slots.extend(
            names.values().iter().filter(|value| value.get_type_ptr() == &raw mut ffi::PyMemberDescr_Type),
        );
    }
    slots
}

/// Gives nothing unless its class is written in Python.
pub(crate) fn attributes_of_instance<'py>(value: &Bound<'py, PyAny>) -> Option<Bound<'py, PyDict>> {
    // SAFETY: a live object has a live type.
    let flags = unsafe { (*value.get_type_ptr()).tp_flags };
    let is_instance = flags & ffi::Py_TPFLAGS_HEAPTYPE != 0 && flags & ffi::Py_TPFLAGS_TYPE_SUBCLASS == 0;
    is_instance.then(|| own_dict(value)).flatten()
}

fn own_dict<'py>(instance: &Bound<'py, PyAny>) -> Option<Bound<'py, PyDict>> {
    // SAFETY: it returns a new reference, or raises if the instance has no dict.
    let dict = unsafe {
        Bound::from_owned_ptr_or_err(
            instance.py(),
            ffi::PyObject_GenericGetDict(instance.as_ptr(), std::ptr::null_mut()),
        )
    };
    dict.ok()?.cast_into_exact().ok()
}

/// Whether a program could notice the moment that it dies.
fn is_watched(value: &Bound<'_, PyAny>) -> bool {
    let py = value.py();
    let weak_references = || py.import("_weakref")?.call_method1("getweakrefcount", (value,))?.is_truthy();
    cpython::type_lookup(&value.get_type(), intern!(py, "__del__"))
        .is_some_and(|method| method.is_instance_of::<PyFunction>())
        || weak_references().unwrap_or(false)
}

fn hashes_without_python(replica: &Bound<'_, PyAny>) -> bool {
    let py = replica.py();
    if let Ok(tuple) = replica.cast_exact::<PyTuple>() {
        return tuple.as_slice().iter().all(hashes_without_python);
    }
    [intern!(py, "__hash__"), intern!(py, "__eq__")].into_iter().all(|name| {
        cpython::type_lookup(&replica.get_type(), name)
            .is_some_and(|method| method.get_type_ptr() == &raw mut ffi::PyWrapperDescr_Type)
    })
}
