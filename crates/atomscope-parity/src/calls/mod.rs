//! Every call that parity makes, as one source for the host and the device.
//!
//! Each is a function of its own over raw bits, with a key. The host collects them in a list. The
//! device gets one function that finds a call by its key.

mod labels;
mod matrix;
mod subjects;

pub(crate) use labels::Label;

use core::ops::ControlFlow;

/// Does one operation on `cell`, and returns the bits of its result, or zero.
pub(crate) type Call = unsafe fn(cell: *mut u8, value: u128, current: u128) -> u128;

/// Is shown the calls, until it breaks with a result.
pub(crate) trait Visitor {
    /// Whether it needs to see the calls on this subject.
    fn wants(&self, subject: u32) -> bool;

    fn visit(&mut self, key: u32, label: Label, call: Call) -> ControlFlow<u128>;
}

#[cfg(not(atomscope_device))]
impl Visitor for Vec<(u32, Label, Call)> {
    fn wants(&self, _: u32) -> bool {
        true
    }

    fn visit(&mut self, key: u32, label: Label, call: Call) -> ControlFlow<u128> {
        self.push((key, label, call));
        ControlFlow::Continue(())
    }
}

/// Lists every call, with its key.
#[cfg(not(atomscope_device))]
pub(crate) fn all() -> Vec<(u32, Label, Call)> {
    let mut calls = Vec::new();
    let _ = matrix::visit(&mut calls);
    calls
}

#[cfg(atomscope_device)]
mod device {
    use super::*;

    #[derive(Clone, Copy)]
    struct Wanted {
        key: u32,
        cell: *mut u8,
        value: u128,
        current: u128,
    }

    impl Visitor for Wanted {
        #[inline(always)]
        fn wants(&self, subject: u32) -> bool {
            labels::subject_of(self.key) == subject
        }

        #[inline(always)]
        fn visit(&mut self, key: u32, _: Label, call: Call) -> ControlFlow<u128> {
            if key != self.key {
                return ControlFlow::Continue(());
            }
            // SAFETY: the caller of `parity_call` vouches for the cell.
            ControlFlow::Break(unsafe { call(self.cell, self.value, self.current) })
        }
    }

    /// What the harness calls. `step` holds the key, the value and the expected value.
    #[unsafe(no_mangle)]
    unsafe extern "C" fn parity_call(step: &[u128; 3], cell: *mut u8, result: &mut u128) {
        let [key, value, current] = *step;
        match matrix::visit(&mut Wanted { key: key as u32, cell, value, current }) {
            ControlFlow::Break(bits) => *result = bits,
            ControlFlow::Continue(()) => trap(),
        }
    }

    #[panic_handler]
    fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
        trap()
    }

    fn trap() -> ! {
        // SAFETY: it ends the launch.
        unsafe { core::arch::asm!("trap;", options(noreturn)) }
    }
}
