//! `wont-start` and `image-files`: what reading an image has shown, in words.

use clusterfit_policy::text::{Shown, list};
use clusterfit_policy::{Finding, Outcome, Rule};

use super::cures;
use super::fit::{Extent, FEW_PLACES, Fit, Loss, Obstacle, RootStep};
use super::review::Review;
use super::subject::Subject;
use crate::model::{Cure, Report};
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
        let files = self.image_files("may not be able to use its image's files", self.fit.losses.clone());
        [self.wont_start(), self.blocked_programs(), files].into_iter().flatten().collect()
    }

    /// Why the UID that a repair would remove has to stay. None if it need not.
    pub fn against_dropping_the_uid(&self) -> Option<Report> {
        let uid = self.subject.dropped_uid().filter(|_| self.fit.misses_its_uid())?;
        let mut losses = self.fit.losses.clone();
        if let (Some(Obstacle::Denied(id, access)), true) = (&self.fit.obstacle, losses.is_empty()) {
            losses.push(self.loss_of(*id, *access));
        }
        self.image_files(&format!("needs UID {uid}, so no repair removes it; these cures would let it go"), losses)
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
                let mut cures = cures::for_losses(self.subject, &[self.loss_of(*id, *access)], self.files);
                cures.extend(cures::keeping_the_uid(self.review, self.subject));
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

    fn lacks_capabilities(&self, id: FileId, lacking: Capabilities) -> (String, Vec<Cure>) {
        let (path, names) = (self.files.path(id), list(lacking.names()));
        let path = Shown(&path);
        let clause = format!(
            "whose {path} carries the capability {names}; the container lacks it, so the file cannot be executed"
        );

        let remove =
            Cure::advice(format!("take the capability from {path} with `setcap -r` in the image's Containerfile"));
        match self.review.prover.proven(self.subject.adding(lacking, false)) {
            Some(add) => (clause, vec![add, remove]),
            None => (clause, vec![remove, self.subject.adding(lacking, true)]),
        }
    }

    fn image_files(&self, predicate: &str, losses: Vec<Loss>) -> Option<Report> {
        let step = self.fit.root_step.iter().map(|step| self.root_step(step));
        let clauses = step.chain(losses.iter().take(FEW_PLACES).map(|loss| self.loss(loss)));
        let findings = clauses.map(|clause| self.finding(Rule::ImageFiles, clause)).collect();
        let mut report = self.review.report(Outcome::Warned, predicate, findings)?;
        report.unlisted = losses.len().saturating_sub(FEW_PLACES);
        let mut cures = cures::for_losses(self.subject, &losses, self.files);
        if self.fit.root_step.is_some() {
            let guard = Cure::advice("run that step only when `id -u` prints 0");
            cures = if cures.is_empty() {
                vec![guard]
            } else {
                cures.into_iter().map(|cure| guard.clone().and(cure)).collect()
            };
        }
        cures.extend(cures::keeping_the_uid(self.review, self.subject));
        if self.fit.was_root() {
            report = report.note("A root image does not show all that it writes; `clusterfit try` starts it.");
        }
        Some(cures.into_iter().fold(report, Report::cure))
    }

    fn root_step(&self, RootStep { script, line, command }: &RootStep) -> String {
        let place = script.as_ref().map_or("command".to_owned(), |path| format!("{} (line {line})", Shown(path)));
        format!("whose {place} runs {command}, which only root may do")
    }

    fn loss(&self, loss: &Loss) -> String {
        let what = match (loss.file, loss.extent) {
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
