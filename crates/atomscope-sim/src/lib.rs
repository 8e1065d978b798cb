//! A PTX parser, interpreter and checker: it runs a kernel with no GPU, and reports its races,
//! wrong scopes and wrong orders under the PTX memory model.
//!
//! This crate owns all of the simulator. It depends on no other atomscope crate, and is written
//! from the PTX ISA, so that comparing it with the host back end compares two things.
//!
//! [`amd`] runs AMD's machine code instead, for its values and its progress.
//!
//! Decode a [`Module`] once, then load it on a [`Machine`]:
//!
//! ```
//! use atomscope_sim::{Config, FindingKind, Launch, Machine, Module};
//!
//! let module = Module::parse(
//!     b".version 8.0
//!       .target sm_80
//!       .address_size 64
//!       .entry count(.param .u64 total) {
//!           .reg .b64 %p;
//!           ld.param.u64 %p, [total];
//!           red.relaxed.cta.add.u32 [%p], 1;
//!       }",
//! )?;
//! let mut machine = Machine::new(Config::default())?;
//! let (loaded, stream) = (machine.load(0, &module)?, machine.create_stream(0)?);
//! let total = machine.alloc(0, 4)?;
//! let two_blocks = Launch::new([2, 1, 1], [32, 1, 1]);
//! machine.launch(stream, loaded, "count", &two_blocks, &total.to_le_bytes())?;
//! machine.synchronize(stream)?;
//!
//! let findings = machine.take_findings();
//! assert_eq!(findings[0].kind, FindingKind::Race);
//! assert_eq!(findings[0].remedy, "use Device scope for both");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// Imports run down this list. `engine` schedules queued work, and `explore` searches its executions.
// `ptx` reads and executes it, `report` explains what `model` finds in its accesses to `memory`,
// and `api` has the plain public types. `amd` uses only `api`.
pub mod amd;

mod machine;

mod explore;

mod engine;

mod ptx;

mod report;

mod memory;

mod model;

mod api;

pub use api::*;
pub use machine::Machine;
pub use ptx::{Entry, LoadError, Module, Parameter};
pub use report::Reads;
