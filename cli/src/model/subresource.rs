//! The fields that OpenShift lets only some senders set. Each takes a permission on a subresource that serves nothing else.
//!
//! Two more such checks never apply as OpenShift is shipped: the one for an Ingress's hosts knows only the removed
//! group `extensions`, and the one for `pods/binding` is off.

use clusterfit_policy::model::access::{Permission, Verb};

use super::manifest::Manifest;

const ROUTES: &str = "route.openshift.io";
const BUILDS: &str = "build.openshift.io";
const DISCOVERY: &str = "discovery.k8s.io";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Subresource {
    /// The host of a new Route, and the certificates of any.
    RouteHost,
    /// Another host or subdomain for a Route that exists.
    RouteHostChange,
    /// An address in the pod or service network, or a port of the machine config server.
    RestrictedEndpointSlices,
    RestrictedEndpoints,
    ExternalIps,
    CustomBuild,
    DockerBuild,
    OptimizedDockerBuild,
    PipelineBuild,
    SourceBuild,
}

impl Subresource {
    /// Of two whose refusals can stand in one line, the more specific comes first.
    pub const ALL: [Self; 10] = [
        Self::RouteHost,
        Self::RouteHostChange,
        Self::RestrictedEndpointSlices,
        Self::RestrictedEndpoints,
        Self::ExternalIps,
        Self::CustomBuild,
        Self::DockerBuild,
        Self::OptimizedDockerBuild,
        Self::PipelineBuild,
        Self::SourceBuild,
    ];

    /// For an object in this namespace. Empty text stands for every namespace.
    pub fn permission(self, namespace: &str) -> Permission {
        let create = |group, resource, sub| Permission::new(Verb::Create, group, resource, sub, namespace);
        match self {
            Self::RouteHost => create(ROUTES, "routes", "custom-host"),
            Self::RouteHostChange => Permission { verb: Verb::Update, ..Self::RouteHost.permission(namespace) },
            Self::RestrictedEndpointSlices => create(DISCOVERY, "endpointslices", "restricted"),
            Self::RestrictedEndpoints => create("", "endpoints", "restricted"),
            // OpenShift asks for the singular, in a group of its own, and in no namespace.
            Self::ExternalIps => Permission::new(Verb::Create, "network.openshift.io", "service", "externalips", ""),
            Self::CustomBuild => create(BUILDS, "builds", "custom"),
            Self::DockerBuild => create(BUILDS, "builds", "docker"),
            Self::OptimizedDockerBuild => create(BUILDS, "builds", "optimizeddocker"),
            Self::PipelineBuild => create(BUILDS, "builds", "jenkinspipeline"),
            Self::SourceBuild => create(BUILDS, "builds", "source"),
        }
    }

    /// The group and the plurals of the objects that have the field.
    pub fn guarded(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::RouteHost | Self::RouteHostChange => (ROUTES, &["routes"]),
            Self::RestrictedEndpointSlices => (DISCOVERY, &["endpointslices"]),
            Self::RestrictedEndpoints => ("", &["endpoints"]),
            Self::ExternalIps => ("", &["services"]),
            Self::CustomBuild
            | Self::DockerBuild
            | Self::OptimizedDockerBuild
            | Self::PipelineBuild
            | Self::SourceBuild => (BUILDS, &["buildconfigs", "builds"]),
        }
    }

    /// The first of those that guard a field of this kind. Old manifests leave out the group of OpenShift's kinds.
    pub fn of_kind(group: &str, kind: &str) -> Option<Self> {
        match (group, kind) {
            (ROUTES | "", "Route") => Some(Self::RouteHost),
            (DISCOVERY, "EndpointSlice") => Some(Self::RestrictedEndpointSlices),
            ("", "Endpoints") => Some(Self::RestrictedEndpoints),
            ("", "Service") => Some(Self::ExternalIps),
            (BUILDS | "", "Build" | "BuildConfig") => Some(Self::CustomBuild),
            _ => None,
        }
    }

    /// The same for one object. Hardly any Service has the field.
    pub fn guarding(manifest: &Manifest) -> Option<Self> {
        let member = Self::of_kind(manifest.identity.group(), &manifest.identity.kind)?;
        (member != Self::ExternalIps || manifest.json.contains("\"externalIPs\"")).then_some(member)
    }

    /// Whether a rule with `resourceNames` can grant it.
    pub fn is_asked_by_name(self) -> bool {
        !matches!(self, Self::RouteHost | Self::RouteHostChange | Self::ExternalIps)
    }

    /// What the permission allows. It reads on from "may".
    pub fn purpose(self) -> &'static str {
        match self {
            Self::RouteHost => "set a Route's host or certificate",
            Self::RouteHostChange => "change a Route's host or subdomain",
            Self::RestrictedEndpointSlices => "put a restricted address or port into an EndpointSlice",
            Self::RestrictedEndpoints => "put a restricted address or port into Endpoints",
            Self::ExternalIps => "give a Service external IPs",
            Self::CustomBuild => "use the Custom build strategy",
            Self::DockerBuild => "use the Docker build strategy",
            Self::OptimizedDockerBuild => "use the Docker build strategy with an image optimization policy",
            Self::PipelineBuild => "use the JenkinsPipeline build strategy",
            Self::SourceBuild => "use the Source build strategy",
        }
    }

    /// How the API server refuses it. Each refusal is a list of phrases that stand in one line, in that order.
    pub fn refusals(self) -> &'static [&'static [&'static str]] {
        match self {
            Self::RouteHost => &[
                &["Forbidden: you do not have permission to set the host field of the route"],
                &["you do not have permission to set certificate fields on the route"],
            ],
            Self::RouteHostChange => &[
                &["Invalid value", "you do not have permission to set the host field of the route"],
                &["you do not have permission to set the subdomain field of the route"],
                // Older releases say no more than this.
                &["Route", "spec.host: Invalid value", "field is immutable"],
                &["Route", "spec.subdomain: Invalid value", "field is immutable"],
            ],
            Self::RestrictedEndpointSlices => {
                &[&["endpointslices.discovery.k8s.io ", "is forbidden: endpoint ", " is not allowed"]]
            }
            Self::RestrictedEndpoints => &[&["is forbidden: endpoint ", " is not allowed"]],
            Self::ExternalIps => {
                &[&["Forbidden: externalIPs have been disabled"], &["Forbidden: externalIP is not allowed"]]
            }
            Self::CustomBuild => &[&["build strategy Custom is not allowed"]],
            Self::DockerBuild | Self::OptimizedDockerBuild => &[&["build strategy Docker is not allowed"]],
            Self::PipelineBuild => &[&["build strategy JenkinsPipeline is not allowed"]],
            Self::SourceBuild => &[&["build strategy Source is not allowed"]],
        }
    }

    /// The one that this line tells a refusal of.
    pub fn refused_in(line: &str) -> Option<Self> {
        let is_said = |phrases: &&[&str]| {
            phrases.iter().try_fold(line, |rest, phrase| Some(rest.split_once(phrase)?.1)).is_some()
        };
        Self::ALL.into_iter().find(|member| member.refusals().iter().any(is_said))
    }
}
