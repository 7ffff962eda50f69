#pragma once

#include <memory>
#include <string>
#include <vector>

#include "api/model_files.hpp"
#include "runtime/plan.hpp"
#include "yolo/model.hpp"

namespace yolo {

struct Model::State {
  /// Plans the graph, and packs its weights.
  [[gnu::visibility("hidden")]] static std::shared_ptr<const State> make(
      std::string file, ModelFiles files, const ModelOptions& options);

  std::string file;
  std::string isa;
  std::vector<std::string> labels;
  std::vector<std::string> warnings;
  std::vector<int> kept;  ///< The tensors that outlast a run.
  std::unique_ptr<Plan> plan;
};

}  // namespace yolo
