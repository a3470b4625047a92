//! The operators that are known from their source.

use super::support::*;
use crate::support::*;

/// The group, the kind, a spec with `UID` for a fixed UID, the path of that UID, and the pods' service account.
#[rustfmt::skip]
const FIXED_UIDS: &[(&str, &str, &str, &str, &str)] = &[
    ("postgresql.cnpg.io", "Cluster", "{securityContext: UID}", "securityContext", "app"),
    ("postgresql.cnpg.io", "Pooler", "{template: {spec: {containers: [{name: a, securityContext: UID}]}}}", "template.spec.containers[0].securityContext", "app"),
    ("elasticsearch.k8s.elastic.co", "Elasticsearch", "{nodeSets: [{name: a}, {podTemplate: {spec: {securityContext: UID}}}]}", "nodeSets[1].podTemplate.spec.securityContext", "default"),
    ("kibana.k8s.elastic.co", "Kibana", "{podTemplate: {spec: {serviceAccountName: own, containers: [{name: kibana, securityContext: UID}]}}}", "podTemplate.spec.containers[0].securityContext", "own"),
    ("kafka.strimzi.io", "Kafka", "{kafka: {template: {pod: {securityContext: UID}}}}", "kafka.template.pod.securityContext", "app-kafka"),
    ("kafka.strimzi.io", "Kafka", "{kafka: {}, entityOperator: {template: {userOperatorContainer: {securityContext: UID}}}}", "entityOperator.template.userOperatorContainer.securityContext", "app-entity-operator"),
    ("kafka.strimzi.io", "KafkaConnect", "{template: {connectContainer: {securityContext: UID}}}", "template.connectContainer.securityContext", "app-connect"),
    ("tekton.dev", "Task", "{stepTemplate: {securityContext: UID}, steps: [{image: a}, {image: b}]}", "stepTemplate.securityContext", "pipeline"),
    ("tekton.dev", "TaskRun", "{serviceAccountName: own, podTemplate: {securityContext: UID}, taskSpec: {steps: [{image: a}]}}", "podTemplate.securityContext", "own"),
    ("tekton.dev", "Pipeline", "{finally: [{taskSpec: {sidecars: [{image: a, securityContext: UID}]}}]}", "finally[0].taskSpec.sidecars[0].securityContext", "pipeline"),
    ("tekton.dev", "PipelineRun", "{taskRunTemplate: {serviceAccountName: own, podTemplate: {securityContext: UID}}, pipelineRef: {name: a}}", "taskRunTemplate.podTemplate.securityContext", "own"),
    ("argoproj.io", "Workflow", "{securityContext: UID, serviceAccountName: own, templates: [{container: {image: a}}, {script: {image: b}}]}", "securityContext", "own"),
    ("argoproj.io", "CronWorkflow", "{workflowSpec: {templates: [{steps: [[{inline: {container: {image: a, securityContext: UID}}}]]}]}}", "workflowSpec.templates[0].steps[0][0].inline.container.securityContext", "default"),
    ("keda.sh", "ScaledJob", "{jobTargetRef: {template: {spec: {securityContext: UID, containers: [{name: a}]}}}}", "jobTargetRef.template.spec.securityContext", "default"),
    ("sparkoperator.k8s.io", "SparkApplication", "{driver: {serviceAccount: own}, executor: {securityContext: UID}}", "executor.securityContext", "own"),
    ("sparkoperator.k8s.io", "ScheduledSparkApplication", "{template: {driver: {podSecurityContext: UID}}}", "template.driver.podSecurityContext", "default"),
    ("opentelemetry.io", "OpenTelemetryCollector", "{podSecurityContext: UID}", "podSecurityContext", "app-collector"),
    ("opentelemetry.io", "OpenTelemetryCollector", "{targetAllocator: {enabled: true, securityContext: UID}}", "targetAllocator.securityContext", "app-targetallocator"),
    ("minio.min.io", "Tenant", "{pools: [{securityContext: {}, containerSecurityContext: UID}]}", "pools[0].containerSecurityContext", "app-sa"),
];

#[test]
fn a_fixed_uid_is_an_error_at_its_own_field_which_fix_removes_and_a_grant_to_the_pods_account_allows() {
    for (group, kind, spec, path, account) in FIXED_UIDS {
        let yaml = resource(group, kind, &spec.replace("UID", "{runAsUser: 1234}"));
        let checked = check(&yaml, &[]);
        assert_eq!((checked.code, errors(&checked)), (1, vec![format!("run-as-user spec.{path}.runAsUser")]), "{yaml}");
        assert!(!format!("{checked:?}").contains("assembledPods"), "{checked:?}");

        assert_eq!(run(&["fix", "-", DROP_IDS], &yaml).stdout, resource(group, kind, &spec.replace("UID", "{}")));
        assert_eq!(check(run(&["fix", "-"], &yaml).stdout, &[]).code, 0, "{yaml}");

        let bound = yaml.clone() + &binding("nonroot-v2").replace("name: web", &format!("name: {account}"));
        assert_eq!(check(&bound, &["-n", "shop"]).code, 0, "{bound}");
        assert_eq!(check(yaml + &binding("nonroot-v2"), &["-n", "shop"]).code, 1);
    }
}

#[test]
fn what_the_operator_ignores_is_no_finding() {
    for (group, kind, spec) in [
        ("postgresql.cnpg.io", "Cluster", "{postgresUID: 26, podSecurityContext: {fsGroup: 26}}"),
        ("postgresql.cnpg.io", "Pooler", "{template: {spec: {securityContext: {runAsUser: 998}}}}"),
        ("opentelemetry.io", "OpenTelemetryCollector", "{targetAllocator: {securityContext: {runAsUser: 1}}}"),
        ("sparkoperator.k8s.io", "SparkApplication", "{volumes: [{name: a, hostPath: {path: /}}], driver: {}}"),
        (
            "argoproj.io",
            "Workflow",
            "{securityContext: {runAsUser: 1}, templates: [{securityContext: {}, container: {image: a}}]}",
        ),
    ] {
        assert_eq!(check(resource(group, kind, spec), &["--strict"]).summary(), [ADMITTED], "{kind}");
    }
}

#[test]
fn an_operator_that_detects_openshift_sets_its_ids_everywhere_else() {
    let postgres = resource("postgresql.cnpg.io", "Cluster", "{postgresUID: 70}");
    assert_eq!(check(&postgres, &[]).summary(), [format!("{ADMITTED} warning:run-as-user")]);
    assert!(errors(&check(&postgres, &["--platform", "kubernetes"])).contains(&"run-as-user spec.postgresUID".into()));
}

#[test]
fn a_security_context_that_no_recipe_reads_is_not_judged() {
    let spec = "{template: {pod: {securityContext: {}}, buildPod: {securityContext: {runAsUser: 0}}}}";
    assert_eq!(
        findings(&check(resource("kafka.strimzi.io", "KafkaConnect", spec), &[])),
        ["warning:not-judged spec.template.buildPod.securityContext"]
    );
}

#[test]
fn a_volume_counts_for_the_pod_that_mounts_it() {
    let spec = "{volumes: [{name: a, hostPath: {path: /}}], driver: {}, executor: {volumeMounts: [{name: a}]}}";
    let found = errors(&check(resource("sparkoperator.k8s.io", "SparkApplication", spec), &[]));
    assert!(matches!(&found[..], [only] if only.starts_with("volumes spec.volumes[0]")), "{found:?}");
}

#[test]
fn an_operators_own_default_is_an_error_with_the_way_to_switch_it_off() {
    let pool = |fields: &str| resource("minio.min.io", "Tenant", &format!("{{pools: [{{name: a{fields}}}]}}"));
    let said = run(&["check", "-"], pool("")).stdout;
    assert!(
        said.contains("is 1000") && said.contains("help: set both securityContext and containerSecurityContext"),
        "{said}"
    );
    assert_eq!(check(pool(", securityContext: {}"), &[]).code, 1);
    assert_eq!(check(pool(", securityContext: {}, containerSecurityContext: {}"), &[]).summary(), [ADMITTED]);

    let beat = |volumes: &str| {
        resource(
            "beat.k8s.elastic.co",
            "Beat",
            &format!("{{daemonSet: {{podTemplate: {{spec: {{volumes: [{volumes}]}}}}}}}}"),
        )
    };
    assert_eq!(check(beat(""), &[]).code, 1);
    assert_eq!(check(beat("{name: beat-data, emptyDir: {}}"), &[]).summary(), [ADMITTED]);
}

#[test]
fn fix_leaves_a_field_whose_removal_the_operator_would_undo_and_writes_none_that_it_lacks() {
    let minio = resource("minio.min.io", "Tenant", "{pools: [{securityContext: {runAsUser: 1000}}]}");
    assert_eq!(check(&minio, &[]).summary(), ["refused - error:run-as-user"]);
    assert_eq!(run(&["fix", "-"], &minio).stdout, minio);

    let spark = resource("sparkoperator.k8s.io", "SparkApplication", "{driver: {securityContext: {runAsUser: 185}}}");
    assert_eq!(run(&["fix", "-", "--repairs", "user-namespace"], &spark).stdout, spark);
    let offers_it = |yaml: &str| run(&["check", "-"], yaml).stdout.contains("set hostUsers");
    let collector = resource("opentelemetry.io", "OpenTelemetryCollector", "{securityContext: {runAsUser: 1850}}");
    assert_eq!([spark.replace("185", "1850"), collector].map(|yaml| offers_it(&yaml)), [false, true]);
}

#[test]
fn steps_that_are_defined_elsewhere_and_late_patches_are_not_judged() {
    for (group, kind, spec, path) in [
        ("tekton.dev", "TaskRun", "{taskRef: {name: a}}", "taskRef"),
        (
            "argoproj.io",
            "Workflow",
            "{podSpecPatch: '{\"hostPID\": true}', templates: [{container: {image: a}}]}",
            "podSpecPatch",
        ),
        ("opentelemetry.io", "OpenTelemetryCollector", "{mode: sidecar}", "mode"),
    ] {
        assert_eq!(findings(&check(resource(group, kind, spec), &[])), [format!("warning:not-judged spec.{path}")]);
    }
}

#[test]
fn a_reference_to_steps_in_the_input_leaves_nothing_unjudged() {
    let task = resource("tekton.dev", "Task", "{steps: [{image: a}]}");
    let pipeline =
        |reference| resource("tekton.dev", "Pipeline", &format!("{{tasks: [{{taskRef: {{{reference}}}}}]}}"));
    let code = |reference| check(format!("{task}---\n{}", pipeline(reference)), &["--strict"]).code;
    assert_eq!(["name: app", "name: other", "name: app, kind: ClusterTask"].map(code), [0, 1, 1]);
}

#[test]
fn a_field_of_the_wrong_type_is_named_by_its_own_path_and_line() {
    let quoted = resource(
        "sparkoperator.k8s.io",
        "SparkApplication",
        "\n  driver:\n    securityContext:\n      runAsUser: '185'",
    );
    assert_refused(&["check", "-"], quoted, "<stdin>:7: SparkApplication app: spec.driver.securityContext.runAsUser");
}

#[test]
fn a_rollout_that_borrows_a_template_is_judged_where_the_template_is() {
    let rollout = resource("argoproj.io", "Rollout", "{workloadRef: {kind: Deployment, name: web}}");
    let both = format!("{rollout}---\n{}", deployment(""));
    assert_eq!(check(&both, &["--strict", "-n", "shop"]).summary(), [ADMITTED]);
    assert_eq!(check(&both, &["--strict", "-n", "elsewhere"]).code, 1);
}

#[test]
fn an_injected_sidecar_is_noticed_in_an_operators_annotations() {
    let spec = "{podAnnotations: {linkerd.io/inject: enabled}}";
    let checked = check(resource("opentelemetry.io", "OpenTelemetryCollector", spec), &[]);
    assert_eq!(findings(&checked), [r#"warning:sidecar-injection spec.podAnnotations["linkerd.io/inject"]"#]);
}
