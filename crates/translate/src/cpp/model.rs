//! C++'s types, values and declarations, as far as Python needs to know them.

use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::tree::Node;
use crate::python::{Names, Py, Stmt, Sum};

pub struct Error {
    pub span: Range<usize>,
    pub message: String,
    pub help: String,
}

pub type Result<T> = std::result::Result<T, Error>;

pub fn fail<T>(node: Node, message: impl Into<String>, help: &str) -> Result<T> {
    Err(Error { span: node.byte_range(), message: message.into(), help: help.to_owned() })
}

/// What one walk learns for the next.
#[derive(Clone, Default, PartialEq)]
pub struct Facts {
    /// The classes that need a `copy` method.
    pub copied: BTreeSet<String>,
    /// The hints of the types to whose objects a variable refers, so that they must be assigned in place.
    pub referred_to: BTreeSet<String>,
    /// Where the variables that are ever changed are declared.
    pub changed: BTreeSet<usize>,
    /// Those of them that another function than their own changes.
    pub changed_elsewhere: BTreeSet<usize>,
    /// Where the functions that may print start.
    pub printing: BTreeSet<usize>,
    /// One other than `main` prints, so a call through a variable may.
    pub has_printing_callback: bool,
    /// The settings of streams that something changes.
    pub settings: BTreeSet<&'static str>,
    /// One is changed elsewhere than in the straight line of `main`.
    pub has_scattered_settings: bool,
    /// One is read where its value is not known.
    pub has_dynamic_settings: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Signed,
    Unsigned,
    /// `size_t`: unsigned, but taken to count something, so that its sums do not wrap.
    Size,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Sequence {
    Vector,
    /// With its length in Python, if it has one.
    Array(Option<String>),
    Stack,
    /// A priority queue, kept sorted. True if the least item is on top.
    Heap(bool),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Type {
    /// Of what could not be translated.
    #[default]
    Unknown,
    Auto,
    Void,
    Null,
    Bool,
    Char,
    Int(u8, Sign),
    Float(u8),
    Complex,
    Text,
    List(Sequence, Rc<Type>),
    Map {
        key: Rc<Type>,
        value: Rc<Type>,
        is_ordered: bool,
    },
    Set {
        item: Rc<Type>,
        is_ordered: bool,
    },
    Tuple(Vec<Type>),
    /// A `py::Array` of this rank, which like NumPy's is a view.
    Array(Rc<Type>, usize),
    Class(usize),
    /// To the start of an array, which Python holds as a list.
    Pointer(Rc<Type>),
    /// A plain or managed pointer to one object, which Python holds directly.
    Handle(Rc<Type>),
    Optional(Rc<Type>),
    Function(Rc<Signature>),
    /// An iterator of this container: an index into a list, or a key.
    Position(String, Rc<Type>),
    Stream,
    Exception,
    /// An engine or a distribution of `<random>`: its helper's name, and the type that it gives.
    Random(&'static str, Rc<Type>),
    /// A template's parameter, and a constant as a template's argument.
    Generic(String),
    Constant(String),
}

impl Type {
    pub const INT: Self = Self::Int(32, Sign::Signed);
    pub const LONG: Self = Self::Int(64, Sign::Signed);
    pub const SIZE: Self = Self::Int(64, Sign::Size);
    pub const DOUBLE: Self = Self::Float(64);

    pub fn is_integral(&self) -> bool {
        matches!(self, Self::Bool | Self::Char | Self::Int(..))
    }

    pub fn is_number(&self) -> bool {
        self.is_integral() || matches!(self, Self::Float(_) | Self::Complex)
    }

    /// Whether Python can change it in place, so that sharing it is not the same as copying it.
    pub fn is_mutable(&self) -> bool {
        matches!(
            self,
            Self::List(..)
                | Self::Map { .. }
                | Self::Set { .. }
                | Self::Class(_)
                | Self::Stream
                | Self::Random(..)
        )
    }

    /// What it holds or points to in a row.
    pub fn item(&self) -> Option<&Type> {
        match self {
            Self::List(_, item) | Self::Pointer(item) | Self::Set { item, .. } => Some(item),
            Self::Text => Some(&Self::Char),
            _ => None,
        }
    }

    /// The type in which an operation on two numbers is carried out.
    pub fn promoted(&self, other: &Type) -> Type {
        let rank = |ty: &Type| match *ty {
            Self::Complex => 1000,
            Self::Float(bits) => 500 + u32::from(bits),
            Self::Int(bits @ 32.., sign) => 4 * u32::from(bits) + [0, 2, 1][sign as usize],
            _ => 0,
        };
        let wider = if rank(other) > rank(self) { other } else { self };
        if rank(wider) == 0 { Self::INT } else { wider.clone() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Passing {
    #[default]
    Value,
    Constant,
    Reference,
    /// A pointer that is only dereferenced.
    Address,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Signature {
    pub parameters: Vec<(Type, Passing)>,
    pub result: Type,
}

/// Whether Python must return a parameter's new value.
pub fn is_output((ty, passing): &(Type, Passing)) -> bool {
    matches!(passing, Passing::Reference | Passing::Address) && !ty.is_mutable()
}

#[derive(Clone, Debug)]
pub struct Value {
    pub py: Py,
    pub ty: Type,
    /// Where it is stored. A temporary has no place.
    pub place: Option<Place>,
    /// Of an integer: the value before it wrapped, or as a sum.
    pub exact: Option<Sum>,
    pub is_wrapped: bool,
    pub is_natural: bool,
    /// Where the variable that this is a part of is declared.
    pub origin: Option<usize>,
}

#[derive(Clone, Debug)]
pub enum Place {
    /// A variable of this level that holds its own object.
    Variable(usize),
    /// A variable that refers to an object, or the object of a pointer.
    Shared,
    /// An attribute or an element, with what stands on the left of `=`.
    Part(Py),
    /// A call that stores the value, without that last argument.
    Setter(String, Vec<Py>),
    /// An item of a tuple, or a character of a string.
    Within(Box<Value>, Py),
    /// The key and the value of a map's entry.
    Entry(Vec<Value>),
}

impl Value {
    pub fn new(py: Py, ty: Type) -> Self {
        let is_natural = py.as_int().is_some_and(|value| value >= 0)
            || matches!(ty, Type::Int(_, Sign::Unsigned | Sign::Size));
        Self { py, ty, place: None, exact: None, is_wrapped: false, is_natural, origin: None }
    }

    pub fn void() -> Self {
        Self::new(Py::atom(""), Type::Void)
    }

    pub fn of_sum(sum: Sum, ty: Type) -> Self {
        Self { exact: Some(sum.clone()), ..Self::new(sum.py(), ty) }
    }

    pub fn at(self, place: Place) -> Self {
        Self { place: Some(place), ..self }
    }

    /// An attribute or an element of this value.
    pub fn part(&self, py: Py, ty: Type) -> Self {
        Self { origin: self.origin, ..Self::new(py.clone(), ty).at(Place::Part(py)) }
    }

    /// An integer without its wrap-around, for where a value that wrapped would be out of range anyway.
    pub fn sum(&self) -> Sum {
        self.exact.clone().unwrap_or_else(|| self.py.clone().into())
    }
}

pub type Scope<'a> = FxHashMap<&'a str, Entry<'a>>;

#[derive(Clone)]
pub enum Entry<'a> {
    Variable(Value),
    /// A pointer parameter that is only dereferenced.
    Address(Value),
    /// Its name in Python, and its type.
    Field(String, Type),
    Type(Type),
    Functions(Vec<usize>),
    /// A function that applies this lambda to each element of its operands.
    Elementwise(Node<'a>),
    /// The parameters and the class.
    ClassTemplate(Vec<&'a str>, Node<'a>),
}

#[derive(Clone, Default)]
pub struct Function<'a> {
    pub name: &'a str,
    pub python_name: String,
    /// The definition, or a declaration until one is found.
    pub node: Option<Node<'a>>,
    pub class: Option<usize>,
    pub signature: Signature,
    pub defaults: Vec<Option<Node<'a>>>,
    pub returns_reference: bool,
    pub is_constructor: bool,
    pub is_static: bool,
    pub is_const: bool,
    pub is_virtual: bool,
    /// Not empty for a template.
    pub generics: Vec<&'a str>,
    /// The template that this is an instance of, with its arguments.
    pub instance_of: Option<(usize, Vec<Type>)>,
    pub is_started: bool,
    pub python: Vec<Stmt>,
}

#[derive(Default)]
pub struct Class<'a> {
    pub name: String,
    /// Where it is defined, and the arguments if that is a template.
    pub origin: (usize, Vec<Type>),
    pub base: Option<usize>,
    pub members: Scope<'a>,
    pub names: Names,
    /// Each with its name in C++ and in Python, and its initializer.
    pub fields: Vec<(&'a str, String, Type, Option<Node<'a>>)>,
    pub constructors: Vec<usize>,
    pub items: Vec<Item>,
}

pub enum Item {
    Statements(Vec<Stmt>),
    /// With the instances, if it is a template.
    Function(usize),
    /// Those that are defined at this place in the text.
    Classes(usize),
}
