//! The output formats of `check`.

use serde_json::{Value, json};

use crate::support::*;

fn output(format: &str, yaml: &str) -> String {
    run(&["check", "-", "-n", "shop", "--format", format], yaml).stdout
}

#[test]
fn text_shows_the_line_the_cause_the_cure_and_a_count_with_no_colour_in_a_pipe() {
    let expected = "\
error[run-as-user]: spec.template.spec.securityContext.runAsUser is 65534; allowed: an ID from the namespace's range
  --> <stdin>:10:9
   |
10 |         runAsUser: 65534
   |         ^^^^^^^^^^^^^^^^
   |
   = note: Deployment web would get no pods in namespace shop (profile restricted-v2)
   = help: `clusterfit fix` repairs this. To do it by hand, set hostUsers: false, so that the pod keeps its IDs in a user namespace, under restricted-v3 and with no grant
   = help: --verbose shows 2 other cures: remove the IDs; bind nonroot-v2

WORKLOAD        VERDICT     SCC            UID
Deployment web  repairable  restricted-v3  65534
Deployment api  admitted    restricted-v2  assigned

2 objects judged: 1 admitted, 1 repairable, 0 refused; 1 error, 0 warnings
";
    let admitted = deployment("").replace(": web", ": api");
    assert_eq!(output("text", &format!("{}---\n{admitted}", fixed_uid())), expected);
}

#[test]
fn verbose_adds_the_other_cures_and_the_standing_notes() {
    let [brief, verbose] =
        [&[][..], &["--verbose"]].map(|flags| run(&[&["check", "-"], flags].concat(), fixed_uid()).stdout);
    for more in ["help: or remove that field", "create rolebinding", "leaves runAsNonRoot", "its own range of IDs"] {
        assert!(verbose.contains(more) && !brief.contains(more), "{more}: {brief}{verbose}");
    }
}

#[test]
fn mere_advice_is_followed_by_the_best_proven_cure() {
    let said = output("text", &deployment("hostNetwork: true"));
    assert!(said.contains("help: change those fields") && said.contains("help: or have a cluster admin"), "{said}");
}

#[test]
fn short_has_one_line_for_each_finding_and_the_count_on_standard_error() {
    let run = run(&["check", "-", "--format", "short"], deployment("hostPID: true\nhostIPC: true"));
    let starts = Vec::from_iter(run.stdout.lines().map(|line| line.split(" is ").next().unwrap()));
    assert_eq!(
        starts,
        [
            "<stdin>:8: error[host-access]: Deployment web: spec.template.spec.hostPID",
            "<stdin>:9: error[host-access]: Deployment web: spec.template.spec.hostIPC",
        ]
    );
    assert_eq!(run.stderr, "1 object judged: 0 admitted, 0 repairable, 1 refused; 2 errors, 0 warnings\n");
}

#[test]
fn json_has_the_documented_fields() {
    let mut report: Value = serde_json::from_str(&output("json", &fixed_uid())).unwrap();
    let finding = &mut report["objects"][0]["findings"][0];
    assert!(
        finding["message"].take().as_str().unwrap().contains("65534")
            && finding["help"].take().to_string().contains("nonroot-v2")
    );
    let cures = finding["cures"].take();
    let removal = json!({
        "text": "remove that field, and the cluster assigns a UID", "needsAdmin": false, "proof": "admitted",
        "changes": [{ "type": "remove", "pointer": "/spec/template/spec/securityContext/runAsUser" }],
        "losses": ["image-files", "plain-kubernetes"],
    });
    assert_eq!(
        (&cures[1], &cures[2]["needsAdmin"], &cures[2]["changes"][0]["scc"]),
        (&removal, &json!(true), &json!("nonroot-v2"))
    );
    let finding = json!({
        "rule": "run-as-user", "severity": "error", "path": "spec.template.spec.securityContext.runAsUser",
        "file": "<stdin>", "line": 10, "message": null, "help": null, "cures": null, "found": 65534, "allowed": { "type": "namespace-range" },
    });
    let object = json!({
        "file": "<stdin>", "line": 1, "kind": "Deployment", "namespace": "shop", "name": "web",
        "verdict": "repairable", "judged": true, "profile": "restricted-v3", "findings": [finding],
    });
    let summary = json!({
        "judged": 1, "admitted": 0, "repairable": 1, "refused": 0, "likelyRefused": 0, "notJudged": 0,
        "errors": 1, "warnings": 0, "accepted": 0,
    });
    assert_eq!(
        report,
        json!({
            "objects": [object], "unread": [], "passedOver": [], "summary": summary, "assumptions": [], "unusedExceptions": [],
        })
    );
}

#[test]
fn sarif_locates_each_result_and_describes_its_rule() {
    let log: Value = serde_json::from_str(&output("sarif", &fixed_uid())).unwrap();
    let (rules, result) = (&log["runs"][0]["tool"]["driver"]["rules"], &log["runs"][0]["results"][0]);
    assert!(rules.as_array().unwrap().iter().any(|rule| rule["id"] == result["ruleId"]));
    assert_eq!(result["level"], "error");
    assert_eq!(
        result["locations"][0]["physicalLocation"],
        json!({ "artifactLocation": { "uri": "%3Cstdin%3E" }, "region": { "startLine": 10 } })
    );
}

#[test]
fn junit_counts_objects_and_failures() {
    let report = output("junit", &format!("{}---\n{}{UNKNOWN}", fixed_uid(), deployment("")));
    let tags = report.lines().map(str::trim).filter(|line| line.starts_with('<'));
    let starts = [
        r#"<?xml version="1.0" encoding="UTF-8"?>"#,
        r#"<testsuites name="clusterfit" tests="3" skipped="1" failures="1" errors="0">"#,
        r#"<testsuite name="&lt;stdin&gt;" tests="3" skipped="1" failures="1" errors="0">"#,
        r#"<testcase name="Deployment web" classname="&lt;stdin&gt;">"#,
        r#"<failure message=""#,
        "</failure>",
        "</testcase>",
        r#"<testcase name="Deployment web" classname="&lt;stdin&gt;"/>"#,
        r#"<testcase name="Store db" classname="&lt;stdin&gt;">"#,
        "<skipped/>",
        "<system-out>&lt;stdin&gt;:",
        "</system-out>",
        "</testcase>",
        "</testsuite>",
        "</testsuites>",
    ];
    assert_eq!(tags.clone().count(), starts.len(), "{report}");
    assert!(tags.zip(starts).all(|(tag, start)| tag.starts_with(start)), "{report}");
}

#[test]
fn a_name_cannot_become_markup_a_workflow_command_or_a_terminal_code() {
    let hostile = fixed_uid().replace("  name: web\nspec", "  name: \"<b>%0A\\n::error::x\\e[2J\"\nspec");
    let github = output("github", &hostile);
    assert!(
        github.starts_with("::error file=<stdin>,line=10,title=run-as-user::") && github.lines().count() == 1,
        "{github}"
    );
    assert!(github.contains("%250A"));
    assert!(!output("junit", &hostile).contains("<b>"));
    assert_eq!(output("short", &hostile).lines().count(), 1);
    assert!(output("text", &hostile).contains(r"\u000a::error::x\u001b[2J"));
}

const UNKNOWN: &str = "---\napiVersion: example.com/v1\nkind: Store\nmetadata: {name: db}\nspec: {replicas: 3}\n";
const HELM_RELEASE: &str =
    "---\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: db}\nspec: {}\n";

#[test]
fn what_was_not_judged_is_no_pass_in_any_format() {
    let text = output("text", HELM_RELEASE);
    assert!(
        text.contains("HelmRelease db  not judged") && text.ends_with("1 error, 0 warnings; 1 not judged\n"),
        "{text}"
    );
    assert!(output("short", HELM_RELEASE).starts_with("<stdin>:3: error[not-judged]: HelmRelease db: "));
    assert!(output("github", HELM_RELEASE).starts_with("::error file=<stdin>,line=3,title=not-judged::"));
    assert!(output("sarif", HELM_RELEASE).contains(r#""level": "error""#));
    assert!(output("sarif", HELM_RELEASE).contains(r#""executionSuccessful": false"#));
    assert!(output("junit", HELM_RELEASE).contains("<failure"));
    let report: Value = serde_json::from_str(&output("json", HELM_RELEASE)).unwrap();
    assert_eq!((&report["objects"][0]["judged"], &report["summary"]["notJudged"]), (&json!(false), &json!(1)));
}

#[test]
fn every_format_gives_the_same_exit_code_and_under_strict_junit_fails_a_warning() {
    for format in ["text", "short", "json", "sarif", "junit", "github"] {
        let code = |yaml: &str, flags: &[&str]| run(&[&["check", "-", "--format", format], flags].concat(), yaml).code;
        let codes = [code(&deployment(""), &[]), code(&fixed_uid(), &[]), code(HELM_RELEASE, &[]), code(UNKNOWN, &[])];
        assert_eq!((codes, code(UNKNOWN, &["--strict"])), ([0, 1, 2, 0], 1), "{format}");
    }
    let strict = run(&["check", "-", "--format", "junit", "--strict"], UNKNOWN).stdout;
    assert!(strict.contains(r#"<failure message="#) && strict.contains(r#"type="not-judged""#), "{strict}");
}

#[test]
fn findings_at_one_line_share_an_annotation_that_says_the_cure_once() {
    let container = |name| format!("{{name: {name}, securityContext: {{runAsUser: 1001}}}}");
    let said = output("github", &deployment(&format!("initContainers: [{}, {}]", container("a"), container("b"))));
    let counts = ["::error", "runAsUser is 1001", "--serviceaccount=shop:web"].map(|text| said.matches(text).count());
    assert_eq!(counts, [1, 2, 1], "{said}");
}

#[test]
fn json_says_what_is_allowed_once_the_range_is_known() {
    let namespace = "---\napiVersion: v1\nkind: Namespace\nmetadata:\n  name: shop\n  annotations: \
                     {openshift.io/sa.scc.uid-range: 5000/1000, openshift.io/sa.scc.mcs: 's0:c1,c0'}\n";
    let checked = check(fixed_uid() + namespace, &["-n", "shop"]);
    let allowed = &checked.findings().next().unwrap()["allowed"];
    assert_eq!(*allowed, json!({ "type": "ids", "ranges": [{ "min": 5000, "max": 5999 }] }));
}

#[test]
fn a_file_that_could_not_be_read_is_in_every_format_even_if_it_is_the_only_one() {
    let (broken, invalid) = (fixed_uid().replace("65534", "a: b"), fixed_uid().replace("65534", "nobody"));
    for (text, has_neighbour) in [(&broken, true), (&broken, false), (&invalid, true), (&invalid, false)] {
        let folder = Folder::new();
        let file = folder.file("bad.yaml", text);
        folder.file("other.yaml", if has_neighbour { deployment("") } else { String::new() });
        let output = |format| {
            let run = run(&["check", folder.path(), "--format", format], "");
            assert!(run.code == 2 && run.stderr.contains("bad.yaml:10: "), "{run:?}");
            run.stdout
        };
        let unread = &as_json(&output("json"))["unread"][0];
        assert_eq!((&unread["file"], &unread["line"]), (&json!(file), &json!(10)));
        let sarif = &as_json(&output("sarif"))["runs"][0];
        assert_eq!(sarif["invocations"][0]["executionSuccessful"], false);
        assert_eq!(sarif["results"][0]["locations"][0]["physicalLocation"]["region"]["startLine"], 10);
        assert!(output("junit").contains(r#"errors="1""#) && output("junit").contains("<error message="));
        assert!(output("github").starts_with(&format!("::error file={file},line=10,")));
    }
    assert_eq!(as_json(&output("sarif", &fixed_uid()))["runs"][0]["invocations"][0]["executionSuccessful"], true);
}

#[test]
fn nothing_that_stands_beside_a_fault_is_quoted() {
    let env = "env: [{name: PASSWORD, value: hunter2}]";
    for yaml in [
        deployment(&format!("initContainers: [{{name: a, securityContext: {{runAsUser: 7}}, {env}}}]")),
        deployment(&format!("initContainers: [{{name: a, {env}, securityContext: {{runAsUser: 7}}}}]")),
        deployment("securityContext:\n  runAsUser: 7 # the password is hunter2"),
        deployment("volumes:\n- {name: a, flexVolume: {driver: a, options: {password: hunter2}}}"),
        "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n  password: *hunter2\n".into(),
        "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n  password: @hunter2\n".into(),
        "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n  password: !hunter2!\n".into(),
    ] {
        let run = run(&["check", "-"], &yaml);
        assert!(run.code != 0 && !format!("{run:?}").contains("hunter2"), "{run:?}");
    }
}
