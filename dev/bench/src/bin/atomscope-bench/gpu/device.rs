//! The device that is timed, and what every comparison on it is made of.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result};
use atomscope_bench::pause;
use atomscope_kernel::cudarc::driver::{CudaStream, sys::CUevent_flags};
use atomscope_kernel::{Executor, Grid, Module, Place};

use crate::report::Row;

/// The oldest architecture that nvcc takes, and the first with every native form.
pub(super) const OPERATION_ARCHS: [u32; 2] = [75, 90];
/// CUB is tuned anew for each of these.
pub(super) const PEER_ARCHS: [u32; 3] = [75, 90, 100];

type Measure = dyn Fn(&Gpu) -> Result<Vec<Row>>;

/// Rows that are measured together. Each comparison stands alone, so that one can fail.
pub(crate) struct Comparison {
    pub(crate) name: String,
    pub(super) measure: Box<Measure>,
}

impl Comparison {
    pub(super) fn new<Rows: IntoIterator<Item = Row>>(
        name: impl Into<String>,
        measure: impl Fn(&Gpu) -> Result<Rows> + 'static,
    ) -> Self {
        let measure = Box::new(move |gpu: &Gpu| Ok(measure(gpu)?.into_iter().collect()));
        Self { name: name.into(), measure }
    }
}

/// Where the module called `name` is kept.
pub(super) fn ptx_file(directory: &Path, name: &str, arch: u32) -> PathBuf {
    directory.join(format!("{}-sm_{arch}.ptx", name.to_lowercase()))
}

/// A device behind the CUDA driver, and the PTX to run on it.
pub(super) struct Gpu {
    pub(super) exec: Executor,
    pub(super) repeats: usize,
    directory: PathBuf,
    loaded: RefCell<HashMap<PathBuf, Rc<Module>>>,
}

impl Gpu {
    pub(super) fn open(directory: &Path, repeats: usize) -> Result<Self> {
        let (exec, directory) = (Executor::gpu(0)?, directory.into());
        let gpu = Self { exec, repeats, directory, loaded: RefCell::default() };
        Ok(Self { repeats: gpu.size(repeats, 1), ..gpu })
    }

    pub(super) fn is_real(&self) -> bool {
        self.exec.place() == Place::Gpu
    }

    pub(super) fn size(&self, real: usize, simulated: usize) -> usize {
        if self.is_real() { real } else { simulated }
    }

    /// Where the rows come from, and how.
    pub(super) fn setting(&self) -> String {
        if self.is_real() {
            return format!("{}, median of {} repeats.", self.exec, self.repeats);
        }
        format!("NOT MEASURED. This was a rehearsal on {}, which checks results.", self.exec)
    }

    /// Runs a comparison. A simulated device's times would mislead, so it gives no rows.
    pub(super) fn measure(&self, comparison: &Comparison) -> Result<Vec<Row>> {
        let rows = (comparison.measure)(self)?;
        Ok(if self.is_real() { rows } else { Vec::new() })
    }

    pub(super) fn stream(&self) -> &CudaStream {
        self.exec.stream().expect("it was opened through the driver")
    }

    /// The newest of `archs` that the device runs.
    pub(super) fn arch(&self, archs: &[u32]) -> Result<u32> {
        let capability = self.exec.info().capability.unwrap_or_default();
        let best = archs.iter().copied().rfind(|&arch| arch <= capability);
        best.with_context(|| {
            format!("CUDA 13 compiles the peers for sm_75 and up, not {}", self.exec)
        })
    }

    /// The same module each time, so that the driver compiles it once.
    pub(super) fn load(&self, name: &str, archs: &[u32]) -> Result<Rc<Module>> {
        let file = ptx_file(&self.directory, name, self.arch(archs)?);
        let mut loaded = self.loaded.borrow_mut();
        if !loaded.contains_key(&file) {
            let ptx = fs::read_to_string(&file);
            let ptx = ptx.with_context(|| format!("cannot read {}", file.display()))?;
            loaded.insert(file.clone(), Rc::new(Module::from_ptx(ptx)));
        }
        Ok(Rc::clone(&loaded[&file]))
    }

    /// The seconds that the device takes for what `queue` puts on its stream.
    pub(super) fn time(&self, queue: impl FnOnce() -> Result<()>) -> Result<f64> {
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
