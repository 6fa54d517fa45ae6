//! Retaining and releasing values of each type.

use frazil_abi::Width;
use frazil_ir::{Atom, Type};

use crate::emit;
use crate::unit::Unit;

/// Which threads may run some code. The program's own may count any object, and so needs no test.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Threads {
    Any,
    Main,
}

impl Threads {
    /// What ends the names of its helpers.
    fn suffix(self) -> &'static str {
        if self == Self::Main { "_on_main" } else { "" }
    }
}

impl Unit<'_> {
    /// A statement, or nothing for a type that is not counted.
    pub fn retain(&mut self, value: &str, ty: &Type) -> String {
        self.retain_on(Threads::Any, value, ty)
    }

    pub fn retain_on(&mut self, threads: Threads, value: &str, ty: &Type) -> String {
        if ty.is_counted() { format!("{}({value});", self.retain_helper(threads, ty)) } else { String::new() }
    }

    /// An expression for the same value, with a reference of its own.
    pub fn retained(&mut self, value: &str, ty: &Type) -> String {
        if ty.is_counted() {
            format!("{}({value})", self.retain_helper(Threads::Any, ty))
        } else {
            value.into()
        }
    }

    pub fn release(&mut self, value: &str, ty: &Type, depth: &str) -> String {
        self.release_on(Threads::Any, value, ty, depth)
    }

    pub fn release_on(&mut self, threads: Threads, value: &str, ty: &Type, depth: &str) -> String {
        if ty.is_counted() {
            format!("{}({value}, {depth});", self.release_helper(threads, ty))
        } else {
            String::new()
        }
    }

    /// Exits are many and rare, so the C compiler is not given a copy of the release for each.
    pub fn release_at_exit(&mut self, value: &str, ty: &Type) -> String {
        let (name, release) = (self.c_type(ty), self.release("v", ty, "0"));
        if self.declared.insert(format!("abandon_{name}")) {
            emit!(self.helpers, "FZ_COLD void abandon_{name}({name} v) {{ {release} }}");
        }
        format!("abandon_{name}({value});")
    }

    /// The function says whether retaining a value could do anything.
    pub fn has_count_helper(&mut self, ty: &Type) -> String {
        let name = self.c_type(ty);
        self.helper(format!("has_count_{name}"), "bool", &format!("{name} v"), |unit| {
            let body = unit.for_each_arm("v", ty, |unit, value, arm| match arm.atoms().last() {
                _ if !arm.is_counted() => String::new(),
                Some(Atom::Str) => format!("return fz_str_is_long({value});"),
                Some(Atom::Struct(_, fields)) => (fields.iter().enumerate())
                    .map(|(index, field)| {
                        format!("if ({}({value}.m{index})) return true; ", unit.has_count_helper(field))
                    })
                    .collect(),
                _ => "return true;".into(),
            });
            body + " return false;"
        })
    }

    pub fn retain_helper(&mut self, threads: Threads, ty: &Type) -> String {
        let (name, suffix) = (self.c_type(ty), threads.suffix());
        self.helper(format!("retain_{name}{suffix}"), &name, &format!("{name} v"), |unit| {
            let body = unit.for_each_arm("v", ty, |unit, value, arm| match arm.atoms().last() {
                _ if !arm.is_counted() => String::new(),
                Some(Atom::Heap(_)) => format!("{}{value}->count++;", unit.if_counted(threads, value, arm)),
                Some(Atom::Int(Width::Unbounded)) => format!("fz_big_retain({value});"),
                Some(Atom::Str) => format!("fz_str_retain{suffix}({value});"),
                Some(Atom::Struct(_, fields)) => fields
                    .iter()
                    .enumerate()
                    .map(|(index, field)| unit.retain_on(threads, &format!("{value}.m{index}"), field))
                    .collect(),
                _ => format!("fz_incref({value});"),
            });
            body + " return v;"
        })
    }

    pub fn release_helper(&mut self, threads: Threads, ty: &Type) -> String {
        let (name, suffix) = (self.c_type(ty), threads.suffix());
        self.helper(format!("release_{name}{suffix}"), "void", &format!("{name} v, int depth"), |unit| {
            unit.for_each_arm("v", ty, |unit, value, arm| match arm.atoms().last() {
                _ if !arm.is_counted() => String::new(),
                Some(Atom::Heap(heap)) => {
                    let destroy = if arm.heaps().count() == 1 {
                        format!("destroy_h{}", unit.layout(*heap).0)
                    } else {
                        "fz_destroy".into()
                    };
                    format!(
                        "{}if (!--{value}->count) {destroy}({value}, depth);",
                        unit.if_counted(threads, value, arm)
                    )
                }
                Some(Atom::Int(Width::Unbounded)) => format!("fz_big_release({value});"),
                Some(Atom::Str) => format!("fz_str_release{suffix}({value});"),
                Some(Atom::Struct(_, fields)) => fields
                    .iter()
                    .enumerate()
                    .map(|(index, field)| {
                        unit.release_on(threads, &format!("{value}.m{index}"), field, "depth")
                    })
                    .collect(),
                Some(Atom::Array(_)) => format!("fz_release_array({value});"),
                Some(Atom::Object) => format!("fz_release_object({value});"),
                _ => format!("fz_decref({value});"),
            })
        })
    }

    /// A worker leaves alone the counts of objects that other threads may use.
    fn if_counted(&self, threads: Threads, pointer: &str, ty: &Type) -> String {
        let may_be_shared =
            threads == Threads::Any && ty.heaps().any(|heap| self.program.tasks.shared.contains(&heap));
        match (ty.has(&Atom::None), may_be_shared) {
            (false, false) => String::new(),
            (true, false) => format!("if ({pointer}) "),
            (false, true) => format!("if (fz_is_ours({pointer})) "),
            (true, true) => format!("if ({pointer} && fz_is_ours({pointer})) "),
        }
    }
}
