//! What the user has asked of threads: how many, and for which loops.

use std::sync::OnceLock;

use frazil_runtime::ThreadSettings;
use frazil_tree::{Directives, Tree};

use crate::diagnostics::tell;
use crate::settings::{environment, options, variable};

/// Counting the program's own. The first call decides it.
pub fn limit() -> usize {
    static LIMIT: OnceLock<usize> = OnceLock::new();
    *LIMIT.get_or_init(|| {
        let asked = options().threads.map(|threads| threads as usize).or_else(|| count_in("FRAZIL_THREADS"));
        // The standard library's answer allows for the affinity mask and for the quota of a control group.
        let available = || std::thread::available_parallelism().map_or(1, usize::from);
        let threads = asked.or_else(|| count_in("OMP_NUM_THREADS")).unwrap_or_else(available);
        // An executable takes no `--eager`, and its tests must not depend on the machine's load either.
        let is_insistent = options().eager || (options().is_built && environment().testing);
        frazil_runtime::use_threads(ThreadSettings { threads, is_insistent });
        threads
    })
}

/// OpenMP's variable may be a list, whose first number is for the outermost loops.
fn count_in(name: &str) -> Option<usize> {
    let text = variable(name)?;
    text.to_str()?.split(',').next()?.trim().parse().ok().filter(|count| *count > 0)
}

pub fn warn_of_mistaken_directives(path: &str, text: &str) {
    let Some(Ok(tree)) = Directives::may_be_in(text).then(|| Tree::parse(text)) else { return };
    for (line, mistake) in Directives::of(&tree).mistakes {
        tell(format_args!("warning: {path}:{line}: this directive is ignored: {mistake}"));
    }
}
