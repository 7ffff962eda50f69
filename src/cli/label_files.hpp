#pragma once

#include <filesystem>
#include <vector>

#include "cli/input_index.hpp"
#include "yolo/results.hpp"
#include "yolo/tensor.hpp"

namespace yolo::cli {

/// Saves detections as Darknet's label files. A name ties each to its image, so one that is taken
/// is an error.
class LabelFiles {
 public:
  /// Below `folder`, or if that is empty beside each image. The list must outlive this.
  LabelFiles(const InputList& inputs, std::filesystem::path folder, bool overwrite);

  void save(const Input& input, Size image, const std::vector<Detection>& detections) const;

 private:
  std::filesystem::path path_of(const Input& input) const;

  const InputList& inputs_;
  std::filesystem::path folder_;
  bool overwrite_;
  InputIndex owners_;
};

}  // namespace yolo::cli
