//! The functions of `math` that are more than one primitive, and random integers of any size.

use frazil_abi::{Buffer, Cause, ORIGINAL, Width};
use frazil_flow::Const;
use frazil_ir::{Atom, CONTENTS, HeapKind, INT, Op, Value, primitives as p};

use super::binding::Arguments;
use super::direct::DirectCall;
use super::{Builder, Step, Stop};

impl Builder<'_, '_> {
    /// Gives nothing for a call that has no code of its own here.
    pub(super) fn math_function(&mut self, name: &str, args: &Arguments) -> Option<Step> {
        let are_numbers = args.values().iter().all(|arg| self.ty(*arg).all(Atom::is_number));
        let are_reals =
            args.values().iter().all(|arg| self.ty(*arg).all(|it| it.is_number() || it.is_double()));
        let are_ints = args.values().iter().all(|arg| self.ty(*arg).is(&INT));
        let has_only = |known: &[&str]| args.keywords.iter().all(|(name, _)| known.contains(&&**name));
        Some(match (name, &args.positional[..]) {
            ("math.prod", [_]) if has_only(&["start"]) => self.call_library_with("product", args),
            ("math.isclose", [_, _]) if are_numbers && has_only(&["rel_tol", "abs_tol"]) => {
                return self.call_stand_in("is_close", args);
            }
            _ if !args.keywords.is_empty() => return None,
            ("math.hypot", [_, _] | [_, _, _]) if are_reals => self.norm(args),
            ("math.dist", &[p, q]) if self.is_point(p) && self.is_point(q) => {
                return self.call_stand_in("distance", args);
            }
            ("math.lcm", [_, _]) if are_ints => self.call_library_with("least_common_multiple", args),
            ("math.factorial", [_]) if are_ints => return self.call_stand_in("small_factorial", args),
            ("math.comb", [_, _]) if are_ints => return self.call_stand_in("small_binomial", args),
            ("math.fsum", [_]) => self.call_library_with("exact_sum", args),
            ("builtins.bytes" | "builtins.bytearray", &[items])
                if self.ty(items).all(|atom| self.is_iterator(atom)) =>
            {
                let kind = Atom::Symbol(self.cx.world.builtin(name)?);
                let kind = self.unit(kind);
                self.call_library("bytes_from", &[kind, items])
            }
            ("builtins.bytes" | "builtins.bytearray", &[items]) if self.is_list_of(items, &INT) => {
                let is_bytes = name == "builtins.bytes";
                let result = if is_bytes { Atom::Bytes } else { Atom::Buffer(Buffer::ByteArray) };
                let args = [items, self.bool(is_bytes)];
                Ok(self.emit(Op::Primitive(&p::BYTES_FROM_INTS), &args, result.into(), Some(Cause::Raises)))
            }
            _ => return None,
        })
    }

    /// Calls a function of the library, unless that is itself calling the built-in which it stands for.
    pub(super) fn call_stand_in(&mut self, function: &str, args: &Arguments) -> Option<Step> {
        let is_in_itself = self.cx.is_library(self.code) && &*self.flow.name == function;
        (!is_in_itself).then(|| self.call_library_with(function, args))
    }

    pub(super) fn is_list_of(&self, value: Value, item: &Atom) -> bool {
        self.ty(value).single().is_some_and(|atom| self.heap_kind(atom) == Some(&HeapKind::List(None)))
            && self.cx.lattice.field_type(self.heap_of(value), CONTENTS).is(item)
    }

    /// Gives nothing unless it is one of the functions of `statistics` that work in fractions.
    pub(super) fn call_exact_statistic(
        &mut self,
        function: Value,
        name: &str,
        args: &Arguments,
    ) -> Option<Step> {
        let kind =
            ["mean", "variance", "pvariance", "stdev", "pstdev"].iter().position(|known| *known == name)?;
        let (&[data], []) = (&args.positional[..], &args.keywords[..]) else { return None };
        let kind = self.int(kind as i64);
        let arguments = Arguments::positional(&[function, kind, data]);
        self.is_simply_iterable(data).then(|| self.call_stand_in("exact_statistic", &arguments)).flatten()
    }

    fn is_point(&self, value: Value) -> bool {
        self.ty(value).all(|atom| match atom {
            Atom::Struct(_, fields) => {
                atom.is_fixed_tuple() && fields.iter().all(|field| field.all(Atom::is_number))
            }
            Atom::Heap(heap)
                if (self.is_list(atom) || self.is_tuple(atom)) && self.user_class(atom).is_none() =>
            {
                self.cx.lattice.field_type(*heap, CONTENTS).all(Atom::is_number)
            }
            _ => false,
        })
    }

    fn norm(&mut self, args: &Arguments) -> Step {
        let mut coordinates: Vec<Value> =
            args.positional.iter().map(|arg| self.as_float(*arg)).collect::<Step<_>>()?;
        coordinates.resize_with(3, || self.literal(Const::Float(0)));
        let norm = self.prim(&p::NORM, &coordinates);
        let is_extreme = self.prim(&p::ISNAN, &[norm]);
        let by_cpython =
            |b: &mut Self| Ok(b.call_directly(DirectCall::named("math.hypot", Atom::Float.into()), args));
        self.branch(is_extreme, by_cpython, |_| Ok(norm))
    }

    /// `random.getrandbits(count)`.
    pub(super) fn random_bits(&mut self, random: Value, count: Value) -> Step {
        let count = self.as_int(count)?;
        let operands = [self.load_attribute(random, &ORIGINAL.into(), None), count];
        Ok(match (self.known_int(count), self.width_needed_here()) {
            (Some(4097..), _) => return Err(Stop::Unsupported),
            (Some(64..128), _) => self.prim(&p::RANDOM_WIDE_BITS, &operands),
            (Some(..64), _) | (None, Width::Bits64) => {
                self.prim_or(&p::RANDOM_BITS, &operands, Cause::Overflow(Width::Bits64))
            }
            _ => self.prim(&p::RANDOM_BIG_BITS, &operands),
        })
    }
}
