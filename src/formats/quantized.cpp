#include "formats/quantized.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <type_traits>

#include "base/checksum.hpp"
#include "base/text.hpp"
#include "formats/datapath_json.hpp"
#include "formats/safetensors.hpp"
#include "graph/channels.hpp"
#include "graph/positions.hpp"

namespace yolo {
namespace {

using OrderedJson = nlohmann::ordered_json;
using Dimensions = std::vector<std::uint64_t>;

constexpr const char* kFormatName = "yolo.cpp";
constexpr int kVersion = 1;
constexpr float kSmallestScale = 0x1p-60F;
constexpr float kLargestScale = 0x1p60F;

template <class Stored>
std::string dtype() {
  return text(std::is_integral_v<Stored> ? 'I' : 'F', 8 * sizeof(Stored));
}

// Of the content, not of its order in the file, so that another program may save it again.
std::string checksum_of(const Safetensors& content) {
  std::uint32_t crc = 0;
  for (const auto& [key, value] : content.metadata) {
    if (key != "crc32") crc = crc32(value, crc32(key, crc));
  }
  for (const auto& [name, entry] : content.tensors) crc = crc32(entry.bytes, crc32(name, crc));
  return text(std::hex, std::setfill('0'), std::setw(8), crc);
}

// A Writer and a Reader both walk the graph with `transfer`, so the layout is written once.
class Writer {
 public:
  template <class Stored, class Value>
  void array(const std::string& name, const Dimensions& shape, const std::vector<Value>& values) {
    const std::vector<Stored> stored(values.begin(), values.end());
    buffers_.emplace_back(reinterpret_cast<const char*>(stored.data()),
                          stored.size() * sizeof(Stored));
    content.tensors[name] = {dtype<Stored>(), shape, buffers_.back()};
  }
  template <class Part>
  bool has(const std::string& /*name*/, const Part& part) {
    return !part.empty();
  }
  bool has(const std::string& /*name*/, const std::optional<Table>& table) {
    return table.has_value();
  }

  static constexpr bool keep_bytes = false;
  Safetensors content;

 private:
  std::deque<std::string> buffers_;
};

class Reader {
 public:
  Reader(const Safetensors& content, bool bytes) : keep_bytes(bytes), content_(content) {}

  const bool keep_bytes;

  template <class Stored, class Value>
  void array(const std::string& name, const Dimensions& shape, std::vector<Value>& values) {
    const auto found = content_.tensors.find(name);
    if (found == content_.tensors.end())
      throw Error("is damaged: the tensor " + name + " is missing");
    std::uint64_t count = 1;
    for (const std::uint64_t length : shape) count *= length;
    const Safetensors::Entry& entry = found->second;
    if (entry.dtype != dtype<Stored>() || entry.shape != shape ||
        entry.bytes.size() != count * sizeof(Stored)) {
      throw Error("the tensor " + name + " does not suit its layer");
    }
    std::vector<Stored> stored(count);
    std::memcpy(stored.data(), entry.bytes.data(), entry.bytes.size());
    if constexpr (std::is_same_v<Stored, Value>) {
      values = std::move(stored);
    } else {
      values.assign(stored.begin(), stored.end());
    }
  }
  template <class Part>
  bool has(const std::string& name, const Part& /*part*/) {
    return content_.tensors.count(name) != 0;
  }

 private:
  const Safetensors& content_;
};

void require(bool holds, const std::string& name) {
  if (!holds) throw Error("is damaged: " + name + " is out of range");
}

template <class Value>
void require_within(const std::vector<Value>& values, Value low, Value high,
                    const std::string& name) {
  require(std::all_of(values.begin(), values.end(),
                      [&](Value value) { return value >= low && value <= high; }),
          name);
}

template <class Archive>
void transfer_format(Archive& archive, const std::string& prefix, std::uint64_t channels,
                     Format& format) {
  archive.template array<float>(prefix + "scale", {channels}, format.scales);
  archive.template array<std::int32_t>(prefix + "zero", {channels}, format.zeros);
  require_within(format.scales, kSmallestScale, kLargestScale, prefix + "scale");
  require_within(format.zeros, format.lowest(), format.highest(), prefix + "zero");
}

template <class Archive>
void transfer_layer(Archive& archive, const Graph& graph, int index, IntegerLayer& numbers) {
  const Layer& layer = graph.layers[index];
  const std::string prefix = text("layer.", index, '.');
  const std::uint64_t channels = layer.shape.channels;
  const bool prelu = layer.activation == Activation::kPrelu;
  const auto multipliers = [&](const char* name, std::vector<std::int32_t>& values,
                               int lowest = 0) {
    archive.template array<std::int32_t>(prefix + name, {channels}, values);
    require_within(values, lowest, INT32_MAX, prefix + name);
  };
  const auto shift = [&](const char* name, int& value) {
    std::vector<int> one = {value};
    archive.template array<std::int32_t>(prefix + name, {1}, one);
    require_within(one, 0, Rescale::kMaxShift, prefix + name);
    value = one.front();
  };

  if (!numbers.datapath) transfer_format(archive, prefix, channels, numbers.format);
  if (const auto* conv = layer.as<Convolution>()) {
    const std::uint64_t height = conv->window.y.size;
    const std::uint64_t width = conv->window.x.size;
    const Dimensions shape = {channels, graph.weight_count(index) / (channels * height * width),
                              height, width};
    if (numbers.format.bytes() == 1 && archive.keep_bytes) {
      archive.template array<std::int8_t>(prefix + "weight", shape, numbers.byte_weights);
    } else if (numbers.format.bytes() == 1) {
      archive.template array<std::int8_t>(prefix + "weight", shape, numbers.weights);
    } else {
      archive.template array<std::int16_t>(prefix + "weight", shape, numbers.weights);
    }
    archive.template array<std::int32_t>(prefix + "bias", {channels}, numbers.bias);
  } else if (layer.as<Shortcut>() != nullptr) {
    archive.template array<std::int16_t>(prefix + "weight", {channels, layer.inputs.size()},
                                         numbers.weights);
  } else if (numbers.datapath && layer.as<Multiply>() == nullptr) {
    archive.template array<std::int16_t>(prefix + "weight", {1}, numbers.weights);
    require(numbers.weights.front() >= 0, prefix + "weight");
  }

  if (!numbers.datapath) {
    Rescale& rescale = numbers.rescale ? *numbers.rescale : numbers.rescale.emplace();
    multipliers("multiplier", rescale.multipliers);
    multipliers("negative_multiplier", rescale.negative_multipliers, prelu ? -INT32_MAX : 0);
    shift("shift", rescale.shift);
  } else if (prelu) {
    archive.template array<std::int16_t>(prefix + "slope", {channels}, numbers.slopes);
  }
  if (!prelu && archive.has(prefix + "table", numbers.table)) {
    Table& table = numbers.table ? *numbers.table : numbers.table.emplace();
    archive.template array<std::int16_t>(prefix + "table", {Table::kEntries}, table.entries);
    multipliers("table_multiplier", table.multipliers);
    shift("table_shift", table.shift);
  }
  if (archive.has(prefix + "ceiling", numbers.ceilings)) {
    archive.template array<std::int32_t>(prefix + "ceiling", {channels}, numbers.ceilings);
    require(
        std::equal(numbers.ceilings.begin(), numbers.ceilings.end(), numbers.format.zeros.begin(),
                   [&](int ceiling, int zero) {
                     return ceiling >= zero && ceiling <= numbers.format.highest();
                   }),
        prefix + "ceiling");
  }
}

template <class Archive>
void transfer(Archive& archive, Graph& graph) {
  Quantization& integers = *graph.integers;
  if (!integers.fixed_point) {
    Format& input = integers.input;
    input.scales.resize(1);
    input.zeros.resize(1);
    transfer_format(archive, "input.", 1, input);
    input.scales.assign(graph.input.channels, float{input.scales.front()});
    input.zeros.assign(graph.input.channels, std::int32_t{input.zeros.front()});
  }

  const std::vector<bool> floats = float_layers(graph);
  for (int index = 0; index < graph.size(); ++index) {
    IntegerLayer& numbers = integers.layers[index];
    if (floats[index]) {
      continue;
    }
    if (!only_moves(graph.layers[index])) {
      if (!integers.fixed_point) numbers.format.bits = integers.input.bits;
      transfer_layer(archive, graph, index, numbers);
    } else if (!integers.fixed_point) {
      numbers.format = moved_format(graph, index);
    }
    if (numbers.datapath) check_datapath(graph, index);
  }
}

OrderedJson types_json(const Graph& graph) {
  OrderedJson layers = OrderedJson::array();
  for (int index = 0; index < graph.size(); ++index) {
    OrderedJson& layer = layers.emplace_back(OrderedJson::object());
    if (graph.integers_of(index) != nullptr)
      layer["output"] = to_text(graph.format_of(index).type());
    if (graph.datapath_of(index) != nullptr) layer["datapath"] = datapath_json(graph, index);
  }
  return {{"input", to_text(graph.integers->input.type())}, {"layers", layers}};
}

void read_types(const OrderedJson& types, int bits, Graph& graph) {
  Quantization& integers = *graph.integers;
  const auto format = [&](const OrderedJson& type, int tensor) {
    return Format::of(parse_fixed_type(type, bits), graph.shape_of(tensor).channels, bits > 8);
  };
  integers.fixed_point = true;
  integers.input = format(types.at("input"), kNetworkInput);
  const std::vector<bool> floats = float_layers(graph);
  for (int index = 0; index < graph.size(); ++index) {
    if (floats[index]) continue;
    const OrderedJson& entry = types.at("layers").at(index);
    IntegerLayer& numbers = integers.layers[index];
    numbers.format = format(entry.at("output"), index);
    if (!needs_datapath(graph, index)) continue;
    const Datapath& path = numbers.datapath.emplace(parse_datapath(entry.at("datapath")));
    require(graph.weight_count(index) > 0 ||
                (path.sums_exactly() && path.bias_place == BiasPlace::kLast),
            text("the datapath of layer ", index));
  }
}

// The cfg names files that need not travel with the model.
OrderedJson trees_json(const Graph& graph) {
  ClassTrees trees;
  for (int index = 0; index < graph.size(); ++index) {
    const auto* head = graph.layers[index].as<Head>();
    const auto* softmax = graph.layers[index].as<Softmax>();
    if (head != nullptr && !head->tree.empty()) trees[index] = head->tree;
    if (softmax != nullptr && !softmax->tree.empty()) trees[index] = softmax->tree;
  }
  return trees;
}

ClassTrees read_trees(const Safetensors& content, const Cfg& cfg) {
  const auto found = content.metadata.find("trees");
  ClassTrees trees;
  if (found != content.metadata.end()) trees = OrderedJson::parse(found->second).get<ClassTrees>();
  for (const Section& section : cfg.sections) {
    if (section.has("tree") && (section.name() == "region" || section.name().rfind("soft", 0) == 0))
      require(is_valid_tree(trees[section.place().layer]), "a tree");
  }
  return trees;
}

// An average's multiplier has the number of pixels in it.
void check_resizing(const Graph& calibrated, const Graph& resized) {
  for (int index = 0; index < resized.size(); ++index) {
    const Layer& layer = resized.layers[index];
    const int input = layer.inputs.front();
    if ((layer.as<AveragePool>() != nullptr &&
         calibrated.shape_of(input) != resized.shape_of(input)) ||
        calibrated.weight_count(index) != resized.weight_count(index)) {
      throw Error({{}, 0, index},
                  text("this [", layer.type, "] is quantised for an input of ", calibrated.input,
                       "; quantise the model again for another size"));
    }
  }
}

QuantizedModel read_content(const Safetensors& content, const std::string& file,
                            std::optional<Size> size, bool keep_bytes) {
  const auto field = [&](const char* key) -> const std::string& {
    const auto found = content.metadata.find(key);
    if (found == content.metadata.end()) throw Error(text("is damaged: its metadata has no ", key));
    return found->second;
  };
  const auto number = [&](const char* key) { return OrderedJson::parse(field(key)).get<int>(); };
  if (const auto name = content.metadata.find("format");
      name == content.metadata.end() || name->second != kFormatName) {
    throw Error("is a safetensors file, but not a model that yolo-cli quantize wrote");
  }
  if (number("version") > kVersion) {
    throw Error(text("has format version ", number("version"),
                     ", which is newer than this program's ", kVersion, "; upgrade yolo.cpp"));
  }
  if (field("crc32") != checksum_of(content))
    throw Error("is damaged: its checksum does not match");

  const std::vector<std::string> lines = split_lines(field("cfg"));
  const Cfg cfg = parse_cfg(lines, file);
  require(number("width") > 0 && number("height") > 0, "its size");
  const ClassTrees trees = read_trees(content, cfg);
  QuantizedModel model{lines, build_network(cfg, Size{number("width"), number("height")}, trees),
                       OrderedJson::parse(field("names")).get<std::vector<std::string>>()};
  if (size) {
    DarknetNetwork resized = build_network(cfg, size, trees);
    check_resizing(model.network.graph, resized.graph);
    model.network = std::move(resized);
  }
  Graph& graph = model.network.graph;
  check_integer_form(graph);
  graph.letterbox = number("letterbox") != 0;
  require(number("bits") == 8 || number("bits") == 16, "bits");
  graph.integers = {
      field("scheme"), {number("bits")}, std::vector<IntegerLayer>(graph.layers.size())};
  if (content.metadata.count("types") != 0)
    read_types(OrderedJson::parse(field("types")), number("bits"), graph);
  Reader reader(content, keep_bytes);
  transfer(reader, graph);
  return model;
}

}  // namespace

std::string to_bytes(const QuantizedModel& model) {
  Graph graph = model.network.graph;
  Writer writer;
  transfer(writer, graph);

  // Comments stay behind: they may hold anything.
  std::string cfg;
  for (const std::string& line : model.cfg) {
    const std::string_view setting =
        trim(std::string_view(line).substr(0, line.find_first_of("#;")));
    if (!setting.empty()) cfg.append(setting).append("\n");
  }
  const auto as_json = [](const OrderedJson& value) {
    return value.dump(-1, ' ', false, OrderedJson::error_handler_t::replace);
  };
  writer.content.metadata = {{"format", kFormatName},
                             {"version", text(kVersion)},
                             {"scheme", graph.integers->scheme},
                             {"bits", text(8 * graph.integers->input.bytes())},
                             {"width", text(graph.input.width)},
                             {"height", text(graph.input.height)},
                             {"letterbox", text(graph.letterbox)},
                             {"cfg", OrderedJson::parse(as_json(cfg))},
                             {"names", as_json(model.labels)}};
  if (graph.integers->fixed_point) writer.content.metadata["types"] = as_json(types_json(graph));
  if (const OrderedJson trees = trees_json(graph); !trees.empty())
    writer.content.metadata["trees"] = as_json(trees);
  const std::string checksum = checksum_of(writer.content);
  writer.content.metadata["crc32"] = checksum;
  return to_bytes(writer.content);
}

QuantizedModel parse_quantized(std::string_view bytes, const std::string& file,
                               std::optional<Size> size, bool keep_bytes) {
  try {
    return read_content(parse_safetensors(bytes), file, size, keep_bytes);
  } catch (const OrderedJson::exception&) {
    throw Error({file}, "is damaged: its metadata cannot be read");
  } catch (const Error& error) {
    throw Error({file, 0, error.place().layer}, error.cause());
  }
}

}  // namespace yolo
