#include "graph/channels.hpp"

#include <algorithm>
#include <functional>

namespace yolo {
namespace {

template <class Value>
bool is_uniform(const std::vector<Value>& values) {
  return std::adjacent_find(values.begin(), values.end(), std::not_equal_to()) == values.end();
}

// Empty if the layer has an integer form.
std::string integer_obstacle(const Graph& graph, const Layer& layer, bool stays_float) {
  const auto* conv = layer.as<Convolution>();
  const auto* shortcut = layer.as<Shortcut>();
  const auto* upsample = layer.as<Upsample>();
  const bool local = layer.as<LocalConvolution>() != nullptr;
  if (stays_float && (conv != nullptr || local || (shortcut != nullptr && shortcut->weighted)))
    return "a layer with weights after a head or a softmax";
  if (stays_float) return "";
  if (local || layer.as<ResponseNorm>() != nullptr) return "[" + layer.type + "]";
  if (layer.as<WindowAverage>() != nullptr) return "a [local_avgpool] whose windows overhang";
  if (layer.blur) return "antialiasing";
  if (conv != nullptr && conv->binary) return "an xnor convolution";
  if (spans_channels(layer.activation))
    return "activation=" + std::string(name_of(layer.activation));
  if (upsample != nullptr && upsample->scale < 0) return "an upsample with a negative scale";
  if (shortcut != nullptr && shortcut->alpha != 1 &&
      graph.shape_of(layer.inputs[1]).width < layer.shape.width)
    return "a shortcut with alpha from a smaller layer";
  return "";
}

}  // namespace

bool only_moves(const Layer& layer) {
  if (layer.activation != Activation::kLinear || layer.blur) return false;
  if (const auto* upsample = layer.as<Upsample>())
    return upsample->stride > 0 && upsample->scale == 1;
  return layer.as<MaxPool>() != nullptr || layer.as<ChannelMax>() != nullptr ||
         layer.as<Route>() != nullptr || layer.as<Reorg>() != nullptr ||
         layer.as<Identity>() != nullptr;
}

bool mixes_channels(const Layer& layer) {
  const auto* reorg = layer.as<Reorg>();
  return layer.as<ChannelMax>() != nullptr ||
         (reorg != nullptr && reorg->kind != Reorg::Kind::kSpaceToDepth);
}

std::vector<Channel> moved_channels(const Graph& graph, int layer) {
  const Layer& self = graph.layers[layer];
  const auto* route = self.as<Route>();
  std::vector<Channel> sources;
  for (const int input : self.inputs) {
    const int available = graph.shape_of(input).channels;
    const int count = route != nullptr ? available / route->groups : self.shape.channels;
    const int first = route != nullptr ? count * route->group : 0;
    for (int at = 0; at < count; ++at) sources.push_back({input, (first + at) % available});
  }
  return sources;
}

Format moved_format(const Graph& graph, int layer) {
  const Format& first = graph.format_of(graph.layers[layer].inputs.front());
  if (mixes_channels(graph.layers[layer]) &&
      !(is_uniform(first.scales) && is_uniform(first.zeros))) {
    throw Error("mixes channels whose formats differ");
  }
  Format format{first.bits, {}, {}, first.rounding, first.overflow, first.wide};
  for (const auto& [tensor, index] : moved_channels(graph, layer)) {
    format.scales.push_back(graph.format_of(tensor).scales[index]);
    format.zeros.push_back(graph.format_of(tensor).zeros[index]);
  }
  return format;
}

Origins::Origins(const Graph& graph) : origins_(graph.layers.size() + 1) {
  for (int tensor = kNetworkInput; tensor < graph.size(); ++tensor) {
    std::vector<Channel>& origins = origins_[tensor + 1];
    if (tensor != kNetworkInput && only_moves(graph.layers[tensor])) {
      for (const Channel& source : moved_channels(graph, tensor))
        origins.push_back(of(source.tensor)[source.index]);
    } else {
      for (int index = 0; index < graph.shape_of(tensor).channels; ++index)
        origins.push_back({tensor, index});
    }
  }
}

std::vector<bool> float_layers(const Graph& graph) {
  std::vector<bool> floats(graph.layers.size());
  for (int index = 0; index < graph.size(); ++index) {
    const Layer& layer = graph.layers[index];
    floats[index] = layer.as<Head>() != nullptr || layer.as<Softmax>() != nullptr ||
                    std::any_of(layer.inputs.begin(), layer.inputs.end(),
                                [&](int input) { return input != kNetworkInput && floats[input]; });
  }
  return floats;
}

void check_integer_form(const Graph& graph) {
  const std::vector<bool> floats = float_layers(graph);
  for (int index = 0; index < graph.size(); ++index) {
    const std::string obstacle = integer_obstacle(graph, graph.layers[index], floats[index]);
    if (!obstacle.empty()) throw Error({{}, 0, index}, obstacle + " has no integer form");
  }
}

}  // namespace yolo
