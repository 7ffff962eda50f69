#include "formats/safetensors.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <nlohmann/json.hpp>

#include "base/numbers.hpp"
#include "base/text.hpp"
#include "yolo/error.hpp"

namespace yolo {
namespace {

using nlohmann::json;

constexpr const char* kMetadata = "__metadata__";
constexpr std::uint64_t kMaxHeaderBytes = 100'000'000;  // The format's own limit.
constexpr int kDeepestNesting = 3;

Safetensors read_header(std::string_view header, std::string_view data) {
  const json entries =
      json::parse(header, [](int depth, json::parse_event_t /*event*/, json& /*value*/) {
        if (depth > kDeepestNesting) throw Error("is damaged: its header is not a list of tensors");
        return true;
      });
  Safetensors content;
  std::uint64_t needed = 0;
  for (const auto& [name, entry] : entries.get_ref<const json::object_t&>()) {
    if (name == kMetadata) {
      entry.get_to(content.metadata);
      continue;
    }
    const auto [begin, end] = entry.at("data_offsets").get<std::array<std::uint64_t, 2>>();
    if (begin > end) throw Error("is damaged: the tensor " + name + " ends before it begins");
    needed = std::max(needed, end);
    if (end > data.size()) continue;
    content.tensors[name] = {entry.at("dtype"), entry.at("shape"), data.substr(begin, end - begin)};
  }
  if (needed != data.size()) {
    throw Error(text(needed > data.size() ? "is cut short" : "is damaged", ": its header lists ",
                     needed, " bytes of tensors, but it holds ", data.size()));
  }
  return content;
}

}  // namespace

Safetensors parse_safetensors(std::string_view file) {
  std::uint64_t length = 0;
  if (file.size() <= sizeof(length) || file[sizeof(length)] != '{')
    throw Error("is not a safetensors file");
  std::memcpy(&length, file.data(), sizeof(length));
  file.remove_prefix(sizeof(length));
  if (length > kMaxHeaderBytes) throw Error("is damaged: its header's length is wrong");
  if (length > file.size()) throw Error("is cut short: it ends inside its header");
  try {
    return read_header(file.substr(0, length), file.substr(length));
  } catch (const json::exception&) {
    throw Error("is damaged: its header cannot be read");
  }
}

std::string to_bytes(const Safetensors& content) {
  // The widest types go first, which aligns every tensor.
  std::vector<const decltype(content.tensors)::value_type*> order;
  order.reserve(content.tensors.size());
  for (const auto& tensor : content.tensors) order.push_back(&tensor);
  std::stable_sort(order.begin(), order.end(), [](const auto* a, const auto* b) {
    return std::stoi(a->second.dtype.substr(1)) > std::stoi(b->second.dtype.substr(1));
  });

  json entries = {{kMetadata, content.metadata}};
  std::string data;
  for (const auto* tensor : order) {
    const auto& [name, entry] = *tensor;
    entries[name] = {{"dtype", entry.dtype},
                     {"shape", entry.shape},
                     {"data_offsets", {data.size(), data.size() + entry.bytes.size()}}};
    data += entry.bytes;
  }
  std::string header = entries.dump();
  const auto length = round_up<std::uint64_t>(header.size(), sizeof(std::uint64_t));
  header.resize(length, ' ');
  return std::string(reinterpret_cast<const char*>(&length), sizeof(length)) + header + data;
}

}  // namespace yolo
