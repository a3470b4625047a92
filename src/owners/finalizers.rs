//! `owners.finalizers`: who may remove which finalizer.

use super::freshness;
use crate::admission::Context;
use crate::cluster::{Access, Permission};
use crate::decision::{Finding, Remedy, Report};
use crate::grant::{Grant, Subject};
use crate::json::Path;
use crate::object::Object;
use crate::rule::Rule;
use crate::settings::Action;
use crate::text::{Shown, list};

pub(super) fn check(context: &Context<'_>, action: Action) -> Option<Report> {
    let request = context.request;
    let old = request.old_object.as_ref()?;
    let protected = &context.settings.owners.finalizers;
    let has = |object: &Object<'_>, name: &str| object.metadata.finalizers.iter().any(|finalizer| finalizer == name);
    let is_own = |name: &str| protected.iter().any(|entry| entry.name == name && entry.belongs_to(&request.user));
    let removed: Vec<_> = protected
        .iter()
        .filter(|entry| has(old, &entry.name) && !has(&request.object, &entry.name) && !is_own(&entry.name))
        .collect();
    if removed.is_empty() || context.is_audit() {
        return None;
    }
    let namespace = if request.kind.is_namespace() { "" } else { request.namespace.as_ref() };
    let permission = Permission::update_finalizers(&request.resource.group, &request.resource.plural, namespace);
    let access = Access::new(&request.user, permission, &request.name);
    match context.authorizer.allows(&access, freshness(context, action)) {
        Ok(true) => return None,
        Ok(false) => {}
        // No cluster enforces this for us, so a failed look-up counts on either platform.
        Err(error) => return Some(context.undecided(&error, action.on_violation())),
    }
    let findings = removed.iter().map(|entry| {
        let owners = list(entry.users.iter().chain(&entry.groups).map(|name| Shown(name)));
        let problem = format!(
            "loses {}; allowed to remove it: {owners}, or whoever has {}",
            Shown(&entry.name),
            access.permission
        );
        Finding::new(Rule::FinalizerProtected, Path::of(&["metadata", "finalizers"]), problem)
    });
    let headline = format!("{} may not remove a finalizer of {}", Subject::of(&request.user), request.describe());
    let report = Report::new(action.on_violation(), headline, findings.collect())
        .advice("wait for its controller to finish and remove it")
        .remedy(Remedy::Grant("allow removing it by hand".to_owned(), vec![Grant::answering(&access)]));
    Some(report)
}
