//! NVIDIA's instructions.

/// Written out, since the compiler splits such a load, or delays it until its first use.
#[inline(always)]
pub(crate) fn load_wide(bits: &u128) -> [u32; 4] {
    let (a, b, c, d);
    // SAFETY: it reads the 16 aligned bytes that `bits` borrows.
    unsafe {
        core::arch::asm!(
            "ld.v4.u32 {{{}, {}, {}, {}}}, [{}];",
            out(reg32) a, out(reg32) b, out(reg32) c, out(reg32) d, in(reg64) bits,
            options(nostack, readonly),
        );
    }
    [a, b, c, d]
}
