#include "runtime/epilogue.hpp"

#include <algorithm>
#include <cstring>

#include "base/numbers.hpp"
#include "reference/integers.hpp"

namespace yolo {
namespace {

using std::int32_t;
using std::int64_t;
using Constants = ChannelConstants<int32_t>;

constexpr int kFields = sizeof(Constants) / sizeof(int32_t);
static_assert(kTableSegmentBits == Table::kSegmentBits);

bool falls(const Rescale& rescale, int channel) {
  return rescale.negative_multipliers[channel] < 0;
}

// The sum nearest to 0, on the way to `end`, whose rescaled value reaches `limit`; or else `end`.
int32_t first_sum_reaching(const Rescale& rescale, int channel, int32_t end, int32_t limit) {
  const int64_t sign = end < 0 ? -1 : 1;
  const int64_t way = falls(rescale, channel) ? 1 : sign;
  int64_t near = 0;
  int64_t far = sign * end;
  while (near < far) {
    const int64_t middle = (near + far) / 2;
    if (way * reference::rescale(rescale, channel, static_cast<int32_t>(sign * middle)) >=
        way * limit) {
      far = middle;
    } else {
      near = middle + 1;
    }
  }
  return static_cast<int32_t>(sign * near);
}

Constants constants_of(const IntegerLayer& layer, int channel) {
  const Rescale& rescale = *layer.rescale;
  Constants constants = {};
  constants.multiplier = rescale.multipliers[channel];
  constants.negative_multiplier = rescale.negative_multipliers[channel];
  if (layer.table) constants.table_multiplier = layer.table->multipliers[channel];
  constants.lowest = layer.format.lowest() - layer.format.zeros[channel];
  constants.highest = layer.ceiling(channel) - layer.format.zeros[channel];
  constants.zero = stored_zero(layer.format, channel);
  constants.lowest_sum = first_sum_reaching(rescale, channel, INT32_MIN,
                                            layer.table               ? INT16_MIN
                                            : falls(rescale, channel) ? constants.highest
                                                                      : constants.lowest);
  constants.highest_sum =
      first_sum_reaching(rescale, channel, INT32_MAX, layer.table ? INT16_MAX : constants.highest);
  return constants;
}

bool stays_in_range(const Rescale& rescale, int channel, const Constants& constants) {
  const int64_t leftmost = reference::rescale(rescale, channel, constants.lowest_sum);
  return leftmost >= constants.lowest && leftmost <= constants.highest &&
         reference::rescale(rescale, channel, constants.highest_sum) <= constants.highest;
}

}  // namespace

std::optional<Curve> curve_of(Activation activation) {
  if (const auto ramp = ramp_of(activation))
    return Curve{Curve::Kind::kRamp, ramp->slope, ramp->ceiling};
  switch (activation) {
    case Activation::kLogistic:
      return Curve{Curve::Kind::kLogistic, 0, 0};
    case Activation::kSwish:
      return Curve{Curve::Kind::kSwish, 0, 0};
    case Activation::kMish:
      return Curve{Curve::Kind::kMish, 0, 0};
    case Activation::kPrelu:
      return Curve{Curve::Kind::kPrelu, 0, 0};
    default:
      return std::nullopt;
  }
}

int32_t stored_zero(const Format& format, int channel) {
  return format.is_integer() ? format.zeros[channel] + (format.bytes() == 1 ? kByteOffset : 0) : 0;
}

int64_t largest_stored(const Format& format) {
  return format.bytes() == 1 ? format.highest() + kByteOffset : -format.lowest();
}

bool has_vector_epilogue(const IntegerLayer& layer) {
  if (!layer.format.rounds_up_and_saturates()) return false;
  if (!layer.table) return layer.rescale.has_value();
  constexpr int64_t kLargestEntry = int64_t{1} << (15 + Table::kSegmentBits);
  const auto& multipliers = layer.table->multipliers;
  const int64_t largest = *std::max_element(multipliers.begin(), multipliers.end());
  return layer.rescale && (kLargestEntry * largest >> layer.table->shift) < INT32_MAX;
}

EpilogueBuilder::EpilogueBuilder(const Graph& graph, int layer, int lanes, int groups)
    : layer_(graph.layers[layer]),
      integers_(graph.integers_of(layer)),
      lanes_(lanes),
      group_channels_(layer_.shape.channels / groups) {}

std::size_t EpilogueBuilder::group_bytes() const {
  const std::size_t floats = layer_.activation == Activation::kPrelu ? 2 : 1;
  return round_up(group_channels_, lanes_) *
         (integers_ != nullptr ? sizeof(Constants) : floats * sizeof(float));
}

Epilogue EpilogueBuilder::pack(const float* bias, std::byte* memory) const {
  Epilogue epilogue = {};
  epilogue.constants = memory;
  // A rare activation is left out of the kernel, and applied by a step of its own.
  epilogue.curve = curve_of(layer_.activation).value_or(*curve_of(Activation::kLinear));
  const auto copy = [&](const float* values, std::byte* to) {
    for (int first = 0; first < layer_.shape.channels;
         first += group_channels_, to += group_bytes())
      std::memcpy(to, values + first, group_channels_ * sizeof(float));
  };
  if (bias != nullptr) copy(bias, memory);
  epilogue.slopes = static_cast<std::ptrdiff_t>(group_bytes() / 2);
  if (layer_.activation == Activation::kPrelu) copy(layer_.slopes.data(), memory + epilogue.slopes);
  return epilogue;
}

Epilogue EpilogueBuilder::pack(const int32_t* bias, std::byte* memory) const {
  const Rescale& rescale = *integers_->rescale;
  const std::optional<Table>& table = integers_->table;
  Epilogue epilogue = {};
  epilogue.constants = memory;
  epilogue.rescaling = {integers_->format.bytes() == 1 && !table && rescale.shift == kNarrowShift,
                        rescale.shift, table ? table->entries.data() : nullptr,
                        table ? table->shift : 0};
  for (int channel = 0; channel < layer_.shape.channels; ++channel) {
    Constants constants = constants_of(*integers_, channel);
    if (bias != nullptr) constants.bias = bias[channel];
    epilogue.rescaling.narrow &= stays_in_range(rescale, channel, constants);

    const int place = channel % group_channels_;
    auto* lane = reinterpret_cast<int32_t*>(memory + channel / group_channels_ * group_bytes()) +
                 place / lanes_ * lanes_ * kFields + place % lanes_;
    for (int field = 0; field < kFields; ++field) {
      std::memcpy(lane + field * lanes_,
                  reinterpret_cast<std::byte*>(&constants) + field * sizeof(int32_t),
                  sizeof(int32_t));
    }
  }
  return epilogue;
}

}  // namespace yolo
