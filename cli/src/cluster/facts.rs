//! What an object tells about the cluster. Each object is read once.

use std::sync::Arc;

use anyhow::Result;
use clusterfit_policy::json::{Keys, ReadError, Reader, Step};
use clusterfit_policy::{Crd, Scc};
use serde::Deserialize;

use super::feature_gate;
use super::home::HELM_PLACEHOLDER;
use super::namespace::DeclaredNamespace;
use super::rbac::{self, Binding, Role, Subject};
use crate::model::{Manifest, Metadata, Stage, typed};

/// Every variant is small, since the largest sets the size of all.
pub enum Fact {
    Role(Arc<Role>),
    Binding(Arc<Binding>),
    /// The error is a strategy that is missing or unknown, for which OpenShift refuses the SCC.
    Scc(Result<Box<Scc>, Box<ReadError>>),
    Crd(Box<Crd>),
    Namespace(Arc<DeclaredNamespace>),
    CsiDriver(Box<Metadata>),
    ServiceAccount {
        mounts_token: bool,
    },
    FeatureGate {
        enforces_pod_security: bool,
    },
}

/// Only this field, so that a mistake in another is left to schema checkers.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ServiceAccount {
    automount_service_account_token: Option<bool>,
}

/// Where the object and the service accounts that it names are.
pub(super) struct Surroundings<'s> {
    pub namespace: Option<&'s str>,
    pub home: &'s str,
    /// The namespace that Helm's placeholder stands for.
    pub behind_placeholder: Option<&'s str>,
}

impl Fact {
    /// Reads any kind but a CRD, which is read first, since it says whether a kind has namespaces.
    pub(super) fn read(manifest: &Manifest, stage: Stage, surroundings: &Surroundings<'_>) -> Result<Option<Self>> {
        let (group, kind) = (manifest.identity.group(), manifest.identity.kind.as_str());
        Ok(Some(match (group, kind) {
            (_, "Role" | "ClusterRole") if rbac::GROUPS.contains(&group) => Self::Role(Role::read(manifest)?.into()),
            (_, "RoleBinding" | "ClusterRoleBinding") if rbac::GROUPS.contains(&group) => {
                let mut binding = Binding::read(manifest, surroundings.namespace, surroundings.home)?;
                for Subject::ServiceAccount(name) | Subject::User(name) | Subject::Group(name) in &mut binding.subjects
                {
                    *name = surroundings.subject(name);
                }
                Self::Binding(binding.into())
            }
            ("security.openshift.io" | "", "SecurityContextConstraints") => read_scc(manifest, surroundings)?,
            ("", "Namespace") => Self::Namespace(DeclaredNamespace::read(manifest, stage)?.into()),
            ("storage.k8s.io", "CSIDriver") => Self::CsiDriver(Metadata::of(manifest)?.into()),
            ("", "ServiceAccount") => {
                let account: ServiceAccount = typed::read(manifest)?;
                Self::ServiceAccount { mounts_token: account.automount_service_account_token != Some(false) }
            }
            ("config.openshift.io", "FeatureGate") if manifest.identity.name == "cluster" => {
                Self::FeatureGate { enforces_pod_security: feature_gate::enforces_pod_security(manifest)? }
            }
            _ => return Ok(None),
        }))
    }
}

fn read_scc(manifest: &Manifest, surroundings: &Surroundings<'_>) -> Result<Fact> {
    let is_about_a_strategy = |error: &ReadError| matches!(error.path().steps().last(), Some(Step::Key(key)) if key == "type" || key == "userNamespaceLevel");
    match Reader::document::<Scc>(&manifest.json, Keys::SkipUnknown) {
        Ok(mut scc) => {
            for names in [&mut scc.users, &mut scc.groups] {
                *names = names.iter().map(|name| surroundings.subject(name)).collect();
            }
            Ok(Fact::Scc(Ok(scc.into())))
        }
        Err(error) if is_about_a_strategy(&error) && !manifest.json.contains("{{") => Ok(Fact::Scc(Err(error.into()))),
        Err(error) => Err(manifest.error(&error)),
    }
}

impl Surroundings<'_> {
    /// The name of a user or a group, with Helm's placeholder replaced if it is a service account's.
    fn subject(&self, name: &str) -> String {
        match (self.behind_placeholder, Vec::from_iter(name.split(':')).as_mut_slice()) {
            (Some(real), parts @ ["system", "serviceaccount" | "serviceaccounts", HELM_PLACEHOLDER, ..]) => {
                parts[2] = real;
                parts.join(":")
            }
            _ => name.to_owned(),
        }
    }
}
