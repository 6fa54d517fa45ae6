//! Making and seeding a `random.Random`, as a simulation does for each of its trials, and sampling with one.

use frazil_abi::{ORIGINAL, StructKind, SymbolId};
use frazil_ir::{Atom, CONTENTS, HeapKind, INT, Op, Type, Value, primitives as p};

use super::binding::Arguments;
use super::direct::DirectCall;
use super::{Builder, Step};

impl Builder<'_, '_> {
    /// The twister's state is always in a CPython object, so the original is made at once.
    pub(super) fn new_random(&mut self, class: SymbolId) -> Value {
        let (args, had_effect) = (Arguments::positional(&[self.unit(Atom::Symbol(class))]), self.has_effect);
        let call = DirectCall::named("_random.Random.__new__", Atom::Object.into()).by(&p::RANDOM_NEW);
        let (original, instance) = (self.call_directly(call, &args), self.blank_instance(class));
        self.push(Op::StoreField(ORIGINAL.into()), &[instance, original], None, None);
        self.has_effect = had_effect;
        instance
    }

    /// `sample` starts its result as a list of `None`, which would stay in the type of every item drawn.
    pub(super) fn draw_sample(&mut self, sample: Value, args: &Arguments) -> Option<Step> {
        let [Some(random), Some(population), Some(count)] = args.by_name(["self", "population", "k"])? else {
            return None;
        };
        let may_be_none = |items: &Type| items.has(&Atom::None) || items.has(&Atom::Object);
        let is_free_of_none = |atom: &Atom| match atom {
            Atom::Str | Atom::Struct(StructKind::Range, _) => true,
            Atom::Struct(StructKind::Tuple, items) => !items.iter().any(may_be_none),
            Atom::Heap(heap)
                if matches!(self.heap_kind(atom), Some(HeapKind::List(None) | HeapKind::Tuple)) =>
            {
                !may_be_none(&self.cx.lattice.field_type(*heap, CONTENTS))
            }
            _ => false,
        };
        (!self.cx.is_library(self.code) && self.ty(population).all(is_free_of_none))
            .then(|| self.call_library("sample_without_none", &[sample, random, population, count]))
    }

    /// Other seeds go through `hashlib` or the system.
    pub(super) fn is_integer_seeding(&self, qualname: &str, args: &Arguments) -> bool {
        qualname == "Random.seed"
            && args.keywords.is_empty()
            && matches!(args.positional[..], [_, seed] if self.ty(seed).all(Atom::is_integer))
    }

    pub(super) fn seed_random(&mut self, random: Value, seed: Value) -> Value {
        let twister = self.load_attribute(random, &ORIGINAL.into(), None);
        if self.ty(seed).is(&INT) {
            self.prim(&p::RANDOM_SEED, &[twister, seed]);
            return self.none();
        }
        let args = Arguments::positional(&[twister, seed]);
        self.call_directly(
            DirectCall::named("_random.Random.seed", Atom::None.into()).with_effect(true),
            &args,
        )
    }
}
