//! C expressions that test a union, take it apart and convert between types.

use frazil_abi::Width;
use frazil_ir::{Atom, HeapKind, INT, Type};

use crate::reprs::{arms, is_tagged, size_of};
use crate::unit::Unit;

impl Unit<'_> {
    pub fn zero(&mut self, ty: &Type) -> String {
        format!("({}){{}}", self.c_type(ty)).replace("{}", if is_aggregate(ty) { "{}" } else { "0" })
    }

    /// The payload of a value that is known to be in this arm.
    pub fn payload(&mut self, value: &str, ty: &Type, index: usize) -> String {
        let arm = &arms(ty)[index];
        match () {
            () if !is_tagged(ty) => value.into(),
            () if size_of(arm) == 0 => self.zero(arm),
            () if self.is_real_arm(ty, arm) && arm.is(&INT) => format!("(int64_t){}", self.real(value, ty)),
            () if self.is_real_arm(ty, arm) => self.real(value, ty),
            () if self.has_words(ty) => self.read_words(value, arm),
            () => format!("{value}.as.a{index}"),
        }
    }

    fn real(&self, value: &str, ty: &Type) -> String {
        if self.has_words(ty) {
            format!("fz_real_of_word({value}.as.w0)")
        } else {
            format!("{value}.as.real")
        }
    }

    /// A tagged value in the arm that has this index.
    pub fn tagged(&mut self, ty: &Type, index: usize, payload: &str) -> String {
        let member = match &arms(ty)[index] {
            arm if size_of(arm) == 0 => String::new(),
            arm if self.has_words(ty) => {
                let held = if self.is_real_arm(ty, arm) { &Atom::Float.into() } else { arm };
                return self.write_words(ty, index, payload, held);
            }
            arm if self.is_real_arm(ty, arm) => format!(".as.real = {payload}, "),
            _ => format!(".as.a{index} = {payload}, "),
        };
        format!("({}){{{member}.tag = {index}}}", self.c_type(ty))
    }

    /// C statements that run `body` on the payload of whichever arm the value is in. An arm for which
    /// it gives nothing does nothing.
    pub fn for_each_arm(
        &mut self,
        value: &str,
        ty: &Type,
        mut body: impl FnMut(&mut Self, &str, &Type) -> String,
    ) -> String {
        let mut cases = String::new();
        for (index, arm) in arms(ty).iter().enumerate() {
            let payload = self.payload(value, ty, index);
            match body(self, &payload, arm) {
                code if code.is_empty() => {}
                code if is_tagged(ty) => cases += &format!("if ({value}.tag == {index}) {{ {code} }} "),
                code => cases += &code,
            }
        }
        cases
    }

    /// Whether a value is one of the `accepted` atoms of its type.
    pub fn test(&mut self, value: &str, ty: &Type, accepted: &Type) -> String {
        let rejected = ty.filter(|atom| !accepted.has(atom));
        if rejected.is_never() || rejected == *ty {
            return rejected.is_never().to_string();
        }
        if rejected.atoms().len() < accepted.atoms().len() || (rejected.is(&Atom::None) && ty.is_pointer()) {
            return format!("!{}", self.test(value, ty, &rejected));
        }
        let mut alternatives = Vec::new();
        for (index, arm) in arms(ty).iter().enumerate() {
            let (wanted, payload) = (arm.filter(|atom| accepted.has(atom)), self.payload(value, ty, index));
            let mut conditions: Vec<String> =
                is_tagged(ty).then(|| format!("{value}.tag == {index}")).into_iter().collect();
            if wanted != *arm && !wanted.is_never() {
                let layouts: Vec<String> = wanted
                    .heaps()
                    .map(|heap| format!("{payload}->layout == {}", self.layout(heap).0))
                    .collect();
                let layouts = if layouts.is_empty() { "false".into() } else { layouts.join(" || ") };
                conditions.push(match (arm.has(&Atom::None), wanted.has(&Atom::None)) {
                    (_, true) => format!("(!{payload} || {layouts})"),
                    (true, false) => format!("({payload} && ({layouts}))"),
                    (false, false) => format!("({layouts})"),
                });
            }
            if !wanted.is_never() {
                alternatives.push(conditions.join(" && "));
            }
        }
        format!("({})", alternatives.join(" || "))
    }

    /// Widens or narrows. The result shares the operand's references, unless `widening_copies`.
    pub fn convert(&mut self, value: &str, from: &Type, to: &Type) -> String {
        if from == to || (from.is_pointer() && to.is_pointer()) {
            return value.into();
        }
        if size_of(to) == 0 {
            return self.zero(to);
        }
        let is_widening = !to.all(|atom| from.has(atom));
        let copies = is_widening && from.widening_copies(to);
        if !is_tagged(from) && !from.is_pointer() && from.fields().is_empty() {
            return self.convert_arm(value, from, to, copies);
        }
        let (source, target) = (self.c_type(from), self.c_type(to));
        let name = self.helper(format!("{target}_from_{source}"), &target, &format!("{source} v"), |unit| {
            let mut body = String::new();
            if from.is_pointer() && from.has(&Atom::None) && to.has(&Atom::None) {
                body += &format!("if (!v) return {}; ", unit.convert_arm("", &Atom::None.into(), to, false));
            }
            let keeps_real = unit.holds_int_as_float(from) && unit.holds_int_as_float(to);
            body += &unit.for_each_arm("v", from, |unit, payload, arm| {
                let arm = if is_widening { arm.clone() } else { arm.filter(|atom| to.has(atom)) };
                let payload = if keeps_real && arm.is(&INT) { &unit.real("v", from) } else { payload };
                if arm.is_never() {
                    String::new()
                } else {
                    format!("return {};", unit.convert_arm(payload, &arm, to, copies))
                }
            });
            body + " __builtin_unreachable();"
        });
        format!("{name}({value})")
    }

    /// Converts a value of one arm. With `copies` the result holds references of its own.
    fn convert_arm(&mut self, value: &str, arm: &Type, to: &Type, copies: bool) -> String {
        let atom = arm.atoms().last().expect("an arm has atoms");
        let (payload, target) = match (atom, to.counterpart(atom)) {
            (Atom::Struct(_, fields), Some(target @ Atom::Struct(_, wider))) => {
                let parts: Vec<String> = (0..fields.len())
                    .map(|index| {
                        self.convert_part(&format!("{value}.m{index}"), &fields[index], &wider[index], copies)
                    })
                    .collect();
                (format!("({}){{{}}}", self.c_type(&target.clone().into()), parts.join(", ")), target.clone())
            }
            (Atom::Struct(_, fields), _) => self.tuple_to_heap(value, fields, to),
            (Atom::Int(Width::Bits64), Some(target @ Atom::Int(Width::Unbounded))) => {
                (format!("fz_big_from_int({value})"), target.clone())
            }
            (Atom::Int(Width::Bits128), Some(target @ Atom::Int(Width::Unbounded))) => {
                (format!("fz_big_from_wide({value})"), target.clone())
            }
            (_, target) => (
                if copies { self.retained(value, arm) } else { value.into() },
                target.unwrap_or(atom).clone(),
            ),
        };
        if !is_tagged(to) {
            return if target == Atom::None && to.is_pointer() { "(fz_head *)NULL".into() } else { payload };
        }
        let index = arms(to).iter().position(|arm| arm.has(&target)).expect("the target has the atom");
        self.tagged(to, index, &payload)
    }

    fn convert_part(&mut self, value: &str, from: &Type, to: &Type, copies: bool) -> String {
        let converted = self.convert(value, from, to);
        if copies && !from.widening_copies(to) { self.retained(&converted, to) } else { converted }
    }

    fn tuple_home(&self, ty: &Type) -> frazil_ir::HeapId {
        ty.heaps()
            .find(|heap| self.program.heap(*heap).kind == HeapKind::Tuple)
            .expect("a tuple widens to a tuple")
    }

    fn tuple_to_heap(&mut self, value: &str, fields: &[Type], to: &Type) -> (String, Atom) {
        let heap = self.tuple_home(to);
        let (layout, item) = (self.layout(heap).0, self.program.heap(heap).contents());
        let mut text = format!("({{ fz_head *tuple = list_new_h{layout}({}); ", fields.len());
        for (index, field) in fields.iter().enumerate() {
            text += &format!(
                "list_push_h{layout}(tuple, {}); ",
                self.convert_part(&format!("{value}.m{index}"), field, item, true)
            );
        }
        (text + "tuple; })", Atom::Heap(heap))
    }

    /// Whether every integer that widening would turn into a double is small enough for that.
    pub fn can_widen(&mut self, value: &str, from: &Type, to: &Type) -> String {
        let (source, target) = (self.c_type(from), self.c_type(to));
        let name = self.helper(format!("{target}_holds_{source}"), "bool", &format!("{source} v"), |unit| {
            let checks = unit.for_each_arm("v", from, |unit, payload, arm| match arm.single() {
                Some(&INT) if unit.holds_int_as_float(to) && !unit.holds_int_as_float(from) => {
                    format!("return fz_is_exact_as_real({payload});")
                }
                Some(atom @ Atom::Struct(_, fields)) => {
                    let checks = fields.iter().enumerate().map(|(index, field)| {
                        let wider = match to.counterpart(atom) {
                            Some(Atom::Struct(_, wider)) => &wider[index],
                            _ => unit.program.heap(unit.tuple_home(to)).contents(),
                        };
                        format!(
                            "if (!{}) return false; ",
                            unit.can_widen(&format!("{payload}.m{index}"), field, wider)
                        )
                    });
                    checks.collect()
                }
                _ => String::new(),
            });
            checks + " return true;"
        });
        format!("{name}({value})")
    }
}

fn is_aggregate(ty: &Type) -> bool {
    is_tagged(ty)
        || size_of(ty) == 0
        || matches!(ty.single(), Some(Atom::Struct(..) | Atom::Int(Width::Unbounded) | Atom::Str))
}
