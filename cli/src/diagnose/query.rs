//! What the user asks about, and where to look for it.

use std::fmt::{self, Display};
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use clusterfit_policy::text::{Shown, list};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;

use super::answer::ObjectName;
use crate::cluster::live::Cluster;
use crate::model::{Options, WithMetadata};
use crate::tools::api_server::Reason;

pub struct Query {
    pub target: Option<Target>,
    /// None for all of them.
    pub namespace: Option<String>,
    pub max_logs: usize,
    /// The settings and the sources of images.
    pub options: Options,
}

/// `KIND/NAME`, as kubectl takes it.
#[derive(Clone, Debug)]
pub struct Target {
    kind: String,
    name: String,
}

impl FromStr for Target {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let parts = text
            .split_once('/')
            .filter(|(kind, name)| !kind.is_empty() && !matches!(*name, "" | "." | "..") && !name.contains('/'));
        let (kind, name) = parts.context("expected KIND/NAME, such as deployment/web")?;
        Ok(Self { kind: kind.to_owned(), name: name.to_owned() })
    }
}

/// Whether the cluster's own components run in this namespace, and no operator of the user's.
pub(super) fn is_the_platforms(namespace: &str) -> bool {
    namespace == "kube-system" || (namespace.starts_with("openshift-") && namespace != "openshift-operators")
}

pub(super) struct Scope {
    /// None for all of them.
    pub namespace: Option<String>,
    /// The one object that is asked about, unless that is a Namespace.
    pub object: Option<(ObjectName, ObjectMeta)>,
}

impl Scope {
    pub fn resolve(cluster: &Cluster, query: &Query) -> Result<Self> {
        let Some(Target { kind, name }) = &query.target else {
            return Self::of_namespace(cluster, query.namespace.as_deref());
        };
        let resource = cluster.kinds.named(kind).with_context(|| match cluster.kinds.stale_groups() {
            stale if stale.is_empty() => format!("the cluster has no kind {}", Shown(kind)),
            stale => format!(
                "the cluster has no kind {}, unless it is in {}, whose discovery is stale",
                Shown(kind),
                list(stale.into_iter().map(Shown))
            ),
        })?;
        ensure!(!resource.is_secret(), "clusterfit reads no {}; ask about its owner", resource.qualified());
        if resource.is("", "Namespace") {
            return Self::of_namespace(cluster, Some(name));
        }
        let namespace = query.namespace.clone().filter(|_| resource.namespaced);
        let object = ObjectName::new(resource, namespace.clone(), Some(name.clone()));
        match cluster.api.get::<WithMetadata>(&resource.object(namespace.as_deref(), name)) {
            Ok(found) => Ok(Self { namespace, object: Some((object, found.metadata)) }),
            Err(failure) if failure.reason == Reason::Missing => {
                bail!("there is no {}", Self { namespace, object: Some((object, ObjectMeta::default())) })
            }
            Err(failure) => Err(failure.into()),
        }
    }

    /// The lists of a namespace that does not exist are empty, which must not pass for good news.
    pub fn of_namespace(cluster: &Cluster, namespace: Option<&str>) -> Result<Self> {
        let namespaces = cluster.core("Namespace")?;
        match namespace.map(|name| (name, cluster.api.get::<WithMetadata>(&namespaces.object(None, name)))) {
            Some((name, Err(failure))) if failure.reason == Reason::Missing => bail!(
                "there is no namespace {}. If creating it is refused, `clusterfit check --live` on its manifest tells why",
                Shown(name)
            ),
            Some((_, Err(failure))) if failure.reason != Reason::Forbidden => Err(failure.into()),
            _ => Ok(Self { namespace: namespace.map(str::to_owned), object: None }),
        }
    }

    /// The UID of the one object that is asked about.
    pub fn uid(&self) -> Option<&str> {
        self.object.as_ref().map(|(_, metadata)| metadata.uid.as_deref().unwrap_or_default())
    }
}

impl Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.object, self.namespace.as_deref().map(Shown)) {
            (Some((object, _)), Some(namespace)) => write!(f, "{object} in namespace {namespace}"),
            (Some((object, _)), None) => object.fmt(f),
            (None, Some(namespace)) => write!(f, "namespace {namespace}"),
            (None, None) => f.write_str("all namespaces"),
        }
    }
}
