"""A driver program on NVIDIA's cuda-bindings. Its argument names the scenario."""

import ctypes
import sys
from array import array
from pathlib import Path

from cuda.bindings import driver as cu

PTX = Path(__file__).with_name("kernels.ptx").read_bytes() + b"\0"


def ok(result):
    code, *values = result
    assert code == cu.CUresult.CUDA_SUCCESS, code
    return values[0] if len(values) == 1 else values


def read(address, count):
    words = array("I", [0] * count)
    ok(cu.cuMemcpyDtoH(words, address, 4 * count))
    return list(words)


def pointer(address):
    return ((int(address),), (ctypes.c_void_p,))


def launch(function, threads, arguments, stream=0):
    ok(cu.cuLaunchKernel(function, 1, 1, 1, threads, 1, 1, 0, stream, arguments, 0))


def modules_and_events(module, words):
    add_step = ok(cu.cuModuleGetFunction(module, b"add_step"))
    assert ok(cu.cuFuncGetName(add_step)) == b"add_step"
    assert ok(cu.cuFuncGetParamInfo(add_step, 0)) == [0, 8]
    assert (
        cu.cuModuleGetFunction(module, b"absent")[0] == cu.CUresult.CUDA_ERROR_NOT_FOUND
    )
    grid, block = ok(cu.cuOccupancyMaxPotentialBlockSize(add_step, None, 0, 0))
    assert (grid, block) == (16, 1024)

    step, size = ok(cu.cuModuleGetGlobal(module, b"step"))
    ok(cu.cuMemcpyHtoD(step, array("I", [10]), size))
    stream = ok(cu.cuStreamCreate(cu.CUstream_flags.CU_STREAM_NON_BLOCKING))
    start, end = (ok(cu.cuEventCreate(0)) for _ in range(2))
    ok(cu.cuMemsetD32Async(words, 5, 4, stream))
    ok(cu.cuEventRecord(start, stream))
    launch(add_step, 4, pointer(words), stream)
    ok(cu.cuEventRecord(end, stream))
    ok(cu.cuEventSynchronize(end))
    assert ok(cu.cuEventElapsedTime(start, end)) > 0
    assert read(words, 4) == [15] * 4

    # The same launch, with its parameters in one buffer.
    buffer, length = ctypes.c_uint64(int(words)), ctypes.c_size_t(8)
    extra = (ctypes.c_void_p * 5)(
        1, ctypes.addressof(buffer), 2, ctypes.addressof(length), 0
    )
    ok(
        cu.cuLaunchKernel(
            add_step, 1, 1, 1, 2, 1, 1, 0, stream, 0, ctypes.addressof(extra)
        )
    )
    seen = []
    callback = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(seen.append)
    host_function = cu.CUhostFn(ctypes.cast(callback, ctypes.c_void_p).value)
    ok(cu.cuLaunchHostFunc(stream, host_function, 42))
    ok(cu.cuStreamSynchronize(stream))
    assert (seen, read(words, 4)) == ([42], [25, 25, 15, 15])


def clusters(module, words):
    attribute = cu.CUlaunchAttribute()
    attribute.id = cu.CUlaunchAttributeID.CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION
    attribute.value.clusterDim.x = 2
    attribute.value.clusterDim.y = attribute.value.clusterDim.z = 1
    config = cu.CUlaunchConfig()
    config.gridDimY = config.gridDimZ = config.blockDimX = config.blockDimY = (
        config.blockDimZ
    ) = 1
    config.gridDimX, config.attrs, config.numAttrs = 4, [attribute], 1
    rank = ok(cu.cuModuleGetFunction(module, b"rank"))
    assert ok(cu.cuOccupancyMaxActiveClusters(rank, config)) == 128
    ok(cu.cuLaunchKernelEx(config, rank, pointer(words), 0))
    assert read(words, 4) == [0, 1, 0, 1]
    config.gridDimX = 3
    (code,) = cu.cuLaunchKernelEx(config, rank, pointer(words), 0)
    assert code == cu.CUresult.CUDA_ERROR_INVALID_CLUSTER_SIZE


def libraries_and_peers(first, words):
    library = ok(cu.cuLibraryLoadData(PTX, [], [], 0, [], [], 0))
    kernel = ok(cu.cuLibraryGetKernel(library, b"add_step"))
    launch(kernel, 4, pointer(words))

    assert ok(cu.cuDeviceCanAccessPeer(1, 0))
    second = ok(cu.cuCtxCreate(None, 0, 1))
    copy = ok(cu.cuMemAlloc(16))
    ordinal = cu.CUpointer_attribute.CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL
    assert ok(cu.cuPointerGetAttribute(ordinal, copy)) == 1
    ok(cu.cuMemcpyPeer(copy, second, words, first, 16))
    launch(ok(cu.cuKernelGetFunction(kernel)), 4, pointer(copy))
    assert read(copy, 4) == [2, 3, 2, 3]
    ok(cu.cuCtxDestroy(second))
    assert int(ok(cu.cuCtxGetCurrent())) == int(first)
    ok(cu.cuLibraryUnload(library))


def cuboids(words):
    ok(cu.cuMemcpyHtoD(words, array("I", [1, 2, 3, 4]), 16))
    pinned = ok(cu.cuMemAllocHost(8))
    shape = cu.CUDA_MEMCPY3D()
    shape.srcMemoryType, shape.srcDevice = cu.CUmemorytype.CU_MEMORYTYPE_DEVICE, words
    shape.dstMemoryType, shape.dstHost = cu.CUmemorytype.CU_MEMORYTYPE_HOST, pinned
    shape.srcY, shape.srcPitch, shape.srcHeight, shape.dstPitch, shape.dstHeight = (
        1,
        4,
        2,
        4,
        1,
    )
    shape.WidthInBytes, shape.Height, shape.Depth = 4, 1, 2
    ok(cu.cuMemcpy3D(shape))
    assert list((ctypes.c_uint32 * 2).from_address(pinned)) == [2, 4]
    ok(cu.cuMemFreeHost(pinned))


def compiler_log():
    log, option = bytearray(200), cu.CUjit_option
    names = [option.CU_JIT_ERROR_LOG_BUFFER, option.CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES]
    code, _ = cu.cuModuleLoadDataEx(b".version 8.0\noops\0", 2, names, [log, len(log)])
    assert code == cu.CUresult.CUDA_ERROR_INVALID_PTX
    assert log.startswith(b"line 2: expected `.target`"), log


def main(scenario):
    ok(cu.cuInit(0))
    assert b"simulated" in ok(cu.cuDeviceGetName(100, ok(cu.cuDeviceGet(0))))
    context = ok(cu.cuCtxCreate(None, 0, 0))
    module, words = ok(cu.cuModuleLoadData(PTX)), ok(cu.cuMemAlloc(16))
    if scenario == "deadlock":
        ok(cu.cuMemsetD8(words, 0, 16))
        arguments = ((int(words), 2), (ctypes.c_void_p, ctypes.c_uint32))
        launch(ok(cu.cuModuleGetFunction(module, b"meet")), 1, arguments)
        print(ok(cu.cuGetErrorName(cu.cuCtxSynchronize()[0])).decode())
    else:
        modules_and_events(module, words)
        clusters(module, words)
        libraries_and_peers(context, words)
        cuboids(words)
        compiler_log()
    ok(cu.cuCtxDestroy(context))


main(sys.argv[1])
