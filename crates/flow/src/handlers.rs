//! The `try` and `with` statements around a block, and what they look as if they catch.

use std::ops::{BitOr, Range};

use crate::{BlockId, Function, Node, Reg};

/// Kinds of exception, judged by the names in the source. It decides what is worth compiling, never what is caught.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Errors(u16);

impl Errors {
    pub const NONE: Self = Self(0);
    pub const KEY: Self = Self(1);
    pub const INDEX: Self = Self(1 << 1);
    pub const ZERO_DIVISION: Self = Self(1 << 2);
    pub const OVERFLOW: Self = Self(1 << 3);
    pub const VALUE: Self = Self(1 << 4);
    pub const STOP: Self = Self(1 << 5);
    pub const ASSERTION: Self = Self(1 << 6);
    /// A class with any other name.
    pub const OTHER: Self = Self(1 << 7);
    /// Whatever a context manager chooses to swallow.
    pub const SUPPRESSED: Self = Self(1 << 8);
    /// The handler may run when a generator is closed.
    pub const CLOSING: Self = Self(1 << 9);

    pub fn named(class: &str) -> Self {
        match class {
            "KeyError" => Self::KEY,
            "IndexError" => Self::INDEX,
            "LookupError" => Self::KEY | Self::INDEX,
            "ZeroDivisionError" => Self::ZERO_DIVISION,
            "OverflowError" => Self::OVERFLOW,
            "ArithmeticError" => Self::ZERO_DIVISION | Self::OVERFLOW,
            "ValueError" => Self::VALUE,
            "StopIteration" => Self::STOP,
            "AssertionError" => Self::ASSERTION,
            "Exception" => Self::ASSERTION | Self::OTHER,
            "BaseException" => Self::named("Exception") | Self::CLOSING,
            "KeyboardInterrupt" | "SystemExit" | "MemoryError" | "RecursionError" | "ImportError" => {
                Self::NONE
            }
            "GeneratorExit" => Self::CLOSING,
            _ if class.ends_with("Error") || class.ends_with("Exception") => Self::OTHER,
            _ => Self::OTHER | Self::CLOSING,
        }
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl BitOr for Errors {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[derive(Debug)]
pub struct Handler {
    /// An exception goes to the first of them.
    pub blocks: Range<BlockId>,
    /// Holds the exception, which counts as being handled throughout those blocks.
    pub caught: Reg,
    pub catches: Errors,
}

impl Function {
    fn handlers(&self) -> &[Handler] {
        self.handlers.get_or_init(|| {
            let mut handlers = Vec::new();
            Node::visit_all(&self.layout, &mut |node| {
                if let Node::Try { caught, catches, handler, .. } = node {
                    let blocks = Node::blocks_of(handler);
                    let blocks = BlockId(blocks.start)..BlockId(blocks.end);
                    handlers.push(Handler { blocks, caught: *caught, catches: *catches });
                }
            });
            handlers
        })
    }

    /// Those that an exception raised in the block would pass through, innermost first.
    pub fn handlers_around(&self, block: BlockId) -> impl Iterator<Item = &Handler> {
        let handler_of = |block: BlockId| {
            let start = self.block(block).handler?;
            self.handlers().iter().find(|handler| handler.blocks.start == start)
        };
        std::iter::successors(handler_of(block), move |inner| handler_of(inner.blocks.start))
    }

    /// Those that the block is part of, outermost first.
    pub fn handlers_running(&self, block: BlockId) -> impl Iterator<Item = &Handler> {
        self.handlers().iter().filter(move |handler| handler.blocks.contains(&block))
    }
}
