//! Picks the back end, by `target_arch` alone.
//!
//! A back end is a folder that exports these:
//!
//! - `is_private`: whether no other thread takes part, and `read` and `write` for such a cell;
//! - `load`, `store`, `swap`, `compare_exchange` and `modify` for any other cell;
//! - `check_target`, which refuses at compile time what it cannot do, and `is_lock_free`;
//! - `VECTORS_MIX_WITH_ELEMENTS`: whether a vector's add may race with atomics on its elements;
//! - `fence`, and for a thread that waits, `back_off` and `goes_round_again`;
//! - `halves`, with the conversions and the arithmetic of `f16` and `bf16`.
//!
//! Each `unsafe fn` needs `cell` to be as [`Atomic::from_ptr`](crate::Atomic::from_ptr) asks.

mod bools;
pub(crate) mod retry;

cfg_if::cfg_if! {
    if #[cfg(target_arch = "nvptx64")] {
        mod cuda {
            pub(super) mod asm;
            mod lowering;
        }
        mod float_bits;
        pub(crate) use cuda::asm::*;
    } else if #[cfg(target_arch = "amdgpu")] {
        mod amd;
        mod float_bits;
        pub(crate) use amd::*;
    } else {
        mod host;
        pub(crate) use host::*;

        /// The part of the CUDA back end that a host can use.
        #[cfg(feature = "emit")]
        pub(crate) mod cuda {
            pub mod emit;
            mod lowering;
        }
        /// And of AMD's.
        #[cfg(feature = "emit")]
        mod amd {
            mod lowering;
            mod request;
        }
        #[cfg(feature = "emit")]
        mod float_bits;
    }
}

/// Leaves the items out of a GPU's code.
macro_rules! on_host {
    ($($item:item)*) => {
        $(#[cfg(not(any(target_arch = "nvptx64", target_arch = "amdgpu")))] $item)*
    };
}
pub(crate) use on_host;

// The host's back end would be wrong on a GPU, where it compiles all the same. So it serves only
// what is known to be a CPU.
#[rustfmt::skip]
#[cfg(not(any(
    target_arch = "nvptx64", target_arch = "amdgpu",
    target_arch = "aarch64", target_arch = "arm", target_arch = "arm64ec",
    target_arch = "avr", target_arch = "bpf", target_arch = "csky",
    target_arch = "hexagon", target_arch = "loongarch32", target_arch = "loongarch64",
    target_arch = "m68k", target_arch = "mips", target_arch = "mips32r6",
    target_arch = "mips64", target_arch = "mips64r6", target_arch = "msp430",
    target_arch = "powerpc", target_arch = "powerpc64", target_arch = "riscv32",
    target_arch = "riscv64", target_arch = "s390x", target_arch = "sparc",
    target_arch = "sparc64", target_arch = "wasm32", target_arch = "wasm64",
    target_arch = "x86", target_arch = "x86_64", target_arch = "xtensa",
)))]
compile_error!(
    "atomscope has no back end for this architecture, and will not fall back on the host's, whose \
     scopes and shared memory are wrong on a GPU. Build for a CPU, for `nvptx64-nvidia-cuda` or \
     for `amdgcn-amd-amdhsa`."
);
