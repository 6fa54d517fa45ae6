//! The text form of types and programs.

use std::fmt::{self, Display, Formatter};

use frazil_abi::{Buffer, Code, StructKind, Symbol, SymbolId, Width};

use crate::{Atom, End, Frame, Function, Guard, HeapKind, HeapType, Op, Program, Type, Value};

/// How deep a type's name looks into the heap, whose types may be recursive.
const NAME_DEPTH: usize = 3;

/// What is needed to spell a type as Python would.
pub struct TypeNames<'a> {
    pub heap: &'a [HeapType],
    pub symbols: &'a [Symbol],
    pub codes: &'a [Code],
}

impl TypeNames<'_> {
    pub fn of(&self, ty: &Type) -> String {
        self.nested(ty, NAME_DEPTH)
    }

    pub fn symbol(&self, id: SymbolId) -> &str {
        match &self.symbols[id.index()] {
            Symbol::Builtin(name) => name.strip_prefix("builtins.").unwrap_or(name),
            Symbol::Namespace(name) => name,
            Symbol::Function { code, .. } => &self.codes[code.index()].qualname,
            Symbol::Class(class) => &class.qualname,
            Symbol::Sentinel => "sentinel",
        }
    }

    fn nested(&self, ty: &Type, depth: usize) -> String {
        if ty.is_never() {
            return "Never".into();
        }
        ty.atoms().iter().map(|atom| self.atom(atom, depth)).collect::<Vec<_>>().join(" | ")
    }

    fn generic<'t>(&self, name: &str, arguments: impl Iterator<Item = &'t Type>, depth: usize) -> String {
        if depth == 0 {
            return name.into();
        }
        format!("{name}[{}]", arguments.map(|ty| self.nested(ty, depth - 1)).collect::<Vec<_>>().join(", "))
    }

    fn atom(&self, atom: &Atom, depth: usize) -> String {
        match atom {
            Atom::Absent => "unbound".into(),
            Atom::Exhausted => "exhausted".into(),
            Atom::None => "None".into(),
            Atom::Bool => "bool".into(),
            Atom::Int(Width::Bits64) => "int".into(),
            Atom::Int(Width::Bits128) => "int128".into(),
            Atom::Int(Width::Unbounded) => "bigint".into(),
            Atom::Float => "float".into(),
            Atom::Str => "str".into(),
            Atom::Bytes => "bytes".into(),
            Atom::Buffer(Buffer::ByteArray) => "bytearray".into(),
            Atom::Buffer(Buffer::Array(code)) => format!("array['{}']", char::from(*code)),
            Atom::Inert(inert) => inert.class_name().trim_start_matches('_').into(),
            Atom::NumpyScalar(dtype) => format!("numpy.{}", dtype.name()),
            Atom::Array(array) => array.to_string(),
            Atom::Object => "object".into(),
            Atom::Symbol(id) => format!("<{}>", self.symbol(*id)),
            Atom::Struct(StructKind::Range, _) => "range".into(),
            Atom::Struct(StructKind::Complex, _) => "complex".into(),
            Atom::Struct(StructKind::Derived, fields) => self.nested(&fields[0], 0).replace(['<', '>'], ""),
            Atom::Struct(kind, fields) => {
                let debug = format!("{kind:?}").to_lowercase();
                let name = debug.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
                self.generic(name, fields.iter(), depth)
            }
            Atom::Heap(id) => self.heap_type(&self.heap[id.index()], depth),
        }
    }

    fn heap_type(&self, heap: &HeapType, depth: usize) -> String {
        let name = match &heap.kind {
            HeapKind::Instance(class) => return self.symbol(*class).into(),
            HeapKind::Closure { code, .. } => return format!("<{}>", self.codes[code.index()].qualname),
            HeapKind::Generator(code) => return format!("generator<{}>", self.codes[code.index()].qualname),
            HeapKind::List(Some(class)) | HeapKind::Dict(Some(class)) => self.symbol(*class),
            HeapKind::List(None) => "list",
            HeapKind::Tuple => "tuple_of",
            HeapKind::Deque => "deque",
            HeapKind::Dict(None) => "dict",
            HeapKind::FrozenSet => "frozenset",
            HeapKind::Set => "set",
            HeapKind::Cell => "cell",
            HeapKind::Iterator => "iterator",
        };
        self.generic(name, heap.fields.iter().map(|field| &field.ty), depth)
    }
}

impl Program {
    pub fn type_names(&self) -> TypeNames<'_> {
        TypeNames { heap: &self.heap, symbols: &self.symbols, codes: &self.codes }
    }

    fn write_function(&self, f: &mut Formatter<'_>, function: &Function) -> fmt::Result {
        let names = self.type_names();
        let typed = |value: &Value| format!("{value}: {}", names.of(function.ty(*value)));
        for id in function.reverse_postorder() {
            let block = function.block(id);
            writeln!(f, "b{}({}):", id.0, block.params.iter().map(typed).collect::<Vec<_>>().join(", "))?;
            for inst in &block.insts {
                let dst = inst.dst.map(|dst| typed(&dst) + " = ").unwrap_or_default();
                let guard = inst.guard.as_ref().map(|guard| format!(" else {}", exit(function, guard)));
                writeln!(
                    f,
                    "    {dst}{}({}){}",
                    self.op_name(&inst.op),
                    list(&inst.args),
                    guard.unwrap_or_default()
                )?;
            }
            match &block.end {
                End::Unreachable => writeln!(f, "    unreachable"),
                End::Jump(target, args) => writeln!(f, "    jump b{}({})", target.0, list(args)),
                End::Branch(condition, yes, no) => writeln!(f, "    branch {condition} b{} b{}", yes.0, no.0),
                End::Return(value) => writeln!(f, "    return {value}"),
                End::Exit(guard) => writeln!(f, "    {}", exit(function, guard)),
                End::Finish(how, _, values) => writeln!(f, "    finish {how:?}({})", list(values)),
            }?;
        }
        Ok(())
    }

    fn op_name(&self, op: &Op) -> String {
        match op {
            Op::Primitive(primitive) => primitive.name.to_lowercase(),
            Op::Try(primitive) => format!("try_{}", primitive.name.to_lowercase()),
            Op::Is(ty) => format!("is[{}]", self.type_names().of(ty)),
            Op::Call(callee) => format!("call f{}", callee.0),
            Op::CheckDepth(_) => "check_depth".into(),
            Op::Kernel(kernel) => kernel.to_string(),
            Op::FastLoop(fast) => fast.to_string(),
            Op::Task(task, step) => format!("task{}[{step:?}]", task.0),
            Op::CallOut { reach, .. } => format!("call_out[{reach:?}]"),
            Op::LoadPlace(place) => format!("load {:?}", self.places[place.index()].0),
            Op::StorePlace(place) => format!("store {:?}", self.places[place.index()].0),
            other => format!("{other:?}"),
        }
    }
}

fn list(values: &[Value]) -> String {
    values.iter().map(Value::to_string).collect::<Vec<_>>().join(", ")
}

fn exit(function: &Function, guard: &Guard) -> String {
    let frames = function.state(guard).frames.iter().map(|frame| match frame {
        Frame::Python { point, .. } => {
            format!("{}.{}[{}]", point.block.0, point.index, list(&frame.values()))
        }
        Frame::Constructor(value) => format!("new[{value}]"),
    });
    format!("exit {:?} {}", guard.cause, frames.collect::<Vec<_>>().join(" "))
}

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "v{}", self.0)
    }
}

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (index, function) in self.functions.iter().enumerate() {
            writeln!(f, "function f{index} {} -> {}", function.name, self.type_names().of(&function.result))?;
            self.write_function(f, function)?;
            writeln!(f)?;
        }
        Ok(())
    }
}
