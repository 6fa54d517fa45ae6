//! What an outer loop's variables held before its first lap.
//!
//! A loop is analysed once it is hot, when `total = 0` has long been a float. A later run enters the
//! cached code before the first lap, and would lose that lap to CPython if the code did not fit there.

use std::cell::Cell;

use frazil_abi::{Form, LayoutKind, Manifest, Place, ReprId, Scalar, StructKind, Symbol, Unit, Width};
use frazil_flow::{Name, RegisterKind};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyComplex, PyDict, PyFloat, PyInt, PyString};

use crate::activation::{Activation, Host};
use crate::gil::GilLocal;
use crate::program::{self, Kind, Root, Site};

/// Only loops this near the bottom of the stack are looked at, since a deeper one is seldom a root for long.
const MOST_FRAMES: usize = 6;
/// The most variables that are noted in one run.
const BUDGET: usize = 20_000;

static NOTED: GilLocal<Cell<usize>> = GilLocal::new(Cell::new(0));

/// Each bound variable's name, and what it held.
type Variables = Vec<(Py<PyAny>, Held)>;

#[derive(Clone, Copy)]
enum Held {
    Scalar(Scalar),
    /// A dict of sums that have yet to begin, as in `{name: 0 for name in names}`.
    Zeros,
    Other,
}

pub struct FirstSight {
    locals: Variables,
    /// By the module's name.
    globals: Vec<(&'static str, Variables)>,
    /// Those of the instances that the variables lead to: the class's qualified name, the attribute's, and its type.
    attributes: Vec<(Name, Name, Scalar)>,
}

pub fn take(site: &Site, activation: &Activation) {
    let frames = std::iter::successors(Some(activation.frame), |frame| frame.back());
    if site.kind == Kind::Entry
        || matches!(activation.host, Host::Resume)
        || site.is_awake()
        || NOTED.get() > BUDGET
        || frames.take(MOST_FRAMES + 1).count() > MOST_FRAMES
    {
        return;
    }
    let globals = program::modules().into_iter().filter_map(|module| {
        let name = module.name.as_deref()?;
        let variables =
            namespace(activation.py, name)?.iter().map(|(key, value)| (key.unbind(), held(&value)));
        Some((name, variables.collect::<Variables>()))
    });
    let sight = FirstSight {
        locals: locals(activation).unwrap_or_default(),
        globals: globals.collect(),
        attributes: attributes(site, activation),
    };
    NOTED.set(
        NOTED.get()
            + sight.locals.len()
            + sight.attributes.len()
            + sight.globals.iter().map(|(_, all)| all.len()).sum::<usize>(),
    );
    let _ = site.first_sight.set(sight);
}

fn namespace<'py>(py: Python<'py>, name: &str) -> Option<Bound<'py, PyDict>> {
    // SAFETY: CPython lends out `sys.modules`.
    let modules = unsafe { Bound::from_borrowed_ptr(py, pyo3::ffi::PyImport_GetModuleDict()) };
    Some(modules.get_item(name).ok()?.cast_exact::<PyModule>().ok()?.dict())
}

fn locals(activation: &Activation) -> PyResult<Variables> {
    let (frame, mut variables) = (activation.frame, Vec::new());
    let names = |kind| frame.code().getattr(kind)?.try_iter();
    for name in
        names(intern!(activation.py, "co_varnames"))?.chain(names(intern!(activation.py, "co_cellvars"))?)
    {
        let name = name?;
        if let Some(value) = frame.index_of(name.extract()?).and_then(|index| frame.get(index)) {
            variables.push((name.unbind(), held(&value)));
        }
    }
    Ok(variables)
}

fn attributes(site: &Site, activation: &Activation) -> Vec<(Name, Name, Scalar)> {
    let frame = activation.frame;
    let values = (0..frame.slot_count()).filter_map(|index| frame.get(index));
    let at_top_level = Some(frame.globals()).filter(|_| std::ptr::eq(site.unit, site.unit.module.body()));
    let values = values.chain(at_top_level.into_iter().flat_map(|globals| globals.values()));
    frazil_runtime::scalar_attributes(&values.collect::<Vec<_>>())
}

fn held(value: &Bound<PyAny>) -> Held {
    let is_zero = |item: Bound<PyAny>| {
        item.is_exact_instance_of::<PyInt>() && item.extract().is_ok_and(|int: i64| int == 0)
    };
    match value.cast_exact::<PyDict>() {
        Ok(dict) if dict.iter().next().is_some_and(|(_, first)| is_zero(first)) => Held::Zeros,
        _ => scalar(value).map_or(Held::Other, Held::Scalar),
    }
}

fn scalar(value: &Bound<PyAny>) -> Option<Scalar> {
    if value.is_none() {
        Some(Scalar::None)
    } else if value.is_exact_instance_of::<PyBool>() {
        Some(Scalar::Bool)
    } else if value.is_exact_instance_of::<PyInt>() {
        value.extract::<i64>().ok().map(|_| Scalar::Int(Width::Bits64))
    } else if value.is_exact_instance_of::<PyFloat>() {
        Some(Scalar::Float)
    } else if value.is_exact_instance_of::<PyComplex>() {
        Some(Scalar::Complex)
    } else {
        value.is_exact_instance_of::<PyString>().then_some(Scalar::Str)
    }
}

/// Adds the facts that entering before the first lap would teach. Returns whether any is new.
pub fn add_misfits(site: &Site, root: &Root, py: Python, manifest: &Manifest) -> bool {
    let Some(sight) = site.first_sight.get() else { return false };
    let locals = manifest.inputs.iter().filter_map(|(reg, slot)| {
        let register = root.source.function.register(*reg);
        let repr = match register.kind {
            RegisterKind::Variable => slot.repr,
            RegisterKind::Cell if !root.source.function.free.contains(reg) => {
                repr_in_cell(manifest, slot.repr)?
            }
            _ => return None,
        };
        Some((&sight.locals, &register.name, repr))
    });
    let globals = manifest.places.iter().filter_map(|place| {
        let Place::Global(namespace, name) = &place.place else { return None };
        let Symbol::Namespace(module) = &manifest.symbols[namespace.index()] else { return None };
        let (_, variables) = sight.globals.iter().find(|(known, _)| **known == **module)?;
        Some((variables, name, place.slot.repr))
    });

    let variables =
        locals.chain(globals).filter_map(|(variables, name, repr)| match look_up(py, variables, name) {
            Held::Scalar(scalar) => Some((name, scalar, repr)),
            Held::Zeros => Some((name, Scalar::Int(Width::Bits64), repr_of_float_values(manifest, repr)?)),
            Held::Other => None,
        });
    let attributes = sight
        .attributes
        .iter()
        .filter_map(|(class, name, scalar)| Some((name, *scalar, field_repr(manifest, class, name)?)));
    let mut added = false;
    for (name, scalar, repr) in variables.chain(attributes) {
        if !fits(manifest, repr, scalar) {
            added |= site.lessons.facts.borrow_mut().scalars.entry(name.clone()).or_default().insert(scalar);
        }
    }
    added
}

fn field_repr(manifest: &Manifest, qualname: &Name, name: &Name) -> Option<ReprId> {
    manifest.layouts.iter().find_map(|layout| {
        let LayoutKind::Instance { class, fields, .. } = &layout.kind else { return None };
        let is_its =
            matches!(&manifest.symbols[class.index()], Symbol::Class(class) if class.qualname == *qualname);
        fields.iter().find(|field| is_its && field.name == *name).map(|field| field.slot.repr)
    })
}

fn repr_in_cell(manifest: &Manifest, cell: ReprId) -> Option<ReprId> {
    match &manifest.reprs[cell.index()].form {
        Form::Struct(StructKind::FixedCell, fields) => Some(fields[0].repr),
        Form::Pointer { layouts, .. } => match manifest.layouts[layouts.first()?.index()].kind {
            LayoutKind::Cell(value) => Some(value.repr),
            _ => None,
        },
        _ => None,
    }
}

fn repr_of_float_values(manifest: &Manifest, dict: ReprId) -> Option<ReprId> {
    let Form::Pointer { layouts, .. } = &manifest.reprs[dict.index()].form else { return None };
    let LayoutKind::Dict { value, .. } = &manifest.layouts[layouts.first()?.index()].kind else {
        return None;
    };
    matches!(manifest.reprs[value.repr.index()].form, Form::Float).then_some(value.repr)
}

fn look_up(py: Python, variables: &Variables, name: &Name) -> Held {
    let is_it = |key: &Py<PyAny>| key.bind(py).cast::<PyString>().is_ok_and(|key| *key == **name);
    variables.iter().find(|(key, _)| is_it(key)).map_or(Held::Scalar(Scalar::Absent), |&(_, held)| held)
}

fn fits(manifest: &Manifest, repr: ReprId, scalar: Scalar) -> bool {
    match (&manifest.reprs[repr.index()].form, scalar) {
        (Form::Tagged { arms, .. }, _) => arms.iter().any(|&arm| fits(manifest, arm, scalar)),
        (Form::Unit(unit), Scalar::Absent) => *unit == Unit::Absent,
        (Form::Numpy(frazil_abi::NumpyType::Scalar(own)), Scalar::Numpy(dtype)) => *own == dtype,
        (Form::Object, _) => scalar != Scalar::Absent,
        (Form::Unit(Unit::None) | Form::Pointer { nullable: true, .. }, Scalar::None)
        | (Form::Int | Form::IntAsFloat | Form::Wide | Form::Big, Scalar::Int(_))
        | (Form::Bool, Scalar::Bool)
        | (Form::Float, Scalar::Float)
        | (Form::Struct(StructKind::Complex, _), Scalar::Complex)
        | (Form::Str, Scalar::Str) => true,
        _ => false,
    }
}
