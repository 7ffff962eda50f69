#include "api/describe.hpp"

#include "base/text.hpp"
#include "runtime/isa.hpp"
#include "runtime/plan.hpp"

namespace yolo {
namespace {

std::string window_text(const Window& window) {
  const auto& [y, x] = window;
  return text(x.size, 'x', y.size, '/', x.stride, x.stride == y.stride ? "" : text('x', y.stride),
              x.dilation == 1 ? "" : text(" dilation ", x.dilation));
}

std::string details_of(const Layer& layer, int index) {
  std::string details;
  if (const auto* conv = layer.as<Convolution>()) {
    details = window_text(conv->window) + (conv->groups == 1 ? "" : text(" groups ", conv->groups));
    if (conv->binary) details += " xnor";
  } else if (const auto* pool = layer.as<MaxPool>()) {
    details = window_text(pool->window);
  } else if (const auto* local = layer.as<LocalConvolution>()) {
    details = window_text(local->window);
  } else if (const auto* average = layer.as<WindowAverage>()) {
    details = window_text(average->window);
  } else if (layer.as<ChannelMax>() != nullptr) {
    details = "across channels";
  } else if (const auto* upsample = layer.as<Upsample>()) {
    details = text('x', upsample->stride);
  } else if (const auto* head = layer.as<Head>()) {
    details =
        text(head->anchors.size(), head->kind == Head::Kind::kGrid ? " boxes, " : " anchors, ",
             head->classes, " classes");
  }
  const auto* route = layer.as<Route>();
  if (route != nullptr || layer.inputs != std::vector{index - 1}) {
    for (const int input : layer.inputs) details += text(details.empty() ? "from " : ",", input);
  }
  if (route != nullptr && route->groups > 1)
    details += text(" group ", route->group, '/', route->groups);
  if (layer.activation != Activation::kLinear) details += text(' ', name_of(layer.activation));
  if (layer.blur) details += " blur " + window_text(*layer.blur);
  return details;
}

// Darknet gives the layers that are only for training a flat shape.
Shape shape_as_listed(const Layer& layer) {
  if (layer.type != "cost" && layer.type != "contrastive") return layer.shape;
  return {static_cast<int>(layer.shape.count()), 1, 1};
}

}  // namespace

ModelInfo describe(const std::filesystem::path& path, const ModelOptions& options) {
  return describe(read_model(path, options, Weights::kNotNeeded), options);
}

ModelInfo describe(const ModelFiles& files, const ModelOptions& options) {
  const Isa isa = find_isa(options.isa);
  ModelInfo info;
  info.warnings = files.warnings;
  const DarknetNetwork& network = files.network;
  const Graph& graph = network.graph;
  info.input = graph.input;
  info.isa = isa.name;
  info.scheme = graph.scheme();
  for (int index = 0; index < graph.size(); ++index) {
    const Layer& layer = graph.layers[index];
    info.layers.push_back({layer.type, details_of(layer, index), "", shape_as_listed(layer),
                           graph.multiply_adds(index), network.parameter_count(index)});
  }

  const Plan plan(graph, plan_options(graph, options));
  info.low_memory = plan.low_memory();
  info.weight_bytes = plan.weight_bytes();
  info.tensor_bytes = plan.arena_bytes();
  info.scratch_bytes = plan.scratch_bytes();
  for (const Step& step : plan.steps()) {
    if (step.layer == kNetworkInput || step.op->name() == "dequantize") continue;
    std::string& kernel = info.layers[step.layer].kernel;
    if (kernel.empty() || kernel == "positive") kernel = step.op->name();
    if (step.result != step.layer) info.layers[step.result].kernel = "fused";
    if (isa.kernels == nullptr)
      info.weight_bytes +=
          graph.weight_count(step.layer) * (graph.integers ? sizeof(std::int16_t) : sizeof(float));
  }
  return info;
}

}  // namespace yolo
