//! `function(**options)`, by looking each of the function's parameters up in the dict.

use frazil_abi::{Base, StructKind, Symbol};
use frazil_flow::{CompareOp, Name};
use frazil_ir::{Atom, CONTENTS, Value, primitives as p};

use super::binding::Arguments;
use super::classes::Definition;
use super::{Builder, Step};

/// Each doubles the number of calls that are compiled.
const MOST_OPTIONAL: usize = 2;

/// A parameter that the other arguments have not filled.
pub struct Wanted {
    name: Name,
    has_default: bool,
}

pub fn are_all_required(wanted: &[Wanted]) -> bool {
    wanted.iter().all(|parameter| !parameter.has_default)
}

impl Builder<'_, '_> {
    /// The Python function that takes the callee's arguments, and how many it is given before those.
    fn function_behind(&mut self, callee: &Atom) -> Option<(Atom, usize)> {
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

    /// Gives nothing unless the dict can only be meant for the callee's named parameters.
    pub(super) fn wanted_from(
        &mut self,
        dict: Value,
        callee: Value,
        args: &Arguments,
    ) -> Option<Vec<Wanted>> {
        self.cx.lattice.field_type(self.heap_of(dict), CONTENTS).is(&Atom::Str).then_some(())?;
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
        let first = given.min(positional).max(params.positional_only as usize);
        let wanted: Vec<Wanted> = (first..positional + params.keyword_only as usize)
            .map(|index| {
                let name = flow.registers[index].name.clone();
                let has_default = match index < positional {
                    true => index + *defaults as usize >= positional,
                    false => keyword_defaults.contains(&name),
                };
                Wanted { name, has_default }
            })
            .filter(|wanted| args.keywords.iter().all(|(name, _)| *name != wanted.name))
            .collect();
        let optional = wanted.iter().filter(|wanted| wanted.has_default).count();
        (!params.double_star && optional <= MOST_OPTIONAL).then_some(wanted)
    }

    /// `taken` counts the dict's entries that are among the arguments already.
    pub(super) fn call_with_entries(
        &mut self,
        [callee, dict]: [Value; 2],
        args: &Arguments,
        wanted: &[Wanted],
        taken: i64,
    ) -> Step {
        let Some((next, rest)) = wanted.split_first() else {
            let (length, taken) = (self.prim(&p::TABLE_LENGTH, &[dict]), self.int(taken));
            let has_no_others = self.compare_numbers(CompareOp::Eq, length, taken);
            self.require(has_no_others)?;
            return self.call(callee, args);
        };
        let key = self.text(&next.name);
        let take = |b: &mut Self| {
            let mut args = args.clone();
            args.keywords.push((next.name.clone(), b.nested(|b| b.get_or(dict, key, None))?));
            b.call_with_entries([callee, dict], &args, rest, taken + 1)
        };
        if !next.has_default {
            return take(self);
        }
        let is_given = self.has_key(dict, key)?;
        self.either(is_given, &mut |b, is_given| {
            if is_given { take(b) } else { b.call_with_entries([callee, dict], args, rest, taken) }
        })
    }
}
