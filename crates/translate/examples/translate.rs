//! `frazil translate` without the extension module, for a quick edit-test loop:
//! `cargo run -p frazil-translate --example translate -- dgemm.f --to python`.

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    frazil_translate::command::Command::parse().run().into()
}
