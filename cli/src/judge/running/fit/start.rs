//! Whether the kernel would execute a container's command.

use super::launch::{Launch, Located};
use crate::tools::images::{Access, Capabilities, FileId, Process};

/// The kernel follows no more `#!` lines than this.
const INTERPRETERS: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub enum Obstacle {
    NoCommand,
    Missing {
        program: String,
        script: Option<FileId>,
    },
    /// Nobody may execute it.
    NoProgram(FileId),
    /// The process lacks this access to the program, or to a folder on the way to it.
    Denied(FileId, Access),
    /// The program carries capabilities that the container lacks.
    Capabilities(FileId, Capabilities),
}

/// None if the command can be executed, or is in a volume.
pub fn obstacle(launch: &Launch<'_>, process: &Process) -> Option<Obstacle> {
    let files = launch.files;
    let Some(mut program) = launch.words.first().copied() else { return Some(Obstacle::NoCommand) };
    let mut script = None;
    for _ in 0..=INTERPRETERS {
        let located = if script.is_some() { launch.existing(program) } else { launch.program(program, process) };
        let path = match located {
            Located::At(path) => path,
            Located::Nowhere => return Some(Obstacle::Missing { program: program.to_owned(), script }),
            Located::Unknown => return None,
        };
        let file = files.file(path.last);
        if !file.is_program() {
            return Some(Obstacle::NoProgram(path.last));
        }
        let interpreter = file.interpreter().and_then(|words| words.first().copied());
        let to_execute = path.searched.iter().chain([&path.last]).map(|id| (*id, Access::EXECUTE));
        let mut needs = to_execute.chain(interpreter.map(|_| (path.last, Access::READ)));
        if let Some((id, access)) = needs.find(|(id, access)| !process.access_to(files, *id).contains(*access)) {
            return Some(Obstacle::Denied(id, access));
        }
        let Some(interpreter) = interpreter else {
            let lacking = process.lacks_for(file);
            return (!lacking.is_empty()).then_some(Obstacle::Capabilities(path.last, lacking));
        };
        (program, script) = (interpreter, Some(path.last));
    }
    None
}
