//! The parts of `itertools` whose tuples have a length that the call shows. The rest are plain rows of the registry.

use frazil_abi::{LONGEST_FIXED_TUPLE, Reach};
use frazil_flow::Op;
use frazil_ir::{Atom, INT, Value, primitives as p};

use super::binding::Arguments;
use super::{Builder, Step, Stop};
use crate::inference::Entry;

impl Builder<'_, '_> {
    /// Gives nothing for a function that has no code of its own here.
    pub(super) fn itertools_function(&mut self, name: &str, args: &Arguments) -> Option<Step> {
        Some(match name.strip_prefix("itertools.")? {
            kind @ ("combinations" | "combinations_with_replacement" | "permutations") => {
                let [Some(items), count] = args.by_name(["iterable", "r"])? else { return None };
                let count = count.or_else(|| (kind == "permutations").then(|| self.none()))?;
                if kind == "combinations"
                    && let Some(size @ (2 | 3)) = self.known_int(count)
                {
                    return Some(self.call_library(["pairs_of", "triples_of"][size as usize - 2], &[items]));
                }
                if self.ty(count).has(&Atom::Float) {
                    return None;
                }
                let shape = self.shape_for(count);
                self.call_library(&format!("start_{kind}"), &[items, count, shape])
            }
            "product" => match (&args.positional[..], &args.keywords[..]) {
                ([_, _], []) => self.call_library("product_of_two", &args.positional),
                ([_, _, _], []) => self.call_library("product_of_three", &args.positional),
                (pools, []) => {
                    let once = self.int(1);
                    self.product_of_power(pools, once)
                }
                (pools, [(keyword, count)]) if &**keyword == "repeat" => self.product_of_power(pools, *count),
                _ => return None,
            },
            // From 3.13 on, CPython would not know the library's iterators for those of a `tee` if it split one again.
            "tee" if args.keywords.is_empty() && self.cx.world.minor_version() < 13 => {
                let (items, count) = match args.positional[..] {
                    [items] => (items, self.int(2)),
                    [items, count] => (items, count),
                    _ => return None,
                };
                let shape = self.shape_for(count);
                let tee = self.cx.world.library("Tee");
                // CPython would copy an iterator that can be copied, which an instance's might.
                let is_known = |atom: &Atom| {
                    self.user_class(atom)
                        .is_none_or(|class| Some(class) == tee || self.has_builtin_base(atom))
                };
                if self.known_int(count)? < 1
                    || self.ty(shape).is(&Atom::None)
                    || !self.ty(items).all(is_known)
                {
                    return None;
                }
                self.call_library("start_tee", &[items, shape])
            }
            // One that is kept is asked for a number now and then, and must outlive the run cheaply.
            "count" if self.is_result_kept() => self.call_out_for(Atom::Object.into()),
            "count"
                if args
                    .values()
                    .iter()
                    .all(|arg| self.ty(*arg).all(|atom| atom.is_number() && *atom != Atom::Bool)) =>
            {
                self.call_library_with("start_count", args)
            }
            _ => return None,
        })
    }

    fn product_of_power(&mut self, pools: &[Value], count: Value) -> Step {
        let length =
            self.known_int(count).map_or(count, |count| self.int(count.saturating_mul(pools.len() as i64)));
        let pools = pools.iter().map(|pool| self.box_iterator(*pool)).collect::<Step<Vec<_>>>()?;
        let args = [self.tuple(&pools), count, self.shape_for(length)];
        self.call_library("product_of_power", &args)
    }

    /// A tuple of that many `None`s, or `None` if the count is not a small literal.
    fn shape_for(&mut self, count: Value) -> Value {
        let none = self.none();
        match self.known_int(count).and_then(|count| usize::try_from(count).ok()) {
            Some(count @ ..=LONGEST_FIXED_TUPLE) => self.tuple(&vec![none; count]),
            _ => none,
        }
    }

    fn is_result_kept(&self) -> bool {
        let result = self.instr().and_then(|instr| instr.dst);
        let later = &self.flow.block(self.point.block).instrs[self.point.index as usize + 1..];
        let user =
            later.iter().find(|instr| result.is_some_and(|result| instr.op.operands().contains(&result)));
        let is_local = |instr: &frazil_flow::Instr| {
            matches!(instr.op, Op::Copy(_)) && self.template().entry == Entry::Call
        };
        !user.is_some_and(|instr| matches!(instr.op, Op::Iter(_) | Op::Call { .. }) || is_local(instr))
    }

    /// `next` of an object that stays in CPython. If it gives integers, it is probably an `itertools.count`.
    pub(super) fn next_of_object(&mut self, iterator: Value) -> Step {
        if !self.cx.observe_results(self.current_site()).is_some_and(|results| results.is(&INT)) {
            return Err(Stop::Unsupported);
        }
        let is_count = self.prim(&p::COUNT_IS_SMALL, &[iterator]);
        let take = |b: &mut Self| Ok(b.prim(&p::COUNT_NEXT, &[iterator]));
        if self.can_guess() {
            self.guess_that(is_count);
            return take(self);
        }
        self.branch(is_count, take, |b| b.call_out(Reach::Anything, INT.into()))
    }
}
