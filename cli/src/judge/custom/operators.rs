//! The operators whose pods are known, as read from their source.

use clusterfit_policy::settings::Layout;

use super::draft::Level;
use super::recipe::Part::*;
use super::recipe::{BlindSpot, IgnoredUid, Part, Recipe, When};

const PROMETHEUS: &str = "monitoring.coreos.com";
const IN_SPEC: &[&str] = &["spec", "template"];

/// The kinds that hold a whole pod in one place, among them old spellings of built-in ones.
pub(super) const WHOLE_PODS: [(&str, &str, &[&str], Layout); 12] = [
    (PROMETHEUS, "Prometheus", &["spec"], Layout::Inline),
    (PROMETHEUS, "PrometheusAgent", &["spec"], Layout::Inline),
    (PROMETHEUS, "Alertmanager", &["spec"], Layout::Inline),
    (PROMETHEUS, "ThanosRuler", &["spec"], Layout::Inline),
    ("argoproj.io", "Rollout", IN_SPEC, Layout::Template),
    ("keda.sh", "ScaledJob", &["spec", "jobTargetRef", "template"], Layout::Template),
    ("serving.knative.dev", "Service", IN_SPEC, Layout::Template),
    ("serving.knative.dev", "Configuration", IN_SPEC, Layout::Template),
    ("extensions", "Deployment", IN_SPEC, Layout::Template),
    ("extensions", "DaemonSet", IN_SPEC, Layout::Template),
    ("extensions", "ReplicaSet", IN_SPEC, Layout::Template),
    ("", "DeploymentConfig", IN_SPEC, Layout::Template),
];

/// A kind whose operator puts pods together from several fields.
pub(super) struct Kind {
    pub group: &'static str,
    pub name: &'static str,
    /// Where the paths of its recipes and blind spots start.
    pub spec: &'static str,
    pub recipes: &'static [Recipe],
    pub blind_spots: &'static [BlindSpot],
    pub ignored_uids: &'static [IgnoredUid],
    /// Said with every refusal.
    pub note: Option<&'static str>,
}

const fn kind(group: &'static str, name: &'static str, recipes: &'static [Recipe]) -> Kind {
    Kind { group, name, spec: "spec", recipes, blind_spots: &[], ignored_uids: &[], note: None }
}

const fn pod(at: &'static [&'static str], account: &'static str, parts: &'static [Part]) -> Recipe {
    Recipe { at, when: When::Always, account, parts }
}

const ITSELF: &[&str] = &[""];

pub(super) const KINDS: &[Kind] = &[
    Kind { ignored_uids: POSTGRES_UIDS, ..kind("postgresql.cnpg.io", "Cluster", &[pod(ITSELF, "{name}", POSTGRES)]) },
    kind("postgresql.cnpg.io", "Pooler", &[pod(ITSELF, "{name}", PGBOUNCER)]),
    kind("elasticsearch.k8s.elastic.co", "Elasticsearch", &[pod(&["nodeSets.*"], "default", ELASTIC_WITH_GROUP)]),
    kind("kibana.k8s.elastic.co", "Kibana", &[pod(ITSELF, "default", ELASTIC_WITH_GROUP)]),
    kind("logstash.k8s.elastic.co", "Logstash", &[pod(ITSELF, "default", ELASTIC_WITH_GROUP)]),
    kind("apm.k8s.elastic.co", "ApmServer", ELASTIC),
    kind("enterprisesearch.k8s.elastic.co", "EnterpriseSearch", ELASTIC),
    kind("maps.k8s.elastic.co", "ElasticMapsServer", ELASTIC),
    kind("packageregistry.k8s.elastic.co", "PackageRegistry", ELASTIC),
    kind("beat.k8s.elastic.co", "Beat", &[pod(&["daemonSet", "deployment"], "default", BEAT)]),
    kind("agent.k8s.elastic.co", "Agent", &[pod(&["daemonSet", "deployment", "statefulSet"], "default", AGENT)]),
    kind("kafka.strimzi.io", "Kafka", KAFKA),
    kind("kafka.strimzi.io", "KafkaNodePool", &[pod(ITSELF, "{cluster}-kafka", STRIMZI)]),
    kind("kafka.strimzi.io", "KafkaConnect", &[pod(ITSELF, "{name}-connect", STRIMZI)]),
    kind("kafka.strimzi.io", "KafkaMirrorMaker2", &[pod(ITSELF, "{name}-mirrormaker2", STRIMZI)]),
    kind("kafka.strimzi.io", "KafkaBridge", &[pod(ITSELF, "{name}-bridge", STRIMZI)]),
    tekton("Task", &[pod(ITSELF, "pipeline", TASK)], &[]),
    tekton("ClusterTask", &[pod(ITSELF, "pipeline", TASK)], &[]),
    tekton("StepAction", &[pod(ITSELF, "pipeline", &[Containers("")])], &[]),
    tekton("Pipeline", &[pod(&["tasks.*.taskSpec", "finally.*.taskSpec"], "pipeline", TASK)], PIPELINE_BLIND_SPOTS),
    tekton("TaskRun", TASK_RUN, &[reference("taskRef", "Task")]),
    tekton("PipelineRun", PIPELINE_RUN, PIPELINE_RUN_BLIND_SPOTS),
    argo("Workflow", "spec"),
    argo("WorkflowTemplate", "spec"),
    argo("ClusterWorkflowTemplate", "spec"),
    argo("CronWorkflow", "spec.workflowSpec"),
    kind("sparkoperator.k8s.io", "SparkApplication", SPARK),
    Kind { spec: "spec.template", ..kind("sparkoperator.k8s.io", "ScheduledSparkApplication", SPARK) },
    Kind { blind_spots: &[SIDECAR], ..kind("opentelemetry.io", "OpenTelemetryCollector", COLLECTOR) },
    kind("opentelemetry.io", "TargetAllocator", &[pod(ITSELF, "{name}-targetallocator", OPEN_TELEMETRY)]),
    kind("opentelemetry.io", "OpAMPBridge", &[pod(ITSELF, "{name}-opamp-bridge", OPEN_TELEMETRY)]),
    kind("minio.min.io", "Tenant", &[pod(&["pools.*"], "{name}-sa", MINIO_POOL), pod(&["kes"], "default", MINIO_KES)]),
];

// CloudNativePG gives its pods no pod-level security context where it finds SCCs.

const POSTGRES_UIDS: &[IgnoredUid] = &[
    IgnoredUid { at: "postgresUID", default: Some(26) },
    IgnoredUid { at: "podSecurityContext.runAsUser", default: None },
];

const POSTGRES: &[Part] = &[
    Pod("serviceAccountName", "serviceAccountName"),
    Main("securityContext", "securityContext"),
    Annotations("inheritedMetadata.annotations"),
    Claims("storage"),
    UnlessOpenShift(&[
        Pod("securityContext", "podSecurityContext"),
        DefaultIds {
            unless: &["podSecurityContext", "postgresUID"],
            level: Level::Pod,
            ids: &[("runAsUser", 26), ("fsGroup", 26)],
            advice: "set postgresUID and postgresGID to allowed IDs",
        },
        Pod("securityContext.runAsUser", "postgresUID"),
        Pod("securityContext.fsGroup", "postgresGID"),
    ]),
];

const PGBOUNCER: &[Part] = &[
    Overwritten("template.spec.securityContext"),
    Pod("serviceAccountName", "serviceAccountName"),
    Pod("hostNetwork", "template.spec.hostNetwork"),
    Containers("template.spec.containers.*"),
    InitContainers("template.spec.initContainers.*"),
    Volumes("template.spec.volumes.*"),
    Annotations("template.metadata.annotations"),
];

// Elastic Cloud on Kubernetes.

const ELASTIC: &[Recipe] = &[pod(ITSELF, "default", &[Template("podTemplate")])];

const ELASTIC_WITH_GROUP: &[Part] = &[
    Template("podTemplate"),
    Claims("volumeClaimTemplates"),
    UnlessOpenShift(&[DefaultIds {
        unless: &["podTemplate.spec.securityContext"],
        level: Level::Pod,
        ids: &[("fsGroup", 1000)],
        advice: "give the pod template a securityContext of its own",
    }]),
];

const BEAT: &[Part] = &[
    Template("podTemplate"),
    DefaultHostPath { name: "beat-data", advice: "give the pod template an emptyDir volume named beat-data" },
];

const AGENT: &[Part] = &[
    Template("podTemplate"),
    Claims("volumeClaimTemplates"),
    DefaultHostPath { name: "agent-data", advice: "give the pod template an emptyDir volume named agent-data" },
];

// Strimzi. Each component has only its own of these containers.

const KAFKA: &[Recipe] = &[
    pod(&["kafka"], "{name}-kafka", STRIMZI),
    pod(&["zookeeper"], "{name}-zookeeper", STRIMZI),
    pod(&["entityOperator"], "{name}-entity-operator", STRIMZI),
    pod(&["cruiseControl"], "{name}-cruise-control", STRIMZI),
    pod(&["kafkaExporter"], "{name}-kafka-exporter", STRIMZI),
];

const STRIMZI: &[Part] = &[
    Pod("securityContext", "template.pod.securityContext"),
    Pod("hostUsers", "template.pod.hostUsers"),
    Volumes("template.pod.volumes.*"),
    Annotations("template.pod.metadata.annotations"),
    Claims("storage"),
    InitContainers("template.initContainer"),
    Containers("template.kafkaContainer"),
    Containers("template.zookeeperContainer"),
    Containers("template.topicOperatorContainer"),
    Containers("template.userOperatorContainer"),
    Containers("template.cruiseControlContainer"),
    Containers("template.connectContainer"),
    Containers("template.bridgeContainer"),
    Containers("template.container"),
    Containers("template.tlsSidecarContainer"),
];

// Tekton. `pipeline` is the default service account of OpenShift Pipelines.

const fn tekton(name: &'static str, recipes: &'static [Recipe], blind_spots: &'static [BlindSpot]) -> Kind {
    let note = "OpenShift Pipelines lets the service account `pipeline` use its own SCC, which allows any UID. \
                That counts here only with --live or --cluster.";
    Kind { blind_spots, note: Some(note), ..kind("tekton.dev", name, recipes) }
}

const fn reference(at: &'static str, kind: &'static str) -> BlindSpot {
    BlindSpot {
        at,
        mentions: &[],
        refers_to: Some(kind),
        problem: "refers to steps that are not in the input, so they were not judged",
        advice: "add the resource that defines those steps to the input",
    }
}

const TASK: &[Part] = &[
    Containers("steps.*"),
    ContainerDefaults("stepTemplate.securityContext"),
    Containers("sidecars.*"),
    Volumes("volumes.*"),
];

const TASK_RUN: &[Recipe] = &[pod(
    ITSELF,
    "pipeline",
    &[
        Spec("podTemplate"),
        Pod("serviceAccountName", "serviceAccountName"),
        Containers("taskSpec.steps.*"),
        ContainerDefaults("taskSpec.stepTemplate.securityContext"),
        Containers("taskSpec.sidecars.*"),
        Volumes("taskSpec.volumes.*"),
    ],
)];

/// `v1beta1` has the pod template and the account in the spec itself, and `v1` in `taskRunTemplate`.
const PIPELINE_RUN: &[Recipe] = &[
    pod(
        &["pipelineSpec.tasks.*", "pipelineSpec.finally.*", "pipelineRef"],
        "pipeline",
        &[
            Spec("/taskRunTemplate.podTemplate"),
            Spec("/podTemplate"),
            Pod("serviceAccountName", "/taskRunTemplate.serviceAccountName"),
            Pod("serviceAccountName", "/serviceAccountName"),
            Containers("taskSpec.steps.*"),
            ContainerDefaults("taskSpec.stepTemplate.securityContext"),
            Containers("taskSpec.sidecars.*"),
            Volumes("taskSpec.volumes.*"),
        ],
    ),
    Recipe {
        at: &["taskRunSpecs.*"],
        when: When::HasOneOf(&["podTemplate", "taskPodTemplate"]),
        account: "pipeline",
        parts: &[
            Spec("podTemplate"),
            Spec("taskPodTemplate"),
            Pod("serviceAccountName", "/taskRunTemplate.serviceAccountName"),
            Pod("serviceAccountName", "/serviceAccountName"),
            Pod("serviceAccountName", "serviceAccountName"),
            Pod("serviceAccountName", "taskServiceAccountName"),
        ],
    },
];

const PIPELINE_BLIND_SPOTS: &[BlindSpot] =
    &[reference("tasks.*.taskRef", "Task"), reference("finally.*.taskRef", "Task")];

const PIPELINE_RUN_BLIND_SPOTS: &[BlindSpot] = &[
    reference("pipelineRef", "Pipeline"),
    reference("pipelineSpec.tasks.*.taskRef", "Task"),
    reference("pipelineSpec.finally.*.taskRef", "Task"),
];

// Argo Workflows.

const fn argo(name: &'static str, spec: &'static str) -> Kind {
    Kind { spec, blind_spots: WORKFLOW_BLIND_SPOTS, ..kind("argoproj.io", name, WORKFLOW) }
}

const fn patch(at: &'static str) -> BlindSpot {
    BlindSpot {
        at,
        mentions: &["ecurityContext", "host", "olumes", "erviceAccount"],
        refers_to: None,
        problem: "changes what admission reads, and is filled in only when the workflow runs",
        advice: "move those settings into the workflow's own fields",
    }
}

const WORKFLOW_BLIND_SPOTS: &[BlindSpot] = &[
    reference("workflowTemplateRef", "WorkflowTemplate"),
    reference("templates.*.steps.*.*.templateRef", "WorkflowTemplate"),
    reference("templates.*.dag.tasks.*.templateRef", "WorkflowTemplate"),
    patch("podSpecPatch"),
    patch("templates.*.podSpecPatch"),
];

const WORKFLOW: &[Recipe] = &[
    Recipe {
        at: &["templates.*", "templates.*.steps.*.*.inline", "templates.*.dag.tasks.*.inline"],
        when: When::HasOneOf(&["container", "script", "containerSet", "resource", "data"]),
        account: "default",
        parts: WORKFLOW_STEP,
    },
    pod(&["workflowTemplateRef"], "default", WORKFLOW_STEP),
];

const WORKFLOW_STEP: &[Part] = &[
    Pod("securityContext", "/securityContext"),
    Pod("securityContext", "/templateDefaults.securityContext"),
    Pod("securityContext", "securityContext"),
    Pod("serviceAccountName", "/serviceAccountName"),
    Pod("serviceAccountName", "/templateDefaults.serviceAccountName"),
    Pod("serviceAccountName", "serviceAccountName"),
    Pod("hostNetwork", "/hostNetwork"),
    Annotations("/podMetadata.annotations"),
    Annotations("metadata.annotations"),
    Containers("container"),
    ContainerDefaults("/templateDefaults.container.securityContext"),
    Containers("script"),
    Containers("containerSet.containers.*"),
    Containers("sidecars.*"),
    InitContainers("initContainers.*"),
    MountedVolumes("volumes.*"),
    MountedVolumes("/volumes.*"),
];

// Spark. Executors run as the driver's service account unless they name their own.

const SPARK: &[Recipe] = &[pod(
    &["driver", "executor"],
    "default",
    &[
        Template("template"),
        Pod("serviceAccountName", "/driver.serviceAccount"),
        Pod("serviceAccountName", "serviceAccount"),
        Pod("securityContext", "podSecurityContext"),
        Pod("hostNetwork", "hostNetwork"),
        Main("image", "/image"),
        Main("image", "image"),
        Main("securityContext", "securityContext"),
        Main("volumeMounts", "volumeMounts"),
        Containers("sidecars.*"),
        InitContainers("initContainers.*"),
        MountedVolumes("/volumes.*"),
        Annotations("annotations"),
    ],
)];

// OpenTelemetry.

const COLLECTOR: &[Recipe] = &[
    Recipe { when: When::IsNot("mode", "sidecar"), ..pod(ITSELF, "{name}-collector", OPEN_TELEMETRY) },
    Recipe { when: When::IsTrue("enabled"), ..pod(&["targetAllocator"], "{name}-targetallocator", OPEN_TELEMETRY) },
];

const SIDECAR: BlindSpot = BlindSpot {
    at: "mode",
    mentions: &["sidecar"],
    refers_to: None,
    problem: "is sidecar, so the collector joins other pods as they are created",
    advice: "check those pods on the cluster, with the collector in them",
};

const OPEN_TELEMETRY: &[Part] = &[
    Pod("serviceAccountName", "serviceAccount"),
    Pod("securityContext", "podSecurityContext"),
    Pod("hostNetwork", "hostNetwork"),
    Pod("hostPID", "hostPID"),
    Pod("hostUsers", "hostUsers"),
    Main("image", "image"),
    Main("securityContext", "securityContext"),
    Main("ports", "ports"),
    Main("volumeMounts", "volumeMounts"),
    Containers("additionalContainers.*"),
    InitContainers("initContainers.*"),
    Volumes("volumes.*"),
    Claims("volumeClaimTemplates"),
    Annotations("podAnnotations"),
];

// MinIO runs as 1000 wherever a security context is absent, on OpenShift too.

const MINIO_ADVICE: &str = "set both securityContext and containerSecurityContext, if only to {}";

const MINIO_POD_IDS: Part = DefaultIds {
    unless: &["securityContext"],
    level: Level::Pod,
    ids: &[("runAsUser", 1000), ("fsGroup", 1000)],
    advice: MINIO_ADVICE,
};

const MINIO_POOL: &[Part] = &[
    Pod("serviceAccountName", "/serviceAccountName"),
    Pod("securityContext", "securityContext"),
    MINIO_POD_IDS,
    Main("image", "/image"),
    Main("securityContext", "containerSecurityContext"),
    DefaultIds {
        unless: &["containerSecurityContext", "securityContext.runAsUser"],
        level: Level::Main,
        ids: &[("runAsUser", 1000)],
        advice: MINIO_ADVICE,
    },
    Containers("/sideCars.containers.*"),
    InitContainers("/initContainers.*"),
    Volumes("/sideCars.volumes.*"),
    Volumes("/additionalVolumes.*"),
    Claims("volumeClaimTemplate"),
    Annotations("annotations"),
];

const MINIO_KES: &[Part] = &[
    Pod("serviceAccountName", "serviceAccountName"),
    Pod("securityContext", "securityContext"),
    MINIO_POD_IDS,
    Main("image", "image"),
    Main("securityContext", "containerSecurityContext"),
    Annotations("annotations"),
];
