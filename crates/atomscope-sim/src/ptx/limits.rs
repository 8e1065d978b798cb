//! The bounds on a module, which keep the time and memory that loading takes in proportion.

pub(crate) const FILE_BYTES: usize = 64 << 20;
/// Of `{ }` blocks, of initialisers and of expressions.
pub(crate) const NESTING: u32 = 128;
/// Of statements, and of the instructions that they are decoded into, in a module.
pub(crate) const INSTRUCTIONS: usize = 1 << 22;
/// Of one instruction.
pub(crate) const OPERANDS: usize = 4096;
/// Declared in one function.
pub(crate) const FUNCTION_REGISTERS: usize = 1 << 20;
/// Declared in a module.
pub(crate) const MODULE_REGISTERS: usize = 1 << 24;
/// Holding values at one time, and also distinct constants, in one function.
pub(crate) const LIVE_REGISTERS: usize = 1 << 16;
pub(crate) const VARIABLE_BYTES: u64 = 1 << 32;
pub(crate) const ALIGNMENT: u64 = 1 << 16;
/// Of all initialisers in a module.
pub(crate) const INITIAL_BYTES: usize = 256 << 20;
/// Of one function's parameters, as on a GPU.
pub(crate) const PARAMETER_BYTES: u64 = 32_764;
/// Of one function's local variables, as on a GPU.
pub(crate) const LOCAL_BYTES: u64 = 512 << 10;
