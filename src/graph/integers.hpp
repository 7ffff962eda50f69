// What turns a graph into an integer one. docs/arithmetic.md defines how these numbers are used.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "graph/datapath.hpp"
#include "yolo/tensor.hpp"

namespace yolo {

/// The signed integer q in channel c stands for `(q - zeros[c]) * scales[c]`.
struct Format {
  int bits = 0;  ///< 0 for a tensor of floats.
  std::vector<float> scales = {};
  std::vector<std::int32_t> zeros = {};
  Rounding rounding = Rounding::kTiesUp;  ///< How values are converted to it.
  Overflow overflow = Overflow::kSaturate;
  bool wide = false;  ///< Held in 16 bits, however few it has. A graph's tensors are held alike.

  static Format of(const FixedType& type, int channels, bool wide) {
    return {type.bits,
            std::vector<float>(channels, std::ldexp(1.F, -type.position)),
            std::vector<std::int32_t>(channels),
            type.rounding,
            type.overflow,
            wide};
  }
  /// The position has a meaning only in a graph with datapaths, whose scales are powers of two.
  FixedType type() const { return {bits, -std::ilogb(scales.front()), rounding, overflow}; }
  bool rounds_up_and_saturates() const {
    return rounding == Rounding::kTiesUp && overflow == Overflow::kSaturate;
  }

  bool is_integer() const { return bits > 0; }
  std::int32_t lowest() const { return -(1 << (bits - 1)); }
  std::int32_t highest() const { return (1 << (bits - 1)) - 1; }
  int bytes() const { return !is_integer() ? int{sizeof(float)} : wide || bits > 8 ? 2 : 1; }
};

/// Multiplies by `multipliers[c] / 2^shift`, and rounds once. A ramp's slope lies in the
/// multipliers for negative values.
struct Rescale {
  static constexpr int kMaxShift = 31;

  std::vector<std::int32_t> multipliers = {};
  std::vector<std::int32_t> negative_multipliers = {};
  int shift = 0;
};

/// An activation as straight segments between evenly spaced 16-bit arguments.
struct Table {
  static constexpr int kSegmentBits = 6;
  static constexpr int kEntries = (1 << (16 - kSegmentBits)) + 1;

  std::vector<std::int16_t> entries = {};
  std::vector<std::int32_t> multipliers = {};  ///< From an interpolated entry to the output.
  int shift = 0;
};

struct IntegerLayer {
  Format format = {};
  /// A convolution's, in the order of its float ones; a shortcut's, [channel][input]; with a
  /// datapath, the one factor of an average or an upsample.
  std::vector<std::int16_t> weights = {};
  std::vector<std::int32_t> bias = {};  ///< A convolution's.
  /// A layer that computes has this, or a datapath.
  std::optional<Rescale> rescale = std::nullopt;
  std::optional<Table> table = std::nullopt;
  std::vector<std::int32_t> ceilings = {};  ///< By channel, if lower than the format's.
  /// A layer that moves values has one only if it converts them to another type.
  std::optional<Datapath> datapath = std::nullopt;
  /// Stands in for a convolution's `weights`, in half the memory, in a graph that is only planned.
  std::vector<std::int8_t> byte_weights = {};
  /// For a PReLU with a datapath: by channel, what stands in for its slope's multiplier.
  std::vector<std::int32_t> slopes = {};

  template <class Action>
  auto with_weights(const Action& action) const {
    return byte_weights.empty() ? action(weights) : action(byte_weights);
  }

  std::int32_t ceiling(int channel) const {
    return ceilings.empty() ? format.highest() : ceilings[channel];
  }
};

struct Quantization {
  std::string scheme;
  Format input = {};  ///< The same in every channel.
  std::vector<IntegerLayer> layers = {};
  bool fixed_point = false;  ///< Its layers have datapaths, and none has a rescale.
};

}  // namespace yolo
