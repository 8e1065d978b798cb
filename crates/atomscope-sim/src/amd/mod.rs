//! An interpreter of gfx942 machine code, for values and progress.
//!
//! It runs a [`CodeObject`] as the hardware would: the 64 lanes of a wave in lockstep, and the
//! waves interleaved from a seed. It reports overruns, traps, deadlocks, and barriers and warp
//! operations that only some lanes reach. Every read sees the latest write, so it finds no races
//! and no wrong scopes: run the PTX of the same source for those.
//!
//! ```no_run
//! use atomscope_sim::amd::{CodeObject, Machine};
//! use atomscope_sim::{Config, Launch};
//!
//! let code = CodeObject::parse(&std::fs::read("count.hsaco")?)?;
//! let mut machine = Machine::new(Config::default())?;
//! let (module, total) = (machine.load(0, &code)?, machine.alloc(0, 4)?);
//! let two_blocks = Launch::new([2, 1, 1], [64, 1, 1]);
//! machine.launch(module, "count", &two_blocks, &[&total.to_le_bytes()])?;
//! machine.synchronize()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// Imports run down this list.
mod machine;

mod scheduler;

mod stall;

mod exec;

mod dispatch;

mod memory;

mod code;

mod decode;

mod program;

mod isa;

mod alu;

mod object;

pub use code::CodeObject;
pub use machine::{Machine, ModuleId};
pub use object::{Kernel, LoadError};
