//! The one handler of SIGINT, SIGTERM and SIGHUP. It lets the steps that are under way end, cleans up, and exits.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, Once, PoisonError, RwLock};

use crate::text::say;

/// What a shell reports for a command that Ctrl-C has ended.
const INTERRUPTED: i32 = 130;

type Action = Box<dyn FnOnce() + Send>;

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);
/// Each step shares it. The handler takes it for good, so that nothing is made while or after things are removed.
static GATE: RwLock<()> = RwLock::new(());
/// Oldest first.
static CLEANUPS: Mutex<Vec<(usize, Action)>> = Mutex::new(Vec::new());

thread_local! {
    static HOLDS_GATE: Cell<bool> = const { Cell::new(false) };
}

pub fn is_interrupted() -> bool {
    IS_INTERRUPTED.load(Ordering::SeqCst)
}

/// Runs a step that a signal waits for. A long one should watch [`is_interrupted`]. After a signal this never returns.
pub fn uninterrupted<T>(step: impl FnOnce() -> T) -> T {
    static HANDLER: Once = Once::new();
    if HOLDS_GATE.get() {
        return step();
    }
    HANDLER.call_once(|| {
        ctrlc::set_handler(on_signal).unwrap_or_else(|error| say(format_args!("warning: cannot catch Ctrl-C: {error}")))
    });
    wait_for_exit_if_interrupted();
    let gate = GATE.read();
    HOLDS_GATE.set(true);
    let result = step();
    HOLDS_GATE.set(false);
    drop(gate);
    wait_for_exit_if_interrupted();
    result
}

/// A step that was cut short must not be reported as a result.
fn wait_for_exit_if_interrupted() {
    while is_interrupted() {
        std::thread::park();
    }
}

fn on_signal() {
    IS_INTERRUPTED.store(true, Ordering::SeqCst);
    let _for_good = GATE.write();
    HOLDS_GATE.set(true);
    let pending = std::mem::take(&mut *cleanups());
    pending.into_iter().rev().for_each(|(_, action)| action());
    std::process::exit(INTERRUPTED);
}

/// Runs its action once: when it is dropped, or on a signal, which takes the newest first.
pub struct Cleanup(usize);

impl Cleanup {
    pub fn new(action: impl FnOnce() + Send + 'static) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let id = COUNT.fetch_add(1, Ordering::Relaxed);
        uninterrupted(|| cleanups().push((id, Box::new(action))));
        Self(id)
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        uninterrupted(|| {
            let own = cleanups().extract_if(.., |(id, _)| *id == self.0).next();
            if let Some((_, action)) = own {
                action();
            }
        });
    }
}

fn cleanups() -> MutexGuard<'static, Vec<(usize, Action)>> {
    CLEANUPS.lock().unwrap_or_else(PoisonError::into_inner)
}
