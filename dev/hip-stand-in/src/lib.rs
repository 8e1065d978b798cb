//! The HIP calls that `atomscope-kernel` makes, over the gfx942 interpreter.
//!
//! With `ATOMSCOPE_HIP_LIBRARY` naming it, the GPU tests run through the HIP platform with no card.
//! It has four devices. It is stricter than HIP: each handle must be of the current device, new
//! memory is not zero, and a kernel may be given a peer's allocation only if that is fine-grained
//! and peer access is on.

#![allow(non_snake_case, missing_docs, clippy::missing_safety_doc, reason = "these are HIP's")]

mod runtime;

use std::ffi::{CStr, c_char, c_int, c_uint};
use std::slice;

use atomscope_sim::Launch;
use atomscope_sim::amd::{CodeObject, Machine};
use runtime::Failure::*;
use runtime::{DEVICE, DEVICES, Failure, Object, Runtime, call, device, require};

const MULTIPROCESSORS: u32 = 4;

/// Writes a call's result.
///
/// # Safety
///
/// `to` is null or valid for writing.
unsafe fn give<T>(to: *mut T, value: T) -> Result<(), Failure> {
    require(!to.is_null(), InvalidValue)?;
    // SAFETY: the caller's promise.
    unsafe { to.write(value) };
    Ok(())
}

#[unsafe(no_mangle)]
pub extern "C" fn hipGetErrorName(status: c_int) -> *const c_char {
    let names = [
        (InvalidValue, c"hipErrorInvalidValue"),
        (OutOfMemory, c"hipErrorOutOfMemory"),
        (InvalidDevice, c"hipErrorInvalidDevice"),
        (InvalidImage, c"hipErrorInvalidImage"),
        (NoBinaryForGpu, c"hipErrorNoBinaryForGpu"),
        (InvalidHandle, c"hipErrorInvalidHandle"),
        (NotFound, c"hipErrorNotFound"),
        (IllegalAddress, c"hipErrorIllegalAddress"),
        (LaunchTimeOut, c"hipErrorLaunchTimeOut"),
        (PeerAccessAlreadyEnabled, c"hipErrorPeerAccessAlreadyEnabled"),
        (LaunchFailure, c"hipErrorLaunchFailure"),
        (CooperativeLaunchTooLarge, c"hipErrorCooperativeLaunchTooLarge"),
    ];
    let found = names.into_iter().find(|&(failure, _)| failure as c_int == status);
    found.map_or(c"hipErrorUnknown", |(_, name)| name).as_ptr()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn hipGetDeviceCount(count: *mut c_int) -> c_int {
    // SAFETY: HIP asks that of its caller, as it does of each pointer below.
    call(|_| unsafe { give(count, DEVICES as c_int) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn hipGetDevicePropertiesR0600(to: *mut [u8; 1472], ordinal: c_int) -> c_int {
    let mut all = [0; 1472];
    let mut put = |at: usize, bytes: &[u8]| all[at..][..bytes.len()].copy_from_slice(bytes);
    put(0, b"Simulated AMD GPU");
    put(1160, b"gfx942:sramecc+:xnack-");
    let limits = [1024, 1024, 1024, 1024, i32::MAX as u32, 65536, 65536];
    let numbers = [(296, Machine::MAX_SHARED_BYTES), (388, MULTIPROCESSORS), (688, 1)];
    for (at, number) in (320..).step_by(4).zip(limits).chain(numbers) {
        put(at, &number.to_le_bytes());
    }
    // SAFETY: the caller's promise.
    call(|_| device(ordinal).and_then(|_| unsafe { give(to, all) }))
}

#[unsafe(no_mangle)]
pub extern "C" fn hipSetDevice(ordinal: c_int) -> c_int {
    call(|_| device(ordinal).map(|device| DEVICE.set(device)))
}

#[unsafe(no_mangle)]
pub extern "C" fn hipDeviceEnablePeerAccess(peer: c_int, flags: c_uint) -> c_int {
    call(|runtime| {
        require(flags == 0 && device(peer)? != DEVICE.get(), InvalidValue)?;
        require(runtime.peers.insert((DEVICE.get(), device(peer)?)), PeerAccessAlreadyEnabled)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn hipDeviceGetP2PAttribute(
    value: *mut c_int,
    attribute: c_uint,
    from: c_int,
    to: c_int,
) -> c_int {
    call(|_| {
        require(device(from)? != device(to)?, InvalidDevice)?;
        // SAFETY: the caller's promise.
        require(attribute == 2, InvalidValue).and_then(|()| unsafe { give(value, 1) })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn hipStreamCreateWithFlags(stream: *mut usize, flags: c_uint) -> c_int {
    call(|runtime| {
        require(flags <= 1, InvalidValue)?;
        // SAFETY: the caller's promise.
        unsafe { give(stream, runtime.add(Object::Stream)) }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn hipStreamSynchronize(stream: usize) -> c_int {
    call(|runtime| runtime.check_stream(stream).and_then(|()| runtime.finish()))
}

#[unsafe(no_mangle)]
pub extern "C" fn hipStreamWaitEvent(stream: usize, event: usize, flags: c_uint) -> c_int {
    call(|runtime| {
        runtime.check_stream(stream)?;
        let event = runtime.objects.get(&event);
        require(matches!(event, Some((_, Object::Event { is_recorded: true }))), InvalidHandle)?;
        require(flags == 0, InvalidValue).and_then(|()| runtime.finish())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn hipStreamDestroy(stream: usize) -> c_int {
    call(|runtime| runtime.check_stream(stream).map(|()| _ = runtime.objects.remove(&stream)))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn hipEventCreateWithFlags(event: *mut usize, flags: c_uint) -> c_int {
    call(|runtime| {
        require(flags < 4, InvalidValue)?;
        // SAFETY: the caller's promise.
        unsafe { give(event, runtime.add(Object::Event { is_recorded: false })) }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn hipEventRecord(event: usize, stream: usize) -> c_int {
    call(|runtime| {
        runtime.check_stream(stream)?;
        require(matches!(runtime.own(event)?, Object::Event { .. }), InvalidHandle)?;
        runtime.objects.insert(event, (DEVICE.get(), Object::Event { is_recorded: true }));
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn hipEventDestroy(event: usize) -> c_int {
    call(|runtime| {
        let removed = runtime.objects.remove(&event);
        require(matches!(removed, Some((_, Object::Event { .. }))), InvalidHandle)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn hipExtMallocWithFlags(to: *mut u64, bytes: usize, flags: c_uint) -> c_int {
    call(|runtime| {
        require(flags <= 1 && bytes > 0, InvalidValue)?;
        let address = runtime.machine.alloc(DEVICE.get(), bytes as u64)?;
        runtime.machine.fill(address, bytes, 0xCD)?;
        runtime.allocations.insert(address, (DEVICE.get(), flags == 1));
        // SAFETY: the caller's promise.
        unsafe { give(to, address) }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn hipFree(address: u64) -> c_int {
    call(|runtime| {
        runtime.finish()?;
        runtime.allocations.remove(&address);
        Ok(runtime.machine.free(address)?)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn hipMemsetAsync(to: u64, byte: c_int, bytes: usize, stream: usize) -> c_int {
    call(|runtime| {
        runtime.check_stream(stream).and_then(|()| runtime.finish())?;
        Ok(runtime.machine.fill(to, bytes, byte as u8)?)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn hipMemcpyAsync(
    to: *mut u8,
    from: *const u8,
    bytes: usize,
    kind: c_uint,
    stream: usize,
) -> c_int {
    call(|runtime| {
        runtime.check_stream(stream).and_then(|()| runtime.finish())?;
        let (machine, target, source) =
            (&mut runtime.machine, to.addr() as u64, from.addr() as u64);
        match kind {
            // SAFETY: the caller's promise, for the side that is the host's.
            1 => machine.write(target, unsafe { slice::from_raw_parts(from, bytes) })?,
            // SAFETY: likewise.
            2 => machine.read(source, unsafe { slice::from_raw_parts_mut(to, bytes) })?,
            3 => machine.copy(target, source, bytes)?,
            _ => return Err(InvalidValue),
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn hipModuleLoadData(module: *mut usize, file: *const u64) -> c_int {
    call(|runtime| {
        require(file.is_aligned() && !file.is_null(), InvalidValue)?;
        // SAFETY: it is a whole ELF file, which ends with its 64-byte section headers.
        let file = unsafe {
            let (headers, count) = (file.add(5).read(), file.cast::<u16>().add(30).read());
            slice::from_raw_parts(file.cast(), headers as usize + 64 * usize::from(count))
        };
        let code = CodeObject::parse(file).map_err(|_| InvalidImage)?;
        let id = runtime.machine.load(DEVICE.get(), &code).map_err(Failure::from);
        let object = Object::Module(id.map_err(|_| NoBinaryForGpu)?, code);
        // SAFETY: the caller's promise.
        unsafe { give(module, runtime.add(object)) }
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn hipModuleGetFunction(
    function: *mut usize,
    module: usize,
    name: *const c_char,
) -> c_int {
    call(|runtime| {
        let Object::Module(_, code) = runtime.own(module)? else { return Err(InvalidHandle) };
        // SAFETY: the caller's promise.
        let name = unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned();
        require(code.kernel(&name).is_some(), NotFound)?;
        // SAFETY: the caller's promise.
        unsafe { give(function, runtime.add(Object::Function { module, name })) }
    })
}

/// A launch that is still queued then fails, for want of its code's memory.
#[unsafe(no_mangle)]
pub extern "C" fn hipModuleUnload(module: usize) -> c_int {
    call(|runtime| {
        let Object::Module(id, _) = runtime.own(module)? else { return Err(InvalidHandle) };
        runtime.objects.remove(&module);
        Ok(runtime.machine.unload(id)?)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
    blocks: *mut c_int,
    function: usize,
    threads: c_int,
    _shared_bytes: usize,
) -> c_int {
    call(|runtime| {
        require(matches!(runtime.own(function)?, Object::Function { .. }), InvalidHandle)?;
        require((1..=1024).contains(&threads), InvalidValue)?;
        // SAFETY: the caller's promise.
        unsafe {
            give(blocks, (runtime.machine.config().resident_blocks / MULTIPROCESSORS) as c_int)
        }
    })
}

/// # Safety
///
/// `values` points to a pointer for each of the kernel's parameters, to that many bytes.
unsafe fn launch(
    runtime: &mut Runtime,
    [function, stream]: [usize; 2],
    shape: &Launch,
    values: *const *const u8,
) -> Result<(), Failure> {
    runtime.check_stream(stream)?;
    let Object::Function { module, name } = runtime.own(function)? else {
        return Err(InvalidHandle);
    };
    let Object::Module(id, code) = runtime.own(module)? else { return Err(InvalidHandle) };
    let places = code.kernel(&name).ok_or(NotFound)?.parameters().iter().enumerate();
    // SAFETY: the caller's promise.
    let values =
        places.map(|(i, place)| unsafe { slice::from_raw_parts(*values.add(i), place.len()) });
    let values: Vec<_> = values.collect();
    for word in values.iter().flat_map(|value| value.as_chunks().0) {
        if let Some(&(owner, is_fine)) = runtime.allocations.get(&u64::from_le_bytes(*word)) {
            let is_peers = is_fine && runtime.peers.contains(&(DEVICE.get(), owner));
            require(owner == DEVICE.get() || is_peers, IllegalAddress)?;
        }
    }
    Ok(runtime.machine.launch(id, &name, shape, &values)?)
}

macro_rules! launches {
    ($($name:ident($cooperative:literal $(, $extra:ident)?)),*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            function: usize,
            x: c_uint, y: c_uint, z: c_uint,
            i: c_uint, j: c_uint, k: c_uint,
            shared_bytes: c_uint,
            stream: usize,
            values: *const *const u8,
            $($extra: *const *const u8,)?
        ) -> c_int {
            let mut shape = Launch::new([x, y, z], [i, j, k]);
            (shape.shared_bytes, shape.cooperative) = (shared_bytes, $cooperative);
            call(|runtime| {
                $(require($extra.is_null(), InvalidValue)?;)?
                // SAFETY: the caller's promise.
                unsafe { launch(runtime, [function, stream], &shape, values) }
            })
        }
    )*};
}

launches!(hipModuleLaunchKernel(false, extra), hipModuleLaunchCooperativeKernel(true));
