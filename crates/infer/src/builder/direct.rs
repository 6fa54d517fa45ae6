//! Direct calls of CPython's C functions on plain data. One is a primitive, and costs little more than the
//! function itself: it needs no frame, and if it fails CPython repeats it.

use frazil_abi::{Cause, StructKind, Width};
use frazil_flow::Const;
use frazil_ir::{Atom, INT, Op, Primitive, Type, Value, primitives as p};

use super::binding::Arguments;
use super::{Builder, Step};
use crate::pure_functions;
use crate::registry::Returns;

/// What to call, and what to expect of it.
pub struct DirectCall {
    /// A Python expression for the function.
    function: String,
    result: Type,
    primitive: &'static Primitive,
    cause: Cause,
}

impl DirectCall {
    pub fn new(function: impl Into<String>, result: Type) -> Self {
        Self { function: function.into(), result, primitive: &p::DIRECT_CALL, cause: Cause::Raises }
    }

    /// A result of another type shows that the guess was wrong.
    pub fn guessed(self) -> Self {
        Self { cause: Cause::WrongGuess, ..self }
    }

    pub fn with_effect(self, has_effect: bool) -> Self {
        self.by(if has_effect { &p::DIRECT_CHANGE } else { &p::DIRECT_CALL })
    }

    pub fn by(self, primitive: &'static Primitive) -> Self {
        Self { primitive, ..self }
    }

    /// The built-in with this dotted name.
    pub fn named(name: &str, result: Type) -> Self {
        let (module, rest) = name.split_once('.').expect("a built-in's name starts with its module");
        Self::new(format!("__import__('{module}').{rest}"), result)
    }
}

impl Builder<'_, '_> {
    /// Gives nothing unless the function and its arguments are fit for a direct call.
    pub(super) fn call_pure_function(&mut self, name: &str, args: &Arguments) -> Option<Step> {
        let returns = pure_functions::result_of(name)?;
        let values = args.values();
        let is_known_codec = |value: &Value| {
            self.known_str(*value).is_some_and(|codec| pure_functions::is_built_in_codec(&codec))
        };
        if !self.are_plain_data(&values)
            || (pure_functions::takes_codec(name) && !values.iter().skip(1).all(is_known_codec))
        {
            return None;
        }
        let result = self.described_type(returns);
        let has_effect = pure_functions::changes_receiver(name);
        let call = DirectCall::named(name, result).with_effect(has_effect);
        match returns {
            _ if call.result.is_never() => self.call_for_seen_results(call, args),
            Returns::Int if !has_effect => {
                let big = self
                    .call_directly(DirectCall { result: Atom::Int(Width::Unbounded).into(), ..call }, args);
                // Most programs go past 20!, and each would need several compiles to learn that.
                Some(Ok(if name == "math.factorial" { big } else { self.narrowed_integer(big) }))
            }
            _ => Some(Ok(self.call_directly(call, args))),
        }
    }

    /// Guesses that the results are like those seen so far. A call out takes over if that proves wrong.
    pub(super) fn call_for_seen_results(&mut self, call: DirectCall, args: &Arguments) -> Option<Step> {
        let site = self.current_site();
        let result =
            self.cx.observe_results(site).filter(|_| !self.cx.facts.wrong_guesses.contains(&site))?;
        let is_flat =
            !result.is_never() && !result.holds(&|atom| atom.heap().is_some() || *atom == Atom::Object);
        is_flat.then(|| Ok(self.call_directly(DirectCall { result, ..call }.guessed(), args)))
    }

    /// A function of the module `operator` on bytes or buffers, which is the whole of the current instruction.
    pub(super) fn call_operator(&mut self, name: &str, args: &[Value], result: Type) -> Step {
        if !self.are_plain_data(args) {
            return self.call_out_for(result);
        }
        let has_effect = matches!(name, "imul" | "setitem" | "delitem");
        let call = DirectCall::named(&format!("_operator.{name}"), result).with_effect(has_effect);
        Ok(self.call_directly(call, &Arguments::positional(args)))
    }

    /// The arguments must be plain data.
    pub(super) fn call_directly(&mut self, call: DirectCall, args: &Arguments) -> Value {
        let names: String = args.keywords.iter().map(|(name, _)| format!("'{name}', ")).collect();
        let [function, keywords] = [call.function, format!("({names})")].map(|it| self.python_constant(it));
        let arguments = self.pack(StructKind::Tuple, &args.values());
        let result = self.emit(
            Op::Primitive(call.primitive),
            &[function, keywords, arguments],
            call.result,
            Some(call.cause),
        );
        self.has_effect |= call.primitive.has_effect();
        result
    }

    /// The value that a Python expression has when the region is loaded.
    pub(super) fn python_constant(&mut self, expression: String) -> Value {
        self.emit(Op::Const(Const::Other(expression.into())), &[], Atom::Object.into(), None)
    }

    /// A wide or big integer, as 64 bits unless this instruction has been seen to give more.
    pub(super) fn narrowed_integer(&mut self, big: Value) -> Value {
        let seen = self.cx.observe_results(self.current_site()).unwrap_or_default();
        if self.width_needed_here() > Width::Bits64
            || seen.any(|atom| matches!(atom, Atom::Int(_)) && *atom != INT)
        {
            return big;
        }
        self.resize(big, Width::Bits64, Cause::Overflow(Width::Bits64))
    }
}
