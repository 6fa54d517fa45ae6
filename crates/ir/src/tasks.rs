//! Loops whose heavy part is done ahead of time on other threads.
//!
//! A *task* is a part of a lap that changes nothing that was there before it, and reads nothing that the loop
//! changes. Its results therefore depend only on its inputs. A *scout* runs ahead of the loop and guesses the
//! inputs of the laps to come. The loop itself stays as it is, on its own thread, but skips a task whose results
//! are there for exactly the inputs that it has. So a wrong guess or a failed task costs only time.
//!
//! Writes in the middle of the work are dealt with in one of two ways. A task may make them to memory that its lap
//! has *claimed*, and they are undone unless the loop takes its results. Or it may give *logs* among its results, from
//! which the loop makes them itself.

use std::collections::BTreeSet;

use frazil_abi::{CodeId, index_type};
use frazil_flow::Point;

use crate::{FunctionId, HeapId, PlaceId};

index_type!(TaskId);

#[derive(Clone, Debug)]
pub struct Task {
    /// A copy of the part. It takes the inputs, and gives a tuple with a field for each way out of the part. The
    /// field of the way that was taken holds the values that are needed there, and the others are absent.
    pub function: FunctionId,
    pub scout: FunctionId,
    /// The places whose new values are among its results.
    pub stores: Vec<PlaceId>,
    /// Its last inputs say what it claims. Where this is true they are an array and an index, and else an object.
    pub claims: Vec<bool>,
    /// The loop has work to do on its results, up to a [`Step::EndReplay`].
    pub has_logs: bool,
    /// The loop reads the logs in the worker's memory, and so neither copies them nor counts what they hold.
    pub lends_logs: bool,
    pub reads_arrays: bool,
    /// The loop's own part would keep writing the counts of objects that the workers read, and so stall them all. Its
    /// thread therefore does its share as a worker does.
    pub counts_shared_objects: bool,
    /// Its scout makes inputs of these types itself. The task cannot tell them from the loop's if their items are the same.
    pub twins: Vec<HeapId>,
    /// The loop's header.
    pub code: CodeId,
    pub point: Point,
}

#[derive(Debug, Default)]
pub struct Tasks {
    /// Whether the program may use more than one thread.
    pub are_wanted: bool,
    /// The blocks of the loops that the user has declared parallel, less those of their inner loops.
    pub declared: BTreeSet<(CodeId, frazil_flow::BlockId)>,
    pub list: Vec<Task>,
    /// The types whose objects a task may meet without having made them. It must not count those.
    pub shared: BTreeSet<HeapId>,
}

/// What a loop or its scout does about a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Starts a lap, and says whether results may be waiting. The operands are the scout's.
    BeginLap,
    /// Gives the results for these inputs and sets the task's places, or else gives a tuple of absent fields.
    Collect,
    /// Says that the logs have been replayed, so that the runtime knows what that has cost.
    EndReplay,
    /// Calls the other threads off, since the code after the loop may change what they read.
    LeaveLoop,
    /// In a scout: starts a lap, and says whether to go on.
    LookFurther,
    /// In a scout: offers the inputs of this lap.
    Foresee,
}
