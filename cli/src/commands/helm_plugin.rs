//! Helm takes its own flags off a plugin's command line, and hands them on in the environment.

use clap::Command;

pub fn is_run_by_helm() -> bool {
    std::env::var("HELM_PLUGIN_NAME").is_ok_and(|name| name.starts_with("clusterfit"))
}

fn handed_on(variable: &str) -> Option<String> {
    std::env::var(variable).ok().filter(|value| is_run_by_helm() && !value.is_empty())
}

/// Makes Helm's flags the defaults of ours.
pub fn with_helms_flags(subcommand: Command, is_live: bool) -> Command {
    subcommand.mut_args(|argument| {
        let values = match argument.get_long() {
            // Helm says `default` where nobody has chosen one. A live cluster's context then says the same.
            Some("namespace") => {
                Vec::from_iter(handed_on("HELM_NAMESPACE").filter(|name| is_live || name != "default"))
            }
            Some("context") => Vec::from_iter(handed_on("HELM_KUBECONTEXT")),
            Some("as") => Vec::from_iter(handed_on("HELM_KUBEASUSER")),
            Some("as-group") => {
                handed_on("HELM_KUBEASGROUPS").iter().flat_map(|groups| groups.split(',')).map(str::to_owned).collect()
            }
            _ => Vec::new(),
        };
        if values.is_empty() { argument } else { argument.default_values(values) }
    })
}

/// Fails if Helm would reach another server than the kubeconfig's, or reach it in another way.
#[cfg(feature = "network")]
pub fn refuse_other_logins() -> anyhow::Result<()> {
    const FLAGS: [(&str, &str); 5] = [
        ("--kube-apiserver", "HELM_KUBEAPISERVER"),
        ("--kube-token", "HELM_KUBETOKEN"),
        ("--kube-ca-file", "HELM_KUBECAFILE"),
        ("--kube-tls-server-name", "HELM_KUBETLS_SERVER_NAME"),
        ("--kube-insecure-skip-tls-verify", "HELM_KUBEINSECURE_SKIP_TLS_VERIFY"),
    ];
    for (flag, variable) in FLAGS {
        anyhow::ensure!(
            handed_on(variable).is_none_or(|value| value == "false"),
            "clusterfit logs in only through a kubeconfig, and so cannot follow Helm's {flag} (${variable}); put it \
             in a context, and name that with --kube-context"
        );
    }
    Ok(())
}
