//! `--format short`: one line for each finding, as editors and `grep` read it.

use super::diagnostic::Diagnostic;
use crate::judged::Judged;

pub(super) fn render(objects: &[Judged<'_>]) -> String {
    let line = |found: Diagnostic<'_>| {
        let Diagnostic { line, severity, finding, .. } = found;
        let (file, object, key) = (found.file(), found.object.manifest.identity.describe(), found.key_suffix());
        format!("{file}:{line}: {severity}[{}]: {object}: {}{key}\n", finding.rule, finding.message())
    };
    Diagnostic::all(objects).map(line).collect()
}
