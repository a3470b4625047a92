//! `clusterfit try` without a container engine. `cli/tests/trial.bats` has the tests with one.

use super::made_up::Desk;
use super::pods::assert_says;
use crate::support::*;

#[test]
fn without_an_engine_nothing_passes() {
    let desk = Desk::new();
    let run = run_command(desk.command().env("PATH", desk.0.path()).args(["try", "-"]), fixed_uid());
    assert_eq!((run.code, run.stdout.as_str()), (2, ""));
    assert_says(&run.stderr, "try needs podman or Docker");
}
