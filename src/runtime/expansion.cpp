#include "runtime/expansion.hpp"

#include <algorithm>
#include <utility>

namespace yolo {
namespace {

bool is_binary(const Layer& layer) {
  const auto* conv = layer.as<Convolution>();
  return conv != nullptr && conv->binary;
}

// A sign is twice a bit, less one. As bits, the padding's -1 is the usual zero.
void take_bits(Convolution& conv) {
  conv.binary = false;
  const std::size_t length = conv.weights.size() / conv.filters;
  float* weight = conv.weights.data();
  for (float& bias : conv.bias) {
    double sum = 0;
    for (const float* end = weight + length; weight != end; ++weight) {
      sum += *weight;
      *weight *= 2;
    }
    bias = static_cast<float>(bias - sum);
  }
}

Convolution blur_filters(const Window& window, int channels) {
  Convolution conv{window, channels, channels, {}, std::vector<float>(channels)};
  for (int channel = 0; channel < channels; ++channel) {
    for (int y = 0; y < window.y.size; ++y) {
      for (int x = 0; x < window.x.size; ++x)
        conv.weights.push_back(blur_weight(window.y, y) * blur_weight(window.x, x));
    }
  }
  return conv;
}

}  // namespace

std::optional<Expansion> expand(Graph& graph) {
  if (graph.integers ||
      std::none_of(graph.layers.begin(), graph.layers.end(),
                   [](const Layer& layer) { return layer.blur || is_binary(layer); }))
    return std::nullopt;

  Expansion expansion{graph.without_weights(), {}, {}};
  for (Layer& layer : std::exchange(graph.layers, {})) {
    const auto add = [&](Layer part) {
      graph.add(std::move(part));
      expansion.owners.push_back(static_cast<int>(expansion.last_parts.size()));
      return graph.size() - 1;
    };
    for (int& input : layer.inputs) input = expansion.part_of(input);
    if (is_binary(layer)) {
      layer.inputs = {add({"", Positive{}, layer.inputs})};
      take_bits(std::get<Convolution>(layer.operation));
    }
    const std::optional<Window> blur = std::exchange(layer.blur, std::nullopt);
    int last = add(std::move(layer));
    if (blur) last = add({"", blur_filters(*blur, graph.shape_of(last).channels), {last}});
    expansion.last_parts.push_back(last);
  }
  return expansion;
}

}  // namespace yolo
