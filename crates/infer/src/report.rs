//! Describes a finished inference in the user's terms.

use frazil_abi::{Assignment, Attribute, CompiledFunction, ORIGINAL, Report, Symbol};
use frazil_ir::{Atom, FunctionId, HeapKind};

use crate::inference::{Entry, Inference, Template};

impl Inference<'_> {
    pub fn report(&self, used: &[FunctionId]) -> Report {
        let mut report = Report {
            attributes: self.attributes(),
            results: self.simple_results.clone(),
            ..Report::default()
        };
        for template in used.iter().map(|id| &self.templates[id.index()]) {
            let Some(specialized) = &template.specialized else { continue };
            let signature = self.signature(template);
            let assignments = specialized.assignments.iter().filter(|_| self.is_users(template.code));
            let assignments = assignments.map(|(point, name, ty)| Assignment {
                point: *point,
                name: name.clone(),
                type_name: self.type_name(&self.lattice.resolve(ty)),
            });
            report.functions.push(CompiledFunction {
                code: template.code,
                signature,
                reached: specialized.reached.clone(),
                assignments: assignments.collect(),
            });
            report.remarks.extend(specialized.remarks.iter().cloned());
        }
        report.remarks.sort_by_key(|remark| (remark.code, remark.point));
        report.remarks.dedup_by_key(|remark| (remark.code, remark.point, remark.kind));
        report
    }

    fn signature(&self, template: &Template) -> String {
        let flow = self.world.function(template.code);
        let name_of = |ty| self.type_name(&self.lattice.resolve(ty));
        let registers: Vec<_> = match &template.entry {
            Entry::Resume(_) => {
                return format!("yields {}", name_of(&template.result.without(&Atom::Exhausted)));
            }
            Entry::Root { inputs, .. } => inputs.iter().map(|register| flow.register(*register)).collect(),
            Entry::Call => flow.registers.iter().take(template.params.len() - flow.free.len()).collect(),
        };
        let variables = registers.iter().zip(&template.params);
        let params: Vec<String> = variables
            .filter(|(register, _)| register.kind != frazil_flow::RegisterKind::Temporary)
            .map(|(register, ty)| format!("{}: {}", register.name, self.type_name(&self.lattice.resolve(ty))))
            .collect();
        match template.entry {
            Entry::Root { loop_index: Some(_), .. } => format!("({})", params.join(", ")),
            _ => format!(
                "({}) -> {}",
                params.join(", "),
                self.type_name(&self.lattice.resolve(&template.result))
            ),
        }
    }

    fn attributes(&self) -> Vec<Attribute> {
        let mut attributes = Vec::new();
        for heap in &self.lattice.heap {
            let HeapKind::Instance(class) = heap.kind else { continue };
            let Symbol::Class(class) = self.symbol(class) else { continue };
            for field in heap.fields.iter().filter(|field| !field.ty.is_never() && &*field.name != ORIGINAL) {
                let ty = self.lattice.resolve(&field.ty);
                attributes.push(Attribute {
                    class: class.qualname.clone(),
                    name: field.name.clone(),
                    type_name: self.type_name(&ty),
                    frozen: ty.single().is_some() || ty.is_pointer(),
                });
            }
        }
        attributes
    }
}
