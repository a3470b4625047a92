//! The flags for a container's capabilities. podman hands one that is added to every process, where a node gives it
//! only to root and to a program whose file carries it. So for any other user, as few as possible are added.

use anyhow::{Result, ensure};
use clusterfit_policy::text::list;

use super::imitation::Imitation;
use crate::judge::running::fit::Located;
use crate::tools::images::{Capabilities, FileId};

pub fn flags(imitation: &Imitation<'_>) -> Result<Vec<String>> {
    // A trial gets no more than any container gets unasked.
    let bounding = imitation.process.capabilities & Capabilities::of_containerd();
    let added = if imitation.process.uid == 0 { bounding } else { added_without_root(imitation, bounding)? };
    // Docker refuses the name of a capability that its machine lacks, so none is named without need.
    let unwanted = (imitation.tool.default_capabilities | Capabilities::of_containerd()) - bounding;
    let dropped = if added == bounding { vec!["ALL"] } else { unwanted.names().collect() };
    let dropped = dropped.into_iter().map(|name| format!("--cap-drop={name}"));
    Ok(dropped.chain(added.names().map(|name| format!("--cap-add={name}"))).collect())
}

fn added_without_root(imitation: &Imitation<'_>, bounding: Capabilities) -> Result<Capabilities> {
    let Imitation { tool, launch, process, .. } = *imitation;
    let carried = |id| launch.files.file(id).capabilities.map_or(Capabilities::NONE, |it| it.permitted) & bounding;
    // The command itself keeps these even without privilege escalation, and the kernel passes them no further.
    let own = executed(imitation).map(carried).unwrap_or_default();
    let later = launch.programs(process).into_iter().map(carried).fold(Capabilities::NONE, |all, one| all | one);
    let lacking = later - own - tool.default_capabilities;
    ensure!(
        lacking.is_empty() || imitation.is_baseline,
        "podman would give {} to all its processes, and a node only to the file that carries it; add that to \
         default_capabilities in containers.conf",
        list(lacking.names())
    );
    Ok(own | lacking)
}

/// The file that the runtime executes, which for a script is its interpreter.
fn executed(imitation: &Imitation<'_>) -> Option<FileId> {
    let launch = imitation.launch;
    let found = |located| if let Located::At(path) = located { Some(path.last) } else { None };
    let command = found(launch.program(launch.words.first()?, imitation.process))?;
    match launch.files.file(command).interpreter() {
        Some(words) => found(launch.existing(words.first()?)),
        None => Some(command),
    }
}
