//! Repositories that Flux or Argo CD install.

mod argo;
mod fetching;
mod flux;

use serde_json::Value;

use super::support::*;
use crate::support::*;

const NO_IDS: &str = "context: {}\n";

/// With the chart `charts/web`, whose Deployment is named after the release.
fn repository(values: &str) -> Project {
    let project = Project::new().file(".git/HEAD", "").chart("charts/web", values, COPIED);
    project.file("charts/web/templates/web.yaml", workload("'{{ .Release.Name }}'", COPIED))
}

impl Project {
    /// Each workload as `namespace/name verdict`, and each installer that was not judged.
    #[track_caller]
    fn verdicts(&self, arguments: &str) -> Vec<String> {
        let run = self.run("helm", &format!("check --format json {arguments}"));
        let report: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"));
        let line = |object: &Value| {
            let [namespace, name, verdict] =
                ["namespace", "name", "verdict"].map(|key| object[key].as_str().unwrap_or("-"));
            format!("{namespace}/{name} {verdict}")
        };
        let mut lines = Vec::from_iter(report["objects"].as_array().unwrap().iter().map(line));
        lines.sort();
        lines
    }

    /// Runs `fix --write`, after which the repository must pass, and a second run must find nothing to do.
    #[track_caller]
    fn assert_cured_in_place(&self) {
        assert_says(&self.run("helm", "fix --write ."), 0, &["repaired:"]);
        assert_says(&self.run("helm", "check ."), 0, &["0 repairable"]);
        assert!(!self.run("helm", "fix --write .").stderr.contains("repaired"));
    }
}
