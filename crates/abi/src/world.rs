//! What the compiler may ask about the live program.

use std::sync::Arc;

use frazil_flow::{Const, Function, Name, Reg};
use serde::{Deserialize, Serialize};

use crate::{Site, index_type};

index_type!(
    /// A live object. One object always has one handle, which is how aliasing shows.
    Live
);
index_type!(
    #[derive(Serialize, Deserialize)]
    SymbolId
);
index_type!(
    #[derive(Serialize, Deserialize)]
    CodeId
);

/// The live program, described by types. Asking runs none of the user's code.
pub trait World {
    fn view(&mut self, object: Live) -> View;
    /// Views a `for` loop's iterator as a by-value struct, if nothing else holds it.
    fn view_iterator(&mut self, iterator: Live) -> View;
    /// A sample of a list's, a set's or a long tuple's items, or of a dict's keys and values in turn.
    fn items(&mut self, container: Live) -> Vec<Live>;
    /// An entry of an instance's own dict, or one of its slots.
    fn attribute(&mut self, instance: Live, name: &str) -> Option<Live>;
    /// The names of those, or a dict's keys that are strings.
    fn attribute_names(&mut self, instance: Live) -> Vec<Name>;
    /// What a dict has under a literal string, or a list at a literal index.
    fn item(&mut self, container: Live, key: &Const) -> Option<Live>;
    fn place(&mut self, place: &Place) -> Option<Live>;
    /// Examples of what an operation has returned when CPython ran it.
    fn results(&mut self, site: Site) -> Vec<Live>;

    fn symbols(&self) -> &[Symbol];
    fn codes(&self) -> &[Code];
    fn function(&self, code: CodeId) -> Arc<Function>;
    /// The code of the function's `index`th child.
    fn child(&mut self, parent: CodeId, index: u32) -> CodeId;
    /// The symbol for a dotted name such as `builtins.list.append`, if there is such a thing.
    fn builtin(&mut self, name: &str) -> Option<SymbolId>;
    /// The namespace of the module `builtins`.
    fn builtins(&mut self) -> SymbolId;
    /// A function of frazil's own library, by the name that the package `frazil._library` exports.
    fn library(&mut self, name: &str) -> Option<SymbolId>;
    /// The host's minor version: 11 for CPython 3.11.
    fn minor_version(&self) -> u8;
    /// While a profile is recorded: the address of [`MARKS_PER_BLOCK`] bytes for each block of this code.
    fn reach_marks(&mut self, code: CodeId) -> Option<usize>;
}

/// Native code sets the first when it enters the block, and the others when it branches to `then` and `otherwise`.
pub const MARKS_PER_BLOCK: usize = 3;

/// Where a region starts.
#[derive(Clone, Debug)]
pub struct Root {
    pub code: CodeId,
    /// An index into the function's loops, or `None` for its entry.
    pub loop_index: Option<u32>,
    /// The registers that are live there. An unbound one has no object.
    pub inputs: Vec<(Reg, Option<Live>)>,
}

/// Tuples of up to this many items are viewed item by item.
pub const LONGEST_FIXED_TUPLE: usize = 12;

/// What kind of thing an object is. Built-in types mean the exact type, not a subclass.
#[derive(Clone, Debug)]
pub enum View {
    None,
    Bool,
    Int(Width),
    Float,
    Str,
    Bytes,
    Buffer(Buffer),
    Inert(Inert),
    Numpy(crate::NumpyType),
    Symbol(SymbolId),
    Struct(StructKind, Vec<Live>),
    LongTuple,
    /// With its class, if that is a plain subclass of `list` and the object has no attributes.
    List(Option<SymbolId>),
    /// With its class and its `default_factory`, unless it is a plain dict. It has no attributes.
    Dict(Option<(SymbolId, Live)>),
    Set,
    FrozenSet,
    Deque,
    Instance(SymbolId),
    Cell(Option<Live>),
    /// A lambda, or a function with free variables other than `__class__`. It has no keyword defaults.
    Closure {
        code: CodeId,
        cells: Vec<Live>,
        defaults: Vec<Live>,
        /// Such as a decorator's count of calls.
        attributes: Vec<(Name, Live)>,
    },
    /// Anything else: it stays in CPython and is handled by calling out.
    Object,
    /// Has a `__del__` written in Python or a weak reference, so native code must never hold it.
    Watched,
    /// Ahead of time: it stands for any of these objects, and `None` for an unbound variable.
    OneOf(Vec<Option<Live>>),
}

/// How many bits an integer needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Width {
    Bits64,
    Bits128,
    Unbounded,
}

/// A CPython object whose memory native code reads and writes in place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Buffer {
    /// An `array.array`, by its numeric type code.
    Array(u8),
    ByteArray,
}

/// A CPython object that holds none of the user's, and whose methods are C functions on plain data.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Inert {
    /// A compiled regular expression for strings.
    Pattern {
        groups: u32,
    },
    Match {
        groups: u32,
    },
    /// A `struct.Struct`, by its format.
    Struct(Name),
    /// NumPy's source of random numbers.
    Generator,
    /// From the module `datetime`. One with a time zone stays an ordinary object.
    Date,
    DateTime,
    TimeDelta,
}

impl Inert {
    pub fn is_from_calendar(&self) -> bool {
        matches!(self, Self::Date | Self::DateTime | Self::TimeDelta)
    }

    pub fn class_name(&self) -> &'static str {
        match self {
            Self::Pattern { .. } => "re.Pattern",
            Self::Match { .. } => "re.Match",
            Self::Struct(_) => "_struct.Struct",
            Self::Generator => "numpy.random._generator.Generator",
            Self::Date => "datetime.date",
            Self::DateTime => "datetime.datetime",
            Self::TimeDelta => "datetime.timedelta",
        }
    }
}

/// An object whose identity is known to the compiled code, so that it takes no space.
///
/// Built-ins and the library are found by name. The rest are bound on sight: to the first object of
/// this description that the boundary meets where the symbol is expected.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Symbol {
    /// A C function, method descriptor, immutable C type or singleton, by its dotted name.
    Builtin(Name),
    /// A module or a function's globals. `__builtins__` is assumed to be the module `builtins`.
    Namespace(Name),
    Function {
        code: CodeId,
        defaults: u32,
        keyword_defaults: Vec<Name>,
        library_name: Option<Name>,
    },
    Class(Class),
    /// A bare `object()`.
    Sentinel,
}

/// A class written in Python whose metaclass changes nothing about attributes, calls or identity.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Class {
    pub module: Name,
    pub name: Name,
    pub qualname: Name,
    /// Its method resolution order after itself: classes and built-ins.
    pub ancestors: Vec<SymbolId>,
    /// `None` when its instances must stay in CPython: it is abstract, has another C base, belongs to a
    /// library that is not compiled, or defines `__del__` or `__getattribute__`.
    pub base: Option<Base>,
    /// Whether `isinstance` against it asks a metaclass, as with `ABCMeta`.
    pub has_virtual_subclasses: bool,
    /// Its metaclass takes over everything but the reading of attributes.
    pub is_enum: bool,
    pub has_dict: bool,
    /// Whether `match` takes its instances for sequences or mappings.
    pub is_matchable_container: bool,
    /// Its own `__match_args__`.
    pub match_args: Option<Vec<Name>>,
    /// The slots that its own body declares.
    pub slots: Vec<Name>,
    /// The name that `frazil._library` exports it under.
    pub library_name: Option<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Base {
    Object,
    List,
    /// `dict`, `defaultdict` or `OrderedDict`.
    Dict,
    /// Its instances have no attributes, and are `StructKind::Derived`.
    Tuple,
    /// An enum whose members are integers. They are `StructKind::Derived`.
    Int,
    /// `_random.Random`. Native instances always have an original, and hold it in [`ORIGINAL`].
    Random,
}

/// The name of the field that the boundary fills with the instance's original.
pub const ORIGINAL: &str = "<original>";

/// A flow function, together with the globals that it runs in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Code {
    pub qualname: Name,
    pub fingerprint: u64,
    /// For a function of frazil's library or the standard one: a hash of its file and its place there, which is
    /// quicker to check than the fingerprint.
    pub stamp: Option<u64>,
    pub globals: SymbolId,
    /// For code that the region makes functions from: which child it is, of what.
    pub parent: Option<(CodeId, u32)>,
}

/// A variable outside any frame or instance.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Place {
    Global(SymbolId, Name),
    /// An entry of the class's own dict, not of its ancestors'.
    ClassAttribute(SymbolId, Name),
    Default(SymbolId, u32),
    KeywordDefault(SymbolId, Name),
    /// What the function's `__class__` cell holds.
    DefiningClass(SymbolId),
    /// An entry of `sys.modules`. The symbol is the namespace of the built-ins.
    Module(SymbolId, Name),
}

/// Things that native code passes by value, and what their fields are.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum StructKind {
    Tuple,
    /// The real and the imaginary part, both floats.
    Complex,
    /// An instance of a subclass of `tuple` or `int`: the class, and the plain value.
    Derived,
    /// The descriptor for one field of a named tuple.
    TupleField(u32),
    /// Its keys are these literals, or else its fields.
    ItemGetter(Vec<Const>),
    AttributeGetter(Vec<Name>),
    /// The function, its positional arguments, then one for each of these keywords.
    Partial(Vec<Name>),
    /// A function under `lru_cache`: the function, the dict of results, its bound or `None`, and the wrapper as an
    /// object.
    Cached,
    /// An exception, as the result of a function or a call out that has raised it.
    Raised,
    /// What a generator has returned, as the result of resuming it for a `yield from`.
    Returned,
    /// `**kwargs` that is only read: one field for each of these keys. CPython gets a dict.
    Keywords(Vec<Name>),
    /// Start, stop, step.
    Range,
    /// Start, stop, step.
    Slice,
    /// The receiver. It stands for `getattr(receiver, name)`, and is how a bound method is viewed
    /// whenever that expression gives an equal one.
    Method(Name),
    /// A function or a method descriptor, and the receiver that it is bound to.
    Bound,
    /// The class, and the instance or class.
    Super,
    /// The getter and the setter.
    Property,
    /// The getter of a `functools.cached_property` that keeps its result under this name.
    CachedProperty(Name),
    StaticMethod,
    ClassMethod,
    /// The value of a cell that nothing will change. CPython gets a new cell.
    FixedCell,
    /// The dict.
    DictView(DictPart),
    /// Next value, stop, step.
    RangeIterator,
    /// A list, tuple, string, bytes or buffer, and the index of the next item.
    Forward,
    /// The same, for `reversed`: the index counts down to -1.
    Backward,
    /// The dict, the position of the next entry to look at, its length when iteration began, and how many entries
    /// are left. More than that are found only if keys have been replaced, which is an error.
    DictIterator(DictPart),
    /// The set, the position of the next slot to look at, and its length when iteration began.
    SetIterator,
    /// An `OrderedDict`, the position of the next entry to look at, its stamp when iteration began, and how many
    /// entries are left.
    OrderedIterator(DictPart),
    /// The deque, the index of the next item, its count of changes when iteration began, and how many items are left.
    DequeIterator,
    /// The inner iterator, and the next count.
    Enumerate,
    /// The inner iterators.
    Zip,
    /// The registers of a generator that has not started (`None`) or that waits at this `Op::Yield`
    /// or `Op::YieldFrom`.
    Suspended {
        at: Option<frazil_flow::Point>,
        registers: Vec<Reg>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum DictPart {
    Keys,
    Values,
    Items,
}

impl StructKind {
    /// Whether structs of this kind with different functions or classes are different arms of a union.
    pub fn is_told_apart_by_first_field(&self) -> bool {
        matches!(self, Self::Bound | Self::Derived | Self::Partial(_))
    }
}

/// Functions that the standard library writes in Python, and that the compiler knows by name as it does built-ins.
pub const BUILTINS_IN_PYTHON: &[&str] = &[
    "copy.copy",
    "copy.deepcopy",
    "dataclasses.replace",
    "re.findall",
    "re.finditer",
    "re.fullmatch",
    "re.match",
    "re.search",
    "re.split",
    "re.sub",
];
