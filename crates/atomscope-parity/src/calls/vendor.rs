//! All that the calls need to know of the target that they are compiled for.

/// Leaves the statement out where the target has no atomics of 16 bytes.
macro_rules! if_wide {
    ($statement:stmt) => {
        #[cfg(any(not(atomscope_device), target_feature = "sm_90"))]
        {
            $statement
        }
    };
}

/// Leaves the statement out where the target cannot add to a vector of 16 bytes either.
macro_rules! if_vectors {
    ($statement:stmt) => {
        #[cfg(not(target_arch = "amdgpu"))]
        {
            $statement
        }
    };
}

/// Marks the function that it stands in as the call with this key.
macro_rules! mark {
    ($key:expr) => {
        #[cfg(target_arch = "nvptx64")]
        // SAFETY: it is a comment.
        unsafe {
            core::arch::asm!("// call {};", const $key)
        };
    };
}

/// Lists a call on the host and on AMD, and keeps it in the PTX.
macro_rules! offer {
    ($list:ident, $label:expr, $key:expr, $call:expr) => {
        #[cfg(not(atomscope_device))]
        $list.push(($label, $call));
        #[cfg(target_arch = "amdgpu")]
        $list.push(const { $key }, $call);
        #[cfg(target_arch = "nvptx64")]
        let _: (&mut (), $crate::calls::Call) = ($list, $call);
        #[cfg(target_arch = "nvptx64")]
        // SAFETY: it is a comment.
        unsafe {
            core::arch::asm!("// keeps {}", in(reg64) $call as $crate::calls::Call)
        };
    };
}

#[cfg(atomscope_device)]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    #[cfg(target_arch = "nvptx64")]
    // SAFETY: it ends the launch.
    unsafe {
        core::arch::asm!("trap;", options(noreturn))
    }
    #[cfg(not(target_arch = "nvptx64"))]
    loop {
        core::hint::spin_loop();
    }
}
