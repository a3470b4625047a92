//! Runs a waPC module in wasmi. That is slower than wasmtime, but builds in a small part of the time, which is
//! what a first `make demo` waits for.

use std::error::Error;
use std::sync::Arc;

use anyhow::{Context, Result};
use wapc::{ModuleState, WebAssemblyEngineProvider};
use wasmi::{CompilationMode, Config, Engine, Extern, Linker, Memory, Module, Store, TypedFunc, Val};

type Caller<'a> = wasmi::Caller<'a, Arc<ModuleState>>;
type Failure = Box<dyn Error + Send + Sync>;

/// A parsed module, with the functions that it imports.
#[derive(Clone)]
pub struct Interpreter {
    module: Module,
    linker: Linker<Arc<ModuleState>>,
}

struct Instance {
    interpreter: Interpreter,
    started: Option<(Store<Arc<ModuleState>>, GuestCall)>,
}

/// Takes the lengths of the operation's name and of its payload.
type GuestCall = TypedFunc<(i32, i32), i32>;

impl Interpreter {
    pub fn new(bytes: &[u8]) -> Result<Self> {
        let engine = Engine::new(Config::default().compilation_mode(CompilationMode::Lazy));
        let (module, mut linker) = (Module::new(&engine, bytes)?, Linker::new(&engine));
        link_wapc(&mut linker)?;
        // Rust's standard library asks WASI for its environment and for a hash seed. A verdict depends on neither.
        for import in module.imports().filter(|import| import.module() != "wapc") {
            let signature = import.ty().func().cloned().context("only functions can be imported")?;
            linker.func_new(import.module(), import.name(), signature, |_, _, results| {
                results.fill(Val::I32(0));
                Ok(())
            })?;
        }
        Ok(Self { module, linker })
    }

    pub fn instance(&self) -> Box<dyn WebAssemblyEngineProvider> {
        Box::new(Instance { interpreter: self.clone(), started: None })
    }
}

impl WebAssemblyEngineProvider for Instance {
    fn init(&mut self, host: Arc<ModuleState>) -> Result<(), Failure> {
        let Interpreter { module, linker } = &self.interpreter;
        let mut store = Store::new(module.engine(), host);
        let instance = linker.instantiate_and_start(&mut store, module)?;
        instance.get_typed_func::<(), ()>(&store, "wapc_init")?.call(&mut store, ())?;
        let guest_call = instance.get_typed_func(&store, "__guest_call")?;
        self.started = Some((store, guest_call));
        Ok(())
    }

    fn call(&mut self, operation_length: i32, payload_length: i32) -> Result<i32, Failure> {
        let (store, guest_call) = self.started.as_mut().ok_or("the module was not started")?;
        Ok(guest_call.call(store, (operation_length, payload_length))?)
    }

    fn replace(&mut self, _: &[u8]) -> Result<(), Failure> {
        Err("a running module cannot be replaced".into())
    }
}

fn link_wapc(linker: &mut Linker<Arc<ModuleState>>) -> Result<()> {
    linker.func_wrap("wapc", "__guest_request", |mut caller: Caller, operation: u32, payload: u32| {
        let request = caller.data().get_guest_request().expect("the host stores a request before it calls");
        write(&mut caller, operation, request.operation.as_bytes());
        write(&mut caller, payload, &request.msg);
    })?;
    linker.func_wrap("wapc", "__guest_response", |caller: Caller, at: u32, length: u32| {
        caller.data().set_guest_response(read(&caller, at, length).to_vec());
    })?;
    linker.func_wrap("wapc", "__guest_error", |caller: Caller, at: u32, length: u32| {
        caller.data().set_guest_error(read_text(&caller, at, length));
    })?;
    linker.func_wrap("wapc", "__console_log", |caller: Caller, at: u32, length: u32| {
        caller.data().do_console_log(&read_text(&caller, at, length));
    })?;
    linker.func_wrap("wapc", "__host_call", host_call)?;

    let response: fn(&ModuleState) -> Option<Vec<u8>> = |host| host.with_host_response(<[u8]>::to_vec);
    let error = |host: &ModuleState| host.get_host_error().map(String::into_bytes);
    for (name, answer) in [("__host_response", response), ("__host_error", error)] {
        linker.func_wrap("wapc", name, move |mut caller: Caller, at: u32| {
            let bytes = answer(caller.data()).unwrap_or_default();
            write(&mut caller, at, &bytes);
        })?;
        linker.func_wrap("wapc", &format!("{name}_len"), move |caller: Caller| {
            answer(caller.data()).map_or(0, |bytes| bytes.len() as u32)
        })?;
    }
    Ok(())
}

#[expect(clippy::too_many_arguments, reason = "waPC passes four pointers with their lengths")]
fn host_call(
    caller: Caller,
    binding: u32,
    binding_length: u32,
    namespace: u32,
    namespace_length: u32,
    operation: u32,
    operation_length: u32,
    payload: u32,
    payload_length: u32,
) -> Result<i32, wasmi::Error> {
    let binding = read_text(&caller, binding, binding_length);
    let namespace = read_text(&caller, namespace, namespace_length);
    let operation = read_text(&caller, operation, operation_length);
    let outcome = caller.data().do_host_call(&binding, &namespace, &operation, read(&caller, payload, payload_length));
    outcome.map_err(|error| wasmi::Error::new(error.to_string()))
}

fn memory(caller: &Caller) -> Memory {
    caller.get_export("memory").and_then(Extern::into_memory).expect("a waPC module exports its memory")
}

fn read<'c>(caller: &'c Caller, at: u32, length: u32) -> &'c [u8] {
    &memory(caller).data(caller)[at as usize..][..length as usize]
}

fn read_text(caller: &Caller, at: u32, length: u32) -> String {
    String::from_utf8_lossy(read(caller, at, length)).into_owned()
}

fn write(caller: &mut Caller, at: u32, bytes: &[u8]) {
    memory(caller).write(caller, at as usize, bytes).expect("the module reserves the memory that it names");
}
