//! A stored object that makes pods, reduced to what a diagnosis needs.

use clusterfit_policy::json::Path;
use clusterfit_policy::model::pod::{REQUIRED_SCC_ANNOTATION, SCC_ANNOTATION};
use k8s_openapi::api::core::v1::{Pod, PodTemplateSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference, Time};
use serde::Deserialize;
use serde_json::{Value, json};

use super::answer::ObjectName;
use crate::tools::api_server::Resource;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Deployment,
    DeploymentConfig,
    CronJob,
    StatefulSet,
    DaemonSet,
    ReplicaSet,
    ReplicationController,
    Job,
    /// One that no workload of these kinds has made.
    Pod,
}

/// Each with its group and name.
pub const KINDS: [(Kind, &str, &str); 8] = [
    (Kind::Deployment, "apps", "Deployment"),
    (Kind::DeploymentConfig, "apps.openshift.io", "DeploymentConfig"),
    (Kind::CronJob, "batch", "CronJob"),
    (Kind::StatefulSet, "apps", "StatefulSet"),
    (Kind::DaemonSet, "apps", "DaemonSet"),
    (Kind::ReplicaSet, "apps", "ReplicaSet"),
    (Kind::ReplicationController, "", "ReplicationController"),
    (Kind::Job, "batch", "Job"),
];

#[derive(Deserialize)]
pub struct Stored {
    metadata: ObjectMeta,
    #[serde(default)]
    spec: Value,
    #[serde(default)]
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    #[serde(alias = "currentNumberScheduled")]
    replicas: u64,
    desired_number_scheduled: u64,
    update_revision: Option<String>,
    conditions: Option<Vec<Condition>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Condition {
    #[serde(rename = "type")]
    kind: String,
    status: String,
    message: String,
}

pub struct Workload {
    pub kind: Kind,
    pub name: ObjectName,
    pub uid: String,
    pub owners: Vec<OwnerReference>,
    pub account: String,
    /// Of the children of one workload, the greatest is the current one.
    pub age: (u64, Option<Time>),
    pub wanted_pods: u64,
    pub counted_pods: u64,
    /// Whether its pods no longer matter: it has succeeded, or is being deleted.
    pub is_over: bool,
    /// Whether its controller replaces every pod when the template changes.
    pub rolls_out: bool,
    /// The template that a StatefulSet gives to each new pod.
    pub revision: Option<String>,
    /// Why its controller could not create a pod, if its status says.
    pub failure: Option<String>,
    /// The tool that has installed it, and would undo a patch.
    pub installer: Option<&'static str>,
    /// A manifest with its pod template. A Deployment's ReplicaSets, which are most of all workloads, have none.
    pub json: String,
}

impl Workload {
    pub fn new(kind: Kind, resource: &Resource, Stored { metadata, spec, status }: Stored) -> Self {
        let holds = |wanted| status.conditions.iter().flatten().find(|it| it.kind == wanted && it.status == "True");
        let wanted_pods = match kind {
            Kind::DaemonSet => status.desired_number_scheduled,
            Kind::Job => u64::from(holds("Failed").is_none() && spec["suspend"] != true && spec["parallelism"] != 0),
            Kind::CronJob | Kind::Pod => 0,
            _ => spec["replicas"].as_u64().unwrap_or(1),
        };
        let annotation = |key| metadata.annotations.as_ref()?.get(key);
        let revision = annotation("deployment.kubernetes.io/revision").and_then(|number| number.parse().ok());
        let owners = metadata.owner_references.clone().unwrap_or_default();
        let is_copy =
            kind == Kind::ReplicaSet && owners.iter().any(|it| it.kind == "Deployment" && it.api_version == "apps/v1");
        let installers = [("argocd.argoproj.io/tracking-id", "Argo CD"), ("meta.helm.sh/release-name", "Helm")];
        let strategy = &spec["updateStrategy"];
        let is_partitioned = strategy["rollingUpdate"]["partition"].as_u64().is_some_and(|first| first > 0);
        let rolls_out =
            !matches!(kind, Kind::ReplicaSet | Kind::ReplicationController) && strategy["type"] != "OnDelete";
        let manifest = json!({
            "apiVersion": resource.api_version(),
            "kind": resource.kind,
            "metadata": { "name": metadata.name, "namespace": metadata.namespace },
            "spec": spec,
        });
        let account = manifest.pointer(&template_path(kind).keys(&["spec", "serviceAccountName"]).pointer());
        Self {
            kind,
            account: account.and_then(Value::as_str).filter(|name| !name.is_empty()).unwrap_or("default").to_owned(),
            age: (revision.unwrap_or_default(), metadata.creation_timestamp.clone()),
            wanted_pods,
            counted_pods: status.replicas,
            is_over: metadata.deletion_timestamp.is_some() || holds("Complete").is_some(),
            rolls_out,
            revision: status.update_revision.clone().filter(|_| !is_partitioned),
            failure: holds("ReplicaFailure").map(|condition| condition.message.clone()),
            installer: installers.into_iter().find(|(key, _)| annotation(key).is_some()).map(|(_, tool)| tool),
            json: if is_copy { String::new() } else { manifest.to_string() },
            owners,
            uid: metadata.uid.unwrap_or_default(),
            name: ObjectName::new(resource, metadata.namespace, metadata.name),
        }
    }

    /// A ReplicaSet stands in for the Pod, since only a template can be judged as if it were still to be admitted.
    pub fn of_pod(resource: &Resource, pod: Pod) -> Self {
        let Pod { metadata, mut spec, .. } = pod;
        let mut annotations = metadata.annotations.clone().unwrap_or_default();
        annotations.retain(|key, _| key == REQUIRED_SCC_ANNOTATION);
        let scc = metadata.annotations.as_ref().and_then(|annotations| annotations.get(SCC_ANNOTATION));
        if let (Some(spec), Some(scc)) = (&mut spec, scc) {
            let keeps_uid = ["anyuid", "nonroot", "privileged"].iter().any(|name| scc.contains(name));
            if let Some(context) = &mut spec.security_context {
                (context.fs_group, context.se_linux_options) = (None, None);
            }
            let containers = spec.containers.iter_mut().chain(spec.init_containers.iter_mut().flatten());
            for context in containers.filter_map(|container| container.security_context.as_mut()) {
                context.run_as_user = context.run_as_user.filter(|_| keeps_uid);
            }
        }
        let template = json!({ "template": { "metadata": { "annotations": annotations }, "spec": spec } });
        let mut workload =
            Self::new(Kind::Pod, resource, Stored { metadata, spec: template, status: Status::default() });
        workload.json = workload.json.replacen(
            r#""apiVersion":"v1","kind":"Pod""#,
            r#""apiVersion":"apps/v1","kind":"ReplicaSet""#,
            1,
        );
        workload
    }

    pub fn controller(&self) -> Option<&OwnerReference> {
        self.owners.iter().find(|owner| owner.controller == Some(true))
    }

    /// The object whose operator writes it, and would undo a change. OLM does not call itself the controller.
    pub fn operator(&self) -> Option<&OwnerReference> {
        self.controller().or_else(|| self.owners.iter().find(|owner| owner.kind == "ClusterServiceVersion"))
    }

    pub fn template_path(&self) -> Path {
        template_path(self.kind)
    }

    pub fn template(&self) -> PodTemplateSpec {
        let mut manifest: Value = serde_json::from_str(&self.json).unwrap_or_default();
        let template = manifest.pointer_mut(&self.template_path().pointer()).map(Value::take);
        template.and_then(|template| serde_json::from_value(template).ok()).unwrap_or_default()
    }
}

fn template_path(kind: Kind) -> Path {
    Path::of(if kind == Kind::CronJob { &["spec", "jobTemplate", "spec", "template"] } else { &["spec", "template"] })
}
