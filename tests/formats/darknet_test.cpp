// Reading .cfg, .weights and .names files, and what is said about bad ones.
#include "formats/darknet.hpp"

#include <cstdint>

#include "base/text.hpp"
#include "support/checks.hpp"
#include "yolo/yolo.hpp"

namespace yolo::test {
namespace {

const std::string kNet = "[net]\nwidth=8\nheight=6\nchannels=3\n";  // Lines 1 to 4.
const std::string kPixel = "[net]\nwidth=1\nheight=1\nchannels=2\n";

Cfg parse(const std::string& content) { return parse_cfg(split_lines(content), "a.cfg"); }
Graph graph_of(const std::string& content) { return build_network(parse(content)).graph; }
std::string cfg_error(const std::string& content) {
  return error_of([&] { graph_of(content); });
}

template <class Value>
std::string bytes_of(const std::vector<Value>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value)};
}

std::string weights_file(const std::vector<float>& values,
                         const std::vector<std::int32_t>& header = {0, 2, 5, 0, 0}) {
  return bytes_of(header) + bytes_of(values);
}

// The network's outputs for the pixel (3, 5).
std::vector<float> forward(const std::string& layers, const std::string& weights) {
  const TemporaryFolder folder;
  folder.write("a.weights", weights);
  Session session(Model::load(folder.write("a.cfg", kPixel + layers)), 1);
  session.set_input({{2, 1, 1}, {3, 5}});
  session.forward();
  return session.outputs().at(0).values;
}

TEST_CASE("a cfg means the same however it was typed or saved") {
  for (const std::string content : {
           "[net]\nwidth=8\nheight=6\nchannels=3\n[convolutional]\nfilters=5\nactivation=leaky",
           "\xEF\xBB\xBF[net]\r\nwidth=8\r\nheight=6\r\nchannels=3\r\n[conv]\r\nfilters=5\r\n"
           "activation=leaky\r\n",
           "[net]\rwidth=8\rheight=6\rchannels=3\r[conv]\rfilters=5\ractivation=leaky\r",
           "# a\n; b\n [network] # c\n\twidth = "
           "8\nheight\t=6;d\nchannels=3\n\n[conv]\nfilters=5#e\n"
           "activation=leaky # f",
           "[net]\nwidth=8\nheight=6\nchannels=3\n[conv]\nfilters\xC2\xA0=5\nactivation="
           "\xC2\xA0leaky",
           "[NET]\nWidth=8.9\nheight=6px\nchannels=3,\nbatch=64\n[Conv]\nfilters=+5\n"
           "activation=Leaky",
       }) {
    INFO(content);
    const Graph graph = graph_of(content);
    CHECK(parse(content).warnings.empty());
    REQUIRE(graph.size() == 1);
    CHECK(graph.layers[0].type == "convolutional");
    CHECK(graph.layers[0].shape == Shape{5, 6, 8});
    CHECK(graph.layers[0].activation == Activation::kLeaky);
  }
}

TEST_CASE("the first of repeated keys wins, and odd lines get a warning") {
  const std::string content = kNet + "[conv]\nfilters=2\nfilters=9\nstride 2\nsize=\n";
  CHECK(graph_of(content).layers[0].shape == Shape{2, 6, 8});
  CHECK(parse(content).warnings ==
        std::vector<std::string>{"a.cfg:7: layer 0: filters is repeated; its first value is used",
                                 "a.cfg:8: layer 0: this line is not key=value, and is ignored",
                                 "a.cfg:9: layer 0: size has no value, and is ignored"});
}

TEST_CASE("a bad cfg is an error with the file, the line, the layer and the cause") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "a.cfg: is not a Darknet cfg"},
      {"classes=80\n", "a.cfg:1: is not a Darknet cfg"},
      {"[conv]\n[conv]\n", "a.cfg:1: the first section must be [net]"},
      {kNet, "a.cfg:1: no layers follow [net]"},
      {"[net]\nwidth=8\nchannels=3\n[conv]", "a.cfg:1: height is missing"},
      {"[net]\nwidth=0\nheight=6\nchannels=3\n[conv]", "a.cfg:2: width=0 must be from 1 to"},
      {kNet + "[conv\n", "a.cfg:5: a section's line must end with ]"},
      {kNet + "[conv]\n[warp]\n", "a.cfg:6: layer 1: [warp] is an unknown"},
      {kNet + "[conv]\nactivation=leeky\n", "a.cfg:6: layer 0: activation=leeky is an unknown"},
      {kNet + "[conv]\nfilters=many\n", "a.cfg:6: layer 0: filters=many is not a number"},
      {kNet + "[conv]\nfilters=1e99\n", "a.cfg:6: layer 0: filters=1e99 is not a number"},
      {kNet + "[conv]\nstride=0\n", "a.cfg:6: layer 0: stride=0 must be from 1 to"},
      {kNet + "[reorg]\nflatten=1\n", "a.cfg:6: layer 0: flatten=1 is not supported"},
      {kNet + "[conv]\n[LSTM]\n", "a.cfg:6: layer 1: [lstm] is a recurrent layer"},
      {kNet + "[conv]\n[conv]\nshare_index=0\n", "a.cfg:7: layer 1: share_index=0 must name a"},
      {kNet + "[conv]\nshare_index=0\n", "a.cfg:6: layer 0: share_index=0 must"},
      {kNet + "[crop]\ncrop_width=9\n", "a.cfg:6: layer 0: crop_width=9 is more than the 8"},
      {kNet + "[maxpool]\nmaxpool_depth=1\nout_channels=4\n", "out_channels=4 is too many"},
      {kNet + "[activation]\nactivation=prelu\n", "a.cfg:6: layer 0: activation=prelu is only for"},
      {kNet + "[conv]\n[shortcut]\nfrom=0\nweights_type=x\n", "a.cfg:8: layer 1: weights_type=x"},
      {kNet + "[detection]\n", "a.cfg:5: layer 0: side, num and classes need 294 inputs"},
      {kNet + "[softmax]\ntree=No.tree\n", "a.cfg:6: layer 0: tree=No.tree is not beside the cfg"},
      {kNet + "input_mean=1\n[conv]\nsize=3\npad=1\n", "a.cfg:5: input_mean=1 needs the first"},
      {kNet + "output_layers=1\n[conv]\n", "a.cfg:5: output_layers=1 must be from 0 to 0"},
      {kNet + "[conv]\nfilters=4\ngroups=2\n", "a.cfg:5: layer 0: groups=2 must divide"},
      {kNet + "[conv]\n[route]\n", "a.cfg:6: layer 1: layers is missing"},
      {kNet + "[conv]\n[route]\nlayers=1\n", "a.cfg:7: layer 1: layers=1 must name earlier"},
      {kNet + "[conv]\n[shortcut]\nfrom=-2\n", "a.cfg:7: layer 1: from=-2 must name earlier"},
      {kNet + "[conv]\n[yolo]\nmask=1\n", "a.cfg:7: layer 1: mask=1 must be from 0 to 0"},
      {kNet + "[conv]\nfilters=255\n[yolo]\nclasses=6\nnum=3\n",
       "a.cfg:7: layer 1: 3 anchors with classes=6 need filters=33"},
      {kNet + "[conv]\n[upsample]\n[route]\nlayers=0,1\n",
       "a.cfg:7: layer 2: the routed layers differ in size: layer 0 is 8x6x1 but layer 1 is "
       "16x12x1"},
      {kNet + "[upsample]\nstride=30000\n",
       "a.cfg:5: layer 0: a tensor of 240000x180000x3 is past"},
  };
  for (const auto& bad : cases) CHECK_CONTAINS(cfg_error(bad.first), bad.second);
}

TEST_CASE("a mask may name any listed anchor") {
  const Graph graph =
      graph_of(kNet + "[conv]\nfilters=6\n[yolo]\nclasses=1\nnum=1\nmask=1\nanchors=1,2, 3,4,\n");
  CHECK(graph.layers[1].as<Head>()->anchors.at(0).width == 3);
  CHECK(graph.layers[1].as<Head>()->anchors.at(0).height == 4);
}

TEST_CASE("each nms_kind has Darknet's measure") {
  const auto power = [](const std::string& keys) {
    const Graph graph = graph_of(kNet + "[conv]\nfilters=6\n[yolo]\nclasses=1\n" + keys);
    return graph.layers[1].as<Head>()->distance_power.value_or(-1);
  };
  CHECK(power("") == -1);
  CHECK(power("nms_kind=default\nbeta_nms=.9") == -1);
  CHECK(power("nms_kind=greedynms\nbeta_nms=.9") == 0.6F);
  CHECK(power("nms_kind=diounms") == 0.6F);
  CHECK(power("nms_kind=diounms\nbeta_nms=.9") == 0.9F);
}

TEST_CASE("a size that a network cannot take names the nearest that it can") {
  const auto advice = [](const std::string& name, Size size) {
    ModelOptions options;
    options.size = size;
    return error_of([&] { describe(project_path("cfg") / name, options); });
  };
  const std::string square = advice("yolov3-tiny.cfg", {420, 420});
  CHECK_CONTAINS(square, "yolov3-tiny.cfg:135: layer 20: the routed layers differ in size");
  CHECK_CONTAINS(square, "cannot take 420x420: the nearest valid sizes are 416x416 and 448x448");
  CHECK_CONTAINS(advice("yolov3-tiny.cfg", {640, 360}), "sizes are 640x352 and 640x384");
  CHECK_CONTAINS(advice("yolov3-tiny.cfg", {420, 300}), "sizes are 416x288 and 448x320");
  CHECK_CONTAINS(advice("yolov4-tiny.cfg", {1920, 1060}), "sizes are 1920x1056 and 1920x1088");
  CHECK_CONTAINS(advice("yolov3-tiny.cfg", {10, 10}), "the nearest valid size is 32x32");

  const std::string halving = "[conv]\n[maxpool]\nstride=2\n[upsample]\n[route]\nlayers=0,2\n";
  CHECK_CONTAINS(cfg_error("[net]\nwidth=9\nheight=6\nchannels=3\n" + halving), "8x6 and 10x6");
  CHECK(!contains(cfg_error(kNet + "[conv]\n[upsample]\n[route]\nlayers=0,1\n"), "nearest"));
}

TEST_CASE("weights follow a header of either length") {
  const std::string conv = "[conv]\nactivation=linear\n";
  for (const auto& header : std::vector<std::vector<std::int32_t>>{
           {0, 1, 0, 7}, {0, 2, 0, 7, 0}, {0, 2, 5, 7, 0}, {1, 0, 0, 7, 0}, {2000, 0, 0, 7}}) {
    CHECK(forward(conv, weights_file({1, 10, 100}, header)) == std::vector<float>{531});
  }
}

TEST_CASE("normalisation comes before a convolution's weights, and after a connected layer's") {
  const std::string keys = "\nbatch_normalize=1\nactivation=linear\n";
  // Bias 1, scale 2, mean 30, and a variance that the epsilon makes 1e-4.
  const auto expected = doctest::Approx(2 * (530 - 30) / 0.01 + 1).epsilon(1e-6);
  CHECK(forward("[conv]" + keys, weights_file({1, 2, 30, 9e-5F, 10, 100})).at(0) == expected);
  CHECK(forward("[connected]" + keys, weights_file({1, 10, 100, 2, 30, 9e-5F})).at(0) == expected);
}

TEST_CASE("bad weights are an error with the file, the layer and the cause") {
  const std::string layers = "[conv]\n[maxpool]\n[conv]\nbatch_normalize=1\n";
  const std::vector<float> good(3 + 5, 1);
  const auto fault = [&](const std::string& file) {
    return error_of([&] { forward(layers, file); });
  };
  const std::string file = weights_file(good);
  CHECK(fault(file) == "no error");
  CHECK_CONTAINS(fault(file.substr(0, 51)),
                 "a.weights: layer 2: the file ends here: it has 51 bytes and the cfg needs 52");
  CHECK_CONTAINS(fault(file.substr(0, 24)), "a.weights: layer 0: the file ends here: it has 24");
  CHECK_CONTAINS(fault(""), "a.weights: layer 0: the file ends here: it has 0 bytes");
  CHECK_CONTAINS(fault(file + "x"),
                 "a.weights: the file is too long: it has 53 bytes and the cfg needs 52");

  const std::vector<std::string> owners = {"0: its biases",    "0: its weights", "0: its weights",
                                           "2: its biases",    "2: its scales",  "2: its means",
                                           "2: its variances", "2: its weights"};
  for (std::size_t at = 0; at < good.size(); ++at) {
    for (const float value : {NAN, INFINITY, -INFINITY}) {
      std::vector<float> bad = good;
      bad[at] = value;
      CHECK_CONTAINS(fault(weights_file(bad)),
                     "a.weights: layer " + owners[at] + " are not finite");
    }
  }
  CHECK_CONTAINS(fault(weights_file({1, 1, 1, 1, 1, 1, -1, 1})), "layer 2: a variance is negative");
  CHECK_CONTAINS(fault(weights_file({1, 1, 1, 1, 1e30F, 1, 1, 1e30F})),
                 "layer 2: its weights are not finite once normalised");
}

TEST_CASE("a model's files are found beside its cfg, or named in the error") {
  const TemporaryFolder folder;
  const fs::path cfg = folder.write("a.b.cfg", kPixel + "[conv]\nfilters=7\n[yolo]\nclasses=2\n");
  const auto fault = [](const fs::path& path) { return error_of([&] { Model::load(path); }); };
  CHECK_CONTAINS(fault(folder / "b.cfg"), "b.cfg: cannot be opened");
  CHECK_CONTAINS(fault(folder.path()), "is a folder");
  CHECK_CONTAINS(fault(cfg), "a.b.weights: cannot be opened");
  CHECK_CONTAINS(fault(folder.write("a.b.weights", weights_file(std::vector<float>(21)))),
                 "a model is opened by its .cfg");
  CHECK(Model::load(cfg).labels() == std::vector<std::string>{"0", "1"});

  folder.write("a.b.names", "\xEF\xBB\xBFsea star \r\npoisson-l\xC3\xA9zard\r\n\r\n");
  CHECK(Model::load(cfg).labels() == std::vector<std::string>{"sea star", "poisson-l\xC3\xA9zard"});
  folder.write("a.b.names", "one\ntwo\nthree\n");
  CHECK_CONTAINS(fault(cfg), "a.b.names: has 3 lines, but the model has 2 classes");
  folder.write("a.b.names", std::string("\xFF\xFEx\0\n\0y\0", 8));
  CHECK_CONTAINS(fault(cfg), "UTF-16");
}

TEST_CASE("cfg/yolov3-tiny.cfg suits the official weights") {
  std::uint64_t bytes = 20;
  const fs::path cfg = project_path("cfg/yolov3-tiny.cfg");
  for (const LayerInfo& layer : describe(cfg).layers) bytes += layer.parameters * sizeof(float);
  CHECK(bytes == 35'434'956);
  // They were trained with mask = 1,2,3 on the second head.
  const Graph graph = graph_of(contents(cfg));
  CHECK(graph.layers.back().as<Head>()->anchors.at(0).width == 23);
}

}  // namespace
}  // namespace yolo::test
