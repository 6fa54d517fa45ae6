//! `log.debug(...)` and the like while their level is turned off. They do nothing, so no argument need be written back.

use frazil_abi::{Callout, Form};
use frazil_flow::{Arg, Op};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyString;

use super::Session;
use crate::cpython::{self, BODY, Object, Owned, name, py};
use crate::memory::Address;

/// What a call out may have to do with logging, to judge from its instruction.
#[derive(Clone, Copy, Default)]
pub(super) enum Role {
    #[default]
    None,
    LooksUp(Level),
    /// Its arguments suit any logging method.
    Calls,
}

#[derive(Clone, Copy)]
pub(super) enum Level {
    Debug,
    Info,
}

impl Level {
    fn method(self) -> &'static Bound<'static, PyString> {
        match self {
            Self::Debug => intern!(py(), "debug"),
            Self::Info => intern!(py(), "info"),
        }
    }

    fn constant(self) -> Object {
        match self {
            Self::Debug => name!("DEBUG"),
            Self::Info => name!("INFO"),
        }
    }
}

impl Role {
    pub(super) fn of(op: &Op) -> Self {
        match op {
            Op::GetAttr { name, .. } if &**name == "debug" => Self::LooksUp(Level::Debug),
            Op::GetAttr { name, .. } if &**name == "info" => Self::LooksUp(Level::Info),
            Op::Call { args, .. }
                if !args.is_empty() && args.iter().all(|arg| matches!(arg, Arg::Positional(_))) =>
            {
                Self::Calls
            }
            _ => Self::None,
        }
    }
}

impl Session {
    /// The result of the call out, if it can be had with no Python code running.
    pub(super) fn skip_logging(&self, role: Role, callout: &Callout, buffer: Address) -> Option<Owned> {
        let first = *callout.operands.first().filter(|_| !matches!(role, Role::None))?;
        matches!(self.tables.active_form(first.repr, buffer.slot(first)), Form::Object).then_some(())?;
        let object: Object = buffer.slot(first).get();
        if matches!(role, Role::Calls) && !object.is_method() && !object.is_function() {
            return None;
        }
        let logging = Logging(cpython::imported("logging")?);
        match role {
            Role::LooksUp(level) => logging.method(object, level.method()),
            _ => logging.does_nothing(object)?.then(|| Object::none().owned()),
        }
    }
}

/// The module's namespace.
#[derive(Clone, Copy)]
struct Logging(Object);

impl Logging {
    /// Whether it is the module's own function of that name, and no replacement.
    fn defines(self, function: Object, name: &Bound<PyString>) -> bool {
        function.owned().is_exact_instance_of::<pyo3::types::PyFunction>()
            && function.function_globals() == self.0
            && function.function_name() == Object::of(name)
    }

    fn is_logger(self, object: Object) -> bool {
        [name!("Logger"), name!("RootLogger")]
            .into_iter()
            .any(|class| self.0.dict_get(class) == Some(object.class()))
    }

    fn method(self, logger: Object, name: &Bound<'static, PyString>) -> Option<Owned> {
        self.is_logger(logger).then_some(())?;
        let method = logger.owned().getattr(name).ok()?;
        let bound = Some(Object::of(&method)).filter(|bound| bound.is_method())?;
        (self.defines(bound.member(BODY)?, name) && bound.member(BODY + 8) == Some(logger)).then_some(method)
    }

    fn does_nothing(self, callee: Object) -> Option<bool> {
        let function = if callee.is_method() { callee.member(BODY)? } else { callee };
        let level =
            [Level::Debug, Level::Info].into_iter().find(|level| self.defines(function, level.method()))?;
        let logger =
            if callee.is_method() { callee.member(BODY + 8)? } else { self.ready_root(function, level)? };
        self.method(logger, intern!(py(), "isEnabledFor"))?;
        let cache = logger.owned().getattr(intern!(py(), "_cache")).ok()?;
        let is_enabled = Some(Object::of(&cache))
            .filter(|cache| cache.is_dict())?
            .dict_get(self.0.dict_get(level.constant())?)?;
        Some(is_enabled.is_bool() && is_enabled.int_value() == Some(0))
    }

    /// `logging.debug` first gives the root logger a handler, if it has none.
    fn ready_root(self, function: Object, level: Level) -> Option<Object> {
        (self.0.dict_get(Object::of(level.method())) == Some(function)).then_some(())?;
        let root = self.0.dict_get(name!("root"))?;
        self.method(root, level.method())?;
        let handlers = root.owned().getattr(intern!(py(), "handlers")).ok()?;
        Some(root).filter(|_| Object::of(&handlers).is_list() && Object::of(&handlers).length() > 0)
    }
}
