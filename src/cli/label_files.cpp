#include "cli/label_files.hpp"

#include <iomanip>
#include <set>
#include <tuple>
#include <utility>

#include "base/files.hpp"
#include "base/folders.hpp"
#include "base/text.hpp"
#include "cli/output_names.hpp"
#include "formats/labels.hpp"

namespace yolo::cli {
namespace {

// A box has one line, for its best class.
std::string label_lines(Size image, const std::vector<Detection>& detections) {
  std::set<std::tuple<float, float, float, float>> seen;
  std::string lines;
  for (const Detection& detection : detections) {
    const auto [left, top, right, bottom] = detection.box;
    if (right <= left || bottom <= top || !seen.emplace(left, top, right, bottom).second) continue;
    const double width = image.width;
    const double height = image.height;
    lines += text(detection.class_id, std::fixed, std::setprecision(6), ' ',
                  (left + right) / 2 / width, ' ', (top + bottom) / 2 / height, ' ',
                  (right - left) / width, ' ', (bottom - top) / height, '\n');
  }
  return lines;
}

bool holds_labels(const std::filesystem::path& path) {
  try {
    read_label_file(path);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

LabelFiles::LabelFiles(const InputList& inputs, std::filesystem::path folder, bool overwrite)
    : inputs_(inputs),
      folder_(std::move(folder)),
      overwrite_(overwrite),
      owners_(inputs, [&](const Input& input) {
        return input.fault.empty() ? file_identity(path_of(input)) : "";
      }) {
  if (!folder_.empty()) make_folder(folder_);
}

void LabelFiles::save(const Input& input, Size image,
                      const std::vector<Detection>& detections) const {
  namespace fs = std::filesystem;
  const fs::path path = path_of(input);
  const Place place{path.string()};
  std::error_code ignored;
  if (const auto owner = owners_.find(file_identity(path)); owner && *owner != input.index) {
    if (const std::string other = inputs_[*owner].path; !fs::equivalent(other, input.path, ignored))
      throw Error(place, "is the label file of " + other + " too");
  }
  const std::string lines = label_lines(image, detections);
  if (fs::exists(fs::symlink_status(path, ignored))) {
    // A run that was killed may have got this far.
    if (fs::is_regular_file(path, ignored) && fs::file_size(path) == lines.size() &&
        read_start(path, lines.size()) == lines) {
      return;
    }
    if (!holds_labels(path)) throw Error(place, "exists, and is not a label file");
    if (!overwrite_) throw Error(place, "exists, and is kept; --overwrite-labels replaces it");
  } else if (!overwrite_ && fs::equivalent(fs::absolute(path).parent_path(),
                                           fs::absolute(input.path).parent_path(), ignored)) {
    // A new file would hide those in labels/ from eval.
    if (const auto other = find_label_file(input.path))
      throw Error({other->string()}, "exists, and is kept; --overwrite-labels saves labels anyway");
  }
  if (!folder_.empty()) make_folder(path.parent_path());
  write_file(path, lines);
}

std::filesystem::path LabelFiles::path_of(const Input& input) const {
  if (folder_.empty()) return std::filesystem::path(input.path).replace_extension(".txt");
  return folder_ / (stem_of(input) + ".txt");
}

}  // namespace yolo::cli
