//! What a host picks once. The checks read these options, and never learn who calls them.

use crate::lookup::LookupError;

/// How a request is judged, apart from what the user's settings say.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub limits: Limits,
    /// The namespaces that are exempt unless the settings list some.
    pub exempt_by_default: &'static [&'static str],
    /// The object exists already. It has no requester, cannot be patched, and all its containers count.
    pub is_object_stored: bool,
    /// The actions `warn` and `repair` refuse, as `deny` does.
    pub fails_every_violation: bool,
    /// A cached "no" from the authorizer is asked again before anything is refused or repaired.
    pub confirms_cached_refusals: bool,
    /// On OpenShift the cluster judges this same request, so we step aside where it does and where we are unsure.
    pub defers_to_openshift: bool,
    /// The host patches what the cluster stores, and may one day be gone. So it writes assigned IDs into templates, and
    /// marks the claims whose data belongs to them.
    pub makes_ids_last: bool,
    /// A namespace with no range and an unknown CRD may only be missing from what the host can see.
    pub sees_part_of_cluster: bool,
    /// The host knows every kind that the cluster serves, whatever else it cannot see.
    pub knows_every_kind: bool,
    /// The question is whether the pods will run, and not only whether this request goes through. So unchanged
    /// templates are judged, a Pod gets what the API server adds to it, and the kubelet's refusals count.
    pub follows_pods_to_the_node: bool,
    /// The decision says which profile admits each pod and what it fills in, in place of writing that into a Pod.
    pub reports_choices: bool,
    /// Under the action `deny`, the decision also holds what `repair` would do.
    pub proposes_repairs: bool,
    /// What the host's users can do about a failed look-up.
    pub lookup_advice: fn(&LookupError) -> Option<String>,
}

/// The most that one request may cost. Past a limit it gets `limit-exceeded`.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Distinct questions for the authorizer.
    pub questions: usize,
    /// Distinct newly blocking owners in one list.
    pub owners: usize,
    /// Images whose user is asked from a registry.
    pub image_lookups: usize,
    /// The work of the checks, estimated in WebAssembly instructions.
    pub steps: u64,
}

impl Options {
    /// Decides a request that is on its way into a cluster.
    pub const ADMISSION: Self = Self {
        limits: Limits { questions: 100_000, owners: 10_000, image_lookups: 1_000, steps: 20_000_000_000 },
        exempt_by_default: &[],
        is_object_stored: false,
        fails_every_violation: false,
        confirms_cached_refusals: false,
        defers_to_openshift: false,
        makes_ids_last: false,
        sees_part_of_cluster: false,
        knows_every_kind: false,
        follows_pods_to_the_node: false,
        reports_choices: false,
        proposes_repairs: false,
        lookup_advice: |_| None,
    };

    /// Predicts what will become of a manifest that nobody has sent yet.
    pub const PREDICTION: Self =
        Self { sees_part_of_cluster: true, follows_pods_to_the_node: true, reports_choices: true, ..Self::ADMISSION };
}
