#include "quantize/quality.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "quantize/ranges.hpp"
#include "reference/integers.hpp"

namespace yolo {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Tally {
  double signal = 0;
  double noise = 0;
  double saturated = 0;
  double count = 0;
};

// Beyond their range, a head's logits all stand for nothing or for certainty.
Interval telling_range(const Graph& graph, int tensor, int channel) {
  const Head* head = tensor + 1 < graph.size() ? graph.layers[tensor + 1].as<Head>() : nullptr;
  const Interval all{-kInfinity, kInfinity};
  if (head == nullptr || head->new_coords || head->kind == Head::Kind::kGrid) return all;
  const Head::Field field = head->field_of(channel);
  return field == Head::Field::kObjectness || (field == Head::Field::kClass && !head->softmax)
             ? kLogits
             : all;
}

void compare(const Graph& graph, int tensor, const Tensor& expected, const Tensor& actual,
             const Gains& gains, Tally& tally) {
  const auto equalized = gains.find(tensor);
  const Format& format = graph.format_of(tensor);
  const std::size_t pixels = expected.shape.pixels();
  for (int channel = 0; channel < expected.shape.channels; ++channel) {
    const Interval range = telling_range(graph, tensor, channel);
    const double gain = equalized != gains.end() ? equalized->second[channel] : 1;
    const double low = gain * reference::dequantize(format, channel, format.lowest() - 1);
    const double high = gain * reference::dequantize(format, channel, format.highest() + 1);
    for (std::size_t at = channel * pixels; at < (channel + 1) * pixels; ++at) {
      const double value = std::clamp<double>(expected.values[at], range.low, range.high);
      const double error = std::clamp(gain * actual.values[at], range.low, range.high) - value;
      tally.signal += value * value;
      tally.noise += error * error;
      tally.saturated += value < low || value > high ? 1 : 0;
    }
  }
  tally.count += static_cast<double>(expected.values.size());
}

}  // namespace

std::vector<LayerQuality> describe_layers(const Graph& integers) {
  std::vector<LayerQuality> layers;
  for (int index = 0; index < integers.size(); ++index) {
    const Format& format = integers.format_of(index);
    if (!format.is_integer()) continue;
    const auto [smallest, largest] =
        std::minmax_element(format.scales.begin(), format.scales.end());
    LayerQuality& layer = layers.emplace_back(
        LayerQuality{index, integers.layers[index].type, format.bits, *smallest, *largest});
    if (const Datapath* path = integers.datapath_of(index);
        path != nullptr && integers.weight_count(index) > 0) {
      layer.weights = {path->weights.bits, path->weights.position};
      layer.biases = {path->bias.bits, path->bias.position};
    }
  }
  return layers;
}

void measure_quality(Stepper& floats, Stepper& integers, const Gains& gains,
                     const std::vector<Tensor>& inputs, std::vector<LayerQuality>& layers) {
  const Graph& graph = integers.plan.graph();
  std::map<int, Tally> tallies;
  for (const Tensor& input : inputs) {
    floats.executor.set_input(input);
    integers.run(input, [&](int tensor) {
      if (tensor == kNetworkInput) return;
      floats.executor.run_layer(tensor);
      compare(graph, tensor, floats.executor.floats(tensor), integers.executor.floats(tensor),
              gains, tallies[tensor]);
    });
  }

  for (LayerQuality& layer : layers) {
    const Tally& tally = tallies.at(layer.layer);
    layer.signal_to_noise =
        10 * std::log10(tally.noise > 0 ? tally.signal / tally.noise : kInfinity);
    layer.saturated = tally.saturated / tally.count;
  }
}

}  // namespace yolo
