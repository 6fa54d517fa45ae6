//! The typed form of a program, which both printers read.
//!
//! Every conversion is explicit, and a call with side effects stands only at the root of a statement,
//! so the order in which a target evaluates operands does not matter.

use ruff_text_size::TextRange;

use crate::primitives::Primitive;
use crate::types::{DType, Origin, Type};

pub type VariableId = usize;
pub type FunctionId = usize;
pub type ClassId = usize;
pub type SignatureId = usize;
pub type Block = Vec<Stmt>;

#[derive(Default)]
pub struct Program {
    /// The module's docstring, and the comments before its first statement.
    pub header: Vec<String>,
    /// Comments that belong to no statement that was translated.
    pub footer: Vec<String>,
    pub variables: Vec<Variable>,
    pub functions: Vec<Function>,
    pub classes: Vec<Class>,
    pub signatures: Vec<Signature>,
    /// The functions in use, each after those that it calls unless they are recursive.
    pub order: Vec<FunctionId>,
    /// The assignments of the module's constants, with their comments.
    pub constants: Block,
    /// Whether the top level does more than define things.
    pub is_runnable: bool,
}

/// The function that holds the module's top-level statements.
pub const TOP_LEVEL: FunctionId = 0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Local,
    Parameter,
    Global,
    Constant,
    /// Lives only in the loop that sets it.
    Counter,
    /// Another name for a part of some other variable.
    Reference,
}

#[derive(Clone, Default)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    pub role: Role,
    /// Made by the translation, and so free to take another name.
    pub is_temporary: bool,
    /// Some function declares it `global`.
    pub is_set_by_functions: bool,
    pub assignments: usize,
    pub is_read: bool,
    /// Changed in place, here or by a callee.
    pub is_mutated: bool,
    pub is_resized: bool,
    /// No value of an integer variable is below this.
    pub floor: i64,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Plain,
    /// Its first parameter is the object.
    Method(ClassId),
    /// It fills in the object that this variable names.
    Constructor(ClassId, VariableId),
}

#[derive(Default)]
pub struct Function {
    pub name: String,
    pub kind: Kind,
    pub parameters: Vec<VariableId>,
    pub result: Type,
    /// A function whose body is `...` has none.
    pub body: Option<Block>,
    pub comments: Vec<String>,
    pub range: TextRange,
    /// Written in `library`, not by the user.
    pub is_support: bool,
    pub has_effects: bool,
    pub is_recursive: bool,
    pub callees: Vec<FunctionId>,
}

#[derive(Default)]
pub struct Class {
    pub name: String,
    pub fields: Vec<Field>,
    pub comments: Vec<String>,
    /// Its instances have an identity that a copy would lose.
    pub is_shared: bool,
}

#[derive(Default)]
pub struct Field {
    pub name: String,
    pub ty: Type,
}

/// The type of a function that is passed as an argument.
#[derive(Clone, Default)]
pub struct Signature {
    pub parameters: Vec<Type>,
    pub result: Type,
}

#[derive(Clone)]
pub struct Stmt {
    pub kind: StmtKind,
    pub range: TextRange,
}

#[derive(Clone)]
pub enum StmtKind {
    Blank,
    Comment(String),
    /// A comment at the end of the line before.
    Remark(String),
    /// An OpenMP or OpenACC directive, with the statements that it governs if it opens a region.
    Directive(String, Block),
    Assign(Expr, Expr),
    /// `target op= value`, in place.
    Update(Expr, Operator, Expr),
    /// Sets the elements of an array or a view.
    Fill(Expr, Expr),
    /// Spreads a tuple over variables. In Fortran the tuple is always the result of a call.
    Unpack(Vec<Expr>, Expr),
    Swap(Expr, Expr),
    Evaluate(Expr),
    If(Expr, Block, Block),
    While(Expr, Block),
    Count(Box<Count>),
    /// A loop over a container, which only C++ has.
    Each(VariableId, Expr, Block),
    Break,
    Continue,
    Return(Option<Expr>),
    /// Writes strings and integers.
    Print {
        pieces: Vec<Expr>,
        to_stderr: bool,
        ends_line: bool,
    },
    /// Raises the exception of this name, with a message.
    Fail(String, Expr),
}

/// A loop over a `range`. Its bounds do not change while it runs.
#[derive(Clone)]
pub struct Count {
    pub counter: VariableId,
    pub start: Expr,
    pub stop: Expr,
    pub step: Expr,
    pub directives: Vec<String>,
    pub body: Block,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Modulo,
    Power,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    And,
    Or,
}

impl Operator {
    pub fn is_comparison(self) -> bool {
        use Operator::*;
        matches!(self, Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual)
    }
}

#[derive(Clone, PartialEq)]
pub struct Expr {
    pub node: Node,
    pub operands: Vec<Expr>,
    pub ty: Type,
}

#[derive(Clone, PartialEq)]
pub enum Node {
    Int(i64),
    Float(f64),
    Bool(bool),
    Str(String),
    /// `None`, or a missing bound of a slice.
    Nothing,
    Variable(VariableId),
    Function(FunctionId),
    /// A field of an object, or an item of a tuple.
    Part(usize),
    /// A list, a string, an array or a dict, and then one subscript for each of its axes.
    Index,
    /// A subscript made of a start, a stop and a step.
    Slice,
    /// The length of a container along an axis.
    Length(usize),
    Negate,
    Not,
    Binary(Operator),
    Cast,
    /// A condition, the value if it holds, and the value if not.
    Select,
    /// A list, tuple, set or dict (keys and values in turn), or a present optional value.
    Display,
    Call(FunctionId),
    /// Calls the first operand.
    CallValue,
    Primitive(&'static Primitive),
}

impl Expr {
    pub fn new(node: Node, operands: Vec<Expr>, ty: Type) -> Self {
        Self { node, operands, ty }
    }

    pub fn leaf(node: Node, ty: Type) -> Self {
        Self::new(node, Vec::new(), ty)
    }

    pub fn int(value: i64) -> Self {
        Self::leaf(Node::Int(value), Type::Number(DType::I64, Origin::Literal))
    }

    pub fn float(value: f64) -> Self {
        Self::leaf(Node::Float(value), Type::Number(DType::F64, Origin::Literal))
    }

    pub fn bool(value: bool) -> Self {
        Self::leaf(Node::Bool(value), Type::BOOL)
    }

    pub fn str(text: impl Into<String>) -> Self {
        Self::leaf(Node::Str(text.into()), Type::Str)
    }

    pub fn nothing() -> Self {
        Self::leaf(Node::Nothing, Type::None)
    }

    pub fn tuple(items: Vec<Expr>) -> Self {
        let ty = Type::Tuple(items.iter().map(|item| item.ty.clone()).collect());
        Self::new(Node::Display, items, ty)
    }

    pub fn binary(left: Expr, operator: Operator, right: Expr) -> Self {
        let ty = if operator.is_comparison() { Type::BOOL } else { left.ty.with_dtype(left.dtype()) };
        Self::new(Node::Binary(operator), vec![left, right], ty)
    }

    pub fn length(self, axis: usize) -> Self {
        Self::new(Node::Length(axis), vec![self], Type::INT)
    }

    /// `self + amount`, folded into a constant that is already there.
    pub fn plus(self, amount: i64) -> Self {
        let (base, offset) = self.split_offset();
        let total = offset.saturating_add(amount);
        match base {
            None => Self::int(total),
            Some(base) if total == 0 => base.clone(),
            Some(base) if total < 0 => Self::binary(base.clone(), Operator::Subtract, Self::int(-total)),
            Some(base) => Self::binary(base.clone(), Operator::Add, Self::int(total)),
        }
    }

    /// An integer expression as what varies and a constant that is added to it.
    pub fn split_offset(&self) -> (Option<&Expr>, i64) {
        let (left, constant) = match (&self.node, &self.operands[..]) {
            (Node::Int(value), _) => return (None, *value),
            (Node::Binary(Operator::Add), [left, Expr { node: Node::Int(value), .. }])
            | (Node::Binary(Operator::Add), [Expr { node: Node::Int(value), .. }, left]) => (left, *value),
            (Node::Binary(Operator::Subtract), [left, Expr { node: Node::Int(value), .. }]) => {
                (left, -*value)
            }
            _ => return (Some(self), 0),
        };
        let (base, offset) = left.split_offset();
        offset.checked_add(constant).map_or((Some(self), 0), |total| (base, total))
    }

    pub fn negated(mut self) -> Self {
        use Operator::*;
        let is_ordered = self.operands.first().is_some_and(|operand| operand.ty.is_integer());
        self.node = match self.node {
            Node::Not => return self.operands.remove(0),
            Node::Bool(value) => Node::Bool(!value),
            Node::Binary(Equal) => Node::Binary(NotEqual),
            Node::Binary(NotEqual) => Node::Binary(Equal),
            Node::Binary(Less) if is_ordered => Node::Binary(GreaterEqual),
            Node::Binary(LessEqual) if is_ordered => Node::Binary(Greater),
            Node::Binary(Greater) if is_ordered => Node::Binary(LessEqual),
            Node::Binary(GreaterEqual) if is_ordered => Node::Binary(Less),
            _ => {
                let ty = self.ty.clone();
                return Self::new(Node::Not, vec![self], ty);
            }
        };
        self
    }

    /// The element type of a number or an array.
    pub fn dtype(&self) -> DType {
        self.ty.dtype().unwrap_or(DType::Bool)
    }

    pub fn as_int(&self) -> Option<i64> {
        if let Node::Int(value) = self.node { Some(value) } else { None }
    }

    pub fn as_variable(&self) -> Option<VariableId> {
        if let Node::Variable(id) = self.node { Some(id) } else { None }
    }

    pub fn is_literal(&self) -> bool {
        matches!(self.node, Node::Int(_) | Node::Float(_) | Node::Bool(_) | Node::Str(_) | Node::Nothing)
    }

    pub fn is_primitive(&self, name: &str) -> bool {
        matches!(self.node, Node::Primitive(primitive) if primitive.name == name)
    }

    /// The variable that this is, or is a part or a view of.
    pub fn root(&self) -> Option<VariableId> {
        match self.node {
            Node::Variable(id) => Some(id),
            Node::Index if self.is_list_slice() => None,
            Node::Part(_) | Node::Index => self.operands[0].root(),
            _ if self.is_primitive("unwrap") => self.operands[0].root(),
            _ => None,
        }
    }

    pub fn is_list_slice(&self) -> bool {
        self.node == Node::Index && self.operands[1].node == Node::Slice && !self.ty.is_array()
    }

    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        self.operands.iter().for_each(|operand| operand.walk(visit));
    }

    pub fn any(&self, test: &impl Fn(&Expr) -> bool) -> bool {
        test(self) || self.operands.iter().any(|operand| operand.any(test))
    }
}

impl Stmt {
    /// The expressions of the statement itself, its targets first.
    pub fn expressions(&self) -> Vec<&Expr> {
        use StmtKind::*;
        match &self.kind {
            Assign(a, b) | Update(a, _, b) | Fill(a, b) | Swap(a, b) => vec![a, b],
            Unpack(targets, value) => targets.iter().chain([value]).collect(),
            Evaluate(a) | If(a, ..) | While(a, _) | Each(_, a, _) | Return(Some(a)) | Fail(_, a) => vec![a],
            Count(count) => vec![&count.start, &count.stop, &count.step],
            Print { pieces, .. } => pieces.iter().collect(),
            Blank | Comment(_) | Remark(_) | Directive(..) | Break | Continue | Return(None) => Vec::new(),
        }
    }

    pub fn blocks(&self) -> [&[Stmt]; 2] {
        use StmtKind::*;
        match &self.kind {
            If(_, then, otherwise) => [then, otherwise],
            While(_, body) | Each(_, _, body) | Directive(_, body) => [body, &[]],
            Count(count) => [&count.body, &[]],
            _ => [&[], &[]],
        }
    }

    /// The variables that the statement itself gives a new value.
    pub fn assigned(&self) -> Vec<VariableId> {
        use StmtKind::*;
        match &self.kind {
            Assign(target, _) => target.as_variable().into_iter().collect(),
            Update(target, ..) if !target.ty.is_array() => target.as_variable().into_iter().collect(),
            Swap(a, b) => [a, b].into_iter().filter_map(Expr::as_variable).collect(),
            Unpack(targets, _) => targets.iter().filter_map(Expr::as_variable).collect(),
            Count(count) => vec![count.counter],
            Each(variable, ..) => vec![*variable],
            _ => Vec::new(),
        }
    }

    /// Visits the variables whose values the statement itself uses.
    pub fn reads(&self, visit: &mut impl FnMut(VariableId)) {
        let targets = match &self.kind {
            StmtKind::Assign(..) => 1,
            StmtKind::Unpack(targets, _) => targets.len(),
            _ => 0,
        };
        for (position, expr) in self.expressions().into_iter().enumerate() {
            if position >= targets || expr.as_variable().is_none() {
                expr.walk(&mut |part| part.as_variable().into_iter().for_each(&mut *visit));
            }
        }
    }

    pub fn is_loop(&self) -> bool {
        matches!(self.kind, StmtKind::While(..) | StmtKind::Count(_) | StmtKind::Each(..))
    }

    pub fn is_note(&self) -> bool {
        matches!(self.kind, StmtKind::Blank | StmtKind::Comment(_) | StmtKind::Remark(_))
    }
}

/// Visits every statement of a block, the nested ones too.
pub fn walk<'a>(block: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    for statement in block {
        visit(statement);
        statement.blocks().into_iter().for_each(|inner| walk(inner, visit));
    }
}

pub fn walk_expressions<'a>(block: &'a [Stmt], visit: &mut impl FnMut(&'a Expr)) {
    walk(block, &mut |statement| statement.expressions().into_iter().for_each(|expr| expr.walk(visit)));
}

/// Whether control cannot reach the end of a block.
pub fn always_leaves(block: &[Stmt]) -> bool {
    fn breaks(block: &[Stmt]) -> bool {
        block.iter().any(|statement| {
            matches!(statement.kind, StmtKind::Break)
                || !statement.is_loop() && statement.blocks().into_iter().any(breaks)
        })
    }
    block.iter().any(|statement| match &statement.kind {
        StmtKind::Return(_) | StmtKind::Fail(..) | StmtKind::Break | StmtKind::Continue => true,
        StmtKind::If(_, then, otherwise) => always_leaves(then) && always_leaves(otherwise),
        StmtKind::While(test, body) => test.node == Node::Bool(true) && !breaks(body),
        _ => false,
    })
}

impl Function {
    pub fn statements(&self) -> &[Stmt] {
        self.body.as_deref().unwrap_or_default()
    }
}

impl Program {
    /// The functions in use, other than the top level: the support code, and then the user's in source order.
    pub fn definitions(&self) -> Vec<FunctionId> {
        let mut ids: Vec<_> = self.order.iter().copied().filter(|&id| id != TOP_LEVEL).collect();
        ids.sort_by_key(|&id| Some(&self.functions[id]).filter(|f| !f.is_support).map(|f| f.range.start()));
        ids
    }

    /// A function's parameters, without those that are only ever `None`.
    pub fn passed_parameters(&self, function: FunctionId) -> impl Iterator<Item = VariableId> {
        self.functions[function].parameters.iter().copied().filter(|&id| self.variables[id].ty != Type::None)
    }

    /// The class of a value that is held by a pointer, which may be null.
    pub fn shared_class(&self, ty: &Type) -> Option<ClassId> {
        match ty {
            Type::Object(class) if self.classes[*class].is_shared => Some(*class),
            Type::Optional(inner) => self.shared_class(inner),
            _ => None,
        }
    }

    /// A type as Python would annotate it.
    pub fn describe(&self, ty: &Type) -> String {
        let parts = || ty.parts().iter().map(|part| self.describe(part)).collect::<Vec<_>>().join(", ");
        match ty {
            Type::Unknown => "?".into(),
            Type::None => "None".into(),
            Type::Number(DType::I64, _) => "int".into(),
            Type::Number(DType::F64, _) => "float".into(),
            Type::Number(DType::C128, _) => "complex".into(),
            Type::Number(dtype, _) => dtype.name().into(),
            Type::Str => "str".into(),
            Type::List(_) => format!("list[{}]", parts()),
            Type::Set(_) => format!("set[{}]", parts()),
            Type::Dict(_) => format!("dict[{}]", parts()),
            Type::Tuple(_) => format!("tuple[{}]", parts()),
            Type::Array(array) => format!("ndarray[{}, {}]", array.rank, array.dtype.name()),
            Type::Object(class) => self.classes[*class].name.clone(),
            Type::Optional(_) => format!("{} | None", parts()),
            Type::Callable(_) => "Callable".into(),
        }
    }
}
