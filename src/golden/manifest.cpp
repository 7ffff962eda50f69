#include "golden/manifest.hpp"

#include <algorithm>
#include <iomanip>
#include <nlohmann/json.hpp>

#include "base/checksum.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "formats/quantized.hpp"
#include "golden/layer_json.hpp"

namespace yolo {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr const char* kFormatName = "yolo.cpp golden";
constexpr int kVersion = 1;
constexpr std::size_t kMaxManifestBytes = std::size_t{256} << 20;
constexpr double kMaxValues = 0x1p31;

Json file_json(const GoldenFile& file) {
  return {{"file", file.name},
          {"crc32", text(std::hex, std::setfill('0'), std::setw(8), file.crc32)}};
}

Json entry_json(const GoldenEntry& entry, const Json& meaning) {
  const auto& [memory, layout] = entry.encoding;
  Json json = file_json(entry.file);
  json["file_format"] = name_of(memory.format);
  json["shape"] = entry.shape;
  json["layout"] = layout.name();
  json["stored_shape"] = layout.stored_shape(entry.shape);
  json["dtype"] = text(memory.type.is_float() ? "float" : "int", 8 * memory.type.bytes());
  json["bits"] = memory.type.bits;
  json["values_per_word"] = memory.per_word;
  json["word_bits"] = memory.per_word * memory.type.bits;
  json.update(meaning);
  return json;
}

Json tensor_entry_json(const GoldenEntry& entry, const Graph* graph, int tensor) {
  return entry_json(entry, graph != nullptr ? tensor_json(*graph, tensor) : Json::object());
}

Json layer_json(const GoldenLayer& layer, const Graph* graph) {
  const int index = layer.index;
  Json json = {{"index", index}, {"type", layer.type}, {"inputs", layer.inputs}};
  if (layer.supplied) json["supplied"] = true;
  json.update(tensor_entry_json(layer.output, graph, index));
  if (graph == nullptr) return json;
  json.update(operation_json(*graph, index));
  if (layer.weights) json["weights"] = entry_json(*layer.weights, weights_json(*graph, index));
  if (layer.biases) json["biases"] = entry_json(*layer.biases, biases_json(*graph, index));
  if (layer.accumulators)
    json["accumulators"] = entry_json(*layer.accumulators, accumulators_json(*graph, index));
  return json;
}

// Indented, but with each list of numbers on one line.
void print(const Json& json, const std::string& indent, std::string& out) {
  if (!json.is_structured() || json.empty() || (json.is_array() && json.front().is_number())) {
    out += json.dump(-1, ' ', false, Json::error_handler_t::replace);
    return;
  }
  const std::string deeper = indent + "  ";
  out += json.is_array() ? '[' : '{';
  for (const auto& item : json.items()) {
    out.append("\n").append(deeper);
    if (json.is_object()) out.append("\"").append(item.key()).append("\": ");
    print(item.value(), deeper, out);
    out += ',';
  }
  out.back() = '\n';
  out.append(indent).append(json.is_array() ? "]" : "}");
}

void require(bool holds, const char* key) {
  if (!holds) throw Error(text("is damaged: a \"", key, "\" is out of range"));
}

GoldenFile parse_file(const Json& json) {
  GoldenFile file{json.at("file")};
  std::istringstream digits(json.at("crc32").get<std::string>());
  require(!(digits >> std::hex >> file.crc32).fail(), "crc32");
  return file;
}

GoldenEntry parse_entry(const Json& json, std::size_t axes) {
  GoldenEntry entry{parse_file(json), json.at("shape").get<ArrayShape>(), {}};
  const double count =
      std::accumulate(entry.shape.begin(), entry.shape.end(), 1.0, std::multiplies<double>());
  require(entry.shape.size() == axes && count >= 1 && count < kMaxValues, "shape");

  auto& [memory, layout] = entry.encoding;
  const auto format = file_format_named(json.at("file_format").get<std::string>());
  require(format.has_value(), "file_format");
  const int bits = json.at("bits");
  memory = {format.value_or(FileFormat::kNpy),
            json.at("dtype") == "float32" ? NumberType::float32() : NumberType::integer(bits),
            json.at("values_per_word")};
  require(bits >= 2 && bits <= 64, "bits");
  require(memory.per_word >= 1 && memory.per_word <= MemoryFormat::kMaxPerWord, "values_per_word");
  const std::string name = json.at("layout");
  if (axes > 1)
    layout = axes == 3 ? MemoryLayout::for_tensors(name) : MemoryLayout::for_weights(name);
  return entry;
}

GoldenLayer parse_layer(const Json& json) {
  GoldenLayer layer{json.at("index"), json.at("type"), json.at("inputs").get<std::vector<int>>(),
                    parse_entry(json, 3), json.value("supplied", false)};
  require(layer.index >= 0, "index");
  if (json.contains("weights")) layer.weights = parse_entry(json["weights"], 4);
  if (json.contains("biases")) layer.biases = parse_entry(json["biases"], 1);
  if (json.contains("accumulators")) layer.accumulators = parse_entry(json["accumulators"], 3);
  return layer;
}

Manifest parse_manifest(const Json& json) {
  if (!json.is_object() || !json.contains("format") || json["format"] != kFormatName)
    throw Error("is not a manifest that yolo-cli golden wrote");
  if (const int version = json.at("version"); version > kVersion) {
    throw Error(text("has format version ", version, ", which is newer than this program's ",
                     kVersion, "; upgrade yolo.cpp"));
  }
  Manifest manifest{json.at("scheme"), json.value("source", "")};
  if (json.contains("cases")) {
    json["cases"].get_to(manifest.cases);
    json.at("shared").get_to(manifest.shared);
    return manifest;
  }
  if (json.contains("shared")) json["shared"].get_to(manifest.shared);
  if (json.contains("model")) manifest.model = parse_file(json["model"]);
  for (const Json& input : json.at("inputs"))
    manifest.inputs.emplace(input.at("index").get<int>(), parse_entry(input, 3));
  for (const Json& layer : json.at("layers")) manifest.layers.push_back(parse_layer(layer));
  require(!manifest.layers.empty(), "layers");
  return manifest;
}

std::string read_checked(const fs::path& folder, const GoldenFile& file) {
  const fs::path path = folder / file.name;
  std::string bytes = read_file(path, kMaxTensorFileBytes);
  if (crc32(bytes) == file.crc32) return bytes;
  // Git and editors on Windows change line ends.
  bytes.erase(std::remove(bytes.begin(), bytes.end(), '\r'), bytes.end());
  if (crc32(bytes) == file.crc32) return bytes;
  throw Error({path.string()},
              "has changed since it was written: its CRC-32 is not the manifest's");
}

}  // namespace

const GoldenLayer* Manifest::layer(int index) const {
  const auto found = std::find_if(layers.begin(), layers.end(),
                                  [&](const GoldenLayer& each) { return each.index == index; });
  return found == layers.end() ? nullptr : &*found;
}

const GoldenEntry* Manifest::tensor(int index) const {
  if (const GoldenLayer* maker = layer(index)) return &maker->output;
  const auto found = inputs.find(index);
  return found == inputs.end() ? nullptr : &found->second;
}

std::vector<std::string> Manifest::files() const {
  std::vector<std::string> names = shared;
  if (model) names.push_back(model->name);
  for (const auto& input : inputs) names.push_back(input.second.file.name);
  for (const GoldenLayer& each : layers) {
    names.push_back(each.output.file.name);
    for (const auto* entry : {&each.weights, &each.biases, &each.accumulators}) {
      if (*entry) names.push_back((*entry)->file.name);
    }
  }
  return names;
}

std::string manifest_text(const Manifest& manifest, const Graph* graph) {
  Json json = {{"format", kFormatName}, {"version", kVersion}, {"scheme", manifest.scheme}};
  if (!manifest.cases.empty()) {
    json["cases"] = manifest.cases;
    json["shared"] = manifest.shared;
  } else {
    json["source"] = manifest.source;
    if (manifest.model) json["model"] = file_json(*manifest.model);
    if (!manifest.shared.empty()) json["shared"] = manifest.shared;
    json["inputs"] = Json::array();
    for (const auto& [index, entry] : manifest.inputs) {
      Json& input = json["inputs"].emplace_back(Json{{"index", index}});
      input.update(tensor_entry_json(entry, graph, index));
    }
    for (const GoldenLayer& layer : manifest.layers)
      json["layers"].push_back(layer_json(layer, graph));
  }
  std::string out;
  print(json, "", out);
  return out + '\n';
}

Manifest read_manifest(const fs::path& folder) {
  const std::string path = (folder / kManifestName).string();
  const std::string bytes = read_file(path, kMaxManifestBytes);
  try {
    return parse_manifest(Json::parse(bytes));
  } catch (const Json::exception& error) {
    throw Error({path}, text("is damaged: ", error.what()));
  } catch (const Error& error) {
    throw Error({path}, error.cause());
  }
}

Array load_entry(const fs::path& folder, const GoldenEntry& entry) {
  const std::string path = (folder / entry.file.name).string();
  Array values = known_values(
      parse_tensor(read_checked(folder, entry.file), entry.encoding, entry.shape, path), path);
  const NumberType type = entry.encoding.memory.type;
  if (values.type.kind != type.kind || values.type.bytes() != type.bytes())
    throw Error({path}, "does not have the manifest's dtype");
  values.type = type;
  return values;
}

Graph load_graph(const fs::path& folder, const Manifest& manifest) {
  if (!manifest.model) throw Error({folder.string()}, "holds no quantised model");
  const std::string path = (folder / manifest.model->name).string();
  return parse_quantized(read_checked(folder, *manifest.model), path).network.graph;
}

}  // namespace yolo
