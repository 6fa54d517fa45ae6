//! Lowers calls of the user's functions, of the library's, and of primitives.

use super::conversions::unwrap;
use super::*;
use crate::primitives;
use crate::types::Origin;

pub fn primitive(name: &str, operands: Vec<Expr>, ty: Type) -> Expr {
    Expr::new(Node::Primitive(primitives::find(name).expect("the table has every name in use")), operands, ty)
}

/// Stands for a function that is passed as an argument, until the parameter tells which instance is meant.
fn definition_marker(definition: usize) -> Expr {
    Expr::leaf(Node::Function(definition), Type::Unknown)
}

impl<'a> Checker<'a> {
    pub(super) fn call(&mut self, call: &'a ast::ExprCall) -> Checked {
        match (self.resolve(&call.func), self.path(&call.func), &*call.func) {
            (Some(Global::Function(definition)), ..) => self.call_with(definition, None, call),
            (Some(Global::Class(class)), ..) => self.call_with(self.classes[class].constructor, None, call),
            (Some(Global::Variable(_)), ..) => {
                self.allow_keywords(call, &[])?;
                let mut operands = self.operands([&*call.func].into_iter().chain(&call.arguments.args))?;
                self.call_value(operands.remove(0), operands)
            }
            (_, Some(path), _) => self.builtin(&path, call),
            (_, _, ast::Expr::Attribute(method)) => {
                if let Some(Global::Class(class)) = self.resolve(&method.value)
                    && let Some(&definition) = self.classes[class].methods.get(method.attr.as_str())
                {
                    return self.call_with(definition, None, call);
                }
                let receiver = unwrap(self.expr(&method.value)?);
                match self.special_method(&receiver, method.attr.as_str()) {
                    Some(definition) => {
                        let receiver = self.definitions[definition].class.map(|_| receiver);
                        self.call_with(definition, receiver, call)
                    }
                    None => self.method(receiver, method.attr.as_str(), call),
                }
            }
            _ => self.unsupported(&*call.func, "a call of this"),
        }
    }

    pub(super) fn allow_keywords(&mut self, call: &ast::ExprCall, allowed: &[&str]) -> Checked<()> {
        match call
            .arguments
            .keywords
            .iter()
            .find(|it| it.arg.as_ref().is_none_or(|name| !allowed.contains(&name.as_str())))
        {
            Some(keyword) => self.unsupported(keyword, "this keyword argument"),
            None => Ok(()),
        }
    }

    /// Calls a function of one argument, as `map` and `key=` do.
    pub(super) fn apply(&mut self, function: &'a ast::Expr, argument: Expr) -> Checked {
        if let ast::Expr::Lambda(lambda) = function
            && let Some([parameter]) = lambda.parameters.as_ref().map(|parameters| &parameters.args[..])
        {
            let id = self.instances[self.frame.function].variable_at[&parameter.name().start()];
            self.assign_variable(id, argument)?;
            return self.expr(&lambda.body);
        }
        match (self.resolve(function), self.path(function), function) {
            (Some(Global::Function(definition)), ..) => {
                self.call_with_values(definition, vec![Some(argument)])
            }
            (None, Some(path), _) => self.plain_builtin(&path, vec![argument], function.range()),
            (None, _, ast::Expr::Attribute(method)) if method.attr.as_str() == "get" => {
                let dict = self.expr(&method.value)?;
                self.item(dict, argument)
            }
            _ => self.expr(function).and_then(|function| self.call_value(function, vec![argument])),
        }
    }

    pub(super) fn call_with(
        &mut self,
        definition: usize,
        receiver: Option<Expr>,
        call: &'a ast::ExprCall,
    ) -> Checked {
        let mut values: Vec<_> = receiver.into_iter().collect();
        let mut is_complete = true;
        for node in
            call.arguments.args.iter().chain(call.arguments.keywords.iter().map(|keyword| &keyword.value))
        {
            if let Some(Global::Function(passed)) = self.resolve(node) {
                values.push(definition_marker(passed));
                continue;
            }
            let more = self.after(&mut values, |checker| checker.operands([node]));
            is_complete &= more.map(|more| values.extend(more)).is_ok();
        }
        if !is_complete {
            return Err(Stop);
        }
        let named = values.split_off(values.len() - call.arguments.keywords.len());
        let mut bound: Vec<_> = values.into_iter().map(Some).collect();
        for (keyword, value) in call.arguments.keywords.iter().zip(named) {
            let info = &self.definitions[definition];
            let mut names =
                info.parameters.iter().skip(usize::from(info.is_constructor)).map(|parameter| parameter.name);
            let Some(position) = names.position(|name| keyword.arg.as_deref() == Some(name)) else {
                return self.refuse(
                    keyword,
                    "no parameter of this name can be translated",
                    "pass the argument another way",
                );
            };
            bound.resize(bound.len().max(position + 1), None);
            bound[position] = Some(value);
        }
        self.call_with_values(definition, bound)
    }

    /// Calls a function, with default values for the arguments that are missing.
    fn call_with_values(&mut self, definition: usize, mut bound: Vec<Option<Expr>>) -> Checked {
        let info = &self.definitions[definition];
        let (name, parameters) = (info.name, info.parameters[usize::from(info.is_constructor)..].to_vec());
        if bound.len() > parameters.len() {
            return self
                .refuse_here(format!("`{name}` takes {} arguments", parameters.len()), "remove the others");
        }
        bound.resize(parameters.len(), None);
        let mut values = Vec::new();
        for (value, parameter) in bound.into_iter().zip(parameters) {
            values.push(match (value, parameter.default) {
                (Some(value), _) => value,
                (None, Some(default)) => self.default_value(default)?,
                (None, None) => {
                    return self.refuse_here(format!("`{name}` needs `{}`", parameter.name), "pass it");
                }
            });
        }
        self.call_definition(definition, values)
    }

    fn default_value(&mut self, node: &'a ast::Expr) -> Checked {
        if let Some(field) =
            node.as_call_expr().filter(|call| self.path(&call.func).as_deref() == Some("dataclasses.field"))
        {
            return match (
                field.arguments.find_keyword("default"),
                field.arguments.find_keyword("default_factory"),
            ) {
                (Some(default), _) => self.expr(&default.value),
                (_, Some(factory)) => {
                    self.plain_builtin(self.module.slice(&factory.value), Vec::new(), node.range())
                }
                _ => self.unsupported(node, "this field"),
            };
        }
        let value = self.expr(node)?;
        if value.ty.is_mutable() && value.root().is_none() {
            return self.refuse(
                node,
                "a mutable default is shared by all calls",
                "pass it explicitly, or default to `None`",
            );
        }
        Ok(value)
    }

    pub(super) fn call_definition(&mut self, definition: usize, mut values: Vec<Expr>) -> Checked {
        let info = &self.definitions[definition];
        if info.is_support && !values.iter().all(|value| value.ty.is_known()) {
            return self.doubt(self.frame.range, "the items");
        }
        let id = self.instance(definition, &values.iter().map(|value| value.ty.clone()).collect::<Vec<_>>());
        let parameters = self.program.functions[id].parameters.clone();
        if parameters.len() != values.len() {
            return self.refuse_here(
                format!("`{}` takes {} arguments", self.program.functions[id].name, parameters.len()),
                "pass that many",
            );
        }
        for (&parameter, value) in parameters.iter().zip(&values) {
            match value.node {
                Node::Function(passed) => self.make_callable(parameter, passed),
                _ => self.widen_variable(
                    parameter,
                    &value.ty.with_dtype(value.dtype()).join(&value.ty).unwrap_or_default(),
                )?,
            }
        }
        self.lower_function(id);
        self.frame.callees.push(id);
        let Function { parameters, has_effects, result, .. } = &self.program.functions[id];
        let (parameters, has_effects, result) = (parameters.clone(), *has_effects, result.clone());
        let mut arguments = Vec::new();
        for (parameter, value) in parameters.into_iter().zip(values.drain(..)) {
            let ty = self.program.variables[parameter].ty.clone();
            match (&value.node, &ty) {
                (_, Type::None) => {}
                (&Node::Function(passed), &Type::Callable(signature)) => {
                    arguments.push(self.callback(passed, signature)?)
                }
                _ => {
                    let value = self.coerce(value, &ty)?;
                    // What a callee may change has to be a variable.
                    let is_loose = has_effects
                        && ty.is_mutable()
                        && value.root().is_none()
                        && (self.is_fortran() || !ty.is_array());
                    arguments.push(if is_loose { self.spill("argument", value) } else { value });
                }
            }
        }
        if result == Type::Unknown {
            return self
                .doubt(self.frame.range, format!("the result of `{}`", self.program.functions[id].name));
        }
        if has_effects {
            let is_support = self.program.functions[id].is_support;
            let roots: Vec<_> = arguments.iter().filter(|it| it.ty.is_mutable()).take(1).cloned().collect();
            match roots.first() {
                Some(changed) if is_support && !self.program.functions[id].name.contains("random") => {
                    self.note_mutation(changed)
                }
                _ => self.note_effect(),
            }
        }
        Ok(self.settle(Expr::new(Node::Call(id), arguments, result), has_effects))
    }

    /// Gives a call a statement of its own if it needs one. A Fortran subroutine stands for a tuple result.
    fn settle(&mut self, call: Expr, has_effects: bool) -> Expr {
        match call.ty.clone() {
            Type::Tuple(parts) if self.is_fortran() => {
                let results: Vec<_> = parts.iter().map(|ty| self.temporary("part", ty.clone())).collect();
                self.borrowed.extend(results.iter().filter_map(Expr::as_variable));
                self.frame.effects += usize::from(has_effects);
                self.emit(StmtKind::Unpack(results.clone(), call));
                Expr::tuple(results)
            }
            ty if has_effects || ty == Type::None => self.hoist("value", call),
            _ => call,
        }
    }

    fn make_callable(&mut self, parameter: VariableId, passed: usize) {
        if self.program.variables[parameter].ty == Type::Unknown {
            let parameters = vec![Type::Unknown; self.definitions[passed].parameters.len()];
            self.program.signatures.push(Signature { parameters, result: Type::Unknown });
            self.program.variables[parameter].ty = Type::Callable(self.program.signatures.len() - 1);
            self.has_learned = true;
        }
    }

    /// The instance of a function that fits a signature.
    fn callback(&mut self, definition: usize, signature: SignatureId) -> Checked {
        let (name, types) =
            (self.definitions[definition].name, self.program.signatures[signature].parameters.clone());
        if !types.iter().all(Type::is_known) {
            return self.doubt(self.frame.range, format!("the parameters of `{name}`"));
        }
        let id = self.instance(definition, &types);
        let parameters = self.program.functions[id].parameters.clone();
        parameters.iter().zip(&types).try_for_each(|(&parameter, ty)| self.widen_variable(parameter, ty))?;
        self.lower_function(id);
        self.frame.callees.push(id);
        let result = self.program.functions[id].result.clone();
        self.widen(
            |program| &mut program.signatures[signature].result,
            &result,
            |_| "the function's result".into(),
        )?;
        let result = self.program.signatures[signature].result.clone();
        self.widen_result(id, &result)?;
        let taken = self.program.functions[id]
            .parameters
            .iter()
            .map(|&parameter| self.program.variables[parameter].ty.clone());
        let has = Type::Tuple(taken.chain([self.program.functions[id].result.clone()]).collect());
        if !has.same(&Type::Tuple(types.into_iter().chain([result]).collect())) {
            return self.refuse_here(
                format!("`{name}` does not have the types that it is called with"),
                "annotate both alike",
            );
        }
        Ok(Expr::leaf(Node::Function(id), Type::Callable(signature)))
    }

    fn call_value(&mut self, function: Expr, arguments: Vec<Expr>) -> Checked {
        if let Some(method) = self.special_method(&function, "__call__") {
            return self.call_definition(method, [vec![function], arguments].concat());
        }
        let signature = match function.ty {
            Type::Callable(signature)
                if self.program.signatures[signature].parameters.len() == arguments.len() =>
            {
                signature
            }
            _ => {
                return self.refuse_here(
                    "this cannot be called with these arguments",
                    "pass a function that takes them all",
                );
            }
        };
        let mut operands = vec![function];
        for (position, argument) in arguments.into_iter().enumerate() {
            if !self.program.signatures[signature].parameters[position].same(&argument.ty) {
                self.widen(
                    |program| &mut program.signatures[signature].parameters[position],
                    &argument.ty,
                    |_| "the argument".into(),
                )?;
            }
            let argument =
                self.coerce(argument, &self.program.signatures[signature].parameters[position].clone())?;
            let is_loose = argument.ty.is_mutable() && argument.root().is_none();
            operands.push(if is_loose { self.spill("argument", argument) } else { argument });
        }
        let result = self.program.signatures[signature].result.clone();
        if result == Type::Unknown {
            return self.doubt(self.frame.range, "the result");
        }
        self.note_effect();
        Ok(self.settle(Expr::new(Node::CallValue, operands, result), true))
    }

    pub(super) fn library_definition(&self, name: &str) -> Option<usize> {
        if let Global::Function(definition) = self.scopes[1].get(name)? { Some(*definition) } else { None }
    }

    /// Calls a function of `library`.
    pub(super) fn library(&mut self, name: &str, arguments: Vec<Expr>) -> Checked {
        let definition = self.library_definition(name).expect("the library has every name in use");
        self.call_with_values(definition, arguments.into_iter().map(Some).collect())
    }

    /// A primitive if the target has it, and else the library's function of that name.
    pub(super) fn operation(&mut self, name: &str, operands: Vec<Expr>, ty: Type) -> Checked {
        let has =
            |row: &primitives::Primitive| !(if self.is_fortran() { row.fortran } else { row.cpp }).is_empty();
        if primitives::find(name).is_some_and(has) {
            Ok(primitive(name, operands, ty))
        } else {
            self.library(name, operands)
        }
    }

    /// Changes a container in place.
    pub(super) fn mutate(&mut self, name: &str, container: Expr, arguments: Vec<Expr>) -> Checked<()> {
        let container =
            if container.root().is_some() { container } else { self.spill("container", container) };
        arguments.iter().for_each(|argument| self.note_stored(&container, argument));
        self.note_mutation(&container);
        let call = self.operation(name, [vec![container], arguments].concat(), Type::None)?;
        if !call.is_literal() {
            self.emit(StmtKind::Evaluate(call));
        }
        Ok(())
    }
}

/// The same value, as the Python number that `math` and `tolist` give.
pub fn as_python(mut value: Expr) -> Expr {
    if let Type::Number(_, origin) = &mut value.ty {
        *origin = Origin::Python;
    }
    value
}
