//! `invalid-scc`: the SCCs that OpenShift refuses to store.

use clusterfit_policy::json::Path;
use clusterfit_policy::model::names::Names;
use clusterfit_policy::text::{Shown, matches_prefix_pattern};
use clusterfit_policy::{Finding, MAX_FINDINGS, Outcome, Rule, Scc};

use crate::cluster::{Fact, World};
use crate::model::{Report, Reports, Stage};

/// The longest name of an object or of a sysctl.
const NAME_BYTES: usize = 253;

pub(super) fn check(world: &World<'_>) -> Reports {
    let incoming = world.inventory.each_fact().filter(|(_, object, _)| object.stage != Stage::Existing);
    let reports = incoming.filter_map(|(position, object, fact)| {
        let mut faults = Faults::default();
        match fact {
            Fact::Scc(Ok(scc)) => faults.of_scc(scc),
            Fact::Scc(Err(error)) => faults.add(error.path().clone(), error.problem()),
            _ => {}
        }
        (!faults.0.is_empty()).then(|| {
            let headline = format!("{} is refused, and so admits no pod", object.manifest.identity.describe());
            (position, Report::new(Outcome::Refused, headline, faults.0).advice("correct the SCC"))
        })
    });
    reports.collect()
}

#[derive(Default)]
struct Faults(Vec<Finding>);

impl Faults {
    fn add(&mut self, path: Path, problem: impl Into<String>) {
        if self.0.len() < MAX_FINDINGS {
            self.0.push(Finding::new(Rule::InvalidScc, path, problem));
        }
    }

    fn add_if(&mut self, is_wrong: bool, keys: &[&'static str], problem: &str) {
        if is_wrong {
            self.add(Path::of(keys), problem);
        }
    }

    fn of_scc(&mut self, scc: &Scc) {
        let name = scc.name.as_ref();
        // A name with a `$` still holds a Template's parameter.
        let is_name =
            name.contains('$') || (name.len() <= NAME_BYTES && name.split('.').all(|part| is_word(part, "-")));
        self.add_if(!is_name, &["metadata", "name"], "must consist of lower-case letters, digits, dashes and dots");
        self.add_if(scc.priority < 0, &["priority"], "must be 0 or more");
        self.add_if(scc.run_as_user.uid.is_some_and(i64::is_negative), &["runAsUser", "uid"], "must be 0 or more");
        for (key, strategy) in [("fsGroup", &scc.fs_group), ("supplementalGroups", &scc.supplemental_groups)] {
            for (index, _) in strategy.ranges.iter().enumerate().filter(|(_, range)| range.min < 0 || range.is_empty())
            {
                self.add(Path::of(&[key, "ranges"]).index(index), "must have a min of 0 or more, and a max no lower");
            }
        }
        self.add_if(
            scc.default_escalation == Some(true) && scc.allow_escalation == Some(false),
            &["defaultAllowPrivilegeEscalation"],
            "must not be true while allowPrivilegeEscalation is false",
        );
        self.of_capabilities(scc);
        self.of_volumes(scc);
        self.of_sysctls(scc);
    }

    fn of_capabilities(&mut self, scc: &Scc) {
        let drops = &scc.required_drop_capabilities;
        for (key, listed) in [
            ("defaultAddCapabilities", &scc.default_add_capabilities),
            ("allowedCapabilities", &scc.allowed_capabilities),
        ] {
            for (index, capability) in listed.iter().enumerate().filter(|(_, capability)| drops.has(capability)) {
                let problem = format!("is {}, which requiredDropCapabilities lists too", Shown(capability));
                self.add(Path::of(&[key]).index(index), problem);
            }
        }
        let is_wrong = scc.allowed_capabilities.has("*") && !drops.is_empty();
        self.add_if(is_wrong, &["requiredDropCapabilities"], "must be empty while allowedCapabilities has *");
    }

    fn of_volumes(&mut self, scc: &Scc) {
        // The flag adds `hostPath` to the list or removes it, before the list is validated.
        let has_others =
            |volumes: &Names| scc.allow_host_dir || volumes.iter().any(|kind| !["none", "hostPath"].contains(&kind));
        self.add_if(
            scc.volumes.as_ref().is_some_and(|volumes| volumes.has("none") && has_others(volumes)),
            &["volumes"],
            "must not list `none` while other types or allowHostDirVolumePlugin are allowed",
        );
        let is_pointless = !scc.flex_drivers.is_empty() && !scc.allows_volume("flexVolume");
        self.add_if(is_pointless, &["allowedFlexVolumes"], "must be empty unless volumes has flexVolume or *");
        for (index, _) in scc.flex_drivers.iter().enumerate().filter(|(_, flex)| flex.driver.is_empty()) {
            self.add(Path::of(&["allowedFlexVolumes"]).index(index), "must name a driver");
        }
    }

    fn of_sysctls(&mut self, scc: &Scc) {
        let (allowed, forbidden) = (&scc.allowed_unsafe_sysctls, &scc.forbidden_sysctls);
        for (key, patterns) in [("allowedUnsafeSysctls", allowed), ("forbiddenSysctls", forbidden)] {
            self.add_if(patterns.has("*") && patterns.count() > 1, &[key], "must list nothing else beside *");
            for (index, _) in patterns.iter().enumerate().filter(|(_, pattern)| !is_sysctl_pattern(pattern)) {
                self.add(Path::of(&[key]).index(index), "must be a sysctl's name with dots, which may end in *");
            }
        }
        let includes = |pattern: &str, other: &str| matches_prefix_pattern(pattern, other.trim_end_matches('*'));
        for (index, pattern) in allowed.iter().enumerate() {
            if let Some(other) = forbidden.iter().find(|other| includes(pattern, other) || includes(other, pattern)) {
                let problem = format!("overlaps with {} in forbiddenSysctls", Shown(other));
                self.add(Path::of(&["allowedUnsafeSysctls"]).index(index), problem);
            }
        }
    }
}

/// Whether the text starts and ends with a lower-case letter or a digit, and has only those and `inside` between.
fn is_word(text: &str, inside: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    text.starts_with(is_plain) && text.ends_with(is_plain) && text.chars().all(|c| is_plain(c) || inside.contains(c))
}

fn is_sysctl_pattern(pattern: &str) -> bool {
    // The star may stand wherever a last letter may.
    let name = pattern.strip_suffix('*').map_or(pattern.to_owned(), |prefix| format!("{prefix}a"));
    name.len() <= NAME_BYTES && name.split('.').all(|part| is_word(part, "-_"))
}
