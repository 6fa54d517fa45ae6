//! The kinds of native heap object in a region, and what they hold.

use frazil_abi::{CodeId, SymbolId, index_type};
use frazil_flow::Name;

use crate::Type;

index_type!(
    /// A class, or a set of allocation sites whose objects meet in some variable.
    HeapId
);

/// Sites of one kind are merged when they meet; different kinds make a union.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum HeapKind {
    List(Option<SymbolId>),
    /// A tuple whose length is not part of its type.
    Tuple,
    Deque,
    Dict(Option<SymbolId>),
    Set,
    FrozenSet,
    Instance(SymbolId),
    Cell,
    /// The fields are the cells, the defaults, the keyword defaults, the annotations and the attributes.
    Closure {
        code: CodeId,
        cells: usize,
        defaults: usize,
        keyword_defaults: Vec<Name>,
        annotations: Vec<Name>,
        attributes: Vec<Name>,
    },
    Generator(CodeId),
    Iterator,
}

#[derive(Clone, Debug)]
pub struct HeapType {
    pub kind: HeapKind,
    /// A container has one field for its items or keys, a dict a second for its values, and one with a
    /// class a third for its `default_factory`.
    pub fields: Vec<Field>,
    /// An instance has no attributes but its fields.
    pub is_whole: bool,
}

/// The field that holds a container's items or keys, a cell's value or an iterator's state.
pub const CONTENTS: usize = 0;
pub const DICT_VALUES: usize = 1;
pub const DICT_FACTORY: usize = 2;

#[derive(Clone, Debug)]
pub struct Field {
    /// Instances name their fields; the others' are named by position.
    pub name: Name,
    pub ty: Type,
    /// An object from CPython may lack it.
    pub may_be_missing: bool,
    /// Every object that can be read through an alias has it.
    pub required: bool,
    /// Orders the fields as constructors first set them, which is the order of `__dict__`.
    pub rank: u32,
}

impl Field {
    pub fn new(name: Name) -> Self {
        Self { name, ty: Type::never(), may_be_missing: false, required: false, rank: u32::MAX }
    }

    pub fn positional_name(index: usize) -> Name {
        index.to_string().into()
    }
}

impl HeapType {
    pub fn new(kind: HeapKind) -> Self {
        let count = match &kind {
            HeapKind::Instance(_) => 0,
            HeapKind::Dict(class) => 2 + usize::from(class.is_some()),
            HeapKind::Closure { cells, defaults, keyword_defaults, annotations, attributes, .. } => {
                cells + defaults + keyword_defaults.len() + annotations.len() + attributes.len()
            }
            _ => 1,
        };
        let fields = (0..count).map(|index| Field::new(Field::positional_name(index))).collect();
        Self { kind, fields, is_whole: false }
    }

    pub fn field_index(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|field| *field.name == *name)
    }

    pub fn field(&self, name: &str) -> &Field {
        &self.fields[self.field_index(name).expect("inference adds every field that the code uses")]
    }

    pub fn contents(&self) -> &Type {
        &self.fields[CONTENTS].ty
    }

    pub fn is_instance(&self) -> bool {
        matches!(self.kind, HeapKind::Instance(_))
    }

    pub fn is_sequence(&self) -> bool {
        matches!(self.kind, HeapKind::List(_) | HeapKind::Tuple | HeapKind::Deque)
    }

    pub fn is_table(&self) -> bool {
        matches!(self.kind, HeapKind::Dict(_) | HeapKind::Set | HeapKind::FrozenSet)
    }
}
