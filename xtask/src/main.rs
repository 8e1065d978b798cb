//! The project's own tasks, run as `cargo xtask TASK`.
//!
//! It only runs other programs, and must build in seconds on a fresh machine, so of our crates it
//! depends on `atomscope-build` and `atomscope-mpi-launch` alone.

mod amd;
mod bench;
mod bundle;
mod clients;
mod installs;
mod lint;
mod mpi;
mod package;
mod semver;
mod setup;
mod test;
mod workspace;

use std::process::ExitCode;

use atomscope_build::internal::{Gfx, Result, run};

use crate::workspace::{Workspace, cargo};

const USAGE: &str = "\
Usage: cargo xtask TASK

  setup [TARGET]   Install what is missing for the tasks below, or only `core` for sm_90 or gfx942
  parity [OPTION]  Show that the host and the device agree; takes `atomscope parity`'s options
  test [--full]    Run every test; --full runs whole matrices, not a fixed sample of each
  test-mpi [--full]
                   Run only the MPI tests, on MPICH and Open MPI
  mpi RANKS FILE   Count a file's bytes on MPI ranks; takes --openmpi, --tcp, --release, --on PLACE
  lint [CHECK]     All of, or one of: rustfmt clippy device targets rustdoc metadata python
  bench [OPTION]   Measure atomscope beside its peers; see `cargo xtask bench --help`
  bench mpi        Measure atomscope-mpi beside the raw MPI calls
  gpu-bundle       Make target/gpu-bundle for a GPU machine; --rehearse runs it on the simulator
  package          Build the packages to publish, with their PTX, in target/package
  installs         Try those packages, and a git URL, as a new user would
  clients          Build each release's programs against today's libraries
  other-compiler   Build and run an example with a second release of Rust
  semver [COMMIT]  Check the public API against COMMIT, or the last in .ci/released";

fn main() -> ExitCode {
    let args: Vec<_> = std::env::args_os().skip(1).map(|a| a.display().to_string()).collect();
    let args: Vec<_> = args.iter().map(String::as_str).collect();
    let with_workspace = |task: &dyn Fn(&Workspace) -> Result<()>| task(&Workspace::load()?);
    let result = match args[..] {
        ["setup"] => setup::all(),
        ["setup", ref targets @ ..] => setup::targets(targets),
        ["parity", ref options @ ..] => parity(options),
        ["test"] => with_workspace(&|workspace| test::all(workspace, false)),
        ["test", "--full"] => with_workspace(&|workspace| test::all(workspace, true)),
        ["test-mpi"] => mpi::test_alone(false),
        ["test-mpi", "--full"] => mpi::test_alone(true),
        ["mpi", ranks, ref rest @ ..] if !rest.is_empty() => {
            with_workspace(&|workspace| mpi::example(workspace, ranks, rest))
        }
        ["bench", "mpi"] => mpi::bench(),
        ["lint", ref names @ ..] => with_workspace(&|workspace| lint::some(workspace, names)),
        ["package"] => with_workspace(&|workspace| package::all(workspace).map(drop)),
        ["bench", ref options @ ..] => with_workspace(&|workspace| bench::all(workspace, options)),
        ["gpu-bundle"] => with_workspace(&|workspace| bundle::make(workspace, false)),
        ["gpu-bundle", "--rehearse"] => with_workspace(&|workspace| bundle::make(workspace, true)),
        ["installs"] => with_workspace(&installs::all),
        ["clients"] => with_workspace(&clients::all),
        ["other-compiler"] => with_workspace(&clients::other_compiler),
        ["semver"] => with_workspace(&|workspace| semver::check(workspace, None)),
        ["semver", commit] => with_workspace(&|workspace| semver::check(workspace, Some(commit))),
        ["help" | "--help" | "-h"] => {
            println!("{USAGE}");
            Ok(())
        }
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    result.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn parity(options: &[&str]) -> Result<()> {
    setup::device()?;
    let mut cargo = cargo();
    let is_asked = |gfx: &Gfx| options.iter().any(|option| option.ends_with(&gfx.to_string()));
    if let Some(gfx) = Gfx::ALL.into_iter().find(is_asked) {
        setup::amd(&[gfx])?;
        cargo.env("ATOMSCOPE_AMD", gfx.to_string());
    }
    run(cargo
        .args(["run", "--package", "atomscope-cli", "--bin", "atomscope", "--", "parity"])
        .args(options))
}
