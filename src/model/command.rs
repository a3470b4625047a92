//! What a container's command line shows of its work.

const OWNER_PROGRAMS: [&str; 3] = ["chown", "chgrp", "chmod"];
/// They run what follows them.
const WRAPPERS: &str = "sh ash bash dash busybox env exec time xargs if then else elif do ! { }";
/// They prepare or report a change of owners, and nothing else depends on them.
const BYSTANDERS: &str = "mkdir find ls stat id cut grep echo set cd test [ [[ true : exit for fi done";

/// Whether it sets the owners or the modes of files and does nothing else. `words` are its command and its arguments.
pub fn only_sets_owners<'w>(words: impl Iterator<Item = &'w str>) -> bool {
    let line = Vec::from_iter(words).join(" ");
    if !OWNER_PROGRAMS.iter().any(|program| line.contains(program)) {
        return false;
    }
    let mut script = line.replace("-exec ", ";");
    for silent in ["\\\n", "2>&1", ">&2", ">/dev/null", "> /dev/null"] {
        script = script.replace(silent, " ");
    }
    let commands = || script.lines().filter_map(|line| line.split('#').next()).flat_map(|it| it.split([';', '&', '|']));
    let programs = || commands().filter_map(program);
    !commands().any(|command| command.contains('>') || command.contains("-delete"))
        && programs().any(|name| OWNER_PROGRAMS.contains(&name))
        && programs().all(|name| OWNER_PROGRAMS.contains(&name) || is_among(BYSTANDERS, name))
}

fn program(command: &str) -> Option<&str> {
    let words = command.split_whitespace().filter(|word| !word.starts_with('-') && !word.contains('='));
    let names = words.filter_map(|word| word.trim_matches(['"', '\'', '(', ')']).rsplit('/').next());
    names.filter(|name| !matches!(*name, "" | "{}" | "pipefail")).find(|name| !is_among(WRAPPERS, name))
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
        ] {
            assert!(!only_sets_owners(["sh", "-c", script].into_iter()), "{script}");
        }
    }
}
