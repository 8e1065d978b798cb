//! What the crate is being compiled for. rustc says `sm_90`, and Rust-CUDA's back end `compute_90`.

#![allow(unexpected_cfgs, reason = "rustc does not know Rust-CUDA's features")]

use crate::backends::cuda::lowering::Target;

#[cfg(not(any(target_feature = "sm_70", target_feature = "compute_70")))]
compile_error!(
    "atomscope needs sm_70 or newer, where PTX has orders and scopes. Compile with \
     `-Ctarget-cpu=sm_70` or higher, and with unstable features allowed (a nightly compiler, or \
     RUSTC_BOOTSTRAP=1), without which rustc does not tell a crate its architecture."
);

/// The build's target, rounded down to the steps at which an instruction appears.
///
/// Rust-CUDA names no PTX version, so there it is the first that knows the architecture.
pub(super) const TARGET: Target = Target {
    sm: match () {
        () if cfg!(any(target_feature = "sm_90", target_feature = "compute_90")) => 90,
        () if cfg!(any(target_feature = "sm_80", target_feature = "compute_80")) => 80,
        () => 70,
    },
    ptx: match () {
        () if cfg!(any(target_feature = "ptx84", target_feature = "compute_100")) => 84,
        () if cfg!(target_feature = "ptx81") => 81,
        () if cfg!(any(target_feature = "ptx78", target_feature = "compute_90")) => 78,
        () if cfg!(any(target_feature = "ptx70", target_feature = "compute_80")) => 70,
        () if cfg!(any(target_feature = "ptx63", target_feature = "compute_75")) => 63,
        () => 60,
    },
};
