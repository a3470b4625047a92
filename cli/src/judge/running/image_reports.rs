//! `wont-start` and `image-files`: what reading an image has shown, in words.

use clusterfit_policy::text::{Shown, list};
use clusterfit_policy::{Finding, Outcome, Rule};

use super::cures;
use super::fit::{Extent, FEW_PLACES, Fit, Loss, Obstacle, RootStep};
use super::review::Review;
use super::subject::Subject;
use crate::model::{Cure, Proof, Report};
use crate::tools::images::{Access, Capabilities, FileId, FileTable};

pub(super) struct ImageReports<'r> {
    review: &'r Review<'r>,
    subject: &'r Subject<'r>,
    fit: &'r Fit,
    files: &'r FileTable,
}

impl<'r> ImageReports<'r> {
    /// One for each admitted container whose image has been read.
    pub fn all(review: &'r Review<'r>) -> impl Iterator<Item = Self> {
        let admitted = review.subjects.iter().filter(|subject| subject.admitted.is_some());
        admitted.filter_map(move |subject| {
            Some(Self { review, subject, fit: subject.fit.as_ref()?, files: &subject.image.as_ref()?.files })
        })
    }

    pub fn as_admitted(&self) -> Vec<Report> {
        let losses = [&self.fit.losses[..], &self.fit.read_only_folders].concat();
        let files = self.image_files("may not be able to use its image's files", losses);
        [self.wont_start(), self.blocked_programs(), self.lost_escalation(), files].into_iter().flatten().collect()
    }

    /// Why the UID that a repair would remove has to stay. None if it need not.
    pub fn against_dropping_the_uid(&self) -> Option<Report> {
        let uid = self.subject.dropped_uid().filter(|_| self.fit.misses_its_uid())?;
        let mut losses = self.fit.losses.clone();
        if let (Some(Obstacle::Denied(id, access)), true) = (&self.fit.obstacle, losses.is_empty()) {
            losses.push(self.loss_of(*id, *access));
        }
        let mut report = self.image_files(
            &format!("needs UID {uid}, so no repair removes it; after one of these cures it could be removed"),
            losses,
        )?;
        // They hold only once the UID has gone.
        report.cures.iter_mut().for_each(|cure| (cure.is_repair, cure.proof) = (false, Proof::None));
        Some(report)
    }

    fn finding(&self, rule: Rule, clause: String) -> Finding {
        let problem = format!("is {}, {clause}", Shown(self.subject.written.image()));
        Finding::new(rule, self.subject.path.clone().key("image"), problem)
    }

    fn who(&self) -> String {
        if self.subject.is_uid_assigned() {
            "an assigned UID".to_owned()
        } else {
            format!("UID {}", self.fit.after.uid)
        }
    }

    fn describe(&self, id: FileId) -> String {
        let file = self.files.file(id);
        format!("{} (owner {}:{}, mode {:04o})", Shown(&self.files.path(id)), file.uid, file.gid, file.mode)
    }

    fn verb(&self, id: Option<FileId>, access: Access) -> String {
        let is_folder = id.is_none_or(|id| self.files.file(id).is_folder());
        if is_folder && access.contains(Access::EXECUTE) {
            return "enter".to_owned();
        }
        let verbs = [(Access::READ, "read"), (Access::WRITE, "write"), (Access::EXECUTE, "execute")];
        let verbs = verbs.into_iter().filter(|(bit, _)| access.contains(*bit)).map(|(_, verb)| verb);
        verbs.collect::<Vec<_>>().join(" or ")
    }

    fn loss_of(&self, id: FileId, access: Access) -> Loss {
        Loss { path: self.files.path(id), file: Some(id), access, extent: Extent::Itself }
    }

    fn wont_start(&self) -> Option<Report> {
        let (clause, cures) = match self.fit.obstacle.as_ref().filter(|_| self.review.knows_commands())? {
            Obstacle::NoCommand => {
                ("which has no command".to_owned(), vec![Cure::advice("give the container a command")])
            }
            Obstacle::Missing { program, script } => {
                let named_by = script.map(|id| format!(", the interpreter of {}", Shown(&self.files.path(id))));
                let cure = if program.ends_with('\r') {
                    "save the script with Unix line endings"
                } else {
                    "correct the command, or add the program to the image"
                };
                (format!("which has no {}{}", Shown(program), named_by.unwrap_or_default()), vec![Cure::advice(cure)])
            }
            Obstacle::NoProgram(id) => {
                let cure = "correct the command, or make the file executable in the image";
                (format!("where nobody may execute {}", self.describe(*id)), vec![Cure::advice(cure)])
            }
            Obstacle::Denied(id, access) => {
                let cures = cures::for_losses(self.review, self.subject, &[self.loss_of(*id, *access)], self.files);
                let (who, verb, file) = (self.who(), self.verb(Some(*id), *access), self.describe(*id));
                (format!("whose command cannot be executed, since {who} may not {verb} {file}"), cures)
            }
            Obstacle::Capabilities(id, lacking) => self.lacks_capabilities(*id, *lacking),
        };
        let report =
            self.review.report(Outcome::Refused, "will not start", vec![self.finding(Rule::WontStart, clause)])?;
        let note = self.fit.never_starts.then(|| "It does not start on plain Kubernetes either.".to_owned());
        Some(cures.into_iter().fold(Report { notes: Vec::from_iter(note), ..report }, Report::cure))
    }

    fn blocked_programs(&self) -> Option<Report> {
        let (id, lacking) = self.fit.blocked_programs.first()?;
        let (clause, cures) = self.lacks_capabilities(*id, *lacking);
        let report =
            self.review.report(Outcome::Warned, "may not start", vec![self.finding(Rule::WontStart, clause)])?;
        Some(cures.into_iter().fold(report, Report::cure))
    }

    fn lost_escalation(&self) -> Option<Report> {
        let program = self.describe(self.fit.lost_escalation?);
        let clause = format!("whose {program} gains no privileges, since allowPrivilegeEscalation: false is filled in");
        let report =
            self.review.report(Outcome::Warned, "may not start", vec![self.finding(Rule::WontStart, clause)])?;
        Some(
            report
                .advice("make the image do without that program")
                .cure(self.review.prover.as_repair(self.subject.allowing_escalation())),
        )
    }

    fn lacks_capabilities(&self, id: FileId, lacking: Capabilities) -> (String, Vec<Cure>) {
        let (path, names) = (self.files.path(id), list(lacking.names()));
        let path = Shown(&path);
        let clause = format!(
            "whose {path} carries the capability {names}; the container lacks it, so the file cannot be executed"
        );

        let remove =
            Cure::advice(format!("take the capability from {path} with `setcap -r` in the image's Containerfile"));
        match self.review.prover.proven(self.subject.adding(lacking, false)) {
            Some(add) => (clause, vec![self.review.prover.as_repair(add), remove]),
            None => (clause, vec![remove, self.review.prover.as_repair(self.subject.adding(lacking, true))]),
        }
    }

    fn image_files(&self, predicate: &str, losses: Vec<Loss>) -> Option<Report> {
        let step = self.fit.root_step.iter().map(|step| self.root_step(step));
        let home = self
            .fit
            .home
            .iter()
            .map(|home| format!("whose HOME is {} for {}, where it may not write", Shown(&home.new), self.who()));
        let clauses = step.chain(home).chain(losses.iter().take(FEW_PLACES).map(|loss| self.loss(loss)));
        let findings = clauses.map(|clause| self.finding(Rule::ImageFiles, clause)).collect();
        let mut report = self.review.report(Outcome::Warned, predicate, findings)?;
        report.unlisted = losses.len().saturating_sub(FEW_PLACES);
        let cures = cures::for_losses(self.review, self.subject, &losses, self.files);
        if self.fit.was_root() && self.fit.after.uid != 0 {
            report = report.note("A root image does not show all that it writes; `clusterfit try` starts it.");
        }
        Some(cures.into_iter().fold(report, Report::cure))
    }

    fn root_step(&self, RootStep { script, line, command }: &RootStep) -> String {
        let place = script.as_ref().map_or("command".to_owned(), |path| format!("{} (line {line})", Shown(path)));
        let who = if self.fit.after.uid == 0 { "root may not do without its capabilities" } else { "only root may do" };
        format!("whose {place} runs {command}, which {who}")
    }

    fn loss(&self, loss: &Loss) -> String {
        if self.fit.read_only_folders.contains(loss) {
            return format!(
                "which writes in {}; its root is read-only, and no volume is mounted there",
                Shown(&loss.path)
            );
        }
        let what = match (loss.file, loss.extent) {
            (None, _) if self.fit.after.has_user_namespace && !self.fit.was_root() => {
                format!("write the VOLUME {} in a user namespace", Shown(&loss.path))
            }
            (None, _) => format!("make {}", Shown(&loss.path)),
            (Some(_), Extent::Within(count)) => {
                let verb = if loss.access.contains(Access::READ) { "read" } else { "write" };
                format!("{verb} some of {count} files and folders in {}", Shown(&loss.path))
            }
            (Some(id), _) => format!("{} {}", self.verb(Some(id), loss.access), self.describe(id)),
        };
        let before = match self.fit.before.as_ref().map_or(0, |before| before.uid) {
            0 => "root".to_owned(),
            uid if uid == self.fit.after.uid => "the pod as it is written".to_owned(),
            uid => format!("UID {uid}"),
        };
        format!("where {} may not {what}, as {before} may", self.who())
    }
}
