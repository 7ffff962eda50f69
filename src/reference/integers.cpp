#include "reference/integers.hpp"

#include <algorithm>

#include "graph/positions.hpp"
#include "reference/fixed.hpp"
#include "reference/operations.hpp"

namespace yolo::reference {
namespace {

using std::int32_t;
using std::int64_t;

// Sums of inputs that have had their zero points taken away, and their positions aligned.
struct IntegerOperations : Operations<int64_t> {
  using Operations::operator();
  int index;
  const IntegerLayer& numbers = *graph.integers_of(index);

  void operator()(const Convolution& conv) const {
    if (numbers.datapath && !numbers.datapath->sums_exactly()) return convolve_in_stages(conv);
    const std::vector<int64_t> weights(numbers.weights.begin(), numbers.weights.end());
    if (!numbers.datapath) return convolve(conv, weights.data(), numbers.bias);

    convolve(conv, weights.data(), std::vector<int>(conv.filters));
    const Datapath& path = *numbers.datapath;
    if (path.bias_place == BiasPlace::kOutput) return;
    const int position = product_position(graph, index);
    output.fill([&](int filter, int y, int x) {
      return (Fixed{output(filter, y, x), position} + bias_of(filter)).value;
    });
  }

  Fixed bias_of(int filter) const {
    return {numbers.bias[filter], numbers.datapath->bias.position};
  }

  void convolve_in_stages(const Convolution& conv) const {
    const Datapath& path = *numbers.datapath;
    const Window& window = conv.window;
    const int channels = first.shape.channels / conv.groups;
    const int taps = window.y.size * window.x.size;
    const int length = channels * taps;
    const int part_length = path.part_length(channels, taps);
    const int position = product_position(graph, index);
    const Fixed zero = Fixed{0, position}.as(path.partial).as(path.term);

    output.fill([&](int filter, int y, int x) {
      const int first_channel = filter / (conv.filters / conv.groups) * channels;
      const std::int16_t* weights = &numbers.weights[std::size_t{1} * filter * length];
      Fixed sum =
          path.bias_place == BiasPlace::kFirst ? bias_of(filter).as(path.accumulator) : zero;
      for (int at = 0; at < length;) {
        Fixed part{0, position};
        for (const int end = std::min(at + part_length, length); at < end; ++at) {
          const int from_y = tap_position(window.y, y, at % taps / window.x.size);
          const int from_x = tap_position(window.x, x, at % window.x.size);
          const int64_t value = first.padded(first_channel + at / taps, from_y, from_x);
          part = (part + Fixed{value * weights[at], position}).as(path.partial);
        }
        sum = (sum + part.as(path.term)).as(path.accumulator);
      }
      if (path.bias_place == BiasPlace::kLast) sum = (sum + bias_of(filter)).as(path.accumulator);
      return sum.value;
    });
  }

  // A rescale has the factor of an average or an upsample in its multipliers.
  int64_t factor() const { return numbers.weights.empty() ? 1 : numbers.weights.front(); }

  void operator()(const AveragePool& /*pool*/) const {
    sum_channels();
    output.fill([&](int channel, int y, int x) { return output(channel, y, x) * factor(); });
  }

  void operator()(const Shortcut& /*shortcut*/) const {
    for (std::size_t input = 0; input < layer.inputs.size(); ++input) {
      overlay(input, [&](int channel, int64_t sum, int64_t value) {
        return sum + numbers.weights[channel * layer.inputs.size() + input] * value;
      });
    }
  }

  void operator()(const Upsample& upsample) const { resample(upsample, factor()); }

  [[noreturn]] void refuse() const {
    throw Error({{}, 0, index}, "[" + layer.type + "] has no integer form");
  }
  void operator()(const LocalConvolution& /*local*/) const { refuse(); }
  void operator()(const WindowAverage& /*pool*/) const { refuse(); }
  void operator()(const ResponseNorm& /*norm*/) const { refuse(); }
  void operator()(const Softmax& /*softmax*/) const { refuse(); }
  void operator()(const Head& /*head*/) const { refuse(); }
};

int32_t saturate(int64_t value, int32_t lowest, int32_t highest) {
  return static_cast<int32_t>(std::clamp<int64_t>(value, lowest, highest));
}

}  // namespace

int32_t quantize(const Format& format, float value) {
  const float steps = value * (1 / format.scales.front());
  const int64_t whole = round_real(steps, format.rounding) + format.zeros.front();
  return static_cast<int32_t>(confine(whole, {format.bits, 0, format.rounding, format.overflow}));
}

int64_t rescale(const Rescale& rescale, int channel, int32_t value, Rounding rounding) {
  const auto& multipliers = value < 0 ? rescale.negative_multipliers : rescale.multipliers;
  return shift_right(int64_t{value} * multipliers[channel], rescale.shift, rounding);
}

std::vector<int64_t> accumulate(const Graph& graph, int layer, const int32_t* const* inputs) {
  const Layer& self = graph.layers[layer];
  const bool aligns = graph.datapath_of(layer) != nullptr && self.as<Multiply>() == nullptr;
  std::vector<std::vector<int64_t>> operands(self.inputs.size());
  std::vector<const int64_t*> pointers(self.inputs.size());
  for (std::size_t index = 0; index < self.inputs.size(); ++index) {
    const Planes<const int32_t> input{inputs[index], graph.shape_of(self.inputs[index])};
    const Format& format = graph.format_of(self.inputs[index]);
    const int shift = aligns ? format.type().position - operand_position(graph, layer) : 0;
    operands[index].resize(input.shape.count());
    pointers[index] = operands[index].data();
    Planes<int64_t>{operands[index].data(), input.shape}.fill([&](int channel, int y, int x) {
      return shift_right(input(channel, y, x) - format.zeros[channel], shift, Rounding::kFloor);
    });
  }

  std::vector<int64_t> sums(self.shape.count());
  std::visit(IntegerOperations{{graph, self, pointers.data(), {sums.data(), self.shape}}, layer},
             self.operation);
  return sums;
}

Finisher::Finisher(const Graph& graph, int layer)
    : layer_(*graph.integers_of(layer)),
      output_(layer_.format.type()),
      sum_position_(layer_.datapath ? sum_position(graph, layer) : 0) {}

int32_t Finisher::operator()(int channel, int64_t sum) const {
  int64_t value = layer_.datapath ? through_datapath(channel, sum) : through_rescale(channel, sum);
  if (layer_.table) value = look_up(channel, value);
  value += layer_.format.zeros[channel];
  if (!layer_.ceilings.empty()) value = std::min<int64_t>(value, layer_.ceilings[channel]);
  return static_cast<int32_t>(confine(value, output_));
}

int64_t Finisher::through_rescale(int channel, int64_t sum) const {
  if (!layer_.rescale) return sum;
  return rescale(*layer_.rescale, channel, saturate(sum, INT32_MIN, INT32_MAX),
                 layer_.table ? Rounding::kTiesUp : output_.rounding);
}

int64_t Finisher::through_datapath(int channel, int64_t sum) const {
  const Datapath& path = *layer_.datapath;
  const Slope& slope = path.slope;
  Fixed value{sum, sum_position_};
  if (path.bias_place == BiasPlace::kOutput)
    value = (value.as(output_) + Fixed{layer_.bias[channel], path.bias.position}).as(output_);
  if (layer_.table) return value.rounded(path.table_position, Rounding::kTiesUp).value;

  if (slope.place == Slope::Place::kOutput) value = value.as(output_);
  const int32_t multiplier = layer_.slopes.empty() ? slope.multiplier : layer_.slopes[channel];
  const Fixed sloped{value.value * (value.value < 0 ? multiplier : 1 << slope.shift),
                     value.position + slope.shift};
  value =
      slope.place == Slope::Place::kExact ? sloped : sloped.rounded(value.position, slope.rounding);
  return value.rounded(output_.position, output_.rounding).value;
}

int64_t Finisher::look_up(int channel, int64_t argument) const {
  constexpr int kSegment = 1 << Table::kSegmentBits;
  const Table& table = *layer_.table;
  const int position = saturate(argument, INT16_MIN, INT16_MAX) - INT16_MIN;
  const int index = position / kSegment;
  const int along = position % kSegment;
  const int64_t value =
      table.entries[index] * (kSegment - along) + table.entries[index + 1] * along;
  return shift_right(value * table.multipliers[channel], table.shift, output_.rounding);
}

void evaluate(const Graph& graph, int layer, const int32_t* const* inputs, int32_t* output) {
  const std::vector<int64_t> storage = accumulate(graph, layer, inputs);
  const Planes<const int64_t> sums{storage.data(), graph.shape_of(layer)};
  const Finisher finish(graph, layer);
  Planes<int32_t>{output, sums.shape}.fill(
      [&](int channel, int y, int x) { return finish(channel, sums(channel, y, x)); });
}

std::vector<IntegerTensor> run_integers(const Graph& graph, const Tensor& input) {
  std::vector<int32_t> start(input.values.size());
  std::transform(input.values.begin(), input.values.end(), start.begin(),
                 [&](float value) { return quantize(graph.integers->input, value); });
  std::vector<IntegerTensor> outputs(graph.layers.size());
  for (int index = 0; index < graph.size(); ++index) {
    if (!graph.format_of(index).is_integer()) continue;
    const Layer& layer = graph.layers[index];
    std::vector<const int32_t*> inputs;
    inputs.reserve(layer.inputs.size());
    for (const int from : layer.inputs) {
      inputs.push_back((from == kNetworkInput ? start : outputs[from].values).data());
    }
    outputs[index] = {layer.shape, std::vector<int32_t>(layer.shape.count())};
    evaluate(graph, index, inputs.data(), outputs[index].values.data());
  }
  return outputs;
}

}  // namespace yolo::reference
