//! The options that make the stand-in a lesser machine.

use cudarc::driver::sys::CUresult::*;
use cudarc::driver::{CudaContext, sys};
use cudarc::nvrtc::Ptx;

use super::{KERNELS, run};

/// Whether atomics are native between two devices, and with the host.
fn native_atomics() -> [i32; 2] {
    let context = CudaContext::new(0).unwrap();
    let host = sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED;
    let peer = sys::CUdevice_P2PAttribute::CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED;
    let (mut native, mut access) = (-1, 0);
    // SAFETY: each pointer is valid.
    unsafe {
        sys::cuDeviceGetP2PAttribute(&mut native, peer, 0, 1).result().unwrap();
        sys::cuDeviceCanAccessPeer(&mut access, 0, 1).result().unwrap();
    }
    assert_eq!(access, 1);
    [native, context.attribute(host).unwrap()]
}

#[test]
fn no_native_peer_atomics() {
    run(0, "--devices 2 --no-peer-atomics", || assert_eq!(native_atomics(), [0, 1]));
}

#[test]
fn no_native_host_atomics() {
    run(0, "--devices 2 --no-host-atomics", || assert_eq!(native_atomics(), [1, 0]));
}

#[test]
fn an_old_driver_refuses_newer_ptx_and_calls() {
    let stderr = run(0, "--driver 11.8", || {
        let mut version = 0;
        // SAFETY: the pointer is valid.
        unsafe { sys::cuDriverGetVersion(&mut version) }.result().unwrap();
        assert_eq!(version, 11_080);
        let context = CudaContext::new(0).unwrap();
        context.load_module(Ptx::from_src(KERNELS)).unwrap();
        let newer = context.load_module(Ptx::from_src(KERNELS.replace("7.8", "8.0")));
        assert_eq!(newer.unwrap_err().0, CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
        // SAFETY: the pointer is valid.
        let code = unsafe { sys::cuCtxGetId(context.cu_ctx(), &mut 0) };
        assert_eq!(code, CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER);
    });
    for expected in ["CUDA 11.8 takes at most PTX 7.8", "cuCtxGetId came with CUDA 12.0"] {
        assert!(stderr.contains(expected), "{stderr}");
    }
}
