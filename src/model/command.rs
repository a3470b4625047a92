//! What a container's command line shows of its work.

const OWNER_PROGRAMS: [&str; 3] = ["chown", "chgrp", "chmod"];
/// They run what follows them.
const WRAPPERS: &str = "sh ash bash dash busybox env exec time xargs if then else elif do ! { }";
/// They prepare or report a change of owners. A program that may write its volume can make its own folders.
const BYSTANDERS: &str = "mkdir find ls stat id cut grep echo set cd test [ [[ true : exit for fi done";

/// Each starts another command.
const OPENERS: [&str; 5] = ["$(", "-exec ", "-execdir ", "-ok ", "-okdir "];
/// An `fsGroup` makes no file a program, and none private.
const OTHER_WORK: [&str; 7] = [">", "-delete", "+x", " 600 ", " 0600 ", " 400 ", " 0400 "];

/// Whether it sets the owners or the modes of files and does nothing else. `words` are its command and its arguments.
pub fn only_sets_owners<'w>(words: impl Iterator<Item = &'w str>) -> bool {
    let line = Vec::from_iter(words).join(" ");
    if !OWNER_PROGRAMS.iter().any(|program| line.contains(program)) {
        return false;
    }
    // Every other backtick opens a command.
    let pieces = line.split('`').zip([";", " "].into_iter().cycle());
    let mut script = String::from_iter(pieces.flat_map(|(piece, gap)| [piece, gap]));
    for opener in OPENERS {
        script = script.replace(opener, ";");
    }
    for silent in ["\\\n", "2>&1", ">&2", ">/dev/null", "> /dev/null"] {
        script = script.replace(silent, " ");
    }
    let commands =
        || script.lines().filter(|line| !line.trim_start().starts_with('#')).flat_map(|it| it.split([';', '&', '|']));
    let programs = || commands().filter_map(program);
    !commands().any(|command| OTHER_WORK.iter().any(|sign| command.contains(sign)))
        && programs().any(|name| OWNER_PROGRAMS.contains(&name))
        && programs().all(|name| OWNER_PROGRAMS.contains(&name) || is_among(BYSTANDERS, name))
}

fn program(command: &str) -> Option<&str> {
    let words = command.split_whitespace().filter(|word| !word.starts_with('-') && !word.contains('='));
    let names = words.filter_map(|word| word.trim_matches(['"', '\'', '(', ')']).rsplit('/').next());
    let program = names.filter(|name| !matches!(*name, "" | "{}" | "pipefail")).find(|name| !is_among(WRAPPERS, name));
    program.filter(|name| !name.starts_with('#'))
}

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known == name)
}

#[cfg(test)]
mod tests {
    use super::only_sets_owners;

    #[test]
    fn a_script_may_prepare_and_report_the_change() {
        for script in [
            "chown -R a:a /srv/books; chown -R a:a /srv/journal;",
            "set -e\n# the data; all of it\nmkdir -p /data/db && /bin/chmod 700 /data/db 2>/dev/null || true",
            "find /data -mindepth 1 -not -name lost+found | \\\n  xargs -r chown -R `id -u`:`id -G | cut -d ' ' -f2`",
            "# as the pod's user\nchown -R `id -u`:$(id -g) /data # and below",
            "if [ -d /data ]; then find /data -exec chgrp 0 {} \\; ; fi",
        ] {
            assert!(only_sets_owners(["/bin/sh", "-ec", script].into_iter()), "{script}");
        }
    }

    #[test]
    fn any_other_work_counts() {
        for script in [
            "cp /tmp/certs/* /certs && chmod 600 /certs/key",
            "chown 1 /data; sysctl -w fs.file-max=65536",
            "echo 1 > /data/id; chown 1 /data/id",
            "find /data -name '*.lock' -delete; chown 1 /data",
            "find /data | xargs rm; chown 1 /data",
            "/scripts/chown-and-migrate.sh",
            "echo chown",
            "chown -R 1 /data && echo \"step #2\" && cp -r /seed/. /data",
            "OUT=$(/migrate.sh); chown -R 1 /data",
            "chown `/pick-owner.sh` /data",
            "find /data -name '*.lock' -execdir rm {} + ; chown 1 /data",
            "chmod +x /data/run.sh",
            "chown 1 /data; chmod 600 /data/tls.key",
        ] {
            assert!(!only_sets_owners(["sh", "-c", script].into_iter()), "{script}");
        }
    }
}
