//! Prints the typed form as Fortran 2008: one module, and a main program if the source is runnable.

mod declarations;
mod expressions;
mod statements;
mod subscripts;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Settings;
use crate::analysis::{Scopes, globals_in_use};
use crate::names::{Names, Rules, locals};
use crate::source::Problem;
use crate::tree::*;
use crate::types::{DType, Type};
use crate::writer::{Style, Writer, sections, words};
use declarations::Form;

static STYLE: Style = Style { comment: "!", continuation: " &" };

/// Fortran reserves no word, but a variable hides the intrinsic of its name, and the output calls these.
static RULES: Rules = Rules {
    reserved: "abs achar acos acosh aimag aint all allocated anint any asin asinh associated atan atan2 atanh ceiling char \
        cmplx conjg cos cosh count dot_product erf erfc exp floor gamma huge hypot iand ichar ieor int ior len log log10 \
        log_gamma matmul max maxval merge min minval mod modulo move_alloc new_line not product real repeat reshape \
        shifta shiftl sign sin sinh size spread sqrt sum tan tanh transpose int8 int16 int32 int64 real32 real64 \
        error_unit output_unit null integer logical complex character",
    reserved_globally: "adjustl index trim scan verify command_argument_count get_command_argument system_clock \
        cpu_time dim exit abort kind merge_bits norm2 nint pack range scale shape spacing tiny time transfer unpack \
        fraction exponent epsilon digits precision rand rank second signal sleep stat system free link rename access \
        flush lbound ubound maxloc minloc parity present radix nearest random_number random_seed isnan loc findloc",
    is_fortran: true,
};

const INTRINSIC_MODULES: [(&str, &[&str]); 2] = [
    (
        "iso_fortran_env",
        &["error_unit", "output_unit", "int8", "int16", "int32", "int64", "real32", "real64"],
    ),
    (
        "ieee_arithmetic",
        &["ieee_is_finite", "ieee_is_nan", "ieee_positive_inf", "ieee_quiet_nan", "ieee_value"],
    ),
];

struct Printer<'a> {
    program: &'a Program,
    scopes: &'a Scopes,
    settings: &'a Settings,
    names: Names,
    out: Writer,
    /// The definitions of derived types and abstract interfaces, each after those that it uses.
    definitions: Writer,
    type_names: Vec<(Type, Form, String)>,
    /// The shared classes whose fields are still to be defined.
    undefined: Vec<ClassId>,
    /// The instances of generic helpers, by name.
    helpers: IndexMap<String, String>,
    /// The subroutine that gives a library's variables their values, if it needs one.
    initializer: Option<String>,
    procedure: Procedure,
    problems: Vec<Problem>,
}

/// The state of the procedure that is being printed.
#[derive(Default)]
struct Procedure {
    results: Vec<String>,
    /// The arrays that one `allocate` statement makes, once.
    allocated_once: FxHashSet<String>,
    /// The counters that run from 1 where Python's ran from 0.
    shifted: FxHashSet<VariableId>,
    /// The references that name the box around a list's item.
    boxes: FxHashSet<VariableId>,
    range: ruff_text_size::TextRange,
}

pub fn print(
    program: &Program,
    scopes: &Scopes,
    settings: &Settings,
) -> Result<(String, String, Names), Vec<Problem>> {
    let mut printer = Printer {
        program,
        scopes,
        settings,
        names: Names::new(program, &RULES),
        out: Writer::new(&STYLE),
        definitions: Writer::new(&STYLE),
        type_names: Vec::new(),
        undefined: Vec::new(),
        helpers: IndexMap::new(),
        initializer: None,
        procedure: Procedure::default(),
        problems: Vec::new(),
    };
    let stem = settings.modules.iter().flat_map(|name| words(name)).next().unwrap_or("translated");
    let module = printer.names.add_global(&format!("{stem}_module"));
    let text = printer.module(&module);
    if printer.problems.is_empty() { Ok((text, module, printer.names)) } else { Err(printer.problems) }
}

/// gfortran warns that the first assignment to an array reads its bounds, unless it is allocated.
fn allocate_empty(variables: impl Iterator<Item = (String, usize)>) -> Option<String> {
    let arrays = variables
        .filter(|&(_, rank)| rank > 0)
        .map(|(name, rank)| format!("{name}({})", vec!["0"; rank].join(", ")));
    Some(arrays.collect::<Vec<_>>().join(", "))
        .filter(|list| !list.is_empty())
        .map(|list| format!("allocate ({list})"))
}

impl Printer<'_> {
    /// Runs `print` at a depth, and returns what it prints.
    fn part(&mut self, depth: usize, print: impl FnOnce(&mut Self)) -> String {
        let outer = std::mem::replace(&mut self.out, Writer::new(&STYLE));
        self.out.depth = depth;
        print(self);
        self.out.blank();
        std::mem::replace(&mut self.out, outer).text
    }

    fn module(&mut self, name: &str) -> String {
        let program = self.program;
        let top = program.functions[TOP_LEVEL].statements();
        self.definitions.depth = 1;
        let needs_initializer = !program.is_runnable && !top.iter().all(Stmt::is_note);
        self.initializer = needs_initializer.then(|| self.names.add_global("initialize"));
        let (mut defined, declared): (Vec<_>, Vec<_>) =
            program.definitions().into_iter().partition(|&id| program.functions[id].body.is_some());
        defined.sort_by_key(|&id| program.functions[id].is_support);

        let data = self.part(1, |printer| printer.module_data(&declared));
        let mut procedures =
            self.part(1, |printer| defined.into_iter().for_each(|id| printer.definition(id)));
        procedures += &self.part(1, Self::initializer);
        let main = if program.is_runnable {
            self.part(0, |printer| printer.main_program(name))
        } else {
            String::new()
        };
        (0..program.classes.len()).for_each(|class| drop(self.base_type(&Type::Object(class))));
        self.define_shared_fields();
        procedures += &self.support(&[&procedures, &main]);

        let mut out = Writer::new(&STYLE);
        out.comments(&program.header);
        out.open(format!("module {name}"));
        let used: FxHashSet<_> = [&self.definitions.text, &data, &procedures, &main]
            .into_iter()
            .flat_map(|text| words(text))
            .collect();
        for (module, names) in INTRINSIC_MODULES {
            let names: Vec<_> = names.iter().copied().filter(|name| used.contains(name)).collect();
            if !names.is_empty() {
                out.line(format!("use, intrinsic :: {module}, only: {}", names.join(", ")));
            }
        }
        out.line("implicit none");
        out.blank();
        self.definitions.blank();
        out.text += &(std::mem::take(&mut self.definitions.text) + &data);
        if !procedures.is_empty() {
            out.text += &format!("contains\n\n{procedures}");
        }
        out.close(format!("end module {name}"));
        out.blank();
        out.text += &main;
        out.comments(&program.footer);
        out.text.trim_end().to_owned() + "\n"
    }

    fn module_data(&mut self, declared: &[FunctionId]) {
        let program = self.program;
        self.block(&program.constants);
        for id in globals_in_use(program) {
            let variable = &program.variables[id];
            let value =
                if variable.is_temporary && variable.ty.same(&Type::BOOL) { " = .false." } else { "" };
            let line = self.declaration(&variable.ty, Form::Stored, "", &[&self.names.variables[id].clone()]);
            self.out.line(line + value);
        }
        if !program.is_runnable && self.initializer.is_none() {
            self.block(program.functions[TOP_LEVEL].statements());
        }
        if !declared.is_empty() {
            self.out.blank();
            self.out.open("interface");
            declared.iter().for_each(|&id| self.definition(id));
            self.out.close("end interface");
        }
    }

    /// The helpers that the texts call, and those that these call in turn.
    fn support(&mut self, texts: &[&String]) -> String {
        let instances: Vec<_> = self.helpers.values().map(String::as_str).collect();
        let mut wanted: FxHashSet<_> =
            texts.iter().map(|text| text.as_str()).chain(instances.iter().copied()).flat_map(words).collect();
        let mut chosen = instances.clone();
        // A helper calls only those below it.
        for (names, code) in sections(include_str!("support.f90"), "!!!! ") {
            if wanted.contains(names[0]) {
                wanted.extend(words(code));
                chosen.push(code);
            }
        }
        let indent = |line: &str| if line.is_empty() { "\n".into() } else { format!("    {line}\n") };
        chosen
            .into_iter()
            .map(|code| code.trim_end().lines().map(indent).collect::<String>() + "\n")
            .collect()
    }

    fn initializer(&mut self) {
        let Some(name) = self.initializer.clone() else { return };
        self.out.comment("Gives the module's variables their values. The procedures that need them call it.");
        self.out.open(format!("recursive subroutine {name}()"));
        self.out.line("logical, save :: py_is_done = .false.");
        self.body(TOP_LEVEL, &["if (py_is_done) return".into(), "py_is_done = .true.".into()]);
        self.out.close(format!("end subroutine {name}"));
    }

    fn main_program(&mut self, module: &str) {
        let mut taken = locals(self.program, TOP_LEVEL)
            .into_iter()
            .map(|id| self.names.key(&self.names.variables[id]))
            .collect();
        let name = self.names.unique(module.strip_suffix("_module").unwrap_or("main"), &mut taken, true);
        self.out.open(format!("program {name}"));
        // A name that comes through `use` cannot be declared again.
        for id in locals(self.program, TOP_LEVEL) {
            if self.names.is_global(&self.names.variables[id]) {
                self.names.variables[id] += "_local";
            }
        }
        self.out.line(format!("use {module}"));
        self.out.line("implicit none");
        self.body(TOP_LEVEL, &[]);
        self.out.close(format!("end program {name}"));
    }

    fn definition(&mut self, id: FunctionId) {
        let function = &self.program.functions[id];
        let name = self.names.functions[id].clone();
        let variables = locals(self.program, id);
        let mut taken: FxHashSet<_> =
            variables.iter().map(|&id| self.names.key(&self.names.variables[id])).collect();
        let results: Vec<(String, &Type)> = match (&function.result, function.kind) {
            (_, Kind::Constructor(_, receiver)) => {
                vec![(self.names.variables[receiver].clone(), &function.result)]
            }
            (Type::None, _) => Vec::new(),
            (Type::Tuple(items), _) => {
                let named = |(position, ty)| {
                    (self.names.unique(&self.result_name(function, position), &mut taken, true), ty)
                };
                items.iter().enumerate().map(named).collect()
            }
            (single, _) => vec![(self.names.unique("res", &mut taken, true), single)],
        };
        let is_subroutine = matches!(function.result, Type::None | Type::Tuple(_));
        let kind = if is_subroutine { "subroutine" } else { "function" };
        let parameters: Vec<_> = self.program.passed_parameters(id).collect();
        let mut dummies: Vec<_> = parameters.iter().map(|&id| self.names.variables[id].as_str()).collect();
        dummies.extend(results.iter().filter(|_| is_subroutine).map(|(name, _)| name.as_str()));
        let prefix = if function.is_recursive { "recursive " } else { "" };
        let suffix = if is_subroutine { String::new() } else { format!(" result({})", results[0].0) };
        self.out.blank();
        self.out.comments(&function.comments);
        self.out.open(format!("{prefix}{kind} {name}({}){suffix}", dummies.join(", ")));
        if function.body.is_none() {
            self.out.line("import");
        }

        let mut declared = Vec::new();
        let mut prologue = Vec::new();
        for &parameter in &parameters {
            let (variable, name) =
                (&self.program.variables[parameter], self.names.variables[parameter].clone());
            let kin = || {
                variables
                    .iter()
                    .filter(|&&other| self.names.variables[other] == name)
                    .map(|&other| &self.program.variables[other])
            };
            let intent = match () {
                _ if kin().any(|it| it.assignments > 0) && variable.ty.is_number() => "value",
                _ if variable.is_mutated => "intent(inout)",
                _ => "intent(in)",
            };
            if function.body.is_some()
                && !kin().any(|it| it.is_read)
                && !matches!(variable.ty, Type::Callable(_))
            {
                prologue.push(format!("associate (unused => {name}); end associate"));
            }
            declared.push((
                &variable.ty,
                if variable.is_resized { Form::Stored } else { Form::Passed },
                intent,
                name,
            ));
        }
        declared.extend(results.iter().map(|(name, ty)| {
            (*ty, Form::Stored, if is_subroutine { "intent(out)" } else { "" }, name.clone())
        }));
        self.declare_all(declared);
        if let Kind::Constructor(class, _) = function.kind {
            let fields = self.components(&function.result, Form::Stored).into_iter();
            let arrays =
                fields.map(|(name, ty)| (format!("{}%{name}", results[0].0), declarations::rank(&ty)));
            let is_shared = self.program.classes[class].is_shared;
            prologue.extend(if is_shared {
                Some(format!("allocate ({}%p)", results[0].0))
            } else {
                allocate_empty(arrays)
            });
        }
        let mut uses_globals = false;
        walk_expressions(function.statements(), &mut |expr| {
            uses_globals |=
                expr.as_variable().is_some_and(|id| self.program.variables[id].role == Role::Global)
        });
        prologue.extend(
            self.initializer
                .iter()
                .filter(|_| uses_globals)
                .map(|initializer| format!("call {initializer}()")),
        );
        self.procedure.results = results.into_iter().map(|(name, _)| name).collect();
        self.body(id, &prologue);
        self.out.close(format!("end {kind} {name}"));
    }

    /// The name for an item of a tuple result, after a variable that is returned there.
    fn result_name(&self, function: &Function, position: usize) -> String {
        let mut name = format!("res{}", position + 1);
        walk(function.statements(), &mut |statement| {
            if let StmtKind::Return(Some(tuple)) = &statement.kind
                && let Some(id) = tuple.operands[position]
                    .as_variable()
                    .filter(|&id| !self.program.variables[id].is_temporary)
            {
                name = format!("{}_out", self.program.variables[id].name);
            }
        });
        name
    }

    /// Declares a procedure's local variables, and prints its statements.
    fn body(&mut self, id: FunctionId, prologue: &[String]) {
        let (program, function) = (self.program, &self.program.functions[id]);
        let mut seen: FxHashSet<_> =
            program.passed_parameters(id).map(|id| self.names.variables[id].clone()).collect();
        seen.extend(self.procedure.results.iter().cloned());
        let mut own = locals(program, id);
        own.retain(|&id| {
            program.variables[id].role != Role::Reference && seen.insert(self.names.variables[id].clone())
        });
        self.declare_all(
            own.iter()
                .map(|&id| (&program.variables[id].ty, Form::Stored, "", self.names.variables[id].clone()))
                .collect(),
        );
        self.out.blank();
        prologue.iter().for_each(|line| self.out.line(line));

        let mut plain_assignments = FxHashSet::default();
        let mut assignments: FxHashMap<String, usize> = FxHashMap::default();
        walk(function.statements(), &mut |statement| {
            for name in statement.assigned().into_iter().map(|id| &self.names.variables[id]) {
                *assignments.entry(name.clone()).or_default() += 1;
                if matches!(&statement.kind, StmtKind::Assign(target, value) if !statements::allocates(target, value, &self.names))
                {
                    plain_assignments.insert(name.clone());
                }
            }
        });
        let outermost = function
            .statements()
            .iter()
            .flat_map(Stmt::assigned)
            .filter(|id| own.contains(id))
            .map(|id| &self.names.variables[id]);
        self.procedure.allocated_once = outermost.filter(|name| assignments[*name] == 1).cloned().collect();
        let arrays = own
            .iter()
            .map(|&id| (self.names.variables[id].clone(), declarations::rank(&program.variables[id].ty)));
        allocate_empty(arrays.filter(|(name, _)| plain_assignments.contains(name)))
            .into_iter()
            .for_each(|line| self.out.line(line));
        self.tail_block(function.statements(), true);
        self.procedure = Procedure::default();
    }
}
