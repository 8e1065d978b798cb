//! Two clients written by others: cudarc with NVRTC, and NVIDIA's bindings for Python.

use std::process::Command;

use atomscope_testkit::{cuda, needs, python};
use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};

use super::on_driver;
use crate::{atomscope, exits_with};

#[needs(cuda_tools)]
#[test]
fn cudarc_with_nvrtc() {
    let mut command = on_driver("", || {
        let source = r#"
            extern "C" __global__ void histogram(const unsigned char *bytes, int count, unsigned *bins) {
                int i = blockIdx.x * blockDim.x + threadIdx.x;
                if (i < count) atomicAdd(&bins[bytes[i] % 4], 1);
                if (i == 0) printf("counting %d bytes\n", count);
            }"#;
        let context = CudaContext::new(0).unwrap();
        assert!(context.name().unwrap().contains("simulated"));
        let module = context.load_module(cudarc::nvrtc::compile_ptx(source).unwrap()).unwrap();
        let (kernel, stream) =
            (module.load_function("histogram").unwrap(), context.default_stream());
        let bytes = stream.clone_htod(&Vec::from_iter((0..2001).map(|i| i as u8))).unwrap();
        let mut bins = stream.alloc_zeros::<u32>(4).unwrap();
        let mut launch = stream.launch_builder(&kernel);
        launch.arg(&bytes).arg(&2001).arg(&mut bins);
        // SAFETY: the arguments are the kernel's.
        unsafe { launch.launch(LaunchConfig::for_num_elems(2001)) }.unwrap();
        assert_eq!(stream.clone_dtoh(&bins).unwrap(), [501, 500, 500, 500]);
    });
    let (stdout, stderr) = exits_with(0, command.env("LD_LIBRARY_PATH", cuda::library_directory()));
    assert!(stdout.contains("counting 2001 bytes\n"), "{stdout}");
    assert!(stderr.contains("no findings in 1 launch on 1 simulated device"), "{stderr}");
}

fn python_client(scenario: &str) -> Command {
    let (python, mut command) = (python(), atomscope("run --devices 2 --"));
    command.arg(python.get_program()).args(python.get_args());
    command.envs(python.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command.args([concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/run/client.py"), scenario]);
    command
}

#[needs(python)]
#[test]
fn cuda_bindings_for_python() {
    let mut with_per_thread_streams = python_client("tour");
    with_per_thread_streams.env("CUDA_PYTHON_CUDA_PER_THREAD_DEFAULT_STREAM", "1");
    for mut client in [python_client("tour"), with_per_thread_streams] {
        let (_, stderr) = exits_with(0, &mut client);
        assert!(stderr.contains("no findings in 5 launches on 2 simulated devices"), "{stderr}");
    }
}

#[needs(python)]
#[test]
fn a_deadlock_ends_the_wait_with_an_error() {
    let (stdout, stderr) = exits_with(1, &mut python_client("deadlock"));
    assert_eq!(stdout, "CUDA_ERROR_LAUNCH_TIMEOUT\n");
    assert!(stderr.contains("(1 deadlock)"), "{stderr}");
}
