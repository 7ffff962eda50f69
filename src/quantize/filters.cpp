#include "quantize/filters.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "graph/pairs.hpp"
#include "reference/planes.hpp"
#include "runtime/algorithm.hpp"

namespace yolo {
namespace {

// The share of a slide's outputs for which a tap is not padding.
double share_inside(const Slide& slide, int tap, int inputs, int outputs) {
  int inside = 0;
  for (int output = 0; output < outputs; ++output) {
    const int position = reference::tap_position(slide, output, tap);
    inside += position >= 0 && position < inputs ? 1 : 0;
  }
  return 1.0 * inside / outputs;
}

// How far rounding usually moves the sum of two weights.
constexpr float kDrift = 1;

// Visits the places of each two weights that share a tap, in channels 2i and 2i + 1.
template <class Visit>
void for_pairs(const WeightMatrix& weights, Eigen::Index taps, const Visit& visit) {
  for (Eigen::Index filter = 0; filter < weights.size(); filter += weights.cols()) {
    for (Eigen::Index first = 0; first + taps < weights.cols(); first += 2 * taps) {
      for (Eigen::Index at = filter + first; at < filter + first + taps; ++at) visit(at, at + taps);
    }
  }
}

// For a pair that compensation has pushed past the limit.
void even_out(float& first, float& second) {
  if (pair_factor(static_cast<int>(first), static_cast<int>(second)) != 0) return;
  first = 2 * std::trunc(first / 2);
  second = 2 * std::trunc(second / 2);
}

}  // namespace

Filters::Filters(const Graph& graph, int layer, std::vector<float> scales)
    : graph_(graph),
      layer_(layer),
      input_(graph.layers[layer].inputs.front()),
      conv_(*graph.layers[layer].as<Convolution>()),
      taps_(conv_.window.y.size * conv_.window.x.size),
      scales_(std::move(scales)) {
  const auto length = static_cast<Eigen::Index>(conv_.weights.size()) / conv_.filters;
  WeightMatrix input_scales(conv_.groups, length);
  for (Eigen::Index at = 0; at < input_scales.size(); ++at)
    input_scales.data()[at] = scales_[at / taps_];
  weights = Eigen::Map<const WeightMatrix>(conv_.weights.data(), conv_.filters, length);
  for (int filter = 0; filter < conv_.filters; ++filter)
    weights.row(filter) *= input_scales.row(group_of(filter));
  bias = Eigen::Map<const Eigen::ArrayXf>(conv_.bias.data(), conv_.filters).cast<double>();
}

void Filters::divide(const Eigen::ArrayXd& units) {
  weights.colwise() /= units.cast<float>();
  bias /= units;
}

void Filters::round(float limit, const Calibration& calibration, ThreadPool& pool) {
  const Shape& input = graph_.shape_of(input_);
  const Shape& output = graph_.shape_of(layer_);
  const auto& [down, across] = conv_.window;
  const TensorStatistics& statistics = calibration.tensors.at(input_);
  WeightMatrix input_means(conv_.groups, weights.cols());
  for (int tap = 0; tap < taps_; ++tap) {
    const double inside = share_inside(down, tap / across.size, input.height, output.height) *
                          share_inside(across, tap % across.size, input.width, output.width);
    for (int channel = 0; channel < input.channels; ++channel) {
      input_means.data()[channel * taps_ + tap] =
          static_cast<float>(inside * statistics.mean(channel) / scales_[channel]);
    }
  }

  // Large pairs become even, for graph/pairs.hpp. Winograd's transform has no use for that.
  const bool winograd = suits_winograd(conv_.window) && input.channels > 3;
  const bool pairs = calibration.even_pairs && limit == INT8_MAX && !winograd;
  WeightMatrix steps = WeightMatrix::Ones(weights.rows(), weights.cols());
  if (pairs) {
    for_pairs(steps, taps_, [&](Eigen::Index first, Eigen::Index second) {
      if (std::abs(weights.data()[first] + weights.data()[second]) > kLargestPairSum - kDrift)
        steps.data()[first] = steps.data()[second] = 2;
    });
  }
  const auto moments = calibration.windows.find(layer_);
  WeightMatrix whole = moments != calibration.windows.end()
                           ? moments->second.round(weights, steps, scales_, limit, pool)
                           : round_to_steps(weights, steps, limit);
  if (pairs) {
    for_pairs(whole, taps_, [&](Eigen::Index first, Eigen::Index second) {
      even_out(whole.data()[first], whole.data()[second]);
    });
  }
  for (int filter = 0; filter < conv_.filters; ++filter) {
    bias[filter] +=
        ((weights.row(filter) - whole.row(filter)) * input_means.row(group_of(filter))).sum();
  }
  weights = std::move(whole);
}

Eigen::ArrayXd Filters::input_variances(const Calibration& calibration) const {
  const TensorStatistics& statistics = calibration.tensors.at(input_);
  const auto channels = static_cast<int>(scales_.size());
  std::vector<double> totals(conv_.groups);
  for (int channel = 0; channel < channels; ++channel) {
    totals[channel / (channels / conv_.groups)] +=
        taps_ * statistics.variance(channel) / scales_[channel] / scales_[channel];
  }
  return Eigen::ArrayXd::NullaryExpr(conv_.filters, [&](Eigen::Index filter) {
    return totals[group_of(static_cast<int>(filter))];
  });
}

WeightMatrix shortcut_weights(const Graph& graph, int layer) {
  const Layer& self = graph.layers[layer];
  const Shortcut& shortcut = *self.as<Shortcut>();
  WeightMatrix weights =
      WeightMatrix::Zero(self.shape.channels, static_cast<Eigen::Index>(self.inputs.size()));
  for (Eigen::Index input = 0; input < weights.cols(); ++input) {
    const int shared = std::min(graph.shape_of(self.inputs[input]).channels, self.shape.channels);
    weights.col(input).head(shared) = input == 0 ? 1 : shortcut.beta;
    if (input == 1) weights.col(0).head(shared) = shortcut.alpha;
  }
  for (Eigen::Index input = 0; input < weights.cols(); ++input) {
    for (int channel = 0; channel < self.shape.channels; ++channel)
      weights(channel, input) *= shortcut.weight(input, channel, self.shape.channels);
  }
  return weights;
}

std::vector<std::int16_t> to_shorts(const WeightMatrix& whole) {
  std::vector<std::int16_t> shorts(whole.size());
  std::transform(whole.data(), whole.data() + whole.size(), shorts.begin(),
                 [](float weight) { return static_cast<std::int16_t>(weight); });
  return shorts;
}

}  // namespace yolo
