#include "graph/positions.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>

#include "base/text.hpp"
#include "graph/channels.hpp"

namespace yolo {
namespace {

constexpr int kExactBits = 63;

double largest_in(const FixedType& type) { return std::ldexp(1.0, type.bits - 1 - type.position); }

// The largest sum of the sizes of one channel's weights.
template <class Weight>
std::int64_t largest_gain(const std::vector<Weight>& weights, std::size_t channels) {
  const std::size_t length = std::max<std::size_t>(weights.size() / channels, 1);
  std::int64_t largest = 1;
  for (auto first = weights.begin(); first != weights.end(); first += length) {
    largest = std::max(largest, std::accumulate(first, first + length, std::int64_t{0},
                                                [](std::int64_t sum, int weight) {
                                                  return sum + std::abs(weight);
                                                }));
  }
  return largest;
}

}  // namespace

bool needs_datapath(const Graph& graph, int layer) {
  const Layer& self = graph.layers[layer];
  return !only_moves(self) || std::any_of(self.inputs.begin(), self.inputs.end(), [&](int input) {
    return graph.format_of(input).type() != graph.format_of(layer).type();
  });
}

int operand_position(const Graph& graph, int layer) {
  const Layer& self = graph.layers[layer];
  std::vector<int> positions(self.inputs.size());
  std::transform(self.inputs.begin(), self.inputs.end(), positions.begin(),
                 [&](int input) { return graph.format_of(input).type().position; });
  if (self.as<Multiply>() != nullptr) return positions.front() + positions.back();
  const auto [coarsest, finest] = std::minmax_element(positions.begin(), positions.end());
  const std::optional<int> kept = graph.datapath_of(layer)->alignment_bits;
  return kept ? std::min(*finest, *coarsest + *kept) : *finest;
}

int product_position(const Graph& graph, int layer) {
  return operand_position(graph, layer) + graph.datapath_of(layer)->weights.position;
}

int sum_position(const Graph& graph, int layer) {
  const Datapath& path = *graph.datapath_of(layer);
  if (path.accumulator) return path.accumulator->position;
  const int terms = path.term      ? path.term->position
                    : path.partial ? path.partial->position
                                   : product_position(graph, layer);
  const bool has_bias = graph.weight_count(layer) > 0 && path.bias_place != BiasPlace::kOutput;
  return has_bias ? std::max(terms, path.bias.position) : terms;
}

int SumBound::bits() const { return std::max(std::ilogb(largest) + finest, 0) + 2; }

SumBound sum_bound(const Graph& graph, int layer) {
  const Layer& self = graph.layers[layer];
  const IntegerLayer& numbers = *graph.integers_of(layer);
  const Datapath& path = *numbers.datapath;
  double operand = 0;
  for (const int input : self.inputs) {
    const double largest = largest_in(graph.format_of(input).type());
    operand = self.as<Multiply>() != nullptr && operand > 0 ? operand * largest
                                                            : std::max(operand, largest);
  }
  if (self.as<AveragePool>() != nullptr || self.as<Upsample>() != nullptr) {
    const double summed = static_cast<double>(graph.shape_of(self.inputs.front()).pixels()) /
                          static_cast<double>(self.shape.pixels());
    operand *= std::max(summed, 1.0);
  }

  const std::int64_t gain = numbers.with_weights(
      [&](const auto& weights) { return largest_gain(weights, self.shape.channels); });
  SumBound bound{operand * std::ldexp(static_cast<double>(gain), -path.weights.position),
                 product_position(graph, layer)};
  if (self.as<Convolution>() == nullptr) return bound;
  const auto [least, most] = std::minmax_element(numbers.bias.begin(), numbers.bias.end());
  bound.largest += std::ldexp(std::max(-1.0 * *least, 1.0 * *most), -path.bias.position);
  // Overflow never makes a value larger, and a rounding does by less than its step.
  const auto roundings = static_cast<double>(graph.weight_count(layer)) / self.shape.channels + 1;
  bound.finest = std::max(bound.finest, path.bias.position);
  for (const auto& type : {path.partial, path.term, path.accumulator}) {
    if (!type) continue;
    if (can_round(*type, bound.finest)) bound.largest += std::ldexp(roundings, -type->position);
    bound.finest = std::max(bound.finest, type->position);
  }
  return bound;
}

bool can_overflow(const FixedType& type, const SumBound& bound) {
  return bound.largest >= std::ldexp(static_cast<double>(type.highest()), -type.position);
}

void check_datapath(const Graph& graph, int layer) {
  const IntegerLayer& numbers = *graph.integers_of(layer);
  const Datapath& path = *numbers.datapath;
  const FixedType output = numbers.format.type();
  SumBound bound = sum_bound(graph, layer);
  bound.largest += largest_in(output);
  if (!numbers.slopes.empty()) bound.largest *= std::ldexp(1.0, 15 - path.slope.shift);
  bound.finest = std::max({bound.finest + path.slope.shift, output.position + path.slope.shift,
                           numbers.table ? path.table_position : bound.finest});
  if (bound.bits() > kExactBits) {
    throw Error({{}, 0, layer}, text("its formats lie so far apart that exact sums could need ",
                                     bound.bits(), " bits; the limit is ", kExactBits));
  }
}

}  // namespace yolo
