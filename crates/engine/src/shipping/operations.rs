//! Names operations, and the facts about them, in the terms of the source. Those outlast a release of frazil,
//! as fingerprints and the numbers of blocks do not.

use std::collections::BTreeSet;

use frazil_abi::{DType, Facts, Scalar, Site, Width};
use frazil_flow::{BlockId, Host, Op, Point};
use frazil_sources::cpython;
use pyo3::prelude::*;

/// A [`Site`] as Python holds it: the fingerprint, the block and the index.
pub type Handle = (u64, u32, u32);

pub fn handle(site: Site) -> Handle {
    (site.fingerprint, site.point.block.0, site.point.index)
}

pub fn site((fingerprint, block, index): Handle) -> Site {
    Site { fingerprint, point: Point { block: BlockId(block), index } }
}

/// Each operation in a module's text, with a name such as `12:4-12:19 call`. Several may share one.
#[pyfunction]
pub fn operations(py: Python, text: &str) -> Vec<(String, Handle)> {
    let host = Host { minor_version: cpython::minor_version(py), optimized: false };
    let functions = frazil_flow::lower_module_for(text, host).map(|module| module.functions);
    let mut operations = Vec::new();
    for function in functions.unwrap_or_default() {
        for (block, number) in function.blocks.iter().zip(0..) {
            for index in 0..=block.instrs.len() as u32 {
                let handle = (function.fingerprint, number, index);
                let point = site(handle).point;
                let (span, kind) = (function.span_at(point), function.instr(point).map(|instr| &instr.op));
                let place = format!("{}:{}-{}:{}", span.line, span.column, span.end_line, span.end_column);
                operations.push((format!("{place} {}", kind.map_or("jump", kind_of)), handle));
            }
        }
    }
    operations
}

fn kind_of(op: &Op) -> &'static str {
    match op {
        Op::Call { .. } => "call",
        Op::GetAttr { .. } => "attribute",
        Op::GetItem { .. } => "item",
        Op::Binary { .. } | Op::Unary(..) => "operator",
        Op::Compare(..) => "comparison",
        Op::Truth(_) => "test",
        Op::Iter(_) => "iter",
        Op::Next(_) => "next",
        Op::Unpack { .. } => "unpacking",
        Op::Pick(..) => "target",
        Op::ContextMethod { name, .. } if &**name == "__enter__" => "enter",
        Op::ContextMethod { .. } => "exit",
        Op::SetAttr { .. } | Op::SetItem { .. } => "store",
        Op::Python { .. } => "special",
        _ => "other",
    }
}

type SitesOf = fn(&mut Facts) -> &mut BTreeSet<Site>;

const SETS: [(&str, SitesOf); 3] = [
    ("changes types", |facts| &mut facts.exits),
    ("raises", |facts| &mut facts.raising),
    ("is irregular", |facts| &mut facts.wrong_guesses),
];

const WIDTHS: [(&str, Width); 2] =
    [("outgrows 64 bits", Width::Bits128), ("outgrows 128 bits", Width::Unbounded)];

pub fn name_facts(mut facts: Facts) -> Vec<(Handle, &'static str)> {
    let mut named = Vec::new();
    for (name, sites) in SETS {
        named.extend(sites(&mut facts).iter().map(|&site| (handle(site), name)));
    }
    for (name, width) in WIDTHS {
        named.extend(
            facts.widths.iter().filter(|(_, own)| **own == width).map(|(&site, _)| (handle(site), name)),
        );
    }
    named
}

/// A fact that this release does not know is ignored.
pub fn add_fact(facts: &mut Facts, site: Site, name: &str) {
    if let Some((_, sites)) = SETS.iter().find(|(known, _)| *known == name) {
        sites(facts).insert(site);
    } else if let Some(&(_, width)) = WIDTHS.iter().find(|(known, _)| *known == name) {
        let known = facts.widths.entry(site).or_insert(width);
        *known = width.max(*known);
    }
}

const SCALARS: [(&str, Scalar); 9] = [
    ("unbound", Scalar::Absent),
    ("None", Scalar::None),
    ("bool", Scalar::Bool),
    ("int", Scalar::Int(Width::Bits64)),
    ("int128", Scalar::Int(Width::Bits128)),
    ("bigint", Scalar::Int(Width::Unbounded)),
    ("float", Scalar::Float),
    ("complex", Scalar::Complex),
    ("str", Scalar::Str),
];

/// Every scalar type, with its name in a profile.
pub fn scalars() -> impl Iterator<Item = (String, Scalar)> {
    let numpy = DType::ALL.map(|dtype| (format!("numpy:{}", dtype.name()), Scalar::Numpy(dtype)));
    SCALARS.into_iter().map(|(name, scalar)| (name.to_owned(), scalar)).chain(numpy)
}

pub fn scalar_name(wanted: Scalar) -> Option<String> {
    scalars().find_map(|(name, scalar)| (scalar == wanted).then_some(name))
}
