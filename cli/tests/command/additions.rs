//! Repairs that write a value where its parents may be missing, as text and as patches.

use clusterfit::cure::{kustomize, repair};
use clusterfit::judge::check;
use clusterfit::model::{Input, Options};
use clusterfit::text::Source;
use clusterfit_policy::json::{Edit, Path, Value};

use crate::kustomize::built;
use crate::support::{Folder, as_json, deployment};

fn sysctls() -> Path {
    Path::of(&["spec", "template", "spec", "securityContext", "sysctls"])
}

fn sysctl() -> Value {
    Value::Map(vec![("name", "net.ipv4.a".into()), ("value", "80".into())])
}

/// The start of a pod spec, the edits, and what they make of it.
fn cases() -> Vec<(&'static str, Vec<Edit>, &'static str)> {
    let host_users = || Edit::set(sysctls().ancestor(2).key("hostUsers"), Value::Bool(false));
    let (list, item) =
        (|| Edit::set(sysctls(), Value::List(vec![sysctl()])), |index| Edit::set(sysctls().index(index), sysctl()));
    let (set_group, drop_user) = (
        Edit::set(sysctls().ancestor(1).key("fsGroup"), Value::Int(1)),
        Edit::remove(sysctls().ancestor(1).key("runAsUser")),
    );
    vec![
        ("# About a.\na: 1", vec![host_users()], "hostUsers: false\n# About a.\na: 1"),
        ("hostUsers:  # later", vec![host_users()], "hostUsers: false  # later"),
        (
            "",
            vec![list(), set_group],
            "securityContext:\n  fsGroup: 1\n  sysctls:\n  - name: net.ipv4.a\n    value: \"80\"",
        ),
        (
            "securityContext:\n  runAsUser: 1",
            vec![drop_user.clone(), list()],
            "securityContext:\n  sysctls:\n  - name: net.ipv4.a\n    value: \"80\"",
        ),
        (
            "securityContext: {runAsUser: 1}",
            vec![drop_user, list()],
            r#"securityContext: {"sysctls": [{"name": "net.ipv4.a", "value": "80"}]}"#,
        ),
        ("securityContext:", vec![list()], r#"securityContext: {"sysctls": [{"name": "net.ipv4.a", "value": "80"}]}"#),
        (
            "securityContext:\n  sysctls:\n    - name: b\n      value: '1' # why\n  fsGroup: 1",
            vec![item(1)],
            "securityContext:\n  sysctls:\n    - name: b\n      value: '1' # why\n    - name: net.ipv4.a\n      value: \"80\"\n  fsGroup: 1",
        ),
        (
            "securityContext: {sysctls: [{name: b, value: '1'}]}",
            vec![item(1)],
            r#"securityContext: {sysctls: [{name: b, value: '1'}, {"name": "net.ipv4.a", "value": "80"}]}"#,
        ),
        (
            "securityContext: {sysctls: []}",
            vec![item(0)],
            r#"securityContext: {sysctls: [{"name": "net.ipv4.a", "value": "80"}]}"#,
        ),
    ]
}

/// The repaired text, and the patches.
fn repaired(spec: &str, edits: Vec<Edit>) -> (String, String) {
    let (input, options) = (Input::parse([Source::new("web.yaml", deployment(spec))]).unwrap(), Options::default());
    let mut objects = check(&input, &options).unwrap();
    objects[0].repairs = edits;
    (repair(&input, &objects).unwrap().input.files[0].source.text.clone(), kustomize::component(&objects))
}

#[test]
fn values_are_added_in_the_style_around_them() {
    for (before, edits, after) in cases() {
        assert_eq!(repaired(before, edits).0, deployment(after));
    }
}

#[test]
#[ignore = "needs kubectl"]
fn kustomize_makes_the_same_of_the_patches() {
    for (before, edits, after) in cases() {
        let folder = Folder::new();
        folder.file("web.yaml", deployment(before));
        folder.file("repairs/kustomization.yaml", repaired(before, edits).1);
        folder.file("kustomization.yaml", "resources: [web.yaml]\ncomponents: [repairs]\n");
        assert_eq!(as_json(&built(&folder)), as_json(&deployment(after)));
    }
}
