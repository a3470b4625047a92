//! The entries that CRI-O adds to an image's `/etc/passwd` and `/etc/group`, and the `HOME` that follows from them.

use clusterfit_policy::settings::Platform;

use super::imitation::{Extended, Imitation};
use super::scratch::Rights;
use crate::judge::running::fit::Located;
use crate::tools::images::File;

const PASSWD: &str = "/etc/passwd";
const GROUP: &str = "/etc/group";

pub fn extended(imitation: &Imitation<'_>) -> Vec<Extended> {
    passwd(imitation).into_iter().chain(group(imitation)).collect()
}

/// None if the pod or the image sets it, or a volume holds the accounts. The engines differ in what they would choose.
pub fn home<'i>(imitation: &Imitation<'i>) -> Option<&'i str> {
    let launch = imitation.launch;
    if written_home(imitation).is_some() || matches!(launch.existing(PASSWD), Located::Unknown) {
        return None;
    }
    let listed = launch.image.accounts().user(imitation.process.uid).map(|user| user.home);
    listed.or(passwd(imitation).map(|_| launch.working_folder)).or(Some("/"))
}

fn written_home<'i>(imitation: &Imitation<'i>) -> Option<&'i str> {
    imitation.environment.0.get("HOME").map(String::as_str).or(imitation.launch.image.variable("HOME"))
}

fn passwd(imitation: &Imitation<'_>) -> Option<Extended> {
    let (launch, uid) = (imitation.launch, imitation.process.uid);
    let (file, text) = extensible(imitation, PASSWD, |file| file.uid == uid)?;
    let home = written_home(imitation).filter(|home| !home.is_empty()).unwrap_or(launch.working_folder);
    let is_unknown = !text.is_empty() && launch.image.accounts().user(uid).is_none();
    let uid = imitation.tool.id(uid);
    // Its group is 0 whatever `runAsGroup` says.
    is_unknown.then(|| with_entry(PASSWD, file, text, &format!("{uid}:x:{uid}:0:{uid} user:{home}:/sbin/nologin")))
}

fn group(imitation: &Imitation<'_>) -> Option<Extended> {
    let gid = imitation.process.gid;
    let (file, text) = extensible(imitation, GROUP, |file| file.gid == gid)?;
    let is_unknown = text.lines().all(|line| line.trim().split(':').nth(2).and_then(|id| id.parse().ok()) != Some(gid));
    let gid = imitation.tool.id(gid);
    is_unknown.then(|| with_entry(GROUP, file, text, &format!("{gid}:x:{gid}:")))
}

/// CRI-O leaves a file alone if it looks as if the container could add the entry itself.
fn extensible<'i>(
    imitation: &Imitation<'i>,
    path: &str,
    is_own: impl Fn(&File) -> bool,
) -> Option<(&'i File, &'i str)> {
    let Located::At(path) = imitation.launch.existing(path) else { return None };
    let file = imitation.launch.files.file(path.last);
    let is_writable = file.mode & if is_own(file) { 0o222 } else { 0o022 } != 0;
    Some((file, file.text.as_deref()?)).filter(|_| imitation.platform == Platform::OpenShift && !is_writable)
}

fn with_entry(path: &'static str, file: &File, text: &str, entry: &str) -> Extended {
    let text = text.lines().chain([entry]).flat_map(|line| [line, "\n"]).collect();
    Extended { path, rights: Rights::of(file), text }
}
