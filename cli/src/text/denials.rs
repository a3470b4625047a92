//! What a program says when it lacks a right.

/// In lower case.
const SURE_SIGNS: [&str; 10] = [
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

fn has_any(line: &str, signs: &[&str]) -> bool {
    let line = line.to_ascii_lowercase();
    signs.iter().any(|sign| line.contains(sign))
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
}
