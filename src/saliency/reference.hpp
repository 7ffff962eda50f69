// Saliency in plain integers: the definition of right.
#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "saliency/rules.hpp"
#include "yolo/image.hpp"

namespace yolo::saliency {

struct Grid {
  Size size;
  std::vector<std::int16_t> values;

  /// Past an edge, the nearest value repeats.
  int operator()(int x, int y) const {
    return values[static_cast<std::size_t>(std::clamp(y, 0, size.height - 1)) * size.width +
                  std::clamp(x, 0, size.width - 1)];
  }
};

/// Of equal neighbours, the first in reading order is the peak.
template <class Value>
bool is_peak(Size size, int x, int y, const Value& value) {
  for (int row = std::max(y - 1, 0); row <= std::min(y + 1, size.height - 1); ++row) {
    for (int column = std::max(x - 1, 0); column <= std::min(x + 1, size.width - 1); ++column) {
      const bool earlier = row < y || (row == y && column < x);
      if (value(column, row) + (earlier ? 1 : 0) > value(x, y)) return false;
    }
  }
  return true;
}

/// Takes a stage's name, the stages that it reads, and its channels. Stages count from -1, the
/// picture.
using Observer =
    std::function<void(const std::string&, const std::vector<int>&, const std::vector<Grid>&)>;

/// The picture has the size `scales.picture`, and a stride. The map has values below 2^14.
Grid reference_map(const ImageView& picture, const Scales& scales, const Observer& observer = {});

}  // namespace yolo::saliency
