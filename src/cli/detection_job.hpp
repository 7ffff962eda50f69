// What the commands that find boxes share: their inputs, their formats and their files.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/batch.hpp"
#include "cli/label_files.hpp"
#include "cli/output_names.hpp"

namespace yolo::cli {

struct DetectionArguments {
  std::string command_name;
  BatchArguments batch;
  std::string format;
  std::filesystem::path draw;
  std::filesystem::path crops;
  std::filesystem::path labels;
  bool labels_beside = false;
  bool overwrite_labels = false;

  void declare(CLI::App& command);
  /// Throws for wrong usage. For the command's callback.
  void check() const;
};

class DetectionJob {
 public:
  /// `labels` and `landmarks` are as for `detection_format`.
  DetectionJob(const DetectionArguments& arguments, const std::vector<std::string>& labels,
               int landmarks = 0);

  /// As `Batch::run`. `process` calls `report`.
  template <class Start, class Process>
  Status run(int threads, const Start& start, const Process& process) const {
    return batch_.run(threads, start, process, *format_);
  }

  /// Saves the files that were asked for, and gives `detections_json`. `image` is the input's; a
  /// grey one is decoded again in colour. `decorate` adds to what is drawn on it.
  Json report(const Input& input, Image image, const std::vector<Detection>& detections,
              const std::function<void(Image&)>& decorate = {}) const;

 private:
  void save_crops(const Input& input, const Image& image,
                  const std::vector<Detection>& detections) const;

  std::string command_name_;
  Batch batch_;
  std::unique_ptr<Format> format_;
  std::filesystem::path crops_folder_;
  std::optional<OutputNames> pictures_;
  std::optional<OutputNames> crops_;
  std::optional<LabelFiles> labels_;
};

}  // namespace yolo::cli
