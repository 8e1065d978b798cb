//! The environment variables that change how kernels run.

use std::env;
use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

use crate::{Error, Place, Target};

/// `ATOMSCOPE_ON`: where `Executor::auto` runs.
pub(crate) fn place() -> Result<Option<Place>, Error> {
    parse("ATOMSCOPE_ON")
}

/// `ATOMSCOPE_SEED`: the simulator's seed, to replay a failure.
pub(crate) fn seed() -> Result<Option<u64>, Error> {
    parse("ATOMSCOPE_SEED")
}

/// `ATOMSCOPE_TARGET`: what the simulator is, unless the program says.
pub(crate) fn target() -> Result<Option<Target>, Error> {
    parse("ATOMSCOPE_TARGET")
}

/// `ATOMSCOPE_DEBUG`: whether each launch is waited for, timed and printed.
pub(crate) fn debug() -> bool {
    env::var_os("ATOMSCOPE_DEBUG").is_some_and(|value| !value.is_empty() && value != "0")
}

/// `ATOMSCOPE_SPIN_SECONDS`: how long a host launch may only spin while threads wait at a barrier.
pub(crate) fn spin_limit() -> Result<Duration, Error> {
    Ok(Duration::from_secs(parse("ATOMSCOPE_SPIN_SECONDS")?.unwrap_or(10)))
}

fn parse<T: FromStr<Err: Display>>(name: &str) -> Result<Option<T>, Error> {
    let Some(value) = env::var_os(name).filter(|value| !value.is_empty()) else { return Ok(None) };
    let value = value.to_string_lossy();
    let parsed = value.parse().map(Some);
    parsed.map_err(|cause| Error::invalid(format!("{name}={value} cannot be used: {cause}")))
}
