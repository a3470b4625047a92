//! Builds small images, with no container engine.

use std::collections::BTreeMap;
use std::io::Write;
use std::process::Command;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tar::{EntryType, Header};

use super::pods::workload;
use crate::support::*;

pub const NAME: &str = "example.com/app:1";
pub const ROOT: (u64, u64) = (0, 0);
pub const APP: (u64, u64) = (1001, 1001);
pub const NET_BIND_SERVICE: u32 = 1 << 10;
pub const NET_RAW: u32 = 1 << 13;

pub struct Layer(tar::Builder<Vec<u8>>);

impl Layer {
    pub fn new() -> Self {
        Self(tar::Builder::new(Vec::new()))
    }

    /// Accounts, a shell and the program `/bin/app`, none of which can really run.
    pub fn base() -> Self {
        Self::accounts().file("bin/sh", ROOT, 0o755, "ELF").file("bin/app", ROOT, 0o755, "ELF")
    }

    pub fn accounts() -> Self {
        Self::new()
            .file("etc/passwd", ROOT, 0o644, "root:x:0:0::/root:/bin/sh\napp:x:1001:1001::/home/app:/bin/sh\n")
            .file("etc/group", ROOT, 0o644, "root:x:0:\napp:x:1001:\nkeys:x:50:other,app\n")
            .folder("tmp", ROOT, 0o1777)
    }

    pub fn header(kind: EntryType, (uid, gid): (u64, u64), mode: u32, size: usize) -> Header {
        let mut header = Header::new_gnu();
        header.set_entry_type(kind);
        header.set_uid(uid);
        header.set_gid(gid);
        header.set_mode(mode);
        header.set_size(size as u64);
        header
    }

    pub fn folder(mut self, path: &str, owner: (u64, u64), mode: u32) -> Self {
        self.0.append_data(&mut Self::header(EntryType::Directory, owner, mode, 0), path, &[][..]).unwrap();
        self
    }

    pub fn file(mut self, path: &str, owner: (u64, u64), mode: u32, content: impl AsRef<[u8]>) -> Self {
        let content = content.as_ref();
        self.0.append_data(&mut Self::header(EntryType::Regular, owner, mode, content.len()), path, content).unwrap();
        self
    }

    pub fn whiteout(self, path: &str) -> Self {
        self.file(path, ROOT, 0, "")
    }

    pub fn link(self, path: &str, target: &str) -> Self {
        self.link_of_kind(EntryType::Symlink, path, target)
    }

    pub fn link_of_kind(mut self, kind: EntryType, path: &str, target: &str) -> Self {
        self.0.append_link(&mut Self::header(kind, ROOT, 0o777, 0), path, target).unwrap();
        self
    }

    /// Applies to the file that follows.
    pub fn attribute(mut self, key: &str, value: &[u8]) -> Self {
        self.0.append_pax_extensions([(key, value)]).unwrap();
        self
    }

    /// Gives the file that follows these capabilities, permitted and effective.
    pub fn capabilities(self, bits: u32) -> Self {
        let attribute = [0x0200_0001, bits, 0, 0, 0].map(u32::to_le_bytes).concat();
        self.attribute("SCHILY.xattr.security.capability", &attribute)
    }

    pub fn tar(self) -> Vec<u8> {
        self.0.into_inner().unwrap()
    }
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().fold("sha256:".to_owned(), |text, byte| format!("{text}{byte:02x}"))
}

pub fn archive(files: impl IntoIterator<Item = (String, Vec<u8>)>) -> Vec<u8> {
    files.into_iter().fold(Layer::new(), |tar, (path, content)| tar.file(&path, ROOT, 0o644, content)).tar()
}

/// Blobs by their digest.
#[derive(Clone, Default)]
pub struct Blobs(pub BTreeMap<String, Vec<u8>>);

impl Blobs {
    /// Returns the blob's descriptor.
    pub fn add(&mut self, media_type: &str, bytes: Vec<u8>) -> Value {
        let media_type = format!("application/vnd.oci.image.{media_type}");
        let descriptor = json!({ "mediaType": media_type, "digest": digest(&bytes), "size": bytes.len() });
        self.0.insert(digest(&bytes), bytes);
        descriptor
    }

    pub fn index(manifests: &[Value]) -> Vec<u8> {
        let media_type = "application/vnd.oci.image.index.v1+json";
        json!({ "schemaVersion": 2, "mediaType": media_type, "manifests": manifests }).to_string().into()
    }

    /// The files of an OCI folder.
    pub fn layout(self, manifests: &[Value]) -> Vec<(String, Vec<u8>)> {
        let blobs = self.0.into_iter().map(|(digest, bytes)| (format!("blobs/{}", digest.replace(':', "/")), bytes));
        let version = br#"{"imageLayoutVersion":"1.0.0"}"#.to_vec();
        blobs.chain([("index.json".into(), Self::index(manifests)), ("oci-layout".into(), version)]).collect()
    }
}

#[derive(Clone)]
pub struct MadeUp {
    pub os: Value,
    pub config: Value,
    pub tars: Vec<Vec<u8>>,
    pub pack: fn(&[u8]) -> Vec<u8>,
}

impl MadeUp {
    /// Runs `/bin/app` as this user, with these layers on top of the base.
    pub fn new(user: &str, layers: impl IntoIterator<Item = Layer>) -> Self {
        let tars = [Layer::base()].into_iter().chain(layers).map(Layer::tar).collect();
        let config = json!({ "User": user, "Cmd": ["app"], "Entrypoint": null, "Volumes": null });
        Self { os: json!("linux"), config, tars, pack: gzip }
    }

    /// Its user, 1001, alone may write `/data`.
    pub fn needy() -> Self {
        Self::new("1001", [Layer::new().folder("data", APP, 0o755)])
    }

    pub fn with(mut self, key: &str, value: Value) -> Self {
        self.config[key] = value;
        self
    }

    fn configuration(&self) -> Vec<u8> {
        let architecture = oci_spec::image::Arch::default();
        let rootfs = json!({ "type": "layers", "diff_ids": Vec::from_iter(self.tars.iter().map(|tar| digest(tar))) });
        json!({ "architecture": architecture, "os": self.os, "config": self.config, "rootfs": rootfs })
            .to_string()
            .into()
    }

    /// Returns the descriptor of its manifest.
    pub fn add_to(&self, blobs: &mut Blobs) -> Value {
        let layers = Vec::from_iter(self.tars.iter().map(|tar| blobs.add("layer.v1.tar+gzip", (self.pack)(tar))));
        let config = blobs.add("config.v1+json", self.configuration());
        let media_type = "application/vnd.oci.image.manifest.v1+json";
        let manifest = json!({ "schemaVersion": 2, "mediaType": media_type, "config": config, "layers": layers });
        blobs.add("manifest.v1+json", manifest.to_string().into())
    }

    pub fn layout(&self) -> Vec<(String, Vec<u8>)> {
        let mut blobs = Blobs::default();
        let manifest = self.add_to(&mut blobs);
        blobs.layout(&[manifest])
    }

    /// The files of `docker save`.
    pub fn saved(&self, name: &str) -> Vec<(String, Vec<u8>)> {
        let names = Vec::from_iter((0..self.tars.len()).map(|index| format!("{index}/layer.tar")));
        let manifest = json!([{ "Config": "config.json", "RepoTags": [name], "Layers": names }]).to_string();
        let layers = names.into_iter().zip(self.tars.iter().cloned());
        layers
            .chain([("config.json".into(), self.configuration()), ("manifest.json".into(), manifest.into())])
            .collect()
    }

    pub fn on_disk(&self) -> Desk {
        Desk::with_layout(self.layout())
    }

    /// Checks a Deployment of this image.
    pub fn check(&self, pod: Value, container: Value) -> Checked {
        self.on_disk().check(workload(NAME, pod, container), &[])
    }
}

/// A folder that stands in for the user's home, with a cache and logins of its own.
pub struct Desk(pub Folder);

impl Desk {
    pub fn new() -> Self {
        Self(Folder::new())
    }

    /// With an OCI folder named `image`.
    pub fn with_layout(files: Vec<(String, Vec<u8>)>) -> Self {
        let desk = Self::new();
        for (path, content) in files {
            desk.0.file(&format!("image/{path}"), content);
        }
        desk
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_clusterfit"));
        command.current_dir(self.0.path()).env("CLUSTERFIT_CACHE_DIR", "cache").env("NO_PROXY", "127.0.0.1");
        command.env("REGISTRY_AUTH_FILE", "auth.json").env("DOCKER_CONFIG", "docker");
        command.env("XDG_CONFIG_HOME", self.0.path()).env_remove("XDG_RUNTIME_DIR");
        command.env("HOME", self.0.path()).env_remove("CONTAINERS_REGISTRIES_CONF");
        command
    }

    pub fn run(&self, arguments: &[&str], stdin: impl AsRef<[u8]>) -> Run {
        run_command(self.command().args(arguments), stdin)
    }

    /// Runs a command on standard input, with [`NAME`] read from the OCI folder.
    pub fn run_with_image(&self, arguments: &[&str], stdin: impl AsRef<[u8]>) -> Run {
        self.run(&[arguments, &["-", "--image", &format!("{NAME}=oci:image")]].concat(), stdin)
    }

    pub fn check(&self, yaml: impl AsRef<[u8]>, flags: &[&str]) -> Checked {
        checked(self.run_with_image(&[&["check", "--format", "json"], flags].concat(), yaml))
    }
}

pub fn checked(run: Run) -> Checked {
    let report: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"));
    Checked { code: run.code, objects: report["objects"].as_array().unwrap().clone() }
}
