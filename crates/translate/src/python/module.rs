//! Puts the output together, with the imports and the helpers that its code names.

use frazil_diagnostic::Source;
use rustc_hash::FxHashSet;

use super::layout::Page;
use super::{Stmt, quoted};

/// Each import with the word that calls for it. An empty word separates groups.
const IMPORTS: [(&str, &str); 22] = [
    ("class", "from __future__ import annotations"),
    ("", ""),
    ("bisect.", "import bisect"),
    ("cmath.", "import cmath"),
    ("copy.", "import copy"),
    ("dataclasses.", "import dataclasses"),
    ("functools.", "import functools"),
    ("math.", "import math"),
    ("os.", "import os"),
    ("random.", "import random"),
    ("re.", "import re"),
    ("sys.", "import sys"),
    ("tempfile.", "import tempfile"),
    ("time.", "import time"),
    ("Callable", "from collections.abc import Callable"),
    ("Iterator", "from collections.abc import Iterator"),
    ("Annotated", "from typing import Annotated"),
    ("Any", "from typing import Any"),
    ("", ""),
    ("frazil.", "import frazil"),
    ("np.", "import numpy as np"),
    ("NDArray", "from numpy.typing import NDArray"),
];

const ARITHMETIC: &str = include_str!("arithmetic.py");

pub struct Module<'a> {
    pub sources: &'a [Source],
    pub body: Vec<Stmt>,
    /// Python files whose definitions, which all start with `_`, are copied in where they are needed.
    pub helpers: &'a [&'static str],
    /// The statement that runs the program.
    pub main: Option<String>,
}

impl Module<'_> {
    pub fn text(&self) -> String {
        let mut page = Page::default();
        page.block(&self.body, 0);
        let main = self.main.as_ref().map(|call| format!("if __name__ == \"__main__\":\n    {call}"));
        page.code.extend(main.as_deref());

        let files = [ARITHMETIC].into_iter().chain(self.helpers.iter().copied());
        let library: Vec<_> = files.flat_map(definitions).collect();
        let needed = needed_by(&page.code, &library);
        // Helpers go last, out of the reader's way, unless they may run on import.
        let defined: FxHashSet<_> = page
            .code
            .lines()
            .filter_map(|line| words(line.strip_prefix("def ").or(line.strip_prefix("class "))?).next())
            .collect();
        let mut run_on_import = page.module_code.lines().filter(|line| line.contains(" = ")).flat_map(words);
        let early = match run_on_import.any(|word| defined.contains(word)) {
            true => needed.clone(),
            false => needed_by(&page.module_code, &library),
        };
        let helpers = |is_early| needed.iter().copied().filter(move |text| early.contains(text) == is_early);

        let imports = imports(needed.iter().copied().chain([&*page.code]));
        let top = format!("\"\"\"Translated from {} by frazil.\"\"\"\n\n{imports}", quoted(&self.origin()));
        let parts = [top.trim_end()].into_iter().chain(helpers.clone()(true)).chain([page.text.trim_end()]);
        let parts = parts.chain(helpers(false)).chain(main.as_deref()).filter(|part| !part.is_empty());
        parts.collect::<Vec<_>>().join("\n\n\n") + "\n"
    }

    fn origin(&self) -> String {
        let names: Vec<_> = self.sources.iter().filter_map(|source| source.path.rsplit('/').next()).collect();
        match names.len() {
            0..=4 => names.join(", "),
            count => format!("{} and {} other files", names[0], count - 1),
        }
    }
}

/// The name and the text of each definition in a file of helpers.
fn definitions(file: &str) -> impl Iterator<Item = (&str, &str)> {
    // The first part is the file's docstring and imports.
    let parts = file.trim_end().split("\n\n\n").skip(1);
    parts.filter_map(|text| Some((words(text).find(|word| word.starts_with('_'))?, text)))
}

/// The helpers that the code uses, directly or not, in the library's order.
fn needed_by<'a>(code: &'a str, library: &[(&str, &'a str)]) -> Vec<&'a str> {
    let mut is_needed = vec![false; library.len()];
    let mut pending = vec![code];
    while let Some(text) = pending.pop() {
        for word in words(text).filter(|word| word.starts_with('_')) {
            if let Some(index) = library.iter().position(|(name, _)| *name == word)
                && !std::mem::replace(&mut is_needed[index], true)
            {
                pending.push(library[index].1);
            }
        }
    }
    library.iter().zip(is_needed).filter(|(_, is_needed)| *is_needed).map(|((_, text), _)| *text).collect()
}

fn imports<'a>(code: impl Iterator<Item = &'a str> + Clone) -> String {
    let is_used = |word: &str| {
        code.clone().any(|text| {
            text.match_indices(word).any(|(at, _)| {
                let goes_on = text[at + word.len()..].starts_with(is_in_word);
                !text[..at].ends_with(|c| is_in_word(c) || c == '.') && goes_on == word.ends_with('.')
            })
        })
    };
    let groups = IMPORTS.split(|(word, _)| word.is_empty()).map(|group| {
        let mut text = String::new();
        for (_, line) in group.iter().filter(|(word, _)| is_used(word)) {
            match line.split_once(" import ") {
                Some((from, name)) if text.contains(from) => text.extend([", ", name]),
                _ => text.extend([if text.is_empty() { "" } else { "\n" }, line]),
            }
        }
        text
    });
    groups.filter(|group| !group.is_empty()).collect::<Vec<_>>().join("\n\n")
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The names and numbers in a text.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character| !is_in_word(character)).filter(|word| !word.is_empty())
}
