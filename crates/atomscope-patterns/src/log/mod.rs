//! A log that kernels write and the host reads.
//!
//! Word 0 counts the entries. Each entry is two words. The first has the thread in bits 0 to 31,
//! the tag in bits 32 to 47 and the kind above those; the second is the value. `atomscope::emit`
//! writes the same format.

#[cfg(not(atomscope_device))]
mod reader;

use atomscope_kernel::prelude::*;

#[cfg(not(atomscope_device))]
pub use reader::{Log, LogEntry};

// The kinds of entry. Zero is a slot that was never written.
const MARKER: u64 = 1;
const UNSIGNED: u64 = 2;
const SIGNED: u64 = 3;
const F32: u64 = 4;
const F64: u64 = 5;

/// A kernel's way to leave markers and values for the host, at the cost of one atomic add each.
///
/// The host passes a buffer of [`Log::words_for`](crate::Log::words_for) zeroes, and reads it with
/// [`Log::read`](crate::Log::read). Entries that do not fit are counted and dropped. The count has
/// 64 bits, so it cannot wrap back into the log: ten billion entries a second would need 58 years.
/// Logging orders no memory, so it hides no race.
///
/// ```standalone_crate
/// use atomscope_kernel::prelude::*;
/// use atomscope_patterns::{DebugLog, Log};
/// # atomscope_kernel::embed_ptx!();
///
/// #[kernel]
/// fn traced(t: Ctx, log: &[Atomic<u64, Global>]) {
///     let log = DebugLog::new(t, log, Device);
///     log.marker(1);
///     log.value(2, 0.5f32);
///     log.value(3, -7);
/// }
///
/// # fn main() -> Result<(), atomscope_kernel::Error> {
/// let exec = Executor::host();
/// let mut words = exec.zeros(Log::words_for(2))?;
/// exec.launch(Grid::new(1, 1), traced(&mut words))?;
/// let log = Log::read(&words.download()?);
/// assert_eq!(log.to_string(), "thread 0: tag 1\nthread 0: tag 2 = 0.5\n1 entry dropped\n");
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct DebugLog<'k, Sp: Space, S: Scope> {
    words: &'k [Atomic<u64, Sp>],
    thread: u32,
    scope: S,
}

impl<'k, Sp: Space, S: Scope> DebugLog<'k, Sp, S> {
    /// This thread's handle on the log in `words`. `scope` must cover all who write to it. With no
    /// words at all, logging is off.
    #[inline(always)]
    pub fn new(t: Ctx<'_>, words: &'k [Atomic<u64, Sp>], scope: S) -> Self {
        Self { words, thread: t.global_id() as u32, scope }
    }

    /// Records that this thread got here. Returns the entry's slot, or `None` if it was dropped.
    #[inline(always)]
    pub fn marker(&self, tag: u16) -> Option<usize> {
        self.append(MARKER, tag, 0)
    }

    /// Records a number. Returns the entry's slot, or `None` if it was dropped.
    #[inline(always)]
    pub fn value(&self, tag: u16, value: impl Into<LogValue>) -> Option<usize> {
        match value.into() {
            LogValue::Unsigned(value) => self.append(UNSIGNED, tag, value),
            LogValue::Signed(value) => self.append(SIGNED, tag, value.cast_unsigned()),
            LogValue::F32(value) => self.append(F32, tag, value.to_bits().into()),
            LogValue::F64(value) => self.append(F64, tag, value.to_bits()),
        }
    }

    #[inline(always)]
    fn append(&self, kind: u64, tag: u16, bits: u64) -> Option<usize> {
        let (count, rest) = self.words.split_first()?;
        let slot = count.fetch_inc(Relaxed, self.scope) as usize;
        let [header, value] = rest.as_chunks().0.get(slot)?;
        value.store(bits, Relaxed, self.scope);
        header.store(
            kind << 48 | u64::from(tag) << 32 | u64::from(self.thread),
            Relaxed,
            self.scope,
        );
        Some(slot)
    }
}

/// A number in a [`DebugLog`]. It converts from every integer of up to 64 bits, `bool` and floats.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum LogValue {
    /// An unsigned integer, or a `bool`.
    Unsigned(u64),
    /// A signed integer.
    Signed(i64),
    /// An `f32`.
    F32(f32),
    /// An `f64`.
    F64(f64),
}

macro_rules! conversions {
    ($($variant:ident as $wide:ty: $($number:ty),*;)*) => {$($(
        impl From<$number> for LogValue {
            #[inline(always)]
            fn from(value: $number) -> Self {
                Self::$variant(value as $wide)
            }
        }
    )*)*};
}

conversions! {
    Unsigned as u64: bool, u8, u16, u32, u64, usize;
    Signed as i64: i8, i16, i32, i64, isize;
    F32 as f32: f32;
    F64 as f64: f64;
}
