//! Rewrites structured code in the way that a person would have put it.

use super::{Head, Prec, Py, Stmt};

pub fn function(body: &mut Vec<Stmt>) {
    drop_last(body, &|stmt| matches!(stmt, Stmt::Leave(text) if text == "return"));
    block(body);
}

/// Drops a statement that does what reaching the end of the block does.
fn drop_last(block: &mut Vec<Stmt>, is_redundant: &impl Fn(&Stmt) -> bool) {
    while let Some(last) = block.iter().rposition(Stmt::is_code) {
        match &mut block[last] {
            Stmt::If(_, body, orelse) => {
                drop_last(body, is_redundant);
                return drop_last(orelse, is_redundant);
            }
            stmt if is_redundant(stmt) => _ = block.remove(last),
            _ => return,
        }
    }
}

fn has_code(block: &[Stmt]) -> bool {
    block.iter().any(Stmt::is_code)
}

fn block(stmts: &mut Vec<Stmt>) {
    for mut stmt in std::mem::take(stmts) {
        let mut after = Vec::new();
        if let Stmt::Loop { head, body, orelse } = &mut stmt {
            drop_unreached_break(body);
            test_at_end(body);
            nest_continues(body);
            drop_last(body, &|stmt| matches!(stmt, Stmt::Continue));
            block(body);
            block(orelse);
            if !Stmt::breaks(body) {
                after = std::mem::take(orelse);
            } else if matches!(head, Head::Forever) && !has_code(orelse) {
                test_at_head(head, body);
            }
        } else if let Stmt::If(condition, body, orelse) = &mut stmt {
            block(body);
            block(orelse);
            let is_chain =
                |block: &[Stmt]| matches!(block.iter().find(|it| it.is_code()), Some(Stmt::If(..)));
            let reads_backwards =
                condition.text.starts_with("not (") && condition.prec == Prec::Not && !is_chain(orelse);
            if has_code(orelse) && (!has_code(body) || reads_backwards) {
                *condition = condition.clone().negated();
                std::mem::swap(body, orelse);
            }
            if !has_code(orelse) {
                after = std::mem::take(orelse);
            }
        }
        stmts.push(stmt);
        stmts.append(&mut after);
    }
}

fn drop_unreached_break(body: &mut Vec<Stmt>) {
    if let [before @ .., Stmt::Break] = &body[..]
        && !Stmt::falls_through(before)
    {
        body.pop();
    }
}

/// At the end of a lap, `if c: A; continue` and then `B` is `if c: A` with `B` as its `else`.
fn nest_continues(block: &mut Vec<Stmt>) {
    let skips_rest = |stmt: &Stmt| {
        let Stmt::If(_, then, orelse) = stmt else { return false };
        let mut code = then.iter().rev().filter(|stmt| stmt.is_code());
        orelse.is_empty() && matches!((code.next(), code.next()), (Some(Stmt::Continue), Some(_)))
    };
    let Some(index) = block.iter().position(skips_rest) else { return };
    let rest = block.split_off(index + 1);
    if let Stmt::If(_, then, orelse) = &mut block[index] {
        *orelse = rest;
        nest_continues(then);
        nest_continues(orelse);
    }
}

/// `if c: A; continue` and then `break` is `if not c: break` and then `A`.
fn test_at_end(body: &mut Vec<Stmt>) {
    let mut code = (0..body.len()).rev().filter(|&index| body[index].is_code());
    let (Some(last), Some(test)) = (code.next(), code.next()) else { return };
    if matches!(body[last], Stmt::Break)
        && let Stmt::If(condition, then, orelse) = &mut body[test]
        && orelse.is_empty()
        && !Stmt::falls_through(then)
    {
        *condition = condition.clone().negated();
        let then = std::mem::replace(then, vec![Stmt::Break]);
        body.splice(last..=last, then);
    }
}

/// `while True` that starts with `if c: break` is `while not c`.
fn test_at_head(head: &mut Head, body: &mut Vec<Stmt>) {
    let Some(first) = body.iter().position(Stmt::is_code) else { return };
    if let Stmt::If(condition, then, orelse) = &mut body[first]
        && matches!(then[..], [Stmt::Break])
    {
        *head = Head::While(Py::negated(condition.clone()));
        let orelse = std::mem::take(orelse);
        body.splice(first..=first, orelse);
    }
}
