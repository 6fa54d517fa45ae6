//! Lays out each heap type, and writes the code that frees it.

use std::collections::BTreeMap;

use frazil_abi::{
    ENTRY_KEY, Field, INSTANCE_FIELDS, Layout, LayoutKind, RECORD_FIELDS, Slot, Symbol, SymbolId,
};
use frazil_flow::Name;
use frazil_ir::{Atom, DICT_FACTORY, DICT_VALUES, HeapId, HeapKind, HeapType, Inst, Op, Program, Type};

use crate::counting::Threads;
use crate::emit;
use crate::reprs::{size_of, slot_size};
use crate::unit::Unit;

/// The sizes of `fz_list`, `fz_deque`, `fz_dict` and `fz_set`, which the generated C asserts.
const LIST_SIZE: u32 = 32;
const DEQUE_SIZE: u32 = 48;
const DICT_SIZE: u32 = 64;
const SET_SIZE: u32 = 48;

/// Where one field of a record lies.
#[derive(Clone)]
pub struct Position {
    pub name: Name,
    pub offset: u32,
    pub ty: Type,
    pub required: bool,
}

/// For each heap type, its fields in the order of their presence bits.
pub struct Records(Vec<Vec<Position>>);

impl Records {
    pub fn of(program: &Program) -> Self {
        let mut records = Self(program.heap.iter().map(positions).collect());
        let mut families: BTreeMap<SymbolId, Vec<usize>> = BTreeMap::new();
        for (index, heap) in program.heap.iter().enumerate() {
            if let HeapKind::Instance(class) = heap.kind {
                families.entry(oldest_ancestor(program, class)).or_default().push(index);
            }
        }
        families.values().for_each(|classes| records.align_family(classes));
        records
    }

    /// Gives an attribute one offset in all related classes, so that reading it needs no test of the class.
    fn align_family(&mut self, classes: &[usize]) {
        let mut users: BTreeMap<Name, Vec<(usize, usize)>> = BTreeMap::new();
        for &class in classes {
            for (index, field) in self.0[class].iter().enumerate() {
                users.entry(field.name.clone()).or_default().push((class, index));
            }
        }
        let mut users: Vec<_> = users.into_values().collect();
        users.sort_by_key(|users| std::cmp::Reverse(users.len()));
        let mut ends: BTreeMap<usize, u32> = classes.iter().map(|class| (*class, INSTANCE_FIELDS)).collect();
        for users in users {
            let offset = users.iter().map(|(class, _)| ends[class]).max().unwrap_or(INSTANCE_FIELDS);
            for (class, index) in users {
                let field = &mut self.0[class][index];
                field.offset = offset;
                ends.insert(class, offset + slot_size(&field.ty));
            }
        }
    }

    pub fn fields(&self, heap: HeapId) -> &[Position] {
        &self.0[heap.index()]
    }

    /// A field's presence bit and position.
    pub fn find(&self, heap: HeapId, name: &str) -> (usize, &Position) {
        self.fields(heap)
            .iter()
            .enumerate()
            .find(|(_, field)| *field.name == *name)
            .expect("the code uses it, so it has a type")
    }

    pub fn size(&self, heap: HeapId, is_instance: bool) -> u32 {
        let ends = self.fields(heap).iter().map(|field| field.offset + slot_size(&field.ty));
        ends.max().unwrap_or(0).max(if is_instance { INSTANCE_FIELDS } else { RECORD_FIELDS })
    }
}

fn positions(heap: &HeapType) -> Vec<Position> {
    if heap.is_table() {
        let factory = heap.fields.get(DICT_FACTORY).into_iter();
        let place = |field: &frazil_ir::Field| Position {
            name: field.name.clone(),
            offset: DICT_SIZE,
            ty: field.ty.clone(),
            required: true,
        };
        return factory.map(place).collect();
    }
    let mut fields: Vec<_> =
        heap.fields.iter().filter(|field| !heap.is_instance() || !field.ty.is_never()).collect();
    fields.sort_by_key(|field| field.rank);
    let mut end = RECORD_FIELDS;
    let place = |field: &frazil_ir::Field| {
        let next = end + slot_size(&field.ty);
        let required = field.required || !heap.is_instance();
        Position {
            name: field.name.clone(),
            offset: std::mem::replace(&mut end, next),
            ty: field.ty.clone(),
            required,
        }
    };
    fields.into_iter().map(place).collect()
}

fn oldest_ancestor(program: &Program, class: SymbolId) -> SymbolId {
    let Symbol::Class(description) = &program.symbols[class.index()] else { return class };
    let is_class = |id: &&SymbolId| matches!(&program.symbols[id.index()], Symbol::Class(class) if &*class.qualname != "ABC");
    description.ancestors.iter().rfind(is_class).copied().unwrap_or(class)
}

impl Unit<'_> {
    /// Describing one heap type can bring in others, so this comes last.
    pub fn write_layouts(&mut self) -> Vec<Layout> {
        let mut layouts = vec![Layout { size: 0, kind: LayoutKind::Free, written: false }];
        let (mut destroyers, mut hash_cases) = (String::new(), String::new());
        while let Some(&heap) = self.heaps.get_index(layouts.len() - 1) {
            let (id, description) = (layouts.len(), self.program.heap(heap));
            let (size, kind, free) = match description.kind {
                _ if description.is_sequence() => self.sequence_layout(id, description),
                _ if description.is_table() => {
                    let key = self.c_type(description.contents());
                    hash_cases += &format!("case {id}: return table_hash_h{id}(*(const {key} *)key); ");
                    self.table_layout(id, heap)
                }
                _ => self.record_layout(heap, description),
            };
            let holds_objects =
                description.fields.iter().any(|field| field.ty.holds(&|atom| atom.heap().is_some()));
            emit!(self.prototypes, "static inline void destroy_h{id}(fz_head *, int);");
            emit!(self.helpers, "FZ_DESTROY(h{id}, {holds_objects}, {free})");
            destroyers += &format!(", destroy_h{id}");
            layouts.push(Layout { size, kind, written: self.is_written(heap, None) });
        }
        // A switch would be given a second copy of each.
        emit!(self.helpers, "static void (*const destroyers[])(fz_head *, int) = {{NULL{destroyers}}};");
        emit!(
            self.helpers,
            "static void fz_destroy(fz_head *object, int depth) {{ destroyers[object->layout](object, depth); }}"
        );
        emit!(
            self.helpers,
            "FZ_EXPORT int64_t fz_key_hash(uint32_t layout, const void *key) {{ switch (layout) {{ {hash_cases}}} return -1; }}"
        );
        emit!(
            self.types,
            "_Static_assert(sizeof(fz_list) == {LIST_SIZE} && sizeof(fz_deque) == {DEQUE_SIZE} && sizeof(fz_dict) == {DICT_SIZE} && sizeof(fz_set) == {SET_SIZE}, \"layouts\");"
        );
        layouts
    }

    fn is_written(&self, heap: HeapId, field: Option<&Name>) -> bool {
        let is_instance = self.program.heap(heap).is_instance();
        let writes = |inst: &Inst| match &inst.op {
            Op::StoreField(name) | Op::TakeField(name) => field.is_none_or(|field| field == name),
            Op::Primitive(primitive) => primitive.has_effect() && !is_instance,
            _ => false,
        };
        self.program.functions.iter().any(|function| {
            function.insts().any(|inst| writes(inst) && function.ty(inst.args[0]).has(&Atom::Heap(heap)))
        })
    }

    /// The name of a type that a container macro can count.
    fn element_type(&mut self, ty: &Type) -> String {
        self.retain_helper(Threads::Any, ty);
        self.release_helper(Threads::Any, ty);
        self.c_type(ty)
    }

    fn sequence_layout(&mut self, id: usize, heap: &HeapType) -> (u32, LayoutKind, String) {
        let (name, item, stride) =
            (self.element_type(heap.contents()), self.repr(heap.contents()), size_of(heap.contents()));
        if self.declared.insert(format!("item_{name}")) {
            emit!(self.types, "typedef struct {{ {name} value; }} item_{name};");
        }
        let (operations, size, kind) = match heap.kind {
            HeapKind::List(class) => ("FZ_LIST", LIST_SIZE, LayoutKind::List { class, item, stride }),
            HeapKind::Deque => ("FZ_DEQUE", DEQUE_SIZE, LayoutKind::Deque { item, stride }),
            _ => ("FZ_LIST", LIST_SIZE, LayoutKind::Tuple { item, stride }),
        };
        emit!(self.containers, "{operations}(h{id}, {id}, {name})");
        (size, kind, format!("list_delete_h{id}(object, depth, {size});"))
    }

    fn table_layout(&mut self, id: usize, table: HeapId) -> (u32, LayoutKind, String) {
        let heap = self.program.heap(table);
        let (keys, values) = (
            heap.contents(),
            heap.fields.get(DICT_VALUES).map_or_else(Type::never, |field| field.ty.clone()),
        );
        self.hash_helper(keys, matches!(heap.kind, HeapKind::Dict(_)));
        self.equal_helper(keys);
        let arguments = format!("h{id}, {id}, {}, {}", self.element_type(keys), self.element_type(&values));
        let key = Slot { offset: ENTRY_KEY, repr: self.repr(keys) };
        let value = Slot { offset: ENTRY_KEY + slot_size(keys), repr: self.repr(&values) };
        let stride = value.offset + slot_size(&values);
        let is_counted = keys.is_counted() || values.is_counted();
        let free = |size: u32| format!("table_delete_h{id}(object, depth, {is_counted}, {size});");
        let HeapKind::Dict(class) = heap.kind else {
            self.has_count_helper(keys);
            emit!(self.containers, "FZ_SET({arguments})");
            let is_frozen = heap.kind == HeapKind::FrozenSet;
            return (SET_SIZE, LayoutKind::Set { is_frozen, key, stride }, free(SET_SIZE));
        };
        let factory = self.records.fields(table).first().cloned();
        let size = DICT_SIZE + factory.as_ref().map_or(0, |factory| slot_size(&factory.ty));
        emit!(self.containers, "FZ_DICT({arguments}, {size})");
        let mut release = String::new();
        let class = class.zip(factory).map(|(class, factory)| {
            let held = self.field_at("object", &factory);
            release = self.release(&held, &factory.ty, "depth");
            (class, Slot { offset: factory.offset, repr: self.repr(&factory.ty) })
        });
        (size, LayoutKind::Dict { class, key, value, stride }, release + &free(size))
    }

    fn record_layout(&mut self, id: HeapId, heap: &HeapType) -> (u32, LayoutKind, String) {
        let (fields, size) = (self.records.fields(id).to_vec(), self.records.size(id, heap.is_instance()));
        let mut free = String::new();
        for (bit, field) in fields.iter().enumerate().filter(|(_, field)| field.ty.is_counted()) {
            let value = self.field_at("object", field);
            if heap.is_instance() {
                free += &format!("if (((fz_instance *)object)->present >> {bit} & 1) ");
            }
            free += &self.release(&value, &field.ty, "depth");
        }
        free += &format!(" fz_delete(object, {size});");
        let slots: Vec<Slot> =
            fields.iter().map(|field| Slot { offset: field.offset, repr: self.repr(&field.ty) }).collect();
        let kind = match &heap.kind {
            HeapKind::Instance(class) => {
                let describe = |(field, slot): (&Position, Slot)| Field {
                    name: field.name.clone(),
                    slot,
                    required: field.required,
                    written: self.is_written(id, Some(&field.name)),
                };
                let absent =
                    heap.fields.iter().filter(|field| field.ty.is_never()).map(|field| field.name.clone());
                LayoutKind::Instance {
                    class: *class,
                    fields: fields.iter().zip(slots).map(describe).collect(),
                    absent: absent.collect(),
                    is_whole: heap.is_whole,
                }
            }
            HeapKind::Closure { code, cells, defaults, keyword_defaults, annotations, attributes } => {
                let mut slots = slots.into_iter();
                LayoutKind::Closure {
                    code: *code,
                    cells: slots.by_ref().take(*cells).collect(),
                    defaults: slots.by_ref().take(*defaults).collect(),
                    keyword_defaults: keyword_defaults.iter().cloned().zip(slots.by_ref()).collect(),
                    annotations: annotations.iter().cloned().zip(slots.by_ref()).collect(),
                    attributes: attributes.iter().cloned().zip(slots).collect(),
                }
            }
            HeapKind::Generator(code) => LayoutKind::Generator { code: *code, state: slots[0] },
            HeapKind::Cell => LayoutKind::Cell(slots[0]),
            _ => LayoutKind::Iterator(slots[0]),
        };
        (size, kind, free)
    }
}
