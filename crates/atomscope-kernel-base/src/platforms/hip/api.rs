//! The part of HIP's C interface that we call, as ROCm 6 and 7 declare it.

use std::env;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use libloading::Library;

use crate::{Error, ErrorKind};

/// A stream, an event, a module, a function or an address on a device. Any thread may use one.
#[derive(Clone, Copy, Debug, Default)]
#[repr(transparent)]
pub(super) struct Handle(pub usize);

/// `hipError_t`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
#[must_use]
pub(super) struct Status(c_int);

impl Status {
    pub(super) const NO_DEVICE: Self = Self(100);
    pub(super) const PEER_ACCESS_ALREADY_ENABLED: Self = Self(704);

    pub(super) fn ok(self) -> Result<(), Self> {
        if self.0 == 0 { Ok(()) } else { Err(self) }
    }

    /// Whether a kernel that ran is to blame.
    pub(super) fn is_fault(self) -> bool {
        matches!(self.0, 700 | 702 | 710 | 719)
    }
}

pub(super) const STREAM_NON_BLOCKING: c_uint = 1;
pub(super) const EVENT_DISABLE_TIMING: c_uint = 2;
pub(super) const MALLOC_DEFAULT: c_uint = 0;
pub(super) const MALLOC_FINE_GRAINED: c_uint = 1;
pub(super) const HOST_TO_DEVICE: c_uint = 1;
pub(super) const DEVICE_TO_HOST: c_uint = 2;
pub(super) const DEVICE_TO_DEVICE: c_uint = 3;
pub(super) const PEER_NATIVE_ATOMICS: c_uint = 2;

/// `hipDeviceProp_tR0600`, whose layout is fixed. We read a few of its fields, by their offsets.
#[repr(C, align(8))]
pub(super) struct Properties(pub [u8; 1472]);

impl Properties {
    pub(super) const NAME: usize = 0;
    /// The low half of a `size_t`.
    pub(super) const SHARED_BYTES: usize = 296;
    pub(super) const MAX_THREADS: usize = 320;
    pub(super) const MAX_BLOCK: usize = 324;
    pub(super) const MAX_GRID: usize = 336;
    pub(super) const MULTIPROCESSORS: usize = 388;
    pub(super) const HOST_ATOMICS: usize = 664;
    pub(super) const CONCURRENT_MANAGED_ACCESS: usize = 676;
    pub(super) const COOPERATIVE: usize = 688;
    pub(super) const ARCH: usize = 1160;

    pub(super) fn number(&self, offset: usize) -> u32 {
        bytemuck::pod_read_unaligned(&self.0[offset..][..4])
    }

    pub(super) fn text(&self, offset: usize) -> String {
        let text = CStr::from_bytes_until_nul(&self.0[offset..][..256]).unwrap_or_default();
        text.to_string_lossy().into_owned()
    }
}

macro_rules! functions {
    ($($name:ident($($parameter:ty),*) -> $result:ty;)*) => {
        #[allow(non_snake_case, reason = "the names are HIP's")]
        pub(super) struct Api {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> $result,)*
            _library: Library,
        }

        impl Api {
            /// Fails with the name of a function that the library lacks.
            fn bind(library: Library) -> Result<Self, &'static str> {
                Ok(Self {
                    // SAFETY: this is the function's type, and the library stays loaded.
                    $($name: *unsafe { library.get(stringify!($name)) }
                        .map_err(|_| stringify!($name))?,)*
                    _library: library,
                })
            }
        }
    };
}

type Arguments = *mut *mut c_void;

functions! {
    hipGetErrorName(Status) -> *const c_char;
    hipGetDeviceCount(*mut c_int) -> Status;
    hipGetDevicePropertiesR0600(*mut Properties, c_int) -> Status;
    hipSetDevice(c_int) -> Status;
    hipDeviceEnablePeerAccess(c_int, c_uint) -> Status;
    hipDeviceGetP2PAttribute(*mut c_int, c_uint, c_int, c_int) -> Status;
    hipStreamCreateWithFlags(*mut Handle, c_uint) -> Status;
    hipStreamSynchronize(Handle) -> Status;
    hipStreamWaitEvent(Handle, Handle, c_uint) -> Status;
    hipStreamDestroy(Handle) -> Status;
    hipEventCreateWithFlags(*mut Handle, c_uint) -> Status;
    hipEventRecord(Handle, Handle) -> Status;
    hipEventDestroy(Handle) -> Status;
    hipExtMallocWithFlags(*mut Handle, usize, c_uint) -> Status;
    hipFree(Handle) -> Status;
    hipMemsetAsync(Handle, c_int, usize, Handle) -> Status;
    hipMemcpyAsync(Handle, Handle, usize, c_uint, Handle) -> Status;
    hipModuleLoadData(*mut Handle, *const c_void) -> Status;
    hipModuleGetFunction(*mut Handle, Handle, *const c_char) -> Status;
    hipModuleUnload(Handle) -> Status;
    hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(*mut c_int, Handle, c_int, usize) -> Status;
    hipModuleLaunchKernel(
        Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle, Arguments, Arguments
    ) -> Status;
    hipModuleLaunchCooperativeKernel(
        Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle, Arguments
    ) -> Status;
}

/// Names the library to load, in place of the search.
const SETTING: &str = "ATOMSCOPE_HIP_LIBRARY";

const NAMES: &[&str] = match cfg!(windows) {
    true => &["amdhip64_7.dll", "amdhip64_6.dll"],
    false => &["libamdhip64.so.7", "libamdhip64.so.6"],
};

impl Api {
    /// The library, which is loaded once and for good.
    pub(super) fn get() -> Result<&'static Self, Error> {
        static API: LazyLock<Result<Api, String>> = LazyLock::new(Api::load);
        API.as_ref().map_err(|why| Error::new(ErrorKind::Unavailable, why))
    }

    fn load() -> Result<Self, String> {
        let variable =
            |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        // SAFETY: it is AMD's library, which is made to be opened, or what the user put for it.
        let open = |path: &Path| unsafe { Library::new(path) };
        let library = match variable(SETTING) {
            Some(path) => open(&path).map_err(|error| {
                let cause = std::error::Error::source(&error).unwrap_or(&error);
                format!("{SETTING} names a library that cannot be loaded: {cause}")
            })?,
            None => {
                let installed = variable("ROCM_PATH").unwrap_or("/opt/rocm".into()).join("lib");
                let paths = NAMES.iter().flat_map(|name| [name.into(), installed.join(name)]);
                let found = paths.into_iter().find_map(|path| open(&path).ok());
                found
                    .ok_or("HIP's library was not found: for an AMD GPU, install ROCm 6 or later")?
            }
        };
        Self::bind(library).map_err(|name| format!("HIP's library has no `{name}`: update ROCm"))
    }

    /// Says what a status means for a kernel.
    pub(super) fn error(&self, status: Status) -> Error {
        let (kind, meaning) = match status.0 {
            2 => (ErrorKind::OutOfMemory, "the device is out of memory"),
            200 | 209 | 218 | 303 => (
                ErrorKind::InvalidPtx,
                "HIP rejected the code object: update ROCm, or see why with AMD_LOG_LEVEL=1",
            ),
            701 | 720 => (
                ErrorKind::Limit,
                "the device cannot hold that many threads at once: use fewer or smaller blocks",
            ),
            710 | 719 => (
                ErrorKind::Panic,
                "the kernel panicked or trapped, which ends this process's use of the device. \
                 Run it on the host or the simulator to see the thread",
            ),
            _ => (ErrorKind::Driver, "HIP failed"),
        };
        Error::new(kind, format!("{meaning} ({})", self.name(status)))
    }

    pub(super) fn name(&self, status: Status) -> String {
        // SAFETY: for any number it returns a string that lives for ever.
        unsafe { CStr::from_ptr((self.hipGetErrorName)(status)) }.to_string_lossy().into_owned()
    }
}
