//! Plain, cooperative and cluster launches.

use atomscope_sim::{Entry, Launch};

use super::shape::{Config, shape, volume};
use super::{library, occupancy};
use crate::abi::{Code, Pointer, Result, Untyped};
use crate::driver::card::{Card, MULTIPROCESSORS};
use crate::driver::work::Work;
use crate::driver::{Function, Handle, Session, report};

pub(crate) fn plain(
    s: &mut Session,
    function: Handle,
    gx: u32,
    gy: u32,
    gz: u32,
    bx: u32,
    by: u32,
    bz: u32,
    shared: u32,
    stream: Handle,
    parameters: Pointer<Untyped>,
    extra: Pointer<Untyped>,
) -> Result {
    start(s, function, shape([gx, gy, gz], [bx, by, bz], shared), stream, parameters, extra)
}

pub(crate) fn cooperative(
    s: &mut Session,
    function: Handle,
    gx: u32,
    gy: u32,
    gz: u32,
    bx: u32,
    by: u32,
    bz: u32,
    shared: u32,
    stream: Handle,
    parameters: Pointer<Untyped>,
) -> Result {
    let mut launch = shape([gx, gy, gz], [bx, by, bz], shared);
    launch.cooperative = true;
    start(s, function, launch, stream, parameters, Pointer::NULL)
}

pub(crate) fn configured(
    s: &mut Session,
    config: Pointer<Config>,
    function: Handle,
    parameters: Pointer<Untyped>,
    extra: Pointer<Untyped>,
) -> Result {
    let config = config.read()?;
    start(s, function, config.shape()?, config.stream, parameters, extra)
}

pub(crate) fn start(
    s: &mut Session,
    function: Handle,
    launch: Launch,
    stream: Handle,
    parameters: Pointer<Untyped>,
    extra: Pointer<Untyped>,
) -> Result {
    let context = s.stream(stream)?.1.context;
    let work = prepare(s, context, function, launch, parameters, extra)?;
    s.submit(stream, &work)
}

pub(super) fn prepare(
    s: &mut Session,
    context: Handle,
    function: Handle,
    mut launch: Launch,
    parameters: Pointer<Untyped>,
    extra: Pointer<Untyped>,
) -> Result<Work> {
    let handle = library::function_in(s, Ok(context), function)?;
    let function = s.functions.get(handle)?;
    let (name, module) = (function.entry.name(), s.modules.get(function.module)?);
    launch.cluster = launch.cluster.or(function.required_cluster());
    let checked = match module.context == context {
        true => check(function, &launch, s.card),
        false => Err((Code::INVALID_HANDLE, "its stream is another context's".to_owned())),
    };
    checked.map_err(|(code, why)| {
        report::refuse(code, format_args!("cannot launch `{name}`: {why}"))
    })?;
    let parameters = parameter_bytes(&function.entry, parameters, extra)?;
    Ok(Work::Kernel { function: handle, launch, parameters })
}

/// The limits that are the driver's. The machine checks the rest.
fn check(
    function: &Function,
    launch: &Launch,
    card: Card,
) -> std::result::Result<(), (Code, String)> {
    if launch.shared_bytes > function.max_dynamic_shared {
        let (asked, most) = (launch.shared_bytes, function.max_dynamic_shared);
        let why = format!(
            "{asked} bytes of dynamic shared memory are more than its limit of {most}; \
             raise that with the function's attribute for it, up to {} with its static memory",
            card.block_shared_bytes
        );
        return Err((Code::INVALID_VALUE, why));
    }
    if let Some(cluster) = launch.cluster {
        let most = if card.arch >= 90 { function.max_cluster_blocks() } else { 1 };
        let divides =
            launch.grid.iter().zip(cluster).all(|(blocks, side)| blocks.is_multiple_of(side));
        if !(1..=most).contains(&volume(cluster)) || !divides {
            let why = format!("a cluster must divide the grid, and have 1 to {most} blocks");
            return Err((Code::INVALID_CLUSTER_SIZE, why));
        }
    }
    let threads = volume(launch.block);
    let resident =
        MULTIPROCESSORS * occupancy::resident(card, function, threads, launch.shared_bytes.into());
    if launch.cooperative && resident > 0 && volume(launch.grid) > resident {
        let why = format!("only {resident} such blocks can run at once; launch at most that many");
        return Err((Code::COOPERATIVE_LAUNCH_TOO_LARGE, why));
    }
    Ok(())
}

/// The parameters come either as a pointer to each, or in `extra` as one buffer.
fn parameter_bytes(
    entry: &Entry,
    parameters: Pointer<Untyped>,
    extra: Pointer<Untyped>,
) -> Result<Vec<u8>> {
    let mut bytes = vec![0; entry.parameter_bytes()];
    if !extra.is_null() {
        Code::INVALID_VALUE.unless(parameters.is_null())?;
        return packed_parameters(extra, bytes.len());
    }
    for (index, parameter) in entry.parameters().enumerate() {
        let value = parameters.at(index).read()?.read_bytes(parameter.size)?;
        bytes[parameter.offset..][..parameter.size].copy_from_slice(&value);
    }
    Ok(bytes)
}

fn packed_parameters(mut extra: Pointer<Untyped>, needed: usize) -> Result<Vec<u8>> {
    const END: u64 = 0;
    const BUFFER: u64 = 1;
    const SIZE: u64 = 2;
    let (mut buffer, mut size) = (Untyped::NULL, 0);
    loop {
        match extra.read()?.address() {
            END if needed == 0 => return Ok(Vec::new()),
            END if size >= needed => return buffer.read_bytes(needed),
            BUFFER => buffer = extra.at(1).read()?,
            SIZE => size = extra.at(1).read()?.cast().read()?,
            _ => return Err(Code::INVALID_VALUE),
        }
        extra = extra.at(2);
    }
}
