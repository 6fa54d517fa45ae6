//! `frazil translate`: reads the files, and writes the whole result or nothing.

use std::fs::{self, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use frazil_diagnostic::{Diagnostic, Diagnostics, Source};

use crate::Options;

const EXAMPLES: &str = "\
Examples:
  frazil translate dgemm.f lsame.f xerbla.f --to python -o blas.py
  frazil translate model.py --to cpp
  frazil translate - --from fortran --to python < old.txt";

#[derive(Debug, clap::Parser)]
#[command(after_help = EXAMPLES)]
pub struct Command {
    /// The files to translate, which make one output; `-` is standard input
    #[arg(required = true, value_name = "SOURCE")]
    pub sources: Vec<PathBuf>,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub options: Options,
}

impl Command {
    /// Carries out the command, and returns its exit status.
    pub fn run(&self) -> u8 {
        let Err(errors) = self.translate() else { return 0 };
        let count = if errors.0.len() > 1 { format!("\n\n{} errors", errors.0.len()) } else { String::new() };
        let _ = writeln!(io::stderr(), "{errors}{count}");
        1
    }

    fn translate(&self) -> Result<(), Diagnostics> {
        let text = crate::translate(&read_sources(&self.sources)?, &self.options)?;
        let Some(output) = &self.output else {
            return match io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()) {
                Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                    Err(Diagnostic::general(format!("cannot write the output: {error}"), "").into())
                }
                _ => Ok(()),
            };
        };
        let target = fs::canonicalize(output).unwrap_or_else(|_| output.clone());
        if self.sources.iter().any(|source| fs::canonicalize(source).is_ok_and(|source| source == target)) {
            let message = format!("{} is one of the sources", output.display());
            return Err(Diagnostic::general(message, "give the output another name").into());
        }
        write_whole(&target, &text).map_err(|error| {
            Diagnostic::general(format!("cannot write {}: {error}", output.display()), "").into()
        })
    }
}

/// Reads each file as UTF-8, or else as Latin-1, in which old comments are often written.
pub fn read_sources(paths: &[PathBuf]) -> Result<Vec<Source>, Diagnostics> {
    let mut errors = Diagnostics::default();
    let mut sources = Vec::new();
    for path in paths {
        let (name, bytes) = if path.as_os_str() == "-" {
            let mut bytes = Vec::new();
            ("<stdin>".to_owned(), io::stdin().read_to_end(&mut bytes).map(|_| bytes))
        } else {
            (path.display().to_string(), fs::read(path))
        };
        match bytes {
            Ok(bytes) if bytes.contains(&0) => errors
                .push(Diagnostic::general(format!("{name} is not a text file in UTF-8"), "save it as UTF-8")),
            Ok(bytes) => {
                let text = String::from_utf8(bytes)
                    .unwrap_or_else(|error| error.as_bytes().iter().copied().map(char::from).collect());
                sources.push(Source::new(name, &text));
            }
            Err(error) => errors.push(Diagnostic::general(format!("cannot read {name}: {error}"), "")),
        }
    }
    errors.or_value(sources)
}

/// Renames a finished file into place, so that a failure leaves what was there.
fn write_whole(path: &Path, text: &str) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        // A device or a pipe cannot be replaced.
        return fs::write(path, text);
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::metadata(folder)?;
    let permissions = existing.map_or(Permissions::from_mode(0o666), |existing| existing.permissions());
    let mut file = tempfile::Builder::new().permissions(permissions).tempfile_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.persist(path)?;
    Ok(())
}
