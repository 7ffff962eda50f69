#include "golden/runner.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "golden/layout.hpp"
#include "golden/tensor_file.hpp"
#include "graph/channels.hpp"
#include "graph/positions.hpp"
#include "reference/integers.hpp"
#include "reference/reference.hpp"
#include "runtime/executor.hpp"
#include "runtime/staged.hpp"
#include "runtime/values.hpp"

namespace yolo {
namespace {

// The tensors that the range needs, each with the last layer that reads it, or else itself.
std::map<int, int> last_readers(const Graph& graph, const LayerRange& range,
                                const LayerTensors& supplied) {
  std::map<int, int> readers;
  for (int layer = last_of(graph, range); layer >= 0; --layer) {
    if (layer >= range.first) readers.emplace(layer, layer);
    if (readers.count(layer) == 0 || supplied.count(layer) != 0) continue;
    for (const int input : graph.layers[layer].inputs) readers.emplace(input, layer);
  }
  return readers;
}

void check_nothing_missing(const Graph& graph, const LayerRange& range,
                           const LayerTensors& supplied) {
  std::set<int> known;
  const auto is_known = [&](int tensor) { return known.count(tensor) != 0; };
  for (const auto& each : supplied) known.insert(each.first);
  for (int layer = 0, last = last_of(graph, range); layer <= last; ++layer) {
    const std::vector<int>& inputs = graph.layers[layer].inputs;
    const auto missing = std::find_if_not(inputs.begin(), inputs.end(), is_known);
    if (missing == inputs.end()) known.insert(layer);
    if (layer >= range.first && !is_known(layer)) {
      throw Error({{}, 0, layer}, text("reads ", tensor_name(*missing),
                                       ", which is not supplied and cannot be computed from what "
                                       "is; supply it too, or end the range before this layer"));
    }
  }
}

// Only the input has a rule for turning real values into integers.
void make_native(const Graph& graph, int tensor, LayerValues& values) {
  check_values(graph, tensor, values);
  const Format& format = graph.format_of(tensor);
  if (!format.is_integer() || values.floats.empty()) return;
  if (tensor != kNetworkInput)
    throw Error(text(tensor_name(tensor), " holds integers, but floats are supplied for it"));
  values.integers.resize(values.floats.size());
  std::transform(values.floats.begin(), values.floats.end(), values.integers.begin(),
                 [&](float value) { return reference::quantize(format, value); });
  values.floats = {};
}

// The bits that a layer's sums need, whatever the input.
int sum_bits(const Graph& graph, int layer) {
  const IntegerLayer& numbers = *graph.integers_of(layer);
  if (numbers.datapath) return sum_bound(graph, layer).bits();
  if (numbers.bias.empty()) return FixedType::kMaxBits;
  const std::size_t length = numbers.weights.size() / numbers.bias.size();
  std::int64_t largest = 1;
  for (std::size_t filter = 0; filter < numbers.bias.size(); ++filter) {
    std::int64_t gain = 0;
    for (std::size_t at = 0; at < length; ++at)
      gain += std::abs(numbers.weights[filter * length + at]);
    largest = std::max(
        largest, (gain << numbers.format.bits) + std::abs(std::int64_t{numbers.bias[filter]}));
  }
  return SumBound{static_cast<double>(largest), 0}.bits();
}

// The design's own width, or else the first usual one that is exact.
NumberType accumulator_type(const Graph& graph, int layer) {
  const Datapath* path = graph.datapath_of(layer);
  if (path != nullptr && path->accumulator) return NumberType::integer(path->accumulator->bits);
  if (path != nullptr && path->part_channels == Datapath::kAllChannels &&
      path->bias_place == BiasPlace::kOutput) {
    if (const auto& only = path->term ? path->term : path->partial)
      return NumberType::integer(only->bits);
  }
  const int bits = sum_bits(graph, layer);
  return NumberType::integer(bits <= 32 ? 32 : bits <= 48 ? 48 : 64);
}

Graph layer_alone(const Graph& graph, int layer) {
  const int input = graph.layers[layer].inputs.front();
  Graph alone{graph.shape_of(input), false, {graph.layers[layer]}};
  alone.layers.front().inputs = {kNetworkInput};
  if (const auto& integers = graph.integers) {
    alone.integers = {integers->scheme, graph.format_of(input), {}, integers->fixed_point};
    alone.integers->layers.push_back(integers->layers[layer]);
  }
  return alone;
}

std::vector<const std::int32_t*> integer_inputs(const Layer& layer, const LayerTensors& tensors) {
  std::vector<const std::int32_t*> inputs(layer.inputs.size());
  std::transform(layer.inputs.begin(), layer.inputs.end(), inputs.begin(),
                 [&](int input) { return tensors.at(input).integers.data(); });
  return inputs;
}

}  // namespace

std::string tensor_name(int tensor) {
  return tensor == kNetworkInput ? "the network's input" : text("layer ", tensor);
}

void check_tensor(const Graph& graph, int tensor) {
  if (tensor < kNetworkInput || tensor >= graph.size())
    throw Error(text("the model has no layer ", tensor, "; its last is ", graph.size() - 1));
}

void check_values(const Graph& graph, int tensor, const LayerValues& values) {
  check_tensor(graph, tensor);
  const Shape& shape = graph.shape_of(tensor);
  const std::size_t count = values.integers.size() + values.floats.size();
  if (values.shape != shape || count != shape.count() ||
      values.integers.empty() == values.floats.empty()) {
    throw Error(text(tensor_name(tensor), " is a tensor of ", shape, ", not ", count, " values of ",
                     values.shape));
  }
  if (values.integers.empty()) return;
  const Format& format = graph.format_of(tensor);
  if (!format.is_integer())
    throw Error(text(tensor_name(tensor), " holds floats, but integers are supplied for it"));
  const auto outside = std::find_if(values.integers.begin(), values.integers.end(), [&](int value) {
    return value < format.lowest() || value > format.highest();
  });
  if (outside != values.integers.end()) {
    throw Error(text(tensor_name(tensor), " holds integers from ", format.lowest(), " to ",
                     format.highest(), ", but the one at ",
                     coordinates_text(outside - values.integers.begin(), extents_of(shape)), " is ",
                     *outside));
  }
}

int last_of(const Graph& graph, const LayerRange& range) {
  const int last = range.last.value_or(graph.size() - 1);
  check_tensor(graph, std::max(range.first, last));
  if (range.first < 0 || last < range.first)
    throw Error(text("there are no layers from ", range.first, " to ", last));
  return last;
}

std::vector<int> sources_of(const Graph& graph, const LayerRange& range,
                            const LayerTensors& supplied) {
  std::vector<int> sources;
  for (const auto& [tensor, reader] : last_readers(graph, range, supplied)) {
    if (tensor < range.first && reader >= range.first) sources.push_back(tensor);
  }
  return sources;
}

NumberType number_type(const Format& format) {
  return format.is_integer() ? NumberType::integer(format.bits) : NumberType::float32();
}

std::vector<float> real_values(const Format& format, const LayerValues& values) {
  if (values.integers.empty()) return values.floats;
  std::vector<float> reals(values.integers.size());
  std::size_t at = 0;
  for (int channel = 0; channel < values.shape.channels; ++channel) {
    for (const std::size_t end = at + values.shape.pixels(); at < end; ++at)
      reals[at] = reference::dequantize(format, channel, values.integers[at]);
  }
  return reals;
}

LayerRunner::LayerRunner(const Graph& graph, const Kernels* kernels, int threads)
    : graph_(graph), kernels_(kernels), pool_(threads) {}

void LayerRunner::run(LayerTensors tensors, const LayerRange& range, bool accumulators,
                      const Visit& visit) {
  for (auto& [tensor, values] : tensors) make_native(graph_, tensor, values);
  check_nothing_missing(graph_, range, tensors);
  const std::map<int, int> readers = last_readers(graph_, range, tensors);

  for (const auto& [tensor, reader] : readers) {
    std::optional<Array> sums;
    if (tensors.count(tensor) == 0) {
      const bool has_sums = graph_.integers_of(tensor) != nullptr
                                ? !only_moves(graph_.layers[tensor])
                                : graph_.weight_count(tensor) > 0 && !graph_.layers[tensor].blur;
      tensors[tensor] = accumulators && has_sums && tensor >= range.first
                            ? compute_in_two_steps(tensor, tensors, sums.emplace())
                            : compute(tensor, tensors);
      for (const int input : graph_.layers[tensor].inputs) {
        if (readers.at(input) == tensor) tensors.erase(input);
      }
    }
    if (reader >= range.first) visit(tensor, tensors.at(tensor), std::move(sums));
    if (reader == tensor) tensors.erase(tensor);
    if (runs_ == 0) plans_.clear();  // Most callers run once, and fresh memory is slow.
  }
  ++runs_;
}

LayerValues LayerRunner::compute(int layer, const LayerTensors& tensors) {
  const Layer& self = graph_.layers[layer];
  const bool integer = graph_.integers_of(layer) != nullptr;
  const bool has_window = self.as<Convolution>() != nullptr || self.as<MaxPool>() != nullptr;
  if (has_window && integer == graph_.integers.has_value())
    return run_kernel(layer, true, tensors.at(self.inputs.front()));

  LayerValues output{self.shape};
  if (integer) {
    output.integers.resize(self.shape.count());
    reference::evaluate(graph_, layer, integer_inputs(self, tensors).data(),
                        output.integers.data());
    return output;
  }
  std::vector<std::vector<float>> reals(self.inputs.size());
  std::vector<const float*> inputs(self.inputs.size());
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    reals[at] = real_values(graph_.format_of(self.inputs[at]), tensors.at(self.inputs[at]));
    inputs[at] = reals[at].data();
  }
  output.floats.resize(self.shape.count());
  reference::evaluate(graph_, layer, inputs.data(), output.floats.data());
  return output;
}

LayerValues LayerRunner::compute_in_two_steps(int layer, const LayerTensors& tensors,
                                              Array& accumulators) {
  const Layer& self = graph_.layers[layer];
  if (!graph_.integers) {
    accumulators = Array::of(NumberType::float32(), extents_of(self.shape),
                             run_kernel(layer, false, tensors.at(self.inputs.front())).floats);
    return compute(layer, tensors);
  }
  const std::vector<std::int64_t> sums =
      accumulate(graph_, layer, integer_inputs(self, tensors).data(), kernels_, pool_);
  accumulators = Array::of(accumulator_type(graph_, layer), extents_of(self.shape), sums);
  const reference::Finisher finish(graph_, layer);
  const std::size_t pixels = self.shape.pixels();
  LayerValues output{self.shape, std::vector<std::int32_t>(sums.size())};
  pool_.run(self.shape.channels, [&](int channel, int /*thread*/) {
    for (std::size_t at = channel * pixels; at < (channel + 1) * pixels; ++at)
      output.integers[at] = finish(channel, sums[at]);
  });
  return output;
}

LayerValues LayerRunner::run_kernel(int layer, bool activated, const LayerValues& input) {
  std::unique_ptr<Plan>& plan = plans_[{layer, activated}];
  if (!plan) {
    Graph alone = layer_alone(graph_, layer);
    if (!activated) alone.layers.front().activation = Activation::kLinear;
    auto fresh = std::make_unique<Plan>(std::move(alone), PlanOptions{kernels_});
    fresh->pack(pool_);
    plan = std::move(fresh);
  }
  Executor executor(*plan, pool_.size());
  const Graph& alone = plan->graph();
  if (!alone.integers) {
    from_planes(input.floats.data(), Format{}, executor.input());
    executor.run();
    return {alone.shape_of(0), {}, executor.floats(0).values};
  }
  from_planes(input.integers.data(), alone.integers->input, executor.view(kNetworkInput));
  // The first and the last step convert from and to floats.
  for (std::size_t step = 1; step + 1 < plan->steps().size(); ++step) executor.run_step(step);
  return {alone.shape_of(0), executor.integers(0).values};
}

}  // namespace yolo
