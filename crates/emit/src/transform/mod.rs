//! Rewrites Python to Python: inlining, unrolling, vectorizing and parallelizing.
//!
//! Each transformation reads the syntax tree and edits the text, so all that it leaves alone stays as it
//! was written. The other languages get them by way of Python.

mod dependence;
mod edits;
mod inline;
mod loops;
mod returns;
mod scope;
mod syntax;

use std::str::FromStr;

use frazil_diagnostic::{Diagnostic, Diagnostics, Source};

use crate::source::{Module, Problem, locate};
pub use dependence::Clauses;
use edits::Edit;
pub use syntax::{any_expression, any_statement, blocks, has_own, mentions};

/// A loop's variable, and how many iterations to take at a time.
#[derive(Clone, Debug)]
pub struct Factor {
    pub variable: String,
    pub count: u32,
}

impl FromStr for Factor {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parsed = text.split_once(':').and_then(|(variable, count)| Some((variable, count.parse().ok()?)));
        match parsed {
            Some((variable, count @ 1..=1024)) if !variable.is_empty() => {
                Ok(Self { variable: variable.into(), count })
            }
            _ => Err("expected a loop's variable and a count from 1 to 1024, such as `i:4`".into()),
        }
    }
}

/// They are applied in the order of these fields.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Transformations {
    /// Replace the calls of this function with its body
    #[arg(long, value_name = "NAME")]
    pub inline: Vec<String>,
    /// Repeat the body of the loops over VAR, N times a lap
    #[arg(long, value_name = "VAR:N")]
    pub unroll: Vec<Factor>,
    /// Run the loops over VAR on N elements at a time
    #[arg(long, value_name = "VAR:N")]
    pub vectorize: Vec<Factor>,
    /// Add OpenMP directives to the outermost loops whose iterations are independent
    #[arg(long)]
    pub parallelize: bool,
}

impl Transformations {
    pub fn only_adds_directives(&self) -> bool {
        self.parallelize && self.inline.is_empty() && self.unroll.is_empty() && self.vectorize.is_empty()
    }
}

type Outcome = Result<Vec<Edit>, Vec<Problem>>;

pub fn transform(mut sources: Vec<Source>, wanted: &Transformations) -> Result<Vec<Source>, Diagnostics> {
    for name in &wanted.inline {
        let mut has_inlined = false;
        // A pass takes one call of each statement.
        while rewrite(&mut sources, |module, all| inline::inline(module, all, name))? {
            has_inlined = true;
        }
        if !has_inlined {
            let help = "name a function that the sources define at their top level, and call";
            return Err(Diagnostic::general(format!("there is no call of `{name}` to inline"), help).into());
        }
    }
    let unrolled = wanted.unroll.iter().map(|factor| (factor, loops::Style::Unrolled));
    for (factor, style) in
        unrolled.chain(wanted.vectorize.iter().map(|factor| (factor, loops::Style::Vectorized)))
    {
        if !rewrite(&mut sources, |module, all| loops::split(module, all, factor, style))? {
            let message = format!("there is no loop over `{}`", factor.variable);
            return Err(Diagnostic::general(message, "name the variable of a counting loop").into());
        }
    }
    if wanted.parallelize {
        rewrite(&mut sources, |module, all| Ok(loops::parallelize(module, all)))?;
    }
    Ok(sources)
}

/// Offers the loops whose iterations are independent, outermost first, each with the line above it.
/// Those inside one that is taken are not offered.
pub fn each_parallel_loop(
    source: &Source,
    mut take: impl FnMut(&str, Clauses) -> bool,
) -> Result<(), Diagnostics> {
    let module = &parse(source)?;
    loops::each_parallel(module, std::slice::from_ref(module), |node, clauses| {
        let before = &module.text[..module.line_start(node.range.start()).to_usize()];
        take(before.lines().next_back().unwrap_or("").trim(), clauses)
    });
    Ok(())
}

fn parse(source: &Source) -> Result<Module, Diagnostics> {
    Module::parse(source.text.clone()).map_err(|problem| locate(std::slice::from_ref(source), vec![problem]))
}

/// Applies a pass to each source, and returns whether it changed any.
fn rewrite(
    sources: &mut [Source],
    pass: impl Fn(&Module, &[Module]) -> Outcome,
) -> Result<bool, Diagnostics> {
    let modules = sources.iter().map(parse).collect::<Result<Vec<_>, _>>()?;
    let (mut errors, mut has_changed) = (Diagnostics::default(), false);
    for (source, module) in sources.iter_mut().zip(&modules) {
        match pass(module, &modules) {
            Ok(edits) => {
                has_changed |= !edits.is_empty();
                source.text = edits::apply(module, edits::whole(module), edits);
            }
            Err(problems) => errors.0.extend(locate(std::slice::from_ref(source), problems).0),
        }
    }
    errors.or_value(has_changed)
}
