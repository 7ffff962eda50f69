#include "quantize/encode.hpp"

#include <algorithm>
#include <cmath>

#include "graph/channels.hpp"
#include "quantize/filters.hpp"
#include "quantize/ranges.hpp"
#include "quantize/scaling.hpp"
#include "quantize/table.hpp"
#include "runtime/algorithm.hpp"

namespace yolo {
namespace {

using Eigen::ArrayXd;

constexpr double kLargestBias = 0x1p30;
constexpr float kLargestShortcutWeight = 1 << 14;
constexpr double kSmallestMultiplier = 512;  // Leaves some bits for a ramp's slope.
// With 16 bits, this many weights in a row should sum to a size that 32 bits are sure to hold.
constexpr int kWeightsBetweenWidenings = 256;

ArrayXd scales_of(const Format& format) {
  return Eigen::Map<const Eigen::ArrayXf>(format.scales.data(),
                                          static_cast<Eigen::Index>(format.scales.size()))
      .cast<double>();
}

Format format_for(const std::vector<Interval>& ranges, const Scheme& scheme) {
  Format format{scheme.bits};
  double largest = kSmallestScale;
  for (const Interval& range : ranges) largest = std::max({largest, -range.low, range.high});
  for (const auto& [low, high] : ranges) {
    const double scale = scheme.powers_of_two ? power_of_two_above(largest) /
                                                    (-format.lowest() >> scheme.headroom_bits)
                                              : (high - low) / (format.highest() - format.lowest());
    format.scales.push_back(static_cast<float>(std::max(scale, kSmallestScale)));
    format.zeros.push_back(scheme.powers_of_two
                               ? 0
                               : format.lowest() + nearest(-low / std::max(scale, kSmallestScale)));
  }
  return format;
}

// Fills in one layer, whose inputs have their formats already.
class LayerEncoder {
 public:
  LayerEncoder(const Graph& floats, const Graph& integers, int index, const Scheme& scheme,
               const std::vector<Interval>& ranges)
      : floats_(floats),
        graph_(integers),
        index_(index),
        layer_(floats.layers[index]),
        scheme_(scheme),
        result_{format_for(ranges, scheme)},
        steps_(scales_of(result_.format)) {
    if (const auto ramp = ramp_of(layer_.activation)) slope_ = ramp->slope;
    if (needs_table(layer_.activation)) return;
    result_.ceilings = ceilings_for(layer_.activation, result_.format);
    for (std::size_t at = 0; at < ranges.size(); ++at) {
      if (slope_of(at) > 0)
        reach_ = std::max(reach_, -2 * ranges[at].low / slope_of(at) / result_.format.scales[at]);
    }
  }

  IntegerLayer encode(const Calibration& calibration, ThreadPool& pool) {
    if (needs_table(layer_.activation)) {
      auto [table, argument_step] =
          tabulate(layer_.activation, calibration.tensors.at(index_).extremes(), steps_);
      result_.table = std::move(table);
      steps_.setConstant(argument_step);
    }
    const ArrayXd first = input_scales(0);
    if (layer_.as<Convolution>() != nullptr) {
      encode_convolution(calibration, pool);
    } else if (layer_.as<Shortcut>() != nullptr) {
      encode_shortcut();
    } else if (layer_.as<Multiply>() != nullptr) {
      set_factors(first.replicate(steps_.size() / first.size(), 1) * input_scales(1));
    } else if (const auto* upsample = layer_.as<Upsample>()) {
      set_factors(first * upsample->scale);
    } else {
      set_factors(first / static_cast<double>(graph_.shape_of(layer_.inputs.front()).pixels()));
    }
    return std::move(result_);
  }

 private:
  ArrayXd input_scales(std::size_t input) const {
    return scales_of(graph_.format_of(layer_.inputs[input]));
  }

  double slope_of(std::size_t channel) const {
    return layer_.slopes.empty() ? slope_ : layer_.slopes[channel];
  }

  void set_multipliers(const ArrayXd& multipliers, int shift) {
    Rescale& rescale = result_.rescale.emplace();
    rescale.shift = shift;
    for (Eigen::Index channel = 0; channel < multipliers.size(); ++channel) {
      rescale.multipliers.push_back(nearest(multipliers[channel]));
      rescale.negative_multipliers.push_back(nearest(multipliers[channel] * slope_of(channel)));
    }
  }

  // For a sum whose unit is given.
  void set_factors(const ArrayXd& units) {
    const ArrayXd factors = units / steps_;
    const int shift = shift_for(factors, Rescale::kMaxShift);
    set_multipliers(factors * std::ldexp(1.0, shift), shift);
  }

  // Chooses the unit of each filter's sum. The multipliers are rounded first, so they are exact.
  // Weights and biases come in real outputs for integer inputs.
  ArrayXd choose_units(const WeightMatrix& weights, const ArrayXd& bias, float limit) {
    ArrayXd factors =
        (weights.abs().rowwise().maxCoeff().cast<double>() / limit).max(bias.abs() / kLargestBias) /
        steps_;
    if (scheme_.powers_of_two) {
      const double run =
          std::min(1.0, 1.0 * kWeightsBetweenWidenings / static_cast<double>(weights.cols()));
      const double safe_sizes = 0.99 * INT32_MAX / -result_.format.lowest();
      factors =
          factors.max(weights.abs().rowwise().sum().cast<double>() * run / safe_sizes / steps_);
      factors = factors.max(reach_ / 0x1p31).unaryExpr(&power_of_two_above);
    }
    // Few filters come near this, and such a one would cost its whole layer the fast algorithm.
    const auto* conv = layer_.as<Convolution>();
    if (scheme_.bits == 8 && conv != nullptr && suits_winograd(conv->window)) {
      factors = factors.max(weights.abs().rowwise().sum().cast<double>() / (0.97 * kWinogradSizes) /
                            steps_);
    }
    double steepest = 1;
    for (const double slope : layer_.slopes) steepest = std::max(steepest, std::abs(slope));
    const int shift =
        shift_for(factors * steepest, scheme_.bits > 8 ? Rescale::kMaxShift : kNarrowShift);
    ArrayXd multipliers = (factors * std::ldexp(1.0, shift)).ceil().max(kSmallestMultiplier);
    if (!scheme_.powers_of_two && slope_ > 0 && layer_.slopes.empty())
      multipliers = ((multipliers * slope_).ceil() / slope_).round();
    set_multipliers(multipliers, shift);
    return multipliers * std::ldexp(1.0, -shift) * steps_;
  }

  void encode_shortcut() {
    WeightMatrix weights = shortcut_weights(floats_, index_);
    for (Eigen::Index input = 0; input < weights.cols(); ++input) {
      const Eigen::ArrayXf scales = input_scales(input).cast<float>();
      const Eigen::Index shared = std::min(scales.size(), weights.rows());
      weights.col(input).head(shared) *= scales.head(shared);
    }
    const ArrayXd units =
        choose_units(weights, ArrayXd::Zero(steps_.size()), kLargestShortcutWeight);
    weights.colwise() /= units.cast<float>();
    result_.weights =
        to_shorts(weights.round().min(kLargestShortcutWeight).max(-kLargestShortcutWeight));
  }

  void encode_convolution(const Calibration& calibration, ThreadPool& pool) {
    Filters filters(floats_, index_, graph_.format_of(layer_.inputs.front()).scales);
    const auto limit = static_cast<float>(result_.format.highest());
    filters.divide(choose_units(filters.weights, filters.bias, limit));
    filters.round(limit, calibration, pool);
    result_.weights = to_shorts(filters.weights);
    for (Eigen::Index filter = 0; filter < filters.bias.size(); ++filter)
      result_.bias.push_back(nearest(filters.bias[filter]));
  }

  const Graph& floats_;
  const Graph& graph_;
  int index_;
  const Layer& layer_;
  const Scheme& scheme_;
  IntegerLayer result_;
  ArrayXd steps_;  // What the first rescale counts in: the output's scales, or the table's.
  double slope_ = 1;
  double reach_ = 0x1p15;  // The largest sum that must not saturate, in those steps.
};

}  // namespace

Graph encode(const Graph& graph, const Calibration& calibration, const Scheme& scheme,
             ThreadPool& pool, const std::function<void(int)>& done) {
  const Ranges ranges = choose_ranges(graph, calibration, scheme).ranges;
  const std::vector<bool> floats = float_layers(graph);
  Graph result = graph.without_weights();
  result.integers = {std::string(scheme.name), format_for(ranges.at(kNetworkInput), scheme)};
  for (int index = 0; index < graph.size(); ++index) {
    IntegerLayer layer;
    if (ranges.count(index) != 0) {
      layer =
          LayerEncoder(graph, result, index, scheme, ranges.at(index)).encode(calibration, pool);
    } else if (!floats[index]) {
      layer.format = moved_format(result, index);
    }
    result.integers->layers.push_back(std::move(layer));
    if (done) done(index);
  }
  return result;
}

}  // namespace yolo
