#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace yolo {

struct Size {
  int width = 0;
  int height = 0;
};

struct Shape {
  int channels = 0;
  int height = 0;
  int width = 0;

  std::size_t pixels() const { return static_cast<std::size_t>(height) * width; }
  std::size_t count() const { return pixels() * channels; }

  bool operator==(const Shape& other) const {
    return channels == other.channels && height == other.height && width == other.width;
  }
  bool operator!=(const Shape& other) const { return !(*this == other); }
};

/// Floats in Darknet's order: channel, row, column.
struct Tensor {
  Shape shape;
  std::vector<float> values;
};

struct IntegerTensor {
  Shape shape;
  std::vector<std::int32_t> values;
};

}  // namespace yolo
