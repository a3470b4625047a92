//! How layers make up an image's files, and the limits on a hostile one.

use clusterfit::tools::images::FileTable;
use serde_json::json;
use tar::EntryType;

use super::made_up::*;
use super::pods::*;

fn table(layers: impl IntoIterator<Item = Layer>) -> FileTable {
    let tars = Vec::from_iter(layers.into_iter().map(Layer::tar));
    FileTable::of_layers(&Vec::from_iter(tars.iter().map(Vec::as_slice))).unwrap()
}

fn paths(files: &FileTable) -> Vec<String> {
    files.walk().skip(1).map(|id| files.path(id)).collect()
}

#[track_caller]
fn assert_unreadable(layer: &[u8], expected: &str) {
    assert_says(&format!("{:#}", FileTable::of_layers(&[layer]).err().unwrap()), expected);
}

/// A tar of one header, with a name that the builder would refuse.
fn raw(kind: EntryType, name: &str, size: usize) -> Vec<u8> {
    let mut header = Layer::header(kind, ROOT, 0o644, size);
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.set_cksum();
    header.as_bytes().to_vec()
}

#[test]
fn whiteouts_hide_only_the_layers_below() {
    let below = ["a/old", "a/deep/old", "b/gone", "b/kept", "c/inside"];
    let below = below.into_iter().fold(Layer::new(), |layer, path| layer.file(path, ROOT, 0o644, ""));
    let above = Layer::new().file("a/new", ROOT, 0o644, "").whiteout("a/.wh..wh..opq").whiteout("./b/.wh.gone");
    let files = table([below, above.folder("b", APP, 0o700).file("c", ROOT, 0o644, "")]);
    assert_eq!(paths(&files), ["/a", "/a/new", "/b", "/b/kept", "/c"]);
    assert_eq!(files.file(files.find("/b").unwrap()).uid, 1001);
}

#[test]
fn links_stay_inside_the_image_and_a_hard_link_shares_its_file() {
    let layer = Layer::new().folder("usr/bin", ROOT, 0o755).link("bin", "../../../usr/bin");
    let layer = layer.attribute("uid", b"3000000").file("bin/one", ROOT, 0o700, "");
    let files = table([layer.link_of_kind(EntryType::Link, "two", "./bin/one")]);
    assert_eq!(paths(&files), ["/bin", "/two", "/usr", "/usr/bin", "/usr/bin/one"]);
    let file = files.file(files.find("/two").unwrap());
    assert_eq!((file.uid, file.mode), (3_000_000, 0o700));
}

#[test]
fn a_hostile_layer_meets_a_limit() {
    assert_unreadable(&raw(EntryType::Regular, "a/../../etc/passwd", 0), "leads out of the image");
    let looped = Layer::new().link("a", "b").link("b", "a").file("a/file", ROOT, 0o644, "");
    assert_unreadable(&looped.tar(), "limit of 40 links");
    assert_unreadable(&Layer::new().link_of_kind(EntryType::Link, "a", "nowhere").tar(), "no file of the image");
    assert_unreadable(&Layer::new().file(&"a/".repeat(2100), ROOT, 0o644, "").tar(), "limit of 4096 bytes");
    assert_unreadable(&raw(EntryType::Regular, "huge", 1 << 40), "64 GiB at most");
    let endless_name = [raw(EntryType::GNULongName, "name", 1 << 30), vec![b'a'; 2 << 20]].concat();
    assert_unreadable(&endless_name, "limit of 1 MiB");
}

#[test]
fn a_bomb_is_given_up_on() {
    let pack = |bytes: &[u8]| zstd::encode_all(bytes, 1).unwrap();
    let bomb = [pack(&raw(EntryType::Regular, "zeros", 32 << 30)), pack(&vec![0; 16 << 20]).repeat(2048)].concat();
    assert_unreadable(&bomb, "unpacks past the limit");
}

#[test]
fn an_image_that_cannot_be_read_is_unknown_and_exits_with_2() {
    let mut image = MadeUp::needy();
    image.tars.push(raw(EntryType::Regular, "../escape", 0));
    let (desk, manifest) = (image.on_disk(), workload(NAME, json!({}), json!({})));
    let found = desk.check(&manifest, &[]);
    assert_eq!((found.code, found.summary()), (2, vec!["admitted restricted-v2 error:lookup-failed".to_owned()]));
    assert_says(&found.messages("lookup-failed"), "layer 3 of 3: the path ../escape leads out of the image");
}
