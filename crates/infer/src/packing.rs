//! Reads the format strings of `struct`.

use frazil_abi::LONGEST_FIXED_TUPLE;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Signed,
    Unsigned,
    Float,
    Bool,
    Bytes,
}

#[derive(Clone, Copy)]
pub struct Field {
    pub kind: Kind,
    pub offset: i64,
    pub size: i64,
}

pub struct Packing {
    pub fields: Vec<Field>,
    pub size: i64,
    pub is_big_endian: bool,
}

impl Packing {
    /// Gives nothing for a format that is invalid, has a rare code, or has more fields than a tuple by value.
    pub fn parse(format: &str) -> Option<Self> {
        let codes = format.strip_prefix(['@', '=', '<', '>', '!']).unwrap_or(format);
        let is_native = !format.starts_with(['=', '<', '>', '!']);
        let mut packing = Self { fields: Vec::new(), size: 0, is_big_endian: format.starts_with(['>', '!']) };
        let mut count = None::<u16>;
        for code in codes.chars() {
            match (code.to_digit(10), count) {
                (Some(digit), _) => {
                    count = Some(count.unwrap_or(0).checked_mul(10)?.checked_add(digit as u16)?)
                }
                (None, None) if code == ' ' => {}
                (None, _) => packing.add(code, count.take().unwrap_or(1).into(), is_native)?,
            }
        }
        count.is_none().then_some(packing)
    }

    fn add(&mut self, code: char, count: i64, is_native: bool) -> Option<()> {
        let integer = if code.is_lowercase() { Kind::Signed } else { Kind::Unsigned };
        let (kind, size, repeats) = match code {
            'x' => (Kind::Bytes, 1, 0),
            's' => (Kind::Bytes, count, 1),
            '?' => (Kind::Bool, 1, count),
            'f' => (Kind::Float, 4, count),
            'd' => (Kind::Float, 8, count),
            'b' | 'B' => (integer, 1, count),
            'h' | 'H' => (integer, 2, count),
            'i' | 'I' => (integer, 4, count),
            'l' | 'L' => (integer, if is_native { 8 } else { 4 }, count),
            'q' | 'Q' => (integer, 8, count),
            _ => return None,
        };
        if is_native && kind != Kind::Bytes {
            self.size += (-self.size).rem_euclid(size);
        }
        let start = self.size;
        self.fields.extend((0..repeats).map(|index| Field { kind, offset: start + index * size, size }));
        self.size += if kind == Kind::Bytes { count } else { count * size };
        (self.fields.len() <= LONGEST_FIXED_TUPLE).then_some(())
    }
}
