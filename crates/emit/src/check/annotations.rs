//! Types from annotations and from `# type:` comments.

use std::rc::Rc;

use ruff_python_ast::visitor::{self, Visitor};
use ruff_text_size::TextSize;

use super::*;
use crate::types::{ArrayType, DType, Origin};

/// `NDArray[float]` gives no rank, which shows as rank 0, and a bare `list` no element type.
pub fn is_complete(ty: &Type) -> bool {
    !matches!(ty, Type::Unknown | Type::Array(ArrayType { rank: 0, .. }))
        && ty.parts().iter().all(is_complete)
}

fn arguments(node: &ast::Expr) -> &[ast::Expr] {
    match node {
        ast::Expr::Tuple(tuple) => &tuple.elts,
        ast::Expr::List(list) => &list.elts,
        _ => std::slice::from_ref(node),
    }
}

fn small_int(node: &ast::Expr) -> Option<usize> {
    node.as_number_literal_expr()?.value.as_int()?.as_usize()
}

impl<'a> Checker<'a> {
    pub(super) fn is_type_expression(&self, node: &ast::Expr) -> bool {
        let path = node.as_subscript_expr().and_then(|subscript| self.global_path(&subscript.value));
        path.is_some_and(|path| {
            ["list", "dict", "set", "tuple", "frazil.ndarray", "numpy.ndarray"].contains(&path.as_str())
                || path.contains("typing.")
                || path.starts_with("collections.abc.")
        })
    }

    pub(super) fn annotation(&mut self, node: &ast::Expr) -> Type {
        self.read_annotation(node).unwrap_or_else(|| self.bad_annotation(node.range()))
    }

    fn bad_annotation(&mut self, range: TextRange) -> Type {
        let help = "use a type from the table in docs/targets.md, or leave it to inference";
        self.lasting.push(Problem::new(range, "this type has no counterpart in C++ and Fortran", help));
        Type::Unknown
    }

    fn parse_annotation(&mut self, text: &str) -> Option<Type> {
        self.read_annotation(ruff_python_parser::parse_expression(text.trim()).ok()?.expr())
    }

    fn read_annotation(&mut self, node: &ast::Expr) -> Option<Type> {
        let (head, parts) = match node {
            ast::Expr::NoneLiteral(_) => return Some(Type::None),
            ast::Expr::EllipsisLiteral(_) => return Some(Type::Unknown),
            ast::Expr::StringLiteral(text) => return self.parse_annotation(text.value.to_str()),
            ast::Expr::Tuple(tuple) => {
                return self.read_all(&tuple.elts).map(|parts| Type::Tuple(parts.into()));
            }
            ast::Expr::BinOp(union) => {
                return self.read_annotation(&union.left)?.join(&self.read_annotation(&union.right)?);
            }
            ast::Expr::Subscript(subscript) => (&*subscript.value, arguments(&subscript.slice)),
            _ => (node, &[][..]),
        };
        match head.as_name_expr().and_then(|name| self.global(&name.id)) {
            Some(&Global::Class(class)) => return Some(Type::Object(class)),
            Some(&Global::TypeAlias(alias)) => return self.read_annotation(alias),
            _ => {}
        }
        // A type comment may name what the module never imports, so only the last word counts.
        let path = self.global_path(head)?;
        let name = path.rsplit('.').next()?;
        let part = |checker: &mut Self, index: usize| {
            parts.get(index).map_or(Some(Type::Unknown), |part| checker.read_annotation(part))
        };
        Some(match name {
            "str" => Type::Str,
            "Any" | "object" | "ArrayLike" => Type::Unknown,
            "Final" | "Annotated" => part(self, 0)?,
            "list" | "List" | "Sequence" | "MutableSequence" | "Iterable" => Type::list(part(self, 0)?),
            "set" | "Set" | "frozenset" | "FrozenSet" => Type::Set(Rc::new(part(self, 0)?)),
            "dict" | "Dict" | "Mapping" => Type::dict(part(self, 0)?, part(self, 1)?),
            "tuple" | "Tuple" if parts.last().is_none_or(ast::Expr::is_ellipsis_literal_expr) => {
                Type::Unknown
            }
            "tuple" | "Tuple" => Type::Tuple(self.read_all(parts)?.into()),
            "Optional" => part(self, 0)?.join(&Type::None)?,
            "Union" => self.read_all(parts)?.iter().try_fold(Type::Unknown, |all, part| all.join(part))?,
            "Callable" => self.callable_annotation(parts)?,
            "NDArray" | "ndarray" => self.array_annotation(parts)?,
            _ => {
                let is_python = ["int", "float", "complex", "bool"].contains(&path.as_str());
                Type::Number(DType::from_name(name)?, if is_python { Origin::Python } else { Origin::NumPy })
            }
        })
    }

    fn read_all(&mut self, nodes: &[ast::Expr]) -> Option<Vec<Type>> {
        nodes.iter().map(|node| self.read_annotation(node)).collect()
    }

    /// `NDArray[T]`, `frazil.ndarray[rank, T]` with an optional shape, or `np.ndarray[shape, np.dtype[T]]`.
    fn array_annotation(&mut self, parts: &[ast::Expr]) -> Option<Type> {
        let (rank, element) = match parts {
            [] => return Some(Type::Unknown),
            [element] => (0, element),
            [ast::Expr::Subscript(shape), element] => {
                let axes = arguments(&shape.slice);
                (if axes.iter().any(ast::Expr::is_ellipsis_literal_expr) { 0 } else { axes.len() }, element)
            }
            [rank, element, ..] => (small_int(rank).unwrap_or(0), element),
        };
        let element = element.as_subscript_expr().map_or(element, |dtype| &dtype.slice);
        Some(Type::Array(ArrayType { dtype: self.read_annotation(element)?.dtype()?, rank, unit_axes: 0 }))
    }

    fn callable_annotation(&mut self, parts: &[ast::Expr]) -> Option<Type> {
        let [ast::Expr::List(parameters), result] = parts else { return Some(Type::Unknown) };
        let (parameters, result) = (self.read_all(&parameters.elts)?, self.read_annotation(result)?);
        if !parameters.iter().chain([&result]).all(is_complete) {
            return Some(Type::Unknown);
        }
        let signatures = &mut self.program.signatures;
        let found =
            signatures.iter().position(|known| known.parameters == parameters && known.result == result);
        Some(Type::Callable(found.unwrap_or_else(|| {
            signatures.push(Signature { parameters, result });
            signatures.len() - 1
        })))
    }

    /// What follows `type:` in a comment, unless that is `ignore`.
    pub(super) fn type_comment(&self, index: usize) -> Option<&'a str> {
        let text = self.source().comment(index).trim_start().strip_prefix("type:")?.trim();
        text.split('#').next().filter(|_| !text.starts_with("ignore"))
    }

    pub(super) fn type_comment_after(&mut self, position: TextSize) -> Option<Type> {
        let index = self.source().comment_after(position)?;
        let text = self.type_comment(index)?;
        Some(
            self.parse_annotation(text).unwrap_or_else(|| self.bad_annotation(self.source().comments[index])),
        )
    }

    /// The types of a function's parameters and of its result, as far as they are given.
    pub(super) fn signature(&mut self, definition: &Definition<'a>) -> (Vec<Type>, Type) {
        let mut parameters = vec![Type::Unknown; definition.parameters.len()];
        let mut result = Type::Unknown;
        let source = self.source();
        let header = definition
            .node
            .map_or(TextRange::default(), |node| TextRange::new(node.name.end(), node.body[0].start()));
        for index in source.comment_from(header.start())..source.comment_from(header.end()) {
            let (Some(text), range) = (self.type_comment(index), source.comments[index]) else { continue };
            if let Some((inputs, output)) = text.rsplit_once("->") {
                result = self.parse_annotation(output).unwrap_or_else(|| self.bad_annotation(range));
                let inputs =
                    inputs.trim().trim_start_matches('(').trim_end_matches(')').trim().trim_end_matches(',');
                if !matches!(inputs, "" | "...") {
                    let given = self
                        .parse_annotation(&format!("{inputs},"))
                        .unwrap_or_else(|| self.bad_annotation(range));
                    // The comment of a method may leave `self` out.
                    let missing = parameters.len().wrapping_sub(given.parts().len());
                    if missing <= usize::from(definition.class.is_some()) {
                        parameters[missing..].clone_from_slice(given.parts());
                    } else if given != Type::Unknown {
                        self.lasting.push(Problem::new(
                            range,
                            "the comment does not fit the parameters",
                            "give one type for each",
                        ));
                    }
                }
            } else if let Some(position) =
                definition.parameters.iter().rposition(|it| it.range.start() < range.start())
            {
                parameters[position] = self.type_comment_after(range.start()).unwrap_or_default();
            }
        }
        for (ty, parameter) in parameters.iter_mut().zip(&definition.parameters) {
            if let Some(annotation) = parameter.annotation.map(|node| self.annotation(node)) {
                *ty = if is_complete(ty) && !is_complete(&annotation) { ty.clone() } else { annotation };
            }
        }
        if let Some(returns) = definition.node.and_then(|node| node.returns.as_deref()) {
            result = self.annotation(returns);
        }
        (parameters, result)
    }

    /// Fixes the types of the variables that a body declares.
    pub(super) fn declare_annotated(&mut self, body: &'a [ast::Stmt]) {
        for statement in body {
            let (target, ty) = match statement {
                ast::Stmt::AnnAssign(inner) => {
                    (Some(&*inner.target), Some(self.annotation(&inner.annotation)))
                }
                ast::Stmt::Assign(inner) => (inner.targets.first(), self.type_comment_after(inner.end())),
                ast::Stmt::For(inner) => (Some(&*inner.target), self.type_comment_after(inner.iter.end())),
                _ => (None, None),
            };
            target.zip(ty).into_iter().for_each(|(target, ty)| self.declare_target(target, ty));
            crate::transform::blocks(statement).into_iter().for_each(|block| self.declare_annotated(block));
        }
    }

    fn declare_target(&mut self, target: &'a ast::Expr, ty: Type) {
        match target {
            ast::Expr::Name(name) if is_complete(&ty) => {
                let locals = self
                    .instances
                    .get(self.frame.function)
                    .and_then(|it| it.variables_named.get(name.id.as_str()));
                let global = self
                    .global(&name.id)
                    .and_then(|it| if let Global::Variable(id) = it { Some(vec![*id]) } else { None });
                for id in locals.cloned().or(global).unwrap_or_default() {
                    self.program.variables[id].ty = ty.clone();
                    self.declared.insert(id);
                }
            }
            ast::Expr::Attribute(attribute) => {
                if let Kind::Constructor(class, _) = self.program.functions[self.frame.function].kind {
                    self.declare_field(class, attribute.attr.as_str(), ty);
                }
            }
            ast::Expr::Tuple(tuple) => {
                tuple
                    .elts
                    .iter()
                    .zip(ty.parts())
                    .for_each(|(item, ty)| self.declare_target(item, ty.clone()));
            }
            _ => {}
        }
    }
}

/// The rank that the uses of an array show: `a[i, j]`, `a.shape[1]` or `m, n = a.shape`. It is 1 otherwise.
pub fn rank_in_use(name: &str, body: &[ast::Stmt]) -> usize {
    struct Uses<'n>(&'n str, usize);

    impl Uses<'_> {
        fn is_shape(&self, node: &ast::Expr) -> bool {
            node.as_attribute_expr()
                .is_some_and(|it| it.attr.as_str() == "shape" && self.depth(&it.value) == Some(0))
        }

        fn depth(&self, node: &ast::Expr) -> Option<usize> {
            match node {
                ast::Expr::Name(name) => (name.id == self.0).then_some(0),
                ast::Expr::Subscript(inner) => {
                    let axes = arguments(&inner.slice).iter().filter(|axis| !axis.is_none_literal_expr());
                    Some(self.depth(&inner.value)? + axes.count())
                }
                _ => None,
            }
        }
    }

    impl Visitor<'_> for Uses<'_> {
        fn visit_stmt(&mut self, statement: &ast::Stmt) {
            if let Some(assign) = statement.as_assign_stmt().filter(|assign| self.is_shape(&assign.value)) {
                self.1 = self.1.max(arguments(&assign.targets[0]).len());
            }
            visitor::walk_stmt(self, statement);
        }

        fn visit_expr(&mut self, node: &ast::Expr) {
            let axis = node
                .as_subscript_expr()
                .filter(|it| self.is_shape(&it.value))
                .and_then(|it| small_int(&it.slice));
            self.1 = self.1.max(self.depth(node).or(axis.map(|axis| axis + 1)).unwrap_or(0));
            visitor::walk_expr(self, node);
        }
    }

    let mut uses = Uses(name, 1);
    uses.visit_body(body);
    uses.1
}
