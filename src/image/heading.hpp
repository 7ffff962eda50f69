#pragma once

#include <string_view>

#include "yolo/image.hpp"

namespace yolo {

constexpr int kHeadingHeight = 24;

/// Black words on a white strip.
void draw_heading(Image& image, int left, int top, int width, std::string_view words);

}  // namespace yolo
