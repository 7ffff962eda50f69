#include "yolo/faces.hpp"

#include <utility>

#include "api/model_files.hpp"
#include "base/text.hpp"
#include "detect/cascade.hpp"
#include "runtime/isa.hpp"

namespace yolo {
namespace {

// Opens the stages in turn.
struct StageLoader {
  const std::filesystem::path& folder;
  const ModelOptions& options;
  std::string scheme = {};
  std::vector<std::string> warnings = {};

  template <class Net, class... More>
  Net load(int stage, More... more) {
    const std::filesystem::path path = FaceModel::stage_file(folder, stage);
    ModelFiles files = read_model(path, options, Weights::kNeeded);
    warnings.insert(warnings.end(), files.warnings.begin(), files.warnings.end());
    const Graph& graph = files.network.graph;
    scheme = stage == 0 || scheme == graph.scheme() ? graph.scheme() : "mixed";
    try {
      return Net(graph, plan_options(graph, options), more...);
    } catch (const Error& error) {
      throw Error({path.string()}, text("is no stage of a face cascade: it ", error.cause()));
    }
  }
};

}  // namespace

struct FaceModel::State {
  FaceNets nets;
  std::string isa;
  std::string scheme;
  std::vector<std::string> warnings;
};

std::filesystem::path FaceModel::stage_file(const std::filesystem::path& folder, int stage) {
  if (stage < 0 || stage >= kFaceStages) throw Error(text("a cascade has no stage ", stage));
  const std::string stem = kFaceStageNames[stage];
  std::error_code ignored;
  for (const char* extension : {".cfg", ".safetensors"}) {
    if (std::filesystem::exists(folder / (stem + extension), ignored))
      return folder / (stem + extension);
  }
  throw Error({folder.string()},
              text(std::filesystem::is_directory(folder, ignored)
                       ? text("has no ", stem, ".cfg or ", stem, ".safetensors")
                       : "is not a folder",
                   "; tools/get-model mtcnn makes the folder of a face cascade"));
}

FaceModel FaceModel::load(const std::filesystem::path& folder, const ModelOptions& options) {
  if (!options.weights.empty() || !options.names.empty() || options.size || !options.keep.empty())
    throw Error({folder.string()},
                "is a face cascade, which takes no weights, names, size or layers to keep");
  StageLoader loader{folder, options};
  return FaceModel(std::make_shared<State>(
      State{{loader.load<ProposalNet>(0),
             {loader.load<CropNet>(1, false), loader.load<CropNet>(2, true)}},
            find_isa(options.isa).name,
            loader.scheme,
            loader.warnings}));
}

FaceModel::FaceModel(std::shared_ptr<const State> state) : state_(std::move(state)) {}

const std::string& FaceModel::scheme() const { return state_->scheme; }
const std::string& FaceModel::isa() const { return state_->isa; }
const std::vector<std::string>& FaceModel::warnings() const { return state_->warnings; }

struct FaceSession::State {
  std::shared_ptr<const FaceModel::State> model;
  Cascade cascade;

  State(std::shared_ptr<const FaceModel::State> shared, int threads)
      : model(std::move(shared)), cascade(model->nets, thread_count(threads)) {}
};

FaceSession::FaceSession(FaceModel model, int threads)
    : state_(std::make_unique<State>(std::move(model.state_), threads)) {}
FaceSession::FaceSession(FaceSession&& other) noexcept = default;
FaceSession& FaceSession::operator=(FaceSession&& other) noexcept = default;
FaceSession::~FaceSession() = default;

const std::vector<Face>& FaceSession::detect(const ImageView& image, const FaceOptions& options) {
  return state_->cascade.detect(image, options);
}

const FaceWork& FaceSession::work() const { return state_->cascade.work(); }

std::array<std::vector<Tensor>, kFaceStages> FaceSession::stage_inputs(const ImageView& image,
                                                                       std::size_t most,
                                                                       const FaceOptions& options) {
  detect(image, options);
  Cascade& cascade = state_->cascade;
  return {cascade.inputs(0, most), cascade.inputs(1, most), cascade.inputs(2, most)};
}

}  // namespace yolo
