#pragma once

#include <cstdlib>

#include "image/image_limits.hpp"
#include "yolo/image.hpp"

namespace yolo {

/// Checks a caller's view, and fills in a stride of 0.
template <class AnyView>
AnyView checked_view(AnyView view, const char* name = "image") {
  check_image_size(view.width, view.height);
  const std::ptrdiff_t row_bytes = std::ptrdiff_t{view.width} * bytes_per_pixel(view.format);
  if (view.stride == 0) view.stride = row_bytes;
  if (view.pixels == nullptr || std::abs(view.stride) < row_bytes)
    throw Error(text("the ", name, " has no pixels, or a stride shorter than its rows"));
  return view;
}

}  // namespace yolo
