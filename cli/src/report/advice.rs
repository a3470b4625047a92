//! The words for what can be done where a rendered value comes from.

use clusterfit_policy::json::{Change, Edit};
use clusterfit_policy::text::list;

use super::values::fix_command;
use crate::model::{Advice, BeyondValues, Dependency, Trace};
use crate::text::tree::last_name;

const PIN: &str = "With --live or --cluster, the values can hold an ID from the namespace's range";

/// Whole sentences.
pub fn advice(trace: &Trace) -> Option<String> {
    let subchart = trace.in_dependency.as_ref().map(|(dependency, place)| match dependency {
        Dependency::Subchart => format!("It comes from this subchart, at {place}."),
        Dependency::Chart => format!("It comes from the chart, at {place}."),
    });
    subchart.into_iter().chain(trace.advice.as_ref().map(sentences)).reduce(|first, rest| format!("{first} {rest}"))
}

fn sentences(advice: &Advice) -> String {
    match advice {
        Advice::Assigned => {
            "This value is given with --set, which overrides every values file, so change it there.".into()
        }
        Advice::OnlyIfStrict(chart) => {
            format!("With --strict, {} looks for values that remove this too.", fix_command("values", chart))
        }
        Advice::Literal { condition: None } => "This value is written into the template.".into(),
        Advice::Literal { condition: Some(key) } => {
            format!("This is written into the template, under a condition on {key}.")
        }
        Advice::BeyondValues { cause, added, is_hook } => format!(
            "{}. Edit the template, as `clusterfit fix --format patch` can, or install the chart with `clusterfit fix -` as Helm's post-renderer{}.{}",
            beyond_values(*cause, added),
            // Without them, it would drop the UID that this repair keeps.
            if added.is_empty() { "" } else { ", with the same --repairs and image flags" },
            if *is_hook { " Only Helm 4 shows it a hook such as this." } else { "" }
        ),
        Advice::Patch(overlay) => {
            format!(
                "Edit it here, as `clusterfit fix --write` does, or run {} for patches that repair the overlay.",
                fix_command("kustomize", overlay)
            )
        }
    }
}

fn beyond_values(cause: BeyondValues, added: &[Edit]) -> String {
    let field = |edit: &Edit| match &edit.change {
        Change::Set(value) => Some(format!("{}: {value}", last_name(&edit.path))),
        Change::Remove => None,
    };
    match cause {
        BeyondValues::Literal => "This value is written into the template".into(),
        BeyondValues::NoKey => "No values key sets this".into(),
        BeyondValues::NoKeyToAdd => format!("No values were found that set {}", list(added.iter().filter_map(field))),
        BeyondValues::Schema => format!("The chart's values.schema.json does not let this key be unset. {PIN}"),
        BeyondValues::Default => format!("Without this key, the template uses a default of its own. {PIN}"),
        BeyondValues::Harm => "No change of this key repairs it without harm".into(),
    }
}
