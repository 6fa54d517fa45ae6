//! The declarations that take one statement.

use super::cursor::Cursor;
use crate::fortran::tree::{Attribute, Declaration, Entity, Expr, Op, Result, Type, TypeSpec, fail};

const TYPES: [(&str, Type); 7] = [
    ("integer", Type::INT),
    ("real", Type::SINGLE),
    ("doubleprecision", Type::DOUBLE),
    ("doublecomplex", Type::Complex(8)),
    ("complex", Type::Complex(4)),
    ("logical", Type::Logical),
    ("character", Type::Character),
];

/// Those without an [`Attribute`] change nothing in Python.
const ATTRIBUTES: [(&str, Option<Attribute>); 17] = [
    ("parameter", Some(Attribute::Parameter)),
    ("save", Some(Attribute::Save)),
    ("external", Some(Attribute::External)),
    ("intrinsic", Some(Attribute::Intrinsic)),
    ("allocatable", Some(Attribute::Allocatable)),
    ("pointer", Some(Attribute::Pointer)),
    ("optional", Some(Attribute::Optional)),
    ("value", Some(Attribute::Value)),
    ("intent(in)", Some(Attribute::In)),
    ("intent(out)", Some(Attribute::Out)),
    ("intent(inout)", Some(Attribute::InOut)),
    ("public", Some(Attribute::Public)),
    ("private", Some(Attribute::Private)),
    ("target", None),
    ("contiguous", None),
    ("volatile", None),
    ("protected", None),
];

impl Cursor<'_> {
    /// The declarations of this statement, if it is not executable.
    pub fn declaration(&mut self) -> Result<Option<Vec<Declaration>>> {
        let declarations = if let Some(spec) = self.type_spec()? {
            let (attributes, entities) = self.attributes_and_entities()?;
            vec![Declaration::Entities(Some(spec), attributes, entities)]
        } else if self.sees("procedure(") {
            self.eat("procedure");
            let interface = self.parenthesized()?;
            let (attributes, entities) = self.attributes_and_entities()?;
            vec![Declaration::Procedures(interface, attributes, entities)]
        } else if self.eat("parameter(") {
            let entities = self.separated(Self::entity)?;
            self.expect(")")?;
            vec![Declaration::Entities(None, vec![Attribute::Parameter], entities)]
        } else if self.eat("implicitnone") {
            self.skip_parentheses();
            vec![Declaration::Implicit(None, Vec::new())]
        } else if self.eat("implicit") {
            self.separated(Self::implicit_rule)?
        } else if self.eat("use") {
            vec![self.use_statement()?]
        } else if self.eat("common") {
            self.common_blocks()?
        } else if self.eat("data") {
            self.data()?
        } else if self.eat("equivalence") {
            self.separated(|cursor| cursor.arguments().map(Declaration::Equivalence))?
        } else if self.eat("import") || self.eat("sequence") {
            self.at += self.rest().len();
            Vec::new()
        } else if self.sees("pointer(") {
            return Ok(None);
        } else if self.eat("dimension") {
            vec![self.attribute_statement(None)?]
        } else if let Some((_, attribute)) = ATTRIBUTES.iter().find(|(word, _)| self.eat(word)) {
            vec![self.attribute_statement(*attribute)?]
        } else {
            return Ok(None);
        };
        self.expect_end().map(|()| Some(declarations))
    }

    pub fn type_spec(&mut self) -> Result<Option<TypeSpec>> {
        let start = self.at;
        let mut spec = TypeSpec { base: Type::Unknown, kind: Expr::default(), length: Expr::default() };
        if self.eat_any(&["type(", "class("]).is_some() {
            spec.kind = Expr::name(self.name()?, self.span_from(start));
            return self.expect(")").map(|()| Some(spec));
        }
        let Some(&(_, base)) = TYPES.iter().find(|(word, _)| self.eat(word)) else { return Ok(None) };
        spec.base = base;
        if base == Type::Character && self.eat("*") {
            spec.length = self.length()?;
        } else if self.eat("*") {
            let Some(bytes) = self.digits() else { return self.expected("a size in bytes") };
            let parts = if matches!(base, Type::Complex(_)) { 2 } else { 1 };
            spec.kind = Expr::int((bytes / parts).into(), self.span_from(start));
        } else if self.sees("(") {
            for (index, mut parameter) in self.arguments()?.into_iter().enumerate() {
                let is_length = match &parameter.op {
                    Op::Keyword(keyword) => (keyword == "len", parameter = parameter.args.remove(0)).0,
                    _ => base == Type::Character && index == 0,
                };
                *(if is_length { &mut spec.length } else { &mut spec.kind }) = parameter;
            }
        }
        Ok(Some(spec))
    }

    /// What follows the `*` of a character length.
    fn length(&mut self) -> Result<Expr> {
        let start = self.at;
        if let Some(length) = self.digits() {
            return Ok(Expr::int(length.into(), self.span_from(start)));
        }
        self.arguments()?.pop().map_or_else(|| self.expected("a length"), Ok)
    }

    fn attributes_and_entities(&mut self) -> Result<(Vec<Attribute>, Vec<Entity>)> {
        let (mut attributes, mut dimensions) = (Vec::new(), Vec::new());
        let has_attributes = self.outermost().any(|(_, byte)| byte == b':');
        while self.eat(",") && has_attributes {
            if self.eat("dimension") {
                dimensions = self.arguments()?;
            } else if let Some((_, attribute)) = ATTRIBUTES.iter().find(|(word, _)| self.eat(word)) {
                attributes.extend(*attribute);
            } else if self.eat("bind") {
                self.skip_parentheses();
            } else {
                let start = self.at;
                let word = self.name()?;
                return fail(
                    self.span_from(start),
                    format!("the attribute `{word}` is not translated"),
                    "remove it",
                );
            }
        }
        self.eat("::");
        let mut entities = self.separated(Self::entity)?;
        for entity in entities.iter_mut().filter(|entity| entity.dimensions.is_empty()) {
            entity.dimensions = dimensions.clone();
        }
        Ok((attributes, entities))
    }

    pub fn entity(&mut self) -> Result<Entity> {
        let start = self.at;
        let mut entity = Entity { name: self.name()?, span: self.span_from(start), ..Entity::default() };
        if self.sees("(") {
            entity.dimensions = self.arguments()?;
        }
        if self.eat("*") {
            entity.length = self.length()?;
        }
        if self.eat("=") {
            entity.value = self.value_or_target()?;
        }
        Ok(entity)
    }

    /// What follows an `=`, which may be the start of a `=>`.
    pub fn value_or_target(&mut self) -> Result<Expr> {
        if self.eat(">") { Ok(self.expr()?.wrapped(Op::Target)) } else { self.expr() }
    }

    fn attribute_statement(&mut self, attribute: Option<Attribute>) -> Result<Declaration> {
        self.eat("::");
        if self.is_done() {
            return Ok(Declaration::Entities(None, attribute.into_iter().collect(), Vec::new()));
        }
        // `save /block/` and `public :: operator(+)` name nothing that needs the attribute.
        let entities = self.separated(|cursor| {
            if cursor.eat("/") {
                return cursor.name().and_then(|_| cursor.expect("/")).map(|()| None);
            }
            let is_operator = |cursor: &mut Self| {
                cursor.eat_any(&["operator", "assignment"]).filter(|_| cursor.skip_parentheses())
            };
            if cursor.attempt(is_operator).is_some() { Ok(None) } else { cursor.entity().map(Some) }
        })?;
        let entities: Vec<_> = entities.into_iter().flatten().collect();
        let attributes = attribute.filter(|_| !entities.is_empty());
        Ok(Declaration::Entities(None, attributes.into_iter().collect(), entities))
    }

    fn implicit_rule(&mut self) -> Result<Declaration> {
        // In `real (a-h)` the parentheses hold the letters, and in `real (8) (a-h)` the kind.
        let mut ahead = *self;
        let spec = match ahead.type_spec() {
            Ok(Some(spec)) if ahead.sees("(") => (spec, *self = ahead).0,
            _ => match TYPES.iter().find(|(word, _)| self.eat(word)) {
                Some(&(_, base)) => TypeSpec { base, kind: Expr::default(), length: Expr::default() },
                None => return self.expected("a type"),
            },
        };
        self.expect("(")?;
        let letters = self.separated(|cursor| {
            let first = cursor.name()?.as_bytes()[0];
            Ok((first, if cursor.eat("-") { cursor.name()?.as_bytes()[0] } else { first }))
        })?;
        self.expect(")").map(|()| Declaration::Implicit(Some(spec), letters))
    }

    fn use_statement(&mut self) -> Result<Declaration> {
        self.eat_any(&[",intrinsic", ",non_intrinsic"]);
        self.eat("::");
        let module = self.name()?;
        let is_only = self.eat(",only:");
        let mut names = Vec::new();
        if (is_only || self.eat(",")) && !self.is_done() {
            names = self.separated(|cursor| {
                let start = cursor.at;
                let mut local = cursor.name()?;
                if cursor.skip_parentheses() {
                    local = cursor.text_from(start);
                }
                Ok((local.clone(), if cursor.eat("=>") { cursor.name()? } else { local }))
            })?;
        }
        Ok(Declaration::Use { module, is_only, names, span: self.whole_span() })
    }

    pub fn text_from(&self, start: usize) -> String {
        let mut earlier = *self;
        earlier.at = start;
        String::from_utf8_lossy(&earlier.rest()[..self.at - start]).into_owned()
    }

    fn common_blocks(&mut self) -> Result<Vec<Declaration>> {
        let mut blocks = Vec::new();
        while !self.is_done() {
            let mut name = String::new();
            if self.eat("/") {
                name = self.optional_name().unwrap_or_default();
                self.expect("/")?;
            }
            let mut members = vec![self.entity()?];
            while self.eat(",") && !self.sees("/") {
                members.push(self.entity()?);
            }
            blocks.push(Declaration::Common(name, members));
        }
        Ok(blocks)
    }

    fn data(&mut self) -> Result<Vec<Declaration>> {
        let mut sets = Vec::new();
        while !self.is_done() {
            let objects = self.separated(Self::primary)?;
            self.expect("/")?;
            let values = self.separated(|cursor| {
                let first = cursor.signed_constant()?;
                Ok(if cursor.eat("*") {
                    (cursor.signed_constant()?, first)
                } else {
                    (first, Expr::default())
                })
            })?;
            self.expect("/")?;
            self.eat(",");
            sets.push(Declaration::Data(objects, values));
        }
        Ok(sets)
    }

    fn signed_constant(&mut self) -> Result<Expr> {
        let sign = self.eat_any(&["+", "-"]);
        self.primary().map(|value| if sign == Some("-") { value.wrapped(Op::Negate) } else { value })
    }
}
