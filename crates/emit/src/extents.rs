//! The lengths of array expressions, found without computing the arrays.

use crate::primitives::Effect;
use crate::tree::{Expr, Node};

/// An array's length along an axis, taken from an operand where one shows it.
pub fn extent(array: &Expr, axis: usize) -> Expr {
    let (operands, rank) = (&array.operands, array.ty.rank());
    let axis_operand = || operands.get(1).and_then(Expr::as_int).map(|axis| axis as usize);
    let of_like_operand = || {
        let shows = |operand: &&Expr| operand.ty.rank() == rank && operand.ty.unit_axes() >> axis & 1 == 0;
        operands.iter().find(shows).map(|operand| extent(operand, axis))
    };
    let found = match array.node {
        Node::Binary(_) | Node::Cast | Node::Negate | Node::Not => of_like_operand(),
        Node::Primitive(primitive) => match primitive.name {
            _ if primitive.effect == Effect::Elementwise => of_like_operand(),
            "copy_array" => of_like_operand(),
            "full" | "reshape" => Some(operands[1 + axis].clone()),
            "array" if operands[0].node == Node::Display => {
                Some(Expr::int(operands[0].operands.len() as i64))
            }
            "array" => Some(operands[0].clone().length(0)),
            "transpose" => Some(extent(&operands[0], rank - 1 - axis)),
            "spread" => axis_operand().map(|new| {
                if new == axis {
                    operands[2].clone()
                } else {
                    extent(&operands[0], axis - usize::from(new < axis))
                }
            }),
            name if name.ends_with("_axis") => {
                axis_operand().map(|gone| extent(&operands[0], axis + usize::from(gone <= axis)))
            }
            _ => None,
        },
        _ => None,
    };
    found.unwrap_or_else(|| array.clone().length(axis))
}
