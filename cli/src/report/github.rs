//! `--format github`: workflow commands that annotate a pull request.

use super::diagnostic::{Diagnostic, Severity};
use super::repository::Repository;
use crate::judged::Judged;

pub(super) fn render(objects: &[Judged<'_>]) -> String {
    let repository = Repository::around_working_folder();
    let command = |found: Diagnostic<'_>| {
        let level = match found.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "notice",
        };
        let (file, line) = repository.file_and_line(&found);
        let file = escape(&file).replace(':', "%3A").replace(',', "%2C");
        format!("::{level} file={file},line={line},title={}::{}\n", found.finding.rule, escape(&found.full_text()))
    };
    Diagnostic::all(objects).map(command).collect()
}

/// A line break would end the command, and let the text after it start another.
fn escape(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}
