//! Lower bounds of integers. An index that cannot be negative needs no wrapping, and `//` no rounding.

use crate::tree::*;
use crate::types::{DType, Type};

const UNBOUNDED: i64 = i64::MIN;
/// The floor of a variable to which nothing has flowed yet.
const UNREACHED: i64 = i64::MAX;

pub fn lower_bound(program: &Program, expr: &Expr) -> i64 {
    use Operator::*;
    let bound = |position: usize| lower_bound(program, &expr.operands[position]);
    let add = |a: i64, b: i64| match () {
        _ if a == UNREACHED || b == UNREACHED => UNREACHED,
        _ if a == UNBOUNDED || b == UNBOUNDED => UNBOUNDED,
        _ => a.saturating_add(b),
    };
    let zero_if = |holds: bool| if holds { 0 } else { UNBOUNDED };
    match &expr.node {
        Node::Int(value) => *value,
        _ if expr.dtype().is_unsigned() || expr.dtype() == DType::Bool => 0,
        _ if !expr.dtype().is_integer() => UNBOUNDED,
        Node::Variable(id) if expr.ty.is_number() => program.variables[*id].floor,
        Node::Length(_) => 0,
        Node::Cast if expr.operands[0].dtype() <= expr.dtype() => bound(0),
        Node::Select => bound(1).min(bound(2)),
        Node::Binary(Add) => add(bound(0), bound(1)),
        Node::Binary(Subtract) => {
            expr.operands[1].as_int().map_or(UNBOUNDED, |amount| add(bound(0), -amount))
        }
        Node::Binary(Multiply) if expr.operands[0] == expr.operands[1] => 0,
        Node::Binary(Multiply) => match (bound(0), bound(1)) {
            (a, b) if a >= 0 && b >= 0 => a.saturating_mul(b),
            _ => UNBOUNDED,
        },
        Node::Binary(FloorDivide | BitOr | BitXor) => zero_if(bound(0) >= 0 && bound(1) >= 0),
        Node::Binary(ShiftLeft | ShiftRight | Power) => zero_if(bound(0) >= 0),
        Node::Binary(Modulo) => zero_if(bound(1) >= 0),
        Node::Binary(BitAnd) => zero_if(bound(0) >= 0 || bound(1) >= 0),
        Node::Primitive(primitive) => match primitive.name {
            "min" => bound(0).min(bound(1)),
            "max" => bound(0).max(bound(1)),
            name => zero_if(matches!(name, "abs" | "size" | "ord" | "gcd")),
        },
        Node::Call(id) => {
            zero_if(program.functions[*id].is_support && program.functions[*id].name.contains("position_of"))
        }
        _ => UNBOUNDED,
    }
}

pub(super) fn find_floors(program: &mut Program) {
    let mut flows: Vec<(VariableId, Expr)> = Vec::new();
    let unbounded = Expr::int(UNBOUNDED);
    let mut is_called = vec![false; program.functions.len()];
    let bodies = program.order.iter().map(|&id| program.functions[id].statements());
    for body in bodies.chain([&program.constants[..]]) {
        walk(body, &mut |statement| {
            let value = match &statement.kind {
                StmtKind::Assign(target, value) if target.ty.is_integer() => value.clone(),
                StmtKind::Update(target, operator, value) if target.ty.is_integer() => {
                    Expr::binary(target.clone(), *operator, value.clone())
                }
                StmtKind::Count(count) => match count.step.as_int() {
                    Some(..0) => count.stop.clone().plus(1),
                    Some(_) => count.start.clone(),
                    None => {
                        let last = count.stop.clone().plus(1);
                        Expr::new(Node::Select, vec![Expr::bool(true), count.start.clone(), last], Type::INT)
                    }
                },
                _ => unbounded.clone(),
            };
            flows.extend(statement.assigned().into_iter().map(|id| (id, value.clone())));
        });
        walk_expressions(body, &mut |expr| match expr.node {
            Node::Call(id) => {
                is_called[id] = true;
                let passed = program.passed_parameters(id).zip(&expr.operands);
                flows.extend(
                    passed.filter(|(_, value)| value.ty.is_integer()).map(|(id, value)| (id, value.clone())),
                );
            }
            Node::Function(id) => {
                flows.extend(program.functions[id].parameters.iter().map(|&id| (id, unbounded.clone())))
            }
            _ => {}
        });
    }
    // The callers of a library's functions are not all known.
    for &id in &program.order {
        let function = &program.functions[id];
        if !is_called[id] || !program.is_runnable && !function.is_support {
            flows.extend(function.parameters.iter().map(|&id| (id, unbounded.clone())));
        }
    }
    flows.iter().for_each(|&(id, _)| program.variables[id].floor = UNREACHED);
    let mut drops = vec![0; program.variables.len()];
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (id, value) in &flows {
            let bound = lower_bound(program, value);
            if bound < program.variables[*id].floor {
                drops[*id] += 1;
                // A floor that keeps dropping is a countdown.
                program.variables[*id].floor = if drops[*id] <= 3 {
                    bound
                } else if bound >= 0 {
                    0
                } else {
                    UNBOUNDED
                };
                has_changed = true;
            }
        }
    }
}
