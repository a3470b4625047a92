//! `--format github`: workflow commands that annotate a pull request.

use std::io::{self, Write};

use super::causes::{distinct, grouped};
use super::diagnostic::{Diagnostic, Severity};
use super::repository::Repository;
use crate::judged::Judged;

/// GitHub shows only a few annotations of each step, so findings at one line, such as a chart's value, share one.
pub(super) fn write(objects: &[Judged<'_>], out: &mut impl Write) -> io::Result<()> {
    let repository = Repository::around_working_folder();
    let keyed = Diagnostic::all(objects)
        .map(|found| ((repository.file_and_line(&found), found.severity, found.finding.rule), found));
    for (((file, line), severity, rule), findings) in grouped(keyed) {
        let level = match severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "notice",
        };
        let file = escape(&file).replace(':', "%3A").replace(',', "%2C");
        let lines = findings.iter().map(Diagnostic::cause).chain(findings.iter().flat_map(Diagnostic::help));
        writeln!(out, "::{level} file={file},line={line},title={rule}::{}", escape(&distinct(lines).join("\n")))?;
    }
    Ok(())
}

/// A line break would end the command, and let the text after it start another.
fn escape(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}
