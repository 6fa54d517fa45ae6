//! Writes one function's blocks and instructions as C.

use std::collections::BTreeSet;

use frazil_abi::{Buffer, Callout, Width};
use frazil_flow::Const;
use frazil_ir::{Atom, BlockId, End, Function, FunctionId, Inst, Op, Primitive, State, Type, Value, Yields};
use indexmap::IndexSet;

use crate::emit;
use crate::reprs::size_of;
use crate::unit::Unit;

/// The C compiler would copy a function of any length into its only caller, and then take far longer over that.
const MOST_INLINED_LINES: usize = 250;

pub struct FunctionWriter<'u, 'p> {
    pub unit: &'u mut Unit<'p>,
    pub id: FunctionId,
    pub function: &'p Function,
    has_arrays: bool,
    pub body: String,
    /// Exit `i` has the label `xi`: what it saves, and what it then releases.
    pub stubs: IndexSet<(&'p State, &'p [Value])>,
}

impl<'u, 'p> FunctionWriter<'u, 'p> {
    pub fn new(unit: &'u mut Unit<'p>, id: FunctionId) -> Self {
        let function = &unit.program.functions[id.index()];
        let has_arrays = function.values.iter().any(|ty| ty.any(Atom::is_numpy));
        Self { unit, id, function, has_arrays, body: String::new(), stubs: IndexSet::new() }
    }

    pub fn write(mut self) {
        let function = self.function;
        let mut locals = BTreeSet::new();
        for id in function.reverse_postorder() {
            let block = function.block(id);
            locals.extend(block.insts.iter().filter_map(|inst| inst.dst).chain(block.params.iter().copied()));
            emit!(self.body, "b{}:;", id.0);
            block.insts.iter().for_each(|inst| self.write_instruction(inst));
            self.write_end(&block.end);
        }
        self.write_stubs();

        let mut params: Vec<String> =
            function.params().iter().map(|param| self.declaration(*param)).collect();
        params.extend(self.unit.calls.takes_depth(self.id).then(|| "int64_t depth".to_string()));
        let params = if params.is_empty() { "void".into() } else { params.join(", ") };
        let storage = if self.body.lines().count() > MOST_INLINED_LINES { "FZ_OUTLINE" } else { "static" };
        let head = format!("{storage} {} f{}({params})", self.unit.c_type(&function.result), self.id.0);
        let locals: String = locals
            .into_iter()
            .filter(|value| !function.params().contains(value))
            .map(|value| self.declaration(value) + "; ")
            .collect();
        let spaces: String = crate::arrays::spaces(function)
            .map(|value| {
                format!("char {value}_space[{}] __attribute__((aligned(16))); ", frazil_ir::STACK_ARRAY_BYTES)
            })
            .collect();
        emit!(self.unit.prototypes, "{head};");
        emit!(
            self.unit.functions,
            "/* {} */\n{head} {{\n    {locals}{spaces}\n{}}}\n",
            function.name,
            self.body
        );
    }

    pub fn declaration(&mut self, value: Value) -> String {
        format!("{} {value}", self.unit.c_type(self.function.ty(value)))
    }

    pub fn line(&mut self, text: &str) {
        if !text.is_empty() {
            emit!(self.body, "    {text}");
        }
    }

    pub fn write_instruction(&mut self, inst: &'p Inst) {
        let (program, function) = (self.unit.program, self.function);
        if program.releases_gil && crate::gil::needs_gil(program, function, inst) {
            self.line("FZ_HOLD_GIL();");
        }
        let arg = |index: usize| (inst.args[index].to_string(), function.ty(inst.args[index]));
        let (dst, result) = inst
            .dst
            .map_or((String::new(), Type::never()), |dst| (dst.to_string(), function.ty(dst).clone()));
        let expression = match &inst.op {
            Op::KeepAlive if inst.guard.is_some() => {
                let ((value, ty), object) = (arg(0), Atom::Object.into());
                let (is_object, object) =
                    (self.unit.test(&value, ty, &object), self.unit.convert(&value, ty, &object));
                return self.check(
                    inst,
                    &format!("{is_object} && {object}->references == 1 && !fz.dies_quietly({object})"),
                );
            }
            Op::Unit | Op::KeepAlive => return,
            Op::Primitive(primitive) => return self.write_primitive(inst, primitive),
            Op::Call(callee) => return self.write_call(inst, *callee),
            Op::Kernel(kernel) => return self.write_kernel(inst, kernel),
            Op::FastLoop(fast) => return self.write_fast_loop(fast),
            &Op::Task(task, step) => return self.write_task_step(inst, task, step),
            Op::Try(primitive) => return self.write_try(inst, primitive),
            &Op::CallOut { code, point, reach, raising } => {
                let callout = Callout { code, point, raising, operands: Vec::new(), result: None, reach };
                return self.write_call_out(inst, callout);
            }
            Op::Poll { .. } => return self.check(inst, "fz_interrupted() && fz_poll()"),
            Op::CheckDepth(_) => {
                return self.check(inst, "depth >= fz.depth_limit || (fz_interrupted() && fz_poll())");
            }
            Op::Const(constant) => self.constant(constant, &result),
            Op::Widen | Op::Narrow => {
                let (value, from) = arg(0);
                if inst.guard.is_some() {
                    let fits = if inst.op == Op::Widen {
                        self.unit.can_widen(&value, from, &result)
                    } else {
                        self.unit.test(&value, from, &result)
                    };
                    self.check(inst, &format!("!{fits}"));
                }
                self.unit.convert(&value, from, &result)
            }
            Op::Is(accepted) => self.unit.test(&arg(0).0, arg(0).1, accepted),
            Op::Pack => format!("({}){{{}}}", self.unit.c_type(&result), list(&inst.args)),
            Op::Extract(field) => format!("{}.m{field}", inst.args[0]),
            Op::LoadField(name) => {
                if inst.guard.is_some() {
                    let is_set = self.unit.has_field(&arg(0).0, arg(0).1, name);
                    self.check(inst, &format!("!{is_set}"));
                }
                self.unit.load_field(&arg(0).0, arg(0).1, name)
            }
            Op::HasField(name) => self.unit.has_field(&arg(0).0, arg(0).1, name),
            Op::LoadPlace(place) => format!("places.m{}", place.0),
            _ => {
                let statement = self.statement(inst, &dst, &result);
                return self.line(&statement);
            }
        };
        if size_of(&result) > 0 {
            self.line(&format!("{dst} = {expression};"));
        }
    }

    fn statement(&mut self, inst: &Inst, dst: &str, result: &Type) -> String {
        let (unit, function) = (&mut *self.unit, self.function);
        let arg = |index: usize| (inst.args[index].to_string(), function.ty(inst.args[index]));
        match &inst.op {
            Op::New => unit.new_record(dst, result.heaps().next().expect("it makes a heap object")),
            Op::StoreField(name) | Op::InitField(name) => unit.store_field(
                &arg(0).0,
                arg(0).1,
                name,
                &arg(1).0,
                arg(1).1,
                matches!(inst.op, Op::InitField(_)),
            ),
            // `Absent` is the first arm of any union.
            Op::TakeField(name) => {
                format!("{dst} = {0}; {0}.tag = 0;", unit.load_field(&arg(0).0, arg(0).1, name))
            }
            Op::StorePlace(place) => {
                let (value, ty) = arg(0);
                format!(
                    "{{ {} old = places.m{1}; places.m{1} = {value}; {2}{3} }}",
                    unit.c_type(ty),
                    place.0,
                    unit.release("old", ty, "0"),
                    unit.note_store(*place)
                )
            }
            Op::Retain => unit.retain_on(unit.calls.threads(self.id), &arg(0).0, arg(0).1),
            Op::Release => unit.release_on(unit.calls.threads(self.id), &arg(0).0, arg(0).1, "0"),
            other => unreachable!("{other:?} is an expression"),
        }
    }

    fn constant(&mut self, constant: &Const, ty: &Type) -> String {
        match (constant, ty.single()) {
            (Const::Bool(bool), _) => bool.to_string(),
            (Const::Int(i64::MIN), _) => "INT64_MIN".into(),
            (Const::Int(int), _) => int.to_string(),
            (Const::Float(bits), _) => match f64::from_bits(*bits) {
                float if float.is_infinite() => {
                    format!("{}__builtin_inf()", if float < 0.0 { "-" } else { "" })
                }
                float if float.is_nan() => "__builtin_nan(\"\")".into(),
                float => format!("{float:e}"),
            },
            (Const::BigInt(digits), Some(Atom::Int(Width::Bits128))) => {
                let bits = digits.parse::<i128>().expect("its type says that it fits") as u128;
                format!("(fz_wide)((unsigned __int128){}u << 64 | {}u)", (bits >> 64) as u64, bits as u64)
            }
            _ => {
                let object = format!("constants[{}]", self.unit.constants.insert_full(constant.clone()).0);
                match constant {
                    Const::BigInt(_) => format!("(fz_big){{0, {object}}}"),
                    Const::Str(text) if let Some(literal) = short_string(text) => literal,
                    _ if ty.is(&Atom::Str) => format!("fz_str_of_long_object({object})"),
                    _ => object,
                }
            }
        }
    }

    fn write_primitive(&mut self, inst: &'p Inst, primitive: &Primitive) {
        if let Some(condition) = primitive.fails {
            let condition = self.expand(condition, inst);
            self.check(inst, &condition);
        }
        if let Some(code) = primitive.code {
            let code = self.expand(code, inst);
            match inst.dst.filter(|_| primitive.result != Yields::Nothing) {
                Some(dst) => self.line(&format!("{dst} = {code};")),
                None => self.line(&format!("{code};")),
            }
        }
    }

    fn write_try(&mut self, inst: &'p Inst, primitive: &Primitive) {
        let dst = inst.dst.expect("only a primitive with a result is tried");
        let either = self.function.ty(dst);
        let success = either.without(&Atom::Absent);
        let fails =
            self.expand_for(&primitive.fails.expect("it can fail").replace("$r", "tried"), inst, &success);
        let code = primitive
            .code
            .map(|code| format!("tried = {}; ", self.expand_for(code, inst, &success)))
            .unwrap_or_default();
        let (absent, present) = (
            self.unit.convert("", &Atom::Absent.into(), either),
            self.unit.convert("tried", &success, either),
        );
        let ty = self.unit.c_type(&success);
        self.line(&format!("{{ {ty} tried; if (FZ_UNLIKELY({fails})) {dst} = {absent}; else {{ {code}{dst} = {present}; }} }}"));
    }

    pub fn expand(&mut self, template: &str, inst: &Inst) -> String {
        let result = inst.dst.map(|dst| self.function.ty(dst));
        self.expand_for(template, inst, result.unwrap_or(&Type::never()))
    }

    /// `result` is the type of what the primitive itself gives.
    fn expand_for(&mut self, template: &str, inst: &Inst, result: &Type) -> String {
        let mut pieces = template.split('$');
        let mut text = pieces.next().unwrap_or_default().to_string();
        for piece in pieces {
            let (marker, rest) = piece.split_at(1);
            text += &match marker {
                "r" => inst.dst.expect("a primitive that names its result has one").to_string(),
                "h" => self.container_name(self.function.ty(inst.args[0])),
                "H" => self.container_name(result),
                "#" => self.unit.hash_helper(self.function.ty(inst.args[0]), false),
                "<" => self.unit.order_helper(self.function.ty(inst.args[1])),
                "^" => self.unit.rank_helper(self.function.ty(inst.args[1])),
                "c" => self.unit.instance_copier(
                    self.function.ty(inst.args[0]).heaps().next().expect("it is an instance"),
                ),
                "C" => self.unit.deep_copier(self.function.ty(inst.args[0])),
                "+" => list(&inst.args),
                "x" | "y" => format!("&{}", self.operand(inst.args[usize::from(marker == "y")])),
                "A" => self.unit.repr(self.function.ty(inst.args[inst.args.len() - 1])).0.to_string(),
                "R" => self.unit.repr(result).0.to_string(),
                "p" => {
                    let list = result.heaps().next().expect("the result is a list");
                    self.unit.convert("piece", &Atom::Str.into(), self.unit.program.heap(list).contents())
                }
                digit => {
                    inst.args[digit.parse::<usize>().expect("the marker is an operand's number")].to_string()
                }
            };
            text += rest;
        }
        text
    }

    pub fn container_name(&mut self, container: &Type) -> String {
        match container.single() {
            Some(Atom::Heap(heap)) => format!("h{}", self.unit.layout(*heap).0),
            Some(Atom::Buffer(Buffer::Array(code))) => char::from(*code).into(),
            Some(Atom::Buffer(Buffer::ByteArray)) => "bytearray".into(),
            _ => unreachable!("{container:?} is not one kind of container"),
        }
    }

    fn write_call(&mut self, inst: &'p Inst, callee: FunctionId) {
        let guard = inst.guard.as_ref().expect("a call has a guard");
        let mut args: Vec<String> = inst.args.iter().map(Value::to_string).collect();
        if self.unit.calls.takes_depth(callee) {
            args.push(format!("depth + {}", self.function.state(guard).python_frames()));
        }
        let (dst, stub) = (inst.dst.expect("a call has a result"), self.stub(guard));
        self.line(&format!(
            "{dst} = f{}({}); if (FZ_UNLIKELY(fz_exiting)) goto {stub};",
            callee.0,
            args.join(", ")
        ));
    }

    fn write_call_out(&mut self, inst: &'p Inst, mut callout: Callout) {
        let function = self.function;
        let (members, slots, _) =
            self.unit.members(inst.args.iter().chain(&inst.dst).map(|value| function.ty(*value)));
        callout.operands = slots;
        callout.result = inst.dst.and_then(|_| callout.operands.pop());
        self.unit.callouts.push(callout);
        let leave = self.leave(inst.guard.as_ref().expect("a call out has a guard"));
        let result = inst.dst.map(|dst| format!("{dst} = call.m{};", inst.args.len())).unwrap_or_default();
        let index = self.unit.callouts.len() - 1;
        self.line(&format!("{{ struct {{ {members}}} call = {{{}}}; if (FZ_UNLIKELY(!fz.call_out({index}, &call))) {leave} {result} }}", list(&inst.args)));
    }

    fn write_end(&mut self, end: &'p End) {
        let text = match end {
            End::Unreachable => "__builtin_unreachable();".into(),
            End::Jump(target, args) => format!("{}goto b{};", self.moves(*target, args), target.0),
            End::Branch(condition, yes, no) => {
                format!("if ({}) goto b{}; else goto b{};", self.weighted(*condition, *yes, *no), yes.0, no.0)
            }
            End::Return(value) => format!("return {value};"),
            End::Exit(guard) => self.leave(guard),
            End::Finish(how, registers, values) => self.finish(*how, registers, values),
        };
        self.line(&text);
    }

    /// gcc takes a way that has exits for a rare one, and would put the body of an `if` over arrays out of line.
    fn weighted(&self, condition: Value, yes: BlockId, no: BlockId) -> String {
        let skips = |id| {
            let block = self.function.block(id);
            block.insts.is_empty() && matches!(block.end, End::Jump(..))
        };
        match (self.has_arrays, skips(yes), skips(no)) {
            (true, false, true) => format!("FZ_USUALLY({condition})"),
            (true, true, false) => format!("!FZ_USUALLY(!{condition})"),
            _ => condition.to_string(),
        }
    }

    /// Gives a block's parameters their values.
    pub fn moves(&mut self, target: BlockId, args: &[Value]) -> String {
        let params = &self.function.block(target).params;
        let moves: Vec<(&Value, &Value)> = params
            .iter()
            .zip(args)
            .filter(|(param, arg)| param != arg && size_of(self.function.ty(**param)) > 0)
            .collect();
        if moves.iter().any(|(_, arg)| params.contains(arg)) {
            let reads: String = moves
                .iter()
                .map(|(param, arg)| format!("{}_next = {arg}; ", self.declaration(**param)))
                .collect();
            let writes: String = moves.iter().map(|(param, _)| format!("{param} = {param}_next; ")).collect();
            format!("{{ {reads}{writes}}} ")
        } else {
            moves.iter().map(|(param, arg)| format!("{param} = {arg}; ")).collect()
        }
    }
}

/// The two words of a string that `text.h` holds with no object.
fn short_string(text: &str) -> Option<String> {
    let mut bytes = [0; 16];
    let (length, characters) = bytes.split_last_mut()?;
    characters.get_mut(..text.len()).filter(|_| text.is_ascii())?.copy_from_slice(text.as_bytes());
    *length = text.len() as u8;
    let words = u128::from_le_bytes(bytes);
    Some(format!("(fz_str){{{:#x}u, {:#x}u}}", words as u64, words >> 64))
}

pub fn list(values: &[Value]) -> String {
    values.iter().map(Value::to_string).collect::<Vec<_>>().join(", ")
}
