//! Holds the table of files and the rules of access against the kernel, on generated layers that podman stacks.

use std::collections::BTreeSet;
use std::process::Command;

use clusterfit::tools::images::{Access, Capabilities, FileTable, Process};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::made_up::*;
use crate::support::*;

const TREES: usize = 150;
const NAMES: [&str; 3] = ["a", "b", "c"];
const DEPTH: usize = 3;
const IDS: [u64; 3] = [0, 1001, 50];

struct Dice(TestRunner);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        (0..bound).new_tree(&mut self.0).unwrap().current()
    }

    fn one_of<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    /// Most folders can be entered, or little below them would be reached.
    fn folder(&mut self, layer: Layer, path: &str) -> Layer {
        let mode = self.below(0o1000) as u32 | self.one_of(&[0, 0o111, 0o111]);
        layer.folder(path, (self.one_of(&IDS), self.one_of(&IDS)), mode)
    }

    /// An upper layer also removes what is below it, and leaves some folders unlisted.
    fn fill(&mut self, mut layer: Layer, folder: &str, depth: usize, is_upper: bool) -> Layer {
        if is_upper && self.below(8) == 0 {
            layer = layer.whiteout(&format!("{folder}/.wh..wh..opq"));
        }
        let tree = folder.split('/').next().unwrap();
        for name in NAMES {
            let path = format!("{folder}/{name}");
            layer = match self.below(if is_upper { 14 } else { 9 }) {
                0..=3 if depth < DEPTH => {
                    let layer = if is_upper && self.below(4) == 0 { layer } else { self.folder(layer, &path) };
                    self.fill(layer, &path, depth + 1, is_upper)
                }
                0..=5 => layer.file(&path, (self.one_of(&IDS), self.one_of(&IDS)), self.below(0o1000) as u32, ""),
                6..=7 => {
                    let start = self.one_of(&["", "./", "../", "a/", "b/../", &format!("/{tree}/")]).to_owned();
                    layer.link(&path, &(start + self.one_of(&NAMES)))
                }
                8..=9 if is_upper => layer.whiteout(&format!("{folder}/.wh.{name}")),
                _ => layer,
            };
        }
        layer
    }

    fn layer(&mut self, is_upper: bool) -> Layer {
        (0..TREES).fold(Layer::new(), |layer, tree| {
            let layer = self.folder(layer, &format!("t{tree}"));
            self.fill(layer, &format!("t{tree}"), 1, is_upper)
        })
    }
}

fn every_path() -> Vec<String> {
    let below =
        |paths: &Vec<String>| Some(paths.iter().flat_map(|path| NAMES.map(|name| format!("{path}/{name}"))).collect());
    let tops = (0..TREES).map(|tree| format!("/t{tree}")).collect();
    std::iter::successors(Some(tops), below).take(DEPTH + 1).flatten().collect()
}

fn processes() -> Vec<Process> {
    let process = |uid, groups: &[u32], capabilities, is_root_read_only| Process {
        is_under_crio: true,
        may_escalate: true,
        has_user_namespace: false,
        uid,
        gid: groups[0],
        groups: BTreeSet::from_iter(groups.iter().copied()),
        capabilities,
        is_root_read_only,
    };
    let none = Capabilities::NONE;
    vec![
        process(1001, &[1001], none, false),
        process(1001, &[0, 50], none, false),
        process(1001, &[1001], none, true),
        process(54321, &[0], none, false),
        process(54321, &[50, 1001], none, false),
        process(0, &[0], none, false),
        process(0, &[0], Capabilities::DAC_OVERRIDE, false),
        process(0, &[50], Capabilities::DAC_READ_SEARCH, false),
    ]
}

/// A podman with a store of its own.
fn podman(folder: &Folder, arguments: impl IntoIterator<Item = String>) -> String {
    let mut command = Command::new("podman");
    command.env("CONTAINERS_CONF", in_repository("cli/tests/containers/containers.conf"));
    command.current_dir(folder.path()).env_remove("CONTAINER_HOST").env_remove("CONTAINER_CONNECTION");
    command.args([format!("--root={}/store", folder.path()), format!("--runroot={}/run", folder.path())]);
    let run = run_command(command.arg("--storage-driver=overlay").args(arguments), "");
    assert_eq!(run.code, 0, "{}", run.stderr);
    run.stdout
}

fn words(text: &str) -> Vec<String> {
    text.split(' ').map(str::to_owned).collect()
}

#[test]
#[ignore = "needs podman and runc"]
fn the_kernel_allows_what_the_table_says() {
    let (folder, paths, mut dice) = (Folder::new(), every_path(), Dice(TestRunner::deterministic()));
    let mut rustc = Command::new("rustc");
    rustc.args(["--edition=2024", "-Ctarget-feature=+crt-static", "--out-dir", folder.path()]);
    assert!(rustc.arg(in_repository("cli/tests/containers/probe.rs")).status().unwrap().success());
    let probe = std::fs::read(format!("{}/probe", folder.path())).unwrap();
    let tools = Layer::new().file("probe", ROOT, 0o755, probe).file("paths", ROOT, 0o644, paths.join("\n"));
    let image = MadeUp::new("", [tools, dice.layer(false), dice.layer(true), dice.layer(true)]);
    let files = FileTable::of_layers(&Vec::from_iter(image.tars.iter().map(Vec::as_slice))).unwrap();
    folder.file("image.tar", archive(image.saved("localhost/trees:1")));
    podman(&folder, words("load --quiet --input image.tar"));

    let (mut seen, mut differences) = ([0; 8], Vec::new());
    for process in processes() {
        let Process { uid, gid, is_root_read_only, .. } = process;
        let mut arguments =
            words(&format!("run --rm --network=none --user={uid}:{gid} --read-only={is_root_read_only}"));
        arguments.extend(process.groups.iter().map(|group| format!("--group-add={group}")));
        arguments.extend(process.capabilities.names().map(|name| format!("--cap-add={name}")));
        let answers = podman(&folder, arguments.into_iter().chain(words("--cap-drop=all localhost/trees:1 /probe")));
        assert_eq!(answers.lines().count(), paths.len());
        for (path, answer) in paths.iter().zip(answers.lines()) {
            let found = files.resolve(path).filter(|resolved| resolved.found().is_some());
            let access = found.map_or(Access::NONE, |resolved| process.access_along(&files, &resolved));
            let bits = [(Access::READ, 4), (Access::WRITE, 2), (Access::EXECUTE, 1)];
            let digit: usize = bits.iter().filter(|(bit, _)| access.contains(*bit)).map(|(_, value)| value).sum();
            seen[digit] += 1;
            if digit.to_string() != answer {
                differences.push(format!("{path}: the kernel says {answer}, the table {digit}, for {process:?}"));
            }
        }
    }
    podman(&folder, words("rmi --all --force"));
    println!("{} answers, by digit: {seen:?}", seen.iter().sum::<usize>());
    assert!(
        differences.is_empty(),
        "{} differ:\n{}",
        differences.len(),
        differences[..differences.len().min(20)].join("\n")
    );
    assert!(seen.iter().all(|count| *count > 100), "every answer is common: {seen:?}");
}
