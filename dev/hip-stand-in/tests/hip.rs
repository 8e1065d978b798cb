//! How the kernel crate finds HIP and what it makes of its answers. `cargo xtask test` also runs the
//! GPU tests of kernels and helpers on the stand-in.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::PathBuf;
use std::process::Command;

use atomscope_build::internal::Hip;
use atomscope_kernel::{Buffer, Devices, Error, ErrorKind, Executor, Grid, Module, Place, Target};
use atomscope_testkit::{clang, needs};

fn stand_in() -> PathBuf {
    let name = format!("{DLL_PREFIX}atomscope_hip_stand_in{DLL_SUFFIX}");
    std::env::current_exe().unwrap().with_file_name(name)
}

/// A process loads HIP once, so this runs the calling test in one of its own, with that library
/// and no real GPU. Returns whether this is that process.
fn with_library(library: impl Into<PathBuf>, place: &str) -> bool {
    if std::env::var_os("IN_OWN_PROCESS").is_some() {
        return true;
    }
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args(["--exact", std::thread::current().name().unwrap()]).env("IN_OWN_PROCESS", "1");
    child.envs([("CUDA_VISIBLE_DEVICES", "-1"), ("HIP_VISIBLE_DEVICES", "-1")]);
    let output = child.env("ATOMSCOPE_HIP_LIBRARY", library.into()).env("ATOMSCOPE_ON", place);
    let report = String::from_utf8(output.output().unwrap().stdout).unwrap();
    assert!(report.contains("ok. 1 passed"), "{report}");
    false
}

#[track_caller]
fn assert_fails<T>(result: Result<T, Error>, kind: ErrorKind, phrase: &str) {
    let Err(error) = result else { panic!("expected {kind:?}, but it succeeded") };
    assert!(error.kind() == kind && error.to_string().contains(phrase), "{error}");
}

#[test]
fn a_missing_library_is_named() {
    if with_library("/no/such/library.so", "") {
        assert_fails(Executor::gpu(0), ErrorKind::Unavailable, "ATOMSCOPE_HIP_LIBRARY");
        assert_eq!(Executor::auto().unwrap().place(), Place::Host);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_library_that_lacks_a_function_is_refused() {
    if with_library("libm.so.6", "") {
        assert_fails(Executor::amd_gpu(0), ErrorKind::Unavailable, "has no `hipGetErrorName`");
    }
}

#[needs(hip)]
#[test]
fn amds_own_runtime_has_every_function_and_no_device() {
    if with_library(Hip::library().unwrap(), "") {
        assert_eq!(atomscope_kernel::amd_gpus().unwrap(), []);
        assert_fails(Executor::gpu(0), ErrorKind::Unavailable, "no AMD GPU 0: HIP has 0");
    }
}

#[test]
fn gpu_takes_an_amd_card_and_auto_leaves_it() {
    if with_library(stand_in(), "") {
        assert_eq!(Executor::auto().unwrap().place(), Place::Host);
        let info = Executor::gpu(3).unwrap().info().clone();
        assert_eq!((info.target(), info.capability), (Some(Target::Gfx(0x942)), None));
        assert_eq!((info.place, info.index, info.max_shared_bytes), (Place::Sim, 3, 65536));
        assert_fails(Devices::new(Place::Gpu, 5), ErrorKind::Unavailable, "HIP has 4");
        assert_fails(
            Executor::gpu(0).unwrap().zeros::<u8>(1 << 40),
            ErrorKind::OutOfMemory,
            "bytes",
        );
    }
}

#[test]
fn auto_takes_an_amd_card_when_asked() {
    if with_library(stand_in(), "gpu") {
        assert_eq!(Executor::auto().unwrap().info().target(), Some(Target::Gfx(0x942)));
    }
}

const SOURCE: &str = r#"extern "C" __attribute__((global)) void add(char amount, int *total) {
    if (amount < 0) __builtin_trap();
    __atomic_fetch_add(total, amount, __ATOMIC_RELAXED);
}"#;

fn add(on: &Executor, module: &Module, amount: i8, total: &mut Buffer<i32>) -> Result<(), Error> {
    // SAFETY: these are its parameters.
    on.launch(Grid::new(3, 70), unsafe { module.call("add").value(amount).output(total).finish() })
}

#[needs(clang)]
#[test]
fn a_code_object_runs_and_a_trap_names_its_kernel() {
    if with_library(stand_in(), "") {
        let module = Module::from_code_object(clang::hip(SOURCE, "gfx942", &[]));
        assert_eq!(module.targets(), [Target::Gfx(0x942)]);
        let devices = Devices::new(Place::Gpu, 2).unwrap();
        let mut total = devices[0].zeros(1).unwrap();
        devices.iter().for_each(|device| add(device, &module, 2, &mut total).unwrap());
        assert_eq!(total.download().unwrap(), [840]);

        add(&devices[0], &module, -1, &mut total).unwrap();
        assert_fails(total.download(), ErrorKind::Panic, "kernel `add`: the kernel panicked");
    }
}

#[needs(clang)]
#[test]
fn code_that_the_card_cannot_run_never_reaches_hip() {
    if with_library(stand_in(), "") {
        let (exec, file) = (Executor::gpu(0).unwrap(), clang::hip(SOURCE, "gfx942", &[]));
        let mut total = exec.zeros(1).unwrap();
        let other = clang::hip(SOURCE, "gfx1100", &[]);
        for (module, kind, phrase) in [
            (Module::from_code_object(&file[..file.len() - 1]), ErrorKind::InvalidPtx, "cut short"),
            (Module::from_code_object("text"), ErrorKind::InvalidPtx, "not an AMD code object"),
            (Module::from_code_object(other), ErrorKind::NoCode, "is for gfx1100"),
            (Module::from_ptx(".target sm_90"), ErrorKind::NoCode, "only NVIDIA's GPUs run"),
        ] {
            assert_fails(add(&exec, &module, 1, &mut total), kind, phrase);
        }
    }
}
