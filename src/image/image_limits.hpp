#pragma once

#include <cstddef>
#include <cstdint>

#include "base/text.hpp"
#include "yolo/error.hpp"

namespace yolo {

constexpr std::size_t kMaxImageFileBytes = std::size_t{1} << 30;
constexpr std::int64_t kMaxImagePixels = 250'000'000;

inline void check_image_file_size(std::size_t bytes) {
  if (bytes > kMaxImageFileBytes)
    throw Error(text("is larger than the limit of ", kMaxImageFileBytes >> 20, " MiB"));
}

inline void check_image_size(std::int64_t width, std::int64_t height) {
  if (width < 1 || height < 1) throw Error(text("an image of ", width, 'x', height, " is empty"));
  if (width > kMaxImagePixels / height) {
    throw Error(text("an image of ", width, 'x', height, " is past the limit of ",
                     kMaxImagePixels / 1'000'000, " megapixels"));
  }
}

}  // namespace yolo
