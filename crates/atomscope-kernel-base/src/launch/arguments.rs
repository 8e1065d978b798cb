//! Which host values may be passed for which kernel parameters, and their bytes.

use std::any::Any;
use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::ptr;

use atomscope::space::Shared;

use crate::param::block::FixedBlock;
use crate::param::wire::{Reader, Wire};
use crate::thread::shared;
use crate::{DeviceInfo, Error, Param, Plain, Writable};

/// A host value that may be passed for a kernel parameter of type `P`, lending its memory for `'a`.
///
/// | The kernel takes | The host passes |
/// |---|---|
/// | a number, `bool`, array or plain struct | the value |
/// | `&[T]`, `&T` | `&Buffer<T>`, [`View`](crate::View), `&CudaSlice<T>`, `&CudaView<T>` |
/// | `&[W]`, `&W`, where `W` is [`Writable`](trait@Writable) | `&mut Buffer<T>`, [`ViewMut`](crate::ViewMut), [`Cells`](crate::Cells), `&mut CudaSlice<T>`, `&mut CudaViewMut<T>` |
/// | [`Peers`](crate::Peers) | a slice of [`Cells`](crate::Cells) |
/// | a struct `Name` that borrows | `NameArgs`, with one of these in each field |
/// | `*const T`, `*mut T` | `&Buffer<T>`, `&mut Buffer<T>`, or a pointer |
///
/// For `&T` and `&W`, the buffer has one element. `Atomic<bool, Global>` takes a `Buffer<u8>`.
///
/// # Safety
///
/// Only this crate and `#[derive(Param)]` implement it. Its items are hidden, and may change.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for a kernel parameter of type `{P}`",
    note = "pass `&buffer` for `&[T]`, `&mut buffer` for `&[Atomic<T, Global>]` or `&[Slot<T>]`, \
            and the value itself for a number or a plain struct"
)]
pub unsafe trait Arg<'a, P: Param> {
    #[doc(hidden)]
    fn bind(self, arguments: &mut Arguments<'a>) -> Sent<P>;
}

/// The form in which a `P` goes to the kernel.
pub type Sent<P> = (<P as Param>::Head, <P as Param>::Tail);

// SAFETY: a plain value lends nothing.
#[diagnostic::do_not_recommend]
unsafe impl<P: Plain> Arg<'_, P> for P {
    fn bind(self, _: &mut Arguments<'_>) -> Sent<P> {
        (self.head(), ())
    }
}

/// Lends `$source` as a slice of `$element`, and as a single one.
macro_rules! lends {
    (<$($generic:ident: $bound:path),*> $source:ty as $element:ty, |$it:ident, $to:ident| $lend:expr) => {
        // SAFETY: the memory holds values of the element's type and is borrowed for `'a`. If the
        // element can be written, the borrow is exclusive, or shared only as the same type.
        unsafe impl<'a, $($generic: $bound),*> Arg<'a, &'static [$element]> for $source {
            fn bind(self, $to: &mut Arguments<'a>) -> Sent<&'static [$element]> {
                let $it = self;
                let (address, len) = $lend;
                ($to.elements(address), len)
            }
        }

        // SAFETY: as above, and the launch is refused unless there is one element.
        unsafe impl<'a, $($generic: $bound),*> Arg<'a, &'static $element> for $source {
            fn bind(self, arguments: &mut Arguments<'a>) -> Sent<&'static $element> {
                let (first, len) = Arg::<&[$element]>::bind(self, arguments);
                if len != 1 {
                    arguments.refuse(&format!("is one element, but its buffer has {len}"));
                }
                (first, ())
            }
        }
    };
}
pub(crate) use lends;

/// Whose memory an argument lends.
#[derive(Debug)]
pub(crate) enum Lender<'a> {
    Buffer(Region<'a>),
    Foreign(Box<dyn Foreign + 'a>),
}

/// A borrowed buffer, without its type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Region<'a> {
    /// The devices of its platform. Their address tells one platform from another.
    pub(crate) devices: &'a [DeviceInfo],
    /// The one that has the memory.
    pub(crate) device: usize,
    pub(crate) address: usize,
    pub(crate) len: usize,
    pub(crate) element_bytes: usize,
    /// Whether it is lent as cells that count on read-modify-writes to exclude each other.
    pub(crate) needs_native_atomics: bool,
}

impl Region<'_> {
    pub(crate) fn addresses(&self) -> Range<usize> {
        self.address..self.address + self.len * self.element_bytes
    }
}

/// Keeps cells from reaching past the values that are lent as them. Call it in a `const` block.
pub(crate) const fn check_size<W, T>() {
    assert!(
        size_of::<W>() == size_of::<T>(),
        "a `Writable` type and its `Value` differ in size: give it a value of its own size"
    );
}

/// Borrowed memory that a platform's own library allocated. A `queue` is `Platform::queue`.
pub(crate) trait Foreign {
    /// Why a launch on that queue cannot take it, if so.
    fn refusal(&self, queue: Option<&dyn Any>) -> Option<&'static str>;

    /// Has the queue wait for the memory's earlier uses, and its later ones wait for the queue.
    fn use_on(&mut self, queue: &dyn Any);
}

impl fmt::Debug for dyn Foreign + '_ {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("another library's slice")
    }
}

/// Where a `#[shared]` parameter is in its block's shared memory.
#[derive(Debug)]
pub(crate) struct SharedPart {
    pub(crate) name: &'static str,
    pub(crate) bytes: Range<usize>,
    pub(crate) element_bytes: usize,
}

/// The arguments of one call, as the bytes of its PTX parameters.
#[derive(Debug, Default)]
pub struct Arguments<'a> {
    bytes: Vec<u8>,
    parameters: Vec<Range<usize>>,
    /// With the name of the parameter, or of its part.
    pub(crate) lenders: Vec<(Cow<'static, str>, Lender<'a>)>,
    pub(crate) shared: Vec<SharedPart>,
    pub(crate) shared_bytes: usize,
    /// The host's hash of the parameters, for a `#[kernel]`.
    pub(crate) signature: Option<u64>,
    pub(crate) block: FixedBlock,
    /// The first unusable argument, which the launch reports.
    pub(crate) refusal: Option<Error>,
    name: Cow<'static, str>,
}

impl<'a> Arguments<'a> {
    /// No arguments yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Has the launch refused unless its blocks have this size.
    pub fn fix_block(&mut self, block: FixedBlock) {
        self.block = block;
    }

    /// Adds the argument for the parameter `name`.
    pub fn push<P: Param>(&mut self, name: &'static str, argument: impl Arg<'a, P>) {
        self.name = name.into();
        let (head, tail) = argument.bind(self);
        head.write(self.grow(size_of_val(&head)));
        tail.write(self.grow(size_of_val(&tail)));
    }

    /// Binds one part of the current argument, which messages call by its name and then `suffix`.
    pub fn part<P: Param>(&mut self, suffix: impl fmt::Display, part: impl Arg<'a, P>) -> Sent<P> {
        let name = format!("{}{suffix}", self.name);
        let whole = std::mem::replace(&mut self.name, name.into());
        let sent = part.bind(self);
        self.name = whole;
        sent
    }

    /// Adds `len` cells to the block's shared memory. `E` is their element if they are arrays.
    pub fn reserve_shared<W: Writable<Shared>, E>(&mut self, name: &'static str, len: usize) {
        let (start, bytes) = (self.shared_bytes, len.saturating_mul(size_of::<W>()));
        let bytes = start..start.saturating_add(bytes);
        self.shared.push(SharedPart { name, bytes, element_bytes: size_of::<E>() });
        self.shared_bytes = start.saturating_add(shared::bytes_for::<W>(len));
    }

    /// Adds a PTX parameter of zeroes. Rust leaves one of no size out of an entry, so we do too.
    pub(crate) fn grow(&mut self, size: usize) -> &mut [u8] {
        let start = self.bytes.len();
        self.bytes.resize(start + size, 0);
        if size > 0 {
            self.parameters.push(start..start + size);
        }
        &mut self.bytes[start..]
    }

    pub(crate) fn parameters(&self) -> impl Iterator<Item = &[u8]> {
        self.parameters.iter().map(|range| &self.bytes[range.clone()])
    }

    pub(crate) fn reader(&self) -> Reader<'_> {
        Reader(&self.bytes)
    }

    pub(crate) fn lend(&mut self, region: Region<'a>) -> (usize, usize) {
        self.borrow_from(Lender::Buffer(region));
        (region.address, region.len)
    }

    pub(crate) fn borrow_from(&mut self, lender: Lender<'a>) {
        self.lenders.push((self.name.clone(), lender));
    }

    pub(crate) fn pointer<E>(&mut self, address: usize) -> *const E {
        self.aligned(address, align_of::<E>())
    }

    /// The address of a slice. A kernel that fixes its block loads each element whole.
    pub(crate) fn elements<E>(&mut self, address: usize) -> *const E {
        let is_fixed = self.block.get().is_some();
        self.aligned(
            address,
            if is_fixed { crate::param::lent_align::<E>() } else { align_of::<E>() },
        )
    }

    pub(crate) fn aligned<E>(&mut self, address: usize, align: usize) -> *const E {
        if !address.is_multiple_of(align) {
            self.refuse(&format!("must be aligned to {align} bytes"));
        }
        ptr::with_exposed_provenance(address)
    }

    pub(crate) fn refuse(&mut self, reason: &str) {
        let name = &self.name;
        self.refusal.get_or_insert_with(|| Error::invalid(format!("`{name}` {reason}")));
    }
}
