use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn in_repository(path: &str) -> String {
    format!("{}/../{path}", env!("CARGO_MANIFEST_DIR"))
}

pub fn run(arguments: &[&str], stdin: impl AsRef<[u8]>) -> Run {
    run_command(Command::new(env!("CARGO_BIN_EXE_clusterfit")).args(arguments), stdin)
}

pub fn run_command(command: &mut Command, stdin: impl AsRef<[u8]>) -> Run {
    command.env_remove("CLICOLOR_FORCE").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    // A command that refuses its arguments never reads.
    drop(child.stdin.take().unwrap().write_all(stdin.as_ref()));
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run {
        code: output.status.code().expect("it did not crash"),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

/// `check --format json` of standard input. Its cures are held to the checks of [`crate::cures`] as well.
pub fn check(yaml: impl AsRef<[u8]>, flags: &[&str]) -> Checked {
    // A large input tests a limit, and a server's test counts the requests.
    if yaml.as_ref().len() < 20_000 && !flags.contains(&"--live") && !flags.contains(&"--pull") {
        crate::cures::assert_sound(&Folder::new().file("input.yaml", &yaml), flags, 8);
    }
    let run = run(&[&["check", "--format", "json", "-"], flags].concat(), yaml);
    let report: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"));
    Checked { code: run.code, objects: report["objects"].as_array().unwrap().clone() }
}

#[derive(Debug, PartialEq)]
pub struct Checked {
    pub code: i32,
    pub objects: Vec<Value>,
}

impl Checked {
    pub fn findings(&self) -> impl Iterator<Item = &Value> {
        self.objects.iter().flat_map(|object| object["findings"].as_array().unwrap())
    }

    /// Each object as `verdict profile severity:rule...`.
    pub fn summary(&self) -> Vec<String> {
        let text = |value: &Value| value.as_str().unwrap_or("-").to_owned();
        let line = |object: &Value| {
            let findings = object["findings"]
                .as_array()
                .unwrap()
                .iter()
                .map(|found| format!("{}:{}", text(&found["severity"]), text(&found["rule"])));
            Vec::from_iter([text(&object["verdict"]), text(&object["profile"])].into_iter().chain(findings)).join(" ")
        };
        self.objects.iter().map(line).collect()
    }

    /// The messages of one rule, one on each line.
    pub fn messages(&self, rule: &str) -> String {
        self.findings()
            .filter(|found| found["rule"] == rule)
            .map(|found| format!("{}\n", found["message"].as_str().unwrap()))
            .collect()
    }
}

#[track_caller]
pub fn assert_refused(arguments: &[&str], stdin: impl AsRef<[u8]>, expected: &str) {
    let run = run(arguments, stdin);
    assert!(run.code == 2 && run.stdout.is_empty() && run.stderr.contains(expected), "expected {expected:?}: {run:?}");
}

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> &str {
        self.0.path().to_str().unwrap()
    }

    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path: PathBuf = Path::new(self.path()).join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path.to_str().unwrap().to_owned()
    }
}

pub fn read(path: &str) -> String {
    std::fs::read_to_string(path).unwrap()
}

/// A Deployment whose pod spec starts with these lines, from line 8.
pub fn deployment(lines: &str) -> String {
    let lines: String = lines.lines().map(|line| format!("      {line}\n")).collect();
    let head = "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web\nspec:\n  template:\n    spec:\n";
    format!("{head}{lines}      serviceAccountName: web\n      containers:\n      - {{name: app, image: app}}\n")
}

pub fn fixed_uid() -> String {
    deployment("securityContext:\n  runAsNonRoot: true\n  runAsUser: 65534")
}

pub const REPAIRABLE: &str = "repairable restricted-v3 error:run-as-user";
/// For a UID that no user namespace can keep.
pub const REMOVABLE: &str = "repairable restricted-v2 error:run-as-user";
pub const ADMITTED: &str = "admitted restricted-v2";
pub const IN_USER_NAMESPACE: &str = "admitted restricted-v3";
pub const DROP_IDS: &str = "--repairs=drop-ids";

/// What `fix` makes of [`fixed_uid`].
pub fn repaired() -> String {
    fixed_uid().replace("      securityContext:", "      hostUsers: false\n      securityContext:")
}

/// A RoleBinding of the account `web` to a stock SCC role.
pub fn binding(scc: &str) -> String {
    format!(
        "---\napiVersion: rbac.authorization.k8s.io/v1\nkind: RoleBinding\nmetadata: {{name: {scc}}}\n\
         roleRef: {{kind: ClusterRole, name: 'system:openshift:scc:{scc}'}}\nsubjects: [{{kind: ServiceAccount, name: web}}]\n"
    )
}

/// The first document of a YAML text.
pub fn as_json(yaml: &str) -> Value {
    clusterfit::text::yaml::parse(&clusterfit::text::Source::new("", yaml.to_owned())).unwrap()[0].to_value()
}
