//! Counts the instructions and memory of one request. `wasmtime-provider` hides its store, and with
//! it the fuel, so this speaks waPC itself.

use anyhow::{Context, Result, ensure};
use wasmtime::{Caller, Config, Engine, InstancePre, Linker, Memory, Module, Store};

use crate::{Call, FileCluster};

const FUNCTION: &[u8] = b"validate";

pub struct Meter(InstancePre<State>);

pub struct Reading {
    pub instructions: u64,
    pub memory_bytes: usize,
    pub host_calls: usize,
    pub reply: Vec<u8>,
}

struct State {
    cluster: FileCluster,
    payload: Vec<u8>,
    host_answer: Vec<u8>,
    host_calls: usize,
    reply: Vec<u8>,
}

fn memory(caller: &mut Caller<'_, State>) -> Memory {
    caller.get_export("memory").and_then(wasmtime::Extern::into_memory).expect("a waPC module exports its memory")
}

fn read(caller: &mut Caller<'_, State>, at: u32, length: u32) -> Vec<u8> {
    memory(caller).data(&caller)[at as usize..][..length as usize].to_vec()
}

fn write(caller: &mut Caller<'_, State>, at: u32, select: fn(&State) -> &[u8]) {
    let (bytes, state) = memory(caller).data_and_store_mut(caller);
    bytes[at as usize..][..select(state).len()].copy_from_slice(select(state));
}

impl Meter {
    pub fn new(bytes: &[u8]) -> Result<Self> {
        let engine = Engine::new(Config::new().consume_fuel(true))?;
        let module = Module::new(&engine, bytes)?;
        let mut linker = Linker::new(&engine);
        linker.func_wrap("wapc", "__guest_request", |mut caller: Caller<'_, State>, function: u32, payload: u32| {
            write(&mut caller, function, |_| FUNCTION);
            write(&mut caller, payload, |state| &state.payload);
        })?;
        linker.func_wrap("wapc", "__guest_response", |mut caller: Caller<'_, State>, at: u32, length: u32| {
            caller.data_mut().reply = read(&mut caller, at, length);
        })?;
        linker.func_wrap(
            "wapc",
            "__host_call",
            |mut caller: Caller<'_, State>, _: u32, _: u32, a: u32, b: u32, c: u32, d: u32, e: u32, f: u32| {
                let [namespace, operation, body] =
                    [(a, b), (c, d), (e, f)].map(|(at, length)| read(&mut caller, at, length));
                let state = caller.data_mut();
                let call =
                    Call::parse(&String::from_utf8_lossy(&namespace), &String::from_utf8_lossy(&operation), &body);
                let answer = call.and_then(|call| state.cluster.answer(&call));
                let succeeded = u32::from(answer.is_ok());
                state.host_answer = answer.unwrap_or_else(|error| error).into_bytes();
                state.host_calls += 1;
                succeeded
            },
        )?;
        for name in ["__host_response", "__host_error"] {
            linker.func_wrap("wapc", name, |mut caller: Caller<'_, State>, at: u32| {
                write(&mut caller, at, |state| &state.host_answer)
            })?;
            linker.func_wrap("wapc", &format!("{name}_len"), |caller: Caller<'_, State>| {
                caller.data().host_answer.len() as u32
            })?;
        }
        // Logging and WASI cost the guest nothing, so they may do nothing.
        for import in module
            .imports()
            .filter(|import| import.module() != "wapc" || matches!(import.name(), "__console_log" | "__guest_error"))
        {
            let signature = import.ty().func().cloned().context("only functions can be imported")?;
            linker.func_new(import.module(), import.name(), signature, |_, _, results| {
                results.fill(0.into());
                Ok(())
            })?;
        }
        Ok(Self(linker.instantiate_pre(&module)?))
    }

    /// From instantiation to the reply.
    pub fn read(&self, payload: &str, cluster: &FileCluster) -> Result<Reading> {
        let state = State {
            cluster: cluster.clone(),
            payload: payload.into(),
            host_answer: Vec::new(),
            host_calls: 0,
            reply: Vec::new(),
        };
        let mut store = Store::new(self.0.module().engine(), state);
        store.set_fuel(u64::MAX)?;
        let instance = self.0.instantiate(&mut store)?;
        instance.get_typed_func::<(), ()>(&mut store, "wapc_init")?.call(&mut store, ())?;
        let guest_call = instance.get_typed_func::<(u32, u32), u32>(&mut store, "__guest_call")?;
        ensure!(
            guest_call.call(&mut store, (FUNCTION.len() as u32, payload.len() as u32))? == 1,
            "the module returned an error"
        );
        let memory_bytes = instance.get_memory(&mut store, "memory").context("no memory")?.data_size(&store);
        let instructions = u64::MAX - store.get_fuel()?;
        let State { host_calls, reply, .. } = store.into_data();
        Ok(Reading { instructions, memory_bytes, host_calls, reply })
    }
}
