//! `--format github`: workflow commands that annotate a pull request.

use std::io::{self, Write};

use clusterfit_policy::Rule;

use super::diagnostic::Diagnostic;
use super::hosted::HostedNames;
use crate::model::{Judged, Severity};
use crate::text::Failure;
use crate::text::grouping::{distinct, grouped};

/// GitHub shows only a few annotations of each step, so findings at one line, such as a chart's value, share one.
pub(super) fn write(objects: &[Judged<'_>], failures: &[Failure], out: &mut impl Write) -> io::Result<()> {
    let names = HostedNames::around_working_folder();
    for failure in failures {
        annotate((names.of_failure(failure), Severity::Error, Rule::NotJudged), &failure.message, out)?;
    }
    let keyed = Diagnostic::all(objects)
        .map(|found| ((names.file_and_line(&found), found.severity, found.finding.rule), found));
    for (key, findings) in grouped(keyed) {
        let lines = findings.iter().map(Diagnostic::cause).chain(findings.iter().flat_map(Diagnostic::help));
        annotate(key, &distinct(lines).join("\n"), out)?;
    }
    Ok(())
}

fn annotate(key: ((String, usize), Severity, Rule), text: &str, out: &mut impl Write) -> io::Result<()> {
    let ((file, line), severity, rule) = key;
    let level = match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    let file = escape(&file).replace(':', "%3A").replace(',', "%2C");
    writeln!(out, "::{level} file={file},line={line},title={rule}::{}", escape(text))
}

/// A line break would end the command, and let the text after it start another.
fn escape(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}
