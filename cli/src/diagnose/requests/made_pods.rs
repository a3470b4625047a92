//! Pods that a controller of the user's own creates, and that an SCC or Pod Security refuses. They are stored nowhere,
//! so only the refusal tells of them.

use anyhow::Result;
use clusterfit_policy::text::Shown;
use clusterfit_policy::{Grant, Permission, Subject};

use super::complaints::{Complaint, Source};
use super::rights::Rights;
use super::trace::Trace;
use crate::diagnose::answer::{Offer, Problem};
use crate::diagnose::survey::Survey;
use crate::model::Question;

const FOR_FIXED_IDS: &str = "nonroot-v2";
const ENFORCED_LEVEL: &str = "pod-security.kubernetes.io/enforce";

pub struct MadePod<'m> {
    rights: &'m Rights<'m>,
    complaint: &'m Complaint<'m>,
    /// Empty if it may be any.
    namespace: &'m str,
}

impl<'m> MadePod<'m> {
    /// None if the pod has come since, or is one of a workload, which has a diagnosis of its own.
    pub fn of(rights: &'m Rights<'m>, survey: &Survey, complaint: &'m Complaint<'m>) -> Result<Option<Self>> {
        let (cluster, object) = (rights.cluster, &complaint.object);
        let namespace = rights.workplace(complaint, cluster.core("Pod")?)?;
        let name = complaint.refusal.child_name.as_deref().unwrap_or_default();
        let stem = name.rsplit_once('-').map(|(stem, _)| stem);
        let is_of_a_workload = survey.families.iter().any(|family| {
            let maker = &family.maker().name;
            let is_there = namespace.is_empty() || maker.namespace.as_deref() == Some(namespace);
            is_there && family.head.name != *object && Some(&*maker.name) == stem
        });
        let exists = |group, kind, namespace, name| cluster.object(group, kind, namespace, name).map(|it| it.is_some());
        let is_moot = is_of_a_workload
            || rights.is_closed(namespace)
            || (!namespace.is_empty() && !name.is_empty() && exists("", "Pod", Some(namespace), name)?)
            || match complaint.source {
                Source::Object(it, _) => !exists(&it.group, &it.kind, object.namespace.as_deref(), &object.name)?,
                Source::Log(_) => false,
            };
        Ok((!is_moot).then_some(Self { rights, complaint, namespace }))
    }

    fn cause(&self, reason: &str) -> String {
        let verb = if matches!(self.complaint.source, Source::Log(_)) { "cannot create" } else { "does not get" };
        match &self.complaint.refusal.child_name {
            Some(name) => format!("{verb} the pod {}, because {reason}", Shown(name)),
            None => format!("{verb} a pod, because {reason}"),
        }
    }

    /// `offer` makes the cure that binds an SCC.
    pub fn under_sccs(
        &self,
        unusable: &[String],
        is_over_ids: bool,
        offer: impl Fn(&str, &[Grant]) -> Result<Offer>,
    ) -> Result<Trace> {
        let mut cures = vec![Offer::advice(
            "take the fields that the refusal names out of that pod, where its controller gets them from; \
             `clusterfit check --live` on its manifest gives every cure",
        )];
        if let Source::Log(user) = &self.complaint.source {
            for scc in unusable {
                if self.rights.allows_now(Question::use_scc(user, self.namespace, scc))? == Some(true) {
                    return Ok(Trace::Settled(format!("has been refused a pod, but may use the SCC {scc} now")));
                }
            }
            // A line of a log is too little ground for an SCC that allows root, or for one in every namespace.
            if is_over_ids
                && !self.namespace.is_empty()
                && self.rights.makes(user, self.rights.cluster.core("Pod")?, self.namespace)?
            {
                let (subject, permission) = (Subject::of(user), Permission::use_scc(self.namespace));
                let summary =
                    format!("keep the pod's IDs: bind the SCC {FOR_FIXED_IDS} to {subject}, which creates it");
                cures.insert(
                    0,
                    offer(&summary, &[Grant { subject, permission, names: [FOR_FIXED_IDS.into()].into() }])?,
                );
            }
        }
        Ok(Trace::Told(Problem::PodsRefused, self.cause("no usable SCC admits it"), cures))
    }

    pub fn under_pod_security(&self, level: &str) -> Result<Trace> {
        let namespace =
            (!self.namespace.is_empty()).then(|| self.rights.cluster.object("", "Namespace", None, self.namespace));
        let namespace = namespace.transpose()?.flatten().unwrap_or_default();
        let now = namespace["metadata"]["labels"][ENFORCED_LEVEL].as_str();
        if let Some(now) = now.filter(|now| *now != level && *now != "restricted") {
            return Ok(Trace::Settled(format!(
                "has been refused a pod, but the namespace's level is {} now",
                Shown(now)
            )));
        }
        Ok(Trace::advising(
            Problem::PodsRefused,
            self.cause(&format!("it breaks Pod Security's level {level}")),
            "set the fields that the refusal names in that pod, where its controller gets them from; \
             `clusterfit fix --live` writes them into a manifest",
        ))
    }
}
