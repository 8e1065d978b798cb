//! Installing what the build and the tests need. Each function does nothing the second time.

use std::path::PathBuf;

use atomscope_build::internal::{
    Compiler, Cuda, DEVICE_TARGET, Home, Purpose, Python, Result, Sysroot, install_core,
};

fn say(message: &str) {
    eprintln!("setup: {message}");
}

/// Everything that `cargo xtask test` needs. Downloads go on while `core` compiles.
pub(crate) fn all() -> Result<()> {
    std::thread::scope(|scope| {
        let tools = scope.spawn(|| cuda().and_then(|()| python_package(Python::CUDA_BINDINGS)));
        device()?;
        tools.join().expect("set-up does not panic").map(drop)
    })
}

/// `core` for the device.
pub(crate) fn device() -> Result<Sysroot> {
    let compiler = Compiler::detect()?;
    compiler.device_sysroot().or_else(|_| {
        install_core(&compiler, DEVICE_TARGET, Purpose::Build, &say)?;
        compiler.device_sysroot()
    })
}

fn cuda() -> Result<()> {
    if Cuda::find().is_some() {
        return Ok(());
    }
    say("installing NVIDIA's compiler tools from PyPI");
    let home = Home::locate()?;
    Python::find()?.install(&home, &Cuda::install_directory(&home), &Cuda::PACKAGES)
}

/// Installs `name==version` from PyPI, and returns its directory.
pub(crate) fn python_package(requirement: &str) -> Result<PathBuf> {
    let (python, home) = (Python::find()?, Home::locate()?);
    let directory = python.install_directory(&home, requirement);
    if !directory.exists() {
        say(&format!("installing {requirement} from PyPI"));
        python.install(&home, &directory, &[requirement])?;
    }
    Ok(directory)
}
