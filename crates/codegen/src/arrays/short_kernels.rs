//! Does a kernel on the spot when its arrays have only a few elements, as positions, forces and windows do.
//!
//! The runtime's way costs more to set up than such arrays take to compute. It still takes over wherever a value
//! is not finite, since only it can tell whether NumPy would warn.

use frazil_abi::{DType, Reduction};
use frazil_ir::{Atom, Inst, Kernel, Node, Sink, Value, Work};

use super::element_type;
use super::kernels::{applied, definition};
use crate::functions::FunctionWriter;

/// A larger kernel would cost the C compiler more than it saves.
const MOST_NODES: usize = 48;
/// A sum of many terms takes a second copy of the kernel.
const MOST_NODES_OF_LONG_SUM: usize = 12;

/// The C for the parts of an array.
struct Elements {
    data: String,
    axes: Vec<Axis>,
}

struct Axis {
    length: String,
    stride: String,
}

impl Elements {
    /// That of element `i` of a vector, or of a matrix's at `row` and `column`.
    fn offset(&self) -> String {
        match &self.axes[..] {
            [rows, columns] => format!("row * {} + column * {}", rows.stride, columns.stride),
            axes => format!("i * {}", axes[0].stride),
        }
    }
}

/// The loop over the `n` elements of the operands, and the conditions under which it takes them in NumPy's order.
struct Walk {
    count: String,
    head: String,
    conditions: Vec<String>,
}

impl Walk {
    /// Only a reduction is worth its code for matrices, as over a window of an image.
    fn over(operands: &[Elements], kernel: &Kernel) -> Option<Self> {
        // The length of a target on the stack is a literal.
        let model = if kernel.sink == Sink::Store { operands.last() } else { operands.first() }?;
        operands.iter().all(|other| other.axes.len() == model.axes.len()).then_some(())?;
        let pairs = operands.iter().flat_map(|other| other.axes.iter().zip(&model.axes));
        let mut conditions: Vec<String> =
            pairs.map(|(own, axis)| format!("{} == {}", own.length, axis.length)).collect();
        match (&model.axes[..], kernel.sink) {
            ([only], _) => Some(Self {
                count: only.length.clone(),
                head: "for (int64_t i = 0; i < n; i++)".into(),
                conditions,
            }),
            ([rows, columns], Sink::Reduce(_, None)) if kernel.nodes.len() <= MOST_NODES_OF_LONG_SUM => {
                conditions.extend(operands.iter().map(|it| {
                    format!("fz_magnitude({}) >= fz_magnitude({})", it.axes[0].stride, it.axes[1].stride)
                }));
                let (rows, columns) = (&rows.length, &columns.length);
                let head = format!(
                    "for (int64_t row = 0, i = 0; row < {rows}; row++) \
                     for (int64_t column = 0; column < {columns}; column++, i++)"
                );
                Some(Self { count: format!("{rows} * {columns}"), head, conditions })
            }
            _ => None,
        }
    }
}

/// Whether the node cannot be finite unless this operand is.
fn carries(node: &Node, operand: usize) -> bool {
    match node.work {
        Work::Inline(primitive) if node.may_signal => match primitive.name {
            "NP_ADD" | "NP_SUB" | "NP_MUL" | "NP_SQUARE" | "NP_SQRT" => node.args.contains(&operand),
            "NP_DIVIDE" => node.args[0] == operand,
            _ => false,
        },
        _ => false,
    }
}

impl FunctionWriter<'_, '_> {
    /// Ends with an `if` that the runtime's way must follow, or else writes nothing.
    pub fn write_short_way(&mut self, inst: &Inst, kernel: &Kernel) {
        if let Some(attempt) = self.short_way(inst, kernel) {
            self.line(&format!("if (!({{ {attempt} }}))"));
        }
    }

    fn elements(&self, value: Value) -> Option<Elements> {
        match self.function.ty(value).single()? {
            Atom::Array(array) => {
                let field = |name: &str| format!("((fz_ndarray *){value})->{name}");
                let axis = |axis: usize| Axis {
                    length: field(&format!("lengths[{axis}].value")),
                    stride: match array.order.dense_axis(array.rank) == Some(axis) {
                        true => array.dtype.size().to_string(),
                        false => field(&format!("strides[{axis}].value")),
                    },
                };
                Some(Elements { data: field("data"), axes: (0..array.rank).map(axis).collect() })
            }
            Atom::Struct(_, parts) => {
                let axis = |axis| Axis {
                    length: format!("{value}.m3.m{axis}"),
                    stride: format!("{value}.m4.m{axis}"),
                };
                Some(Elements {
                    data: format!("{value}.m1"),
                    axes: (0..parts[3].fields().len()).map(axis).collect(),
                })
            }
            _ => None,
        }
    }

    /// Statements whose value is whether they have done the work.
    fn short_way(&self, inst: &Inst, kernel: &Kernel) -> Option<String> {
        let is_scalar =
            |value: &Value| matches!(self.function.ty(*value).single(), Some(Atom::NumpyScalar(_)));
        let arrays = inst.args.iter().filter(|arg| !is_scalar(arg));
        let operands: Vec<Elements> = arrays.map(|array| self.elements(*array)).collect::<Option<_>>()?;
        let (first, last) =
            (operands.first().filter(|_| kernel.nodes.len() <= MOST_NODES)?, operands.last()?);
        let Walk { count, head, mut conditions } = Walk::over(&operands, kernel)?;

        let mut lap = String::new();
        for (index, node) in kernel.nodes.iter().enumerate() {
            let expression = match node.work {
                Work::Operand(operand) => match self.elements(inst.args[operand]) {
                    Some(array) => format!("FZ_ELEMENT(n{index}, {}, {})", array.data, array.offset()),
                    None => inst.args[operand].to_string(),
                },
                Work::Inline(primitive) if node.dtype.is_float() || !node.may_signal => {
                    applied(primitive, &node.args)
                }
                _ => return None,
            };
            lap += &definition(index, node, &expression);
            if node.may_signal && !kernel.nodes.iter().any(|other| carries(other, index)) {
                lap += &format!("is_done &= __builtin_isfinite(n{index}) != 0; ");
            }
        }

        let (dtype, result) = (kernel.dtype(), format!("n{}", kernel.nodes.len() - 1));
        let (element, dst) = (element_type(dtype), inst.dst.map(|dst| dst.to_string()).unwrap_or_default());
        let each = |step: &str| format!("{head} {{ {lap}{step} }} ");
        let copy_to = |data: &str, stride: &str| {
            format!("for (int64_t i = 0; i < n; i++) FZ_ELEMENT(*all, {data}, i * {stride}) = all[i];")
        };
        let keep_all = || format!("{element} all[FZ_SHORT]; {}", each(&format!("all[i] = {result};")));
        let fold = |start: u8, operator: &str| {
            format!("{element} all = {start}; {}", each(&format!("all = all {operator} {result};")))
        };
        let mut longest = if matches!(kernel.sink, Sink::Reduce(..)) { "FZ_SHORT_FOLD" } else { "FZ_SHORT" };
        let (work, finish) = match kernel.sink {
            Sink::New => {
                let copy = copy_to(&format!("((fz_ndarray *){dst})->data"), &dtype.size().to_string());
                let new = format!("fz_new_array({}, 0, false, &(int64_t){{n}}, 1)", dtype as u8);
                (keep_all(), format!("if (is_done && (is_done = {dst} = {new})) {copy}"))
            }
            Sink::Store => {
                // A plain copy between vectors that overlap may read what it has just written.
                if kernel.operations() == 0 {
                    conditions.push(format!("{} == {}", first.axes[0].stride, last.axes[0].stride));
                }
                (keep_all(), format!("if (is_done) {}", copy_to(&last.data, &last.axes[0].stride)))
            }
            Sink::Reduce(reduction @ (Reduction::Sum | Reduction::Mean), _) if dtype.is_float() => {
                let mut work = fold(0, "+");
                if kernel.nodes.len() <= MOST_NODES_OF_LONG_SUM {
                    let (plain, kept) =
                        (each(&format!("all += {result};")), each(&format!("terms[i] = {result};")));
                    work = format!(
                        "{element} all = 0; if (n <= FZ_PLAIN_SUM) {plain} \
                         else {{ {element} terms[FZ_SHORT_FOLD]; {kept} all += fz_sum_in_pairs_{element}(terms, n); }}"
                    );
                } else {
                    longest = "FZ_PLAIN_SUM";
                }
                let total = if reduction == Reduction::Sum { "all" } else { "(double)all / n" };
                (work, format!("is_done &= __builtin_isfinite(all) != 0; {dst} = {total};"))
            }
            // Which zero or which NaN wins depends on NumPy's order of comparisons.
            Sink::Reduce(reduction @ (Reduction::Min | Reduction::Max), _) if !dtype.is_complex() => {
                let order = if reduction == Reduction::Min { "<" } else { ">" };
                let step = format!(
                    "is_done &= {result} == {result}; all = !i || {result} {order} all ? {result} : all;"
                );
                let is_unique = if dtype.is_float() { "is_done &= all != 0; " } else { "" };
                (format!("{element} all; {}", each(&step)), format!("{is_unique}{dst} = all;"))
            }
            Sink::Reduce(reduction @ (Reduction::ArgMin | Reduction::ArgMax), _) if !dtype.is_complex() => {
                let order = if reduction == Reduction::ArgMin { "<" } else { ">" };
                let step = format!(
                    "is_done &= {result} == {result}; bool wins = !i | ({result} {order} best); \
                     all = wins ? i : all; best = wins ? {result} : best;"
                );
                (format!("int64_t all = 0; {element} best = 0; {}", each(&step)), format!("{dst} = all;"))
            }
            Sink::Reduce(Reduction::Sum, _) if dtype != DType::Bool => {
                (fold(0, "+"), format!("{dst} = all;"))
            }
            Sink::Reduce(Reduction::Product, _) if dtype.is_float() => {
                (fold(1, "*"), format!("is_done &= __builtin_isfinite(all) != 0; {dst} = all;"))
            }
            Sink::Reduce(Reduction::Count, _) => (
                format!("int64_t all = 0; {}", each(&format!("all += !!{result};"))),
                format!("{dst} = all;"),
            ),
            Sink::Reduce(Reduction::Any, _) => (fold(0, "| !!"), format!("{dst} = all;")),
            Sink::Reduce(Reduction::All, _) => (fold(1, "& !!"), format!("{dst} = all;")),
            Sink::Reduce(..) => return None,
        };
        let conditions: String = conditions.iter().map(|condition| format!(" && {condition}")).collect();
        Some(format!(
            "const int64_t n = {count}, rows = 0; bool is_done = n >= 1 && n <= {longest}{conditions}; \
             if (is_done) {{ {work} {finish} }} is_done;"
        ))
    }
}
