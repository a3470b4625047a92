//! A container's home folder, which follows its UID unless `HOME` is set.

use super::launch::{Launch, Located};
use crate::model::InPod;
use crate::tools::images::Process;

const SIGNS_OF_USE: [&str; 3] = ["$HOME", "${HOME", "~/"];

/// The process could write in its home, and cannot in its new one.
#[derive(Clone, Debug)]
pub struct LostHome {
    pub new: String,
    /// A folder that it can write: its old home, or else `/tmp`.
    pub instead: Option<String>,
}

fn home(container: InPod<'_>, launch: &Launch<'_>, process: &Process) -> Option<String> {
    if let Some(variable) = container.container.env.iter().flatten().rfind(|variable| variable.name == "HOME") {
        return variable.value.clone();
    }
    let listed = || launch.image.accounts().user(process.uid).map(|user| user.home);
    Some(launch.image.variable("HOME").or_else(listed).unwrap_or(launch.working_folder).to_owned())
}

/// None also where nothing shows that the container uses its home.
pub fn lost(written: (InPod<'_>, &Process), running: (InPod<'_>, &Process), launch: &Launch<'_>) -> Option<LostHome> {
    let ((_, before), (_, after)) = (written, running);
    let (old, new) = (home(written.0, launch, before)?, home(running.0, launch, after)?);
    let is_in_a_script =
        || launch.scripts(before).iter().any(|script| SIGNS_OF_USE.iter().any(|it| script.text.contains(it)));
    // Every image has a home for root, but one for another user has been made on purpose.
    let was_made = before.uid != 0 && old != new && !matches!(launch.existing(&old), Located::Nowhere);
    let is_lost = launch.may_write(&old, before) && !launch.may_write(&new, after) && (was_made || is_in_a_script());
    is_lost
        .then(|| LostHome { instead: [old, "/tmp".to_owned()].into_iter().find(|it| launch.may_write(it, after)), new })
}
