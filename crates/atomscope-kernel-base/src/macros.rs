//! The macros, documented here so that their examples run.

/// Defines `PTX`, the [`Module`](crate::Module) that holds the crate's kernels.
///
/// Write it once, at the root of each crate that has a [`kernel`]. If the crate has no
/// `atomscope-build` script, is not a library, or was built with no device toolchain, its kernels
/// still run on the host, and a launch elsewhere fails with the remedy.
pub use atomscope_macros::embed_ptx;

/// Makes a function a kernel.
///
/// Its first parameter is a [`Ctx`](crate::Ctx), and it returns nothing. On the host the function
/// becomes one that takes an [`Arg`](crate::Arg) for each other parameter and returns a
/// [`Call`](crate::Call) to launch. An `unsafe fn` stays `unsafe`, and may take raw pointers.
///
/// # A fixed size of block
///
/// `#[kernel(block = 256)]`, `block = (16, 16)` or `block = (8, 8, 4)` makes the size a constant,
/// and sets the launch bounds. Indices then cost less, warps are known to be whole if the size is a
/// multiple of 32, and loops over a block's warps unroll. The numbers may be constant expressions,
/// or the kernel's const parameters. A launch with any other size is refused.
///
/// ```standalone_crate
/// use atomscope_kernel::prelude::*;
/// # atomscope_kernel::embed_ptx!();
///
/// #[kernel(block = 64)]
/// fn swap_pairs(t: Ctx, values: &[Slot<u32>]) {
///     values[t.global_id()].update(|value| t.warp().shuffle_xor(value, 1));
/// }
///
/// # fn main() -> Result<(), atomscope_kernel::Error> {
/// let exec = Executor::host();
/// let mut values = exec.upload(&Vec::from_iter(0..64))?;
/// assert!(exec.launch(Grid::new(2, 32), swap_pairs(&mut values)).is_err());
/// exec.launch(Grid::new(1, 64), swap_pairs(&mut values))?;
/// assert_eq!(values.download()?[..4], [1, 0, 3, 2]);
/// # Ok(()) }
/// ```
///
/// # Shared memory
///
/// A `#[shared]` parameter is memory of the block's own, made of
/// [`Writable`](trait@crate::Writable) cells. The host passes nothing for one of a fixed size, and the
/// length for a slice. It starts zeroed, which costs a barrier. `#[shared(uninit)]` skips that: it
/// starts with arbitrary values, and the simulator reports their use. A `Locked` there may start locked.
/// A [`ClusterShared`](crate::ClusterShared) is a slice that the cluster's other blocks can use too.
///
/// ```standalone_crate
/// use atomscope_kernel::prelude::*;
/// # atomscope_kernel::embed_ptx!();
///
/// #[kernel]
/// fn count(
///     t: Ctx,
///     keys: &[u32],
///     counts: &[Atomic<u32, Global>],
///     #[shared] ours: &[Atomic<u32, Shared>],
/// ) {
///     for i in t.stride(keys.len()) {
///         ours[keys[i] as usize].inc(Relaxed, Block);
///     }
///     t.barrier();
///     for key in t.block_stride(ours.len()) {
///         counts[key].add(ours[key].load(Relaxed, Block), Relaxed, Device);
///     }
/// }
///
/// # fn main() -> Result<(), atomscope_kernel::Error> {
/// let exec = Executor::host();
/// let (keys, mut counts) = (exec.upload(&[2, 0, 2])?, exec.zeros(3)?);
/// exec.launch(Grid::new(2, 32), count(&keys, &mut counts, 3))?;
/// assert_eq!(counts.download()?, [1, 0, 2]);
/// # Ok(()) }
/// ```
///
/// # Generic kernels
///
/// List the instantiations: `instances(u32, f32)`, or `instances(<u32, Block, 4>, ...)` for
/// several arguments. Calling any other fails to compile; see [`Instance`](crate::Instance).
///
/// ```standalone_crate
/// use atomscope_kernel::{atomscope::Number, prelude::*};
/// # atomscope_kernel::embed_ptx!();
///
/// #[kernel(instances(u32, f32))]
/// fn sum<T: Number>(t: Ctx, values: &[T], total: &Atomic<T, Global>) {
///     t.stride(values.len()).for_each(|i| total.add(values[i], Relaxed, Device));
/// }
///
/// # fn main() -> Result<(), atomscope_kernel::Error> {
/// let exec = Executor::host();
/// let (values, mut total) = (exec.upload(&[0.5f32, 2.0])?, exec.zeros(1)?);
/// exec.launch(Grid::for_items(2), sum(&values, &mut total))?;
/// assert_eq!(total.download()?, [2.5]);
/// # Ok(()) }
/// ```
///
/// # Entry names
///
/// The PTX entry has the function's name, then an instance's arguments: `sum_f32`. Names must
/// differ within a crate; `#[kernel(name = "other")]` changes one. A crate's PTX has its own
/// kernels only, never those of its dependencies.
pub use atomscope_macros::kernel;

/// Lets a kernel take a struct.
///
/// A struct with no lifetime is passed by value. For one that borrows, `Name<'a>`, this also
/// defines `NameArgs`, which has the same fields and holds the host's argument for each. Write the
/// lifetime in the kernel's signature, as `Name<'_>`. A type parameter that is passed by value
/// inside another struct needs the bound [`Plain`](crate::Plain).
///
/// ```standalone_crate
/// use atomscope_kernel::prelude::*;
/// # atomscope_kernel::embed_ptx!();
///
/// #[derive(Param)]
/// struct Line {
///     slope: f32,
///     offset: f32,
/// }
///
/// #[derive(Param)]
/// struct Points<'a> {
///     x: &'a [f32],
///     y: &'a [Slot<f32>],
/// }
///
/// #[kernel]
/// fn plot(t: Ctx, line: Line, points: Points<'_>) {
///     for i in t.stride(points.x.len()) {
///         points.y[i].set(points.x[i].mul_add(line.slope, line.offset));
///     }
/// }
///
/// # fn main() -> Result<(), atomscope_kernel::Error> {
/// let exec = Executor::host();
/// let (x, mut y) = (exec.upload(&[1.0, 2.0])?, exec.zeros(2)?);
/// let line = Line { slope: 2.0, offset: 0.5 };
/// exec.launch(Grid::for_items(2), plot(line, PointsArgs { x: &x, y: &mut y }))?;
/// assert_eq!(y.download()?, [2.5, 4.5]);
/// # Ok(()) }
/// ```
pub use atomscope_macros::Param;

/// Lets a kernel write through a struct of atomics, slots and other
/// [`Writable`](trait@crate::Writable) cells.
///
/// The struct is `#[repr(C)]`, so that both builds lay it out alike. It may be in each space that
/// all its fields may be in. `#[writable(value = T)]` names what the same bytes are to the host,
/// which passes a `&mut Buffer<T>`; a `T` of another size fails to compile. A struct that is only
/// ever `#[shared]` needs none.
///
/// ```standalone_crate
/// use atomscope_kernel::{Writable, prelude::*};
/// # atomscope_kernel::embed_ptx!();
///
/// #[derive(Writable)]
/// #[writable(value = [f32; 2])]
/// #[repr(C)]
/// struct Range {
///     low: Atomic<f32, Global>,
///     high: Atomic<f32, Global>,
/// }
///
/// #[kernel]
/// fn span(t: Ctx, values: &[f32], range: &Range) {
///     for i in t.stride(values.len()) {
///         range.low.min(values[i], Relaxed, Device);
///         range.high.max(values[i], Relaxed, Device);
///     }
/// }
///
/// # fn main() -> Result<(), atomscope_kernel::Error> {
/// let exec = Executor::host();
/// let (values, mut range) = (exec.upload(&[2.0, -1.0, 0.5])?, exec.zeros(1)?);
/// exec.launch(Grid::for_items(3), span(&values, &mut range))?;
/// assert_eq!(range.download()?, [[-1.0, 2.0]]);
/// # Ok(()) }
/// ```
pub use atomscope_macros::Writable;
