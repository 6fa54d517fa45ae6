//! The names that a module defines: imports, functions, classes and global variables.

use std::sync::LazyLock;

use ruff_python_ast::visitor::{self, Visitor};

use super::*;

#[derive(Clone)]
pub enum Global<'a> {
    Function(usize),
    Class(ClassId),
    Variable(VariableId),
    /// The full name of something imported.
    Import(String),
    TypeAlias(&'a ast::Expr),
}

#[derive(Clone)]
pub struct Parameter<'a> {
    pub name: &'a str,
    pub range: TextRange,
    pub annotation: Option<&'a ast::Expr>,
    pub default: Option<&'a ast::Expr>,
}

#[derive(Clone, Default)]
pub struct Definition<'a> {
    pub name: &'a str,
    pub node: Option<&'a ast::StmtFunctionDef>,
    pub parameters: Vec<Parameter<'a>>,
    pub body: &'a [ast::Stmt],
    /// From the end of the statement before it to its last comment.
    pub extent: TextRange,
    pub class: Option<ClassId>,
    pub is_constructor: bool,
    pub is_property: bool,
    pub is_support: bool,
    pub last_round: usize,
}

#[derive(Default)]
pub struct ClassInfo<'a> {
    pub node: Option<&'a ast::StmtClassDef>,
    pub extent: TextRange,
    pub constructor: usize,
    pub methods: FxHashMap<&'a str, usize>,
    pub declared_fields: FxHashSet<usize>,
    pub is_named_tuple: bool,
    /// It stands for a dict with fixed keys, whose values differ in type.
    pub is_record: bool,
}

pub fn is_main_guard(statement: &ast::Stmt) -> bool {
    let test = statement.as_if_stmt().and_then(|branch| branch.test.as_compare_expr());
    test.is_some_and(|test| {
        test.left.as_name_expr().is_some_and(|name| name.id == "__name__") && test.ops[..] == [ast::CmpOp::Eq]
    })
}

pub fn docstring(statement: &ast::Stmt) -> Option<&str> {
    Some(statement.as_expr_stmt()?.value.as_string_literal_expr()?.value.to_str())
}

/// Collects the names that functions and classes take from the module.
#[derive(Default)]
struct FreeNames<'a> {
    used: FxHashSet<&'a str>,
    assigned: FxHashSet<&'a str>,
}

impl<'a> FreeNames<'a> {
    fn of(body: &'a [ast::Stmt]) -> Self {
        let mut names = Self::default();
        names.visit_body(body);
        names
    }
}

impl<'a> Visitor<'a> for FreeNames<'a> {
    fn visit_stmt(&mut self, statement: &'a ast::Stmt) {
        if let ast::Stmt::FunctionDef(function) = statement {
            let mut bindings = Bindings::of(&function.body);
            bindings.visit_parameters(&function.parameters);
            let Bindings { mentioned, assigned, declared_global, .. } = bindings;
            let is_local = |name: &str| assigned.contains_key(name) || function.parameters.includes(name);
            self.used.extend(mentioned.into_iter().filter(|name| !is_local(name)));
            self.assigned.extend(declared_global);
        } else if let ast::Stmt::ClassDef(class) = statement {
            self.used.extend(Bindings::of(&class.body).mentioned);
        }
        visitor::walk_stmt(self, statement);
    }

    fn visit_expr(&mut self, _: &'a ast::Expr) {}
}

impl<'a> Checker<'a> {
    pub(super) fn declare_modules(&mut self) {
        let body = self.module.body();
        let extent = TextRange::up_to((self.module.text.len() as u32).into());
        self.definitions.push(Definition { name: "main", body, extent, ..Definition::default() });
        self.program.is_runnable = body.iter().any(|statement| {
            use ast::Stmt::*;
            matches!(statement, For(_) | While(_) | If(_) | Expr(_) | Assert(_))
                && docstring(statement).is_none()
        });
        for is_support in [true, false] {
            self.frame.is_support = is_support;
            self.declare_names();
            self.declare_variables();
        }
        for class in 0..self.classes.len() {
            self.declare_fields(class);
        }
        self.instance(0, &[]);
        self.declare_annotated(body);
    }

    fn define(&mut self, name: &'a ast::Identifier, global: Global<'a>) {
        let previous = self.scopes[usize::from(self.frame.is_support)].insert(name.as_str(), global);
        if matches!(previous, Some(Global::Function(_) | Global::Class(_))) {
            self.lasting.push(Problem::new(name, format!("`{name}` is defined twice"), "rename one of them"));
        }
    }

    pub(super) fn global(&self, name: &str) -> Option<&Global<'a>> {
        self.scopes[usize::from(self.frame.is_support)].get(name)
    }

    pub(super) fn declare_import(&mut self, statement: &'a ast::Stmt) {
        let (names, module) = match statement {
            ast::Stmt::Import(import) => (&import.names, None),
            ast::Stmt::ImportFrom(import) => (&import.names, Some(import.module.as_deref().unwrap_or(""))),
            _ => return,
        };
        for alias in names {
            let (bound, path) = match (&alias.asname, module) {
                (bound, Some(module)) => {
                    (bound.as_ref().unwrap_or(&alias.name).as_str(), format!("{module}.{}", alias.name))
                }
                (Some(bound), None) => (bound.as_str(), alias.name.to_string()),
                (None, None) => {
                    let package = alias.name.as_str().split('.').next().unwrap_or_default();
                    (package, package.to_owned())
                }
            };
            self.scopes[usize::from(self.frame.is_support)].entry(bound).or_insert(Global::Import(path));
        }
    }

    fn declare_names(&mut self) {
        let body = self.source().body();
        let guarded = body.iter().filter_map(ast::Stmt::as_if_stmt).flat_map(|branch| &branch.body);
        body.iter().chain(guarded).for_each(|statement| self.declare_import(statement));
        for (statement, extent) in self.extents(body, None) {
            match statement {
                ast::Stmt::FunctionDef(function) => {
                    let definition = self.declare_function(function, extent, None);
                    self.define(&function.name, Global::Function(definition));
                }
                ast::Stmt::ClassDef(class) => self.declare_class(class, extent),
                ast::Stmt::Assign(assign) if self.is_type_expression(&assign.value) => {
                    if let [ast::Expr::Name(name)] = &assign.targets[..] {
                        self.scopes[0].insert(name.id.as_str(), Global::TypeAlias(&assign.value));
                    }
                }
                _ => {}
            }
        }
    }

    /// In a program, a variable that no function uses is local to `main`.
    fn declare_variables(&mut self) {
        let body = self.source().body();
        static IN_LIBRARY: LazyLock<FreeNames> = LazyLock::new(|| FreeNames::of(LIBRARY.body()));
        let free = if self.frame.is_support { &*IN_LIBRARY } else { &FreeNames::of(body) };
        let Bindings { assigned, .. } = Bindings::of(body);
        let mut names: Vec<_> = assigned.into_keys().chain(free.assigned.iter().copied()).collect();
        names.sort_unstable();
        names.dedup();
        for name in names {
            let is_capitalized = name.len() > 1 && !name.contains(char::is_lowercase);
            let is_set_by_functions = free.assigned.contains(name);
            let is_global = is_set_by_functions
                || free.used.contains(name)
                || is_capitalized
                || !self.program.is_runnable;
            if is_global && !matches!(self.global(name), Some(Global::TypeAlias(_))) {
                let id = self.add_variable(name, Role::Global);
                self.program.variables[id].is_temporary = self.frame.is_support;
                self.program.variables[id].is_set_by_functions = is_set_by_functions;
                self.scopes[usize::from(self.frame.is_support)].insert(name, Global::Variable(id));
            }
        }
        if self.frame.is_support {
            self.declare_annotated(body);
        }
    }

    fn declare_function(
        &mut self,
        node: &'a ast::StmtFunctionDef,
        extent: TextRange,
        class: Option<ClassId>,
    ) -> usize {
        let parameters = node.parameters.iter_non_variadic_params().map(|parameter| Parameter {
            name: parameter.name().as_str(),
            range: parameter.name().range(),
            annotation: parameter.annotation(),
            default: parameter.default(),
        });
        let mut definition = Definition {
            name: node.name.as_str(),
            node: Some(node),
            parameters: parameters.collect(),
            body: &node.body,
            extent,
            class,
            is_constructor: class.is_some() && node.name.as_str() == "__init__",
            is_support: self.frame.is_support,
            ..Definition::default()
        };
        if node.is_async || node.parameters.vararg.is_some() || node.parameters.kwarg.is_some() {
            let message = format!("`{}` is `async`, or takes `*args` or `**kwargs`", node.name);
            self.lasting.push(Problem::new(
                &node.name,
                message,
                "make it a plain function with named parameters",
            ));
        }
        for decorator in &node.decorator_list {
            let name = self.decorator_name(decorator);
            match name.as_str() {
                "property" => definition.is_property = true,
                "staticmethod" => definition.class = None,
                // These change how a function runs, and not what it computes.
                _ if name.starts_with("frazil.") || name.starts_with("numba.") => {}
                _ => self.lasting.push(Problem::new(
                    decorator,
                    "a decorator cannot be translated",
                    "apply it by hand",
                )),
            }
        }
        self.definitions.push(definition);
        self.definitions.len() - 1
    }

    fn decorator_name(&self, decorator: &ast::Decorator) -> String {
        let callee = decorator.expression.as_call_expr().map_or(&decorator.expression, |call| &call.func);
        self.global_path(callee).unwrap_or_default()
    }

    fn declare_class(&mut self, node: &'a ast::StmtClassDef, extent: TextRange) {
        let id = self.classes.len();
        let mut info = ClassInfo { node: Some(node), extent, ..ClassInfo::default() };
        for base in node.bases() {
            match self.global_path(base).as_deref() {
                Some("object") => {}
                Some("typing.NamedTuple") => info.is_named_tuple = true,
                _ => self.lasting.push(Problem::new(
                    base,
                    "inheritance cannot be translated",
                    "hold the base in a field",
                )),
            }
        }
        let is_dataclass =
            node.decorator_list.iter().any(|it| self.decorator_name(it) == "dataclasses.dataclass");
        if node.decorator_list.len() > usize::from(is_dataclass) {
            self.lasting.push(Problem::new(
                &node.name,
                "a class decorator cannot be translated",
                "use only `@dataclass`",
            ));
        }
        let mut fields = Vec::new();
        for (statement, extent) in self.extents(&node.body, Some(node.name.end())) {
            match statement {
                ast::Stmt::FunctionDef(method) => {
                    info.methods
                        .insert(method.name.as_str(), self.declare_function(method, extent, Some(id)));
                }
                ast::Stmt::AnnAssign(field) if is_dataclass || info.is_named_tuple => {
                    fields.extend(field.target.as_name_expr().map(|name| Parameter {
                        name: name.id.as_str(),
                        range: name.range(),
                        annotation: Some(&field.annotation),
                        default: field.value.as_deref(),
                    }));
                }
                ast::Stmt::AnnAssign(field) if field.value.is_none() => {}
                ast::Stmt::Assign(slots) if self.module.slice(&slots.targets[0]) == "__slots__" => {}
                ast::Stmt::Pass(_) => {}
                _ if docstring(statement).is_some() => {}
                _ => {
                    let help = "set it in `__init__`, or make it a constant of the module";
                    self.lasting.push(Problem::new(
                        statement,
                        "a class attribute cannot be translated",
                        help,
                    ));
                }
            }
        }
        self.add_class(node.name.as_str(), info, fields);
        self.define(&node.name, Global::Class(id));
    }

    /// Without an `__init__`, the constructor stores the `fields` as it gets them.
    pub(super) fn add_class(
        &mut self,
        name: &'a str,
        mut info: ClassInfo<'a>,
        fields: Vec<Parameter<'a>>,
    ) -> ClassId {
        let id = self.classes.len();
        info.constructor = info.methods.get("__init__").copied().unwrap_or(self.definitions.len());
        if info.constructor == self.definitions.len() {
            let range = TextRange::empty(info.extent.start());
            let receiver = Parameter { name: "self", range, annotation: None, default: None };
            let parameters = [receiver].into_iter().chain(fields).collect();
            let definition =
                Definition { name, parameters, extent: range, class: Some(id), ..Definition::default() };
            self.definitions.push(Definition { is_constructor: true, ..definition });
        }
        self.classes.push(info);
        self.program.classes.push(Class { name: name.into(), ..Class::default() });
        id
    }

    fn declare_fields(&mut self, class: ClassId) {
        let body = self.classes[class].node.map_or(&[][..], |node| &node.body);
        for field in body.iter().filter_map(ast::Stmt::as_ann_assign_stmt) {
            let ty = self.annotation(&field.annotation);
            self.declare_field(class, self.module.slice(&*field.target), ty);
        }
    }

    pub(super) fn declare_field(&mut self, class: ClassId, name: &str, ty: Type) -> usize {
        let fields = &mut self.program.classes[class].fields;
        let index = fields.iter().position(|field| field.name == name).unwrap_or(fields.len());
        if index == fields.len() {
            fields.push(Field { name: name.into(), ty: Type::Unknown });
            self.has_learned = true;
        }
        if annotations::is_complete(&ty) && self.classes[class].declared_fields.insert(index) {
            self.is_outdated |= fields[index].ty != Type::Unknown;
            fields[index].ty = ty;
        }
        index
    }

    /// The dotted name of something imported or built in, such as `numpy.zeros` or `len`.
    pub(super) fn global_path(&self, node: &ast::Expr) -> Option<String> {
        match node {
            ast::Expr::Name(name) => match self.global(&name.id) {
                Some(Global::Import(path)) => Some(path.clone()),
                Some(_) => None,
                None => Some(name.id.to_string()),
            },
            ast::Expr::Attribute(attribute) => {
                Some(format!("{}.{}", self.global_path(&attribute.value)?, attribute.attr))
            }
            _ => None,
        }
    }

    /// Like `global_path`, for code in a function, where a local name hides a global one.
    pub(super) fn path(&self, node: &ast::Expr) -> Option<String> {
        let mut first = node;
        while let ast::Expr::Attribute(attribute) = first {
            first = &attribute.value;
        }
        self.local(first.as_name_expr()?).map_or_else(|| self.global_path(node), |_| None)
    }

    /// What a name stands for, or `module.name` if the module is one of the sources.
    pub(super) fn resolve(&self, node: &ast::Expr) -> Option<Global<'a>> {
        if let ast::Expr::Name(name) = node {
            let found = self.local(name).map(Global::Variable).or_else(|| self.global(&name.id).cloned())?;
            if !matches!(found, Global::Import(_)) {
                return Some(found);
            }
        }
        let path = self.path(node)?;
        let (module, name) = path.rsplit_once('.')?;
        let is_source = self.settings.modules.iter().any(|source| module.rsplit('.').next() == Some(source));
        self.scopes[0].get(name).filter(|found| is_source && !matches!(found, Global::Import(_))).cloned()
    }

    pub(super) fn local(&self, name: &ast::ExprName) -> Option<VariableId> {
        self.instances.get(self.frame.function)?.variable_at.get(&name.start()).copied()
    }
}
