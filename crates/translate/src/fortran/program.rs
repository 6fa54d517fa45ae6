//! All the sources after resolution: their symbols and their routines.

use super::tree::{Attribute, Comment, Expr, Op, Span, Stmt, SymbolId, Type, UnitId, UnitKind};

#[derive(Default)]
pub struct Program {
    pub symbols: Vec<Symbol>,
    pub routines: Vec<Routine>,
    /// The units of each file, and the comments at its end.
    pub files: Vec<(Vec<UnitId>, Vec<Comment>)>,
    /// Variables, constants and types, each after all that its declaration uses.
    pub order: Vec<SymbolId>,
    /// The procedures that are used, but not among the sources.
    pub missing: Vec<SymbolId>,
}

#[derive(Default)]
pub struct Routine {
    pub kind: UnitKind,
    pub symbol: SymbolId,
    pub host: Option<UnitId>,
    /// An interface has no body.
    pub is_interface: bool,
    pub is_elemental: bool,
    pub is_pure: bool,
    /// Whether an error in it, or in a host, makes further errors doubtful.
    pub is_broken: bool,
    pub dummies: Vec<SymbolId>,
    pub result: Option<SymbolId>,
    /// Its variables, constants and types, in the order of [`Program::order`].
    pub locals: Vec<SymbolId>,
    pub contained: Vec<UnitId>,
    pub comments_before: Vec<Comment>,
    pub comments_within: Vec<Comment>,
    pub body: Vec<Stmt>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Role {
    #[default]
    Variable,
    Constant,
    /// With its definition or its interface, if the sources have one.
    Procedure(Option<UnitId>),
    Intrinsic,
    Generic,
    /// The fields, and the name of each bound procedure with its symbol.
    Type(Vec<SymbolId>, Vec<(String, SymbolId)>),
    Field,
    /// Stands for its value, which is a variable or a part of one.
    Alias,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dimension {
    pub lower: Expr,
    /// `*` for an assumed size, and absent for an assumed or deferred shape.
    pub upper: Expr,
}

#[derive(Clone, Default)]
pub struct Symbol {
    pub name: String,
    pub span: Span,
    pub owner: UnitId,
    pub role: Role,
    pub ty: Type,
    /// Of a string: `*` if it is assumed, and a range if it is deferred.
    pub length: Expr,
    pub dimensions: Vec<Dimension>,
    pub attributes: Vec<Attribute>,
    /// The constant or initial value. That of an array may be its elements in a row.
    pub value: Expr,
    /// Elements that `data` sets one by one, with their values.
    pub parts: Vec<(Expr, Expr)>,
    /// The procedures that a generic name stands for.
    pub specifics: Vec<SymbolId>,
    pub is_dummy: bool,
    pub is_common: bool,
    /// It is declared where it is first set, and not on entry.
    pub is_inner: bool,
    /// A contained procedure uses it.
    pub is_captured: bool,
    pub is_used: bool,
    /// Some part of it may be changed.
    pub is_written: bool,
    /// Its Python name may be given another object: it is a scalar that is written, or it is allocated.
    pub is_rebound: bool,
}

impl Symbol {
    pub fn has(&self, attribute: Attribute) -> bool {
        self.attributes.contains(&attribute)
    }

    pub fn rank(&self) -> usize {
        self.dimensions.len()
    }

    pub fn is_procedure(&self) -> bool {
        matches!(self.role, Role::Procedure(_))
    }

    /// Whether Python holds it as an immutable value.
    pub fn is_scalar(&self) -> bool {
        self.rank() == 0 && !self.ty.is_derived() && !self.is_procedure()
    }

    /// Whether it is an array that takes any run of elements, whatever their shape.
    pub fn is_sequence(&self) -> bool {
        self.dimensions.first().is_some_and(|dimension| dimension.upper.is_given())
    }

    pub fn can_be_allocated(&self) -> bool {
        self.has(Attribute::Allocatable) || self.has(Attribute::Pointer)
    }

    pub fn is_initialized(&self) -> bool {
        self.value.is_given() || !self.parts.is_empty()
    }
}

impl Program {
    /// Whether the symbol lives at the top level of the Python module.
    pub fn is_global(&self, id: SymbolId) -> bool {
        let symbol = &self.symbols[id];
        let is_static = symbol.is_initialized() || symbol.has(Attribute::Save);
        match (&symbol.role, self.routines[symbol.owner].kind) {
            _ if symbol.is_dummy => false,
            (Role::Procedure(Some(unit)), _) => !self.is_nested(*unit),
            (Role::Procedure(None) | Role::Type(..), _) | (_, UnitKind::Module) => true,
            _ if symbol.is_common => true,
            (_, UnitKind::Program) => symbol.is_captured || symbol.is_inner && is_static,
            _ => is_static && (symbol.is_written || !symbol.is_scalar()),
        }
    }

    /// Whether the routine is a Python function inside another.
    pub fn is_nested(&self, unit: UnitId) -> bool {
        let host = self.routines[unit].host.map(|host| self.routines[host].kind);
        matches!(host, Some(UnitKind::Subroutine | UnitKind::Function))
    }

    /// Records that a statement may change the variable that `target` is, or is a part of.
    /// Returns whether that is news.
    pub fn mark_written(&mut self, target: &Expr, may_allocate: bool) -> bool {
        let Some(root) = target.root() else { return false };
        for field in target.path().filter_map(Expr::field) {
            self.symbols[field].is_written = true;
        }
        let symbol = &mut self.symbols[root];
        let is_allocated = may_allocate && target.variable().is_some() && symbol.can_be_allocated();
        let before = (symbol.is_written, symbol.is_rebound);
        symbol.is_written = true;
        symbol.is_rebound |= symbol.is_scalar() || is_allocated;
        before != (symbol.is_written, symbol.is_rebound)
    }

    /// Whether this is a pointer, or a call that returns one.
    pub fn is_pointer(&self, expr: &Expr) -> bool {
        let named = match expr.op {
            Op::Call(callee) => match self.symbols[callee].role {
                Role::Procedure(Some(unit)) => self.routines[unit].result,
                _ => None,
            },
            _ => expr.whole(),
        };
        named.is_some_and(|id| self.symbols[id].has(Attribute::Pointer))
    }

    /// Whether a procedure may change this argument. `intent(in)` does not protect what a pointer leads to.
    pub fn is_changeable(&self, argument: &Expr) -> bool {
        argument.root().map(|root| &self.symbols[root]).is_some_and(|root| {
            root.role == Role::Variable
                && (!root.has(Attribute::In) || argument.path().skip(1).any(|part| self.is_pointer(part)))
        })
    }

    pub fn fields(&self, ty: Type) -> &[SymbolId] {
        let Type::Derived(id) = ty else { return &[] };
        if let Role::Type(fields, _) = &self.symbols[id].role { fields } else { &[] }
    }

    /// The value of a constant integer expression.
    pub fn constant(&self, expr: &Expr) -> Option<i64> {
        let arg = |index: usize| self.constant(&expr.args[index]);
        let args = || expr.args.iter().filter(|arg| arg.is_given()).map(|arg| self.constant(arg));
        match expr.op {
            _ if !expr.ty.is_int() || expr.rank > 0 => None,
            Op::Int(value) => Some(value),
            Op::Var(id) if self.symbols[id].role == Role::Constant => self.constant(&self.symbols[id].value),
            Op::Parentheses | Op::Convert => arg(0),
            Op::Negate => arg(0)?.checked_neg(),
            Op::Arithmetic("+") => arg(0)?.checked_add(arg(1)?),
            Op::Arithmetic("-") => arg(0)?.checked_sub(arg(1)?),
            Op::Arithmetic("*") => arg(0)?.checked_mul(arg(1)?),
            Op::Arithmetic("/") => arg(0)?.checked_div(arg(1)?),
            Op::Arithmetic(_) => arg(0)?.checked_pow(arg(1)?.try_into().ok()?),
            Op::Intrinsic("mod") => arg(0)?.checked_rem(arg(1)?),
            Op::Intrinsic("max") => args().collect::<Option<Vec<_>>>()?.into_iter().max(),
            Op::Intrinsic("min") => args().min()?,
            Op::Intrinsic("len") => self.length(&expr.args[0]),
            Op::Intrinsic("size") if !expr.args[1].is_given() => self.size(expr.args[0].whole()?),
            _ => None,
        }
    }

    /// The number of elements of an array with constant bounds.
    pub fn size(&self, array: SymbolId) -> Option<i64> {
        self.symbols[array].dimensions.iter().try_fold(1_i64, |size, dimension| {
            size.checked_mul(
                self.constant(&dimension.upper)?.checked_sub(self.constant(&dimension.lower)? - 1)?.max(0),
            )
        })
    }

    /// The length of a string, if it is always the same.
    pub fn length(&self, expr: &Expr) -> Option<i64> {
        match &expr.op {
            Op::Text(text) => Some(text.chars().count() as i64),
            Op::Var(id) | Op::Field(id) => match &self.symbols[*id] {
                symbol if symbol.role == Role::Constant && symbol.value.is_given() => {
                    self.length(&symbol.value)
                }
                symbol => self.constant(&symbol.length),
            },
            Op::Index | Op::Parentheses => self.length(&expr.args[0]),
            Op::Array => self.length(expr.args.first()?),
            Op::Fit => self.constant(&expr.args[1]),
            Op::Concatenate => Some(self.length(&expr.args[0])? + self.length(&expr.args[1])?),
            Op::Substring if expr.args[1] == expr.args[2] => Some(1),
            Op::Substring => Some((self.constant(&expr.args[2])? - self.constant(&expr.args[1])? + 1).max(0)),
            Op::Intrinsic("char" | "new_line") => Some(1),
            _ => None,
        }
    }

    /// The type as Fortran writes it.
    pub fn describe(&self, ty: Type) -> String {
        match ty {
            Type::Int(kind) => format!("integer({kind})"),
            Type::Real(kind) => format!("real({kind})"),
            Type::Complex(kind) => format!("complex({kind})"),
            Type::Logical => "logical".to_owned(),
            Type::Character => "character".to_owned(),
            Type::Derived(id) => format!("type({})", self.symbols[id].name),
            Type::Unknown => "no value".to_owned(),
        }
    }
}
