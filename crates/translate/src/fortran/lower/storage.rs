//! Declarations: hints, first values, and derived types as data classes.

use super::Lowering;
use super::routines::results_hint;
use crate::Audience;
use crate::fortran::program::Role;
use crate::fortran::tree::{self, Attribute, Expr, Op, SymbolId, Type};
use crate::python::{Py, Stmt};

pub(super) fn dtype(ty: Type) -> String {
    match ty {
        Type::Int(kind) => format!("np.int{}", 8 * kind),
        Type::Real(kind) => format!("np.float{}", 8 * kind),
        Type::Complex(kind) => format!("np.complex{}", 16 * u32::from(kind)),
        Type::Logical => "np.bool_".to_owned(),
        _ => "np.object_".to_owned(),
    }
}

pub(super) fn dtype_argument(ty: Type) -> Py {
    Py::atom(format!("dtype={}", dtype(ty)))
}

/// What makes a new array lie in column order. One dimension needs nothing.
pub(super) fn order_argument(rank: usize) -> Option<Py> {
    (rank > 1).then(|| Py::atom("order=\"F\""))
}

pub(super) fn shape(mut extents: Vec<Py>) -> Py {
    if extents.len() == 1 { extents.remove(0) } else { Py::tuple(extents) }
}

impl Lowering<'_> {
    pub(super) fn declare(&mut self, id: SymbolId, block: &mut Vec<Stmt>) {
        let symbol = &self.program.symbols[id];
        match &symbol.role {
            Role::Type(fields, _) => return block.push(self.data_class(id, fields)),
            Role::Variable | Role::Constant if symbol.ty != Type::Unknown => {}
            _ => return,
        }
        let is_needed = self.frame.unit.is_none() || self.frame.liveness.on_entry.contains(&id);
        if symbol.is_scalar() && !symbol.is_initialized() && !is_needed {
            return;
        }
        let value = self.first_value(id);
        let has_hint = value.text == "None" || self.audience == Audience::Analysis;
        let hint = if has_hint { format!(": {}", self.hint(id)) } else { String::new() };
        self.emit(Stmt::assign(format!("{}{hint}", self.names[id]), value), block);
        for (target, value) in &symbol.parts {
            let value = self.expr(value);
            self.store(target, value, block);
        }
    }

    fn data_class(&mut self, id: SymbolId, fields: &[SymbolId]) -> Stmt {
        let program = self.program;
        let is_pointer = |field: SymbolId| program.symbols[field].has(Attribute::Pointer);
        let declarations = fields.iter().map(|&field| {
            let mut value = self.first_value(field);
            if !self.program.symbols[field].is_scalar() && value.text != "None" {
                let factory =
                    value.text.strip_suffix("()").map_or_else(|| format!("lambda: {value}"), str::to_owned);
                value = Py::atom(format!("dataclasses.field(default_factory={factory})"));
            }
            // A pointer's class may be this one, or a later one.
            let hint = self.hint(field);
            let hint = if is_pointer(field) { Py::string(&hint).text } else { hint };
            Stmt::assign(format!("{}: {hint}", self.names[field]), value)
        });
        let mut body: Vec<_> = declarations.collect();
        if fields.iter().copied().any(is_pointer) {
            body.extend([Stmt::Blank, self.copy_that_keeps_targets(id, fields)]);
        }
        let options = if self.objects.is_frozen(Type::Derived(id)) { "(frozen=True)" } else { "" };
        Stmt::Suite(format!("@dataclasses.dataclass{options}\nclass {}", self.names[id]), body)
    }

    /// A copy of an object points at what the original points at.
    fn copy_that_keeps_targets(&self, id: SymbolId, fields: &[SymbolId]) -> Stmt {
        let is_owned = |&&field: &&SymbolId| {
            let field = &self.program.symbols[field];
            !field.is_scalar() && !field.has(Attribute::Pointer)
        };
        let owned = fields.iter().filter(is_owned).map(|&field| &self.names[field]);
        let copies = owned.map(|name| Py::atom(format!("{name}=copy.deepcopy(self.{name})")));
        let copy = Py::call("dataclasses.replace", [Py::atom("self")].into_iter().chain(copies));
        let heading = format!("def __deepcopy__(self, memo: object) -> {}", Py::string(&self.names[id]));
        Stmt::Suite(heading, vec![Stmt::Leave(format!("return {copy}"))])
    }

    pub(super) fn first_value(&mut self, id: SymbolId) -> Py {
        let symbol = &self.program.symbols[id];
        if symbol.can_be_allocated() && !symbol.value.is_given() {
            return match symbol.rank() {
                _ if self.may_be_none(id) => Py::atom("None"),
                0 => self.zero(symbol.ty, &symbol.length),
                rank => self.new_array(symbol.ty, &symbol.length, vec![Py::int(0); rank], None),
            };
        }
        let value = symbol.value.given();
        if symbol.rank() == 0 {
            return value
                .map(|value| self.owned(value))
                .unwrap_or_else(|| self.zero(symbol.ty, &symbol.length));
        }
        match value {
            Some(value) if value.rank == symbol.rank() => self.owned(value),
            Some(value) if value.rank > 0 => {
                let extents = shape(self.extents(id));
                self.expr(value).then(format!(".reshape({extents}, order=\"F\")"))
            }
            _ => {
                let extents = self.extents(id);
                self.new_array(symbol.ty, &symbol.length, extents, value)
            }
        }
    }

    /// The other languages are given an empty array for an unallocated one, if nothing can tell.
    fn may_be_none(&self, id: SymbolId) -> bool {
        let mut is_asked = self.audience != Audience::Printers;
        for routine in self.program.routines.iter().take_while(|_| self.audience == Audience::Printers) {
            tree::Stmt::walk_exprs(&routine.body, &mut |expr| {
                is_asked |= expr.op == Op::Intrinsic("allocated")
            });
        }
        let symbol = &self.program.symbols[id];
        symbol.has(Attribute::Optional)
            || symbol.has(Attribute::Pointer)
            || symbol.has(Attribute::Allocatable) && is_asked
    }

    pub(super) fn zero(&mut self, ty: Type, length: &Expr) -> Py {
        match ty {
            Type::Int(_) => Py::int(0),
            Type::SINGLE | Type::Complex(4) => Py::int(0).inside(&dtype(ty)),
            Type::Real(_) => Py::float(0.0),
            Type::Complex(_) => Py::atom("0j"),
            Type::Character if length.ty.is_int() => Py::string(" ").binary("*", &self.expr(length)),
            Type::Character => Py::string(""),
            Type::Derived(id) => self.name(id).then("()"),
            Type::Logical | Type::Unknown => Py::bool(false),
        }
    }

    /// An array whose elements are all `fill`, or else zero.
    pub(super) fn new_array(&mut self, ty: Type, length: &Expr, extents: Vec<Py>, fill: Option<&Expr>) -> Py {
        let order = order_argument(extents.len());
        let has_objects = matches!(ty, Type::Character | Type::Derived(_));
        let fill = fill.map(|fill| self.expr(fill)).or_else(|| has_objects.then(|| self.zero(ty, length)));
        if ty.is_derived() && !self.objects.is_frozen(ty) {
            return Py::call("_copies", fill.into_iter().chain([shape(extents)]));
        }
        let function = if fill.is_some() { "np.full" } else { "np.zeros" };
        let dtype = (ty != Type::DOUBLE).then(|| dtype_argument(ty));
        Py::call(function, [shape(extents)].into_iter().chain(fill).chain(dtype).chain(order))
    }

    pub(super) fn hint(&self, id: SymbolId) -> String {
        let symbol = &self.program.symbols[id];
        let hint = if symbol.is_procedure() {
            match self.signature_hints(id) {
                Some((parameters, result)) => format!("Callable[[{}], {result}]", parameters.join(", ")),
                None => "Callable[..., Any]".to_owned(),
            }
        } else if self.audience == Audience::People && symbol.rank() > 0 && symbol.is_dummy {
            let extents = symbol.dimensions.iter().map(|dimension| match &dimension.upper.op {
                Op::Star => "*".to_owned(),
                _ if self.program.constant(&dimension.lower) != Some(1) => ":".to_owned(),
                Op::Int(extent) => extent.to_string(),
                Op::Var(extent) => self.program.symbols[*extent].name.clone(),
                _ => ":".to_owned(),
            });
            format!(
                "Annotated[{}, \"{}\"]",
                self.type_hint(symbol.ty, 1),
                extents.collect::<Vec<_>>().join(", ")
            )
        } else {
            self.type_hint(symbol.ty, symbol.rank())
        };
        if self.may_be_none(id) { hint + " | None" } else { hint }
    }

    fn type_hint(&self, ty: Type, rank: usize) -> String {
        match ty {
            _ if rank > 0 && self.audience != Audience::People => {
                format!("frazil.ndarray[{rank}, {}]", dtype(ty))
            }
            _ if rank > 0 => format!("NDArray[{}]", dtype(ty)),
            _ if ty.is_single() => dtype(ty),
            Type::Int(_) => "int".to_owned(),
            Type::Real(_) => "float".to_owned(),
            Type::Complex(_) => "complex".to_owned(),
            Type::Logical => "bool".to_owned(),
            Type::Character => "str".to_owned(),
            Type::Derived(id) => self.names[id].clone(),
            Type::Unknown => "Any".to_owned(),
        }
    }

    /// The hints of the parameters and of the result of a procedure's family, if anything shows them.
    pub(super) fn signature_hints(&self, procedure: SymbolId) -> Option<(Vec<String>, String)> {
        let convention = self.conventions.of(procedure);
        let of_symbol = |&id: &SymbolId| match &self.program.symbols[id] {
            symbol if symbol.is_procedure() => "Callable[..., Any]".to_owned(),
            symbol => self.type_hint(symbol.ty, symbol.rank()),
        };
        let (arguments, result): (Vec<_>, _) = match convention.model.map(|unit| &self.program.routines[unit])
        {
            Some(model) => {
                (model.dummies.iter().map(of_symbol).collect(), model.result.as_ref().map(of_symbol))
            }
            None => {
                let call = convention.example.as_ref()?;
                let rank = |argument: &Expr| argument.rank.max(self.is_taken_as_array(call, argument).into());
                let arguments = call.args.iter().map(|argument| self.type_hint(argument.ty, rank(argument)));
                (arguments.collect(), (call.ty != Type::Unknown).then(|| self.type_hint(call.ty, 0)))
            }
        };
        let passings = || arguments.iter().cloned().zip(&convention.arguments);
        let returned = passings().filter(|(_, passing)| passing.is_returned).map(|(hint, _)| hint);
        let parameters = passings().filter(|(_, passing)| !passing.is_dropped).map(|(hint, _)| hint);
        Some((parameters.collect(), results_hint(result.into_iter().chain(returned).collect())))
    }
}
