//! [`Cluster`] on top of Kubewarden's host calls.

use std::cell::RefCell;
use std::collections::BTreeSet;

use kubewarden_policy_sdk::host_capabilities::kubernetes::{
    CanIRequest, GetResourceRequest, ListAllResourcesRequest, ResourceAttributes, SubjectAccessReview,
};
use serde::Serialize;

use crate::json::{Keys, Read, ReadError, Reader, read_struct};
use crate::lookup::{Cause, Cluster, Freshness, Lookup, LookupError, Source};
use crate::model::access::Access;
use crate::model::claim::Claim;
use crate::model::crd::Crd;
use crate::model::image::ImageUser;
use crate::model::namespace::Namespace;
use crate::model::scc::Scc;
use crate::text::{Shown, clip, is_invisible};

/// Takes the capability's namespace, the operation and the request; gives the answer or the error text.
type HostCall = fn(&str, &str, &[u8]) -> Result<Vec<u8>, String>;

pub struct Kubewarden {
    host_call: HostCall,
    /// The kinds that a get has shown us to have access to.
    readable: RefCell<Vec<Source>>,
}

/// The same for every request for a kind, since each variation of a list starts a permanent watch in the host.
fn field_masks(source: Source) -> Option<BTreeSet<String>> {
    (source == Source::Crds).then(|| Crd::FIELDS.iter().map(|field| (*field).to_owned()).collect())
}

#[derive(Default)]
struct ReviewStatus {
    allowed: Option<bool>,
}
read_struct!(ReviewStatus { "allowed" => allowed });

struct List<T>(Vec<T>);

impl<'a, T: Read<'a>> Read<'a> for List<T> {
    fn read(reader: &mut Reader<'a>) -> Result<Self, ReadError> {
        let mut items = None;
        reader.object(|reader, key| if key == "items" { reader.set(&mut items) } else { reader.skip() })?;
        items.map(Self).ok_or_else(|| ReadError::missing("items"))
    }
}

#[derive(Default)]
struct ImageAnswer {
    image: Option<Image>,
}
read_struct!(ImageAnswer { "config" => image });

#[derive(Default)]
struct Image {
    config: ImageConfig,
}
read_struct!(Image { "config" => config });

#[derive(Default)]
struct ImageConfig {
    user: String,
}
read_struct!(ImageConfig { "User" => user });

impl Kubewarden {
    pub fn new(host_call: HostCall) -> Self {
        Self { host_call, readable: RefCell::default() }
    }

    fn call<T: for<'a> Read<'a>>(&self, namespace: &str, operation: &str, body: &impl Serialize) -> Result<T, Cause> {
        let body = serde_json::to_vec(body).unwrap_or_default();
        let answer = (self.host_call)(namespace, operation, &body).map_err(|text| classify(&text))?;
        let answer = str::from_utf8(&answer).map_err(|_| unreadable(ReadError::new("is not UTF-8")))?;
        Reader::document(answer, Keys::SkipUnknown).map_err(unreadable)
    }

    fn get<T: for<'a> Read<'a>>(
        &self,
        source: Source,
        namespace: Option<&str>,
        name: &str,
        freshness: Freshness,
    ) -> Result<Option<T>, Cause> {
        let (api_version, kind, _) = source.resource();
        let query = GetResourceRequest {
            api_version: api_version.to_owned(),
            kind: kind.to_owned(),
            name: name.to_owned(),
            namespace: namespace.map(str::to_owned),
            disable_cache: freshness == Freshness::Current,
            field_masks: field_masks(source),
        };
        let found = match self.call("kubernetes", "get_resource", &query) {
            Err(Cause::NotFound) => None,
            other => Some(other?),
        };
        self.readable.borrow_mut().push(source);
        Ok(found)
    }

    /// A list that RBAC forbids hangs the host, whereas a get fails. So a get of `probe` goes first.
    fn list<T: for<'a> Read<'a>>(&self, source: Source, probe: &str) -> Lookup<Vec<T>> {
        let failed = |cause| LookupError::new(source, "objects", cause);
        if !self.readable.borrow().contains(&source) {
            self.get::<T>(source, None, probe, Freshness::Cached).map_err(failed)?;
        }
        let (api_version, kind, _) = source.resource();
        let query = ListAllResourcesRequest {
            api_version: api_version.to_owned(),
            kind: kind.to_owned(),
            label_selector: None,
            field_selector: None,
            field_masks: field_masks(source),
        };
        self.call("kubernetes", "list_resources_all", &query).map(|List(items)| items).map_err(failed)
    }
}

impl Cluster for Kubewarden {
    fn namespace(&self, name: &str, freshness: Freshness) -> Lookup<Namespace> {
        self.get(Source::Namespaces, None, name, freshness)
            .and_then(|found| found.ok_or(Cause::NotFound))
            .map_err(|cause| LookupError::new(Source::Namespaces, Shown(name), cause))
    }

    fn namespaces(&self) -> Lookup<Vec<Namespace>> {
        self.list(Source::Namespaces, "kube-system")
    }

    fn sccs(&self) -> Lookup<Vec<Scc>> {
        self.list(Source::Sccs, "restricted-v2")
    }

    fn crd(&self, name: &str) -> Lookup<Option<Crd>> {
        self.get(Source::Crds, None, name, Freshness::Cached)
            .map_err(|cause| LookupError::new(Source::Crds, Shown(name), cause))
    }

    fn crds(&self) -> Lookup<Vec<Crd>> {
        self.list(Source::Crds, "policyservers.policies.kubewarden.io")
    }

    fn claim(&self, namespace: &str, name: &str, freshness: Freshness) -> Lookup<Option<Claim>> {
        match self.get(Source::Claims, Some(namespace), name, freshness) {
            Err(Cause::KindNotGranted | Cause::NotServed) => Ok(None),
            other => other.map_err(|cause| LookupError::new(Source::Claims, Shown(name), cause)),
        }
    }

    fn can_i(&self, access: &Access, freshness: Freshness) -> Lookup<bool> {
        let Access { user, permission, name } = access.clone();
        let resource_attributes = ResourceAttributes {
            verb: permission.verb.as_str().to_owned(),
            group: Some(permission.group),
            version: None,
            resource: permission.resource,
            subresource: permission.subresource,
            namespace: permission.namespace,
            name,
        };
        let question = CanIRequest {
            subject_access_review: SubjectAccessReview {
                user: user.name,
                groups: Some(user.groups),
                resource_attributes,
            },
            disable_cache: freshness == Freshness::Current,
        };
        self.call("kubernetes", "can_i", &question)
            .and_then(|ReviewStatus { allowed }| allowed.ok_or_else(|| unreadable(ReadError::missing("allowed"))))
            .map_err(|cause| LookupError::new(Source::Authorizer, access, cause))
    }

    fn image_user(&self, image: &str) -> Lookup<ImageUser> {
        self.call("oci", "v1/oci_manifest_config", &image)
            .and_then(|ImageAnswer { image }| image.ok_or_else(|| unreadable(ReadError::missing("config"))))
            .map(|image| ImageUser::parse(&image.config.user))
            .map_err(|cause| LookupError::new(Source::Registry, Shown(image), cause))
    }
}

fn unreadable(error: ReadError) -> Cause {
    Cause::Other(format!("in the host's answer, {error}"))
}

/// The host's errors are plain text, and may trail a backtrace.
fn classify(text: &str) -> Cause {
    let line = text.lines().next().unwrap_or_default();
    let line = line.trim_start_matches("Host error: ").trim_start_matches("Callback evaluation failure: ");
    let has = |fragment| text.contains(fragment);
    if line.contains("has not been granted access to Kubernetes") {
        Cause::KindNotGranted
    } else if line.contains("has not been granted access to the") {
        Cause::CapabilityNotGranted
    } else if line.contains("Cannot find resource ") || (line.contains("error finding resource") && has("code: 404")) {
        Cause::NotServed
    } else if line.contains("Cannot find ") && line.contains(" named '") {
        Cause::NotFound
    } else if has("code: 403") || (has("ApiError") && has("Forbidden")) {
        Cause::Forbidden
    } else if has("kube::Client was not initialized") {
        Cause::NoCluster
    } else {
        Cause::Other(clip(&line.replace(is_invisible, " "), 200))
    }
}
