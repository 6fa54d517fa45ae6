//! Making and seeding a `random.Random`, as a simulation does for each of its trials.

use frazil_abi::{ORIGINAL, SymbolId};
use frazil_ir::{Atom, Op, Value};

use super::Builder;
use super::binding::Arguments;
use super::direct::DirectCall;

impl Builder<'_, '_> {
    /// The twister's state is always in a CPython object, so the original is made at once.
    pub(super) fn new_random(&mut self, class: SymbolId) -> Value {
        let (args, had_effect) = (Arguments::positional(&[self.unit(Atom::Symbol(class))]), self.has_effect);
        let call = DirectCall::named("_random.Random.__new__", Atom::Object.into()).with_effect(true);
        let (original, instance) = (self.call_directly(call, &args), self.blank_instance(class));
        self.push(Op::StoreField(ORIGINAL.into()), &[instance, original], None, None);
        self.has_effect = had_effect;
        instance
    }

    /// Other seeds go through `hashlib` or the system.
    pub(super) fn is_integer_seeding(&self, qualname: &str, args: &Arguments) -> bool {
        qualname == "Random.seed"
            && args.keywords.is_empty()
            && matches!(args.positional[..], [_, seed] if self.ty(seed).all(Atom::is_integer))
    }

    pub(super) fn seed_random(&mut self, random: Value, seed: Value) -> Value {
        let args = Arguments::positional(&[self.load_attribute(random, &ORIGINAL.into(), None), seed]);
        self.call_directly(
            DirectCall::named("_random.Random.seed", Atom::None.into()).with_effect(true),
            &args,
        )
    }
}
