//! Each kind of memory, copy and memset.

use cudarc::driver::sys::{self, CUmemorytype};
use cudarc::driver::{DevicePtr, result};

use super::{Gpu, run};

#[test]
fn managed_pinned_and_registered_memory_are_the_hosts_own() {
    run(0, "", || {
        let gpu = Gpu::new(0);
        let mut registered = [0u32; 4];
        // SAFETY: each has four words, which the host touches only while no kernel runs.
        unsafe {
            let attach = sys::CUmemAttach_flags::CU_MEM_ATTACH_GLOBAL;
            let managed = result::malloc_managed(16, attach).unwrap();
            let (pinned, registered) =
                (result::malloc_host(16, 0).unwrap(), registered.as_mut_ptr().cast());
            sys::cuMemHostRegister_v2(registered, 16, 0).result().unwrap();
            for address in [managed, pinned as u64, registered as u64] {
                (address as *mut [u32; 4]).write([1, 2, 3, 4]);
                gpu.add_step(&gpu.stream, address, 4);
                gpu.stream.synchronize().unwrap();
                assert_eq!((address as *mut [u32; 4]).read(), [2, 3, 4, 5]);
            }
            sys::cuMemHostUnregister(registered).result().unwrap();
            result::free_host(pinned).and(result::free_sync(managed)).unwrap();
        }
    });
}

#[test]
fn pitched_copies_and_memsets_touch_only_their_rectangle() {
    run(0, "", || {
        let gpu = Gpu::new(0);
        let (grid, source) = (gpu.words(12), [1u32, 2, 9, 3, 4, 9]);
        let shape = sys::CUDA_MEMCPY2D {
            srcXInBytes: 0,
            srcY: 0,
            srcMemoryType: CUmemorytype::CU_MEMORYTYPE_HOST,
            srcHost: source.as_ptr().cast(),
            srcDevice: 0,
            srcArray: std::ptr::null_mut(),
            srcPitch: 12,
            dstXInBytes: 8,
            dstY: 1,
            dstMemoryType: CUmemorytype::CU_MEMORYTYPE_DEVICE,
            dstHost: std::ptr::null_mut(),
            dstDevice: grid,
            dstArray: std::ptr::null_mut(),
            dstPitch: 16,
            WidthInBytes: 8,
            Height: 2,
        };
        // SAFETY: the source has the rectangle, and the driver checks the rest.
        unsafe {
            sys::cuMemcpy2D_v2(&shape).result().unwrap();
            sys::cuMemsetD2D16_v2(grid, 16, 7, 1, 3).result().unwrap();
            sys::cuMemcpyDtoD_v2(grid + 4, grid + 44, 4).result().unwrap();
            let too_low = sys::CUDA_MEMCPY2D { dstY: 2, ..shape };
            assert_eq!(sys::cuMemcpy2D_v2(&too_low), sys::CUresult::CUDA_ERROR_INVALID_VALUE);
        }
        assert_eq!(gpu.read(grid, 12), [7, 4, 0, 0, 7, 0, 1, 2, 7, 0, 3, 4]);
    });
}

#[test]
fn a_free_waits_for_its_stream_and_a_later_use_is_found() {
    let stderr = run(1, "", || {
        let gpu = Gpu::new(0);
        let words = gpu.stream.alloc_zeros::<u32>(1).unwrap();
        let address = words.device_ptr(&gpu.stream).0;
        gpu.add_step(&gpu.stream, address, 1);
        drop(words);
        gpu.stream.synchronize().unwrap();
        gpu.add_step(&gpu.stream, address, 1);
        gpu.stream.synchronize().unwrap_err();
    });
    assert!(stderr.contains("(1 out-of-bounds) in 2 launches"), "{stderr}");
}

#[test]
fn queued_frees_make_room() {
    run(0, "", || {
        let gpu = Gpu::new(0);
        let (free, _) = gpu.context.mem_get_info().unwrap();
        for _ in 0..4 {
            // SAFETY: the memory is never read.
            drop(unsafe { gpu.stream.alloc::<u8>(free / 2) }.unwrap());
        }
        // SAFETY: as above.
        let too_much = unsafe { gpu.stream.alloc::<u8>(free + 1024) };
        assert_eq!(too_much.unwrap_err().0, sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY);
    });
}
