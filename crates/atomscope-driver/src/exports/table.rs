//! The calls that work. A row is a symbol and its arguments, the version of CUDA that brought it,
//! and the function behind it. `+ _ptsz` or `+ _ptds` adds the symbol's twin for which stream 0 is
//! the calling thread's own. Arguments at the end that only tune performance are left out.

use super::symbol::Symbol;
use crate::abi::Pointer;
use crate::calls::copy::{self, AT_ONCE};
use crate::calls::shape::Config;
use crate::calls::{attribute, context, device, event, function, launch, library, memory, module};
use crate::calls::{capture, fill, general, graph, node, occupancy, pointer, pool, stream};
use crate::driver::{self, Session};

macro_rules! with_session {
    ($($name:ident $arguments:tt $since:literal $(+ $suffix:ident)? => $function:expr;)*) => {
        &[$(
            with_session!(@ $name, false, $since, $arguments, $function),
            $(with_session!(@ $name $suffix, true, $since, $arguments, $function),)?
        )*]
    };
    (@ $($name:ident)+, $per_thread:literal, $since:literal, ($($argument:ident),*), $function:expr) => {
        export!($($name)+, $since, ($($argument),*), $function(&mut Session::open($per_thread)? $(, $argument)*))
    };
}

pub(super) static BEFORE_INIT: &[Symbol] = without_session! {
    cuInit(flags) 2000 => driver::initialize;
    cuDriverGetVersion(out) 2020 => general::driver_version;
    cuGetExportTable(out, id) 3000 => general::export_table;
    cuGetErrorName(error, out) 6000 => general::error_text::<{ general::NAME }>;
    cuGetErrorString(error, out) 6000 => general::error_text::<{ general::DESCRIPTION }>;
};

#[allow(clippy::redundant_closure_call)]
pub(super) static AFTER_INIT: &[Symbol] = with_session! {
    cuDeviceGet(out, ordinal) 2000 => device::get;
    cuDeviceGetCount(out) 2000 => device::count;
    cuDeviceGetName(out, capacity, device) 2000 => device::name;
    cuDeviceGetUuid(out, device) 9020 => device::uuid;
    cuDeviceGetUuid_v2(out, device) 11040 => device::uuid;
    cuDeviceGetPCIBusId(out, capacity, device) 4010 => device::bus_id;
    cuDeviceTotalMem_v2(out, device) 3020 => device::total_memory;
    cuDeviceComputeCapability(major, minor, device) 2000 => device::compute_capability;
    cuDeviceGetAttribute(out, attribute, device) 2000 => attribute::of_device;
    cuDeviceCanAccessPeer(out, device, peer) 4000 => device::can_access_peer;
    cuDeviceGetP2PAttribute(out, attribute, device, peer) 8000 => device::peer_attribute;
    cuCtxEnablePeerAccess(peer, flags) 4000 => device::enable_peer;
    cuCtxDisablePeerAccess(peer) 4000 => device::disable_peer;

    cuDevicePrimaryCtxRetain(out, device) 7000 => context::retain_primary;
    cuDevicePrimaryCtxRelease(device) 7000 => context::release_primary;
    cuDevicePrimaryCtxRelease_v2(device) 11000 => context::release_primary;
    cuDevicePrimaryCtxReset(device) 7000 => context::reset_primary;
    cuDevicePrimaryCtxReset_v2(device) 11000 => context::reset_primary;
    cuDevicePrimaryCtxSetFlags(device, flags) 7000 => context::set_primary_flags;
    cuDevicePrimaryCtxSetFlags_v2(device, flags) 11000 => context::set_primary_flags;
    cuDevicePrimaryCtxGetState(device, flags, active) 7000 => context::primary_state;
    cuCtxCreate_v2(out, flags, device) 3020 => context::create;
    cuCtxCreate_v3(out, affinities, count, flags, device) 11040 => context::create_with_affinity;
    cuCtxCreate_v4(out, parameters, flags, device) 12050 => context::create_with_parameters;
    cuCtxDestroy_v2(context) 4000 => context::destroy;
    cuCtxPushCurrent_v2(context) 4000 => context::push;
    cuCtxPopCurrent_v2(out) 4000 => context::pop;
    cuCtxSetCurrent(context) 4000 => context::set_current;
    cuCtxGetCurrent(out) 4000 => context::current;
    cuCtxGetDevice(out) 2000 => |s, out| context::device(s, out, 0);
    cuCtxGetDevice_v2(out, context) 13000 => context::device;
    cuCtxSynchronize() 2000 => |s| context::synchronize(s, 0);
    cuCtxSynchronize_v2(context) 13000 => context::synchronize;
    cuCtxGetId(context, out) 12000 => context::id;
    cuCtxGetApiVersion(context, out) 3020 => context::api_version;
    cuCtxGetFlags(out) 7000 => context::flags;
    cuCtxSetFlags(flags) 12010 => context::set_flags;
    cuCtxGetLimit(out, limit) 3010 => context::limit;
    cuCtxSetLimit(limit, value) 3010 => context::set_limit;
    cuCtxGetCacheConfig(out) 3020 => context::cache_preference;
    cuCtxSetCacheConfig(preference) 3020 => context::set_cache_preference;
    cuCtxGetStreamPriorityRange(least, greatest) 5050 => stream::priority_range;

    cuModuleLoad(out, path) 2000 => module::load_file;
    cuModuleLoadData(out, image) 2000 => module::load;
    cuModuleLoadFatBinary(out, image) 2000 => module::load;
    cuModuleLoadDataEx(out, image, count, options, values) 2010 => module::load_with_options;
    cuModuleUnload(module) 2000 => module::unload;
    cuModuleGetFunction(out, module, name) 2000 => module::function;
    cuModuleGetFunctionCount(out, module) 12040 => module::function_count;
    cuModuleEnumerateFunctions(out, count, module) 12040 => module::functions;
    cuModuleGetGlobal_v2(address, size, module, name) 3020 => module::global;
    cuModuleGetLoadingMode(out) 11070 => module::loading_mode;
    cuLibraryLoadData(out, image, options, values, count) 12000 => library::load;
    cuLibraryLoadFromFile(out, path, options, values, count) 12000 => library::load_file;
    cuLibraryUnload(library) 12000 => library::unload;
    cuLibraryGetKernel(out, library, name) 12000 => library::kernel;
    cuLibraryGetModule(out, library) 12000 => library::module;
    cuLibraryGetGlobal(address, size, library, name) 12000 => library::global;
    cuKernelGetFunction(out, kernel) 12000 => library::function;
    cuFuncGetAttribute(out, attribute, function) 2020 => function::attribute;
    cuFuncSetAttribute(function, attribute, value) 9000 => function::set_attribute;
    cuFuncSetCacheConfig(function, preference) 3000 => function::set_cache_preference;
    cuFuncGetModule(out, function) 11000 => function::module;
    cuFuncGetName(out, function) 12030 => function::name;
    cuFuncGetParamInfo(function, index, offset, size) 12040 => function::parameter;

    cuLaunchKernel(f, gx, gy, gz, bx, by, bz, shared, stream, parameters, extra) 4000 + _ptsz => launch::plain;
    cuLaunchCooperativeKernel(f, gx, gy, gz, bx, by, bz, shared, stream, parameters) 9000 + _ptsz => launch::cooperative;
    cuLaunchKernelEx(config, f, parameters, extra) 11060 + _ptsz => launch::configured;
    cuOccupancyMaxActiveBlocksPerMultiprocessor(out, f, threads, shared) 6050 => occupancy::blocks;
    cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(out, f, threads, shared) 7000 => occupancy::blocks;
    cuOccupancyMaxPotentialBlockSize(grid, block, f, shared_for, shared, limit) 6050 => occupancy::best_block;
    cuOccupancyMaxPotentialBlockSizeWithFlags(grid, block, f, shared_for, shared, limit) 7000 => occupancy::best_block;
    cuOccupancyAvailableDynamicSMemPerBlock(out, f, blocks, threads) 10020 => occupancy::available_shared;
    cuOccupancyMaxActiveClusters(out, f, config) 11070 => |s, out, f, config: Pointer<Config>| occupancy::clusters(s, out, f, config.read()?.shape()?);
    cuOccupancyMaxPotentialClusterSize(out, f, config) 11070 => |s, out, f, config: Pointer<Config>| occupancy::largest_cluster(s, out, f, config.read()?.shape()?);

    cuMemGetInfo_v2(free, total) 3020 => memory::usage;
    cuMemAlloc_v2(out, size) 3020 => memory::alloc;
    cuMemAllocPitch_v2(out, pitch, width, height, element) 3020 => memory::alloc_pitched;
    cuMemAllocManaged(out, size, flags) 6000 => memory::alloc_managed;
    cuMemFree_v2(address) 3020 => memory::free;
    cuMemAllocHost_v2(out, size) 3020 => |s, out, size| memory::alloc_pinned(s, out, size, 0);
    cuMemHostAlloc(out, size, flags) 2020 => memory::alloc_pinned;
    cuMemFreeHost(address) 2000 => memory::free_pinned;
    cuMemHostRegister_v2(start, size, flags) 6050 => memory::register;
    cuMemHostUnregister(address) 4000 => memory::unregister;
    cuMemHostGetDevicePointer_v2(out, address, flags) 3020 => pointer::device_address;
    cuMemHostGetFlags(out, address) 2030 => pointer::pinned_flags;
    cuMemGetAddressRange_v2(start, size, address) 3020 => pointer::range;
    cuPointerGetAttribute(out, attribute, address) 4000 => pointer::attribute;
    cuPointerGetAttributes(count, attributes, outs, address) 7000 => pointer::attributes;
    cuMemAdvise(address, size) 8000 => pointer::placement_hint;
    cuMemAdvise_v2(address, size) 12020 => pointer::placement_hint;
    cuMemPrefetchAsync(address, size) 8000 + _ptsz => pointer::placement_hint;
    cuMemPrefetchAsync_v2(address, size) 12020 + _ptsz => pointer::placement_hint;
    cuStreamAttachMemAsync(stream, address, size) 6000 + _ptsz => pointer::attach;
    cuMemAllocAsync(out, size, stream) 11020 + _ptsz => pool::alloc;
    cuMemAllocFromPoolAsync(out, size, pool, stream) 11020 + _ptsz => pool::alloc_from;
    cuMemFreeAsync(address, stream) 11020 + _ptsz => pool::free;
    cuDeviceGetDefaultMemPool(out, device) 11020 => pool::of_device;
    cuDeviceGetMemPool(out, device) 11020 => pool::of_device;
    cuMemPoolGetAttribute(pool, attribute, out) 11020 => pool::attribute;
    cuMemPoolSetAttribute(pool, attribute, value) 11020 => pool::set_attribute;
    cuMemPoolTrimTo(pool) 11020 => pool::trim;

    cuMemcpy(to, from, size) 4000 + _ptds => |s, to, from, size| copy::any(s, to, from, size, AT_ONCE);
    cuMemcpyAsync(to, from, size, stream) 4000 + _ptsz => copy::any;
    cuMemcpyHtoD_v2(to, from, size) 3020 + _ptds => |s, to, from, size| copy::to_device(s, to, from, size, AT_ONCE);
    cuMemcpyHtoDAsync_v2(to, from, size, stream) 3020 + _ptsz => copy::to_device;
    cuMemcpyDtoH_v2(to, from, size) 3020 + _ptds => |s, to, from, size| copy::to_host(s, to, from, size, AT_ONCE);
    cuMemcpyDtoHAsync_v2(to, from, size, stream) 3020 + _ptsz => copy::to_host;
    cuMemcpyDtoD_v2(to, from, size) 3020 + _ptds => |s, to, from, size| copy::on_device(s, to, from, size, AT_ONCE);
    cuMemcpyDtoDAsync_v2(to, from, size, stream) 3020 + _ptsz => copy::on_device;
    cuMemcpyPeer(to, a, from, b, size) 4000 + _ptds => |s, to, a, from, b, size| copy::peer(s, to, a, from, b, size, AT_ONCE);
    cuMemcpyPeerAsync(to, a, from, b, size, stream) 4000 + _ptsz => copy::peer;
    cuMemcpy2D_v2(shape) 3020 + _ptds => |s, shape| copy::rectangle(s, shape, AT_ONCE);
    cuMemcpy2DUnaligned_v2(shape) 3020 + _ptds => |s, shape| copy::rectangle(s, shape, AT_ONCE);
    cuMemcpy2DAsync_v2(shape, stream) 3020 + _ptsz => copy::rectangle;
    cuMemcpy3D_v2(shape) 3020 + _ptds => |s, shape| copy::cuboid(s, shape, AT_ONCE);
    cuMemcpy3DAsync_v2(shape, stream) 3020 + _ptsz => copy::cuboid;
    cuMemsetD8_v2(to, value, count) 3020 + _ptds => fill::row_at_once::<1>;
    cuMemsetD16_v2(to, value, count) 3020 + _ptds => fill::row_at_once::<2>;
    cuMemsetD32_v2(to, value, count) 3020 + _ptds => fill::row_at_once::<4>;
    cuMemsetD8Async(to, value, count, stream) 3020 + _ptsz => fill::row::<1>;
    cuMemsetD16Async(to, value, count, stream) 3020 + _ptsz => fill::row::<2>;
    cuMemsetD32Async(to, value, count, stream) 3020 + _ptsz => fill::row::<4>;
    cuMemsetD2D8_v2(to, pitch, value, width, height) 3020 + _ptds => fill::rows_at_once::<1>;
    cuMemsetD2D16_v2(to, pitch, value, width, height) 3020 + _ptds => fill::rows_at_once::<2>;
    cuMemsetD2D32_v2(to, pitch, value, width, height) 3020 + _ptds => fill::rows_at_once::<4>;
    cuMemsetD2D8Async(to, pitch, value, width, height, stream) 3020 + _ptsz => fill::rows::<1>;
    cuMemsetD2D16Async(to, pitch, value, width, height, stream) 3020 + _ptsz => fill::rows::<2>;
    cuMemsetD2D32Async(to, pitch, value, width, height, stream) 3020 + _ptsz => fill::rows::<4>;

    cuStreamCreate(out, flags) 2000 => |s, out, flags| stream::create(s, out, flags, 0);
    cuStreamCreateWithPriority(out, flags, priority) 5050 => stream::create;
    cuStreamDestroy_v2(stream) 4000 => stream::destroy;
    cuStreamSynchronize(stream) 2000 + _ptsz => stream::synchronize;
    cuStreamQuery(stream) 2000 + _ptsz => stream::query;
    cuStreamGetFlags(stream, out) 5050 + _ptsz => stream::flags;
    cuStreamGetPriority(stream, out) 5050 + _ptsz => stream::priority;
    cuStreamGetId(stream, out) 12000 + _ptsz => stream::id;
    cuStreamGetDevice(stream, out) 12080 + _ptsz => stream::device;
    cuStreamGetCtx(stream, out) 9020 + _ptsz => |s, stream, out| stream::context(s, stream, out, Pointer::NULL);
    cuStreamGetCtx_v2(stream, out, green) 12050 + _ptsz => stream::context;
    cuStreamIsCapturing(stream, out) 10000 + _ptsz => capture::status;
    cuStreamAddCallback(stream, function, data, flags) 5000 + _ptsz => stream::call_back;
    cuLaunchHostFunc(stream, function, data) 10000 + _ptsz => stream::call_host;
    cuStreamWaitEvent(stream, event, flags) 3020 + _ptsz => event::wait_in_stream;
    cuEventCreate(out, flags) 2000 => event::create;
    cuEventDestroy_v2(event) 4000 => event::destroy;
    cuEventRecord(event, stream) 2000 + _ptsz => |s, event, stream| event::record(s, event, stream, 0);
    cuEventRecordWithFlags(event, stream, flags) 11010 + _ptsz => event::record;
    cuEventSynchronize(event) 2000 => event::synchronize;
    cuEventQuery(event) 2000 => event::query;
    cuEventElapsedTime(out, start, end) 2000 => event::elapsed;
    cuEventElapsedTime_v2(out, start, end) 12080 => event::elapsed;

    cuStreamBeginCapture(stream) 10000 + _ptsz => |s, stream| capture::begin(s, stream, 0);
    cuStreamBeginCapture_v2(stream, mode) 10010 + _ptsz => capture::begin;
    cuStreamEndCapture(stream, out) 10000 + _ptsz => capture::end;
    cuStreamGetCaptureInfo(stream, status, id) 10010 + _ptsz => capture::status_and_id;
    cuStreamGetCaptureInfo_v2(stream, status, id, graph, tips, count) 11030 + _ptsz => capture::details;
    cuStreamGetCaptureInfo_v3(stream, status, id, graph, tips, edges, count) 12030 + _ptsz => capture::details_with_edges;
    cuThreadExchangeStreamCaptureMode(mode) 10010 => capture::exchange_mode;
    cuGraphCreate(out, flags) 10000 => graph::create;
    cuGraphClone(out, graph) 10000 => graph::duplicate;
    cuGraphDestroy(graph) 10000 => graph::destroy;
    cuGraphDestroyNode(node) 10000 => graph::destroy_node;
    cuGraphAddKernelNode(out, graph, after, count, what) 10000 => node::add::<node::Kernel>;
    cuGraphAddKernelNode_v2(out, graph, after, count, what) 12000 => node::add::<node::LibraryKernel>;
    cuGraphAddMemcpyNode(out, graph, after, count, what) 10000 => node::add::<copy::Cuboid>;
    cuGraphAddMemsetNode(out, graph, after, count, what) 10000 => node::add::<node::Fill>;
    cuGraphAddHostNode(out, graph, after, count, what) 10000 => node::add::<node::Host>;
    cuGraphAddEmptyNode(out, graph, after, count) 10000 => node::add_empty;
    cuGraphAddChildGraphNode(out, graph, after, count, child) 10000 => node::add_child;
    cuGraphKernelNodeSetParams(node, what) 10000 => node::set::<node::Kernel>;
    cuGraphKernelNodeSetParams_v2(node, what) 12000 => node::set::<node::LibraryKernel>;
    cuGraphMemcpyNodeSetParams(node, what) 10000 => node::set::<copy::Cuboid>;
    cuGraphMemsetNodeSetParams(node, what) 10000 => node::set::<node::Fill>;
    cuGraphHostNodeSetParams(node, what) 10000 => node::set::<node::Host>;
    cuGraphAddDependencies(graph, from, to, count) 10000 => graph::change_plain_edges::<true>;
    cuGraphAddDependencies_v2(graph, from, to, data, count) 12030 => graph::change_edges::<true>;
    cuGraphRemoveDependencies(graph, from, to, count) 10000 => graph::change_plain_edges::<false>;
    cuGraphRemoveDependencies_v2(graph, from, to, data, count) 12030 => graph::change_edges::<false>;
    cuGraphGetNodes(graph, out, count) 10000 => graph::nodes::<false>;
    cuGraphGetRootNodes(graph, out, count) 10000 => graph::nodes::<true>;
    cuGraphGetEdges(graph, from, to, count) 10000 => graph::plain_edges;
    cuGraphGetEdges_v2(graph, from, to, data, count) 12030 => graph::edges;
    cuGraphNodeGetType(node, out) 10000 => graph::node_type;
    cuGraphInstantiate(out, graph) 10000 => graph::instantiate;
    cuGraphInstantiate_v2(out, graph) 11000 => graph::instantiate;
    cuGraphInstantiateWithFlags(out, graph) 11040 => graph::instantiate;
    cuGraphInstantiateWithParams(out, graph, parameters) 12000 + _ptsz => graph::instantiate_with;
    cuGraphUpload(graph, stream) 11010 + _ptsz => graph::upload;
    cuGraphLaunch(graph, stream) 10000 + _ptsz => graph::launch;
    cuGraphExecDestroy(graph) 10000 => graph::destroy_executable;
    cuGraphExecUpdate(graph, new, node, result) 10020 => graph::update;
    cuGraphExecUpdate_v2(graph, new, details) 12000 => graph::update_with_details;
    cuGraphExecKernelNodeSetParams(graph, node, what) 10010 => node::set_in_executable::<node::Kernel>;
    cuGraphExecKernelNodeSetParams_v2(graph, node, what) 12000 => node::set_in_executable::<node::LibraryKernel>;
    cuGraphExecMemcpyNodeSetParams(graph, node, what) 10020 => node::set_in_executable::<copy::Cuboid>;
    cuGraphExecMemsetNodeSetParams(graph, node, what) 10020 => node::set_in_executable::<node::Fill>;
    cuGraphExecHostNodeSetParams(graph, node, what) 10020 => node::set_in_executable::<node::Host>;
};
