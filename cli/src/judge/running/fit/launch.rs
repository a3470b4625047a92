//! What a container starts, and which of its image's files it sees.

use std::collections::BTreeSet;

use super::script::Script;
use crate::model::InPod;
use crate::tools::images::{
    Access, Capabilities, File, FileId, FileTable, Image, Process, Resolved, base_name, is_shell,
};

const DEFAULT_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
const RUNTIME_MOUNTS: [&str; 6] = ["/dev", "/proc", "/sys", "/etc/hosts", "/etc/hostname", "/etc/resolv.conf"];

pub struct Launch<'l> {
    pub image: &'l Image,
    pub files: &'l FileTable,
    pub words: Vec<&'l str>,
    pub working_folder: &'l str,
    /// None if it comes from an object that is not looked at here.
    search_path: Option<&'l str>,
    /// Where the volumes are, with links followed.
    mounts: Vec<String>,
    /// The image's files that are at those places.
    pub hidden: BTreeSet<FileId>,
}

pub enum Located {
    At(Resolved),
    Nowhere,
    /// In a volume, or named by a variable.
    Unknown,
}

impl<'l> Launch<'l> {
    pub fn new(container: InPod<'l>, image: &'l Image) -> Self {
        let files = &image.files;
        let paths = container.mounts().map(|mount| mount.mount_path.as_str()).chain(RUNTIME_MOUNTS);
        let mounts: Vec<Resolved> = paths.filter_map(|path| files.resolve(path)).collect();
        let own_path = container.container.env.iter().flatten().rfind(|variable| variable.name == "PATH");
        let search_path = match own_path {
            Some(variable) => variable.value.as_deref().filter(|value| !value.contains("$(")),
            None => image.variable("PATH").or(Some(DEFAULT_PATH)),
        };
        Self {
            image,
            files,
            words: container.command(image),
            working_folder: container.working_folder(image),
            search_path,
            hidden: mounts.iter().filter_map(Resolved::found).collect(),
            mounts: mounts.iter().map(|mount| files.real_path(mount)).collect(),
        }
    }

    /// A path may lead to something that does not exist yet. One that is relative starts at the working folder.
    pub fn follow(&self, path: &str) -> Located {
        let start = if path.starts_with('/') { "" } else { self.working_folder };
        let Some(resolved) = self.files.resolve(&format!("{start}/{path}")) else { return Located::Nowhere };
        let real = self.files.real_path(&resolved);
        let is_mounted = self.mounts.iter().any(|mount| std::path::Path::new(&real).starts_with(mount))
            || resolved.searched.iter().any(|folder| self.hidden.contains(folder));
        if is_mounted || path.contains("$(") { Located::Unknown } else { Located::At(resolved) }
    }

    pub fn existing(&self, path: &str) -> Located {
        match self.follow(path) {
            Located::At(resolved) if resolved.found().is_none() => Located::Nowhere,
            located => located,
        }
    }

    /// A name without a slash is looked up in `PATH`, where a file that `process` may execute goes first.
    pub fn program(&self, word: &str, process: &Process) -> Located {
        if word.contains('/') {
            return self.existing(word);
        }
        let Some(search_path) = self.search_path else { return Located::Unknown };
        let mut best = Located::Nowhere;
        for folder in search_path.split(':').filter(|folder| !folder.is_empty()) {
            match self.existing(&format!("{folder}/{word}")) {
                Located::At(found) if self.files.file(found.last).is_folder() => {}
                Located::At(found) if process.access_along(self.files, &found).contains(Access::EXECUTE) => {
                    return Located::At(found);
                }
                Located::At(found) if matches!(best, Located::Nowhere) => best = Located::At(found),
                Located::Unknown => best = Located::Unknown,
                Located::At(_) | Located::Nowhere => {}
            }
        }
        best
    }

    /// The files that these words name, as programs or as paths.
    pub fn files_named<'w>(&self, words: impl IntoIterator<Item = &'w str>, process: &Process) -> BTreeSet<FileId> {
        let candidates = words.into_iter().flat_map(|word| [self.program(word, process), self.existing(word)]);
        let found = candidates.filter_map(|located| if let Located::At(at) = located { at.found() } else { None });
        found.filter(|id| !self.files.file(*id).is_folder()).collect()
    }

    /// The script after `sh -c`, and the shell scripts that it or the command names.
    pub fn scripts(&self, process: &Process) -> Vec<Script<'l>> {
        let is_inline = |words: &&[&str]| is_shell(words[0]) && words[1].starts_with('-') && words[1].ends_with('c');
        let inline = self.words.windows(3).find(is_inline).map(|words| Script { path: None, text: words[2] });
        let commands = inline.iter().flat_map(Script::commands).collect::<Vec<_>>();
        let words = self.words.iter().copied().chain(commands.iter().map(|command| command.words[0].as_str()));
        let script = |id: FileId| {
            let (path, file): (String, &'l File) = (self.files.path(id), self.files.file(id));
            let is_for_shell = match file.interpreter() {
                Some(words) => words.into_iter().any(is_shell),
                None => base_name(&path).ends_with(".sh"),
            };
            Some(Script { path: Some(path), text: file.text.as_deref().filter(|_| is_for_shell)? })
        };
        inline.into_iter().chain(self.files_named(words, process).into_iter().filter_map(script)).collect()
    }

    /// The capabilities that a process may gain from the files that it goes on to execute.
    pub fn carried_capabilities(&self, process: &Process) -> Capabilities {
        let of_file = |id| self.files.file(id).capabilities.map_or(Capabilities::NONE, |carried| carried.permitted);
        if !process.may_escalate {
            return self.command(process).map_or(Capabilities::NONE, of_file);
        }
        if !self.scripts(process).is_empty() {
            // A script may go on to any program.
            return self.image.file_capabilities();
        }
        self.programs(process).into_iter().map(of_file).fold(Capabilities::NONE, |all, carried| all | carried)
    }

    /// The file that the runtime itself executes.
    pub fn command(&self, process: &Process) -> Option<FileId> {
        if let Located::At(path) = self.program(self.words.first()?, process) { path.found() } else { None }
    }

    /// The programs that the command or its scripts name.
    pub fn programs(&self, process: &Process) -> Vec<FileId> {
        self.programs_in(&self.scripts(process), process)
    }

    pub fn programs_in(&self, scripts: &[Script<'_>], process: &Process) -> Vec<FileId> {
        let commands: Vec<_> = scripts.iter().flat_map(Script::commands).collect();
        let words = self.words.iter().copied().chain(commands.iter().map(|command| command.words[0].as_str()));
        self.files_named(words, process).into_iter().filter(|id| self.files.file(*id).is_program()).collect()
    }

    /// The scripts that do the same whoever runs them.
    pub fn unconditional_scripts(&self, process: &Process) -> Vec<Script<'l>> {
        self.scripts(process).into_iter().filter(|script| !script.asks_who_it_is()).collect()
    }

    /// Whether the process can write there, or make the folder. A volume is taken to allow that.
    pub fn may_write(&self, path: &str, process: &Process) -> bool {
        match self.follow(path) {
            Located::At(path) => process.access_along(self.files, &path).contains(Access::WRITE),
            Located::Unknown => true,
            Located::Nowhere => false,
        }
    }
}
