//! Answers host calls from the command's offline cluster. The calls are parsed with Kubewarden's own
//! SDK types, and the errors have the host's wording.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use clusterfit::cluster::{Inventory, OfflineCluster};
use clusterfit::model::{Input, Question, Stage};
use clusterfit::text::Source as File;
use clusterfit_policy::{Source, User};
use k8s_openapi::api::authorization::v1::SubjectAccessReviewStatus;
use kubewarden_policy_sdk::host_capabilities::kubernetes::{CanIRequest, GetResourceRequest, ListAllResourcesRequest};
use serde_json::{Value, json};

#[derive(Debug)]
pub enum Call {
    Get(GetResourceRequest),
    List(ListAllResourcesRequest),
    CanI(CanIRequest),
    Image(String),
}

/// The answer's JSON, or the host's error text.
pub type Answer = Result<String, String>;

#[derive(Debug)]
pub struct Exchange {
    pub call: Call,
    pub answer: Answer,
}

type Interceptor = dyn Fn(&Call) -> Option<Answer> + Send + Sync;

#[derive(Clone)]
pub struct FileCluster {
    objects: Arc<OfflineCluster>,
    images: BTreeMap<String, String>,
    interceptor: Arc<Interceptor>,
}

impl Call {
    pub(crate) fn parse(namespace: &str, operation: &str, body: &[u8]) -> Result<Self, String> {
        let call = match (namespace, operation) {
            ("kubernetes", "get_resource") => serde_json::from_slice(body).map(Self::Get),
            ("kubernetes", "list_resources_all") => serde_json::from_slice(body).map(Self::List),
            ("kubernetes", "can_i") => serde_json::from_slice(body).map(Self::CanI),
            ("oci", "v1/oci_manifest_config") => serde_json::from_slice(body).map(Self::Image),
            _ => return Err(format!("unknown operation {namespace}/{operation}")),
        };
        call.map_err(|error| format!("malformed {operation}: {error}"))
    }

    /// The kind of a get or a list.
    pub fn kind(&self) -> Option<&str> {
        match self {
            Self::Get(GetResourceRequest { kind, .. }) | Self::List(ListAllResourcesRequest { kind, .. }) => Some(kind),
            Self::CanI(_) | Self::Image(_) => None,
        }
    }
}

impl FileCluster {
    pub fn new<'v>(objects: impl IntoIterator<Item = &'v Value>) -> Result<Self> {
        let text = objects.into_iter().map(|object| format!("{object}\n")).collect();
        let (input, nothing) = (Input::parse([File::new("cluster", text)])?, Input::default());
        let objects = OfflineCluster::new(&Inventory::new(&input, &nothing, None, &[])?)?;
        Ok(Self { objects: objects.into(), images: BTreeMap::new(), interceptor: Arc::new(|_| None) })
    }

    /// Puts an image with this `USER` into the registry.
    pub fn with_image(mut self, image: &str, user: &str) -> Self {
        self.images.insert(image.into(), user.into());
        self
    }

    /// Lets `interceptor` answer first, to play a fault or a stale cache.
    pub fn intercepted(&self, interceptor: impl Fn(&Call) -> Option<Answer> + Send + Sync + 'static) -> Self {
        Self { interceptor: Arc::new(interceptor), ..self.clone() }
    }

    pub fn answer(&self, call: &Call) -> Answer {
        (self.interceptor)(call).unwrap_or_else(|| match call {
            Call::Get(GetResourceRequest { api_version, kind, name, .. }) => {
                let found = self.objects.object(source_of(api_version, kind)?, name).map(str::to_owned);
                found.ok_or(format!("Callback evaluation failure: Cannot find {api_version}/{kind} named '{name}'"))
            }
            Call::List(ListAllResourcesRequest { api_version, kind, .. }) => {
                let items = self.objects.objects(source_of(api_version, kind)?).join(",");
                Ok(format!(r#"{{"apiVersion":"{api_version}","kind":"{kind}List","metadata":{{}},"items":[{items}]}}"#))
            }
            Call::CanI(request) => {
                Ok(json!(SubjectAccessReviewStatus { allowed: self.allows(request), ..Default::default() }).to_string())
            }
            Call::Image(image) => match self.images.get(image) {
                Some(user) => {
                    Ok(json!({ "manifest": {}, "digest": "sha256:0", "config": { "config": { "User": user } } })
                        .to_string())
                }
                None => Err(format!("Callback evaluation failure: manifest unknown: {image}")),
            },
        })
    }

    fn allows(&self, request: &CanIRequest) -> bool {
        let review = &request.subject_access_review;
        let about = &review.resource_attributes;
        let subresource = about.subresource.iter().map(|subresource| format!("/{subresource}"));
        let question = Question {
            user: &User { name: review.user.clone(), groups: review.groups.clone().unwrap_or_default() },
            verb: &about.verb,
            group: about.group.as_deref().unwrap_or_default(),
            resource: &(about.resource.clone() + &String::from_iter(subresource)),
            namespace: about.namespace.as_deref().unwrap_or_default(),
            name: about.name.as_deref().unwrap_or_default(),
        };
        self.objects.rbac.allows(question, Stage::Install)
    }
}

fn source_of(api_version: &str, kind: &str) -> Result<Source, String> {
    let is_it = |source: &Source| matches!(source.resource(), (theirs, their_kind, _) if (theirs, their_kind) == (api_version, kind));
    let source = [Source::Namespaces, Source::Sccs, Source::Crds].into_iter().find(is_it);
    source.ok_or(format!("Policy has not been granted access to Kubernetes {api_version}/{kind} resources"))
}
