#pragma once

#include "bindings/boundary.hpp"

struct yolo_model {
  yolo::Model model;
  std::string scheme = model.scheme();
};

namespace yolo::bindings {

ModelOptions from_c(const yolo_model_options* given);

}  // namespace yolo::bindings
