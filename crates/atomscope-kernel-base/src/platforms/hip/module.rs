//! A code object as HIP has loaded it, and the launch itself.

use std::ffi::{CString, c_void};
use std::ptr;
use std::sync::Arc;

use atomscope_sim::amd::CodeObject;

use super::api::Handle;
use super::stream::Stream;
use crate::platforms::amd;
use crate::{Call, Dim3, Error, Grid, Module};

pub(super) struct LoadedModule {
    stream: Arc<Stream>,
    pub code: CodeObject,
    handle: Handle,
    /// HIP reads the file in place, as aligned structures, and does not say for how long.
    _file: Vec<u64>,
}

impl LoadedModule {
    pub(super) fn new(stream: &Arc<Stream>, arch: &str, module: &Module) -> Result<Self, Error> {
        let (code, bytes) = (amd::code(module, arch)?, module.code_object(arch)?);
        let (file, mut handle) =
            (bytemuck::pod_collect_to_vec::<u8, u64>(bytes), Handle::default());
        // SAFETY: HIP takes the file's length from its headers, which `amd::code` has checked.
        stream.call(|api, _| unsafe {
            (api.hipModuleLoadData)(&raw mut handle, file.as_ptr().cast())
        })?;
        Ok(Self { stream: Arc::clone(stream), code, handle, _file: file })
    }

    /// HIP keeps a table of them, and they last as long as the module.
    fn function(&self, call: &Call<'_>) -> Result<Handle, Error> {
        let name = CString::new(call.entry()).map_err(|_| call.module().missing_entry())?;
        let mut function = Handle::default();
        // SAFETY: the module is loaded, and HIP writes one handle.
        self.stream.call(|api, _| unsafe {
            (api.hipModuleGetFunction)(&raw mut function, self.handle, name.as_ptr())
        })?;
        Ok(function)
    }

    pub(super) fn blocks_per_multiprocessor(
        &self,
        grid: &Grid,
        call: &Call<'_>,
    ) -> Result<usize, Error> {
        let (function, threads, mut blocks) =
            (self.function(call)?, grid.threads().count() as i32, 0);
        // SAFETY: the function is loaded, and HIP writes one integer.
        self.stream.call(|api, _| unsafe {
            let ask = api.hipModuleOccupancyMaxActiveBlocksPerMultiprocessor;
            ask(&raw mut blocks, function, threads, call.shared_bytes())
        })?;
        Ok(blocks as usize)
    }

    /// # Safety
    ///
    /// As for `Platform::launch`, and the call is to this module.
    pub(super) unsafe fn launch(&self, grid: &Grid, call: &Call<'_>) -> Result<(), Error> {
        let (function, shared) = (self.function(call)?, call.shared_bytes() as u32);
        let mut values = amd::arguments(amd::kernel(&self.code, call)?, call)?;
        let mut pointers: Vec<*mut c_void> =
            values.iter_mut().map(|v| v.as_mut_ptr().cast()).collect();
        let arguments = pointers.as_mut_ptr();
        let (Dim3 { x, y, z }, Dim3 { x: i, y: j, z: k }) = (grid.blocks(), grid.threads());
        // SAFETY: the caller's promise. Each value has its parameter's size, and HIP copies them
        // before it returns.
        self.stream.call(|api, stream| unsafe {
            if grid.is_cooperative() {
                let launch = api.hipModuleLaunchCooperativeKernel;
                launch(function, x, y, z, i, j, k, shared, stream, arguments)
            } else {
                let launch = api.hipModuleLaunchKernel;
                launch(function, x, y, z, i, j, k, shared, stream, arguments, ptr::null_mut())
            }
        })
    }
}

impl Drop for LoadedModule {
    fn drop(&mut self) {
        // Its kernels may still be queued. If the wait fails, the device is lost and they with it.
        let _ = self.stream.synchronize();
        // SAFETY: nothing runs its code any more.
        let _ = self.stream.call(|api, _| unsafe { (api.hipModuleUnload)(self.handle) });
    }
}
