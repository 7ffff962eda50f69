#include "graph/graph.hpp"

#include <algorithm>
#include <climits>
#include <utility>

#include "base/text.hpp"

namespace yolo {
namespace {

constexpr int kMaxChannels = 1 << 20;
constexpr std::uint64_t kMaxValues = 1 << 28;
constexpr std::uint64_t kMaxWeights = 1 << 29;

// Too large either way, but clamped so that check_shape sees it.
int saturate(std::int64_t length) {
  return static_cast<int>(std::min<std::int64_t>(length, INT_MAX));
}

Shape slide_over(const Shape& input, const Window& window, int channels) {
  return {channels, outputs_along(window.y, input.height), outputs_along(window.x, input.width)};
}

void check_weights(double count) {
  if (count > kMaxWeights)
    throw Error(text("has more than the limit of ", kMaxWeights, " weights"));
}

void check_tree(const ClassTree& tree, std::size_t classes) {
  if (!tree.empty() && tree.size() != classes)
    throw Error(text("its tree has ", tree.size(), " lines, but there are ", classes, " classes"));
}

// One shape rule for each operation.
struct ShapeRule {
  const Graph& graph;
  const std::vector<int>& inputs;
  const Shape& first = graph.shape_of(inputs.front());

  std::string describe(int tensor) const {
    const Shape& shape = graph.shape_of(tensor);
    return tensor == kNetworkInput ? text("the input is ", shape)
                                   : text("layer ", tensor, " is ", shape);
  }

  SizeError disagreement(const char* what, int other) const {
    return SizeError(text(what, ": ", describe(inputs.front()), " but ", describe(other)));
  }

  Shape slid(const Window& window, int channels) const {
    return slide_over(first, window, channels);
  }

  Shape operator()(const Convolution& conv) const {
    if (first.channels % conv.groups != 0 || conv.filters % conv.groups != 0) {
      throw Error(text("groups=", conv.groups, " must divide both the ", first.channels,
                       " input channels and the ", conv.filters, " filters"));
    }
    const int group_channels = first.channels / conv.groups;
    check_weights(1.0 * conv.filters * group_channels * conv.window.y.size * conv.window.x.size);
    return slid(conv.window, conv.filters);
  }

  Shape operator()(const MaxPool& pool) const { return slid(pool.window, first.channels); }

  Shape operator()(const LocalConvolution& local) const {
    const Shape shape = slid(local.window, local.filters);
    check_weights(1.0 * local.filters * shape.height * shape.width * first.channels *
                  local.window.y.size * local.window.x.size);
    return shape;
  }

  Shape operator()(const ChannelMax& pool) const {
    if (pool.channels > first.channels)
      throw Error(text("out_channels=", pool.channels, " is too many: ", describe(inputs[0])));
    return {pool.channels, first.height, first.width};
  }

  Shape operator()(const WindowAverage& pool) const { return slid(pool.window, first.channels); }

  Shape operator()(const ResponseNorm& /*norm*/) const { return first; }

  Shape operator()(const AveragePool& /*pool*/) const { return {first.channels, 1, 1}; }

  Shape operator()(const Route& route) const {
    std::int64_t channels = 0;
    for (const int input : inputs) {
      const Shape& shape = graph.shape_of(input);
      if (shape.height != first.height || shape.width != first.width) {
        throw disagreement("the routed layers differ in size", input);
      }
      if (shape.channels % route.groups != 0) {
        throw Error(
            text("groups=", route.groups, " must divide the channels, but ", describe(input)));
      }
      channels += shape.channels / route.groups;
    }
    return {saturate(channels), first.height, first.width};
  }

  Shape operator()(const Shortcut& /*shortcut*/) const {
    for (const int input : inputs) {
      const Shape& shape = graph.shape_of(input);
      if (shape.width / first.width != shape.height / first.height ||
          first.width / shape.width != first.height / shape.height) {
        throw disagreement("the added layers differ in proportions", input);
      }
    }
    return first;
  }

  Shape operator()(const Multiply& /*multiply*/) const {
    const Shape& source = graph.shape_of(inputs.back());
    const bool same_size = first.height == source.height && first.width == source.width;
    if ((first.channels != source.channels && first.channels != 1) ||
        (!same_size && first.pixels() != 1)) {
      throw disagreement("the multiplied layers differ in shape", inputs.back());
    }
    return source;
  }

  Shape operator()(const Upsample& upsample) const {
    const int stride = upsample.stride;
    if (stride < 0) return {first.channels, first.height / -stride, first.width / -stride};
    return {first.channels, first.height * stride, first.width * stride};
  }

  Shape operator()(const Reorg& reorg) const {
    const int stride = reorg.stride;
    const int block = stride * stride;
    if (reorg.kind != Reorg::Kind::kSpaceToDepth && first.channels % block != 0) {
      throw Error(
          text("the channels must be a multiple of ", block, ", but ", describe(inputs[0])));
    }
    if (reorg.kind == Reorg::Kind::kDepthToSpace) {
      return {first.channels / block, first.height * stride, first.width * stride};
    }
    if (first.height % stride != 0 || first.width % stride != 0) {
      throw SizeError(
          text("the size must be a multiple of ", stride, ", but ", describe(inputs[0])));
    }
    return {saturate(std::int64_t{first.channels} * block), first.height / stride,
            first.width / stride};
  }

  Shape operator()(const Softmax& softmax) const {
    check_tree(softmax.tree, softmax.spatial ? first.channels : first.count());
    if (softmax.spatial) return first;
    if (first.count() % softmax.groups != 0) {
      throw Error(text("groups=", softmax.groups, " must divide the ", first.count(), " inputs"));
    }
    return {static_cast<int>(first.count()), 1, 1};
  }

  Shape operator()(const Identity& /*identity*/) const { return first; }
  Shape operator()(const Positive& /*positive*/) const { return first; }

  Shape operator()(const Head& head) const {
    check_tree(head.tree, head.classes);
    if (head.kind == Head::Kind::kGrid) {
      const std::uint64_t values =
          (head.classes + 5 * std::uint64_t{head.anchors.size()}) * head.side * head.side;
      if (values != first.count())
        throw Error(
            text("side, num and classes need ", values, " inputs, but ", describe(inputs[0])));
      return {static_cast<int>(values), 1, 1};
    }
    const std::uint64_t needed = std::uint64_t{head.anchors.size()} * head.fields();
    if (needed != static_cast<std::uint64_t>(first.channels)) {
      throw Error(text(head.anchors.size(), " anchors with classes=", head.classes,
                       " need filters=", needed, " in the layer before, which has ",
                       first.channels));
    }
    return first;
  }
};

Shape shape_rule(const Graph& graph, const Layer& layer) {
  Shape shape = std::visit(ShapeRule{graph, layer.inputs}, layer.operation);
  check_shape(shape);
  if (layer.blur) check_shape(shape = slide_over(shape, *layer.blur, shape.channels));
  return shape;
}

}  // namespace

int outputs_along(const Slide& slide, int inputs) {
  const std::int64_t room = std::int64_t{inputs} + slide.before + slide.after - extent(slide);
  return room < 0 ? 0 : saturate(room / slide.stride + 1);
}

Head::Field Head::field_of(int channel) const {
  const int field = channel % fields();
  if (field >= objectness()) return field == objectness() ? Field::kObjectness : Field::kClass;
  if (field % coordinate_step() != 0) return Field::kUncertainty;
  return field < 2 * coordinate_step() ? Field::kOffset : Field::kSize;
}

void check_shape(const Shape& shape) {
  if (shape.channels < 1 || shape.height < 1 || shape.width < 1) {
    throw SizeError(text("a tensor of ", shape, " is empty"));
  }
  if (shape.height > kMaxSide || shape.width > kMaxSide || shape.channels > kMaxChannels ||
      std::uint64_t{shape.pixels()} * shape.channels > kMaxValues) {
    throw Error(text("a tensor of ", shape, " is past the limits of ", kMaxSide, " a side, ",
                     kMaxChannels, " channels and ", kMaxValues, " values"));
  }
}

void Graph::add(Layer layer) {
  layer.shape = shape_rule(*this, layer);
  layers.push_back(std::move(layer));
}

void Graph::resize(const Shape& shape) {
  check_shape(input = shape);
  for (Layer& layer : layers) layer.shape = shape_rule(*this, layer);
}

Shape Graph::unblurred_shape(int layer) const {
  const Layer& self = layers[layer];
  return self.blur ? std::visit(ShapeRule{*this, self.inputs}, self.operation) : self.shape;
}

const Format& Graph::format_of(int tensor) const {
  static const Format floats;
  if (!integers) return floats;
  return tensor == kNetworkInput ? integers->input : integers->layers[tensor].format;
}

const IntegerLayer* Graph::integers_of(int layer) const {
  return format_of(layer).is_integer() ? &integers->layers[layer] : nullptr;
}

const Datapath* Graph::datapath_of(int layer) const {
  const IntegerLayer* numbers = integers_of(layer);
  return numbers != nullptr && numbers->datapath ? &*numbers->datapath : nullptr;
}

Graph Graph::without_weights() const {
  Graph bare{input, letterbox, {}, std::nullopt, named_outputs};
  for (Layer layer : layers) {
    if (auto* conv = std::get_if<Convolution>(&layer.operation))
      *conv = {conv->window, conv->filters, conv->groups, {}, {}, conv->binary, conv->uniform};
    if (auto* local = std::get_if<LocalConvolution>(&layer.operation))
      *local = {local->window, local->filters};
    bare.layers.push_back(std::move(layer));
  }
  return bare;
}

std::vector<int> Graph::heads() const {
  std::vector<int> found;
  for (int index = 0; index < size(); ++index) {
    if (layers[index].as<Head>() != nullptr) found.push_back(index);
  }
  return found;
}

std::vector<int> Graph::outputs() const {
  std::vector<int> tensors = heads();
  for (int& tensor : tensors) tensor = layers[tensor].inputs.front();
  if (tensors.empty()) tensors = named_outputs;
  if (tensors.empty()) tensors.push_back(size() - 1);
  return tensors;
}

std::size_t Graph::weight_count(int layer) const {
  const auto* conv = layers[layer].as<Convolution>();
  if (conv == nullptr) return 0;
  const std::size_t channels = shape_of(layers[layer].inputs.front()).channels / conv->groups;
  return channels * conv->filters * conv->window.y.size * conv->window.x.size;
}

std::size_t Graph::local_weight_count(int layer) const {
  const auto* local = layers[layer].as<LocalConvolution>();
  if (local == nullptr) return 0;
  return layers[layer].shape.count() * shape_of(layers[layer].inputs.front()).channels *
         local->window.y.size * local->window.x.size;
}

std::uint64_t Graph::multiply_adds(int layer) const {
  return std::uint64_t{weight_count(layer)} * unblurred_shape(layer).pixels() +
         local_weight_count(layer);
}

}  // namespace yolo
