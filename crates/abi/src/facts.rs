//! What earlier exits and failed entries have taught about a program.

use std::collections::{BTreeMap, BTreeSet};

use frazil_flow::{Name, Point};
use serde::{Deserialize, Serialize};

use crate::Width;

/// One instruction of one function, in a form that outlives the process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Site {
    pub fingerprint: u64,
    pub point: Point,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Facts {
    /// Integer operations that have overflowed, and the width that they need.
    pub widths: BTreeMap<Site, Width>,
    /// The fingerprints of functions whose variables have been seen to hold integers beyond 64 bits.
    pub large_integers: BTreeSet<u64>,
    /// Operations that native code must leave to CPython by exiting before them.
    pub exits: BTreeSet<Site>,
    /// Operations that have raised again and again.
    pub raising: BTreeSet<Site>,
    /// The simple results that operations have given, which unlike the world's examples outlive the process.
    pub results: BTreeSet<(Site, SimpleResult)>,
    /// Operations whose operands must not be guessed at.
    pub wrong_guesses: BTreeSet<Site>,
    /// Integers keep their own form beside floats, because one was too large for a double.
    pub large_ints_among_floats: bool,
    /// The scalar types that did not fit on earlier entries, by the name of the variable or attribute
    /// that held them or whose container did.
    pub scalars: BTreeMap<Name, BTreeSet<Scalar>>,
}

impl Facts {
    /// Adds what has been learned about the operations of another region. Its variables are its own.
    pub fn absorb(&mut self, other: &Self) {
        for (&site, &width) in &other.widths {
            self.widths.entry(site).and_modify(|own| *own = width.max(*own)).or_insert(width);
        }
        self.large_integers.extend(&other.large_integers);
        self.exits.extend(&other.exits);
        self.raising.extend(&other.raising);
        self.results.extend(&other.results);
        self.wrong_guesses.extend(&other.wrong_guesses);
        self.large_ints_among_floats |= other.large_ints_among_floats;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Scalar {
    Absent,
    None,
    Bool,
    Int(Width),
    Float,
    Complex,
    Numpy(crate::DType),
    Str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum SimpleResult {
    Scalar(Scalar),
    Bytes,
    Array(crate::ArrayType),
    Object,
    /// A list or a dict with such an item or value.
    Holding(Scalar),
}
