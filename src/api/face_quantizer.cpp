#include <utility>

#include "api/model_files.hpp"
#include "base/folders.hpp"
#include "base/text.hpp"
#include "runtime/isa.hpp"
#include "yolo/faces.hpp"

namespace yolo {
namespace {

// For each stage, so that a crowd does not outweigh every other picture.
constexpr std::size_t kInputsPerImage = 256;

// As the quantiser does, so that the crops too are the same on nearly every desktop.
ModelOptions for_calibration(ModelOptions options) {
  options.isa = calibration_isa(options.isa).name;
  return options;
}

void measure_memory(const std::filesystem::path& file, StageQuality& quality) {
  const Graph graph = read_model(file, {}, Weights::kNeeded).network.graph;
  quality.file_bytes = std::filesystem::file_size(file);
  for (const IntegerLayer& layer : graph.integers->layers)
    quality.parameter_bytes +=
        layer.weights.size() * layer.format.bytes() + layer.bias.size() * sizeof(std::int32_t);
  quality.activation_bytes = Plan(graph, {}).arena_bytes();
}

}  // namespace

struct FaceQuantizer::State {
  FaceSession session;
  std::vector<Quantizer> stages = {};
  std::array<std::size_t, kFaceStages> inputs = {};
  std::vector<std::string> warnings = {};
};

FaceQuantizer::FaceQuantizer(const std::filesystem::path& folder, const QuantizeOptions& options,
                             const ModelOptions& model)
    : state_(std::make_unique<State>(
          State{FaceSession(FaceModel::load(folder, for_calibration(model)), model.threads)})) {
  if (!options.import_map.empty())
    throw Error({folder.string()}, "is a face cascade; import into one stage's .cfg at a time");
  QuantizeOptions careful = options;
  careful.even_pairs = false;  // A cascade magnifies each error, and these layers are small.
  for (int stage = 0; stage < kFaceStages; ++stage) {
    const Quantizer& quantizer =
        state_->stages.emplace_back(FaceModel::stage_file(folder, stage), careful, model);
    state_->warnings.insert(state_->warnings.end(), quantizer.warnings().begin(),
                            quantizer.warnings().end());
  }
}
FaceQuantizer::FaceQuantizer(FaceQuantizer&& other) noexcept = default;
FaceQuantizer& FaceQuantizer::operator=(FaceQuantizer&& other) noexcept = default;
FaceQuantizer::~FaceQuantizer() = default;

const std::vector<std::string>& FaceQuantizer::warnings() const { return state_->warnings; }

void FaceQuantizer::add(const ImageView& image, const FaceOptions& options) {
  const auto inputs = state_->session.stage_inputs(image, kInputsPerImage, options);
  for (int stage = 0; stage < kFaceStages; ++stage) {
    for (const Tensor& input : inputs[stage]) state_->stages[stage].add(input);
    state_->inputs[stage] += inputs[stage].size();
  }
}

std::array<StageQuality, kFaceStages> FaceQuantizer::save(const std::filesystem::path& folder) {
  for (int stage = 0; stage < kFaceStages; ++stage) {
    const std::string name = kFaceStageNames[stage];
    std::error_code ignored;
    if (std::filesystem::exists(folder / (name + ".cfg"), ignored))
      throw Error({folder.string()},
                  "holds a float cascade; give the quantised one its own folder");
    if (state_->inputs[stage] == 0 && state_->stages[stage].needs_images())
      throw Error(text("no candidate reached ", name, "; calibrate on pictures that show faces"));
  }
  make_folder(folder);
  std::array<StageQuality, kFaceStages> qualities;
  for (int stage = 0; stage < kFaceStages; ++stage) {
    const std::filesystem::path file = folder / text(kFaceStageNames[stage], ".safetensors");
    qualities[stage] = {state_->inputs[stage], state_->stages[stage].save(file)};
    measure_memory(file, qualities[stage]);
  }
  return qualities;
}

}  // namespace yolo
