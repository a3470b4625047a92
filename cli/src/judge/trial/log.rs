//! What a container has printed, with credentials and its pod's Secrets taken out.

use std::collections::BTreeSet;

use clusterfit_policy::text::clip;

use crate::text::denials::may_be_denial;
use crate::text::secrets::Secrets;

const LINES_SHOWN: usize = 4;
const LINE_BYTES: usize = 300;

#[derive(Clone, Default)]
pub struct Log(Vec<String>);

impl Log {
    pub fn new(text: &str, secrets: &Secrets) -> Self {
        Self(secrets.hide(text).lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect())
    }

    /// The lines that tell of something denied, and that the other log lacks.
    pub fn denials_beyond(&self, other: &Self) -> Vec<&str> {
        self.beyond(other).filter(|line| may_be_denial(line)).collect()
    }

    /// The few lines that best say why this run has failed and the other has not.
    pub fn reasons_beyond(&self, other: &Self) -> Vec<String> {
        let mut lines = self.denials_beyond(other);
        if lines.is_empty() {
            lines = self.beyond(other).collect();
        }
        lines[lines.len().saturating_sub(LINES_SHOWN)..].iter().map(|line| clip(line, LINE_BYTES)).collect()
    }

    pub fn last_lines(&self) -> Vec<String> {
        self.0[self.0.len().saturating_sub(LINES_SHOWN)..].iter().map(|line| clip(line, LINE_BYTES)).collect()
    }

    /// Lines that differ only in their times and process IDs count as one.
    fn beyond(&self, other: &Self) -> impl Iterator<Item = &str> {
        let shape = |line: &str| line.replace(|c: char| c.is_ascii_digit(), "");
        let mut seen: BTreeSet<String> = other.0.iter().map(|line| shape(line)).collect();
        self.0.iter().map(String::as_str).filter(move |line| seen.insert(shape(line)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reasons_are_the_denials_that_only_one_run_has() {
        let log = |text| Log::new(text, &Secrets::default());
        let plain = log("1 ulimit: Operation not permitted\nready");
        let restricted = log("2 ulimit: Operation not permitted\nopen /a: Permission denied\nbye");
        assert_eq!(restricted.reasons_beyond(&plain), ["open /a: Permission denied"]);
        assert_eq!(log("ready\nbye").reasons_beyond(&plain), ["bye"]);
    }
}
