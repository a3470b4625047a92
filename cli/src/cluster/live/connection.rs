//! What kind of cluster this is, and who is logged in.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use clusterfit_policy::settings::Platform;
use clusterfit_policy::text::Shown;
use clusterfit_policy::{Release, User};
use k8s_openapi::api::authentication::v1::SelfSubjectReview;
use k8s_openapi::apimachinery::pkg::version::Info;
use serde_json::Value;

use super::authority::Reviewer;
use crate::model::Options;
use crate::tools::api_server::{Api, Discovery, Failure, Login, Resource, if_visible};

pub struct Cluster {
    pub(crate) api: Arc<Api>,
    pub(crate) kinds: Discovery,
    pub(crate) reviewer: Arc<Reviewer>,
    pub(crate) user: User,
    pub(crate) platform: Platform,
    /// Of OpenShift, or else of Kubernetes, as the cluster states it.
    version: String,
    release: Release,
    assumptions: Vec<String>,
}

impl Cluster {
    /// Takes the spinner off the terminal.
    pub fn end_progress(&self) {
        self.api.progress.finish();
    }

    pub fn connect(login: &Login) -> Result<Self> {
        let api = Arc::new(Api::connect(login)?);
        let kinds = Discovery::read(&api)?;
        ensure!(kinds.find("", "Pod")?.is_some(), "{} serves no pods, so it is not a Kubernetes cluster", api.server);
        let review = api.review(None, &SelfSubjectReview::default()).context("cannot tell who is logged in")?;
        let info = review.status.and_then(|status| status.user_info).unwrap_or_default();
        let user = match info.username {
            Some(name) if name != "system:anonymous" => User { name, groups: info.groups.unwrap_or_default() },
            _ => bail!("you are not logged in to {}", api.server),
        };
        let has_sccs = kinds.find("security.openshift.io", "SecurityContextConstraints")?.is_some();
        let mut cluster = Self {
            reviewer: Arc::new(Reviewer::new(api.clone(), user.clone())),
            platform: if has_sccs { Platform::OpenShift } else { Platform::Kubernetes },
            version: String::new(),
            release: Release::default(),
            assumptions: Vec::new(),
            api,
            kinds,
            user,
        };
        cluster.read_release()?;
        Ok(cluster)
    }

    /// Only an admin may read OpenShift's own version, but releases that share a version of Kubernetes admit alike.
    fn read_release(&mut self) -> Result<()> {
        let stated = self.object("config.openshift.io", "ClusterVersion", None, "version")?;
        if let Some(release) = stated.and_then(|it| it["status"]["desired"]["version"].as_str()?.parse().ok()) {
            (self.release, self.version) = (release, format!("OpenShift {release}"));
            return Ok(());
        }
        let Info { major, minor, .. } = self.api.get("/version")?;
        let kubernetes = format!("{major}.{}", minor.trim_end_matches('+'));
        let number = |version: &str| version.strip_prefix("1.")?.parse::<u32>().ok();
        let distance = |release: &Release| Some(number(release.kubernetes_version())?.abs_diff(number(&kubernetes)?));
        if number(&kubernetes).is_some() {
            self.release = Release::ALL.iter().copied().min_by_key(distance).unwrap_or_default();
        }
        let (release, shown) = (self.release, Shown(&kubernetes));
        self.version = match self.platform {
            Platform::Kubernetes => format!("Kubernetes {shown}"),
            Platform::OpenShift if distance(&release) == Some(0) => {
                let matching = Release::ALL.iter().filter(|release| distance(release) == Some(0));
                format!("OpenShift {}", Vec::from_iter(matching.map(|release| release.name())).join(" or "))
            }
            Platform::OpenShift => {
                self.assumptions.push(format!(
                    "clusterfit knows no OpenShift release with Kubernetes {shown}, so it takes this one for {release}."
                ));
                "OpenShift".to_owned()
            }
        };
        Ok(())
    }

    /// Which cluster answers, and to whom.
    pub fn describe(&self) -> String {
        format!("{} at {}, as {}", self.version, self.api.server, Shown(&self.user.name))
    }

    /// The namespace of the kubeconfig's context.
    pub fn namespace(&self) -> &str {
        self.api.namespace()
    }

    /// Replaces the assumptions that do not depend on the input.
    pub fn apply(&self, options: &mut Options) {
        (options.platform, options.settings.openshift_version) = (self.platform, self.release);
        options.namespace.get_or_insert_with(|| self.namespace().to_owned());
        if options.user.is_none() {
            options.user = Some(self.user.name.clone());
            options.groups.extend(self.user.groups.iter().cloned());
        }
        options.served_kinds = Some(self.kinds.versions_and_kinds());
        options.authority = Some(Box::new(self.reviewer.clone()));
        options.assumptions.extend(self.assumptions.iter().cloned());
    }

    /// None if the kind is not served, or the object is out of sight.
    pub(crate) fn object(
        &self,
        group: &str,
        kind: &str,
        namespace: Option<&str>,
        name: &str,
    ) -> Result<Option<Value>, Failure> {
        let readable = self.kinds.find(group, kind)?.filter(|resource| !resource.is_secret());
        readable.map_or(Ok(None), |resource| if_visible(self.api.get(&resource.object(namespace, name))))
    }

    /// One of the kinds that every cluster has.
    pub(crate) fn core(&self, kind: &str) -> Result<&Resource> {
        self.kinds.find("", kind)?.with_context(|| format!("{} does not serve the kind {kind}", self.api.server))
    }
}
