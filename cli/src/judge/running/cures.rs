//! The cures for an image that does not suit its container's identity.

use clusterfit_policy::text::is_invisible;

use super::fit::{Extent, Loss};
use super::review::Review;
use super::subject::Subject;
use crate::model::{self, Cure, Step};
use crate::tools::images::FileTable;

/// Past this, a Containerfile line is no help.
const PATHS_IN_A_LINE: usize = 24;

/// The commands that give all these places to group 0. None if they cannot be written in one line.
pub fn run_line(losses: &[Loss]) -> Option<String> {
    if losses.is_empty() || losses.len() > PATHS_IN_A_LINE || losses.iter().any(|loss| loss.path.contains(is_invisible))
    {
        return None;
    }
    let paths = |is_meant: fn(&Loss) -> bool| {
        let paths = losses.iter().filter(|loss| is_meant(loss)).map(|loss| loss.path.as_str());
        shlex::try_join(paths).ok().filter(|paths| !paths.is_empty())
    };
    let commands = [
        paths(|loss| loss.file.is_none()).map(|paths| format!("mkdir -p {paths}")),
        paths(|loss| loss.extent == Extent::Itself).map(|paths| format!("chgrp 0 {paths} && chmod g=u {paths}")),
        paths(|loss| loss.extent != Extent::Itself).map(|paths| format!("chgrp -R 0 {paths} && chmod -R g=u {paths}")),
    ];
    Some(commands.into_iter().flatten().collect::<Vec<_>>().join(" && "))
}

/// The cures for losses of access and of the home, the best first.
pub(super) fn for_losses(review: &Review<'_>, subject: &Subject<'_>, losses: &[Loss], files: &FileTable) -> Vec<Cure> {
    let Some(fit) = &subject.fit else { return Vec::new() };
    let mut cures = Vec::from_iter(in_manifest(review, subject, losses, files));
    let is_read_only = fit.after.is_root_read_only
        && (!fit.read_only_folders.is_empty() || fit.before.as_ref().is_some_and(|it| !it.is_root_read_only));
    if !is_read_only && !cures.iter().any(|cure| cure.steps.contains(&Step::RemoveGroup)) {
        let rebuild = run_line(losses).map(Step::Rebuild).map(Cure::from);
        cures.extend(
            rebuild.map(|cure| if fit.after.groups.contains(&0) { cure } else { subject.joining_group_0().and(cure) }),
        );
    }
    if fit.root_step.is_some() {
        let guard = Cure::advice("run that step only when `id -u` prints 0");
        cures = if cures.is_empty() {
            vec![guard]
        } else {
            cures.into_iter().map(|cure| guard.clone().and(cure)).collect()
        };
    }
    let at = if fit.is_root_service { 0 } else { cures.len() };
    cures.splice(at..at, keeping_the_uid(review, subject));
    cures.sort_by_key(|cure| !cure.is_repair);
    cures
}

/// Group 0 or empty volumes, and a home. It is a repair only if it is seen to give back all that is lost.
fn in_manifest(review: &Review<'_>, subject: &Subject<'_>, losses: &[Loss], files: &FileTable) -> Option<Cure> {
    let fit = subject.fit.as_ref()?;
    let joins_group =
        fit.lacks_only_group_0 && subject.written.run_as_group().is_some() && subject.storage.data().is_none();
    let places = losses.iter().filter(|loss| !joins_group || fit.read_only_folders.contains(loss));
    let (empty, filled): (Vec<_>, Vec<_>) = places.partition(|loss| loss.is_empty_folder(files));
    let mut paths = Vec::from_iter(empty.iter().map(|loss| loss.path.clone()));
    let home = fit.home.as_ref().map(|home| home.instead.as_deref().unwrap_or("/tmp"));
    paths.extend(
        fit.home.iter().filter(|home| home.instead.is_none()).map(|_| "/tmp".to_owned()).find(|it| !paths.contains(it)),
    );
    let steps = [
        joins_group.then(|| subject.joining_group_0()),
        (!paths.is_empty()).then(|| subject.mounting_empty_dirs(paths, !filled.is_empty())),
        home.map(|folder| subject.setting_home(folder)),
    ];
    let cure = steps.into_iter().flatten().reduce(Cure::and)?;
    if fit.is_root_service && fit.misses_its_uid() {
        return Some(cure.losing([model::Loss::UnseenNeedsOfRoot(vec![subject.written.image().to_owned()])]));
    }
    // A program may count on the folders that a volume hides.
    let hides_nothing = empty.iter().flat_map(|loss| loss.file).all(|id| files.children(id).next().is_none());
    let proven = (filled.is_empty() && hides_nothing).then(|| review.prover.proven(cure.clone())).flatten();
    Some(proven.map_or(cure, |cure| review.prover.as_repair(cure)))
}

/// In a user namespace if that takes nothing else away, and otherwise with a grant.
pub(super) fn keeping_the_uid(review: &Review<'_>, subject: &Subject<'_>) -> Option<Cure> {
    let fit = subject.fit.as_ref().filter(|fit| fit.misses_its_uid() && subject.dropped_uid().is_none())?;
    let uid = fit.before.as_ref()?.uid;
    let without_grant = subject.keeping_in_user_namespace(uid).and_then(|cure| review.prover.proven(cure));
    let by_grant = || review.prover.as_repair(subject.keeping_by_grant(uid));
    Some(match without_grant {
        Some(cure) if fit.lost_escalation.is_none() && cure.losses.is_empty() => review.prover.as_repair(cure),
        Some(cure) => Some(by_grant()).filter(|it| it.is_repair).unwrap_or(cure),
        None => by_grant(),
    })
}
