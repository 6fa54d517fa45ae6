//! Parses statements into program units. After an error it goes on with the next statement.

mod constructs;
mod cursor;
mod declarations;
mod statements;

use cursor::Cursor;

use super::lines::Line;
use super::tree::{Comment, Declaration, Entity, Errors, Result, Span, Stmt, Unit, UnitKind, fail};
use crate::python::Label;

const UNIT_WORDS: [&str; 5] = ["program", "module", "blockdata", "subroutine", "function"];

/// The units of a file, and the comments after the last.
pub fn parse(lines: &[Line], errors: &mut Errors) -> (Vec<Unit>, Vec<Comment>) {
    let mut parser = Parser { lines, errors, next: 0, comments: Vec::new(), state: UnitState::default() };
    let mut units = Vec::new();
    while parser.peek().is_some() {
        units.push(parser.unit());
    }
    (units, parser.comments)
}

struct Parser<'a> {
    lines: &'a [Line],
    errors: &'a mut Errors,
    next: usize,
    /// Those read and not yet placed.
    comments: Vec<Comment>,
    state: UnitState,
}

#[derive(Default)]
struct UnitState {
    /// The constructs around the current statement, outermost first.
    open: Vec<Construct>,
    /// How many labels and variables have been made up.
    invented: usize,
    /// The label of the last statement, which may end several loops.
    last_label: Option<u32>,
    labels: Vec<u32>,
    /// The labels made from the names of constructs.
    names: Vec<String>,
    /// `data` may stand among the executable statements.
    late_declarations: Vec<Declaration>,
    formats: Vec<(u32, String)>,
    /// It went past a limit, and the rest of it has been skipped.
    is_abandoned: bool,
}

struct Construct {
    name: Option<String>,
    exit: Label,
    /// Only a loop has one.
    cycle: Option<Label>,
}

impl<'a> Parser<'a> {
    fn peek(&mut self) -> Option<Cursor<'a>> {
        while self.lines.get(self.next)?.text.is_empty() {
            self.advance();
        }
        Some(Cursor::new(&self.lines[self.next]))
    }

    /// The next statement, if it is not an assignment, whose variable may look like a keyword.
    fn peek_keyword(&mut self) -> Option<Cursor<'a>> {
        self.peek().filter(|cursor| !cursor.is_assignment())
    }

    fn advance(&mut self) -> &'a Line {
        let line = &self.lines[self.next];
        self.comments.extend(line.comments.iter().cloned());
        self.next += 1;
        line
    }

    /// Takes the next statement if it starts with `word`, and returns what follows that.
    fn take(&mut self, word: &str) -> Option<Cursor<'a>> {
        let mut cursor = self.peek_keyword().filter(|cursor| cursor.sees(word))?;
        cursor.eat(word);
        self.advance();
        Some(cursor)
    }

    fn at_unit_end(&mut self) -> bool {
        let Some(mut cursor) = self.peek() else { return true };
        !cursor.is_assignment()
            && cursor.eat("end")
            && (cursor.is_done() || cursor.eat_any(&UNIT_WORDS).is_some())
    }

    fn at_contains(&mut self) -> bool {
        self.peek().is_some_and(|cursor| cursor.rest() == b"contains")
    }

    fn unit(&mut self) -> Unit {
        let outer = std::mem::take(&mut self.state);
        let mut unit = Unit { name: "main".to_owned(), ..Unit::default() };
        if let Some(mut cursor) = self.peek() {
            unit.span = cursor.whole_span();
            // A main program needs no heading.
            let heading = if cursor.is_assignment() { Ok(false) } else { heading(&mut cursor, &mut unit) };
            if self.errors.note(heading) != Some(false) {
                self.advance();
            }
        }
        unit.comments_before = std::mem::take(&mut self.comments);
        unit.declarations = self.declarations();
        unit.comments_within = std::mem::take(&mut self.comments);
        unit.body = self.block(&[]);
        if self.at_contains() {
            self.advance();
            while !self.at_unit_end() {
                unit.contained.push(self.unit());
            }
        }
        match self.peek() {
            Some(_) => self.close(&mut unit.body),
            None => self.errors.add(unit.span, format!("`{}` has no `end`", unit.name), "add one"),
        }
        unit.body.push(Stmt::Return);
        let state = std::mem::replace(&mut self.state, outer);
        unit.declarations.extend(state.late_declarations);
        unit.formats = state.formats;
        unit
    }

    /// Takes a statement that ends a block, and puts its comments and its label there.
    fn close(&mut self, block: &mut Vec<Stmt>) {
        let line = self.advance();
        if !self.comments.is_empty() {
            block.push(Stmt::Comments(std::mem::take(&mut self.comments)));
        }
        self.state.last_label = line.label;
        if let Some(label) = line.label {
            if self.state.labels.contains(&label) {
                self.errors.add(line.span(0, 1), format!("the label {label} is used twice"), "renumber one");
            }
            self.state.labels.push(label);
            block.push(Stmt::Label(statements::numbered(label)));
        }
    }

    fn declarations(&mut self) -> Vec<Declaration> {
        let mut declarations = Vec::new();
        while let Some(mut cursor) = self.peek_keyword().filter(|cursor| !constructs::has_name(cursor)) {
            let line = &self.lines[self.next];
            if cursor.sees("interface") || cursor.sees("abstractinterface") {
                declarations.push(self.interface(cursor));
            } else if cursor.sees("type") && !cursor.sees("type(") {
                declarations.extend(self.derived_type(cursor));
            } else if self.format(line) {
                self.advance();
            } else {
                match self.errors.note(cursor.declaration()) {
                    Some(None) => break,
                    parsed => self.declared(parsed.flatten().unwrap_or_default(), &mut declarations),
                }
            }
        }
        declarations
    }

    /// Takes a declaration. It may leave no line in Python, so its remark is given the names that it is about.
    fn declared(&mut self, parsed: Vec<Declaration>, declarations: &mut Vec<Declaration>) {
        let first_comment = self.comments.len();
        self.advance();
        for comment in &mut self.comments[first_comment..] {
            if let Comment::Remark(text) = comment {
                *comment = Comment::Line(match &parsed[..] {
                    [Declaration::Entities(_, _, entities)] if !entities.is_empty() => {
                        let names: Vec<_> = entities.iter().map(|entity| &*entity.name).collect();
                        format!(" {}: {text}", names.join(", "))
                    }
                    _ => format!(" {text}"),
                });
            }
        }
        declarations.extend(parsed);
    }

    /// Records the line if it is a `format` statement.
    fn format(&mut self, line: &Line) -> bool {
        let (Some(label), true) = (line.label, line.text.starts_with(b"format(")) else { return false };
        self.state.formats.push((label, String::from_utf8_lossy(&line.text["format".len()..]).into_owned()));
        true
    }

    fn interface(&mut self, mut cursor: Cursor) -> Declaration {
        self.advance();
        cursor.eat_any(&["interface", "abstractinterface"]);
        let (start, span) = (cursor.at, cursor.whole_span());
        cursor.at += cursor.rest().len();
        let name = Some(Entity { name: cursor.text_from(start), span, ..Entity::default() });
        let name = name.filter(|generic| !generic.name.is_empty());
        if name.as_ref().is_some_and(|generic| generic.name.starts_with("operator(.")) {
            self.errors.add(
                span,
                "operators with new names are not translated",
                "call the function by its name",
            );
        }
        let (mut bodies, mut procedures) = (Vec::new(), Vec::new());
        while self.take("endinterface").is_none() && !self.ends_early(span) {
            if let Some(mut cursor) = self.take("moduleprocedure").or_else(|| self.take("procedure")) {
                cursor.eat("::");
                procedures.extend(self.errors.note(cursor.separated(Cursor::name)).unwrap_or_default());
            } else {
                let mut body = self.unit();
                self.comments.append(&mut body.comments_before);
                self.comments.append(&mut body.comments_within);
                bodies.push(body);
            }
        }
        Declaration::Interface { name, bodies, procedures }
    }

    fn derived_type(&mut self, mut cursor: Cursor) -> Option<Declaration> {
        self.advance();
        let span = cursor.whole_span();
        let name = self.errors.note(type_heading(&mut cursor));
        let (mut fields, mut bindings) = (self.declarations(), Vec::new());
        self.take("contains");
        while self.take("endtype").is_none() && !self.ends_early(span) {
            let parsed = binding(&mut Cursor::new(self.advance()));
            bindings.extend(self.errors.note(parsed).unwrap_or_default());
        }
        fields.retain(|field| matches!(field, Declaration::Entities(Some(_), ..)));
        Some(Declaration::Type { name: name?, fields, bindings })
    }

    /// Whether the unit ends inside the construct that starts at `span`, which is an error.
    fn ends_early(&mut self, span: Span) -> bool {
        let ends = self.at_unit_end() || self.at_contains();
        if ends && !self.state.is_abandoned {
            self.errors.add(span, "this construct does not end", "add its `end` statement");
        }
        ends
    }
}

fn heading(cursor: &mut Cursor, unit: &mut Unit) -> Result<bool> {
    let mut result_type = None;
    loop {
        if let Some(word) = cursor.eat_any(&["pure", "impure", "elemental", "recursive", "non_recursive"]) {
            unit.is_elemental |= word == "elemental";
            unit.is_pure |= word == "pure";
        } else if let Some(spec) = cursor.attempt(|cursor| cursor.type_spec().ok().flatten()) {
            result_type = Some(spec);
        } else {
            break;
        }
    }
    if cursor.sees("submodule(") {
        return fail(unit.span, "submodules are not translated", "move the procedures into their module");
    }
    unit.kind = match cursor.eat_any(&UNIT_WORDS) {
        Some("function") => UnitKind::Function,
        _ if result_type.is_some() => return Ok(false),
        Some("subroutine") => UnitKind::Subroutine,
        Some("module") => UnitKind::Module,
        Some("blockdata") => UnitKind::BlockData,
        Some(_) => UnitKind::Program,
        None => return Ok(false),
    };
    unit.result_type = result_type;
    unit.name = if unit.kind == UnitKind::BlockData {
        cursor.optional_name().unwrap_or_default()
    } else {
        cursor.name()?
    };
    if cursor.eat("(") && !cursor.eat(")") {
        unit.dummies = cursor.separated(|cursor| match cursor.sees("*") {
            true => {
                fail(cursor.span_from(cursor.at), "alternate returns are not translated", "return a status")
            }
            false => cursor.entity(),
        })?;
        cursor.expect(")")?;
    }
    while let Some(word) = cursor.eat_any(&["result(", "bind"]) {
        if word == "bind" {
            cursor.skip_parentheses();
        } else {
            unit.result = Some(cursor.name()?);
            cursor.expect(")")?;
        }
    }
    cursor.expect_end().map(|()| true)
}

fn type_heading(cursor: &mut Cursor) -> Result<Entity> {
    cursor.eat("type");
    while cursor.eat(",") {
        if cursor.eat_any(&["public", "private", "bind(c)"]).is_none() {
            return fail(
                cursor.whole_span(),
                "type extension is not translated",
                "hold the parent in a field",
            );
        }
    }
    cursor.eat("::");
    cursor.entity()
}

fn binding(cursor: &mut Cursor) -> Result<Vec<(String, String)>> {
    if cursor.eat("private") {
        return Ok(Vec::new());
    }
    let is_procedure = cursor.eat("procedure");
    while cursor.eat_any(&[",public", ",private", ",pass", ",non_overridable", "::"]).is_some() {}
    if !is_procedure || cursor.sees(",") || cursor.sees("(") {
        return fail(
            cursor.whole_span(),
            "this binding is not translated",
            "use `procedure :: name => procedure`",
        );
    }
    cursor.separated(|cursor| {
        let name = cursor.name()?;
        Ok((name.clone(), if cursor.eat("=>") { cursor.name()? } else { name }))
    })
}
