// Histograms, and tables from level to level.
#pragma once

#include <array>
#include <cstdint>

#include "enhance/workspace.hpp"

namespace yolo::enhance {

constexpr int kLevels = 256;

template <class Value>
using Channels = std::array<Value, 3>;
using Histogram = std::array<std::uint32_t, kLevels>;
using Curve = std::array<std::uint8_t, kLevels>;

struct Region {
  int left;
  int right;
  int top;
  int bottom;
};

/// Past its right and bottom edges, the picture is mirrored.
Channels<Histogram> count_levels(const Workspace& work, Region region);

/// The histogram of the levels that a curve makes.
Histogram remap(const Histogram& histogram, const Curve& curve);

/// Clamps and truncates. What would be whole but for rounding errors counts as whole.
inline std::uint8_t to_level(double value) {
  return static_cast<std::uint8_t>(std::clamp(value + 1e-9, 0.0, 255.0));
}

template <class Function>
Curve make_curve(const Function& function) {
  Curve curve;
  for (int level = 0; level < kLevels; ++level) curve[level] = to_level(function(level));
  return curve;
}

Curve identity_curve();
Curve compose(const Curve& first, const Curve& second);
Curve gamma_curve(double gamma, int peak);

/// Scales a channel from one mean to another, unless it is black.
Curve balance_curve(double mean, double wanted);

}  // namespace yolo::enhance
