//! `function(**options)`, by looking each of the function's parameters up in the dict.

use frazil_abi::{Base, StructKind, Symbol};
use frazil_flow::{CompareOp, Name};
use frazil_ir::{Atom, CONTENTS, Value, primitives as p};

use super::binding::Arguments;
use super::classes::Definition;
use super::{Builder, Step};

/// What a call's `**options` can fill.
pub struct Openings {
    function: Atom,
    /// The parameters that the other arguments have not filled.
    parameters: Vec<Parameter>,
    /// If the function has a `**kwargs`: the names that the other arguments have filled, which the dict must lack.
    filled: Option<Vec<Name>>,
}

struct Parameter {
    name: Name,
    has_default: bool,
    /// How many positional parameters come after it, if it is one.
    followers: Option<usize>,
}

impl Openings {
    /// Whether only one set of keys would do.
    pub fn are_all_required(&self) -> bool {
        self.filled.is_none() && self.parameters.iter().all(|parameter| !parameter.has_default)
    }
}

impl Builder<'_, '_> {
    /// The Python function that takes the callee's arguments, and how many it is given before those.
    pub(super) fn function_behind(&mut self, callee: &Atom) -> Option<(Atom, usize)> {
        let (class, method) = match callee {
            _ if self.is_function(callee) => return Some((callee.clone(), 0)),
            Atom::Struct(StructKind::Method(name), parts) => (self.user_class(parts[0].single()?)?, &**name),
            &Atom::Symbol(id) => {
                let is_plain = self.class(id)?.base == Some(Base::Object)
                    && !matches!(self.look_up(id, "__new__"), Definition::Place(_));
                (is_plain.then_some(id)?, "__init__")
            }
            _ => return None,
        };
        let Definition::Place(place) = self.look_up(class, method) else { return None };
        Some((self.cx.place_type(place).single().filter(|atom| self.is_function(atom))?.clone(), 1))
    }

    /// Gives nothing unless the callee is a Python function whose parameters are known.
    pub(super) fn openings_for(&mut self, dict: Value, callee: Value, args: &Arguments) -> Option<Openings> {
        let keys = self.cx.lattice.field_type(self.heap_of(dict), CONTENTS);
        keys.all(|atom| *atom == Atom::Str).then_some(())?;
        let (function, receivers) = self.function_behind(&self.atom(callee))?;
        let Atom::Symbol(id) = function else { return None };
        let Symbol::Function { code, defaults, keyword_defaults, library_name: None, .. } =
            self.cx.symbol(id)
        else {
            return None;
        };
        let flow = self.cx.world.function(*code);
        let (params, given) = (flow.params, receivers + args.positional.len());
        let positional = params.positional as usize;
        let name_of = |index: usize| flow.registers[index].name.clone();
        let named = params.positional_only as usize..positional + params.keyword_only as usize;
        let is_given = |name: &Name| args.keywords.iter().any(|(other, _)| other == name);
        let (filled, open): (Vec<usize>, Vec<usize>) =
            named.partition(|index| *index < given.min(positional) || is_given(&name_of(*index)));
        let filled: Vec<Name> = filled.into_iter().map(name_of).collect();
        let has_no_others = args.keywords.iter().all(|(name, _)| filled.contains(name));
        if params.double_star && !(has_no_others && self.cx.is_users(*code)) {
            return None;
        }
        let describe = |index: usize| {
            let (name, followers) = (name_of(index), positional.checked_sub(index + 1));
            let has_default = match followers {
                Some(followers) => followers < *defaults as usize,
                None => keyword_defaults.contains(&name),
            };
            Parameter { name, has_default, followers }
        };
        let parameters = open.into_iter().map(describe).collect();
        Some(Openings { function, parameters, filled: params.double_star.then_some(filled) })
    }

    pub(super) fn call_with_entries(
        &mut self,
        [callee, dict]: [Value; 2],
        mut args: Arguments,
        openings: &Openings,
    ) -> Step {
        let had_effect = self.has_effect;
        self.nested(|b| {
            let mut taken = b.int(0);
            for parameter in &openings.parameters {
                let key = b.text(&parameter.name);
                let function = b.unit(openings.function.clone());
                let default = (parameter.has_default)
                    .then(|| b.default_value(function, parameter.followers, &parameter.name))
                    .transpose()?;
                args.keywords.push((parameter.name.clone(), b.get_or(dict, key, default)?));
                let is_given = b.has_key(dict, key)?;
                let is_given = b.as_int(is_given)?;
                taken = b.prim(&p::WRAPPING_ADD, &[taken, is_given]);
            }
            match &openings.filled {
                Some(filled) => {
                    args.other_keywords = Some(b.other_entries(dict, filled, &openings.parameters)?)
                }
                None => {
                    let length = b.prim(&p::TABLE_LENGTH, &[dict]);
                    let has_no_others = b.compare_numbers(CompareOp::Eq, length, taken);
                    b.require(has_no_others)?;
                }
            }
            Ok(())
        })?;
        self.has_effect = had_effect;
        self.call(callee, &args)
    }

    /// A copy of the dict, without the entries that parameters have taken.
    fn other_entries(&mut self, dict: Value, filled: &[Name], taken: &[Parameter]) -> Step {
        for name in filled {
            let key = self.text(name);
            let is_repeated = self.has_key(dict, key)?;
            self.branch(is_repeated, Self::raises, |b| Ok(b.none()))?;
        }
        let (copy, had_effect) = (self.copy_dict(dict), self.has_effect);
        for parameter in taken {
            let key = self.text(&parameter.name);
            let is_given = self.has_key(copy, key)?;
            let remove = |b: &mut Self| {
                b.remove_entry(copy, key)?;
                // Nothing else has seen the copy.
                b.has_effect = had_effect;
                Ok(b.none())
            };
            self.branch(is_given, remove, |b| Ok(b.none()))?;
        }
        Ok(copy)
    }
}
