// The float kernels and the planner, against the plain reference.
#include <numeric>

#include "formats/darknet.hpp"
#include "reference/reference.hpp"
#include "support/graphs.hpp"
#include "support/support.hpp"

namespace yolo::test {
namespace {

constexpr float kTolerance = 1e-4F;

void check_against_reference(const Graph& graph, Random& random, PlanOptions options = {}) {
  const Tensor input = random.tensor(graph.input);
  const std::vector<Tensor> expected = reference::run(graph, input);
  if (options.outputs.empty()) options.outputs = graph.outputs();
  for (const Isa& isa : tuned_isas()) {
    CAPTURE(isa.name);
    options.kernels = isa.kernels;
    const std::vector<Tensor> alone = execute(graph, options, 1, input);
    const std::vector<Tensor> shared = execute(graph, options, random.between(2, 5), input);
    for (std::size_t index = 0; index < alone.size(); ++index) {
      CAPTURE(options.outputs[index]);
      REQUIRE(relative_error(alone[index], expected[options.outputs[index]]) < kTolerance);
      REQUIRE(relative_error(shared[index], alone[index]) == 0);
    }
  }
}

TEST_CASE("each float convolution matches the reference around its tile edges") {
  for (const Algorithm algorithm : kAlgorithms) {
    for (unsigned seed = 0; seed < trials(150); ++seed) {
      CAPTURE(algorithm);
      CAPTURE(seed);
      Random random(seed);
      const Graph graph = random_convolution(random, algorithm);
      check_against_reference(graph, random, {nullptr, {}, algorithm});
      if (algorithm == Algorithm::kWinograd)
        check_against_reference(graph, random, {nullptr, {}, algorithm, true, true});
    }
  }
}

TEST_CASE("float layers too large for one block or one pass match the reference") {
  Random random(1);
  for (const Algorithm algorithm : {Algorithm::kDirect, Algorithm::kWinograd}) {
    for (const Shape& shape : {Shape{1100, 5, 6}, Shape{20, 70, 90}, Shape{3, 9, 3000}}) {
      Graph graph{shape};
      append(graph, Convolution{same_window(3), 70}, Activation::kLeaky);
      randomize_weights(graph, 1);
      check_against_reference(graph, random, {nullptr, {}, algorithm});
    }
  }
}

TEST_CASE("a plan that would not fit keeps its weights untransformed") {
  Graph graph{{64, 26, 26}};
  append(graph, Convolution{same_window(3), 128}, Activation::kLeaky);
  randomize_weights(graph, 1);
  for (const Isa& isa : tuned_isas()) {
    PlanOptions options{isa.kernels, {}, Algorithm::kWinograd};
    const Plan usual(graph, options);
    options.available_bytes = usual.weight_bytes() + usual.arena_bytes() + usual.scratch_bytes();
    CHECK_FALSE(Plan(graph, options).low_memory());
    options.sessions = 2;
    const Plan low(graph, options);
    CHECK(low.low_memory());
    CHECK(low.weight_bytes() < usual.weight_bytes() / 3);
  }
}

TEST_CASE("random float networks match the reference, fused and layer by layer") {
  for (unsigned seed = 0; seed < trials(120); ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Graph graph = random_network(random);
    check_against_reference(graph, random);
    check_against_reference(graph, random, streaming());
    std::vector<int> layers(graph.size());
    std::iota(layers.begin(), layers.end(), 0);
    check_against_reference(graph, random, {nullptr, layers});
  }
}

TEST_CASE("a chain of light layers keeps a few rows of each, and gives the same bits") {
  Graph graph{{3, 181, 150}};
  append(graph, Convolution{same_window(3, 2), 12}, Activation::kLeaky);
  for (const int size : {3, 5, 3}) {
    const int start = graph.size() - 1;
    append(graph, Convolution{same_window(1), 40}, Activation::kRelu6);
    append(graph, Convolution{same_window(size, size / 2), 40, 40}, Activation::kSwish);
    append(graph, Convolution{same_window(1), 12});
    if (size == 3 && start > 0) append(graph, Shortcut{}, Activation::kLinear, {start});
  }
  randomize_weights(graph, 1);
  const Tensor input = Random(1).tensor(graph.input);
  for (const Isa& isa : tuned_isas()) {
    PlanOptions streamed = streaming();
    PlanOptions whole;
    whole.stream_bytes = SIZE_MAX;
    streamed.kernels = whole.kernels = isa.kernels;
    CHECK(Plan(graph, streamed).arena_bytes() < Plan(graph, whole).arena_bytes() / 3);
    CHECK(relative_error(execute(graph, streamed, 3, input).front(),
                         execute(graph, whole, 1, input).front()) == 0);
  }
}

TEST_CASE("vector activations are accurate from the smallest inputs to the largest") {
  Tensor input{{1, 1, 0}, {}};
  for (int step = -400; step <= 400; ++step) {
    const auto x = static_cast<float>(step) / 16;
    input.values.insert(input.values.end(), {x, x * 1e-6F, x * 1e6F});
  }
  input.shape.width = static_cast<int>(input.values.size());
  for (const Activation kind : {Activation::kLogistic, Activation::kSwish, Activation::kMish}) {
    Graph graph{input.shape};
    append(graph, Convolution{same_window(1), 1, 1, {1}, {0}}, kind);
    for (const Isa& isa : tuned_isas()) {
      const Tensor output = execute(graph, {isa.kernels}, 1, input).front();
      for (std::size_t index = 0; index < input.values.size(); ++index) {
        const float expected = reference::activate(kind, input.values[index]);
        REQUIRE(output.values[index] == doctest::Approx(expected).epsilon(1e-6).scale(1e-3));
      }
    }
  }
}

}  // namespace
}  // namespace yolo::test
