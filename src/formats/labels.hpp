// Darknet's label files and .data files.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/truth.hpp"

namespace yolo {

struct Label {
  Truth truth;  ///< In fractions of the image.
  int line = 0;
};

/// Reads lines of `class x_centre y_centre width height`.
std::vector<Label> read_label_file(const std::filesystem::path& path);

/// The .txt beside an image, or else in the labels/ that mirrors its images/ or JPEGImages/.
std::optional<std::filesystem::path> find_label_file(const std::filesystem::path& image);

/// The names file that a labelling tool left beside a label file, or else at the top of its
/// dataset.
std::optional<std::filesystem::path> find_class_names(const std::filesystem::path& label_file,
                                                      const std::filesystem::path& dataset);

/// A names file's lines without their comments. Only "# " starts one, since "C#" and "bolt #3" are
/// names; and not where the rest would name two classes alike, as of "room # 1" and "room # 2".
std::vector<std::string> class_names(std::vector<std::string> lines);

/// The values of a .data file, by their keys in lower case.
std::map<std::string, std::string> read_data_file(const std::filesystem::path& path);

}  // namespace yolo
