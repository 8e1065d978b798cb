//! The commonest access: one element for each lane of a whole warp, which the checker does not record.
//!
//! One loop finds, checks and makes each lane's access. It stops at the first lane that is at all
//! unusual, and leaves the rest to the general path.

use super::access::Reach;
use super::address::TargetKind;
use super::request::Request;
use super::slice::Slice;
use crate::memory::{Bytes, Written, load, store};
use crate::ptx::alu::read_modify_write;
use crate::ptx::isa::{AtomicOp, LaneMask, Registers, Row, Space, WARP_SIZE, lanes};
use crate::ptx::program::Address;
use crate::ptx::windows;

/// Where each lane's element lies in an array.
#[derive(Clone, Copy)]
struct Places<'a> {
    address: Address,
    /// The address of the array, in the instruction's space.
    start: u64,
    /// The array's marks, if some of it may be unwritten.
    marks: Option<&'a [u8]>,
}

impl Places<'_> {
    /// The index of a lane's element. It is past any array's end unless that is aligned and written.
    #[inline(always)]
    fn index<const N: usize>(&self, base: u64) -> usize {
        let index = self.address.resolve(base).wrapping_sub(self.start).rotate_right(N.ilog2());
        let index = usize::try_from(index).unwrap_or(usize::MAX);
        match self.marks {
            Some(marks) if !Written::holds::<N>(marks, index) => usize::MAX,
            _ => index,
        }
    }
}

impl Slice<'_> {
    /// Makes the accesses of as many lanes as it can, and returns those, if any.
    #[inline(always)]
    pub(super) fn access_quickly(&mut self, request: &Request<'_>) -> Option<(LaneMask, Reach)> {
        let (access, ty, writes) = (request.access, request.access.ty, request.writes());
        let is_usual = access.elements == 1 && !request.is_early && request.expected.is_empty();
        let is_fixed = matches!(access.space, Space::Param | Space::Const);
        if !is_usual
            || self.world.config.races && !is_fixed
            || !self.frame().taints.is_empty()
            || self.world.reporter.reads.is_some()
        {
            return None;
        }
        let (address, shift) = (access.address, windows::start(access.space));
        let frame = &self.warp.frames[self.group.frame];
        let constants = self.kernel.linked.constants(frame.function);
        let first = address.resolve(address.base.among(&frame.rows, constants)[0]);
        let target = self.target(first.wrapping_add(shift), access.space)?;
        let world = &mut *self.world;
        let is_public = matches!(target.kind, TargetKind::Global | TargetKind::Shared(_));
        if if is_public { is_fixed } else { writes } {
            return None;
        }
        let region = match target.kind {
            TargetKind::Local => return None,
            TargetKind::Parameters => None,
            TargetKind::Shared(rank) => Some(&mut self.blocks[rank].shared),
            _ => Some(world.memory.numbered(target.region, false)),
        };
        let start = (target.base + target.first as u64).wrapping_sub(shift);
        let mut places = Places { address, start, marks: None };
        let mut bytes = None;
        if let Some(region) = region {
            let Bytes::Owned(owned) = &mut region.bytes else { return None };
            places.marks = region.written.as_ref().map(|written| written.marks_from(target.first));
            bytes = Some(&mut owned[target.first..target.len]);
        }

        let mut registers =
            Registers { rows: &mut self.warp.frames[self.group.frame].rows, constants };
        let mut changed = false;
        let done = if writes {
            if !matches!(ty.size(), 4 | 8) {
                return None;
            }
            let mut updates = Updates {
                places: &places,
                bases: registers.row(address.base),
                operands: registers.row(request.values[0]),
                first: world.rng.u32(..),
                is_wide: ty.size() == 8,
                changed: false,
            };
            let (bytes, old) = (bytes?, &mut world.scratch[0]);
            let done = match request.atomic {
                None | Some(AtomicOp::Exch) => updates.run(bytes, old, |_, new| new),
                Some(AtomicOp::Add) if !ty.is_float() => match (request.dst, ty.size()) {
                    ([], 4) => updates.add::<4>(bytes),
                    ([], _) => updates.add::<8>(bytes),
                    _ => updates.run(bytes, old, u64::wrapping_add),
                },
                Some(op) => updates.run(bytes, old, |old, operand| {
                    let in_global = target.kind == TargetKind::Global;
                    read_modify_write(op, ty, in_global, old, ty.truncate(operand))
                }),
            };
            changed = updates.changed;
            if let &[dst] = request.dst {
                registers.write(dst, done, old);
            }
            done
        } else {
            let bytes = bytes.map_or(&self.grid.parameters[..], |bytes| bytes);
            let (out, bases) = registers.apart(*request.dst.first()?, address.base)?;
            match ty.size() {
                // A parameter is the same for all.
                8 if address.base.reg().is_none() => load_one::<8>(&places, bases[0], bytes, out)?,
                4 if address.base.reg().is_none() => load_one::<4>(&places, bases[0], bytes, out)?,
                4 => load_all::<4>(&places, bases, bytes, out),
                8 => load_all::<8>(&places, bases, bytes, out),
                1 => load_all::<1>(&places, bases, bytes, out),
                2 => load_all::<2>(&places, bases, bytes, out),
                _ => return None,
            }
        };
        if let (true, &[dst]) = (ty.is_signed(), request.dst) {
            registers.map(dst, done, [dst.into()], |[bits]| ty.extend(bits));
        }
        if request.atomic.is_some() && target.kind != TargetKind::Global {
            world.counters.shared_atomics += u64::from(done.count_ones());
        }
        Some((done, Reach { is_public, changed }))
    }
}

#[inline(never)]
fn load_one<const N: usize>(
    places: &Places<'_>,
    base: u64,
    bytes: &[u8],
    out: &mut Row,
) -> Option<LaneMask> {
    out.fill(load::<N>(bytes.as_chunks::<N>().0.get(places.index::<N>(base))?, 0) as u64);
    Some(LaneMask::MAX)
}

/// Returns the lanes that it has loaded.
#[inline(never)]
fn load_all<const N: usize>(
    places: &Places<'_>,
    bases: &Row,
    bytes: &[u8],
    out: &mut Row,
) -> LaneMask {
    let elements = bytes.as_chunks::<N>().0;
    for lane in 0..WARP_SIZE {
        let Some(element) = elements.get(places.index::<N>(bases[lane])) else {
            return (1 << lane) - 1;
        };
        out[lane] = load::<N>(element, 0) as u64;
    }
    LaneMask::MAX
}

/// A store or a read-modify-write by each lane.
struct Updates<'a> {
    places: &'a Places<'a>,
    bases: &'a Row,
    operands: &'a Row,
    /// Picks the lane that goes first.
    first: u32,
    /// Whether an element has 8 bytes, and not 4.
    is_wide: bool,
    changed: bool,
}

impl Updates<'_> {
    /// Leaves what each lane replaced in `old`, and returns the lanes that it has done.
    #[inline(always)]
    fn run(
        &mut self,
        bytes: &mut [u8],
        old: &mut Row,
        change: impl Fn(u64, u64) -> u64,
    ) -> LaneMask {
        if self.is_wide {
            self.on::<8>(bytes, old, change)
        } else {
            self.on::<4>(bytes, old, change)
        }
    }

    /// Adds integers, with no result. The order of the lanes then makes no difference.
    #[inline(never)]
    fn add<const N: usize>(&mut self, bytes: &mut [u8]) -> LaneMask {
        let (places, operands, elements) =
            (*self.places, self.operands, bytes.as_chunks_mut::<N>().0);
        let mut done = LaneMask::MAX;
        for (lane, &base) in self.bases.iter().enumerate() {
            let Some(element) = elements.get_mut(places.index::<N>(base)) else {
                done = (1 << lane) - 1;
                break;
            };
            let sum = load::<N>(element, 0) + u128::from(operands[lane]);
            store::<N>(element, 0, sum);
        }
        self.changed = lanes(done).any(|lane| operands[lane] << (64 - 8 * N) != 0);
        done
    }

    #[inline(never)]
    fn on<const N: usize>(
        &mut self,
        bytes: &mut [u8],
        old: &mut Row,
        change: impl Fn(u64, u64) -> u64,
    ) -> LaneMask {
        let (places, bases, operands) = (*self.places, self.bases, self.operands);
        let (elements, first) = (bytes.as_chunks_mut::<N>().0, self.first as usize % WARP_SIZE);
        let (mut differences, mut done) = (0, LaneMask::MAX);
        for nth in 0..WARP_SIZE {
            let lane = (first + nth) % WARP_SIZE;
            let Some(element) = elements.get_mut(places.index::<N>(bases[lane])) else {
                done = LaneMask::rotate_left((1 << nth) - 1, self.first);
                break;
            };
            let value = load::<N>(element, 0) as u64;
            let new = change(value, operands[lane]);
            store::<N>(element, 0, new.into());
            (old[lane], differences) = (value, differences | value ^ new);
        }
        self.changed = differences << (64 - 8 * N) != 0;
        done
    }
}
