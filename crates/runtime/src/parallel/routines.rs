//! What a loop and its scout call, as `tasks.h` declares it.

use std::time::Instant;

use super::adopt::Adoption;
use super::job::{Found, State};
use crate::boundary::Session;
use crate::callbacks::session;
use crate::memory::Address;

pub(crate) extern "C" fn begin_lap(task: u32, depth: i64) -> State {
    let session = session();
    let state = session.jobs.list[task as usize].begin_lap(depth, &mut session.jobs.closed);
    session.release_closed_windows();
    state
}

pub(crate) extern "C" fn look_further(task: u32) -> bool {
    session().jobs.list[task as usize].look_further()
}

pub(crate) extern "C" fn foresee(task: u32, inputs: Address) {
    let session = session();
    let job = &mut session.jobs.list[task as usize];
    if let Some(copy) = job.foresee(inputs) {
        session.tables.each_reference(job.shape.task.inputs, copy, &mut crate::memory::Reference::retain);
    }
}

pub(crate) extern "C" fn publish(task: u32) {
    session().jobs.list[task as usize].publish();
}

pub(crate) extern "C" fn collect(task: u32, inputs: Address, results: Address) -> bool {
    session().collect(task as usize, inputs, results).is_some()
}

pub(crate) extern "C" fn end_replay(task: u32) {
    let job = &mut session().jobs.list[task as usize];
    job.replay_began.take().into_iter().for_each(|began| job.ledger.add_cost(began.elapsed()));
}

pub(crate) extern "C" fn are_disjoint(a: Address, b: Address) -> bool {
    session().tables.are_disjoint(a, b)
}

pub(crate) extern "C" fn leave_loop(task: u32) {
    session().stop_job(task as usize);
}

impl Session {
    /// Must come before anything that could change what a task reads.
    pub(crate) fn call_workers_off(&mut self) {
        self.jobs.list.iter_mut().for_each(|job| job.stop(&mut self.jobs.closed));
        self.release_closed_windows();
    }

    /// Must come before Python code runs, which can change arrays but only the originals of other objects.
    pub(crate) fn call_array_workers_off(&mut self) {
        let jobs = self
            .jobs
            .list
            .iter_mut()
            .filter(|job| job.shape.task.reads_arrays || !job.shape.task.claims.is_empty());
        jobs.for_each(|job| job.stop(&mut self.jobs.closed));
        self.release_closed_windows();
    }

    fn stop_job(&mut self, task: usize) {
        self.jobs.list[task].stop(&mut self.jobs.closed);
        self.release_closed_windows();
    }

    fn release_closed_windows(&mut self) {
        while let Some(window) = self.jobs.closed.pop() {
            if self.tables.holds(window.shape.task.inputs).anything() {
                (0..window.len())
                    .for_each(|index| self.release(window.shape.task.inputs, window.entry(index).inputs()));
            }
        }
    }

    fn collect(&mut self, task: usize, inputs: Address, results: Address) -> Option<()> {
        let (tables, breaker) = (self.tables, self.breaker);
        let job = &mut self.jobs.list[task];
        let shape = job.shape;
        let entry = match job
            .find(|guess| tables.are_same(shape.task.inputs, guess, inputs, &shape.task.twins), breaker)
        {
            Found::Results(entry) => entry,
            Found::Nothing if !shape.task.claims.is_empty() => {
                // The loop is about to write where a worker may have written.
                self.stop_job(task);
                return None;
            }
            Found::OwnTask | Found::Nothing => return None,
        };
        let stored = || {
            shape
                .stores
                .iter()
                .map(|store| (store, entry.stored(store)))
                .filter(|(_, (is_set, _))| is_set.get())
        };

        let mut adoption = Adoption::new(tables, &mut self.heap);
        if shape.task.lends_logs {
            job.keep_lender();
            adoption.add_beside_logs(shape.task.results, entry.results());
        } else {
            adoption.add(shape.task.results, entry.results());
        }
        stored().for_each(|(store, (_, value))| adoption.add(store.place.repr, value));
        let began = (adoption.has_more() || shape.task.lends_logs).then(Instant::now);
        adoption.finish();
        match began {
            Some(began) if !shape.task.has_logs => job.ledger.add_cost(began.elapsed()),
            _ => job.replay_began = began,
        }

        results.copy_from(entry.results(), tables.size_of(shape.task.results));
        for (store, (_, value)) in stored() {
            let place = self.exports.places.slot(store.place);
            self.release(store.place.repr, place);
            place.copy_from(value, store.size);
        }
        Some(())
    }
}
