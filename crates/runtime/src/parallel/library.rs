//! A copy of a region's library for each worker. That gives each its own context and places, with no thread-local
//! variable to slow the code down.

use std::path::Path;
use std::sync::{Mutex, OnceLock};

use rustc_hash::FxHashMap;

use super::scratch::Zone;
use super::worker;
use crate::lock::lock;
use crate::memory::Address;
use crate::memory_file::with_memory_file;
use crate::region::Exports;
use crate::tables::Tables;

pub(crate) struct Libraries {
    /// The file may be gone by the time that a worker wants it.
    image: Vec<u8>,
    pub(super) original: Exports,
    tables: OnceLock<&'static Tables>,
    /// By worker. One that cannot be loaded leaves that worker out.
    copies: Mutex<FxHashMap<usize, Option<Exports>>>,
}

// SAFETY: a worker reads only the manifest and the addresses of constants, which never change, and only it uses
// its copy.
unsafe impl Sync for Libraries {}

impl Libraries {
    pub(crate) fn new(path: &Path, original: Exports) -> std::io::Result<Self> {
        Ok(Self { image: std::fs::read(path)?, original, tables: OnceLock::new(), copies: Mutex::default() })
    }

    pub(super) fn describe(&self, tables: &'static Tables) {
        self.tables.get_or_init(|| tables);
    }

    pub(super) fn tables(&self) -> &'static Tables {
        self.tables.get().expect("its jobs have been made")
    }

    pub(super) fn copy_for(&self, worker: usize, zone: &Zone) -> Option<Exports> {
        let mut copies = lock(&self.copies);
        *copies.entry(worker).or_insert_with(|| self.load(zone))
    }

    fn load(&self, zone: &Zone) -> Option<Exports> {
        let (copy, tables) = (with_memory_file(&self.image, Exports::load).ok()?, self.tables());
        copy.install(tables, worker::CALLBACKS);
        copy.context.power_margin.set(self.original.context.power_margin.get());
        copy.context.zone.set([zone.start, zone.mask()]);
        copy.context.free_counted.set(Some(worker::free_counted));
        // A task may call a function that has a task of its own.
        (0..tables.manifest.tasks.len()).for_each(|task| copy.resting_laps(task).set(i64::MAX));
        Some(copy)
    }
}

impl Exports {
    pub(crate) fn resting_laps(&self, task: usize) -> Address {
        self.rests.plus(8 * task)
    }
}
