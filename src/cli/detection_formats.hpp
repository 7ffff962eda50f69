// Other layouts of the lines that `detections_json` makes.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/format.hpp"

namespace yolo::cli {

/// `name` is jsonl, csv, darknet or coco. `labels` has the model's classes. Each detection has
/// `landmarks` pairs in its member "landmarks", which CSV and COCO give too. Throws if the
/// format cannot tell the inputs apart.
std::unique_ptr<Format> detection_format(const std::string& name, const InputList& inputs,
                                         const std::vector<std::string>& labels, int landmarks);

}  // namespace yolo::cli
