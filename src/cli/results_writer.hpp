#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "cli/format.hpp"
#include "cli/resume.hpp"

namespace yolo::cli {

/// Writes and flushes each input's rows at once. If a file cannot take them, it is cut back to the
/// input before.
class ResultsWriter {
 public:
  /// Goes on after what `earlier` keeps of the file. An empty path is standard output.
  ResultsWriter(std::filesystem::path path, Format::Layout layout, const EarlierRun& earlier);

  void add(const std::vector<std::string>& rows);
  void finish();

 private:
  void write(const std::string& lines);

  std::filesystem::path path_;
  Format::Layout layout_;
  std::ofstream file_;
  std::uintmax_t bytes_;
  bool has_rows_;
};

}  // namespace yolo::cli
