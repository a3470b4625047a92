//! The flags that decide which findings fail the command.

use clap::Args;
use clusterfit::judged::Judged;
use clusterfit::report::{Diagnostic, Severity};
use clusterfit::terminal::say;

use crate::commands::exit::Exit;

#[derive(Args)]
pub struct Gate {
    /// Let warnings fail too; for fix and grant, exit 1 if anything is left
    #[arg(long)]
    strict: bool,
}

impl Gate {
    pub fn failing(&self) -> Severity {
        if self.strict { Severity::Warning } else { Severity::Error }
    }

    /// Helm stops at a post-renderer that fails, so what is left fails the command only under `--strict`.
    pub fn report_leftovers(&self, objects: &mut [Judged<'_>], label: &str) -> Exit {
        let left = Diagnostic::all(objects).filter(|found| found.severity >= self.failing());
        let count = left.inspect(|found| say(format_args!("{label}: {}", found.brief()))).count();
        Exit::failed_if(count > 0 && self.strict)
    }
}
