//! Totals for the whole process, and the file that `--stats` writes.

use std::cell::RefCell;
use std::path::Path;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use crate::diagnostics;
use crate::gil::GilLocal;

#[derive(Clone, Copy)]
pub struct Stats {
    pub native: Duration,
    pub boundary: Duration,
    pub callouts: Duration,
    pub callout_count: u64,
    /// When a hook first ran, which is after the imports of most programs.
    pub first_hook: Option<Duration>,
    pub analysis: Duration,
    /// The part of `analysis` that gave nothing worth running.
    pub fruitless_analysis: Duration,
    pub c_compiler: Duration,
    /// All the time for which the engine's own work held the program up.
    pub working: Duration,
    pub regions_compiled: u64,
    pub regions_entered: u64,
    pub entries: u64,
    pub misfits: u64,
    pub exits: u64,
    pub hand_backs: u64,
    pub parallel_loops: u64,
    /// The time of all the tasks of parallel loops, and of those that other threads did.
    pub shareable: Duration,
    pub spared: Duration,
}

static STARTED: OnceLock<Instant> = OnceLock::new();
static STATS: GilLocal<RefCell<Stats>> = GilLocal::new(RefCell::new(Stats {
    native: Duration::ZERO,
    boundary: Duration::ZERO,
    callouts: Duration::ZERO,
    callout_count: 0,
    first_hook: None,
    analysis: Duration::ZERO,
    fruitless_analysis: Duration::ZERO,
    c_compiler: Duration::ZERO,
    working: Duration::ZERO,
    regions_compiled: 0,
    regions_entered: 0,
    entries: 0,
    misfits: 0,
    exits: 0,
    hand_backs: 0,
    parallel_loops: 0,
    shareable: Duration::ZERO,
    spared: Duration::ZERO,
}));

pub fn start() {
    STARTED.get_or_init(Instant::now);
}

pub fn elapsed() -> Duration {
    STARTED.get().map_or(Duration::ZERO, Instant::elapsed)
}

pub fn current() -> Stats {
    *STATS.borrow()
}

pub fn update(change: impl FnOnce(&mut Stats)) {
    change(&mut STATS.borrow_mut());
}

#[pyo3::pyfunction]
pub fn stats_as_json() -> String {
    let stats = current();
    let json = serde_json::json!({
        "total_seconds": elapsed().as_secs_f64(),
        "start_up_seconds": (stats.first_hook.unwrap_or_default() + frazil_sources::set_up_time()).as_secs_f64(),
        "native_seconds": stats.native.as_secs_f64(),
        "boundary_seconds": stats.boundary.as_secs_f64(),
        "callout_seconds": stats.callouts.as_secs_f64(),
        "compile_seconds": (stats.analysis + stats.c_compiler).as_secs_f64(),
        "analysis_seconds": stats.analysis.as_secs_f64(),
        "regions_compiled": stats.regions_compiled,
        "regions_entered": stats.regions_entered,
        "regions_handed_back": stats.hand_backs,
        "entries": stats.entries,
        "callouts": stats.callout_count,
        "misfits": stats.misfits,
        "exits": stats.exits,
        "parallel_loops": stats.parallel_loops,
        "parallel_seconds": stats.shareable.as_secs_f64(),
        "spared_seconds": stats.spared.as_secs_f64(),
        "parallel_expressions": frazil_runtime::helped_chores(),
        "thread_limit": crate::threads::limit(),
    });
    format!("{json:#}\n")
}

pub fn write(path: &Path) {
    if let Err(error) = std::fs::write(path, stats_as_json()) {
        diagnostics::tell(format_args!("cannot write {}: {error}", path.display()));
    }
}
