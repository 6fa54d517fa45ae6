//! Numbers, short strings and tuples are copied by value, yet programs test them with `is`, against a sentinel
//! such as `INFINITY` or `NIL`. So a value that equals an input or a constant place goes back as that very object.

use frazil_abi::{Form, ReprId, StructKind};

use super::Session;
use crate::cpython::{Object, Owned};
use crate::memory::Address;
use crate::values::Text;

#[derive(Default)]
pub(super) struct Originals {
    scalars: Vec<Owned>,
    /// One bit for each of the scalars, so that most others need no search.
    filter: [u64; 8],
    tuples: Vec<Owned>,
}

/// The word and the bit of the filter for 64 bits that stand for a scalar.
fn filter_bit(bits: u64) -> (usize, u64) {
    let hash = bits.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 55;
    (hash as usize / 64, 1 << (hash % 64))
}

impl Originals {
    pub(super) fn note(&mut self, object: Object) {
        let bits = if object.is_float() {
            Some(object.float_value().to_bits())
        } else if object.is_int() {
            let value = object.int_value().map(i128::from).or_else(|| object.wide_value());
            // CPython shares the small ones itself.
            value.filter(|value| !(-5..=256).contains(value)).map(|value| value as u64)
        } else if object.is_str() {
            Some(Text::of(object)).filter(|text| text.is_short()).map(Text::digest)
        } else {
            self.tuples.extend(object.is_tuple().then(|| object.owned()));
            None
        };
        if let Some((word, bit)) = bits.map(filter_bit) {
            self.filter[word] |= bit;
            self.scalars.push(object.owned());
        }
    }

    pub(super) fn drain(&mut self) -> impl Iterator<Item = Owned> {
        self.filter = [0; 8];
        self.scalars.clear();
        self.tuples.drain(..)
    }
}

impl Session {
    /// `form` is the active one of `repr`.
    #[inline]
    pub(super) fn original_value(&self, repr: ReprId, form: &Form, at: Address) -> Option<Owned> {
        let scalars = |bits| {
            let (word, bit) = filter_bit(bits);
            (self.originals.filter[word] & bit != 0).then_some(&self.originals.scalars)
        };
        let candidates = match form {
            Form::Int | Form::Float | Form::Big => scalars(at.get())?,
            Form::Str => scalars(at.get::<Text>().digest())?,
            Form::Wide => scalars(at.get::<i128>() as u64)?,
            Form::IntAsFloat => scalars(at.get::<f64>() as i64 as u64)?,
            Form::Struct(StructKind::Tuple, _) => &self.originals.tuples,
            _ => return None,
        };
        candidates.iter().find(|candidate| self.is_same(repr, at, Some(Object::of(candidate)))).cloned()
    }
}
