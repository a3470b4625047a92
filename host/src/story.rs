//! The stories in `examples/`: a cluster, a sender, settings, and the manifests that it sends.

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::cluster::FileCluster;
use crate::module::Module;
use crate::repository::read_documents;
use crate::requests::{create, merged};

pub const NAMES: [&str; 6] = ["fixed-uid", "stolen-pod", "operator", "wrong-profile", "tenant", "needs-its-uid"];
pub const ACTIONS: [&str; 2] = ["deny", "repair"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Script {
    title: String,
    summary: String,
    sender: Value,
    settings: Value,
}

pub struct Story {
    script: Script,
    pub cluster: FileCluster,
    pub requests: Vec<Value>,
}

impl Story {
    pub fn load(name: &str) -> Result<Self> {
        let read = |file| read_documents(format!("examples/{name}/{file}.yaml"));
        let script: Script = serde_json::from_value(read("story")?.pop().context("story.yaml is empty")?)?;
        let requests = read("manifests")?.iter().map(|object| create(object, &script.sender)).collect();
        Ok(Self { script, cluster: FileCluster::new(&read("cluster")?)?, requests })
    }

    pub fn settings(&self, action: &str) -> Value {
        merged(self.script.settings.clone(), json!({ "pods": { "action": action }, "owners": { "action": action } }))
    }

    /// Prints the module's verdict, message and patch for each manifest under each action.
    pub fn show(&self, module: &Module) -> Result<()> {
        println!("\n=== {} ===\n{}", self.script.title, self.script.summary);
        for (request, action) in self.requests.iter().flat_map(|request| ACTIONS.map(|action| (request, action))) {
            let verdict = module.validate(request, &self.settings(action), &self.cluster)?;
            let [kind, name] =
                [&request["kind"]["kind"], &request["name"]].map(|text| text.as_str().unwrap_or_default());
            println!("\n{kind} {name}, action {action}: {}", if verdict.accepted { "ACCEPTED" } else { "REJECTED" });
            verdict.message.lines().for_each(|line| println!("    {line}"));
            verdict.warnings.iter().for_each(|warning| println!("    warning: {warning}"));
            verdict.patch(request).iter().for_each(|operation| println!("    patch: {operation}"));
        }
        Ok(())
    }
}
