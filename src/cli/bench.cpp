#include <climits>
#include <cmath>
#include <map>
#include <memory>
#include <set>

#include "base/text.hpp"
#include "cli/bench_output.hpp"
#include "cli/bench_run.hpp"
#include "cli/commands.hpp"
#include "cli/models.hpp"
#include "cli/progress.hpp"
#include "cli/table.hpp"
#include "eval/evaluate.hpp"

namespace yolo::cli {
namespace {

struct BenchArguments {
  ModelArguments common;
  std::vector<ModelArguments> models;
  std::vector<std::string> inputs;
  int runs = 0;
  double seconds = 5;
  bool json = false;
  bool profile = false;
  std::filesystem::path trace;
  bool energy = false;  // Asked for by any option; a table tries anyway.
  EnergyOptions meter;
  std::vector<std::string> running;  // For each model.
  std::optional<TableFormat> table;

  EnergyMeter meter_for(std::size_t model) const {
    EnergyOptions options = meter;
    if (!running.empty()) options.running = running[model];
    return EnergyMeter(options);
  }
};

void add_sustained_run(const SustainedRun& run, Json& report) {
  report["frames"] = run.frames.count();
  report["frames_per_second"] = rounded(run.frames_a_second(), 4);
  report["frame_ms"] = percentile(run.frames, 50);
  report["frame_p90_ms"] = percentile(run.frames, 90);
  report["frame_p99_ms"] = percentile(run.frames, 99);
  report["energy"] = energy_json(run);
}

std::vector<std::string> energy_notes(const SustainedRun& run) {
  return run.power ? run.power->notes : std::vector{"energy is unavailable: " + run.why_no_power};
}

void print_summary(const Json& report) {
  const auto milliseconds = [&](const char* key) { return with_decimals(report[key], 2) + " ms"; };
  print_line(text(report["scheme"].get<std::string>(), " on ", report["isa"].get<std::string>(),
                  ", threads: ", report["threads"], ", runs: ", report["runs"]));
  print_line(text("forward  ", milliseconds("forward_ms"), "  (median; fastest ",
                  milliseconds("forward_min_ms"), ", 90% within ", milliseconds("forward_p90_ms"),
                  ')'));
  if (report.contains("images")) {
    print_line(text("decode   ", milliseconds("decode_ms"), "  (median of ", report["images"],
                    " images)"));
    print_line(text("image    ", milliseconds("image_ms"), "  (resize, forward and results)"));
  }
  if (!report.contains("frames")) return;
  print_line(text("frames   ", with_digits(report["frames_per_second"], 3), " a second  (",
                  report["frames"], " in a row, ",
                  report.contains("images") ? "from decoding to results)" : "the network alone)"));
  if (report["energy"].contains("rails")) print_line('\n' + energy_table(report["energy"]));
}

Status bench_one(const BenchArguments& arguments) {
  const ModelArguments& source = arguments.models.front();
  if (!arguments.trace.empty()) check_trace_path(arguments.trace);
  std::optional<EnergyMeter> meter;
  if (arguments.energy) meter = arguments.meter_for(0);
  const Workload workload(arguments.inputs, false);
  bool all_good = workload.all_good;

  auto back_end = std::make_unique<BackEnd>(source, workload);
  Json report = back_end->time(arguments.runs);
  if (meter) {
    const SustainedRun run = meter->measure(arguments.seconds, [&] { back_end->frame(); });
    add_sustained_run(run, report);
    run.power ? print_warnings(energy_notes(run)) : print_error(energy_notes(run).front());
    all_good = all_good && run.power;
  }
  if (!arguments.json) print_summary(report);

  if (arguments.profile || !arguments.trace.empty()) {
    const Shape input = back_end->model().input_shape();
    back_end.reset();  // A board may have no room for the weights twice.
    const Profile profile = profile_frames(source, input, workload, arguments.runs);
    if (!arguments.trace.empty()) write_trace(arguments.trace, profile.trace);
    if (arguments.profile) report["profile"] = to_json(profile);
    if (arguments.profile && !arguments.json) print_line('\n' + to_table(profile));
  }
  if (arguments.json) print_line(to_text(report));
  return all_good ? kSuccess : kFailure;
}

// As `eval` does by default. False if any image, or all of the scoring, failed.
template <class Warn>
bool add_score(const NamedModel& model, int threads, const Dataset& dataset, const Warn& warn,
               Json& report) {
  EvalOptions options;
  options.threads = threads;
  options.on_warning = warn;
  try {
    const Evaluation<Score> evaluation = [&] {
      Progress progress(dataset.samples.size(), "images");
      options.on_progress = [&](std::size_t done) { progress.show(done); };
      return evaluate_detectors({model}, dataset, options);
    }();
    for (const auto& [image, cause] : evaluation.failures) print_error(text(image, ": ", cause));
    report["map50"] = rounded(evaluation.reports.front().overall.ap.value().at50, 6);
    return evaluation.failures.empty();
  } catch (const Error& error) {
    print_error(error.what());
    return false;
  }
}

Status bench_table(const BenchArguments& arguments) {
  // First, while this process is small, for its children start with all that it holds.
  std::vector<std::optional<std::uint64_t>> memory;
  for (const ModelArguments& source : arguments.models) {
    memory.push_back(memory_to_run(source));
    if (!memory.back()) source.load();  // It fails here too, and says why.
  }
  std::vector<EnergyMeter> meters;
  meters.reserve(memory.size());
  for (std::size_t index = 0; index < memory.size(); ++index)
    meters.push_back(arguments.meter_for(index));
  const Workload workload(arguments.inputs, true);
  bool all_good = workload.all_good;
  std::set<std::string> warned;
  const auto warn = [&](const std::string& warning) {
    if (warned.insert(warning).second) print_warnings({warning});
  };

  std::vector<Json> reports;
  for (const std::string& name : name_models(arguments.models)) {
    const std::size_t index = reports.size();
    const ModelArguments& source = arguments.models[index];
    BackEnd back_end(source, workload);
    Json& report = reports.emplace_back(Json{{"model", name}});
    report.update(back_end.time(arguments.runs));
    if (memory[index]) report["memory_bytes"] = *memory[index];

    const SustainedRun run = meters[index].measure(arguments.seconds, [&] { back_end.frame(); });
    add_sustained_run(run, report);
    for (const std::string& note : energy_notes(run)) warn(note);
    all_good = all_good && (run.power || !arguments.energy);

    if (workload.dataset && back_end.model().is_detector() && !source.options.random_weights) {
      all_good &=
          add_score({name, back_end.model()}, source.threads(), *workload.dataset, warn, report);
    } else if (!arguments.inputs.empty()) {
      warn("mAP50 needs a trained detector, and one INPUT with labels, as eval takes");
    }
    if (arguments.json) print_line(to_text(report));
  }
  if (!arguments.json) print_line(compare_back_ends(reports, *arguments.table));
  return all_good ? kSuccess : kFailure;
}

void add_energy_options(CLI::App& command, BenchArguments& arguments) {
  EnergyOptions& meter = arguments.meter;
  command.add_flag("--energy", arguments.energy, "Read the power sensors, idle and then running");
  CLI::Option* log = add_path(command, "--power-log", meter.log, "Read a meter's CSV log instead");
  command
      .add_option("--running", arguments.running,
                  "When the model ran, in a log recorded earlier; once for each -m")
      ->type_name("FROM..TO")
      ->allow_extra_args(false)
      ->needs(log);
  command.add_option("--idle", meter.idle, "When the machine idled, in that log")
      ->type_name("FROM..TO")
      ->needs("--running");
  command.add_option("--rail", meter.rails, "A rail to count in the total; repeat it to add more")
      ->type_name("NAME")
      ->allow_extra_args(false);
  add_path(command, "--sysfs", meter.sysfs, "Where the sensors are (default: /sys)")
      ->type_name("DIR")
      ->excludes(log);
  command
      .add_option("--seconds", arguments.seconds,
                  "How long to idle and to run frames, for energy or a table")
      ->capture_default_str()
      ->check(CLI::Range(0.01, 86400.).description(""));
}

void settle_arguments(const CLI::App& command, BenchArguments& arguments) {
  arguments.models = each_model(command, arguments.common);
  const std::size_t models = arguments.models.size();
  if (models > 1 && !arguments.table) arguments.table = TableFormat::kText;
  for (const char* option : {"--power-log", "--rail", "--sysfs"})
    arguments.energy = arguments.energy || command.count(option) > 0;
  if (std::isnan(arguments.seconds)) throw CLI::ValidationError("--seconds", "is not a number");
  if (!arguments.running.empty() && arguments.running.size() != models)
    throw CLI::ValidationError("--running", "give it once for each -m");
  if (arguments.table && (arguments.profile || !arguments.trace.empty()))
    throw CLI::ValidationError("--profile and --trace are for one -m, without --format");
  arguments.meter.one_of_several = models > 1;
}

}  // namespace

Command add_bench(CLI::App& command) {
  auto arguments = std::make_shared<BenchArguments>();
  add_inputs(command, arguments->inputs);
  arguments->common.declare(command);
  arguments->common.allow_random_weights(command);
  for (const char* option : {"--model", "--weights", "--names", "--isa", "--threads"})
    command.get_option(option)->take_all();
  command
      .add_option("--runs", arguments->runs,
                  "Forward passes to time (default: a second's worth, and at least 10)")
      ->type_name("N")
      ->check(CLI::Range(1, INT_MAX).description(""));
  command.add_flag("--json", arguments->json, "Print JSON, a line for each model");
  const std::map<std::string, TableFormat> formats = {{"text", TableFormat::kText},
                                                      {"markdown", TableFormat::kMarkdown},
                                                      {"csv", TableFormat::kCsv}};
  command
      .add_option_function<std::string>(
          "--format",
          [arguments, formats](const std::string& name) {
            arguments->table = formats.at(lowercase(name));
          },
          "Print a table of speed, memory, energy and mAP50, as several -m do")
      ->type_name("NAME")
      ->check(CLI::IsMember(formats, CLI::ignore_case))
      ->excludes("--json");
  command.add_flag("--profile", arguments->profile, "Time each kernel and each stage of a frame");
  add_path(command, "--trace", arguments->trace, "Save a timeline that Perfetto opens");
  add_energy_options(command, *arguments);
  command.callback([&command, arguments] { settle_arguments(command, *arguments); });
  command.footer(
      "Repeat -m to compare back ends. Give --weights, --names, --isa and --threads once for all,\n"
      "or once for each.\n\n"
      "Examples:\n"
      "  yolo-cli bench -m cfg/yolov4-tiny.cfg --random-weights --threads 1\n"
      "  yolo-cli bench -m models/yolov3-tiny.cfg photos --profile --trace trace.json\n"
      "  yolo-cli bench -m models/yolov3-tiny.cfg photos --energy\n"
      "  yolo-cli bench -m my.cfg -m my-int8.safetensors labelled --format markdown");
  return [arguments] { return arguments->table ? bench_table(*arguments) : bench_one(*arguments); };
}

}  // namespace yolo::cli
