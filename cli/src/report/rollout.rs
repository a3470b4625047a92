//! The answer of `rollout`, for people.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use clap::builder::styling::Style;
use clusterfit_policy::model::claim::{ANY_RANGE, RANGE_MARK};
use clusterfit_policy::model::namespace::MODE_LABEL;
use clusterfit_policy::text::{Shown, is_invisible, list};

use super::steps::{Reader, clause_for};
use super::table::{Column, grid};
use super::uid::FIRST_ALLOCATED_ID;
use crate::diagnose::rollout::{Fate, Forecast, Keeping, Plan, PodIds, Rollout};

const BOLD: Style = Style::new().bold();

impl Display for Rollout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.namespaces.iter().try_for_each(|plan| writeln!(f, "{plan}"))?;
        for (label, sentences) in [("assumed", &self.assumptions), ("not checked", &self.unchecked)] {
            sentences
                .iter()
                .try_for_each(|it| writeln!(f, "{BOLD}{label}:{BOLD:#} {}", it.replace(is_invisible, " ")))?;
        }
        let safe = self.namespaces.iter().filter(|plan| plan.is_safe).count();
        writeln!(f, "Namespaces that are safe to enforce: {safe} of {} ({})", self.namespaces.len(), self.cluster)
    }
}

impl Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{BOLD}Namespace {} has the mode {}.{BOLD:#}", Shown(&self.namespace), self.mode)?;
        if !self.workloads.is_empty() {
            writeln!(f, "\n{}", table(&self.workloads))?;
        }
        for (label, sentence) in self.workloads.iter().filter_map(remark).chain(advice(&self.workloads)) {
            writeln!(f, "{BOLD}{label}:{BOLD:#} {}", sentence.replace(is_invisible, " "))?;
        }
        match (self.commands.is_empty(), self.is_safe) {
            (true, true) => writeln!(f, "Nothing is left to do.")?,
            (true, false) => writeln!(f, "It is not safe to enforce yet.")?,
            (false, true) => writeln!(f, "These commands enforce it with no workload harmed:")?,
            (false, false) => {
                writeln!(f, "It is not safe to enforce yet. These commands prepare the other workloads:")?
            }
        }
        self.commands
            .iter()
            .try_for_each(|command| writeln!(f, "{}{command}", if command.contains('\n') { "" } else { "    " }))
    }
}

fn table(workloads: &[Forecast]) -> String {
    let column =
        |title, cell: &dyn Fn(&Forecast) -> String| Column { title, cells: workloads.iter().map(cell).collect() };

    let columns = [
        column("WORKLOAD", &|it| it.object.to_string()),
        column("VOLUMES", &|it| list(&it.volumes).replace(is_invisible, " ")),
        column("UID TODAY", &|it| ids(&it.today)),
        column("IF ONLY LABELLED", &|it| match (it.verdict, &it.after) {
            (Fate::Repaired, Some(after)) => format!("repaired: {}", ids(after)),
            (_, Some(after)) if *after == it.today => "the same".to_owned(),
            (_, Some(after)) => ids(after),
            (_, None) => "refused".to_owned(),
        }),
        column("UID KEPT BY", &|it| match &it.keeping {
            Keeping::Grant { scc, pin, .. } if pin.is_empty() => Shown(scc).to_string(),
            Keeping::Grant { scc, .. } => format!("{} and a pin", Shown(scc)),
            Keeping::Nothing => "-".to_owned(),
            Keeping::CannotChange | Keeping::NoGrant { .. } => "nothing".to_owned(),
            Keeping::UnmarkedClaim { .. } => "a mark".to_owned(),
            Keeping::Exemption => "an exemption".to_owned(),
        }),
    ];
    grid(&columns, workloads.len(), &|_, _| Style::new())
}

fn ids(ids: &PodIds) -> String {
    let id =
        |id: i64| if ids.are_examples && id >= FIRST_ALLOCATED_ID { "assigned".to_owned() } else { id.to_string() };
    let users = BTreeSet::from_iter(ids.users.values()).into_iter().map(|uid| uid.map_or("the image's".to_owned(), id));
    list(users) + &ids.fs_group.map(|group| format!(" (fsGroup {})", id(group))).unwrap_or_default()
}

fn remark(Forecast { object, keeping, installer, .. }: &Forecast) -> Option<(&'static str, String)> {
    Some(match keeping {
        Keeping::CannotChange => {
            ("blocked", format!("{object} cannot be patched. Set its UID in what creates it, or wait for it to end."))
        }
        Keeping::Exemption => (
            "blocked",
            format!(
                "The cluster needs {object}, which must not wait for the policy. Label this namespace {MODE_LABEL}=exempt."
            ),
        ),
        Keeping::UnmarkedClaim { claim } => (
            "blocked",
            format!(
                "No Pod of {object} shows whose data claim {} holds. If it is this namespace's, annotate the claim with {RANGE_MARK}={ANY_RANGE}.",
                Shown(claim)
            ),
        ),
        Keeping::NoGrant { cure: Some(cure) } => (
            "blocked",
            format!("No stock SCC keeps {object} as it is. To keep it, {}.", clause_for(Reader::LoggedIn, cure)),
        ),
        Keeping::NoGrant { cure: None } => {
            ("blocked", format!("No SCC keeps {object} as it is. `clusterfit check` on its manifest tells why."))
        }
        Keeping::Grant { pin, .. } if !pin.is_empty() => {
            let source = installer.map(|tool| format!(" Put it into what {tool} installs, too.")).unwrap_or_default();
            ("note", format!("The pin restarts the pods of {object}.{source}"))
        }
        Keeping::Grant { .. } | Keeping::Nothing => return None,
    })
}

fn advice(workloads: &[Forecast]) -> impl Iterator<Item = (&'static str, String)> {
    let grantings = workloads.iter().filter_map(|it| Some((it, it.keeping.granting()?)));
    let mut sentences = BTreeSet::new();
    for (workload, granting) in grantings {
        sentences.extend(granting.warnings.iter().map(|warning| ("warning", warning.clone())));
        if workload.volumes.is_empty() && workload.after.is_some() {
            sentences.insert((
                "note",
                "A workload with no data needs no grant if its image runs under any UID. With --pull, that is checked."
                    .to_owned(),
            ));
        }
    }
    sentences.into_iter()
}
