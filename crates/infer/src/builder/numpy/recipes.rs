//! The functions of NumPy that `frazil._library.recipes` has, and the types for which it has them.

use frazil_abi::{Cause, DType, Order};
use frazil_flow::Errors;
use frazil_ir::{Atom, INT, Inst, Op, Type, Value};

use super::only_if;
use crate::builder::binding::Arguments;
use crate::builder::{Builder, Step, Stop};
use crate::inference::Entry;

type Test = fn(&Atom) -> bool;

/// NumPy's name, the recipe's, and a test for each of its parameters.
const RECIPES: &[(&str, &str, &[Test])] = &[
    ("allclose", "numpy_allclose", &[doubles, double_or_doubles, double, double]),
    ("around", "numpy_round", &[double_or_vector, integer]),
    ("array_equal", "numpy_array_equal", &[array, array]),
    ("average", "numpy_average", &[double_vector, double_vector]),
    ("bincount", "numpy_bincount", &[integer_vector, optional_double_vector, integer]),
    ("cumprod", "numpy_cumprod", &[float_vector]),
    ("delete", "numpy_delete", &[vector, integer]),
    ("diag", "numpy_diag", &[vector]),
    ("digitize", "numpy_digitize", &[number, double_vector]),
    ("fliplr", "numpy_fliplr", &[matrix]),
    ("flipud", "numpy_flipud", &[array]),
    ("isclose", "numpy_isclose", &[double_or_doubles, double_or_doubles, double, double]),
    ("linalg.norm", "numpy_norm", &[float_vector]),
    ("linspace", "numpy_linspace", &[number, number, integer, boolean]),
    ("median", "numpy_median", &[reals]),
    ("nanmax", "numpy_nanmax", &[float_vector]),
    ("nanmean", "numpy_nanmean", &[double_vector]),
    ("nanmin", "numpy_nanmin", &[float_vector]),
    ("nansum", "numpy_nansum", &[float_vector]),
    ("percentile", "numpy_percentile", &[doubles, number]),
    ("polyval", "numpy_polyval", &[double_vector, number]),
    ("ptp", "numpy_ptp", &[reals]),
    ("quantile", "numpy_quantile", &[doubles, double]),
    ("repeat", "numpy_repeat", &[vector, integer]),
    ("roll", "numpy_roll", &[vector, integer]),
    ("roll", "numpy_roll_matrix", &[matrix_of_rows, integer, integer]),
    ("round", "numpy_round", &[double_or_vector, integer]),
    ("take", "numpy_take", &[vector, integer_vector]),
    ("trace", "numpy_trace", &[real_matrix]),
    ("trapezoid", "numpy_trapezoid", &[double_vector, optional_double_vector, double]),
    ("unique", "numpy_unique", &[integer_vector]),
];

fn holds(atom: &Atom, rank: Option<usize>, test: impl Fn(DType) -> bool) -> bool {
    matches!(atom, Atom::Array(array) if rank.is_none_or(|rank| rank == array.rank) && test(array.dtype))
}

fn is_real(dtype: DType) -> bool {
    dtype.is_float() || dtype.is_integer()
}

fn array(atom: &Atom) -> bool {
    holds(atom, None, |_| true)
}

fn reals(atom: &Atom) -> bool {
    holds(atom, None, is_real)
}

fn doubles(atom: &Atom) -> bool {
    holds(atom, None, |dtype| dtype == DType::F64)
}

fn vector(atom: &Atom) -> bool {
    holds(atom, Some(1), |_| true)
}

fn float_vector(atom: &Atom) -> bool {
    holds(atom, Some(1), DType::is_float)
}

fn double_vector(atom: &Atom) -> bool {
    vector(atom) && doubles(atom)
}

fn optional_double_vector(atom: &Atom) -> bool {
    *atom == Atom::None || double_vector(atom)
}

fn integer_vector(atom: &Atom) -> bool {
    holds(atom, Some(1), |dtype| dtype.is_integer() && dtype != DType::U64)
}

fn matrix(atom: &Atom) -> bool {
    holds(atom, Some(2), |_| true)
}

fn real_matrix(atom: &Atom) -> bool {
    matrix(atom) && reals(atom)
}

fn matrix_of_rows(atom: &Atom) -> bool {
    matches!(atom, Atom::Array(array) if array.rank == 2 && array.order == Order::Rows)
}

fn boolean(atom: &Atom) -> bool {
    *atom == Atom::Bool
}

fn integer(atom: &Atom) -> bool {
    matches!(*atom, INT | Atom::NumpyScalar(DType::I64))
}

fn double(atom: &Atom) -> bool {
    atom.is_double()
}

fn number(atom: &Atom) -> bool {
    integer(atom) || double(atom)
}

fn double_or_doubles(atom: &Atom) -> bool {
    double(atom) || doubles(atom)
}

fn double_or_vector(atom: &Atom) -> bool {
    double(atom) || double_vector(atom)
}

impl Builder<'_, '_> {
    pub(super) fn follow_recipe(&mut self, name: &str, args: &Arguments) -> Step {
        only_if(!self.is_nested && !self.has_effect)?;
        self.may_guess()?;
        for (_, recipe, tests) in RECIPES.iter().filter(|(known, ..)| *known == name) {
            match self.call_recipe(recipe, tests, args) {
                Err(Stop::Unsupported) => {}
                step => return step,
            }
        }
        Err(Stop::Unsupported)
    }

    /// The guard's cause marks the call for the pass that copies the recipe in.
    fn call_recipe(&mut self, recipe: &str, tests: &[Test], args: &Arguments) -> Step {
        let symbol = self.cx.world.library(recipe).unwrap_or_else(|| panic!("the library has no `{recipe}`"));
        let function = self.unit(Atom::Symbol(symbol));
        let code = self.code_of(&self.atom(function)).ok_or(Stop::Unsupported)?;
        let definition = self.cx.world.function(code);
        only_if(!self.names_replaced_built_in(&definition))?;
        let values = self.bind_arguments(function, &definition, args)?;
        only_if(values.iter().zip(tests).all(|(value, test)| self.out.ty(*value).all(test)))?;

        let types: Vec<Type> = values.iter().map(|value| self.ty(*value)).collect();
        let callee = self.cx.template(code, Entry::Call, &types, Errors::NONE, &[]);
        let template = &self.cx.templates[callee.index()];
        let (params, result) = (template.params.clone(), self.cx.lattice.resolve(&template.result));
        only_if(!result.is_never() && !result.has(&Atom::Object))?;
        let widen = |(value, param): (&Value, &Type)| self.widen(*value, &self.cx.lattice.resolve(param));
        let args = values.iter().zip(&params).map(widen).collect();
        let (dst, guard) = (self.add_value(result), Some(self.guard(Cause::WrongGuess)));
        self.out.block_mut(self.block).insts.push(Inst { dst: Some(dst), op: Op::Call(callee), args, guard });
        Ok(dst)
    }

    /// An attribute of the library's stand-in for NumPy.
    pub(in crate::builder) fn original_of_numpy(&mut self, name: &str) -> Step {
        let symbol = self.cx.world.builtin(&format!("numpy.{name}")).ok_or(Stop::Unsupported)?;
        Ok(self.unit(Atom::Symbol(symbol)))
    }
}
