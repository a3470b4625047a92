//! `--source`: the owners, IDs and Routes of an operator's Go code, and the cure in the author's own files.

use serde_json::Value;

use crate::support::*;

const HEAD: &str = r#"package controllers

import (
	routev1 "github.com/openshift/api/route/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"example.com/op/api/v1"
)

func known(*v1.Widget, *v1.Gadget) {}
"#;
/// The line on which a test's own code starts.
const FIRST_LINE: u64 = 16;
const TYPES: &str = "// +groupName=example.com\npackage v1\n\nimport metav1 \"k8s.io/apimachinery/pkg/apis/meta/v1\"\n\n\
    const Kind = \"Widget\"\nconst UID int64 = 999\n\n\
    type Widget struct {\n\tmetav1.ObjectMeta `json:\"metadata\"`\n\tSpec Spec\n}\n\
    type Gadget struct {\n\tmetav1.ObjectMeta `json:\"metadata\"`\n}\n\
    type WidgetList struct {\n\tmetav1.ListMeta `json:\"metadata\"`\n\tItems []Widget\n}\n\
    type Spec struct {\n\tRunAsUser *int64\n\tFixed, Skip bool\n}\n";
const RULES: &str = "{apiGroups: [example.com], resources: [widgets, gadgets, widgets/status, gadgets/status], verbs: [watch, update]}, \
    {apiGroups: [apps], resources: [deployments, statefulsets], verbs: [get, create]}";
const ROUTES: &str = ", {apiGroups: [route.openshift.io], resources: [routes], verbs: [create]}";

fn operator(more_rules: &str) -> String {
    let role = "---\napiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: op}\n";
    let binding = binding("op").replace("ClusterRole, name: 'system:openshift:scc:op'", "Role, name: op");
    format!("{}{role}rules: [{RULES}{more_rules}]\n{binding}", deployment(""))
}

fn module(code: &str) -> Folder {
    let folder = Folder::new();
    folder.file("go.mod", "module example.com/op\n");
    folder.file("api/v1/types.go", TYPES);
    folder.file("controllers/widget.go", format!("{HEAD}{code}\n"));
    folder
}

fn checked(folder: &Folder, more_rules: &str) -> Checked {
    check(operator(more_rules), &["--source", folder.path()])
}

fn of_rule<'c>(checked: &'c Checked, rule: &'c str) -> impl Iterator<Item = &'c Value> {
    checked.findings().filter(move |finding| finding["rule"] == rule)
}

/// Each kind whose rule is asked for, with the severity.
fn owners_in(folder: &Folder) -> String {
    let checked = checked(folder, "");
    let asked = of_rule(&checked, "rbac-finalizers").map(|finding| {
        let (before, _) = finding["message"].as_str().unwrap().split_once("/finalizers").unwrap();
        format!("{}:{}", finding["severity"].as_str().unwrap(), before.rsplit(' ').next().unwrap())
    });
    Vec::from_iter(asked).join(" ")
}

fn ids_in(code: &str) -> String {
    let checked = checked(&module(code), "");
    let ids =
        of_rule(&checked, "operator-ids").map(|it| format!("{}:{}", it["severity"].as_str().unwrap(), it["found"]));
    Vec::from_iter(ids).join(" ")
}

#[test]
fn a_blocking_owner_is_followed_to_its_kind() {
    let ways = [
        "func f(w *v1.Widget, c client.Object) { ctrl.SetControllerReference(w, c, nil) }",
        "func f(c client.Object) { var w v1.Widget; controllerutil.SetControllerReference(&w, c, nil) }",
        "func f() { l := &v1.WidgetList{}; for i := range l.Items { metav1.NewControllerRef(&l.Items[i], gvk) } }",
        "func own(o, c client.Object) { ctrl.SetControllerReference(o, c, nil) }\nfunc f(g *v1.Gadget) { own(new(v1.Widget), g) }",
        "func own[T client.Object](o T) { ctrl.SetControllerReference(o, nil, nil) }\nfunc f(w *v1.Widget) { own[*v1.Widget](w.DeepCopy()) }",
        "type b struct{ owner metav1.Object }\nfunc (b b) build() { ctrl.SetControllerReference(b.owner, nil, nil) }\n\
         func f(w *v1.Widget) { b{owner: w}.build() }",
        "type step interface{ run(client.Object) }\ntype s struct{}\n\
         func (s) run(o client.Object) { ctrl.SetControllerReference(o, nil, nil) }\nfunc f(all []step, w *v1.Widget) { for _, it := range all { it.run(w) } }",
        "func f(w *v1.Widget) { own := func(o client.Object) { ctrl.SetControllerReference(o, nil, nil) }; own(w) }",
        "type wrapped struct{ *v1.Widget }\nfunc f(w wrapped) { ctrl.SetControllerReference(w.Unwrap(), nil, nil) }\n\
         func (w wrapped) Unwrap() client.Object { return w.Widget }",
        "func f(o any) { switch it := o.(type) { case *v1.Widget: ctrl.SetControllerReference(it, nil, nil); case *v1.Gadget: } }",
        "func f(o metav1.Object) { metav1.NewControllerRef(o, v1.GroupVersion.WithKind(v1.Kind)) }",
        "func f(w *v1.Widget) { yes := true; _ = []metav1.OwnerReference{{UID: w.UID, BlockOwnerDeletion: &yes}} }",
        "func f() { r := metav1.OwnerReference{Kind: \"Widget\"}; r.BlockOwnerDeletion = new(true) }",
        "func f(w *v1.Widget) { ac.OwnerReference().WithUID(w.GetUID()).WithBlockOwnerDeletion(true) }",
        "func f(w *v1.Widget) { controllerutil.SetOwnerReference(w, nil, nil, controllerutil.WithBlockOwnerDeletion(true)) }",
        "var set = ctrl.SetControllerReference\nfunc f(w *v1.Widget) { set(w, nil, nil) }",
        "func f(w *v1.Widget, a, b *corev1.Pod) { ctrl.SetControllerReference(w, a, nil); b.OwnerReferences[0].BlockOwnerDeletion = nil }",
        "func f(w *v1.Widget) { syncer.NewObjectSyncer(\"Job\", w, nil, nil, nil) }",
    ];
    for code in ways {
        assert_eq!(owners_in(&module(code)), "error:widgets", "{code}");
    }
    let built_in = "func f(c Clients) { d, _ := c.AppsV1().Deployments(\"a\").Get(nil); ctrl.SetControllerReference(d, nil, nil) }";
    assert_eq!(owners_in(&module(built_in)), "error:deployments");
}

#[test]
fn a_reference_that_does_not_block_ends_the_guess() {
    let ways = [
        "",
        "// ctrl.SetControllerReference(w, nil, nil)\nconst text = `ctrl.SetControllerReference(w, nil, nil)`",
        "func f(w *v1.Widget) { controllerutil.SetOwnerReference(w, nil, nil) }",
        "func f(w *v1.Widget) { ctrl.SetControllerReference(w, nil, nil, controllerutil.WithBlockOwnerDeletion(false)) }",
        "func f(w *v1.Widget) { _ = metav1.OwnerReference{UID: w.UID, Controller: ptr.To(true)} }",
        "func f(w *v1.Widget) { _ = metav1.OwnerReference{UID: w.UID, BlockOwnerDeletion: ptr.To(false)} }",
        "func f(w *v1.Widget) { r := metav1.NewControllerRef(w, gvk); r.BlockOwnerDeletion = nil }",
        "func to(b bool) *bool { return &b }\n\
         func f(w *v1.Widget) { _ = metav1.OwnerReference{UID: w.UID, Controller: to(true), BlockOwnerDeletion: to(false)} }",
        "func f(w *v1.Widget) { ctrl.SetControllerReference(&corev1.Node{}, w, nil) }",
    ];
    assert_eq!(check(operator(""), &[]).messages("rbac-finalizers").matches("This is a guess").count(), 2);
    for code in ways {
        assert_eq!(owners_in(&module(code)), "", "{code}");
    }
}

#[test]
fn what_the_source_leaves_open_stays_a_warning() {
    let cases = [
        (
            "func f(w *v1.Widget) { _ = metav1.OwnerReference{UID: w.UID, BlockOwnerDeletion: config.Block} }",
            "warning:widgets",
        ),
        (
            "func f(m ctrl.Manager) { ctrl.NewControllerManagedBy(m).For(&v1.Widget{}).Owns(&appsv1.Deployment{}) }",
            "warning:widgets",
        ),
        ("func f() { ctrl.SetControllerReference(library.Owner(), nil, nil) }", "warning:gadgets warning:widgets"),
        ("var h = handler.EnqueueRequestForOwner{OwnerType: &v1.Widget{}}", "warning:widgets"),
        (
            "func f(w *v1.Widget, p *corev1.Pod) { library.Apply(w, p); controllerutil.SetOwnerReference(w, p, nil) }",
            "warning:widgets",
        ),
        (
            "func own(o client.Object) { ctrl.SetControllerReference(o, nil, nil) }\nfunc f(w *v1.Widget, u *metav1.PartialObjectMetadata) { own(w); own(u) }",
            "error:widgets warning:gadgets",
        ),
        ("func f( {{ ]", "warning:gadgets warning:widgets"),
    ];
    for (code, expected) in cases {
        assert_eq!(owners_in(&module(code)), expected, "{code}");
    }
    let of_another_program = Folder::new();
    of_another_program.file("main.go", "package main\n\nfunc main() {}\n");
    assert_eq!(owners_in(&of_another_program), "warning:gadgets warning:widgets");
}

#[test]
fn tests_vendored_code_and_other_programs_are_passed_over() {
    let owning =
        "func Own(g *v1.Gadget) { ctrl.SetControllerReference(g, &corev1.SecurityContext{RunAsUser: ptr.To(5)}, nil) }";
    let folder = module("func Set(m ctrl.Manager, w *v1.Widget) { ctrl.SetControllerReference(w, nil, nil) }");
    for name in ["controllers/a_test.go", "vendor/a/a.go", "test/e2e/a.go", "controllers/testdata/a.go", "_old/a.go"] {
        folder.file(name, format!("{HEAD}{owning}"));
    }
    folder.file("helpers/a.go", format!("{}{owning}", HEAD.replace("import (", "import (\n\t\"testing\"")));
    assert_eq!(owners_in(&folder), "error:widgets");
    assert_eq!(checked(&folder, "").messages("operator-ids"), "");

    folder.file("tools/a.go", format!("{HEAD}{owning}"));
    assert_eq!(owners_in(&folder), "error:gadgets error:widgets");
    let mut excluding = std::process::Command::new(env!("CARGO_BIN_EXE_clusterfit"));
    let said = run_command(
        excluding.args(["check", "-", "--source=.", "--exclude=tools"]).current_dir(folder.path()),
        operator(""),
    );
    assert!(said.stdout.contains(" controllers/widget.go:") && !said.stdout.contains("gadgets/finalizers"), "{said:?}");
    let program = |import: &str, body: &str| {
        format!(
            "package main\nimport (\n\tctrl \"sigs.k8s.io/controller-runtime\"\n\t{import}\n)\nfunc main() {{ {body} }}\n"
        )
    };
    folder.file("cmd/plugin/main.go", program("t \"example.com/op/tools\"", "t.Own(nil)"));
    folder.file(
        "cmd/main.go",
        program("\"example.com/op/controllers\"", "controllers.Set(ctrl.NewManager(), nil); var _ = controllers.known"),
    );
    assert_eq!(owners_in(&folder), "error:widgets");
}

#[test]
fn a_fixed_id_is_a_warning_unless_it_takes_an_option_or_another_platform() {
    let context = |user: &str| format!("&corev1.PodSecurityContext{{RunAsUser: {user}}}");
    let fixed = context("ptr.To[int64](7)");
    let in_function = |body: String| format!("func f(w *v1.Widget, p *corev1.PodSpec) {{\n{body}\n}}");
    let cases = [
        (format!("p.SecurityContext = {fixed}"), "warning:7"),
        (format!("id := int64(1_000); _ = {}", context("&id")), "warning:1000"),
        (format!("_ = {}", context("new(v1.UID)")), "warning:999"),
        (format!("_ = {}", context("util.PtrTo(v1.UID + 0x1)")), "warning:1000"),
        (format!("id, _ := strconv.ParseInt(\"7\", 10, 64); _ = {}", context("&id")), "warning:7"),
        ("unstructured.SetNestedField(object, int64(01747), \"spec\", \"runAsUser\")".into(), "warning:999"),
        (format!("p.SecurityContext = {fixed}; p.Containers[0].SecurityContext = nil"), "warning:7"),
        (format!("_ = {}", context("func(i int64) *int64 { return &i }(0)")), "warning:0"),
        ("p.SecurityContext.FSGroup = ptr.Int64(7)".into(), "warning:7"),
        ("ac.SecurityContext().WithRunAsUser(v1.UID)".into(), "warning:999"),
        ("_ = map[string]any{\"runAsUser\": int64(7)}".into(), "warning:7"),
        (format!("if p.SecurityContext == nil {{ p.SecurityContext = {fixed} }}"), "warning:7"),
        (format!("if !w.Spec.Skip {{ p.SecurityContext = {fixed} }}"), "warning:7"),
        (
            format!("id := int64(7); if w.Spec.RunAsUser != nil {{ id = *w.Spec.RunAsUser }}; _ = {}", context("&id")),
            "warning:7",
        ),
        (format!("if w.Spec.Fixed {{ p.SecurityContext = {fixed} }}"), "note:7"),
        (format!("if !isOpenShift() {{ p.SecurityContext = {fixed} }}"), "note:7"),
        (format!("if r.HasSCC {{ return }}; p.SecurityContext = {fixed}"), "note:7"),
        (format!("p.SecurityContext = {fixed}; if openshift {{ p.SecurityContext.RunAsUser = nil }}"), "note:7"),
        (format!("id := int64(7); if onOpenShift {{ id = fromNamespace() }}; _ = {}", context("&id")), "note:7"),
        (format!("context := {fixed}; if onOpenShift {{ context = &corev1.PodSecurityContext{{}} }}"), "note:7"),
        ("p.SecurityContext.RunAsGroup = ptr.To[int64](7)".into(), "note:7"),
        ("p.SecurityContext.RunAsGroup = ptr.To[int64](0)".into(), ""),
        (format!("_ = {}", context("w.Spec.RunAsUser")), ""),
        (format!("id, _ := strconv.ParseInt(text, 10, 64); _ = {}", context("&id")), ""),
    ];
    for (body, expected) in cases {
        assert_eq!(ids_in(&in_function(body.clone())), expected, "{body}");
    }
    let helpers = [
        (
            format!("func to(i int64) *int64 {{ return &i }}\nfunc f() {{ to(30); _ = {} }}", context("to(7)")),
            "warning:7",
        ),
        (
            format!(
                "func d(s *v1.Spec) {{ s.RunAsUser = new(v1.UID) }}\nfunc f(s v1.Spec) {{ _ = {} }}",
                context("s.RunAsUser")
            ),
            "warning:999",
        ),
        (format!("var fixed = {fixed}\nfunc f() {{ if wanted {{ use(fixed) }} }}"), "note:7"),
        (
            "type S struct {\n// +kubebuilder:default={runAsUser:7,fsGroup: 8}\nContext *corev1.PodSecurityContext\n}"
                .into(),
            "warning:7 warning:8",
        ),
        (
            format!(
                "type S struct {{\n//+kubebuilder:default:=26\nID int64\n}}\nfunc f(s S) {{ _ = {} }}",
                context("&s.ID")
            ),
            "warning:26",
        ),
        (format!("func g() {{ _ = {fixed} }}\nfunc f() {{ if platform != OpenShift {{ g() }} }}"), "note:7"),
        (
            format!(
                "func id() (int64, error) {{ if a {{ return 0, failed }}; return read() }}\nfunc f() {{ i, _ := id(); _ = {} }}",
                context("&i")
            ),
            "",
        ),
    ];
    for (code, expected) in helpers {
        assert_eq!(ids_in(&code), expected, "{code}");
    }
}

#[test]
fn each_finding_names_its_line_however_the_file_is_saved() {
    let code = "func f(w *v1.Widget) {\n\tctrl.SetControllerReference(w, nil, nil)\n\t_ = corev1.SecurityContext{\n\t\tRunAsUser: new(v1.UID),\n\t}\n}\n";
    for text in [format!("{HEAD}{code}"), format!("\u{feff}{HEAD}{code}").replace('\n', "\r\n")] {
        let folder = module("");
        let file = folder.file("controllers/widget.go", text);
        let checked = checked(&folder, "");
        let id = of_rule(&checked, "operator-ids").next().unwrap();
        assert_eq!((id["file"].as_str(), id["line"].as_u64()), (Some(&*file), Some(FIRST_LINE + 3)));
        assert!(checked.messages("operator-ids").contains("api/v1/types.go:7"));
        assert!(checked.messages("rbac-finalizers").contains(&format!("{file}:{}", FIRST_LINE + 1)));
        assert_eq!(checked.code, 1);
    }
}

#[test]
fn the_cure_is_a_marker_if_the_source_has_markers_and_else_a_rule() {
    let owning = "func f(w *v1.Widget) { ctrl.SetControllerReference(w, nil, nil) }";
    let marker =
        |resources| format!("// +kubebuilder:rbac:groups=example.com,resources={resources},verbs=watch;update\n");
    let said =
        |code: String, yaml: &str| run(&["check", "-n", "shop", "-", "--source", module(&code).path()], yaml).stdout;
    let (new_marker, rule) =
        ("groups=example.com,resources=widgets/finalizers,verbs=update\n", "resources: [widgets/finalizers]");

    let text = said(marker("gadgets") + &marker("widgets") + owning, &operator(""));
    assert!(
        text.contains(&format!("widget.go:{}", FIRST_LINE + 1)) && text.contains(new_marker) && !text.contains(rule),
        "{text}"
    );
    let text =
        said(marker("widgets") + owning, &operator("").replace("---\n", "---\n# Source: op/templates/rbac.yaml\n"));
    assert!(text.contains(new_marker) && text.contains(rule), "{text}");
    let text = said(marker("{widgets,widgets/finalizers}") + owning, &operator(""));
    assert!(text.contains("behind the source") && text.contains(rule) && !text.contains(new_marker), "{text}");
    let text = said(marker("widgets/finalizers,resourceNames=one") + owning, &operator(""));
    assert!(text.contains(new_marker), "{text}");
    let text = said(owning.into(), &operator(""));
    assert!(text.contains(rule) && !text.contains("kubebuilder"), "{text}");

    let folder = module(owning);
    let granted = run(&["grant", "-n", "shop", "-", "--source", folder.path()], operator("")).stdout;
    assert_eq!(check(operator("") + &granted, &["-n", "shop", "--source", folder.path()]).code, 0, "{granted}");
}

#[test]
fn a_blocking_owner_in_a_claim_template_is_told() {
    let code = |flag| {
        format!(
            "func f(w *v1.Widget, set *appsv1.StatefulSet) {{\nclaim := corev1.PersistentVolumeClaim{{}}\n\
             ctrl.SetControllerReference(w, &claim, nil)\n{flag}\n\
             set.Spec.VolumeClaimTemplates = append(set.Spec.VolumeClaimTemplates, claim)\n}}"
        )
    };
    assert!(checked(&module(&code("")), "").messages("owner-finalizers").contains("StatefulSet controller"));
    let unblocked = code("claim.OwnerReferences[0].BlockOwnerDeletion = ptr.To(false)");
    assert_eq!(checked(&module(&unblocked), "").messages("owner-finalizers"), "");
}

#[test]
fn a_routes_host_settles_the_guess_about_custom_host() {
    let cases = [
        ("func f(w *v1.Widget) { _ = routev1.RouteSpec{Host: w.Name} }", Some("error")),
        ("func f(r *routev1.Route) { r.Spec.TLS.Certificate = pem }", Some("error")),
        (
            "func f(old, r *routev1.Route) { r.Spec = routev1.RouteSpec{Path: \"/\"}; r.Spec.Host = old.Spec.Host }",
            None,
        ),
        ("type Options struct{ Route *routev1.RouteSpec }\nvar plain = routev1.RouteSpec{}", Some("warning")),
        ("", Some("warning")),
        ("type W struct{ *routev1.Route }\nfunc (w W) set(host string) { w.Spec.Host = host }", Some("error")),
        ("var plain = routev1.RouteSpec{Subdomain: \"shop\"}", None),
        ("var plain = routev1.RouteSpec{}\nfunc f( {{ ]", Some("warning")),
    ];
    for (code, expected) in cases {
        let checked = checked(&module(code), ROUTES);
        assert_eq!(
            of_rule(&checked, "rbac-subresource").next().and_then(|it| it["severity"].as_str()),
            expected,
            "{code}"
        );
    }
}

#[test]
fn source_that_cannot_be_used_is_refused_or_told() {
    let folder = Folder::new();
    let file = folder.file("a_test.go", "package a\n");
    assert_refused(&["check", "-", "--source", folder.path()], operator(""), "no Go code besides tests");
    assert_refused(&["check", "-", "--source", &file], operator(""), "needs the folder");
    let nested = format!("var deep = {}1{}", "f(".repeat(20_000), ")".repeat(20_000));
    let circular = "type A B\ntype B A\nvar a, b = b, a\ntype C struct{ *C }\n\
                    func f(c C, x A) *int64 { ctrl.SetControllerReference(c.x.y, a, x); return f(c, x) }\n\
                    var _ = corev1.SecurityContext{RunAsUser: f(a, b)}";
    let checked = checked(&module(&format!("{circular}\n{nested}")), "");
    assert!(checked.code == 0 && checked.messages("not-judged").contains("could not be parsed"));
}

#[test]
fn code_counts_however_the_operator_comes_to_it() {
    let owning = "func Own(w *v1.Widget) bool { ctrl.SetControllerReference(w, nil, nil) }";
    let ways = [
        (". \"example.com/op/lib\"", "Own(nil)", "lib/a.go", ""),
        ("_ \"example.com/op/lib\"", "", "lib/a.go", "var registered = register(Own)"),
        ("controllers \"example.com/op/tests\"", "controllers.Own(nil)", "tests/a.go", ""),
        ("\"example.com/op/lib\"", "controllers.Own(nil)", "lib/a_linux.go", ""),
    ];
    for (import, call, file, more) in ways {
        let folder = module("");
        folder.file(file, format!("{HEAD}{owning}\n{more}"));
        folder.file("lib/a_windows.go", format!("{HEAD}func Own(w *v1.Widget) bool {{}}"));
        folder.file(
            "main.go",
            format!("package main\nimport (\n\t{import}\n)\nfunc main() {{ ctrl.NewManager(); {call} }}\n"),
        );
        assert_eq!(owners_in(&folder), "error:widgets", "{import}");
    }
}

#[test]
fn the_source_says_nothing_of_another_operator_in_the_input() {
    let other = operator(ROUTES)
        .replace("web", "other")
        .replace("name: op", "name: other-op")
        .replace("example.com", "example.org");
    let folder = module("func f(w *v1.Widget) { _ = routev1.RouteSpec{Host: w.Name} }");
    let checked = check(format!("{}---\n{other}", operator(ROUTES)), &["--source", folder.path()]);
    let severities = Vec::from_iter(of_rule(&checked, "rbac-subresource").map(|it| it["severity"].as_str().unwrap()));
    assert_eq!(severities, ["error", "warning"]);
    assert_eq!(checked.messages("rbac-finalizers").matches("(example.org)").count(), 2);
}

#[test]
fn a_folder_for_tests_counts_through_any_chain_of_imports() {
    let importing = |name| HEAD.replace("import (", &format!("import (\n\t_ \"example.com/op/testing/{name}\""));
    let folder = module("");
    folder.file("controllers/first.go", importing("a"));
    folder.file("testing/a/a.go", importing("b"));
    folder
        .file("testing/b/b.go", format!("{HEAD}func Own(w *v1.Widget) {{ ctrl.SetControllerReference(w, nil, nil) }}"));
    assert_eq!(owners_in(&folder), "error:widgets");
}

#[test]
fn a_library_may_set_an_owner_and_a_logger_does_not() {
    for (library, expected) in [("example.org/catalog/apply", "warning:widgets"), ("example.org/logging/apply", "")] {
        let (folder, head) = (module(""), HEAD.replace("import (", &format!("import (\n\t\"{library}\"")));
        folder.file("controllers/own.go", format!("{head}func f(w *v1.Widget) {{ apply.Do(w, &corev1.Pod{{}}) }}"));
        assert_eq!(owners_in(&folder), expected, "{library}");
    }
}

#[test]
fn the_report_quotes_an_id_and_not_what_is_beside_it() {
    let folder = module(
        "func f() { _ = corev1.Container{Args: []string{\"tulips\"}, \
         SecurityContext: &corev1.SecurityContext{RunAsUser: &[]int64{999}[0]}} } // roses",
    );
    let text = run(&["check", "--source", folder.path(), "-"], operator("")).stdout;
    assert!(
        text.contains("RunAsUser: &[]int64{999}[0]") && !text.contains("tulips") && !text.contains("roses"),
        "{text}"
    );
}
