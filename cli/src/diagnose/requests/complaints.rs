//! The refusals in events, statuses and logs, each with the object that it is about.

use std::collections::BTreeSet;

use clusterfit_policy::User;
use clusterfit_policy::model::kinds::split_api_version;
use clusterfit_policy::text::Shown;

use crate::cluster::live::Cluster;
use crate::diagnose::answer::{Answer, ObjectName, evidence};
use crate::diagnose::logs::Logs;
use crate::diagnose::refusal::{Ground, Refusal, excerpt};
use crate::diagnose::survey::{Medium, Survey, Warning};
use crate::tools::api_server::Resource;

pub struct Complaint<'s> {
    pub(super) object: ObjectName,
    pub(super) refusal: &'s Refusal,
    pub(super) text: &'s str,
    pub(super) evidence: String,
    pub(super) source: Source<'s>,
}

pub(super) enum Source<'s> {
    /// A controller, perhaps of this name, has reported on an object of this resource, which is then the owner.
    Object(&'s Resource, &'s str),
    /// The log of a pod that runs as this service account.
    Log(User),
}

impl Complaint<'_> {
    /// That of its object, or empty.
    pub(super) fn namespace(&self) -> &str {
        self.object.namespace.as_deref().unwrap_or_default()
    }

    /// Whether it is reported on this object, or the refused request was for it.
    pub fn concerns(&self, object: &ObjectName) -> bool {
        let Refusal { child, child_name, .. } = self.refusal;
        self.object == *object
            || (child.as_ref() == Some(&object.resource) && child_name.as_ref() == Some(&object.name))
    }

    pub fn is_among(&self, objects: &BTreeSet<ObjectName>) -> bool {
        objects.contains(&self.object)
    }

    /// Those whose RBAC may tell of it.
    pub fn namespaces(&self) -> impl Iterator<Item = String> {
        let named = match &self.refusal.ground {
            Ground::Rbac { needs, .. } => needs.first().map(|need| &need.namespace),
            Ground::Owner(_) => None,
            _ => self.refusal.namespace.as_ref(),
        };
        self.object.namespace.iter().chain(named).filter(|name| !name.is_empty()).cloned()
    }
}

pub fn gather<'s>(cluster: &'s Cluster, survey: &'s Survey, logs: &'s Logs, answer: &mut Answer) -> Vec<Complaint<'s>> {
    let mut complaints = Vec::new();
    for Warning { about, medium, reporter, refusal, message } in &survey.warnings {
        let group = split_api_version(about.api_version.as_deref().unwrap_or_default()).0;
        let found = cluster.kinds.find(group, about.kind.as_deref().unwrap_or_default());
        let what = if matches!(refusal.ground, Ground::Owner(_)) { "An owner-reference error" } else { "A refusal" };
        let unchecked = found.as_ref().err().map(|failure| format!("{what} was not followed up: {failure}"));
        answer.unchecked.extend(unchecked.filter(|sentence| !answer.unchecked.contains(sentence)));
        let Ok(Some(resource)) = found else { continue };
        let object =
            ObjectName::new(resource, about.namespace.clone().filter(|_| resource.namespaced), about.name.clone());
        let place = match medium {
            Medium::Event => format!("an event on {object}"),
            Medium::Status => format!("the status of {object}"),
        };
        let (evidence, source) = (evidence(place, &excerpt(message)), Source::Object(resource, reporter));
        complaints.push(Complaint { object, refusal, text: message, evidence, source });
    }
    for (position, family) in survey.families.iter().enumerate() {
        let object = &family.head.name;
        let account = User::service_account(object.namespace.as_deref().unwrap_or_default(), &family.head.account);
        for log in logs.get(&position).into_iter().flatten() {
            let place = format!("the log of pod {}, container {}", Shown(&log.pod), Shown(&log.container));
            complaints.extend(log.refusals.iter().map(|(refusal, text)| Complaint {
                object: object.clone(),
                refusal,
                text,
                evidence: evidence(&place, &excerpt(text)),
                source: Source::Log(account.clone().authenticated()),
            }));
        }
    }
    complaints
}
