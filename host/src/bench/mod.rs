//! `make bench`: modules side by side, a new instance for each request.

mod extremes;
mod jobs;
mod meter;

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use kubewarden_policy_sdk::response::ValidationResponse;

use self::jobs::Job;
use self::meter::Meter;
use crate::module::payload;
use crate::{Module, in_repository};

const MAX_ROUNDS: usize = 400;
const TIME_FOR_A_JOB: Duration = Duration::from_secs(2);

struct Contender {
    name: &'static str,
    module: Module,
    meter: Meter,
}

impl Contender {
    fn load(name: &'static str, path: &Path) -> Result<Self> {
        let (module, bytes) = (Module::load(path)?, std::fs::read(path)?);
        println!("{name}: {} KiB", bytes.len().div_ceil(1024));
        Ok(Self { name, module, meter: Meter::new(&bytes)? })
    }
}

pub fn run(floor: &Path, peer: Option<&Path>) -> Result<()> {
    let ours = Contender::load("clusterfit", &in_repository("policy.wasm"))?;
    let floor = Contender::load("floor", floor)?;
    let peer = peer.map(|path| Contender::load("peer", path)).transpose()?;
    println!(
        "\n{:<34}{:<12}{:<10}{:>13}{:>11}{:>12}{:>12}",
        "job", "module", "verdict", "instructions", "median us", "memory KiB", "host calls"
    );
    for job in jobs::all()? {
        let mut entries =
            vec![(&floor, payload(&job.request, &job.settings)), (&ours, payload(&job.request, &job.settings))];
        entries.extend(peer.as_ref().zip(job.peer_settings.as_ref().map(|settings| payload(&job.request, settings))));
        for ((contender, payload), median) in entries.iter().zip(medians(&entries, &job)?) {
            let reading = contender.meter.read(payload, &job.cluster)?;
            let verdict = match serde_json::from_slice(&reading.reply)? {
                ValidationResponse { accepted: false, .. } => "rejected",
                ValidationResponse { mutated_object: Some(_), .. } => "patched",
                _ => "accepted",
            };
            let (micros, memory) = (median.as_micros(), reading.memory_bytes / 1024);
            println!(
                "{:<34}{:<12}{verdict:<10}{:>13}{micros:>11}{memory:>12}{:>12}",
                job.name, contender.name, reading.instructions, reading.host_calls
            );
        }
    }
    Ok(())
}

/// The modules take turns, so that a busy moment slows them alike.
fn medians(entries: &[(&Contender, String)], job: &Job) -> Result<Vec<Duration>> {
    let mut times = vec![Vec::new(); entries.len()];
    let started = Instant::now();
    for _ in (0..MAX_ROUNDS).take_while(|round| *round < 5 || started.elapsed() < TIME_FOR_A_JOB) {
        for ((contender, payload), times) in entries.iter().zip(&mut times) {
            let start = Instant::now();
            contender.module.call("validate", payload.as_bytes(), &job.cluster)?;
            times.push(start.elapsed());
        }
    }
    times.iter_mut().for_each(|times| times.sort());
    Ok(times.iter().map(|times| times[times.len() / 2]).collect())
}
