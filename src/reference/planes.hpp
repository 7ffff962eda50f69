#pragma once

#include <cstddef>

#include "graph/window.hpp"
#include "yolo/tensor.hpp"

namespace yolo::reference {

/// The input that `tap` of the window reads for `output`.
inline int tap_position(const Slide& slide, int output, int tap) {
  return output * slide.stride - slide.before + tap * slide.dilation;
}

/// Values in channel, row, column order.
template <class Value>
struct Planes {
  Value* data;
  Shape shape;

  Value& operator()(int channel, int y, int x) const {
    return data[(static_cast<std::size_t>(channel) * shape.height + y) * shape.width + x];
  }
  bool contains(int y, int x) const {
    return y >= 0 && y < shape.height && x >= 0 && x < shape.width;
  }

  auto padded(int channel, int y, int x) const {
    return contains(y, x) ? (*this)(channel, y, x) : 0;
  }

  /// Calls `visit(tap_y, tap_x, value)` for each tap of an output's window that is not padding.
  template <class Visit>
  void for_window(const Window& window, int channel, int y, int x, const Visit& visit) const {
    for (int tap_y = 0; tap_y < window.y.size; ++tap_y) {
      for (int tap_x = 0; tap_x < window.x.size; ++tap_x) {
        const int from_y = tap_position(window.y, y, tap_y);
        const int from_x = tap_position(window.x, x, tap_x);
        if (contains(from_y, from_x)) visit(tap_y, tap_x, (*this)(channel, from_y, from_x));
      }
    }
  }

  /// Sets each value to `formula(channel, y, x)`.
  template <class Formula>
  void fill(const Formula& formula) const {
    for (int channel = 0; channel < shape.channels; ++channel) {
      for (int y = 0; y < shape.height; ++y) {
        for (int x = 0; x < shape.width; ++x) (*this)(channel, y, x) = formula(channel, y, x);
      }
    }
  }
};

}  // namespace yolo::reference
