//! Running totals, and keeping some items in their order, inside a kernel.

mod collective;
mod items;
mod running;
mod select;
mod tiles;

pub use collective::{Prefix, block_scan, block_select, warp_scan, warp_select};
pub use items::Input;
pub(crate) use running::scan;
pub use running::{exclusive_scan, inclusive_scan};
pub use select::select;
pub use tiles::scan_words;
#[cfg(not(atomscope_device))]
pub(crate) use tiles::tile_count;
