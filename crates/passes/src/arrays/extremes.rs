//! Takes the branch out of `min(a, b)`, `max(a, b)` and `if a < b: b = a` on floats.
//!
//! Which of two floats is the less is often unpredictable. The processor has an instruction for it, but the C compiler
//! uses that only for a comparison that signals on a NaN, and NumPy's do not.

use frazil_ir::{
    Atom, BlockId, End, Function, INT, Inst, Op, Primitive, Program, Type, Value, primitives as p,
};

use super::is;
use crate::simplify::simplify;

pub fn run(program: &mut Program) {
    let ints_as_floats = program.ints_as_floats;
    for function in super::with_numpy(program) {
        let finder = Finder { function, definitions: function.definitions(), ints_as_floats };
        let blocks = function.reverse_postorder().into_iter();
        let choices: Vec<Choice> = blocks.filter_map(|id| finder.choice_at(id)).collect();
        if !choices.is_empty() {
            choices.iter().for_each(|choice| choice.make_without_branch(function));
            simplify(function);
        }
    }
}

/// A branch whose arms do nothing but pass values to the block where they join.
struct Choice {
    start: BlockId,
    condition: Value,
    arms: [BlockId; 2],
    join: BlockId,
    /// One for each parameter of that block.
    picks: Vec<Pick>,
}

enum Pick {
    Same,
    /// An integer that goes with an extreme, such as its index.
    Companion,
    Extreme(&'static Primitive, [Value; 2]),
}

struct Finder<'f> {
    function: &'f Function,
    definitions: Vec<Option<&'f Inst>>,
    ints_as_floats: bool,
}

impl Finder<'_> {
    fn choice_at(&self, start: BlockId) -> Option<Choice> {
        let End::Branch(condition, yes, no) = self.function.block(start).end else { return None };
        let (primitive, compared) = self.comparison(condition)?;
        let ((join, if_yes), (other, if_no)) = (self.arm(yes)?, self.arm(no)?);
        let [left, right] = compared.map(|value| self.number_in(value));
        let pick = |((param, yes), no): ((&Value, &Value), &Value)| {
            let (ty, passed) = (self.function.ty(*param), [*yes, *no].map(|value| self.number_in(value)));
            match () {
                () if yes == no => Some(Pick::Same),
                () if ty.single().is_some_and(|atom| *atom == INT || atom.is_numpy_integer()) => {
                    Some(Pick::Companion)
                }
                () if !self.has_real_form(ty, compared[0]) => None,
                () if passed == [left, right] => Some(Pick::Extreme(primitive, compared)),
                () if passed == [right, left] => {
                    Some(Pick::Extreme(opposite(primitive), [compared[1], compared[0]]))
                }
                () => None,
            }
        };
        let params = (join == other).then(|| &self.function.block(join).params)?;
        let picks: Vec<Pick> = params.iter().zip(if_yes).zip(if_no).map(pick).collect::<Option<_>>()?;
        let has_extreme = picks.iter().any(|pick| matches!(pick, Pick::Extreme(..)));
        has_extreme.then_some(Choice { start, condition, arms: [yes, no], join, picks })
    }

    /// The primitive that gives the first of two floats if the condition holds, and else the second.
    fn comparison(&self, condition: Value) -> Option<(&'static Primitive, [Value; 2])> {
        let test = self.definitions[condition.index()]?;
        let is_float = |value: &Value| {
            let atom = self.function.ty(*value).single();
            matches!(atom, Some(Atom::NumpyScalar(dtype)) if dtype.is_float()) || atom == Some(&Atom::Float)
        };
        match test.args[..] {
            [inner] if is(test, &[&p::NONZERO]) => self.comparison(inner),
            _ if !test.args.iter().all(is_float) => None,
            [a, b] if is(test, &[&p::NP_LT, &p::LT]) => Some((&p::NP_LESSER, [a, b])),
            [a, b] if is(test, &[&p::NP_GT, &p::GT]) => Some((&p::NP_GREATER, [a, b])),
            _ => None,
        }
    }

    /// Where an arm leads, and what it passes.
    fn arm(&self, id: BlockId) -> Option<(BlockId, &[Value])> {
        let block = self.function.block(id);
        let is_trivial = |inst: &Inst| {
            (matches!(inst.op, Op::Widen | Op::Const(_)) || is(inst, &[&p::NP_CAST]))
                && inst.guard.is_none()
                && inst.dst.is_some_and(|dst| !self.function.ty(dst).is_counted())
        };
        let End::Jump(target, args) = &block.end else { return None };
        block.insts.iter().all(is_trivial).then_some((*target, args))
    }

    /// Whether this type keeps its value as the C type of a float, with at most a tag beside it.
    fn has_real_form(&self, ty: &Type, float: Value) -> bool {
        let holds_int = self.ints_as_floats && ty.could_hold_int_as_float();
        ty == self.function.ty(float)
            || self.function.ty(float).all(Atom::is_double)
                && ty.all(|atom| atom.is_double() || holds_int && *atom == INT)
    }

    /// Looks through the conversions that give a double, or a union, of a number.
    fn number_in(&self, value: Value) -> Value {
        let converts = |inst: &&Inst| {
            inst.op == Op::Widen
                || is(inst, &[&p::NUMBER_VALUE, &p::NP_CAST]) && self.function.ty(value).all(Atom::is_double)
        };
        self.definitions[value.index()].filter(converts).map_or(value, |inst| self.number_in(inst.args[0]))
    }
}

fn opposite(primitive: &Primitive) -> &'static Primitive {
    if *primitive == p::NP_LESSER { &p::NP_GREATER } else { &p::NP_LESSER }
}

impl Choice {
    fn make_without_branch(&self, function: &mut Function) {
        let [if_yes, if_no] = self.arms.map(|arm| function.block(arm).end.args().to_vec());
        let mut insts: Vec<Inst> =
            self.arms.iter().flat_map(|arm| std::mem::take(&mut function.block_mut(*arm).insts)).collect();
        let mut results = Vec::new();
        for (position, pick) in self.picks.iter().enumerate() {
            let ty = function.ty(function.block(self.join).params[position]).clone();
            let mut compute = |primitive, args, ty| {
                let result = function.add_value(ty);
                insts.push(Inst::new(Some(result), Op::Primitive(primitive), args));
                result
            };
            let either = vec![self.condition, if_yes[position], if_no[position]];
            results.push(match *pick {
                Pick::Same => if_yes[position],
                Pick::Companion => compute(&p::NP_SELECT, either, ty),
                Pick::Extreme(primitive, args) if ty.single().is_some() => {
                    compute(primitive, args.into(), ty)
                }
                Pick::Extreme(primitive, args) => {
                    let real = compute(primitive, args.into(), Atom::Float.into());
                    compute(&p::WITH_CHOSEN_TAG, [either, vec![real]].concat(), ty)
                }
            });
        }
        let start = function.block_mut(self.start);
        start.insts.extend(insts);
        start.end = End::Jump(self.join, results);
    }
}
