#include "formats/labels.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <sstream>

#include "base/files.hpp"
#include "base/text.hpp"
#include "yolo/error.hpp"

namespace yolo {
namespace {

namespace fs = std::filesystem;

// A box may stick out of its image, but no fraction is this large.
constexpr double kLargestFraction = 2;

constexpr const char* kLayout = "a label is \"class x_centre y_centre width height\"";

std::vector<double> read_numbers(const std::string& line, const Place& place) {
  if (line.find_first_of(",;") != std::string::npos) {
    throw Error(place,
                "has a comma or a semicolon; write decimal points, and spaces between the numbers");
  }
  std::vector<double> numbers;
  std::istringstream words(line);
  std::istringstream digits;
  digits.imbue(std::locale::classic());
  for (std::string word; words >> word;) {
    digits.clear();
    digits.str(word);
    if (!(digits >> numbers.emplace_back()) || !digits.eof()) {
      throw Error(place, text('"', word.substr(0, 40), "\" is not a number; ", kLayout));
    }
  }
  return numbers;
}

Truth parse_label(const std::string& line, const Place& place) {
  const std::vector<double> numbers = read_numbers(line, place);
  if (numbers.size() != 5) {
    const char* guess = numbers.size() > 6 ? ", as a polygon has" : "";
    throw Error(place, text("has ", numbers.size(), " numbers", guess, "; ", kLayout));
  }
  const double id = numbers[0];
  if (id < 0 || id >= INT_MAX || id != std::trunc(id)) {
    throw Error(place, text("class ", id, " is not a whole number from 0; ", kLayout));
  }
  const double largest = *std::max_element(numbers.begin() + 1, numbers.end());
  if (largest > kLargestFraction) {
    throw Error(place, text(largest, " seems to be in pixels; a label's centre and size are ",
                            "fractions of the image, from 0 to 1; see tools/convert-labels"));
  }
  const double width = numbers[3];
  const double height = numbers[4];
  const Truth truth{static_cast<int>(id), numbers[1] - width / 2, numbers[2] - height / 2, width,
                    height};
  if (width < 0 || height < 0) throw Error(place, "the box has a negative size");
  if (truth.left > 1 || truth.top > 1 || truth.left + width < 0 || truth.top + height < 0) {
    throw Error(place, "the box is outside the image; its numbers are fractions, from 0 to 1");
  }
  return truth;
}

std::optional<fs::path> text_file_for(fs::path path) {
  for (const char* extension : {".txt", ".TXT"}) {
    std::error_code ignored;
    // A broken link is a label file that cannot be read, and not an image without objects.
    if (fs::exists(fs::symlink_status(path.replace_extension(extension), ignored))) return path;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Label> read_label_file(const fs::path& path) {
  std::vector<Label> labels;
  Place place{path.string()};
  for (const std::string& raw : read_lines(path)) {
    ++place.line;
    const std::string line(without_comment(raw));
    if (!line.empty()) labels.push_back({parse_label(line, place), place.line});
  }
  return labels;
}

std::optional<fs::path> find_class_names(const fs::path& label_file, const fs::path& dataset) {
  for (const fs::path& folder : {label_file.parent_path(), dataset}) {
    for (const char* name : {"classes.names", "classes.txt", "obj.names", "_darknet.labels"}) {
      if (std::error_code ignored; fs::exists(folder / name, ignored)) return folder / name;
    }
  }
  return std::nullopt;
}

std::optional<fs::path> find_label_file(const fs::path& image) {
  if (auto beside = text_file_for(image)) return beside;
  const fs::path whole = fs::absolute(image).lexically_normal();
  for (fs::path above = whole.parent_path(); above.has_filename(); above = above.parent_path()) {
    const std::string name = lowercase(above.filename().string());
    if (name != "images" && name != "jpegimages") continue;
    for (const char* labels : {"labels", "Labels", "LABELS"}) {
      const fs::path mirrored = above.parent_path() / labels / whole.lexically_relative(above);
      if (auto found = text_file_for(mirrored)) return found;
    }
  }
  return std::nullopt;
}

std::vector<std::string> class_names(std::vector<std::string> lines) {
  lines.erase(std::remove_if(lines.begin(), lines.end(),
                             [](const std::string& line) { return line.rfind("# ", 0) == 0; }),
              lines.end());
  while (!lines.empty() && lines.back().empty()) lines.pop_back();
  const auto bare = [](std::string_view line) {
    return std::string(trim(line.substr(0, std::min(line.find(" # "), line.find("\t# ")))));
  };
  std::map<std::string, int> uses;
  for (const std::string& line : lines) ++uses[bare(line)];
  for (std::string& line : lines) {
    if (uses[bare(line)] == 1) line = bare(line);
  }
  return lines;
}

std::map<std::string, std::string> read_data_file(const fs::path& path) {
  std::map<std::string, std::string> values;
  for (const std::string& raw : read_lines(path)) {
    const std::size_t semicolon = std::min(raw.find(" ;"), raw.find("\t;"));  // As in a cfg.
    const std::string_view line = trim(without_comment(raw).substr(0, semicolon));
    const std::size_t equals = line.find('=');
    if (equals == std::string_view::npos || equals + 1 == line.size()) continue;
    // Of repeated keys the first counts, as in Darknet.
    values.emplace(lowercase(trim(line.substr(0, equals))), trim(line.substr(equals + 1)));
  }
  return values;
}

}  // namespace yolo
