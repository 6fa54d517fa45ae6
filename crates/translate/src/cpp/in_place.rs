//! Adds OpenMP directives to the text of the sources.

use frazil_diagnostic::Source;
use frazil_emit::Clauses;
use rustc_hash::FxHashMap;

use super::Reader;
use super::model::Entry;
use super::syntax::Text;
use super::tree::Node;
use crate::in_place::Site;

impl Reader<'_> {
    /// A counting loop, in whose scope the reader is.
    pub(super) fn site(&self, node: Node) -> Site {
        let mut variables = FxHashMap::default();
        for (name, entry) in self.frame.scopes.iter().chain([&self.globals]).flatten() {
            let (value, name) = match entry {
                Entry::Variable(value) => (value, value.ty.is_number().then(|| name.to_string())),
                Entry::Address(value) => (value, None),
                _ => continue,
            };
            // A reference is a second name, which a clause would not reach.
            variables.entry(value.py.text.clone()).and_modify(|known| *known = None).or_insert(name);
        }
        Site { file: 0, offset: node.start_byte(), variables }
    }
}

/// The sources, but for the headers that one of them includes.
pub fn with_directives(sources: &[Source], text: &Text, loops: &[(&Site, Clauses)]) -> String {
    let mut output = String::new();
    for source in sources.iter().filter(|source| !is_included(source, sources)) {
        let places = loops.iter().map(|(site, clauses)| (text.locate(site.offset), clauses));
        let mut own: Vec<_> = places.filter(|((owner, _), _)| std::ptr::eq(*owner, source)).collect();
        own.sort_by_key(|((_, offset), _)| *offset);
        let mut copied = 0;
        for ((_, offset), clauses) in own {
            let line = source.text[..offset].rsplit('\n').next().unwrap_or("");
            let margin = &line[..line.len() - line.trim_start().len()];
            let before = &source.text[copied..offset];
            output +=
                &if margin == line { before.into() } else { format!("{}\n{margin}", before.trim_end()) };
            output += &format!("#pragma omp parallel for{clauses}\n{margin}");
            copied = offset;
        }
        output += &source.text[copied..];
    }
    output
}

fn is_included(header: &Source, sources: &[Source]) -> bool {
    let name = header.path.rsplit('/').next();
    sources.iter().flat_map(|source| source.text.lines()).any(|line| {
        line.trim_start().starts_with("#include")
            && line.split(['"', '<', '>']).nth(1).is_some_and(|path| path.rsplit('/').next() == name)
    })
}
