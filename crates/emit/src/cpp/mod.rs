//! Prints the typed form as C++17.

mod expressions;
mod statements;
mod support;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Settings;
use crate::analysis::{Scopes, globals_in_use};
use crate::names::{Names, Rules, locals};
use crate::source::Problem;
use crate::tree::*;
use crate::types::{DType, Type};
use crate::writer::{Style, Writer};

static STYLE: Style = Style { comment: "//", continuation: "" };

static RULES: Rules = Rules {
    reserved: "alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl const constexpr \
        continue decltype default delete do double else enum explicit export extern false float for friend goto if \
        inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public \
        register return short signed sizeof static struct switch template this throw true try typedef typeid typename \
        union unsigned using virtual void volatile wchar_t while xor xor_eq main std py np argc argv assert errno \
        stdin stdout stderr linux unix EOF NULL NAN INFINITY HUGE_VAL M_PI M_E M_SQRT2 DOMAIN RAND_MAX BUFSIZ EDOM \
        ERANGE INT_MAX INT_MIN PATH_MAX SIZE_MAX DBL_MAX DBL_MIN DBL_EPSILON",
    // The C library's names, which its headers put in the global namespace.
    reserved_globally: "abort abs access acos acosh alloca asin asinh atan atan2 atanh atof atoi basename bsearch cbrt \
        ceil clock clone copysign cos cosh ctime div drem erf erfc exit exp exp10 exp2 expm1 fabs fdim ffs finite \
        floor fma fmax fmin fmod free frexp gamma getc gets hypot index isalpha isdigit isinf isnan isspace j0 j1 jn \
        labs ldexp lgamma log log10 log1p log2 logb malloc modf nan pow printf putc puts qsort rand random remainder \
        remove rename rewind rindex rint round scalb select signal sin sincos sinh sqrt srand system tan tanh tgamma \
        time timezone tm tolower toupper trunc y0 y1 yn FILE uint ulong",
    is_fortran: false,
};

struct Printer<'a> {
    program: &'a Program,
    scopes: &'a Scopes,
    settings: &'a Settings,
    names: Names,
    out: Writer,
    function: FunctionId,
    /// For each name in the function, how many variables have it, and whether any is read.
    uses: FxHashMap<String, (usize, bool)>,
    /// The names that are declared in the enclosing blocks, as far out as the nearest directive.
    visible: Vec<String>,
    /// The types of the dicts whose order can be seen.
    ordered_dicts: Vec<Type>,
    /// The array forms of scalar functions: the number of operands, and the expression for one element.
    array_functions: IndexMap<&'static str, (usize, String)>,
    problems: Vec<Problem>,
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
        function: TOP_LEVEL,
        uses: FxHashMap::default(),
        visible: Vec::new(),
        ordered_dicts: Vec::new(),
        array_functions: IndexMap::new(),
        problems: Vec::new(),
    };
    for &id in &program.order {
        walk(program.functions[id].statements(), &mut |statement| {
            if let StmtKind::Each(_, Expr { ty: ty @ Type::Dict(_), .. }, _) = &statement.kind {
                printer.ordered_dicts.push(ty.clone());
            }
        });
    }
    printer.declarations();
    printer.top_level();
    printer.out.blank();
    printer.out.comments(&program.footer);

    let mut head = Writer::new(&STYLE);
    head.comments(&program.header);
    head.blank();
    let text =
        head.text + &support::prelude(&printer.out.text, &printer.array_functions) + printer.out.text.trim();
    if printer.problems.is_empty() {
        Ok((text + "\n", String::new(), printer.names))
    } else {
        Err(printer.problems)
    }
}

fn number_type(dtype: DType) -> String {
    match dtype {
        DType::Bool => "bool".into(),
        DType::F32 => "float".into(),
        DType::F64 => "double".into(),
        DType::C64 | DType::C128 => format!("std::complex<{}>", number_type(dtype.real())),
        _ => format!("std::{}_t", dtype.name()),
    }
}

impl Printer<'_> {
    fn spell(&self, ty: &Type) -> String {
        if let Some(class) = self.program.shared_class(ty) {
            return format!("std::shared_ptr<{}>", self.names.classes[class]);
        }
        let template = match ty {
            Type::Unknown | Type::None => return "std::nullptr_t".into(),
            Type::Number(dtype, _) => return number_type(*dtype),
            Type::Str => return "std::string".into(),
            Type::Array(array) => return format!("py::Array<{}, {}>", number_type(array.dtype), array.rank),
            Type::Object(class) => return self.names.classes[*class].clone(),
            Type::Callable(signature) => {
                let Signature { parameters, result } = &self.program.signatures[*signature];
                let parameters: Vec<_> = parameters.iter().map(|ty| self.read_only(ty)).collect();
                return format!("std::function<{}({})>", self.result_type(result), parameters.join(", "));
            }
            Type::List(_) => "std::vector",
            Type::Set(_) => "std::set",
            Type::Dict(_) if self.ordered_dicts.iter().any(|ordered| ordered.same(ty)) => "py::Dict",
            Type::Dict(_) => "std::map",
            Type::Tuple(_) => "std::tuple",
            Type::Optional(_) => "std::optional",
        };
        format!(
            "{template}<{}>",
            ty.parts().iter().map(|part| self.spell(part)).collect::<Vec<_>>().join(", ")
        )
    }

    fn result_type(&self, ty: &Type) -> String {
        if *ty == Type::None { "void".into() } else { self.spell(ty) }
    }

    /// How a value is passed to a function that does not change it.
    fn read_only(&self, ty: &Type) -> String {
        let is_small = ty.is_number() || self.program.shared_class(ty).is_some();
        if is_small { self.spell(ty) } else { format!("const {}&", self.spell(ty)) }
    }

    fn declarations(&mut self) {
        let program = self.program;
        self.block(&program.constants);
        self.out.blank();
        let definitions = program.definitions();
        let shared: Vec<_> =
            (0..program.classes.len()).filter(|&class| program.classes[class].is_shared).collect();
        for class in if program.classes.len() > 1 { (0..program.classes.len()).collect() } else { shared } {
            self.out.line(format!("struct {};", self.names.classes[class]));
        }
        let mut printed = FxHashSet::default();
        (0..program.classes.len()).for_each(|class| self.class(class, &definitions, &mut printed));
        self.out.blank();
        for id in globals_in_use(program) {
            self.out.line(format!(
                "{} {}{{}};",
                self.spell(&program.variables[id].ty),
                self.names.variables[id]
            ));
        }
        self.out.blank();

        // The support code is ordered with callees first, and the user's functions as they were written.
        let mut known = FxHashSet::default();
        for &id in &definitions {
            known.insert(id);
            for &callee in &program.functions[id].callees {
                if program.functions[callee].kind == Kind::Plain && known.insert(callee) {
                    let signature = self.signature(callee, false);
                    self.out.line(signature + ";");
                }
            }
        }
        definitions.into_iter().for_each(|id| self.definition(id));
    }

    fn class(&mut self, id: ClassId, definitions: &[FunctionId], printed: &mut FxHashSet<ClassId>) {
        let (program, name) = (self.program, self.names.classes[id].clone());
        let class = &program.classes[id];
        if !printed.insert(id) {
            return;
        }
        let mut held: Vec<_> = class.fields.iter().map(|field| &field.ty).collect();
        while let Some(ty) = held.pop() {
            match *ty {
                Type::Object(inner) if !program.classes[inner].is_shared => {
                    self.class(inner, definitions, printed)
                }
                _ => held.extend(ty.parts()),
            }
        }
        let is_member = |function: &&FunctionId| matches!(program.functions[**function].kind, Kind::Method(it) | Kind::Constructor(it, _) if it == id);
        let members: Vec<_> = definitions.iter().filter(is_member).copied().collect();
        self.out.blank();
        self.out.comments(&class.comments);
        let base =
            if class.is_shared { format!(" : std::enable_shared_from_this<{name}>") } else { String::new() };
        self.out.open(format!("struct {name}{base} {{"));
        for (field, name) in class.fields.iter().zip(&self.names.fields[id]) {
            self.out.line(format!("{} {name}{{}};", self.spell(&field.ty)));
        }
        self.out.blank();
        let takes_nothing = |&member: &FunctionId| {
            matches!(program.functions[member].kind, Kind::Constructor(..))
                && program.passed_parameters(member).next().is_none()
        };
        if !class.is_shared && !members.iter().any(takes_nothing) {
            self.out.line(format!("{name}() = default;"));
        }
        for member in members {
            let signature = self.signature(member, true);
            self.out.line(signature + ";");
        }
        self.out.close("};");
    }

    fn enter(&mut self, id: FunctionId) {
        self.function = id;
        self.uses.clear();
        for variable in locals(self.program, id) {
            let entry = self.uses.entry(self.names.variables[variable].clone()).or_default();
            *entry = (entry.0 + 1, entry.1 || self.program.variables[variable].is_read);
        }
        self.visible =
            self.program.passed_parameters(id).map(|id| self.names.variables[id].clone()).collect();
    }

    fn signature(&mut self, id: FunctionId, is_in_class: bool) -> String {
        self.enter(id);
        let function = &self.program.functions[id];
        let parameters = self
            .program
            .passed_parameters(id)
            .skip(usize::from(matches!(function.kind, Kind::Method(_))))
            .map(|id| {
                let variable = &self.program.variables[id];
                let ty = match () {
                    _ if variable.assignments > 0 => self.spell(&variable.ty),
                    _ if variable.is_mutated => format!("{}&", self.spell(&variable.ty)),
                    _ => self.read_only(&variable.ty),
                };
                let unused = if function.body.is_some() && !is_in_class { self.unused(id) } else { "" };
                format!("{unused}{ty} {}", self.names.variables[id])
            });
        let call = format!("{}({})", self.names.functions[id], parameters.collect::<Vec<_>>().join(", "));
        let owner = |class: ClassId| {
            if is_in_class { String::new() } else { format!("{}::", self.names.classes[class]) }
        };
        match function.kind {
            Kind::Plain => format!("{} {call}", self.result_type(&function.result)),
            Kind::Constructor(..) if is_in_class && function.parameters.len() == 1 => {
                format!("explicit {call}")
            }
            Kind::Constructor(class, _) => owner(class) + &call,
            Kind::Method(class) => {
                let is_const = !self.program.classes[class].is_shared
                    && !self.program.variables[function.parameters[0]].is_mutated;
                format!(
                    "{} {}{call}{}",
                    self.result_type(&function.result),
                    owner(class),
                    if is_const { " const" } else { "" }
                )
            }
        }
    }

    fn unused(&self, id: VariableId) -> &'static str {
        if self.uses.get(&self.names.variables[id]).is_some_and(|uses| !uses.1) {
            "[[maybe_unused]] "
        } else {
            ""
        }
    }

    fn definition(&mut self, id: FunctionId) {
        let function = &self.program.functions[id];
        self.out.blank();
        self.out.comments(&function.comments);
        let signature = self.signature(id, false);
        let Some(body) = &function.body else { return self.out.line(signature + ";") };
        self.out.open(signature + " {");
        self.block(body);
        self.out.close("}");
    }

    fn top_level(&mut self) {
        let body = self.program.functions[TOP_LEVEL].statements();
        self.enter(TOP_LEVEL);
        self.out.blank();
        if !self.program.is_runnable && body.iter().all(Stmt::is_note) {
            return self.block(body);
        }
        if !self.program.is_runnable {
            let name = self.names.add_global("is_initialized");
            self.out.open(format!("const bool {name} = [] {{"));
            self.block(body);
            self.out.line("return true;");
            return self.out.close("}();");
        }
        let (mut reads_arguments, mut raises) = (false, false);
        for body in self.program.order.iter().map(|&id| self.program.functions[id].statements()) {
            walk_expressions(body, &mut |expr| reads_arguments |= expr.is_primitive("arguments"));
            walk(body, &mut |statement| raises |= matches!(statement.kind, StmtKind::Fail(..)));
        }
        let parameters = if reads_arguments { "int argc, char** argv" } else { "" };
        self.out.open(format!("int main({parameters}) {}{{", if raises { "try " } else { "" }));
        if reads_arguments {
            self.out.line("py::arguments.assign(argv, argv + argc);");
        }
        self.block(body);
        if raises {
            self.out.reopen("} catch (const std::exception& error) {");
            self.out.line(r"std::cerr << error.what() << '\n';");
            self.out.line("return 1;");
        }
        self.out.close("}");
    }
}
