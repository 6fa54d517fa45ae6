//! Optimizations of the typed IR, run from one table.
//!
//! `FRAZIL_SKIP=inline,escape` leaves optional passes out, to find the one behind a wrong answer.

mod arrays;
mod cells;
mod defer;
mod effects;
mod emit;
mod escape;
mod fresh;
mod inline;
mod liveness;
mod ownership;
mod parallel;
mod polls;
mod presence;
mod ranges;
mod recipes;
mod repeats;
mod simplify;
mod slices;
mod strips;
mod thread;
mod updates;
mod variable;
mod wrap;

use frazil_ir::Program;

struct Pass {
    name: &'static str,
    run: fn(&mut Program),
    is_optional: bool,
}

const fn optional(name: &'static str, run: fn(&mut Program)) -> Pass {
    Pass { name, run, is_optional: true }
}

const PASSES: &[Pass] = &[
    Pass { name: "recipes", run: recipes::run, is_optional: false },
    optional("depth", polls::keep_depth_checks_in_recursions),
    optional("inline", inline::run),
    optional("escape", escape::run),
    // Generators have been fused with their consumers by now, so the loops are the final ones.
    optional("polls", polls::drop_inner_polls),
    optional("depth-repeats", polls::drop_repeated_depth_checks),
    optional("wrap", wrap::run),
    // It needs each constructor inlined where its object is made.
    optional("presence", presence::run),
    optional("cells", cells::run),
    optional("slices", slices::run),
    optional("accumulators", arrays::accumulators::run),
    optional("fuse", arrays::fuse::run),
    // Fusion needs to see which arrays are the operands of a kernel, and ranges gain from equal lengths.
    optional("views", arrays::views::run),
    optional("fastmath", arrays::fastmath::run),
    optional("float-checks", arrays::checks::run),
    // A scout takes other ways through the loop, on which what `ranges` proves need not hold.
    optional("parallel", parallel::run),
    optional("growth", arrays::growth::run),
    optional("stack", arrays::stack::run),
    optional("unroll", arrays::unroll::run),
    optional("interiors", arrays::interiors::run),
    optional("sums", arrays::sums::run),
    optional("extremes", arrays::extremes::run),
    optional("ranges", ranges::run),
    optional("repeats", repeats::run),
    optional("simplify", simplify::run),
    optional("overwrites", arrays::overwrites::run),
    optional("updates", updates::run),
    optional("recurrences", arrays::recurrences::run),
    // After every pass that changes the code, so that none has counts to keep right.
    Pass { name: "ownership", run: ownership::run, is_optional: false },
    optional("contention", parallel::contention::run),
    optional("fast-loops", arrays::fast_loops::run),
    optional("strips", strips::run),
    optional("notes", arrays::notes::run),
];

/// # Panics
/// If the program, or what a pass makes of it, breaks an invariant of the IR.
pub fn optimize(program: &mut Program) {
    let skipped = std::env::var("FRAZIL_SKIP").unwrap_or_default();
    check(program, "inference");
    for pass in
        PASSES.iter().filter(|pass| !(pass.is_optional && skipped.split(',').any(|name| name == pass.name)))
    {
        (pass.run)(program);
        if cfg!(debug_assertions) || !pass.is_optional {
            check(program, pass.name);
        }
    }
}

fn check(program: &Program, stage: &str) {
    if let Err(problem) = frazil_ir::verify(program) {
        panic!("after `{stage}` {problem}");
    }
}
