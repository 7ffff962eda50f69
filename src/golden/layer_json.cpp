#include "golden/layer_json.hpp"

#include <array>
#include <nlohmann/json.hpp>

#include "formats/datapath_json.hpp"
#include "graph/positions.hpp"

namespace yolo {
namespace {

using Json = nlohmann::ordered_json;

Json type_json(const FixedType& type) {
  return {{"fixed_type", to_text(type)}, {"position", type.position}};
}

Json window_json(const Window& window) {
  const auto& [y, x] = window;
  return {{"size", {y.size, x.size}},
          {"stride", {y.stride, x.stride}},
          {"dilation", {y.dilation, x.dilation}},
          {"pad_before", {y.before, x.before}},
          {"pad_after", {y.after, x.after}}};
}

struct Settings {
  Json operator()(const Convolution& conv) const {
    return {{"operation", conv.binary ? "xnor_convolution" : "convolution"},
            {"window", window_json(conv.window)},
            {"groups", conv.groups}};
  }
  Json operator()(const MaxPool& pool) const {
    return {{"operation", "max_pool"}, {"window", window_json(pool.window)}};
  }
  Json operator()(const LocalConvolution& local) const {
    return {{"operation", "local_convolution"}, {"window", window_json(local.window)}};
  }
  Json operator()(const ChannelMax& /*pool*/) const { return {{"operation", "channel_max"}}; }
  Json operator()(const WindowAverage& pool) const {
    return {{"operation", "window_average"}, {"window", window_json(pool.window)}};
  }
  Json operator()(const ResponseNorm& norm) const {
    return {{"operation", "response_norm"},
            {"size", norm.size},
            {"alpha", norm.alpha},
            {"beta", norm.beta},
            {"kappa", norm.kappa}};
  }
  Json operator()(const AveragePool& /*pool*/) const { return {{"operation", "average"}}; }
  Json operator()(const Route& route) const {
    return {{"operation", "route"}, {"groups", route.groups}, {"group", route.group}};
  }
  Json operator()(const Shortcut& shortcut) const {
    Json json = {{"operation", "shortcut"}, {"alpha", shortcut.alpha}, {"beta", shortcut.beta}};
    if (!shortcut.weights.empty()) json["input_weights"] = shortcut.weights;
    return json;
  }
  Json operator()(const Multiply& /*multiply*/) const { return {{"operation", "multiply"}}; }
  Json operator()(const Upsample& upsample) const {
    return {{"operation", "upsample"}, {"stride", upsample.stride}, {"gain", upsample.scale}};
  }
  Json operator()(const Reorg& reorg) const {
    constexpr std::array kNames = {"space_to_depth", "depth_to_space", "reorg"};
    return {{"operation", kNames.at(static_cast<int>(reorg.kind))}, {"stride", reorg.stride}};
  }
  Json operator()(const Softmax& softmax) const {
    Json json = {
        {"operation", "softmax"}, {"groups", softmax.groups}, {"temperature", softmax.temperature}};
    if (softmax.spatial) json["spatial"] = true;
    if (!softmax.tree.empty()) json["tree"] = softmax.tree;
    return json;
  }
  Json operator()(const Identity& /*identity*/) const { return {{"operation", "copy"}}; }
  Json operator()(const Positive& /*positive*/) const { return {{"operation", "positive"}}; }
  Json operator()(const Head& head) const {
    Json anchors = Json::array();
    for (const auto& [width, height] : head.anchors) anchors.push_back({width, height});
    Json json = {
        {"operation", "head"},        {"classes", head.classes},       {"anchors", anchors},
        {"scale_x_y", head.scale_xy}, {"new_coords", head.new_coords}, {"softmax", head.softmax}};
    if (!head.tree.empty()) json["tree"] = head.tree;
    if (head.kind == Head::Kind::kGaussian) json["centre_shift"] = head.centre_shift;
    if (head.kind == Head::Kind::kGrid)
      json.update({{"side", head.side}, {"sqrt", head.squares_sizes}});
    return json;
  }
};

Json arithmetic_json(const Graph& graph, int layer) {
  const IntegerLayer* numbers = graph.integers_of(layer);
  if (numbers == nullptr) return {{"kind", "float"}};
  Json json = {{"kind", numbers->datapath ? "datapath" : numbers->rescale ? "rescale" : "move"}};
  if (numbers->datapath) {
    json.update(datapath_json(graph, layer));
    json["operand_position"] = operand_position(graph, layer);
    json["product_position"] = product_position(graph, layer);
    json["sum_position"] = sum_position(graph, layer);
  }
  if (graph.weight_count(layer) == 0 && !numbers->weights.empty())
    json["factors"] = numbers->weights;
  if (const auto& rescale = numbers->rescale) {
    json["multiplier"] = rescale->multipliers;
    json["negative_multiplier"] = rescale->negative_multipliers;
    json["shift"] = rescale->shift;
  }
  if (const auto& table = numbers->table) {
    json["table"] = table->entries;
    json["table_multiplier"] = table->multipliers;
    json["table_shift"] = table->shift;
  }
  if (!numbers->slopes.empty()) json["slope_multiplier"] = numbers->slopes;
  if (!numbers->ceilings.empty()) json["ceiling"] = numbers->ceilings;
  return json;
}

}  // namespace

Json tensor_json(const Graph& graph, int tensor) {
  const Format& format = graph.format_of(tensor);
  if (!format.is_integer()) return Json::object();
  if (graph.integers && graph.integers->fixed_point) return type_json(format.type());
  return {{"scale", format.scales}, {"zero", format.zeros}};
}

Json weights_json(const Graph& graph, int layer) {
  const Datapath* path = graph.datapath_of(layer);
  return path != nullptr ? type_json(path->weights) : Json::object();
}

Json biases_json(const Graph& graph, int layer) {
  const Datapath* path = graph.datapath_of(layer);
  return path != nullptr ? type_json(path->bias) : Json::object();
}

Json accumulators_json(const Graph& graph, int layer) {
  if (graph.datapath_of(layer) == nullptr) return Json::object();
  return {{"position", sum_position(graph, layer)}};
}

Json operation_json(const Graph& graph, int layer) {
  Json json = std::visit(Settings{}, graph.layers[layer].operation);
  json["activation"] = name_of(graph.layers[layer].activation);
  if (const Layer& self = graph.layers[layer]; !graph.integers && !self.slopes.empty())
    json["slopes"] = self.slopes;
  if (const auto& blur = graph.layers[layer].blur) json["blur"] = window_json(*blur);
  json["arithmetic"] = arithmetic_json(graph, layer);
  return json;
}

}  // namespace yolo
