#include "quantize/encode_fixed.hpp"

#include <algorithm>
#include <limits>

#include "graph/channels.hpp"
#include "graph/positions.hpp"
#include "quantize/placement.hpp"
#include "quantize/scaling.hpp"
#include "quantize/table.hpp"
#include "reference/fixed.hpp"

namespace yolo {
namespace {

using Eigen::ArrayXd;

constexpr int kMostDpuShift = 16;
constexpr int kPreluShift = 10;
constexpr int kDpuAlignmentBits = 7;
// An accumulator's integer bits beyond its output's, for what leaky shrinks and later terms cancel.
constexpr int kGuardBits = 4;

template <class Values>
Interval extremes_of(const Values& values) {
  return {std::min<double>(values.minCoeff(), 0), std::max<double>(values.maxCoeff(), 0)};
}

// Weights and biases are all known, so they need no spare bit.
template <class Values>
int position_for(const Values& values, int bits, Method method) {
  const int position = non_overflow_position(extremes_of(values), bits);
  if (method != Method::kMinDiff) return position;
  const double highest = std::ldexp(1.0, bits - 1) - 1;
  return min_diff_position(position, [&](double step) {
    const auto steps = values.template cast<double>() / step;
    return (steps.rint().min(highest).max(-highest - 1) - steps).square().sum() * step * step;
  });
}

class FixedEncoder {
 public:
  FixedEncoder(const Graph& graph, const Calibration& calibration, const Design& design,
               ThreadPool& pool)
      : graph_(graph),
        calibration_(calibration),
        design_(design),
        pool_(pool),
        placement_(place_points(graph, calibration, design)),
        result_{graph.without_weights(), placement_.equalization.gains} {
    wide_ = design.input.bits > 8;
    for (int index = 0; index < graph.size(); ++index) {
      const LayerDesign& layer = design.layers[index];
      wide_ |= (placement_.positions.count(index) != 0 && layer.activations.bits > 8) ||
               (graph.weight_count(index) > 0 && layer.weights.bits > 8);
    }
    result_.graph.integers = {design.dpu ? "dpu" : "fixed",
                              format_for(kNetworkInput, own_type(kNetworkInput)),
                              std::vector<IntegerLayer>(graph.layers.size()), true};
  }

  void encode(int index) {
    const Layer& layer = graph_.layers[index];
    IntegerLayer& numbers = result_.graph.integers->layers[index];
    const bool typed = placement_.positions.count(index) != 0;
    numbers.format = format_for(index, typed ? own_type(index) : inherited_type(layer));
    if (only_moves(layer)) move_gains(index);
    if (!needs_datapath(result_.graph, index)) return;

    Datapath& path = numbers.datapath.emplace();
    if (layer.as<Convolution>() != nullptr) {
      encode_convolution(index, numbers);
    } else if (layer.as<Shortcut>() != nullptr) {
      set_constants(shortcut_weights(graph_, index), numbers);
      if (design_.dpu) path.alignment_bits = kDpuAlignmentBits;
    } else if (layer.as<AveragePool>() != nullptr) {
      encode_average(graph_.shape_of(layer.inputs.front()), numbers);
    } else if (const auto* upsample = layer.as<Upsample>();
               upsample != nullptr && !only_moves(layer)) {
      set_constants(WeightMatrix::Constant(1, 1, upsample->scale), numbers);
    }
    encode_activation(index, numbers);
    if (layer.as<Convolution>() != nullptr) set_stages(index, numbers);
    check_datapath(result_.graph, index);
  }

  FixedModel finish() { return std::move(result_); }

 private:
  FixedType type_of(int tensor) const { return result_.graph.format_of(tensor).type(); }
  FixedType own_type(int tensor) const {
    return design_.activations(tensor).at(placement_.positions.at(tensor));
  }
  Format format_for(int tensor, const FixedType& type) const {
    return Format::of(type, graph_.shape_of(tensor).channels, wide_);
  }

  // The widest of the inputs' widths, and of their ranges.
  FixedType inherited_type(const Layer& layer) const {
    FixedType type = type_of(layer.inputs.front());
    for (const int input : layer.inputs) {
      const FixedType other = type_of(input);
      const int integer_bits = std::max(type.bits - type.position, other.bits - other.position);
      type.bits = std::max(type.bits, other.bits);
      type.position = type.bits - integer_bits;
    }
    return type;
  }

  ArrayXd& gains_of(int tensor) {
    return result_.gains.try_emplace(tensor, ArrayXd::Ones(graph_.shape_of(tensor).channels))
        .first->second;
  }

  void move_gains(int index) {
    Eigen::Index channel = 0;
    for (const Channel& source : moved_channels(graph_, index))
      gains_of(index)[channel++] = gains_of(source.tensor)[source.index];
  }

  // As coarse as they can be without losing anything that 16 bits would keep.
  static void set_constants(const WeightMatrix& values, IntegerLayer& numbers) {
    int position = non_overflow_position(extremes_of(values), 16);
    WeightMatrix whole = (values * std::ldexp(1.F, position)).round();
    for (; position > 0 && ((whole / 2).round() == whole / 2).all(); --position) whole /= 2;
    numbers.datapath->weights = {16, position};
    numbers.weights = to_shorts(whole);
  }

  void encode_average(const Shape& input, IntegerLayer& numbers) const {
    const Reciprocal dpu = dpu_reciprocal(input.height, input.width);
    const float factor = design_.dpu ? std::ldexp(static_cast<float>(dpu.multiplier), -dpu.shift)
                                     : 1 / static_cast<float>(input.pixels());
    set_constants(WeightMatrix::Constant(1, 1, factor), numbers);
  }

  void encode_prelu(int index, IntegerLayer& numbers) const {
    const LayerDesign& design = design_.layers[index];
    if (design.bias_place == BiasPlace::kOutput || design.leaky.place == Slope::Place::kOutput)
      throw Error({{}, 0, index}, "a PReLU has no form in a design that converts its sums first");
    const std::vector<float>& slopes = graph_.layers[index].slopes;
    const auto all = Eigen::ArrayXf::Map(slopes.data(), static_cast<Eigen::Index>(slopes.size()));
    const int shift = std::min(non_overflow_position(extremes_of(all), 16), kPreluShift);
    if (shift < 0) throw Error({{}, 0, index}, "a PReLU's slopes do not fit in 16 bits");
    numbers.datapath->slope = {0, shift, design.leaky.rounding, design.leaky.place};
    for (const float slope : slopes) numbers.slopes.push_back(nearest(std::ldexp(slope, shift)));
  }

  void encode_activation(int index, IntegerLayer& numbers) const {
    const Activation activation = graph_.layers[index].activation;
    Datapath& path = *numbers.datapath;
    const std::optional<RampShape> ramp = ramp_of(activation);
    if (activation == Activation::kPrelu) {
      encode_prelu(index, numbers);
    } else if (ramp && ramp->slope != 1) {
      path.slope = design_.layers[index].leaky;
      if (activation != Activation::kLeaky)
        path.slope.multiplier = nearest(std::ldexp(ramp->slope, path.slope.shift));
      numbers.ceilings = ceilings_for(activation, numbers.format);
    } else if (!ramp) {
      const double step = numbers.format.scales.front();
      const Interval seen =
          calibration_.tensors.empty()
              ? Interval{step * numbers.format.lowest() / 2, step * numbers.format.highest() / 2}
              : calibration_.tensors.at(index).extremes();
      auto [table, argument_step] =
          tabulate(activation, seen, ArrayXd::Constant(graph_.shape_of(index).channels, step));
      numbers.table = std::move(table);
      path.table_position = -std::ilogb(argument_step);
    }
  }

  void set_stages(int index, IntegerLayer& numbers) const {
    const LayerDesign& design = design_.layers[index];
    Datapath& path = *numbers.datapath;
    const FixedType output = numbers.format.type();
    const int integer_bits =
        numbers.table ? 16 - path.table_position : output.bits - output.position;
    const auto stage = [&](const std::optional<OpenType>& type) -> std::optional<FixedType> {
      if (!type) return std::nullopt;
      return type->at(
          std::min(product_position(result_.graph, index), type->bits - integer_bits - kGuardBits));
    };
    path.part_channels = design.part_channels;
    path.partial = stage(design.partial);
    path.term = stage(design.term);
    path.accumulator = stage(design.accumulator);
    // An output's type suits what comes out of a table, and not what goes in.
    path.bias_place = numbers.table && design.bias_place == BiasPlace::kOutput ? BiasPlace::kLast
                                                                               : design.bias_place;
  }

  // Leaves the filters in real outputs of the equalised network, and returns the weights' position.
  int place_weights(int index, int input_position, Filters& filters) {
    const LayerDesign& design = design_.layers[index];
    const int output_position = type_of(index).position;
    std::optional<int> position = design.weights.position;
    if (placement_.equalization.free.count(index) != 0) {
      const Balance found = balance(filters, design, placement_.needs.ranges.at(index),
                                    placement_.needs.harms.at(index), calibration_);
      gains_of(index) = found.steps * std::ldexp(1.0, output_position);
      position = found.shift + output_position - input_position;
    }
    filters.divide(gains_of(index));
    if (position) return *position;

    const int chosen =
        position_for(filters.weights, design.weights.bits, design_.method_for(design.weights)) -
        input_position;
    if (!design_.dpu) return chosen;
    const int bias_position = design.biases.position.value_or(
        non_overflow_position(extremes_of(filters.bias), design.biases.bits));
    return std::min(chosen,
                    std::min(output_position, bias_position) + kMostDpuShift - input_position);
  }

  void encode_convolution(int index, IntegerLayer& numbers) {
    const LayerDesign& design = design_.layers[index];
    Datapath& path = *numbers.datapath;
    const int input = graph_.layers[index].inputs.front();
    const int input_position = type_of(input).position;
    const Eigen::ArrayXf scales =
        (gains_of(input) * std::ldexp(1.0, -input_position)).cast<float>();
    Filters filters(graph_, index, {scales.data(), scales.data() + scales.size()});
    path.weights = design.weights.at(place_weights(index, input_position, filters));
    const int products = input_position + path.weights.position;
    if (FixedType output = type_of(index);
        design_.dpu && output.position > products && !design.activations.position) {
      output.position = products;  // A DPU shifts only to the right.
      numbers.format = format_for(index, output);
    }

    filters.divide(ArrayXd::Constant(filters.bias.size(), std::ldexp(1.0, -products)));
    if (!design.given_weights.empty()) {
      numbers.weights.assign(design.given_weights.begin(), design.given_weights.end());
    } else if (design_.aids) {
      filters.round(static_cast<float>(path.weights.highest()), calibration_, pool_);
      numbers.weights = to_shorts(filters.weights);
    } else {
      numbers.weights.resize(filters.weights.size());
      std::transform(filters.weights.data(), filters.weights.data() + filters.weights.size(),
                     numbers.weights.begin(), [&](float steps) {
                       return static_cast<std::int16_t>(reference::convert(steps, path.weights));
                     });
    }

    // A bias gains nothing by being finer than the products.
    const Method method = design_.aids ? Method::kNonOverflow : design_.method_for(design.biases);
    const int shift = std::max(-position_for(filters.bias, design.biases.bits, method), 0);
    path.bias = design.biases.at(products - (design_.dpu ? std::min(shift, kMostDpuShift) : shift));
    numbers.bias = design.given_biases;
    for (Eigen::Index filter = 0; design.given_biases.empty() && filter < filters.bias.size();
         ++filter)
      numbers.bias.push_back(static_cast<std::int32_t>(reference::convert(
          std::ldexp(filters.bias[filter], path.bias.position - products), path.bias)));
  }

  const Graph& graph_;
  const Calibration& calibration_;
  const Design& design_;
  ThreadPool& pool_;
  Placement placement_;
  FixedModel result_;
  bool wide_ = false;
};

}  // namespace

Reciprocal dpu_reciprocal(int height, int width) {
  const std::map<int, Reciprocal> squares = {
      {3, {7, 6}}, {5, {10, 8}}, {6, {7, 8}}, {7, {21, 10}}, {14, {21, 12}}};
  if (const auto found = squares.find(height); height == width && found != squares.end())
    return found->second;
  const double area = 1.0 * height * width;
  Reciprocal best{};
  double least = std::numeric_limits<double>::infinity();
  for (int shift = 0; std::ldexp(1.0, shift) < 128 * area; ++shift) {
    const int multiplier = nearest(std::ldexp(1 / area, shift));
    const double error = std::abs(std::ldexp(multiplier, -shift) - 1 / area);
    if (error < least) least = error, best = {multiplier, shift};
  }
  return best;
}

FixedModel encode_fixed(const Graph& graph, const Calibration& calibration, const Design& design,
                        ThreadPool& pool, const std::function<void(int)>& done) {
  FixedEncoder encoder(graph, calibration, design, pool);
  const std::vector<bool> floats = float_layers(graph);
  for (int index = 0; index < graph.size(); ++index) {
    if (!floats[index]) encoder.encode(index);
    if (done) done(index);
  }
  return encoder.finish();
}

}  // namespace yolo
