//! The compiler's report, tied to the source that it speaks of.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use frazil_abi::{Assignment, Attribute, RemarkKind, Report};
use frazil_flow::{Op, Point, Span};
use frazil_runtime::LiveWorld;
use frazil_sources::Source;

#[derive(Clone)]
pub struct Location {
    pub source: Arc<Source>,
    pub point: Point,
}

impl Location {
    pub fn span(&self) -> Span {
        self.source.function.span_at(self.point)
    }

    pub fn op(&self) -> Option<&Op> {
        self.source.function.instr(self.point).map(|instr| &instr.op)
    }

    pub fn is(&self, other: &Location) -> bool {
        self.source.path == other.source.path && self.span() == other.span()
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let file = Path::new(&*self.source.path).file_name().unwrap_or_default();
        write!(formatter, "{}:{}", file.display(), self.span().line)
    }
}

pub struct Findings {
    pub functions: Vec<Specialization>,
    pub attributes: Vec<Attribute>,
    pub remarks: Vec<Remark>,
    /// What the optimizer did with arrays.
    pub notes: Vec<(Location, String)>,
}

pub struct Specialization {
    pub source: Arc<Source>,
    pub signature: String,
    /// The blocks that native code can reach.
    pub reached: Vec<u32>,
    pub assignments: Vec<Assignment>,
}

pub struct Remark {
    pub at: Location,
    pub kind: RemarkKind,
    pub reason: String,
}

impl Remark {
    pub fn exits(&self) -> bool {
        matches!(self.kind, RemarkKind::Exit | RemarkKind::Unseen)
    }
}

impl Findings {
    pub fn new(report: Report, world: &LiveWorld) -> Self {
        let functions = report.functions.into_iter().map(|function| Specialization {
            source: world.source(function.code),
            signature: function.signature,
            reached: function.reached,
            assignments: function.assignments,
        });
        let remarks = report.remarks.into_iter().map(|remark| Remark {
            at: Location { source: world.source(remark.code), point: remark.point },
            kind: remark.kind,
            reason: remark.reason,
        });
        Self {
            functions: functions.collect(),
            attributes: report.attributes,
            remarks: remarks.collect(),
            notes: Vec::new(),
        }
    }

    pub fn add_notes(&mut self, notes: &[frazil_ir::Note], world: &LiveWorld) {
        for note in notes {
            let source = world.source(note.code);
            let around =
                source.function.loops.iter().rfind(|info| note.is_of_loop && info.contains(note.point.block));
            let point = around.map_or(note.point, |info| info.header.start());
            let at = Location { source, point };
            let text = note.variables.iter().fold(note.text.clone(), |text, &(code, register)| {
                let name = match world.source(code).function.register(register).name.split('%').next() {
                    None | Some("") => "a temporary".into(),
                    Some(name) => format!("`{name}`"),
                };
                text.replacen(frazil_ir::Note::VARIABLE, &name, 1)
            });
            if !at.source.is_library
                && !self.notes.iter().any(|(other, known)| other.is(&at) && *known == text)
            {
                self.notes.push((at, text));
            }
        }
    }
}
