#include "cli/format.hpp"

namespace yolo::cli {

std::vector<std::string> Format::rows(const Input& /*input*/, const Json& line) const {
  return {to_text(line)};
}

std::string Format::key(const Input& input) const { return to_text(input.path); }

std::optional<Format::Record> Format::read(const std::string& row) const {
  return read_object(row, "image");
}

std::optional<Format::Record> Format::read_object(const std::string& row, const char* name) {
  // The results within are not needed, and would be most of the work.
  const auto shallow = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    return depth < 2;
  };
  const Json object = Json::parse(row, shallow, false);
  if (!object.contains(name)) return std::nullopt;
  Record record{to_text(object[name]), 0, object.contains("error")};
  if (object.contains("frame") && object["frame"].is_number_integer())
    record.frame = object["frame"];
  return record;
}

}  // namespace yolo::cli
