//! Python names that hide neither each other nor anything that the output relies on.

use rustc_hash::FxHashSet;

const RESERVED: &str = "False None True and as assert async await break class continue def del elif else except \
    finally for from global if import in is lambda nonlocal not or pass raise return try while with yield \
    abs bool chr complex dict float int len list max min object ord print range reversed self set sorted str \
    super tuple copy dataclasses functools bisect cmath random round input math np os re sys tempfile time frazil open next iter all any enumerate isinstance slice vars format getattr Annotated Any Callable NDArray _";

#[derive(Clone, Default)]
pub struct Names {
    taken: FxHashSet<String>,
}

impl Names {
    pub fn reserve(&mut self, name: &str) {
        self.taken.insert(name.to_owned());
    }

    /// `wanted`, or the nearest name that is free.
    pub fn fresh(&mut self, wanted: &str) -> String {
        // A leading underscore marks the output's own helpers.
        let mut name = match wanted.strip_prefix('_') {
            Some(rest) => format!("u_{rest}"),
            None => wanted.replace('$', "_"),
        };
        if RESERVED.split(' ').any(|word| word == name) {
            name.push('_');
        }
        let stem = name.trim_end_matches('_').to_owned();
        let mut number = 1;
        while !self.taken.insert(name.clone()) {
            number += 1;
            name = format!("{stem}_{number}");
        }
        name
    }
}
