//! The reports on owner references and finalizers.

use super::cures::COST_OF_UNBLOCKING;
use super::occasion::Occasion;
use super::violations::names;
use crate::cure::{Cure, Purpose};
use crate::decision::{Finding, Outcome, Report};
use crate::json::{Edit, Path, Value};
use crate::model::access::Permission;
use crate::model::grant::{Grant, Subject};
use crate::model::rule::Rule;
use crate::text::Shown;
use crate::verdict::owners::{Holder, OwnerMatter, Reference, RefusedReferences};

pub(super) fn report(occasion: Occasion<'_>, outcome: Outcome, matter: OwnerMatter) -> Report {
    match matter {
        OwnerMatter::Refused(references) => refused(occasion, outcome, *references),
        OwnerMatter::Unblocked(references) => {
            with_findings(occasion, outcome, "was repaired: blockOwnerDeletion is now off", &references)
                .note(format!("The only effect is that {COST_OF_UNBLOCKING}."))
                .cure(Cure::Permit(Purpose::Sending, references.grants))
        }
        OwnerMatter::NamespacedOwners(owners) => {
            let finding = |Reference { path, kind, name, .. }| {
                let (kind, name) = (Shown(&kind), Shown(&name));
                Finding::new(
                    Rule::OwnerScope,
                    path,
                    format!("names {kind} {name}, which is namespaced, but this object is cluster-scoped"),
                )
            };
            occasion
                .report(outcome, "will never be garbage collected", owners.into_iter().map(finding).collect())
                .advice("use a cluster-scoped owner, or clean up with a label and a finalizer")
        }
        OwnerMatter::ProtectedFinalizers { removed, grant } => protected_finalizers(occasion, outcome, &removed, grant),
    }
}

fn with_findings(occasion: Occasion<'_>, outcome: Outcome, predicate: &str, refused: &RefusedReferences) -> Report {
    let sender = &refused.sender;
    let delete = refused.missing_delete.iter().map(|(path, permission)| {
        Finding::new(Rule::OwnerDelete, path.clone(), format!("changed, but {sender} lacks {permission}"))
    });
    let references = refused.references.items.iter().map(|(owner, needs)| finding(owner, needs.as_ref(), sender));
    Report {
        unlisted: refused.references.unlisted,
        ..occasion.report(outcome, predicate, delete.chain(references).collect())
    }
}

fn finding(owner: &Reference, needs: Option<&Permission>, sender: &Subject) -> Finding {
    let (kind, name, path) = (Shown(&owner.kind), Shown(&owner.name), owner.path.clone());
    match needs {
        Some(permission) => {
            let problem = format!("is true for {kind} {name}, but {sender} lacks {permission}");
            Finding {
                found: Some(Value::Bool(true)),
                ..Finding::new(Rule::OwnerFinalizers, path.key("blockOwnerDeletion"), problem)
            }
        }
        None => {
            let problem = format!("names {kind} {name}, but no kind {kind} is known in {}", Shown(&owner.api_version));
            Finding::new(Rule::OwnerUnknownKind, path, problem)
        }
    }
}

fn refused(occasion: Occasion<'_>, outcome: Outcome, refused: RefusedReferences) -> Report {
    let predicate = match (refused.holder, &outcome) {
        (Holder::ClaimTemplate, _) => "would get no volume claims",
        (Holder::Object, Outcome::Warned) => "is refused where owner permissions are enforced",
        (Holder::Object, _) => "is refused over its owner references",
    };
    let mut report = with_findings(occasion, outcome, predicate, &refused);
    for (api_version, kind) in &refused.suggestions {
        report = report.note(format!("Did you mean kind {} in {}?", Shown(kind), Shown(api_version)));
    }
    if refused.has_unknown_kinds {
        report = report.advice(
            "correct the reference, or install the owner's CRD and wait 30 seconds, or list the kind in owners.kinds",
        );
    } else if refused.missing_delete.is_none() {
        let edits = report.findings.iter().map(|finding| Edit::set(finding.path.clone(), Value::Bool(false)));
        report.cures.push(Cure::Unblock(edits.collect()));
    }
    if refused.grants.is_empty() { report } else { report.cure(Cure::Permit(Purpose::Sending, refused.grants)) }
}

fn protected_finalizers(
    occasion: Occasion<'_>,
    outcome: Outcome,
    removed: &[(String, Vec<String>)],
    grant: Grant,
) -> Report {
    let finding = |(name, owners): &(String, Vec<String>)| {
        let problem = format!(
            "loses {}; allowed to remove it: {}, or whoever has {}",
            Shown(name),
            names(owners),
            grant.permission
        );
        Finding::new(Rule::FinalizerProtected, Path::of(&["metadata", "finalizers"]), problem)
    };
    let headline = format!("{} may not remove a finalizer of {}", grant.subject, occasion.request.describe());
    Report::new(outcome, headline, removed.iter().map(finding).collect())
        .advice("wait for its controller to finish and remove it")
        .cure(Cure::Permit(Purpose::RemovingFinalizer, vec![grant]))
}
