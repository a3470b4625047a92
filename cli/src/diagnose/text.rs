//! The answer for people.

use std::fmt::{self, Display};

use clap::builder::styling::{AnsiColor, Style};
use clusterfit_policy::text::{Shown, is_invisible};

use super::answer::{Answer, Cure, Diagnosis, Problem};

const BOLD: Style = Style::new().bold();
const OURS: Style = AnsiColor::Red.on_default().bold();
const OTHER: Style = AnsiColor::Yellow.on_default().bold();

fn plain(text: &str) -> String {
    text.replace(is_invisible, " ")
}

/// With colour codes, for the output stream to keep or strip.
impl Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.stuck.iter().try_for_each(|diagnosis| writeln!(f, "{diagnosis}"))?;
        for (label, sentences) in
            [("note", &self.notes), ("assumed", &self.assumptions), ("not checked", &self.unchecked)]
        {
            sentences.iter().try_for_each(|sentence| writeln!(f, "{BOLD}{label}:{BOLD:#} {}", plain(sentence)))?;
        }
        let found = match self.stuck.len() {
            0 if self.unchecked.is_empty() => "Nothing is stuck".to_owned(),
            0 => "No answer, since not everything could be checked".to_owned(),
            1 => "1 problem".to_owned(),
            count => format!("{count} problems"),
        };
        writeln!(f, "{found}: {} ({})", self.scope, self.cluster)
    }
}

impl Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let style = if self.problem == Problem::Other { OTHER } else { OURS };
        let place = self.object.namespace.as_deref().map(|name| format!(" in {}", Shown(name))).unwrap_or_default();
        writeln!(f, "{style}stuck{place}:{style:#} {BOLD}{}{BOLD:#}", plain(&self.cause))?;
        self.evidence.iter().try_for_each(|line| writeln!(f, "  evidence: {line}"))?;
        self.notes.iter().try_for_each(|note| writeln!(f, "  note: {}", plain(note)))?;
        for (position, Cure { summary, commands, needs_admin }) in self.cures.iter().enumerate() {
            let (label, by) =
                (if position == 0 { "cure" } else { "or" }, if *needs_admin { " (needs a cluster admin)" } else { "" });
            writeln!(f, "  {BOLD}{label}:{BOLD:#} {}{by}", plain(summary))?;
            for command in commands {
                // A here-document cannot be indented.
                writeln!(f, "{}{command}", if command.contains('\n') { "" } else { "    " })?;
            }
        }
        Ok(())
    }
}
