//! Numbers, characters and strings as they are written.

use super::model::{Result, Sign, Type, Value, fail};
use super::tree::Node;
use crate::python::Py;

pub fn number(text: &str, node: Node) -> Result<Value> {
    let text = text.replace('\'', "").to_ascii_lowercase();
    let (is_negative, text) =
        text.strip_prefix('-').map_or((false, text.trim_start_matches('+')), |rest| (true, rest));
    let sign = if is_negative { -1 } else { 1 };
    if !text.starts_with("0x") && text.contains(['.', 'e']) {
        return match (text.strip_suffix('f').map(str::parse::<f32>), text.parse::<f64>()) {
            (Some(Ok(value)), _) => {
                Ok(Value::new(Py::single(value * sign as f32).inside("np.float32"), Type::Float(32)))
            }
            (_, Ok(value)) => Ok(Value::new(Py::float(value * sign as f64), Type::DOUBLE)),
            _ => fail(node, "Python has no `long double`", "drop the suffix"),
        };
    }
    let digits = text.trim_end_matches(['u', 'l', 'z']);
    let suffix = &text[digits.len()..];
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x', ..] => (16, &digits[2..]),
        [b'0', b'b', ..] => (2, &digits[2..]),
        [b'0', _, ..] => (8, digits),
        _ => (10, digits),
    };
    let Ok(value) = u64::from_str_radix(digits, radix) else {
        return fail(node, "this number is not translated", "write it in decimal");
    };
    let candidates = [(32, Sign::Signed), (32, Sign::Unsigned), (64, Sign::Signed), (64, Sign::Unsigned)];
    let fits = |&(bits, sign): &(u8, Sign)| {
        let is_allowed =
            if sign == Sign::Signed { !suffix.contains('u') } else { suffix.contains('u') || radix != 10 };
        is_allowed
            && (bits == 64 || !suffix.contains('l'))
            && u128::from(value) >> (bits - u8::from(sign == Sign::Signed)) == 0
    };
    let (bits, own_sign) = candidates.into_iter().find(fits).unwrap_or((64, Sign::Unsigned));
    let py = if radix == 16 && !is_negative {
        Py::atom(format!("0x{value:X}"))
    } else {
        Py::int(sign * i128::from(value))
    };
    let value = Value { is_natural: !is_negative, ..Value::new(py, Type::Int(bits, own_sign)) };
    Ok(if is_negative && own_sign == Sign::Unsigned {
        super::conversions::wrapped(value.sum(), value.ty)
    } else {
        value
    })
}

/// What a string or character literal holds.
pub fn unescaped(literal: &str) -> String {
    let inside = literal.find(['"', '\'']).map_or("", |open| &literal[open + 1..literal.len() - 1]);
    let (mut text, mut characters) = (String::new(), inside.chars().peekable());
    while let Some(character) = characters.next() {
        let Some(escape) = (character == '\\').then(|| characters.next()).flatten() else {
            text.push(character);
            continue;
        };
        let (radix, most, start) = match escape {
            '0'..='7' => (8, 2, escape.to_digit(8)),
            'x' => (16, 2, Some(0)),
            'u' => (16, 4, Some(0)),
            _ => (0, 0, None),
        };
        let digits =
            std::iter::from_fn(|| characters.next_if(|digit| digit.is_digit(radix))?.to_digit(radix))
                .take(most);
        let code = start.map(|start| digits.fold(start, |code, digit| code * radix + digit));
        let named =
            "n\nt\tr\ra\x07b\x08f\x0cv\x0b".as_bytes().chunks(2).find(|pair| char::from(pair[0]) == escape);
        text.extend(
            code.and_then(char::from_u32)
                .or(named.map(|pair| pair[1].into()))
                .or((escape != '\n').then_some(escape)),
        );
    }
    text
}
