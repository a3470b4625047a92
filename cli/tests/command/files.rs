//! Links, owners, attributes, odd names and broken streams.

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::process::{Command, Stdio};

use crate::support::*;

fn count_files(folder: &Folder) -> usize {
    fs::read_dir(folder.path()).unwrap().count()
}

#[test]
fn a_linked_folder_is_read_once_and_a_loop_ends() {
    let folder = Folder::new();
    folder.file(".shared/web.yaml", fixed_uid());
    for (target, name) in [(".shared", "a"), (".shared", "b"), (folder.path(), "loop")] {
        symlink(target, format!("{}/{name}", folder.path())).unwrap();
    }
    let run = run(&["check", folder.path()], "");
    assert!(run.code == 1 && run.stdout.contains("1 object judged"), "{run:?}");
}

#[test]
fn write_keeps_hard_links() {
    let folder = Folder::new();
    let (file, other_name) = (folder.file("a.yaml", fixed_uid()), format!("{}/b.yaml", folder.path()));
    fs::hard_link(&file, &other_name).unwrap();
    assert_eq!(run(&["fix", "--write", &file], "").code, 0);
    assert_eq!((read(&other_name), fs::metadata(&file).unwrap().nlink(), count_files(&folder)), (repaired(), 2, 2));
}

#[test]
fn write_keeps_the_owner_and_extended_attributes() {
    let folder = Folder::new();
    let file = folder.file("web.yaml", fixed_uid());
    // Only root can give a file away, and not every file system has attributes.
    drop(chown(&file, Some(1234), Some(4321)));
    drop(xattr::set(&file, "user.origin", b"upstream"));
    let identity = || {
        let metadata = fs::metadata(&file).unwrap();
        (metadata.uid(), metadata.gid(), metadata.mode(), xattr::get(&file, "user.origin").ok())
    };
    let before = identity();
    assert_eq!(run(&["fix", "--write", &file], "").code, 0);
    assert_eq!((read(&file), identity()), (repaired(), before));
}

#[test]
fn a_file_that_cannot_be_written_stops_all_and_leaves_no_copy() {
    let folder = Folder::new();
    let files = [folder.file("a.yaml", fixed_uid()), folder.file("b.yaml", fixed_uid())];
    fs::set_permissions(&files[1], PermissionsExt::from_mode(0o444)).unwrap();
    assert_refused(&["fix", "--write", folder.path()], "", "b.yaml, so nothing was changed: it is read-only");
    assert_eq!((files.map(|file| read(&file)), count_files(&folder)), ([fixed_uid(), fixed_uid()], 2));
}

#[test]
fn a_write_that_fails_late_names_the_files_that_were_changed() {
    let folder = Folder::new();
    let large = format!("{}{}", "# padding\n".repeat(1000), fixed_uid());
    let files = [folder.file("a.yaml", fixed_uid()), folder.file("b.yaml", &large)];
    // A file with two names is overwritten in place, so that it is the last step that fails.
    fs::hard_link(&files[1], format!("{}/other-name", folder.path())).unwrap();
    let script = "trap '' XFSZ; ulimit -f 4; exec \"$0\" fix --write \"$1\"";
    let run = run_command(Command::new("sh").args(["-c", script, env!("CARGO_BIN_EXE_clusterfit"), folder.path()]), "");
    assert!(run.code == 2 && run.stderr.contains(&format!("only these were changed: {}", files[0])), "{run:?}");
    assert_eq!((files.map(|file| read(&file)), count_files(&folder)), ([repaired(), large], 3));
}

#[test]
fn an_interrupted_write_changes_all_or_nothing_and_leaves_no_copy() {
    const COUNT: usize = 200;
    let folder = Folder::new();
    let files = Vec::from_iter((0..COUNT).map(|n| folder.file(&format!("{n}.yaml"), fixed_uid())));
    let mut command = Command::new(env!("CARGO_BIN_EXE_clusterfit"));
    let mut child = command.args(["fix", "--write", folder.path()]).stderr(Stdio::piped()).spawn().unwrap();
    while child.try_wait().unwrap().is_none() {
        if count_files(&folder) > COUNT {
            Command::new("sh").args(["-c", "kill -INT $0", &child.id().to_string()]).status().unwrap();
            break;
        }
    }
    let said = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
    let expected = if said.contains("interrupted, so nothing was changed") { fixed_uid() } else { repaired() };
    assert!(files.iter().all(|file| read(file) == expected));
    assert_eq!(count_files(&folder), COUNT);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_or_closed_standard_error_changes_no_exit_code() {
    let folder = Folder::new();
    let file = folder.file("web.yaml", fixed_uid());
    let runs: [(&[&str], _); 5] = [
        (&["fix", &file], 0),
        (&["grant", &file], 0),
        (&["check", "--format", "short", &file], 1),
        (&["check", "no-such-file"], 2),
        (&["check", "--no-such-flag"], 2),
    ];
    for (arguments, code) in runs {
        for stderr in [Stdio::from(File::create("/dev/full").unwrap()), std::io::pipe().unwrap().1.into()] {
            let output =
                Command::new(env!("CARGO_BIN_EXE_clusterfit")).args(arguments).stderr(stderr).output().unwrap();
            assert_eq!(output.status.code(), Some(code), "{arguments:?}");
        }
    }
}

#[test]
fn a_file_name_stays_text_in_every_message() {
    let folder = Folder::new();
    let name = "a\u{1b}[2J\n::error::\u{202e}b";
    let (good, broken) =
        (folder.file(&format!("{name}.yaml"), fixed_uid()), folder.file(&format!("{name}/b.yaml"), "a: b: c"));
    let (missing, empty) = (format!("{good}.gone"), folder.file(&format!("{name}.txt"), ""));
    fs::set_permissions(&good, PermissionsExt::from_mode(0o444)).unwrap();
    let image = format!("app=oci-archive:{empty}");
    let runs: [&[&str]; 13] = [
        &["check", &good, &broken, &missing],
        &["check", "--format", "short", &good],
        &["check", "--format", "junit", &good],
        &["check", &empty],
        &["check", &good, "--cluster", &missing],
        &["check", &good, "--settings", &broken],
        &["check", &good, "--config", &broken],
        &["check", &good, "--config", &missing],
        &["check", &good, "--image", &image],
        &["fix", &good],
        &["fix", "--write", &good],
        &["fix", "--format", "kustomize", &good, "--into", &broken],
        &["fix", "--format", "kustomize", &good, "--into", broken.trim_end_matches("b.yaml")],
    ];
    for arguments in runs {
        let Run { stdout, stderr, .. } = run(arguments, "");
        let said = stdout + &stderr;
        assert!(
            said.contains("[2J") && !said.contains(['\u{1b}', '\u{202e}']) && !said.contains("\n::error"),
            "{arguments:?}: {said:?}"
        );
    }
}
