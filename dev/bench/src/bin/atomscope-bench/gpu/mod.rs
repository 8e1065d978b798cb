//! The speed on a GPU, beside CUDA's built-ins, libcu++ and CUB.
//!
//! [`prepare`] compiles the PTX, and [`section`] needs only that and a driver. On a simulated driver
//! the same kernels run at small sizes and their results are checked, but no time is reported.

mod helpers;
mod operations;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use atomscope_bench::pause;
use atomscope_kernel::cudarc::driver::{CudaStream, sys::CUevent_flags};
use atomscope_kernel::{Executor, Grid, Module, Place};
use rayon::prelude::*;

use crate::code::source::{self, Kernel, Maker};
use crate::report::Section;

/// The oldest architecture that nvcc takes, and the first with every native form.
const OPERATION_ARCHS: [u32; 2] = [75, 90];
/// CUB is tuned anew for each of these.
const PEER_ARCHS: [u32; 3] = [75, 90, 100];

/// Compiles the benchmark's PTX for every architecture into `directory`.
pub(crate) fn prepare(directory: &Path) -> Result<()> {
    prepare_some(directory, &operations::kernels(), &OPERATION_ARCHS, &PEER_ARCHS)
}

fn prepare_some(directory: &Path, kernels: &[Kernel], archs: &[u32], peers: &[u32]) -> Result<()> {
    fs::create_dir_all(directory)
        .with_context(|| format!("cannot make {}", directory.display()))?;
    let write = |name: &str, arch, ptx| Ok(fs::write(directory.join(file_name(name, arch)), ptx)?);
    let jobs: Vec<_> =
        archs.iter().flat_map(|&arch| Maker::ALL.map(|maker| (maker, arch))).collect();
    jobs.into_par_iter().try_for_each(|(maker, arch)| -> Result<()> {
        write(&format!("{maker:?}"), arch, source::compile("timed", kernels, maker, arch)?)
    })?;
    let compile = |&arch: &u32| write("peers", arch, source::nvcc(include_str!("peers.cu"), arch));
    peers.par_iter().try_for_each(compile)
}

fn file_name(name: &str, arch: u32) -> String {
    format!("{}-sm_{arch}.ptx", name.to_lowercase())
}

/// A device behind the CUDA driver, and the PTX to run on it.
struct Gpu<'a> {
    exec: Executor,
    directory: &'a Path,
    repeats: usize,
}

impl Gpu<'_> {
    fn is_real(&self) -> bool {
        self.exec.place() == Place::Gpu
    }

    fn size(&self, real: usize, simulated: usize) -> usize {
        if self.is_real() { real } else { simulated }
    }

    fn stream(&self) -> &CudaStream {
        self.exec.stream().expect("it was opened through the driver")
    }

    /// The newest of `archs` that the device runs.
    fn arch(&self, archs: &[u32]) -> Result<u32> {
        let capability = self.exec.info().capability.unwrap_or_default();
        let best = archs.iter().copied().rfind(|&arch| arch <= capability);
        best.with_context(|| {
            format!("CUDA 13 compiles the peers for sm_75 and up, not {}", self.exec)
        })
    }

    fn load(&self, name: &str, archs: &[u32]) -> Result<Module> {
        let file = self.directory.join(file_name(name, self.arch(archs)?));
        let ptx = fs::read_to_string(&file);
        Ok(Module::from_ptx(ptx.with_context(|| format!("cannot read {}", file.display()))?))
    }

    /// The seconds that the device takes for what `queue` puts on its stream.
    fn time(&self, queue: impl FnOnce() -> Result<()>) -> Result<f64> {
        let mark = || self.stream().record_event(Some(CUevent_flags::CU_EVENT_DEFAULT));
        // An idle device would pass the first mark at once, and the host's time would count.
        self.exec.launch(Grid::new(1, 1), pause(self.size(500_000, 100) as u64))?;
        let start = mark()?;
        queue()?;
        let end = mark()?;
        self.exec.synchronize()?;
        Ok(f64::from(start.elapsed_ms(&end)?) / 1e3)
    }
}

/// Runs the PTX that [`prepare`] put in `directory`, on the first GPU.
pub(crate) fn section(directory: &Path, repeats: usize) -> Result<Section> {
    measure(directory, &operations::kernels(), repeats)
}

fn measure(directory: &Path, kernels: &[Kernel], repeats: usize) -> Result<Section> {
    let mut gpu = Gpu { exec: Executor::gpu(0)?, directory, repeats };
    gpu.repeats = gpu.size(repeats, 1);
    let mut rows = operations::rows(&gpu, kernels)?;
    rows.extend(helpers::rows(&gpu)?);
    if gpu.is_real() {
        let setting = format!("{}, median of {repeats} repeats.", gpu.exec);
        return Ok(Section { title: "GPU", setting, rows });
    }
    let setting = format!(
        "NOT MEASURED. This was a rehearsal on {}: {} comparisons ran, with the right results.",
        gpu.exec,
        rows.len()
    );
    Ok(Section { title: "GPU", setting, rows: Vec::new() })
}

#[cfg(test)]
mod tests {
    use atomscope::emit::Type;

    use super::*;

    #[atomscope_testkit::needs(device, cuda_tools, gpu)]
    #[test]
    fn the_benchmark_gives_figures_only_from_hardware_on_gpu() {
        let (directory, mut kernels) = (tempfile::tempdir().unwrap(), operations::kernels());
        kernels.retain(|kernel| kernel.cell.ty == Type::F32);
        let exec = Executor::gpu(0).unwrap();
        let gpu = Gpu { exec, directory: directory.path(), repeats: 1 };
        let archs = [gpu.arch(&OPERATION_ARCHS).unwrap(), gpu.arch(&PEER_ARCHS).unwrap()];
        prepare_some(directory.path(), &kernels, &archs[..1], &archs[1..]).unwrap();

        let section = measure(directory.path(), &kernels, 1).unwrap();
        assert_eq!(section.rows.is_empty(), !gpu.is_real());
        assert_eq!(section.setting.contains("rehearsal on simulated device"), !gpu.is_real());
    }
}
