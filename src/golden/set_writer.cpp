#include "golden/set_writer.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/text.hpp"
#include "golden/entries.hpp"

namespace yolo {
namespace {

namespace fs = std::filesystem;

constexpr const char* kModelName = "model.safetensors";
constexpr const char* kConstantsName = "constants.h";

Encoding weight_encoding(const GoldenOptions& options) {
  MemoryOptions memory = options.memory;
  memory.values_per_word = options.weights_per_word.value_or(memory.values_per_word);
  return {encoding_of(memory, {}).memory, MemoryLayout::for_weights(options.weight_layout)};
}

// As a manifest will spell it.
std::string valid_utf8(const std::string& name) {
  return nlohmann::json::parse(
      nlohmann::json(name).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

}  // namespace

Encoding encoding_of(const MemoryOptions& options, const fs::path& file) {
  constexpr const char* kChoices = "npy, bin, txt, hex, coe, mif or h";
  const auto format = !options.format.empty() ? file_format_named(options.format)
                      : file.empty()          ? FileFormat::kNpy
                                              : file_format_of(file);
  if (!format && options.format.empty())
    throw Error({file.string()}, text("has no known extension; name its format: ", kChoices));
  if (!format) throw Error(text('"', options.format, "\" is not ", kChoices));
  if (options.values_per_word < 1 || options.values_per_word > MemoryFormat::kMaxPerWord)
    throw Error(text("a word has from 1 to ", MemoryFormat::kMaxPerWord, " values"));
  return {{*format, {}, format == FileFormat::kNpy ? 1 : options.values_per_word},
          MemoryLayout::for_tensors(options.layout)};
}

SetWriter::SetWriter(const QuantizedModel& model, LayerRunner& runner, const fs::path& folder,
                     const GoldenOptions& options)
    : model_(model),
      graph_(model.network.graph),
      runner_(runner),
      options_(options),
      last_(last_of(graph_, options.layers)),
      tensors_(encoding_of(options.memory, {})),
      weights_(weight_encoding(options)),
      draft_(folder, options.keep),
      top_{graph_.scheme()} {}

fs::path SetWriter::add(const std::string& name, LayerTensors supplied) {
  if (!options_.subfolders && !written_.empty())
    throw Error("a golden set without subfolders has only one case");
  const std::string subfolder = options_.subfolders ? name_subfolder(name) : "";
  std::set<int> given;
  for (const auto& each : supplied) given.insert(each.first);

  Manifest manifest{graph_.scheme(), name};
  const auto record = [&](int tensor, const LayerValues& values, std::optional<Array> sums) {
    const NumberType type = number_type(graph_.format_of(tensor));
    const ArrayShape shape = extents_of(values.shape);
    GoldenEntry entry = write(subfolder, tensor_stem(tensor),
                              type.is_float() ? Array::of(type, shape, values.floats)
                                              : Array::of(type, shape, values.integers),
                              tensors_);
    if (tensor < options_.layers.first) {
      manifest.inputs.emplace(tensor, std::move(entry));
      return;
    }
    const Layer& layer = graph_.layers[tensor];
    manifest.layers.push_back(
        {tensor, layer.type, layer.inputs, std::move(entry), given.count(tensor) != 0});
    if (sums) {
      manifest.layers.back().accumulators =
          write(subfolder, tensor_stem(tensor) + "_accumulators", std::move(*sums), tensors_);
    }
  };
  runner_.run(std::move(supplied), options_.layers, options_.accumulators, record);
  const std::vector<std::string> own_files = manifest.files();

  if (written_.empty()) write_shared();
  const std::string up = options_.subfolders ? "../" : "";
  if (has_constants() && !options_.subfolders) manifest.shared = {kConstantsName};
  if (model_file_) manifest.model = {up + model_file_->name, model_file_->crc32};
  for (GoldenLayer& layer : manifest.layers) {
    const auto found = parameters_.find(layer.index);
    if (found == parameters_.end()) continue;
    layer.weights.emplace(found->second.weights).file.name.insert(0, up);
    layer.biases.emplace(found->second.biases).file.name.insert(0, up);
  }
  for (const std::string& file : own_files) written_.push_back(fs::path(subfolder) / file);
  write_manifest(subfolder, manifest);
  if (!options_.subfolders) return draft_.folder();
  top_.cases.push_back(subfolder);
  return draft_.folder() / subfolder;
}

void SetWriter::finish() {
  if (written_.empty()) throw Error("a golden set needs at least one case");
  if (options_.subfolders) write_manifest({}, top_);
  draft_.commit(written_);
}

GoldenEntry SetWriter::write(const fs::path& subfolder, const std::string& stem, Array array,
                             Encoding encoding) const {
  return write_entry(draft_, subfolder, stem, std::move(array), encoding, options_.c_prefix);
}

void SetWriter::write_shared() {
  std::vector<int> layers;
  for (int layer = options_.layers.first; layer <= last_; ++layer) {
    if (graph_.weight_count(layer) == 0) continue;
    layers.push_back(layer);
    parameters_[layer] = {};
  }
  // The longest tasks go first, and the model is one of them.
  std::stable_sort(layers.begin(), layers.end(),
                   [&](int a, int b) { return graph_.weight_count(a) > graph_.weight_count(b); });
  runner_.pool().run(static_cast<int>(layers.size()) + 1, [&](int task, int /*thread*/) {
    if (task > 0) return write_parameters(layers[task - 1], parameters_.at(layers[task - 1]));
    if (!graph_.integers) return;
    model_file_ = {kModelName, draft_.write(kModelName, [&](const Draft::Sink& sink) {
                     sink(to_bytes(model_));
                   })};
  });

  if (has_constants()) {
    draft_.write(kConstantsName, [&](const Draft::Sink& sink) { write_constants(sink); });
    top_.shared.emplace_back(kConstantsName);
  }
  if (model_file_) top_.shared.push_back(model_file_->name);
  for (const auto& [layer, files] : parameters_)
    top_.shared.insert(top_.shared.end(), {files.weights.file.name, files.biases.file.name});
  written_.assign(top_.shared.begin(), top_.shared.end());
}

bool SetWriter::has_constants() const {
  return graph_.integers && tensors_.memory.format == FileFormat::kHeader;
}

// What the manifest says of the arithmetic, for a program that reads no JSON.
void SetWriter::write_constants(const Draft::Sink& sink) const {
  for (int tensor = kNetworkInput; tensor <= last_; ++tensor) {
    const auto write_array = [&](const char* name, NumberType type, const auto& values) {
      if (values.empty()) return;
      write_memory(Array::of(type, {values.size()}, values), FileFormat::kHeader, 1,
                   text(options_.c_prefix, tensor_stem(tensor), '_', name), sink);
    };
    const NumberType word = NumberType::integer(32);
    write_array("scale", NumberType::float32(), graph_.format_of(tensor).scales);
    write_array("zero", word, graph_.format_of(tensor).zeros);
    if (tensor < options_.layers.first) continue;
    const IntegerLayer& numbers = graph_.integers->layers[tensor];
    if (graph_.weight_count(tensor) == 0)
      write_array("factors", NumberType::integer(16), numbers.weights);
    if (const auto& rescale = numbers.rescale) {
      write_array("multiplier", word, rescale->multipliers);
      write_array("negative_multiplier", word, rescale->negative_multipliers);
      write_array("shift", word, std::vector{rescale->shift});
    }
    if (const auto& table = numbers.table) {
      write_array("table", NumberType::integer(16), table->entries);
      write_array("table_multiplier", word, table->multipliers);
      write_array("table_shift", word, std::vector{table->shift});
    }
    write_array("slope_multiplier", word, numbers.slopes);
    write_array("ceiling", word, numbers.ceilings);
  }
}

void SetWriter::write_parameters(int layer, Parameters& parameters) const {
  const Convolution& conv = *graph_.layers[layer].as<Convolution>();
  const std::size_t filters = conv.filters;
  const std::size_t height = conv.window.y.size;
  const std::size_t width = conv.window.x.size;
  const ArrayShape shape = {filters, graph_.weight_count(layer) / (filters * height * width),
                            height, width};
  const auto write_both = [&](NumberType weight_type, const auto& weights, NumberType bias_type,
                              const auto& biases) {
    parameters = {write({}, tensor_stem(layer) + "_weights", Array::of(weight_type, shape, weights),
                        weights_),
                  write({}, tensor_stem(layer) + "_biases", Array::of(bias_type, {filters}, biases),
                        {tensors_.memory})};
  };
  const IntegerLayer* numbers = graph_.integers_of(layer);
  if (numbers == nullptr)
    return write_both(NumberType::float32(), conv.weights, NumberType::float32(), conv.bias);
  const Datapath* path = graph_.datapath_of(layer);
  write_both(NumberType::integer(path != nullptr ? path->weights.bits : numbers->format.bits),
             numbers->weights, NumberType::integer(path != nullptr ? path->bias.bits : 32),
             numbers->bias);
}

void SetWriter::write_manifest(const fs::path& subfolder, const Manifest& manifest) {
  draft_.write(subfolder / kManifestName,
               [&](const Draft::Sink& sink) { sink(manifest_text(manifest, &graph_)); });
  written_.push_back(subfolder / kManifestName);
}

// Without dots, it cannot be the name of one of the set's files.
std::string SetWriter::name_subfolder(const std::string& name) {
  std::string stem = valid_utf8(fs::path(name).replace_extension().string());
  for (char& letter : stem) {
    if (std::string_view("./\\:*?\"<>|").find(letter) != std::string_view::npos) letter = '_';
  }
  if (stem.empty()) stem = "case";
  std::string unique = stem;
  for (int& uses = uses_[lowercase(stem)]; uses++ > 0;) {
    unique = text(stem, '-', uses);
    if (uses_.emplace(lowercase(unique), 1).second) break;
  }
  return unique;
}

}  // namespace yolo
