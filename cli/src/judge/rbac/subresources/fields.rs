//! The fields of an object for which OpenShift demands a permission of its sender.

use clusterfit_policy::json::Path;
use clusterfit_policy::text::Shown;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::networks::Networks;
use crate::model::{Manifest, Metadata, Subresource, typed};

/// Those of the machine config server, which hands out the credentials of nodes.
const RESTRICTED_PORTS: [i64; 2] = [22623, 22624];
const GENERATED_HOST: &str = "openshift.io/host.generated";

pub(super) struct Demand {
    pub member: Subresource,
    pub path: Path,
    /// What is there. It reads on from the path.
    pub fact: String,
}

/// How the object comes to be sent.
#[derive(Clone, Copy)]
pub(super) enum Sending<'s> {
    New,
    /// It is applied to this one, which keeps the fields that it leaves out.
    Over(&'s Manifest),
    /// It is what some cluster has stored of a new object.
    AsStored,
}

/// A field of the wrong type is left to schema checkers.
pub(super) fn demands(manifest: &Manifest, sending: Sending<'_>, networks: &Networks) -> Vec<Demand> {
    let found = match Subresource::guarding(manifest) {
        Some(Subresource::RouteHost) => of_route(manifest, sending),
        Some(Subresource::RestrictedEndpoints) => of_endpoints(manifest, sending, networks),
        Some(Subresource::RestrictedEndpointSlices) => of_slice(manifest, sending, networks),
        Some(Subresource::ExternalIps) => of_service(manifest, sending, networks),
        Some(_) => of_build(manifest),
        None => None,
    };
    found.unwrap_or_default()
}

impl Sending<'_> {
    fn stored<T: DeserializeOwned>(self) -> Option<T> {
        if let Self::Over(stored) = self { typed::read(stored).ok() } else { None }
    }
}

#[derive(Deserialize)]
struct With<S> {
    spec: S,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Route {
    host: String,
    subdomain: String,
    tls: Tls,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Tls {
    certificate: String,
    key: String,
    ca_certificate: String,
    #[serde(rename = "destinationCACertificate")]
    destination_ca_certificate: String,
    external_certificate: Named,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Named {
    name: String,
}

fn of_route(manifest: &Manifest, sending: Sending<'_>) -> Option<Vec<Demand>> {
    let new = typed::read::<With<Route>>(manifest).ok()?.spec;
    let stored = sending.stored::<With<Route>>().map(|route| route.spec);
    let (is_update, old) = (stored.is_some(), stored.unwrap_or_default());
    let is_changed = |new: &String, old: &String| !new.is_empty() && new != old;
    let demand = |member, key, fact: &str| Demand { member, path: Path::of(&["spec", key]), fact: fact.to_owned() };
    let mut demands = Vec::new();
    if is_update {
        let fields = [("host", &new.host, &old.host), ("subdomain", &new.subdomain, &old.subdomain)];
        let changed = fields.into_iter().filter(|(_, new, old)| is_changed(new, old));
        demands.extend(changed.map(|(key, ..)| demand(Subresource::RouteHostChange, key, "changes")));
    } else if !new.host.is_empty() {
        let is_generated = matches!(sending, Sending::AsStored)
            && Metadata::of(manifest).ok()?.annotations.get(GENERATED_HOST).is_some_and(|it| it == "true");
        demands.extend((!is_generated).then(|| demand(Subresource::RouteHost, "host", "is set")));
    }
    let (new, old) = (new.tls, old.tls);
    // The Secret may have changed, so an external certificate counts as new each time.
    let has_new_certificate = !new.external_certificate.name.is_empty()
        || is_changed(&new.certificate, &old.certificate)
        || is_changed(&new.key, &old.key)
        || is_changed(&new.ca_certificate, &old.ca_certificate)
        || is_changed(&new.destination_ca_certificate, &old.destination_ca_certificate);
    // Who may change the host may change these too. The path stops short of the key, which must not be quoted.
    if has_new_certificate && (!is_update || demands.is_empty()) {
        demands.push(demand(Subresource::RouteHost, "tls", "has a certificate"));
    }
    Some(demands)
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(default)]
struct Endpoints {
    subsets: Vec<Subset>,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
struct Subset {
    addresses: Vec<Address>,
    not_ready_addresses: Vec<Address>,
    ports: Vec<Port>,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
struct Address {
    ip: String,
    target_ref: Target,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(default)]
struct Slice {
    endpoints: Vec<Endpoint>,
    ports: Vec<Port>,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
struct Endpoint {
    addresses: Vec<String>,
    target_ref: Target,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(default)]
struct Target {
    kind: String,
}

#[derive(Deserialize, PartialEq)]
#[serde(default)]
struct Port {
    name: String,
    port: i64,
    protocol: String,
}

impl Default for Port {
    fn default() -> Self {
        Self { name: String::new(), port: 0, protocol: "TCP".into() }
    }
}

/// Finds what is restricted in Endpoints or in an EndpointSlice.
struct Restrictions<'r> {
    member: Subresource,
    sending: Sending<'r>,
    networks: &'r Networks,
}

impl Restrictions<'_> {
    fn address(&self, path: Path, address: &str, target: &Target) -> Option<Demand> {
        // The cluster that has stored it may have another pod network.
        let is_of_pod = matches!(self.sending, Sending::AsStored) && target.kind == "Pod";
        let network = self.networks.restricting(address).or(is_of_pod.then_some("the pod network"))?;
        Some(Demand { member: self.member, path, fact: format!("is {}, in {network}", Shown(address)) })
    }

    fn ports(&self, list: Path, ports: &[Port]) -> Option<Demand> {
        let index = ports.iter().position(|it| it.protocol == "TCP" && RESTRICTED_PORTS.contains(&it.port))?;
        let fact = format!("is {}, a port of the machine config server", ports[index].port);
        Some(Demand { member: self.member, path: list.index(index).key("port"), fact })
    }
}

fn of_endpoints(manifest: &Manifest, sending: Sending<'_>, networks: &Networks) -> Option<Vec<Demand>> {
    let new = typed::read::<Endpoints>(manifest).ok().filter(|new| sending.stored().as_ref() != Some(new))?;
    let restrictions = Restrictions { member: Subresource::RestrictedEndpoints, sending, networks };
    let mut demands = Vec::new();
    for (index, subset) in new.subsets.iter().enumerate() {
        let path = |key| Path::of(&["subsets"]).index(index).key(key);
        for (key, addresses) in [("addresses", &subset.addresses), ("notReadyAddresses", &subset.not_ready_addresses)] {
            let restricted = |(at, it): (usize, &Address)| {
                restrictions.address(path(key).index(at).key("ip"), &it.ip, &it.target_ref)
            };
            demands.extend(addresses.iter().enumerate().filter_map(restricted));
        }
        demands.extend(restrictions.ports(path("ports"), &subset.ports));
    }
    Some(demands)
}

fn of_slice(manifest: &Manifest, sending: Sending<'_>, networks: &Networks) -> Option<Vec<Demand>> {
    let new = typed::read::<Slice>(manifest).ok().filter(|new| sending.stored().as_ref() != Some(new))?;
    let restrictions = Restrictions { member: Subresource::RestrictedEndpointSlices, sending, networks };
    let mut demands = Vec::new();
    for (index, Endpoint { addresses, target_ref }) in new.endpoints.iter().enumerate() {
        let path = |at| Path::of(&["endpoints"]).index(index).key("addresses").index(at);
        let restricted = |(at, address): (usize, &String)| restrictions.address(path(at), address, target_ref);
        demands.extend(addresses.iter().enumerate().filter_map(restricted));
    }
    demands.extend(restrictions.ports(Path::of(&["ports"]), &new.ports));
    Some(demands)
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Service {
    #[serde(rename = "externalIPs")]
    external_ips: Vec<String>,
}

fn of_service(manifest: &Manifest, sending: Sending<'_>, networks: &Networks) -> Option<Vec<Demand>> {
    let addresses = typed::read::<With<Service>>(manifest).ok()?.spec.external_ips;
    let stored = sending.stored::<With<Service>>().map(|service| service.spec.external_ips).unwrap_or_default();
    let demand = |(index, address): (usize, &String)| {
        let is_assigned =
            (matches!(sending, Sending::AsStored) || stored.contains(address)) && networks.assigns_external(address);
        (!is_assigned && !networks.allows_external(address)).then(|| Demand {
            member: Subresource::ExternalIps,
            path: Path::of(&["spec", "externalIPs"]).index(index),
            fact: format!("is {}, which no external IP policy allows", Shown(address)),
        })
    };
    Some(addresses.iter().enumerate().filter_map(demand).collect())
}

#[derive(Deserialize)]
struct Build {
    strategy: Strategy,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Strategy {
    #[serde(rename = "type", default)]
    name: String,
    docker_strategy: Option<DockerStrategy>,
    custom_strategy: Option<IgnoredAny>,
    source_strategy: Option<IgnoredAny>,
    jenkins_pipeline_strategy: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DockerStrategy {
    image_optimization_policy: Option<String>,
}

fn of_build(manifest: &Manifest) -> Option<Vec<Demand>> {
    let strategy = typed::read::<With<Build>>(manifest).ok()?.spec.strategy;
    let policy = strategy.docker_strategy.as_ref().and_then(|docker| docker.image_optimization_policy.as_deref());
    // The server fills in an empty `dockerStrategy` for the type, and for no other.
    let strategies = [
        (policy.is_some_and(|policy| policy != "None"), Subresource::OptimizedDockerBuild, "an optimized Docker"),
        (strategy.docker_strategy.is_some() || strategy.name == "Docker", Subresource::DockerBuild, "the Docker"),
        (strategy.custom_strategy.is_some(), Subresource::CustomBuild, "the Custom"),
        (strategy.source_strategy.is_some(), Subresource::SourceBuild, "the Source"),
        (strategy.jenkins_pipeline_strategy.is_some(), Subresource::PipelineBuild, "the JenkinsPipeline"),
    ];
    let (_, member, name) = strategies.into_iter().find(|(is_used, ..)| *is_used)?;
    Some(vec![Demand { member, path: Path::of(&["spec", "strategy"]), fact: format!("is {name} strategy") }])
}
