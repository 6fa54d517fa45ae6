//! What `frazil.describe` has said about a function.
//!
//! The function is a built-in symbol whose name holds the description, so cached code is never used with another.

use std::fmt::{self, Display};

const ARROW: &str = " -> ";
const PURE: &str = ", no effects";

#[derive(Clone, Copy)]
pub struct Description<'a> {
    pub name: &'a str,
    /// As Python spells the type, with no spaces.
    pub returns: &'a str,
    pub is_pure: bool,
}

impl<'a> Description<'a> {
    pub fn in_name(symbol: &'a str) -> Option<Self> {
        let (name, rest) = symbol.rsplit_once(ARROW)?;
        Some(Self { name, returns: rest.trim_end_matches(PURE), is_pure: rest.ends_with(PURE) })
    }
}

impl Display for Description<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}{ARROW}{}{}", self.name, self.returns, if self.is_pure { PURE } else { "" })
    }
}
