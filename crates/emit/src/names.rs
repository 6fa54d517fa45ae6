//! Gives everything a name that the target accepts, and that hides nothing.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::tree::*;
use crate::types::Type;

/// What a target asks of names.
pub struct Rules {
    pub reserved: &'static str,
    /// Taken only outside functions.
    pub reserved_globally: &'static str,
    /// Fortran ignores case, and has no methods here.
    pub is_fortran: bool,
}

pub struct Names {
    pub variables: Vec<String>,
    pub functions: Vec<String>,
    pub classes: Vec<String>,
    pub fields: Vec<Vec<String>>,
    rules: &'static Rules,
    reserved: FxHashSet<&'static str>,
    global: FxHashSet<String>,
}

impl Names {
    pub fn new(program: &Program, rules: &'static Rules) -> Self {
        let mut names = Self {
            variables: vec![String::new(); program.variables.len()],
            functions: vec![String::new(); program.functions.len()],
            classes: Vec::new(),
            fields: Vec::new(),
            rules,
            reserved: rules.reserved.split_whitespace().collect(),
            global: rules.reserved_globally.split_whitespace().map(String::from).collect(),
        };
        let mut functions = program.definitions();
        functions.sort_by_key(|&id| program.functions[id].is_support);
        let mut members = vec![FxHashSet::default(); program.classes.len()];
        for (class, members) in program.classes.iter().zip(&mut members) {
            let name = names.add_global(&class.name);
            names.classes.push(name);
            names
                .fields
                .push(class.fields.iter().map(|field| names.unique(&field.name, members, false)).collect());
        }
        for (id, variable) in program.variables.iter().enumerate() {
            if matches!(variable.role, Role::Global | Role::Constant)
                && (variable.is_read || variable.assignments > 0)
            {
                names.variables[id] = names.add_global(&variable.name);
            }
        }
        for &id in &functions {
            let function = &program.functions[id];
            let bare = if function.name.starts_with("__") {
                function.name.trim_matches('_')
            } else {
                &function.name
            };
            names.functions[id] = match function.kind {
                Kind::Method(class) if rules.is_fortran => {
                    names.add_global(&format!("{}_{bare}", names.classes[class].to_lowercase()))
                }
                Kind::Constructor(class, _) if rules.is_fortran => {
                    names.add_global(&format!("new_{}", names.classes[class].to_lowercase()))
                }
                Kind::Method(class) => names.unique(bare, &mut members[class], true),
                Kind::Constructor(class, _) => names.classes[class].clone(),
                Kind::Plain => names.add_global(bare),
            };
        }
        program.order.iter().for_each(|&id| names.name_locals(program, id));
        names
    }

    pub fn add_global(&mut self, wanted: &str) -> String {
        let mut global = std::mem::take(&mut self.global);
        let name = self.unique(wanted, &mut global, false);
        self.global = global;
        name
    }

    /// A global name that no local variable hides.
    pub fn add_unhidden(&mut self, wanted: &str) -> String {
        let is_hidden = self.variables.iter().any(|name| name.eq_ignore_ascii_case(wanted));
        self.add_global(&if is_hidden { format!("{wanted}_") } else { wanted.into() })
    }

    /// A name like `wanted` that is not `taken`, and is from now on.
    pub fn unique(&self, wanted: &str, taken: &mut FxHashSet<String>, avoids_globals: bool) -> String {
        let mut base: String = wanted
            .chars()
            .flat_map(|c| if c.is_ascii() { vec![c] } else { format!("u{:x}", c as u32).chars().collect() })
            .collect();
        if base.trim_matches('_').is_empty() {
            base = "lap".into();
        } else if self.rules.is_fortran {
            base = base.trim_start_matches('_').chars().take(56).collect();
            if base.starts_with(|c: char| c.is_ascii_digit()) || base.starts_with("py_") {
                base.insert(0, 'v');
            }
        }
        let candidates = (1..).map(|number| match number {
            1 if self.reserved.contains(self.key(&base).as_str()) => format!("{base}_"),
            1 => base.clone(),
            _ => format!("{base}_{number}"),
        });
        let is_free = |name: &String| {
            !(avoids_globals && self.global.contains(&self.key(name))) && taken.insert(self.key(name))
        };
        { candidates }.find(is_free).unwrap_or_default()
    }

    pub fn is_global(&self, name: &str) -> bool {
        self.global.contains(&self.key(name))
            && !self.rules.reserved_globally.split_whitespace().any(|word| word == name)
    }

    pub fn key(&self, name: &str) -> String {
        if self.rules.is_fortran { name.to_lowercase() } else { name.into() }
    }

    /// The webs of one Python variable are never live together, so those of one type share a name.
    fn name_locals(&mut self, program: &Program, id: FunctionId) {
        let function = &program.functions[id];
        let mut locals = locals(program, id);
        locals.sort_by_key(|&id| program.variables[id].is_temporary);
        // A C++ local may hide a global that its function does not use.
        let mut taken = FxHashSet::default();
        walk_expressions(function.statements(), &mut |expr| match expr.node {
            Node::Variable(id) if !self.variables[id].is_empty() => {
                _ = taken.insert(self.key(&self.variables[id]))
            }
            Node::Call(id) | Node::Function(id) => _ = taken.insert(self.key(&self.functions[id])),
            _ => {}
        });
        taken.extend(self.classes.iter().chain([&self.functions[id]]).map(|name| self.key(name)));
        let mut named: FxHashMap<&str, Vec<(&Type, VariableId)>> = FxHashMap::default();
        for id in locals {
            let variable = &program.variables[id];
            let is_borrowed = variable.role == Role::Reference
                || variable.role == Role::Parameter && !variable.ty.is_number();
            let is_apart = variable.is_temporary || is_borrowed || variable.name == "_";
            let kin = named.entry(&variable.name).or_default();
            match kin.iter().find(|(ty, _)| !is_apart && ty.same(&variable.ty)) {
                Some(&(_, other)) => self.variables[id] = self.variables[other].clone(),
                None => {
                    self.variables[id] = self.unique(&variable.name, &mut taken, false);
                    kin.extend((!is_apart).then_some((&variable.ty, id)));
                }
            }
        }
    }
}

/// A function's parameters, and then its other variables in the order of their first mention.
pub fn locals(program: &Program, function: FunctionId) -> Vec<VariableId> {
    let mut found: indexmap::IndexSet<_, rustc_hash::FxBuildHasher> =
        program.passed_parameters(function).collect();
    if let Kind::Constructor(_, receiver) = program.functions[function].kind {
        found.insert(receiver);
    }
    walk(program.functions[function].statements(), &mut |statement| {
        found.extend(statement.assigned());
        statement.reads(&mut |id| _ = found.insert(id));
    });
    found
        .into_iter()
        .filter(|&id| !matches!(program.variables[id].role, Role::Global | Role::Constant))
        .collect()
}
