#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include "yolo/image.hpp"

namespace yolo {

/// Every JPEG written here has this comment, whose length counts its own two bytes, after its JFIF
/// header.
constexpr std::string_view kJpegMark{"\xFF\xFE\x00\x0Ayolo.cpp", 12};
constexpr std::size_t kJpegMarkOffset = 20;

/// What `Image::write` would put in this file.
std::string encode_image(const Image& image, const std::filesystem::path& path);

}  // namespace yolo
