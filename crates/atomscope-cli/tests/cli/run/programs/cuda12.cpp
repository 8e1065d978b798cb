// The calls whose arguments are not CUDA 13's, as CUDA 12 declares them.

#include <cstddef>
#include <cstring>

extern "C" {
int cudaRuntimeGetVersion(int *);
int cudaGetDeviceProperties_v2(void *, int);
int cudaGraphCreate(void **, unsigned);
int cudaGraphAddEmptyNode(void **, void *, void **, size_t);
int cudaGraphAddDependencies(void *, void **, void **, size_t);
int cudaGraphGetEdges(void *, void **, void **, size_t *);
}

int main() {
  int version, words[1032 / 4 + 1];
  memset(words, -1, sizeof words);
  if (cudaRuntimeGetVersion(&version) || version / 1000 != 12) return 3;
  // By their offsets: major, multiProcessorCount, sharedMemPerBlockOptin, and the last spare word.
  if (cudaGetDeviceProperties_v2(words, 0) || words[360 / 4] != 9 || words[388 / 4] != 8) return 4;
  if (words[696 / 4] != 227 * 1024 || words[1028 / 4] != 0 || words[1032 / 4] != -1) return 5;

  void *graph, *first, *second, *from, *to;
  size_t count = 1;
  if (cudaGraphCreate(&graph, 0) || cudaGraphAddEmptyNode(&first, graph, nullptr, 0) ||
      cudaGraphAddEmptyNode(&second, graph, nullptr, 0) ||
      cudaGraphAddDependencies(graph, &first, &second, 1) || cudaGraphGetEdges(graph, &from, &to, &count))
    return 6;
  return count == 1 && from == first && to == second ? 0 : 7;
}
