//! Dates, times without a zone, and durations. Their fields and their order are read in place, and whatever makes a new
//! one is a direct call.

use frazil_abi::Inert::{self, Date, DateTime, TimeDelta};
use frazil_flow::{BinaryOp, CompareOp};
use frazil_ir::{Atom, INT, Type, Value, primitives as p};

use super::binding::Arguments;
use super::direct::DirectCall;
use super::{Builder, Step, Stop};

/// The first byte of each field, and how many it has. A date has the first three.
const MOMENT_FIELDS: [(&str, i64, i64); 7] = [
    ("year", 0, 2),
    ("month", 2, 1),
    ("day", 3, 1),
    ("hour", 4, 1),
    ("minute", 5, 1),
    ("second", 6, 1),
    ("microsecond", 7, 3),
];
const DURATION_PARTS: [&str; 3] = ["days", "seconds", "microseconds"];

pub(super) fn methods(inert: &Inert) -> &'static [&'static str] {
    match inert {
        Date => &["isoformat", "isoweekday", "replace", "strftime", "toordinal", "weekday"],
        DateTime => &["date", "isoformat", "isoweekday", "replace", "strftime", "toordinal", "weekday"],
        _ => &["total_seconds"],
    }
}

pub(super) fn class_named(name: &str) -> Option<Inert> {
    [Date, DateTime, TimeDelta].into_iter().find(|class| class.class_name() == name)
}

/// Whether it is a class method that makes one from plain data.
pub(super) fn is_constructor(class: &str, method: &str) -> bool {
    matches!(class_named(class), Some(Date | DateTime)) && matches!(method, "fromisoformat" | "fromordinal")
}

fn result_of(op: BinaryOp, left: &Atom, right: &Atom) -> Option<Atom> {
    use Atom::Inert as Is;
    use BinaryOp::{Add, Div, Mod, Mul, Sub};
    Some(match (op, left, right) {
        (Sub, Is(Date), Is(Date)) | (Sub, Is(DateTime), Is(DateTime)) => Is(TimeDelta),
        (Add | Sub, moment, Is(TimeDelta)) | (Add, Is(TimeDelta), moment) if moment.is_from_calendar() => {
            moment.clone()
        }
        (Div, Is(TimeDelta), Is(TimeDelta)) => Atom::Float,
        (Mod, Is(TimeDelta), Is(TimeDelta)) => Is(TimeDelta),
        (Mul | Div, Is(TimeDelta), factor) | (Mul, factor, Is(TimeDelta)) if factor.is_number() => {
            Is(TimeDelta)
        }
        _ => return None,
    })
}

impl Builder<'_, '_> {
    pub(super) fn calendar_field(&mut self, object: Value, inert: &Inert, name: &str) -> Step {
        if *inert == TimeDelta {
            let index = DURATION_PARTS.iter().position(|part| *part == name).ok_or(Stop::Unsupported)?;
            let index = self.int(index as i64);
            return Ok(self.prim(&p::DURATION_PART, &[object, index]));
        }
        let mut fields = MOMENT_FIELDS.iter().take(if *inert == Date { 3 } else { MOMENT_FIELDS.len() });
        let &(_, first, count) = fields.find(|(field, ..)| *field == name).ok_or(Stop::Unsupported)?;
        let args = [object, self.int(first), self.int(count)];
        Ok(self.prim(&p::MOMENT_FIELD, &args))
    }

    /// A class or a method. Gives nothing for a call that must be a call out.
    pub(super) fn calendar_function(&mut self, name: &str, args: &Arguments) -> Option<Step> {
        let (class, method) = match class_named(name) {
            Some(class) => (class, None),
            None => {
                name.rsplit_once('.').and_then(|(class, method)| Some((class_named(class)?, Some(method))))?
            }
        };
        self.are_plain_data(&args.values()).then_some(())?;
        let call = |result: Type| DirectCall::named(&format!("_{name}"), result);
        let result = match method {
            // The text may name a time zone.
            Some("fromisoformat") if class == DateTime => {
                let seen = self.cx.observe_results(self.current_site());
                let is_naive =
                    self.can_guess() && seen.is_none_or(|seen| seen.is(&Atom::Inert(class.clone())));
                let call = call(Atom::Inert(class).into()).guessed();
                return is_naive.then(|| Ok(self.call_directly(call, args)));
            }
            None | Some("fromisoformat" | "fromordinal" | "replace") => Atom::Inert(class),
            // It imports `time`.
            Some("strftime") => return Some(self.call_out_for(Atom::Str.into())),
            Some("date") => Atom::Inert(Date),
            Some("isoformat") => Atom::Str,
            Some("isoweekday" | "toordinal" | "weekday") => INT,
            Some("total_seconds") => Atom::Float,
            _ => return None,
        };
        Some(Ok(self.call_directly(call(result.into()), args)))
    }

    pub(super) fn calendar_arithmetic(&mut self, op: BinaryOp, left: Value, right: Value) -> Step {
        let result = result_of(op, &self.atom(left), &self.atom(right)).ok_or(Stop::Unsupported)?;
        self.call_operator(super::operators::spelling(op).0, &[left, right], result.into())
    }

    /// Both are of one class.
    pub(super) fn compare_in_calendar(&mut self, op: CompareOp, left: Value, right: Value) -> Value {
        let [left, right] = [left, right].map(|value| self.calendar_rank(value));
        self.compare_numbers(op, left, right)
    }

    pub(super) fn calendar_rank(&mut self, value: Value) -> Value {
        let rank = match self.atom(value) {
            Atom::Inert(Date) => &p::DATE_RANK,
            Atom::Inert(DateTime) => &p::DATETIME_RANK,
            _ => &p::TIMEDELTA_RANK,
        };
        self.prim(rank, &[value])
    }
}
