//! One instruction as one Python statement.

use frazil_flow::{Const, Function, Growth, Instr, MakeFunction, Name, Node, Op, Point, Reg, RegisterKind};
use pyo3::exceptions::PySystemError;
use pyo3::prelude::*;

use crate::assemble::{Listing, PREFIX};
use crate::cpython::comprehensions_have_frames;
use crate::{Source, helpers};

/// Finds the code object for a child of a function.
pub(crate) type ChildCode = fn(Python<'_>, &Source, u32) -> Option<Py<PyAny>>;

pub(crate) fn real_child_code(py: Python<'_>, parent: &Source, child: u32) -> Option<Py<PyAny>> {
    parent.child(py, child)?.code(py).map(Bound::unbind)
}

pub(super) struct Operations<'a, 'py> {
    pub listing: &'a Listing<'py>,
    pub source: &'a Source,
    pub child_code: ChildCode,
}

impl Operations<'_, '_> {
    /// `operands` are texts for `Op::operands`, and `result` names the local to assign.
    pub fn statement(&self, point: Point, operands: &[String], result: Option<&str>) -> PyResult<String> {
        let op = &self.source.function.block(point.block).instrs[point.index as usize].op;
        let ignored = format!("{PREFIX}ignored");
        let dst = result.unwrap_or(&ignored);
        Ok(match (op, operands) {
            (Op::Delete(_), [variable]) => format!("del {variable}"),
            (Op::StoreGlobal(name, _), [value]) => format!("{name} = {value}"),
            (Op::DeleteGlobal(name), []) => format!("del {name}"),
            (Op::StoreCell { .. }, [cell, value]) => format!("{cell}.cell_contents = {value}"),
            (Op::DeleteCell(reg), [cell]) => {
                format!("{}[{cell}]; del {cell}.cell_contents", self.cell_reader(point, *reg)?)
            }
            (Op::SetAttr { name, .. }, [object, value]) => format!("{object}.{name} = {value}"),
            (Op::DeleteAttr { name, .. }, [object]) => format!("del {object}.{name}"),
            (Op::SetItem { .. }, [object, index, value]) => format!("{object}[{index}] = {value}"),
            (Op::DeleteItem { .. }, [object, index]) => format!("del {object}[{index}]"),
            (Op::Binary { op, in_place: true, .. }, [left, right]) => {
                let start = if dst == left { String::new() } else { format!("{dst} = {left}; ") };
                format!("{start}{dst} {}= {right}", op.symbol())
            }
            // The displays are there for their error messages.
            (Op::Grow { how, .. }, [target, value]) => match how {
                Growth::ListAppend => format!("{target}.append({value})"),
                Growth::ListExtend => format!("{target}.extend([*{value}])"),
                Growth::SetAdd => format!("{target}.add({value})"),
                Growth::SetUpdate => format!("{target}.update({value})"),
                Growth::DictUpdate => format!("{target}.update({{**{value}}})"),
            },
            (Op::Unpack { count, star, .. }, [value]) => {
                let items: Vec<_> = (0..*count).map(|index| format!("{PREFIX}item_{index}")).collect();
                let (unpack, items) = (unpacking(&items, *star, value), tuple(&items));
                let keep = result.map_or(String::new(), |dst| format!("{dst} = {items}; "));
                format!("{unpack}; {keep}del {items}")
            }
            (Op::Python { expression, .. }, _) if expression.contains("{result}") => {
                self.fill(expression, operands, dst)?
            }
            _ => {
                let expression = self.expression(point, op, operands)?;
                result.map_or(expression.clone(), |dst| format!("{dst} = {expression}"))
            }
        })
    }

    fn expression(&self, point: Point, op: &Op, operands: &[String]) -> PyResult<String> {
        let helper = |name| self.listing.helper(name);
        Ok(match (op, operands) {
            (Op::Const(value), []) => value.to_string(),
            (Op::Copy(_), [value]) => value.clone(),
            (Op::LoadGlobal(name), []) => name.to_string(),
            (Op::NewCell(_), []) => format!("{}[0]", helper("empty_cell")?),
            (Op::NewCell(_), [value]) => format!("{}[{value}]", helper("new_cell")?),
            (Op::LoadCell(reg), [cell]) => format!("{}[{cell}]", self.cell_reader(point, *reg)?),
            (Op::Unary(op, _), [value]) => format!("{}{value}", op.symbol()),
            (Op::Binary { op, .. }, [left, right]) => format!("{left} {} {right}", op.symbol()),
            (Op::Compare(op, ..), [left, right]) => format!("{left} {} {right}", op.symbol()),
            (Op::Truth(_), [value]) => format!("True if {value} else False"),
            (Op::GetAttr { name, .. }, [object]) => format!("{object}.{name}"),
            (Op::GetItem { .. }, [object, index]) => format!("{object}[{index}]"),
            (Op::Slice(_), parts) => format!("{}{}", helper("slice")?, tuple(parts)),
            (Op::Tuple(_), items) => tuple(items),
            (Op::List(_), items) => format!("[{}]", items.join(", ")),
            (Op::Set(_), []) => "{*()}".to_owned(),
            (Op::Set(_), items) => format!("{{{}}}", items.join(", ")),
            (Op::Dict(_), items) => dict(items.chunks(2).map(|entry| (entry[0].clone(), &entry[1]))),
            (Op::ListToTuple(_), [list]) => format!("(*{list},)"),
            (Op::Pick(_, index), [items]) => format!("{items}[{index}]"),
            (Op::Call { args, .. }, [callee, values @ ..]) => {
                let args: Vec<_> = args.iter().zip(values).map(|(arg, value)| arg.prefix() + value).collect();
                format!("{callee}({})", args.join(", "))
            }
            (Op::Format { conversion, .. }, [value, spec @ ..]) => {
                let conversion = conversion.map_or(String::new(), |conversion| format!("!{conversion}"));
                let spec = spec.first().map_or(String::new(), |spec| format!(":{{{spec}}}"));
                format!("f'{{{value}{conversion}{spec}}}'")
            }
            (Op::Concat(_), pieces) => format!("''.join({})", tuple(pieces)),
            (Op::Iter(_), [value]) => format!("{}({value})", helper("iter")?),
            (Op::Next(_), [iterator]) => format!("{}({iterator}, {})", helper("next")?, helper("exhausted")?),
            (Op::MakeFunction(make), _) => self.make_function(make, operands)?,
            (Op::Yield(_), [value]) => format!("yield {value}"),
            (Op::YieldFrom(_), [value]) => format!("yield from {value}"),
            (Op::ContextMethod { name, .. }, [manager]) => {
                format!("{}[{manager}, '{name}']", helper("context_method")?)
            }
            (Op::Python { expression, .. }, _) => self.fill(expression, operands, "")?,
            _ => {
                return Err(PySystemError::new_err(format!(
                    "cannot resume {}",
                    self.source.function.op_text(op)
                )));
            }
        })
    }

    pub fn cell_reader(&self, point: Point, cell: Reg) -> PyResult<String> {
        let (py, function) = (self.listing.py(), &self.source.function);
        let is_free = function.free.contains(&cell) || is_free_in_comprehension(py, function, point, cell);
        let name = &function.register(cell).name;
        let reader = helpers::cell_reader(py, name.split('%').next().unwrap_or(name), is_free)?;
        self.listing.refer(&format!("read_{}_{is_free}", cell.0), &reader)
    }

    fn make_function(&self, make: &MakeFunction, operands: &[String]) -> PyResult<String> {
        let py = self.listing.py();
        let maker = helpers::function_maker(py, self.source, (self.child_code)(py, self.source, make.child))?;
        let maker = self.listing.refer(&format!("make_{}", make.child), &maker)?;
        let (cells, rest) = operands.split_at(make.cells.len());
        let (defaults, rest) = rest.split_at(make.defaults.len());
        let (keyword_defaults, annotations) = rest.split_at(make.keyword_defaults.len());
        let named = |names: &[(Name, Reg)], values| {
            dict(names.iter().map(|(name, _)| Const::Str(name.clone()).to_string()).zip(values))
        };
        let (keyword_defaults, annotations) =
            (named(&make.keyword_defaults, keyword_defaults), named(&make.annotations, annotations));
        Ok(format!("{maker}[{}, {}, {keyword_defaults}, {annotations}]", tuple(cells), tuple(defaults)))
    }

    /// Fills in the template of an `Op::Python`.
    fn fill(&self, template: &str, operands: &[String], result: &str) -> PyResult<String> {
        let (mut text, mut rest) = (String::new(), template);
        while let Some((before, after)) = rest.split_once('{') {
            text += before;
            if let Some(after) = after.strip_prefix('{') {
                text.push('{');
                rest = after;
                continue;
            }
            let (name, after) = after.split_once('}').expect("a template closes its fields");
            match name.parse::<usize>() {
                Ok(index) => text += &operands[index],
                Err(_) if name == "result" => text += result,
                Err(_) => text += &self.listing.helper(name)?,
            }
            rest = after;
        }
        Ok(text + rest)
    }
}

/// Whether CPython would read the variable in a comprehension's own frame, which it does not belong to.
pub(super) fn is_free_in_comprehension(
    py: Python<'_>,
    function: &Function,
    point: Point,
    variable: Reg,
) -> bool {
    let innermost = |block: u32| {
        let mut found = None;
        Node::visit_all(&function.layout, &mut |node| {
            if matches!(node, Node::Comprehension { .. }) && node.blocks().contains(&block) {
                found = Some(node.blocks());
            }
        });
        found
    };
    let Some(blocks) = innermost(point.block.0) else { return false };
    let assigns = |instr: &Instr| match instr.op {
        Op::StoreCell { cell, .. } => cell == variable,
        Op::NewCell(_) => false,
        _ => instr.dst == Some(variable),
    };
    let is_own = function.register(variable).kind == RegisterKind::Temporary
        && blocks.clone().any(|block| {
            function.blocks[block as usize].instrs.iter().any(assigns)
                && innermost(block).as_ref() == Some(&blocks)
        });
    !is_own && comprehensions_have_frames(py)
}

pub(super) fn declare_globals<'a>(listing: &mut Listing<'_>, instrs: impl IntoIterator<Item = &'a Instr>) {
    for instr in instrs {
        if let Op::StoreGlobal(name, _) | Op::DeleteGlobal(name) = &instr.op {
            listing.line(format!("global {name}"));
        }
    }
}

pub(super) fn unpacking(targets: &[String], star: Option<u32>, value: &str) -> String {
    let starred = |(target, index)| format!("{}{target}", if Some(index) == star { "*" } else { "" });
    format!("[{}] = {value}", targets.iter().zip(0..).map(starred).collect::<Vec<_>>().join(", "))
}

fn tuple(items: &[String]) -> String {
    format!("({})", items.iter().map(|item| format!("{item}, ")).collect::<String>())
}

fn dict<'a>(entries: impl Iterator<Item = (String, &'a String)>) -> String {
    format!("{{{}}}", entries.map(|(key, value)| format!("{key}: {value}")).collect::<Vec<_>>().join(", "))
}
