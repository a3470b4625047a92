mod args;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{CommandFactory, Parser};
use clusterfit::check::{Verdict, check};
use clusterfit::input::File;
use clusterfit::report::{self, Diagnostic, Format, Severity};
use clusterfit::source::Source;
use clusterfit::{explain, fix, grant};

use self::args::{Cli, Command, Common, FixFormat};

const COULD_NOT_RUN: u8 = 2;

fn main() -> ExitCode {
    run(Cli::parse().command).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(COULD_NOT_RUN)
    })
}

fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Check { common, format } => return run_check(&common, format),
        Command::Fix { common, write, format } => return run_fix(&common, write, format),
        Command::Grant { common } => return run_grant(&common),
        Command::Explain { rule } => {
            print(std::io::stdout(), rule.map_or_else(explain::index, explain::page).as_bytes())?
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "clusterfit", &mut script);
            print(std::io::stdout(), &script)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// A reader that stops early, such as `head`, does not change the exit code.
fn print(mut out: impl Write, bytes: &[u8]) -> Result<()> {
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn exit_code(has_failed: bool) -> ExitCode {
    if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

fn run_check(common: &Common, format: Format) -> Result<ExitCode> {
    let (input, options) = common.load()?;
    let objects = check(&input, &options)?;
    print(anstream::stdout(), report::render(format, &objects, common.failing())?.as_bytes())?;
    Ok(exit_code(
        objects.iter().flat_map(|object| &object.reports).any(|report| Severity::of(report) >= common.failing()),
    ))
}

fn run_fix(common: &Common, write: bool, format: FixFormat) -> Result<ExitCode> {
    ensure!(
        !write || common.paths.iter().all(|path| path.as_os_str() != "-"),
        "--write needs files, not standard input"
    );
    let (input, options) = common.load()?;
    let objects = check(&input, &options)?;
    if let FixFormat::Kustomize = format {
        print(std::io::stdout(), fix::kustomize::patches(&objects).as_bytes())?;
        let refused: Vec<_> = objects.into_iter().filter(|object| object.verdict == Verdict::Refused).collect();
        return Ok(report_leftovers(Diagnostic::all(&refused), common, "not repaired"));
    }
    let repaired = fix::repair(&input, &objects)?;
    let left = check(&repaired, &options)?;
    if write {
        let pairs = repaired.files.iter().zip(&input.files);
        let changed: Vec<&Source> =
            pairs.filter(|(new, old)| new.source.text != old.source.text).map(|(new, _)| &*new.source).collect();
        fix::write(&changed)?;
    } else {
        print(std::io::stdout(), &fix::stream(&repaired))?;
    }
    for object in objects.iter().filter(|object| !object.repairs.is_empty()) {
        let fields = clusterfit_policy::text::list(object.repairs.iter().map(|edit| &edit.path));
        eprintln!("repaired: {}: {}: {fields}", object.manifest.source().name, object.manifest.identity.describe());
    }
    Ok(report_leftovers(Diagnostic::all(&left), common, "not repaired"))
}

fn run_grant(common: &Common) -> Result<ExitCode> {
    let (mut input, options) = common.load()?;
    let grants = grant::grants(&check(&input, &options)?, common.failing());
    grants.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    print(std::io::stdout(), grants.yaml.as_bytes())?;
    if grants.yaml.is_empty() {
        eprintln!("nothing to grant");
    }
    input.files.push(File::parse(Source::new("<grants>", grants.yaml))?);
    Ok(report_leftovers(Diagnostic::all(&check(&input, &options)?), common, "RBAC cannot cure"))
}

/// Helm stops at a post-renderer that fails, so what is left fails the command only under `--strict`.
fn report_leftovers<'d>(found: impl Iterator<Item = Diagnostic<'d>>, common: &Common, label: &str) -> ExitCode {
    let left = found
        .filter(|found| found.severity >= common.failing())
        .inspect(|found| eprintln!("{label}: {}", found.brief()));
    exit_code(left.count() > 0 && common.strict)
}
