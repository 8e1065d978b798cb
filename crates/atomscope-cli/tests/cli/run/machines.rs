//! The stand-in is the machine that its options say, and refuses what that would.

use atomscope_testkit::{cuda, needs};
use cudarc::driver::sys::CUresult::*;
use cudarc::driver::{CudaContext, PushKernelArg, sys};
use cudarc::nvrtc::Ptx;

use super::{Gpu, KERNELS, run, shape};
use crate::images;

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

/// Modules at and just past each limit, and whether an sm_90 takes them.
fn modules_at_limits() -> [(String, bool); 9] {
    [
        ("8.4", "sm_70", 4, 49_152, true),
        ("8.4", "sm_70", 4, 49_156, false),
        ("8.4", "sm_90a", 4, 232_448, true),
        ("8.4", "sm_90a", 4, 232_452, false),
        ("8.0", "sm_80", 4352, 4, true),
        ("8.0", "sm_80", 4356, 4, false),
        ("8.1", "sm_60", 4356, 4, false),
        ("8.1", "sm_70", 32_764, 4, true),
        ("8.1", "sm_70", 32_768, 4, false),
    ]
    .map(|(version, target, parameters, shared, loads)| {
        let ptx = format!(
            ".version {version}\n.target {target}\n.address_size 64\n\
             .entry k(.param .align 4 .b8 p[{parameters}]) {{\n\
             .shared .align 4 .b8 s[{shared}]; st.volatile.shared.u32 [s], 1; }}"
        );
        (ptx, loads)
    })
}

#[test]
fn static_shared_memory_and_parameters_have_their_limits() {
    let stderr = run(0, "", || {
        let context = CudaContext::new(0).unwrap();
        for (ptx, loads) in modules_at_limits() {
            let code = context.load_module(Ptx::from_src(&ptx)).err().map(|error| error.0);
            assert_eq!(code, (!loads).then_some(CUDA_ERROR_INVALID_PTX), "{ptx}");
        }
    });
    assert!(stderr.contains("49156 bytes of static shared memory"), "{stderr}");
}

#[needs(cuda_tools)]
#[test]
fn ptxas_has_the_same_limits() {
    let file = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("limits.ptx");
    for (ptx, loads) in modules_at_limits() {
        std::fs::write(&file, &ptx).unwrap();
        let arch = if ptx.contains("sm_90a") { "-arch=sm_90a" } else { "-arch=sm_90" };
        let mut ptxas = cuda::tool("ptxas");
        ptxas.arg(arch).arg(&file).arg("-o").arg(file.with_extension("cubin"));
        assert_eq!(ptxas.output().unwrap().status.success(), loads, "{ptx}");
    }
}

#[test]
fn dynamic_shared_memory_is_the_cards() {
    run(0, "--arch sm_120", || {
        let limit = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        let kernel = Gpu::new(0).add_step;
        kernel.set_attribute(limit, 99 << 10).unwrap();
        let error = kernel.set_attribute(limit, (99 << 10) + 1).unwrap_err();
        assert_eq!(error.0, CUDA_ERROR_INVALID_VALUE);
    });
}

#[needs(cuda_tools)]
#[test]
fn a_fatbin_or_a_program_gives_the_ptx_that_the_card_runs() {
    let (fatbin, program) = (images::fatbin("--compress-mode=size"), images::program());
    run(0, "--arch sm_86", || {
        let (context, bytes) = (CudaContext::new(0).unwrap(), std::fs::read(fatbin).unwrap());
        for (image, name, value) in [
            (Ptx::from_binary(bytes), "first", 800),
            (Ptx::from_file(&program), "first", 800),
            (Ptx::from_file(&program), "second", 2),
        ] {
            let kernel = context.load_module(image).unwrap().load_function(name).unwrap();
            let stream = context.default_stream();
            let mut out = stream.alloc_zeros::<i32>(1).unwrap();
            // SAFETY: the argument is the kernel's.
            unsafe { stream.launch_builder(&kernel).arg(&mut out).launch(shape(1, 1)) }.unwrap();
            assert_eq!(stream.clone_dtoh(&out).unwrap(), [value]);
        }
    });
}
