//! What comes of entering a region.

use std::time::Duration;

use frazil_abi::{LoopEnd, Scalar};
use frazil_flow::{Name, Reg};
use frazil_sources::Resumption;
use pyo3::prelude::*;

pub struct Run {
    pub outcome: Outcome,
    pub native: Duration,
    /// Copying in and out, syncs included.
    pub boundary: Duration,
    /// An estimate, since short calls are sampled.
    pub callouts: Duration,
    pub callout_count: u64,
    pub sharing: Vec<crate::Sharing>,
}

pub enum Outcome {
    Returned(Py<PyAny>),
    /// A register with no object is unbound.
    LoopEnded {
        how: LoopEnd,
        registers: Vec<(Reg, Option<Py<PyAny>>)>,
    },
    /// The frames are innermost first.
    Exited {
        guard: u32,
        frames: Vec<Resumption>,
        after_callout: Option<CalloutExit>,
    },
}

/// Why native code could not go on from a call out.
#[derive(Clone, Debug)]
pub enum CalloutExit {
    Raised,
    /// The result has been recorded, so that the next compile expects it.
    NewResultType,
    ChangedAssumption(Misfit),
    /// The result has a finalizer or a weak reference.
    Watched,
    /// Writing the heap back and reading it again costs far more than native code saves.
    NotPaying,
}

/// Something live that is not what the region was compiled for.
#[derive(Clone, Debug, Default)]
pub struct Misfit {
    /// The variable or attribute that holds it, or that holds its container.
    pub name: Option<Name>,
    pub scalar: Option<Scalar>,
    pub reason: String,
    /// Compiling again would not help: the region is already running, or the stack is nearly full.
    pub busy: bool,
    /// It is an integer among floats that a double cannot hold.
    pub large_int_among_floats: bool,
    pub(crate) is_watched: bool,
    /// The addresses of the items of containers that lead to it.
    pub(crate) trail: Vec<usize>,
    pub(crate) is_trail_broken: bool,
}

/// Boxed, so that the result of every step of a copy fits a register.
pub(crate) type Fit<T = ()> = Result<T, Box<Misfit>>;

impl Misfit {
    #[cold]
    pub(crate) fn because(reason: impl Into<String>) -> Box<Self> {
        Box::new(Self { reason: reason.into(), ..Self::default() })
    }

    pub(crate) fn busy(reason: &str) -> Self {
        Self { reason: reason.into(), busy: true, ..Self::default() }
    }

    /// The innermost name is the one that is kept.
    #[cold]
    pub(crate) fn under(mut self: Box<Self>, name: &str) -> Box<Self> {
        self.name.get_or_insert_with(|| name.into());
        self
    }
}
