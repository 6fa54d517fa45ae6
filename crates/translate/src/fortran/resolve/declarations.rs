//! Makes symbols from declarations.

use super::{Resolver, ScopeId};
use crate::fortran::program::{Dimension, Role, Symbol};
use crate::fortran::tree::{
    Attribute, Declaration, Entity, Expr, Op, Result, Span, SymbolId, Type, TypeSpec, Unit, UnitId, UnitKind,
    fail,
};

/// The objects, and each value with its repeat count.
type DataSet = (Vec<Expr>, Vec<(Expr, Expr)>);

/// What can be resolved only when all of a scope's names are known.
#[derive(Default)]
struct Deferred {
    commons: Vec<(String, Vec<SymbolId>)>,
    data: Vec<DataSet>,
    equivalences: Vec<Vec<Expr>>,
    saves_all: bool,
}

impl Resolver<'_> {
    pub(super) fn declare(&mut self, id: UnitId) {
        if std::mem::replace(&mut self.units[id].is_declared, true) {
            return;
        }
        if let Some(host) = self.program.routines[id].host {
            self.declare(host);
        }
        let unit = &mut self.units[id].unit;
        let (dummies, mut declarations) =
            (std::mem::take(&mut unit.dummies), std::mem::take(&mut unit.declarations));
        let result =
            (unit.kind == UnitKind::Function).then(|| unit.result.as_ref().unwrap_or(&unit.name).clone());
        let (span, result_type) = (unit.span, unit.result_type.take());
        if let (Some(name), Some(spec)) = (result.clone(), result_type) {
            // The heading's kind may come from a module that the function uses, or from its own parameters.
            let entity = Entity { name, span, ..Entity::default() };
            declarations.push(Declaration::Entities(Some(spec), Vec::new(), vec![entity]));
        }
        self.in_scope(self.units[id].scope, |this| {
            let first = this.program.symbols.len();
            for dummy in dummies {
                let dummy = this.local(&dummy.name, dummy.span);
                this.symbol(dummy).is_dummy = true;
                this.program.routines[id].dummies.push(dummy);
            }
            this.program.routines[id].result = result.map(|name| this.local(&name, span));
            this.declare_all(declarations, first);
        });
    }

    /// Declares the current scope, whose symbols are numbered from `first` on.
    pub(super) fn declare_all(&mut self, declarations: Vec<Declaration>, first: SymbolId) -> Vec<SymbolId> {
        let mut deferred = Deferred::default();
        // A pointer may be declared before its type is.
        for declaration in &declarations {
            if let Declaration::Type { name, .. } = declaration {
                let id = self.local(&name.name, name.span);
                self.symbol(id).role = Role::Type(Vec::new(), Vec::new());
            }
        }
        for declaration in declarations {
            let result = self.declaration(declaration, &mut deferred);
            self.note(result);
        }
        for (name, members) in deferred.commons {
            let result = self.common_block(name, members);
            self.note(result);
        }
        let unit = self.unit();
        let own: Vec<_> =
            (first..self.program.symbols.len()).filter(|&id| self.symbol(id).owner == unit).collect();
        for &id in &own {
            self.finish(id);
            let is_result = self.program.routines[unit].result == Some(id);
            let symbol = self.symbol(id);
            let is_automatic = symbol.is_dummy || is_result || symbol.role != Role::Variable;
            if deferred.saves_all
                && !is_automatic
                && (self.symbol(id).rank() == 0 || self.is_static_array(id))
            {
                self.symbol(id).attributes.push(Attribute::Save);
            }
        }
        for (objects, values) in deferred.data {
            let result = self.data(objects, values);
            self.note(result);
        }
        for members in deferred.equivalences {
            let names =
                members.iter().map(|member| if member.op == Op::Apply { &member.args[0] } else { member });
            let ids = names.filter_map(|name| {
                if let Op::Name(text) = &name.op { Some(self.local(text, name.span)) } else { None }
            });
            let ids = ids.collect();
            self.equivalences.push((members.first().map(|member| member.span).unwrap_or_default(), ids));
        }
        own
    }

    fn is_static_array(&self, id: SymbolId) -> bool {
        self.program.size(id).is_some() || self.program.symbols[id].has(Attribute::Allocatable)
    }

    /// Reports an error. One without a message follows from another, which has been reported.
    pub(super) fn note<T>(&mut self, result: Result<T>) -> Option<T> {
        let unit = self.unit();
        self.program.routines[unit].is_broken |= result.is_err();
        match result {
            Err(error) if error.message.is_empty() && !self.errors.0.is_empty() => None,
            result => self.errors.note(result),
        }
    }

    fn declaration(&mut self, declaration: Declaration, deferred: &mut Deferred) -> Result<()> {
        match declaration {
            Declaration::Use { module, is_only, names, span } => {
                self.use_module(&module, is_only, names, span)?
            }
            Declaration::Implicit(None, _) => self.scopes[self.scope].implicit.push((None, (b'a', b'z'))),
            Declaration::Implicit(spec, letters) => {
                self.scopes[self.scope]
                    .implicit
                    .extend(letters.into_iter().map(|range| (spec.clone(), range)));
            }
            Declaration::Entities(None, attributes, entities) if entities.is_empty() => {
                deferred.saves_all |= attributes == [Attribute::Save];
                self.scopes[self.scope].is_private |= attributes == [Attribute::Private];
            }
            Declaration::Entities(spec, attributes, entities) => {
                for entity in entities {
                    let result = self.entity(spec.as_ref(), &attributes, entity);
                    self.note(result);
                }
            }
            Declaration::Procedures(interface, attributes, entities) => {
                let found = if let Op::Name(name) = &interface.op { self.lookup(name) } else { None };
                let role = found.map(|id| self.symbol(id).role.clone());
                let Some(role @ Role::Procedure(_)) = role else {
                    return fail(interface.span, "this interface is not known", "declare it above this line");
                };
                if attributes.contains(&Attribute::Pointer) {
                    let help = "pass the procedure as an argument";
                    return fail(interface.span, "a pointer to a procedure is not translated", help);
                }
                for entity in entities {
                    let id = self.local(&entity.name, entity.span);
                    self.symbol(id).role = role.clone();
                    self.symbol(id).attributes.extend(&attributes);
                }
            }
            Declaration::Common(name, members) => {
                let ids = members
                    .into_iter()
                    .map(|member| self.entity(None, &[], member))
                    .collect::<Result<Vec<_>>>()?;
                match deferred.commons.iter_mut().find(|(other, _)| *other == name) {
                    Some((_, earlier)) => earlier.extend(ids.into_iter().flatten()),
                    None => deferred.commons.push((name, ids.into_iter().flatten().collect())),
                }
            }
            Declaration::Data(objects, values) => deferred.data.push((objects, values)),
            Declaration::Equivalence(members) => deferred.equivalences.push(members),
            Declaration::Type { name, fields, bindings } => self.derived_type(name, fields, bindings),
            Declaration::Interface { name, bodies, procedures } => self.interface(name, bodies, procedures),
        }
        Ok(())
    }

    fn entity(
        &mut self,
        spec: Option<&TypeSpec>,
        attributes: &[Attribute],
        entity: Entity,
    ) -> Result<Option<SymbolId>> {
        if let Some(access) =
            attributes.iter().find(|it| matches!(it, Attribute::Public | Attribute::Private))
        {
            self.scopes[self.scope].access.insert(entity.name.clone(), *access == Attribute::Public);
            if spec.is_none() {
                return Ok(None);
            }
        }
        let id = self.local(&entity.name, entity.span);
        if let Some(spec) = spec {
            let ty = self.type_of(spec);
            let length = if entity.length.is_given() { entity.length } else { spec.length.clone() };
            // A type that is refused is reported once, and not again at each use.
            (self.symbol(id).ty, self.symbol(id).length) = (*ty.as_ref().unwrap_or(&Type::DOUBLE), length);
            self.note(ty);
        }
        if let Some((_, bounds)) = self.unfinished.get_mut(&id).filter(|_| !entity.dimensions.is_empty()) {
            *bounds = entity.dimensions;
        }
        let symbol = self.symbol(id);
        symbol.attributes.extend(attributes);
        if entity.value.is_given() {
            symbol.value = entity.value;
        }
        if attributes.contains(&Attribute::Parameter) {
            symbol.role = Role::Constant;
            self.finish(id);
        } else if attributes.contains(&Attribute::External) && !symbol.is_procedure() {
            symbol.role = Role::Procedure(None);
        } else if attributes.contains(&Attribute::Intrinsic) {
            symbol.role = Role::Intrinsic;
        }
        Ok(Some(id))
    }

    pub(super) fn type_of(&mut self, spec: &TypeSpec) -> Result<Type> {
        if let (Type::Unknown, Op::Name(name)) = (spec.base, &spec.kind.op) {
            return match self
                .lookup(name)
                .filter(|&id| matches!(self.program.symbols[id].role, Role::Type(..)))
            {
                Some(id) => Ok(Type::Derived(id)),
                None => self.unknown_name(name, spec.kind.span),
            };
        }
        self.with_kind(spec.base, spec.kind.clone())
    }

    pub(super) fn with_kind(&mut self, base: Type, kind: Expr) -> Result<Type> {
        if !kind.is_given() {
            return Ok(base);
        }
        let kind = self.expr(kind)?;
        Ok(match (base, self.program.constant(&kind)) {
            (Type::Int(_), Some(kind @ (1 | 2 | 4 | 8))) => Type::Int(kind as u8),
            (Type::Real(_), Some(kind @ (4 | 8))) => Type::Real(kind as u8),
            (Type::Complex(_), Some(kind @ (4 | 8))) => Type::Complex(kind as u8),
            (Type::Logical | Type::Character, Some(_)) => base,
            (_, Some(size)) => {
                return fail(kind.span, format!("Python has no kind {size}"), "use kind 4 or 8");
            }
            (_, None) => return fail(kind.span, "this kind is not a known constant", "write it as a number"),
        })
    }

    pub(super) fn unknown_name<T>(&self, name: &str, span: Span) -> Result<T> {
        if self.enclosing_scopes().any(|scope| scope.is_incomplete) {
            return fail(span, "", "");
        }
        fail(span, format!("`{name}` is not declared"), "declare it, or `use` the module that does")
    }

    /// Resolves the rest of a symbol's declaration: its implicit type, bounds, length and value.
    pub(super) fn finish(&mut self, id: SymbolId) {
        let pending = self.unfinished.remove(&id).filter(|_| self.symbol(id).role != Role::Alias);
        let Some((scope, bounds)) = pending else { return };
        self.in_scope(scope, |this| {
            let result = this.complete(id, bounds);
            this.note(result);
        });
        if matches!(self.symbol(id).role, Role::Variable | Role::Constant | Role::Type(..)) {
            let owner = self.symbol(id).owner;
            self.program.order.push(id);
            self.program.routines[owner].locals.push(id);
        }
    }

    fn complete(&mut self, id: SymbolId, bounds: Vec<Expr>) -> Result<()> {
        if self.symbol(id).ty == Type::Unknown
            && let Some(spec) = self.implicit_type(&self.program.symbols[id].name)
        {
            (self.symbol(id).ty, self.symbol(id).length) = (self.type_of(&spec)?, spec.length);
        }
        let span = self.symbol(id).span;
        let (length, value) =
            (std::mem::take(&mut self.symbol(id).length), std::mem::take(&mut self.symbol(id).value));
        self.symbol(id).dimensions = vec![Dimension::default(); bounds.len()];
        for (index, bound) in bounds.into_iter().enumerate() {
            let mut bound = self.expr(bound)?;
            let (lower, upper) = match bound.op {
                Op::Range => (bound.args.remove(0), bound.args.remove(0)),
                _ => (Expr::default(), bound),
            };
            let lower = if lower.is_given() { lower } else { Expr::int(1, span) };
            self.symbol(id).dimensions[index] = Dimension { lower, upper };
        }
        if self.symbol(id).ty == Type::Character {
            self.symbol(id).length = if length.is_given() { self.expr(length)? } else { Expr::int(1, span) };
        }
        let symbol = self.symbol(id);
        if symbol.has(Attribute::Pointer) && (symbol.rank() > 0 || !symbol.ty.is_derived()) {
            let message = "only a pointer to one object of a derived type is translated";
            return fail(span, message, "use an allocatable, or an index into an array");
        }
        if value.is_given() {
            let value = self.expr(value)?;
            self.symbol(id).value = self.initial_value(id, value)?;
        }
        Ok(())
    }

    pub(super) fn implicit_type(&self, name: &str) -> Option<TypeSpec> {
        let letter = name.bytes().next()?;
        let mut rules = self.enclosing_scopes().flat_map(|scope| scope.implicit.iter().rev());
        match rules.find(|(_, (first, last))| (*first..=*last).contains(&letter)) {
            Some((spec, _)) => spec.clone(),
            None => {
                let base = if (b'i'..=b'n').contains(&letter) { Type::INT } else { Type::SINGLE };
                Some(TypeSpec { base, kind: Expr::default(), length: Expr::default() })
            }
        }
    }

    fn use_module(
        &mut self,
        name: &str,
        is_only: bool,
        names: Vec<(String, String)>,
        span: Span,
    ) -> Result<()> {
        let found = self.externals.get(name).map(|&id| self.program.symbols[id].owner);
        let scope = match found.filter(|&unit| self.program.routines[unit].kind == UnitKind::Module) {
            Some(unit) => (self.declare(unit), self.units[unit].scope).1,
            None => match self.standard_module(name, span) {
                Some(scope) => scope,
                None => {
                    self.scopes[self.scope].is_incomplete = true;
                    return fail(
                        span,
                        format!("the module `{name}` is not among the sources"),
                        "add its file",
                    );
                }
            },
        };
        let module = &self.scopes[scope];
        let is_public = |name: &String| {
            module.access.get(name).copied().unwrap_or(!module.is_private || name.ends_with(')'))
        };
        let is_taken =
            |name: &String| !is_only && is_public(name) && names.iter().all(|(_, renamed)| renamed != name);
        let mut imports: Vec<_> = module.names.iter().filter(|(name, _)| is_taken(name)).collect();
        imports
            .extend(names.iter().filter_map(|(local, original)| Some((local, module.names.get(original)?))));
        let mut imports: Vec<_> = imports.into_iter().map(|(name, id)| (name.clone(), *id)).collect();
        imports.sort();
        self.scopes[self.scope].is_incomplete |= self.scopes[scope].is_incomplete;
        for (name, id) in imports {
            let earlier = self.scopes[self.scope].names.insert(name.clone(), id);
            if let Some(earlier) =
                earlier.filter(|&earlier| earlier != id && self.symbol(id).role == Role::Generic)
            {
                let specifics = self.symbol(earlier).specifics.clone();
                self.extend_generic(&name, span, specifics);
            }
        }
        Ok(())
    }

    /// A scope with the constants of a module that comes with the compiler.
    fn standard_module(&mut self, name: &str, span: Span) -> Option<ScopeId> {
        let constants = match name {
            "iso_fortran_env" => {
                "int8=1 int16=2 int32=4 int64=8 real32=4 real64=8 real128=16 input_unit=5 output_unit=6 \
                 error_unit=0 iostat_end=-1"
            }
            "iso_c_binding" => {
                "c_int=4 c_long=8 c_long_long=8 c_size_t=8 c_int8_t=1 c_int16_t=2 c_int32_t=4 c_int64_t=8 \
                 c_float=4 c_double=8 c_float_complex=4 c_double_complex=8 c_bool=1 c_char=1"
            }
            "ieee_arithmetic" => "ieee_quiet_nan=nan ieee_positive_inf=inf ieee_negative_inf=-inf",
            "omp_lib" => "",
            _ => return None,
        };
        let scope = self.inner_scope();
        for (name, text) in constants.split(' ').filter_map(|constant| constant.split_once('=')) {
            let real = || {
                Expr::new(Op::Real(text.parse().unwrap_or_default()), Vec::new(), span).typed(Type::DOUBLE, 0)
            };
            let value = text.parse().map_or_else(|_| real(), |value| Expr::int(value, span));
            self.scopes[scope].names.insert(name.to_owned(), self.program.symbols.len());
            self.program.symbols.push(Symbol { role: Role::Alias, value, ..Symbol::default() });
        }
        Some(scope)
    }

    fn derived_type(
        &mut self,
        name: Entity,
        declarations: Vec<Declaration>,
        bindings: Vec<(String, String)>,
    ) {
        let id = self.local(&name.name, name.span);
        let mut fields = Vec::new();
        for declaration in declarations {
            let Declaration::Entities(spec, attributes, entities) = declaration else { continue };
            for entity in entities {
                // A field's name hides nothing, so each has a scope to itself, which its bounds do not see.
                let (outer, inner) = (self.scope, self.inner_scope());
                let declared = self.in_scope(inner, |this| this.entity(spec.as_ref(), &attributes, entity));
                let Some(field) = self.note(declared).flatten() else { continue };
                self.symbol(field).role = Role::Field;
                self.unfinished.entry(field).and_modify(|(scope, _)| *scope = outer);
                self.finish(field);
                fields.push(field);
            }
        }
        let bindings = bindings.into_iter().filter_map(|(name, target)| Some((name, self.lookup(&target)?)));
        self.symbol(id).role = Role::Type(fields, bindings.collect());
        self.finish(id);
    }

    fn interface(&mut self, name: Option<Entity>, bodies: Vec<Unit>, procedures: Vec<String>) {
        let mut specifics: Vec<_> = procedures.iter().filter_map(|name| self.lookup(name)).collect();
        for body in bodies {
            let id = self.local(&body.name, body.span);
            let unit = self.add_unit(body, Some(self.scope));
            self.program.routines[unit].is_interface = true;
            self.symbol(id).role = Role::Procedure(Some(unit));
            specifics.push(id);
        }
        if let Some(name) = name {
            self.extend_generic(&name.name, name.span, specifics);
        }
    }

    /// Gives the scope a generic name of its own, so that a module's stays as it is.
    fn extend_generic(&mut self, name: &str, span: Span, mut specifics: Vec<SymbolId>) {
        let earlier = self
            .lookup(name)
            .filter(|&id| matches!(self.program.symbols[id].role, Role::Generic | Role::Type(..)));
        if let Some(earlier) = earlier {
            if self.symbol(earlier).role != Role::Generic {
                return self.symbol(earlier).specifics.append(&mut specifics);
            }
            specifics.extend(&self.symbol(earlier).specifics);
        }
        self.scopes[self.scope].names.remove(name);
        let id = self.local(name, span);
        (self.symbol(id).role, self.symbol(id).specifics) = (Role::Generic, specifics);
    }
}
