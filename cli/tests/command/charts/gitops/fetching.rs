use super::argo::application;
use super::*;

/// Serves the chart `web`, and its template's Deployment as `web.yaml`.
fn chart_repository() -> (Project, Server) {
    let publisher = repository(FIXED_UID).file("web.yaml", fixed_uid());
    publisher.output_of("helm", "package charts/web");
    publisher.output_of("helm", "repo index .");
    let server = Server::start(|address| {
        publisher.command("python3", &format!("-m http.server --bind {} {}", address.ip(), address.port()))
    });
    (publisher, server)
}

#[test]
#[ignore = "needs helm, kustomize and python3"]
fn what_is_elsewhere_is_downloaded_only_with_fetch_and_only_once() {
    let (_publisher, server) = chart_repository();
    let address = format!("http://{}", server.address);
    let umbrella = format!(
        "{{apiVersion: v2, name: all, version: 1.0.0, dependencies: [{{name: web, version: 1.0.0, repository: '{address}'}}]}}"
    );
    let files = [
        ("app.yaml", application("web", &format!("repoURL: {address}\nchart: web\ntargetRevision: 1.0.0"))),
        ("all/Chart.yaml", umbrella),
        (
            "app/kustomization.yaml",
            format!("helmCharts: [{{name: web, repo: '{address}', version: 1.0.0, releaseName: web}}]"),
        ),
        ("app/kustomization.yaml", format!("resources: ['{address}/web.yaml']")),
    ];
    let projects = files.map(|(name, text)| Project::new().file(name, text));
    for project in &projects {
        assert_says(&project.run("helm", "check ."), 2, &["--fetch"]);
        assert_says(&project.run("helm", "check . --fetch"), 1, &["1 repairable"]);
    }
    assert!(!std::path::Path::new(projects[1].path()).join("all/charts").exists());
    let missing = Project::new().file("app.yaml", projects[0].read("app.yaml").replace("1.0.0", "9.0.0"));
    assert_says(&missing.run("helm", "check . --fetch"), 2, &["the chart web 9.0.0 could not be downloaded"]);
    drop(server);
    projects.iter().for_each(|project| assert_says(&project.run("helm", "check . --fetch"), 1, &["1 repairable"]));
    assert_eq!(projects[0].places("helm", "."), ["run-as-user ./app.yaml:3 context.runAsUser"]);
}

#[test]
#[ignore = "needs helm and git"]
fn another_git_repository_is_downloaded_but_never_from_a_local_path() {
    let publisher = Project::new().chart("git/deploy/chart", FIXED_UID, COPIED);
    for arguments in ["init -q", "add .", "-c user.name=a -c user.email=a@example.com commit -qm one", "tag v1.0.0"] {
        publisher.output_of("git", &format!("-C git/deploy {arguments}"));
    }
    let daemon = format!("{}/git-daemon", publisher.output_of("git", "--exec-path").trim());
    let server = Server::start(|it| {
        publisher.command(&daemon, &format!("--export-all --base-path=git --listen={} --port={}", it.ip(), it.port()))
    });
    let check = |address: &str, revision: &str| {
        let source = format!("repoURL: {address}\npath: chart\ntargetRevision: {revision}");
        Project::new().file("app.yaml", application("web", &source)).run("helm", "check . --fetch")
    };
    let address = format!("git://{}/deploy", server.address);
    assert_says(&check(&address, "v1.0.0"), 1, &["1 repairable", "app.yaml:3"]);
    assert_says(&check(&address, "v2.0.0"), 2, &["could not be downloaded"]);
    assert_says(&check(&format!("{}/git/deploy", publisher.path()), "v1.0.0"), 2, &["not allowed"]);
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_copy_stands_for_a_chart_whose_values_file_gets_the_cure() {
    let overlay = "namespace: apps\nnamePrefix: my-\nhelmCharts:\n- {name: web, repo: 'https://charts.example.com', releaseName: web, valuesFile: values.yaml}\n";
    let copy = repository(FIXED_UID);
    let project = Project::new().file("app/kustomization.yaml", overlay).file("app/values.yaml", "replicas: 2\n");
    let flag = format!("--chart web={}/charts/web", copy.path());
    assert_eq!(project.verdicts(&format!(". {flag}")), ["apps/my-web repairable"]);
    assert_says(&project.run("helm", &format!("fix --write . {flag}")), 0, &["repaired:"]);
    assert_eq!(project.read("app/values.yaml"), "replicas: 2\ncontext:\n  runAsUser: null\n");
    assert_says(
        &project.file(".clusterfit.yaml", "version: 1\nfetch: true").run("helm", "check ."),
        2,
        &["on the command line"],
    );
}
