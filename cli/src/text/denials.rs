//! What a program says when it lacks a right.

use std::sync::LazyLock;

use regex::Regex;

use super::pattern;

const NO_ESCALATION: &str = "no new privileges";
/// In lower case.
const SURE_SIGNS: [&str; 12] = [
    NO_ESCALATION,
    "setgroups: invalid argument",
    "permission denied",
    "operation not permitted",
    "eacces",
    "accessdeniedexception",
    "unauthorizedaccessexception",
    "not writable",
    "not writeable",
    "must be run as root",
    "must be root",
    "could not look up effective user id",
];
/// A database that refuses a login, or a program that only reports its user, says these too.
const WEAK_SIGNS: [&str; 13] = [
    "permission",
    "not permitted",
    "access denied",
    "accessdenied",
    "eperm",
    "erofs",
    "read-only file",
    "ownership",
    "as root",
    "be root",
    "not root",
    "non-root",
    "user id",
];
/// What a program says when it fails at something that only root may do.
const ROOTS_WORK: [&str; 9] =
    ["chown", "ownership", "setuid", "setgid", "setgroups", "su-exec", "gosu", "failed switching to", " root"];

const READ_ONLY: &str = "read-only file system";
/// The kernel's own, for a file.
const SIGNS_AT_A_FILE: [&str; 8] = [
    "permission denied",
    READ_ONLY,
    "accessdeniedexception",
    "unauthorizedaccessexception",
    "not writable",
    "not writeable",
    "eacces",
    "operation not permitted",
];
/// SSH, SQL, gRPC, Vault and HTTP refuse a login or a query in the same words.
const OF_ANOTHER_SERVER: [&str; 12] = [
    "permission denied (publickey",
    "permission denied (password",
    "permission denied (keyboard",
    "permission denied (gssapi",
    "permission denied, please try again",
    "permission denied for ",
    "permission denied to ",
    "sqlstate",
    "code = permissiondenied",
    "* permission denied",
    "code: 403",
    "403 forbidden",
];
/// A path that is further from the sign than this is part of another statement.
const NEAR_BYTES: usize = 60;

/// For the log of a container that has crashed.
pub fn may_end_it(line: &str) -> bool {
    (is_denial(line) || is_read_only(line)) && !has_any(line, &OF_ANOTHER_SERVER)
}

/// For the log of one that runs, where most such lines are harmless or about its own users. Many programs try to
/// change an owner or to read the kernel's files, and do well without.
pub fn is_by_the_kernel(line: &str) -> bool {
    static ERRNO: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i)errno (13|30)\b|os error (13|30)\b|\((13|30)[:)]|\beacces\b|read-only file system|",
            r"\b(open|mkdir|stat|create|write)( \w+)? \S+: permission denied"
        ))
    });
    // Go writes it in lower case, as applications do in their own errors, but it names the call.
    static CALL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"Permission denied|Exception|(?i)writ|\b(open|mkdir|l?stat|remove|rename|read|creat|exec|unix|\w*link)",
        )
    });
    if !may_end_it(line) || has_any(line, &["not permitted", "chown", "chmod"]) {
        return false;
    }
    match denied_path(line) {
        _ if is_about_a_port(line) && ports(line).iter().any(|port| (1..1024).contains(port)) => true,
        Some(path) => !is_the_kernels(path) && (ERRNO.is_match(line) || CALL.is_match(line)),
        None => ERRNO.is_match(line) && !paths(line).any(|(_, path)| is_the_kernels(path)),
    }
}

/// The entry script of nginx asks that of a file which it can do without.
pub fn is_read_only(line: &str) -> bool {
    has_any(line, &[READ_ONLY]) && !has_any(line, &["read-only file system?"])
}

pub fn is_the_kernels(path: &str) -> bool {
    ["/dev", "/proc", "/sys", "/host/proc", "/host/sys"]
        .iter()
        .any(|folder| std::path::Path::new(path).starts_with(folder))
}

pub fn is_roots_work(line: &str) -> bool {
    has_any(line, &ROOTS_WORK)
}

pub fn makes_a_folder(line: &str) -> bool {
    has_any(line, &["mkdir", "create dir", "creating dir", "makedirs"])
}

pub fn opens_a_file(line: &str) -> bool {
    has_any(line, &["open", "touch", "create", "write"])
}

pub fn is_about_executing(line: &str) -> bool {
    has_any(line, &["exec"])
}

/// The absolute paths in a line, each with its offset. One in which a credential has been hidden is left out.
pub fn paths(line: &str) -> impl Iterator<Item = (usize, &str)> {
    static PATH: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?:^|[\s"'`‘’(),:;=\[<])(/[^\s"'`‘’(),:;=\]>\\]*)"#));
    let found = PATH.captures_iter(line).filter_map(|found| found.get(1));
    let is_of_a_url = |at: usize| line[..at].ends_with(':') && line[at..].starts_with("//");
    let found = found.filter(move |path| !is_of_a_url(path.start()) && !path.as_str().contains('['));
    found.map(|path| (path.start(), path.as_str().trim_end_matches('.')))
}

/// The path that a denial is about: the nearest, unless it is that of a script, a source file or an HTTP request.
pub fn denied_path(line: &str) -> Option<&str> {
    static POSITION: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(: line \d|:\d|: \d+:| on line)"));
    static REQUEST: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(GET|HEAD|POST|PUT|PATCH|DELETE) +$"));
    static OTHER_FIELD: LazyLock<Regex> = LazyLock::new(|| pattern(r#""\s*,\s*\\*"|\s[\w.]+="#));
    let lower = line.to_ascii_lowercase();
    let (start, end) = SIGNS_AT_A_FILE.iter().find_map(|sign| lower.find(sign).map(|at| (at, at + sign.len())))?;
    let with_gap = |(at, path): (usize, &'_ str)| {
        let after = at + path.len();
        let gap = if after <= start { &line[after..start] } else { line.get(end..at)? };
        let is_the_speaker = at == 0 && gap.starts_with(": ") && gap.len() > 2;
        let is_other = is_the_speaker || POSITION.is_match(&line[after..]) || REQUEST.is_match(&line[..at]);
        (!is_other && gap.len() <= NEAR_BYTES && !OTHER_FIELD.is_match(gap)).then_some((gap.len(), at, after))
    };
    paths(line).filter_map(with_gap).min().map(|(_, at, after)| &line[at..after])
}

/// For a line that is the only evidence.
fn is_denial(line: &str) -> bool {
    has_any(line, &SURE_SIGNS)
}

/// For a line that the same program does not print when it has more rights.
pub fn may_be_denial(line: &str) -> bool {
    is_denial(line) || has_any(line, &WEAK_SIGNS)
}

/// What `sudo` and its like say under `allowPrivilegeEscalation: false`.
pub fn is_about_escalation(line: &str) -> bool {
    has_any(line, &[NO_ESCALATION])
}

fn has_any(line: &str, signs: &[&str]) -> bool {
    let line = line.to_ascii_lowercase();
    signs.iter().any(|sign| line.contains(sign))
}

/// Whether a denial is that of a network port.
pub fn is_about_a_port(line: &str) -> bool {
    let line = line.to_lowercase();
    (line.contains("bind") || line.contains("listen")) && !line.contains(".sock")
}

/// The same, for where a trial checks the guess.
pub fn may_be_about_a_port(line: &str) -> bool {
    is_about_a_port(line) || line.to_lowercase().contains("socket")
}

/// The ports in `0.0.0.0:80`, `[::]:80` and `port 80`. A time of day names none.
pub fn ports(line: &str) -> Vec<i32> {
    let words =
        Vec::from_iter(line.split([' ', '"', '\'', ',', '(', ')']).map(|word| word.trim_end_matches([':', '.'])));
    let of_address = |word: &&str| {
        let (host, port) = word.rsplit_once(':')?;
        let is_address = host.is_empty() || host.ends_with([']', '*']) || !host.contains(':') && host.contains('.');
        port.parse().ok().filter(|_| is_address)
    };
    let named = words.windows(2).filter(|pair| pair[0] == "port").filter_map(|pair| pair[1].parse().ok());
    words.iter().filter_map(of_address).chain(named).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sure_sign_counts_everywhere_and_a_weak_one_only_in_a_comparison() {
        let judged = |line| (is_denial(line), may_be_denial(line));
        assert_eq!(judged("System.UnauthorizedAccessException: Access to the path '/a' is denied."), (true, true));
        assert_eq!(judged("ERROR 1045: Access denied for user 'app'"), (false, true));
        assert_eq!(judged("connection refused"), (false, false));
    }

    #[test]
    fn the_denied_path_is_found_in_each_language() {
        for line in [
            "/run.sh: line 5: can't create /data/a: Permission denied",
            r#"{"caller":"/src/main.go:12","error":"open /data/a: permission denied"}"#,
            r#"2026/01/02 [crit] 7#7: open() "/data/a" failed (13: Permission denied), request: "GET /b HTTP/1.1""#,
            "PermissionError: [Errno 13] Permission denied: '/data/a'",
            "Error: EACCES: permission denied, mkdir '/data/a'",
            "java.nio.file.AccessDeniedException: /data/a",
            r#"level=error err="cannot write \"/data/a\": read-only file system""#,
            "fopen(/data/a): Failed to open stream: Permission denied in /app/index.php on line 3",
        ] {
            assert_eq!((denied_path(line), is_by_the_kernel(line)), (Some("/data/a"), true), "{line}");
        }
        assert_eq!(denied_path("/bin/sh: can't create state: Permission denied"), None);
    }

    #[test]
    fn a_running_program_says_permission_denied_of_much_else() {
        for line in [
            "git@example.com: Permission denied (publickey).",
            "ERROR:  permission denied for table orders",
            r#"{"path":"/api/orders","error":"permission denied"}"#,
            "GET /admin: Permission denied",
            "user bob at /admin: permission denied",
            "Get https://vault:8200/v1/kv: permission denied",
            "chmod: /var/run/postgresql: Operation not permitted",
            "open /sys/class/powercap/energy_uj: permission denied",
            "info: can not modify /etc/nginx/conf.d/default.conf (read-only file system?)",
        ] {
            assert!(!is_by_the_kernel(line), "{line}");
        }
    }

    #[test]
    fn a_port_is_told_from_a_time() {
        assert_eq!(ports("2026/01/02 07:15:03 [emerg] bind() to 0.0.0.0:80 failed (13: Permission denied)"), [80]);
        assert_eq!(ports("07:15:03.120 listen tcp :443: bind: denied; [::]:53, port 25."), [443, 53, 25]);
    }
}
