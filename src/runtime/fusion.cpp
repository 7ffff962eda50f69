#include "runtime/fusion.hpp"

#include <algorithm>

#include "runtime/algorithm.hpp"
#include "runtime/epilogue.hpp"

namespace yolo {
namespace {

bool only_renames(const Graph& graph, int index) {
  if (graph.datapath_of(index) != nullptr) return false;
  const Layer& layer = graph.layers[index];
  const auto* route = layer.as<Route>();
  return layer.as<Identity>() != nullptr ||
         (route != nullptr && route->groups == 1 && layer.inputs.size() == 1);
}

// A ramp never decreases, so the sums can be pooled first and a quarter of them activated. The
// float writer of a PReLU allows for one that does.
bool pools_first(const Layer& conv, const IntegerLayer* integers) {
  if (integers == nullptr) return !needs_table(conv.activation);
  if (integers->table || !integers->rescale) return false;
  const std::vector<std::int32_t>& slopes = integers->rescale->negative_multipliers;
  return *std::min_element(slopes.begin(), slopes.end()) >= 0;
}

bool absorbs_pool(const Graph& graph, int layer, const Layer& next, const KernelSet& kernels) {
  const Layer& conv = graph.layers[layer];
  const IntegerLayer* integers = graph.integers_of(layer);
  const auto* pool = next.as<MaxPool>();
  if (pool == nullptr) return false;
  const auto halves = [](const Slide& slide) {
    return slide.size == 2 && slide.stride == 2 && slide.before == 0 && slide.after == 1;
  };
  return halves(pool->window.y) && halves(pool->window.x) && pools_first(conv, integers) &&
         !is_depthwise(*conv.as<Convolution>(), graph.shape_of(conv.inputs.front())) &&
         !rank_algorithms(ConvolutionSpec(graph, layer, true, kernels)).empty();
}

bool absorbs_shortcut(const Graph& graph, const Layer& conv, const Layer& next) {
  const auto* shortcut = next.as<Shortcut>();
  return !graph.integers && shortcut != nullptr && shortcut->is_plain() &&
         next.inputs.size() == 2 && graph.shape_of(next.inputs.back()) == next.shape &&
         curve_of(conv.activation) && ramp_of(next.activation);
}

}  // namespace

int origin_of(const Graph& graph, int tensor) {
  while (tensor != kNetworkInput && only_renames(graph, tensor)) {
    tensor = graph.layers[tensor].inputs.front();
  }
  return tensor;
}

std::vector<Node> needed_nodes(const Graph& graph, const std::vector<int>& outputs) {
  std::vector<bool> needed(graph.layers.size());
  const auto need = [&](int tensor) {
    const int origin = origin_of(graph, tensor);
    if (origin != kNetworkInput) needed[origin] = true;
    return origin;
  };
  for (const int tensor : outputs) need(tensor);
  std::vector<Node> nodes;
  for (int layer = graph.size() - 1; layer >= 0; --layer) {
    if (!needed[layer]) continue;
    nodes.push_back({layer, layer, graph.layers[layer].inputs});
    for (int& input : nodes.back().inputs) input = need(input);
  }
  return {nodes.rbegin(), nodes.rend()};
}

std::map<int, int> count_readers(const Graph& graph, const std::vector<Node>& nodes,
                                 const std::vector<int>& outputs) {
  std::map<int, int> readers;
  for (const int tensor : outputs) ++readers[origin_of(graph, tensor)];
  for (const Node& node : nodes) {
    for (const int input : node.inputs) ++readers[input];
  }
  return readers;
}

std::vector<Node> fuse(const Graph& graph, std::vector<Node> nodes, const std::vector<int>& outputs,
                       const KernelSet& kernels) {
  std::map<int, int> readers = count_readers(graph, nodes, outputs);
  std::vector<Node> fused;
  for (Node& node : nodes) {
    const int source = node.inputs.front();
    if (!fused.empty() && fused.back().layer == source && readers[source] == 1) {
      const Layer& conv = graph.layers[source];
      const Layer& next = graph.layers[node.layer];
      if (conv.as<Convolution>() != nullptr && graph.datapath_of(source) == nullptr &&
          graph.datapath_of(node.layer) == nullptr &&
          (absorbs_pool(graph, source, next, kernels) || absorbs_shortcut(graph, conv, next))) {
        Node& host = fused.back();
        host.result = node.layer;
        host.inputs.insert(host.inputs.end(), node.inputs.begin() + 1, node.inputs.end());
        continue;
      }
    }
    fused.push_back(std::move(node));
  }
  return fused;
}

}  // namespace yolo
