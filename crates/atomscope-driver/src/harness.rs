//! Both ends of a run: the settings go to the program in its environment, and each of its
//! processes that loads the library appends what happens to one journal.

#![cfg_attr(not(target_os = "linux"), allow(dead_code, unused_variables))]

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufRead};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use atomscope_sim::Config;

const SETTINGS_VARIABLE: &str = "ATOMSCOPE_DRIVER_SETTINGS";
pub(crate) const JOURNAL_VARIABLE: &str = "ATOMSCOPE_DRIVER_JOURNAL";
const JOURNAL: &str = "journal";

// The first word of each line of the journal.
pub(crate) const STARTED: &str = "started";
pub(crate) const LAUNCHED: &str = "launched";
pub(crate) const FOUND: &str = "found";
pub(crate) const UNSUPPORTED: &str = "unsupported";
pub(crate) const UNCHECKED: &str = "unchecked";
pub(crate) const FORGOT: &str = "forgot";

/// The simulated devices. Start from [`Settings::default`] and set fields.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// How many there are. The default is 1.
    pub devices: u32,
    /// Their compute capability, such as the default 90 for `sm_90`.
    pub arch: u32,
    /// Picks the schedule and the stale reads.
    pub seed: u64,
    /// Whether to look for races and to let reads be stale. The default is `true`.
    pub races: bool,
    /// Whether the devices say that their atomics are native on each other's memory. The default
    /// is `true`.
    pub peer_atomics: bool,
    /// Whether they say so of the host's memory. The default is `true`.
    pub host_atomics: bool,
    /// The driver's version of CUDA, such as 12020 for 12.2. It refuses newer calls and newer PTX.
    /// The default, `None`, says 13.0 and takes any PTX that the simulator reads.
    pub driver: Option<u32>,
    /// [`Config::step_limit`].
    pub step_limit: u64,
    /// [`Config::memory_limit`].
    pub memory_limit: u64,
    /// [`Config::checker_memory_limit`].
    pub checker_memory_limit: u64,
    /// [`Config::history`].
    pub history: u32,
}

impl Default for Settings {
    fn default() -> Self {
        let Config { step_limit, memory_limit, checker_memory_limit, history, .. } =
            Config::default();
        Self {
            devices: 1,
            arch: 90,
            seed: 0,
            races: true,
            peer_atomics: true,
            host_atomics: true,
            driver: None,
            step_limit,
            memory_limit,
            checker_memory_limit,
            history,
        }
    }
}

impl Settings {
    fn encode(&self) -> String {
        let Self { devices, arch, seed, races, peer_atomics, host_atomics, driver, .. } = self;
        let Self { step_limit, memory_limit, checker_memory_limit, history, .. } = self;
        let driver = driver.unwrap_or(0);
        format!(
            "{devices} {arch} {seed} {races} {peer_atomics} {host_atomics} {driver} \
             {step_limit} {memory_limit} {checker_memory_limit} {history}"
        )
    }

    /// The defaults where no harness started the program, and `None` if they are garbled.
    pub(crate) fn from_environment() -> Option<Self> {
        let Some(text) = env::var_os(SETTINGS_VARIABLE) else { return Some(Self::default()) };
        let mut words = text.to_str()?.split(' ');
        Some(Self {
            devices: words.next()?.parse().ok()?,
            arch: words.next()?.parse().ok()?,
            seed: words.next()?.parse().ok()?,
            races: words.next()?.parse().ok()?,
            peer_atomics: words.next()?.parse().ok()?,
            host_atomics: words.next()?.parse().ok()?,
            driver: Some(words.next()?.parse().ok()?).filter(|&version| version != 0),
            step_limit: words.next()?.parse().ok()?,
            memory_limit: words.next()?.parse().ok()?,
            checker_memory_limit: words.next()?.parse().ok()?,
            history: words.next()?.parse().ok()?,
        })
    }
}

/// Puts the simulated driver in place of `libcuda` and `libcudart` for a program and its children alone.
///
/// ```no_run
/// use atomscope_driver::{Harness, Settings};
///
/// let harness = Harness::new("target/debug/libatomscope_driver.so", &Settings::default())?;
/// harness.attach(&mut std::process::Command::new("./my-program")).status()?;
/// assert!(harness.summary()?.findings.is_empty());
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
pub struct Harness {
    /// Holds the library under the names of both, and the journal. Dropping it removes them.
    directory: tempfile::TempDir,
    search_path: std::ffi::OsString,
    settings: Settings,
}

impl Harness {
    /// Prepares a run with the shared library at `library`.
    ///
    /// # Errors
    ///
    /// Anywhere but on Linux, if there is no such file, or if no temporary directory can be made.
    pub fn new(library: impl AsRef<Path>, settings: &Settings) -> io::Result<Self> {
        if !cfg!(all(target_os = "linux", target_pointer_width = "64")) {
            let cause = "the simulated driver is for 64-bit Linux only; use WSL or a container";
            return Err(io::Error::new(io::ErrorKind::Unsupported, cause));
        }
        let library = fs::canonicalize(library)?;
        let directory = tempfile::Builder::new().prefix("atomscope-run-").tempdir()?;
        #[cfg(unix)]
        for name in
            ["libcuda.so", "libcuda.so.1", "libcudart.so", "libcudart.so.12", "libcudart.so.13"]
        {
            std::os::unix::fs::symlink(&library, directory.path().join(name))?;
        }
        fs::write(directory.path().join(JOURNAL), "")?;
        let search_path = env::join_paths([directory.path()]).map_err(io::Error::other)?;
        Ok(Self { directory, search_path, settings: settings.clone() })
    }

    /// Sets up a command's environment. The library goes first on its `LD_LIBRARY_PATH`.
    pub fn attach<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        const SEARCH_PATH: &str = "LD_LIBRARY_PATH";
        let others = match command.get_envs().find(|(name, _)| *name == SEARCH_PATH) {
            Some((_, value)) => value.map(ToOwned::to_owned),
            None => env::var_os(SEARCH_PATH),
        };
        let mut search_path = self.search_path.clone();
        // An empty entry would mean the working directory.
        if let Some(others) = others.filter(|others| !others.is_empty()) {
            search_path.push(":");
            search_path.push(others);
        }
        command
            .env(SEARCH_PATH, search_path)
            .env(SETTINGS_VARIABLE, self.settings.encode())
            .env(JOURNAL_VARIABLE, self.directory.path().join(JOURNAL))
    }

    /// What the programs have done so far. The reports themselves went to their standard error.
    ///
    /// # Errors
    ///
    /// If the temporary directory was removed.
    pub fn summary(&self) -> io::Result<Summary> {
        let mut summary = Summary::default();
        for line in io::BufReader::new(fs::File::open(self.directory.path().join(JOURNAL))?).lines()
        {
            match line?.split_once(' ') {
                Some((STARTED, _)) => summary.processes += 1,
                Some((LAUNCHED, _)) => summary.launches += 1,
                Some((FOUND, kind)) => *summary.findings.entry(kind.to_owned()).or_default() += 1,
                Some((UNSUPPORTED, call)) => _ = summary.unsupported.insert(call.to_owned()),
                Some((FORGOT, what)) => _ = summary.forgot.insert(what.to_owned()),
                Some((UNCHECKED, why)) => _ = summary.unchecked.insert(why.to_owned()),
                _ => {}
            }
        }
        Ok(summary)
    }
}

/// What happened in all the processes of a run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// How many of them initialised the driver.
    pub processes: u64,
    /// How many kernels they launched.
    pub launches: u64,
    /// How many findings there were of each kind, such as `race`.
    pub findings: BTreeMap<String, u64>,
    /// The calls that were answered with "not supported".
    pub unsupported: BTreeSet<String>,
    /// Why code of theirs could not be run at all, as a cubin cannot. With any, the run is not
    /// clean, whatever the programs say.
    pub unchecked: BTreeSet<String>,
    /// The history that the checker dropped, in words.
    pub forgot: BTreeSet<String>,
}
