//! The kinds that need no CRD: those that Kubernetes 1.34 serves by default, and OpenShift's aggregated ones.

use super::kinds::ServedKind;

struct Group {
    name: &'static str,
    version: &'static str,
    namespaced: &'static [&'static str],
    cluster_scoped: &'static [&'static str],
}

pub fn built_in_kinds<'k>() -> impl Iterator<Item = ServedKind<'k>> {
    GROUPS.iter().flat_map(|group| {
        let served = move |namespaced| {
            move |&kind: &&'static str| ServedKind {
                group: group.name,
                version: Some(group.version),
                kind,
                plural: None,
                namespaced,
            }
        };
        group.namespaced.iter().map(served(true)).chain(group.cluster_scoped.iter().map(served(false)))
    })
}

const GROUPS: &[Group] = &[
    Group {
        name: "",
        version: "v1",
        namespaced: &[
            "Binding",
            "ConfigMap",
            "Endpoints",
            "Event",
            "LimitRange",
            "PersistentVolumeClaim",
            "Pod",
            "PodTemplate",
            "ReplicationController",
            "ResourceQuota",
            "Secret",
            "Service",
            "ServiceAccount",
        ],
        cluster_scoped: &["ComponentStatus", "Namespace", "Node", "PersistentVolume"],
    },
    Group {
        name: "admissionregistration.k8s.io",
        version: "v1",
        namespaced: &[],
        cluster_scoped: &[
            "MutatingWebhookConfiguration",
            "ValidatingAdmissionPolicy",
            "ValidatingAdmissionPolicyBinding",
            "ValidatingWebhookConfiguration",
        ],
    },
    Group {
        name: "apiextensions.k8s.io",
        version: "v1",
        namespaced: &[],
        cluster_scoped: &["CustomResourceDefinition"],
    },
    Group { name: "apiregistration.k8s.io", version: "v1", namespaced: &[], cluster_scoped: &["APIService"] },
    Group {
        name: "apps",
        version: "v1",
        namespaced: &["ControllerRevision", "DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"],
        cluster_scoped: &[],
    },
    Group {
        name: "authentication.k8s.io",
        version: "v1",
        namespaced: &[],
        cluster_scoped: &["SelfSubjectReview", "TokenReview"],
    },
    Group {
        name: "authorization.k8s.io",
        version: "v1",
        namespaced: &["LocalSubjectAccessReview"],
        cluster_scoped: &["SelfSubjectAccessReview", "SelfSubjectRulesReview", "SubjectAccessReview"],
    },
    Group { name: "autoscaling", version: "v1", namespaced: &["HorizontalPodAutoscaler"], cluster_scoped: &[] },
    Group { name: "autoscaling", version: "v2", namespaced: &["HorizontalPodAutoscaler"], cluster_scoped: &[] },
    Group { name: "batch", version: "v1", namespaced: &["CronJob", "Job"], cluster_scoped: &[] },
    Group {
        name: "certificates.k8s.io",
        version: "v1",
        namespaced: &[],
        cluster_scoped: &["CertificateSigningRequest"],
    },
    Group { name: "coordination.k8s.io", version: "v1", namespaced: &["Lease"], cluster_scoped: &[] },
    Group { name: "discovery.k8s.io", version: "v1", namespaced: &["EndpointSlice"], cluster_scoped: &[] },
    Group { name: "events.k8s.io", version: "v1", namespaced: &["Event"], cluster_scoped: &[] },
    Group {
        name: "flowcontrol.apiserver.k8s.io",
        version: "v1",
        namespaced: &[],
        cluster_scoped: &["FlowSchema", "PriorityLevelConfiguration"],
    },
    Group {
        name: "networking.k8s.io",
        version: "v1",
        namespaced: &["Ingress", "NetworkPolicy"],
        cluster_scoped: &["IPAddress", "IngressClass", "ServiceCIDR"],
    },
    Group { name: "node.k8s.io", version: "v1", namespaced: &[], cluster_scoped: &["RuntimeClass"] },
    Group { name: "policy", version: "v1", namespaced: &["PodDisruptionBudget"], cluster_scoped: &[] },
    Group {
        name: "rbac.authorization.k8s.io",
        version: "v1",
        namespaced: &["Role", "RoleBinding"],
        cluster_scoped: &["ClusterRole", "ClusterRoleBinding"],
    },
    Group {
        name: "resource.k8s.io",
        version: "v1",
        namespaced: &["ResourceClaim", "ResourceClaimTemplate"],
        cluster_scoped: &["DeviceClass", "ResourceSlice"],
    },
    Group { name: "scheduling.k8s.io", version: "v1", namespaced: &[], cluster_scoped: &["PriorityClass"] },
    Group {
        name: "storage.k8s.io",
        version: "v1",
        namespaced: &["CSIStorageCapacity"],
        cluster_scoped: &["CSIDriver", "CSINode", "StorageClass", "VolumeAttachment", "VolumeAttributesClass"],
    },
    Group { name: "apps.openshift.io", version: "v1", namespaced: &["DeploymentConfig"], cluster_scoped: &[] },
    Group {
        name: "authorization.openshift.io",
        version: "v1",
        namespaced: &["Role", "RoleBinding"],
        cluster_scoped: &["ClusterRole", "ClusterRoleBinding"],
    },
    Group { name: "build.openshift.io", version: "v1", namespaced: &["Build", "BuildConfig"], cluster_scoped: &[] },
    Group {
        name: "image.openshift.io",
        version: "v1",
        namespaced: &["ImageStream", "ImageStreamTag", "ImageTag"],
        cluster_scoped: &["Image"],
    },
    Group { name: "oauth.openshift.io", version: "v1", namespaced: &[], cluster_scoped: &["OAuthClient"] },
    Group { name: "project.openshift.io", version: "v1", namespaced: &[], cluster_scoped: &["Project"] },
    Group { name: "route.openshift.io", version: "v1", namespaced: &["Route"], cluster_scoped: &[] },
    Group {
        name: "security.openshift.io",
        version: "v1",
        namespaced: &[],
        cluster_scoped: &["RangeAllocation", "SecurityContextConstraints"],
    },
    Group {
        name: "template.openshift.io",
        version: "v1",
        namespaced: &["Template", "TemplateInstance"],
        cluster_scoped: &["BrokerTemplateInstance"],
    },
    Group { name: "user.openshift.io", version: "v1", namespaced: &[], cluster_scoped: &["Group", "Identity", "User"] },
];
