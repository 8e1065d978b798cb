use atomscope::{Custom, prelude::*};

#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Rgba([u8; 4]);

impl Custom for Rgba {
    type Bits = u32;
}

#[test]
fn an_atomic_has_its_value_s_size_and_is_aligned_to_it() {
    fn layout<T: Value>() -> [usize; 2] {
        [size_of::<Atomic<T>>(), align_of::<Atomic<T, Shared>>()]
    }
    assert_eq!(layout::<bool>(), [1; 2]);
    assert_eq!(layout::<half::f16>(), [2; 2]);
    assert_eq!(layout::<Rgba>(), [4; 2]);
    assert_eq!(layout::<[f32; 2]>(), [8; 2]);
    assert_eq!(layout::<[f32; 4]>(), [16; 2]);
    assert_eq!(layout::<*mut u8>(), [size_of::<usize>(); 2]);
    assert_eq!([size_of::<Locked<[u8; 3]>>(), size_of::<Locked<[u64; 3]>>()], [8, 32]);
}

#[test]
fn up_to_8_bytes_take_no_lock() {
    assert!(Atomic::<u8>::is_lock_free() && Atomic::<f64>::is_lock_free());
}

#[test]
fn a_value_can_be_lent_as_an_atomic_and_back() {
    static TOTAL: Atomic<u64> = Atomic::new(3);
    let mut value = 1u32;
    let cell = Atomic::from_mut(&mut value);
    cell.add(2, Relaxed, Device);
    *cell.get_mut() *= 2;
    assert_eq!(format!("{cell:?} {TOTAL:?} {:?}", Locked::from([7u8; 3])), "6 3 [7, 7, 7]");
    assert_eq!(value, 6);
    assert_eq!(Atomic::from(Rgba([1; 4])).swap(Rgba([2; 4]), Relaxed, Device), Rgba([1; 4]));
}

#[test]
fn a_slice_is_lent_back_with_every_bool_valid() {
    let mut counts: [Atomic<u16>; 3] = bytemuck::Zeroable::zeroed();
    Atomic::get_mut_slice(&mut counts)[1] = 5;
    assert_eq!(counts.map(Atomic::into_inner), [0, 5, 0]);
    assert_eq!(<Locked<[u8; 3]> as bytemuck::Zeroable>::zeroed().load(Relaxed, Device), [0; 3]);

    let mut flags = [false; 2].map(Atomic::new);
    // SAFETY: the cell may hold any byte.
    unsafe { flags[1].as_ptr().cast::<u8>().write(6) };
    assert_eq!(bytemuck::cast_slice::<_, u8>(Atomic::get_mut_slice(&mut flags)), [0, 1]);
}

#[test]
fn std_s_atomics_and_ours_share_a_cell() {
    use std::sync::atomic::{AtomicBool, AtomicI64, AtomicPtr, Ordering};
    let (ours, flag) = (Atomic::new(0i64), AtomicBool::new(false));
    let theirs: &AtomicI64 = ours.as_ref();
    std::thread::scope(|threads| {
        threads.spawn(|| (0..9999).for_each(|_| _ = theirs.fetch_sub(1, Ordering::Relaxed)));
        (0..9999).for_each(|_| ours.add(3, Relaxed, System));
    });
    assert_eq!(ours.into_inner(), 2 * 9999);

    AsRef::<Atomic<bool>>::as_ref(&flag).not(Relaxed, System);
    assert!(flag.into_inner());
    let pointer = AtomicPtr::<u32>::default();
    AsRef::<Atomic<_>>::as_ref(&pointer).fetch_ptr_add(2, Relaxed, System);
    assert_eq!(pointer.into_inner().addr(), 8);
}
