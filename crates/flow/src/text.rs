//! The readable text form.

use std::fmt::{self, Display, Formatter, Write};

use crate::{
    Arg, BinaryOp, BlockId, CompareOp, Const, Function, Node, Op, Point, Reg, RegisterKind, Terminator,
    UnaryOp,
};

impl BinaryOp {
    pub fn symbol(self) -> &'static str {
        match self {
            BinaryOp::Add => "+",
            BinaryOp::Sub => "-",
            BinaryOp::Mul => "*",
            BinaryOp::MatMul => "@",
            BinaryOp::Div => "/",
            BinaryOp::FloorDiv => "//",
            BinaryOp::Mod => "%",
            BinaryOp::Pow => "**",
            BinaryOp::LShift => "<<",
            BinaryOp::RShift => ">>",
            BinaryOp::And => "&",
            BinaryOp::Or => "|",
            BinaryOp::Xor => "^",
        }
    }
}

impl CompareOp {
    pub fn symbol(self) -> &'static str {
        match self {
            CompareOp::Eq => "==",
            CompareOp::Ne => "!=",
            CompareOp::Lt => "<",
            CompareOp::Le => "<=",
            CompareOp::Gt => ">",
            CompareOp::Ge => ">=",
            CompareOp::Is => "is",
            CompareOp::IsNot => "is not",
            CompareOp::In => "in",
            CompareOp::NotIn => "not in",
        }
    }
}

impl UnaryOp {
    pub fn symbol(self) -> &'static str {
        match self {
            UnaryOp::Negative => "-",
            UnaryOp::Positive => "+",
            UnaryOp::Invert => "~",
            UnaryOp::Not => "not ",
        }
    }
}

/// As a Python expression.
impl Display for Const {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Const::None => f.write_str("None"),
            Const::Bool(value) => f.write_str(if *value { "True" } else { "False" }),
            Const::Int(value) => write!(f, "{value}"),
            Const::BigInt(text) | Const::Other(text) => f.write_str(text),
            Const::Float(bits) => {
                f.write_str(&format!("{:?}", f64::from_bits(*bits)).replace("inf", "1e999"))
            }
            Const::Str(text) => quote(f, "", text.chars()),
            Const::Bytes(bytes) => quote(f, "b", bytes.iter().map(|&byte| char::from(byte))),
        }
    }
}

fn quote(f: &mut Formatter<'_>, prefix: &str, text: impl Iterator<Item = char>) -> fmt::Result {
    write!(f, "{prefix}'")?;
    for character in text {
        match character {
            '\'' | '\\' => write!(f, "\\{character}")?,
            ' '..='~' => f.write_char(character)?,
            '\0'..='\u{ff}' => write!(f, "\\x{:02x}", u32::from(character))?,
            _ => write!(f, "\\U{:08x}", u32::from(character))?,
        }
    }
    f.write_char('\'')
}

impl Display for BlockId {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "b{}", self.0)
    }
}

impl Display for Point {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.block, self.index)
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {}({})", self.kind, self.qualname, self.names((0..self.params.count()).map(Reg)))?;
        if !self.free.is_empty() {
            write!(f, " free({})", self.names(self.free.iter().copied()))?;
        }
        writeln!(f)?;
        self.write_nodes(f, &self.layout, "  ")
    }
}

impl Function {
    fn name_of(&self, reg: Reg) -> String {
        let register = self.register(reg);
        format!("{}{}", if register.kind == RegisterKind::Cell { "&" } else { "" }, register.name)
    }

    fn names(&self, regs: impl IntoIterator<Item = Reg>) -> String {
        regs.into_iter().map(|reg| self.name_of(reg)).collect::<Vec<_>>().join(", ")
    }

    fn write_nodes(&self, f: &mut Formatter<'_>, nodes: &[Node], indent: &str) -> fmt::Result {
        let deeper = format!("{indent}  ");
        for node in nodes {
            match node {
                Node::Block(id) => {
                    writeln!(f, "{indent}{id}:")?;
                    for instr in &self.block(*id).instrs {
                        let dst = instr.dst.map_or(String::new(), |dst| format!("{} = ", self.name_of(dst)));
                        writeln!(f, "{deeper}{dst}{}", self.op_text(&instr.op))?;
                    }
                    writeln!(f, "{deeper}{}", self.terminator_text(&self.block(*id).terminator))?;
                }
                Node::Loop { index, body } => {
                    let info = &self.loops[*index as usize];
                    write!(f, "{indent}loop {index} done {}", info.on_done)?;
                    if let Some(target) = info.on_break {
                        write!(f, " break {target}")?;
                    }
                    if let Some((target, value)) = info.on_return {
                        write!(f, " return {target} {}", self.name_of(value))?;
                    }
                    writeln!(f)?;
                    self.write_nodes(f, body, &deeper)?;
                }
                Node::Try { body, caught, handler, .. } => {
                    writeln!(f, "{indent}try")?;
                    self.write_nodes(f, body, &deeper)?;
                    writeln!(f, "{indent}except {}", self.name_of(*caught))?;
                    self.write_nodes(f, handler, &deeper)?;
                }
                Node::Comprehension { name, body } => {
                    writeln!(f, "{indent}{name}")?;
                    self.write_nodes(f, body, &deeper)?;
                }
            }
        }
        Ok(())
    }

    /// One operation as the text form shows it.
    pub fn op_text(&self, op: &Op) -> String {
        let name = |reg: &Reg| self.name_of(*reg);
        let generic = |head: &str| format!("{head}({})", self.names(op.operands()));
        match op {
            Op::Const(value) => value.to_string(),
            Op::Copy(reg) => name(reg),
            Op::Delete(reg) => format!("del {}", name(reg)),
            Op::LoadGlobal(global) => format!("global {global}"),
            Op::StoreGlobal(global, value) => format!("global {global} = {}", name(value)),
            Op::DeleteGlobal(global) => format!("del global {global}"),
            Op::NewCell(_) => generic("new_cell"),
            Op::LoadCell(_) => generic("load_cell"),
            Op::StoreCell { .. } => generic("store_cell"),
            Op::DeleteCell(_) => generic("delete_cell"),
            Op::Unary(op, value) => format!("{}{}", op.symbol(), name(value)),
            Op::Binary { op, in_place, left, right } => {
                format!("{} {}{} {}", name(left), op.symbol(), if *in_place { "=" } else { "" }, name(right))
            }
            Op::Compare(op, left, right) => format!("{} {} {}", name(left), op.symbol(), name(right)),
            Op::Truth(_) => generic("truth"),
            Op::GetAttr { object, name: attribute, called } => {
                format!("{}{}.{attribute}", if *called { "method " } else { "" }, name(object))
            }
            Op::SetAttr { object, name: attribute, value } => {
                format!("{}.{attribute} = {}", name(object), name(value))
            }
            Op::DeleteAttr { object, name: attribute } => format!("del {}.{attribute}", name(object)),
            Op::GetItem { object, index } => format!("{}[{}]", name(object), name(index)),
            Op::SetItem { object, index, value } => {
                format!("{}[{}] = {}", name(object), name(index), name(value))
            }
            Op::DeleteItem { object, index } => format!("del {}[{}]", name(object), name(index)),
            Op::Slice(_) => generic("slice"),
            Op::Tuple(_) => generic("tuple"),
            Op::List(_) => generic("list"),
            Op::Set(_) => generic("set"),
            Op::Dict(_) => generic("dict"),
            Op::Grow { how, .. } => generic(&format!("{how:?}")),
            Op::ListToTuple(_) => generic("list_to_tuple"),
            Op::Unpack { count, star: None, .. } => generic(&format!("unpack {count} ")),
            Op::Unpack { count, star: Some(star), .. } => generic(&format!("unpack {count} star {star} ")),
            Op::Pick(_, index) => generic(&format!("pick {index} ")),
            Op::Call { callee, args } => {
                let args: Vec<_> =
                    args.iter().map(|arg| format!("{}{}", arg.prefix(), name(&arg.reg()))).collect();
                format!("{}({})", name(callee), args.join(", "))
            }
            Op::Format { conversion: None, .. } => generic("format"),
            Op::Format { conversion: Some(conversion), .. } => generic(&format!("format!{conversion}")),
            Op::Concat(_) => generic("concat"),
            Op::Iter(_) => generic("iter"),
            Op::Next(_) => generic("next"),
            Op::MakeFunction(make) => {
                generic(&format!("function {}", self.children[make.child as usize].name))
            }
            Op::Yield(value) => format!("yield {}", name(value)),
            Op::YieldFrom(value) => format!("yield from {}", name(value)),
            Op::ContextMethod { name: method, .. } => generic(method),
            Op::Python { expression, .. } => generic(&format!("python `{expression}` ")),
            Op::Unsupported(reason) => format!("unsupported: {reason}"),
        }
    }

    fn terminator_text(&self, terminator: &Terminator) -> String {
        let operands = self.names(terminator.operands());
        match terminator {
            Terminator::Jump(target) => format!("jump {target}"),
            Terminator::Branch { then, otherwise, .. } => {
                format!("if {operands} then {then} else {otherwise}")
            }
            Terminator::IfExhausted { done, body, .. } => {
                format!("if exhausted {operands} then {done} else {body}")
            }
            Terminator::Return(_) => format!("return {operands}"),
            Terminator::Raise { exception: None, .. } => "raise".to_owned(),
            Terminator::Raise { .. } => format!("raise {operands}"),
        }
    }
}

impl Arg {
    /// What Python writes in front of the argument's value.
    pub fn prefix(&self) -> String {
        match self {
            Arg::Positional(_) => String::new(),
            Arg::Star(_) => "*".to_owned(),
            Arg::Keyword(name, _) => format!("{name}="),
            Arg::DoubleStar(_) => "**".to_owned(),
        }
    }
}
