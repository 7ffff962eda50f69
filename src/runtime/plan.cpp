#include "runtime/plan.hpp"

#include <algorithm>
#include <utility>

#include "base/numbers.hpp"
#include "runtime/convolution.hpp"
#include "runtime/elementwise.hpp"
#include "runtime/epilogue.hpp"
#include "runtime/operators.hpp"
#include "runtime/simplify.hpp"
#include "runtime/staged.hpp"
#include "runtime/streaming.hpp"

namespace yolo {
namespace {

const KernelSet* kernels_for(const Kernels* kernels, const Format& format) {
  if (kernels == nullptr) return nullptr;
  if (!format.is_integer()) return kernels->floats;
  return format.bytes() == 1 ? kernels->bytes : kernels->shorts;
}

// Appends the steps for one node. Each overload returns false if no kernel suits the layer.
struct Lowering {
  const Graph& graph;
  const Node& node;
  const Layout& layout;
  const KernelSet* kernels;
  const PlanOptions& options;
  std::vector<Step>& steps;
  const Layer& layer = graph.layers[node.layer];
  const Shape& input = graph.shape_of(node.inputs.front());
  Slot output = layout.slot(node.result);

  void run() const {
    const bool converts = graph.integers && !graph.format_of(node.layer).is_integer();
    const bool tuned =
        kernels != nullptr && !converts &&
        (graph.datapath_of(node.layer) != nullptr
             ? emit(make_staged(graph, node.layer, *options.kernels->staged), node.inputs)
             : std::visit(*this, layer.operation));
    if (!tuned) emit(make_reference(graph, node.layer), node.inputs);
    if (node.stream) steps.back().stream = node.stream;
  }

  bool emit(std::unique_ptr<Operator> op, const std::vector<int>& tensors) const {
    if (!op) return false;
    steps.push_back({std::move(op), node.layer, node.result, {}, output});
    for (const int tensor : tensors) steps.back().inputs.push_back(layout.slot(tensor));
    return true;
  }

  // A rare float activation is left out of the kernel.
  bool activate() const {
    return graph.integers || curve_of(layer.activation) ||
           emit(make_activation(layer), {node.result});
  }

  const Operator* sibling_operator() const {
    if (options.sibling == nullptr) return nullptr;
    for (const Step& step : options.sibling->steps()) {
      if (step.part == node.layer && step.op->weight_bytes() > 0) return step.op.get();
    }
    return nullptr;
  }

  bool operator()(const Convolution& /*conv*/) const {
    const Layer& last = graph.layers[node.result];
    ConvolutionSpec spec(graph, node.layer, last.as<MaxPool>() != nullptr, *kernels);
    spec.low_memory = options.low_memory;
    const auto residual = last.as<Shortcut>() != nullptr ? curve_of(last.activation) : std::nullopt;
    if (const Operator* packed = sibling_operator())
      return emit(make_convolution(std::move(spec), *packed, residual), node.inputs) && activate();
    const std::vector<Algorithm> ranked = rank_algorithms(spec);
    if (ranked.empty()) return false;
    const auto forced = std::find(ranked.begin(), ranked.end(), options.algorithm);
    return emit(make_convolution(std::move(spec), forced == ranked.end() ? ranked.front() : *forced,
                                 residual),
                node.inputs) &&
           activate();
  }

  bool operator()(const Shortcut& /*shortcut*/) const {
    return emit(make_elementwise(graph, node.layer, *kernels), node.inputs) && activate();
  }

  bool operator()(const Multiply& /*multiply*/) const {
    return emit(make_elementwise(graph, node.layer, *kernels),
                {node.inputs.back(), node.inputs.front()}) &&
           activate();
  }

  bool operator()(const AveragePool& /*pool*/) const {
    return emit(make_elementwise(graph, node.layer, *kernels), node.inputs);
  }

  bool operator()(const MaxPool& pool) const {
    Work work = work_by_rows(layer.shape);
    work.cycles *= pool.window.y.size;
    work.scratch_bytes = std::size_t{1} * kernels->value_bytes * input.channels * input.width;
    return emit(make_operator("max pool", kernels->max_pool, pool.window, work), node.inputs);
  }

  bool operator()(const WindowAverage& pool) const {
    Work work = work_by_rows(layer.shape);
    work.cycles *= pool.window.y.size * pool.window.x.size;
    return emit(make_operator("window average", kernels->window_average, pool.window, work),
                node.inputs);
  }

  bool operator()(const Positive& /*positive*/) const {
    return emit(make_positive(layer.shape), node.inputs);
  }

  bool operator()(const Route& route) const {
    int channel = 0;
    for (const int tensor : node.inputs) {
      const int count = graph.shape_of(tensor).channels / route.groups;
      const Slot from = layout.slot(tensor).channels(route.group * count, count);
      const Slot to = output.channels(channel, count);
      if (from.offset != to.offset) {
        steps.push_back(
            {make_copy(to.shape, to.value_bytes, 1), node.layer, node.result, {from}, to});
      }
      channel += count;
    }
    return true;
  }

  bool operator()(const Upsample& upsample) const {
    if (upsample.stride < 0 || upsample.scale != 1) return false;
    return emit(make_copy(layer.shape, output.value_bytes, upsample.stride), node.inputs);
  }

  template <class Other>
  bool operator()(const Other& /*other*/) const {
    return false;
  }
};

}  // namespace

Plan::Plan(Graph graph, PlanOptions options) : graph_(std::move(graph)) {
  if (options.outputs.empty()) options.outputs = graph_.outputs();
  const KernelSet* kernels = kernels_for(options.kernels, graph_.format_of(kNetworkInput));
  if (kernels != nullptr) {
    simplify_datapaths(graph_);
    expansion_ = expand(graph_);
  }
  for (int& tensor : options.outputs) tensor = part_of(tensor);
  std::vector<Node> nodes = needed_nodes(graph_, options.outputs);
  if (kernels != nullptr && options.fuse) {
    nodes = fuse(graph_, std::move(nodes), options.outputs, *kernels);
    if (!options.algorithm && options.sibling == nullptr)
      mark_streams(graph_, nodes, options.outputs, *kernels, options.stream_bytes);
  }
  layout_.emplace(graph_, nodes, options.outputs, kernels != nullptr ? kernels->lanes : 1);

  add_steps(nodes, kernels, options);
  const std::uint64_t needed =
      weight_bytes() + options.sessions * (std::uint64_t{arena_bytes()} + scratch_bytes());
  if (!options.low_memory && needed > options.available_bytes) {
    options.low_memory = true;
    add_steps(nodes, kernels, options);
  }
  low_memory_ = options.low_memory;
}

void Plan::add_steps(const std::vector<Node>& nodes, const KernelSet* kernels,
                     const PlanOptions& options) {
  const Layout& layout = *layout_;
  steps_.clear();
  outputs_.clear();
  if (graph_.integers) {
    steps_.push_back({make_quantize(graph_.input, graph_.integers->input, kernels),
                      kNetworkInput,
                      kNetworkInput,
                      {input()},
                      layout.slot(kNetworkInput)});
  }
  for (const Node& node : nodes) Lowering{graph_, node, layout, kernels, options, steps_}.run();

  for (const int tensor : options.outputs) {
    const Slot raw = layout.slot(tensor);
    const Format& format = graph_.format_of(tensor);
    outputs_.push_back(layout.floats(tensor));
    if (format.is_integer()) {
      steps_.push_back(
          {make_dequantize(raw.shape, format), tensor, tensor, {raw}, outputs_.back()});
    }
  }
  if (!expansion_) return;
  for (Step& step : steps_) {
    step.layer = expansion_->owner_of(step.layer);
    step.result = expansion_->owner_of(step.result);
  }
}

// One block, in the order of use: the end of a layer prefetches the start of the next.
void Plan::pack(ThreadPool& pool) {
  if (weight_bytes() > 0) weights_ = Pages(weight_bytes() + kReadAheadBytes, !low_memory_);
  std::byte* at = weights_.data();
  for (const Step& step : steps_) {
    const bool packs = step.op->weight_bytes() > 0;
    if (packs) step.op->pack(at, pool);
    at += whole_lines(step.op->weight_bytes());
    auto* conv = step.part == kNetworkInput
                     ? nullptr
                     : std::get_if<Convolution>(&graph_.layers[step.part].operation);
    if (conv == nullptr) continue;
    if (packs) conv->weights = std::vector<float>();
    if (!graph_.integers) continue;
    IntegerLayer& numbers = graph_.integers->layers[step.part];
    const std::vector<std::int8_t> bytes = std::exchange(numbers.byte_weights, {});
    if (packs) numbers.weights = std::vector<std::int16_t>();
    if (!packs && !bytes.empty()) numbers.weights.assign(bytes.begin(), bytes.end());
  }
}

std::size_t Plan::weight_bytes() const {
  std::size_t bytes = 0;
  for (const Step& step : steps_) bytes += whole_lines(step.op->weight_bytes());
  return bytes;
}

std::size_t Plan::scratch_bytes() const {
  std::size_t bytes = 0;
  for (const Step& step : steps_) bytes = std::max(bytes, step.op->work().scratch_bytes);
  return ring_bytes() + whole_lines(bytes);
}

}  // namespace yolo
