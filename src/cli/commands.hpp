#pragma once

#include <CLI/CLI.hpp>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "yolo/yolo.hpp"

namespace yolo::cli {

enum Status { kSuccess = 0, kFailure = 1, kWrongUsage = 2 };

/// Declares a command's arguments, and returns what to run once they are parsed.
using Command = std::function<Status()>;
Command add_detect(CLI::App& command);
Command add_classify(CLI::App& command);
Command add_faces(CLI::App& command);
Command add_info(CLI::App& command);
Command add_quantize(CLI::App& command);
Command add_eval(CLI::App& command);
Command add_golden(CLI::App& command);
Command add_decode(CLI::App& command);
Command add_saliency(CLI::App& command);
Command add_bench(CLI::App& command);
Command add_compare(CLI::App& command);
Command add_map(CLI::App& command);
Command add_enhance(CLI::App& command);

struct ModelArguments {
  std::filesystem::path path;
  ModelOptions options;

  void declare(CLI::App& command);
  void allow_random_weights(CLI::App& command);

  /// Loads the model and prints its warnings.
  Model load() const;
  int threads() const;
  /// Whether it names a folder, as a face cascade has.
  bool is_cascade() const {
    std::error_code ignored;
    return std::filesystem::is_directory(path, ignored);
  }
};

/// Refuses an empty path, as an unset shell variable gives, which would pass for the default.
CLI::Option* add_path(CLI::App& command, const std::string& name, std::filesystem::path& path,
                      const std::string& purpose);
/// One to write in. It refuses "-", which whoever types it takes for standard output.
CLI::Option* add_folder(CLI::App& command, const std::string& name, std::filesystem::path& folder,
                        const std::string& purpose);
void add_size(CLI::App& command, const std::string& name, std::optional<Size>& size,
              const std::string& purpose);
CLI::Option* add_inputs(CLI::App& command, std::vector<std::string>& inputs);
void add_compute_options(CLI::App& command, int& threads, std::string& isa);
void add_resize(CLI::App& command, Resize& resize);
void add_detect_options(CLI::App& command, DetectOptions& options);

/// A number from 0 to 1. CLI11's own range lets NaN through.
CLI::Validator fraction();

}  // namespace yolo::cli
