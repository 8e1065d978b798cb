//! The runtime's calls that work, of CUDA 12 and 13 alike. A name with `_v2` or `_v3` is 12's.
//! Arguments at the end that only tune performance are left out.

#![allow(clippy::redundant_closure_call)]

use crate::abi::{Pointer, Result, Text};
use crate::calls::copy::AT_ONCE;
use crate::calls::{attribute, capture, context, device, event, fill, function, general, graph};
use crate::calls::{library, memory, node, occupancy, pointer, pool, stream};
use crate::driver::{Handle, Session};
use crate::exports::lookup;
use crate::runtime::launch::{self, Config, Dim3, with_kernel};
use crate::runtime::memory::{Extent, Pitched};
use crate::runtime::{self as rt, errors, properties, registry, version};

/// `cudaChannelFormatDesc`.
#[repr(C)]
struct Channels([i32; 5]);

/// For a call that tunes or profiles a GPU.
fn ignore(s: &mut Session) -> Result {
    s.current().map(drop)
}

/// The hook says by a `char` whether it worked.
fn initialize_module(binary: Handle) -> u8 {
    u8::from(
        fallible!(__cudaInitModule, registry::initialize(&mut rt::device::enter(false)?, binary))
            == 0,
    )
}

fn entry_point(
    s: &mut Session,
    name: Text,
    out: Pointer<usize>,
    flags: u64,
    status: Pointer<i32>,
) -> Result {
    let version = version::of_runtime().min(crate::driver::version::claimed());
    entry_point_of(s, name, out, version, flags, status)
}

/// With no flag, the default stream is the one that the caller was compiled with.
fn entry_point_of(
    s: &mut Session,
    name: Text,
    out: Pointer<usize>,
    version: u32,
    flags: u64,
    status: Pointer<i32>,
) -> Result {
    let flags = if flags == 0 && s.per_thread { lookup::PER_THREAD_DEFAULT_STREAM } else { flags };
    lookup::address(name, out, version, flags, status)
}

infallible! {
    __cudaRegisterFatBinary(image) -> Handle => registry::add_binary;
    __cudaRegisterFatBinaryEnd() -> () => || ();
    __cudaUnregisterFatBinary(binary) -> () => registry::remove_binary;
    __cudaRegisterFunction(binary, address, other, name) -> () => registry::add_symbol::<true>;
    __cudaRegisterVar(binary, address, other, name) -> () => registry::add_symbol::<false>;
    __cudaRegisterManagedVar(binary, slot, other, name, external, size) -> () => registry::add_managed;
    // These two serve device code that uses the host's variables and functions, which is refused.
    __cudaRegisterHostVar() -> () => || ();
    __cudaRegisterUnifiedTable() -> () => || ();
    __cudaInitModule(binary) -> u8 => initialize_module;
    cudaGetLastError() -> i32 => errors::take;
    cudaPeekAtLastError() -> i32 => errors::peek;
    cudaGetErrorName(error) -> usize => errors::text::<{ general::NAME }>;
    cudaGetErrorString(error) -> usize => errors::text::<{ general::DESCRIPTION }>;
    cudaCreateChannelDesc(x, y, z, w, kind) -> Channels => |x, y, z, w, kind| Channels([x, y, z, w, kind]);
}

without_driver! {
    __cudaPushCallConfiguration(grid: Dim3, block: Dim3, shared, stream) => launch::push;
    __cudaPopCallConfiguration(grid, block, shared, stream) => launch::pop;
    // The address serves as the handle, so that a failure to load shows at the launch.
    __cudaGetKernel(out, function) => Pointer::<u64>::write;
    cudaDriverGetVersion(out) => general::driver_version;
    cudaRuntimeGetVersion(out) => version::write;
}

with_driver! { rt::device::open:
    cudaGetDeviceCount(out) => device::count;
    cudaGetDevice(out) => rt::device::get;
    cudaSetDevice(device) => rt::device::select;
    cudaInitDevice(device, flags, has_flags) => rt::device::initialize;
    cudaSetDeviceFlags(flags) => rt::device::set_flags;
    cudaDeviceReset() => rt::device::reset;
    cudaThreadExit() => rt::device::reset;
    cudaGetDeviceProperties(out, device) => properties::write::<false>;
    cudaGetDeviceProperties_v2(out, device) => properties::write::<true>;
    cudaDeviceGetAttribute(out, attribute, device) => attribute::of_device;
    cudaDeviceGetPCIBusId(out, capacity, device) => device::bus_id;
    cudaDeviceCanAccessPeer(out, device, peer) => device::can_access_peer;
    cudaDeviceGetP2PAttribute(out, attribute, device, peer) => device::peer_attribute;
    cudaGetDriverEntryPoint(name, out, flags, status) + _ptsz => entry_point;
    cudaGetDriverEntryPointByVersion(name, out, version, flags, status) + _ptsz => entry_point_of;
}

with_driver! { rt::device::enter:
    cudaDeviceSynchronize() => |s| context::synchronize(s, 0);
    cudaThreadSynchronize() => |s| context::synchronize(s, 0);
    cudaGetDeviceFlags(out) => rt::device::flags;
    cudaDeviceEnablePeerAccess(peer, flags) => rt::device::enable_peer;
    cudaDeviceDisablePeerAccess(peer) => rt::device::disable_peer;
    cudaDeviceGetLimit(out, limit) => context::limit;
    cudaDeviceSetLimit(limit, value) => context::set_limit;
    cudaDeviceGetCacheConfig(out) => context::cache_preference;
    cudaDeviceSetCacheConfig(preference) => context::set_cache_preference;
    cudaDeviceGetStreamPriorityRange(least, greatest) => stream::priority_range;
    cudaDeviceSetSharedMemConfig() => ignore;
    cudaFuncSetSharedMemConfig() => ignore;
    cudaCtxResetPersistingL2Cache() => ignore;
    cudaProfilerStart() => ignore;
    cudaProfilerStop() => ignore;

    __cudaLaunchKernel(f, grid: Dim3, block: Dim3, parameters, shared, stream) + _ptsz => launch::plain::<false>;
    cudaLaunchKernel(f, grid: Dim3, block: Dim3, parameters, shared, stream) + _ptsz => launch::plain::<false>;
    cudaLaunchCooperativeKernel(f, grid: Dim3, block: Dim3, parameters, shared, stream) + _ptsz => launch::plain::<true>;
    cudaLaunchKernelExC(config, f, parameters) + _ptsz => launch::configured;
    cudaGetKernel(out, f) => |s, out: Pointer<Handle>, f| out.write(registry::kernel(s, f)?);
    cudaGetFuncBySymbol(out, f) => launch::driver_function;
    cudaFuncGetAttributes(out, f) => launch::attributes;
    cudaFuncSetAttribute(f, attribute, value) => |s, f, attribute, value| with_kernel(s, f, |s, f| function::set_attribute(s, f, attribute, value));
    cudaFuncSetCacheConfig(f, preference) => |s, f, preference| with_kernel(s, f, |s, f| function::set_cache_preference(s, f, preference));
    cudaFuncGetName(out, f) => |s, out, f| with_kernel(s, f, |s, f| function::name(s, out, f));
    cudaFuncGetParamInfo(f, index, offset, size) => |s, f, index, offset, size| with_kernel(s, f, |s, f| function::parameter(s, f, index, offset, size));
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(out, f, threads, shared) => |s, out, f, threads, shared| with_kernel(s, f, |s, f| occupancy::blocks(s, out, f, threads, shared));
    cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(out, f, threads, shared) => |s, out, f, threads, shared| with_kernel(s, f, |s, f| occupancy::blocks(s, out, f, threads, shared));
    cudaOccupancyAvailableDynamicSMemPerBlock(out, f, blocks, threads) => |s, out, f, blocks, threads| with_kernel(s, f, |s, f| occupancy::available_shared(s, out, f, blocks, threads));
    cudaOccupancyMaxActiveClusters(out, f, config) => |s, out, f, config: Pointer<Config>| with_kernel(s, f, |s, f| occupancy::clusters(s, out, f, config.read()?.shape()?));
    cudaOccupancyMaxPotentialClusterSize(out, f, config) => |s, out, f, config: Pointer<Config>| with_kernel(s, f, |s, f| occupancy::largest_cluster(s, out, f, config.read()?.shape()?));
    cudaLibraryLoadData(out, image, options, values, count) => library::load;
    cudaLibraryLoadFromFile(out, path, options, values, count) => library::load_file;
    cudaLibraryUnload(library) => library::unload;
    cudaLibraryGetKernel(out, library, name) => library::kernel;
    cudaLibraryGetGlobal(address, size, library, name) => library::global;

    cudaMemGetInfo(free, total) => memory::usage;
    cudaMalloc(out, size) => rt::memory::alloc;
    cudaMallocPitch(out, pitch, width, height) => rt::memory::alloc_pitched;
    cudaMalloc3D(out, extent: Extent) => rt::memory::alloc_cuboid;
    cudaMallocManaged(out, size, flags) => rt::memory::alloc_managed;
    cudaFree(address) => memory::free;
    cudaMallocHost(out, size) => |s, out, size| memory::alloc_pinned(s, out, size, 0);
    cudaHostAlloc(out, size, flags) => memory::alloc_pinned;
    cudaFreeHost(address) => memory::free_pinned;
    cudaHostRegister(start, size, flags) => memory::register;
    cudaHostUnregister(address) => memory::unregister;
    cudaHostGetDevicePointer(out, address, flags) => pointer::device_address;
    cudaHostGetFlags(out, address) => pointer::pinned_flags;
    cudaPointerGetAttributes(out, address) => rt::memory::attributes;
    cudaGetSymbolAddress(out, symbol) => rt::memory::symbol_address;
    cudaGetSymbolSize(out, symbol) => rt::memory::symbol_size;
    cudaMemAdvise(address, size) => pointer::placement_hint;
    cudaMemAdvise_v2(address, size) => pointer::placement_hint;
    cudaMemPrefetchAsync(address, size) + _ptsz => pointer::placement_hint;
    cudaMemPrefetchAsync_v2(address, size) + _ptsz => pointer::placement_hint;
    cudaStreamAttachMemAsync(stream, address, size) + _ptsz => pointer::attach;
    cudaMallocAsync(out, size, stream) + _ptsz => pool::alloc;
    cudaMallocFromPoolAsync(out, size, pool, stream) + _ptsz => pool::alloc_from;
    cudaFreeAsync(address, stream) + _ptsz => pool::free;
    cudaDeviceGetDefaultMemPool(out, device) => pool::of_device;
    cudaDeviceGetMemPool(out, device) => pool::of_device;
    cudaMemPoolGetAttribute(pool, attribute, out) => pool::attribute;
    cudaMemPoolSetAttribute(pool, attribute, value) => pool::set_attribute;
    cudaMemPoolTrimTo(pool) => pool::trim;

    cudaMemcpy(to, from, size, kind) + _ptds => |s, to, from, size, kind| rt::memory::copy(s, to, from, size, kind, AT_ONCE);
    cudaMemcpyAsync(to, from, size, kind, stream) + _ptsz => rt::memory::copy;
    cudaMemcpyPeer(to, a, from, b, size) => |s, to, a, from, b, size| rt::memory::copy_peer(s, to, a, from, b, size, AT_ONCE);
    cudaMemcpyPeerAsync(to, a, from, b, size, stream) => rt::memory::copy_peer;
    cudaMemcpy2D(to, a, from, b, width, height, kind) + _ptds => |s, to, a, from, b, width, height, kind| rt::memory::copy_rectangle(s, to, a, from, b, width, height, kind, AT_ONCE);
    cudaMemcpy2DAsync(to, a, from, b, width, height, kind, stream) + _ptsz => rt::memory::copy_rectangle;
    cudaMemcpy3D(shape) + _ptds => |s, shape| rt::memory::copy_cuboid(s, shape, AT_ONCE);
    cudaMemcpy3DAsync(shape, stream) + _ptsz => rt::memory::copy_cuboid;
    cudaMemcpyToSymbol(to, from, size, offset, kind) + _ptds => |s, to, from, size, offset, kind| rt::memory::copy_to_symbol(s, to, from, size, offset, kind, AT_ONCE);
    cudaMemcpyToSymbolAsync(to, from, size, offset, kind, stream) + _ptsz => rt::memory::copy_to_symbol;
    cudaMemcpyFromSymbol(to, from, size, offset, kind) + _ptds => |s, to, from, size, offset, kind| rt::memory::copy_from_symbol(s, to, from, size, offset, kind, AT_ONCE);
    cudaMemcpyFromSymbolAsync(to, from, size, offset, kind, stream) + _ptsz => rt::memory::copy_from_symbol;
    cudaMemset(to, value, count) + _ptds => fill::row_at_once::<1>;
    cudaMemsetAsync(to, value, count, stream) + _ptsz => fill::row::<1>;
    cudaMemset2D(to, pitch, value, width, height) + _ptds => fill::rows_at_once::<1>;
    cudaMemset2DAsync(to, pitch, value, width, height, stream) + _ptsz => fill::rows::<1>;
    cudaMemset3D(to: Pitched, value, extent: Extent) + _ptds => |s, to, value, extent| rt::memory::fill_cuboid(s, to, value, extent, AT_ONCE);
    cudaMemset3DAsync(to: Pitched, value, extent: Extent, stream) + _ptsz => rt::memory::fill_cuboid;

    cudaStreamCreate(out) => |s, out| stream::create(s, out, 0, 0);
    cudaStreamCreateWithFlags(out, flags) => |s, out, flags| stream::create(s, out, flags, 0);
    cudaStreamCreateWithPriority(out, flags, priority) => stream::create;
    cudaStreamDestroy(stream) => stream::destroy;
    cudaStreamSynchronize(stream) + _ptsz => stream::synchronize;
    cudaStreamQuery(stream) + _ptsz => stream::query;
    cudaStreamGetFlags(stream, out) + _ptsz => stream::flags;
    cudaStreamGetPriority(stream, out) + _ptsz => stream::priority;
    cudaStreamGetId(stream, out) + _ptsz => stream::id;
    cudaStreamGetDevice(stream, out) + _ptsz => stream::device;
    cudaStreamAddCallback(stream, function, data, flags) + _ptsz => stream::call_back;
    cudaLaunchHostFunc(stream, function, data) + _ptsz => stream::call_host;
    cudaStreamWaitEvent(stream, event, flags) + _ptsz => event::wait_in_stream;
    cudaEventCreate(out) => |s, out| event::create(s, out, 0);
    cudaEventCreateWithFlags(out, flags) => event::create;
    cudaEventDestroy(event) => event::destroy;
    cudaEventRecord(event, stream) + _ptsz => |s, event, stream| event::record(s, event, stream, 0);
    cudaEventRecordWithFlags(event, stream, flags) + _ptsz => event::record;
    cudaEventSynchronize(event) => event::synchronize;
    cudaEventQuery(event) => event::query;
    cudaEventElapsedTime(out, start, end) => event::elapsed;
    cudaEventElapsedTime_v2(out, start, end) => event::elapsed;

    cudaStreamBeginCapture(stream, mode) + _ptsz => capture::begin;
    cudaStreamEndCapture(stream, out) + _ptsz => capture::end;
    cudaStreamIsCapturing(stream, out) + _ptsz => capture::status;
    cudaStreamGetCaptureInfo(stream, status, id, graph, tips, edges, count) + _ptsz => capture::details_with_edges;
    cudaStreamGetCaptureInfo_v2(stream, status, id, graph, tips, count) + _ptsz => capture::details;
    cudaStreamGetCaptureInfo_v3(stream, status, id, graph, tips, edges, count) + _ptsz => capture::details_with_edges;
    cudaThreadExchangeStreamCaptureMode(mode) => capture::exchange_mode;
    cudaGraphCreate(out, flags) => graph::create;
    cudaGraphClone(out, graph) => graph::duplicate;
    cudaGraphDestroy(graph) => graph::destroy;
    cudaGraphDestroyNode(node) => graph::destroy_node;
    cudaGraphAddKernelNode(out, graph, after, count, what) => node::add::<rt::graph::Kernel>;
    cudaGraphAddMemcpyNode(out, graph, after, count, what) => node::add::<rt::memory::Cuboid>;
    cudaGraphAddMemcpyNode1D(out, graph, after, count, to, from, size, kind) => rt::graph::add_copy;
    cudaGraphAddMemcpyNodeToSymbol(out, graph, after, count, to, from, size, offset, kind) => rt::graph::add_symbol_copy::<true>;
    cudaGraphAddMemcpyNodeFromSymbol(out, graph, after, count, to, from, size, offset, kind) => rt::graph::add_symbol_copy::<false>;
    cudaGraphAddMemsetNode(out, graph, after, count, what) => node::add::<node::Fill>;
    cudaGraphAddHostNode(out, graph, after, count, what) => node::add::<node::Host>;
    cudaGraphAddEmptyNode(out, graph, after, count) => node::add_empty;
    cudaGraphAddChildGraphNode(out, graph, after, count, child) => node::add_child;
    cudaGraphKernelNodeSetParams(node, what) => node::set::<rt::graph::Kernel>;
    cudaGraphMemcpyNodeSetParams(node, what) => node::set::<rt::memory::Cuboid>;
    cudaGraphMemsetNodeSetParams(node, what) => node::set::<node::Fill>;
    cudaGraphHostNodeSetParams(node, what) => node::set::<node::Host>;
    cudaGraphAddDependencies(graph, from, to, data, count) => rt::graph::change_edges::<true>;
    cudaGraphAddDependencies_v2(graph, from, to, data, count) => graph::change_edges::<true>;
    cudaGraphRemoveDependencies(graph, from, to, data, count) => rt::graph::change_edges::<false>;
    cudaGraphRemoveDependencies_v2(graph, from, to, data, count) => graph::change_edges::<false>;
    cudaGraphGetNodes(graph, out, count) => graph::nodes::<false>;
    cudaGraphGetRootNodes(graph, out, count) => graph::nodes::<true>;
    cudaGraphGetEdges(graph, from, to, data, count) => rt::graph::edges;
    cudaGraphGetEdges_v2(graph, from, to, data, count) => graph::edges;
    cudaGraphNodeGetType(node, out) => graph::node_type;
    cudaGraphInstantiate(out, graph) => graph::instantiate;
    cudaGraphInstantiateWithFlags(out, graph) => graph::instantiate;
    cudaGraphInstantiateWithParams(out, graph, parameters) + _ptsz => graph::instantiate_with;
    cudaGraphUpload(graph, stream) + _ptsz => graph::upload;
    cudaGraphLaunch(graph, stream) + _ptsz => graph::launch;
    cudaGraphExecDestroy(graph) => graph::destroy_executable;
    cudaGraphExecUpdate(graph, new, details) => graph::update_with_details;
    cudaGraphExecKernelNodeSetParams(graph, node, what) => node::set_in_executable::<rt::graph::Kernel>;
    cudaGraphExecMemcpyNodeSetParams(graph, node, what) => node::set_in_executable::<rt::memory::Cuboid>;
    cudaGraphExecMemsetNodeSetParams(graph, node, what) => node::set_in_executable::<node::Fill>;
    cudaGraphExecHostNodeSetParams(graph, node, what) => node::set_in_executable::<node::Host>;
}
