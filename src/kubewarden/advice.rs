//! What a Kubewarden administrator can do about a failed look-up.

use crate::lookup::{Cause, LookupError, Source};

impl LookupError {
    pub fn cure(&self) -> String {
        let (api_version, kind, plural) = self.source.resource();
        match (&self.cause, self.source) {
            (Cause::CapabilityNotGranted, _) => "allow that host capability for the policy (hostCapabilities)".into(),
            (_, Source::Registry) => {
                "state the image's user in pods.images.users, or give the PolicyServer an imagePullSecret".into()
            }
            (Cause::KindNotGranted, _) => {
                format!("add {{apiVersion: {api_version}, kind: {kind}}} to the policy's contextAwareResources")
            }
            (Cause::Forbidden, Source::Authorizer) => format!("let the PolicyServer's service account create {plural}"),
            (Cause::Forbidden, _) => format!("let the PolicyServer's service account get, list and watch {plural}"),
            (Cause::NotServed, Source::Sccs) => "use `defaults` in pods.profiles: `cluster` needs OpenShift".into(),
            (Cause::NotFound, _) => format!("create the {kind} first"),
            (Cause::NoCluster, _) => "connect the host to a cluster (kwctl: --allow-context-aware)".into(),
            (Cause::TooMany(_), _) => "split the object, or list fewer profiles in pods.profiles".into(),
            (Cause::NotServed | Cause::Other(_), _) => "try again, and see the policy-server's log if it stays".into(),
        }
    }
}
