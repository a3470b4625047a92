//! A chart is someone else's: what it cannot make Helm read, reach or print.

use std::net::TcpListener;
use std::os::unix::fs::symlink;

use serde_json::json;

use super::support::*;
use crate::support::*;

const PRINTS_ITS_FILES: &str =
    r#"{{ range $_, $file := .Files }}{{ $_ := set $ "all" (cat $.all (toString $file)) }}{{ end }}{{ fail $.all }}"#;

/// The chart is `repository/shop`, and `outside` is beside the repository.
fn repository(lines: &str) -> Project {
    let project = Project::new().chart("repository/shop", "", lines).file("repository/.git/config", "tulips");
    project.file("outside/key", "tulips").file("repository/shared", "roses")
}

fn link(project: &Project, name: &str, target: &str) {
    symlink(format!("{}/{target}", project.path()), format!("{}/repository/shop/{name}", project.path())).unwrap();
}

#[test]
#[ignore = "needs helm and HELM3"]
fn a_link_may_lead_anywhere_in_the_repository_and_nowhere_else() {
    let links = [
        ("key", "outside/key"),
        (".hidden", "outside"),
        (".helmignore", "outside/key"),
        ("templates/key.yaml", "outside/key"),
        ("charts", "outside"),
        ("token", "repository/.git/config"),
        ("all", "repository/up"),
    ];
    for (name, target) in links {
        let project = repository(PRINTS_ITS_FILES);
        symlink("..", format!("{}/repository/up", project.path())).unwrap();
        link(&project, name, target);
        let run = project.run("helm", "check repository/shop");
        assert_says(&run, 2, &[name, "is a link that leads to no file of the repository"]);
        assert!(!format!("{run:?}").contains("tulips"), "{run:?}");
    }

    let project = repository(PRINTS_ITS_FILES).file("repository/shop/.helmignore", "venv/");
    link(&project, "shared", "repository/shared");
    link(&project, "venv", "outside");
    let at_the_root =
        Project::with_chart("", PRINTS_ITS_FILES).file("shop/.git/config", "tulips").file("shop/a", "roses");
    for helm in helms() {
        for run in [project.run(&helm, "check repository/shop"), at_the_root.run(&helm, "check shop")] {
            assert!(run.code == 2 && run.stderr.contains("roses") && !run.stderr.contains("tulips"), "{run:?}");
        }
    }
}

#[test]
#[ignore = "needs helm and HELM3"]
fn the_files_that_are_left_out_are_those_that_helm_leaves_out() {
    let lists_its_files = r#"{{ $all := list }}{{ range $name, $_ := .Files }}{{ $all = append $all $name }}{{ end }}{{ fail (cat "<" $all ">") }}"#;
    let listed = |text: &str| text.split(['<', '>']).nth(1).unwrap_or_else(|| panic!("{text}")).to_owned();
    let all_rules =
        ["", "\u{feff}*.md\r\n# a\r\n", "/a.md", " docs/ ", "a.md/", "docs/*.md", "[^a].md\n{a,b}.md", "!*[^d]", ".*"];
    for rules in all_rules {
        let mut project = Project::with_chart("", lists_its_files).file("shop/.helmignore", rules);
        for name in ["a.md", "b.md", "docs/a.md", "docs/old/a.md", "other/docs", ".env", "templates/.swap"] {
            project = project.file(&format!("shop/{name}"), "{{");
        }
        let by_helm = run_command(&mut project.command("helm", "template shop"), "").stderr;
        assert_eq!(listed(&project.run("helm", "check shop").stderr), listed(&by_helm), "{rules}");
    }
}

#[test]
#[ignore = "needs helm and HELM3"]
fn a_schema_makes_helm_load_nothing() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let url = format!("http://{}/a.json", server.local_addr().unwrap());
    let outside = Folder::new();
    let file = outside.file("a.json", r#"{"const": "tulips"}"#);
    let schemas = [
        json!({ "$ref": url }).to_string(),
        json!({ "$id": url, "allOf": [{ "$ref": "b.json" }] }).to_string(),
        json!({ "$schema": url }).to_string(),
        json!({ "$dynamicRef": url }).to_string(),
        json!({ "$ref": url }).to_string().replace('$', r"\u0024"),
        json!({ "$ref": format!("file://{file}") }).to_string(),
        json!({ "$ref": file }).to_string(),
    ];
    for (schema, folder) in schemas.iter().zip(["shop", "shop/charts/db"].iter().cycle()) {
        let project = Project::with_chart("", "").chart("shop/charts/db", "", "");
        let project = project.file(&format!("{folder}/values.schema.json"), schema);
        for helm in helms() {
            assert_says(&project.run(&helm, "check shop"), 0, &["not checked against its schema"]);
            assert!(server.accept().is_err(), "{schema}");
        }
    }
    let draft = "http://json-schema.org/draft-07/schema#";
    let own = json!({ "$schema": draft, "$id": url, "$ref": "#/definitions/a", "definitions": { "a": { "required": ["host"] } } });
    let project = Project::with_chart("", "").file("shop/values.schema.json", own.to_string());
    helms().iter().for_each(|helm| assert_says(&project.run(helm, "check shop"), 2, &["host"]));
    assert!(server.accept().is_err());
}

#[test]
#[ignore = "needs helm and HELM3"]
fn helms_error_quotes_no_secret_value() {
    let project = Project::with_chart("", r#"{{ fail (cat "got" .Values.db.password .Values.salt .Values.host) }}"#)
        .file("mine.yaml", "{db: {password: tulips}, host: example.com}");
    for helm in helms() {
        let piped =
            run_command(project.clusterfit("check shop -f mine.yaml -f -").env("HELM_BIN", &helm), "salt: roses");
        assert_says(&piped, 2, &["got [secret] [secret] example.com"]);
        assert_says(&project.run(&helm, "check shop --set db.password=roses,salt=a,host=b"), 2, &["got [secret] a b"]);
    }
}

#[test]
#[ignore = "needs helm"]
fn a_secret_value_is_known_by_each_way_of_naming_it() {
    let values = "{dbPass: tulips, adminPwd: roses, password2: asters, sshKey: lilies, tls: {key: daisies}, token: '83749202', \
                  pin: {secret: 4711}, env: [{name: DB_PASSWORD, value: irises}], bypass: shown}";
    let template = r#"{{ with .Values }}{{ fail (cat "got" .dbPass .adminPwd .password2 .sshKey .tls.key .token .pin.secret
        (first .env).value .bypass) }}{{ end }}"#;
    let run = Project::with_chart("", template).file("mine.yaml", values).run("helm", "check shop -f mine.yaml");
    assert_says(&run, 2, &[&format!("got {}shown", "[secret] ".repeat(8))]);
}

#[test]
#[ignore = "needs kustomize"]
fn kustomizes_error_quotes_no_secret_value() {
    let kustomizations = [
        "secretGenerator: [{name: a, literals: [db=tulips, tulips]}]",
        r#"patches: [{patch: "kind: Secret\nstringData: {db: tulips}"}]"#,
        r#"patches: [{patch: "stringData: {db: tulips}\nkind: Secret"}]"#,
    ];
    for kustomization in kustomizations {
        let run = Project::new().file("kustomization.yaml", kustomization).run("helm", "check .");
        assert!(run.code == 2 && run.stderr.contains("[secret]") && !run.stderr.contains("tulips"), "{run:?}");
    }
}
