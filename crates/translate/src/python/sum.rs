//! Sums of integers with their constants gathered, so that `(i + 1) - 1` is written `i`.

use std::ops::{Add, Neg, Sub};

use super::{Prec, Py};

#[derive(Clone, Debug, Default)]
pub struct Sum {
    /// Each term, and whether it is subtracted.
    terms: Vec<(Py, bool)>,
    constant: i128,
}

impl Sum {
    pub fn constant(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn py(&self) -> Py {
        let first_added = self.terms.iter().position(|(_, is_subtracted)| !is_subtracted);
        let mut terms = self.terms.clone();
        let mut constant = self.constant;
        let mut total = match first_added {
            Some(index) => terms.remove(index).0,
            None if constant > 0 || terms.is_empty() => Py::int(std::mem::take(&mut constant)),
            None => terms.remove(0).0.unary("-"),
        };
        for (term, is_subtracted) in &terms {
            total = total.binary(if *is_subtracted { "-" } else { "+" }, term);
        }
        match constant {
            0 => total,
            _ => total.binary(if constant < 0 { "-" } else { "+" }, &Py::int(constant.abs())),
        }
    }

    /// `range(start, stop, step)`, without the arguments that are its defaults.
    pub fn range(start: &Sum, stop: &Sum, step: &Sum) -> Py {
        match (start.constant(), step.constant()) {
            (Some(0), Some(1)) => Py::call("range", [stop.py()]),
            (_, Some(1)) => Py::call("range", [start.py(), stop.py()]),
            _ => Py::call("range", [start.py(), stop.py(), step.py()]),
        }
    }

    /// The bounds of a slice, where `None` is an open end.
    pub fn slice(start: Option<&Sum>, stop: Option<&Sum>) -> String {
        let start = start.filter(|start| start.constant() != Some(0)).map(Sum::py);
        let stop = stop.map(Sum::py);
        let is_plain = [&start, &stop].into_iter().flatten().all(|bound| bound.prec >= Prec::Unary);
        let text = |bound: Option<Py>| bound.map(|bound| bound.text).unwrap_or_default();
        format!("{}{}{}", text(start), if is_plain { ":" } else { " : " }, text(stop)).trim().to_owned()
    }
}

impl From<i64> for Sum {
    fn from(constant: i64) -> Self {
        Self { terms: Vec::new(), constant: constant.into() }
    }
}

impl From<Py> for Sum {
    fn from(term: Py) -> Self {
        term.as_int().map_or_else(|| Self { terms: vec![(term, false)], constant: 0 }, Self::from)
    }
}

impl Neg for Sum {
    type Output = Sum;

    fn neg(mut self) -> Sum {
        self.terms.iter_mut().for_each(|(_, is_subtracted)| *is_subtracted ^= true);
        Self { constant: -self.constant, ..self }
    }
}

impl<T: Into<Sum>> Add<T> for Sum {
    type Output = Sum;

    fn add(mut self, other: T) -> Sum {
        let other = other.into();
        for (term, sign) in other.terms {
            let cancels = |(own, own_sign): &(Py, bool)| *own_sign != sign && own.text == term.text;
            match self.terms.iter().position(cancels) {
                Some(index) if term.is_simple() => _ = self.terms.remove(index),
                _ => self.terms.push((term, sign)),
            }
        }
        Self { constant: self.constant + other.constant, ..self }
    }
}

impl<T: Into<Sum>> Sub<T> for Sum {
    type Output = Sum;

    fn sub(self, other: T) -> Sum {
        self.add(other.into().neg())
    }
}
