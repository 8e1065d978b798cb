//! One element of an access, for lanes that all point into one region.
//!
//! The loops are generic over the element's size, so that each moves a plain integer.

use crate::memory::{self, Bytes};
use crate::model::{Checker, Stamp};
use crate::ptx::alu::Change;
use crate::ptx::isa::lanes_from;
use crate::ptx::isa::{AtomicOp, LaneMask, Row, Type};

/// Calls a function that is generic over a size in bytes.
macro_rules! sized {
    ($size:expr, $this:ident.$method:ident($($argument:expr),*)) => {
        match $size {
            1 => $this.$method::<1>($($argument),*),
            2 => $this.$method::<2>($($argument),*),
            4 => $this.$method::<4>($($argument),*),
            8 => $this.$method::<8>($($argument),*),
            _ => $this.$method::<16>($($argument),*),
        }
    };
}
pub(super) use sized;

/// Some lanes, and their offsets in a region.
pub(super) struct Lanes<'a> {
    pub mask: LaneMask,
    /// Picks the lane that goes first.
    pub start: u32,
    pub addresses: &'a Row,
    /// The address that has offset 0.
    pub base: u64,
}

impl Lanes<'_> {
    /// A guess at whether the lanes are far apart.
    fn is_scattered(&self) -> bool {
        let [first, last] = [self.mask.trailing_zeros(), self.mask.ilog2()];
        self.addresses[first as usize].abs_diff(self.addresses[last as usize]) > 4096
    }

    /// The first lane's offset, if all lanes take part and each is `step` after the one before.
    fn consecutive(&self, step: usize) -> Option<usize> {
        let first = self.addresses[0];
        let gap =
            |(lane, &address): (usize, &u64)| address ^ first.wrapping_add((lane * step) as u64);
        (self.mask == LaneMask::MAX
            && self.addresses.iter().enumerate().map(gap).fold(0, |any, gap| any | gap) == 0)
            .then(|| first.wrapping_sub(self.base) as usize)
    }

    /// Each lane and its offset.
    #[inline(always)]
    pub(super) fn iter(&self) -> impl Iterator<Item = (usize, usize)> {
        lanes_from(self.mask, self.start)
            .map(|lane| (lane, self.addresses[lane].wrapping_sub(self.base) as usize))
    }
}

/// The rows of a value's low and high halves. Below 16 bytes they are the same.
type Halves<'a> = [&'a Row; 2];

#[inline(always)]
fn value<const N: usize>([low, high]: Halves<'_>, lane: usize) -> u128 {
    (u128::from(high[lane]) << 64 | u128::from(low[lane])) & u128::MAX >> (128 - 8 * N)
}

#[derive(Clone, Copy)]
pub(super) enum Action<'a> {
    Load,
    Store(Halves<'a>),
    Update(Update<'a>),
}

#[derive(Clone, Copy)]
pub(super) struct Update<'a> {
    pub op: AtomicOp,
    pub in_global: bool,
    pub operands: Halves<'a>,
    pub expected: Option<Halves<'a>>,
}

impl Update<'_> {
    /// The value to store, unless a compare-and-swap fails.
    #[inline(always)]
    fn apply<const N: usize>(&self, ty: Type, lane: usize, old: u128) -> Option<u128> {
        self.of_lane::<N>(ty, lane).apply(old)
    }

    #[inline(always)]
    fn of_lane<const N: usize>(&self, ty: Type, lane: usize) -> Change {
        let expected = self.expected.map(|expected| value::<N>(expected, lane));
        Change {
            op: self.op,
            ty,
            in_global: self.in_global,
            operand: value::<N>(self.operands, lane),
            expected,
        }
    }

    #[inline]
    fn touched(&self, lane: usize) -> u32 {
        self.of_lane::<4>(Type::B32, lane).touched()
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Outcome {
    pub changed: bool,
    /// The lanes whose atomic on a containing word is meant for bytes past the region's end.
    pub overhanging: LaneMask,
    /// Whether the region tells written bytes from unwritten ones.
    pub is_tracked: bool,
}

pub(super) struct Element<'a> {
    pub ty: Type,
    pub action: Action<'a>,
    pub on_containing_word: bool,
    /// The region's size.
    pub len: usize,
    /// Where results go: one row, or two for 16 bytes.
    pub out: &'a mut [Row],
}

impl Element<'_> {
    pub(super) fn on_parameters(&mut self, lanes: &Lanes<'_>, bytes: &[u8]) -> Outcome {
        sized!(self.ty.size(), self.load_parameters(lanes, bytes));
        Outcome::default()
    }

    pub(super) fn on_stacks(&mut self, lanes: &Lanes<'_>, stacks: &mut [Vec<u8>]) -> Outcome {
        sized!(self.ty.size(), self.access_stacks(lanes, stacks));
        Outcome::default()
    }

    #[inline(always)]
    pub(super) fn unchecked(&mut self, lanes: &Lanes<'_>, bytes: &mut Bytes) -> Outcome {
        let changed = sized!(self.ty.size(), self.access_unchecked(lanes, bytes));
        Outcome { changed, overhanging: self.overhanging(lanes), is_tracked: false }
    }

    /// `stamp` is that of a read by lane 0.
    pub(super) fn checked(
        &mut self,
        lanes: &Lanes<'_>,
        bytes: &mut Bytes,
        checker: &mut Checker<'_>,
        stamp: Stamp,
    ) -> Outcome {
        let size = self.ty.size();
        if lanes.is_scattered() {
            checker.shadow.fetch(lanes.iter().map(|(_, offset)| offset));
        }
        let changed = if self.is_recorded_at_once(lanes, checker, stamp) {
            self.unchecked(lanes, bytes).changed
        } else {
            sized!(size, self.access_checked(lanes, bytes, checker, stamp))
        };
        checker.finish();
        if checker.has_open_transfers(stamp) {
            let stamp = if matches!(self.action, Action::Load) { stamp } else { stamp.writing() };
            lanes.iter().for_each(|(lane, offset)| {
                checker.check_transfers(stamp.in_lane(lane), (offset, size))
            });
        }
        Outcome { changed, overhanging: self.overhanging(lanes), is_tracked: false }
    }

    /// Records a plain load of consecutive elements by a whole warp, if the checker can as one.
    fn is_recorded_at_once(
        &self,
        lanes: &Lanes<'_>,
        checker: &mut Checker<'_>,
        stamp: Stamp,
    ) -> bool {
        let size = self.ty.size();
        matches!(self.action, Action::Load)
            && lanes.consecutive(size).is_some_and(|first| checker.try_sweep(stamp, (first, size)))
    }

    #[inline(always)]
    fn overhanging(&self, lanes: &Lanes<'_>) -> LaneMask {
        if self.len.is_multiple_of(4) || !self.on_containing_word {
            return 0;
        }
        let Action::Update(update) = &self.action else { return 0 };
        let overhangs = |&(lane, offset): &(usize, usize)| {
            offset + 4 > self.len && update.touched(lane) >> (8 * (self.len - offset)) != 0
        };
        lanes.iter().filter(overhangs).map(|(lane, _)| 1 << lane).sum()
    }

    #[inline(always)]
    fn put<const N: usize>(&mut self, lane: usize, value: u128) {
        if N == 16 {
            (self.out[0][lane], self.out[1][lane]) = (value as u64, (value >> 64) as u64);
        } else {
            self.out[0][lane] = value as u64;
        }
    }

    /// Widens signed results, as a load must.
    #[inline]
    fn extend(&mut self) {
        if self.ty.is_signed() {
            self.out[0] = self.out[0].map(|bits| self.ty.extend(bits));
        }
    }

    fn load_parameters<const N: usize>(&mut self, lanes: &Lanes<'_>, bytes: &[u8]) {
        for (lane, offset) in lanes.iter() {
            self.put::<N>(lane, memory::load::<N>(bytes, offset));
        }
        self.extend();
    }

    fn access_stacks<const N: usize>(&mut self, lanes: &Lanes<'_>, stacks: &mut [Vec<u8>]) {
        for (lane, offset) in lanes.iter() {
            let old = memory::load::<N>(&stacks[lane], offset);
            let new = match self.action {
                Action::Load => None,
                Action::Store(values) => Some(value::<N>(values, lane)),
                Action::Update(update) => update.apply::<N>(self.ty, lane, old),
            };
            if let Some(new) = new {
                memory::store::<N>(&mut stacks[lane], offset, new);
            }
            self.put::<N>(lane, old);
        }
        self.extend();
    }

    /// Returns whether memory changed.
    fn access_unchecked<const N: usize>(&mut self, lanes: &Lanes<'_>, bytes: &mut Bytes) -> bool {
        let (ty, mut changed) = (self.ty, false);
        match self.action {
            Action::Load if N <= 8 && lanes.mask == LaneMask::MAX => {
                for (out, address) in self.out[0].iter_mut().zip(lanes.addresses) {
                    *out = bytes.load::<N>(address.wrapping_sub(lanes.base) as usize) as u64;
                }
            }
            Action::Load => {
                lanes.iter().for_each(|(lane, offset)| self.put::<N>(lane, bytes.load::<N>(offset)))
            }
            Action::Store(values) => lanes.iter().for_each(|(lane, offset)| {
                let new = value::<N>(values, lane);
                changed |= bytes.swap::<N>(offset, new) != new;
            }),
            Action::Update(update) => lanes.iter().for_each(|(lane, offset)| {
                let (old, new) = bytes.update::<N>(offset, |old| update.apply::<N>(ty, lane, old));
                changed |= new.is_some_and(|new| new != old);
                self.put::<N>(lane, old);
            }),
        }
        self.extend();
        changed
    }

    /// Each access first acts on memory as it is, and is put right if the model decides otherwise.
    fn access_checked<const N: usize>(
        &mut self,
        lanes: &Lanes<'_>,
        bytes: &mut Bytes,
        checker: &mut Checker<'_>,
        stamp: Stamp,
    ) -> bool {
        let (ty, on_word, mut changed) = (self.ty, N == 4 && self.on_containing_word, false);
        let first = if on_word { stamp.on_containing_word(0) } else { stamp };
        let reader = |lane, offset| first.in_lane(lane).spanning(offset, N);
        match self.action {
            Action::Load => lanes.iter().for_each(|(lane, offset)| {
                let value =
                    checker.load(reader(lane, offset), (offset, N), bytes.load::<N>(offset));
                self.put::<N>(lane, value);
            }),
            Action::Store(values) => lanes.iter().for_each(|(lane, offset)| {
                let new = value::<N>(values, lane);
                let old = bytes.swap::<N>(offset, new);
                changed |= old != new;
                if !checker.store(reader(lane, offset).writing(), (offset, N), old, new) {
                    bytes.swap::<N>(offset, old);
                }
            }),
            Action::Update(update) => {
                let is_add = update.op == AtomicOp::Add && !ty.is_float();
                let is_usual = matches!(N, 4 | 8) && !on_word && update.expected.is_none();
                for (lane, offset) in lanes.iter() {
                    let stamp = reader(lane, offset);
                    if let (true, Bytes::Owned(bytes)) = (is_usual, &mut *bytes)
                        && let old = memory::load::<N>(bytes, offset)
                        && checker.try_update(stamp.updating(), (offset, N), old as u64)
                    {
                        let new = if is_add {
                            old + value::<N>(update.operands, lane)
                        } else {
                            update.apply::<N>(ty, lane, old).unwrap_or(old)
                        };
                        memory::store::<N>(bytes, offset, new);
                        changed |= new != old;
                        self.put::<N>(lane, old);
                        continue;
                    }
                    let stamp = if on_word {
                        stamp.on_containing_word(update.touched(lane))
                    } else {
                        stamp
                    };
                    let change = update.of_lane::<N>(ty, lane);
                    let old =
                        update_lane::<N>(checker, stamp, (bytes, offset), change, &mut changed);
                    self.put::<N>(lane, old);
                }
            }
        }
        self.extend();
        changed
    }
}

/// Makes any read-modify-write of one lane, and returns what it read.
#[inline(never)]
fn update_lane<const N: usize>(
    checker: &mut Checker<'_>,
    stamp: Stamp,
    (bytes, offset): (&mut Bytes, usize),
    change: Change,
    changed: &mut bool,
) -> u128 {
    let apply = |old| change.apply(old);
    let (current, new) = bytes.update::<N>(offset, apply);
    let is_recorded = match new {
        Some(_) => {
            checker.finish();
            checker.try_write(stamp.updating(), (offset, N), current)
        }
        None => checker.follow(stamp, (offset, N)) || checker.try_read(stamp, (offset, N)),
    };
    if is_recorded {
        *changed |= new.is_some_and(|new| new != current);
        return current;
    }
    let old = update_in_full::<N>(checker, stamp, bytes, offset, current, &apply);
    *changed |= bytes.load::<N>(offset) != current;
    old
}

/// Finishes a read-modify-write that was applied to `current`, and returns what it read.
#[inline(never)]
fn update_in_full<const N: usize>(
    checker: &mut Checker<'_>,
    stamp: Stamp,
    bytes: &mut Bytes,
    offset: usize,
    current: u128,
    apply: &dyn Fn(u128) -> Option<u128>,
) -> u128 {
    let source = checker.choose(stamp, (offset, N), current, true);
    let (old, new) = (source.value, apply(source.value));
    if source.depth > 0 {
        bytes.swap::<N>(offset, new.unwrap_or(current));
    }
    match new {
        Some(new) => checker.finish_update(stamp.updating(), (offset, N), source, (current, new)),
        None => checker.finish_read(stamp, (offset, N), source),
    }
    old
}
