//! No path in a repository's configuration leads out of it.

use std::os::unix::fs::symlink;

use crate::support::*;

#[test]
fn every_path_stays_inside_the_repository() {
    let folder = Folder::new();
    let outside = folder.file("outside.yaml", "hunter2: [");
    folder.file("repo/.git/config", "hunter2: [");
    let manifest = folder.file("repo/web.yaml", deployment(""));
    symlink(folder.path(), format!("{}/repo/link", folder.path())).unwrap();
    let lines = [
        "paths: [web.yaml, PATH]",
        "values: 'web.yaml,PATH'",
        "settings: PATH",
        "cluster: PATH",
        "baseline: PATH",
        "owners-from: PATH",
        "set-file: {a: PATH}",
        "set-file: 'a=web.yaml,b=PATH'",
        "image: 'app=docker-archive:PATH'",
        "image: 'app=docker-archive:PATH:tag'",
    ];
    let check_with = |line: &str| {
        let config = folder.file("repo/.clusterfit.yaml", format!("version: 1\n{line}"));
        run(&["check", "--config", &config, &manifest], "")
    };
    for path in ["../outside.yaml", &outside, "link/outside.yaml", "missing/../../outside.yaml", ".git/config"] {
        for line in lines {
            let run = check_with(&line.replace("PATH", path));
            assert!(
                run.code == 2 && run.stderr.contains(":2: ") && run.stderr.contains("leads out"),
                "{line}: {run:?}"
            );
        }
    }
    for pair in ["a={../outside.yaml}", r"a=\.\./outside.yaml", "a=https://example.invalid/a", "a=-"] {
        assert_eq!(check_with(&format!("set-file: '{pair}'")).code, 2, "{pair}");
    }
    assert_eq!(check_with("set-file: 'a=web.yaml,b\\.c=./web.yaml'\nbaseline: ../repo/web.yaml").code, 0);
}

#[test]
fn the_file_itself_is_no_link_to_the_outside() {
    let folder = Folder::new();
    folder.file("repo/.git/HEAD", "");
    let config = format!("{}/repo/.clusterfit.yaml", folder.path());
    symlink(folder.file("outside.yaml", "version: 1\nhunter2: a"), &config).unwrap();
    assert_refused(&["check", "--config", &config, "-"], deployment(""), "leads out of the repository");
}
