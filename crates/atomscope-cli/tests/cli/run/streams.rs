//! Streams, devices and host threads overlap, and what orders them is checked.

use std::sync::atomic::{AtomicU32, Ordering};

use cudarc::driver::{PushKernelArg, result, sys};

use super::{Gpu, run, shape};

/// Launches on the same words from two streams, after `order` has had its say.
fn two_streams(
    order: impl Fn(&cudarc::driver::CudaStream, &cudarc::driver::CudaStream),
) -> Vec<u32> {
    let gpu = Gpu::new(0);
    let (words, [first, second]) =
        (gpu.words(32), [(); 2].map(|()| gpu.context.new_stream().unwrap()));
    gpu.add_step(&first, words, 32);
    order(&first, &second);
    gpu.add_step(&second, words, 32);
    gpu.read(words, 32)
}

#[test]
fn a_missing_event_is_a_race() {
    let stderr = run(1, "", || _ = two_streams(|_, _| ()));
    assert!(stderr.contains("atomscope: race:") && stderr.contains("`add_step`"), "{stderr}");
}

#[test]
fn races_are_not_looked_for_when_asked() {
    assert!(run(0, "--no-races", || _ = two_streams(|_, _| ())).contains("races not checked"));
}

#[test]
fn an_event_a_wait_or_a_query_orders_two_streams() {
    run(0, "", || {
        let by_event =
            two_streams(|first, second| second.wait(&first.record_event(None).unwrap()).unwrap());
        let by_waiting = two_streams(|first, _| first.synchronize().unwrap());
        let by_polling = two_streams(|first, _| {
            let event = first.record_event(None).unwrap();
            while !event.is_complete() {}
        });
        assert_eq!([by_event, by_waiting, by_polling], [[2; 32]; 3]);
    });
}

#[test]
fn a_download_that_does_not_wait_for_a_kernel_is_a_race() {
    let stderr = run(1, "", || {
        let gpu = Gpu::new(0);
        let (words, other) = (gpu.words(1), gpu.context.new_stream().unwrap());
        gpu.add_step(&other, words, 1);
        // SAFETY: the address is that of one word.
        unsafe { result::memcpy_dtoh_sync(&mut [0u32], words) }.unwrap();
        // The kernel is never waited for, and is checked all the same.
        std::process::exit(0);
    });
    assert!(stderr.contains("1 race") && stderr.contains("copy"), "{stderr}");
}

#[test]
fn the_legacy_stream_orders_blocking_streams() {
    run(0, "", || {
        let gpu = Gpu::new(0);
        let words = gpu.words(1);
        for _ in 0..3 {
            let blocking = result::stream::create(result::stream::StreamKind::Default).unwrap();
            // SAFETY: the stream is live, and the address is that of one word.
            unsafe {
                sys::cuMemsetD32Async(words, 10, 1, blocking).result().unwrap();
                result::stream::destroy(blocking).unwrap();
            }
            gpu.add_step(&gpu.stream, words, 1);
        }
        assert_eq!(gpu.read(words, 1), [11]);
    });
}

#[test]
fn kernels_on_two_streams_and_two_devices_meet() {
    run(0, "--devices 2", || {
        let gpus = [Gpu::new(0), Gpu::new(1)];
        // SAFETY: the second device's context is current, and the first one's is live.
        unsafe { sys::cuCtxEnablePeerAccess(gpus[0].context.cu_ctx(), 0) }.result().unwrap();
        let counter = gpus[0].words(1);
        let streams =
            [0, 0, 1].map(|device| (&gpus[device], gpus[device].context.new_stream().unwrap()));
        streams.iter().for_each(|(gpu, stream)| gpu.meet(stream, counter, 3));
        gpus[1].context.synchronize().unwrap();
        assert_eq!(gpus[0].read(counter, 1), [3]);
    });
}

#[test]
fn a_peers_memory_needs_peer_access() {
    let stderr = run(1, "--devices 2", || {
        let (words, gpu) = (std::mem::ManuallyDrop::new(Gpu::new(0)).words(1), Gpu::new(1));
        gpu.add_step(&gpu.stream, words, 1);
        assert_eq!(
            gpu.context.synchronize().unwrap_err().0,
            sys::CUresult::CUDA_ERROR_ILLEGAL_ADDRESS
        );
    });
    assert!(stderr.contains("peer"), "{stderr}");
}

#[test]
fn host_threads_wait_at_once_for_kernels_that_wait_for_each_other() {
    run(0, "", || {
        let gpu = Gpu::new(0);
        let counter = gpu.words(1);
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| {
                    let (own, stream) = (Gpu::new(0), gpu.context.new_stream().unwrap());
                    let words = stream.clone_htod(&[5u32; 32]).unwrap();
                    own.meet(&stream, counter, 8);
                    // SAFETY: the arguments are the kernel's.
                    unsafe {
                        stream.launch_builder(&own.add_step).arg(&words).launch(shape(1, 32))
                    }
                    .unwrap();
                    assert_eq!(stream.clone_dtoh(&words).unwrap(), [6; 32]);
                });
            }
        });
    });
}

#[test]
fn a_kernel_and_the_host_meet_in_pinned_memory_with_no_call() {
    run(0, "", || {
        let gpu = Gpu::new(0);
        // SAFETY: the word is zeroed, never freed, and touched only by atomics.
        let counter = unsafe {
            let word =
                result::malloc_host(4, sys::CU_MEMHOSTALLOC_DEVICEMAP).unwrap().cast::<u32>();
            word.write(0);
            AtomicU32::from_ptr(word)
        };
        gpu.meet(&gpu.stream, counter.as_ptr() as u64, 2);
        while counter.load(Ordering::Acquire) == 0 {
            std::thread::yield_now();
        }
        assert!(!gpu.stream.record_event(None).unwrap().is_complete());
        counter.fetch_add(1, Ordering::Release);
        gpu.stream.synchronize().unwrap();
    });
}

#[test]
fn a_cooperative_launch_takes_what_occupancy_allows() {
    run(0, "", || {
        let gpu = Gpu::new(0);
        let multiprocessors = sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT;
        let each = gpu.meet.occupancy_max_active_blocks_per_multiprocessor(1, 0, None).unwrap();
        let (blocks, counter) =
            (each * gpu.context.attribute(multiprocessors).unwrap() as u32, gpu.words(1));
        let launch = |blocks: u32| {
            let mut launch = gpu.stream.launch_builder(&gpu.meet);
            // SAFETY: the arguments are the kernel's.
            unsafe { launch.arg(&counter).arg(&blocks).launch_cooperative(shape(blocks, 1)) }
        };
        assert_eq!(
            launch(blocks + 1).unwrap_err().0,
            sys::CUresult::CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE
        );
        launch(blocks).unwrap();
        assert_eq!(gpu.read(counter, 1), [blocks]);
    });
}

#[test]
fn work_that_cannot_finish_at_exit_is_mentioned() {
    let stderr = run(0, "", || {
        let gpu = Gpu::new(0);
        gpu.meet(&gpu.stream, gpu.words(1), 2);
        std::process::exit(0);
    });
    assert!(stderr.contains("queued work, which was not checked"), "{stderr}");
}
