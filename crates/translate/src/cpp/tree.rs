//! tree-sitter's tree, copied into one array.
//!
//! tree-sitter finds a node's kind, fields and parent by searching, and the reader asks for them many times.

use std::ops::Range;
use std::sync::LazyLock;

use tree_sitter::Language;

/// The grammar's names, by their numbers.
struct Vocabulary {
    kinds: Vec<&'static str>,
    fields: Vec<&'static str>,
}

static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| {
    let language = Language::from(tree_sitter_cpp::LANGUAGE);
    let kinds = (0..language.node_kind_count() as u16).map(|id| language.node_kind_for_id(id));
    let fields = (0..=language.field_count() as u16).map(|id| language.field_name_for_id(id));
    Vocabulary {
        kinds: kinds.map(Option::unwrap_or_default).collect(),
        fields: fields.map(Option::unwrap_or_default).collect(),
    }
});

/// Each node comes before its children.
pub struct Tree(Vec<Entry>);

struct Entry {
    kind: &'static str,
    /// What the node is to its parent, or nothing.
    field: &'static str,
    bytes: Range<usize>,
    parent: Option<u32>,
    /// The first node that is not within this one.
    end: u32,
    is_named: bool,
    is_missing: bool,
}

impl Tree {
    /// Fails with the place of a node that is more than `deepest` levels down.
    pub fn copy_of(tree: &tree_sitter::Tree, deepest: usize) -> Result<Self, Range<usize>> {
        let Vocabulary { kinds, fields } = &*VOCABULARY;
        let mut entries = Vec::with_capacity(tree.root_node().descendant_count());
        let (mut cursor, mut open) = (tree.walk(), Vec::new());
        loop {
            let (node, index) = (cursor.node(), entries.len() as u32);
            if open.len() > deepest {
                return Err(node.byte_range());
            }
            entries.push(Entry {
                kind: kinds.get(usize::from(node.kind_id())).copied().unwrap_or(ERROR),
                field: cursor.field_id().map_or("", |id| fields[usize::from(id.get())]),
                bytes: node.byte_range(),
                parent: open.last().copied(),
                end: index + 1,
                is_named: node.is_named(),
                is_missing: node.is_missing(),
            });
            if cursor.goto_first_child() {
                open.push(index);
                continue;
            }
            while !cursor.goto_next_sibling() {
                let Some(parent) = open.pop() else { return Ok(Self(entries)) };
                entries[parent as usize].end = entries.len() as u32;
                cursor.goto_parent();
            }
        }
    }

    pub fn root(&self) -> Node<'_> {
        Node { tree: &self.0, index: 0 }
    }
}

/// The kind of text that the grammar does not match.
pub const ERROR: &str = "ERROR";

#[derive(Clone, Copy)]
pub struct Node<'t> {
    tree: &'t [Entry],
    index: u32,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl<'t> Node<'t> {
    fn entry(self) -> &'t Entry {
        &self.tree[self.index as usize]
    }

    fn at(self, index: u32) -> Self {
        Self { index, ..self }
    }

    pub fn kind(self) -> &'static str {
        self.entry().kind
    }

    /// Whether the parser made it up, to mend an error.
    pub fn is_missing(self) -> bool {
        self.entry().is_missing
    }

    pub fn byte_range(self) -> Range<usize> {
        self.entry().bytes.clone()
    }

    pub fn start_byte(self) -> usize {
        self.entry().bytes.start
    }

    pub fn end_byte(self) -> usize {
        self.entry().bytes.end
    }

    pub fn parent(self) -> Option<Self> {
        Some(self.at(self.entry().parent?))
    }

    /// The node itself, and all that is within it.
    pub fn subtree(self) -> impl Iterator<Item = Self> {
        (self.index..self.entry().end).map(move |index| self.at(index))
    }

    /// The children from the one at `start` on.
    fn children_from(self, start: u32) -> impl Iterator<Item = Self> {
        let child = move |index| (index < self.entry().end).then(|| self.at(index));
        std::iter::successors(child(start), move |previous| child(previous.entry().end))
    }

    /// With punctuation and keywords.
    pub fn all_children(self) -> impl Iterator<Item = Self> {
        self.children_from(self.index + 1)
    }

    pub fn named_children(self) -> impl Iterator<Item = Self> {
        self.all_children().filter(|child| child.entry().is_named)
    }

    pub fn later_named_siblings(self) -> impl Iterator<Item = Self> {
        let siblings = self.parent().into_iter().flat_map(move |it| it.children_from(self.entry().end));
        siblings.filter(|sibling| sibling.entry().is_named)
    }

    pub fn children_by_field_name(self, name: &str) -> impl Iterator<Item = Self> {
        self.all_children().filter(move |child| child.entry().field == name)
    }

    pub fn child_by_field_name(self, name: &str) -> Option<Self> {
        self.children_by_field_name(name).next()
    }
}
