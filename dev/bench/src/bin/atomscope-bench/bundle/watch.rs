//! Running a program that may fail or hang, with a log of what it printed.

use std::fmt;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::journal::Journal;

/// The exit status of a program that could not begin, so that starting it again is of no use.
const CANNOT_RUN: i32 = 2;

/// How a step ended, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Ending {
    Passed,
    NotRun,
    Stopped,
    Failed,
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Passed => "ok",
            Self::NotRun => "NOT RUN: no time was left",
            Self::Stopped => "STOPPED: its time ran out",
            Self::Failed => "FAILED",
        })
    }
}

pub(super) struct Watch {
    log: File,
}

impl Watch {
    pub(super) fn new(log: &Path) -> Result<Self> {
        let made = File::create(log).with_context(|| format!("cannot write {}", log.display()));
        Ok(Self { log: made? })
    }

    /// Runs a program, until `end` at the latest.
    pub(super) fn run(&self, command: &mut Command, end: Instant) -> Result<Ending> {
        Ok(match self.run_while(command, || Ok(Instant::now() < end))? {
            Some(status) if status.success() => Ending::Passed,
            Some(_) => Ending::Failed,
            None => Ending::Stopped,
        })
    }

    /// Runs a program that works through `names`, from the first that its journal lacks.
    ///
    /// If it dies at one, or takes longer than `patience`, that one is entered as failed and a new
    /// process goes on: after a fault on the GPU, the old one could launch nothing more.
    pub(super) fn run_through(
        &self,
        command: &mut Command,
        journal: &Path,
        names: &[String],
        patience: Duration,
        end: Instant,
    ) -> Result<Ending> {
        let journal = Journal::create(journal)?;
        while journal.len()? < names.len() && Instant::now() < end {
            let first = journal.len()?;
            let (mut done, mut since) = (first, Instant::now());
            let status = self.run_while(command, || {
                if journal.len()? > done {
                    (done, since) = (journal.len()?, Instant::now());
                }
                Ok(since.elapsed() < patience && Instant::now() < end)
            })?;
            let next = journal.len()?;
            let why = match status {
                Some(status) if status.code() == Some(CANNOT_RUN) => return Ok(Ending::Failed),
                // It has entered its own failure.
                Some(status) if status.code() == Some(1) && next > first => continue,
                Some(status) => format!("the program ended ({status})"),
                None if Instant::now() >= end || next > done => continue,
                None => format!("stopped after {} s", patience.as_secs_f64()),
            };
            if let Some(name) = names.get(next) {
                writeln!(&self.log, "FAILED {name}: {why}")?;
                journal.failed(name, &why)?;
            }
        }
        let left = names.len() - journal.len()?;
        writeln!(&self.log, "{} failed, and {left} were not reached.", journal.failures()?)?;
        Ok(match (journal.failures()?, left) {
            (0, 0) => Ending::Passed,
            (0, _) => Ending::Stopped,
            _ => Ending::Failed,
        })
    }

    /// The program's status, or `None` if it had to be stopped.
    fn run_while(
        &self,
        command: &mut Command,
        mut go_on: impl FnMut() -> Result<bool>,
    ) -> Result<Option<ExitStatus>> {
        command.stdin(Stdio::null()).stderr(self.log.try_clone()?).stdout(self.log.try_clone()?);
        let mut child = command.spawn().with_context(|| format!("cannot run {command:?}"))?;
        let mut may_run = go_on();
        while let Ok(true) = may_run {
            if let Some(status) = child.try_wait()? {
                return Ok(Some(status));
            }
            std::thread::sleep(Duration::from_millis(50));
            may_run = go_on();
        }
        child.kill().and_then(|()| child.wait())?;
        may_run.map(|_| None)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use super::*;

    const LONG: Duration = Duration::from_secs(600);

    #[test]
    fn a_step_passes_fails_or_is_stopped() {
        let log = tempfile::NamedTempFile::new().unwrap();
        let watch = Watch::new(log.path()).unwrap();
        let run = |script, time| {
            watch.run(Command::new("sh").args(["-c", script]), Instant::now() + time).unwrap()
        };
        assert_eq!(run("exec sleep 60", Duration::ZERO), Ending::Stopped);
        assert_eq!(run("true", LONG), Ending::Passed);
        assert_eq!(run("echo out; echo error >&2; false", LONG), Ending::Failed);
        assert_eq!(fs::read_to_string(log.path()).unwrap(), "out\nerror\n");
    }

    /// Works through a, b, c, d and e with a script that knows how many are `$done`.
    fn through(script: &str, patience: Duration, time: Duration) -> (Ending, String) {
        let folder = tempfile::tempdir().unwrap();
        let (log, journal) = (folder.path().join("log"), folder.path().join("journal"));
        let script =
            format!("done=$(wc -l < journal); enter() {{ echo $1 >> journal; }}; {script}");
        let mut sh = Command::new("sh");
        sh.args(["-c", &script]).current_dir(&folder);
        let (names, end) = (["a", "b", "c", "d", "e"].map(String::from), Instant::now() + time);
        let ending =
            Watch::new(&log).unwrap().run_through(&mut sh, &journal, &names, patience, end);
        (ending.unwrap(), fs::read_to_string(log).unwrap())
    }

    #[test]
    fn a_failure_a_crash_and_a_hang_each_cost_one_comparison() {
        let script = r#"case $((done)) in
            0) enter '{}'; enter '{"failed":"wrong"}'; exit 1 ;;
            2) kill -9 $$ ;;
            3) exec sleep 60 ;;
            4) enter '{}'; echo measured e ;;
        esac"#;
        let (ending, log) = through(script, Duration::from_secs(3), LONG);
        let expected = "FAILED c: the program ended (signal: 9 (SIGKILL))\n\
            FAILED d: stopped after 3 s\nmeasured e\n3 failed, and 0 were not reached.\n";
        assert_eq!((ending, &log[..]), (Ending::Failed, expected));
    }

    #[test]
    fn the_deadline_keeps_what_was_measured() {
        let (ending, log) = through("enter '{}'; exec sleep 60", LONG, Duration::from_secs(3));
        assert_eq!((ending, &log[..]), (Ending::Stopped, "0 failed, and 4 were not reached.\n"));
    }

    #[test]
    fn a_program_that_cannot_begin_is_not_started_again() {
        let (ending, log) = through("echo no GPU; exit 2", LONG, LONG);
        assert_eq!((ending, &log[..]), (Ending::Failed, "no GPU\n"));
    }
}
