//! `--format short`: one line for each finding, as editors and `grep` read it.

use std::io::{self, Write};

use super::diagnostic::Diagnostic;
use crate::model::Judged;

pub(super) fn write(objects: &[Judged<'_>], out: &mut impl Write) -> io::Result<()> {
    Diagnostic::all(objects).try_for_each(|found| {
        let Diagnostic { line, severity, finding, .. } = found;
        let (file, object, key) = (found.file(), found.object.describe(), found.key_suffix());
        writeln!(out, "{file}:{line}: {severity}[{}]: {object}: {}{key}", finding.rule, finding.message())
    })
}
