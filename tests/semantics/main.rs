//! The host back end against plain arithmetic. Parity then holds the device against the host.

#[macro_use]
mod forms;

mod bits;
mod floats;
mod integers;
mod layout;
mod locked;
mod moves;
mod pointers;
mod threads;

use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}
