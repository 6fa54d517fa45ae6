//! Calls of the program's own functions: overloads, templates, and references that Python must return.

use super::Reader;
use super::loops::Access;
use super::model::{Entry, Passing, Result, Sequence, Signature, Type, Value, fail, is_output};
use super::syntax::{children, field, path};
use super::tree::Node;
use crate::python::{Py, Stmt};

#[derive(Clone)]
pub struct Argument<'a> {
    pub node: Node<'a>,
    /// Absent if it depends on the parameter, as a list in braces does.
    pub value: Option<Value>,
}

impl<'a> Reader<'a> {
    pub(super) fn call(&mut self, node: Node<'a>) -> Result<Value> {
        let (callee, list) = (field(node, "function")?, field(node, "arguments")?);
        let arguments = children(list);
        match callee.kind() {
            "field_expression" => {
                let (object, name) = (self.object(callee)?, self.text(path(field(callee, "field")?)?.name));
                return match object.ty {
                    Type::Class(_) => self.method_call(object, name, &arguments, node),
                    _ => self.library_method(object, name, &arguments, node),
                };
            }
            "primitive_type" | "sized_type_specifier" => {
                return self.type_of(callee).and_then(|ty| self.construct(&ty, list));
            }
            "identifier" | "qualified_identifier" | "template_function" => {
                let path = path(callee)?;
                match self.entry(&path)? {
                    Some(Entry::Functions(candidates)) => {
                        let given =
                            path.arguments.iter().map(|it| self.type_of(*it)).collect::<Result<Vec<_>>>()?;
                        let arguments = self.arguments(&arguments)?;
                        let id = self.choose(&candidates, &given, &arguments, node)?;
                        let function = &self.functions[id];
                        let this = function
                            .class
                            .filter(|_| !function.is_static)
                            .map(|class| Value::new(Py::atom("self"), Type::Class(class)));
                        return self.invoke(id, this, path.scope.is_some(), arguments, node);
                    }
                    Some(Entry::Variable(_) | Entry::Field(..)) => {}
                    Some(Entry::Elementwise(lambda)) => return self.mapped(lambda, &arguments),
                    None if self.text(callee).starts_with("py::")
                        && self.text(path.name).starts_with(char::is_lowercase) =>
                    {
                        return self.support_function(&path, &arguments, node);
                    }
                    _ => {
                        return match self.try_named_type(callee)? {
                            Some(ty) => self.construct(&ty, list),
                            None => self.library_function(&path, &arguments, node),
                        };
                    }
                }
            }
            _ => {}
        }
        let callee = self.expr(callee)?;
        if let Type::Array(..) = callee.ty {
            return self.library_method(callee, "at", &arguments, node);
        }
        let arguments = self.arguments(&arguments)?;
        self.call_value(callee, arguments, node)
    }

    /// Calls a function that is held in a variable, or an object.
    pub(super) fn call_value(
        &mut self,
        callee: Value,
        arguments: Vec<Argument<'a>>,
        at: Node<'a>,
    ) -> Result<Value> {
        match callee.ty.clone() {
            Type::Function(signature) => {
                let (values, outputs) = self.pass(&signature, &[], arguments, at)?;
                self.called(self.facts.has_printing_callback);
                self.results(
                    callee.py.then(format_args!("({})", Py::commas(values))),
                    signature.result.clone(),
                    outputs,
                    at,
                )
            }
            Type::Random(_, result) => {
                self.called(false);
                let engines = arguments.into_iter().filter_map(|argument| Some(argument.value?.py));
                Ok(Value::new(callee.py.then(format_args!("({})", Py::commas(engines))), (*result).clone()))
            }
            Type::Class(class) => {
                let id = self.choose(&self.methods(class, "operator()"), &[], &arguments, at)?;
                self.invoke(id, Some(callee), false, arguments, at)
            }
            _ => fail(at, "this call is not translated", "call a function, a lambda or an object"),
        }
    }

    fn methods(&self, class: usize, name: &str) -> Vec<usize> {
        let classes = std::iter::successors(Some(class), |&class| self.classes[class].base);
        classes
            .map(|class| self.overloads(Some(class), name))
            .find(|found| !found.is_empty())
            .unwrap_or_default()
    }

    pub(super) fn method_call(
        &mut self,
        object: Value,
        name: &str,
        arguments: &[Node<'a>],
        at: Node<'a>,
    ) -> Result<Value> {
        let Type::Class(class) = object.ty else { return fail(at, "", "") };
        let arguments = self.arguments(arguments)?;
        if let Some(Entry::Field(field, ty)) = self.member(class, name) {
            return self.call_value(
                object.part(object.py.then(format_args!(".{field}")), ty.clone()),
                arguments,
                at,
            );
        }
        let id = self.choose(&self.methods(class, name), &[], &arguments, at)?;
        self.invoke(id, Some(object).filter(|_| !self.functions[id].is_static), false, arguments, at)
    }

    /// An operator that the program defines, as a member of its first operand or by itself.
    pub(super) fn overloaded(&mut self, operator: &str, operands: Vec<Value>, at: Node<'a>) -> Result<Value> {
        let name = format!("operator{operator}");
        let first = operands[0].clone();
        let mut arguments: Vec<_> =
            operands.into_iter().map(|value| Argument { node: at, value: Some(value) }).collect();
        if let Type::Class(class) = first.ty
            && let Ok(id) = self.choose(&self.methods(class, &name), &[], &arguments[1..], at)
        {
            return self.invoke(id, Some(first), false, arguments.split_off(1), at);
        }
        let id = self.choose(&self.overloads(None, &name), &[], &arguments, at)?;
        self.invoke(id, None, false, arguments, at)
    }

    pub(super) fn arguments(&mut self, nodes: &[Node<'a>]) -> Result<Vec<Argument<'a>>> {
        let is_reused = std::mem::take(&mut self.frame.is_reused);
        let arguments = nodes.iter().map(|&node| {
            let text = self.text(node);
            let is_address = text.starts_with('&') || matches!(self.lookup(text), Some(Entry::Address(_)));
            let is_generic = node.kind() == "lambda_expression"
                && node.child_by_field_name("declarator").is_some_and(|it| self.text(it).contains("auto"));
            let calls = self.frame.calls;
            let mut value = (node.kind() != "initializer_list" && !is_address && !is_generic)
                .then(|| self.expr(node))
                .transpose()?;
            if let Some(value) = value.as_mut().filter(|it| {
                it.ty.is_number() && (is_reused && self.frame.calls > calls || self.frame.is_aliased)
            }) {
                *value = Value::new(self.hold("index", value.py.clone()), value.ty.clone());
            }
            Ok(Argument { node, value })
        });
        let arguments = arguments.collect();
        self.frame.is_reused = is_reused;
        arguments
    }

    /// The overload that fits best, which is an instance if that is a template.
    pub(super) fn choose(
        &mut self,
        candidates: &[usize],
        given: &[Type],
        arguments: &[Argument<'a>],
        at: Node<'a>,
    ) -> Result<usize> {
        let fits = candidates.iter().filter_map(|&id| {
            let function = &self.functions[id];
            let parameters = &function.signature.parameters;
            (arguments.len() <= parameters.len()
                && function.defaults[arguments.len()..].iter().all(Option::is_some))
            .then_some(())?;
            let mut bound: Vec<_> = function.generics.iter().copied().zip(given.iter().cloned()).collect();
            let mut cost = u32::from(!function.generics.is_empty());
            for (value, (wanted, _)) in
                arguments.iter().zip(parameters).filter_map(|(it, wanted)| Some((it.value.as_ref()?, wanted)))
            {
                let is_deduced = self.deduce(wanted, &value.ty, &function.generics, &mut bound);
                cost += if is_deduced {
                    0
                } else {
                    2 * self.distance(&value.ty, wanted).or((candidates.len() == 1).then_some(99))?
                };
            }
            let deduced = function
                .generics
                .iter()
                .map(|name| Some(bound.iter().find(|(own, _)| own == name)?.1.clone()));
            Some((cost, id, deduced.collect::<Option<Vec<_>>>()?))
        });
        match fits.min_by_key(|(cost, ..)| *cost) {
            Some((_, id, deduced)) if deduced.is_empty() => Ok(id),
            Some((_, id, deduced)) => self.function_instance(id, deduced, at),
            None if !self.errors.is_empty() => fail(at, "", ""),
            None => fail(
                at,
                "nothing that can be translated takes these arguments",
                "check their types, or define it among the sources",
            ),
        }
    }

    /// Binds the template parameters in `wanted`. Returns whether there are any.
    fn deduce(
        &self,
        wanted: &Type,
        given: &Type,
        generics: &[&'a str],
        bound: &mut Vec<(&'a str, Type)>,
    ) -> bool {
        let mut bind = |name: &str, ty| {
            generics.iter().find(|own| **own == name).map(|own| bound.push((own, ty))).is_some()
        };
        let pairs: Vec<(&Type, &Type)> = match (wanted, given) {
            (Type::Generic(name), _) => return bind(name, given.clone()),
            (
                Type::List(Sequence::Array(Some(name)), wanted),
                Type::List(Sequence::Array(Some(length)), given),
            ) => {
                let has_length = bind(name, Type::Constant(length.clone()));
                return self.deduce(wanted, given, generics, bound) || has_length;
            }
            (
                Type::List(_, wanted) | Type::Pointer(wanted) | Type::Handle(wanted),
                Type::List(_, given) | Type::Pointer(given) | Type::Handle(given),
            ) => {
                vec![(wanted, given)]
            }
            (Type::Map { key, value, .. }, Type::Map { key: own_key, value: own, .. }) => {
                vec![(key, own_key), (value, own)]
            }
            (Type::Tuple(wanted), Type::Tuple(given)) => wanted.iter().zip(given).collect(),
            // An instance of a class template, with its name first.
            (Type::Tuple(wanted), Type::Class(class)) => {
                wanted.iter().skip(1).zip(&self.classes[*class].origin.1).collect()
            }
            _ => Vec::new(),
        };
        pairs.into_iter().filter(|(wanted, given)| self.deduce(wanted, given, generics, bound)).count() > 0
    }

    /// A function's signature. A result that is `auto` is found by writing the function.
    pub(super) fn signature(&mut self, id: usize) -> Signature {
        if self.functions[id].signature.result == Type::Auto {
            self.write_function(id);
        }
        self.functions[id].signature.clone()
    }

    pub(super) fn function_path(&self, id: usize) -> String {
        let function = &self.functions[id];
        function.class.map_or(String::new(), |class| format!("{}.", self.classes[class].name))
            + &function.python_name
    }

    /// `is_qualified` says that the call names the class, and so is not virtual.
    fn invoke(
        &mut self,
        id: usize,
        object: Option<Value>,
        is_qualified: bool,
        arguments: Vec<Argument<'a>>,
        at: Node<'a>,
    ) -> Result<Value> {
        let (signature, defaults) = (self.signature(id), self.functions[id].defaults.clone());
        let (mut values, outputs) = self.pass(&signature, &defaults, arguments, at)?;
        let function = &self.functions[id];
        let (returns_reference, start) =
            (function.returns_reference, function.node.map_or(0, |node| node.start_byte()));
        let is_accessor = returns_reference
            && function.node.and_then(|it| it.child_by_field_name("body")).is_some_and(|it| {
                self.text(it).matches(';').count() <= 2 && !self.text(it).contains("*this")
            });
        let may_change = !function.is_const && !is_accessor;
        let callee = match &object {
            Some(object) if !is_qualified => object.py.then(format_args!(".{}", function.python_name)).text,
            _ => self.function_path(id),
        };
        values.splice(0..0, object.as_ref().filter(|_| is_qualified).map(|object| object.py.clone()));
        let special = object
            .as_ref()
            .filter(|_| !is_qualified)
            .and_then(|object| special_call(&function.python_name, &object.py, &values));
        let call = special.unwrap_or_else(|| Py::call(&callee, values.clone()));
        self.called(
            self.facts.printing.contains(&start) || function.is_virtual && self.facts.has_printing_callback,
        );
        if let Some(object) = object.as_ref().filter(|_| may_change) {
            self.written(object);
        }
        let place = (returns_reference && outputs.is_empty())
            .then(|| self.referred_place(id, &callee, &call, values));
        let value = self.results(call, signature.result, outputs, at)?;
        Ok(Value { place, origin: object.and_then(|object| object.origin), ..value })
    }

    fn called(&mut self, may_print: bool) {
        self.frame.calls += 1;
        self.frame.writes.push(Access::globals());
        if may_print {
            self.frame.printing_calls += 1;
            self.note_printing();
        }
        self.forget_style();
    }

    /// The values to pass, and the places that take what comes back.
    pub(super) fn pass(
        &mut self,
        signature: &Signature,
        defaults: &[Option<Node<'a>>],
        mut arguments: Vec<Argument<'a>>,
        at: Node<'a>,
    ) -> Result<(Vec<Py>, Vec<Value>)> {
        arguments.extend(
            defaults.iter().skip(arguments.len()).flatten().map(|&node| Argument { node, value: None }),
        );
        if arguments.len() != signature.parameters.len() {
            return fail(
                at,
                format!("this call needs {} arguments", signature.parameters.len()),
                "pass them all",
            );
        }
        let (mut values, mut outputs, mut references) =
            (Vec::new(), Vec::new(), Vec::<(String, bool)>::new());
        for (Argument { node, value }, parameter @ (ty, passing)) in
            arguments.into_iter().zip(&signature.parameters)
        {
            let value = match (value, passing) {
                (Some(array), Passing::Address) => self.nth_part(&array, 0, node)?,
                (None, Passing::Address) => self.pointee(node)?,
                (Some(value), _) => value,
                (None, _) => self.expr_for(node, ty)?,
            };
            if *passing != Passing::Value && !ty.is_mutable() && value.place.is_some() {
                if references.iter().any(|(other, is_changed)| {
                    *other == value.py.text && (*is_changed || is_output(parameter))
                }) {
                    return fail(
                        node,
                        "this is passed by reference twice, and may be changed",
                        "pass a copy for one of them",
                    );
                }
                references.push((value.py.text.clone(), is_output(parameter)));
            }
            match (passing, ty) {
                _ if is_output(parameter) => outputs.push(value.clone()),
                (Passing::Reference | Passing::Address, _) => self.written(&value),
                (_, Type::Pointer(item)) => self.written(&value.part(value.py.index(0), (**item).clone())),
                (_, Type::Handle(target)) => self.written(&Value { ty: (**target).clone(), ..value.clone() }),
                _ => {}
            }
            let is_sliced = *passing == Passing::Value
                && matches!((&value.ty, ty), (Type::Class(own), Type::Class(wanted)) if own != wanted);
            values
                .push(if is_sliced { self.kept(value, ty, node) } else { self.convert(value, ty, node) }?.py);
        }
        Ok((values, outputs))
    }

    /// The value of a call. One that has outputs is made ahead of its statement.
    fn results(&mut self, call: Py, result: Type, outputs: Vec<Value>, at: Node<'a>) -> Result<Value> {
        if outputs.is_empty() {
            return Ok(Value::new(call, result));
        }
        let value =
            if result == Type::Void { Value::void() } else { Value::new(self.fresh("result"), result) };
        let mut targets: Vec<_> = [value.py.clone()].into_iter().filter(|_| value.ty != Type::Void).collect();
        let mut later = Vec::new();
        for output in outputs {
            self.written(&output);
            targets.push(self.plain_place(&output).unwrap_or_else(|| {
                let held = self.fresh("changed");
                later.push((output, held.clone()));
                held
            }));
        }
        self.emit(Stmt::assign(Py::commas(targets), call));
        later
            .into_iter()
            .try_for_each(|(output, held)| self.store(&output, Value::new(held, output.ty.clone()), at))?;
        Ok(value)
    }

    pub(super) fn choose_constructor(
        &mut self,
        class: usize,
        arguments: &[Node<'a>],
        at: Node<'a>,
    ) -> Result<(usize, Vec<Py>)> {
        let arguments = self.arguments(arguments)?;
        self.constructor_for(class, arguments, at)
    }

    pub(super) fn constructor_for(
        &mut self,
        class: usize,
        arguments: Vec<Argument<'a>>,
        at: Node<'a>,
    ) -> Result<(usize, Vec<Py>)> {
        let id = self.choose(&self.classes[class].constructors.clone(), &[], &arguments, at)?;
        let function = self.functions[id].clone();
        self.called(function.node.is_some_and(|node| self.facts.printing.contains(&node.start_byte())));
        match self.pass(&function.signature, &function.defaults, arguments, at)? {
            (values, outputs) if outputs.is_empty() => Ok((id, values)),
            _ => fail(
                at,
                "a constructor that changes a number by reference is not translated",
                "make the parameter `const`",
            ),
        }
    }
}

/// A special method as the syntax that calls it.
fn special_call(name: &str, object: &Py, arguments: &[Py]) -> Option<Py> {
    const SYMBOLS: [(&str, &str); 12] = [
        ("add", "+"),
        ("sub", "-"),
        ("mul", "*"),
        ("truediv", "/"),
        ("mod", "%"),
        ("xor", "^"),
        ("lt", "<"),
        ("gt", ">"),
        ("le", "<="),
        ("ge", ">="),
        ("eq", "=="),
        ("ne", "!="),
    ];
    Some(match name.strip_prefix("__")?.strip_suffix("__")? {
        "call" => object.then(format_args!("({})", Py::commas(arguments.iter().cloned()))),
        "getitem" => object.index(arguments.first()?),
        "neg" => object.unary("-"),
        name => {
            let py = object.binary(SYMBOLS.iter().find(|(own, _)| *own == name)?.1, arguments.first()?);
            // Its negation must call the same method.
            Py::new(py.text, py.prec)
        }
    })
}
