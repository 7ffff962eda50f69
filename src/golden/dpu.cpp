#include "golden/dpu.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "base/numbers.hpp"
#include "base/text.hpp"

namespace yolo {
namespace {

using std::int64_t;
using std::uint64_t;

constexpr int kBankDepth = 2048;
constexpr int kMaxChannelBlocks = 256;
constexpr int kMaxConvolutionKernel = 16;
constexpr int kMaxConvolutionStride = 8;
constexpr int kMaxAluWindow = 256;
constexpr int kMaxAluPadding = 15;

// The ALU does pools, depthwise convolutions and a leaky that stands alone.
enum Engine { kConvolutionEngine, kAlu, kElementwiseEngine, kEngines };
using Cycles = std::array<uint64_t, kEngines>;

// Checks a layer's operation against the DPU's limits, and counts its cycles.
struct Assessment {
  const Graph& graph;
  const Layer& layer;
  const Dpu& dpu;
  const Shape& input = graph.shape_of(layer.inputs.front());
  std::string refusal = {};
  Cycles cycles = {};
  bool is_view = false;  ///< It does nothing, so it lies wherever its input does.

  void require(bool condition, const std::string& reason) {
    if (!condition && refusal.empty()) refusal = reason;
  }
  void limit(const char* what, int64_t value, int64_t most) {
    require(value <= most, text(what, ": ", value, ", past the limit of ", most));
  }
  void limit_channels(const char* what, int64_t channels) {
    limit(what, channels, int64_t{kMaxChannelBlocks} * dpu.channels);
  }
  void limit_alu_window(const Window& window) {
    for (const Slide& slide : {window.y, window.x}) {
      require(slide.before >= 0 && slide.after >= 0, "a crop is a slice, which the DPU lacks");
      limit("kernel", slide.size, kMaxAluWindow);
      limit("stride", slide.stride, kMaxAluWindow);
      limit("padding", slide.before, kMaxAluPadding);
    }
  }

  int64_t blocks(int64_t channels) const { return divide_up<int64_t>(channels, dpu.channels); }
  static int64_t taps(const Window& window) { return int64_t{window.y.size} * window.x.size; }

  // An engine takes several rows by a block of output channels at once, whether or not they exist.
  void spend(Engine engine, uint64_t steps) {
    const int rows = engine == kConvolutionEngine ? dpu.pixels : dpu.pixels / 2;
    const Shape& shape = layer.shape;
    cycles[engine] += steps * divide_up(shape.height, rows) * shape.width * blocks(shape.channels);
  }

  void operator()(const Convolution& conv) {
    require(!conv.binary, "the DPU has no xnor convolution");
    require(conv.groups == 1 || conv.groups == input.channels,
            text("groups=", conv.groups, " is neither 1 nor depthwise"));
    limit_channels("input channels", input.channels);
    limit_channels("filters", conv.filters);
    limit_channels("input channels times dilation",
                   int64_t{input.channels} * conv.window.x.dilation);
    conv.groups == 1 ? dense(conv.window) : depthwise(conv.window);
  }

  void dense(const Window& window) {
    for (const Slide& slide : {window.y, window.x}) {
      limit("kernel", slide.size, kMaxConvolutionKernel);
      limit("stride", slide.stride, kMaxConvolutionStride);
      limit("padding", std::max(slide.before, slide.after), extent(slide) - 1);
    }
    const int64_t words = taps(window) * blocks(input.channels);
    limit("weight-bank words for a filter", words, kBankDepth);
    // Channel augmentation packs a kernel row's few channels together.
    const bool augmented = input.channels <= 2 * dpu.channels;
    spend(kConvolutionEngine,
          augmented ? window.y.size * blocks(int64_t{window.x.size} * input.channels) : words);
  }

  void depthwise(const Window& window) {
    limit_alu_window(window);
    limit("weight-bank words for a filter", taps(window), kBankDepth);
    spend(kAlu, taps(window));
  }

  void operator()(const MaxPool& pool) {
    limit_alu_window(pool.window);
    spend(kAlu, taps(pool.window));
  }

  void operator()(const AveragePool& /*pool*/) {
    limit_alu_window({{input.height}, {input.width}});
    spend(kAlu, input.pixels());
  }

  void operator()(const Route& route) {
    require(route.groups == 1, text("groups=", route.groups, " is a slice, which the DPU lacks"));
    is_view = route.groups == 1 && layer.inputs.size() == 1;
  }

  void operator()(const Shortcut& shortcut) {
    require(!shortcut.weighted, "the DPU's sum has no weights");
    require(shortcut.alpha == 1 && shortcut.beta == 1, "the DPU's sum has no alpha or beta");
    for (const int other : layer.inputs) {
      require(graph.shape_of(other) == input,
              text("it adds unequal shapes, ", input, " and ", graph.shape_of(other)));
    }
    limit_channels("channels", input.channels);
    spend(kElementwiseEngine, layer.inputs.size() - 1);
  }

  void operator()(const Multiply& /*multiply*/) {
    limit_channels("channels", layer.shape.channels);
    spend(kElementwiseEngine, 1);
  }

  void operator()(const Upsample& upsample) {
    require(upsample.stride > 0 && upsample.scale == 1, "the DPU's upsampling only repeats values");
    limit_channels("channels", input.channels);
  }

  void operator()(const Reorg& /*reorg*/) {
    limit_channels("channels", std::max(input.channels, layer.shape.channels));
  }

  void operator()(const Identity& /*identity*/) { is_view = true; }
  void operator()(const LocalConvolution& /*local*/) { refusal = "the DPU has no local layer"; }
  void operator()(const ChannelMax& /*pool*/) { refusal = "this maximum is across channels"; }
  void operator()(const WindowAverage& /*pool*/) { refusal = "its windows overhang the input"; }
  void operator()(const ResponseNorm& /*norm*/) { refusal = "the DPU has no response norm"; }
  void operator()(const Positive& /*positive*/) { refusal = "the DPU has no comparison"; }
  void operator()(const Softmax& /*softmax*/) { refusal = "the DPU's core has no softmax"; }
  void operator()(const Head& /*head*/) { refusal = "boxes are decoded in software"; }

  // After the operation, on the DPU. Returns whether it can.
  bool activate() {
    switch (layer.activation) {
      case Activation::kLinear:
      case Activation::kRelu:
        return true;
      case Activation::kRelu6:
        return cycles[kElementwiseEngine] == 0;
      case Activation::kLeaky:
        if (cycles[kConvolutionEngine] == 0) spend(kAlu, 1);
        return true;
      default:
        return false;
    }
  }
};

// Operations and activations, joined into subgraphs as they are added. A node's stage is how many
// times its values must have changed device. Only nodes of one stage join, so that no subgraph
// waits for itself.
class Partition {
 public:
  int add(int layer, Device device, const std::vector<int>& sources, const Cycles& cycles = {}) {
    const int node = static_cast<int>(nodes_.size());
    int stage = device == Device::kDpu ? 0 : 1;
    for (const int source : sources)
      stage = std::max(stage, nodes_[source].stage + (device_of(source) == device ? 0 : 1));
    nodes_.push_back({layer, device, stage, cycles, node});
    for (const int source : sources) {
      if (nodes_[source].stage == stage) join(source, node);
    }
    return node;
  }

  Device device_of(int node) const { return nodes_[node].device; }

  // Makes the subgraphs, and tells each layer its own.
  void finish(DpuMapping& mapping) {
    std::map<std::pair<int, int>, std::vector<const Node*>> groups;
    for (const Node& node : nodes_) groups[{node.stage, root(node.parent)}].push_back(&node);

    std::vector<bool> placed(mapping.layers.size());
    for (const auto& group : groups) {
      const int index = static_cast<int>(mapping.subgraphs.size());
      Subgraph subgraph{group.second.front()->device};
      Cycles busy = {};
      for (const Node* node : group.second) {
        subgraph.layers.push_back(node->layer);
        DpuPlacement& placement = mapping.layers[node->layer];
        if (!placed[node->layer]) placement.subgraph = index;
        placed[node->layer] = true;
        placement.activation_subgraph = index;
        for (int engine = 0; engine < kEngines; ++engine) {
          busy[engine] += node->cycles[engine];
          placement.cycles += node->cycles[engine];
        }
      }
      subgraph.cycles = *std::max_element(busy.begin(), busy.end());
      mapping.subgraphs.push_back(std::move(subgraph));
    }
  }

 private:
  struct Node {
    int layer;
    Device device;
    int stage;
    Cycles cycles;
    int parent;  ///< An earlier node of its subgraph, or itself.
  };

  int root(int node) {
    while (nodes_[node].parent != node) {
      nodes_[node].parent = nodes_[nodes_[node].parent].parent;
      node = nodes_[node].parent;
    }
    return node;
  }

  void join(int one, int other) {
    const std::pair<int, int> roots = std::minmax({root(one), root(other)});
    nodes_[roots.second].parent = roots.first;
  }

  std::vector<Node> nodes_;
};

}  // namespace

Dpu find_dpu(std::string_view name) {
  std::string names;
  for (const Dpu& dpu : kDpus) {
    if (lowercase(dpu.name) == lowercase(trim(name))) return dpu;
    names += text(names.empty() ? "" : ", ", dpu.name);
  }
  throw Error(text("'", name, "' is not a size of DPU; they are ", names));
}

int DpuMapping::count(Device device) const {
  return static_cast<int>(std::count_if(subgraphs.begin(), subgraphs.end(),
                                        [&](const Subgraph& one) { return one.device == device; }));
}

uint64_t DpuMapping::cycles() const {
  return std::accumulate(subgraphs.begin(), subgraphs.end(), uint64_t{0},
                         [](uint64_t sum, const Subgraph& one) { return sum + one.cycles; });
}

DpuMapping map_to_dpu(const Graph& graph, const Dpu& dpu) {
  DpuMapping mapping{dpu};
  Partition partition;
  std::vector<int> results;  // Each layer's last node.
  for (int index = 0; index < graph.size(); ++index) {
    const Layer& layer = graph.layers[index];
    std::vector<int> sources;
    for (const int input : layer.inputs) {
      if (input != kNetworkInput) sources.push_back(results[input]);
    }

    Assessment assessment{graph, layer, dpu};
    assessment.require(!layer.blur, "antialiasing is a second operation");
    std::visit(assessment, layer.operation);
    if (assessment.is_view && !sources.empty()) {
      assessment.require(partition.device_of(sources.front()) == Device::kDpu,
                         "it only passes on a tensor of the CPU's");
    }
    std::string reason = assessment.refusal;
    if (reason.empty()) {
      const bool activates = assessment.activate();
      int node = partition.add(index, Device::kDpu, sources, assessment.cycles);
      if (!activates) {
        reason = text("the DPU has no ", name_of(layer.activation), " for this layer");
        node = partition.add(index, Device::kCpu, {node});
      }
      results.push_back(node);
    } else {
      results.push_back(partition.add(index, Device::kCpu, sources));
    }
    mapping.layers.emplace_back().reason = std::move(reason);
  }
  partition.finish(mapping);
  return mapping;
}

}  // namespace yolo
