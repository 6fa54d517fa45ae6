//! Calls of built-in functions: compiled here, compiled from the library's Python, or called out.

use frazil_abi::{Buffer, Cause, Description, LONGEST_FIXED_TUPLE, Reach, StructKind};
use frazil_flow::{BinaryOp, Const, UnaryOp};
use frazil_ir::{Atom, HeapKind, INT, Primitive, Type, Value, primitives as p};

use super::binding::Arguments;
use super::{Builder, Step, Stop};
use crate::registry::{self, Returns};

impl Builder<'_, '_> {
    pub(super) fn call_builtin(&mut self, name: &str, args: &Arguments) -> Step {
        if let Some(description) = Description::in_name(name) {
            return self.call_described(description, args);
        }
        if name.starts_with("numpy.") || name.starts_with("scipy.") {
            return self.call_numpy(name, args);
        }
        match self.builtin_on_numpy(name, args) {
            None | Some(Err(Stop::Unsupported)) => {}
            Some(step) => return step,
        }
        let (owner, attribute) = name.rsplit_once('.').unwrap_or_default();
        let is_method =
            owner.contains('.') && !registry::STATIC_METHODS.contains(&attribute) && attribute != "__new__";
        if !is_method {
            return self.call_resolved_builtin(name, args, false);
        }
        let receiver = *args.positional.first().ok_or(Stop::Unsupported)?;
        self.dispatch(receiver, &mut |b, receiver| {
            if !b.is_receiver_for(owner, &b.atom(receiver)) {
                return Err(Stop::Unsupported);
            }
            let mut args = args.clone();
            args.positional[0] = receiver;
            b.call_resolved_builtin(name, &args, true)
        })
    }

    /// Whether the register holds just that function.
    pub(super) fn holds_built_in(&self, register: frazil_flow::Reg, name: &str) -> bool {
        let atom = self.env.get(&register).and_then(|callee| self.out.ty(*callee).single());
        atom.and_then(|atom| self.builtin_name(atom)).as_deref() == Some(name)
    }

    fn call_resolved_builtin(&mut self, name: &str, args: &Arguments, is_method: bool) -> Step {
        let values = || args.positional.iter().chain(args.keywords.iter().map(|(_, value)| value));
        // A foreign object decides for itself what a function does with it, or is cheaper to hand over whole.
        let is_foreign = |value: &Value| self.ty(*value).has(&Atom::Object);
        let takes_anything =
            matches!(name, "builtins.isinstance" | "builtins.slice" | "builtins.next" | "builtins.id")
                || name == "builtins.type"
                || (name == "builtins.getattr" && !args.positional.first().is_some_and(is_foreign))
                || self.applies_users_function(name, args)
                || is_method;
        if takes_anything || !values().any(is_foreign) {
            let native = match &args.keywords[..] {
                _ if let Some(step) = self.value_function(name, args) => Some(step),
                _ if let Some(step) = self.collection_function(name, args) => Some(step),
                [] if let Some(step) = self.operator_function(name, &args.positional) => Some(step),
                [] if let Some(step) = self.copy_function(name, &args.positional) => Some(step),
                [] if let Some(step) = self.reflective_function(name, &args.positional) => Some(step),
                [] if let Some(step) = self.complex_function(name, &args.positional) => Some(step),
                [] if is_method => self.native_method(name, &args.positional),
                [] => self.native_function(name, &args.positional),
                [(keyword, start)] if (name, &**keyword) == ("builtins.enumerate", "start") => {
                    self.native_function(name, &[&args.positional[..], &[*start]].concat())
                }
                [(keyword, is_strict)] if (name, &**keyword) == ("builtins.zip", "strict") => {
                    match (self.known_bool(*is_strict), args.positional.len()) {
                        (Some(false), _) => self.native_function(name, &args.positional),
                        (Some(true), 2) => Some(self.call_library("zip_strictly", &args.positional)),
                        _ => None,
                    }
                }
                _ => None,
            };
            match native.or_else(|| self.library_function(name, args)) {
                None | Some(Err(Stop::Unsupported)) => {}
                Some(step) => return step,
            }
        }
        if let Some(step) = self.call_pure_function(name, args) {
            return step;
        }
        self.call_out_to_builtin(name)
    }

    /// As `map(parse, file)` does. CPython's own `map` would keep that function in CPython too.
    fn applies_users_function(&self, name: &str, args: &Arguments) -> bool {
        let is_users = |atom: &Atom| self.code_of(atom).is_some_and(|code| self.cx.is_users(code));
        match (name, &args.values()[..]) {
            ("builtins.map" | "builtins.filter", &[function, _]) => self.ty(function).all(is_users),
            ("itertools.groupby", &[_, key]) => self
                .ty(key)
                .all(|atom| is_users(atom) || matches!(atom, Atom::Struct(StructKind::ItemGetter(_), _))),
            _ => false,
        }
    }

    pub(super) fn call_out_to_builtin(&mut self, name: &str) -> Step {
        match registry::description(name) {
            Some((returns, Reach::Operands)) => self.call_out_described(returns),
            Some((returns, Reach::Anything)) => {
                let expected = self.described_type(returns);
                self.call_out(Reach::Anything, expected)
            }
            None => Err(Stop::Unsupported),
        }
    }

    /// The functions and methods of strings, bytes and numbers that have code of their own.
    fn value_function(&mut self, name: &str, args: &Arguments) -> Option<Step> {
        self.text_function(name, args)
            .or_else(|| self.bytes_function(name, args))
            .or_else(|| self.math_function(name, args))
            .or_else(|| self.call_with_literal_pattern(name, args))
            .or_else(|| self.inert_method(name, args))
            .or_else(|| self.calendar_function(name, args))
    }

    /// What makes a container, an iterator or a callable, and the methods of dicts.
    fn collection_function(&mut self, name: &str, args: &Arguments) -> Option<Step> {
        const DICTS: [&str; 3] = ["builtins.dict", "collections.defaultdict", "collections.OrderedDict"];
        match name {
            "builtins.dict" => Some(self.construct_dict(None, args)),
            "collections.deque" => Some(self.construct_deque(args)),
            "dataclasses.replace" => Some(self.replace_in_dataclass(args)),
            _ if DICTS.contains(&name) => {
                let class = self.cx.world.builtin(name);
                Some(self.construct_dict(class, args))
            }
            "builtins.dict.fromkeys" => None,
            _ if DICTS.contains(&name.rsplit_once('.')?.0) => self.dict_method(name, args),
            _ => self.new_callable(name, args).or_else(|| self.itertools_function(name, args)),
        }
    }

    fn library_function(&mut self, name: &str, args: &Arguments) -> Option<Step> {
        let mut function = registry::library_function(name, args.positional.len())?;
        match (function, self.cx.world.minor_version()) {
            ("plain_sum", 12..14) => function = "compensated_sum",
            ("plain_sum", 14..) => function = "widely_compensated_sum",
            _ => {}
        }
        let first = *args.positional.first()?;
        if function == "start_groupby" && self.ty(first).has(&Atom::Object) {
            function = "start_foreign_groupby";
        }
        let is_in_itself = self.cx.is_library(self.code) && &*self.flow.name == "sort_by_cpython";
        if is_in_itself || matches!(self.atom(first), Atom::Struct(StructKind::Keywords(_), _)) {
            return None;
        }
        let suitable = self.ty(first).filter(|atom| self.suits_library(function, atom));
        if suitable.is_never() {
            return None;
        }
        let mut args = args.clone();
        Some(self.expect(first, |atom| suitable.has(atom)).and_then(|value| {
            args.positional[0] = value;
            if function == "sorted_list"
                && let Some(wanted) = self.length_sliced_off_result()
            {
                (function, args) = ("partly_sorted", args.with_receiver(wanted));
            }
            self.call_library_with(function, &args)
        }))
    }

    /// Whether the library's function does to such a container what the built-in would.
    fn suits_library(&mut self, function: &str, atom: &Atom) -> bool {
        match function {
            "sequence_index" | "sequence_count" => !self.redefines_items(atom),
            "bisect_left" | "bisect_right" => self.is_indexable(atom) || self.overrides(atom, "__getitem__"),
            "count_elements" => self.reads_as_dict(atom) && !self.overrides(atom, "__setitem__"),
            _ if ["heap_", "list_", "insort_"].iter().any(|prefix| function.starts_with(prefix)) => {
                self.is_list(atom) && !self.redefines_items(atom) && !self.overrides(atom, "insert")
            }
            _ => true,
        }
    }

    /// The library indexes and iterates, where CPython goes straight to a list's items.
    pub(super) fn redefines_items(&mut self, atom: &Atom) -> bool {
        ["__getitem__", "__setitem__", "__delitem__", "__len__", "__iter__"]
            .iter()
            .any(|method| self.overrides(atom, method))
    }

    /// Gives nothing for a function that has no code of its own here.
    fn native_function(&mut self, name: &str, args: &[Value]) -> Option<Step> {
        let are_numbers = args.iter().all(|arg| {
            self.ty(*arg).any(Atom::is_number) && !self.ty(*arg).any(|atom| self.user_class(atom).is_some())
        });
        let are_ints = args.iter().all(|arg| self.ty(*arg).all(Atom::is_integer));
        let are_small_ints =
            args.iter().all(|arg| self.ty(*arg).all(|atom| matches!(*atom, Atom::Bool | INT)));
        if let Some(primitive) = registry::float_function(name, args.len()).filter(|_| are_numbers) {
            let floats: Step<Vec<Value>> = args.iter().map(|arg| self.as_float(*arg)).collect();
            return Some(floats.map(|floats| self.prim(primitive, &floats)));
        }
        Some(match (name.strip_prefix("builtins.").unwrap_or(name), args) {
            (_, &[value])
                if registry::float_function(name, 1).is_some() && self.ty(value).any(Atom::is_number) =>
            {
                self.dispatch_by(value, |_, atom| atom.is_number(), &mut |b, value| {
                    b.native_function(name, &[value]).unwrap_or(Err(Stop::Unsupported))
                })
            }
            ("len", &[value]) => self.length(value),
            ("isinstance", &[value, classes]) => self.is_instance(value, classes),
            ("id", &[value]) if self.ty(value).any(is_copied_by_value) => {
                self.refuse("`id` of a number, a string or a tuple asks where CPython allocated it");
                self.raises()
            }
            ("type", &[value]) => self.type_of(value),
            ("super", &[class, receiver]) if self.is_valid_super(class, receiver) => {
                Ok(self.pack(StructKind::Super, args))
            }
            ("bool", &[value]) => self.truth(value),
            ("str", &[value]) => self.stringify(value),
            ("abs", &[value]) => self.dispatch(value, &mut |b, value| {
                if b.atom(value).is_number() {
                    b.absolute(value)
                } else if b.atom(value).is_complex() {
                    b.complex_absolute(value)
                } else {
                    b.call_special_method("__abs__", &[value])
                }
            }),
            ("int", &[value]) => self.dispatch(value, &mut |b, value| match b.atom(value) {
                Atom::Str => Ok(b.parse_integer(value, 10)),
                _ => b.rounded(value, "__int__", None),
            }),
            ("math.trunc", &[value]) => self.rounded(value, "__trunc__", None),
            ("math.floor", &[value]) => self.rounded(value, "__floor__", Some(&p::FLOAT_FLOOR)),
            ("math.ceil", &[value]) => self.rounded(value, "__ceil__", Some(&p::FLOAT_CEIL)),
            ("round", &[value]) => self.rounded(value, "__round__", Some(&p::FLOAT_ROUND)),
            ("round", &[value, places])
                if self.ty(value).all(Atom::is_number) && self.ty(places).is(&INT) =>
            {
                self.round_to_places(value, places)
            }
            ("round", &[value, places])
                if self.ty(value).any(Atom::is_number) && self.ty(places).is(&INT) =>
            {
                self.dispatch_by(value, |_, atom| atom.is_number(), &mut |b, value| {
                    b.native_function(name, &[value, places]).unwrap_or(Err(Stop::Unsupported))
                })
            }
            ("_operator.index", &[value]) if are_numbers => {
                self.expect(value, |atom| matches!(atom, Atom::Int(_)))
            }
            ("float", &[value]) => self.float(value),
            ("pow", &[base, exponent]) if are_numbers => self.binary(BinaryOp::Pow, false, base, exponent),
            ("pow", &[base, exponent, modulus])
                if args.iter().all(|arg| self.ty(*arg).single().is_some_and(Atom::is_integer)) =>
            {
                if self.known_int(exponent).is_some_and(|exponent| exponent < 0) {
                    return None;
                }
                Ok(self.power_modulo([base, exponent, modulus]))
            }
            ("divmod", &[_, _]) if are_numbers => self.call_library("divide_with_remainder", args),
            ("math.log", &[_, _]) if are_numbers => self.call_library("logarithm", args),
            ("math.isqrt", &[_]) if are_small_ints => self.on_ints(&p::INT_ISQRT, args),
            ("math.gcd", &[_, _]) if are_small_ints => self.on_ints(&p::INT_GCD, args),
            ("math.isqrt", &[_]) if are_ints => self.on_bigs(&p::BIG_ISQRT, args),
            ("math.gcd", &[_, _]) if are_ints => self.on_bigs(&p::BIG_GCD, args),
            ("chr", &[_]) if are_numbers => self.on_ints(&p::CHR, args),
            ("ord", &[text]) if self.ty(text).is(&Atom::Str) => Ok(self.prim(&p::ORD, args)),
            ("min" | "max", &[_, _]) => {
                self.call_library(if name == "builtins.min" { "smaller" } else { "larger" }, args)
            }
            ("range", [_] | [_, _] | [_, _, _]) if are_numbers => self.range(args),
            ("slice", &[_, _, _]) => Ok(self.pack(StructKind::Slice, args)),
            ("int", []) => Ok(self.int(0)),
            ("float", []) => Ok(self.literal(Const::Float(0))),
            ("bool", []) => Ok(self.bool(false)),
            ("str", []) => Ok(self.text("")),
            ("list", []) => Ok(self.new_sequence(HeapKind::List(None), &[])),
            ("list", &[items]) => self.copy_sequence(items, HeapKind::List(None)),
            ("tuple", []) => Ok(self.tuple(&[])),
            ("tuple", &[items]) => self.copy_sequence(items, HeapKind::Tuple),
            ("frozenset", [] | [_]) => self.frozenset_from(args.first().copied()),
            ("hash", &[value]) => self.hash(value),
            ("object", []) => self.call_out(Reach::Operands, Type::never()),
            ("object.__new__", &[class]) => self.new_instance(class),
            ("tuple.__new__", &[class, items]) => self.new_derived_tuple(class, items),
            ("set", []) => self.new_set(&[]),
            ("set", &[keys]) => self.set_from(keys),
            ("iter", &[iterable]) => self.iterate(iterable),
            ("next", &[iterator]) => self.next_item(iterator, None),
            ("next", &[iterator, default]) => self.next_item(iterator, Some(default)),
            ("reversed", &[sequence]) => self.reversed(sequence),
            ("enumerate", &[iterable, ref start @ ..]) if start.len() < 2 => {
                self.enumerate(iterable, start.first().copied())
            }
            ("zip", [_, ..]) if args.len() <= LONGEST_FIXED_TUPLE => self.zip(args),
            ("array.array", &[code, ..]) => {
                let &[code] = self.known_str(code)?.as_bytes() else { return None };
                let buffer = b"bBhHiIlLqQfd".contains(&code).then_some(Buffer::Array(code))?;
                self.call_out_described(Returns::Buffer(buffer))
            }
            _ => return None,
        })
    }

    fn on_ints(&mut self, primitive: &'static Primitive, args: &[Value]) -> Step {
        let ints: Vec<Value> = args.iter().map(|arg| self.as_int(*arg)).collect::<Step<_>>()?;
        Ok(self.prim_or(primitive, &ints, Cause::Raises))
    }

    fn is_valid_super(&self, class: Value, receiver: Value) -> bool {
        let Some(&Atom::Symbol(class)) = self.ty(class).single() else { return false };
        self.ty(receiver).all(|atom| {
            let own = if let Atom::Symbol(own) = atom { Some(*own) } else { self.user_class(atom) };
            own.is_some_and(|own| self.resolution_order(own).contains(&class))
        })
    }

    pub(super) fn length(&mut self, value: Value) -> Step {
        self.dispatch(value, &mut |b, value| match b.special_method(&b.atom(value), "__len__")? {
            Some(method) => b.call_library("length_by_method", &[value, method]),
            None if b.atom(value) == Atom::None || b.atom(value).is_number() => b.raises(),
            None if b.is_iterator(&b.atom(value)) && b.swallow_missing_length().is_some() => Err(Stop::Ended),
            None if b.class_of_symbol(&b.atom(value)).is_some_and(|class| class.is_enum) => {
                b.call_library("enum_length", &[value])
            }
            None => b.as_plain(value, &[]).and_then(|value| b.builtin_length(value)),
        })
    }

    /// `int`, `round`, `floor` or `ceil`, which leave an integer as it is.
    fn rounded(&mut self, value: Value, method: &str, rounding: Option<&'static Primitive>) -> Step {
        let value = self.as_plain(value, &["__int__", "__round__", "__floor__", "__ceil__", "__trunc__"])?;
        self.dispatch(value, &mut |b, value| match b.atom(value) {
            Atom::Float => {
                let whole = rounding.map_or(value, |primitive| b.prim(primitive, &[value]));
                Ok(b.float_to_integer(whole))
            }
            atom if atom.is_integer() => b.number_unary(UnaryOp::Positive, value),
            Atom::None => b.raises(),
            atom => match b.special_method(&atom, method) {
                Ok(Some(function)) if method == "__int__" => {
                    b.call_library("int_by_method", &[value, function])
                }
                Ok(Some(function)) => b.call(function, &Arguments::positional(&[value])),
                _ => b.call_out_described(Returns::Int),
            },
        })
    }

    fn float(&mut self, value: Value) -> Step {
        let infinity = match self.known_str(value).as_deref() {
            Some("inf" | "+inf" | "infinity") => Some(f64::INFINITY),
            Some("-inf" | "-infinity") => Some(f64::NEG_INFINITY),
            _ => None,
        };
        if let Some(infinity) = infinity {
            return Ok(self.literal(Const::Float(infinity.to_bits())));
        }
        self.dispatch_by(value, |_, atom| (!atom.is_number()).then(|| atom.clone()), &mut |b, value| match b
            .atom(value)
        {
            Atom::Str => {
                let parsed = b.prim(&p::STR_TO_FLOAT, &[value]);
                // Each NaN that CPython parses is a new object, which a container can tell from the last.
                if b.cx.compares_float_identity {
                    b.fill(&p::NOT_BOTH_NAN, &[parsed, parsed]);
                }
                Ok(parsed)
            }
            atom if atom.is_number() => b.as_float(value),
            atom => match b.special_method(&atom, "__float__") {
                Ok(Some(function)) => b.call_library("float_by_method", &[value, function]),
                _ => b.call_out_described(Returns::Float),
            },
        })
    }

    fn range(&mut self, args: &[Value]) -> Step {
        let ints: Vec<Value> = args.iter().map(|arg| self.as_int(*arg)).collect::<Step<_>>()?;
        let parts = match ints[..] {
            [stop] => [self.int(0), stop, self.int(1)],
            [start, stop] => [start, stop, self.int(1)],
            _ => [ints[0], ints[1], ints[2]],
        };
        let is_moving = self.number_truth(parts[2]);
        self.require(is_moving)?;
        Ok(self.pack(StructKind::Range, &parts))
    }

    fn enumerate(&mut self, iterable: Value, start: Option<Value>) -> Step {
        let start = start.unwrap_or_else(|| self.int(0));
        if !self.ty(start).all(Atom::is_integer) {
            return Err(Stop::Unsupported);
        }
        if !self.is_simply_iterable(iterable) {
            return self.call_library("enumerate_any", &[iterable, start]);
        }
        let parts = [self.nested(|b| b.iterate(iterable))?, self.range_bound(start)?];
        Ok(self.pack(StructKind::Enumerate, &parts))
    }

    fn zip(&mut self, iterables: &[Value]) -> Step {
        // A step that exits is done again from the start, so only the last part may have effects.
        let has_effects = |ty: Type| {
            ty.any(|atom| {
                self.is_iterator(atom)
                    && Type::from(atom.clone()).holds(&|atom| {
                        matches!(self.heap_kind(atom), Some(HeapKind::Generator(_) | HeapKind::Iterator))
                    })
            })
        };
        let can_repeat =
            !iterables[..iterables.len() - 1].iter().any(|iterable| has_effects(self.ty(*iterable)));
        if !can_repeat || !iterables.iter().all(|iterable| self.is_simply_iterable(*iterable)) {
            return match iterables.len() {
                2 => self.call_library("zip_two", iterables),
                3 => self.call_library("zip_three", iterables),
                _ => Err(Stop::Unsupported),
            };
        }
        let iterators: Vec<Value> =
            iterables.iter().map(|iterable| self.nested(|b| b.iterate(*iterable))).collect::<Step<_>>()?;
        Ok(self.pack(StructKind::Zip, &iterators))
    }
}

fn is_copied_by_value(atom: &Atom) -> bool {
    matches!(atom, Atom::Int(_) | Atom::Float | Atom::NumpyScalar(_) | Atom::Str | Atom::Struct(..))
}
