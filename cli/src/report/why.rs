//! The answer of `why`, for people and as JSON.

use std::fmt::{self, Display};

use clap::builder::styling::{AnsiColor, Style};
use clusterfit_policy::message::DATA_LOSS;
use clusterfit_policy::text::{Shown, is_invisible};
use serde::{Serialize, Serializer};

use super::json_cure::Substance;
use super::steps::{Reader, clause_for, cost};
use crate::diagnose::{Answer, Delivery, Diagnosis, Offer, Problem};
use crate::model::Loss;

const BOLD: Style = Style::new().bold();
const OURS: Style = AnsiColor::Red.on_default().bold();
const OTHER: Style = AnsiColor::Yellow.on_default().bold();

fn plain(text: &str) -> String {
    text.replace(is_invisible, " ")
}

/// What to do, with what it costs.
fn summary(Offer { cure, warnings, delivery, .. }: &Offer) -> String {
    let warnings = String::from_iter(warnings.iter().map(|warning| format!(" ({})", warning.trim_end_matches('.'))));
    let of_data = cure.losses.contains(&Loss::Admission(clusterfit_policy::Loss::ExistingData));
    let is_said = cure.of_admission().is_some();
    let data = if of_data && !is_said { format!("; do this {DATA_LOSS}") } else { String::new() };
    let way = match delivery {
        Delivery::Direct => String::new(),
        Delivery::NewJob => "; the Job is deleted for that, and starts again".into(),
        Delivery::NewStatefulSet => {
            "; the StatefulSet is deleted for that and created again, while its pods and claims stay".into()
        }
        Delivery::NewPod => "; make the change where the Pod comes from, and create it again".into(),
        Delivery::Operator(owner) => format!("; make the change through {owner}, whose operator would undo a patch"),
    };
    // The warnings have what a grant costs.
    let costs = cure.losses.iter().filter(|loss| !matches!(loss, Loss::Admission(_))).filter_map(cost);
    let costs = String::from_iter(costs.map(|cost| format!(". {}", cost.trim_end_matches('.'))));
    format!("{}{warnings}{data}{way}{costs}", clause_for(Reader::LoggedIn, cure))
}

impl Serialize for Offer {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Json<'o> {
            summary: String,
            commands: &'o [String],
            needs_admin: bool,
            #[serde(flatten)]
            substance: Substance,
        }
        let (summary, substance) = (summary(self), Substance::of(&self.cure));
        Json { summary, commands: &self.commands, needs_admin: self.needs_admin, substance }.serialize(serializer)
    }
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
        for (position, offer @ Offer { commands, needs_admin, .. }) in self.cures.iter().enumerate() {
            let (label, by) =
                (if position == 0 { "cure" } else { "or" }, if *needs_admin { " (needs a cluster admin)" } else { "" });
            writeln!(f, "  {BOLD}{label}:{BOLD:#} {}{by}", plain(&summary(offer)))?;
            for command in commands {
                // A here-document cannot be indented.
                writeln!(f, "{}{command}", if command.contains('\n') { "" } else { "    " })?;
            }
        }
        Ok(())
    }
}
