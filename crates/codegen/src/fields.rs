//! Making records, and reading and writing their fields.

use frazil_ir::{HeapId, Type};

use crate::emit;
use crate::layouts::Position;
use crate::unit::Unit;

impl Unit<'_> {
    /// An lvalue. Each name and representation gets a struct of its own, which tells the C compiler that
    /// a store to one attribute leaves the others alone.
    pub fn field_at(&mut self, object: &str, field: &Position) -> String {
        let ty = if field.ty.is_pointer() { "fz_head *".into() } else { self.c_type(&field.ty) };
        let identifier = |text: &str| text.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let wrapper = format!("field_{}_{}", identifier(&field.name), identifier(&ty));
        if self.declared.insert(wrapper.clone()) {
            emit!(self.types, "typedef struct {{ {ty} value; }} {wrapper};");
        }
        format!("(({wrapper} *)((char *){object} + {}))->value", field.offset)
    }

    /// Runs the code for whichever class the object has. Classes whose code is the same share it.
    fn by_class(
        &mut self,
        object: &str,
        ty: &Type,
        mut code: impl FnMut(&mut Self, HeapId) -> String,
    ) -> Vec<(String, String)> {
        let mut groups: Vec<(Vec<HeapId>, String)> = Vec::new();
        for heap in ty.heaps() {
            let text = code(self, heap);
            match groups.iter_mut().find(|(_, other)| *other == text) {
                Some((heaps, _)) => heaps.push(heap),
                None => groups.push((vec![heap], text)),
            }
        }
        let condition = |unit: &mut Self, heaps: Vec<HeapId>| {
            unit.test(object, ty, &heaps.into_iter().map(frazil_ir::Atom::Heap).collect())
        };
        groups.into_iter().map(|(heaps, text)| (condition(self, heaps), text)).collect()
    }

    fn expression_by_class(
        &mut self,
        object: &str,
        ty: &Type,
        code: impl FnMut(&mut Self, HeapId) -> String,
    ) -> String {
        let groups = self.by_class(object, ty, code).into_iter().rev();
        groups.fold(String::new(), |rest, (condition, text)| {
            if rest.is_empty() { text } else { format!("({condition} ? {text} : {rest})") }
        })
    }

    pub fn load_field(&mut self, object: &str, ty: &Type, name: &str) -> String {
        self.expression_by_class(object, ty, |unit, heap| {
            unit.field_at(object, &unit.records.find(heap, name).1.clone())
        })
    }

    pub fn has_field(&mut self, object: &str, ty: &Type, name: &str) -> String {
        self.expression_by_class(object, ty, |unit, heap| {
            format!("(((fz_instance *){object})->present >> {} & 1)", unit.records.find(heap, name).0)
        })
    }

    /// Takes over the value's reference. `is_first` says that the field is not set yet.
    pub fn store_field(
        &mut self,
        object: &str,
        ty: &Type,
        name: &str,
        value: &str,
        value_type: &Type,
        is_first: bool,
    ) -> String {
        let groups = self.by_class(object, ty, |unit, heap| {
            let (bit, field) = unit.records.find(heap, name);
            let (field, present) = (field.clone(), format!("((fz_instance *){object})->present"));
            let place = unit.field_at(object, &field);
            let is_instance = unit.program.heap(heap).is_instance();
            let add = if is_instance {
                format!("fz_add_field({object}, &{present}, {bit});")
            } else {
                String::new()
            };
            // Classes that share a store may hold different pointers, and one way to release them serves all.
            let held = if ty.heaps().count() > 1 && field.ty.is_pointer() {
                unit.any_pointer(ty, name)
            } else {
                value_type.clone()
            };
            let replace = match unit.release("old", &held, "0") {
                release if release.is_empty() => format!("{place} = {value};"),
                release => format!("{} old = {place}; {place} = {value}; {release}", unit.c_type(&held)),
            };
            match () {
                () if is_first => format!("{place} = {value}; {add}"),
                () if field.required => replace,
                () => {
                    format!("if ({present} >> {bit} & 1) {{ {replace} }} else {{ {place} = {value}; {add} }}")
                }
            }
        });
        let last = groups.len() - 1;
        let clause = |(index, (condition, text))| {
            if index == last {
                format!("{{ {text} }}")
            } else {
                format!("if ({condition}) {{ {text} }} else ")
            }
        };
        groups.into_iter().enumerate().map(clause).collect()
    }

    fn any_pointer(&self, classes: &Type, name: &str) -> Type {
        classes.heaps().flat_map(|heap| self.records.find(heap, name).1.ty.atoms().to_vec()).collect()
    }

    pub fn new_record(&mut self, variable: &str, heap: HeapId) -> String {
        let is_instance = self.program.heap(heap).is_instance();
        let clear =
            if is_instance { format!(" ((fz_instance *){variable})->present = 0;") } else { String::new() };
        format!(
            "{variable} = fz_new({}, {});{clear}",
            self.records.size(heap, is_instance),
            self.layout(heap).0
        )
    }
}
