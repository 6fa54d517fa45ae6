//! Fortran types: declarations, the derived types that stand for Python's containers, and generic helpers.

use super::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// A variable or a component, which is allocatable if its size varies.
    Stored,
    /// A dummy argument that takes its size from the caller.
    Passed,
    /// A derived type around one allocatable component, since there are no arrays of those.
    Boxed,
}

pub fn rank(ty: &Type) -> usize {
    if matches!(ty, Type::List(_)) { 1 } else { ty.rank() }
}

pub fn is_allocatable(ty: &Type) -> bool {
    rank(ty) > 0 || *ty == Type::Str
}

/// Fortran has no unsigned integers, so each is kept in the next wider kind.
pub fn kind(dtype: DType) -> &'static str {
    match dtype.real() {
        DType::U8 => "int16",
        DType::U16 => "int32",
        DType::U32 | DType::U64 => "int64",
        DType::F32 => "real32",
        DType::F64 => "real64",
        other => other.name(),
    }
}

impl Printer<'_> {
    /// A word for a type, from which the names of derived types and of helpers are made.
    fn word(&mut self, ty: &Type) -> String {
        let parts: Vec<_> = ty.parts().iter().map(|part| self.word(part)).collect();
        match ty {
            Type::Number(DType::I64, _) => "int".into(),
            Type::Number(DType::F64, _) => "real".into(),
            Type::Number(dtype, _) => dtype.name().into(),
            Type::Array(array) => format!("{}_{}d", self.word(&Type::array(array.dtype, 0)), array.rank),
            Type::Str => "string".into(),
            Type::Object(class) => self.names.classes[*class].to_lowercase(),
            Type::Callable(_) => "callback".into(),
            Type::Unknown | Type::None => "none".into(),
            Type::List(_) => format!("{}_list", parts[0]),
            Type::Set(_) => format!("{}_set", parts[0]),
            Type::Dict(_) => format!("{}_dict", parts.join("_")),
            Type::Optional(_) => format!("optional_{}", parts[0]),
            Type::Tuple(_) if parts.len() > 1 && parts.iter().all(|part| *part == parts[0]) => {
                format!("tuple{}_{}", parts.len(), parts[0])
            }
            Type::Tuple(_) => format!("tuple_{}", parts.join("_")),
        }
    }

    /// The type specifier, such as `real(real64)`. For a list or an array it is that of the elements.
    pub(super) fn base_type(&mut self, ty: &Type) -> String {
        match (ty, ty.dtype()) {
            (Type::None | Type::Unknown, _) | (_, Some(DType::Bool)) => "logical".into(),
            (_, Some(DType::U64)) => {
                self.problems.push(Problem::new(
                    self.procedure.range,
                    "Fortran has nothing for `uint64`",
                    "use `int64`",
                ));
                String::new()
            }
            (_, Some(dtype)) if dtype.is_integer() => format!("integer({})", kind(dtype)),
            (_, Some(dtype)) => {
                format!("{}({})", if dtype.is_complex() { "complex" } else { "real" }, kind(dtype))
            }
            (Type::Str, _) => "character(:)".into(),
            (Type::List(item), _) if is_allocatable(item) => {
                format!("type({})", self.derived_type(item, Form::Boxed))
            }
            (Type::List(item), _) => self.base_type(item),
            (Type::Callable(_), _) => format!("procedure({})", self.derived_type(ty, Form::Stored)),
            _ => format!("type({})", self.derived_type(ty, Form::Stored)),
        }
    }

    pub(super) fn declaration(&mut self, ty: &Type, form: Form, intent: &str, names: &[&str]) -> String {
        let mut attributes = vec![if *ty == Type::Str && form == Form::Passed {
            "character(*)".into()
        } else {
            self.base_type(ty)
        }];
        attributes.extend((is_allocatable(ty) && form != Form::Passed).then(|| "allocatable".into()));
        if !matches!(ty, Type::Callable(_)) {
            attributes.extend((!intent.is_empty()).then(|| intent.into()));
        } else if form != Form::Passed {
            self.problems.push(Problem::new(
                self.procedure.range,
                "a function is stored",
                "pass it as an argument to where it is called",
            ));
        }
        let axes =
            if rank(ty) == 0 { String::new() } else { format!("({})", vec![":"; rank(ty)].join(", ")) };
        format!(
            "{} :: {}",
            attributes.join(", "),
            names.iter().map(|name| format!("{name}{axes}")).collect::<Vec<_>>().join(", ")
        )
    }

    /// Declares variables, with those that are alike on one line.
    pub(super) fn declare_all(&mut self, variables: Vec<(&Type, Form, &str, String)>) {
        let mut lines: IndexMap<String, Vec<String>> = IndexMap::new();
        for (ty, form, intent, name) in variables {
            let line = self.declaration(ty, form, intent, &[&name]);
            let (attributes, entity) = line.split_once(" :: ").unwrap_or_default();
            lines.entry(attributes.into()).or_default().push(entity.into());
        }
        lines.into_iter().for_each(|(attributes, entities)| {
            self.out.line(format!("{attributes} :: {}", entities.join(", ")))
        });
    }

    /// The components of the derived type for a tuple, a table, an optional value or a box.
    pub(super) fn components(&self, ty: &Type, form: Form) -> Vec<(String, Type)> {
        let named = |name: &str, ty: Type| (name.to_owned(), ty);
        let column = |index: usize| Type::list(ty.parts()[index].clone());
        match ty {
            _ if form == Form::Boxed => vec![named("items", ty.clone())],
            Type::Set(_) => vec![named("keys", column(0)), named("slots", Type::list(Type::INT))],
            Type::Dict(_) => vec![
                named("keys", column(0)),
                named("values", column(1)),
                named("slots", Type::list(Type::INT)),
            ],
            Type::Optional(value) => vec![named("value", (**value).clone())],
            &Type::Object(class) => self.names.fields[class]
                .iter()
                .zip(&self.program.classes[class].fields)
                .map(|(name, it)| named(name, it.ty.clone()))
                .collect(),
            _ => ty
                .parts()
                .iter()
                .enumerate()
                .map(|(index, ty)| (format!("item{}", index + 1), ty.clone()))
                .collect(),
        }
    }

    pub(super) fn derived_type(&mut self, ty: &Type, form: Form) -> String {
        let shared = self.program.shared_class(ty);
        let ty = &shared.map_or(ty.clone(), Type::Object);
        if let Some((_, _, name)) =
            self.type_names.iter().find(|(known, as_form, _)| known.same(ty) && *as_form == form)
        {
            return name.clone();
        }
        let name = match *ty {
            Type::Object(class) => self.names.classes[class].clone(),
            _ => {
                let word: String = self.word(ty).chars().take(36).collect();
                self.names.add_unhidden(&format!("{word}_t"))
            }
        };
        self.type_names.push((ty.clone(), form, name.clone()));
        match (ty, shared) {
            (&Type::Callable(signature), _) => self.define_interface(&name, signature),
            (_, Some(class)) => {
                self.definitions.blank();
                self.definitions.comments(&self.program.classes[class].comments);
                self.definitions.open(format!("type :: {name}"));
                self.definitions.line(format!("type({name}_fields), pointer :: p => null()"));
                self.definitions.close(format!("end type {name}"));
                self.undefined.push(class);
            }
            _ => self.define_type(&name, ty, form),
        }
        name
    }

    fn define_type(&mut self, name: &str, ty: &Type, form: Form) {
        let components = self.components(ty, form).into_iter();
        let mut lines: Vec<_> =
            components.map(|(name, ty)| self.declaration(&ty, Form::Stored, "", &[&name])).collect();
        lines.extend(matches!(ty, Type::Optional(_)).then(|| "logical :: is_present = .false.".into()));
        self.definitions.blank();
        if let &Type::Object(class) = ty
            && !self.program.classes[class].is_shared
        {
            self.definitions.comments(&self.program.classes[class].comments);
        }
        self.definitions.open(format!("type :: {name}"));
        lines.into_iter().for_each(|line| self.definitions.line(line));
        self.definitions.close(format!("end type {name}"));
    }

    /// The fields of a shared class come last, since they may be of any type.
    pub(super) fn define_shared_fields(&mut self) {
        while let Some(class) = self.undefined.pop() {
            self.define_type(
                &format!("{}_fields", self.names.classes[class]),
                &Type::Object(class),
                Form::Stored,
            );
        }
    }

    fn define_interface(&mut self, name: &str, signature: SignatureId) {
        let Signature { parameters, result } = &self.program.signatures[signature];
        let is_subroutine = matches!(result, Type::None | Type::Tuple(_));
        let mut declared: Vec<_> = parameters
            .iter()
            .enumerate()
            .map(|(index, ty)| (ty, Form::Passed, "intent(in)", format!("x{}", index + 1)))
            .collect();
        declared.extend(
            result
                .parts()
                .iter()
                .filter(|_| is_subroutine)
                .enumerate()
                .map(|(index, ty)| (ty, Form::Stored, "intent(out)", format!("res{}", index + 1))),
        );
        let dummies = declared.iter().map(|dummy| dummy.3.as_str()).collect::<Vec<_>>().join(", ");
        declared.extend((!is_subroutine).then(|| (result, Form::Stored, "", "res".into())));
        let (kind, suffix) = if is_subroutine { ("subroutine", "") } else { ("function", " result(res)") };
        let text = self.part(1, |printer| {
            printer.out.open("abstract interface");
            printer.out.open(format!("{kind} {name}({dummies}){suffix}"));
            printer.out.line("import");
            printer.declare_all(declared);
            printer.out.close(format!("end {kind} {name}"));
            printer.out.close("end interface");
        });
        self.definitions.blank();
        self.definitions.text += &text;
    }

    /// The call that makes a value of a derived type. A missing component is left empty.
    ///
    /// gfortran's own structure constructors mishandle allocatable components, so those get a function.
    pub(super) fn construct(&mut self, ty: &Type, form: Form, values: &[String]) -> String {
        let (name, components) = (self.derived_type(ty, form), self.components(ty, form));
        if matches!(ty, Type::Tuple(_)) && components.iter().all(|(_, ty)| ty.is_number()) {
            return format!("{name}({})", values.join(", "));
        }
        let function = format!("py_{}_{name}", if values.is_empty() { "empty" } else { "make" });
        if !self.helpers.contains_key(&function) {
            let text = self.part(0, |printer| {
                let given = &components[..values.len()];
                printer.out.open(format!(
                    "function {function}({}) result(made)",
                    given.iter().map(|it| it.0.as_str()).collect::<Vec<_>>().join(", ")
                ));
                printer.declare_all(
                    given.iter().map(|(name, ty)| (ty, Form::Passed, "intent(in)", name.clone())).collect(),
                );
                printer.out.line(format!("type({name}) :: made"));
                for (position, (component, part)) in components.iter().enumerate() {
                    match (position < values.len(), ty) {
                        (true, _) if is_allocatable(part) => {
                            printer.out.line(format!("allocate (made%{component}, source={component})"))
                        }
                        (true, _) => printer.out.line(format!("made%{component} = {component}")),
                        (false, Type::Optional(_)) => {}
                        (false, _) => printer.out.line(format!("allocate (made%{component}(0))")),
                    }
                }
                if matches!(ty, Type::Optional(_)) {
                    printer.out.line(format!("made%is_present = .{}.", !values.is_empty()));
                }
                printer.out.close(format!("end function {function}"));
            });
            self.helpers.insert(function.clone(), text);
        }
        format!("{function}({})", values.join(", "))
    }

    /// Makes the instance of a generic helper for a type, and returns the suffix of its name.
    pub(super) fn instantiate(&mut self, helper: &str, ty: &Type) -> String {
        let item = ty.dtype().map_or_else(|| ty.parts()[0].clone(), |dtype| Type::array(dtype, 0));
        let suffix = match item {
            Type::Number(..) => self.word(&item),
            _ => self.derived_type(&item, if is_allocatable(&item) { Form::Boxed } else { Form::Stored }),
        };
        let name = format!("{helper}_{suffix}");
        if !self.helpers.contains_key(&name) {
            let variant = if is_allocatable(&item) { format!("{helper}_boxed") } else { helper.into() };
            let generic = sections(include_str!("generic.f90"), "!!!! ")
                .into_iter()
                .find(|(names, _)| names[0] == variant);
            let code = generic.expect("every generic helper has a section").1;
            let code = code
                .replace("$N", &name)
                .replace("$T", &self.base_type(ty))
                .replace("$K", kind(ty.dtype().unwrap_or(DType::Bool)));
            let item = self.declaration(&item, Form::Passed, "intent(in)", &["item"]);
            self.helpers.insert(name, code.replace("$I", &item));
        }
        suffix
    }
}
