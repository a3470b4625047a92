//! What a program says when it lacks a right.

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

/// For a line that is the only evidence.
pub fn is_denial(line: &str) -> bool {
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
    fn a_port_is_told_from_a_time() {
        assert_eq!(ports("2026/01/02 07:15:03 [emerg] bind() to 0.0.0.0:80 failed (13: Permission denied)"), [80]);
        assert_eq!(ports("07:15:03.120 listen tcp :443: bind: denied; [::]:53, port 25."), [443, 53, 25]);
    }
}
