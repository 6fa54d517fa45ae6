//! Small unions whose payload is declared as plain words.
//!
//! The C compiler keeps a `union` in memory, where a copy of the whole waits for the stores of its parts. It keeps
//! a struct of words in registers. Both have the same bytes, so the runtime does not know which is used.

use frazil_abi::Width;
use frazil_ir::{Atom, Type};

use crate::reprs::{arms, is_tagged, payload_size, size_of, slot_size};
use crate::unit::Unit;

const MOST_WORDS: u32 = 4;

/// Whether it is made only of what [`Unit::split`] knows.
fn can_split(ty: &Type) -> bool {
    !ty.holds(&|atom| matches!(atom, Atom::NumpyScalar(_)) && !atom.is_double())
}

impl Unit<'_> {
    /// Whether a tagged type's payload is the members `w0`, `w1`... One that is only ever `real` stays a double.
    pub fn has_words(&self, ty: &Type) -> bool {
        is_tagged(ty)
            && payload_size(ty) <= 8 * MOST_WORDS
            && can_split(ty)
            && arms(ty).iter().any(|arm| size_of(arm) > 0 && !self.is_real_arm(ty, arm))
    }

    pub fn declare_words(ty: &Type) -> String {
        (0..payload_size(ty) / 8).map(|index| format!("uint64_t w{index}; ")).collect()
    }

    /// The payload of a value that has words, and is known to be in an arm of this type.
    pub fn read_words(&mut self, value: &str, arm: &Type) -> String {
        let words: Vec<String> =
            (0..slot_size(arm) / 8).map(|index| format!("{value}.as.w{index}")).collect();
        self.join(&words, arm)
    }

    /// A value of a type that has words, with this tag.
    pub fn write_words(&mut self, ty: &Type, tag: usize, payload: &str, arm: &Type) -> String {
        let (name, arm_name, words) = (self.c_type(ty), self.c_type(arm), self.split("held", arm).join(", "));
        format!("({{ {arm_name} held = {payload}; ({name}){{{{{words}}}, {tag}}}; }})")
    }

    fn split(&self, value: &str, ty: &Type) -> Vec<String> {
        let word = |part: &str| format!("(uint64_t){value}{part}");
        if is_tagged(ty) {
            let payload = |index| match self.has_words(ty) {
                true => word(&format!(".as.w{index}")),
                false => format!("fz_word_of_real({value}.as.real)"),
            };
            return (0..payload_size(ty) / 8).map(payload).chain([word(".tag")]).collect();
        }
        match ty.atoms().last() {
            _ if size_of(ty) == 0 => Vec::new(),
            Some(atom) if atom.is_double() => vec![format!("fz_word_of_real({value})")],
            Some(Atom::Int(Width::Bits128)) => vec![word(""), format!("(uint64_t)({value} >> 64)")],
            Some(Atom::Int(Width::Unbounded)) => vec![word(".small"), word(".large")],
            Some(Atom::Str) => vec![word(".low"), word(".high")],
            Some(Atom::Struct(_, fields)) => {
                let parts = fields.iter().enumerate();
                parts.flat_map(|(index, field)| self.split(&format!("{value}.m{index}"), field)).collect()
            }
            _ => vec![word("")],
        }
    }

    /// The inverse of [`Self::split`].
    fn join(&mut self, words: &[String], ty: &Type) -> String {
        let name = self.c_type(ty);
        if let Some((tag, payload)) = words.split_last().filter(|_| is_tagged(ty)) {
            let payload = match payload {
                [real] if !self.has_words(ty) => format!("fz_real_of_word({real})"),
                _ => payload.join(", "),
            };
            return format!("(({name}){{{{{payload}}}, {tag}}})");
        }
        match (ty.atoms().last(), words) {
            (_, []) => self.zero(ty),
            (Some(Atom::Struct(_, fields)), mut rest) => {
                let part = |field: &Type| {
                    let own =
                        rest.split_off(..slot_size(field) as usize / 8).expect("each field has its words");
                    self.join(own, field)
                };
                format!("(({name}){{{}}})", fields.iter().map(part).collect::<Vec<_>>().join(", "))
            }
            (Some(atom), [word]) if atom.is_double() => format!("fz_real_of_word({word})"),
            // The runtime sets only the first byte.
            (Some(Atom::Bool), [word]) => format!("((bool)(uint8_t){word})"),
            (Some(Atom::Str), [low, high]) => format!("((fz_str){{{low}, {high}}})"),
            (Some(Atom::Int(Width::Unbounded)), [small, large]) => {
                format!("((fz_big){{{small}, (fz_object *){large}}})")
            }
            (_, [low, high]) => format!("((fz_wide)((unsigned __int128){high} << 64 | {low}))"),
            (_, words) => format!("(({name}){})", words[0]),
        }
    }
}
