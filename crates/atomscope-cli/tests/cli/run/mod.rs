//! `atomscope run`, with clients that know nothing of the simulator.

mod clients;
mod errors;
mod executors;
mod machines;
mod memory;
mod runtime;
mod streams;

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::Arc;

use cudarc::driver::{
    CudaContext, CudaFunction, CudaStream, DevicePtr, LaunchConfig, PushKernelArg,
};
use cudarc::nvrtc::Ptx;

use crate::{atomscope, exits_with};

const KERNELS: &str = include_str!("kernels.ptx");

/// A command that runs `program` under `atomscope run`, by running the calling test again in a new
/// process. In that process this does not return.
fn on_driver(options: &str, program: impl FnOnce()) -> Command {
    const IS_CLIENT: &str = "ATOMSCOPE_TEST_CLIENT";
    if std::env::var_os(IS_CLIENT).is_some() {
        program();
        std::process::exit(0);
    }
    let mut command = atomscope(&format!("run {options} --"));
    command.arg(std::env::current_exe().unwrap()).env(IS_CLIENT, "1");
    command.args(["--exact", "--nocapture", std::thread::current().name().unwrap()]);
    command
}

/// Runs `program` on the driver, asserts the exit status, and returns the standard error.
#[track_caller]
fn run(status: i32, options: &str, program: impl FnOnce()) -> String {
    let (_, stderr) = exits_with(status, &mut on_driver(options, program));
    assert!(stderr.contains("simulated device") && !stderr.contains("panicked"), "{stderr}");
    stderr
}

/// A device, with the test's kernels loaded.
struct Gpu {
    context: Arc<CudaContext>,
    stream: Arc<CudaStream>,
    add_step: CudaFunction,
    meet: CudaFunction,
}

impl Gpu {
    /// Tests order their streams themselves, so cudarc's own events are off.
    fn new(ordinal: usize) -> Self {
        let context = CudaContext::new(ordinal).unwrap();
        // SAFETY: a simulated race harms nothing.
        unsafe { context.disable_event_tracking() };
        let module = context.load_module(Ptx::from_src(KERNELS)).unwrap();
        let [add_step, meet] = ["add_step", "meet"].map(|name| module.load_function(name).unwrap());
        Self { stream: context.default_stream(), context, add_step, meet }
    }

    /// The address of `count` zeroed words, which are never freed.
    fn words(&self, count: usize) -> u64 {
        let words = self.stream.alloc_zeros::<u32>(count).unwrap();
        self.stream.synchronize().unwrap();
        let address = words.device_ptr(&self.stream).0;
        std::mem::forget(words);
        address
    }

    fn read(&self, address: u64, count: usize) -> Vec<u32> {
        let mut words = vec![0; count];
        self.context.synchronize().unwrap();
        // SAFETY: the driver checks the address.
        unsafe { cudarc::driver::result::memcpy_dtoh_sync(&mut words, address) }.unwrap();
        words
    }

    fn add_step(&self, stream: &Arc<CudaStream>, words: u64, count: u32) {
        // SAFETY: the arguments are the kernel's.
        unsafe { stream.launch_builder(&self.add_step).arg(&words).launch(shape(1, count)) }
            .unwrap();
    }

    fn meet(&self, stream: &Arc<CudaStream>, counter: u64, parties: u32) {
        let mut launch = stream.launch_builder(&self.meet);
        // SAFETY: the arguments are the kernel's.
        unsafe { launch.arg(&counter).arg(&parties).launch(shape(1, 1)) }.unwrap();
    }
}

fn shape(blocks: u32, threads: u32) -> LaunchConfig {
    LaunchConfig { grid_dim: (blocks, 1, 1), block_dim: (threads, 1, 1), shared_mem_bytes: 0 }
}

fn shell(script: &str) -> Command {
    let mut command = atomscope("run -- sh -c");
    command.arg(script);
    command
}

#[test]
fn the_status_and_output_are_the_programs_own() {
    let (stdout, stderr) = exits_with(7, &mut shell("echo out; exit 7"));
    assert_eq!(stdout, "out\n");
    assert!(stderr.contains("nothing was checked"), "{stderr}");
    assert!(exits_with(128 + 9, &mut shell("kill -9 $$")).1.contains("SIGKILL"));
}

#[test]
fn a_finding_outranks_the_programs_status() {
    let stderr = run(1, "--seed 5", || {
        let gpu = Gpu::new(0);
        gpu.add_step(&gpu.stream, gpu.words(1), 2);
        gpu.context.synchronize().unwrap_err();
        std::process::exit(7);
    });
    let summary = "1 finding (1 out-of-bounds) in 1 launch on 1 simulated device, seed 5\n";
    assert!(stderr.ends_with(summary), "{stderr}");
}

#[test]
fn bad_usage_is_status_2() {
    for line in [
        "run",
        "run --devices 0 -- true",
        "run --devices 99 -- true",
        "run --arch 9 -- true",
        "run --driver 535 -- true",
    ] {
        exits_with(2, &mut atomscope(line));
    }
    let (_, stderr) = exits_with(2, &mut atomscope("run -- /no/such/program"));
    assert!(stderr.contains("cannot run `/no/such/program`"), "{stderr}");
}

#[test]
fn the_search_path_is_kept_and_nothing_is_left_behind() {
    let (stdout, _) = exits_with(0, shell("echo $LD_LIBRARY_PATH").env("LD_LIBRARY_PATH", "/mine"));
    let (ours, rest) = stdout.trim().split_once(':').unwrap();
    assert_eq!((std::path::Path::new(ours).exists(), rest), (false, "/mine"));
}

#[test]
fn a_signal_reaches_the_program_and_the_summary_is_still_printed() {
    let mut command = shell("echo ready; exec sleep 60");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    // SAFETY: the process is this test's own child.
    unsafe { libc::kill(child.id() as i32, libc::SIGTERM) };
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(128 + libc::SIGTERM));
    assert!(String::from_utf8_lossy(&output.stderr).contains("nothing was checked"));
}

#[cfg(target_arch = "x86_64")]
#[test]
fn the_library_says_that_it_is_not_a_program() {
    let (_, stderr) = exits_with(2, &mut Command::new(env!("CARGO_BIN_EXE_atomscope-libcuda")));
    assert!(stderr.contains("atomscope run"), "{stderr}");
}
