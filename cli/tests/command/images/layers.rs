//! How layers make up an image's files, and the limits on a hostile one.

use clusterfit::tools::images::{Capabilities, File, FileTable};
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
fn a_folder_that_a_later_layer_writes_in_and_does_not_list_is_made_anew_by_cri_o_alone() {
    let names = ["written", "erased", "listed", "listed-last", "untouched"];
    let below = names.into_iter().fold(Layer::new(), |layer, name| layer.folder(name, (1000, 0), 0o775));
    let below = below.file("written/old", APP, 0o600, "").link("link", "untouched");
    let above = Layer::new().file("written/deep/new", APP, 0o644, "").whiteout("erased/.wh.gone");
    let above = above.folder("listed", APP, 0o700).file("listed/new", APP, 0o644, "").file("link/new", APP, 0o644, "");
    let above = above.file("listed-last/new", APP, 0o644, "").folder("listed-last", APP, 0o700);
    let files = table([below, above, Layer::new().file("written/again", APP, 0o644, "")]);

    let ids = names.map(|name| files.find(name).unwrap());
    let rights = |file: &File| (file.uid, file.mode);
    let (anew, listed, kept) = ((0, 0o755), (1001, 0o700), (1000, 0o775));
    assert_eq!(ids.map(|id| rights(files.file(id))), [anew, anew, listed, listed, kept]);
    assert_eq!(ids.map(|id| rights(files.file_under_containerd(id))), [kept, kept, listed, listed, kept]);
    let exists = ["/written/old", "/link/new", "/untouched/new"].map(|path| files.find(path).is_some());
    assert_eq!(exists, [true, true, false]);
}

#[test]
fn a_newline_in_an_attribute_hides_neither_it_nor_what_follows() {
    let capability = [0x0200_0001, 0x0a0a, 0, 0, 0].map(u32::to_le_bytes).concat();
    let mut layer = tar::Builder::new(Vec::new());
    layer.append_data(&mut Layer::header(EntryType::Regular, ROOT, 0o644, 700), "before", &[1; 700][..]).unwrap();
    let records = [("SCHILY.xattr.security.capability", &capability[..]), ("gid", b"3000000"), ("path", b"real\nname")];
    layer.append_pax_extensions(records).unwrap();
    layer.append_data(&mut Layer::header(EntryType::Regular, APP, 0o755, 0), "short", &[][..]).unwrap();
    let files = FileTable::of_layers(&[&layer.into_inner().unwrap()]).unwrap();
    let file = files.file(files.find("real\nname").unwrap());
    let carried = file.capabilities.map(|it| it.permitted);
    assert_eq!((file.uid, file.gid, carried), (1001, 3_000_000, Some(Capabilities::from_bits(0x0a0a))));

    let long_name = Layer::new().capabilities(0x0a).file(&"n".repeat(200), ROOT, 0o755, "");
    let files = table([long_name]);
    assert!(files.file(files.find(&"n".repeat(200)).unwrap()).capabilities.is_some());
    let malformed = [raw(EntryType::XHeader, "pax", 512), vec![b'9'; 512], raw(EntryType::Regular, "a", 0)];
    assert_unreadable(&malformed.concat(), "PAX header is malformed");
}

#[test]
fn a_table_that_an_older_version_has_cached_is_not_used() {
    let image = MadeUp::new("1001", [Layer::new().capabilities(0x0a).file("bin/app", ROOT, 0o755, "ELF")]);
    let desk = image.on_disk();
    // An entry with no files, and its checksum.
    let name = digest(&gzip(&image.tars[1])).replace(':', "-");
    desk.0.file(&format!("cache/layers-2/{name}"), digest(&[]).trim_start_matches("sha256:"));
    let found = desk.check(workload(NAME, json!({}), json!({})), &[]);
    assert_says(&found.messages("wont-start"), "carries the capability DAC_OVERRIDE, FOWNER");
}

#[test]
fn accounts_are_read_whatever_their_mode() {
    let layer = Layer::new().file("etc/passwd", ROOT, 0o775, "app:x:7:7::/:\n");
    let files = table([layer.file("bin/passwd", ROOT, 0o755, "\x7fELF")]);
    let text = |path| files.file(files.find(path).unwrap()).text.as_deref();
    assert_eq!((text("/etc/passwd"), text("/bin/passwd")), (Some("app:x:7:7::/:\n"), None));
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
