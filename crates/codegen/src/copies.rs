//! The functions behind `copy.copy` of an instance, and `copy.deepcopy`.

use frazil_abi::Symbol;
use frazil_ir::{Atom, DICT_VALUES, HeapId, HeapKind, Type};

use crate::reprs::arms;
use crate::unit::Unit;

impl Unit<'_> {
    pub fn instance_copier(&mut self, class: HeapId) -> String {
        let name = format!("copy_h{}", self.layout(class).0);
        self.helper(name, "fz_head *", "fz_head *object", |unit| {
            let retains = unit.for_each_field(class, |unit, field, ty| unit.retain(field, ty));
            format!(
                "fz_head *copy = fz_copy_bytes(object, {}); {retains}return copy;",
                unit.records.size(class, true)
            )
        })
    }

    /// The function gives an owned value, which is not to be used if the memo says that the copy has failed.
    pub fn deep_copier(&mut self, ty: &Type) -> String {
        let name = self.c_type(ty);
        self.helper(format!("deep_copy_{name}"), &name, &format!("{name} v, fz_memo *memo"), |unit| {
            let retain = unit.retain("v", ty);
            retain + &unit.replace_by_copies("v", ty) + "return v;"
        })
    }

    /// Statements that put a copy in the place of each object in an owned value.
    fn replace_by_copies(&mut self, value: &str, ty: &Type) -> String {
        if self.has_words(ty) {
            // The payload is no lvalue.
            let part = format!("part_of_{}", self.c_type(ty));
            return self.for_each_arm(value, ty, |unit, payload, arm| {
                let (name, replace) = (unit.c_type(arm), unit.replace_by_copies(&part, arm));
                let index = arms(ty).iter().position(|other| other == arm).expect("it is an arm");
                let whole = unit.tagged(ty, index, &part);
                if replace.is_empty() {
                    replace
                } else {
                    format!("{name} {part} = {payload}; {replace}{value} = {whole};")
                }
            });
        }
        self.for_each_arm(value, ty, |unit, value, arm| match arm.atoms().last() {
            Some(Atom::Struct(_, fields)) => {
                let fields = fields.iter().enumerate();
                fields.map(|(index, field)| unit.replace_by_copies(&format!("{value}.m{index}"), field)).collect()
            }
            Some(Atom::Heap(_)) => {
                let heaps: Vec<HeapId> = arm.heaps().filter(|heap| unit.is_copied(*heap)).collect();
                let case = |heap| {
                    let (layout, copier) = (unit.layout(heap).0, unit.object_copier(heap));
                    format!("if ({value} && {value}->layout == {layout}) {value} = fz_exchange_for_copy({value}, {copier}, memo); ")
                };
                heaps.into_iter().map(case).collect()
            }
            _ => String::new(),
        })
    }

    fn is_copied(&self, heap: HeapId) -> bool {
        match self.program.heap(heap).kind {
            HeapKind::Instance(class) => {
                !matches!(&self.program.symbols[class.index()], Symbol::Class(class) if class.is_enum)
            }
            HeapKind::Closure { .. } => false,
            _ => true,
        }
    }

    /// The function makes a shallow copy, enters it in the memo, and then replaces what it holds.
    fn object_copier(&mut self, heap: HeapId) -> String {
        let (h, description) = (format!("h{}", self.layout(heap).0), self.program.heap(heap));
        self.helper(format!("deep_copy_{h}"), "fz_head *", "fz_head *object, fz_memo *memo", |unit| {
            let each = |replace: String| match replace.is_empty() {
                true => replace,
                false => format!("for (int64_t i = 0; i < length; i++) {{ {replace}}} "),
            };
            let (make, replace) = match description.kind {
                HeapKind::Instance(_) => (
                    format!("fz_head *copy = {}(object);", unit.instance_copier(heap)),
                    unit.for_each_field(heap, Self::replace_by_copies),
                ),
                HeapKind::Dict(_) => {
                    let value = format!("((entry_{h} *)((fz_dict *)copy)->entries)[i].value");
                    let factories = unit.records.fields(heap).to_vec();
                    let factory = |field| {
                        let [old, new] = ["object", "copy"].map(|dict| unit.field_at(dict, field));
                        format!("{new} = {};", unit.retained(&old, &field.ty))
                    };
                    let factory: String = factories.iter().map(factory).collect();
                    (
                        format!("FZ_COPY_DICT({h}) {factory}"),
                        each(unit.replace_by_copies(&value, &description.fields[DICT_VALUES].ty)),
                    )
                }
                HeapKind::Set | HeapKind::FrozenSet => (format!("FZ_REBUILD_SET({h})"), String::new()),
                _ => {
                    let empty = match description.kind {
                        HeapKind::Deque => format!("deque_new_{h}(((fz_deque *)object)->bound)"),
                        _ => format!("list_new_{h}(length)"),
                    };
                    let item = format!("list_items_{h}(copy)[i].value");
                    (
                        format!("FZ_COPY_LIST({h}, {empty})"),
                        each(unit.replace_by_copies(&item, description.contents())),
                    )
                }
            };
            format!("{make} fz_remember_copy(memo, object, copy); {replace}return copy;")
        })
    }

    /// Runs the code on each field of `copy` that is set.
    fn for_each_field(&mut self, class: HeapId, code: impl Fn(&mut Self, &str, &Type) -> String) -> String {
        let mut text = String::new();
        for (bit, field) in self.records.fields(class).to_vec().iter().enumerate() {
            let place = self.field_at("copy", field);
            let statements = code(self, &place, &field.ty);
            if !statements.is_empty() {
                text += &format!("if (((fz_instance *)copy)->present >> {bit} & 1) {{ {statements}}} ");
            }
        }
        text
    }
}
