// CUB's device-wide algorithms, each held to the standard library's: `cub ALGORITHM ITEMS`.

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <random>
#include <string>
#include <vector>

using Words = std::vector<unsigned>;

static void ok(cudaError_t error) {
  if (error != cudaSuccess) {
    fprintf(stderr, "%s\n", cudaGetErrorName(error));
    exit(3);
  }
}

struct IsOdd {
  __host__ __device__ bool operator()(unsigned word) const { return word & 1; }
};

// The first call asks how much scratch memory the second needs.
template <class Call> static void with_scratch(Call call) {
  void *scratch = nullptr;
  size_t bytes = 0;
  ok(call(scratch, bytes));
  ok(cudaMalloc(&scratch, bytes));
  ok(call(scratch, bytes));
}

static Words download(const unsigned *words, size_t count) {
  Words copy(count);
  ok(cudaMemcpy(copy.data(), words, 4 * count, cudaMemcpyDeviceToHost));
  return copy;
}

int main(int, char **arguments) {
  const std::string algorithm = arguments[1];
  const int items = std::stoi(arguments[2]), bins = 256;
  Words input(items), expected;
  std::mt19937 random(1);
  for (auto &word : input) word = algorithm == "histogram" ? random() % (4 * bins) : random();

  unsigned *in, *out, *count;
  ok(cudaMalloc(&in, 4 * items));
  ok(cudaMalloc(&out, 4 * std::max(items, bins)));
  ok(cudaMalloc(&count, 4));
  ok(cudaMemcpy(in, input.data(), 4 * items, cudaMemcpyHostToDevice));

  if (algorithm == "reduce") {
    with_scratch([&](void *at, size_t &n) { return cub::DeviceReduce::Sum(at, n, in, out, items); });
    expected = {std::accumulate(input.begin(), input.end(), 0u)};
  } else if (algorithm == "scan") {
    with_scratch([&](void *at, size_t &n) { return cub::DeviceScan::InclusiveSum(at, n, in, out, items); });
    std::partial_sum(input.begin(), input.end(), std::back_inserter(expected));
  } else if (algorithm == "select") {
    with_scratch([&](void *at, size_t &n) { return cub::DeviceSelect::If(at, n, in, out, count, items, IsOdd{}); });
    std::copy_if(input.begin(), input.end(), std::back_inserter(expected), IsOdd{});
    if (download(count, 1)[0] != expected.size()) return 4;
  } else if (algorithm == "sort") {
    with_scratch([&](void *at, size_t &n) { return cub::DeviceRadixSort::SortKeys(at, n, in, out, items); });
    expected = input;
    std::sort(expected.begin(), expected.end());
  } else if (algorithm == "histogram") {
    with_scratch([&](void *at, size_t &n) {
      return cub::DeviceHistogram::HistogramEven(at, n, in, out, bins + 1, 0u, 4u * bins, items);
    });
    expected.resize(bins);
    for (unsigned word : input) expected[word / 4]++;
  } else {
    return 5;
  }
  return download(out, expected.size()) == expected ? 0 : 4;
}
