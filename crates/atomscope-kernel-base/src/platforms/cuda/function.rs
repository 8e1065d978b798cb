//! A module and its kernels as the driver has loaded them, and the launch itself.

use std::collections::HashMap;
use std::ffi::c_void;
use std::sync::{Arc, Mutex};

use cudarc::driver::sys::{CUfunction_attribute, CUresult};
use cudarc::driver::{CudaFunction, CudaModule, CudaStream, DriverError, result};
use cudarc::nvrtc::Ptx;

use super::{cluster, errors, single};
use crate::launch::{grid, lock};
use crate::{Call, DeviceInfo, Dim3, Error, ErrorKind, Grid, Module};

pub(super) struct LoadedModule {
    stream: Arc<CudaStream>,
    /// `None` if each kernel is loaded as a module of its own, which its function keeps alive.
    whole: Option<Arc<CudaModule>>,
    functions: Mutex<HashMap<String, Arc<Function>>>,
}

impl LoadedModule {
    pub(super) fn new(
        stream: &Arc<CudaStream>,
        device: &DeviceInfo,
        module: &Module,
    ) -> Result<Self, Error> {
        let text = module.ptx(device.capability.unwrap_or_default())?.trim_end_matches('\0');
        if text.contains('\0') {
            return Err(Error::new(
                ErrorKind::InvalidPtx,
                "the PTX has a NUL byte, so it is not text",
            ));
        }
        let whole = match module.is_built() && single::can_split(text) {
            true => None,
            false => Some(compile(stream, text)?),
        };
        Ok(Self { stream: Arc::clone(stream), whole, functions: Mutex::default() })
    }

    pub(super) fn function(
        &self,
        on: &DeviceInfo,
        call: &Call<'_>,
    ) -> Result<Arc<Function>, Error> {
        let mut functions = lock(&self.functions);
        if let Some(function) = functions.get(call.entry()) {
            return Ok(Arc::clone(function));
        }
        let module = match &self.whole {
            Some(whole) => Arc::clone(whole),
            None => {
                let text = call.module().ptx(on.capability.unwrap_or_default())?;
                compile(&self.stream, &single::only(text, call.entry()))?
            }
        };
        let function = match self.load(&module, on, call.entry()) {
            Ok(function) => Arc::new(function),
            Err(DriverError(CUresult::CUDA_ERROR_NOT_FOUND)) => {
                return Err(call.module().missing_entry());
            }
            Err(cause) => return Err(errors::driver(cause)),
        };
        functions.insert(call.entry().to_owned(), Arc::clone(&function));
        Ok(function)
    }

    fn load(
        &self,
        module: &Arc<CudaModule>,
        device: &DeviceInfo,
        entry: &str,
    ) -> Result<Function, DriverError> {
        if entry.contains('\0') {
            return Err(DriverError(CUresult::CUDA_ERROR_NOT_FOUND));
        }
        self.stream.context().bind_to_thread()?;
        let handle = module.load_function(entry)?;
        let max_threads = handle.max_threads_per_block()? as usize;
        let max_shared_bytes =
            device.max_shared_bytes.saturating_sub(handle.shared_size_bytes()? as usize);
        // Without this, the driver allows 48 KiB.
        let opt_in = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        handle.set_attribute(opt_in, max_shared_bytes as i32)?;
        Ok(Function { handle, max_threads, max_shared_bytes })
    }
}

fn compile(stream: &CudaStream, text: &str) -> Result<Arc<CudaModule>, Error> {
    stream.context().load_module(Ptx::from_src(text)).map_err(errors::driver)
}

impl Drop for LoadedModule {
    fn drop(&mut self) {
        // Its kernels may still be queued. If the wait fails, the context is lost and they with it.
        let _ = self.stream.synchronize();
    }
}

pub(super) struct Function {
    handle: CudaFunction,
    max_threads: usize,
    max_shared_bytes: usize,
}

impl Function {
    /// A kernel's registers and static shared memory make its limits tighter than the device's.
    pub(super) fn check(&self, grid: &Grid, call: &Call<'_>, on: &DeviceInfo) -> Result<(), Error> {
        let threads = grid.threads().count();
        grid::within(threads, self.max_threads, "threads per block of this kernel", on)?;
        let what = "bytes of dynamic shared memory for this kernel";
        grid::within(call.shared_bytes(), self.max_shared_bytes, what, on)
    }

    pub(super) fn blocks_per_multiprocessor(
        &self,
        grid: &Grid,
        call: &Call<'_>,
    ) -> Result<usize, DriverError> {
        let (function, threads) = (self.handle.cu_function(), grid.threads().count() as i32);
        // SAFETY: the function is loaded.
        let blocks = unsafe {
            result::occupancy::max_active_block_per_multiprocessor(
                function,
                threads,
                call.shared_bytes(),
            )
        };
        blocks.map(|blocks| blocks as usize)
    }

    /// # Safety
    ///
    /// The call is to this function, and the stream's context is current.
    pub(super) unsafe fn launch(
        &self,
        stream: &CudaStream,
        grid: &Grid,
        call: &Call<'_>,
    ) -> Result<(), DriverError> {
        let parameters = call.arguments.parameters().map(|bytes| bytes.as_ptr().cast_mut().cast());
        let parameters = &mut parameters.collect::<Vec<*mut c_void>>();
        let tuple = |Dim3 { x, y, z }| (x, y, z);
        let (blocks, threads) = (tuple(grid.blocks()), tuple(grid.threads()));
        let (function, stream) = (self.handle.cu_function(), stream.cu_stream());
        let shared = call.shared_bytes() as u32;

        let Some(cluster) = grid.cluster() else {
            let launch = match grid.is_cooperative() {
                true => result::launch_cooperative_kernel,
                false => result::launch_kernel,
            };
            // SAFETY: the caller's promise. The driver copies the parameters before it returns.
            return unsafe { launch(function, blocks, threads, shared, stream, parameters) };
        };
        // SAFETY: as above.
        unsafe { cluster::launch(function, grid, cluster, shared, stream, parameters) }
    }
}
