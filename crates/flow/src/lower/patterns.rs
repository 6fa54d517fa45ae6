//! `match` statements.

use ruff_python_ast::{self as ast, Pattern, Singleton};

use super::Lowering;
use super::builder::Label;
use crate::{BinaryOp, CompareOp, Const, Meaning, Op, Reg};

/// The names that a pattern binds, and their values. They are stored once all of it has matched.
type Captures<'a> = Vec<(&'a str, Reg)>;

impl<'a> Lowering<'a> {
    pub(super) fn match_statement(&mut self, stmt: &'a ast::StmtMatch) {
        let (subject, end) = (self.expression(&stmt.subject), self.code.label());
        for case in &stmt.cases {
            let (next, mut captures) = (self.code.label(), vec![]);
            self.pattern(&case.pattern, subject, next, &mut captures);
            captures.into_iter().for_each(|(name, value)| self.store_name(name, value));
            case.guard.iter().for_each(|guard| self.require(guard, next));
            self.statements(&case.body);
            self.code.jump(end);
            self.code.place(next);
        }
        self.code.place(end);
    }

    /// Carries on if `subject` matches, and goes to `fail` if not.
    fn pattern(&mut self, pattern: &'a Pattern, subject: Reg, fail: Label, captures: &mut Captures<'a>) {
        self.move_to(pattern);
        match pattern {
            Pattern::MatchValue(pattern) => {
                let value = self.expression(&pattern.value);
                self.require_comparison(CompareOp::Eq, subject, value, fail);
            }
            Pattern::MatchSingleton(pattern) => {
                let value = self.constant(match pattern.value {
                    Singleton::None => Const::None,
                    Singleton::True => Const::Bool(true),
                    Singleton::False => Const::Bool(false),
                });
                self.require_comparison(CompareOp::Is, subject, value, fail);
            }
            Pattern::MatchAs(pattern) => {
                pattern.pattern.iter().for_each(|inner| self.pattern(inner, subject, fail, captures));
                self.capture(pattern.name.as_ref(), subject, captures);
            }
            Pattern::MatchStar(pattern) => self.capture(pattern.name.as_ref(), subject, captures),
            Pattern::MatchOr(pattern) => self.alternatives(&pattern.patterns, subject, fail, captures),
            Pattern::MatchSequence(pattern) => self.sequence_pattern(pattern, subject, fail, captures),
            Pattern::MatchMapping(pattern) => self.mapping_pattern(pattern, subject, fail, captures),
            Pattern::MatchClass(pattern) => self.class_pattern(pattern, subject, fail, captures),
        }
    }

    fn capture(&mut self, name: Option<&'a ast::Identifier>, value: Reg, captures: &mut Captures<'a>) {
        captures.extend(name.map(|name| (name.as_str(), value)));
    }

    fn require_comparison(&mut self, op: CompareOp, left: Reg, right: Reg, fail: Label) {
        let outcome = self.code.value(Op::Compare(op, left, right));
        self.require_value(outcome, fail);
    }

    fn require_length(&mut self, subject: Reg, op: CompareOp, length: usize, fail: Label) {
        let actual = self.python(Meaning::Length, "{len}({0})", &[subject]);
        let expected = self.constant(Const::Int(length as i64));
        self.require_comparison(op, actual, expected, fail);
    }

    fn alternatives(
        &mut self,
        patterns: &'a [Pattern],
        subject: Reg,
        fail: Label,
        captures: &mut Captures<'a>,
    ) {
        let matched = self.code.label();
        let mut merged = Captures::new();
        for pattern in patterns {
            let (next, mut own) = (self.code.label(), vec![]);
            self.pattern(pattern, subject, next, &mut own);
            for (name, value) in own {
                let index = merged.iter().position(|(known, _)| *known == name).unwrap_or_else(|| {
                    merged.push((name, self.code.temporary()));
                    merged.len() - 1
                });
                self.code.copy(merged[index].1, value);
            }
            self.code.jump(matched);
            self.code.place(next);
        }
        self.code.jump(fail);
        self.code.place(matched);
        captures.extend(merged);
    }

    fn sequence_pattern(
        &mut self,
        sequence: &'a ast::PatternMatchSequence,
        subject: Reg,
        fail: Label,
        captures: &mut Captures<'a>,
    ) {
        let patterns = &sequence.patterns;
        let star = patterns.iter().position(Pattern::is_match_star);
        let is_sequence = self.python(Meaning::IsSequence, "{is_sequence}({0})", &[subject]);
        self.require_value(is_sequence, fail);
        match star {
            None => self.require_length(subject, CompareOp::Eq, patterns.len(), fail),
            Some(_) if patterns.len() > 1 => {
                self.require_length(subject, CompareOp::Ge, patterns.len() - 1, fail)
            }
            Some(_) => {}
        }
        if patterns.iter().all(is_wildcard) {
            return;
        }
        // With `*_`, CPython indexes the items that it needs instead of iterating over all of them.
        let Some(star) = star.filter(|&star| is_wildcard(&patterns[star])) else {
            let items = self.unpack(subject, patterns.len(), star);
            return patterns
                .iter()
                .zip(items)
                .for_each(|(pattern, item)| self.pattern(pattern, item, fail, captures));
        };
        for (position, pattern) in patterns.iter().enumerate().filter(|(_, pattern)| !is_wildcard(pattern)) {
            self.move_to_after_3_11(sequence);
            let index = if position < star {
                self.constant(Const::Int(position as i64))
            } else {
                let left = self.python(Meaning::Length, "{len}({0})", &[subject]);
                let right = self.constant(Const::Int((patterns.len() - position) as i64));
                self.code.value(Op::Binary { op: BinaryOp::Sub, in_place: false, left, right })
            };
            let item = self.code.value(Op::GetItem { object: subject, index });
            self.pattern(pattern, item, fail, captures);
        }
    }

    fn mapping_pattern(
        &mut self,
        mapping: &'a ast::PatternMatchMapping,
        subject: Reg,
        fail: Label,
        captures: &mut Captures<'a>,
    ) {
        let is_mapping = self.python(Meaning::IsMapping, "{is_mapping}({0})", &[subject]);
        self.require_value(is_mapping, fail);
        if !mapping.keys.is_empty() {
            self.require_length(subject, CompareOp::Ge, mapping.keys.len(), fail);
        }
        let keys = self.tuple(&mapping.keys);
        let values = self.python(Meaning::MatchKeys, "{match_keys}({0}, {1})", &[subject, keys]);
        self.found_items(values, mapping.patterns.iter().collect(), fail, captures);
        if mapping.rest.is_some() {
            self.move_to_after_3_11(mapping);
            let rest = self.python(Meaning::Other, "{other_items}({0}, {1})", &[subject, keys]);
            self.capture(mapping.rest.as_ref(), rest, captures);
        }
    }

    fn class_pattern(
        &mut self,
        pattern: &'a ast::PatternMatchClass,
        subject: Reg,
        fail: Label,
        captures: &mut Captures<'a>,
    ) {
        let ast::PatternArguments { patterns, keywords, .. } = &pattern.arguments;
        let class = self.expression(&pattern.cls);
        let names: String = keywords.iter().map(|keyword| format!("'{}', ", keyword.attr)).collect();
        let test = format!("{{match_class}}({{0}}, {{1}}, {}, ({names}))", patterns.len());
        let names = keywords.iter().map(|keyword| keyword.attr.as_str().into()).collect();
        let attributes = self.python(Meaning::MatchClass(patterns.len(), names), &test, &[subject, class]);
        let patterns = patterns.iter().chain(keywords.iter().map(|keyword| &keyword.pattern));
        self.found_items(attributes, patterns.collect(), fail, captures);
    }

    /// `found` is `None`, or a tuple with an item for each pattern.
    fn found_items(
        &mut self,
        found: Reg,
        patterns: Vec<&'a Pattern>,
        fail: Label,
        captures: &mut Captures<'a>,
    ) {
        let none = self.constant(Const::None);
        self.require_comparison(CompareOp::IsNot, found, none, fail);
        let items = self.unpack(found, patterns.len(), None);
        patterns
            .into_iter()
            .zip(items)
            .for_each(|(pattern, item)| self.pattern(pattern, item, fail, captures));
    }
}

fn is_wildcard(pattern: &Pattern) -> bool {
    matches!(
        pattern,
        Pattern::MatchAs(ast::PatternMatchAs { name: None, .. })
            | Pattern::MatchStar(ast::PatternMatchStar { name: None, .. })
    )
}
