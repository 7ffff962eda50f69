// A cfg's sections joined into a network, within the limits.
#include <algorithm>

#include "base/text.hpp"
#include "formats/darknet.hpp"

namespace yolo {
namespace {

constexpr std::size_t kMaxLayers = 10'000;
constexpr std::uint64_t kMaxTotalWeights = std::uint64_t{1} << 30;
constexpr std::uint64_t kMaxTotalValues = std::uint64_t{1} << 33;
constexpr std::size_t kMaxLayersTried = 100'000;  // In search of a valid size.

// Gives the graph's errors, which know no file, the section's place.
template <class Action>
void at_place_of(const Section& section, const Action& action) {
  try {
    action();
  } catch (const SizeError& error) {
    throw SizeError(section.place(), error.cause());
  } catch (const Error& error) {
    throw Error(section.place(), error.cause());
  }
}

struct Totals {
  std::uint64_t weights = 0;
  std::uint64_t values = 0;

  void add_last_of(const Graph& graph) {
    const int last = graph.size() - 1;
    const Layer& layer = graph.layers[last];
    weights += graph.weight_count(last) + graph.local_weight_count(last);
    if (const auto* shortcut = layer.as<Shortcut>(); shortcut != nullptr && shortcut->weighted)
      weights += std::uint64_t{layer.inputs.size()} * layer.shape.channels;
    values += graph.unblurred_shape(last).count();
    if (weights > kMaxTotalWeights)
      throw Error(text("takes the network past the limit of ", kMaxTotalWeights, " weights"));
    if (values > kMaxTotalValues)
      throw Error(
          text("takes the network's tensors past the limit of ", kMaxTotalValues, " values"));
  }
};

// Darknet leaves out the activation of a layer with `bin_output`, unless one of these reads it.
void drop_binary_activations(const Cfg& cfg, Graph& graph) {
  std::vector<bool> joined(graph.layers.size() + 1);
  for (const Layer& layer : graph.layers) {
    if (layer.as<Route>() == nullptr && layer.as<Shortcut>() == nullptr &&
        layer.as<Multiply>() == nullptr)
      continue;
    for (const int input : layer.inputs) joined[input + 1] = true;
  }
  for (int index = 0; index < graph.size(); ++index) {
    Layer& layer = graph.layers[index];
    const auto* conv = layer.as<Convolution>();
    if (conv != nullptr && conv->binary && cfg.sections[index + 1].flag("bin_output") &&
        !joined[index + 1] && layer.activation != Activation::kPrelu)
      layer.activation = Activation::kLinear;
  }
}

// Padding would have to be scaled too, and so cannot be folded.
std::optional<InputScaling> input_scaling_of(const Section& net, const Graph& graph) {
  if (!net.has("input_mean") && !net.has("input_scale")) return std::nullopt;
  const InputScaling scaling{net.real("input_mean", 0), net.real("input_scale", 1.F / 255)};
  const auto* conv = graph.layers.front().as<Convolution>();
  const auto pads = [](const Slide& slide) { return slide.before > 0 || slide.after > 0; };
  if (conv == nullptr || conv->binary ||
      (scaling.mean != 0 && (pads(conv->window.y) || pads(conv->window.x)))) {
    throw net.error(net.has("input_mean") ? "input_mean" : "input_scale",
                    "needs the first layer to be a convolution without padding");
  }
  return scaling;
}

class NetworkBuilder {
 public:
  NetworkBuilder(const Cfg& cfg, ClassTrees trees) : cfg_(cfg), trees_(std::move(trees)) {}

  DarknetNetwork build(const Shape& input) {
    const Section& net = cfg_.sections.front();
    at_place_of(net, [&] { check_shape(input); });
    DarknetNetwork network{{input, net.flag("letter_box")}};
    Graph& graph = network.graph;
    Totals totals;
    for (auto section = cfg_.sections.begin() + 1; section != cfg_.sections.end(); ++section) {
      ++layers_read_;
      Layer layer = read_layer(*section, graph, trees_);
      at_place_of(*section, [&] {
        graph.add(std::move(layer));
        totals.add_last_of(graph);
      });
      const Storage& storage =
          network.storage.emplace_back(read_storage(*section, graph.layers.back(), graph));
      if (storage.absent && !storage.shared &&
          graph.weight_count(graph.size() - 1) + graph.local_weight_count(graph.size() - 1) > 0) {
        network.warnings.emplace_back(
            section->error("dontload", "leaves this layer untrained, as in Darknet").what());
      }
    }
    drop_binary_activations(cfg_, graph);
    network.input_scaling = input_scaling_of(net, graph);
    graph.named_outputs = net.integers("output_layers", 0, graph.size() - 1);
    return network;
  }

  // Names the valid sizes next below and next above `input`, if there are any. Others may load, as
  // 433 does in YOLOv3-tiny, but only at multiples of the stride does the grid lie true on the
  // image.
  std::string advise_sizes(const Shape& input) {
    constexpr int kReach = 256;
    const int stride = total_stride(input.channels);
    std::vector<std::string> sizes;
    for (const int direction : {-1, 1}) {
      const auto nearest = [&](int side) {
        for (int step = 0; step < kReach; ++step, side += direction) {
          if (side % stride == 0 && attempt({input.channels, side, side})) break;
        }
        return side;
      };
      const Shape valid{input.channels, nearest(input.height), nearest(input.width)};
      if (attempt(valid)) sizes.push_back(text(valid.width, 'x', valid.height));
    }
    if (sizes.empty()) return "";
    return text("; the network cannot take ", input.width, 'x', input.height,
                ": the nearest valid ",
                sizes.size() == 1 ? "size is " : "sizes are " + sizes[0] + " and ", sizes.back());
  }

 private:
  std::optional<Graph> attempt(const Shape& input) {
    if (layers_read_ > kMaxLayersTried) return std::nullopt;
    try {
      return build(input).graph;
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  // By how much the network shrinks its input in all: 32 for YOLOv3.
  int total_stride(int channels) {
    constexpr int kSide = 1024;
    int stride = 1;
    const std::optional<Graph> graph = attempt({channels, kSide, kSide});
    if (!graph) return stride;
    for (const Layer& layer : graph->layers) {
      const int width = layer.shape.width;
      if (width > 1 && kSide % width == 0) stride = std::max(stride, kSide / width);
    }
    return stride;
  }

  const Cfg& cfg_;
  ClassTrees trees_;
  std::size_t layers_read_ = 0;
};

}  // namespace

DarknetNetwork build_network(const Cfg& cfg, std::optional<Size> size, ClassTrees trees) {
  const Section& net = cfg.sections.front();
  if (net.name() != "net" && net.name() != "network") {
    throw Error(net.place(), "the first section must be [net]");
  }
  if (cfg.sections.size() == 1) throw Error(net.place(), "no layers follow [net]");
  if (cfg.sections.size() > kMaxLayers + 1)
    throw Error(cfg.sections[kMaxLayers + 1].place(),
                text("is past the limit of ", kMaxLayers, " layers"));
  const auto required = [&](const char* key) {
    if (!net.has(key)) throw net.error(key, "is missing from [net]");
    return net.integer(key, 0, 1, kMaxSide);
  };
  const Shape input{required("channels"), size ? size->height : required("height"),
                    size ? size->width : required("width")};
  NetworkBuilder builder(cfg, std::move(trees));
  try {
    return builder.build(input);
  } catch (const SizeError& error) {
    throw Error(error.place(), error.cause() + builder.advise_sizes(input));
  }
}

}  // namespace yolo
