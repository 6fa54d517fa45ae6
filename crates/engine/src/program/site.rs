//! A place where native code can start, a function's entry or a loop's header, and all that is known about it.

use std::cell::{Cell, OnceCell, RefCell};
use std::fmt;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use frazil_flow::{BlockId, Gathering, Loop, Point, Reg, RegisterKind};
use frazil_sources::Source;
use pyo3::prelude::*;

use super::Unit;
use crate::cache::{Key, records};
use crate::diagnostics::log;
use crate::explain::History;
use crate::findings::Location;
use crate::first_sight::FirstSight;
use crate::hooks::Gate;
use crate::learning::{Ledger, Lessons};
use crate::recording::Recording;
use crate::schedule::Heat;
use crate::shipping::shipped;
use crate::variant::Variant;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Entry,
    For,
    While,
    /// A statement with a comprehension. It can be entered only at its start, and so most often in a later run.
    Once,
    /// The laps of such a statement's one list, set or dict comprehension, which can be taken over midway.
    Comprehension,
}

/// What the site should do the next time that its hook runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Want {
    Nothing,
    Analysis,
    /// Run some laps or calls in resume code, which notes the types of results, then analyse.
    Recording,
    /// Run some in resume code for the sake of a region that contains this site.
    Witness,
}

/// Why a site stays in CPython for good.
#[derive(Clone)]
pub enum Verdict {
    Refused {
        reason: String,
        at: Option<Location>,
    },
    HandedBack(String),
    /// An earlier run found one of the above.
    Remembered(String),
    /// The fault is frazil's or the C compiler's.
    Failed(String),
}

impl Verdict {
    pub fn reason(&self) -> &str {
        let (Self::Refused { reason, .. }
        | Self::HandedBack(reason)
        | Self::Remembered(reason)
        | Self::Failed(reason)) = self;
        reason
    }
}

/// The site in the compiler's terms.
pub struct Root {
    pub source: Arc<Source>,
    pub loop_index: Option<u32>,
    /// The registers that are live at its start.
    pub inputs: Vec<Reg>,
    /// The variables that a loop assigns or deletes.
    pub overwritten: Vec<Reg>,
    pub key: Key,
}

impl Root {
    pub fn as_loop(&self) -> Option<&Loop> {
        self.loop_index.map(|index| &self.source.function.loops[index as usize])
    }

    pub fn gathering(&self) -> Option<&Gathering> {
        self.as_loop()?.gathering.as_ref()
    }

    pub fn start(&self) -> Point {
        self.as_loop().map_or(BlockId(0), |root| root.header).start()
    }
}

pub struct Site {
    pub gate: Gate,
    pub unit: &'static Unit,
    pub kind: Kind,
    pub line: u32,
    pub column: u32,
    /// Of the body, without a loop's `else`.
    pub last_line: u32,
    /// Its name in the file's profile.
    pub label: Cell<u64>,
    pub in_profile: Cell<bool>,
    /// It is compiled before it runs, whether or not that pays.
    pub eager: Cell<bool>,
    /// If it is a function that is compiled to join its phases, how many lines down the last of them is.
    pub last_phase: Cell<Option<u32>>,
    pub want: Cell<Want>,
    /// In the order in which to try them.
    pub variants: RefCell<Vec<Rc<Variant>>>,
    /// How many of its activations are in native code, and how many in resume code.
    pub running: Cell<u32>,
    pub resuming: Cell<u32>,
    pub shortcut: crate::shortcut::Shortcut,
    pub heat: Heat,
    pub recording: Recording,
    pub lessons: Lessons,
    pub ledger: Ledger,
    pub first_sight: OnceCell<FirstSight>,
    pub history: RefCell<History>,
    root: OnceCell<Root>,
    verdict: OnceCell<Verdict>,
}

impl Site {
    pub(super) fn new(
        unit: &'static Unit,
        kind: Kind,
        line: u32,
        column: u32,
        last_line: u32,
    ) -> &'static Self {
        Box::leak(Box::new(Self {
            gate: Gate::default(),
            unit,
            kind,
            line,
            column,
            last_line,
            label: Cell::new(0),
            in_profile: Cell::new(false),
            eager: Cell::new(false),
            last_phase: Cell::new(None),
            want: Cell::new(Want::Nothing),
            variants: RefCell::default(),
            running: Cell::new(0),
            resuming: Cell::new(0),
            shortcut: Default::default(),
            heat: Heat::default(),
            recording: Recording::default(),
            lessons: Lessons::default(),
            ledger: Ledger::default(),
            first_sight: OnceCell::new(),
            history: RefCell::default(),
            root: OnceCell::new(),
            verdict: OnceCell::new(),
        }))
    }

    pub fn known_root(&self) -> Option<&Root> {
        self.root.get()
    }

    /// The first time, this parses the file and looks in the cache. `None` if the site is given up.
    pub fn root(&'static self, py: Python) -> Option<&'static Root> {
        if self.root.get().is_none() && !self.is_given_up() {
            match self.find_root(py) {
                Ok(root) => {
                    let root = self.root.get_or_init(|| root);
                    records::load(self, root.key);
                    shipped::add_variants(self, root);
                }
                Err(verdict) => self.give_up(verdict),
            }
            self.retune();
        }
        self.root.get().filter(|_| !self.is_given_up())
    }

    fn find_root(&self, py: Python) -> Result<Root, Verdict> {
        let path = &self.unit.module.path;
        let found = self.unit.any_code(py).and_then(|code| match self.kind {
            Kind::Entry => Some((frazil_sources::source_of(&code)?, None)),
            kind => {
                let find = if kind == Kind::Comprehension {
                    frazil_sources::comprehension_at
                } else {
                    frazil_sources::loop_at
                };
                let (source, index) = find(py, path, &code, self.line, self.column)?;
                Some((source, Some(index)))
            }
        });
        let unreadable = || Verdict::Refused { reason: "frazil cannot read its source".into(), at: None };
        let (source, loop_index) = found.ok_or_else(unreadable)?;
        let function = source.function.clone();
        if let Some((point, reason)) = function.obstacle(loop_index) {
            return Err(Verdict::Refused {
                reason: reason.to_string(),
                at: Some(Location { source, point }),
            });
        }
        let key = Key::of(&[
            path.as_bytes(),
            function.qualname.as_bytes(),
            &function.fingerprint.to_le_bytes(),
            &loop_index.unwrap_or(u32::MAX).to_le_bytes(),
            // Eager runs compile what does not pay, and must not leave that to other runs.
            &[
                u8::from(self.unit.fastmath.get()),
                u8::from(self.eager.get()),
                u8::from(crate::threads::limit() > 1),
            ],
        ]);
        let mut overwritten = match loop_index {
            Some(index) => function.assigned_in(index),
            None => {
                let written = function
                    .blocks
                    .iter()
                    .flat_map(|block| &block.instrs)
                    .filter_map(|instr| instr.written());
                written.filter(|reg| reg.0 < function.params.count()).collect()
            }
        };
        let gathering = loop_index.and_then(|index| function.loops[index as usize].gathering.as_ref());
        overwritten.retain(|&reg| {
            function.register(reg).kind == RegisterKind::Variable || gathering.is_some_and(|it| it.has(reg))
        });
        let mut root = Root { source, loop_index, inputs: Vec::new(), overwritten, key };
        root.inputs = function.live_at(root.start());
        if let Some(index) = loop_index {
            // What is needed only afterwards can wait in the frame.
            let used = function.used_in(index);
            root.inputs.retain(|&reg| used.contains(reg) || gathering.is_some_and(|it| it.has(reg)));
        }
        Ok(root)
    }

    pub fn verdict(&self) -> Option<&Verdict> {
        self.verdict.get()
    }

    pub fn is_given_up(&self) -> bool {
        self.verdict.get().is_some()
    }

    pub fn give_up(&self, verdict: Verdict) {
        match &verdict {
            Verdict::Refused { reason, at: Some(at) } => log!("{self}: stays in CPython: {reason} ({at})"),
            _ => log!("{self}: stays in CPython: {}", verdict.reason()),
        }
        self.verdict.get_or_init(|| verdict);
        self.retune();
    }

    /// If this is the site of a whole `for` statement, that of its laps.
    pub fn laps(&self) -> Option<&'static Self> {
        self.before_statement()
            .filter(|site| site.kind == Kind::For && (site.line..=site.last_line).contains(&self.line))
    }

    /// If this is the site of a statement, that of the laps of its comprehension.
    pub fn comprehension(&self) -> Option<&'static Self> {
        self.before_statement().filter(|site| site.kind == Kind::Comprehension)
    }

    fn before_statement(&self) -> Option<&'static Self> {
        let mut loops = self.unit.loops().windows(2);
        Some(loops.find(|pair| std::ptr::eq(pair[1], self) && self.kind == Kind::Once)?[0])
    }

    /// What kind of statement it is, for a site other than a function's entry.
    pub fn noun(&self) -> &'static str {
        match self.kind {
            Kind::Once if self.laps().is_some() => "start of the loop",
            Kind::Once if self.comprehension().is_some() => "start of the comprehension",
            Kind::Once | Kind::Comprehension => "comprehension",
            _ => "loop",
        }
    }

    /// How many times it has been seen to be called, or to begin.
    pub fn starts(&self) -> u64 {
        if matches!(self.kind, Kind::Entry | Kind::Once) { self.gate.ticks() } else { self.gate.starts() }
    }

    /// Whether it is compiled only once its one start has passed.
    pub fn is_for_later_runs(&self) -> bool {
        self.kind == Kind::Once || self.last_phase.get().is_some()
    }

    /// Whether it is a statement within which nothing is likely to pay: its laps cannot be taken over, or that was tried.
    pub fn is_only_hope(&self) -> bool {
        (self.is_for_later_runs() && self.heat.holds_failure.get())
            || self.laps().is_some_and(|laps| laps.is_given_up() || laps.variants.borrow().is_empty())
    }

    pub fn is_compiling(&self) -> bool {
        self.variants.borrow().iter().any(|variant| !variant.is_built())
    }

    pub fn has_native_code(&self) -> bool {
        self.variants.borrow().iter().any(|variant| variant.is_built())
    }

    /// Whether it was last seen running under a site that has native code by now.
    pub fn lies_in_native_site(&self) -> bool {
        let sites = self.heat.last_seen_among();
        let mut outer = sites.iter().take_while(|site| !std::ptr::eq(**site, self));
        outer.any(|site| !site.is_for_later_runs() && site.has_native_code() && !site.is_given_up())
    }

    /// Starts using a variant that has just been built.
    pub fn accept(&self, variant: &Variant) {
        variant.set_built();
        self.heat.start_waiting();
        self.lessons.forget_misfits();
        self.ledger.reset();
        self.retune();
    }

    pub fn set_want(&self, want: Want) {
        self.want.set(want);
        self.retune();
    }

    /// Whether its hook has something to do as soon as it runs.
    pub fn is_awake(&self) -> bool {
        let unread = self.in_profile.get() && self.root.get().is_none();
        self.eager.get() || unread || self.want.get() != Want::Nothing || self.has_native_code()
    }

    pub fn needs_entry_hook(&self) -> bool {
        self.unit.strict.get()
            || (!self.is_given_up() && (self.is_awake() || self.is_compiling() || self.heat.watched.get()))
    }

    /// Sets the gate to match the rest of the state.
    pub fn retune(&self) {
        self.shortcut.close();
        // A strict function raises at every call.
        let complains = self.kind == Kind::Entry && self.unit.strict.get();
        if self.is_given_up() && !complains {
            self.gate.close();
        } else {
            self.gate.open(self.is_awake());
        }
    }
}

impl fmt::Display for Site {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let file = Path::new(&*self.unit.module.path).file_name().unwrap_or_default().display();
        let what = if self.kind == Kind::Entry { String::new() } else { format!("{} in ", self.noun()) };
        write!(formatter, "{what}{} ({file}:{})", self.unit.qualname(), self.line)
    }
}
