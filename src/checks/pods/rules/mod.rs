//! The defaults and checks of SCC admission, one subject to a file. To add one, list it here.

mod capabilities;
mod groups;
mod host;
mod privileges;
mod seccomp;
mod selinux;
mod sysctls;
mod user;
mod volumes;

use super::trial::{Fit, Trial};
use crate::model::scc::Scc;

/// For every kind of profile.
const ID_CHECKS: [fn(&mut Trial<'_>); 4] = [user::check, groups::run_as_group, groups::fs_group, groups::supplemental];

/// For SCCs only.
const SCC_CHECKS: [fn(&mut Trial<'_>, &Scc); 7] = [
    selinux::check,
    host::check,
    privileges::check,
    capabilities::check,
    seccomp::check,
    volumes::check,
    sysctls::check,
];

pub(crate) fn run(mut trial: Trial<'_>) -> Fit {
    for check in ID_CHECKS {
        check(&mut trial);
    }
    if let Some(scc) = trial.profile.scc {
        for check in SCC_CHECKS {
            if trial.is_settled() {
                break;
            }
            check(&mut trial, scc);
        }
    }
    trial.fit
}
