#include "runtime/simplify.hpp"

#include <algorithm>
#include <cmath>

#include "graph/channels.hpp"
#include "graph/positions.hpp"
#include "kernels/kernels.hpp"
#include "reference/fixed.hpp"
#include "reference/integers.hpp"

namespace yolo {
namespace {

using std::int32_t;
using std::int64_t;

bool rounds_once(const IntegerLayer& numbers, int products, const SumBound& bound) {
  const Datapath& path = *numbers.datapath;
  const auto is_exact = [&](const std::optional<FixedType>& type, int position) {
    return !type || !(can_round(*type, position) || can_overflow(*type, bound));
  };
  const Slope& slope = path.slope;
  return is_exact(path.partial, products) && is_exact(path.term, products) &&
         is_exact(path.accumulator, std::max(products, path.bias.position)) &&
         path.bias_place != BiasPlace::kOutput &&
         (slope.place == Slope::Place::kExact ||
          (slope.multiplier == 0 && numbers.slopes.empty()) || slope.is_identity());
}

// Whole multipliers for these factors, if there are any.
std::optional<Rescale> rescale_by(double factor, double slope, int channels) {
  for (int attempt = Rescale::kMaxShift + 1; attempt >= 0; --attempt) {
    const int shift = attempt > Rescale::kMaxShift ? kNarrowShift : attempt;
    const double positive = std::ldexp(factor, shift);
    const double negative = positive * slope;
    if (std::max(positive, negative) > INT32_MAX || positive != std::floor(positive) ||
        negative != std::floor(negative)) {
      continue;
    }
    return Rescale{std::vector(channels, static_cast<int32_t>(positive)),
                   std::vector(channels, static_cast<int32_t>(negative)), shift};
  }
  return std::nullopt;
}

// A rescale saturates sums to 32 bits.
bool saturation_is_harmless(const IntegerLayer& layer, const Rescale& rescale) {
  const int64_t highest = layer.table ? INT16_MAX : layer.format.highest();
  return reference::rescale(rescale, 0, INT32_MAX) >= highest &&
         (rescale.negative_multipliers.front() == 0 ||
          reference::rescale(rescale, 0, INT32_MIN) < -highest);
}

// Moves values to another position, by flooring. False if one then needs more bits than it has.
template <class Value>
bool move_position(Value& value, int from, int to) {
  const int64_t moved = reference::shift_right(value, from - to, Rounding::kFloor);
  value = static_cast<Value>(moved);
  return value == moved;
}

void simplify(Graph& graph, int index) {
  const Layer& layer = graph.layers[index];
  IntegerLayer& numbers = graph.integers->layers[index];
  const Datapath& path = *numbers.datapath;
  const int position = product_position(graph, index);
  const int target = numbers.table ? path.table_position : numbers.format.type().position;
  const SumBound bound = sum_bound(graph, index);
  if (!numbers.format.rounds_up_and_saturates() || !rounds_once(numbers, position, bound)) return;

  const bool has_factor = layer.as<AveragePool>() != nullptr || layer.as<Upsample>() != nullptr;
  const bool prelu = !numbers.slopes.empty();
  const double slope = std::ldexp(prelu ? 1 : path.slope.multiplier, -path.slope.shift);
  std::optional<Rescale> rescale =
      rescale_by(std::ldexp(has_factor ? numbers.weights.front() : 1, target - position), slope,
                 layer.shape.channels);
  if (!rescale || (std::ldexp(bound.largest, position) > INT32_MAX &&
                   (prelu || !saturation_is_harmless(numbers, *rescale)))) {
    return;
  }
  for (std::size_t channel = 0; channel < numbers.slopes.size(); ++channel) {
    const int64_t multiplier =
        int64_t{rescale->negative_multipliers[channel]} * numbers.slopes[channel];
    if (std::abs(multiplier) > INT32_MAX) return;
    rescale->negative_multipliers[channel] = static_cast<int32_t>(multiplier);
  }

  // Flooring a bias that is finer than the sum changes nothing, if a plain shift follows.
  std::vector<int32_t> biases = numbers.bias;
  if (!biases.empty() && path.bias.position > position &&
      (target >= position || prelu || (slope != 0 && slope != 1))) {
    return;
  }
  for (int32_t& bias : biases) {
    if (!move_position(bias, path.bias.position, position)) return;
  }

  if (layer.as<Shortcut>() != nullptr) {
    std::vector<std::int16_t> weights = numbers.weights;
    const int aligned = operand_position(graph, index);
    for (std::size_t at = 0; at < weights.size(); ++at) {
      const int from = graph.format_of(layer.inputs[at % layer.inputs.size()]).type().position;
      if (from > aligned || !move_position(weights[at], from, aligned)) return;
    }
    numbers.weights = std::move(weights);
  }
  if (has_factor) numbers.weights.clear();
  numbers.bias = std::move(biases);
  numbers.rescale = rescale;
  numbers.datapath.reset();
}

}  // namespace

void simplify_datapaths(Graph& graph) {
  for (int index = 0; index < graph.size(); ++index) {
    if (graph.datapath_of(index) != nullptr && !only_moves(graph.layers[index]))
      simplify(graph, index);
  }
}

}  // namespace yolo
