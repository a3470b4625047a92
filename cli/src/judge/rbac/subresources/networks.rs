//! The addresses that OpenShift restricts, from its `Network` object or else as it is installed by default.

use std::net::IpAddr;

use anyhow::Result;
use ipnet::IpNet;
use serde::Deserialize;

use crate::cluster::Inventory;
use crate::model::typed;

const DEFAULT_PODS: [&str; 2] = ["10.128.0.0/14", "fd01::/48"];
const DEFAULT_SERVICES: [&str; 2] = ["172.30.0.0/16", "fd02::/112"];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Network {
    spec: Networks,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Networks {
    cluster_network: Vec<Block>,
    service_network: Vec<String>,
    #[serde(rename = "externalIP")]
    external_ip: ExternalIp,
}

#[derive(Deserialize)]
struct Block {
    cidr: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ExternalIp {
    policy: Policy,
    #[serde(rename = "autoAssignCIDRs")]
    assigned: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Policy {
    #[serde(rename = "allowedCIDRs")]
    allowed: Vec<String>,
    #[serde(rename = "rejectedCIDRs")]
    rejected: Vec<String>,
}

impl Networks {
    pub fn of(inventory: &Inventory<'_>) -> Result<Self> {
        let mut manifests = inventory.objects.iter().map(|object| object.manifest);
        let stated = manifests.rfind(|manifest| manifest.identity.is("config.openshift.io", "Network"));
        Ok(stated.map(typed::read::<Network>).transpose()?.unwrap_or_default().spec)
    }

    /// The name of the network for which Endpoints may not have this address. OpenShift also restricts the link-local
    /// one, but no permission helps there, since Kubernetes refuses it to everyone.
    pub fn restricting(&self, address: &str) -> Option<&'static str> {
        let are_defaults = self.cluster_network.is_empty() && self.service_network.is_empty();
        let networks = [
            (is_in(address, self.cluster_network.iter().map(|block| &block.cidr)), "the pod network"),
            (is_in(address, &self.service_network), "the service network"),
            (are_defaults && is_in(address, DEFAULT_PODS), "OpenShift's default pod network"),
            (are_defaults && is_in(address, DEFAULT_SERVICES), "OpenShift's default service network"),
        ];
        networks.into_iter().find_map(|(holds_it, name)| holds_it.then_some(name))
    }

    /// Whether anyone may give a Service this address.
    pub fn allows_external(&self, address: &str) -> bool {
        let Policy { allowed, rejected } = &self.external_ip.policy;
        is_in(address, allowed) && !is_in(address, rejected)
    }

    /// Whether OpenShift itself gives this address to Services.
    pub fn assigns_external(&self, address: &str) -> bool {
        is_in(address, &self.external_ip.assigned)
    }
}

fn is_in(address: &str, networks: impl IntoIterator<Item = impl AsRef<str>>) -> bool {
    let mut networks = networks.into_iter().filter_map(|network| network.as_ref().parse::<IpNet>().ok());
    address.parse::<IpAddr>().is_ok_and(|address| networks.any(|network| network.contains(&address.to_canonical())))
}
