//! Why a profile won, and how it does not suit the pod's images.

use super::cures::no_repair;
use super::occasion::Occasion;
use crate::cure::Cure;
use crate::decision::{Finding, Outcome, Report};
use crate::model::pod::REQUIRED_SCC_ANNOTATION;
use crate::model::rule::Rule;
use crate::text::Shown;
use crate::verdict::pods::{ImageFault, ImageFinding, ImageTrouble, Permit, Rank, Reason};

pub(super) fn reason(reason: &Reason) -> String {
    let Reason::Won(rank, permit) = reason else {
        return "it is the first usable profile that suits the images".to_owned();
    };
    let rank = match rank {
        Rank::Pinned => format!("{REQUIRED_SCC_ANNOTATION} names it"),
        Rank::Priority(priority) => {
            format!("it fits, and its priority of {priority} puts it before the other usable profiles")
        }
        Rank::FirstListed => "it is the first usable profile that fits".to_owned(),
        Rank::MostRestrictive => "it is the most restrictive usable profile that fits".to_owned(),
    };
    match permit {
        Permit::ServiceAccount(name) => format!("{rank}; service account {} may use it", Shown(name)),
        Permit::Requester => rank + "; the requester may use it",
        Permit::Everyone => rank + "; everyone may use it",
        Permit::AlreadyAdmitted => rank + "; the pod was admitted under it",
    }
}

pub(super) fn why_it_won(trouble: &ImageTrouble) -> String {
    format!("Profile {} wins: {}.", Shown(&trouble.profile), reason(&trouble.reason))
}

pub(super) fn findings(trouble: &ImageTrouble) -> Vec<Finding> {
    let profile = Shown(&trouble.profile);
    let refused =
        |why: &str| format!("{why}; under profile {profile} runAsNonRoot is true, so the kubelet will not start it");
    let finding = |ImageFinding { path, image, fault }: &ImageFinding| {
        let clause = match fault {
            ImageFault::Root => refused("which runs as root"),
            ImageFault::NamedUser(name) => {
                refused(&format!("whose user {} is a name that cannot be verified", Shown(name)))
            }
            ImageFault::WrittenRoot => refused("with runAsUser 0"),
            ImageFault::UnknownUser => {
                format!(
                    "whose user is unknown; {profile} assigns no UID, so it starts only if that is a number other than 0"
                )
            }
            ImageFault::UidReplaced { uid, assigned } => {
                let assigned = assigned.map_or("a UID from the namespace's range".to_owned(), |id| id.to_string());
                format!("whose UID is {uid}, but profile {profile} runs it as {assigned}")
            }
        };
        let rule =
            if matches!(fault, ImageFault::UidReplaced { .. }) { Rule::ImageUidReplaced } else { Rule::WontStart };
        Finding {
            found: Some(image.as_str().into()),
            ..Finding::new(rule, path.clone(), format!("is {}, {clause}", Shown(image)))
        }
    };
    trouble.containers.items.iter().map(finding).collect()
}

pub(super) fn report(occasion: Occasion<'_>, outcome: Outcome, trouble: &ImageTrouble) -> Report {
    const WRITE_A_UID: &str = "give the container a numeric UID other than 0, as runAsUser or as the image's USER";
    let findings = findings(trouble);
    let (mut report, further): (_, &[&str]) = match trouble.containers.items.first().map(|first| &first.fault) {
        Some(ImageFault::UidReplaced { .. }) => {
            (occasion.report(outcome, "may not be able to use its image's files", findings), &[])
        }
        Some(ImageFault::UnknownUser) => (
            occasion.report(outcome, "may not start", findings),
            &[WRITE_A_UID, "state the image's user in pods.images.users"],
        ),
        _ => (occasion.pod_violation(outcome, Some(&trouble.profile), findings), &[WRITE_A_UID]),
    };
    report.unlisted = trouble.containers.unlisted;
    report.notes.push(why_it_won(trouble));
    report.notes.extend(no_repair(trouble.obstacle.as_slice()));
    if let Some((better, edit)) = trouble.better.clone() {
        report = report.cure(Cure::Pin(better, edit));
    } else if trouble.is_pinned {
        report = report.advice(format!("remove {REQUIRED_SCC_ANNOTATION}, so that a profile may assign a UID"));
    }
    further.iter().fold(report, |report, advice| report.advice(*advice))
}
