//! Every call that parity makes, as one source for the host and the device.
//!
//! Each is a function of its own over raw bits, with a key. The host collects them in a list. The
//! PTX has each with its key in a comment, by which the suite finds it.

#![cfg_attr(atomscope_device, allow(dead_code, reason = "only the host reads the labels"))]

#[macro_use]
mod vendor;

#[cfg(target_arch = "amdgpu")]
mod amd;
mod labels;
mod matrix;
mod subjects;

/// Does one operation on `cell`. `step` holds the key, the value and the expected value, and
/// `result` gets the bits of what it returns, or zero.
pub(crate) type Call = unsafe extern "C" fn(step: &[u128; 3], cell: *mut u8, result: &mut u128);

#[cfg(not(atomscope_device))]
pub(crate) use labels::Label;

/// What collects the calls. In PTX nothing does: naming each keeps it in the code.
#[cfg(not(atomscope_device))]
type List = Vec<(Label, Call)>;
#[cfg(target_arch = "nvptx64")]
type List = ();
#[cfg(target_arch = "amdgpu")]
type List = amd::List;

/// Lists every call.
#[cfg(not(atomscope_device))]
pub(crate) fn all() -> List {
    let mut calls = List::new();
    matrix::list(&mut calls);
    calls
}

#[cfg(target_arch = "nvptx64")]
#[unsafe(no_mangle)]
extern "C" fn parity_calls() {
    matrix::list(&mut ());
}
