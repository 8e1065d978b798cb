//! Bad calls get the driver's codes, and the rest of its interface says "not supported".

use std::ffi::{CStr, CString, c_void};
use std::process::Command;
use std::ptr::null_mut;

use cudarc::driver::sys::CUresult::*;
use cudarc::driver::{CudaContext, PushKernelArg, result, sys};
use cudarc::nvrtc::Ptx;

use super::{Gpu, KERNELS, run, shape};
use crate::exits_with;

#[test]
fn bad_handles_and_pointers() {
    // SAFETY: the driver under test checks each of these arguments.
    run(0, "", || unsafe {
        let (mut number, mut address) = (0, 0);
        assert_eq!(sys::cuDeviceGetCount(&mut number), CUDA_ERROR_NOT_INITIALIZED);
        assert_eq!(
            [1, 0].map(|flags| sys::cuInit(flags)),
            [CUDA_ERROR_INVALID_VALUE, CUDA_SUCCESS]
        );
        assert_eq!(sys::cuDeviceGet(&mut number, 1), CUDA_ERROR_INVALID_DEVICE);
        assert_eq!(sys::cuDeviceGet(&mut number, -1), CUDA_ERROR_INVALID_DEVICE);
        assert_eq!(sys::cuMemAlloc_v2(&mut address, 4), CUDA_ERROR_INVALID_CONTEXT);

        let gpu = Gpu::new(0);
        let (word, host, wild) = (gpu.words(1), (&raw mut address).cast(), 0x1230 as *mut c_void);
        let stale = gpu.context.new_stream().unwrap().cu_stream();
        let event = gpu.context.new_event(None).unwrap();
        for code in [
            sys::cuStreamSynchronize(wild.cast()),
            sys::cuStreamSynchronize(stale),
            sys::cuStreamSynchronize(event.cu_event().cast()),
            sys::cuStreamDestroy_v2(null_mut()),
            sys::cuEventQuery(null_mut()),
            sys::cuModuleUnload(wild.cast()),
            sys::cuLaunchKernel(
                wild.cast(),
                1,
                1,
                1,
                1,
                1,
                1,
                0,
                null_mut(),
                null_mut(),
                null_mut(),
            ),
        ] {
            assert_eq!(code, CUDA_ERROR_INVALID_HANDLE);
        }
        for code in [
            sys::cuDeviceGetCount(null_mut()),
            sys::cuDeviceGetCount(wild.cast()),
            sys::cuMemAlloc_v2(&mut address, 0),
            sys::cuMemFree_v2(word + 1),
            sys::cuMemFreeHost(word as *mut c_void),
            sys::cuMemcpyDtoH_v2(host, word, 8),
            sys::cuMemcpyDtoH_v2(host, word, usize::MAX),
            sys::cuMemcpyDtoH_v2(wild, word, 4),
            sys::cuMemcpyHtoD_v2(host as u64, word as *const c_void, 4),
            sys::cuMemsetD32_v2(word, 0, usize::MAX),
            sys::cuMemsetD16_v2(word + 1, 0, 1),
            sys::cuModuleLoadData(&mut null_mut(), wild),
        ] {
            assert_eq!(code, CUDA_ERROR_INVALID_VALUE);
        }
        assert_eq!(sys::cuCtxSetCurrent(wild.cast()), CUDA_ERROR_INVALID_CONTEXT);
        assert_eq!(
            [(); 2].map(|()| sys::cuMemFree_v2(word)),
            [CUDA_SUCCESS, CUDA_ERROR_INVALID_VALUE]
        );
    });
}

#[test]
fn bad_launches_say_why() {
    let stderr = run(0, "", || {
        let gpu = Gpu::new(0);
        let words = gpu.words(1);
        // SAFETY: the argument is the kernel's.
        let launch =
            |shape| unsafe { gpu.stream.launch_builder(&gpu.add_step).arg(&words).launch(shape) };
        let mut roomy = shape(1, 1);
        roomy.shared_mem_bytes = 100_000;
        for shape in [shape(0, 1), shape(1, 1025), roomy] {
            assert_eq!(launch(shape).unwrap_err().0, CUDA_ERROR_INVALID_VALUE);
        }
        let limit = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        gpu.add_step.set_attribute(limit, 100_000).unwrap();
        launch(roomy).unwrap();
    });
    assert!(
        stderr.contains("1025") && stderr.contains("100000 bytes of dynamic shared"),
        "{stderr}"
    );
}

#[test]
fn bad_modules_say_why() {
    let stderr = run(0, "--arch sm_80", || {
        let context = CudaContext::new(0).unwrap();
        let code = |image| context.load_module(image).unwrap_err().0;
        assert_eq!(
            code(Ptx::from_src(KERNELS.replace("mad.wide", "mud.wide"))),
            CUDA_ERROR_INVALID_PTX
        );
        assert_eq!(code(Ptx::from_src(KERNELS)), CUDA_ERROR_INVALID_PTX);
        assert_eq!(code(Ptx::from_file("/no/such/file.ptx")), CUDA_ERROR_FILE_NOT_FOUND);
    });
    for expected in ["line 14: unknown instruction", "the device is sm_80"] {
        assert!(stderr.contains(expected), "{stderr}");
    }
}

#[test]
fn machine_code_never_looks_like_a_clean_run() {
    let stderr = run(2, "", || {
        let gpu = Gpu::new(0);
        gpu.add_step(&gpu.stream, gpu.words(1), 1);
        let cubin = Ptx::from_binary(b"\x7fELF\x02\x01\x01\0".to_vec());
        assert_eq!(gpu.context.load_module(cubin).unwrap_err().0, CUDA_ERROR_NO_BINARY_FOR_GPU);
        // SAFETY: the driver refuses it before it reads an argument.
        let linker = unsafe { sys::cuLinkCreate_v2(0, null_mut(), null_mut(), &mut null_mut()) };
        assert_eq!(linker, CUDA_ERROR_NOT_SUPPORTED);
    });
    for expected in
        ["not all was checked: this is a cubin", "not all was checked: it needs", "Numba"]
    {
        assert!(stderr.contains(expected), "{stderr}");
    }
}

#[test]
fn a_fault_stays_until_the_context_is_made_again() {
    let stderr = run(1, "", || {
        let gpu = Gpu::new(0);
        gpu.add_step(&gpu.stream, gpu.words(2) + 1, 1);
        assert_eq!(result::ctx::synchronize().unwrap_err().0, CUDA_ERROR_MISALIGNED_ADDRESS);
        assert_eq!(result::mem_get_info().unwrap_err().0, CUDA_ERROR_MISALIGNED_ADDRESS);
        // SAFETY: nothing of the old context is used again.
        unsafe { sys::cuDevicePrimaryCtxReset_v2(0) }.result().unwrap();
        let gpu = Gpu::new(0);
        assert_eq!(gpu.read(gpu.words(1), 1), [0]);
    });
    assert!(stderr.contains("(1 misaligned)"), "{stderr}");
}

#[test]
fn an_unsupported_call_fails_and_is_named_once() {
    let stderr = run(0, "", || {
        let _context = CudaContext::new(0).unwrap();
        for _ in 0..3 {
            // SAFETY: the driver refuses it before it reads an argument.
            let error = unsafe { sys::cuArrayDestroy(null_mut()) }.result().unwrap_err();
            assert_eq!(error.error_name().unwrap(), c"CUDA_ERROR_NOT_SUPPORTED");
            assert_eq!(error.error_string().unwrap(), c"operation not supported");
        }
    });
    assert_eq!(stderr.matches("cuArrayDestroy is not supported").count(), 1, "{stderr}");
}

/// The address of an exported symbol, or 0.
fn symbol(name: &str) -> usize {
    let name = CString::new(name).unwrap();
    // SAFETY: both names end in a NUL.
    unsafe {
        libc::dlsym(libc::dlopen(c"libcuda.so.1".as_ptr(), libc::RTLD_NOW), name.as_ptr()) as usize
    }
}

#[test]
fn every_symbol_that_cudarc_can_ask_for_exists() {
    run(0, "", || {
        result::init().unwrap();
        let mut tree = Command::new(env!("CARGO"));
        tree.args(["metadata", "--format-version=1", "--offline", "--filter-platform=host-tuple"]);
        let metadata: serde_json::Value =
            serde_json::from_str(&exits_with(0, &mut tree).0).unwrap();
        let cudarc =
            metadata["packages"].as_array().unwrap().iter().find(|p| p["name"] == "cudarc");
        let manifest = std::path::Path::new(cudarc.unwrap()["manifest_path"].as_str().unwrap());
        let source =
            std::fs::read_to_string(manifest.with_file_name("src/driver/sys/mod.rs")).unwrap();
        let names =
            source.split("load::<_F>(\"").skip(1).map(|rest| rest.split('"').next().unwrap());
        let (found, missing): (Vec<_>, Vec<_>) = names.partition(|name| symbol(name) != 0);
        assert!(found.len() > 400 && missing.is_empty(), "{missing:?}");
    });
}

#[test]
fn a_base_name_and_a_version_give_the_right_symbol() {
    run(0, "", || {
        use sys::CUdriverProcAddressQueryResult::*;
        let find = |name: &CStr, version, flags| {
            let (mut address, mut status) = (null_mut(), CU_GET_PROC_ADDRESS_SUCCESS);
            // SAFETY: each pointer is valid.
            let code = unsafe {
                sys::cuGetProcAddress_v2(name.as_ptr(), &mut address, version, flags, &mut status)
            };
            code.result().map(|()| (address as usize, status))
        };
        for (name, version, flags, expected) in [
            (c"cuMemAlloc", 13000, 0, "cuMemAlloc_v2"),
            (c"cuCtxCreate", 11030, 0, "cuCtxCreate_v2"),
            (c"cuCtxCreate", 12040, 0, "cuCtxCreate_v3"),
            (c"cuCtxCreate", 12050, 0, "cuCtxCreate_v4"),
            (c"cuLaunchKernel", 12000, 1, "cuLaunchKernel"),
            (c"cuLaunchKernel", 12000, 2, "cuLaunchKernel_ptsz"),
            (c"cuInit", 12000, 2, "cuInit"),
        ] {
            assert_eq!(
                find(name, version, flags),
                Ok((symbol(expected), CU_GET_PROC_ADDRESS_SUCCESS))
            );
        }
        assert_eq!(
            find(c"cuLaunchKernelEx", 11000, 0),
            Ok((0, CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT))
        );
        assert_eq!(find(c"cuNothing", 13000, 0), Ok((0, CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND)));
        assert_eq!(find(c"cuInit", 99000, 0).unwrap_err().0, CUDA_ERROR_INVALID_VALUE);
        result::init().unwrap();
    });
}
