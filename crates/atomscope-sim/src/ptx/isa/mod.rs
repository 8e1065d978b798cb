//! The words that all of PTX shares: types, spaces, orders, scopes and registers.

mod registers;
mod types;

pub(crate) use registers::{
    LaneMask, Reg, Registers, Row, Src, WARP_SIZE, lanes, lanes_from, mask_where,
};
pub(crate) use types::{AtomicOp, Order, Scope, ShuffleMode, Space, Type};
