#include "cli/results_writer.hpp"

#include <iostream>
#include <utility>

#include "base/files.hpp"

namespace yolo::cli {

ResultsWriter::ResultsWriter(std::filesystem::path path, Format::Layout layout,
                             const EarlierRun& earlier)
    : path_(std::move(path)),
      layout_(std::move(layout)),
      bytes_(earlier.bytes),
      has_rows_(earlier.has_rows) {
  if (!path_.empty()) {
    file_.open(path_, std::ios::binary | std::ios::app);
    if (!file_) fail_to_write(path_, last_error());
    if (std::filesystem::is_regular_file(path_)) std::filesystem::resize_file(path_, bytes_);
  }
  if (bytes_ == 0 && !layout_.head.empty()) write(layout_.head);
}

void ResultsWriter::add(const std::vector<std::string>& rows) {
  if (layout_.binary) {
    for (const std::string& row : rows) {
      if (!(std::cout << row << std::flush)) fail_to_write("standard output", last_error());
    }
    return;
  }
  std::string lines;
  for (const std::string& row : rows) {
    if (!lines.empty()) lines += '\n';
    if (std::exchange(has_rows_, true)) lines += layout_.separator;
    lines += row;
  }
  if (!lines.empty()) write(lines);
}

void ResultsWriter::finish() {
  if (!layout_.tail.empty()) write(layout_.tail);
  if (path_.empty()) return;
  file_.close();  // A network's disk may tell only now that it is full.
  if (!file_) fail_to_write(path_, last_error());
}

void ResultsWriter::write(const std::string& lines) {
  if (path_.empty()) return print_line(lines);
  if (!(file_ << lines + '\n' << std::flush)) {
    const std::error_code reason = last_error();
    file_.close();
    std::error_code ignored;
    std::filesystem::resize_file(path_, bytes_, ignored);
    fail_to_write(path_, reason);
  }
  bytes_ += lines.size() + 1;
}

}  // namespace yolo::cli
