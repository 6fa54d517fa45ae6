//! Python names that hide neither each other nor anything that the output relies on.

use std::rc::Rc;
use std::sync::LazyLock;

use rustc_hash::FxHashSet;

const RESERVED: &str = "False None True and as assert async await break class continue def del elif else except \
    finally for from global if import in is lambda nonlocal not or pass raise return try while with yield \
    abs bool chr complex dict float int len list max min object ord print range reversed self set sorted str \
    super tuple copy dataclasses functools bisect cmath random round input math np os re sys tempfile time frazil open next iter all any enumerate isinstance slice vars format getattr Annotated Any Callable NDArray _";

static RESERVED_WORDS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| RESERVED.split(' ').collect());

#[derive(Clone, Default)]
pub struct Names {
    taken: Rc<FxHashSet<String>>,
    /// Those of the scope around, as they were when this one began.
    outer: Rc<FxHashSet<String>>,
}

impl Names {
    /// The names of a function at the top level, which start as these.
    pub fn for_function(&self) -> Self {
        Self { taken: Rc::default(), outer: self.taken.clone() }
    }

    /// Whether the name was free.
    fn take(&mut self, name: &str) -> bool {
        !self.outer.contains(name) && Rc::make_mut(&mut self.taken).insert(name.to_owned())
    }

    pub fn reserve(&mut self, name: &str) {
        self.take(name);
    }

    /// `wanted`, or the nearest name that is free.
    pub fn fresh(&mut self, wanted: &str) -> String {
        // A leading underscore marks the output's own helpers.
        let mut name = match wanted.strip_prefix('_') {
            Some(rest) => format!("u_{rest}"),
            None => wanted.replace('$', "_"),
        };
        if RESERVED_WORDS.contains(&*name) {
            name.push('_');
        }
        let stem = name.trim_end_matches('_').to_owned();
        let mut number = 1;
        while !self.take(&name) {
            number += 1;
            name = format!("{stem}_{number}");
        }
        name
    }
}
