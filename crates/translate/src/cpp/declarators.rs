//! Reads types and declarators, and writes types as hints.

use std::rc::Rc;

use super::Reader;
use super::model::{Entry, Passing, Result, Sequence, Sign, Signature, Type, fail, is_output};
use super::syntax::{child_of_kind, children, field, path, unsupported};
use super::tree::Node;

/// One declared name.
pub struct Declared<'a> {
    /// An abstract declarator has none.
    pub name: Option<Node<'a>>,
    pub ty: Type,
    pub is_reference: bool,
    /// The declarator of a function, whose result is then `ty`.
    pub function: Option<Node<'a>>,
    pub value: Option<Node<'a>>,
}

impl<'a> Reader<'a> {
    /// Whether a declaration has a specifier or a qualifier such as `static` or `const`.
    pub(super) fn has_word(&self, node: Node, word: &str) -> bool {
        node.all_children().any(|child| self.text(child) == word)
    }

    pub(super) fn type_of(&mut self, node: Node<'a>) -> Result<Type> {
        match node.kind() {
            "type_descriptor" => {
                let base = self.type_of(field(node, "type")?)?;
                let declared = self.declarator(node.child_by_field_name("declarator"), base)?;
                declared
                    .function
                    .map_or(Ok(declared.ty.clone()), |function| self.function_type(function, declared.ty))
            }
            "placeholder_type_specifier" => Ok(Type::Auto),
            "decltype" => {
                self.apart(|this| this.expr(super::syntax::first_child(node)?)).0.map(|value| value.ty)
            }
            "struct_specifier" | "class_specifier" if node.child_by_field_name("body").is_some() => {
                self.define_class(node)
            }
            "enum_specifier" => self.enumeration(node),
            "struct_specifier" | "class_specifier" => self.named_type(field(node, "name")?),
            "dependent_type" => self.type_of(super::syntax::first_child(node)?),
            "sized_type_specifier" => {
                let has = |word| self.text(node).split_whitespace().any(|own| own == word);
                if has("double") {
                    return fail(node, "Python has no `long double`", "use `double`");
                }
                let bits = [("char", 8), ("short", 16), ("long", 64)]
                    .iter()
                    .find(|(word, _)| has(word))
                    .map_or(32, |it| it.1);
                Ok(Type::Int(bits, if has("unsigned") { Sign::Unsigned } else { Sign::Signed }))
            }
            "primitive_type"
            | "type_identifier"
            | "identifier"
            | "qualified_identifier"
            | "template_type"
            | "template_function"
            | "namespace_identifier" => self.named_type(node),
            "number_literal" | "binary_expression" | "parenthesized_expression" => {
                Ok(Type::Constant(self.expr(node)?.sum().py().text))
            }
            _ => unsupported(node),
        }
    }

    fn named_type(&mut self, node: Node<'a>) -> Result<Type> {
        match self.try_named_type(node)? {
            Some(ty) => Ok(ty),
            None => fail(
                node,
                format!("the type `{}` is not translated", self.text(node)),
                "use a standard container or a struct",
            ),
        }
    }

    /// The type that a name stands for, if it stands for one.
    pub(super) fn try_named_type(&mut self, node: Node<'a>) -> Result<Option<Type>> {
        let path = path(node)?;
        let name = self.text(path.name);
        let entry = self.entry(&path)?;
        if matches!(entry, Some(Entry::Functions(_)))
            || entry.is_none() && library_type(name, &[const { Type::Auto }; 2][..]).is_none()
        {
            return Ok(None);
        }
        let is_least_first = path.arguments.get(2).map(|order| self.text(*order).contains("greater"));
        if ["priority_queue", "set", "map"].contains(&name)
            && path.arguments.len() > 1 + usize::from(name == "map")
            && is_least_first != Some(name == "priority_queue")
        {
            return fail(
                node,
                "a container with an order of its own is not translated",
                "store keys that sort as they are",
            );
        }
        let wanted = if name == "priority_queue" { 1 } else { usize::MAX };
        let arguments = path
            .arguments
            .iter()
            .take(wanted)
            .map(|argument| self.type_of(*argument))
            .collect::<Result<Vec<_>>>()?;
        Ok(match entry {
            Some(Entry::Type(Type::Unknown)) => return fail(node, "", ""),
            Some(Entry::Type(ty)) => Some(ty),
            Some(Entry::ClassTemplate(..)) if arguments.iter().any(|it| matches!(it, Type::Generic(_))) => {
                Some(Type::Tuple([Type::Constant(name.to_owned())].into_iter().chain(arguments).collect()))
            }
            Some(Entry::ClassTemplate(generics, class)) => {
                Some(self.class_instance(class, &generics, arguments)?)
            }
            Some(Entry::Variable(constant)) if node.kind() == "type_identifier" => {
                Some(Type::Constant(constant.py.text))
            }
            Some(_) => None,
            None => library_type(name, &arguments).map(|ty| match ty {
                Type::List(Sequence::Heap(_), item) => {
                    Type::List(Sequence::Heap(is_least_first.is_some()), item)
                }
                other => other,
            }),
        })
    }

    pub(super) fn declarator(&mut self, node: Option<Node<'a>>, base: Type) -> Result<Declared<'a>> {
        let mut declared =
            Declared { name: None, ty: base, is_reference: false, function: None, value: None };
        let mut next = node;
        while let Some(node) = next {
            next = node.child_by_field_name("declarator");
            match node.kind().trim_start_matches("abstract_") {
                "init_declarator" => declared.value = node.child_by_field_name("value"),
                "reference_declarator" => (declared.is_reference, next) = (true, children(node).pop()),
                "parenthesized_declarator" => next = children(node).pop(),
                "pointer_declarator" => {
                    declared.ty = match (declared.function.take(), declared.ty) {
                        (Some(function), result) => self.function_type(function, result)?,
                        (None, Type::Char) => Type::Text,
                        (None, Type::Auto) => Type::Auto,
                        (None, class @ Type::Class(_)) => Type::Handle(Rc::new(class)),
                        (None, item) => Type::Pointer(Rc::new(item)),
                    };
                }
                "array_declarator" => {
                    let length = node.child_by_field_name("size").map(|size| self.expr(size)).transpose()?;
                    declared.ty = Type::List(
                        Sequence::Array(length.map(|it| it.sum().py().text)),
                        Rc::new(declared.ty),
                    );
                }
                "function_declarator" => {
                    declared.function = Some(node);
                    if let Some(trailing) = child_of_kind(node, "trailing_return_type") {
                        declared.ty = self.type_of(super::syntax::first_child(trailing)?)?;
                    }
                }
                _ => (declared.name, next) = (Some(node), None),
            }
        }
        Ok(declared)
    }

    fn function_type(&mut self, function: Node<'a>, result: Type) -> Result<Type> {
        let parameters =
            self.parameters(function, None)?.into_iter().map(|(_, parameter)| parameter).collect();
        Ok(Type::Function(Rc::new(Signature { parameters, result })))
    }

    /// The parameters of a function's declarator. Its body, if there is one, tells what a pointer is for.
    pub(super) fn parameters(
        &mut self,
        function: Node<'a>,
        body: Option<Node<'a>>,
    ) -> Result<Vec<(Declared<'a>, (Type, Passing))>> {
        let mut parameters = Vec::new();
        for node in children(field(function, "parameters")?) {
            let base = self.type_of(field(node, "type")?)?;
            let mut declared = self.declarator(node.child_by_field_name("declarator"), base)?;
            declared.value = node.child_by_field_name("default_value");
            if let Some(function) = declared.function.take() {
                declared.ty = self.function_type(function, declared.ty)?;
            }
            let is_const = self.has_word(node, "const");
            let is_temporary =
                node.child_by_field_name("declarator").is_some_and(|it| self.text(it).starts_with("&&"));
            let uses = declared.name.zip(body).map(|(name, body)| self.pointer_uses(self.text(name), body));
            let parameter = match (&declared.ty, uses) {
                (Type::Void, _) => continue,
                (Type::Pointer(item), Some((true, false))) => ((**item).clone(), Passing::Address),
                (Type::Handle(class), Some((_, true))) => (Type::Pointer(class.clone()), Passing::Value),
                (Type::List(Sequence::Array(_), item), _)
                    if !declared.is_reference && self.text(node).ends_with(']') =>
                {
                    (Type::Pointer(item.clone()), Passing::Value)
                }
                (ty, _) if declared.is_reference && !is_temporary => {
                    (ty.clone(), if is_const { Passing::Constant } else { Passing::Reference })
                }
                (ty, _) => (ty.clone(), Passing::Value),
            };
            parameters.push((declared, parameter));
        }
        Ok(parameters)
    }

    /// Whether a body dereferences a name, and whether it subscripts it.
    fn pointer_uses(&self, name: &str, body: Node) -> (bool, bool) {
        let (mut is_dereferenced, mut is_subscripted) = (false, false);
        let uses = body.subtree().filter(|it| it.kind() == "identifier" && self.text(*it) == name);
        for parent in uses.filter_map(Node::parent) {
            is_dereferenced |= parent.kind() == "pointer_expression" && self.text(parent).starts_with('*');
            is_subscripted |= parent.kind() == "subscript_expression";
        }
        (is_dereferenced, is_subscripted)
    }

    pub(super) fn hint(&self, ty: &Type) -> String {
        let all = |types: &mut dyn Iterator<Item = &Type>| {
            types.map(|ty| self.hint(ty)).collect::<Vec<_>>().join(", ")
        };
        match ty {
            Type::Void | Type::Null => "None".to_owned(),
            Type::Bool => "bool".to_owned(),
            Type::Char | Type::Text => "str".to_owned(),
            Type::Int(..) => "int".to_owned(),
            Type::Float(32) => "np.float32".to_owned(),
            Type::Float(_) => "float".to_owned(),
            Type::Complex => "complex".to_owned(),
            Type::List(_, item) | Type::Pointer(item) => format!("list[{}]", self.hint(item)),
            Type::Map { key, value, .. } => format!("dict[{}, {}]", self.hint(key), self.hint(value)),
            Type::Set { item, .. } => format!("set[{}]", self.hint(item)),
            Type::Tuple(items) => format!("tuple[{}]", all(&mut items.iter())),
            Type::Class(class) => self.classes[*class].name.clone(),
            Type::Handle(target) | Type::Optional(target) => format!("{} | None", self.hint(target)),
            Type::Function(signature) => {
                format!(
                    "Callable[[{}], {}]",
                    all(&mut signature.parameters.iter().map(|(ty, _)| ty)),
                    self.result_hint(signature)
                )
            }
            Type::Array(item, _) => format!("NDArray[{}]", super::support::dtype(item)),
            Type::Stream => "_Stream".to_owned(),
            Type::Exception => "Exception".to_owned(),
            Type::Random(name, _) => (*name).to_owned(),
            _ => "Any".to_owned(),
        }
    }

    pub(super) fn result_hint(&self, signature: &Signature) -> String {
        let outputs =
            signature.parameters.iter().filter(|parameter| is_output(parameter)).map(|(ty, _)| ty.clone());
        let mut results: Vec<_> =
            [signature.result.clone()].into_iter().filter(|ty| *ty != Type::Void).chain(outputs).collect();
        self.hint(&if results.len() > 1 { Type::Tuple(results) } else { results.pop().unwrap_or(Type::Void) })
    }
}

/// A type of the language or of the standard library.
fn library_type(name: &str, arguments: &[Type]) -> Option<Type> {
    let argument = |index: usize| Rc::new(arguments.get(index).cloned().unwrap_or(Type::Auto));
    let sized = |digits: &str, sign| {
        digits.strip_suffix("_t")?.parse().ok().filter(|bits| *bits <= 64).map(|bits| Type::Int(bits, sign))
    };
    Some(match name {
        "void" => Type::Void,
        "bool" => Type::Bool,
        "char" => Type::Char,
        "int" => Type::INT,
        "float" => Type::Float(32),
        "double" => Type::DOUBLE,
        "size_t" | "size_type" => Type::SIZE,
        "ptrdiff_t" | "ssize_t" => Type::LONG,
        "string" | "string_view" => Type::Text,
        "complex" if *argument(0) != Type::Float(32) => Type::Complex,
        "vector" | "deque" | "queue" | "list" | "initializer_list" => {
            Type::List(Sequence::Vector, argument(0))
        }
        "stack" => Type::List(Sequence::Stack, argument(0)),
        "priority_queue" => Type::List(Sequence::Heap(false), argument(0)),
        "array" => {
            let length = if let Type::Constant(length) | Type::Generic(length) = &*argument(1) {
                Some(length.clone())
            } else {
                None
            };
            Type::List(Sequence::Array(length), argument(0))
        }
        "map" | "unordered_map" | "Dict" => {
            Type::Map { key: argument(0), value: argument(1), is_ordered: name == "map" }
        }
        "set" | "unordered_set" => Type::Set { item: argument(0), is_ordered: name == "set" },
        "pair" | "tuple" => Type::Tuple(arguments.to_vec()),
        "Array" => match &*argument(1) {
            Type::Constant(rank) => Type::Array(argument(0), rank.parse().ok()?),
            _ => Type::Unknown,
        },
        "optional" => Type::Optional(argument(0)),
        "shared_ptr" | "unique_ptr" => match &*argument(0) {
            Type::List(Sequence::Array(None), item) => Type::Pointer(item.clone()),
            target if target.is_mutable() || matches!(target, Type::Auto | Type::Generic(_)) => {
                Type::Handle(argument(0))
            }
            _ => return None,
        },
        "function" => (*argument(0)).clone(),
        "ostream" | "ostringstream" => Type::Stream,
        "exception" | "runtime_error" | "logic_error" | "invalid_argument" | "domain_error"
        | "out_of_range" => Type::Exception,
        "mt19937" => Type::Random("_Twister", Rc::new(Type::Int(32, Sign::Unsigned))),
        "uniform_real_distribution" if *argument(0) != Type::Float(32) => {
            Type::Random("_Uniform", Rc::new(Type::DOUBLE))
        }
        "normal_distribution" if *argument(0) != Type::Float(32) => {
            Type::Random("_Normal", Rc::new(Type::DOUBLE))
        }
        _ => match name.strip_prefix("uint") {
            Some(digits) => sized(digits, Sign::Unsigned)?,
            None => sized(name.strip_prefix("int")?, Sign::Signed)?,
        },
    })
}
