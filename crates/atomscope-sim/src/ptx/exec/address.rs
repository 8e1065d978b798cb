//! Converts addresses between state spaces, and finds what one points into.

use super::slice::Slice;
use crate::memory::{Purpose, Region};
use crate::ptx::isa::{LaneMask, Row, Space, WARP_SIZE, mask_where};
use crate::ptx::program::{Address, Op};
use crate::ptx::windows;
use crate::report::Complaint;

/// The memory that an address points into.
#[derive(Clone, Copy, Debug)]
pub(super) struct Target {
    pub kind: TargetKind,
    /// The generic address of its first byte.
    pub base: u64,
    /// The offsets that may be accessed from this address. They start at 0 but in shared memory.
    pub first: usize,
    pub len: usize,
    /// In global and constant memory, the region's number.
    pub region: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TargetKind {
    Global,
    Constant,
    /// The shared memory of the block with this rank.
    Shared(usize),
    Local,
    Parameters,
}

impl Target {
    pub(super) fn holds(&self, address: u64) -> bool {
        (self.first as u64..self.len as u64).contains(&address.wrapping_sub(self.base))
    }
}

impl Slice<'_> {
    /// Each lane's address, plus `shift`.
    #[inline(always)]
    pub(super) fn addresses(&mut self, address: Address, shift: u64) -> Row {
        let registers = self.registers();
        let bases = registers.row(address.base);
        let mut addresses = [0; WARP_SIZE];
        for (resolved, &base) in addresses.iter_mut().zip(bases) {
            *resolved = address.resolve(base).wrapping_add(shift);
        }
        addresses
    }

    pub(super) fn convert_address(&mut self, op: &Op, active: LaneMask) {
        let own = self.warp.rank;
        let rank_of = |address| windows::rank_of(address).unwrap_or(own);
        let (dst, row) = match *op {
            Op::MapAddress { dst, address, rank, .. } => {
                let (addresses, ranks) = (self.addresses(address, 0), *self.registers().row(rank));
                let map = |lane: usize| {
                    windows::in_rank(addresses[lane], Some(ranks[lane] as u32 as usize))
                };
                (dst, std::array::from_fn::<_, WARP_SIZE, _>(map))
            }
            Op::BlockRank { dst, address, .. } => {
                (dst, self.addresses(address, 0).map(|a| rank_of(a) as u64))
            }
            Op::IsSpace { space, dst, address } => {
                let addresses = self.addresses(address, 0);
                let inside =
                    mask_where(active, |lane| match (space, windows::space_of(addresses[lane])) {
                        (Space::Shared, Space::Shared) => rank_of(addresses[lane]) == own,
                        // The ISA puts the window of a kernel's parameters inside the global one.
                        (Space::SharedCluster, Space::Shared) | (Space::Global, Space::Param) => {
                            true
                        }
                        (asked, actual) => asked == actual,
                    });
                return self.registers().write_predicate(dst, active, inside);
            }
            _ => return,
        };
        self.registers().write(dst, active, &row);
    }

    /// The memory in or after which a generic address lies, if an access in `space` can reach it.
    #[inline(always)]
    pub(super) fn target(&self, address: u64, space: Space) -> Option<Target> {
        let (kind, base, len) = match (windows::space_of(address), space) {
            (Space::Global, Space::Generic | Space::Global)
            | (Space::Const, Space::Generic | Space::Global | Space::Const) => {
                let (number, region) = self.world.memory.find(address)?;
                let is_constant = matches!(region.purpose, Purpose::Constant(_));
                return (!self.is_barred(region)).then_some(Target {
                    kind: if is_constant { TargetKind::Constant } else { TargetKind::Global },
                    base: region.base,
                    first: 0,
                    len: region.len,
                    region: number,
                });
            }
            (Space::Shared, Space::Generic | Space::Shared | Space::SharedCluster) => {
                let named = windows::rank_of(address);
                let rank = named.unwrap_or(self.warp.rank);
                let block = self.blocks.get(rank).filter(|block| block.live_warps > 0)?;
                if space == Space::Shared && rank != self.warp.rank {
                    return None;
                }
                let base = windows::in_rank(block.shared.base, named);
                let (_, bytes) = self.grid.shared_array(address.saturating_sub(base) as usize);
                return Some(Target {
                    kind: TargetKind::Shared(rank),
                    base,
                    first: bytes.start,
                    len: bytes.end,
                    region: 0,
                });
            }
            (Space::Local, Space::Generic | Space::Local) => {
                (TargetKind::Local, windows::LOCAL + windows::FIRST_OFFSET, self.frame().local.end)
            }
            (Space::Param, Space::Generic | Space::Global | Space::Param) => {
                (TargetKind::Parameters, windows::PARAMETERS, self.grid.parameters.len())
            }
            _ => return None,
        };
        Some(Target { kind, base, first: 0, len, region: 0 })
    }

    #[inline]
    fn is_barred(&self, region: &Region) -> bool {
        region
            .device
            .is_some_and(|peer| self.world.barred_peers[self.grid.device as usize] >> peer & 1 != 0)
    }

    /// Says why `size` bytes at a generic address cannot be reached in `space`.
    #[cold]
    pub(super) fn out_of_bounds(&self, address: u64, size: usize, space: Space) -> Complaint {
        let shown = address.wrapping_sub(windows::start(space));
        let subject = format!(
            "an access of {size} {} at {shown:#x}",
            if size == 1 { "byte" } else { "bytes" }
        );
        let target = self.target(address, space);
        let extent = match target.map(|target| (target.kind, target)) {
            Some((TargetKind::Shared(_), t)) => {
                let name = self.grid.shared_array_name(self.grid.shared_array(t.first).0);
                Some((name, t.base + t.first as u64, t.len - t.first))
            }
            Some((TargetKind::Local, t)) => Some(("the thread's stack".into(), t.base, t.len)),
            Some((TargetKind::Parameters, t)) => {
                Some(("the kernel's parameters".into(), t.base, t.len))
            }
            None if self.target(address, Space::Generic).is_some_and(|t| t.holds(address)) => {
                return Complaint::new(
                    format!("{subject} is outside the state space that the instruction names"),
                    "the address is valid only in another space",
                    "convert it with `cvta`, or name the right space",
                );
            }
            _ if let Ok((region, _)) = self.world.memory.range(address, 1)
                && self.is_barred(region) =>
            {
                return Complaint::new(
                    format!("{subject} is in {region}, which is on another device"),
                    "this device has no peer access to that one",
                    "enable peer access, or copy the data to this device",
                );
            }
            _ if windows::space_of(address) == Space::Shared => {
                return self.no_such_block(subject, address);
            }
            _ => (self.world.memory.closest(address))
                .filter(|region| region.base.abs_diff(address) < 2 * region.len as u64 + (1 << 19))
                .map(|region| (region.to_string(), region.base, region.len)),
        };
        let Some((name, base, len)) = extent else {
            let cause = if address < 1 << 16 {
                "the pointer is null"
            } else {
                "the pointer is wild, or its memory was freed"
            };
            return Complaint::new(
                format!("{subject} is in no allocation"),
                cause,
                "check the pointer and the kernel's arguments",
            );
        };
        let remedy = match target {
            Some(t @ Target { kind: TargetKind::Shared(_), .. })
                if address.saturating_sub(t.base) >= self.kernel.linked.dynamic_shared_offset =>
            {
                "check the index, and the launch's dynamic shared memory"
            }
            _ => "check the index against the length",
        };
        let offset = address.wrapping_sub(base) as i64;
        Complaint::new(
            format!("{subject} is at offset {offset} of {name}, which has {len} bytes"),
            "",
            remedy,
        )
    }

    fn no_such_block(&self, subject: String, address: u64) -> Complaint {
        match windows::rank_of(address)
            .filter(|&rank| self.blocks.get(rank).is_some_and(|b| b.live_warps == 0))
        {
            Some(rank) => Complaint::new(
                format!(
                    "{subject} is in the shared memory of block {rank} of the cluster, which has \
                     exited"
                ),
                "a block's shared memory ends with it",
                "wait at the cluster's barrier before any block exits",
            ),
            None => Complaint::new(
                format!("{subject} is in the shared memory of no block that it can reach"),
                "",
                "check the index, or the rank and the size of the cluster",
            ),
        }
    }
}
