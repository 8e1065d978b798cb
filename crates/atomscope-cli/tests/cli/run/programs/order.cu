// What orders work: graphs, captures, host functions and dependent launches.

#include <atomic>
#include <thread>

#include "expect.h"

static cudaGraphExec_t instantiate(cudaGraph_t graph) {
  cudaGraphExec_t runnable;
  OK(cudaGraphInstantiate(&runnable, graph));
  return runnable;
}

template <class Queue> static cudaGraph_t capture(cudaStream_t stream, Queue queue) {
  cudaGraph_t graph;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  queue();
  OK(cudaStreamEndCapture(stream, &graph));
  return graph;
}

static void twice(void *word) { *(int *)word *= 2; }

SCENARIO(captured) {
  int *words = zeros(2), in[2] = {}, out[2] = {};
  cudaStream_t first = new_stream(), second = new_stream();
  auto with = [&](int amount) {
    return capture(first, [&] {
      OK(cudaMemcpyAsync(words, in, 8, cudaMemcpyHostToDevice, first));
      OK(order(first, second));
      add<<<1, 1, 0, first>>>(words, amount);
      add<<<1, 1, 0, second>>>(words + 1, 10);
      OK(order(second, first));
      OK(cudaMemcpyAsync(out, words, 8, cudaMemcpyDeviceToHost, first));
      OK(cudaLaunchHostFunc(first, twice, out));
    });
  };
  cudaGraph_t graph = with(1);
  size_t nodes, edges;
  OK(cudaGraphGetNodes(graph, nullptr, &nodes));
  OK(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &edges));
  EXPECT(nodes == 5 && edges == 5 && read(words, 2) == Words({0, 0}));

  // Pageable memory is read when the graph runs. The runnable graph outlives its source.
  cudaGraphExec_t runnable = instantiate(graph);
  OK(cudaGraphDestroy(graph));
  cudaGraphExecUpdateResultInfo update;
  for (int round : {1, 2}) {
    in[0] = in[1] = 100 * round;
    OK(cudaGraphLaunch(runnable, second));
    OK(cudaStreamSynchronize(second));
    EXPECT(out[0] == 2 * 101 * round && out[1] == 100 * round + 10);
    OK(cudaGraphExecUpdate(runnable, with(2), &update));
  }
  FAILS(cudaErrorGraphExecUpdateFailure, cudaGraphExecUpdate(runnable, capture(first, [] {}), &update));
  EXPECT(update.result == cudaGraphExecUpdateErrorTopologyChanged);
}

static void build(bool has_edge) {
  int *words = zeros(2), amount = 1;
  void *arguments[] = {&words, &amount};
  cudaKernelNodeParams kernel{(void *)add<int>, 1, 2, 0, arguments};
  cudaMemsetParams fill{words, 0, 7, 4, 1, 1};
  cudaGraph_t graph, child;
  cudaGraphNode_t filled, added, inner, nested, copied;
  OK(cudaGraphCreate(&graph, 0));
  OK(cudaGraphCreate(&child, 0));
  OK(cudaGraphAddKernelNode(&added, graph, nullptr, 0, &kernel));
  OK(cudaGraphAddMemsetNode(&filled, graph, nullptr, 0, &fill));
  if (has_edge) OK(cudaGraphAddDependencies(graph, &filled, &added, nullptr, 1));
  OK(cudaGraphAddKernelNode(&inner, child, nullptr, 0, &kernel));
  OK(cudaGraphAddChildGraphNode(&nested, graph, &added, 1, child));
  int *copy = zeros(2);
  OK(cudaGraphAddMemcpyNode1D(&copied, graph, &nested, 1, copy, words, 8, cudaMemcpyDefault));

  // Two launches of one graph are ordered, even on two streams.
  cudaGraphExec_t runnable = instantiate(graph);
  OK(cudaGraphLaunch(runnable, new_stream()));
  amount = 20;
  OK(cudaGraphExecKernelNodeSetParams(runnable, added, &kernel));
  OK(cudaGraphLaunch(runnable, new_stream()));
  EXPECT(read(copy, 2) == Words({28, 23}) || !has_edge);

  OK(cudaGraphAddDependencies(graph, &copied, &added, nullptr, 1));
  FAILS(cudaErrorInvalidValue, cudaGraphInstantiate(&runnable, graph));
}

SCENARIO(built) { build(true); }
SCENARIO(missing_edge) { build(false); }

SCENARIO(spoilt_captures) {
  int *words = zeros(1);
  cudaStream_t stream, other = new_stream();
  OK(cudaStreamCreate(&stream));
  cudaGraph_t graph;
  cudaStreamCaptureStatus status;
  FAILS(cudaErrorStreamCaptureUnsupported, cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal));
  FAILS(cudaErrorIllegalState, cudaStreamEndCapture(stream, &graph));
  auto spoils = [&](cudaError_t code, auto call) {
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    FAILS(code, call());
    OK(cudaStreamIsCapturing(stream, &status));
    EXPECT(status == cudaStreamCaptureStatusInvalidated);
    FAILS(cudaErrorStreamCaptureInvalidated, cudaMemsetAsync(words, 0, 4, stream));
    FAILS(cudaErrorStreamCaptureInvalidated, cudaStreamEndCapture(stream, &graph));
    EXPECT(graph == nullptr);
  };
  spoils(cudaErrorStreamCaptureUnsupported, [&] { return cudaStreamSynchronize(stream); });
  spoils(cudaErrorStreamCaptureUnsupported, [&] { return cudaDeviceSynchronize(); });
  spoils(cudaErrorStreamCaptureUnsupported, [&] { return cudaMalloc(&words, 4); });
  spoils(cudaErrorStreamCaptureImplicit, [&] { return cudaMemsetAsync(words, 0, 4, cudaStreamLegacy); });
  spoils(cudaErrorStreamCaptureIsolation, [&] { return order(other, stream); });

  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
  OK(cudaMalloc(&words, 4));
  OK(order(stream, other));
  add<<<1, 1, 0, other>>>(words, 1);
  FAILS(cudaErrorStreamCaptureUnjoined, cudaStreamEndCapture(stream, &graph));
}

SCENARIO(host_functions) {
  static std::atomic<bool> is_open;
  static int *word;
  OK(cudaMallocHost(&word, 4));
  *word = 0;
  cudaStream_t stream = new_stream();
  add<<<1, 1, 0, stream>>>(word, 1);
  OK(cudaLaunchHostFunc(stream, [](void *) { while (!is_open) std::this_thread::yield(); }, nullptr));
  OK(cudaLaunchHostFunc(stream, twice, word));
  add<<<1, 1, 0, stream>>>(word, 1);
  auto last = [](cudaStream_t own, cudaError_t status, void *) {
    *word *= status == cudaSuccess ? 10 : 0;
    FAILS(cudaErrorNotPermitted, cudaStreamSynchronize(own));
  };
  OK(cudaStreamAddCallback(stream, last, nullptr, 0));

  // The first holds its own stream and no other.
  FAILS(cudaErrorNotReady, cudaStreamQuery(stream));
  OK(cudaGetLastError());
  OK(cudaStreamSynchronize(new_stream()));
  EXPECT(*word == 1);
  is_open = true;
  OK(cudaStreamSynchronize(stream));
  EXPECT(*word == 30);

  // One runs even if the program makes no further call.
  OK(cudaLaunchHostFunc(stream, [](void *) { is_open = false; }, nullptr));
  while (is_open) std::this_thread::yield();
}

__global__ void produce(int *words) {
  cudaTriggerProgrammaticLaunchCompletion();
  words[0] = 7;
}

__global__ void consume(int *words, bool waits) {
  if (waits) cudaGridDependencySynchronize();
  words[1] = words[0];
}

static void depend(bool waits, bool in_graph) {
  int *words = zeros(2);
  cudaStream_t stream = in_graph ? new_stream() : cudaStreamLegacy;
  auto queue = [&] {
    cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization};
    early.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config{1, 1, 0, stream, &early, 1};
    produce<<<1, 1, 0, stream>>>(words);
    OK(cudaLaunchKernelEx(&config, consume, words, waits));
  };
  in_graph ? OK(cudaGraphLaunch(instantiate(capture(stream, queue)), stream)) : queue();
  EXPECT(read(words, 2)[1] == 7 || !waits);
}

SCENARIO(dependent_waits) { depend(true, false), depend(true, true); }
SCENARIO(dependent_does_not_wait) { depend(false, false); }
SCENARIO(dependent_does_not_wait_in_graph) { depend(false, true); }
