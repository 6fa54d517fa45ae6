//! An operation as one row of data, which inference, the passes and the code generator all read.

use frazil_abi::Width;

use crate::primitives::{DEEP_COPY, KEY_HASH, LIST_NEW, RANGE_BOUND};
use crate::{Atom, INT, Type};

/// In `code` and `fails`, `$0`, `$1` are the operands and `$r` is the result. `$h` names the heap type
/// or the buffer kind of operand 0, `$H` the heap type of the result, and `$+` lists all the operands.
/// `$A` and `$R` number the representations of the last operand and of the result, and `$p` makes the string
/// `piece` an item of the resulting list. `$#` is the function that hashes operand 0, and `$<` the one that
/// compares the items of operand 1. `$^` ranks those items. `$c` and `$C` make a shallow and a deep copy of
/// operand 0. `$x` and `$y` point at operands 0 and 1 as `fz_operand`s.
#[derive(Debug)]
pub struct Primitive {
    pub name: &'static str,
    pub result: Yields,
    /// A C condition under which CPython must take over. It is tested first, and may set `$r`.
    pub fails: Option<&'static str>,
    /// A C expression for the result, or a statement if there is none.
    pub code: Option<&'static str>,
    /// It fails only for want of room, so it can go if nothing uses its result.
    pub never_raises: bool,
    pub effect: Effect,
    /// The operand whose reference it takes over.
    pub consumes: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Yields {
    Nothing,
    Bool,
    Int,
    Wide,
    Big,
    Float,
    Number,
    Str,
    /// A new reference, of a type that depends on the operands.
    Owned,
    /// An item of operand 0, valid while that holds it.
    Item,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    None,
    /// It changes operand 0 without dropping anything that it held.
    Changes,
    /// It may drop items of operand 0.
    Drops,
}

impl Yields {
    pub fn ty(self) -> Type {
        match self {
            Self::Nothing => Atom::None.into(),
            Self::Bool => Atom::Bool.into(),
            Self::Int => INT.into(),
            Self::Wide => Atom::Int(Width::Bits128).into(),
            Self::Big => Atom::Int(Width::Unbounded).into(),
            Self::Float => Atom::Float.into(),
            Self::Number => Type::number(),
            Self::Str => Atom::Str.into(),
            Self::Owned | Self::Item => unreachable!("the caller knows this type"),
        }
    }
}

impl Primitive {
    pub const fn new(name: &'static str, result: Yields) -> Self {
        Self {
            name,
            result,
            fails: None,
            code: None,
            never_raises: false,
            effect: Effect::None,
            consumes: None,
        }
    }

    pub const fn code(self, code: &'static str) -> Self {
        Self { code: Some(code), ..self }
    }

    pub const fn fails(self, condition: &'static str) -> Self {
        Self { fails: Some(condition), ..self }
    }

    pub const fn never_raises(self) -> Self {
        Self { never_raises: true, ..self }
    }

    pub const fn effect(self, effect: Effect) -> Self {
        Self { effect, ..self }
    }

    pub const fn consumes(self, operand: usize) -> Self {
        Self { consumes: Some(operand), ..self }
    }

    /// Whether its failure may mean an exception that is worth catching, and leaves nothing done.
    pub fn can_be_tried(&self) -> bool {
        let is_bookkeeping = [&DEEP_COPY, &KEY_HASH, &LIST_NEW, &RANGE_BOUND].contains(&self);
        self.fails.is_some() && !self.has_effect() && self.result != Yields::Nothing && !is_bookkeeping
    }

    pub fn has_effect(&self) -> bool {
        self.effect != Effect::None
    }
}

impl PartialEq for Primitive {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}
