//! Rebuilds jumps as `if`, `while`, `break`, `continue`, `return` and a loop's `else`.
//!
//! ```text
//!     if (n < 1) goto 20           if n >= 1:
//! 10  n = n - 2             =>         while True:
//!     if (n > 0) goto 10                   n -= 2
//! 20  continue                             if n <= 0: break
//! ```
//!
//! Backward jumps become loops first, which leaves only forward ones. No code is duplicated but a lone
//! `return`. A jump that has no structured form sets a flag, so every flow of control has a result.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Head, Label, Names, Py, Stmt, tidy};

/// Removes every label and jump from a function's body. Fails with the label of a jump into a block.
pub fn structure(mut body: Vec<Stmt>, names: &mut Names) -> Result<Vec<Stmt>, Label> {
    check_scopes(&body, &mut Vec::new())?;
    let mut shortcuts = FxHashMap::default();
    find_shortcuts(&body, &mut shortcuts);
    replace_jumps(&mut body, &mut |label| Some(vec![follow(label, &shortcuts)]));
    drop_unused_labels(&mut body);

    let mut rebuilder = Rebuilder { names, flags: FxHashMap::default(), preamble: Vec::new() };
    rebuilder.make_loops(&mut body);
    use_loop_exits(&mut body, Vec::new(), &[], &[]);
    rebuilder.remove_labels(&mut body);
    body.splice(0..0, rebuilder.preamble);
    tidy::function(&mut body);
    Ok(body)
}

fn labels_of(block: &[Stmt]) -> impl Iterator<Item = &Label> {
    block.iter().filter_map(|stmt| if let Stmt::Label(label) = stmt { Some(label) } else { None })
}

fn check_scopes(block: &[Stmt], visible: &mut Vec<Label>) -> Result<(), Label> {
    let outer = visible.len();
    visible.extend(labels_of(block).cloned());
    for stmt in block {
        match stmt {
            Stmt::Goto(label) if !visible.contains(label) => return Err(label.clone()),
            _ => stmt.blocks().try_for_each(|block| check_scopes(block, visible))?,
        }
    }
    visible.truncate(outer);
    Ok(())
}

/// Finds the labels that lead straight to another label, a jump or a `return`.
fn find_shortcuts(block: &[Stmt], shortcuts: &mut FxHashMap<Label, Stmt>) {
    let mut next: Option<Stmt> = None;
    for stmt in block.iter().rev() {
        match stmt {
            Stmt::Label(label) => match &next {
                Some(next) => _ = shortcuts.insert(label.clone(), next.clone()),
                None => next = Some(Stmt::Goto(label.clone())),
            },
            Stmt::Goto(_) | Stmt::Leave(_) => next = Some(stmt.clone()),
            _ if stmt.is_code() => next = None,
            _ => {}
        }
        stmt.blocks().for_each(|block| find_shortcuts(block, shortcuts));
    }
}

fn follow(label: &Label, shortcuts: &FxHashMap<Label, Stmt>) -> Stmt {
    let mut label = label;
    // The bound ends a cycle of jumps.
    for _ in 0..shortcuts.len() {
        match shortcuts.get(label) {
            Some(Stmt::Goto(next)) => label = next,
            Some(leave) => return leave.clone(),
            None => break,
        }
    }
    Stmt::Goto(label.clone())
}

fn replace_jumps(block: &mut Vec<Stmt>, replacement: &mut impl FnMut(&Label) -> Option<Vec<Stmt>>) {
    for index in (0..block.len()).rev() {
        match &mut block[index] {
            Stmt::Goto(label) => {
                if let Some(stmts) = replacement(label) {
                    block.splice(index..=index, stmts);
                }
            }
            stmt => stmt.blocks_mut().for_each(|block| replace_jumps(block, replacement)),
        }
    }
}

/// Also drops the jumps that only those labels led to.
fn drop_unused_labels(body: &mut Vec<Stmt>) {
    fn prune(block: &mut Vec<Stmt>, used: &FxHashSet<Label>) {
        let mut is_reached = true;
        block.retain_mut(|stmt| {
            stmt.blocks_mut().for_each(|block| prune(block, used));
            match stmt {
                Stmt::Label(label) if !used.contains(label) => return false,
                Stmt::Goto(_) | Stmt::Leave(_) => return std::mem::replace(&mut is_reached, false),
                Stmt::Label(_) => is_reached = true,
                _ => {}
            }
            true
        });
    }
    let mut used = FxHashSet::default();
    replace_jumps(body, &mut |label| {
        used.insert(label.clone());
        None
    });
    prune(body, &used);
}

fn jumps_to(stmt: &Stmt, label: &Label) -> bool {
    matches!(stmt, Stmt::Goto(target) if target == label)
        || stmt.blocks().any(|block| any_jumps_to(block, label))
}

fn any_jumps_to(block: &[Stmt], label: &Label) -> bool {
    block.iter().any(|stmt| jumps_to(stmt, label))
}

/// Whether a jump to `label` lies in a loop within the block.
fn jumps_from_loop(block: &[Stmt], label: &Label) -> bool {
    block.iter().any(|stmt| match stmt {
        Stmt::Loop { body, .. } if any_jumps_to(body, label) => true,
        _ => stmt.blocks().any(|block| jumps_from_loop(block, label)),
    })
}

/// Drops jumps to where control goes anyway, and uses `break` and `continue` where they reach.
/// `next` holds the labels that stand for the end of the block.
fn use_loop_exits(block: &mut Vec<Stmt>, mut next: Vec<Label>, breaks: &[Label], continues: &[Label]) {
    for index in (0..block.len()).rev() {
        match &mut block[index] {
            Stmt::Label(label) => next.push(label.clone()),
            Stmt::Goto(label) if next.contains(label) => _ = block.remove(index),
            Stmt::Goto(label) => {
                next = vec![label.clone()];
                if continues.contains(label) {
                    block[index] = Stmt::Continue;
                } else if breaks.contains(label) {
                    block[index] = Stmt::Break;
                }
            }
            Stmt::If(_, body, orelse) => {
                use_loop_exits(body, next.clone(), breaks, continues);
                use_loop_exits(orelse, std::mem::take(&mut next), breaks, continues);
            }
            Stmt::Loop { body, orelse, .. } => {
                let end = body.iter().rposition(Stmt::is_code).map_or(0, |last| last + 1);
                let at_end: Vec<_> = labels_of(&body[end..]).cloned().collect();
                use_loop_exits(body, Vec::new(), &next, &at_end);
                use_loop_exits(orelse, std::mem::take(&mut next), breaks, continues);
            }
            stmt if stmt.is_code() => next.clear(),
            _ => {}
        }
    }
}

struct Rebuilder<'a> {
    names: &'a mut Names,
    flags: FxHashMap<Label, Py>,
    /// Clears the flags that must be false from the function's start.
    preamble: Vec<Stmt>,
}

impl Rebuilder<'_> {
    fn make_loops(&mut self, block: &mut Vec<Stmt>) {
        let mut index = 0;
        while index < block.len() {
            if let Stmt::Label(head) = &block[index]
                && let Some(end) = loop_end(block, index)
            {
                let head = head.clone();
                let mut body: Vec<_> = block.drain(index + 1..=end).collect();
                let [again, done]: [Label; 2] = ["repeat", "leave"].map(|verb| derived(verb, &head));
                replace_jumps(&mut body, &mut |label| {
                    (*label == head).then(|| vec![Stmt::Goto(again.clone())])
                });
                let after = block.split_off(index + 1);
                self.enter_at_head(block, &head, &mut body);
                index = block.len();
                body.extend([Stmt::Goto(done.clone()), Stmt::Label(again)]);
                block.extend([Stmt::repeat(Head::Forever, body), Stmt::Label(done)]);
                block.extend(after);
            }
            block[index].blocks_mut().for_each(|block| self.make_loops(block));
            index += 1;
        }
    }

    /// Sends the jumps from `before` into the middle of a loop by way of its head.
    fn enter_at_head(&mut self, before: &mut Vec<Stmt>, head: &Label, body: &mut Vec<Stmt>) {
        let entered: Vec<_> = labels_of(body).filter(|label| any_jumps_to(before, label)).cloned().collect();
        for inner in entered {
            let flag = Py::atom(self.names.fresh(&derived("enter_at", &inner)));
            let set = |value| Stmt::assign(&flag, Py::bool(value));
            replace_jumps(before, &mut |label| {
                (*label == inner).then(|| vec![set(true), Stmt::Goto(head.clone())])
            });
            self.preamble.push(set(false));
            body.insert(0, Stmt::If(flag.clone(), vec![set(false), Stmt::Goto(inner)], Vec::new()));
        }
    }

    fn remove_labels(&mut self, block: &mut Vec<Stmt>) {
        for mut stmt in std::mem::take(block) {
            if let Stmt::Label(label) = &stmt {
                self.jump_to_end(block, label, false);
            } else {
                stmt.blocks_mut().for_each(|block| self.remove_labels(block));
                block.push(stmt);
            }
        }
    }

    /// Removes the jumps to `label`, which lies at the end of the block.
    /// `is_flagged` says that each of them already sets the label's flag.
    fn jump_to_end(&mut self, block: &mut Vec<Stmt>, label: &Label, is_flagged: bool) {
        let Some(index) = block.iter().position(|stmt| jumps_to(stmt, label)) else { return };
        let mut rest = block.split_off(index + 1);
        let is_last = !rest.iter().any(Stmt::is_code);
        match &mut block[index] {
            Stmt::If(_, body, orelse)
                if is_last || !Stmt::falls_through(body) || !Stmt::falls_through(orelse) =>
            {
                if !is_last {
                    if Stmt::falls_through(body) { &mut *body } else { &mut *orelse }.append(&mut rest);
                }
                self.jump_to_end(body, label, is_flagged);
                self.jump_to_end(orelse, label, is_flagged);
            }
            Stmt::Loop { body, orelse, .. }
                if (is_last || !Stmt::breaks(body)) && (is_flagged || !jumps_from_loop(body, label)) =>
            {
                self.jump_out_of_loop(body, label);
                if !is_last {
                    orelse.append(&mut rest);
                }
                self.jump_to_end(orelse, label, is_flagged);
            }
            Stmt::Goto(_) => {
                block.pop();
                rest.retain(|stmt| !stmt.is_code());
            }
            _ => {
                let flag = self.flag(label);
                let mut jumping = block.split_off(index);
                if !is_flagged {
                    let set = |value| Stmt::assign(&flag, Py::bool(value));
                    // A directive or a remark must stay next to its statement.
                    let place = block.iter().rposition(Stmt::is_code).map_or(0, |last| last + 1);
                    block.insert(place, set(false));
                    let flagged = |to: &Label| (to == label).then(|| vec![set(true), Stmt::Goto(to.clone())]);
                    replace_jumps(&mut jumping, &mut { flagged });
                }
                self.jump_to_end(&mut jumping, label, true);
                block.append(&mut jumping);
                if !is_last {
                    self.jump_to_end(&mut rest, label, is_flagged);
                    rest = vec![Stmt::If(flag.negated(), rest, Vec::new())];
                }
            }
        }
        block.append(&mut rest);
    }

    fn jump_out_of_loop(&mut self, body: &mut Vec<Stmt>, label: &Label) {
        for index in (0..body.len()).rev() {
            match &mut body[index] {
                Stmt::Goto(target) if target == label => body[index] = Stmt::Break,
                stmt => {
                    let is_nested = matches!(stmt, Stmt::Loop { body, .. } if any_jumps_to(body, label));
                    stmt.blocks_mut().for_each(|block| self.jump_out_of_loop(block, label));
                    if is_nested {
                        body.insert(index + 1, Stmt::If(self.flag(label), vec![Stmt::Break], Vec::new()));
                    }
                }
            }
        }
    }

    fn flag(&mut self, label: &Label) -> Py {
        self.flags.entry(label.clone()).or_insert_with(|| Py::atom(self.names.fresh(label))).clone()
    }
}

fn derived(verb: &str, label: &Label) -> Label {
    format!("{verb}_{}", label.trim_start_matches("goto_")).into()
}

/// The last statement of the loop that the label at `head` starts, taking in loops that overlap it.
fn loop_end(block: &[Stmt], head: usize) -> Option<usize> {
    let last_jump = |index: usize| match &block[index] {
        Stmt::Label(label) => {
            block[index..].iter().rposition(|stmt| jumps_to(stmt, label)).map(|at| index + at)
        }
        _ => None,
    };
    let mut end = last_jump(head)?;
    let mut index = head + 1;
    while index < end {
        end = end.max(last_jump(index).unwrap_or(0));
        index += 1;
    }
    Some(end)
}
