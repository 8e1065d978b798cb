// The runtime's devices, launches, memory and errors.

#include <cooperative_groups.h>
#include <cuda.h>
#include <unistd.h>

#include <thread>

#include "expect.h"

namespace cg = cooperative_groups;

__device__ int table[4] = {1, 2, 3, 4};
__constant__ int factor = 1;
__managed__ int total = 100;

__global__ void scale() { atomicAdd(&total, table[threadIdx.x] *= factor); }

struct Mixed {
  char small;
  double wide;
};

__global__ void __launch_bounds__(256) shaped(int *out, char flag, Mixed mixed) {
  __shared__ volatile int fixed[3];
  extern __shared__ int dynamic[];
  if (threadIdx.x + threadIdx.y + threadIdx.z + blockIdx.x + blockIdx.y + blockIdx.z) return;
  fixed[2] = dynamic[9] = flag + mixed.small + mixed.wide;
  const unsigned seen[] = {gridDim.x, gridDim.y, gridDim.z, blockDim.x, blockDim.y, blockDim.z};
  for (int i = 0; i < 6; i++) out[i] = seen[i];
  out[6] = fixed[2] + dynamic[9];
  printf("from the device\n");
}

__global__ void rotate(int *words) {
  words[blockIdx.x] = blockIdx.x;
  cg::this_grid().sync();
  words[gridDim.x + blockIdx.x] = words[(blockIdx.x + 1) % gridDim.x];
}

__global__ void rank(int *words) { words[blockIdx.x] = cg::this_cluster().block_rank(); }

SCENARIO(launches) {
  int *words = zeros(8), blocks, threads;
  shaped<<<dim3(2, 3, 4), dim3(5, 6, 7), 40>>>(words, 1, {2, 4.0});
  EXPECT(read(words, 7) == Words({2, 3, 4, 5, 6, 7, 14}));

  void *arguments[] = {&words};
  OK(cudaLaunchCooperativeKernel(rotate, 4, 1, arguments));
  EXPECT(read(words + 4, 4) == Words({1, 2, 3, 0}));
  OK(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, rotate));
  EXPECT(blocks == 16 && threads == 1024);
  FAILS(cudaErrorCooperativeLaunchTooLarge, cudaLaunchCooperativeKernel(rotate, 17, 1024, arguments));

  cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {2, 1, 1};
  cudaLaunchConfig_t config{4, 32, 0, 0, &cluster, 1};
  OK(cudaLaunchKernelEx(&config, rank, words));
  EXPECT(read(words, 4) == Words({0, 1, 0, 1}));
  OK(cudaOccupancyMaxActiveClusters(&blocks, rank, &config));
  EXPECT(blocks == 128);

  cudaFuncAttributes facts;
  OK(cudaFuncSetAttribute(shaped, cudaFuncAttributeMaxDynamicSharedMemorySize, 100000));
  OK(cudaFuncSetAttribute(shaped, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
  OK(cudaFuncGetAttributes(&facts, shaped));
  EXPECT(facts.sharedSizeBytes == 12 && facts.maxThreadsPerBlock == 256 && facts.ptxVersion == 90);
  EXPECT(facts.maxDynamicSharedSizeBytes == 100000 && facts.nonPortableClusterSizeAllowed == 1);
}

SCENARIO(symbols) {
  EXPECT(total == 100);
  total = 1000;
  int three = 3, tail[2], *address;
  size_t size;
  OK(cudaMemcpyToSymbol(factor, &three, 4));
  scale<<<1, 4>>>();
  OK(cudaMemcpyFromSymbol(tail, table, 8, 8));
  EXPECT(tail[0] == 9 && tail[1] == 12 && total == 1030);
  OK(cudaGetSymbolAddress((void **)&address, table));
  OK(cudaGetSymbolSize(&size, table));
  EXPECT(size == 16 && read(address, 1)[0] == 3);
  OK(cudaMemcpyFromSymbol(tail, total, 4));
  EXPECT(tail[0] == 1030);
  FAILS(cudaErrorInvalidValue, cudaMemcpyFromSymbol(tail, table, 8, 12));
  FAILS(cudaErrorInvalidSymbol, cudaMemcpyToSymbol(three, &three, 4));
  FAILS(cudaErrorInvalidMemcpyDirection, cudaMemcpyToSymbol(factor, &three, 4, 0, cudaMemcpyDeviceToHost));

  // Each device has its own variables, but for managed ones.
  OK(cudaSetDevice(1));
  scale<<<1, 4>>>();
  OK(cudaDeviceSynchronize());
  EXPECT(total == 1040);
}

static cudaMemoryType type_of(const void *address) {
  cudaPointerAttributes facts;
  OK(cudaPointerGetAttributes(&facts, address));
  return facts.type;
}

SCENARIO(memory) {
  static int registered[1];
  int *managed, *pinned, *mapped, *pooled, *none = registered, plain = 0;
  cudaStream_t stream = new_stream();
  OK(cudaMallocManaged(&managed, 4));
  OK(cudaHostAlloc(&pinned, 4, cudaHostAllocMapped));
  OK(cudaHostRegister(registered, 4, cudaHostRegisterMapped));
  OK(cudaHostGetDevicePointer(&mapped, registered, 0));
  OK(cudaMallocAsync(&pooled, 4, stream));
  *managed = *pinned = 1;
  OK(cudaMemPrefetchAsync(managed, 4, {cudaMemLocationTypeDevice, 0}, 0, stream));
  OK(cudaMemsetAsync(pooled, 0, 4, stream));
  for (int *word : {managed, pinned, mapped, pooled}) add<<<1, 1, 0, stream>>>(word, 5);
  OK(cudaMemcpyAsync(&plain, pooled, 4, cudaMemcpyDefault, stream));
  OK(cudaStreamSynchronize(stream));
  EXPECT(*managed == 6 && *pinned == 6 && *registered == 5 && plain == 5);
  EXPECT(type_of(managed) == cudaMemoryTypeManaged && type_of(pinned) == cudaMemoryTypeHost);
  EXPECT(type_of(pooled) == cudaMemoryTypeDevice && type_of(&plain) == cudaMemoryTypeUnregistered);
  OK(cudaFreeAsync(pooled, stream));
  OK(cudaFree(managed));
  OK(cudaFreeHost(pinned));
  OK(cudaHostUnregister(registered));
  OK(cudaMalloc(&none, 0));
  EXPECT(none == nullptr);

  // Ones everywhere, then a 2 by 1 corner of the last slice from the host.
  cudaPitchedPtr cuboid;
  char corner[] = {7, 8}, all[12];
  OK(cudaMalloc3D(&cuboid, make_cudaExtent(3, 2, 2)));
  OK(cudaMemset3D(cuboid, 1, make_cudaExtent(3, 2, 2)));
  cudaMemcpy3DParms copy{};
  copy.srcPtr = make_cudaPitchedPtr(corner, 2, 2, 1);
  copy.dstPtr = cuboid, copy.dstPos = make_cudaPos(1, 1, 1);
  copy.extent = make_cudaExtent(2, 1, 1), copy.kind = cudaMemcpyHostToDevice;
  OK(cudaMemcpy3D(&copy));
  OK(cudaMemcpy2D(all, 3, cuboid.ptr, cuboid.pitch, 3, 4, cudaMemcpyDeviceToHost));
  EXPECT(memcmp(all, "\1\1\1\1\1\1\1\1\1\1\7\10", 12) == 0);
  FAILS(cudaErrorInvalidPitchValue, cudaMemcpy2D(all, 2, cuboid.ptr, cuboid.pitch, 3, 4, cudaMemcpyDefault));
}

SCENARIO(devices_and_threads) {
  int *words[2], device;
  std::thread threads[2];
  for (int i : {0, 1}) {
    threads[i] = std::thread([&, i] {
      OK(cudaSetDevice(i));
      add<<<1, 1>>>(words[i] = zeros(1), i + 1);
      FAILS(cudaErrorInvalidDevice, cudaSetDevice(2));
      OK(cudaDeviceSynchronize());
    });
  }
  for (auto &thread : threads) thread.join();
  // The device and the last error are each thread's own.
  OK(cudaGetLastError());
  OK(cudaGetDevice(&device));
  EXPECT(device == 0);
  OK(cudaDeviceEnablePeerAccess(1, 0));
  FAILS(cudaErrorPeerAccessAlreadyEnabled, cudaDeviceEnablePeerAccess(1, 0));
  add<<<1, 1>>>(words[1], 10);
  OK(cudaMemcpyPeer(words[0], 0, words[1], 1, 4));
  EXPECT(read(words[0], 1)[0] == 12);

  // The driver's calls see the runtime's context.
  CUresult (*device_of_context)(CUdevice *);
  OK(cudaGetDriverEntryPointByVersion("cuCtxGetDevice", (void **)&device_of_context, 12000, 0));
  OK(cudaSetDevice(1));
  EXPECT(device_of_context(&device) == CUDA_SUCCESS && device == 1);
}

SCENARIO(properties) {
  struct {
    cudaDeviceProp device;
    char after;
  } memory;
  memset(&memory, 0x55, sizeof memory);
  const cudaDeviceProp &p = memory.device;
  OK(cudaGetDeviceProperties(&memory.device, 1));
  EXPECT(strstr(p.name, "simulated") && p.totalGlobalMem == 4ull << 30 && p.warpSize == 32);
  EXPECT(p.maxThreadsDim[2] == 64 && p.maxGridSize[1] == 65535 && p.totalConstMem == 65536);
  EXPECT(p.multiProcessorCount == 8 && p.surfaceAlignment == 512 && p.pciBusID == 2);
  EXPECT(p.managedMemory && p.cooperativeLaunch && p.memoryPoolsSupported && p.hostNumaId == -1);
  EXPECT(p.reserved[55] == 0 && memory.after == 0x55);
  printf("sm_%d%d %zu %zu %zu %d %d\n", p.major, p.minor, p.sharedMemPerBlock, p.sharedMemPerBlockOptin,
         p.sharedMemPerMultiprocessor, p.maxThreadsPerMultiProcessor, p.maxBlocksPerMultiProcessor);
}

SCENARIO(errors) {
  int *words = zeros(1);
  add<<<1, 1025>>>(words, 1);
  OK(cudaDeviceSynchronize());
  FAILS(cudaErrorInvalidConfiguration, cudaPeekAtLastError());
  FAILS(cudaErrorInvalidConfiguration, cudaGetLastError());
  OK(cudaGetLastError());
  add<<<1, 1, 50000>>>(words, 1);
  FAILS(cudaErrorInvalidValue, cudaGetLastError());
  FAILS(cudaErrorInvalidDeviceFunction, cudaLaunchKernel((void *)puts, 1, 1, nullptr));
  FAILS(cudaErrorInvalidMemcpyDirection, cudaMemcpy(words, words, 4, cudaMemcpyKind(5)));
  FAILS(cudaErrorInvalidResourceHandle, cudaStreamQuery((cudaStream_t)words));
  FAILS(cudaErrorMemoryAllocation, cudaMalloc(&words, 1ull << 40));
  FAILS(cudaErrorNotSupported, cudaFreeArray((cudaArray_t)words));

  // A fault stays until the device is reset.
  add<<<1, 2>>>(words, 1);
  FAILS(cudaErrorIllegalAddress, cudaDeviceSynchronize());
  for (int i = 0; i < 2; i++) FAILS(cudaErrorIllegalAddress, cudaGetLastError());
  FAILS(cudaErrorIllegalAddress, cudaMalloc(&words, 4));
  OK(cudaDeviceReset());
  add<<<1, 1>>>(words = zeros(1), 4);
  EXPECT(read(words, 1)[0] == 4);
}

// It is a race only where stream 0 is not the legacy stream.
SCENARIO(default_stream) {
  int *words = zeros(1);
  cudaStream_t blocking;
  OK(cudaStreamCreate(&blocking));
  add<<<1, 1>>>(words, 1);
  add<<<1, 1, 0, blocking>>>(words, 1);
}

SCENARIO(error_names) {
  for (int number = 0; number <= 10000; number++) puts(cudaGetErrorName(cudaError_t(number)));
}

int main(int, char **arguments) { scenarios().at(arguments[1])(); }
