//! Blocks of statements. `select case`, `where`, `forall`, `exit` and `cycle` are reduced to simpler ones.

use super::cursor::Cursor;
use super::{Construct, Parser};
use crate::fortran::tree::{Comment, Expr, Op, Result, Span, Stmt, fail};
use crate::python::Label;

/// Python refuses more levels of indentation than 100.
const DEEPEST_NESTING: usize = 90;
/// Each `elif` is a level of the tree, and Python refuses a few thousand.
const MOST_BRANCHES: usize = 1000;

fn construct_name(cursor: &mut Cursor) -> Option<String> {
    cursor.attempt(|cursor| cursor.optional_name().filter(|_| !cursor.sees("::") && cursor.eat(":")))
}

pub fn has_name(cursor: &Cursor) -> bool {
    construct_name(&mut { *cursor }).is_some()
}

impl<'a> Parser<'a> {
    /// The statements up to one that starts with any of `ends`, or up to the end of the unit.
    pub(super) fn block(&mut self, ends: &[&str]) -> Vec<Stmt> {
        let mut block = Vec::new();
        while !self.at_end(ends) {
            self.statement(&mut block);
        }
        block
    }

    fn at_end(&mut self, ends: &[&str]) -> bool {
        let ends_here = |cursor: Cursor| ends.iter().any(|end| cursor.sees(end)) && !has_name(&cursor);
        self.at_unit_end() || self.at_contains() || self.peek_keyword().is_some_and(ends_here)
    }

    fn statement(&mut self, block: &mut Vec<Stmt>) {
        let line = &self.lines[self.next];
        self.close(block);
        let mut cursor = Cursor::new(line);
        let result = if cursor.is_assignment() {
            self.simple_statement(&mut cursor, block)
        } else if self.format(line) {
            Ok(())
        } else if cursor.sees("data") && !has_name(&cursor) {
            cursor.declaration().map(|data| self.state.late_declarations.extend(data.into_iter().flatten()))
        } else {
            self.construct(cursor, block)
        };
        self.errors.note(result);
    }

    fn construct(&mut self, mut cursor: Cursor<'a>, block: &mut Vec<Stmt>) -> Result<()> {
        let name = construct_name(&mut cursor);
        let mut ahead = cursor;
        let word = ahead.eat_any(&["if", "do", "selectcase", "where", "forall", "block", "associate"]);
        let mut after = ahead;
        after.skip_parentheses();
        let word = match word {
            Some("if") if after.rest() == b"then" => "if",
            Some("do") if !ahead.sees("uble") => "do",
            Some(word) if word != "if" && after.is_done() => word,
            _ => return self.simple_statement(&mut cursor, block),
        };
        if self.state.open.len() == DEEPEST_NESTING {
            self.abandon_unit(cursor.whole_span(), "this construct is nested too deeply".into());
            return Ok(());
        }
        let exit = self.invented_label("leave", name.as_deref());
        let cycle = (word == "do").then(|| self.invented_label("next", name.as_deref()));
        self.state.open.push(Construct { name, exit: exit.clone(), cycle: cycle.clone() });
        match (word, cycle) {
            (_, Some(cycle)) => self.do_loop(ahead, cycle, block),
            ("if", _) => self.if_construct(ahead, block),
            ("selectcase", _) => self.select_case(ahead, block),
            ("where", _) => self.where_construct(ahead, block),
            ("forall", _) => {
                let body = self.body("endforall", cursor.whole_span());
                let loops = concurrent(&mut ahead, body, true);
                block.extend(self.errors.note(loops).unwrap_or_default());
            }
            ("associate", _) => {
                let names = self.errors.note(associations(&mut ahead)).unwrap_or_default();
                block.push(Stmt::Associate(names, self.body("endassociate", cursor.whole_span())));
            }
            _ => block.push(Stmt::Block(self.declarations(), self.body("endblock", cursor.whole_span()))),
        }
        self.state.open.pop();
        block.push(Stmt::Label(exit));
        Ok(())
    }

    /// Skips the rest of the unit, where nearly every line would give another error.
    fn abandon_unit(&mut self, span: Span, message: String) {
        self.errors.add(span, message, "move a part of it into a subroutine");
        self.state.is_abandoned = true;
        while !self.at_unit_end() && !self.at_contains() {
            self.advance();
        }
    }

    fn check_branches(&mut self, count: usize, span: Span) {
        if count > MOST_BRANCHES {
            self.abandon_unit(span, format!("this construct has more than {MOST_BRANCHES} branches"));
        }
    }

    fn invented_label(&mut self, verb: &str, name: Option<&str>) -> Label {
        self.state.invented += 1;
        match name {
            Some(name) if !self.state.names.iter().any(|used| used == &format!("{verb}_{name}")) => {
                self.state.names.push(format!("{verb}_{name}"));
                format!("{verb}_{name}").into()
            }
            _ => format!("{verb}_block_{}", self.state.invented).into(),
        }
    }

    /// Holds a value in a variable whose name no source can have. Python's name will be `stem`.
    pub(super) fn hold(&mut self, stem: &str, value: Expr, block: &mut Vec<Stmt>) -> Expr {
        self.state.invented += 1;
        let variable = Expr::name(format!("{stem} {}", self.state.invented), value.span);
        block.push(Stmt::Let(variable.clone(), value));
        variable
    }

    fn body(&mut self, end: &str, start: Span) -> Vec<Stmt> {
        let mut body = self.block(&[end]);
        self.end(start, &mut body);
        body
    }

    fn end(&mut self, start: Span, block: &mut Vec<Stmt>) {
        if !self.ends_early(start) {
            self.close(block);
        }
    }

    /// The comments beside an `else` or a `case` go with the branch that it starts, and those above it
    /// stay with the branch before.
    fn next_branch(&mut self, previous: &mut Vec<Stmt>) -> Vec<Stmt> {
        self.advance();
        let comments = std::mem::take(&mut self.comments).into_iter();
        let (beside, above) = comments.partition(|comment| matches!(comment, Comment::Remark(_)));
        previous.push(Stmt::Comments(above));
        vec![Stmt::Comments(beside)]
    }

    fn condition(&mut self, cursor: &mut Cursor) -> Expr {
        self.errors.note(cursor.parenthesized()).unwrap_or_default()
    }

    fn if_construct(&mut self, cursor: Cursor<'a>, block: &mut Vec<Stmt>) {
        let span = cursor.whole_span();
        let mut stmt = self.branches(cursor, 1);
        let mut after = Vec::new();
        self.end(span, &mut after);
        // A jump to the `end if` goes past the construct, but the comments above it belong inside.
        if let (Some(Stmt::Comments(_)), Stmt::If(_, body, orelse)) = (after.first(), &mut stmt) {
            if orelse.is_empty() { body } else { last_branch(orelse) }.push(after.remove(0));
        }
        block.push(stmt);
        block.append(&mut after);
    }

    fn branches(&mut self, mut cursor: Cursor, count: usize) -> Stmt {
        self.check_branches(count, cursor.whole_span());
        let condition = self.condition(&mut cursor);
        let mut body = self.block(&["else", "endif"]);
        let mut orelse = Vec::new();
        if let Some(mut next) = self.peek_keyword().filter(|next| next.sees("else")) {
            orelse = self.next_branch(&mut body);
            if next.sees("elseif(") && next.eat("elseif") {
                orelse.push(self.branches(next, count + 1));
            } else {
                orelse.extend(self.block(&["endif"]));
            }
        }
        Stmt::If(condition, body, orelse)
    }

    fn do_loop(&mut self, mut cursor: Cursor, cycle: Label, block: &mut Vec<Stmt>) {
        let span = cursor.whole_span();
        let last = cursor.digits();
        cursor.eat(",");
        let mut body = Vec::new();
        self.state.last_label = None;
        while last.is_none() || self.state.last_label != last {
            if self.at_end(&["enddo"]) {
                self.end(span, &mut body);
                break;
            }
            self.statement(&mut body);
        }
        body.push(Stmt::Label(cycle));
        let has_control = cursor.outermost().any(|(_, byte)| byte == b'=');
        let parsed = if has_control {
            cursor.control(",").map(|control| vec![Stmt::Do(control, body)])
        } else if cursor.eat("while") {
            cursor.parenthesized().map(|condition| vec![Stmt::While(condition, body)])
        } else if cursor.eat("concurrent") {
            concurrent(&mut cursor, body, false)
        } else {
            Ok(vec![Stmt::While(Expr::default(), body)])
        };
        block.extend(
            self.errors
                .note(parsed.and_then(|loops| cursor.expect_end().map(|()| loops)))
                .unwrap_or_default(),
        );
    }

    fn select_case(&mut self, mut cursor: Cursor, block: &mut Vec<Stmt>) {
        let selector = self.condition(&mut cursor);
        let selector = self.hold("selector", selector, block);
        let mut cases: Vec<(Option<Expr>, Vec<Stmt>)> = Vec::new();
        while let Some(mut case) = self.peek_keyword().filter(|case| case.sees("case")) {
            let mut body = self.next_branch(cases.last_mut().map_or(&mut *block, |(_, body)| body));
            self.check_branches(cases.len() + 1, case.whole_span());
            case.eat("case");
            let values = if case.sees("default") { None } else { self.errors.note(case.arguments()) };
            let tests = values.into_iter().flatten().filter_map(|value| matches_case(&selector, value));
            body.extend(self.block(&["case", "endselect"]));
            cases.push((tests.reduce(|left, right| Expr::binary(Op::Logic("or"), left, right)), body));
        }
        cases.sort_by_key(|(test, _)| test.is_none());
        block.extend(cases.into_iter().rfold(Vec::new(), |orelse, (test, mut body)| match test {
            Some(test) => vec![body.remove(0), Stmt::If(test, body, orelse)],
            None => body,
        }));
        block.extend(self.body("endselect", cursor.whole_span()));
    }

    fn where_construct(&mut self, mut cursor: Cursor<'a>, block: &mut Vec<Stmt>) {
        let span = cursor.whole_span();
        let both = |left: &Option<Expr>, right| match left {
            Some(left) => Expr::binary(Op::Logic("and"), left.clone(), right),
            None => right,
        };
        let mut remaining = None;
        loop {
            let mut mask = remaining.clone().unwrap_or_default();
            if cursor.sees("(") {
                let test = self.condition(&mut cursor).wrapped(Op::Parentheses);
                let test = self.hold("mask", test, block);
                mask = both(&remaining, test.clone());
                remaining = Some(both(&remaining, test.wrapped(Op::Not)));
            }
            for mut stmt in self.block(&["elsewhere", "endwhere"]) {
                if let Stmt::Assign([_, _, own]) = &mut stmt {
                    *own = both(&own.given().cloned(), mask.clone());
                }
                block.push(stmt);
            }
            match self.take("elsewhere") {
                Some(next) => cursor = next,
                None => return self.end(span, block),
            }
        }
    }
}

fn last_branch(orelse: &mut Vec<Stmt>) -> &mut Vec<Stmt> {
    if !matches!(orelse[..], [Stmt::Comments(_), Stmt::If(..)]) {
        return orelse;
    }
    let Stmt::If(_, body, orelse) = &mut orelse[1] else { unreachable!("just matched") };
    if orelse.is_empty() { body } else { last_branch(orelse) }
}

fn matches_case(selector: &Expr, value: Expr) -> Option<Expr> {
    let compare =
        |operator, bound: &Expr| Expr::binary(Op::Compare(operator), selector.clone(), bound.clone());
    if value.op != Op::Range {
        return Some(compare("==", &value));
    }
    let tests = [">=", "<="].into_iter().zip(&value.args).filter(|(_, bound)| bound.is_given());
    tests
        .map(|(operator, bound)| compare(operator, bound))
        .reduce(|a, b| Expr::binary(Op::Logic("and"), a, b))
}

fn associations(cursor: &mut Cursor) -> Result<Vec<Expr>> {
    cursor.expect("(")?;
    cursor.separated(|cursor| {
        let name = cursor.name()?;
        cursor.expect("=>")?;
        Ok(cursor.expr()?.wrapped(Op::Keyword(name)))
    })
}

/// The loops of `do concurrent` or `forall`, whose indexes are their own.
pub fn concurrent(cursor: &mut Cursor, mut body: Vec<Stmt>, is_forall: bool) -> Result<Vec<Stmt>> {
    use crate::fortran::tree::{Declaration, Entity, Type, TypeSpec};
    cursor.expect("(")?;
    cursor.eat("integer::");
    let (mut controls, mut mask) = (Vec::new(), Expr::default());
    cursor.separated(|cursor| {
        match cursor.attempt(|cursor| cursor.control(":").ok()) {
            Some(control) => controls.push(control),
            None => mask = cursor.expr()?,
        }
        Ok(())
    })?;
    cursor.expect(")")?;
    if is_forall {
        check_forall(&body, &mask)?;
    }
    if mask.is_given() {
        body = vec![Stmt::If(mask, body, Vec::new())];
    }
    let mut indexes = Vec::new();
    for control in controls {
        if let Op::Name(name) = &control[0].op {
            indexes.push(Entity { name: name.clone(), span: control[0].span, ..Entity::default() });
        }
        body = vec![Stmt::Do(control, body)];
    }
    let integer = TypeSpec { base: Type::INT, kind: Expr::default(), length: Expr::default() };
    Ok(vec![Stmt::Block(vec![Declaration::Entities(Some(integer), Vec::new(), indexes)], body)])
}

/// `forall` reads everything before it writes. A loop does the same only if it reads no element of
/// an array but the one that it writes.
fn check_forall(body: &[Stmt], mask: &Expr) -> Result<()> {
    fn reads_other(expr: &Expr, target: &Expr, array: &Expr) -> bool {
        expr != target && (expr == array || expr.args.iter().any(|arg| reads_other(arg, target, array)))
    }
    let (mut targets, mut exprs) = (Vec::new(), vec![mask]);
    Stmt::walk(body, &mut |stmt| {
        exprs.extend(stmt.exprs());
        targets.extend(if let Stmt::Assign([target, ..]) = stmt { Some(target) } else { None });
    });
    for target in targets {
        let mut array = target;
        while let Op::Apply | Op::Member(_) = array.op {
            array = &array.args[0];
        }
        if exprs.iter().any(|expr| reads_other(expr, target, array)) {
            let help = "read from a copy of the array, or use array sections";
            return fail(target.span, "this `forall` reads elements that it also writes", help);
        }
    }
    Ok(())
}
