//! The reports on a Namespace's range.

use super::occasion::Occasion;
use super::violations::names;
use crate::cure::{Cure, Purpose};
use crate::decision::{Finding, Outcome, Report};
use crate::json::Path;
use crate::model::access::Permission;
use crate::model::grant::Grant;
use crate::model::namespace::MODE_LABEL;
use crate::model::ranges::RangeKey;
use crate::model::rule::Rule;
use crate::text::{Shown, shown_or_unset};
use crate::verdict::namespaces::{RangeChange, RangeMatter};

pub(super) fn report(occasion: Occasion<'_>, outcome: Outcome, matter: RangeMatter) -> Report {
    let about_uids = |problem: String| vec![Finding::new(Rule::NamespaceRange, RangeKey::Uids.path(), problem)];
    let problem = match matter {
        RangeMatter::ForbiddenChange { changes, grant } => return forbidden_change(occasion, outcome, changes, grant),
        RangeMatter::PoolIsFull(pool) => {
            let problem =
                format!("cannot be set: the pool is full, all {} blocks of {} are in use", pool.blocks(), pool.span());
            let report = occasion.report(outcome, "cannot get a range", about_uids(problem));
            return report.advice("widen namespaces.pool").advice("delete namespaces that are not needed");
        }
        RangeMatter::ChoiceReplaced => {
            let problem = format!("is replaced, since choosing a range needs {}", Permission::allocate_ranges());
            return occasion.report(outcome, "gets a range from the pool", about_uids(problem));
        }
        RangeMatter::ModeKept => {
            let path = Path::of(&["metadata", "labels", MODE_LABEL]);
            let finding = Finding::new(Rule::NamespaceRange, path, "is put back; to stop enforcing, set it to warn");
            return occasion.report(outcome, "stays enforced", vec![finding]);
        }
        RangeMatter::Unset => "is unset; the namespace gets a range at its next update".to_owned(),
        RangeMatter::Malformed(text) => format!("is {}; allowed: start/size or start-end", Shown(&text)),
        RangeMatter::Overlaps { range, namespaces } => {
            format!("is {}, which overlaps the range of: {}", Shown(&range), names(&namespaces))
        }
    };
    occasion.report(outcome, "has no range of its own", about_uids(problem))
}

fn forbidden_change(occasion: Occasion<'_>, outcome: Outcome, changes: Vec<RangeChange>, grant: Grant) -> Report {
    let finding = |RangeChange { key, new, old }| {
        let [new, old] = [new, old].map(|value| shown_or_unset(value.as_deref()));
        Finding::new(
            Rule::NamespaceRange,
            key.path(),
            format!("is {new} and was {old}; that needs {}", grant.permission),
        )
    };
    let request = occasion.request;
    let headline = format!("{} may not set the range of {}", Shown(&request.user.name), request.describe());
    Report::new(outcome, headline, changes.into_iter().map(finding).collect())
        .advice("leave these annotations as they were")
        .cure(Cure::Permit(Purpose::ChoosingRange, vec![grant]))
}
