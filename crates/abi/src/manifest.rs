//! Everything that the runtime needs, beside the shared library, to run one region.

use frazil_flow::{Const, Name, Point, Reg};
use serde::{Deserialize, Serialize};

use crate::{Code, CodeId, Layout, Place, Repr, ReprId, Site, Slot, Symbol};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub root: CodeId,
    pub loop_index: Option<u32>,
    /// The world's tables. Rows that the region does not use need never be bound.
    pub symbols: Vec<Symbol>,
    pub codes: Vec<Code>,
    pub reprs: Vec<Repr>,
    pub layouts: Vec<Layout>,
    /// The argument of `fz_enter`, which borrows it.
    pub inputs: Vec<(Reg, Slot)>,
    pub inputs_size: u32,
    /// The contents of `fz_places`.
    pub places: Vec<PlaceSlot>,
    /// The objects that `fz_constants` must hold.
    pub constants: Vec<Const>,
    pub guards: Vec<Guard>,
    pub exits: Vec<Exit>,
    pub callouts: Vec<Callout>,
    pub tasks: Vec<Task>,
    /// How many Python frames deep the region can go without a check of the recursion limit.
    pub unchecked_depth: u32,
    /// An upper bound on the C stack that one level of recursion takes.
    pub frame_bytes: u32,
    /// Whether it compares floats the way containers do, where a NaN equals only the same object.
    pub compares_float_identity: bool,
    /// Whether it does anything besides calling out.
    pub does_native_work: bool,
    /// Whether it can have CPython do something without exiting.
    pub calls_cpython: bool,
    /// Whether it makes or computes whole arrays.
    pub has_kernels: bool,
    /// Whether it takes the GIL back wherever it needs that, and so may be run without.
    pub releases_gil: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlaceSlot {
    pub place: Place,
    pub slot: Slot,
    pub written: bool,
    /// The code only reads attributes of its object, so that object may have a finalizer.
    pub is_watched: bool,
}

/// The part of a loop's laps that other threads may do ahead of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    /// The loop's header.
    pub code: CodeId,
    pub point: Point,
    pub inputs: ReprId,
    pub results: ReprId,
    /// The places that it may set, each with its index in `fz_stored`.
    pub stores: Vec<(Slot, u32)>,
    pub claims: Vec<Claim>,
    pub has_logs: bool,
    /// The loop may read the lists in the last field of the results where they lie.
    pub lends_logs: bool,
    pub reads_arrays: bool,
    pub counts_shared_objects: bool,
    /// It cannot tell an input with one of these layouts from another that has the same items.
    pub twins: Vec<crate::LayoutId>,
}

/// Memory that a task writes to in place. The numbers are those of its inputs.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Claim {
    /// A list's items, or an instance's fields.
    Object(usize),
    Row {
        array: usize,
        index: usize,
    },
}

/// A check in the generated code. `fz.guard` holds the index of the one that failed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Guard {
    pub code: CodeId,
    pub site: Site,
    pub cause: Cause,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Cause {
    /// The operation raises, or has a rare case that is left to CPython.
    Raises,
    /// The result needs more than this many bits.
    Overflow(crate::Width),
    /// An integer too large for a double met a float in one variable.
    LargeIntAmongFloats,
    /// A guess was wrong: that an object is a plain file, that an inner loop is short, or what type a record's entry has.
    WrongGuess,
    /// The operation has not been seen to run, so the type of its result is unknown.
    Unseen,
    /// A call out raised, returned another type, or changed something that the region assumes.
    Callout,
    /// A signal or another thread is waiting.
    Interrupt,
    Recursion,
    /// Native code cannot do this; the text says what, for `frazil explain`.
    Unsupported(Name),
}

/// What one call of `fz.save` hands over. The values are borrowed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Exit {
    /// The frames of one C function, innermost first. Its callers add theirs as they unwind.
    Frames(Vec<Frame>),
    /// The root function returned.
    Returned(Slot),
    /// The root loop ended. These are the registers that it may have changed and that are still needed.
    LoopEnded { how: LoopEnd, registers: Vec<(Reg, Slot)> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum LoopEnd {
    Done,
    Break,
    Return,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Frame {
    Python {
        code: CodeId,
        point: Point,
        /// The instruction at `point` has begun: the frames saved so far, or else the last call out,
        /// give its result or its exception.
        pending: bool,
        /// It is a generator that has been resumed at a `yield from`, which it is as good as waiting at still.
        is_delegating: bool,
        registers: Vec<(Reg, Slot)>,
        /// The generator that this frame runs. It takes over this frame and those saved so far, and
        /// carries on with them when its caller, which is not pending, asks for the next item again.
        generator: Option<Slot>,
    },
    /// The frames saved so far are an `__init__`, and the result is this instance.
    Constructor(Slot),
}

/// One instruction that CPython runs on behalf of native code.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Callout {
    pub code: CodeId,
    pub point: Point,
    pub raising: Raising,
    /// Borrowed, in the order of `Op::operands`.
    pub operands: Vec<Slot>,
    /// Where the owned result goes, in the same buffer. `None` drops it.
    pub result: Option<Slot>,
    pub reach: Reach,
}

/// How a call out deals in exceptions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Raising {
    /// Its one operand is an exception from a callee. It adds this frame to the traceback, and raises it again.
    pub passes_error_on: bool,
    /// An `Exception` does not cause an exit: it becomes the `StructKind::Raised` arm of the result.
    pub is_caught: bool,
    /// The result is there only for that, and is otherwise absent.
    pub drops_value: bool,
    /// Only CPython will use the result, as when it is printed, so it stays an `object` whatever its type.
    pub gives_object: bool,
    /// Bar `StopIteration`, which CPython must turn into an error as it leaves a generator.
    pub spares_stop: bool,
}

/// What a call out can see of the objects that were copied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Reach {
    /// It runs no user code, changes no native container and keeps none, so its operands may be
    /// throw-away copies. Containers in its result are new.
    Operands,
    /// Unknown: unless its operands prove harmless when it runs, the heap is written back before it
    /// and read again after it.
    Anything,
}
