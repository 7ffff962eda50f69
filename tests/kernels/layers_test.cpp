// The rarer layers, which are lowered onto the usual kernels, against the plain reference.
#include "base/text.hpp"
#include "formats/darknet.hpp"
#include "graph/channels.hpp"
#include "reference/reference.hpp"
#include "runtime/executor.hpp"
#include "support/checks.hpp"
#include "support/integers.hpp"

namespace yolo::test {
namespace {

Graph after_a_convolution(const std::string& sections, Random& random) {
  const std::string cfg = text(
      "[net]\nchannels=3\nwidth=", 2 * random.between(4, 9), "\nheight=", 2 * random.between(4, 9),
      "\n[conv]\nsize=3\npad=1\nactivation=leaky\nfilters=", random.between(3, 35), '\n', sections);
  Graph graph = build_network(parse_cfg(split_lines(cfg), "a.cfg")).graph;
  randomize_weights(graph, random.between(0, 1000));
  return graph;
}

void require_like_reference(const Graph& graph, Random& random, PlanOptions options = {}) {
  const Tensor input = random.tensor(graph.input);
  const Tensor expected = reference::run(graph, input).back();
  for (const Isa& isa : tuned_isas()) {
    CAPTURE(isa.name);
    options.kernels = isa.kernels;
    REQUIRE(relative_error(execute(graph, options, random.between(1, 3), input)[0], expected) <
            1e-4F);
  }
}

const std::vector<std::string> kQuantizableSections = {
    "[crop]\ncrop_width=7\ncrop_height=4",
    "[crop]\ncrop_width=5\ncrop_height=8\nnoadjust=1",
    "[batchnorm]",
    "[activation]\nactivation=elu",
    "[local_avgpool]\nstride=2",
    "[maxpool]\nmaxpool_depth=1\nout_channels=2",
    "[maxpool]\nsize=3\nstride=2\nceil_mode=1",
    "[conv]\nfilters=9\n[shortcut]\nfrom=0\nweights_type=per_channel\nalpha=2",
    "[conv]\nfilters=19\nsize=3\nactivation=prelu\n[maxpool]\nstride=2",
};

// With what a scheme says of each.
const std::vector<std::pair<std::string, std::string>> kFloatOnlySections = {
    {"[conv]\nfilters=9\nsize=3\npad=1\nstride=2\nantialiasing=1\nactivation=tanh", "antialiasing"},
    {"[maxpool]\nstride=2\nantialiasing=2", "antialiasing"},
    {"[conv]\nfilters=9\nsize=3\npad=1\nxnor=1\n[maxpool]\nstride=2", "an xnor convolution"},
    {"[conv]\nfilters=5\nactivation=normalize_channels_softmax",
     "activation=normalize_channels_softmax"},
    {"[local_avgpool]\nsize=3\nstride=2", "a [local_avgpool] whose windows overhang"},
    {"[local]\nsize=3\npad=1\nstride=4", "[local]"},
    {"[lrn]", "[lrn]"},
};

TEST_CASE("rare layers that integers can express match the reference in every scheme") {
  Random random(1);
  for (const std::string& sections : kQuantizableSections) {
    CAPTURE(sections);
    const Graph graph = after_a_convolution(sections, random);
    require_like_reference(graph, random);
    check_integer_form(graph);
    const Tensor input = random.tensor(graph.input);
    const std::vector<std::pair<Graph, double>> schemes = {
        {quantized(graph, "int8", random), 20},
        {quantized(graph, "int16", random), 50},
        {quantized(graph, design_of(graph, "dpu"), random), 20},
        {quantized(graph, design_of(graph, "fixed", {"16"}), random), 45}};
    for (const auto& scheme : schemes) {
      CAPTURE(scheme.first.scheme());
      require_exact(scheme.first, input);
      CHECK(decibels(graph, scheme.first, input) > scheme.second);
    }
  }
}

TEST_CASE(
    "the other rare layers match the reference in float, and are refused by name in integers") {
  Random random(2);
  for (const auto& entry : kFloatOnlySections) {
    CAPTURE(entry.first);
    const Graph graph = after_a_convolution(entry.first, random);
    require_like_reference(graph, random);
    CHECK_CONTAINS(error_of([&] { check_integer_form(graph); }),
                   "layer 1: " + entry.second + " has no integer form");
  }
}

TEST_CASE("a PReLU of any slope matches the reference in each algorithm, pooled or not") {
  for (const Algorithm algorithm : kAlgorithms) {
    for (unsigned seed = 0; seed < trials(12); ++seed) {
      CAPTURE(algorithm);
      CAPTURE(seed);
      Random random(seed);
      Graph graph = random_convolution(random, algorithm);
      graph.layers.front().activation = Activation::kPrelu;
      randomize_weights(graph, seed);
      require_like_reference(graph, random, {nullptr, {}, algorithm});
      Graph integers = quantized(graph, seed % 2 == 0 ? "int8" : "int16", random);
      if (seed % 3 == 0) scramble(integers, random);
      require_exact(integers, harsh_input(random, graph.input), {nullptr, {}, algorithm});
    }
  }
}

TEST_CASE("an unpadded stem matches the reference across its runs of tiles and of filters") {
  Random random(3);
  Graph graph{{3, 7, 139}};
  append(graph, Convolution{{{3}, {3}}, 42}, Activation::kLeaky);
  randomize_weights(graph, 1);
  require_like_reference(graph, random, {nullptr, {}, Algorithm::kStem});
}

TEST_CASE("a plan at another size reads its sibling's weights, and gives its own plan's results") {
  ThreadPool pool(1);
  for (unsigned seed = 0; seed < trials(8); ++seed) {
    CAPTURE(seed);
    Random random(seed);
    Graph graph = after_a_convolution(
        "[maxpool]\nstride=2\n[conv]\nsize=3\nfilters=40\nactivation=prelu", random);
    if (seed % 2 == 0) graph = quantized(graph, "int8", random);
    PlanOptions options{usable_isas().back().kernels};
    Plan packed(graph, options);
    packed.pack(pool);

    graph.resize({3, random.between(5, 40), random.between(5, 40)});
    const Tensor input = random.tensor(graph.input);
    const Tensor expected = execute(graph, options, 1, input)[0];
    options.sibling = &packed;
    CHECK(Plan(graph, options).weight_bytes() == 0);
    CHECK(relative_error(execute(graph, options, 2, input)[0], expected) <=
          (graph.integers ? 0 : 1e-4F));
  }
}

}  // namespace
}  // namespace yolo::test
