//! Whether a task was given exactly the inputs that the loop has.

use frazil_abi::{Form, ReprId};

use crate::memory::Address;
use crate::tables::Tables;
use crate::values::Text;

impl Tables {
    /// Numbers must have the same bits, and objects must be the same ones. Padding may differ.
    pub(super) fn are_same(&self, repr: ReprId, a: Address, b: Address) -> bool {
        let same_word = |offset: usize| a.plus(offset).get::<u64>() == b.plus(offset).get::<u64>();
        match self.form(repr) {
            Form::Struct(_, fields) => {
                fields.iter().all(|&field| self.are_same(field.repr, a.slot(field), b.slot(field)))
            }
            Form::Tagged { tag_offset, arms } => {
                same_word(*tag_offset as usize)
                    && self.are_same(arms[a.plus(*tag_offset as usize).get::<usize>()], a, b)
            }
            Form::Str => a.get::<Text>().equals(b.get()),
            _ => match self.size_of(repr) {
                8 => same_word(0),
                size => (0..size).all(|byte| a.plus(byte).get::<u8>() == b.plus(byte).get::<u8>()),
            },
        }
    }
}
