#pragma once

#include <cstddef>

#include "image/view.hpp"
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
  const std::ptrdiff_t stride = checked_view(image).stride;
  return {image.pixels + region.y * stride + region.x * pixel_bytes, region.width, region.height,
          image.format, stride};
}

}  // namespace yolo
