// What each section of a cfg means.
#include <algorithm>
#include <array>
#include <numeric>
#include <string_view>

#include "base/text.hpp"
#include "formats/darknet.hpp"

namespace yolo {
namespace {

constexpr int kMaxCount = 1 << 20;

// Reads one section into a layer that follows `graph`.
struct LayerReader {
  const Section& section;
  const Graph& graph;
  ClassTrees& trees;
  int previous = graph.size() - 1;
  const Shape& input = graph.shape_of(previous);

  int side(const std::string& key, int fallback) const {
    return section.integer(key, fallback, 1, kMaxSide);
  }
  int count(const std::string& key, int fallback) const {
    return section.integer(key, fallback, 1, kMaxCount);
  }

  // Ignoring one of these would give wrong answers.
  void refuse(std::initializer_list<const char*> keys) const {
    for (const char* key : keys) {
      const std::string value = section.word(key, "0");
      if (value != "0" && value != "none") throw section.error(key, "is not supported");
    }
  }

  Activation activation(const std::string& fallback) const {
    const std::string name = section.word("activation", fallback);
    if (const auto known = activation_named(name)) return *known;
    throw section.error("activation", "is an unknown activation");
  }

  std::vector<int> references(const std::string& key) const {
    if (!section.has(key)) throw section.error(key, "is missing");
    std::vector<int> layers = section.integers(key, INT_MIN, INT_MAX);
    for (int& layer : layers) {
      if (layer < 0) layer += graph.size();
      if (layer < 0 || layer > previous) throw section.error(key, "must name earlier layers");
    }
    return layers;
  }

  Window strided(Slide slide) const {
    Window window{slide, slide};
    window.y.stride = side("stride_y", slide.stride);
    window.x.stride = side("stride_x", slide.stride);
    return window;
  }

  Layer after_previous(Operation operation, Activation activation = Activation::kLinear) const {
    return {{}, std::move(operation), {previous}, activation};
  }

  // The layer runs at every position, and its blur takes the stride.
  std::optional<Window> take_blur(Window& window) const {
    if (!section.flag("antialiasing")) return std::nullopt;
    const Slide slide =
        section.integer("antialiasing", 0, INT_MIN, INT_MAX) == 2 ? Slide{2} : Slide{3, 1, 1, 1, 1};
    Window blur{slide, slide};
    std::swap(blur.y.stride, window.y.stride);
    std::swap(blur.x.stride, window.x.stride);
    return blur;
  }

  // As a convolution, such a layer has the tuned kernels and every integer scheme.
  Convolution by_channel(const Window& window, std::optional<Convolution::Uniform> uniform) const {
    return {window, input.channels, input.channels, {}, {}, false, uniform};
  }

  ClassTree tree() const {
    if (!section.has("tree")) return {};
    ClassTree& known = trees[graph.size()];
    if (known.empty()) known = read_tree(section);
    return known;
  }

  Layer convolutional() const {
    Slide slide{side("size", 1), side("stride", 1)};
    if (slide.size > 1) slide.dilation = side("dilation", 1);
    const int padding =
        section.flag("pad") ? slide.size / 2 : section.integer("padding", 0, 0, kMaxSide);
    // Darknet dilates the padding, but keeps the output size of the undilated window.
    slide.before = padding * slide.dilation;
    slide.after = 2 * padding - slide.size + extent(slide) - slide.before;
    if (extent(slide) > kMaxSide || slide.before > kMaxSide) {
      throw section.error("dilation", text("spreads the window past the limit of ", kMaxSide));
    }
    Convolution conv{strided(slide), count("filters", 1)};
    conv.binary = section.flag("xnor");
    if (!conv.binary) conv.groups = count("groups", 1);
    const std::optional<Window> blur = take_blur(conv.window);
    return {{}, std::move(conv), {previous}, activation("logistic"), {}, {}, blur};
  }

  Layer connected() const {
    return after_previous(Convolution{{{input.height}, {input.width}}, count("output", 1)},
                          activation("logistic"));
  }

  Layer local() const {
    Slide slide{side("size", 1), side("stride", 1)};
    if (section.flag("pad")) slide.before = 1, slide.after = slide.size - 2;
    return after_previous(LocalConvolution{{slide, slide}, count("filters", 1)},
                          activation("logistic"));
  }

  Window pool_window() const {
    const int stride = side("stride", 1);
    const int size = side("size", stride);
    const int padding = section.integer("padding", size - 1, 0, 2 * (size - 1));
    Window window = strided({size, stride, 1, padding / 2, padding - padding / 2});
    if (section.flag("ceil_mode")) {  // Caffe's: only the last window may overhang.
      if (section.has("padding")) throw section.error("padding", "cannot go with ceil_mode");
      for (Slide* slide : {&window.y, &window.x})
        slide->before = 0, slide->after = std::min(slide->stride, size) - 1;
    }
    return window;
  }

  Layer maxpool() const {
    Window window = pool_window();
    const std::optional<Window> blur = take_blur(window);
    Layer layer = section.flag("maxpool_depth")
                      ? after_previous(ChannelMax{count("out_channels", 1)})
                      : after_previous(MaxPool{window});
    layer.blur = blur;
    return layer;
  }

  Layer local_avgpool() const {
    const Window window = pool_window();
    const auto overhangs = [](const Slide& slide, int inputs) {
      return slide.before > 0 ||
             (outputs_along(slide, inputs) - 1) * slide.stride + slide.size > inputs;
    };
    if (overhangs(window.y, input.height) || overhangs(window.x, input.width))
      return after_previous(WindowAverage{window});
    const auto cells = static_cast<float>(window.y.size * window.x.size);
    return after_previous(by_channel(window, {{1 / cells, 0}}));
  }

  Layer batchnorm() const { return after_previous(by_channel({}, std::nullopt)); }

  Layer lrn() const {
    return after_previous(ResponseNorm{side("size", 5), section.real("alpha", 1e-4F),
                                       section.real("beta", 0.75F), section.real("kappa", 1)});
  }

  Layer only_activation(Activation function) const {
    if (function == Activation::kLinear) return identity();
    return after_previous(by_channel({}, {{1, 0}}), function);
  }
  Layer activation_alone() const { return only_activation(activation("linear")); }
  Layer logistic() const { return only_activation(Activation::kLogistic); }

  Layer crop() const {
    const auto middle = [&](const char* key, int inputs) {
      const int spare = inputs - side(key, 1);
      if (spare < 0) throw section.error(key, text("is more than the ", inputs, " of its input"));
      return Slide{1, 1, 1, -(spare / 2), spare / 2 - spare};
    };
    const Window window{middle("crop_height", input.height), middle("crop_width", input.width)};
    if (section.flag("noadjust")) return after_previous(MaxPool{window});
    return after_previous(by_channel(window, {{2, -1}}));
  }

  Layer avgpool() const { return after_previous(AveragePool{}); }

  Layer route() const {
    const int groups = count("groups", 1);
    return {{}, Route{groups, section.integer("group_id", 0, 0, groups - 1)}, references("layers")};
  }

  Layer shortcut() const {
    const bool weighted = section.word("weights_type", "none") != "none";
    Layer layer =
        after_previous(Shortcut{section.real("alpha", 1), section.real("beta", 1), weighted},
                       activation("linear"));
    for (const int source : references("from")) layer.inputs.push_back(source);
    return layer;
  }

  Layer multiply() const {
    return {{}, Multiply{}, {previous, references("from").front()}, activation("linear")};
  }

  Layer upsample() const {
    const int stride = section.integer("stride", 2, -kMaxSide, kMaxSide);
    if (stride == 0) throw section.error("stride", "must not be 0");
    return after_previous(Upsample{stride, section.real("scale", 1)});
  }

  Layer reorg_as(Reorg::Kind forward) const {
    refuse({"flatten"});
    const Reorg::Kind kind = section.flag("reverse") ? Reorg::Kind::kDepthToSpace : forward;
    return after_previous(Reorg{kind, side("stride", 1)});
  }
  Layer reorg() const { return reorg_as(Reorg::Kind::kYolov2); }
  Layer reorg3d() const { return reorg_as(Reorg::Kind::kSpaceToDepth); }

  Layer softmax() const {
    const float temperature = section.real("temperature", 1);
    if (temperature <= 0) throw section.error("temperature", "must be positive");
    const bool spatial = section.flag("spatial");
    const int groups = spatial || section.has("tree") ? 1 : count("groups", 1);
    return after_previous(Softmax{groups, temperature, spatial, tree()});
  }

  Layer identity() const { return after_previous(Identity{}); }

  Head head(Head::Kind kind) const {
    const int total = side("num", 1);
    std::vector<float> sizes = section.reals("anchors");
    // The official cspx-p7-mish.cfg lists, and uses, more anchors than its `num`.
    const int listed = std::max(total, static_cast<int>(sizes.size() / 2));
    sizes.resize(2 * std::size_t(listed), 0.5F);
    std::vector<int> mask(total);
    std::iota(mask.begin(), mask.end(), 0);
    if (kind != Head::Kind::kRegion && section.has("mask")) {
      mask = section.integers("mask", 0, listed - 1);
    }
    Head head{kind, count("classes", 20)};
    for (const std::size_t anchor : mask)
      head.anchors.push_back({sizes[2 * anchor], sizes[2 * anchor + 1]});
    return head;
  }

  Head masked_head(Head::Kind kind) const {
    Head yolo = head(kind);
    yolo.scale_xy = section.real("scale_x_y", 1);
    // Darknet takes any other kind for plain IoU, and its "greedy" for DIoU with a fixed power.
    const std::string nms = section.word("nms_kind", "default");
    constexpr float kUsualPower = 0.6F;
    if (nms == "greedynms") yolo.distance_power = kUsualPower;
    if (nms == "diounms") yolo.distance_power = section.real("beta_nms", kUsualPower);
    return yolo;
  }

  Layer yolo() const {
    Head yolo = masked_head(Head::Kind::kYolo);
    yolo.new_coords = section.flag("new_coords");
    return after_previous(std::move(yolo));
  }

  Layer gaussian_yolo() const {
    Head yolo = masked_head(Head::Kind::kGaussian);
    const std::string point = section.word("yolo_point", "center");
    yolo.centre_shift = point == "left_top" ? 0.5F : point == "right_bottom" ? -0.5F : 0;
    return after_previous(std::move(yolo));
  }

  Layer detection() const {
    if (count("coords", 4) != 4) throw section.error("coords", "must be 4");
    Head grid{Head::Kind::kGrid, count("classes", 1), std::vector<Head::Anchor>(side("num", 1))};
    grid.softmax = section.flag("softmax");
    grid.side = side("side", 7);
    grid.squares_sizes = section.flag("sqrt");
    return after_previous(std::move(grid));
  }

  Layer region() const {
    if (count("coords", 4) != 4) throw section.error("coords", "must be 4");
    Head region = head(Head::Kind::kRegion);
    region.tree = tree();
    region.softmax = section.flag("softmax") || !region.tree.empty();
    return after_previous(std::move(region));
  }
};

struct SectionKind {
  std::string_view name;
  Layer (LayerReader::*read)() const;
  std::string_view alias = name;
};

constexpr std::array<SectionKind, 27> kSectionKinds = {{
    {"convolutional", &LayerReader::convolutional, "conv"},
    {"connected", &LayerReader::connected, "conn"},
    {"maxpool", &LayerReader::maxpool, "max"},
    {"avgpool", &LayerReader::avgpool, "avg"},
    {"local", &LayerReader::local},
    {"local_avgpool", &LayerReader::local_avgpool, "local_avg"},
    {"batchnorm", &LayerReader::batchnorm},
    {"lrn", &LayerReader::lrn, "normalization"},
    {"activation", &LayerReader::activation_alone},
    {"logistic", &LayerReader::logistic},
    {"crop", &LayerReader::crop},
    {"route", &LayerReader::route},
    {"shortcut", &LayerReader::shortcut},
    {"scale_channels", &LayerReader::multiply},
    {"sam", &LayerReader::multiply},
    {"upsample", &LayerReader::upsample},
    {"reorg", &LayerReader::reorg},
    {"reorg3d", &LayerReader::reorg3d},
    {"softmax", &LayerReader::softmax, "soft"},
    {"dropout", &LayerReader::identity},
    {"empty", &LayerReader::identity, "silence"},
    {"cost", &LayerReader::identity},
    {"contrastive", &LayerReader::identity},
    {"yolo", &LayerReader::yolo},
    {"Gaussian_yolo", &LayerReader::gaussian_yolo, "gaussian_yolo"},
    {"detection", &LayerReader::detection},
    {"region", &LayerReader::region},
}};

constexpr std::array<std::string_view, 5> kRecurrentSections = {"rnn", "gru", "lstm", "crnn",
                                                                "conv_lstm"};

void read_weighting(const Section& section, Storage& storage) {
  const std::string type = section.word("weights_type", "none");
  if (type == "per_channel") {
    storage.weighting = Storage::Weighting::kPerChannel;
  } else if (type == "per_feature" || type == "per_layer") {
    storage.weighting = Storage::Weighting::kPerInput;
  } else if (type != "none") {
    throw section.error("weights_type", "must be none, per_feature or per_channel");
  }
  const std::string normalization = section.word("weights_normalization", "none");
  if (normalization == "softmax") {
    storage.normalization = Storage::Normalization::kSoftmax;
  } else if (normalization == "relu" || normalization == "avg_relu") {
    storage.normalization = Storage::Normalization::kRelu;
  } else if (normalization != "none") {
    throw section.error("weights_normalization", "must be none, relu or softmax");
  }
}

int read_shared(const Section& section, const Layer& layer, const Graph& graph) {
  const int index = graph.size() - 1;
  int source = section.integer("share_index", 0, -index, index - 1);
  if (source < 0) source += index;
  const Layer& other = graph.layers[source];
  if (other.type != layer.type || other.shape.channels != layer.shape.channels ||
      graph.weight_count(source) != graph.weight_count(index) ||
      (layer.activation == Activation::kPrelu && other.activation != Activation::kPrelu)) {
    throw section.error("share_index", "must name a convolution with weights of the same shape");
  }
  return source;
}

}  // namespace

Layer read_layer(const Section& section, const Graph& graph, ClassTrees& trees) {
  const std::string& name = section.name();
  for (const SectionKind& kind : kSectionKinds) {
    if (name != kind.name && name != kind.alias) continue;
    Layer layer = (LayerReader{section, graph, trees}.*kind.read)();
    layer.type = kind.name;
    if (layer.activation == Activation::kPrelu && layer.type != "convolutional" &&
        layer.type != "connected")
      throw section.error("activation", "is only for convolutional and connected layers");
    return layer;
  }
  const bool recurrent = std::count(kRecurrentSections.begin(), kRecurrentSections.end(), name) > 0;
  throw Error(section.place(), text('[', name, "] is ",
                                    recurrent ? "a recurrent layer, and those are not supported"
                                              : "an unknown or unsupported section"));
}

Storage read_storage(const Section& section, const Layer& layer, const Graph& graph) {
  Storage storage;
  storage.normalized =
      layer.type == "batchnorm" || section.flag("batch_normalize") || section.flag("cbn");
  storage.lacks_scales = layer.type != "batchnorm" && section.flag("dontloadscales");
  if (layer.type == "convolutional") {
    storage.flipped = section.flag("flipped");
    if (section.has("share_index")) storage.shared = read_shared(section, layer, graph);
  }
  if (layer.as<Shortcut>() != nullptr) read_weighting(section, storage);
  const auto* conv = layer.as<Convolution>();
  storage.absent =
      storage.shared || (section.flag("dontload") && (conv == nullptr || !conv->uniform));
  return storage;
}

}  // namespace yolo
