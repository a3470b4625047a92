//! Images in files, the cache, and `clusterfit image`.

use serde_json::{Value, json};

use super::made_up::*;
use super::pods::*;
use crate::support::*;

const LOSES_DATA: &str = "may not write /data";

#[test]
fn every_packaging_and_compression_gives_the_same_answer() {
    let needy = MadeUp::needy();
    let with_zstd = MadeUp { pack: |tar| zstd::encode_all(tar, 1).unwrap(), ..needy.clone() };
    let plain = MadeUp { pack: <[u8]>::to_vec, ..needy.clone() };
    let archives = [
        ("oci-archive", archive(needy.layout())),
        ("oci-archive", archive(with_zstd.layout())),
        ("oci-archive", archive(plain.layout())),
        ("docker-archive", archive(needy.saved(NAME))),
        ("docker-archive", gzip(&archive(needy.saved("another:name")))),
    ];
    let manifest = workload("docker.io/library/app:latest", json!({}), json!({}));
    for (packaging, bytes) in archives {
        let desk = Desk::new();
        let flag = format!("app={packaging}:{}", desk.0.file("at 12:00.tar", bytes));
        let found = checked(desk.run(&["check", "--format", "json", "-", "--image", &flag], &manifest));
        assert_says(&found.messages("image-files"), LOSES_DATA);
    }
}

#[test]
fn a_tag_and_the_platform_choose_among_several_images() {
    let mut blobs = Blobs::default();
    let mut for_platform = |user: &str, os: &str, architecture: &str| {
        let mut manifest = MadeUp::new(user, []).add_to(&mut blobs);
        manifest["platform"] = json!({ "os": os, "architecture": architecture });
        manifest
    };
    let platforms = [
        for_platform("1", "unknown", "unknown"),
        for_platform("2", "linux", "arm64"),
        for_platform("3", "linux", "amd64"),
    ];
    let mut tagged = |tag: &str, manifests: &[Value]| {
        let mut index = blobs.add("index.v1+json", Blobs::index(manifests));
        index["annotations"] = json!({ "org.opencontainers.image.ref.name": tag });
        index
    };
    let indexes = [tagged("all", &platforms), tagged("arm", &platforms[..2]), tagged("none", &platforms[..1])];
    let desk = Desk::with_layout(blobs.layout(&indexes));
    let said = |arguments: &[&str]| {
        let run = desk.run(&[&["image"], arguments].concat(), "");
        run.stdout + &run.stderr
    };
    assert_says(&said(&["oci:image:all"]), "(USER 3)");
    assert_says(&said(&["oci:image:arm"]), "(USER 2)");
    assert_says(&said(&["app:arm", "--image", "app:arm=oci:image"]), "(USER 2)");
    assert_says(&said(&["oci:image:none"]), "no image for Linux");
    assert_says(&said(&["oci:image"]), "with one of: all, arm, none");
    assert_says(&said(&["oci:image:typo"]), "has no image named typo");
}

#[test]
fn a_blob_that_does_not_match_its_digest_is_not_believed() {
    let (needy, other) = (MadeUp::needy(), Layer::new().folder("data", APP, 0o777).tar());
    let swapped = |files: Vec<(String, Vec<u8>)>, old: &[u8], new: &[u8]| {
        archive(files.into_iter().map(|(path, bytes)| (path, if bytes == old { new.to_vec() } else { bytes })))
    };
    for (packaging, bytes) in [
        ("oci-archive", swapped(needy.layout(), &gzip(&needy.tars[1]), &gzip(&other))),
        ("docker-archive", swapped(needy.saved(NAME), &needy.tars[1], &other)),
    ] {
        let desk = Desk::new();
        let run = desk.run(&["image", &format!("{packaging}:{}", desk.0.file("image.tar", bytes))], "");
        assert_eq!((run.code, run.stdout.as_str()), (2, ""));
        assert_says(&run.stderr, "layer 2 of 2: its content has the digest sha256:");
    }
}

#[test]
fn the_cache_spares_the_layers_and_may_be_damaged_or_deleted() {
    let needy = MadeUp::needy();
    let desk = needy.on_disk();
    let answer = || desk.run(&["image", "oci:image"], "").stdout;
    let (first, cache) = (answer(), format!("{}/cache", desk.0.path()));
    assert_says(&first, LOSES_DATA);
    std::fs::remove_dir_all(&cache).unwrap();
    assert_eq!(answer(), first);
    let entries = Vec::from_iter(walkdir::WalkDir::new(&cache).min_depth(2).into_iter().map(Result::unwrap));
    assert_eq!(entries.len(), 2);
    entries.iter().for_each(|entry| std::fs::write(entry.path(), "[[").unwrap());
    assert_eq!(answer(), first);
    desk.0.file(&format!("image/blobs/{}", digest(&gzip(&needy.tars[1])).replace(':', "/")), "");
    assert_eq!(answer(), first);
}

#[test]
fn a_mistake_in_the_flag_is_named() {
    let desk = MadeUp::needy().on_disk();
    for (flags, expected) in [
        (&["oci:image"][..], "expected REF=SOURCE"),
        (&["app=image"], "is not oci:DIR[:TAG]"),
        (&["app=oci:missing"], "missing does not exist"),
        (&["app=docker-archive:image"], "is a folder"),
        (&["app=oci:image", "--image", "app:latest=oci:image:other"], "names app:latest twice"),
    ] {
        let run = desk.run(&[&["check", "-", "--image"], flags].concat(), deployment(""));
        assert_eq!(run.code, 2);
        assert_says(&run.stderr, expected);
    }
}

#[test]
fn an_image_alone_is_reported_as_text_json_and_settings() {
    let desk = MadeUp::needy().on_disk();
    desk.0.file("fit.tar", archive(MadeUp::new("", []).saved("example.com/fit:2")));
    desk.0.file("broken.tar", archive(MadeUp::new("7", []).with("Cmd", json!(["/missing"])).saved("broken:1")));
    let source = format!("{NAME}=oci:image");
    let image = |flags: &[&str]| {
        desk.run(&[&["image", NAME, "docker-archive:fit.tar", "--image", &source], flags].concat(), "")
    };

    let text = image(&[]);
    assert_says(&text.stdout, "example.com/app:1 (USER 1001) may fail under an assigned UID\n  warning[image-files]");
    assert_eq!([text.code, image(&["--strict"]).code, image(&["docker-archive:broken.tar"]).code], [0, 1, 1]);

    let report: Value = serde_json::from_str(&image(&["--format", "json"]).stdout).unwrap();
    let (needy, fit) = (&report["images"][0], &report["images"][1]);
    assert_eq!((&needy["needsOwnUid"], &needy["findings"][0]["rule"]), (&json!(true), &json!("image-files")));
    assert_eq!((&fit["needsOwnUid"], &fit["findings"]), (&json!(false), &json!([])));

    let settings = image(&["--format", "settings"]).stdout;
    let images = json!({ "users": { NAME: "1001", "example.com/fit:2": "0" }, "needOwnUid": [NAME] });
    assert_eq!(as_json(&settings), json!({ "pods": { "images": images } }));
    let manifest = workload(NAME, secured(json!({ "runAsUser": 1001 })), json!({}));
    let fixed = desk.run(&["fix", "-", "--settings", &desk.0.file("settings.yaml", settings)], manifest);
    assert_says(&fixed.stdout, r#""runAsUser": 1001"#);
    assert_says(
        &desk.run(&["image", "oci:image", "--format", "settings"], "").stderr,
        "does not tell the image's name",
    );
}

#[test]
fn a_configuration_is_read_as_leniently_as_podman_reads_it() {
    let loose = json!({
        "User": "1001", "Cmd": "app", "Env": ["A=b", null], "WorkingDir": null, "Labels": { "empty": null },
        "Volumes": { "/data": null }, "ExposedPorts": { "8080/tcp": null },
    });
    let said = |os: Value| {
        let image = MadeUp { config: loose.clone(), os, ..MadeUp::needy() };
        let desk = image.on_disk();
        desk.0.file("saved.tar", archive(image.saved(NAME)));
        ["oci:image", "docker-archive:saved.tar"].map(|source| desk.run(&["image", source], ""))
    };
    for run in [json!("linux"), json!(""), Value::Null].into_iter().flat_map(said) {
        assert!(run.code == 0 && run.stdout.contains(LOSES_DATA), "{run:?}");
    }
    said(json!("windows")).iter().for_each(|run| assert_says(&run.stderr, "it is not an image for Linux"));
}

#[cfg(unix)]
#[test]
fn the_cache_is_private_even_if_its_folder_was_not() {
    use std::os::unix::fs::PermissionsExt;

    let desk = MadeUp::needy().on_disk();
    let entries =
        || walkdir::WalkDir::new(format!("{}/cache", desk.0.path())).min_depth(1).into_iter().map(Result::unwrap);
    for _ in 0..2 {
        assert_eq!(desk.run(&["image", "oci:image"], "").code, 0);
        let modes = Vec::from_iter(entries().map(|entry| entry.metadata().unwrap().permissions().mode() & 0o777));
        assert_eq!(modes, [0o700, 0o600, 0o600]);
        std::fs::set_permissions(entries().next().unwrap().path(), PermissionsExt::from_mode(0o755)).unwrap();
    }
}

#[cfg(unix)]
#[test]
fn a_link_in_a_repository_does_not_lead_out_of_it() {
    let (needy, desk) = (MadeUp::needy(), MadeUp::needy().on_disk());
    let outside = desk.0.path();
    for (name, content) in needy.layout() {
        desk.0.file(&format!("repo/whole/{name}"), content);
    }
    desk.0.file("repo/.git/HEAD", "");
    desk.0.file("repo/part/index.json", read(&format!("{outside}/image/index.json")));
    desk.0.file("saved.tar", archive(needy.saved(NAME)));
    for (link, target) in [
        ("repo/saved.tar", "../saved.tar"),
        ("repo/folder", "../image"),
        ("repo/up", ".."),
        ("repo/part/blobs", "../../image/blobs"),
        ("repo/inner", "whole"),
        ("own", "image"),
    ] {
        std::os::unix::fs::symlink(target, format!("{outside}/{link}")).unwrap();
    }
    let run = |source: &str| {
        let mut command = desk.command();
        command.current_dir(format!("{outside}/repo")).args(["image", NAME, "--image", &format!("{NAME}={source}")]);
        run_command(&mut command, "")
    };
    for source in ["docker-archive:saved.tar", "oci:folder", "oci:folder/", "oci:folder/.", "oci:up/image", "oci:part"]
    {
        let run = run(source);
        assert!(run.code == 2 && run.stderr.contains("leads out of its repository"), "{source}: {run:?}");
    }
    for source in ["oci:inner", "oci:../image", "oci:../own", "docker-archive:../saved.tar"] {
        assert_says(&run(source).stdout, LOSES_DATA);
    }
}
