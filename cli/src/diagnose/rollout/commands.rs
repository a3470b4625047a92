//! The commands that go before a namespace's label: grants first, then pins and marks.

use clusterfit_policy::model::claim::RANGE_MARK;

use super::plan::{Forecast, Keeping};
use crate::diagnose::shell::Shell;
use crate::model::Input;

pub(super) fn preparing(
    namespace: &str,
    range: &str,
    workloads: &[Forecast],
    shell: &Shell,
    existing: &Input,
) -> Vec<String> {
    let (mut grants, mut changes) = (Vec::new(), Vec::new());
    for workload in workloads {
        if let Keeping::Grant { granting, pin, .. } = &workload.keeping {
            if let Some(granting) = granting {
                let all = Vec::from_iter(granting.cures.iter().flat_map(|cure| cure.grants().iter().cloned()));
                grants.extend(shell.grant(&all, &granting.yaml, existing));
            }
            changes.extend((!pin.is_empty()).then(|| shell.patch(&workload.object, pin.clone())));
        }
        changes.extend(workload.claims.iter().map(|claim| shell.annotate_claim(namespace, claim, RANGE_MARK, range)));
    }
    grants.sort();
    grants.dedup();
    [grants, changes].concat()
}
