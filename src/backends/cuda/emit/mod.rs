//! The same PTX as text, at run time, for programs that generate kernels.
//!
//! ```
//! use atomscope::emit::{Lowering, Op, Operation, Order, Registers, Request, Scope, Space, Type};
//!
//! let request = Request::new(Operation::FetchOp(Op::Add), Type::F32, Order::SeqCst, Scope::Device)
//!     .space(Space::Global)
//!     .arch(80);
//! let registers = Registers { address: "%rd1", value: "%f1", result: "%f2", ..Default::default() };
//!
//! let snippet = request.emit(&registers)?;
//! assert_eq!(snippet.text(), "fence.sc.gpu;\natom.acquire.gpu.global.add.f32 %f2, [%rd1], %f1;\n");
//! assert_eq!(snippet.ptx_version(), (7, 0));
//! assert_eq!(request.lowering()?, Lowering::Instruction);
//! # Ok::<(), atomscope::emit::Error>(())
//! ```
//!
//! A snippet is self-contained. Its own registers and labels are declared inside its braces, so it
//! can repeat in one kernel. It writes no register of yours but the result, which may also be an
//! input, and it may overwrite the carry flag. An integer divisor of zero traps.
//!
//! [`Request::inline`] gives the same as a statement of Rust, CUDA C++ or CubeCL.

mod arithmetic;
mod error;
mod inline;
mod log;
mod memory;
mod names;
mod registers;
mod request;
mod text;

pub use crate::enums::{Op, Order, Scope, Space, Type};
pub use error::Error;
pub use inline::Syntax;
pub use log::DebugLog;
pub use names::Operation;
pub use registers::Registers;
pub use request::{Lowering, Request};
pub use text::Snippet;
