use atomscope::prelude::*;

#[test]
fn a_pointer_moves_by_values_or_by_bytes() {
    fn check(scope: impl Scope) {
        let values = [10u32, 20, 30, 40];
        let at = |i| values.as_ptr().wrapping_add(i);
        let cursor = Atomic::new(at(0));
        assert_eq!(cursor.fetch_ptr_add(3, Relaxed, scope), at(0));
        assert_eq!(cursor.fetch_ptr_sub(1, Release, scope), at(3));
        assert_eq!(cursor.fetch_byte_sub(8, Acquire, scope), at(2));
        assert_eq!(cursor.fetch_byte_add(4, SeqCst, scope), at(0));
        // SAFETY: it points at the second value.
        assert_eq!(unsafe { *cursor.into_inner() }, 20);
    }
    check(Thread);
    check(Device);
}

#[test]
fn a_pointer_takes_tags_in_its_low_bits() {
    let mut value = 7u64;
    let plain = &raw mut value;
    let cell = Atomic::new(plain);
    let tag = |pointer: *mut u64| pointer.addr() ^ plain.addr();
    assert_eq!(tag(cell.fetch_addr_or(3, Relaxed, Device)), 0);
    assert_eq!(tag(cell.fetch_addr_xor(1, Relaxed, Device)), 3);
    assert!(cell.bit_clear(1, Relaxed, Device) && !cell.bit_set(0, Relaxed, Device));
    assert!(!cell.bit_toggle(usize::BITS + 1, Relaxed, Device));
    assert_eq!(tag(cell.fetch_addr_and(!3, Relaxed, Device)), 3);
    // SAFETY: the tags are gone.
    assert_eq!(unsafe { *cell.into_inner() }, 7);
}
