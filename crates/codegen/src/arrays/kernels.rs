//! A kernel is a function over a tile of adjacent elements, which the runtime calls for each tile.

use std::collections::BTreeSet;

use frazil_abi::{DType, Order};
use frazil_ir::{Atom, Inst, Kernel, Node, Primitive, Sink, Value, Work};

use super::element_type;
use crate::emit;
use crate::functions::{FunctionWriter, list};

/// How a kernel's function gets at one of the instruction's operands.
#[derive(Clone, Copy)]
enum Source {
    Input(usize),
    Scalar(usize),
}

impl<'p> FunctionWriter<'_, 'p> {
    pub fn write_kernel(&mut self, inst: &'p Inst, kernel: &Kernel) {
        let function = self.function;
        let operands = &inst.args[..inst.args.len() - usize::from(kernel.sink == Sink::Store)];
        let (mut inputs, mut scalars) = (Vec::new(), Vec::new());
        let mut sources = Vec::new();
        for &operand in operands {
            let is_scalar = matches!(function.ty(operand).single(), Some(Atom::NumpyScalar(_)));
            sources.push(if is_scalar { Source::Scalar(scalars.len()) } else { Source::Input(inputs.len()) });
            if is_scalar { &mut scalars } else { &mut inputs }.push(operand);
        }
        let members = self.unit.members(scalars.iter().map(|scalar| function.ty(*scalar))).0;
        let run = match (&kernel.nodes[..], &inputs[..]) {
            ([_], [_]) => "NULL".into(),
            _ => self.kernel_function(&members, &Body::new(kernel, &sources).write()),
        };
        let order = match inst.dst.and_then(|dst| function.ty(dst).single()) {
            Some(Atom::Array(array)) => array.order,
            _ => Order::Strided,
        };
        self.write_short_way(inst, kernel);
        let described: Vec<String> = inputs.iter().map(|input| self.operand(*input)).collect();
        self.line(&format!(
            "{{ struct {{ {members}}} scalars = {{{}}}; fz_operand inputs[] = {{{}}}; \
             fz_kernel kernel = {{{run}, &scalars, inputs, {}, {}, {}, {}, {}}};",
            list(&scalars),
            described.join(", "),
            inputs.len(),
            kernel.dtype() as u8,
            order as u8,
            kernel.nodes.iter().any(|node| node.may_signal),
            kernel.target == frazil_ir::Target::Overwritten,
        ));
        let dst = inst.dst.map(|dst| dst.to_string()).unwrap_or_default();
        let call = match kernel.sink {
            Sink::New => format!("({dst} = fz_numpy.evaluate(&kernel))"),
            Sink::Store => format!("fz_numpy.store(&kernel, &{})", self.operand(inst.args[operands.len()])),
            Sink::Reduce(reduction, axis) => format!(
                "FZ_INTO({dst}, reduce, &kernel, {}, {})",
                reduction as u8,
                axis.map_or(-1, |axis| axis as i64),
            ),
        };
        self.check(inst, &format!("!{call}"));
        self.line("}");
    }

    /// An `fz_operand`.
    pub fn operand(&self, value: Value) -> String {
        match self.function.ty(value).single() {
            Some(Atom::Array(array)) => format!("FZ_WHOLE({}, {}, {value})", array.dtype as u8, array.rank),
            _ => format!("FZ_PARTS({value}.m2, {value}.m1, {value}.m3, {value}.m4)"),
        }
    }

    /// Equal kernels share a function.
    fn kernel_function(&mut self, scalars: &str, body: &str) -> String {
        let text = format!(
            "(int64_t rows, int64_t columns, fz_rows out, const fz_rows *in, const void *scalars) {{\n    \
             struct {{ {scalars}}} given = *(const __typeof__(given) *)scalars;\n{body}}}"
        );
        let (index, is_new) = self.unit.kernels.insert_full(text.clone());
        if is_new {
            emit!(self.unit.functions, "FZ_VECTORIZED FZ_WIDEST void kernel{index}{text}");
        }
        format!("kernel{index}")
    }
}

/// Node `k` is the variable `nk` within a loop, and has its row of elements at `pk` if it needs one.
struct Body<'a> {
    kernel: &'a Kernel,
    sources: &'a [Source],
    declarations: String,
    statements: String,
    has_row: BTreeSet<usize>,
}

impl<'a> Body<'a> {
    fn new(kernel: &'a Kernel, sources: &'a [Source]) -> Self {
        Self {
            kernel,
            sources,
            declarations: String::new(),
            statements: String::new(),
            has_row: BTreeSet::new(),
        }
    }

    fn write(mut self) -> String {
        let result = self.kernel.nodes.len() - 1;
        for (index, node) in self.kernel.nodes.iter().enumerate() {
            match node.work {
                Work::Operand(operand) => {
                    if let Source::Input(input) = self.sources[operand] {
                        emit!(
                            self.statements,
                            "        const {} *p{index} = FZ_ROW(in[{input}]);",
                            element_type(node.dtype)
                        );
                        self.has_row.insert(index);
                    }
                }
                Work::Inline(_) => {}
                Work::Loop(ufunc) => self.call_loop(index, ufunc),
            }
        }
        if !matches!(self.kernel.nodes[result].work, Work::Loop(_)) {
            self.compute(result, "results");
        }
        let results = format!("{} *results = FZ_ROW(out);", element_type(self.kernel.dtype()));
        format!(
            "{}    for (int64_t row = 0; row < rows; row++) {{\n        {results}\n{}    }}\n",
            self.declarations, self.statements
        )
    }

    fn add_row(&mut self, index: usize) -> String {
        emit!(
            self.declarations,
            "    {} p{index}[FZ_PADDED_TILE];",
            element_type(self.kernel.nodes[index].dtype)
        );
        format!("p{index}")
    }

    fn call_loop(&mut self, index: usize, ufunc: usize) {
        let node = &self.kernel.nodes[index];
        let input = self.kernel.nodes[node.args[0]].dtype;
        let (mut operands, mut steps) = (String::new(), String::new());
        for &arg in &node.args {
            if let Work::Operand(operand) = self.kernel.nodes[arg].work
                && let Source::Scalar(scalar) = self.sources[operand]
            {
                operands += &format!("(void *)&((const __typeof__(given) *)scalars)->m{scalar}, ");
                steps += "0, ";
                continue;
            }
            if !self.has_row.contains(&arg) {
                let row = self.add_row(arg);
                self.compute(arg, &row);
                self.has_row.insert(arg);
            }
            operands += &format!("(void *)p{arg}, ");
            steps += &format!("{}, ", input.size());
        }
        let output =
            if index + 1 == self.kernel.nodes.len() { "results".into() } else { self.add_row(index) };
        self.has_row.insert(index);
        emit!(
            self.statements,
            "        fz_numpy.apply({ufunc}, {}, columns, (void *[]){{{operands}{output}}}, (int64_t[]){{{steps}{}}}, true);",
            input as u8,
            node.dtype.size(),
        );
    }

    /// Writes a loop that fills a row with a node's elements.
    fn compute(&mut self, index: usize, row: &str) {
        let mut lap = String::new();
        self.define(index, &mut BTreeSet::new(), &mut lap);
        emit!(
            self.statements,
            "        FZ_INDEPENDENT for (int64_t i = 0; i < columns; i++) {{ {lap}{row}[i] = n{index}; }}"
        );
    }

    fn define(&self, index: usize, defined: &mut BTreeSet<usize>, lap: &mut String) {
        if !defined.insert(index) {
            return;
        }
        let node = &self.kernel.nodes[index];
        let expression = match node.work {
            Work::Inline(primitive) if !self.has_row.contains(&index) => {
                node.args.iter().for_each(|arg| self.define(*arg, defined, lap));
                applied(primitive, &node.args)
            }
            Work::Operand(operand) if let Source::Scalar(scalar) = self.sources[operand] => {
                format!("given.m{scalar}")
            }
            _ => format!("p{index}[i]"),
        };
        *lap += &definition(index, node, &expression);
    }
}

/// The expression for a primitive of these nodes.
pub(super) fn applied(primitive: &Primitive, args: &[usize]) -> String {
    let code = primitive.code.expect("an element's primitive is an expression").to_owned();
    args.iter()
        .enumerate()
        .fold(code, |code, (position, arg)| code.replace(&format!("${position}"), &format!("n{arg}")))
}

pub(super) fn definition(index: usize, node: &Node, expression: &str) -> String {
    // Widening a truth value to a byte and back would only slow a vector down.
    let is_test = node.dtype == DType::Bool && matches!(node.work, Work::Inline(_));
    format!("{} n{index} = {expression}; ", if is_test { "bool".into() } else { element_type(node.dtype) })
}
