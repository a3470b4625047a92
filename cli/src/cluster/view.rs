//! The cluster as the engine sees it: the objects from files, and a live cluster's answers where there is one.

use std::collections::BTreeSet;
use std::ops::Deref;

use clusterfit_policy::model::kinds::split_api_version;
use clusterfit_policy::{
    Access, Cause, Cluster, Crd, Freshness, Hazard, ImageUser, Lookup, LookupError, Namespace, Path, Permission, Scc,
    Source, User,
};
use serde_json::Value;

use super::from_files::OfflineCluster;
use super::rbac::Rbac;
use crate::model::{Authority, Question, Stage};

const SUGGESTED_CRDS: usize = 100;

pub struct PredictedCluster<'a> {
    pub(super) offline: OfflineCluster,
    pub(super) live: Option<&'a dyn Authority>,
}

impl Deref for PredictedCluster<'_> {
    type Target = OfflineCluster;

    fn deref(&self) -> &OfflineCluster {
        &self.offline
    }
}

impl PredictedCluster<'_> {
    /// The cluster that the object with this JSON finds at its stage. Each hazard has the path of its pod's spec.
    pub fn at<'v>(&'v self, stage: Stage, object: &'v str, hazards: &'v [(Path, Hazard)]) -> impl Cluster {
        View { cluster: self, stage, object, hazards }
    }

    /// Whether the user has the permission for the object of this name, or for every object if that is empty.
    pub fn has(&self, user: &User, permission: &Permission, name: &str, stage: Stage) -> Result<bool, String> {
        let question = Question {
            user,
            verb: permission.verb.as_str(),
            group: &permission.group,
            resource: &permission.rule_resource(),
            namespace: permission.namespace.as_deref().unwrap_or_default(),
            name,
        };
        self.allows(&self.rbac, question, stage)
    }

    /// Asks `rbac`, and then the live cluster. The error says why that gave no answer.
    pub fn allows(&self, rbac: &Rbac, question: Question<'_>, stage: Stage) -> Result<bool, String> {
        match &self.live {
            _ if rbac.allows(question, stage) => Ok(true),
            // The input takes this away, which the live cluster does not know yet.
            Some(_) if rbac.allows(question, Stage::Existing) => Ok(false),
            // A question that the person logged in may not ask grants nothing.
            Some(live) => match live.allows(question) {
                Ok(answer) => Ok(answer == Some(true)),
                Err(error) => Err(format!("{error:#}").replace(char::is_control, " ")),
            },
            None => Ok(false),
        }
    }
}

struct View<'c> {
    cluster: &'c PredictedCluster<'c>,
    stage: Stage,
    object: &'c str,
    hazards: &'c [(Path, Hazard)],
}

/// The API groups of the owners that a value names, at any depth.
pub fn owner_groups(value: &Value) -> BTreeSet<&str> {
    let mut groups = BTreeSet::new();
    collect_owner_groups(value, &mut groups);
    groups
}

fn collect_owner_groups<'v>(value: &'v Value, groups: &mut BTreeSet<&'v str>) {
    let owners = value["ownerReferences"].as_array().into_iter().flatten();
    groups.extend(owners.filter_map(|owner| Some(split_api_version(owner["apiVersion"].as_str()?).0)));
    let members = value.as_object().into_iter().flat_map(|members| members.values());
    members.chain(value.as_array().into_iter().flatten()).for_each(|inner| collect_owner_groups(inner, groups));
}

impl Cluster for View<'_> {
    fn namespace(&self, name: &str, _: Freshness) -> Lookup<Namespace> {
        Ok(self.cluster.namespace(name))
    }

    fn namespaces(&self) -> Lookup<Vec<Namespace>> {
        Ok(self.cluster.namespaces.iter().map(|(name, declared)| declared.named(name)).collect())
    }

    fn sccs(&self) -> Lookup<Vec<Scc>> {
        Ok(self.cluster.sccs_at(self.stage).cloned().collect())
    }

    fn crd(&self, name: &str) -> Lookup<Option<Crd>> {
        Ok(self.cluster.crds.get(name).cloned())
    }

    /// Only those in the groups of its owners can decide a verdict. The rest serve to suggest a name, so a few will do.
    fn crds(&self) -> Lookup<Vec<Crd>> {
        let object = serde_json::from_str(self.object).unwrap_or_default();
        let groups = owner_groups(&object);
        let names = groups.iter().filter_map(|group| self.cluster.crd_names.get(*group)).flatten();
        let others = self.cluster.crds.values().filter(|crd| !groups.contains(crd.group())).take(SUGGESTED_CRDS);
        Ok(names.map(|name| &self.cluster.crds[name]).chain(others).cloned().collect())
    }

    fn can_i(&self, Access { user, permission, name }: &Access, _: Freshness) -> Lookup<bool> {
        let answer = self.cluster.has(user, permission, name.as_deref().unwrap_or_default(), self.stage);
        answer.map_err(|cause| LookupError::new(Source::Authorizer, permission, Cause::Other(cause)))
    }

    fn mounts_token(&self, namespace: &str, account: &str) -> bool {
        !self.cluster.tokenless_accounts.contains(&(namespace.to_owned(), account.to_owned()))
    }

    fn hazard(&self, spec: &Path) -> Option<Hazard> {
        self.hazards.iter().find(|(own, _)| own == spec).map(|(_, hazard)| hazard.clone())
    }

    fn image_user(&self, image: &str) -> Lookup<ImageUser> {
        Err(LookupError::new(Source::Registry, image, Cause::NoCluster))
    }
}
