//! Fortran as parsed. Resolution then fills in types and replaces names, in place.

use crate::python::Label;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub file: u32,
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Debug)]
pub struct Error {
    pub span: Span,
    pub message: String,
    pub help: String,
}

pub type Result<T> = std::result::Result<T, Error>;

pub fn fail<T>(span: Span, message: impl Into<String>, help: impl Into<String>) -> Result<T> {
    Err(Error { span, message: message.into(), help: help.into() })
}

#[derive(Default)]
pub struct Errors(pub Vec<Error>);

impl Errors {
    pub fn add(&mut self, span: Span, message: impl Into<String>, help: impl Into<String>) {
        self.note::<()>(fail(span, message, help));
    }

    pub fn note<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.0.push(error)).ok()
    }
}

pub type SymbolId = usize;
pub type UnitId = usize;

/// A number's type has its kind, which is its size in bytes, or that of one part of a complex number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Type {
    /// Of what has no value, or whose error has been reported.
    #[default]
    Unknown,
    Int(u8),
    Real(u8),
    Complex(u8),
    Logical,
    Character,
    Derived(SymbolId),
}

impl Type {
    pub const INT: Self = Self::Int(4);
    pub const SINGLE: Self = Self::Real(4);
    pub const DOUBLE: Self = Self::Real(8);

    pub fn is_int(self) -> bool {
        matches!(self, Self::Int(_))
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Int(_) | Self::Real(_) | Self::Complex(_))
    }

    pub fn is_single(self) -> bool {
        matches!(self, Self::Real(4) | Self::Complex(4))
    }

    pub fn is_derived(self) -> bool {
        matches!(self, Self::Derived(_))
    }

    pub fn kind(self) -> u8 {
        match self {
            Self::Int(kind) | Self::Real(kind) | Self::Complex(kind) => kind,
            Self::Character => 1,
            _ => 4,
        }
    }

    /// The type in which an operation on two numbers is carried out.
    pub fn promoted(self, other: Self) -> Self {
        let kind = self.kind().max(other.kind());
        match (self, other) {
            (Self::Int(_), Self::Int(_)) => Self::Int(kind),
            (Self::Int(_), wider) | (wider, Self::Int(_)) => wider,
            (Self::Real(_), Self::Real(_)) => Self::Real(kind),
            _ if self.is_number() && other.is_number() => Self::Complex(kind),
            _ => self,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Expr {
    pub op: Op,
    pub args: Vec<Expr>,
    pub ty: Type,
    pub rank: usize,
    pub span: Span,
}

/// What an expression does with its arguments, which each comment lists.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Op {
    /// An argument, a bound or an option that is left out.
    #[default]
    Absent,
    /// `*`, as a bound, a length, a unit or a format.
    Star,
    Int(i64),
    Real(f64),
    Bool(bool),
    Text(String),
    /// The operand. It is a value, even where the operand is a variable.
    Parentheses,
    Negate,
    Not,
    /// Two operands of an arithmetic operator, spelled as in Python.
    Arithmetic(&'static str),
    Compare(&'static str),
    /// Two operands of `and` or `or`.
    Logic(&'static str),
    Concatenate,
    /// The real and the imaginary part.
    Complex,
    /// The start, the end and the step.
    Range,
    /// The items of an array constructor.
    Array,
    /// The variable, its start, end and step, and then the items.
    ImpliedDo,

    // These are replaced by resolution.
    /// The kind.
    Number(String),
    Name(String),
    /// What is called or subscripted, and then the arguments.
    Apply,
    /// The object.
    Member(String),
    /// The value of a keyword argument.
    Keyword(String),
    /// An array constructor, which is converted to this type.
    Typed(Box<TypeSpec>),

    // These are made by resolution.
    Var(SymbolId),
    /// The object.
    Field(SymbolId),
    /// The array, and then the subscripts.
    Index,
    /// The string, its start and its end.
    Substring,
    /// An argument for each dummy argument, in their order.
    Call(SymbolId),
    Intrinsic(&'static str),
    /// A value for each field.
    Structure,
    /// The number that is converted to the expression's type.
    Convert,
    /// A string, and the length to which it is cut or padded.
    Fit,
    /// The object that a pointer is given, which is not copied. The parser makes it too.
    Target,
}

impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        self.op == other.op && self.args == other.args
    }
}

impl Expr {
    pub fn new(op: Op, args: Vec<Expr>, span: Span) -> Self {
        Self { op, args, span, ..Self::default() }
    }

    pub fn int(value: i64, span: Span) -> Self {
        Self::new(Op::Int(value), Vec::new(), span).typed(Type::INT, 0)
    }

    pub fn name(name: impl Into<String>, span: Span) -> Self {
        Self::new(Op::Name(name.into()), Vec::new(), span)
    }

    pub fn binary(op: Op, left: Expr, right: Expr) -> Self {
        let span = Span { end: right.span.end, ..left.span };
        Self::new(op, vec![left, right], span)
    }

    pub fn wrapped(self, op: Op) -> Self {
        let (ty, rank, span) = (self.ty, self.rank, self.span);
        Self { op, args: vec![self], ty, rank, span }
    }

    pub fn typed(self, ty: Type, rank: usize) -> Self {
        Self { ty, rank, ..self }
    }

    /// A number as one of another type. Anything else stays as it is.
    pub fn converted(self, ty: Type) -> Self {
        match self.ty != ty && self.ty.is_number() && ty.is_number() {
            true => Self { ty, ..self.wrapped(Op::Convert) },
            false => self,
        }
    }

    pub fn is_given(&self) -> bool {
        self.op != Op::Absent
    }

    pub fn given(&self) -> Option<&Expr> {
        self.is_given().then_some(self)
    }

    pub fn variable(&self) -> Option<SymbolId> {
        if let Op::Var(symbol) = self.op { Some(symbol) } else { None }
    }

    /// The variable or the field that this is the whole of.
    pub fn whole(&self) -> Option<SymbolId> {
        if let Op::Var(symbol) | Op::Field(symbol) = self.op { Some(symbol) } else { None }
    }

    pub fn field(&self) -> Option<SymbolId> {
        if let Op::Field(symbol) = self.op { Some(symbol) } else { None }
    }

    /// This, and each object that it is a part of.
    pub fn path(&self) -> impl Iterator<Item = &Expr> {
        std::iter::successors(Some(self), |part| {
            matches!(part.op, Op::Field(_) | Op::Index | Op::Substring).then(|| &part.args[0])
        })
    }

    /// The variable that this is a part of.
    pub fn root(&self) -> Option<SymbolId> {
        self.path().last()?.variable()
    }

    pub fn any(&self, test: &mut impl FnMut(&Expr) -> bool) -> bool {
        test(self) || self.args.iter().any(|arg| arg.any(test))
    }

    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        self.args.iter().for_each(|arg| arg.walk(visit));
    }
}

#[derive(Clone, Debug)]
pub enum Comment {
    Blank,
    Line(String),
    /// One beside a statement.
    Remark(String),
    /// From `omp` or `acc` on, in lower case.
    Directive(String),
}

pub enum Stmt {
    Comments(Vec<Comment>),
    Label(Label),
    /// `exit` and `cycle` are jumps too.
    Goto(Label, Span),
    /// Holds a value in a new variable, so that it is computed once.
    Let(Expr, Expr),
    /// The target, the value and the mask of `where`.
    Assign([Expr; 3]),
    Call(Expr),
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    /// The variable, its start, end and step.
    Do([Expr; 4], Vec<Stmt>),
    While(Expr, Vec<Stmt>),
    /// Resolution replaces it with a [`Stmt::Declare`] and its statements.
    Block(Vec<Declaration>, Vec<Stmt>),
    Declare(Vec<SymbolId>),
    /// Each name with what it stands for. Resolution leaves only the statements.
    Associate(Vec<Expr>, Vec<Stmt>),
    Return,
    Stop {
        code: Expr,
        is_error: bool,
    },
    /// The object with its bounds, and the values of `source` and `mold`.
    Allocate([Expr; 3]),
    Deallocate(Expr),
    Io(Box<Io>),
}

impl Stmt {
    /// The statement's own expressions.
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        use std::slice::from_ref;
        let (first, second): (&[Expr], &[Expr]) = match self {
            Self::Let(target, value) => (from_ref(target), from_ref(value)),
            Self::Assign(exprs) | Self::Allocate(exprs) => (exprs, &[]),
            Self::Do(exprs, _) => (exprs, &[]),
            Self::Call(expr) | Self::Deallocate(expr) | Self::Stop { code: expr, .. } => {
                (from_ref(expr), &[])
            }
            Self::If(expr, ..) | Self::While(expr, _) => (from_ref(expr), &[]),
            Self::Io(io) => (&io.options, &io.items),
            _ => (&[], &[]),
        };
        first.iter().chain(second)
    }

    /// Visits the statements of a block, and all that they hold.
    pub fn walk<'a>(block: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
        for stmt in block {
            visit(stmt);
            match stmt {
                Self::If(_, body, orelse) => {
                    [body, orelse].into_iter().for_each(|block| Self::walk(block, visit))
                }
                Self::Do(_, body)
                | Self::While(_, body)
                | Self::Block(_, body)
                | Self::Associate(_, body) => {
                    Self::walk(body, visit);
                }
                _ => {}
            }
        }
    }

    pub fn walk_exprs<'a>(block: &'a [Stmt], visit: &mut impl FnMut(&'a Expr)) {
        Self::walk(block, &mut |stmt| stmt.exprs().for_each(|expr| expr.walk(visit)));
    }
}

pub struct Io {
    /// `read`, `write`, `open`, `close`, `rewind` or `flush`.
    pub verb: &'static str,
    /// Each is an [`Op::Keyword`].
    pub options: Vec<Expr>,
    pub items: Vec<Expr>,
    /// Whether the end of the file, and whether an error, sets `iostat` instead of stopping the program.
    pub handles: [bool; 2],
    pub span: Span,
}

impl Io {
    pub fn option(&self, name: &str) -> Option<&Expr> {
        keyword_value(&self.options, name)
    }
}

pub fn keyword_value<'a>(arguments: &'a [Expr], name: &str) -> Option<&'a Expr> {
    let found = arguments.iter().find(|argument| matches!(&argument.op, Op::Keyword(key) if key == name));
    found.map(|argument| &argument.args[0])
}

#[derive(Clone, Debug, PartialEq)]
pub struct TypeSpec {
    /// With its default kind. It is unknown for a derived type.
    pub base: Type,
    /// The kind, or the name of a derived type.
    pub kind: Expr,
    pub length: Expr,
}

#[derive(Clone, Default)]
pub struct Entity {
    pub name: String,
    pub span: Span,
    /// An upper bound or a range for each dimension.
    pub dimensions: Vec<Expr>,
    pub length: Expr,
    pub value: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attribute {
    Parameter,
    Save,
    External,
    Intrinsic,
    Allocatable,
    Pointer,
    Optional,
    Value,
    In,
    Out,
    InOut,
    Public,
    Private,
}

pub enum Declaration {
    /// `names` pairs each local name with the module's.
    Use {
        module: String,
        is_only: bool,
        names: Vec<(String, String)>,
        span: Span,
    },
    /// `implicit none` has no type.
    Implicit(Option<TypeSpec>, Vec<(u8, u8)>),
    /// With no entities, `save` and `private` apply to everything.
    Entities(Option<TypeSpec>, Vec<Attribute>, Vec<Entity>),
    /// `procedure(interface) :: names`.
    Procedures(Expr, Vec<Attribute>, Vec<Entity>),
    Common(String, Vec<Entity>),
    /// The objects, and each value with its repeat count.
    Data(Vec<Expr>, Vec<(Expr, Expr)>),
    Equivalence(Vec<Expr>),
    /// The fields, and each bound procedure's name with that of its implementation.
    Type {
        name: Entity,
        fields: Vec<Declaration>,
        bindings: Vec<(String, String)>,
    },
    /// A generic interface has a name.
    Interface {
        name: Option<Entity>,
        bodies: Vec<Unit>,
        procedures: Vec<String>,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum UnitKind {
    #[default]
    Program,
    Module,
    BlockData,
    Subroutine,
    Function,
}

#[derive(Default)]
pub struct Unit {
    pub kind: UnitKind,
    pub name: String,
    pub span: Span,
    pub dummies: Vec<Entity>,
    pub result: Option<String>,
    pub result_type: Option<TypeSpec>,
    pub is_elemental: bool,
    pub is_pure: bool,
    pub comments_before: Vec<Comment>,
    pub comments_within: Vec<Comment>,
    pub declarations: Vec<Declaration>,
    pub formats: Vec<(u32, String)>,
    pub body: Vec<Stmt>,
    pub contained: Vec<Unit>,
}
