//! Reads a shell script just far enough to see which commands it runs.

use crate::tools::images::base_name;

const KEYWORDS: [&str; 11] = ["if", "then", "else", "elif", "do", "while", "until", "!", "{", "(", "exec"];
const FOR_ROOT_ONLY: [&str; 12] = [
    "chown", "su", "gosu", "su-exec", "runuser", "setpriv", "sudo", "chroot", "useradd", "adduser", "usermod",
    "groupmod",
];
/// A script that asks who it is has a way for other users too.
const SIGNS_OF_ASKING: [&str; 6] = ["id -u", "EUID", "$UID", "${UID", "whoami", "am_i_root"];

pub struct Script<'s> {
    /// None for a script that is written in the command itself.
    pub path: Option<String>,
    pub text: &'s str,
}

pub struct Command {
    pub line: usize,
    pub words: Vec<String>,
    /// It is followed by `||`, so the script expects that it may fail.
    pub may_fail: bool,
}

impl Script<'_> {
    pub fn asks_who_it_is(&self) -> bool {
        SIGNS_OF_ASKING.iter().any(|sign| self.text.contains(sign))
    }

    pub fn commands(&self) -> Vec<Command> {
        let (mut commands, mut joined) = (Vec::new(), String::new());
        for (index, line) in self.text.lines().enumerate() {
            joined += line.trim_end_matches('\\');
            if !line.ends_with('\\') {
                let whole = std::mem::take(&mut joined);
                commands.extend(with_substitutions(&whole).flat_map(|text| commands_of(text, index + 1)));
            }
        }
        commands
    }
}

/// The line, and what each `$(...)` in it runs.
fn with_substitutions(line: &str) -> impl Iterator<Item = &str> {
    let is_comment = line.trim_start().starts_with('#');
    let inner = line.split("$(").skip(1).filter(move |_| !is_comment).filter_map(|rest| rest.split(')').next());
    [line].into_iter().chain(inner)
}

fn commands_of(text: &str, line: usize) -> Vec<Command> {
    // Spaces inside quotes change no word that is looked at.
    let words = shlex::split(&text.replace(';', " ; ").replace('>', " > ")).unwrap_or_default();
    let may_fail = words.iter().any(|word| word == "||");
    let command = |words: &[String]| {
        let is_prefix = |word: &&String| KEYWORDS.contains(&word.as_str()) || word.contains('=');
        let words: Vec<String> = words.iter().skip_while(is_prefix).cloned().collect();
        (!words.is_empty()).then_some(Command { line, words, may_fail })
    };
    words.split(|word| matches!(word.as_str(), ";" | "&&" | "||" | "|" | "&")).filter_map(command).collect()
}

impl Command {
    pub fn name(&self) -> &str {
        base_name(&self.words[0])
    }

    pub fn needs_root(&self) -> bool {
        FOR_ROOT_ONLY.contains(&self.name())
    }

    /// The paths that it makes or writes to, where they are spelled out.
    pub fn written_paths(&self) -> Vec<&str> {
        let writes_arguments = matches!(self.name(), "mkdir" | "touch" | "tee");
        let targets = self.words.windows(2).filter(|pair| writes_arguments || pair[0] == ">").map(|pair| &*pair[1]);
        targets.filter(|path| path.starts_with('/') && !path.contains(['$', '*', '`'])).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_are_found_behind_keywords_and_not_in_comments_or_quotes() {
        let text = "# chown a\nif true; then A=1 chown -R \\\n a /d; fi\necho 'su; su' >>/log\nchown b || :\nexec gosu a b\n[ \"$(sudo a)\" ]\n# $(su)";
        let commands = Script { path: None, text }.commands();
        let for_root = commands.iter().filter(|command| command.needs_root());
        let for_root = Vec::from_iter(for_root.map(|command| (command.line, command.name(), command.may_fail)));
        assert_eq!(for_root, [(3, "chown", false), (5, "chown", true), (6, "gosu", false), (7, "sudo", false)]);
        assert_eq!(Vec::from_iter(commands.iter().flat_map(Command::written_paths)), ["/log"]);
    }
}
