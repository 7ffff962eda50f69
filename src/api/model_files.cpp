#include "api/model_files.hpp"

#include <algorithm>
#include <utility>

#include "base/files.hpp"
#include "base/memory_stream.hpp"
#include "base/system.hpp"
#include "base/text.hpp"
#include "formats/labels.hpp"
#include "runtime/isa.hpp"

namespace yolo {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxQuantizedBytes = std::size_t{2000} << 20;

std::size_t class_count(const Graph& graph) {
  int classes = 0;
  for (const int head : graph.heads())
    classes = std::max(classes, graph.layers[head].as<Head>()->classes);
  return classes > 0 ? classes : graph.shape_of(graph.outputs().front()).channels;
}

// `file` is where the names come from; if it is empty, there are none.
void set_labels(ModelFiles& files, std::vector<std::string> names, const std::string& file) {
  const Graph& graph = files.network.graph;
  const std::size_t classes = class_count(graph);
  names = class_names(std::move(names));
  if (!file.empty()) {
    const Error mismatch(
        {file}, text("has ", names.size(), " lines, but the model has ", classes, " classes"));
    // Darknet's ImageNet list goes on past the thousand that its classifiers know.
    if (names.size() > classes && graph.heads().empty()) {
      files.warnings.emplace_back(mismatch.what());
    } else if (names.size() != classes) {
      throw Error(mismatch);
    }
  }
  names.resize(classes);
  for (std::size_t id = 0; id < classes; ++id) {
    if (names[id].empty()) names[id] = std::to_string(id);
  }
  files.labels = std::move(names);
}

void read_labels(ModelFiles& files, const fs::path& path) {
  set_labels(files, path.empty() ? std::vector<std::string>() : read_lines(path), path.string());
}

// The file of the cfg's stem with this extension, in any letter case; or else the name it would
// have.
fs::path beside(const fs::path& cfg, const char* extension) {
  fs::path expected = fs::path(cfg).replace_extension(extension);
  std::error_code ignored;
  if (fs::exists(expected, ignored)) return expected;
  for (const auto& entry : fs::directory_iterator(fs::absolute(cfg).parent_path(), ignored)) {
    const fs::path& path = entry.path();
    if (path.stem() == cfg.stem() && lowercase(path.extension().string()) == extension) return path;
  }
  return expected;
}

ModelFiles from_cfg(std::vector<std::string> lines, const std::string& file,
                    const ModelOptions& options) {
  const Cfg cfg = parse_cfg(lines, file);
  ModelFiles files{std::move(lines), build_network(cfg, options.size), {}, cfg.warnings};
  const std::vector<std::string>& more = files.network.warnings;
  files.warnings.insert(files.warnings.end(), more.begin(), more.end());
  return files;
}

}  // namespace

ModelFiles quantized_model(std::string_view bytes, const std::string& file,
                           const ModelOptions& options, Weights weights) {
  if (!options.weights.empty() || options.random_weights)
    throw Error({file}, "is a quantised model, and holds its own weights");
  refuse_failed_download(bytes, file);
  auto [cfg, network, labels] =
      parse_quantized(bytes, file, options.size, weights == Weights::kForPlanning);
  ModelFiles files{std::move(cfg), std::move(network), std::move(labels)};
  if (!options.names.empty()) read_labels(files, options.names);
  if (files.labels.size() != class_count(files.network.graph))
    throw Error({file}, "is damaged: its names do not match its classes");
  return files;
}

ModelFiles darknet_model(std::string_view cfg, std::string_view weights, std::string_view names,
                         const ModelOptions& options) {
  if (!options.weights.empty() || !options.names.empty())
    throw Error("a model from memory takes its weights and names from memory too");
  ModelFiles files = from_cfg(split_lines(cfg), "the cfg", options);
  set_labels(files, split_lines(names), names.empty() ? "" : "the names");
  if (options.random_weights) {
    randomize_weights(files.network.graph, 0);
  } else {
    refuse_failed_download(weights, "the weights");
    MemoryStream stream(weights);
    read_weights(files.network, stream, "the weights");
  }
  return files;
}

ModelFiles read_model(const fs::path& path, const ModelOptions& options, Weights weights) {
  const std::string extension = lowercase(path.extension().string());
  if (extension == ".safetensors")
    return quantized_model(read_file(path, kMaxQuantizedBytes), path.string(), options, weights);
  if (extension == ".weights")
    throw Error({path.string()}, "is the weights file; a model is opened by its .cfg");
  ModelFiles files = from_cfg(read_lines(path), path.string(), options);
  if (weights == Weights::kNotNeeded) return files;

  fs::path names = options.names.empty() ? beside(path, ".names") : options.names;
  std::error_code ignored;
  if (options.names.empty() && !fs::exists(names, ignored)) names.clear();
  read_labels(files, names);
  if (weights == Weights::kImported) return files;

  if (options.random_weights) {
    randomize_weights(files.network.graph, 0);
  } else {
    const fs::path source = options.weights.empty() ? beside(path, ".weights") : options.weights;
    refuse_failed_download(read_start(source, kStartBytes), source.string());
    std::ifstream stream = open_file(source);
    read_weights(files.network, stream, source.string());
  }
  return files;
}

PlanOptions plan_options(const Graph& graph, const ModelOptions& options) {
  PlanOptions plan{find_isa(options.isa).kernels, graph.outputs()};
  for (const int layer : options.keep) {
    if (layer < 0 || layer >= graph.size())
      throw Error(text("cannot keep layer ", layer, ": the layers are 0 to ", graph.size() - 1));
    if (std::count(plan.outputs.begin(), plan.outputs.end(), layer) == 0)
      plan.outputs.push_back(layer);
  }
  plan.low_memory = options.low_memory;
  plan.sessions = thread_count(options.threads);
  plan.available_bytes = available_memory() / 4 * 3;  // The rest is for pictures and stacks.
  return plan;
}

int thread_count(int requested) {
  if (requested < 0 || requested > kMaxThreads)
    throw Error(text("threads must be from 0 to ", kMaxThreads));
  return requested == 0 ? available_cores() : requested;
}

}  // namespace yolo
