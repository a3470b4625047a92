//! Files as people save them, the wrappers that objects come in, and input that must be refused.

use serde_json::json;

use crate::support::*;

const STDIN: [&str; 2] = ["check", "-"];

#[test]
fn every_way_of_saving_a_manifest_gives_the_same_result() {
    let (clean, json) = (fixed_uid(), as_json(&fixed_uid()));
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "  \n").trim_end().to_owned(),
        format!("---\n# Source: chart/templates/empty.yaml\n---\n\n---\n# Source: chart/templates/web.yaml\n{clean}...\n---\n"),
        format!("Pulled: example.com/chart:1\nDigest: sha256:0\n---\n{clean}"),
        format!("{clean}---\n\u{feff}apiVersion: example.com/v1\nkind: Deployment\nmetadata: {{name: other}}\nspec: {{template: 5}}\n"),
        format!("x-base: &base {{runAsUser: 65534}}\n{}", deployment("securityContext:\n  <<: *base")),
        format!("x-uid: &uid 0177776\n{}", deployment("securityContext: {runAsUser: *uid, runAsNonRoot: yes}")),
        deployment("securityContext: {runAsUser: 0, runAsUser: 6.5534e+04}\nvolumes: [{name: a, secret: {defaultMode: 0644}}, {name: b}]\nhostPID:"),
        json.to_string(),
        format!("{json:#}").replace("  ", "\t"),
        format!("{}\n{json:#}", r#"{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "\ud83d\ude00\/"}}"#),
        json!([json]).to_string(),
        json!({ "apiVersion": "v1", "kind": "List", "items": [{ "apiVersion": "v1", "kind": "List", "items": [json] }] }).to_string(),
        json!({ "apiVersion": "apps/v1", "kind": "DeploymentList", "items": [{ "metadata": json["metadata"], "spec": json["spec"] }] }).to_string(),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        let checked = check(&bytes, &[]);
        assert_eq!(
            (checked.code, checked.summary()),
            (1, vec![REPAIRABLE.to_owned()]),
            "{}",
            String::from_utf8_lossy(&bytes)
        );
        assert!(checked.messages("run-as-user").contains("is 65534"));
    }
}

#[test]
fn lines_are_counted_in_bytes_of_any_width_and_with_any_line_end() {
    for line_end in ["\n", "\r\n", "\r"] {
        let checked = check(format!("# 日本語\n{}", fixed_uid()).replace('\n', line_end), &[]);
        assert_eq!((&checked.objects[0]["line"], &checked.findings().next().unwrap()["line"]), (&json!(2), &json!(11)));
    }
}

#[test]
fn a_folder_is_searched_for_manifests_and_other_files_are_passed_over() {
    let folder = Folder::new();
    let manifest = folder.file("a/b/web.YML", fixed_uid());
    folder.file("Chart.yaml", "apiVersion: v2\nname: web\n");
    folder.file("values.yaml", "kind: Deployment\nreplicas: 1\n");
    folder.file("README.md", "{{");
    folder.file(".github/ci.yml", "on: {{");
    let run = run(&["check", folder.path(), &manifest], "");
    assert!(run.code == 1 && run.stdout.contains("1 object judged"), "{run:?}");
}

#[test]
fn what_cannot_be_read_is_named_with_its_line_and_cause() {
    let refusals = [
        (
            deployment("securityContext:\n  runAsUser: \"1001\""),
            "<stdin>:9: Deployment web: spec.template.spec.securityContext.runAsUser must be a whole number, but is a string; remove the quotes",
        ),
        (deployment("securityContext:\n  runAsUser: {{ .Values.uid }}"), "<stdin>:9: this is an unrendered template"),
        (
            deployment("{{- with .Values.context }}\nsecurityContext: {}\n{{- end }}"),
            "<stdin>:8: this is an unrendered template",
        ),
        (
            fixed_uid().replace("name: web\nspec", "name: web-{{ .Release.Name }}\nspec"),
            "<stdin>:4: this is an unrendered template",
        ),
        (
            format!("{{{{- if .Values.enabled }}}}\n{}{{{{- end }}}}\n", fixed_uid()),
            "<stdin>:1: this is an unrendered template",
        ),
        (
            fixed_uid().replace("Deployment", "deployment"),
            "<stdin>:2: there is no deployment in apps/v1; did you mean Deployment in apps?",
        ),
        (fixed_uid().replace("apps/v1", "v1"), "<stdin>:2: there is no Deployment in v1"),
        (fixed_uid().replace("apps/v1", "Apps/v1"), "<stdin>:1: Apps/v1 is not an apiVersion"),
        (fixed_uid().replace("Deployment", "'Deployment '"), "<stdin>:2: \"Deployment \" is not the name of a kind"),
        (deployment("a: b: c"), "<stdin>:8: this is not valid YAML"),
        (deployment("securityContext: *missing"), "<stdin>:8: this is not valid YAML"),
        (fixed_uid().replace("kind:", "Kind:"), "<stdin>:1: this object has no kind"),
        (
            fixed_uid().replace("name: web\nspec", "name: 5\nspec"),
            "<stdin>:4: Deployment 5: metadata.name must be a string, but is a number; put it in quotes",
        ),
        (
            fixed_uid() + &binding("anyuid").replace("subjects: [", "subjects: [5, "),
            "<stdin>:19: RoleBinding anyuid: subjects[0] must be an object",
        ),
    ];
    for (text, expected) in refusals {
        assert_refused(&STDIN, text, expected);
    }
    assert_refused(&STDIN, b"a: b\n# caf\xe9\n", "<stdin>:2: this line is not UTF-8");
    assert_refused(&["check", "no-such-file.yaml"], "", "cannot read no-such-file.yaml");
    assert_refused(&["check", "-", "--cluster", "-"], "", "only once");
}

#[test]
fn what_kubectl_sees_cannot_be_hidden() {
    let host = deployment("hostPID: true");
    let hidden = [
        deployment("hostPID: false\n<<: {hostPID: true}"),
        deployment("<<: [{hostPID: true}, {hostPID: false}]"),
        deployment("<<: {hostPID: false}\n!!merge '<<': {hostPID: true}"),
        deployment("!!binary aG9zdFBJRA==: true"),
        deployment("a: &b [&b true]\nhostPID: *b"),
        deployment("a: [b:, -, -]\nhostPID: true"),
        deployment("# a\u{85}      hostPID: true"),
        deployment("# a\u{2028}      hostPID: true"),
        deployment("# a\r      hostPID: true"),
        format!("{host}---# a\n{}", deployment("")),
        format!("a: b\n--- #\rc: \"\n{host}#\"\n"),
        format!("{{}}\n--- #\r{}", host.replace('\n', "\r")),
        json!({ "apiVersion": "v1", "kind": "Secret", "metadata": { "name": "a" }, "items": [as_json(&host)] })
            .to_string(),
        json!({ "apiVersion": "apps/v1", "kind": "Deployment", "items": [{ "spec": as_json(&host)["spec"] }] })
            .to_string(),
    ];
    for text in hidden {
        assert!(check(&text, &[]).messages("host-access").contains("hostPID"), "{text:?}");
    }
    // kubectl applies the items in place of the binding.
    assert_eq!(check(fixed_uid() + &binding("nonroot-v2") + "items: []\n", &[]).summary(), [REPAIRABLE]);
}

#[test]
fn what_kubectl_would_pass_over_or_refuse_is_refused() {
    let two = fixed_uid() + &binding("nonroot-v2");
    let refusals = [
        (two.replace('\n', "\r"), "<stdin>:14: kubectl takes the document to end here"),
        (two.replace("---", "..."), "<stdin>:14: kubectl takes the document to end here"),
        (two.replace("---", "----"), "<stdin>:14: a line that starts with --- ends a document"),
        (two.replace("---\n", "\u{feff}"), "<stdin>:14: this line starts with a byte-order mark"),
        (format!("---#a\n{two}"), "<stdin>:1: kubectl needs a space between --- and #"),
        (deployment("<<: 5"), "<stdin>:8: << merges a map"),
        (deployment("a: [find, !, -name]"), "<stdin>:8: YAML takes a word that starts with ! for a tag"),
        (deployment("a: \"open"), "<stdin>:8: this is not valid YAML"),
        (deployment("a: \u{1}"), "<stdin>:8: this is not valid YAML: control characters"),
        (fixed_uid().replace("  name", "\tname"), "indent it with spaces"),
        (fixed_uid().replacen(": ", ":\u{a0}", 1), "no-break spaces"),
        (format!("```yaml\n{two}```\n"), "Markdown fences"),
        (format!("{:#}", as_json(&two)).replacen('\n', "\n  // ours\n", 1), "JSON has no comments"),
    ];
    for (text, expected) in refusals {
        assert_refused(&STDIN, text, expected);
    }
}

#[test]
fn a_kind_that_its_group_lacks_is_refused_and_an_old_one_is_not() {
    let of =
        |api_version: &str, kind: &str| format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: a}}\n");
    let refusals = [
        ("v1", "Pdo", "did you mean Pod in the core group?"),
        ("batch/v1", "Cronjobs", "did you mean CronJob in batch?"),
        ("app/v1", "Deployment", "did you mean Deployment in apps?"),
        ("apps/v1", "Rollout", "there is no Rollout in apps/v1"),
        ("rbac.authorization.k8s.io/v1", "RoleBindng", "did you mean RoleBinding"),
        ("apps.openshift.io/v1", "DeploymentConfg", "did you mean DeploymentConfig"),
        ("security.openshift.io/v1", "SecurityContextConstraint", "did you mean SecurityContextConstraints"),
    ];
    for (api_version, kind, expected) in refusals {
        assert_refused(&STDIN, of(api_version, kind), expected);
    }
    let accepted = [
        ("v1", "Route"),
        ("v1", "BuildConfig"),
        ("v1", "ImageStream"),
        ("extensions/v1beta1", "Ingress"),
        ("resource.k8s.io/v1alpha2", "ResourceClass"),
        ("skaffold/v4beta1", "Config"),
        ("example.com/v1", "Pods"),
    ];
    for (api_version, kind) in accepted {
        assert_eq!(run(&STDIN, of(api_version, kind)).code, 0, "{kind}");
    }
}

#[test]
fn no_manifests_is_never_a_pass() {
    for text in
        ["", "---\n# only a comment\n", "replicas: 1\n", "just words\n", "apiVersion: v1\nkind: List\nitems: []\n"]
    {
        assert_refused(&STDIN, text, "no manifests");
    }
}

#[test]
fn depth_alias_expansion_and_size_have_limits() {
    assert_refused(&STDIN, format!("a: {}{}", "[".repeat(200), "]".repeat(200)), "limit of 128 levels");
    assert_eq!(run(&STDIN, "[".repeat(1 << 20)).code, 2);
    let chain = |line: &dyn Fn(usize) -> String| format!("a0: &a0 {{k: v}}\n{}", String::from_iter((1..200).map(line)));
    assert_refused(
        &STDIN,
        chain(&|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)),
        "aliases expand past the limit",
    );
    assert_refused(&STDIN, chain(&|n| format!("a{n}: &a{n} {{<<: *a{}}}\n", n - 1)), "limit of 128 levels");
    assert_refused(&STDIN, "a: &a [*a]\n", "<stdin>:1:");
    let folder = Folder::new();
    let huge = folder.file("huge.yaml", "");
    std::fs::File::options().write(true).open(&huge).unwrap().set_len(513 << 20).unwrap();
    assert_refused(&["check", &huge], "", "limit of 512 MiB");
}

#[test]
fn a_cluster_service_version_brings_its_deployments_and_permissions() {
    let csv = |rules| {
        let install = json!({
            "deployments": [{ "name": "web", "spec": as_json(&fixed_uid())["spec"] }],
            "permissions": [{ "serviceAccountName": "web", "rules": rules }],
        });
        format!(
            "{:#}",
            json!({ "apiVersion": "operators.coreos.com/v1alpha1", "kind": "ClusterServiceVersion", "metadata": { "name": "op" }, "spec": { "install": { "spec": install } } })
        )
    };
    let without = csv(json!([]));
    let checked = check(&without, &[]);
    assert_eq!(checked.summary(), [REPAIRABLE]);
    let line = checked.findings().next().unwrap()["line"].as_u64().unwrap();
    assert!(without.lines().nth(line as usize - 1).unwrap().contains("65534"));
    assert_eq!(check(run(&["fix", "-"], &without).stdout, &[]).summary(), [IN_USER_NAMESPACE]);
    let rule = json!({ "apiGroups": ["security.openshift.io"], "resources": ["securitycontextconstraints"], "resourceNames": ["nonroot-v2"], "verbs": ["use"] });
    assert_eq!(check(csv(json!([rule])), &[]).summary(), ["admitted nonroot-v2"]);
}

#[test]
fn a_template_is_processed_with_its_defaults() {
    let object = as_json(
        &deployment("securityContext: {runAsUser: '${{UID}}'}")
            .replace("name: web\nspec", "name: ${NAME}-${GENERATED}\nspec"),
    );
    let template = |uid: &str| {
        let parameters = json!([{ "name": "UID", "value": uid }, { "name": "NAME", "value": "shop" }, { "name": "GENERATED", "generate": "expression" }]);
        json!({ "apiVersion": "template.openshift.io/v1", "kind": "Template", "objects": [object], "parameters": parameters }).to_string()
    };
    let checked = check(template("1001"), &[]);
    assert_eq!(
        (checked.summary(), &checked.objects[0]["name"]),
        (vec![REPAIRABLE.to_owned()], &json!("shop-${GENERATED}"))
    );
    assert_eq!(check(template(""), &[]).summary(), ["not-judged restricted-v2 warning:not-judged"]);
}

#[test]
fn the_pods_of_well_known_custom_resources_are_found() {
    for (api_version, kind) in [("argoproj.io/v1alpha1", "Rollout"), ("serving.knative.dev/v1", "Service")] {
        assert_eq!(
            check(fixed_uid().replace("apps/v1", api_version).replace("Deployment", kind), &[]).summary(),
            [REPAIRABLE]
        );
    }
    let prometheus = "apiVersion: monitoring.coreos.com/v1\nkind: Prometheus\nmetadata: {name: k8s}\nspec:\n  securityContext: {runAsUser: 1000}\n  \
                      containers: [{name: proxy, securityContext: {runAsUser: 1000}}]\n";
    assert!(check(prometheus, &[]).messages("run-as-user").starts_with("spec.securityContext.runAsUser is 1000"));
}

#[test]
fn a_workload_without_a_pod_template_is_not_admitted() {
    let misspelt = deployment("hostPID: true").replace("template:", "templte:");
    assert_eq!(check(misspelt, &[]).summary(), ["not-judged - warning:not-judged"]);
}

#[test]
fn an_empty_file_of_saved_objects_is_an_error_and_an_empty_list_is_none() {
    let folder = Folder::new();
    let with_cluster = |path: &str| run(&["check", "--cluster", path, "-"], deployment(""));
    assert_eq!(with_cluster(&folder.file("none.yaml", "{apiVersion: v1, kind: List, items: []}")).code, 0);
    let empty = folder.file("sccs.yaml", "");
    let full = folder.file("web.yaml", deployment(""));
    let beside = |flag| run(&["check", flag, &full, flag, &empty, "-"], deployment(""));
    for failed in [with_cluster(&empty), with_cluster(folder.path()), beside("--baseline"), beside("--owners-from")] {
        assert!(failed.code == 2 && failed.stderr.contains("sccs.yaml is empty"), "{failed:?}");
    }
}
