// What the test programs share. Each takes the name of a scenario.

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <vector>

#define EXPECT(holds) \
  ((holds) ? void() : (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #holds), exit(3)))
#define FAILS(code, call) expect_code(code, call, __FILE__, __LINE__)
#define OK(call) FAILS(cudaSuccess, call)
#define SCENARIO(name) \
  static void name(); \
  static bool has_##name = scenarios().emplace(#name, name).second; \
  static void name()

using Words = std::vector<int>;

inline std::map<std::string, void (*)()> &scenarios() {
  static std::map<std::string, void (*)()> all;
  return all;
}

inline void expect_code(cudaError_t wanted, cudaError_t got, const char *file, int line) {
  if (got != wanted) {
    fprintf(stderr, "%s:%d: %s, not %s\n", file, line, cudaGetErrorName(got), cudaGetErrorName(wanted));
    exit(3);
  }
}

inline int *zeros(int count) {
  int *words;
  OK(cudaMalloc(&words, 4 * count));
  OK(cudaMemset(words, 0, 4 * count));
  OK(cudaDeviceSynchronize());
  return words;
}

inline Words read(const int *words, int count) {
  Words copy(count);
  OK(cudaDeviceSynchronize());
  OK(cudaMemcpy(copy.data(), words, 4 * count, cudaMemcpyDeviceToHost));
  return copy;
}

inline cudaStream_t new_stream() {
  cudaStream_t stream;
  OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

// Makes `later` wait for what is in `earlier` so far.
inline cudaError_t order(cudaStream_t earlier, cudaStream_t later) {
  cudaEvent_t event;
  OK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  OK(cudaEventRecord(event, earlier));
  return cudaStreamWaitEvent(later, event);
}

// Each source file has a copy, at one address on the host.
template <class T> __global__ void add(T *words, T amount) { words[threadIdx.x] += amount; }
