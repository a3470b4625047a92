//! The admission webhooks that do not answer, and so refuse the requests that a deletion takes.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use anyhow::Result;
use clusterfit_policy::text::Shown;
use k8s_openapi::api::admissionregistration::v1::ValidatingWebhook;
use k8s_openapi::api::discovery::v1::EndpointSlice;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, ObjectMeta};
use kube::core::{Selector, SelectorExt};
use serde::Deserialize;
use serde_json::json;

use crate::cluster::live::Cluster;
use crate::diagnose::answer::ObjectName;
use crate::diagnose::shell::Shell;
use crate::diagnose::sweep::Object;
use crate::text::json_patch::Operation;
use crate::tools::api_server::{Detail, Reason, if_visible};

pub const GROUP: &str = "admissionregistration.k8s.io";
const NAME_LABEL: &str = "kubernetes.io/metadata.name";

/// One that refuses a request if it cannot be called.
pub struct Webhook {
    pub configuration: ObjectName,
    index: usize,
    /// A mutating one has these fields too.
    spec: ValidatingWebhook,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Outage {
    NoService,
    NoEndpoints,
    /// Only the server's failure shows it.
    Failing,
}

pub struct Dead<'w> {
    pub webhook: &'w Webhook,
    pub outage: Outage,
}

/// None of them if they may not be listed.
pub fn list(cluster: &Cluster) -> Result<Vec<Webhook>> {
    #[derive(Deserialize)]
    struct Configuration {
        metadata: ObjectMeta,
        webhooks: Option<Vec<ValidatingWebhook>>,
    }
    let mut all = Vec::new();
    for kind in ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"] {
        let Some(resource) = cluster.kinds.find(GROUP, kind)? else { continue };
        if_visible(cluster.api.list(&resource.collection(None), Detail::Whole, "", |it: Configuration| {
            let configuration = ObjectName::new(resource, None, it.metadata.name);
            // From the back, so that removing one moves none that is still to come.
            let webhooks = it.webhooks.into_iter().flatten().enumerate().collect::<Vec<_>>().into_iter().rev();
            let strict = webhooks.filter(|(_, spec)| spec.failure_policy.as_deref() != Some("Ignore"));
            all.extend(strict.map(|(index, spec)| Webhook { configuration: configuration.clone(), index, spec }));
        }))?;
    }
    Ok(all)
}

impl Webhook {
    pub fn name(&self) -> &str {
        &self.spec.name
    }

    /// Its namespace and name.
    pub fn service(&self) -> Option<(&str, &str)> {
        self.spec.client_config.service.as_ref().map(|it| (&*it.namespace, &*it.name))
    }

    /// Whether it is asked before a finalizer of this object is removed. `namespace` has the labels of the object's.
    pub fn guards(&self, object: &Object, namespace: Option<&BTreeMap<String, String>>) -> bool {
        let (plural, group) = object.name.resource.split_once('.').unwrap_or((&object.name.resource, ""));
        let has = |listed: &Option<Vec<String>>, word: &str| {
            listed.iter().flatten().any(|it| it == word || it == "*" || it == "*/*")
        };
        let selects = |selector: &Option<LabelSelector>, labels| {
            selector.clone().and_then(|it| Selector::try_from(it).ok()).is_none_or(|it| it.matches(labels))
        };
        let scope = if object.name.namespace.is_some() { "Namespaced" } else { "Cluster" };
        let mut rules = self.spec.rules.iter().flatten();
        rules.any(|it| {
            has(&it.operations, "UPDATE")
                && has(&it.api_groups, group)
                && has(&it.resources, plural)
                && it.scope.as_deref().is_none_or(|its| its == "*" || its == scope)
        }) && selects(&self.spec.object_selector, &object.labels)
            && namespace.is_none_or(|labels| selects(&self.spec.namespace_selector, labels))
    }

    /// None if it has a ready server, or that cannot be seen.
    pub fn outage(&self, cluster: &Cluster) -> Result<Option<Outage>> {
        let Some((namespace, name)) = self.service() else { return Ok(None) };
        let service =
            match cluster.api.get::<serde_json::Value>(&cluster.core("Service")?.object(Some(namespace), name)) {
                Err(failure) if failure.reason == Reason::Missing => return Ok(Some(Outage::NoService)),
                found => if_visible(found)?,
            };
        let has_endpoints = service.is_some_and(|it| it["spec"]["type"] != "ExternalName");
        let Some(slices) = cluster.kinds.find("discovery.k8s.io", "EndpointSlice")?.filter(|_| has_endpoints) else {
            return Ok(None);
        };
        let mut is_ready = false;
        let listed = cluster.api.list(&slices.collection(Some(namespace)), Detail::Whole, "", |it: EndpointSlice| {
            let owner = it.metadata.labels.as_ref().and_then(|labels| labels.get("kubernetes.io/service-name"));
            let mut ready = it.endpoints.iter().map(|it| it.conditions.as_ref().and_then(|it| it.ready));
            is_ready |= owner.is_some_and(|owner| owner == name) && ready.any(|ready| ready != Some(false));
        });
        Ok(if_visible(listed)?.filter(|()| !is_ready).map(|()| Outage::NoEndpoints))
    }
}

impl Dead<'_> {
    /// The command that gets a deletion past it. One whose Service is gone is removed. Any other may be needed
    /// elsewhere, so it only spares the namespace that is leaving.
    pub fn bypass(&self, shell: &Shell, leaving: Option<&str>) -> Option<String> {
        let Webhook { configuration, index, spec } = self.webhook;
        let path = format!("/webhooks/{index}");
        let mut operations = vec![Operation::Test { path: format!("{path}/name"), value: spec.name.as_str().into() }];
        if self.outage == Outage::NoService {
            operations.push(Operation::Remove { path });
        } else {
            let mut selector = json!(spec.namespace_selector.clone().unwrap_or_default());
            let mut expressions = selector["matchExpressions"].as_array().cloned().unwrap_or_default();
            expressions.push(json!({ "key": NAME_LABEL, "operator": "NotIn", "values": [leaving?] }));
            selector["matchExpressions"] = expressions.into();
            operations.push(Operation::Add { path: format!("{path}/namespaceSelector"), value: selector });
        }
        Some(shell.patch(configuration, operations))
    }
}

impl Display for Dead<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the webhook {} of {}", Shown(self.webhook.name()), self.webhook.configuration)?;
        match (self.outage, self.webhook.service().map(|(namespace, name)| (Shown(namespace), Shown(name)))) {
            (Outage::NoService, Some((home, name))) => write!(f, " calls the Service {home}/{name}, which is gone"),
            (Outage::NoEndpoints, Some((home, name))) => {
                write!(f, " calls the Service {home}/{name}, which has no ready pod")
            }
            _ => f.write_str(" does not answer"),
        }
    }
}
