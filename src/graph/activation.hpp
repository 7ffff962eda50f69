#pragma once

#include <optional>
#include <string_view>

namespace yolo {

enum class Activation {
  kLinear,
  kLeaky,
  kRelu,
  kRelu6,
  kLogistic,
  kSwish,
  kMish,
  kRelie,
  kRamp,
  kTanh,
  kLoggy,
  kHardMish,
  kElu,
  kSelu,
  kGelu,
  kHardtan,
  kLhtan,
  kPlse,
  kStair,
  kPrelu,  ///< Its slopes are the layer's.
  // These look at all the channels of a pixel.
  kShareOfRelu,
  kShareOfExp,
  kShareOfShiftedExp,
};

/// An activation of the form min(max(x, slope * x), ceiling).
struct RampShape {
  float slope;
  float ceiling;
};
std::optional<RampShape> ramp_of(Activation activation);

/// Whether integers look it up; the others are two straight lines.
inline bool needs_table(Activation activation) {
  return activation != Activation::kPrelu && !ramp_of(activation);
}

inline bool spans_channels(Activation activation) { return activation >= Activation::kShareOfRelu; }

/// Darknet's names.
std::optional<Activation> activation_named(std::string_view name);
std::string_view name_of(Activation activation);

}  // namespace yolo
