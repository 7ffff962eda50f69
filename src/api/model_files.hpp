// Finding and reading the files of a model, of either kind.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "formats/quantized.hpp"
#include "runtime/plan.hpp"
#include "yolo/model.hpp"

namespace yolo {

struct ModelFiles {
  std::vector<std::string> cfg;  ///< Its lines.
  DarknetNetwork network;
  std::vector<std::string> labels = {};
  std::vector<std::string> warnings = {};
};

/// Whether to read the weights and names that lie beside a cfg. Imported weights need the names.
/// A graph that will only be planned keeps a quantised file's bytes as bytes.
enum class Weights { kNeeded, kNotNeeded, kImported, kForPlanning };

ModelFiles read_model(const std::filesystem::path& path, const ModelOptions& options,
                      Weights weights);

/// The same from the files' contents. `file` is for messages.
ModelFiles darknet_model(std::string_view cfg, std::string_view weights, std::string_view names,
                         const ModelOptions& options);
ModelFiles quantized_model(std::string_view bytes, const std::string& file,
                           const ModelOptions& options, Weights weights);

/// Each thread may have a session of its own.
PlanOptions plan_options(const Graph& graph, const ModelOptions& options);

/// Resolves 0 to the cores available.
int thread_count(int requested);

}  // namespace yolo
