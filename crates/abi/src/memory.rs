//! How native values lie in memory. The runtime's `heap.h` gives the fixed parts of heap objects.

use frazil_flow::Name;
use serde::{Deserialize, Serialize};

use crate::{Buffer, CodeId, Inert, StructKind, SymbolId, index_type};

index_type!(
    #[derive(Serialize, Deserialize)]
    ReprId
);
index_type!(
    /// What a heap object's header holds. Layout 0 is never used: it marks free memory.
    #[derive(Serialize, Deserialize)]
    LayoutId
);

/// Where a record's fields start: after the header, and for an instance after its presence bits too.
pub const RECORD_FIELDS: u32 = 8;
pub const INSTANCE_FIELDS: u32 = 16;
/// Where a dict's or a set's entry has its key: after the hash.
pub const ENTRY_KEY: u32 = 8;

/// The representation of one type. Nothing is aligned to more than 8 bytes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Repr {
    pub size: u32,
    pub form: Form,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Form {
    /// No value fits. It takes no space.
    Never,
    /// It takes no space.
    Unit(Unit),
    /// One byte.
    Bool,
    Int,
    /// An integer of magnitude below 2^53, held as a double. Only an arm of `Tagged` has this form.
    IntAsFloat,
    /// 128 bits.
    Wide,
    /// An `i64`, then a counted block of limbs that is null when the value fits the `i64`.
    Big,
    Float,
    /// Two words: the characters of a short string, or a counted object and the length.
    Str,
    /// These are owned references to CPython objects.
    Bytes,
    Buffer(Buffer),
    Inert(Inert),
    Object,
    Numpy(crate::NumpyType),
    Struct(StructKind, Vec<Slot>),
    /// A counted pointer to a heap object with one of these layouts, or null for `None`.
    Pointer {
        layouts: Vec<LayoutId>,
        nullable: bool,
    },
    /// The payload is at offset 0. The 64-bit word at `tag_offset` is the index of its arm.
    Tagged {
        tag_offset: u32,
        arms: Vec<ReprId>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unit {
    None,
    /// An unbound variable, an empty cell or a missing place.
    Absent,
    /// What `Op::Next` gives at the end.
    Exhausted,
    Symbol(SymbolId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Slot {
    pub offset: u32,
    pub repr: ReprId,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Layout {
    /// Of the object itself, header included: a multiple of 8.
    pub size: u32,
    pub kind: LayoutKind,
    /// Whether native code may change an existing object of this layout.
    pub written: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum LayoutKind {
    Free,
    /// Items lie `stride` bytes apart.
    List {
        class: Option<SymbolId>,
        item: ReprId,
        stride: u32,
    },
    /// A tuple of any length, laid out as a list.
    Tuple {
        item: ReprId,
        stride: u32,
    },
    /// Laid out as a list, then its `maxlen` or -1, then a count of its changes.
    Deque {
        item: ReprId,
        stride: u32,
    },
    Dict {
        /// With the slot of its `default_factory`, which is `None` for a class that has none.
        class: Option<(SymbolId, Slot)>,
        key: Slot,
        value: Slot,
        stride: u32,
    },
    Set {
        is_frozen: bool,
        key: Slot,
        stride: u32,
    },
    /// Bit `i` of the presence word says that `fields[i]` is set. Attributes that the region does not
    /// touch stay in the original. An object that has one of the `absent` attributes does not fit.
    Instance {
        class: SymbolId,
        fields: Vec<Field>,
        absent: Vec<Name>,
        /// Native code copies such objects, so one with any other attribute does not fit.
        is_whole: bool,
    },
    Cell(Slot),
    Closure {
        code: CodeId,
        cells: Vec<Slot>,
        defaults: Vec<Slot>,
        keyword_defaults: Vec<(Name, Slot)>,
        annotations: Vec<(Name, Slot)>,
        /// Some of those in its `__dict__`.
        attributes: Vec<(Name, Slot)>,
    },
    /// The state is a `StructKind::Suspended`, `None` once finished, or absent while it runs.
    Generator {
        code: CodeId,
        state: Slot,
    },
    /// Gives identity to a by-value iterator.
    Iterator(Slot),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Field {
    pub name: Name,
    pub slot: Slot,
    /// Native code reads it without looking at its bit, so an object that lacks it does not fit.
    pub required: bool,
    pub written: bool,
}
