#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "yolo/image.hpp"

namespace yolo {

/// Every PNG written here has this chunk, at this offset.
constexpr std::string_view kPngMark{"tEXtSoftware\0yolo.cpp", 21};
constexpr std::size_t kPngMarkOffset = 37;

/// `chunk` is the type, and then the data.
void append_png_chunk(std::string& file, std::string_view chunk);

/// An 8-bit PNG: grey, or RGB without alpha.
std::string encode_png(const Image& image);

}  // namespace yolo
