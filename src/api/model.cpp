#include <utility>

#include "api/model_files.hpp"
#include "api/model_state.hpp"
#include "runtime/isa.hpp"

namespace yolo {

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  for (const Isa& isa : usable_isas()) names.push_back(isa.name);
  return names;
}

std::shared_ptr<const Model::State> Model::State::make(std::string file, ModelFiles files,
                                                       const ModelOptions& options) {
  const Isa isa = find_isa(options.isa);
  ThreadPool pool(thread_count(options.threads));
  const PlanOptions planning = plan_options(files.network.graph, options);
  auto plan = std::make_unique<Plan>(std::move(files.network.graph), planning);
  plan->pack(pool);
  return std::make_shared<State>(State{std::move(file), isa.name, std::move(files.labels),
                                       std::move(files.warnings), planning.outputs,
                                       std::move(plan)});
}

Model Model::load(const std::filesystem::path& path, const ModelOptions& options) {
  return Model(
      State::make(path.string(), read_model(path, options, Weights::kForPlanning), options));
}

Model Model::from_darknet(std::string_view cfg, std::string_view weights, std::string_view names,
                          const ModelOptions& options) {
  return Model(State::make("the model", darknet_model(cfg, weights, names, options), options));
}

Model Model::from_quantized(std::string_view safetensors, const ModelOptions& options) {
  const std::string name = "the model";
  return Model(State::make(name, quantized_model(safetensors, name, options, Weights::kForPlanning),
                           options));
}

Model::Model(std::shared_ptr<const State> state) : state_(std::move(state)) {}

Shape Model::input_shape() const { return state_->plan->graph().input; }
int Model::layer_count() const { return state_->plan->graph().size(); }
bool Model::is_detector() const { return !state_->plan->graph().heads().empty(); }
std::string Model::scheme() const { return state_->plan->graph().scheme(); }
const std::string& Model::isa() const { return state_->isa; }
bool Model::low_memory() const { return state_->plan->low_memory(); }
const std::vector<std::string>& Model::labels() const { return state_->labels; }
const std::vector<std::string>& Model::warnings() const { return state_->warnings; }

}  // namespace yolo
