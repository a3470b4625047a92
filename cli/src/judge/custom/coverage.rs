//! The security settings of a known kind that its pods do not get, or that its recipes know nothing of.

use std::collections::HashSet;

use clusterfit_policy::json::Path;
use clusterfit_policy::{Finding, Outcome, Rule};

use super::field::Field;
use super::operators::Kind;
use super::recipe::IgnoredUid;
use super::shape::{children, has_settings, is_context};
use crate::model::{Identity, Report};

/// The security contexts that no recipe reads, such as those of a later version of the operator.
pub(super) fn unread_contexts(kind: &Kind, spec: &Field<'_>) -> Vec<Path> {
    let read = HashSet::from_iter(kind.recipes.iter().flat_map(|recipe| recipe.paths_read(spec)));
    let mut unread = Vec::new();
    search(spec, &read, &mut unread);
    unread
}

fn search(field: &Field<'_>, read: &HashSet<Path>, unread: &mut Vec<Path>) {
    if read.contains(&field.path) {
        return;
    }
    for (key, child) in children(field) {
        if !is_context(key, &child) {
            search(&child, read, unread);
        } else if has_settings(child.value) && !read.contains(&child.path) {
            unread.push(child.path);
        }
    }
}

/// Warns of a UID that someone has chosen, and that the operator leaves out on OpenShift.
pub(super) fn ignored_uids(kind: &Kind, identity: &Identity, spec: &Field<'_>) -> Option<Report> {
    let finding = |ignored: &IgnoredUid| {
        let field = spec.at(ignored.at);
        let uid = field.value.as_i64().filter(|uid| Some(*uid) != ignored.default)?;
        let problem = format!("is {uid}, but on OpenShift the operator leaves it out of its pods");
        Some(Finding::new(Rule::RunAsUser, field.path, problem))
    };
    let findings = Vec::from_iter(kind.ignored_uids.iter().filter_map(finding));
    let headline = format!("{} runs under the UID that its SCC gives it", identity.describe());
    let advice = "remove that field, and make sure that the image works under any UID";
    (!findings.is_empty()).then(|| Report::new(Outcome::Warned, headline, findings).advice(advice))
}
