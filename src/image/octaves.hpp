// A picture at 1, 1/2, 1/4... of its size, from which any part can be sampled without aliasing.
#pragma once

#include <cstdint>
#include <vector>

#include "image/resize.hpp"

namespace yolo {

/// It keeps its buffers from one picture to the next.
class Octaves {
 public:
  /// The picture must outlive its use here.
  void build(const ImageView& image);

  /// As `Resizer::sample`, from the smallest octave that still has a pixel for each output.
  void sample(Resizer& resizer, Sampling where, Size size, float* output) const;

 private:
  std::vector<ImageView> views_;
  std::vector<std::uint8_t> pixels_;
};

}  // namespace yolo
