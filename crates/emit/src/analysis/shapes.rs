//! Drops the checks that arrays have equal lengths wherever an earlier statement shows that they do.

use crate::extents::extent;
use crate::tree::*;

/// Groups of terms that are known to be equal, once each is raised to at least 0.
#[derive(Clone, Default, PartialEq)]
struct Equalities(Vec<Vec<Expr>>);

impl Equalities {
    fn group_of(&self, term: &Expr) -> Option<usize> {
        self.0.iter().position(|group| group.contains(term))
    }

    fn holds(&self, a: &Expr, b: &Expr) -> bool {
        a == b
            || self.group_of(a).is_some_and(|group| self.0[group].contains(b))
            || matches!((a.split_offset(), b.split_offset()),
                ((Some(a), trim @ ..0), (Some(b), other)) if trim == other && self.holds(a, b))
    }

    fn add(&mut self, terms: Vec<Expr>) {
        let mut joined = Vec::new();
        for term in terms {
            match self.group_of(&term) {
                Some(group) => joined.extend(self.0.remove(group)),
                None if !joined.contains(&term) => joined.push(term),
                None => {}
            }
        }
        self.0.extend((joined.len() > 1).then_some(joined));
    }

    fn forget(&mut self, id: VariableId) {
        self.0.iter_mut().for_each(|group| group.retain(|term| !mentions(term, id)));
        self.0.retain(|group| group.len() > 1);
    }

    /// Keeps what also holds on another path.
    fn meet(&mut self, other: &Self) {
        let common = self.0.iter().flat_map(|own| {
            other
                .0
                .iter()
                .map(|theirs| own.iter().filter(|it| theirs.contains(it)).cloned().collect::<Vec<_>>())
        });
        self.0 = common.filter(|group| group.len() > 1).collect();
    }
}

fn mentions(term: &Expr, id: VariableId) -> bool {
    term.any(&|part| part.as_variable() == Some(id))
}

/// A length in a form that shows more equalities: that of `a[1:-1]` is that of `a`, less 2.
fn term(length: &Expr) -> Expr {
    let (&Node::Length(axis), [view]) = (&length.node, &length.operands[..]) else {
        return length.as_int().map_or_else(|| length.clone(), Expr::int);
    };
    let trimmed = || {
        let (whole, keys) = view.operands.split_first()?;
        let (old_axis, slice) =
            keys.iter().enumerate().filter(|(_, key)| key.node == Node::Slice).nth(axis)?;
        let nodes = [0, 1, 2].map(|part| &slice.operands[part].node);
        let trim = match nodes {
            [Node::Nothing, Node::Nothing, Node::Nothing | Node::Int(-1)] => 0,
            [&Node::Int(start @ 0..), Node::Nothing, Node::Nothing] => -start,
            [Node::Nothing, &Node::Int(stop @ ..0), Node::Nothing] => stop,
            [&Node::Int(start @ 0..), &Node::Int(stop @ ..0), Node::Nothing] => stop.checked_sub(start)?,
            _ => return None,
        };
        (view.node == Node::Index && whole.ty.is_array()).then(|| whole.clone().length(old_axis).plus(trim))
    };
    trimmed().unwrap_or_else(|| length.clone())
}

fn checked_lengths(statement: &mut Stmt) -> Option<&mut Vec<Expr>> {
    match &mut statement.kind {
        StmtKind::Evaluate(check) if check.is_primitive("conform") => Some(&mut check.operands[0].operands),
        _ => None,
    }
}

pub(super) fn prune_checks(program: &mut Program) {
    let Program { functions, variables, order, .. } = program;
    for &id in order.iter() {
        let mut has_checks = false;
        walk_expressions(functions[id].statements(), &mut |expr| has_checks |= expr.is_primitive("conform"));
        if let Some(body) = functions[id].body.as_mut().filter(|_| has_checks) {
            Pruner { variables, jumps: Vec::new() }.block(body, &mut Equalities::default());
        }
    }
}

struct Pruner<'a> {
    variables: &'a [Variable],
    /// What holds at each `break` and `continue` of the enclosing loops.
    jumps: Vec<Equalities>,
}

impl Pruner<'_> {
    /// Whether only an assignment in this function can change a term.
    fn is_steady(&self, term: &Expr) -> bool {
        !term.any(&|part| match part.node {
            Node::Variable(id) => {
                self.variables[id].is_set_by_functions || !(part.ty.is_array() || part.ty.is_number())
            }
            Node::Index => !part.ty.is_array(),
            Node::Int(_) | Node::Nothing | Node::Slice | Node::Length(_) | Node::Binary(_) => false,
            _ => true,
        })
    }

    fn learn(&self, known: &mut Equalities, mut terms: Vec<Expr>) {
        terms.retain(|term| self.is_steady(term));
        known.add(terms);
    }

    fn block(&mut self, block: &mut Block, known: &mut Equalities) {
        for mut statement in std::mem::take(block) {
            let Some(lengths) = checked_lengths(&mut statement) else {
                self.statement(&mut statement, known);
                block.push(statement);
                continue;
            };
            let terms: Vec<_> = lengths.iter().map(term).collect();
            let mut is_new =
                (0..terms.len()).map(|at| !terms[..at].iter().any(|it| known.holds(it, &terms[at])));
            *lengths = terms.iter().filter(|_| is_new.next() == Some(true)).cloned().collect();
            self.learn(known, terms);
            if lengths.len() > 1 && !merge_into_checks_before(block, lengths) {
                block.push(statement);
            }
        }
    }

    fn statement(&mut self, statement: &mut Stmt, known: &mut Equalities) {
        let assigned = statement.assigned();
        match &mut statement.kind {
            StmtKind::Assign(target, value) if target.as_variable().is_some() => {
                self.replace(known, &[(target, value)]);
            }
            StmtKind::Swap(a, b) if assigned.len() == 2 => self.replace(known, &[(a, b), (b, a)]),
            StmtKind::If(_, then, otherwise) => {
                let mut other = known.clone();
                self.block(then, known);
                self.block(otherwise, &mut other);
                known.meet(&other);
            }
            StmtKind::Directive(_, body) => self.block(body, known),
            StmtKind::While(_, body) | StmtKind::Each(_, _, body) => self.repeat(body, &assigned, known),
            StmtKind::Count(count) => self.repeat(&mut count.body, &assigned, known),
            StmtKind::Break | StmtKind::Continue => self.jumps.push(known.clone()),
            _ => assigned.into_iter().for_each(|id| known.forget(id)),
        }
    }

    /// Gives variables new values, all at once.
    fn replace(&self, known: &mut Equalities, pairs: &[(&Expr, &Expr)]) {
        let ids: Vec<_> = pairs.iter().filter_map(|(target, _)| target.as_variable()).collect();
        let mut groups = Vec::new();
        for (target, value) in pairs {
            let lengths = (0..target.ty.rank()).map(|axis| (extent(target, axis), extent(value, axis)));
            let number = target.ty.is_integer().then(|| ((*target).clone(), (*value).clone()));
            for (new, length) in lengths.chain(number) {
                let length = term(&length);
                let mut equals = known.group_of(&length).map_or(vec![length], |group| known.0[group].clone());
                equals.retain(|term| !ids.iter().any(|&id| mentions(term, id)));
                groups.push([equals, vec![new]].concat());
            }
        }
        ids.into_iter().for_each(|id| known.forget(id));
        groups.into_iter().for_each(|group| self.learn(known, group));
    }

    /// Leaves in `known` what holds at the start of every lap, and after the loop.
    fn repeat(&mut self, body: &mut Block, counters: &[VariableId], known: &mut Equalities) {
        counters.iter().for_each(|&id| known.forget(id));
        loop {
            let (mut pruned, mut at_end, outer_jumps) = (body.clone(), known.clone(), self.jumps.len());
            self.block(&mut pruned, &mut at_end);
            let before = known.clone();
            self.jumps.drain(outer_jumps..).chain([at_end]).for_each(|other| known.meet(&other));
            if *known == before {
                return *body = pruned;
            }
        }
    }
}

/// Adds lengths to one of the checks at the end of a block, if it has one of them already.
fn merge_into_checks_before(block: &mut Block, lengths: &[Expr]) -> bool {
    let mut checks = block.iter_mut().rev().map_while(checked_lengths);
    let Some(check) = checks.find(|check| lengths.iter().any(|it| check.contains(it))) else { return false };
    let more: Vec<_> = lengths.iter().filter(|it| !check.contains(it)).cloned().collect();
    check.extend(more);
    true
}
