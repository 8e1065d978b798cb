//! Memory that a kernel may write: what counts as such, and [`Slot`] for plain stores.

use core::cell::UnsafeCell;
use core::fmt;
use core::marker::PhantomData;

use atomscope::order::Relaxed;
use atomscope::scope::Thread;
use atomscope::space::{Generic, Global, Shared, Space};
use atomscope::{Atomic, Locked, Value};
use bytemuck::Pod;

/// A type through which all the threads of a launch may write to memory in the space `S`.
///
/// [`Atomic`], [`Slot`], [`Locked`] and arrays of them are. The host passes a `&mut Buffer<Self::Value>` for
/// a `&[Self]`, and `#[shared]` parameters are made of these.
/// Derive it for a struct of them: see [the macro](macro@crate::Writable).
///
/// # Safety
///
/// `Self` has the size of `Value`, is valid with any bytes, and never leaves a byte
/// uninitialised. Its safe methods reach its bytes only through atomics or slots that are right
/// for an address in `S`, or under a lock that excludes every thread that can reach them.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot write to `{S}` memory through `{Self}`",
    note = "use `Atomic<T, {S}>` or `Slot<T, {S}>`; for a `&[T]` that is only read, pass `&buffer`",
    note = "for a struct of those, `#[derive(Writable)]`"
)]
pub unsafe trait Writable<S: Space>: 'static {
    /// What the same bytes are to the host.
    type Value;

    /// Whether it may count on read-modify-writes to exclude other threads, as a lock does.
    #[doc(hidden)]
    fn needs_native_atomics() -> bool
    where
        Self: Sized,
    {
        true
    }
}

macro_rules! writable {
    ($($own:ty => $memory:ty),*) => {$(
        // SAFETY: an atomic takes any bytes, and `$own` is right for an address in `$memory`.
        unsafe impl<T: Value + 'static> Writable<$memory> for Atomic<T, $own> {
            type Value = T;

            fn needs_native_atomics() -> bool {
                false
            }
        }

        // SAFETY: so is a slot, which is made of atomics.
        unsafe impl<T: Pod> Writable<$memory> for Slot<T, $own> {
            type Value = T;

            fn needs_native_atomics() -> bool {
                false
            }
        }

        // SAFETY: so is a locked value. Its padding is never written, and so stays initialised.
        unsafe impl<T: Pod> Writable<$memory> for Locked<T, $own> {
            type Value = Locked<T>;
        }
    )*};
}

writable!(Global => Global, Shared => Shared, Generic => Global, Generic => Shared);

// SAFETY: an array adds nothing to its elements.
unsafe impl<S: Space, W: Writable<S>, const N: usize> Writable<S> for [W; N] {
    type Value = [W::Value; N];

    fn needs_native_atomics() -> bool {
        W::needs_native_atomics()
    }
}

/// A place that a thread reads and writes with plain loads and stores, like a `Cell`.
///
/// Use it for a thread's own elements, or for one that it has claimed with an atomic. If two
/// threads use one slot with nothing to order them, the value may be stale or a mix of both. That
/// is never undefined behaviour, and the simulator reports it as a race.
///
/// ```standalone_crate
/// use atomscope_kernel::prelude::*;
/// # atomscope_kernel::embed_ptx!();
///
/// #[kernel]
/// fn keep_odd(t: Ctx, input: &[u32], count: &Atomic<u32, Global>, kept: &[Slot<u32>]) {
///     for value in t.stride(input.len()).map(|i| input[i]).filter(|value| value % 2 == 1) {
///         kept[count.fetch_add(1, Relaxed, Device) as usize].set(value);
///     }
/// }
///
/// # fn main() -> Result<(), atomscope_kernel::Error> {
/// let exec = Executor::host();
/// let (input, mut count, mut kept) = (exec.upload(&[2, 7, 4])?, exec.zeros(1)?, exec.zeros(3)?);
/// exec.launch(Grid::for_items(3), keep_odd(&input, &mut count, &mut kept))?;
/// assert_eq!(kept.download()?, [7, 0, 0]);
/// # Ok(()) }
/// ```
#[repr(transparent)]
pub struct Slot<T, S: Space = Global> {
    value: UnsafeCell<T>,
    space: PhantomData<S>,
}

/// Calls `$method` with the widest integer that `T`'s alignment allows.
macro_rules! by_words {
    ($slot:ident.$method:ident($($arg:expr)?)) => {
        match align_of::<T>() {
            1 => $slot.$method::<u8>($($arg)?),
            2 => $slot.$method::<u16>($($arg)?),
            4 => $slot.$method::<u32>($($arg)?),
            // One vector access. On the host, 16 atomic bytes may need a lock.
            #[cfg(atomscope_device)]
            16.. => $slot.$method::<u128>($($arg)?),
            _ => $slot.$method::<u64>($($arg)?),
        }
    };
}

impl<T: Pod, S: Space> Slot<T, S> {
    /// Reads the value.
    #[inline(always)]
    pub fn get(&self) -> T {
        by_words!(self.read())
    }

    /// Writes the value.
    #[inline(always)]
    pub fn set(&self, value: T) {
        by_words!(self.write(value));
    }

    /// Reads the value and writes `change(value)`, as two steps.
    #[inline(always)]
    pub fn update(&self, change: impl FnOnce(T) -> T) {
        self.set(change(self.get()));
    }

    #[inline(always)]
    fn read<W: Value + Pod>(&self) -> T {
        let mut value = T::zeroed();
        let words = (&raw mut value).cast::<W>();
        for index in 0..size_of::<T>() / size_of::<W>() {
            // SAFETY: `T` is `Pod`, aligned for `W`, and a whole number of them.
            unsafe { words.add(index).write(self.word(index).load(Relaxed, Thread)) };
        }
        value
    }

    #[inline(always)]
    fn write<W: Value + Pod>(&self, value: T) {
        let words = (&raw const value).cast::<W>();
        for index in 0..size_of::<T>() / size_of::<W>() {
            // SAFETY: as in `read`.
            unsafe { self.word(index).store(words.add(index).read(), Relaxed, Thread) };
        }
    }

    /// # Safety
    ///
    /// `W` is the word that `by_words!` picks, and `index` is within the value.
    #[inline(always)]
    unsafe fn word<W: Value>(&self, index: usize) -> &Atomic<W, S> {
        // SAFETY: the word is aligned and in `S`, and every access to it has this width.
        unsafe { Atomic::from_ptr(self.value.get().cast::<W>().add(index)) }
    }
}

impl<T: Pod + fmt::Debug, S: Space> fmt::Debug for Slot<T, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}
