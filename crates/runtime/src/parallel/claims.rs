//! The memory that tasks write to in place. No two laps in the open windows have the same, and a worker saves it
//! first, so that whatever the loop does not collect can be undone.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;

use frazil_abi::{Claim, Form, LayoutKind, Task};

use super::window::{Entry, Outcome};
use crate::lock::lock;
use crate::memory::{Address, Head};
use crate::tables::Tables;

/// What one worker may save for one window.
const MOST_SAVED: usize = 128 << 20;
const LARGEST_SPARE: usize = 16 << 20;

/// The addresses of each claim, or nothing for one that is not a single run of memory.
pub(super) fn ranges(
    tables: &Tables,
    task: &Task,
    inputs: Address,
) -> impl Iterator<Item = Option<Range<usize>>> {
    let input = move |position: usize| {
        let Form::Struct(_, fields) = tables.form(task.inputs) else {
            unreachable!("the inputs are a tuple")
        };
        let at = inputs.slot(fields[position]);
        (tables.active_form(fields[position].repr, at), at)
    };
    task.claims.iter().map(move |claim| match *claim {
        Claim::Row { array, index } => match (input(array), input(index)) {
            ((Form::Numpy(_), array), (Form::Int, index)) => {
                crate::numpy::row_memory(array.get(), index.get())
            }
            _ => None,
        },
        Claim::Object(position) => {
            let object = Some(input(position).1.get::<Address>()).filter(|object| !object.is_null())?;
            let layout = tables.layout(object.layout());
            match layout.kind {
                LayoutKind::List { stride, .. } => {
                    let (start, length) = (object.list().item(0, stride).0, object.list().length.get());
                    Some(start..start + length * stride as usize)
                }
                LayoutKind::Instance { .. } => {
                    Some(object.0 + size_of::<Head>()..object.0 + layout.size as usize)
                }
                _ => None,
            }
        }
    })
}

/// The end of each run of claimed memory and the number of its window, by its start.
#[derive(Default)]
pub(super) struct Reserved(BTreeMap<usize, (usize, u64)>);

impl Reserved {
    /// Says whether the memory was free.
    pub(super) fn add(&mut self, range: Range<usize>, window: u64) -> bool {
        match self.0.range_mut(..range.end).next_back() {
            _ if range.is_empty() => {}
            Some((_, (end, _))) if *end > range.start => return false,
            Some((_, (end, owner))) if (*end, *owner) == (range.start, window) => *end = range.end,
            _ => _ = self.0.insert(range.start, (range.end, window)),
        }
        true
    }

    pub(super) fn free(&mut self, window: u64) {
        self.0.retain(|_, (_, owner)| *owner != window);
    }
}

/// Fresh pages would cost more than the copying.
static SPARE: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());

/// What one worker's tasks have found in their claims.
#[derive(Default)]
pub(super) struct Undo {
    bytes: Vec<u8>,
    records: Vec<(Entry, Range<usize>)>,
}

impl Undo {
    /// Says whether there was room.
    pub(super) fn save(&mut self, entry: Entry, range: Range<usize>) -> bool {
        if self.bytes.capacity() == 0 {
            self.bytes = lock(&SPARE).pop().unwrap_or_default();
        }
        let start = self.bytes.len();
        if start + range.len() > MOST_SAVED || self.bytes.try_reserve(range.len()).is_err() {
            return false;
        }
        if !range.is_empty() {
            // SAFETY: the window keeps the object alive, and only this worker has its memory.
            self.bytes.extend(unsafe {
                std::slice::from_raw_parts(Address(range.start).pointer::<u8>(), range.len())
            });
            self.records.push((entry, range));
        }
        true
    }

    /// The window must be closed.
    pub(super) fn apply(mut self) {
        let mut saved = Address::of(self.bytes.as_ptr());
        for (entry, range) in self.records {
            if entry.outcome() != Outcome::Collected {
                Address(range.start).copy_from(saved, range.len());
            }
            saved = saved.plus(range.len());
        }
        if (1..=LARGEST_SPARE).contains(&self.bytes.capacity()) {
            self.bytes.clear();
            lock(&SPARE).push(self.bytes);
        }
    }
}
