// How close the quantiser's graphs come to the float ones.
#include <cmath>

#include "formats/darknet.hpp"
#include "graph/channels.hpp"
#include "quantize/encode.hpp"
#include "reference/reference.hpp"
#include "support/integers.hpp"
#include "support/support.hpp"

namespace yolo::test {
namespace {

void check_both_schemes(const Graph& graph, double int8, double int16) {
  Random random(1);
  const Tensor input = random.tensor(graph.input);
  CHECK(decibels(graph, quantized(graph, "int8", random), input) > int8);
  CHECK(decibels(graph, quantized(graph, "int16", random), input) > int16);
}

Graph with_convolution(int filters, Activation activation = Activation::kLeaky) {
  Graph graph{{3, 24, 24}};
  append(graph, Convolution{same_window(3), filters}, activation);
  return graph;
}

TEST_CASE("every activation keeps the precision of its width") {
  for (int kind = 0; kind <= static_cast<int>(Activation::kStair); ++kind) {
    CAPTURE(name_of(static_cast<Activation>(kind)));
    Graph graph = with_convolution(16, static_cast<Activation>(kind));
    randomize_weights(graph, 1);
    for (float& weight : weights_of(graph, 0)) weight *= 3;
    check_both_schemes(graph, 30, 55);
  }
}

TEST_CASE("every kind of layer keeps the precision of its width") {
  const auto check = [](const char* name, const auto& build) {
    CAPTURE(name);
    Graph graph = with_convolution(8);
    build(graph);
    append(graph, Convolution{same_window(1), 8});
    randomize_weights(graph, 2);
    check_both_schemes(graph, 28, 55);
  };
  const auto branch = [](Graph& graph, int filters, int stride = 1) {
    append(graph, Convolution{same_window(3, stride), filters}, Activation::kMish);
  };
  check("route", [&](Graph& graph) { branch(graph, 12), append(graph, Route{2, 1}, {}, {0}); });
  check("shortcut", [&](Graph& graph) {
    branch(graph, 12), append(graph, Shortcut{0.5F, -2}, Activation::kLeaky, {0, 0});
  });
  check("strided shortcut",
        [&](Graph& graph) { branch(graph, 4, 2), append(graph, Shortcut{}, {}, {0}); });
  check("sam", [&](Graph& graph) { branch(graph, 8), append(graph, Multiply{}, {}, {0}); });
  check("spatial scale",
        [&](Graph& graph) { branch(graph, 1), append(graph, Multiply{}, {}, {0}); });
  check("channel scale", [](Graph& graph) {
    append(graph, AveragePool{});
    append(graph, Convolution{same_window(1), 8}, Activation::kLogistic);
    append(graph, Multiply{}, {}, {0});
  });
  check("pool", [](Graph& graph) { append(graph, MaxPool{pool_window(5, 2)}); });
  check("scaled upsample", [](Graph& graph) { append(graph, Upsample{2, 0.3F}); });
  check("summing upsample", [](Graph& graph) { append(graph, Upsample{-2}); });
  for (const auto kind :
       {Reorg::Kind::kSpaceToDepth, Reorg::Kind::kDepthToSpace, Reorg::Kind::kYolov2}) {
    check("reorg", [&](Graph& graph) {
      branch(graph, 4), append(graph, Route{}, {}, {0}), append(graph, Reorg{kind, 2});
    });
  }
}

TEST_CASE("int8 loses nothing to channels a thousand times apart around a depthwise layer") {
  Graph graph = with_convolution(16);
  append(graph, Convolution{same_window(3), 16, 16}, Activation::kLeaky);
  append(graph, Convolution{same_window(1), 8});
  randomize_weights(graph, 3);
  Random random(1);
  const Tensor input = random.tensor(graph.input);
  const double even = decibels(graph, quantized(graph, "int8", random), input);

  auto& depthwise = std::get<Convolution>(graph.layers[1].operation);
  for (int channel = 0; channel < 16; channel += 2) {
    for (int tap = 0; tap < 9; ++tap) depthwise.weights[channel * 9 + tap] *= 1024;
    depthwise.bias[channel] *= 1024;
    for (int filter = 0; filter < 8; ++filter) weights_of(graph, 2)[filter * 16 + channel] /= 1024;
  }
  CHECK(even > 28);
  CHECK(decibels(graph, quantized(graph, "int8", random), input) > even - 1);
}

TEST_CASE("careful rounding beats plain rounding, and neither shifts the mean") {
  Graph graph{{32, 24, 24}};
  append(graph, Convolution{same_window(1), 64});
  append(graph, Convolution{same_window(1), 16});
  randomize_weights(graph, 4);
  // The second layer's inputs are all mixtures of the first two channels.
  for (std::size_t at = 0; at < weights_of(graph, 0).size(); ++at)
    weights_of(graph, 0)[at] *= at % 32 < 2 ? 1 : 0;
  Random random(1);
  const Tensor input = random.tensor(graph.input);
  const std::vector<Tensor> expected = reference::run(graph, input);

  // The second layer in floats, with the weights that the quantiser chose.
  const auto with_rounded_weights = [&](bool fast) {
    const Graph integers = quantized(graph, "int8", random, fast);
    const IntegerLayer& layer = *integers.integers_of(1);
    Graph rounded = graph;
    auto& conv = std::get<Convolution>(rounded.layers[1].operation);
    for (int filter = 0; filter < 16; ++filter) {
      const float unit = std::ldexp(
          layer.format.scales[filter] * layer.rescale->multipliers[filter], -layer.rescale->shift);
      conv.bias[filter] = unit * layer.bias[filter];
      for (int at = filter * 64; at < (filter + 1) * 64; ++at) {
        conv.weights[at] = unit * layer.weights[at] / integers.format_of(0).scales[at % 64];
      }
    }
    const Tensor output = reference::run(rounded, input).back();
    double shifts = 0;
    double noise = 0;
    for (int filter = 0; filter < 16; ++filter) {
      double total = 0;
      for (int at = filter * 576; at < (filter + 1) * 576; ++at) {
        total += output.values[at] - expected[1].values[at];
        noise += std::pow(output.values[at] - expected[1].values[at], 2);
      }
      shifts += total * total / 576;
    }
    CHECK(shifts < noise / 10);
    return decibels(output, expected[1]);
  };
  CHECK(with_rounded_weights(false) > with_rounded_weights(true) + 6);
}

TEST_CASE("dead channels and filters of zeros quantise") {
  Graph graph = with_convolution(8, Activation::kRelu);
  append(graph, Convolution{same_window(1), 8}, Activation::kLeaky);
  randomize_weights(graph, 5);
  std::get<Convolution>(graph.layers[0].operation).bias[2] = -100;
  std::fill_n(weights_of(graph, 0).begin(), 27, 0.F);
  std::fill_n(weights_of(graph, 1).begin(), 8, 0.F);
  check_both_schemes(graph, 30, 55);
}

TEST_CASE("what integers cannot express is refused by its layer") {
  Graph graph = with_convolution(4);
  append(graph, Softmax{});
  append(graph, Convolution{same_window(1), 2});
  CHECK_THROWS_WITH(check_integer_form(graph),
                    "layer 2: a layer with weights after a head or a softmax has no integer form");
}

}  // namespace
}  // namespace yolo::test
