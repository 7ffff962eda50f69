#include "yolo/quantizer.hpp"

#include <algorithm>
#include <utility>

#include "api/model_state.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "golden/import.hpp"
#include "graph/channels.hpp"
#include "image/resize.hpp"
#include "quantize/encode.hpp"
#include "quantize/encode_fixed.hpp"
#include "quantize/quality.hpp"
#include "runtime/isa.hpp"
#include "runtime/values.hpp"

namespace yolo {
namespace {

constexpr std::size_t kMeasuredImages = 8;
constexpr std::size_t kMeasuredValues = 1 << 20;  // Small tensors say little, so more are kept.

// The quantiser's errors know the layer, but not the file.
template <class Action>
void naming(const std::string& file, const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    throw Error({file, 0, error.place().layer}, error.cause());
  }
}

// A map that gives every weight needs no weights file.
ModelFiles read_for_import(const std::filesystem::path& cfg, const ModelOptions& options,
                           const DumpMap& map) {
  ModelFiles files = read_model(cfg, options, Weights::kImported);
  const std::vector<int> missing = layers_left_out(map, files.network.graph);
  try {
    return missing.empty() ? std::move(files) : read_model(cfg, options, Weights::kNeeded);
  } catch (const Error& error) {
    throw Error(error.place(), text(error.cause(),
                                    "; it is needed because the map has no weights "
                                    "or biases for ",
                                    layers_text(missing)));
  }
}

ModelFiles read_float_model(const std::filesystem::path& cfg, const ModelOptions& options,
                            const std::optional<DumpMap>& map) {
  ModelFiles files =
      map ? read_for_import(cfg, options, *map) : read_model(cfg, options, Weights::kNeeded);
  if (files.network.graph.integers)
    throw Error({cfg.string()}, "is quantised already; start from its .cfg");
  naming(cfg.string(), [&] { check_integer_form(files.network.graph); });
  return files;
}

// None for a scheme of rescales.
std::optional<Design> design_for(const Graph& graph, const QuantizeOptions& options) {
  const std::string scheme = lowercase(options.scheme);
  if (scheme == "dpu" || scheme == "fixed") return make_design(graph, options);
  scheme_named(scheme);
  if (!options.settings.empty() || !options.formats.empty() || !options.method.empty() ||
      options.aids || !options.import_map.empty())
    throw Error(
        "imports, settings, formats, a method and aids are for the dpu and fixed schemes, "
        "not " +
        scheme);
  return std::nullopt;
}

}  // namespace

std::vector<std::string> quantization_schemes() {
  std::vector<std::string> names(kSchemes.size());
  std::transform(kSchemes.begin(), kSchemes.end(), names.begin(),
                 [](const Scheme& scheme) { return scheme.name; });
  names.insert(names.end(), {"dpu", "fixed"});
  return names;
}

struct Quantizer::State {
  std::string file;
  QuantizeOptions options;
  ModelOptions model_options;
  const Kernels* kernels;
  std::optional<DumpMap> map;
  ModelFiles files;
  Graph& graph = files.network.graph;
  std::optional<Design> design;
  ThreadPool pool;
  std::optional<Calibrator> calibrator;  // From the first image on.
  Resizer resizer;
  std::vector<Tensor> measured;
  StratifiedSample activations;  // Only for `fixed`.

  State(const std::filesystem::path& cfg, QuantizeOptions given, const ModelOptions& model)
      : file(cfg.string()),
        options(std::move(given)),
        model_options(model),
        kernels(calibration_isa(model.isa).kernels),
        map(options.import_map.empty() ? std::nullopt
                                       : std::optional(read_dump_map(options.import_map))),
        files(read_float_model(cfg, model, map)),
        design(design_for(graph, options)),
        pool(thread_count(model.threads)) {
    graph.letterbox = options.letterbox.value_or(graph.letterbox);
    if (!map) return;
    const std::vector<std::string> warnings = import_map(*map, options.import_map, graph, *design);
    files.warnings.insert(files.warnings.end(), warnings.begin(), warnings.end());
  }

  const Scheme& scheme() const { return scheme_named(lowercase(options.scheme)); }

  bool is_fixed() const { return design && !design->dpu; }

  // Sixteen bits lose nothing that careful rounding could win back.
  bool compensates() const { return !options.fast && (design ? design->aids : scheme().bits < 16); }

  Calibrator& started() {
    if (!calibrator) calibrator.emplace(graph, kernels, compensates(), pool, options.even_pairs);
    return *calibrator;
  }

  void add(const Tensor& input, std::size_t most_measured) {
    naming(file, [&] { started().add(input, is_fixed() ? &activations : nullptr); });
    if (measured.size() < most_measured) measured.push_back(input);
  }

  void require_sweep() const {
    if (!is_fixed()) throw Error("only the fixed scheme has widths to choose from");
    if (measured.empty()) throw Error("choosing a width needs at least one calibration image");
  }

  FixedModel encode(const std::function<void(int)>& done) {
    const Calibration none;
    const Calibration& calibration = calibrator ? calibrator->calibration() : none;
    if (design) return encode_fixed(graph, calibration, *design, pool, done);
    return {yolo::encode(graph, calibration, scheme(), pool, done), {}};
  }
};

Quantizer::Quantizer(const std::filesystem::path& cfg, const QuantizeOptions& options,
                     const ModelOptions& model)
    : state_(std::make_unique<State>(cfg, options, model)) {}
Quantizer::Quantizer(Quantizer&& other) noexcept = default;
Quantizer& Quantizer::operator=(Quantizer&& other) noexcept = default;
Quantizer::~Quantizer() = default;

Shape Quantizer::input_shape() const { return state_->graph.input; }
const std::vector<std::string>& Quantizer::warnings() const { return state_->files.warnings; }

bool Quantizer::needs_images() const {
  return !state_->design || state_->design->needs_images(state_->graph);
}

void Quantizer::add(const ImageView& image) {
  State& state = *state_;
  const Graph& graph = state.graph;
  const Fit fit = graph.heads().empty() ? Fit::kCrop
                  : graph.letterbox     ? Fit::kLetterbox
                                        : Fit::kStretch;
  const Executor& executor = state.started().stepper().executor;
  state.resizer.resize(image, fit, state.options.resize, graph.input,
                       reinterpret_cast<float*>(executor.input().data));
  state.add(executor.floats(kNetworkInput), kMeasuredImages);
}

void Quantizer::add(const Tensor& input) {
  state_->add(input, std::max(kMeasuredImages, kMeasuredValues / state_->graph.input.count()));
}

std::vector<LayerQuality> Quantizer::save(const std::filesystem::path& path,
                                          const std::function<void(int, int)>& progress) {
  State& state = *state_;
  if (state.measured.empty() && needs_images())
    throw Error("quantising needs at least one calibration image");
  QuantizedModel model{state.files.cfg, {}, state.files.labels};
  Gains gains;
  naming(state.file, [&] {
    FixedModel encoded = state.encode([&](int layer) {
      if (progress) progress(layer + 1, state.graph.size());
    });
    model.network.graph = std::move(encoded.graph);
    gains = std::move(encoded.gains);
  });
  write_file(path, to_bytes(model));
  std::vector<LayerQuality> layers = describe_layers(model.network.graph);
  if (state.measured.empty()) return layers;
  Stepper integers(model.network.graph, state.kernels, state.pool);
  measure_quality(state.calibrator->stepper(), integers, gains, state.measured, layers);
  return layers;
}

WidthLosses Quantizer::losses(int bits) const {
  const State& state = *state_;
  state.require_sweep();
  if (bits < 2 || bits > 16) throw Error("a width must be from 2 to 16 bits");
  StratifiedSample weights;
  StratifiedSample biases;
  for (const Layer& layer : state.graph.layers) {
    if (const auto* conv = layer.as<Convolution>()) {
      weights.add(conv->weights.data(), conv->weights.size());
      biases.add(conv->bias.data(), conv->bias.size());
    }
  }
  const LayerDesign& types = state.design->layers.front();
  const auto best = [bits](const StratifiedSample& sample, OpenType type) {
    type.bits = bits;
    return sample.best_format(type);
  };
  return {bits, best(weights, types.weights), best(biases, types.biases),
          best(state.activations, types.activations)};
}

Model Quantizer::model(const std::vector<std::string>& formats) {
  State& state = *state_;
  state.require_sweep();
  QuantizeOptions options = state.options;
  options.formats.insert(options.formats.end(), formats.begin(), formats.end());
  const Design design = make_design(state.graph, options);
  ModelFiles files{{}, {}, state.files.labels};
  naming(state.file, [&] {
    files.network.graph =
        encode_fixed(state.graph, state.calibrator->calibration(), design, state.pool).graph;
  });
  return Model(Model::State::make(state.file, std::move(files), state.model_options));
}

Model Quantizer::float_model() const {
  return Model(Model::State::make(state_->file, state_->files, state_->model_options));
}

}  // namespace yolo
