use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::Value;

use crate::support::*;

/// Helm 4, and Helm 3.
pub fn helms() -> [String; 2] {
    ["helm".into(), std::env::var("HELM3").expect("HELM3 names a Helm 3")]
}

/// A pod's security context that is copied from the values.
pub const COPIED: &str = "securityContext: {{ toJson .Values.context }}";
pub const FIXED_UID: &str = "context:\n  runAsNonRoot: true\n  runAsUser: 1001\n";
/// The namespace `shop` with its ranges, for `--cluster`.
pub const NAMESPACE: &str = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: shop\n  annotations:\n    \
    openshift.io/sa.scc.uid-range: 1000750000/10000\n    openshift.io/sa.scc.supplemental-groups: 1000750000/10000\n    \
    openshift.io/sa.scc.mcs: s0:c27,c24\n";

/// A Deployment of this name, whose pod spec starts with these lines, from line 8.
pub fn workload(name: &str, lines: &str) -> String {
    deployment(lines).replace("name: web", &format!("name: {name}"))
}

/// A folder in which the command runs, so that reports hold short paths.
pub struct Project(Folder);

impl Project {
    pub fn new() -> Self {
        Self(Folder::new())
    }

    /// With the chart `shop`, whose one template is a Deployment.
    pub fn with_chart(values: &str, lines: &str) -> Self {
        Self::new().chart("shop", values, lines)
    }

    pub fn chart(self, folder: &str, values: &str, lines: &str) -> Self {
        let name = folder.rsplit('/').next().unwrap();
        self.file(&format!("{folder}/Chart.yaml"), format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n"))
            .file(&format!("{folder}/values.yaml"), values)
            .file(&format!("{folder}/templates/web.yaml"), workload(name, lines))
    }

    pub fn file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        self.0.file(name, content);
        self
    }

    pub fn path(&self) -> &str {
        self.0.path()
    }

    pub fn read(&self, name: &str) -> String {
        read(&format!("{}/{name}", self.path()))
    }

    pub fn command(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command.args(arguments.split_whitespace()).current_dir(self.path());
        for home in ["HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME"] {
            command.env(home, format!("{}/.helm", self.path()));
        }
        command.env("CLUSTERFIT_CACHE_DIR", ".cache");
        command
    }

    /// Runs a program that has to succeed.
    #[track_caller]
    pub fn output_of(&self, program: &str, arguments: &str) -> String {
        let run = run_command(&mut self.command(program, arguments), "");
        assert_eq!(run.code, 0, "{run:?}");
        run.stdout
    }

    pub fn clusterfit(&self, arguments: &str) -> Command {
        self.command(env!("CARGO_BIN_EXE_clusterfit"), &format!("{arguments} --namespace shop"))
    }

    pub fn run(&self, helm: &str, arguments: &str) -> Run {
        run_command(self.clusterfit(arguments).env("HELM_BIN", helm), "")
    }

    /// Each finding as `rule file:line key`.
    #[track_caller]
    pub fn places(&self, helm: &str, arguments: &str) -> Vec<String> {
        let run = self.run(helm, &format!("check --format json {arguments}"));
        let report: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"));
        let checked = Checked { code: run.code, objects: report["objects"].as_array().unwrap().clone() };
        let place = |found: &Value| {
            let text = |key| found[key].as_str().unwrap_or("-");
            format!("{} {}:{} {}", text("rule"), text("file"), found["line"], text("valuesKey"))
        };
        checked.findings().map(place).collect()
    }

    /// What `fix --format values` prints for the chart `shop`, and what it says.
    #[track_caller]
    pub fn values(&self, helm: &str, flags: &str) -> (Value, String) {
        let run = self.run(helm, &format!("fix --format values shop {flags}"));
        assert_eq!(run.code, 0, "{run:?}");
        self.0.file("printed.yaml", &run.stdout);
        (as_json(&run.stdout), run.stderr)
    }

    /// Asserts the printed values with each Helm, and proves them with Helm itself. Returns what was said.
    #[track_caller]
    pub fn assert_cured_by(&self, expected: Value, flags: &str) -> String {
        let said = helms().map(|helm| {
            let (values, said) = self.values(&helm, flags);
            assert!(values == expected && said.contains("and passes"), "{helm} printed {values} and said: {said}");
            self.assert_printed_values_pass(&helm, flags);
            self.assert_check_agrees(&helm, flags, &expected);
            said
        });
        said[0].clone()
    }

    /// The first cure of each error is these values, and Helm takes its flags to the same effect.
    #[track_caller]
    fn assert_check_agrees(&self, helm: &str, flags: &str, expected: &Value) {
        let report: Value =
            serde_json::from_str(&self.run(helm, &format!("check shop --format json {flags}")).stdout).unwrap();
        let checked = Checked { code: 1, objects: report["objects"].as_array().unwrap().clone() };
        let mut cures =
            Vec::from_iter(checked.findings().filter(|it| it["severity"] == "error").map(|it| &it["cures"][0]));
        cures.dedup();
        let [cure] = cures[..] else { panic!("{cures:?}") };
        assert_eq!(cure["proof"], "rendered", "{cure}");
        let mut offered = Value::Null;
        for change in cure["changes"].as_array().unwrap() {
            let key = change["key"].as_str().unwrap().split('.');
            let printed = key.clone().fold(expected, |map, name| &map[name]);
            *key.fold(&mut offered, |map, name| &mut map[name]) = change.get("value").unwrap_or(printed).clone();
        }
        assert_eq!(&offered, expected);
        let text = cure["text"].as_str().unwrap();
        let Some(start) = text.find("--set") else { return assert!(text.contains("fix --format values shop")) };
        let set = shlex::split(&text[start..]).unwrap();
        let run = run_command(self.clusterfit(&format!("check shop {flags}")).args(set).env("HELM_BIN", helm), "");
        assert_eq!(run.code, 0, "{text}: {run:?}");
    }

    #[track_caller]
    pub fn assert_printed_values_pass(&self, helm: &str, flags: &str) {
        let (for_helm, for_check) = if flags.starts_with("-f ") { (flags, "") } else { ("", flags) };
        self.0
            .file("rendered.yaml", self.output_of(helm, &format!("template shop -n shop {for_helm} -f printed.yaml")));
        let run = self.run(helm, &format!("check rendered.yaml {for_check}"));
        assert_eq!(run.code, 0, "{run:?}");
    }

    /// Asserts with each Helm that no values are printed, and that the messages hold these parts.
    #[track_caller]
    pub fn assert_not_cured(&self, flags: &str, parts: &[&str]) {
        for helm in helms() {
            let (values, said) = self.values(&helm, flags);
            assert_eq!(values, serde_json::json!({}), "{said}");
            assert!(said.contains("no values were found") && parts.iter().all(|part| said.contains(part)), "{said}");
        }
    }
}

#[track_caller]
pub fn assert_says(run: &Run, code: i32, parts: &[&str]) {
    let said = format!("{}{}", run.stdout, run.stderr);
    assert!(
        run.code == code && parts.iter().all(|part| said.contains(part)),
        "{parts:?}, {code}: {}\n{said}",
        run.code
    );
}

/// A program that listens on loopback until this is dropped.
pub struct Server {
    pub address: SocketAddr,
    child: Child,
}

impl Server {
    pub fn start(command: impl FnOnce(SocketAddr) -> Command) -> Self {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let server =
            Self { address, child: command(address).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap() };
        let is_up =
            |_| TcpStream::connect(address).inspect_err(|_| std::thread::sleep(Duration::from_millis(100))).is_ok();
        assert!((0..600).any(is_up), "the server did not start");
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.child.kill().and_then(|()| self.child.wait()));
    }
}
