use std::process::Command;

use crate::support::*;

/// A repository with a configuration, and with a refused Deployment in `apps/web.yaml`.
pub struct Project(pub Folder);

impl Project {
    /// The configuration starts on line 2.
    pub fn new(config: &str) -> Self {
        let folder = Folder::new();
        folder.file(".git/HEAD", "");
        folder.file(".clusterfit.yaml", format!("version: 1\n{config}\n"));
        folder.file("apps/web.yaml", fixed_uid());
        Self(folder)
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        self.run_in(".", arguments)
    }

    pub fn run_in(&self, folder: &str, arguments: &[&str]) -> Run {
        let mut command = Command::new(env!("CARGO_BIN_EXE_clusterfit"));
        run_command(command.args(arguments).current_dir(format!("{}/{folder}", self.0.path())), "")
    }

    #[track_caller]
    pub fn assert_refused(&self, expected: &str) {
        let run = self.run(&["check", "apps"]);
        assert!(
            run.code == 2 && run.stdout.is_empty() && run.stderr.contains(expected),
            "expected {expected:?}: {run:?}"
        );
    }
}
