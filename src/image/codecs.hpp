// The formats that need a library. In a build without it, each says which package is missing.
#pragma once

#include <string_view>

#include "yolo/image.hpp"

namespace yolo {

/// An animation gives its first frame.
Image decode_webp(std::string_view bytes);

/// The first page as it is stored, and its orientation as EXIF numbers them.
Image decode_tiff(std::string_view bytes, int& orientation);

}  // namespace yolo
