// What a cfg needs beyond its own text, how rare layers store their weights, and the limits.
#include <sstream>

#include "base/text.hpp"
#include "formats/darknet.hpp"
#include "formats/quantized.hpp"
#include "reference/reference.hpp"
#include "support/checks.hpp"
#include "support/integers.hpp"

namespace yolo::test {
namespace {

const std::string kOnePixel = "[net]\nwidth=1\nheight=1\nchannels=2\n";

DarknetNetwork network_of(const std::string& cfg, const fs::path& file = "a.cfg") {
  return build_network(parse_cfg(split_lines(cfg), file));
}

std::vector<float> last_layer_of(const std::string& sections, const std::vector<float>& weights,
                                 const std::vector<float>& pixel = {3, -5}) {
  DarknetNetwork network = network_of(kOnePixel + sections);
  std::istringstream file(
      std::string(16, '\0') +
      std::string(reinterpret_cast<const char*>(weights.data()), 4 * weights.size()));
  read_weights(network, file, "a.weights");
  return reference::run(network.graph, {{2, 1, 1}, pixel}).back().values;
}

TEST_CASE("the file's length tells whether a batchnorm layer has biases") {
  const std::vector<float> scales = {2, 4, 1, 1, 4 - 1e-5F, 4 - 1e-5F};
  CHECK(last_layer_of("[batchnorm]", scales)[1] == doctest::Approx(-12));
  std::vector<float> biased = {10, 20};
  biased.insert(biased.end(), scales.begin(), scales.end());
  CHECK(last_layer_of("[batchnorm]", biased)[1] == doctest::Approx(8));
  biased.pop_back();
  CHECK_CONTAINS(error_of([&] { last_layer_of("[batchnorm]", biased); }), "the file ends here");
}

TEST_CASE("a PReLU's slopes follow the weights, and the input's scaling is folded into them") {
  const std::string conv = "[conv]\nfilters=2\nactivation=prelu";
  CHECK(last_layer_of(conv, {0, 0, 1, 0, 0, 1, 7, -2}) == std::vector<float>{3, 10});
  const auto scaled = last_layer_of("input_mean=127.5\ninput_scale=0.0078125\n" + conv,
                                    {0, 0, 1, 0, 0, 1, 7, 2}, {1, 0});
  CHECK(scaled[0] == doctest::Approx(127.5 / 128));
  CHECK(scaled[1] == doctest::Approx(-2 * 127.5 / 128));
}

TEST_CASE("a shortcut's weights are used raw without a normalisation") {
  CHECK(last_layer_of("[empty]\n[shortcut]\nfrom=0\nweights_type=per_channel", {1, 2, 10, 20}) ==
        std::vector<float>{33, -110});
}

TEST_CASE("dontload consumes no bytes, and warns of the layer that it leaves untrained") {
  const std::string sections = "[conv]\ndontload=1\n[conv]\nactivation=linear";
  CHECK(last_layer_of(sections, {7, 0}) == std::vector<float>{7});
  CHECK_CONTAINS(network_of(kOnePixel + sections).warnings.at(0),
                 "a.cfg:6: layer 0: dontload=1 leaves");
}

TEST_CASE(
    "a tree is found as Darknet's cfgs name it, is checked, and travels in a quantised file") {
  const TemporaryFolder folder;
  const std::string cfg = kOnePixel + "[conv]\nfilters=3\n[softmax]\ntree=data/My.tree";
  const fs::path file = folder.write("cfg/a.cfg", cfg);
  const auto fault = [&](const char* tree) {
    folder.write("data/My.tree", tree);
    return error_of([&] { network_of(cfg, file); });
  };
  CHECK_CONTAINS(fault("a -1\nb 1\nc 0\n"), "My.tree:2: must be a name, and then -1 or");
  CHECK_CONTAINS(fault("a -1\nb\nc 0\n"), "My.tree:2: must be a name");
  CHECK_CONTAINS(fault("a -1\nb 0\n"), "its tree has 2 lines, but there are 3 classes");
  CHECK(fault("\xEF\xBB\xBFsea star\t-1\r\nb 0 \r\n\r\nc 0\r\n") == "no error");

  Random random(1);
  Graph graph = network_of(cfg, file).graph;
  randomize_weights(graph, 1);
  const std::string bytes = to_bytes(
      QuantizedModel{split_lines(cfg), {quantized(graph, "int8", random)}, {"a", "b", "c"}});
  CHECK(parse_quantized(bytes, "b.safetensors").network.graph.layers[1].as<Softmax>()->tree ==
        ClassTree{-1, 0, 0});
}

TEST_CASE("a network past a limit is refused before it has weights") {
  const auto fault = [](const std::string& net, const std::string& section, int count) {
    std::string cfg = "[net]\n" + net;
    for (int copy = 0; copy < count; ++copy) cfg += section;
    return error_of([&] { network_of(cfg); });
  };
  const std::string small = "width=1\nheight=1\nchannels=16384\n";
  CHECK_CONTAINS(fault(small, "[empty]\n", 10'001),
                 "layer 10000: is past the limit of 10000 layers");
  CHECK_CONTAINS(fault(small, "[conv]\nfilters=16384\n", 5),
                 "layer 4: takes the network past the limit of 1073741824 weights");
  const std::string large = "width=16384\nheight=16384\nchannels=1\n";
  CHECK_CONTAINS(fault(large, "[maxpool]\n", 33),
                 "layer 32: takes the network's tensors past the limit");
  CHECK_CONTAINS(fault(large, "[local]\nsize=3\n", 1),
                 "layer 0: has more than the limit of 536870912 weights");
}

}  // namespace
}  // namespace yolo::test
