#include "yolo/session.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "api/model_files.hpp"
#include "api/model_state.hpp"
#include "detect/detector.hpp"
#include "detect/tile.hpp"
#include "image/resize.hpp"
#include "runtime/executor.hpp"

namespace yolo {

namespace {

const Softmax* final_softmax(const Graph& graph) {
  const int last = origin_of(graph, graph.outputs().front());
  return last == kNetworkInput ? nullptr : graph.layers[last].as<Softmax>();
}

}  // namespace

struct Session::State {
  std::shared_ptr<const Model::State> model;
  const Graph& graph = model->plan->graph();
  Executor executor;
  Resizer resizer;
  Detector detector{graph, model->labels};
  Tiler tiler;
  std::vector<View> raw_heads;
  const Softmax* softmax = final_softmax(graph);
  std::vector<Classification> classes;

  State(std::shared_ptr<const Model::State> shared, int threads)
      : model(std::move(shared)), executor(*model->plan, thread_count(threads)) {
    for (std::size_t index = 0; index < graph.heads().size(); ++index)
      raw_heads.push_back(executor.output(index));
  }

  void run(const ImageView& image, Fit fit, Resize method) {
    resizer.resize(image, fit, method, graph.input,
                   reinterpret_cast<float*>(executor.input().data));
    executor.run();
  }

  const std::vector<Detection>& detect(const ImageView& image, const DetectOptions& options) {
    run(image, detector.fit(options), options.resize);
    return detector.detect(raw_heads, {image.width, image.height}, options);
  }

  const std::vector<Detection>& detect_in_tiles(const ImageView& image,
                                                const DetectOptions& options) {
    DetectOptions unclipped = options;
    unclipped.clip = false;
    const Size network{graph.input.width, graph.input.height};
    for (const Tile& tile : tiler.plan({image.width, image.height}, network, options))
      tiler.add(tile, detect(view_of(image, tile), unclipped));
    return tiler.join(options);
  }

  void check_kept(int layer) const {
    if (std::count(model->kept.begin(), model->kept.end(), layer) == 0)
      throw Error({model->file, 0, layer}, "is not kept; name it in the option `keep` at load");
  }
};

Session::Session(Model model, int threads)
    : state_(std::make_unique<State>(std::move(model.state_), threads)) {}
Session::Session(Session&& other) noexcept = default;
Session& Session::operator=(Session&& other) noexcept = default;
Session::~Session() = default;

const std::vector<Detection>& Session::detect(const ImageView& image,
                                              const DetectOptions& options) {
  State& state = *state_;
  if (!state.detector.has_heads())
    throw Error({state.model->file}, "has no detection head; classify with it");
  return options.tile ? state.detect_in_tiles(image, options) : state.detect(image, options);
}

const std::vector<Classification>& Session::classify(const ImageView& image,
                                                     const ClassifyOptions& options) {
  State& state = *state_;
  const View scores = state.executor.output(0);
  if (state.detector.has_heads()) throw Error({state.model->file}, "is a detector; detect with it");
  if (scores.height * scores.width != 1)
    throw Error({state.model->file}, "does not end in one score for each class");
  if (options.top < 1) throw Error("top must be at least 1");
  state.run(image, Fit::kCrop, options.resize);

  const Softmax* softmax = state.softmax;
  auto& classes = state.classes;
  classes.clear();
  for (int id = 0; id < scores.channels; ++id) {
    const float score = reinterpret_cast<const float*>(scores.data)[id];
    if (!std::isfinite(score))
      throw Error({state.model->file}, "the network's output is not finite");
    // With a tree, the layer gives a class's chance among its siblings.
    const int parent = softmax == nullptr || softmax->tree.empty() ? -1 : softmax->tree[id];
    classes.push_back(
        {id, state.model->labels[id], parent < 0 ? score : score * classes[parent].score});
  }
  const auto last = classes.begin() + std::min(options.top, scores.channels);
  std::partial_sort(classes.begin(), last, classes.end(),
                    [](const Classification& a, const Classification& b) {
                      return a.score != b.score ? a.score > b.score : a.class_id < b.class_id;
                    });
  classes.erase(last, classes.end());
  return classes;
}

void Session::set_input(const Tensor& input) { state_->executor.set_input(input); }

void Session::forward() { state_->executor.run(); }

std::vector<Tensor> Session::outputs() const {
  std::vector<Tensor> tensors;
  for (const int tensor : state_->graph.outputs())
    tensors.push_back(state_->executor.floats(tensor));
  return tensors;
}

Tensor Session::tensor(int layer) const {
  state_->check_kept(layer);
  return state_->executor.floats(layer);
}

IntegerTensor Session::integers(int layer) const {
  state_->check_kept(layer);
  if (!state_->graph.format_of(layer).is_integer())
    throw Error({state_->model->file, 0, layer}, "holds floats, not integers");
  return state_->executor.integers(layer);
}

}  // namespace yolo
