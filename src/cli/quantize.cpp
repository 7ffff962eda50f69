#include <cmath>
#include <iomanip>
#include <memory>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "cli/sweep.hpp"
#include "image/inputs.hpp"

namespace yolo::cli {
namespace {

namespace fs = std::filesystem;

struct QuantizeArguments {
  ModelArguments model;
  QuantizeOptions options;
  std::vector<std::string> calibration;
  std::string output;
  SweepArguments sweep;
  bool json = false;
};

// Before the work, not after it.
void check_output(const fs::path& path) {
  if (path.empty()) return;
  const fs::path folder = fs::absolute(path).parent_path();
  if (!fs::is_directory(folder))
    throw Error({path.string()}, "cannot be written: there is no such folder");
  if (fs::is_directory(path)) throw Error({path.string()}, "is a folder");
}

// True if every picture could be read.
template <class AnyQuantizer>
bool calibrate(AnyQuantizer& quantizer, bool gray, const std::vector<Input>& inputs) {
  Progress progress(inputs.size(), "images");
  bool all_good = true;
  std::size_t done = 0;
  for (const Input& input : inputs) {
    std::optional<Image> image;
    try {
      image = Image::decode(input.read(), gray);
    } catch (const Error& error) {
      progress.hide();
      print_error(input.path + ": " + error.cause());
      all_good = false;
    }
    if (image) quantizer.add(*image);
    progress.show(++done);
  }
  return all_good;
}

std::string scales_text(const LayerQuality& layer) {
  const auto number = [](float scale) {
    int exponent = 0;
    return std::frexp(scale, &exponent) == 0.5F ? text("2^", exponent - 1)
                                                : text(std::setprecision(3), scale);
  };
  return number(layer.smallest_scale) +
         (layer.largest_scale == layer.smallest_scale ? "" : " to " + number(layer.largest_scale));
}

FixedPoint output_point(const LayerQuality& layer) {
  return {layer.bits, -std::ilogb(layer.smallest_scale)};
}

std::string point_text(const std::optional<FixedPoint>& point) {
  return point ? text('<', point->bits, ',', point->bits - point->position, "> p=", point->position)
               : "";
}

void print_layers_table(const std::vector<LayerQuality>& layers, bool fixed_point) {
  const auto row = [](const std::string& index, const std::string& type, const std::string& formats,
                      const std::string& ratio, const std::string& saturated) {
    print_line(text(std::setw(5), index, "  ", std::left, std::setw(15), type, formats, std::right,
                    std::setw(8), ratio, std::setw(14), saturated));
  };
  const auto points = [](const std::string& output, const std::string& weights,
                         const std::string& biases) {
    return text(std::left, std::setw(15), output, std::setw(15), weights, std::setw(15), biases);
  };
  const auto scales = [](const std::string& format, const std::string& range) {
    return text(std::left, std::setw(8), format, std::setw(22), range);
  };
  const auto figure = [](std::optional<double> value, double factor, int decimals) {
    return value ? text(std::fixed, std::setprecision(decimals), factor * *value) : "-";
  };
  row("layer", "type",
      fixed_point ? points("output", "weights", "biases") : scales("format", "scale"), "SNR, dB",
      "saturated, %");
  for (const LayerQuality& layer : layers) {
    row(text(layer.layer), layer.type,
        fixed_point ? points(point_text(output_point(layer)), point_text(layer.weights),
                             point_text(layer.biases))
                    : scales(text("int", layer.bits), scales_text(layer)),
        figure(layer.signal_to_noise, 1, 1), figure(layer.saturated, 100, 3));
  }
}

Json layers_json(const std::vector<LayerQuality>& layers, bool fixed_point) {
  const auto figure = [](std::optional<double> value, int decimals) {
    return value ? Json(rounded(*value, decimals)) : Json();
  };
  Json list = Json::array();
  for (const LayerQuality& layer : layers) {
    Json entry = {{"index", layer.layer},
                  {"type", layer.type},
                  {"bits", layer.bits},
                  {"scale", {layer.smallest_scale, layer.largest_scale}},
                  {"snr_db", figure(layer.signal_to_noise, 2)},
                  {"saturated", figure(layer.saturated, 8)}};
    if (fixed_point) entry["position"] = output_point(layer).position;
    if (layer.weights && layer.biases) {
      entry["weights"] = {{"bits", layer.weights->bits}, {"position", layer.weights->position}};
      entry["biases"] = {{"bits", layer.biases->bits}, {"position", layer.biases->position}};
    }
    list.push_back(entry);
  }
  return list;
}

bool has_fixed_points(const QuantizeOptions& options) {
  return options.scheme == "dpu" || options.scheme == "fixed";
}

void print_stages(const std::array<StageQuality, kFaceStages>& stages,
                  const QuantizeArguments& arguments) {
  const bool fixed_point = has_fixed_points(arguments.options);
  Json list = Json::array();
  for (int index = 0; index < kFaceStages; ++index) {
    const StageQuality& stage = stages[index];
    list.push_back({{"name", kFaceStageNames[index]},
                    {"inputs", stage.inputs},
                    {"file_bytes", stage.file_bytes},
                    {"parameter_bytes", stage.parameter_bytes},
                    {"activation_bytes", stage.activation_bytes},
                    {"layers", layers_json(stage.layers, fixed_point)}});
    if (arguments.json) continue;
    print_line(text(index > 0 ? "\n" : "", kFaceStageNames[index], ": calibrated on ", stage.inputs,
                    " inputs; ", stage.parameter_bytes, " bytes of weights and biases, ",
                    stage.activation_bytes, " of tensors"));
    print_layers_table(stage.layers, fixed_point);
  }
  if (arguments.json) print_line(to_text({{"stages", list}}));
}

Status quantize_cascade(const QuantizeArguments& arguments) {
  if (arguments.sweep.enabled || arguments.calibration.empty()) {
    print_error("a face cascade needs --calib, and has no --sweep");
    return kWrongUsage;
  }
  FaceQuantizer quantizer(arguments.model.path, arguments.options, arguments.model.options);
  print_warnings(quantizer.warnings());
  const bool all_good = calibrate(quantizer, false, find_inputs(arguments.calibration));
  print_stages(quantizer.save(arguments.output), arguments);
  return all_good ? kSuccess : kFailure;
}

Status quantize(const QuantizeArguments& arguments) {
  if (arguments.model.is_cascade()) return quantize_cascade(arguments);
  const bool sweeps = arguments.sweep.enabled;
  check_output(sweeps ? arguments.sweep.plot : arguments.output);
  const QuantizeOptions& options = arguments.options;
  Quantizer quantizer(arguments.model.path, options, arguments.model.options);
  print_warnings(quantizer.warnings());
  if (arguments.calibration.empty() && (sweeps || quantizer.needs_images())) {
    print_error("--calib is required: without images, ranges would be guesses");
    return kWrongUsage;
  }
  const bool all_good =
      arguments.calibration.empty() || calibrate(quantizer, quantizer.input_shape().channels == 1,
                                                 find_inputs(arguments.calibration));

  if (sweeps) {
    const Status status =
        sweep(quantizer, arguments.model, options, arguments.sweep, arguments.json);
    return all_good ? status : kFailure;
  }

  std::optional<Progress> progress;
  const std::vector<LayerQuality> layers =
      quantizer.save(arguments.output, [&](int done, int total) {
        if (!progress) progress.emplace(total, "layers");
        progress->show(done);
      });
  progress.reset();
  if (arguments.json) {
    print_line(to_text({{"layers", layers_json(layers, has_fixed_points(options))}}));
  } else {
    print_layers_table(layers, has_fixed_points(options));
  }
  return all_good ? kSuccess : kFailure;
}

void add_design_options(CLI::App& command, QuantizeOptions& options) {
  const char* const group = "For dpu and fixed";
  add_path(command, "--settings", options.settings,
           "A design's arithmetic, such as designs/8x16.json")
      ->type_name("FILE")
      ->group(group);
  command
      .add_option("--format", options.formats,
                  "W[,I[,Q[,O]]] or ap_fixed<...>, perhaps after weights=, biases=, activations=, "
                  "input=, LAYER= or LAYER.weights=; repeatable")
      ->type_name("TYPE")
      ->allow_extra_args(false)
      ->group(group);
  add_path(command, "--import", options.import_map,
           "Take your own integers and positions from a map; yolo-cli map prints a blank one")
      ->group(group);
  command.add_option("--method", options.method, "How to choose the positions that are left open")
      ->type_name("NAME")
      ->check(CLI::IsMember({"min-diff", "non-overflow"}, CLI::ignore_case))
      ->group(group);
  command
      .add_flag_function(
          "--aids,!--no-aids", [&options](std::int64_t count) { options.aids = count > 0; },
          "Equalise channels, compensate rounding and correct biases (default: only for dpu)")
      ->group(group);
}

}  // namespace

Command add_quantize(CLI::App& command) {
  auto arguments = std::make_shared<QuantizeArguments>();
  QuantizeOptions& options = arguments->options;
  arguments->model.declare(command);
  arguments->model.allow_random_weights(command);
  command.get_option("--model")->description("A Darknet .cfg, or the folder of a face cascade");
  command.get_option("--isa")->description(
      "For the float network (default: avx2, for the same file everywhere)");
  const CLI::Option* scheme =
      command
          .add_option("--scheme", options.scheme,
                      "The arithmetic (default: int8, or fixed with a format or settings)")
          ->type_name("NAME")
          ->transform(CLI::IsMember(quantization_schemes(), CLI::ignore_case));
  command
      .add_option("--calib", arguments->calibration,
                  "Unlabelled images, folders or lists; a few dozen images are enough")
      ->type_name("INPUT");
  CLI::Option* output = command
                            .add_option("-o,--output", arguments->output,
                                        "The .safetensors to write; for a cascade, a folder")
                            ->type_name("FILE");
  command.add_flag("--fast", options.fast, "Round each weight on its own");
  command.add_flag_function(
      "--letterbox,!--no-letterbox",
      [&options](std::int64_t count) { options.letterbox = count > 0; },
      "Keep pictures' proportions, now and in the model (default: the cfg's letter_box)");
  add_resize(command, options.resize);
  command.add_flag("--json", arguments->json, "Print the table as JSON");
  add_design_options(command, options);
  output->excludes(arguments->sweep.declare(command));
  command.callback([arguments, scheme] {
    QuantizeOptions& given = arguments->options;
    const bool sweeps = arguments->sweep.enabled;
    if (scheme->empty() && (sweeps || !given.formats.empty() || !given.settings.empty()))
      given.scheme = "fixed";
    if (!sweeps && arguments->output.empty()) throw CLI::RequiredError("--output");
    // The extension also keeps a slip of the hand from replacing a cfg, weights or a picture.
    if (!sweeps && !arguments->model.is_cascade() &&
        lowercase(fs::path(arguments->output).extension().string()) != ".safetensors")
      throw CLI::ValidationError("--output", arguments->output + " does not end in .safetensors");
    if (sweeps && given.scheme != "fixed")
      throw CLI::ValidationError("--sweep", "is for the fixed scheme");
  });
  command.footer(
      "Examples:\n"
      "  yolo-cli quantize -m my.cfg --scheme int8 --calib photos -o my-int8.safetensors\n"
      "  yolo-cli detect -m my-int8.safetensors photos\n"
      "  yolo-cli quantize -m models/mtcnn --calib photos -o models/mtcnn-int8\n"
      "  yolo-cli eval -m my.cfg -m my-int8.safetensors labelled\n"
      "  yolo-cli quantize -m my.cfg --scheme dpu --calib photos -o my-dpu.safetensors\n"
      "  yolo-cli quantize -m my.cfg --format 16,8 --format 0.weights=16,6 -o my-q88.safetensors\n"
      "  yolo-cli quantize -m my.cfg --settings designs/window.json -o my-hls.safetensors\n"
      "  yolo-cli quantize -m my.cfg --sweep --calib photos --labels labelled --plot widths.svg");
  return [arguments] { return quantize(*arguments); };
}

}  // namespace yolo::cli
