//! A function as blocks of small instructions over registers.
//!
//! Every instruction means one Python operation, so the form can be printed back as Python and
//! entered between any two instructions. That is how native code exits.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use crate::liveness::Liveness;
use crate::{Errors, Handler};

pub type Name = Arc<str>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Reg(pub u32);

/// Blocks are numbered in layout order: every jump goes forward, except to a loop's header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct BlockId(pub u32);

/// The place just before an instruction. `index == instrs.len()` is the block's terminator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Point {
    pub block: BlockId,
    pub index: u32,
}

/// A source range as CPython counts it: lines from 1, columns in UTF-8 bytes from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
    pub end_column: u32,
}

/// A `def`, a lambda, a generator expression, or one outermost loop of a module's body.
#[derive(Debug)]
pub struct Function {
    pub name: Name,
    pub qualname: Name,
    pub kind: FunctionKind,
    pub span: Span,
    /// `co_firstlineno`, which counts decorators.
    pub first_line: u32,
    /// A hash of everything here but the spans, so an edit elsewhere in the file leaves it alone.
    pub fingerprint: u64,
    pub params: Params,
    /// The registers that hold the closure's cells on entry, in the order of `co_freevars`.
    pub free: Vec<Reg>,
    pub registers: Vec<Register>,
    /// Block 0 is the entry.
    pub blocks: Vec<Block>,
    pub layout: Vec<Node>,
    /// In the order of their headers.
    pub loops: Vec<Loop>,
    /// The functions that `Op::MakeFunction` creates.
    pub children: Vec<Arc<Function>>,
    /// Its module names `weakref`, so a variable that is never read again may still be keeping a referent alive.
    pub may_use_weak_references: bool,
    pub(crate) liveness: OnceLock<Liveness>,
    pub(crate) handlers: OnceLock<Vec<Handler>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FunctionKind {
    Plain,
    Generator,
    /// Its variables are globals. It can be entered only at a loop's header.
    ModuleLoop,
}

/// Parameters are the first registers, in CPython's order: positional, keyword-only, `*`, `**`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Params {
    /// Counts the positional-only ones too.
    pub positional: u32,
    pub positional_only: u32,
    pub keyword_only: u32,
    pub star: bool,
    pub double_star: bool,
}

#[derive(Clone, Debug, Hash)]
pub struct Register {
    /// Unique in the function. For a variable it is the name in the code object.
    pub name: Name,
    pub kind: RegisterKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RegisterKind {
    Variable,
    /// A variable that an inner function captures: the register holds the cell. A captured
    /// parameter holds its plain value until the entry block's `Op::NewCell` replaces it.
    Cell,
    /// Invisible to the user's frame: an intermediate value, named like `%7`, or a comprehension's
    /// variable, named like `x%7`. The latter holds a cell if an inner function captures it.
    Temporary,
}

#[derive(Debug)]
pub struct Block {
    pub instrs: Vec<Instr>,
    pub terminator: Terminator,
    pub terminator_span: Span,
    /// Where an exception raised here goes.
    pub handler: Option<BlockId>,
}

#[derive(Debug)]
pub struct Instr {
    /// `None` when the operation has no result or nothing uses it.
    pub dst: Option<Reg>,
    pub op: Op,
    /// The position that CPython's traceback would show.
    pub span: Span,
    pub starts_statement: bool,
}

/// Operands are always bound. Only `Copy` and `Delete` read a variable that may not be.
#[derive(Clone, Debug, Hash)]
pub enum Op {
    Const(Const),
    Copy(Reg),
    Delete(Reg),
    LoadGlobal(Name),
    StoreGlobal(Name, Reg),
    DeleteGlobal(Name),
    NewCell(Option<Reg>),
    LoadCell(Reg),
    StoreCell {
        cell: Reg,
        value: Reg,
    },
    DeleteCell(Reg),
    Unary(UnaryOp, Reg),
    Binary {
        op: BinaryOp,
        in_place: bool,
        left: Reg,
        right: Reg,
    },
    Compare(CompareOp, Reg, Reg),
    /// `bool(value)`.
    Truth(Reg),
    /// `called` says that the result's only use is as the callee of an `Op::Call`.
    GetAttr {
        object: Reg,
        name: Name,
        called: bool,
    },
    SetAttr {
        object: Reg,
        name: Name,
        value: Reg,
    },
    DeleteAttr {
        object: Reg,
        name: Name,
    },
    GetItem {
        object: Reg,
        index: Reg,
    },
    SetItem {
        object: Reg,
        index: Reg,
        value: Reg,
    },
    DeleteItem {
        object: Reg,
        index: Reg,
    },
    /// Start, stop and step; a missing one is a register that holds `None`.
    Slice([Reg; 3]),
    Tuple(Vec<Reg>),
    List(Vec<Reg>),
    Set(Vec<Reg>),
    Dict(Vec<(Reg, Reg)>),
    /// Adds to a display or a comprehension under construction. Dicts use `SetItem` for one entry.
    Grow {
        how: Growth,
        target: Reg,
        value: Reg,
    },
    ListToTuple(Reg),
    /// A tuple of exactly `count` items; the one at `star` is a list of the surplus.
    Unpack {
        value: Reg,
        count: u32,
        star: Option<u32>,
    },
    /// One item of an `Unpack`'s result.
    Pick(Reg, u32),
    /// `super()` arrives here with its two arguments filled in.
    Call {
        callee: Reg,
        args: Vec<Arg>,
    },
    /// One replacement field of an f-string; `conversion` is `r`, `s` or `a`.
    Format {
        value: Reg,
        conversion: Option<char>,
        spec: Option<Reg>,
    },
    /// Joins strings.
    Concat(Vec<Reg>),
    Iter(Reg),
    /// The next item, or the exhausted marker. It ends its block, before `Terminator::IfExhausted`.
    Next(Reg),
    MakeFunction(MakeFunction),
    /// The result is the value sent in. It ends its block, before a `Terminator::Jump`.
    Yield(Reg),
    YieldFrom(Reg),
    /// The bound `__enter__` or `__exit__` of a context manager.
    ContextMethod {
        manager: Reg,
        name: Name,
    },
    /// A rarer operation, as a Python expression in which
    /// `{0}`, `{1}` stand for the operands: imports, tests of patterns and of exception classes.
    /// Other names in braces are helpers of resume code, and `{{` is a brace. With `{result}` in it,
    /// it is a statement.
    Python {
        meaning: Meaning,
        expression: Name,
        operands: Vec<Reg>,
    },
    /// Has no flow form, so no code that contains it can be resumed. It reads every variable.
    Unsupported(Name),
}

/// What an `Op::Python` does with its operands.
#[derive(Clone, Debug, Hash)]
pub enum Meaning {
    /// Only CPython can do it.
    Other,
    /// Gives the module of this absolute name, or one of its attributes.
    Import(Name, Option<Name>),
    /// Makes a set from a display of constants.
    ConstantSet,
    AssertionError,
    /// Takes the items of a `*items` argument, as a tuple, before the later arguments are evaluated.
    Spread,
    /// The exception, and the classes of an `except` clause.
    ExceptionMatches,
    Length,
    IsSequence,
    IsMapping,
    /// The subject and a tuple of keys. It gives their values, or `None`.
    MatchKeys,
    /// The subject and a class. It gives the attributes for this many positional patterns and these names, or `None`.
    MatchClass(usize, Vec<Name>),
}

#[derive(Clone, Debug, Hash)]
pub struct MakeFunction {
    pub child: u32,
    /// In the order of the child's `free`.
    pub cells: Vec<Reg>,
    pub defaults: Vec<Reg>,
    pub keyword_defaults: Vec<(Name, Reg)>,
    pub annotations: Vec<(Name, Reg)>,
}

#[derive(Clone, Debug, Hash)]
pub enum Arg {
    Positional(Reg),
    Star(Reg),
    Keyword(Name, Reg),
    DoubleStar(Reg),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Growth {
    ListAppend,
    ListExtend,
    SetAdd,
    SetUpdate,
    DictUpdate,
}

/// A literal. Tuples of literals are built with `Op::Tuple`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Const {
    None,
    Bool(bool),
    Int(i64),
    /// Decimal digits of an integer outside 64 bits.
    BigInt(Name),
    /// The bits of an `f64`.
    Float(u64),
    Str(Name),
    Bytes(Arc<[u8]>),
    /// Any other literal, as a Python expression: `1j`, `...`, a string with a lone surrogate.
    Other(Name),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Negative,
    Positive,
    Invert,
    /// Its operand is the result of an `Op::Truth`.
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    MatMul,
    Div,
    FloorDiv,
    Mod,
    Pow,
    LShift,
    RShift,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CompareOp {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Is,
    IsNot,
    In,
    NotIn,
}

#[derive(Clone, Debug, Hash)]
pub enum Terminator {
    Jump(BlockId),
    /// `condition` is the result of an `Op::Truth` in the same block.
    Branch {
        condition: Reg,
        then: BlockId,
        otherwise: BlockId,
    },
    IfExhausted {
        item: Reg,
        done: BlockId,
        body: BlockId,
    },
    Return(Reg),
    /// With no exception it is a bare `raise`.
    Raise {
        exception: Option<Reg>,
        cause: Option<Reg>,
    },
}

/// How blocks nest, which the printed Python must reproduce.
#[derive(Debug, Hash)]
pub enum Node {
    Block(BlockId),
    Loop {
        index: u32,
        body: Vec<Node>,
    },
    /// `handler` starts at the block that `body`'s blocks name, with the exception in `caught`.
    Try {
        body: Vec<Node>,
        caught: Reg,
        catches: Errors,
        handler: Vec<Node>,
    },
    /// An inlined comprehension, which has a frame of its own in CPython 3.11's tracebacks.
    Comprehension {
        name: Name,
        body: Vec<Node>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LoopKind {
    Statement,
    Comprehension,
    /// A statement that holds a comprehension and lies in no loop. It is a loop of one lap, so that it can be a region.
    Once,
}

/// The temporaries of a comprehension that CPython has too, so that one which is under way can be taken over.
#[derive(Clone, Debug)]
pub struct Gathering {
    /// Such as `<listcomp>`.
    pub name: Name,
    /// Holds the items so far.
    pub container: Reg,
    pub variables: Vec<GatheringVariable>,
}

#[derive(Clone, Debug)]
pub struct GatheringVariable {
    pub reg: Reg,
    pub name: Name,
    /// The register holds its cell.
    pub is_captured: bool,
}

/// Control leaves a loop's blocks only by an exception or to one of its three targets.
#[derive(Clone, Debug)]
pub struct Loop {
    /// The whole statement, or the comprehension.
    pub span: Span,
    pub kind: LoopKind,
    /// It has an `# omp parallel for`.
    pub is_declared_parallel: bool,
    /// The loop is the blocks `header..end`.
    pub header: BlockId,
    pub end: BlockId,
    /// The register that a `for` loop's header advances.
    pub iterator: Option<Reg>,
    /// For the outermost loop of a list, set or dict comprehension.
    pub gathering: Option<Gathering>,
    /// Where the `else` clause starts.
    pub on_done: BlockId,
    pub on_break: Option<BlockId>,
    /// Where a `return` carries on, and the register that holds its value.
    pub on_return: Option<(BlockId, Reg)>,
}
