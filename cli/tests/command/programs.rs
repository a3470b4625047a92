//! Scripts that stand in for the user's programs, and signals to the command while one of them runs.

use std::fs::{File, Permissions};
use std::io::{BufRead, BufReader, read_to_string};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::support::*;

/// A line of a script that starts a program which takes long and is deaf to SIGTERM.
pub const HANG: &str = "(trap '' TERM; echo started; sleep 60; echo survived) >fifo & wait";

/// Has the command run this script for `name`, and keep its temporary files in `tmp`.
pub fn with_script(command: &mut Command, name: &str, script: &str) {
    let folder = command.get_current_dir().unwrap().to_owned();
    ["bin", "tmp"].iter().for_each(|name| std::fs::create_dir_all(folder.join(name)).unwrap());
    // A file that this process had open for writing could be busy, since other tests fork.
    let mut write = Command::new("sh");
    write.args(["-c", "cat >\"$0\""]).arg(folder.join("bin").join(name));
    assert_eq!(run_command(&mut write, format!("#!/bin/sh\n{script}\n")).code, 0);
    std::fs::set_permissions(folder.join("bin").join(name), Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}/bin:{}", folder.display(), std::env::var("PATH").unwrap());
    command.env("PATH", path).env("TMPDIR", folder.join("tmp")).env_remove("HELM_BIN");
}

/// Sends the signal once a script has reached [`HANG`], and asserts that nothing outlasts the command.
pub fn interrupt(command: &mut Command, signal: &str) {
    let folder = command.get_current_dir().unwrap().to_owned();
    assert!(Command::new("mkfifo").arg(folder.join("fifo")).status().unwrap().success());
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut fifo = BufReader::new(File::open(folder.join("fifo")).unwrap());
    fifo.read_line(&mut String::new()).unwrap();
    assert_private(&folder.join("tmp"));
    Command::new("sh").args(["-c", "kill -$0 $1", signal, &child.id().to_string()]).status().unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.code() == Some(130) && output.stdout.is_empty(), "{signal}: {output:?}");
    assert_eq!(read_to_string(fifo).unwrap(), "", "{signal}");
    assert_eq!(folder.join("tmp").read_dir().unwrap().count(), 0, "{signal}");
}

fn assert_private(folder: &Path) {
    for entry in walkdir::WalkDir::new(folder).min_depth(1).into_iter().flatten() {
        assert!(entry.metadata().ok().is_none_or(|it| it.permissions().mode() & 0o077 == 0), "{entry:?}");
    }
}

fn chart() -> Folder {
    let folder = Folder::new();
    folder.file("shop/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}");
    folder.file("shop/templates/web.yaml", deployment(""));
    folder
}

fn check_in(folder: &Folder, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_clusterfit"));
    command.current_dir(folder.path()).arg("check").args(arguments);
    command
}

#[test]
fn no_program_and_no_file_outlasts_a_signal() {
    let cases = [("INT", "helm", "shop"), ("TERM", "helm", "oci://127.0.0.1/shop"), ("HUP", "kustomize", "overlay")];
    for (signal, program, path) in cases {
        let folder = chart();
        folder.file("overlay/kustomization.yaml", "resources: []");
        let mut command = check_in(&folder, &[path, "-f", &folder.file("mine.yaml", "a: b")]);
        with_script(&mut command, program, HANG);
        interrupt(&mut command, signal);
    }
}

#[test]
fn helm_gets_the_values_with_no_name_on_disk_and_hears_of_no_cluster() {
    let folder = chart();
    let script = r#"
        { echo "$@"; env | grep 'HELM_KUBE\|KUBECONFIG'; grep -r tulips "$TMPDIR"; } >seen
        for word; do [ "$last" != --values ] || cat "$word" >>values; last=$word; done
        cat shop/templates/web.yaml"#;
    let mut command = check_in(&folder, &["shop", "-f", "-", "-f", &folder.file("last.yaml", "a: b\n")]);
    with_script(&mut command, "helm", script);
    command.env("HELM_KUBETOKEN", "tulips").env("HELM_KUBEASUSER", "tulips").env("KUBECONFIG", "tulips");
    assert_eq!(run_command(&mut command, "password: tulips\n").code, 0);
    assert_eq!(read(&format!("{}/values", folder.path())), "password: tulips\na: b\n");
    let seen = read(&format!("{}/seen", folder.path()));
    assert!(seen.starts_with("template") && !seen.contains("tulips"), "{seen}");
}
