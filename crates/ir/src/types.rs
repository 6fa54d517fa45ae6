//! A type is a set of atoms, each of which has one native representation.

use std::rc::Rc;

use frazil_abi::{ArrayType, Buffer, DType, Inert, StructKind, SymbolId, Width};

use crate::HeapId;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Atom {
    /// An unbound variable, an empty cell or a missing place.
    Absent,
    /// What an iterator gives at its end.
    Exhausted,
    None,
    Bool,
    Int(Width),
    Float,
    Str,
    Bytes,
    Buffer(Buffer),
    Inert(Inert),
    NumpyScalar(DType),
    Array(ArrayType),
    /// A CPython object that native code only passes along.
    Object,
    Symbol(SymbolId),
    Struct(StructKind, Rc<[Type]>),
    Heap(HeapId),
}

pub const INT: Atom = Atom::Int(Width::Bits64);

impl Atom {
    pub fn structure(kind: StructKind, fields: impl IntoIterator<Item = Type>) -> Self {
        Self::Struct(kind, fields.into_iter().collect())
    }

    /// Whether a value of `other` can be converted to this atom, given that one type holds both.
    pub fn is_same_shape(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Int(_), Self::Int(_)) => true,
            (Self::Array(a), Self::Array(b)) => (a.dtype, a.rank) == (b.dtype, b.rank),
            (Self::Struct(kind, fields), Self::Struct(other_kind, other_fields)) => {
                kind == other_kind
                    && fields.len() == other_fields.len()
                    && (!kind.is_told_apart_by_first_field() || fields[0] == other_fields[0])
            }
            _ => self == other,
        }
    }

    pub fn is_unit(&self) -> bool {
        matches!(self, Self::Absent | Self::Exhausted | Self::None | Self::Symbol(_))
    }

    pub fn is_integer(&self) -> bool {
        matches!(self, Self::Bool | Self::Int(_))
    }

    pub fn is_number(&self) -> bool {
        self.is_integer() || *self == Self::Float
    }

    pub fn complex() -> Self {
        Self::structure(StructKind::Complex, [Self::Float.into(), Self::Float.into()])
    }

    pub fn is_complex(&self) -> bool {
        matches!(self, Self::Struct(StructKind::Complex, _))
    }

    pub fn is_real_or_complex(&self) -> bool {
        self.is_number() || self.is_complex()
    }

    pub fn is_from_calendar(&self) -> bool {
        matches!(self, Self::Inert(inert) if inert.is_from_calendar())
    }

    pub fn is_numpy(&self) -> bool {
        matches!(self, Self::NumpyScalar(_) | Self::Array(_))
    }

    pub fn is_numpy_integer(&self) -> bool {
        matches!(self, Self::NumpyScalar(dtype) if dtype.is_integer())
    }

    /// One of NumPy's integers that hashes and compares as the 64-bit `int` of its value does.
    pub fn is_like_int(&self) -> bool {
        self.is_numpy_integer() && *self != Self::NumpyScalar(DType::U64)
    }

    /// `float` or `numpy.float64`.
    pub fn is_double(&self) -> bool {
        matches!(self, Self::Float | Self::NumpyScalar(DType::F64))
    }

    pub fn is_fixed_tuple(&self) -> bool {
        matches!(self, Self::Struct(StructKind::Tuple, _))
    }

    /// An iterator whose state travels in the value, so that only one register may hold it.
    pub fn is_by_value_iterator(&self) -> bool {
        use StructKind as Kind;
        matches!(
            self,
            Self::Struct(
                Kind::RangeIterator
                    | Kind::Forward
                    | Kind::Backward
                    | Kind::DictIterator(_)
                    | Kind::SetIterator
                    | Kind::OrderedIterator(_)
                    | Kind::DequeIterator
                    | Kind::Enumerate
                    | Kind::Zip,
                _
            )
        )
    }

    pub fn heap(&self) -> Option<HeapId> {
        if let Self::Heap(id) = self { Some(*id) } else { None }
    }
}

/// Sorted, with at most one atom of each shape. The empty type has no values.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Type(Rc<[Atom]>);

impl Type {
    pub fn never() -> Self {
        Self::default()
    }

    /// `int | float`.
    pub fn number() -> Self {
        [INT, Atom::Float].into_iter().collect()
    }

    pub fn atoms(&self) -> &[Atom] {
        &self.0
    }

    pub fn single(&self) -> Option<&Atom> {
        if let [atom] = self.atoms() { Some(atom) } else { None }
    }

    pub fn is(&self, atom: &Atom) -> bool {
        self.single() == Some(atom)
    }

    pub fn is_never(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, atom: &Atom) -> bool {
        self.0.contains(atom)
    }

    pub fn any(&self, test: impl FnMut(&Atom) -> bool) -> bool {
        self.0.iter().any(test)
    }

    pub fn all(&self, test: impl FnMut(&Atom) -> bool) -> bool {
        self.0.iter().all(test)
    }

    pub fn filter(&self, mut keep: impl FnMut(&Atom) -> bool) -> Self {
        Self(self.0.iter().filter(|atom| keep(atom)).cloned().collect())
    }

    pub fn without(&self, unwanted: &Atom) -> Self {
        self.filter(|atom| atom != unwanted)
    }

    pub fn heaps(&self) -> impl Iterator<Item = HeapId> + '_ {
        self.0.iter().filter_map(Atom::heap)
    }

    /// The fields of a type that is one struct.
    pub fn fields(&self) -> &[Type] {
        if let Some(Atom::Struct(_, fields)) = self.single() { fields } else { &[] }
    }

    /// Whether some atom passes the test, looking inside structs but not into the heap.
    pub fn holds(&self, test: &impl Fn(&Atom) -> bool) -> bool {
        self.any(|atom| match atom {
            Atom::Struct(_, fields) => test(atom) || fields.iter().any(|field| field.holds(test)),
            _ => test(atom),
        })
    }

    /// Whether it is represented as one pointer into the native heap, null for `None`.
    pub fn is_pointer(&self) -> bool {
        self.heaps().next().is_some() && self.all(|atom| matches!(atom, Atom::Heap(_) | Atom::None))
    }

    /// Whether a value holds a reference to a CPython object directly.
    pub fn holds_python_reference(&self) -> bool {
        self.holds(&|atom| {
            matches!(
                atom,
                Atom::Str
                    | Atom::Bytes
                    | Atom::Buffer(_)
                    | Atom::Inert(_)
                    | Atom::Array(_)
                    | Atom::Object
                    | Atom::Int(Width::Unbounded)
            )
        })
    }

    /// Whether values must be retained and released.
    pub fn is_counted(&self) -> bool {
        self.holds_python_reference() || self.holds(&|atom| matches!(atom, Atom::Heap(_)))
    }

    /// Whether a 64-bit integer in this type is held as a double, which makes `int | float` cheap.
    pub fn could_hold_int_as_float(&self) -> bool {
        self.has(&INT) && self.any(Atom::is_double)
    }

    /// Whether widening to `wider` moves some tuple to the heap.
    fn widening_allocates(&self, wider: &Self) -> bool {
        self.any(|atom| match (atom, wider.counterpart(atom)) {
            (Atom::Struct(_, fields), Some(Atom::Struct(_, others))) => {
                fields.iter().zip(others.iter()).any(|(field, other)| field.widening_allocates(other))
            }
            (_, counterpart) => counterpart.is_none(),
        })
    }

    /// Whether widening to `wider` makes new references, so that the result is owned in its own right.
    pub fn widening_copies(&self, wider: &Self) -> bool {
        let is_wide = |atom: &Atom| *atom == Atom::Int(Width::Bits128);
        self.widening_allocates(wider)
            || (self != wider
                && self.holds(&is_wide)
                && wider.holds(&|atom| *atom == Atom::Int(Width::Unbounded)))
    }

    /// The atom of this type that values of `atom` convert to; `None` for a tuple that moves to the heap.
    pub fn counterpart(&self, atom: &Atom) -> Option<&Atom> {
        self.0.iter().find(|candidate| candidate.is_same_shape(atom))
    }
}

impl From<frazil_abi::NumpyType> for Atom {
    fn from(ty: frazil_abi::NumpyType) -> Self {
        match ty {
            frazil_abi::NumpyType::Array(array) => Self::Array(array),
            frazil_abi::NumpyType::Scalar(dtype) => Self::NumpyScalar(dtype),
        }
    }
}

impl From<Atom> for Type {
    fn from(atom: Atom) -> Self {
        Self(Rc::new([atom]))
    }
}

impl FromIterator<Atom> for Type {
    fn from_iter<I: IntoIterator<Item = Atom>>(atoms: I) -> Self {
        let mut atoms: Vec<Atom> = atoms.into_iter().collect();
        atoms.sort();
        atoms.dedup();
        Self(atoms.into())
    }
}
