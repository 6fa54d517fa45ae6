//! Splits each Python variable into webs: sets of assignments that reach a common use.
//!
//! In `x = 3; f(x); x = "a"; g(x)` the name `x` has two webs, which may differ in type.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Comprehension, Expr, ExprContext, Stmt};
use ruff_text_size::{Ranged, TextRange, TextSize};
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Web<'a> {
    pub name: &'a str,
    pub assignments: usize,
    /// From its first mention to its last.
    pub span: TextRange,
    pub is_read: bool,
}

pub struct Webs<'a> {
    pub webs: Vec<Web<'a>>,
    /// The web of the name at a position. A name that is not here is global.
    pub at: FxHashMap<TextSize, usize>,
    pub parameters: Vec<usize>,
}

/// The names that statements assign, and those that they declare `global`.
#[derive(Default)]
pub struct Bindings<'a> {
    pub assigned: FxHashMap<&'a str, usize>,
    pub declared_global: FxHashSet<&'a str>,
    pub mentioned: FxHashSet<&'a str>,
}

impl<'a> Bindings<'a> {
    pub fn of(body: &'a [Stmt]) -> Self {
        let mut bindings = Self::default();
        bindings.visit_body(body);
        bindings
    }
}

impl<'a> Visitor<'a> for Bindings<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::Global(global) => {
                self.declared_global.extend(global.names.iter().map(|name| name.as_str()))
            }
            Stmt::FunctionDef(_) | Stmt::ClassDef(_) => {}
            _ => visitor::walk_stmt(self, statement),
        }
    }

    fn visit_comprehension(&mut self, comprehension: &'a Comprehension) {
        self.visit_expr(&comprehension.iter);
        comprehension.ifs.iter().for_each(|test| self.visit_expr(test));
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        if let Expr::Name(name) = expr {
            self.mentioned.insert(name.id.as_str());
            if name.ctx == ExprContext::Store {
                *self.assigned.entry(name.id.as_str()).or_default() += 1;
            }
        }
        visitor::walk_expr(self, expr);
    }
}

/// For each local name, a node that stands for the assignments that reach here; `None` in dead code.
type Reaching = Option<Vec<usize>>;
const UNBOUND: usize = 0;

struct Builder<'a> {
    slots: FxHashMap<&'a str, usize>,
    reaching: Reaching,
    /// For each node, the nodes that merge into it. An assignment has none.
    merges: Vec<Vec<usize>>,
    /// The name, the node, and whether it is assigned there.
    mentions: Vec<(&'a str, TextRange, usize, bool)>,
    /// The states at each `break` and `continue` of the enclosing loops.
    loops: Vec<[Reaching; 2]>,
    /// The variables of the enclosing comprehensions.
    shadows: Vec<(&'a str, usize)>,
    in_comprehension_target: bool,
}

impl<'a> Webs<'a> {
    pub fn build(
        parameters: &[(&'a str, TextRange)],
        body: &'a [Stmt],
        is_global: impl Fn(&str) -> bool,
    ) -> Self {
        let bindings = Bindings::of(body);
        let mut slots = FxHashMap::default();
        let assigned = bindings.assigned.keys().copied();
        let locals = assigned.filter(|name| !bindings.declared_global.contains(name) && !is_global(name));
        locals.chain(parameters.iter().map(|(name, _)| *name)).for_each(|name| {
            let next = slots.len();
            slots.entry(name).or_insert(next);
        });
        let mut builder = Builder {
            reaching: Some(vec![UNBOUND; slots.len()]),
            slots,
            merges: vec![Vec::new()],
            mentions: Vec::new(),
            loops: Vec::new(),
            shadows: Vec::new(),
            in_comprehension_target: false,
        };
        parameters.iter().for_each(|&(name, range)| builder.assign(name, range));
        builder.visit_body(body);
        builder.finish(parameters.len())
    }
}

impl<'a> Builder<'a> {
    fn node(&mut self, merges: Vec<usize>) -> usize {
        self.merges.push(merges);
        self.merges.len() - 1
    }

    fn assign(&mut self, name: &'a str, range: TextRange) {
        let node = self.node(Vec::new());
        if self.in_comprehension_target {
            self.shadows.push((name, node));
        } else if let Some(&slot) = self.slots.get(name) {
            self.reaching.iter_mut().for_each(|reaching| reaching[slot] = node);
        } else {
            return;
        }
        self.mentions.push((name, range, node, true));
    }

    fn read(&mut self, name: &'a str, range: TextRange, also_assigns: bool) {
        let shadow = self.shadows.iter().rfind(|(shadow, _)| *shadow == name).map(|&(_, node)| node);
        let local = self.slots.get(name).map(|&slot| self.reaching.as_ref().map_or(UNBOUND, |r| r[slot]));
        let Some(mut node) = shadow.or(local) else { return };
        if node == UNBOUND {
            node = self.node(Vec::new());
        }
        self.mentions.push((name, range, node, false));
        if also_assigns {
            self.mentions.push((name, range, node, true));
        }
    }

    fn merge(&mut self, a: Reaching, b: Reaching) -> Reaching {
        let (Some(a), Some(b)) = (&a, &b) else { return a.or(b) };
        Some(a.iter().zip(b).map(|(&a, &b)| if a == b { a } else { self.node(vec![a, b]) }).collect())
    }

    fn visit_loop(&mut self, head: impl FnOnce(&mut Self) -> Reaching, statement: &'a Stmt) {
        let (body, orelse) = match statement {
            Stmt::For(inner) => (&inner.body, &inner.orelse),
            Stmt::While(inner) => (&inner.body, &inner.orelse),
            _ => unreachable!("only loops are passed"),
        };
        let entry = self.reaching.take();
        let top: Reaching = entry.map(|entry| entry.into_iter().map(|node| self.node(vec![node])).collect());
        self.reaching = top.clone();
        let exhausted = head(self);
        self.loops.push([None, None]);
        self.visit_body(body);
        let [broken, continued] = self.loops.pop().unwrap_or_default();
        for back in [self.reaching.take(), continued].into_iter().flatten() {
            top.iter().flatten().zip(back).for_each(|(&top, back)| self.merges[top].push(back));
        }
        self.reaching = exhausted;
        self.visit_body(orelse);
        let end = self.reaching.take();
        self.reaching = self.merge(end, broken);
    }

    fn visit_generators(&mut self, generators: &'a [Comprehension], results: &[&'a Expr]) {
        let depth = self.shadows.len();
        for generator in generators {
            self.visit_expr(&generator.iter);
            self.in_comprehension_target = true;
            self.visit_expr(&generator.target);
            self.in_comprehension_target = false;
            generator.ifs.iter().for_each(|test| self.visit_expr(test));
        }
        results.iter().for_each(|result| self.visit_expr(result));
        self.shadows.truncate(depth);
    }

    /// Joins each node that is read with all that merges into it.
    fn finish(mut self, parameter_count: usize) -> Webs<'a> {
        fn leader(leaders: &mut [usize], mut node: usize) -> usize {
            while leaders[node] != node {
                leaders[node] = leaders[leaders[node]];
                node = leaders[node];
            }
            node
        }
        let mut leaders: Vec<_> = (0..self.merges.len()).collect();
        let mut pending: Vec<_> = self.mentions.iter().map(|mention| mention.2).collect();
        while let Some(node) = pending.pop() {
            for source in
                std::mem::take(&mut self.merges[node]).into_iter().filter(|&source| source != UNBOUND)
            {
                let joined = leader(&mut leaders, source);
                leaders[joined] = leader(&mut leaders, node);
                pending.push(source);
            }
        }
        let mut result = Webs { webs: Vec::new(), at: FxHashMap::default(), parameters: Vec::new() };
        let mut numbers = FxHashMap::default();
        for (position, (name, range, node, assigns)) in self.mentions.into_iter().enumerate() {
            let number = *numbers.entry(leader(&mut leaders, node)).or_insert(result.webs.len());
            if number == result.webs.len() {
                result.webs.push(Web { name, assignments: 0, span: range, is_read: false });
            }
            let web = &mut result.webs[number];
            web.assignments += usize::from(assigns);
            web.is_read |= !assigns;
            web.span = web.span.cover(range);
            result.at.insert(range.start(), number);
            if position < parameter_count {
                result.parameters.push(number);
            }
        }
        result
    }
}

impl<'a> Visitor<'a> for Builder<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::FunctionDef(_) | Stmt::ClassDef(_) => {}
            Stmt::AugAssign(update) if update.target.is_name_expr() => {
                self.visit_expr(&update.value);
                if let Expr::Name(name) = &*update.target {
                    self.read(name.id.as_str(), name.range(), true);
                }
            }
            Stmt::AnnAssign(declaration) if declaration.value.is_none() => {}
            Stmt::If(branch) => {
                let first = (Some(&*branch.test), &branch.body[..]);
                let others =
                    branch.elif_else_clauses.iter().map(|clause| (clause.test.as_ref(), &clause.body[..]));
                let mut ends = None;
                for (test, body) in [first].into_iter().chain(others) {
                    test.iter().for_each(|test| self.visit_expr(test));
                    let skipped = test.and(self.reaching.clone());
                    self.visit_body(body);
                    let end = std::mem::replace(&mut self.reaching, skipped);
                    ends = self.merge(ends, end);
                }
                let skipped = self.reaching.take();
                self.reaching = self.merge(ends, skipped);
            }
            Stmt::For(inner) => {
                self.visit_expr(&inner.iter);
                let head = |builder: &mut Self| {
                    let exhausted = builder.reaching.clone();
                    builder.visit_expr(&inner.target);
                    exhausted
                };
                self.visit_loop(head, statement);
            }
            Stmt::While(inner) => {
                let head = |builder: &mut Self| {
                    builder.visit_expr(&inner.test);
                    let is_endless = matches!(&*inner.test, Expr::BooleanLiteral(test) if test.value);
                    builder.reaching.clone().filter(|_| !is_endless)
                };
                self.visit_loop(head, statement);
            }
            Stmt::Break(_) | Stmt::Continue(_) => {
                if let Some(mut exits) = self.loops.pop() {
                    let (which, here) = (usize::from(statement.is_continue_stmt()), self.reaching.take());
                    exits[which] = self.merge(exits[which].take(), here);
                    self.loops.push(exits);
                }
            }
            Stmt::Return(_) | Stmt::Raise(_) => {
                visitor::walk_stmt(self, statement);
                self.reaching = None;
            }
            _ => visitor::walk_stmt(self, statement),
        }
    }

    fn visit_annotation(&mut self, _: &'a Expr) {}

    fn visit_expr(&mut self, expr: &'a Expr) {
        match expr {
            Expr::Name(name) if name.ctx == ExprContext::Store => self.assign(name.id.as_str(), name.range()),
            Expr::Name(name) => self.read(name.id.as_str(), name.range(), false),
            Expr::ListComp(inner) => self.visit_generators(&inner.generators, &[&inner.elt]),
            Expr::SetComp(inner) => self.visit_generators(&inner.generators, &[&inner.elt]),
            Expr::Generator(inner) => self.visit_generators(&inner.generators, &[&inner.elt]),
            Expr::DictComp(inner) => {
                let results: Vec<_> = inner.key.as_deref().into_iter().chain([&*inner.value]).collect();
                self.visit_generators(&inner.generators, &results);
            }
            Expr::Lambda(lambda) => {
                let depth = self.shadows.len();
                self.in_comprehension_target = true;
                for parameter in lambda.parameters.iter().flat_map(|parameters| &parameters.args) {
                    self.assign(parameter.name().as_str(), parameter.name().range());
                }
                self.in_comprehension_target = false;
                self.visit_expr(&lambda.body);
                self.shadows.truncate(depth);
            }
            _ => visitor::walk_expr(self, expr),
        }
    }
}
