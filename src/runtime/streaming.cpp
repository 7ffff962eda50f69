#include "runtime/streaming.hpp"

#include <optional>

#include "runtime/algorithm.hpp"
#include "runtime/elementwise.hpp"
#include "runtime/epilogue.hpp"

namespace yolo {
namespace {

// Each thread starts a chain afresh, and so repeats the rows where windows overlap its neighbour's.
constexpr int kMaxChainWindows = 2;

// How a node's kernel works through rows.
struct RowWork {
  int at_once;
  std::optional<Slide> reads;  // If it can read them from a ring.
};

std::optional<RowWork> row_work(const Graph& graph, const Node& node, const KernelSet& kernels) {
  const Layer& layer = graph.layers[node.layer];
  const bool one_step = graph.integers ? graph.integers_of(node.layer) != nullptr &&
                                             graph.datapath_of(node.layer) == nullptr
                                       : curve_of(layer.activation).has_value();
  if (!one_step) return std::nullopt;
  if (layer.as<Shortcut>() != nullptr && make_elementwise(graph, node.layer, kernels))
    return RowWork{1, Slide{}};
  const auto* conv = layer.as<Convolution>();
  if (conv == nullptr) return std::nullopt;

  const bool pool = graph.layers[node.result].as<MaxPool>() != nullptr;
  const std::vector<Algorithm> ranked =
      rank_algorithms(ConvolutionSpec(graph, node.layer, pool, kernels));
  if (ranked.empty() || ranked.front() == Algorithm::kWinograd) return std::nullopt;
  if (ranked.front() == Algorithm::kStem) return RowWork{pool ? 1 : 2, std::nullopt};
  // The direct kernel would copy each row again for every window that it falls in.
  const Slide& down = conv->window.y;
  const bool copies = ranked.front() == Algorithm::kDirect && extent(down) > down.stride + 1;
  return RowWork{1, pool || copies ? std::nullopt : std::optional(down)};
}

}  // namespace

void mark_streams(const Graph& graph, std::vector<Node>& nodes, const std::vector<int>& outputs,
                  const KernelSet& kernels, std::size_t least_bytes) {
  std::map<int, int> readers = count_readers(graph, nodes, outputs);
  int length = 1;
  int windows = 0;
  for (std::size_t index = 0; index + 1 < nodes.size(); ++index) {
    Node& node = nodes[index];
    const Node& next = nodes[index + 1];
    const bool flows = next.inputs.front() == node.result && readers[node.result] == 1 &&
                       graph.shape_of(node.result).count() * kernels.value_bytes > least_bytes;
    const auto maker = flows ? row_work(graph, node, kernels) : std::nullopt;
    const auto reader = maker ? row_work(graph, next, kernels) : std::nullopt;
    if (reader && reader->reads) {
      const int rows = extent(*reader->reads);
      windows += rows > 1 ? 1 : 0;
      if (++length <= kMaxChainNodes && windows <= kMaxChainWindows) {
        node.stream = {1, maker->at_once, *reader->reads};
        while (node.stream->ring < rows + maker->at_once - 1) node.stream->ring *= 2;
        continue;
      }
    }
    length = 1;
    windows = 0;
  }
}

}  // namespace yolo
