//! The cluster as the engine sees it: the objects from files, and a live cluster's answers where there is one.

use std::ops::Deref;

use clusterfit_policy::cluster::{Access, Cause, Cluster, Crd, Freshness, Lookup, LookupError, Namespace, Source};
use clusterfit_policy::pods::ImageUser;
use clusterfit_policy::pods::profile::Scc;

use super::authority::AskedOnce;
use super::cluster::OfflineCluster;
use super::rbac::Rbac;
use crate::access::Question;
use crate::input::Stage;

pub struct PredictedCluster<'a> {
    pub(super) offline: OfflineCluster,
    pub(super) live: Option<AskedOnce<'a>>,
}

impl Deref for PredictedCluster<'_> {
    type Target = OfflineCluster;

    fn deref(&self) -> &OfflineCluster {
        &self.offline
    }
}

impl PredictedCluster<'_> {
    /// The cluster that an object of this stage finds.
    pub fn at(&self, stage: Stage) -> impl Cluster {
        View { cluster: self, stage }
    }

    /// Asks `rbac`, and then the live cluster. The error says why that gave no answer.
    pub fn allows(&self, rbac: &Rbac, question: Question<'_>, stage: Stage) -> Result<bool, String> {
        match &self.live {
            _ if rbac.allows(question, stage) => Ok(true),
            // The input takes this away, which the live cluster does not know yet.
            Some(_) if rbac.allows(question, Stage::Existing) => Ok(false),
            Some(live) => live.allows(question),
            None => Ok(false),
        }
    }
}

struct View<'c> {
    cluster: &'c PredictedCluster<'c>,
    stage: Stage,
}

impl Cluster for View<'_> {
    fn namespace(&self, name: &str, _: Freshness) -> Lookup<Namespace> {
        Ok(self.cluster.namespace(name))
    }

    fn namespaces(&self) -> Lookup<Vec<Namespace>> {
        Ok(self.cluster.namespaces.values().map(|declared| declared.facts.clone()).collect())
    }

    fn sccs(&self) -> Lookup<Vec<Scc>> {
        Ok(self.cluster.sccs_at(self.stage).cloned().collect())
    }

    fn crd(&self, name: &str) -> Lookup<Option<Crd>> {
        Ok(self.cluster.crds.get(name).cloned())
    }

    fn crds(&self) -> Lookup<Vec<Crd>> {
        Ok(self.cluster.crds.values().cloned().collect())
    }

    fn can_i(&self, Access { user, permission, name }: &Access, _: Freshness) -> Lookup<bool> {
        let question = Question {
            user,
            verb: permission.verb.as_str(),
            group: &permission.group,
            resource: &permission.rule_resource(),
            namespace: permission.namespace.as_deref().unwrap_or_default(),
            name: name.as_deref().unwrap_or_default(),
        };
        let answer = self.cluster.allows(&self.cluster.rbac, question, self.stage);
        answer.map_err(|cause| LookupError::new(Source::Authorizer, permission, Cause::Other(cause)))
    }

    fn image_user(&self, image: &str) -> Lookup<ImageUser> {
        Err(LookupError::new(Source::Registry, image, Cause::NoCluster))
    }
}
