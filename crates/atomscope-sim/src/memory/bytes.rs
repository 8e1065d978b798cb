//! The bytes of a region: the simulator's own, or the host's.

use std::ptr::NonNull;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

/// Accesses are little-endian, of `N` bytes.
#[derive(Debug)]
pub(crate) enum Bytes {
    /// Padded to a whole word, for a word atomic on the last bytes.
    Owned(Vec<u8>),
    Host(HostBytes),
}

impl Bytes {
    /// `None` if the host has no room.
    pub(crate) fn zeroed(len: usize) -> Option<Self> {
        let padded = len.checked_next_multiple_of(4)?;
        // `vec!` leaves untouched pages unmapped, but aborts where it fails.
        if padded > 1 << 20 {
            Vec::<u8>::new().try_reserve_exact(padded).ok()?;
        }
        Some(Self::Owned(vec![0; padded]))
    }

    pub(crate) fn filled(len: usize, byte: u8) -> Self {
        Self::Owned(vec![byte; len.next_multiple_of(4)])
    }

    /// # Safety
    ///
    /// As for [`crate::Machine::map_host`], for as long as the result lives.
    pub(crate) unsafe fn host(start: NonNull<u8>, len: usize) -> Self {
        Self::Host(HostBytes { start, len })
    }

    #[inline(always)]
    pub(crate) fn load<const N: usize>(&self, offset: usize) -> u128 {
        match self {
            Self::Owned(bytes) => load::<N>(bytes, offset),
            Self::Host(host) => host.load(offset, N),
        }
    }

    /// Stores `new`, and returns what it replaced.
    #[inline(always)]
    pub(crate) fn swap<const N: usize>(&mut self, offset: usize, new: u128) -> u128 {
        self.update::<N>(offset, |_| Some(new)).0
    }

    /// Stores what `change` makes of the value, if anything, atomically with respect to the host.
    /// Returns the old value and the new.
    #[inline(always)]
    pub(crate) fn update<const N: usize>(
        &mut self,
        offset: usize,
        change: impl Fn(u128) -> Option<u128>,
    ) -> (u128, Option<u128>) {
        loop {
            let old = self.load::<N>(offset);
            let Some(new) = change(old) else { return (old, None) };
            match self {
                Self::Owned(bytes) => store::<N>(bytes, offset, new),
                Self::Host(host) if host.replace(offset, N, old, new) => {}
                Self::Host(_) => continue,
            }
            return (old, Some(new));
        }
    }

    pub(crate) fn read(&self, offset: usize, out: &mut [u8]) {
        match self {
            Self::Owned(bytes) => out.copy_from_slice(&bytes[offset..offset + out.len()]),
            Self::Host(host) => {
                (offset..)
                    .zip(out)
                    .for_each(|(at, byte)| *byte = host.byte(at).map_or(0, |b| b.load(SeqCst)));
            }
        }
    }

    pub(crate) fn write(&mut self, offset: usize, new: &[u8]) {
        match self {
            Self::Owned(bytes) => bytes[offset..offset + new.len()].copy_from_slice(new),
            Self::Host(host) => host.write(offset, new),
        }
    }
}

#[inline(always)]
pub(crate) fn load<const N: usize>(bytes: &[u8], offset: usize) -> u128 {
    let mut value = [0; 16];
    value[..N].copy_from_slice(&bytes[offset..offset + N]);
    u128::from_le_bytes(value)
}

#[inline(always)]
pub(crate) fn store<const N: usize>(bytes: &mut [u8], offset: usize, value: u128) {
    bytes[offset..offset + N].copy_from_slice(&value.to_le_bytes()[..N]);
}

/// Mapped host memory, which host threads may touch at the same time.
#[derive(Debug)]
pub(crate) struct HostBytes {
    start: NonNull<u8>,
    len: usize,
}

/// The host's atomics, of the widths that it surely has.
trait HostAtomic {}
impl HostAtomic for AtomicU8 {}
impl HostAtomic for AtomicU16 {}
impl HostAtomic for AtomicU32 {}
impl HostAtomic for AtomicU64 {}

impl HostBytes {
    /// The atomic at `offset`, if it is aligned and wholly inside.
    fn atomic<A: HostAtomic>(&self, offset: usize) -> Option<&A> {
        let pointer = self.start.as_ptr().wrapping_add(offset).cast::<A>();
        let fits = offset.checked_add(size_of::<A>()).is_some_and(|end| end <= self.len);
        // SAFETY: the bytes are aligned and inside the mapping, whose maker promised that they are
        // valid and that others use only atomics on them. Any bits are a valid atomic integer.
        (fits && pointer.is_aligned()).then(|| unsafe { &*pointer })
    }

    fn byte(&self, offset: usize) -> Option<&AtomicU8> {
        self.atomic(offset)
    }

    fn write(&self, offset: usize, new: &[u8]) {
        let bytes = (offset..).map_while(|at| self.byte(at));
        new.iter().zip(bytes).for_each(|(&value, byte)| byte.store(value, SeqCst));
    }

    #[cold]
    fn load(&self, offset: usize, size: usize) -> u128 {
        let whole = match size {
            2 => self.atomic::<AtomicU16>(offset).map(|a| u16::from_le(a.load(SeqCst)).into()),
            4 => self.atomic::<AtomicU32>(offset).map(|a| u32::from_le(a.load(SeqCst)).into()),
            8 => self.atomic::<AtomicU64>(offset).map(|a| u64::from_le(a.load(SeqCst)).into()),
            _ => None,
        };
        whole.unwrap_or_else(|| {
            let byte = |at| self.byte(offset + at).map_or(0, |byte| byte.load(SeqCst));
            (0..size).map(|at| u128::from(byte(at)) << (8 * at)).sum()
        })
    }

    /// Stores `new` unless the host has changed `old`. Sixteen bytes are not atomic to the host.
    #[cold]
    fn replace(&self, offset: usize, size: usize, old: u128, new: u128) -> bool {
        macro_rules! exchange {
            ($atomic:ty, $int:ty) => {
                self.atomic::<$atomic>(offset).map(|atomic| {
                    let (old, new) = ((old as $int).to_le(), (new as $int).to_le());
                    atomic.compare_exchange(old, new, SeqCst, SeqCst).is_ok()
                })
            };
        }
        let whole = match size {
            1 => exchange!(AtomicU8, u8),
            2 => exchange!(AtomicU16, u16),
            4 => exchange!(AtomicU32, u32),
            8 => exchange!(AtomicU64, u64),
            _ => None,
        };
        whole.unwrap_or_else(|| {
            self.write(offset, &new.to_le_bytes()[..size]);
            true
        })
    }
}
