//! Ruff's parser, with a bound on depth, since everything that reads a tree recurses over it.

use ruff_python_ast::visitor::source_order::{SourceOrderVisitor, TraversalSignal};
use ruff_python_ast::{AnyNodeRef, ModModule};
use ruff_python_parser::Parsed;
use ruff_text_size::{Ranged, TextRange};

/// A chain such as `a + b + c` nests one level for each operator.
pub const DEEPEST_NESTING: u32 = 500;

pub enum Unparsable {
    Syntax(ruff_python_parser::ParseError),
    TooDeep(TextRange),
}

pub fn parse(text: &str) -> Result<Parsed<ModModule>, Unparsable> {
    let parsed = ruff_python_parser::parse_module(text).map_err(Unparsable::Syntax)?;
    let mut gauge = Gauge { depth: 0, too_deep: None };
    gauge.visit_body(&parsed.syntax().body);
    let Some(range) = gauge.too_deep else { return Ok(parsed) };
    // Even dropping it recurses.
    std::mem::forget(parsed);
    Err(Unparsable::TooDeep(range))
}

struct Gauge {
    depth: u32,
    too_deep: Option<TextRange>,
}

impl SourceOrderVisitor<'_> for Gauge {
    fn enter_node(&mut self, node: AnyNodeRef<'_>) -> TraversalSignal {
        self.depth += 1;
        if self.depth <= DEEPEST_NESTING {
            return TraversalSignal::Traverse;
        }
        self.too_deep.get_or_insert(TextRange::empty(node.start()));
        TraversalSignal::Skip
    }

    fn leave_node(&mut self, _: AnyNodeRef<'_>) {
        self.depth -= 1;
    }
}
