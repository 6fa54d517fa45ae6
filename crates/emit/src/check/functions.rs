//! Makes an instance of a function for each kind of arguments that it gets, and lowers its body.

use ruff_text_size::TextSize;

use super::annotations::{is_complete, rank_in_use};
use super::declarations::docstring;
use super::*;
use crate::types::ArrayType;

#[derive(Default)]
pub struct Instance {
    pub definition: usize,
    pub variable_at: FxHashMap<TextSize, VariableId>,
    pub variables_named: FxHashMap<String, Vec<VariableId>>,
    /// For each variable that is assigned once, where it is mentioned.
    pub spans: FxHashMap<VariableId, TextRange>,
    pub unread: FxHashSet<VariableId>,
    /// The locals that stand in for parameters that are assigned to, with those parameters.
    pub rebound: Vec<(VariableId, VariableId)>,
    pub temporaries: Vec<VariableId>,
    pub accumulators: FxHashMap<(TextRange, String), VariableId>,
    pub has_declared_result: bool,
    pub last_round: usize,
    pub is_active: bool,
    pub is_reentered: bool,
}

/// Arguments that agree in this share an instance of a user's function.
fn kind_of(ty: &Type) -> Type {
    match ty {
        Type::Number(dtype, _) => Type::array(*dtype, 0),
        Type::Array(array) => Type::array(array.dtype, array.rank),
        Type::List(_) => Type::list(Type::Unknown),
        Type::Tuple(parts) => Type::Tuple(parts.iter().map(|_| Type::Unknown).collect()),
        Type::Str | Type::Object(_) => ty.clone(),
        _ => Type::Unknown,
    }
}

impl<'a> Checker<'a> {
    /// The instance for arguments of these types. For a constructor they leave out `self`.
    pub(super) fn instance(&mut self, definition: usize, arguments: &[Type]) -> FunctionId {
        let Definition { is_support, class, parameters, .. } = &self.definitions[definition];
        let key =
            arguments.iter().zip(parameters).filter(|_| class.is_none()).map(|(ty, parameter)| match ty {
                Type::Number(dtype, origin) if *is_support => {
                    Type::Number(*dtype, (*origin).max(crate::types::Origin::Python))
                }
                _ if *is_support => ty.clone(),
                _ if parameter.default.is_some_and(ast::Expr::is_none_literal_expr) => Type::Unknown,
                _ => kind_of(ty),
            });
        let mut key: Vec<_> = key.collect();
        if let Some(&id) = self.instance_ids.get(&(definition, key.clone())) {
            return id;
        }
        let (id, info) = (self.instances.len(), self.definitions[definition].clone());
        let frame = Frame { function: id, is_support: info.is_support, ..Frame::default() };
        let caller = std::mem::replace(&mut self.frame, frame);
        let (mut types, result) = self.signature(&info);
        let asked = key.clone();
        for (kind, ty) in key.iter_mut().zip(&mut types) {
            if is_complete(ty) {
                *kind = Type::Unknown;
            } else if info.is_support {
                *ty = kind.clone();
            }
        }
        let id = *self.instance_ids.entry((definition, key)).or_insert(id);
        self.instance_ids.insert((definition, asked), id);
        if id == self.instances.len() {
            self.add_instance(definition, &info, types, result);
        }
        self.frame = caller;
        id
    }

    fn add_instance(
        &mut self,
        definition: usize,
        info: &Definition<'a>,
        mut types: Vec<Type>,
        mut result: Type,
    ) {
        let names: Vec<_> =
            info.parameters.iter().map(|parameter| (parameter.name, parameter.range)).collect();
        let is_global =
            |name: &str| definition == 0 && matches!(self.global(name), Some(Global::Variable(_)));
        let webs = Webs::build(&names, info.body, is_global);
        let first = self.program.variables.len();
        let mut instance = Instance { definition, ..Instance::default() };
        instance.variable_at = webs.at.into_iter().map(|(position, web)| (position, first + web)).collect();
        for web in &webs.webs {
            let id = self.add_variable(web.name, Role::Local);
            instance.variables_named.entry(web.name.into()).or_default().push(id);
            instance.spans.extend((web.assignments == 1).then_some((id, web.span)));
            instance.unread.extend((!web.is_read).then_some(id));
        }
        let mut parameters: Vec<_> = webs.parameters.iter().map(|web| first + web).collect();
        let mut kind = Kind::Plain;
        if let (Some(class), Some(&receiver)) = (info.class, parameters.first()) {
            types[0] = Type::Object(class);
            kind = if info.is_constructor { Kind::Constructor(class, receiver) } else { Kind::Method(class) };
        }
        for (&id, ty) in parameters.iter().zip(types) {
            self.program.variables[id].role = Role::Parameter;
            if is_complete(&ty) {
                self.program.variables[id].ty = ty;
                self.declared.insert(id);
            }
        }
        if let Kind::Constructor(class, _) = kind {
            self.program.variables[parameters.remove(0)].role = Role::Local;
            result = Type::Object(class);
        }
        instance.has_declared_result = is_complete(&result);
        self.instances.push(instance);
        self.program.functions.push(Function {
            name: info.name.into(),
            kind,
            parameters,
            result: if is_complete(&result) { result } else { Type::Unknown },
            range: info.node.map_or(info.extent, |node| node.name.range()),
            is_support: info.is_support,
            ..Function::default()
        });
        if definition != 0 {
            self.declare_annotated(info.body);
        }
    }

    /// Lowers a function, unless this round has already.
    pub(super) fn lower_function(&mut self, id: FunctionId) {
        let instance = &mut self.instances[id];
        instance.is_reentered |= instance.is_active;
        if std::mem::replace(&mut instance.last_round, self.round) == self.round {
            return;
        }
        instance.is_active = true;
        self.definitions[instance.definition].last_round = self.round;
        let info = self.definitions[instance.definition].clone();
        let range = if info.is_support { self.frame.range } else { self.program.functions[id].range };
        let frame = Frame { function: id, is_support: info.is_support, range, ..Frame::default() };
        let caller = std::mem::replace(&mut self.frame, frame);

        let doc = info.body.first().and_then(docstring);
        let statements = &info.body[usize::from(doc.is_some())..];
        let start = info.node.map_or(self.header_end(), |node| node.parameters.end());
        self.frame.next_comment = self.source().comment_from(start);
        let mut comments = Vec::new();
        if info.node.is_some() && !info.is_support {
            comments = self.take_comments(TextRange::new(info.extent.start(), start));
        }
        comments.extend(doc.into_iter().flat_map(comments::docstring_lines));
        let is_declaration =
            matches!(statements, [ast::Stmt::Expr(only)] if only.value.is_ellipsis_literal_expr());
        let body = if is_declaration && id != TOP_LEVEL {
            comments.extend(self.take_comments(info.extent));
            self.note_effect();
            if self.program.functions[id].result == Type::Unknown {
                self.program.functions[id].result = Type::None;
            }
            None
        } else {
            Some(self.function_body(&info, statements))
        };

        let function = &mut self.program.functions[id];
        (function.body, function.comments) = (body, comments);
        function.callees = std::mem::replace(&mut self.frame, caller).callees;
        self.instances[id].is_active = false;
        self.program.order.push(id);
    }

    fn function_body(&mut self, info: &Definition<'a>, statements: &'a [ast::Stmt]) -> Block {
        let (id, setbacks) = (self.frame.function, self.problems.len() + self.doubts.len());
        self.copy_rebound_parameters();
        if info.is_constructor && info.node.is_none() {
            let _ = self.store_parameters();
        }
        let mut body = std::mem::take(&mut self.frame.out);
        body.extend(self.block(statements));
        if id == TOP_LEVEL {
            body.extend(self.capture(|checker| checker.comments_before(info.extent.end())).0);
        }
        let is_whole = setbacks == self.problems.len() + self.doubts.len();
        let returns_nothing = !crate::transform::any_statement(statements, &|statement| {
            statement.as_return_stmt().is_some_and(|exit| exit.value.is_some())
        });
        if returns_nothing && self.program.functions[id].result == Type::Unknown {
            self.program.functions[id].result = Type::None;
            self.has_learned = true;
        }
        if is_whole
            && !always_leaves(&body)
            && !info.is_constructor
            && self.program.functions[id].result != Type::None
        {
            self.frame.range = self.program.functions[id].range;
            body.extend(self.capture(Self::fall_off_the_end).0);
        }
        body
    }

    /// Python returns `None` here. Unless the result may be `None` anyway, the author expects not to get here.
    fn fall_off_the_end(&mut self) {
        let function = &self.program.functions[self.frame.function];
        if matches!(function.result, Type::Optional(_)) {
            let _ = self.return_value(Expr::nothing());
        } else {
            self.emit(StmtKind::Fail(
                "RuntimeError".into(),
                Expr::str(format!("{} returned no value", function.name)),
            ));
        }
    }

    /// Assigning to a parameter must not reach the caller, so what is passed by reference gets a local copy.
    fn copy_rebound_parameters(&mut self) {
        let id = self.frame.function;
        for position in 0..self.program.functions[id].parameters.len() {
            let local = self.program.functions[id].parameters[position];
            let Variable { name, ty, .. } = self.program.variables[local].clone();
            let instance = &self.instances[id];
            let is_rebound = !instance.spans.contains_key(&local)
                && instance.variables_named.get(&name).is_some_and(|ids| ids.contains(&local));
            let by_value = ty.is_number()
                || ty == Type::Unknown
                || !self.is_fortran() && (ty.is_array() || !ty.is_mutable());
            if is_rebound && !by_value && self.is_assigned_whole(&name, &ty) {
                let parameter = self.add_variable(&format!("{name}_in"), Role::Parameter);
                self.program.variables[parameter].ty = ty;
                self.program.variables[local].role = Role::Local;
                self.declared.extend(self.declared.contains(&local).then_some(parameter));
                self.program.functions[id].parameters[position] = parameter;
                self.instances[id].rebound.push((local, parameter));
            }
        }
        for (local, parameter) in self.instances[id].rebound.clone() {
            let _ = self.assign_variable(local, self.variable(parameter));
        }
    }

    /// Whether a name is assigned, other than by an operator such as `+=` that works in place.
    fn is_assigned_whole(&self, name: &str, ty: &Type) -> bool {
        let body = self.definitions[self.instances[self.frame.function].definition].body;
        !ty.is_mutable()
            || crate::transform::any_statement(body, &|statement| match statement {
                ast::Stmt::For(inner) => crate::transform::mentions(&inner.target, name),
                ast::Stmt::Assign(_) | ast::Stmt::AnnAssign(_) => {
                    Bindings::of(std::slice::from_ref(statement)).assigned.contains_key(name)
                }
                _ => false,
            })
    }

    fn store_parameters(&mut self) -> Checked<()> {
        let function = &self.program.functions[self.frame.function];
        let Kind::Constructor(class, receiver) = function.kind else { return Ok(()) };
        for parameter in function.parameters.clone() {
            let name = self.program.variables[parameter].name.clone();
            self.assign_field(self.variable(receiver), &name, self.variable(parameter))?;
        }
        if let Some(&hook) = self.classes[class].methods.get("__post_init__") {
            self.call_definition(hook, vec![self.variable(receiver)])?;
        }
        Ok(())
    }

    /// Lowers the functions that nothing calls, from their annotations and default values.
    pub(super) fn lower_uncalled(&mut self) {
        // Those that can be typed go first, since they may call the others.
        for insists in [false, true] {
            for definition in 1..self.definitions.len() {
                if !self.definitions[definition].is_support
                    && self.definitions[definition].last_round < self.round
                {
                    self.lower_from_annotations(definition, insists);
                }
            }
        }
    }

    fn lower_from_annotations(&mut self, definition: usize, insists: bool) {
        let info = self.definitions[definition].clone();
        let mut types = self.signature(&info).0;
        let mut is_guessed = false;
        for (ty, parameter) in types.iter_mut().zip(&info.parameters).skip(usize::from(info.class.is_some()))
        {
            is_guessed |= !is_complete(ty);
            match (&ty, parameter.default) {
                (Type::Array(ArrayType { dtype, rank: 0, .. }), _) => {
                    *ty = Type::array(*dtype, rank_in_use(parameter.name, info.body));
                }
                (Type::Unknown, Some(default)) => {
                    *ty = self.capture(|it| it.expr(default)).1.map_or(Type::Unknown, |it| it.ty)
                }
                _ => {}
            }
        }
        let is_mentioned = || self.module.text.matches(&format!("{}(", info.name)).nth(1).is_some();
        if is_guessed && !insists && (info.is_constructor || is_mentioned()) {
            return;
        }
        let is_mentioned = is_guessed && is_mentioned();
        if let (Some(class), Some(receiver)) = (info.class, types.first_mut()) {
            *receiver = Type::Object(class);
        }
        if let Some(position) = types.iter().position(|ty| !is_complete(ty)) {
            let parameter = &info.parameters[position];
            let message = format!(
                "the type of `{}` cannot be inferred, since nothing calls `{}`",
                parameter.name, info.name
            );
            let help =
                format!("annotate it, as in `{}: float` or `{0}: frazil.ndarray[2, float]`", parameter.name);
            let list =
                if is_mentioned || info.class.is_some() { &mut self.doubts } else { &mut self.problems };
            list.push(Problem::new(parameter.range, message, help));
            types.iter_mut().filter(|ty| !is_complete(ty)).for_each(|ty| *ty = Type::Unknown);
        }
        let types = &types[usize::from(info.is_constructor).min(types.len())..];
        let id = self.instance(definition, types);
        for (parameter, ty) in self.program.functions[id].parameters.clone().into_iter().zip(types) {
            let _ = self.widen_variable(parameter, ty);
        }
        self.lower_function(id);
    }

    /// Finds what is declared with a type that is only partly known, such as a list that stays empty.
    pub(super) fn doubt_unknown_types(&mut self) {
        let mut found = Vec::new();
        for function in self.program.order.iter().map(|&id| &self.program.functions[id]) {
            walk(function.statements(), &mut |statement| {
                let is_vague = |expr: &Expr| {
                    !expr.ty.is_known()
                        || expr.ty == Type::None && !expr.operands.is_empty() && expr.root().is_some()
                };
                if let Some(vague) = statement.expressions().into_iter().find(|expr| expr.any(&is_vague)) {
                    found.push((statement.range, vague.root()));
                }
            });
            found.extend((!function.result.is_known()).then_some((function.range, None)));
        }
        for (range, variable) in found {
            let name =
                variable.map(|id| &self.program.variables[id]).filter(|variable| !variable.is_temporary);
            let _ = self
                .doubt::<()>(range, name.map_or("this".into(), |variable| format!("`{}`", variable.name)));
        }
    }
}
