//! The instruction sets that code can be built for.

use pyo3::prelude::*;

use crate::settings;

/// Each set's name for `-march`, and whether this machine has it. The most basic comes first.
#[pyfunction]
pub fn instruction_sets() -> Vec<(&'static str, bool)> {
    let limit = settings::variable("FRAZIL_CPU");
    let mut has_the_rest = true;
    let sets = additions().into_iter().map(|(name, has_additions)| {
        let is_present = has_the_rest && has_additions;
        has_the_rest = is_present && limit.as_ref().is_none_or(|limit| limit != name);
        (name, is_present)
    });
    sets.collect()
}

/// Each set, and whether this machine has what it adds to the one before.
#[cfg(target_arch = "x86_64")]
fn additions() -> Vec<(&'static str, bool)> {
    macro_rules! has {
        ($($feature:tt)*) => { $(std::arch::is_x86_feature_detected!($feature))&&* };
    }
    vec![
        ("x86-64", true),
        ("x86-64-v2", has!("cmpxchg16b" "popcnt" "sse3" "sse4.1" "sse4.2" "ssse3")),
        ("x86-64-v3", has!("avx" "avx2" "bmi1" "bmi2" "f16c" "fma" "lzcnt" "movbe" "xsave")),
        ("x86-64-v4", has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl")),
    ]
}

#[cfg(not(target_arch = "x86_64"))]
fn additions() -> Vec<(&'static str, bool)> {
    vec![("armv8-a", true)]
}
