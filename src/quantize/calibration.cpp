#include "quantize/calibration.hpp"

#include <algorithm>
#include <set>

#include "graph/channels.hpp"

namespace yolo {
namespace {

constexpr std::size_t kMomentBytes = std::size_t{256} << 20;
constexpr int kLargestBlock = 128 * 9;
constexpr int kSmallestBlock = 9;

std::vector<int> integer_tensors(const Graph& graph) {
  const std::vector<bool> floats = float_layers(graph);
  std::vector<int> tensors = {kNetworkInput};
  for (int index = 0; index < graph.size(); ++index) {
    if (!floats[index]) tensors.push_back(index);
  }
  return tensors;
}

// Those of `tensors` that no other of them reads.
std::vector<int> ends_of(const Graph& graph, const std::vector<int>& tensors) {
  std::set<int> ends(tensors.begin(), tensors.end());
  for (const int tensor : tensors) {
    if (tensor == kNetworkInput) continue;
    for (const int input : graph.layers[tensor].inputs) ends.erase(input);
  }
  return {ends.begin(), ends.end()};
}

int block_size_for(const Graph& graph) {
  for (int size = kLargestBlock;; size /= 2) {
    std::size_t bytes = 0;
    for (int index = 0; index < graph.size(); ++index) {
      if (graph.weight_count(index) > 0) bytes += WindowMoments::bytes(graph, index, size);
    }
    if (bytes <= kMomentBytes || size == kSmallestBlock) return size;
  }
}

}  // namespace

Stepper::Stepper(const Graph& graph, const Kernels* kernels, ThreadPool& pool)
    : tensors(integer_tensors(graph)),
      plan(graph, {kernels, ends_of(graph, tensors), std::nullopt, false}),
      executor(plan, pool.size()) {
  plan.pack(pool);
}

Calibrator::Calibrator(const Graph& graph, const Kernels* kernels, bool with_windows,
                       ThreadPool& pool, bool even_pairs)
    : graph_(graph), pool_(pool), stepper_(graph, kernels, pool) {
  calibration_.even_pairs = even_pairs;
  const int block_size = block_size_for(graph);
  for (const int tensor : stepper_.tensors) {
    calibration_.tensors.emplace(tensor, graph.shape_of(tensor).channels);
    if (with_windows && tensor != kNetworkInput && graph.weight_count(tensor) > 0) {
      calibration_.windows.emplace(tensor, WindowMoments(graph, tensor, block_size));
    }
  }
}

void Calibrator::add(const Tensor& input, StratifiedSample* sample) {
  const Executor& executor = stepper_.executor;
  stepper_.run(input, [&](int tensor) {
    if (const auto found = calibration_.tensors.find(tensor); found != calibration_.tensors.end()) {
      found->second.add(executor.view(tensor), pool_);
      if (!found->second.is_finite()) throw Error({{}, 0, tensor}, "the output is not finite");
    }
    if (sample != nullptr && tensor != kNetworkInput && !only_moves(graph_.layers[tensor])) {
      const View view = executor.view(tensor);
      for (int pixel = 0; pixel < view.height * view.width; ++pixel)
        sample->add(reinterpret_cast<const float*>(pixel_at(view, pixel)), view.channels);
    }
    if (const auto found = calibration_.windows.find(tensor); found != calibration_.windows.end()) {
      found->second.add(executor.view(graph_.layers[tensor].inputs.front()), pool_);
    }
  });
}

}  // namespace yolo
