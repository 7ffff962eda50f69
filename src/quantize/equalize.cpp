#include "quantize/equalize.hpp"

#include <limits>
#include <numeric>

#include "graph/channels.hpp"
#include "quantize/scaling.hpp"

namespace yolo {
namespace {

using Eigen::ArrayXd;

constexpr int kMostShift = 16;
// How much of a weight's rounding error reaches the output, after compensation and the ramp.
constexpr double kWeightErrorShare = 0.25;
constexpr double kBiasRoom = 0.95;  // The rest is for bias correction.

// Sets of channels that must have one gain. Those of the network's input have a gain of 1.
class Ties {
 public:
  explicit Ties(const Graph& graph) : origins_(graph) {
    for (int tensor = kNetworkInput; tensor < graph.size(); ++tensor) {
      firsts_.push_back(parents_.size());
      parents_.resize(parents_.size() + graph.shape_of(tensor).channels);
    }
    std::iota(parents_.begin(), parents_.end(), 0);
    lock(kNetworkInput);
  }

  void tie(int a, int b) {
    for (std::size_t at = 0; at < std::min(origins_.of(a).size(), origins_.of(b).size()); ++at)
      join(set_of(origins_.of(a)[at]), set_of(origins_.of(b)[at]));
  }
  void lock(int tensor) {
    for (const Channel& channel : origins_.of(tensor)) join(kLocked, set_of(channel));
  }
  std::size_t set_of(const Channel& channel) {
    std::size_t at = firsts_[channel.tensor + 1] + channel.index;
    while (parents_[at] != at) at = parents_[at] = parents_[parents_[at]];
    return at;
  }

  static constexpr std::size_t kLocked = 0;

 private:
  void join(std::size_t a, std::size_t b) { parents_[std::max(a, b)] = std::min(a, b); }

  Origins origins_;
  std::vector<std::size_t> firsts_;
  std::vector<std::size_t> parents_;
};

Ties ties_of(const Graph& graph, const Design& design) {
  Ties ties(graph);
  const std::vector<bool> floats = float_layers(graph);
  ties.lock(graph.size() - 1);
  for (const int output : graph.named_outputs) ties.lock(output);
  for (int index = 0; index < graph.size(); ++index) {
    const Layer& layer = graph.layers[index];
    const LayerDesign& types = design.layers[index];
    const std::optional<RampShape> ramp = ramp_of(layer.activation);
    const bool convolves = layer.as<Convolution>() != nullptr;
    const bool pinned = convolves && (types.weights.position || types.biases.position);
    if (needs_table(layer.activation) || (ramp && std::isfinite(ramp->ceiling)) || pinned ||
        types.activations.position)
      ties.lock(index);
    for (const int input : layer.inputs) {
      if (floats[index] || mixes_channels(layer) || pinned) ties.lock(input);
      if (!convolves && !only_moves(layer)) ties.tie(index, input);
    }
    if (layer.as<Multiply>() != nullptr) {
      for (const int tensor : {index, layer.inputs.front(), layer.inputs.back()}) ties.lock(tensor);
    }
  }
  return ties;
}

}  // namespace

Equalization equalize(const Graph& graph, const Design& design, const Ranges& needs) {
  struct Set {
    int members = 0;
    double step = 0;  // That the widest member needs.
    double unit = 0;  // The step of the first member's tensor, as it is.
  };
  Ties ties = ties_of(graph, design);
  std::map<std::size_t, Set> sets;
  for (const auto& [tensor, ranges] : needs) {
    const int bits = design.activations(tensor).bits;
    const Interval all = std::accumulate(ranges.begin(), ranges.end(), Interval{}, hull);
    for (int channel = 0; channel < static_cast<int>(ranges.size()); ++channel) {
      Set& set = sets[ties.set_of({tensor, channel})];
      if (set.members++ == 0) set.unit = std::ldexp(1.0, -non_overflow_position(all, bits));
      set.step = std::max({set.step, step_for(ranges[channel], bits), kSmallestScale});
    }
  }

  Equalization result;
  for (const auto& [tensor, ranges] : needs) {
    ArrayXd gains(ranges.size());
    bool free = tensor != kNetworkInput && graph.weight_count(tensor) > 0;
    for (int channel = 0; channel < gains.size(); ++channel) {
      const std::size_t index = ties.set_of({tensor, channel});
      const Set& set = sets[index];
      // A little over, so that rounding cannot cost the widest member a whole position.
      gains[channel] = index == Ties::kLocked ? 1 : 1.001 * set.step / set.unit;
      free = free && index != Ties::kLocked && set.members == 1;
    }
    if (free) {
      result.free.insert(tensor);
    } else {
      result.gains[tensor] = gains;
    }
  }
  return result;
}

Balance balance(const Filters& filters, const LayerDesign& design,
                const std::vector<Interval>& needs, const std::vector<double>& harms,
                const Calibration& calibration) {
  const auto count = static_cast<Eigen::Index>(needs.size());
  const ArrayXd for_range = ArrayXd::NullaryExpr(count, [&](Eigen::Index channel) {
    return std::max(step_for(needs[channel], design.activations.bits), kSmallestScale);
  });
  const ArrayXd for_weights = filters.weights.abs().rowwise().maxCoeff().cast<double>() /
                              static_cast<double>(design.weights.at(0).highest());
  const ArrayXd for_bias =
      filters.bias.abs() / (kBiasRoom * static_cast<double>(design.biases.at(0).highest()));
  const ArrayXd variances = kWeightErrorShare * filters.input_variances(calibration);
  const ArrayXd weights = Eigen::Map<const ArrayXd>(harms.data(), count) + kSmallestScale;

  Balance best{};
  double least = std::numeric_limits<double>::infinity();
  for (int shift = 0; shift <= (design.weights.bits > 8 ? 2 : 1) * kMostShift; ++shift) {
    const double weight_step = std::ldexp(1.0, -shift);  // In steps of the output.
    for (int bias_shift = 0; bias_shift <= kMostShift; ++bias_shift) {
      const double bias_step = std::ldexp(weight_step, bias_shift);
      const ArrayXd steps = for_range.max(for_weights / weight_step).max(for_bias / bias_step);
      const double harm = (weights * steps.square() *
                           (1 + variances * weight_step * weight_step + bias_step * bias_step))
                              .sum();
      if (harm < least) least = harm, best = {steps, shift};
    }
  }
  return best;
}

}  // namespace yolo
