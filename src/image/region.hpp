#pragma once

#include <cstddef>
#include <cstdlib>

#include "yolo/error.hpp"
#include "yolo/image.hpp"

namespace yolo {

/// Whole pixels, from (x, y).
struct Region {
  int x;
  int y;
  int width;
  int height;
};

/// The pixels of a region that lies within the image, in place. The result's stride is never 0.
inline ImageView view_of(const ImageView& image, const Region& region) {
  const std::ptrdiff_t pixel_bytes = bytes_per_pixel(image.format);
  const std::ptrdiff_t stride = image.stride == 0 ? image.width * pixel_bytes : image.stride;
  if (image.pixels == nullptr || std::abs(stride) < image.width * pixel_bytes)
    throw Error("the image has no pixels, or a stride shorter than its rows");
  return {image.pixels + region.y * stride + region.x * pixel_bytes, region.width, region.height,
          image.format, stride};
}

}  // namespace yolo
