//! The runtime's errors: each thread's last one, and their names.

use std::cell::Cell;
use std::ffi::{CStr, CString};
use std::sync::LazyLock;

use crate::abi::Code;
use crate::driver::Session;

pub(super) const INVALID_CONFIGURATION: Code = Code(9);
pub(super) const INVALID_PITCH: Code = Code(12);
pub(super) const INVALID_SYMBOL: Code = Code(13);
pub(super) const INVALID_DIRECTION: Code = Code(21);
pub(super) const INSUFFICIENT_DRIVER: Code = Code(35);
pub(super) const MISSING_CONFIGURATION: Code = Code(52);
pub(super) const INVALID_FUNCTION: Code = Code(98);

thread_local!(static LAST: Cell<i32> = const { Cell::new(0) });

/// Every call's result passes through here. "Not ready" is an answer, and no error.
pub(crate) fn remember(result: i32) -> i32 {
    if result != 0 && result != Code::NOT_READY.0 {
        LAST.set(result);
    }
    result
}

/// A fault is never cleared, but by a reset of the device.
pub(crate) fn peek() -> i32 {
    let fault = || {
        let mut s = Session::open(false).ok()?;
        let context = *s.stack().last()?;
        s.contexts.get(context).ok()?.fault
    };
    fault().map_or(LAST.get(), |code| code.0)
}

pub(crate) fn take() -> i32 {
    let last = peek();
    LAST.set(0);
    last
}

/// The numbers that the driver lacks, or that it names in other words.
#[rustfmt::skip]
const OWN_NAMES: &[(i32, &str)] = &[
    (2, "MemoryAllocation"), (3, "InitializationError"), (4, "CudartUnloading"),
    (9, "InvalidConfiguration"), (12, "InvalidPitchValue"), (13, "InvalidSymbol"),
    (16, "InvalidHostPointer"), (17, "InvalidDevicePointer"), (18, "InvalidTexture"),
    (19, "InvalidTextureBinding"), (20, "InvalidChannelDescriptor"), (21, "InvalidMemcpyDirection"),
    (22, "AddressOfConstant"), (23, "TextureFetchFailed"), (24, "TextureNotBound"),
    (25, "SynchronizationError"), (26, "InvalidFilterSetting"), (27, "InvalidNormSetting"),
    (28, "MixedDeviceExecution"), (31, "NotYetImplemented"), (32, "MemoryValueTooLarge"),
    (35, "InsufficientDriver"), (37, "InvalidSurface"), (43, "DuplicateVariableName"),
    (44, "DuplicateTextureName"), (45, "DuplicateSurfaceName"), (46, "DevicesUnavailable"),
    (49, "IncompatibleDriverContext"), (52, "MissingConfiguration"), (53, "PriorLaunchFailure"),
    (65, "LaunchMaxDepthExceeded"), (66, "LaunchFileScopedTex"), (67, "LaunchFileScopedSurf"),
    (68, "SyncDepthExceeded"), (69, "LaunchPendingCountExceeded"), (98, "InvalidDeviceFunction"),
    (103, "SoftwareValidityNotEstablished"), (127, "StartupFailure"), (200, "InvalidKernelImage"),
    (201, "DeviceUninitialized"), (205, "MapBufferObjectFailed"), (206, "UnmapBufferObjectFailed"),
    (209, "NoKernelImageForDevice"), (214, "ECCUncorrectable"), (216, "DeviceAlreadyInUse"),
    (225, "UnsupportedDevSideSync"), (400, "InvalidResourceHandle"), (500, "SymbolNotFound"),
    (708, "SetOnActiveProcess"), (719, "LaunchFailure"), (10_000, "ApiFailureBase"),
];

/// For each number, its name and its description.
static TEXTS: LazyLock<Vec<(i32, [CString; 2])>> = LazyLock::new(|| {
    let texts = |number| {
        let driver = Code::texts(number).map(|texts| texts.map(CStr::to_string_lossy));
        let name = match OWN_NAMES.iter().find(|(own, _)| *own == number) {
            Some((_, name)) => (*name).to_owned(),
            None => {
                let words = driver.as_ref()?[0].split('_').skip(2);
                words.map(|word| word[..1].to_owned() + &word[1..].to_lowercase()).collect()
            }
        };
        let words = || {
            let spaced = |c: char| [c.is_uppercase().then_some(' '), Some(c.to_ascii_lowercase())];
            name.chars().flat_map(spaced).flatten().skip(1).collect()
        };
        let description = driver.map_or_else(words, |[_, description]| description.into_owned());
        let name = if number == 0 { "cudaSuccess".into() } else { format!("cudaError{name}") };
        Some((number, [name, description].map(|text| CString::new(text).unwrap_or_default())))
    };
    let drivers_alone = [Code::CONTEXT_ALREADY_CURRENT.0, Code::KEY_ROTATION.0];
    (0..1000)
        .chain([10_000])
        .filter(|number| !drivers_alone.contains(number))
        .filter_map(texts)
        .collect()
});

/// `WHICH` is 0 for the name, and 1 for the description.
pub(crate) fn text<const WHICH: usize>(number: i32) -> usize {
    let texts = TEXTS.iter().find(|(known, _)| *known == number);
    texts
        .map_or(c"unrecognized error code", |(_, texts)| &texts[WHICH])
        .as_ptr()
        .expose_provenance()
}
