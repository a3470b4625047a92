//! How permissive an SCC is, in OpenShift's points. Of two with equal priority, the one with fewer goes first.

use super::scc::{Scc, SeLinuxRule, UserRule};

/// Volume types that score nothing.
const HARMLESS_VOLUMES: [&str; 6] = ["secret", "configMap", "emptyDir", "downwardAPI", "projected", "none"];

pub(super) fn points(scc: &Scc) -> i64 {
    let when = |condition: bool, points: i64| if condition { points } else { 0 };
    let user = match scc.run_as_user.rule {
        Some(UserRule::MustRunAs) => 10_000,
        Some(UserRule::MustRunAsRange) => 20_000,
        Some(UserRule::MustRunAsNonRoot) => 30_000,
        Some(UserRule::RunAsAny) | None => 40_000,
    };
    let selinux = if scc.selinux.rule == Some(SeLinuxRule::MustRunAs) { 10_000 } else { 40_000 };
    let is_risky = |volume: &str| volume != "hostPath" && !HARMLESS_VOLUMES.contains(&volume);
    let has_risky_volume = scc.volumes.as_ref().is_none_or(|listed| listed.iter().any(is_risky));
    sum([
        when(scc.allow_privileged, 1_600_000),
        when(scc.allow_host_ports, 800_000),
        when(scc.allow_host_network, 400_000),
        if scc.allow_host_dir { 200_000 } else { when(has_risky_volume, 100_000) },
        user,
        selinux,
        capability_points(scc),
    ])
}

fn capability_points(scc: &Scc) -> i64 {
    let each = |count: usize, points: i64| i64::try_from(count).unwrap_or(i64::MAX).saturating_mul(points);
    let is_all = |name: &str| name.eq_ignore_ascii_case("ALL");
    let (allowed, dropped) = (&scc.allowed_capabilities, &scc.required_drop_capabilities);
    sum([
        5_000,
        each(scc.default_add_capabilities.count(), 300),
        if allowed.has("*") || allowed.iter().any(is_all) { 4_000 } else { each(allowed.count(), 10) },
        if dropped.iter().any(is_all) { -3_000 } else { each(dropped.count(), -50) },
    ])
    .clamp(0, 9_999)
}

fn sum<const N: usize>(points: [i64; N]) -> i64 {
    points.into_iter().fold(0, i64::saturating_add)
}
