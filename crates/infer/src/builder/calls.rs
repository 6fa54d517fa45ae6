//! Calls of anything callable, and the making of functions.

use frazil_abi::{Cause, CodeId, StructKind, Symbol};
use frazil_flow::{Errors, FunctionKind, MakeFunction, Name, Reg};
use frazil_ir::{Atom, End, FunctionId, HeapKind, Inst, Op, Type, Value};

use super::binding::Arguments;
use super::classes::Definition;
use super::exceptions::Raiser;
use super::{Builder, Step, Stop};
use crate::inference::{Entry, Template};
use crate::registry::{STATIC_METHODS, is_called_out};

/// The most templates that one call may be split into by the types of its arguments.
const LARGEST_PRODUCT: usize = 6;

/// Atoms of one family share a cheap representation, so a template takes them together.
fn family(atom: &Atom) -> Atom {
    match atom {
        Atom::Heap(_) | Atom::None => Atom::None,
        _ if atom.is_number() || matches!(atom, Atom::NumpyScalar(_)) => Atom::Float,
        Atom::Symbol(_) | Atom::Struct(StructKind::Bound | StructKind::Method(_), _) => Atom::Absent,
        other => other.clone(),
    }
}

impl Builder<'_, '_> {
    pub(super) fn call(&mut self, callee: Value, args: &Arguments) -> Step {
        self.dispatch(callee, &mut |b, callee| match b.atom(callee) {
            Atom::Symbol(id) => match b.cx.symbol(id).clone() {
                Symbol::Builtin(name) => b.call_builtin(&name, args),
                Symbol::Class(_) => b.construct(id, args),
                Symbol::Function { library_name: Some(name), .. } => {
                    match b.call_intrinsic(&name, &args.positional) {
                        Some(step) => step,
                        None => b.call_function(callee, args, None),
                    }
                }
                Symbol::Function { .. } => b.call_function(callee, args, None),
                Symbol::Namespace(_) | Symbol::Sentinel => b.raises(),
            },
            Atom::Struct(StructKind::Bound, _) => {
                let [function, receiver] = [0, 1].map(|index| b.part(callee, index));
                b.call(function, &args.with_receiver(receiver))
            }
            Atom::Struct(StructKind::Method(name), _) => {
                let receiver = b.part(callee, 0);
                b.call_method(receiver, &name, args)
            }
            Atom::Struct(kind, _) if let Some(step) = b.call_struct(&kind, callee, args) => step,
            atom if b.is_function(&atom) => b.call_function(callee, args, None),
            atom => match b.special_method(&atom, "__call__")? {
                Some(method) => b.call(method, &args.with_receiver(callee)),
                None if atom == Atom::Object => Err(Stop::Unsupported),
                None => b.raises(),
            },
        })
    }

    /// Receivers whose classes share the function share the call.
    fn call_method(&mut self, receiver: Value, name: &Name, args: &Arguments) -> Step {
        let resolve = |b: &mut Self, atom: &Atom| match b.user_class(atom) {
            Some(class) if b.has_plain_method(atom, name) => Ok(b.look_up(class, name)),
            _ => Err(atom.clone()),
        };
        self.dispatch_by(receiver, resolve, &mut |b, receiver| {
            let args = args.with_receiver(receiver);
            let function = match resolve(b, &b.atom(receiver)) {
                Ok(Definition::Place(place)) => b.load_place(place)?,
                Ok(Definition::Builtin(_)) if STATIC_METHODS.contains(&&**name) => {
                    return Err(Stop::Unsupported);
                }
                Ok(Definition::Builtin(method)) => b.unit(Atom::Symbol(method)),
                Ok(_) => return Err(Stop::Unsupported),
                Err(Atom::Object) => return b.call_file_method(name, &args),
                Err(atom) => return b.call_builtin_method(&atom, name, &args),
            };
            b.call(function, &args)
        })
    }

    pub(super) fn call_library(&mut self, name: &str, args: &[Value]) -> Step {
        self.call_library_with(name, &Arguments::positional(args))
    }

    pub(super) fn call_library_with(&mut self, name: &str, args: &Arguments) -> Step {
        let symbol = self.cx.world.library(name).unwrap_or_else(|| panic!("the library has no `{name}`"));
        let function = self.unit(Atom::Symbol(symbol));
        self.call_function(function, args, None)
    }

    /// Calls one Python function. With `constructing` it is that instance's `__init__`.
    pub(super) fn call_function(
        &mut self,
        function: Value,
        args: &Arguments,
        constructing: Option<Value>,
    ) -> Step {
        let code = self.code_of(&self.atom(function)).ok_or(Stop::Unsupported)?;
        let callee = self.cx.world.function(code);
        if (self.cx.module_of(code), &*callee.qualname) == ("collections", "namedtuple.<locals>._replace") {
            return self.replace_fields(args);
        }
        if (self.cx.module_of(code), &*callee.qualname) == ("collections", "Counter.most_common") {
            return self.call_library_with("most_common", args);
        }
        if (self.cx.module_of(code), &*callee.qualname) == ("random", "Random.sample")
            && let Some(step) = self.draw_sample(function, args)
        {
            return step;
        }
        if matches!((self.cx.module_of(code), &*callee.qualname), ("heapq", "nlargest" | "nsmallest"))
            && let Some([Some(count), Some(items), key]) = args.by_name(["n", "iterable", "key"])
            && self.ty(count).is(&frazil_ir::INT)
            && self.ty(items).all(|atom| self.is_iterator(atom) && self.user_class(atom).is_none())
        {
            let key = key.unwrap_or_else(|| self.none());
            let args = Arguments::positional(&[function, count, items, key]);
            if let Some(step) = self.call_stand_in("select_lazily", &args) {
                return step;
            }
        }
        if self.cx.module_of(code) == "statistics"
            && let Some(step) = self.call_exact_statistic(function, &callee.qualname, args)
        {
            return step;
        }
        if self.cx.is_library(code) && self.names_replaced_built_in(&callee) {
            self.refuse("the program has replaced a built-in that frazil's own library uses");
        }
        let is_generator = callee.kind == FunctionKind::Generator;
        if (self.is_nested && !is_generator)
            || (is_called_out(self.cx.module_of(code), &callee.qualname)
                && !self.is_integer_seeding(&callee.qualname, args))
            || self.is_loose_context_manager(self.cx.module_of(code), &callee.qualname)
            || callee.obstacle(None).is_some()
            || (is_generator && (constructing.is_some() || !self.can_make_generator(code, &callee)))
        {
            return Err(Stop::Unsupported);
        }
        let values = match self.bind_arguments(function, &callee, args) {
            // A built-in may take more than the library's function does.
            Err(Stop::Unsupported) if !self.cx.is_library(code) && !self.has_effect => return self.raises(),
            values => values?,
        };
        if is_generator {
            return Ok(self.new_generator(code, &callee, &values));
        }
        let may_split = constructing.is_none() && !self.cx.is_library(code);
        self.call_each_template(code, values, if may_split { LARGEST_PRODUCT } else { 1 }, constructing)
    }

    /// The Cartesian product: one call for each combination of the arguments' families, within a budget.
    fn call_each_template(
        &mut self,
        code: CodeId,
        values: Vec<Value>,
        budget: usize,
        constructing: Option<Value>,
    ) -> Step {
        let families =
            |value: &Value| self.ty(*value).atoms().iter().map(family).collect::<Type>().atoms().len();
        let Some((index, count)) =
            values.iter().map(families).enumerate().find(|(_, count)| (2..=budget).contains(count))
        else {
            return self.call_template(code, Entry::Call, &values, constructing);
        };
        self.dispatch_by(values[index], |_, atom| family(atom), &mut |b, narrowed| {
            let mut values = values.clone();
            values[index] = narrowed;
            b.call_each_template(code, values, budget / count, constructing)
        })
    }

    pub(super) fn call_template(
        &mut self,
        code: CodeId,
        entry: Entry,
        values: &[Value],
        constructing: Option<Value>,
    ) -> Step {
        let types: Vec<Type> = values.iter().map(|value| self.ty(*value)).collect();
        let swallowed = if entry == Entry::Call { self.swallowed() } else { Vec::new() };
        let callee = self.cx.template(code, entry.clone(), &types, self.caught(), &swallowed);
        let template = &self.cx.templates[callee.index()];
        let (params, result, returns_bool) =
            (template.params.clone(), self.cx.lattice.resolve(&template.result), template.returns_bool);
        if constructing.is_some() && result.any(|atom| *atom != Atom::None && *atom != super::raised()) {
            return Err(Stop::Unsupported);
        }
        let args: Vec<Value> = values
            .iter()
            .zip(&params)
            .map(|(value, param)| self.widen(*value, &self.cx.lattice.resolve(param)))
            .collect();
        // A generator that exits keeps its own frames, and is simply asked again.
        let guard = match entry {
            Entry::Resume(_) => self.guard(Cause::Callout),
            _ => self.pending_guard(constructing),
        };
        let dst = self.add_value(result.clone());
        self.while_handling(|b| {
            b.push(Op::CheckDepth(callee), &[], None, Some(Cause::Recursion));
            let call = Inst { dst: Some(dst), op: Op::Call(callee), args, guard: Some(guard) };
            b.out.block_mut(b.block).insts.push(call);
        });
        self.has_effect = true;
        self.forget_globals(self.cx.reaches_anything);
        if result.is_never() {
            self.end(End::Unreachable);
            return Err(Stop::Ended);
        }
        let value = self.unless_raised(dst, Raiser::Callee { may_give_blank: !swallowed.is_empty() })?;
        Ok(match returns_bool {
            [no, yes] if no != yes && self.ty(value).is(&Atom::Bool) => self.bool(yes),
            _ => value,
        })
    }

    /// Makes a large recursive root a mere call of the template that its recursion needs anyway. The root has no
    /// frame of its own then. Says whether it could.
    pub(super) fn enter_by_call(&mut self, inputs: &[Reg], values: &[Value]) -> bool {
        let count = self.flow.params.count() as usize + self.flow.free.len();
        let is_recursive = |template: &Template| template.code == self.code && template.entry == Entry::Call;
        let Some(callee) = self.cx.templates.iter().position(is_recursive).map(FunctionId::new) else {
            return false;
        };
        if !self.cx.is_large(self.code)
            || inputs != self.entry_registers(&self.flow, count)
            || values.iter().any(|value| self.ty(*value).has(&Atom::Absent))
        {
            return false;
        }
        let types: Vec<Type> = values.iter().map(|value| self.ty(*value)).collect();
        self.cx.widen_template(callee, &types);
        self.cx.specialize(callee);
        let Template { params, result, caught, .. } = &self.cx.templates[callee.index()];
        let (params, result) = (params.clone(), self.cx.lattice.resolve(result));
        if *caught != Errors::NONE || result.is_never() || result.has(&super::raised()) {
            return false;
        }
        self.set_checkpoint(self.point);
        let widen = |(value, param): (&Value, &Type)| self.widen(*value, &self.cx.lattice.resolve(param));
        let args = values.iter().zip(&params).map(widen).collect();
        let (dst, guard) = (self.add_value(result), Some(self.frameless_guard()));
        self.out.block_mut(self.block).insts.push(Inst { dst: Some(dst), op: Op::Call(callee), args, guard });
        self.has_effect = true;
        let result = self.as_result(dst);
        self.end(End::Return(result));
        true
    }

    pub(super) fn make_function(&mut self, function: &MakeFunction) -> Step {
        let names = |pairs: &[(Name, _)]| pairs.iter().map(|(name, _)| name.clone()).collect();
        let kind = HeapKind::Closure {
            code: self.cx.world.child(self.code, function.child),
            cells: function.cells.len(),
            defaults: function.defaults.len(),
            keyword_defaults: names(&function.keyword_defaults),
            annotations: names(&function.annotations),
            attributes: Vec::new(),
        };
        let fields = self.operand_values()?;
        Ok(self.new_record(kind, &fields))
    }
}
