//! A compiled policy, called through the crates that Kubewarden itself uses.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use kubewarden_policy_sdk::response::ValidationResponse;
use kubewarden_policy_sdk::settings::SettingsValidationResponse;
use serde_json::{Value, json};
use wapc::{WapcHost, WebAssemblyEngineProvider};

use crate::cluster::{Call, Exchange, FileCluster};
use crate::interpreter::Interpreter;

type Instantiate = dyn Fn() -> Result<Box<dyn WebAssemblyEngineProvider>> + Send + Sync;

pub struct Module(Box<Instantiate>);

/// The module's answer to one request, and the host calls that it took.
#[derive(Debug)]
pub struct Verdict {
    pub accepted: bool,
    pub message: String,
    pub warnings: Vec<String>,
    pub patched: Option<Value>,
    pub audit_annotations: BTreeMap<String, String>,
    pub exchanges: Vec<Exchange>,
}

impl Module {
    /// Compiles a module with wasmtime. The repository's own `policy.wasm` is refused if its sources are newer.
    #[cfg(feature = "wasmtime")]
    pub fn load(path: &Path) -> Result<Self> {
        use crate::repository::in_repository;

        let bytes = read(path)?;
        if path == in_repository("policy.wasm") {
            crate::freshness::ensure_fresh(path, &in_repository(""))?;
        }
        let builder = wasmtime_provider::WasmtimeEngineProviderBuilder::new().module_bytes(&bytes);
        let compiled = builder.wasi_params(wapc::WasiParams::default()).build_pre()?;
        Ok(Self(Box::new(move || Ok(Box::new(compiled.rehydrate(None)?)))))
    }

    /// Runs a module in an interpreter, for the demo.
    pub fn interpret(path: &Path) -> Result<Self> {
        let interpreter = Interpreter::new(&read(path)?)?;
        Ok(Self(Box::new(move || Ok(interpreter.instance()))))
    }

    /// Calls a new instance. An error is a trap or a guest error, which the real host turns into a rejection.
    pub fn call(&self, function: &str, payload: &[u8], cluster: &FileCluster) -> Result<(Vec<u8>, Vec<Exchange>)> {
        let exchanges = Arc::new(Mutex::new(Vec::new()));
        let (cluster, log) = (cluster.clone(), exchanges.clone());
        let host_call = move |_, _: &str, namespace: &str, operation: &str, body: &[u8]| {
            let call = Call::parse(namespace, operation, body)?;
            let answer = cluster.answer(&call);
            log.lock().expect("no holder panics").push(Exchange { call, answer: answer.clone() });
            Ok(answer?.into_bytes())
        };
        let reply = WapcHost::new(self.0()?, Some(Box::new(host_call)))?.call(function, payload)?;
        Ok((reply, std::mem::take(&mut exchanges.lock().expect("no holder panics"))))
    }

    pub fn validate(&self, request: &Value, settings: &Value, cluster: &FileCluster) -> Result<Verdict> {
        self.validate_bytes(payload(request, settings).as_bytes(), cluster)
    }

    pub fn validate_bytes(&self, payload: &[u8], cluster: &FileCluster) -> Result<Verdict> {
        let (reply, exchanges) = self.call("validate", payload, cluster)?;
        let ValidationResponse { accepted, message, warnings, mutated_object: patched, audit_annotations, .. } =
            serde_json::from_slice(&reply)?;
        Ok(Verdict {
            accepted,
            message: message.unwrap_or_default(),
            warnings: warnings.unwrap_or_default(),
            patched,
            audit_annotations: audit_annotations.into_iter().flatten().collect(),
            exchanges,
        })
    }

    /// The reason why the settings are invalid, if they are.
    pub fn validate_settings(&self, settings: &Value) -> Result<Option<String>> {
        let (reply, exchanges) =
            self.call("validate_settings", settings.to_string().as_bytes(), &FileCluster::new([])?)?;
        anyhow::ensure!(exchanges.is_empty(), "the real host cannot answer calls while it checks settings");
        let SettingsValidationResponse { valid, message } = serde_json::from_slice(&reply)?;
        Ok((!valid).then(|| message.unwrap_or_default()))
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).with_context(|| format!("cannot read {}; run `make policy.wasm`", path.display()))
}

pub(crate) fn payload(request: &Value, settings: &Value) -> String {
    json!({ "request": request, "settings": settings }).to_string()
}

impl Verdict {
    /// The RFC 6902 patch that the host would send to the API server.
    pub fn patch(&self, request: &Value) -> json_patch::Patch {
        json_patch::diff(&request["object"], self.patched.as_ref().unwrap_or(&request["object"]))
    }
}
