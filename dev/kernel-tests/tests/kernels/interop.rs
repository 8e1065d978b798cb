//! Adopting one kernel in a program that already uses cudarc.

use atomscope_kernel::ErrorKind;
use atomscope_kernel::cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};
use atomscope_kernel::cudarc::nvrtc::Ptx;
use atomscope_kernel::prelude::*;
use atomscope_kernel_tests::{PTX, indices::visit, params::*};
use atomscope_testkit::needs;

use crate::{alone, assert_fails};

#[needs(device, gpu)]
#[test]
fn a_kernel_takes_cudarcs_stream_and_slices_on_gpu_of_nvidia() {
    let context = CudaContext::new(0).unwrap();
    let (stream, other) = (context.new_stream().unwrap(), context.new_stream().unwrap());
    let exec = Executor::from_stream(stream.clone()).unwrap();
    let values = other.clone_htod(&[1u32, 2, 3, 4]).unwrap();
    let (offset, mut totals) = (exec.upload(&[100]).unwrap(), other.alloc_zeros::<u32>(2).unwrap());

    let (tail, mut second) = (values.slice(2..), totals.slice_mut(1..));
    let input = WeightedArgs { values: &tail, weight: 2 };
    exec.launch(alone(), weigh(JobArgs { input, offset: &offset, total: &mut second })).unwrap();
    exec.launch(alone(), visit(&mut totals)).unwrap();
    exec.launch(alone(), visit(&mut stream.null::<u32>().unwrap())).unwrap();
    assert_eq!(other.clone_dtoh(&totals).unwrap(), [1001, 1001 + 214]);

    let per_thread = Executor::from_stream(context.per_thread_stream());
    assert_fails(per_thread, ErrorKind::InvalidArgument, &["per-thread"]);
    for stranger in [Executor::gpu(0).unwrap(), Executor::host()] {
        let launched = stranger.launch(alone(), visit(&mut totals));
        assert_fails(launched, ErrorKind::InvalidArgument, &["`visits`", "from_stream"]);
    }
}

#[needs(device, gpu)]
#[test]
fn cudarc_launches_the_ptx_itself_on_gpu_of_nvidia() {
    let context = CudaContext::new(0).unwrap();
    let (major, minor) = context.compute_capability().unwrap();
    let ptx = PTX.ptx((major * 10 + minor) as u32).unwrap();
    let function = context.load_module(Ptx::from_src(ptx)).unwrap().load_function("visit").unwrap();
    let stream = context.default_stream();
    let mut visits = stream.alloc_zeros::<u32>(5).unwrap();
    let mut launch = stream.launch_builder(&function);
    launch.arg(&mut visits).arg(&5usize);
    // SAFETY: a slice is a pointer and a length, and the kernel has no shared memory.
    unsafe { launch.launch(LaunchConfig::for_num_elems(5)) }.unwrap();
    assert_eq!(stream.clone_dtoh(&visits).unwrap(), [1001; 5]);
}
