#include "detect/face_nets.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "reference/reference.hpp"

namespace yolo {
namespace {

constexpr std::size_t kMostKeptPlans = 128;

// The tensors of a verdict. The softmax is left out, since few scores are needed.
std::vector<int> verdict_tensors(const Graph& graph, bool has_landmarks) {
  std::vector<Shape> wanted = {{2, 1, 1}, {4, 1, 1}};
  if (has_landmarks) wanted.push_back({10, 1, 1});
  std::vector<int> tensors = graph.outputs();
  const Layer& scores = graph.layers[tensors.front()];
  const auto* softmax = scores.as<Softmax>();
  tensors.front() = scores.inputs.front();
  if (graph.input.channels != 3 || softmax == nullptr || softmax->groups != 1 ||
      softmax->temperature != 1 ||
      !std::equal(
          tensors.begin(), tensors.end(), wanted.begin(), wanted.end(),
          [&](int tensor, const Shape& shape) { return graph.shape_of(tensor) == shape; })) {
    throw Error(std::string("must take colour, and have as output_layers a softmax of 2 values, ") +
                (has_landmarks ? "4 for the box and 10 for landmarks" : "and 4 for the box"));
  }
  return tensors;
}

std::unique_ptr<Plan> packed_plan(Graph graph, const PlanOptions& options) {
  auto plan = std::make_unique<Plan>(std::move(graph), options);
  ThreadPool alone(1);
  plan->pack(alone);
  return plan;
}

// The layers after `seam`, for a column of crops: the first steps from one crop to the next.
Graph back_of(const Graph& graph, int seam, int crops) {
  Shape input = graph.shape_of(seam);
  Graph back{input, false, {graph.layers.begin() + seam + 1, graph.layers.end()}};
  for (Layer& layer : back.layers) {
    for (int& source : layer.inputs) source -= seam + 1;
  }
  if (const auto& integers = graph.integers) {
    back.integers = {integers->scheme,
                     graph.format_of(seam),
                     {integers->layers.begin() + seam + 1, integers->layers.end()},
                     integers->fixed_point};
  }
  std::get<Convolution>(back.layers.front().operation).window.y.stride = input.height;
  input.height *= crops;
  back.resize(input);
  return back;
}

int seam_of(const Graph& graph) {
  const auto first = std::find_if(graph.layers.begin(), graph.layers.end(),
                                  [](const Layer& layer) { return layer.type == "connected"; });
  const int index = static_cast<int>(first - graph.layers.begin());
  const auto keeps_crops_apart = [&](const Layer& layer) {
    return (layer.type == "connected" || layer.as<Route>() != nullptr ||
            layer.as<Softmax>() != nullptr || layer.as<Identity>() != nullptr) &&
           *std::min_element(layer.inputs.begin(), layer.inputs.end()) >= index &&
           (layer.type != "connected" || graph.layers[layer.inputs[0]].as<Softmax>() == nullptr);
  };
  if (index == 0 || index == graph.size() ||
      !std::all_of(first + 1, graph.layers.end(), keeps_crops_apart))
    throw Error("must have convolutions, and then only connected layers, routes and a softmax");
  return index - 1;
}

}  // namespace

float Verdict::score() const {
  std::array<float, 2> chances{};
  reference::softmax(logits, chances.data(), 2, 1, 1);
  return chances[1];
}

Verdicts::Verdicts(const Executor& executor, bool has_landmarks)
    : logits_(executor.output(0)),
      shifts_(executor.output(1)),
      landmarks_(has_landmarks ? executor.output(2) : View{}) {}

ProposalNet::ProposalNet(Graph graph, PlanOptions options)
    : side_(graph.input.width), graph_(std::move(graph)), options_(std::move(options)) {
  options_.outputs = verdict_tensors(graph_, false);
  const bool connected = std::any_of(graph_.layers.begin(), graph_.layers.end(),
                                     [](const Layer& layer) { return layer.type == "connected"; });
  // One short of a whole tile each way, where only pools in ceil mode fill it.
  graph_.resize({3, pixels_under(kTile.height) - 1, pixels_under(kTile.width) - 1});
  for (const int tensor : options_.outputs) {
    const Shape& shape = graph_.shape_of(tensor);
    if (connected || shape.height != kTile.height || shape.width != kTile.width)
      throw Error(
          "must be convolutional, with a square input and one pool of stride 2 in ceil mode");
  }
  graph_.resize({3, pixels_under(kTile.height), pixels_under(kTile.width)});
  plan_ = packed_plan(graph_, options_);
  options_.sibling = plan_.get();
}

float* ProposalNet::Runner::input(Size size) {
  const std::pair key(size.width, size.height);
  if (plans_.count(key) == 0) {
    executor_.bind(*net_.plan_);
    if (plans_.size() == kMostKeptPlans) plans_.clear();
    Graph graph = net_.graph_;
    graph.resize({3, size.height, size.width});
    plans_.emplace(key, packed_plan(std::move(graph), net_.options_));
  }
  executor_.bind(*plans_.at(key));
  return reinterpret_cast<float*>(executor_.input().data);
}

Verdicts ProposalNet::Runner::run() {
  executor_.run();
  return Verdicts(executor_);
}

CropNet::CropNet(const Graph& graph, PlanOptions options, bool has_landmarks)
    : size_{graph.input.width, graph.input.height},
      has_landmarks_(has_landmarks),
      seam_(seam_of(graph)) {
  std::vector<int> outputs = verdict_tensors(graph, has_landmarks);
  for (int& tensor : outputs) {
    if (tensor <= seam_) throw Error("must have its outputs after its first connected layer");
    tensor -= seam_ + 1;
  }
  Graph front = graph;
  front.layers.resize(seam_ + 1);
  options.outputs = {seam_};
  front_ = packed_plan(std::move(front), options);

  options.outputs = outputs;
  for (int crops = kBatch; crops > 0; crops /= 2) {
    backs_[crops] = packed_plan(back_of(graph, seam_, crops), options);
    options.sibling = backs_[kBatch].get();
  }
}

Verdicts CropNet::Runner::run(int count, const std::function<void(int, float*)>& fill) {
  const Plan& back = *net_.backs_.lower_bound(count)->second;
  back_.bind(back);
  // Integers cross the seam as they are, without the steps to floats and back.
  const std::size_t conversions = back.graph().integers ? 1 : 0;
  const View from = front_.view(net_.seam_);
  const View to = back_.view(kNetworkInput);
  std::byte* next = to.data;
  for (int index = 0; index < count; ++index) {
    fill(index, reinterpret_cast<float*>(front_.input().data));
    for (std::size_t step = 0; step + conversions < net_.front_->steps().size(); ++step)
      front_.run_step(step);
    for (int pixel = 0; pixel < from.height * from.width; ++pixel, next += to.pitch)
      std::memcpy(next, pixel_at(from, pixel), to.pitch);
  }
  std::fill(next, pixel_at(to, std::ptrdiff_t{to.height} * to.width), std::byte{});
  for (std::size_t step = conversions; step < back.steps().size(); ++step) back_.run_step(step);
  return Verdicts(back_, net_.has_landmarks_);
}

}  // namespace yolo
