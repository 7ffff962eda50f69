#pragma once

#include <string_view>
#include <vector>

#include "yolo/export.h"
#include "yolo/image.hpp"

namespace yolo {

struct Box {
  float x_min = 0;
  float y_min = 0;
  float x_max = 0;
  float y_max = 0;
};

struct Detection {
  int class_id = 0;
  std::string_view label;  ///< Valid for as long as the model lives.
  float score = 0;
  Box box;  ///< In pixels of the image, and by default clipped to it.
};

struct Classification {
  int class_id = 0;
  std::string_view label;  ///< Valid for as long as the model lives.
  float score = 0;
};

/// Outlines each box in its class's colour, under its label and score.
YOLO_API void draw(Image& image, const std::vector<Detection>& detections);

}  // namespace yolo
