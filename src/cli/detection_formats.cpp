#include "cli/detection_formats.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>

#include "base/text.hpp"
#include "cli/input_index.hpp"
#include "cli/table.hpp"
#include "yolo/error.hpp"

namespace yolo::cli {
namespace {

using Edges = std::array<double, 4>;

// The number that `word` starts with; with `whole`, only if nothing follows it.
std::optional<std::int64_t> leading_number(std::string_view word, bool whole) {
  std::int64_t number = 0;
  const auto [end, failure] = std::from_chars(word.data(), word.data() + word.size(), number);
  if (failure != std::errc() || number < 0 || (whole && end != word.data() + word.size()))
    return std::nullopt;
  return number;
}

// A row for each detection. An image without any has one row, with those fields empty.
class CsvFormat : public Format {
 public:
  explicit CsvFormat(int landmarks) : landmarks_(landmarks) {}

  Layout layout() const override {
    std::string head = "image,frame,width,height,class_id,label,score,x_min,y_min,x_max,y_max";
    for (int point = 1; point <= landmarks_; ++point) head += text(",x", point, ",y", point);
    return {head + ",error", {}, {}, false, true};
  }

  std::vector<std::string> rows(const Input& input, const Json& line) const override {
    std::string start = key(input) + ',';
    for (const char* name : {"frame", "width", "height"})
      start += (line.contains(name) ? to_text(line[name]) : "") + ',';
    std::vector<std::string> found;
    if (line.contains("error")) return {start + blanks() + csv_field(line["error"])};
    for (const Json& detection : line["detections"]) {
      std::string& row = found.emplace_back(start);
      const auto add = [&](const Json& number) { row += to_text(number) + ','; };
      add(detection["class_id"]);
      row += csv_field(detection["label"]) + ',';
      add(detection["score"]);
      for (const Json& edge : detection["box"]) add(edge);
      for (int at = 0; at < 2 * landmarks_; ++at) add(detection["landmarks"][at / 2][at % 2]);
    }
    if (found.empty()) found.push_back(start + blanks());
    return found;
  }

  std::string key(const Input& input) const override { return csv_field(input.path); }

  std::optional<Record> read(const std::string& row) const override {
    bool in_quotes = false;
    const auto comma = std::find_if(row.begin(), row.end(), [&](char letter) {
      in_quotes ^= letter == '"';
      return letter == ',' && !in_quotes;
    });
    if (comma == row.end()) return std::nullopt;
    const std::string_view rest = std::string_view(row).substr(comma + 1 - row.begin());
    return Record{{row.begin(), comma}, leading_number(rest, false).value_or(0), row.back() != ','};
  }

 private:
  std::string blanks() const { return std::string(7 + 2 * landmarks_, ','); }

  int landmarks_;
};

// What `darknet detector test -out` writes.
class DarknetFormat : public Format {
 public:
  Layout layout() const override { return {"[", ",", "]"}; }

  std::vector<std::string> rows(const Input& input, const Json& line) const override {
    const auto position = static_cast<std::int64_t>(input.index) + 1;
    Json entry = {{"frame_id", input.frame > 0 ? input.frame : position}, {"filename", input.path}};
    if (input.frame > 0) entry["frame"] = input.frame;
    if (line.contains("error")) {
      entry["error"] = line["error"];
      return {to_text(entry)};
    }
    const double width = line["width"];
    const double height = line["height"];
    Json& objects = entry["objects"] = Json::array();
    for (const Json& detection : line["detections"]) {
      if (detection["label"].get<std::string>().rfind("dont_show", 0) == 0) continue;
      const auto [left, top, right, bottom] = detection["box"].get<Edges>();
      objects.push_back({{"class_id", detection["class_id"]},
                         {"name", detection["label"]},
                         {"relative_coordinates",
                          {{"center_x", rounded((left + right) / 2 / width, 6)},
                           {"center_y", rounded((top + bottom) / 2 / height, 6)},
                           {"width", rounded((right - left) / width, 6)},
                           {"height", rounded((bottom - top) / height, 6)}}},
                         {"confidence", detection["score"]}});
    }
    return {to_text(entry)};
  }

  std::optional<Record> read(const std::string& row) const override {
    return read_object(row, "filename");
  }
};

// What pycocotools' `loadRes` reads. An image without detections leaves no trace, so `--resume`
// runs it again, to the same effect.
class CocoFormat final : public Format {
 public:
  CocoFormat(const InputList& inputs, const std::vector<std::string>& labels) {
    constexpr std::array kUnused = {12, 26, 29, 30, 45, 66, 68, 69, 71, 83};
    const bool is_coco = labels.size() == 80 && (labels[0] == "person" || labels[0] == "0");
    for (int id = 1; categories_.size() < labels.size(); ++id) {
      if (!is_coco || std::count(kUnused.begin(), kUnused.end(), id) == 0)
        categories_.push_back(id);
    }
    choose_ids(inputs);
  }

  Layout layout() const override { return {"[", ",", "]", false}; }

  std::vector<std::string> rows(const Input& input, const Json& line) const override {
    if (line.contains("error")) return {};
    const Json id = image_id(input);
    std::vector<std::string> found;
    for (const Json& detection : line["detections"]) {
      const auto [left, top, right, bottom] = detection["box"].get<Edges>();
      Json entry = {{"image_id", id},
                    {"category_id", categories_.at(detection["class_id"])},
                    {"bbox", {left, top, rounded(right - left, 2), rounded(bottom - top, 2)}},
                    {"score", detection["score"]}};
      for (const Json& point : detection.value("landmarks", Json::array())) {
        for (const Json& number : {point[0], point[1], Json(1)}) entry["keypoints"] += number;
      }
      found.push_back(to_text(entry));
    }
    return found;
  }

  std::string key(const Input& input) const override {
    return input.fault.empty() ? to_text(image_id(input)) : "";
  }

  std::optional<Record> read(const std::string& row) const override {
    return read_object(row, "image_id");
  }

 private:
  static std::string file_stem(const Input& input) {
    return std::filesystem::path(input.name).stem().string();
  }

  // As in 000000000139.jpg and COCO_val2014_000000000139.jpg.
  static std::optional<std::int64_t> number_in(std::string_view stem) {
    return leading_number(stem.substr(stem.rfind('_') + 1), true);
  }

  Json image_id(const Input& input) const {
    const std::string stem = file_stem(input);
    return numbered_ ? Json(number_in(stem).value()) : Json(stem);
  }

  // pycocotools sorts the ids, so all must be of one type.
  void choose_ids(const InputList& inputs) {
    std::string unnumbered;
    bool any_number = false;
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      const Input input = inputs[index];
      if (!input.fault.empty()) continue;
      if (number_in(file_stem(input))) {
        any_number = true;
      } else {
        unnumbered = input.path;
      }
    }
    numbered_ = unnumbered.empty();
    if (any_number && !numbered_)
      print_warnings({unnumbered + " has no number, so every COCO image_id is a file's stem"});
    const InputIndex ids(inputs, [&](const Input& input) { return key(input); });
    for (const auto& [first, second] : ids.repeats()) {
      throw Error(text(inputs[first].path, " and ", inputs[second].path,
                       " would have the same COCO image_id, ", key(inputs[first]),
                       "; rename one, run them as separate jobs, or use --format jsonl or csv, "
                       "which give paths"));
    }
  }

  bool numbered_ = true;
  std::vector<int> categories_;
};

}  // namespace

std::unique_ptr<Format> detection_format(const std::string& name, const InputList& inputs,
                                         const std::vector<std::string>& labels, int landmarks) {
  if (name == "csv") return std::make_unique<CsvFormat>(landmarks);
  if (name == "darknet") return std::make_unique<DarknetFormat>();
  if (name == "coco") return std::make_unique<CocoFormat>(inputs, labels);
  return std::make_unique<JsonLines>();
}

}  // namespace yolo::cli
