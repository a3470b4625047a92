//! The words for a change of a chart's values, and for what it costs.

use clusterfit_policy::text::{Shown, is_invisible, is_shell_word, list};

use crate::model::{ChartValues, Chore, Hardening, Lost, ValueChange, ValuesLoss};
use crate::read::charts::{assignment, spelled};
use crate::text::yaml::print;

pub(super) fn fix_command(format: &str, path: &str) -> String {
    format!("`clusterfit fix --format {format} {}`", shlex::try_quote(path).unwrap_or_default())
}

pub(super) fn clause(ChartValues { chart, installer, changes, .. }: &ChartValues) -> String {
    if let Some(installer) = installer {
        let keys = list(changes.iter().map(setting));
        return format!("change {keys} in the values of {installer}, as `clusterfit fix --write` does");
    }
    match Option::<Vec<_>>::from_iter(changes.iter().map(set_flag)) {
        Some(flags) if changes.iter().all(|change| change.is_switch) => {
            format!("use the chart's own OpenShift switch: {}", flags.join(" "))
        }
        Some(flags) => format!("install the chart with {}", flags.join(" ")),
        None => format!(
            "install the chart with the values for {} that {} prints with the same flags",
            list(changes.iter().map(|change| spelled(&change.key))),
            fix_command("values", chart)
        ),
    }
}

pub fn setting(ValueChange { key, value, .. }: &ValueChange) -> String {
    value.as_ref().map_or(spelled(key), |value| format!("{} to {}", spelled(key), print::flow(value)))
}

/// As it is typed into a shell. None if it cannot be shown.
pub fn set_flag(change: &ValueChange) -> Option<String> {
    let assignment = assignment(&change.key, change.value.as_ref()?);
    let text = Some(assignment.text.as_str()).filter(|text| !text.contains(is_invisible))?;
    let quoted = if is_shell_word(&text.replace('=', "")) { text.into() } else { shlex::try_quote(text).ok()? };
    Some(format!("{} {quoted}", assignment.flag))
}

/// A whole sentence.
pub(super) fn cost(loss: &ValuesLoss) -> String {
    let warning = values_warning(loss);
    match loss {
        // It starts with a key.
        ValuesLoss::PinnedIds(_) => format!("{warning}."),
        _ => {
            format!("{}{}.", warning.get(..1).unwrap_or_default().to_uppercase(), warning.get(1..).unwrap_or(&warning))
        }
    }
}

/// Reads on from "warning:".
pub fn values_warning(loss: &ValuesLoss) -> String {
    match loss {
        ValuesLoss::Container { lost, container, workloads } => {
            let verb = if workloads.len() == 1 { "loses" } else { "each lose" };
            format!("{} {verb} {}", list(workloads), in_container(lost, container))
        }
        ValuesLoss::Grant { objects, profiles } => {
            let under = format!(", and pods then run under {}", list(profiles.iter().map(|profile| Shown(profile))));
            let (objects, under) = (list(objects), if profiles.is_empty() { "" } else { &under });
            format!(
                "the chart brings its own SCC grant ({objects}){under}; installing that takes a cluster administrator"
            )
        }
        ValuesLoss::EarlierInstall(workloads) => format!(
            "these values change the IDs of {}; that is safe only for a first install, so pass \
             --live or --cluster for an upgrade",
            list(workloads)
        ),
        ValuesLoss::ImageUser(workloads) => format!(
            "these values replace the image's user in {}, which may need root; `clusterfit try` shows whether it starts",
            list(workloads)
        ),
        ValuesLoss::PinnedIds(keys) => {
            format!(
                "{} cannot be unset, so it holds an ID that fits only this namespace",
                list(keys.iter().map(spelled))
            )
        }
        ValuesLoss::SideEffect { object, fields } => {
            format!("these values also change {} of {object}; check that it still works", list(fields))
        }
        ValuesLoss::CutShort(renders) => {
            format!("the search stopped after {renders} renders, so better values may exist")
        }
    }
}

fn in_container(lost: &Lost, container: &str) -> String {
    let name = Shown(container);
    match lost {
        Lost::InitContainer(None) => format!("the init container {name}"),
        Lost::InitContainer(Some(Chore::SetsOwners)) => format!(
            "the init container {name}, which set the owner of files; the assigned fsGroup does that for most volumes"
        ),
        Lost::InitContainer(Some(Chore::RaisesMapCount)) => {
            format!("the init container {name}, which raised vm.max_map_count; OpenShift's nodes already have 262144")
        }
        Lost::Powers(powers) => format!("{} in the container {name}", list(powers.iter().map(|power| Shown(power)))),
        Lost::Hardening(kinds) => format!("{} in the container {name}", list(kinds.iter().map(hardening))),
    }
}

fn hardening(kind: &Hardening) -> &'static str {
    match kind {
        Hardening::ReadOnlyRoot => "readOnlyRootFilesystem: true",
        Hardening::NoEscalation => "allowPrivilegeEscalation: false",
        Hardening::NoCapabilities => "capabilities.drop: [ALL]",
        Hardening::NonRoot => "runAsNonRoot: true",
        Hardening::Seccomp => "its seccompProfile",
    }
}
