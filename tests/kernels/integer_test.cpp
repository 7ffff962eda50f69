// The integer kernels and the planner, against the plain reference, to the bit.
#include <algorithm>

#include "formats/darknet.hpp"
#include "reference/integers.hpp"
#include "support/integers.hpp"
#include "support/support.hpp"

namespace yolo::test {
namespace {

Tensor filled(const Shape& shape, float value) {
  return {shape, std::vector<float>(shape.count(), value)};
}

// One filter of `weight`s whose sizes add up to `sizes`, and one of their opposites. The output
// shows each sum at `shift`.
Graph probe(int bits, const Shape& shape, int side, int weight, std::int64_t sizes, int shift) {
  Graph graph{shape};
  append(graph, Convolution{same_window(side), 2});
  const std::size_t length = graph.weight_count(0) / 2;
  IntegerLayer layer{{bits, {1, 1}, {0, 0}},
                     std::vector<std::int16_t>(2 * length),
                     {0, 0},
                     Rescale{{1, 1}, {1, 1}, shift}};
  for (std::size_t at = 0; at < length; ++at) {
    const auto size = static_cast<int>(std::min<std::int64_t>(weight, sizes));
    layer.weights[at] = static_cast<std::int16_t>(size);
    layer.weights[length + at] = static_cast<std::int16_t>(-size);
    sizes -= size;
  }
  REQUIRE(sizes == 0);
  const Format input{bits, std::vector<float>(shape.channels, 1),
                     std::vector<std::int32_t>(shape.channels)};
  graph.integers = {"test", input, {layer}};
  return graph;
}

void require_kernel(const Graph& graph, Algorithm algorithm, const std::string& name) {
  for (const float value : {-1e9F, 1e9F}) {
    for (const std::string& chosen :
         require_exact(graph, filled(graph.input, value), {nullptr, {}, algorithm})) {
      REQUIRE(chosen == name);
    }
  }
}

TEST_CASE("each integer convolution matches the reference around its tile edges") {
  for (const Algorithm algorithm : kAlgorithms) {
    for (unsigned seed = 0; seed < trials(120); ++seed) {
      CAPTURE(algorithm);
      CAPTURE(seed);
      Random random(seed);
      Graph graph = quantized(random_convolution(random, algorithm),
                              seed % 3 == 0 ? "int16" : "int8", random);
      require_exact(graph, random.tensor(graph.input), {nullptr, {}, algorithm});
      scramble(graph, random);
      const bool low_memory = seed % 2 == 0;
      require_exact(graph, harsh_input(random, graph.input),
                    {nullptr, {}, algorithm, true, low_memory});
    }
  }
}

TEST_CASE("random integer networks match the reference, fused and layer by layer") {
  for (unsigned seed = 0; seed < trials(120); ++seed) {
    CAPTURE(seed);
    Random random(seed);
    Graph graph = quantized(random_network(random), seed % 3 == 0 ? "int16" : "int8", random);
    require_exact(graph, random.tensor(graph.input));
    require_exact(graph, random.tensor(graph.input), streaming());
    require_exact(graph, random.tensor(graph.input), {nullptr, integer_layers(graph)});
    scramble(graph, random);
    require_exact(graph, harsh_input(random, graph.input), {nullptr, integer_layers(graph)});
  }
}

TEST_CASE("integer layers too large for one block or one pass match the reference") {
  Random random(1);
  for (const Shape& shape : {Shape{1100, 5, 6}, Shape{20, 50, 70}, Shape{3, 5, 3000}}) {
    Graph graph{shape};
    append(graph, Convolution{same_window(3), 70}, Activation::kLeaky);
    randomize_weights(graph, 1);
    require_exact(quantized(graph, "int16", random), random.tensor(shape));
    for (const Algorithm algorithm : {Algorithm::kDirect, Algorithm::kWinograd}) {
      require_exact(quantized(graph, "int8", random), random.tensor(shape),
                    {nullptr, {}, algorithm});
    }
  }
}

TEST_CASE("Winograd serves up to its bound, and a direct kernel past it") {
  const Shape shape{230, 6, 7};
  require_kernel(probe(8, shape, 3, 127, (1 << 18) - 1, 19), Algorithm::kWinograd, "winograd");
  require_kernel(probe(8, shape, 3, 127, 1 << 18, 19), Algorithm::kWinograd, "direct");
}

TEST_CASE("pairs of weights are exact on each side of where 16 bits would saturate") {
  // The last three have no factor, and must send their layer to the kernel that widens.
  const std::vector<std::vector<std::int16_t>> pairs = {
      {127, 1},     {-128, 0}, {-127, -1}, {127, -128}, {126, 126},
      {-128, -128}, {66, 64},  {127, 2},   {-128, -1},  {127, 127}};
  for (const std::vector<std::int16_t>& pair : pairs) {
    Graph graph = probe(8, {8, 3, 11}, 1, 1, 8, 0);
    std::vector<std::int16_t>& weights = graph.integers->layers[0].weights;
    for (std::size_t at = 0; at < weights.size(); ++at) weights[at] = pair[at % 2];
    // At the highest input, the bias cancels the sum, so that an error of one would show.
    const int sum = 127 * 4 * (pair[0] + pair[1]);
    graph.integers->layers[0].bias = {-sum, -sum};
    require_kernel(graph, Algorithm::kDirect, "direct");
    require_kernel(graph, Algorithm::kPointwise, "pointwise");
  }
}

TEST_CASE("the quantiser leaves each layer its fastest exact kernel") {
  Random random(1);
  for (const bool fast : {true, false}) {
    Graph graph{{64, 6, 6}};
    append(graph, Convolution{same_window(3, 2), 16});
    randomize_weights(graph, 1);
    const Graph integers = quantized(graph, "int8", random, fast);
    for (const Isa& isa : tuned_isas()) {
      const KernelSet& kernels = *isa.kernels->bytes;
      CHECK(ConvolutionSpec(integers, 0, false, kernels).has_factors ==
            (kernels.factored.direct.run != nullptr));
    }
  }
  Graph deep{{700, 4, 4}};
  append(deep, Convolution{same_window(3), 2});
  weights_of(deep, 0).assign(deep.weight_count(0), 0.01F);
  std::get<Convolution>(deep.layers[0].operation).bias = {0, 0};
  require_kernel(quantized(deep, "int8", random), Algorithm::kWinograd, "winograd");
}

TEST_CASE("32-bit sums serve up to their bound, and wide ones past it") {
  const Shape few{40, 2, 3};
  require_kernel(probe(16, few, 1, 2000, 65535, 17), Algorithm::kDirect, "direct");
  require_kernel(probe(16, few, 1, 2000, 65536, 17), Algorithm::kDirect, "wide direct");
  require_kernel(probe(16, few, 1, 32767, 40 * 32767, 17), Algorithm::kDirect, "wide direct");
  // Bytes are held with 128 added, which the bias takes away again: 255 + 128 for each unit.
  const Shape many{140'000, 1, 2};
  require_kernel(probe(8, many, 1, 127, INT32_MAX / 383, 24), Algorithm::kDirect, "direct");
  require_kernel(probe(8, many, 1, 127, INT32_MAX / 383 + 1, 24), Algorithm::kDirect,
                 "wide direct");
  // With this zero point the bias passes 32 bits, whether a kernel's bytes have a sign or not.
  Graph past = probe(8, many, 1, 127, 140'000 * 127, 24);
  past.integers->input.zeros.assign(many.channels, 127);
  require_kernel(past, Algorithm::kDirect, "reference");
}

TEST_CASE("a pair of weights whose products could wrap goes to the reference") {
  Graph graph = probe(16, {2, 1, 1}, 1, 1, 2, 17);
  graph.integers->layers[0].weights.assign(4, INT16_MIN);
  require_kernel(graph, Algorithm::kDirect, "reference");
}

TEST_CASE("wide sums are exact where parts far past 32 bits cancel") {
  Graph graph = probe(16, {600, 1, 1}, 1, 30'000, 600 * 30'000, 0);
  std::vector<std::int16_t>& weights = graph.integers->layers[0].weights;
  std::transform(weights.begin() + 300, weights.begin() + 900, weights.begin() + 300,
                 std::negate());
  graph.integers->layers[0].bias = {12'345, -1};
  CHECK(reference::run_integers(graph, filled(graph.input, 1e9F))[0].values ==
        std::vector{12'345, -1});
  require_kernel(graph, Algorithm::kDirect, "wide direct");
}

TEST_CASE("the input is quantised alike everywhere, at ties and past its range") {
  for (const int bits : {8, 16}) {
    Tensor input{{1, 1, 0}, {NAN, INFINITY, -INFINITY, -0.F, 1e-42F, 3e38F}};
    for (int half = -300; half <= 300; ++half) {
      const float tie = static_cast<float>(half) / 2;
      input.values.insert(input.values.end(),
                          {tie, std::nextafter(tie, 1e9F), std::nextafter(tie, -1e9F), tie * 219});
    }
    input.shape.width = static_cast<int>(input.values.size());
    require_exact(probe(bits, input.shape, 1, 1, 1, 0), input);
  }
}

}  // namespace
}  // namespace yolo::test
