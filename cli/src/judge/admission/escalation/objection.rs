//! Why a sender may not apply an object, and how that is worded.

use clusterfit_policy::json::Path;
use clusterfit_policy::text::Shown;
use clusterfit_policy::{Finding, Outcome, Rule, Subject, User};

use super::permission::MAX_PERMISSIONS;
use crate::cluster::ClusterObject;
use crate::model::Report;

pub(super) enum Objection {
    /// Where it grants these permissions, which the sender lacks.
    NotHeld(Path, Vec<String>),
    Aggregates,
    /// The permission that it takes to send the object at all.
    MayNotWrite(String),
    RoleRefused(String),
    RoleUnknown(String),
    /// The cluster is seen not to have it.
    RoleMissing(String),
    TooLarge,
    LookupFailed(String),
}

/// Why an objection is only a warning.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Doubt {
    /// We have not seen what the sender holds.
    SenderUnknown,
    /// It is the RBAC of the sending service account itself, which someone else normally installs.
    SendersOwn,
}

impl Objection {
    pub fn report(self, object: &ClusterObject<'_>, sender: &User, doubt: Option<Doubt>) -> Report {
        let what = object.manifest.identity.describe();
        let finding = self.finding(&Subject::of(sender), doubt);
        let (outcome, verdict) = match (&self, doubt) {
            (Self::LookupFailed(_), _) => {
                return Report::new(Outcome::Refused, format!("{what} could not be judged"), vec![finding])
                    .advice("try again");
            }
            (_, Some(Doubt::SendersOwn)) => {
                (Outcome::Warned, "is the sender's own RBAC, and is taken to be applied by someone else")
            }
            (Self::RoleUnknown(_), _) | (_, Some(Doubt::SenderUnknown)) => (Outcome::Warned, "may be refused"),
            (_, None) => (Outcome::Refused, "is refused, and so grants nothing"),
        };
        let other_way = match (&self, doubt) {
            (_, Some(Doubt::SenderUnknown)) => {
                Some("pass the sender's roles and bindings with --cluster, or use --live")
            }
            (Self::NotHeld(..) | Self::MayNotWrite(_), None) => {
                Some("have a cluster admin give the sender those permissions")
            }
            (Self::RoleUnknown(_), _) => Some("pass that role with --cluster, so that its rules are known"),
            (Self::RoleMissing(_), _) => Some("create that role first"),
            (Self::TooLarge, _) => Some("split the role"),
            _ => None,
        };
        let report = Report::new(outcome, format!("{what} {verdict}"), vec![finding]);
        other_way.into_iter().fold(report.advice("have a cluster admin apply this object"), Report::advice)
    }

    fn finding(&self, sender: &Subject, doubt: Option<Doubt>) -> Finding {
        let lacks = if doubt == Some(Doubt::SenderUnknown) { "is not known to hold" } else { "does not hold" };
        let (whole, role) = (Path::default(), Path::of(&["roleRef"]));
        let (path, problem) = match self {
            Self::NotHeld(path, missing) => {
                (path.clone(), format!("grants what {sender} {lacks}: {}", missing.join(", ")))
            }
            Self::MayNotWrite(needed) => (whole, format!("{sender} {lacks} {needed}")),
            Self::Aggregates => (Path::of(&["aggregationRule"]), "may be set only by a cluster admin".into()),
            Self::RoleRefused(name) => {
                (role, format!("names the role {}, which the sender cannot create", Shown(name)))
            }
            Self::RoleUnknown(name) => {
                (role, format!("names {}, which is not in the files; {sender} must hold all its rules", Shown(name)))
            }
            Self::RoleMissing(name) => (
                role,
                format!(
                    "names {}, which does not exist; to bind it all the same, {sender} needs the verb bind",
                    Shown(name)
                ),
            ),
            Self::TooLarge => (whole, format!("the role stands for too many permissions; allowed: {MAX_PERMISSIONS}")),
            Self::LookupFailed(cause) => (whole, format!("asking what {sender} holds failed: {cause}")),
        };
        let rule = match self {
            Self::TooLarge => Rule::LimitExceeded,
            Self::LookupFailed(_) => Rule::LookupFailed,
            _ => Rule::RbacEscalation,
        };
        Finding::new(rule, path, problem)
    }
}
