#include <climits>
#include <iomanip>
#include <memory>
#include <random>

#include "base/text.hpp"
#include "cli/bench_profile.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "image/inputs.hpp"

namespace yolo::cli {
namespace {

struct BenchArguments {
  ModelArguments model;
  std::vector<std::string> inputs;
  int runs = 0;
  bool json = false;
  bool profile = false;
  std::filesystem::path trace;
};

double percentile(const Timings& timings, int percent) {
  return rounded(timings.percentile(percent), 4);
}

Tensor noise(const Shape& shape) {
  Tensor tensor{shape, std::vector<float>(shape.count())};
  std::minstd_rand random;
  for (float& value : tensor.values) value = static_cast<float>(random() % 256) / 255;
  return tensor;
}

// Times each image from its bytes to its results; false if any cannot be.
bool time_images(const Model& model, Session& session, const std::vector<Input>& inputs,
                 Json& report, std::vector<std::string>& pictures) {
  constexpr std::size_t kProfiledPictures = 16;
  Timings decoding;
  Timings running;
  for (const Input& input : inputs) {
    try {
      const std::string bytes = input.read();
      Image image(1, 1);
      decoding.time([&] { image = Image::decode(bytes, model.input_shape().channels == 1); });
      running.time([&] {
        if (model.is_detector()) {
          session.detect(image);
        } else {
          session.classify(image);
        }
      });
      if (pictures.size() < kProfiledPictures) pictures.push_back(bytes);
    } catch (const Error& error) {
      print_error(input.path + ": " + error.cause());
    }
  }
  if (running.count() > 0) {
    report["images"] = running.count();
    report["decode_ms"] = percentile(decoding, 50);
    report["image_ms"] = percentile(running, 50);
  }
  return running.count() == static_cast<int>(inputs.size());
}

void print_summary(const Json& report) {
  const auto milliseconds = [&](const char* key) {
    return text(std::fixed, std::setprecision(2), report[key].get<double>(), " ms");
  };
  print_line(text(report["scheme"].get<std::string>(), " on ", report["isa"].get<std::string>(),
                  ", threads: ", report["threads"], ", runs: ", report["runs"]));
  print_line(text("forward  ", milliseconds("forward_ms"), "  (median; fastest ",
                  milliseconds("forward_min_ms"), ", 90% within ", milliseconds("forward_p90_ms"),
                  ')'));
  if (!report.contains("images")) return;
  print_line(
      text("decode   ", milliseconds("decode_ms"), "  (median of ", report["images"], " images)"));
  print_line(text("image    ", milliseconds("image_ms"), "  (resize, forward and results)"));
}

template <class Action>
void warm_up(const Action& action) {
  constexpr int kWarmUps = 3;
  constexpr double kMilliseconds = 500;
  for (Timings timings; timings.count() < kWarmUps && timings.total() < kMilliseconds;)
    timings.time(action);
}

template <class Action>
Timings repeat(int runs, const Action& action) {
  constexpr int kFewestRuns = 10;
  constexpr double kMilliseconds = 1000;
  Timings timings;
  while (runs > 0 ? timings.count() < runs
                  : timings.count() < kFewestRuns || timings.total() < kMilliseconds) {
    timings.time(action);
  }
  return timings;
}

Profile profile_frames(const BenchArguments& arguments, const Shape& input,
                       const std::vector<std::string>& pictures) {
  Profiler profiler(arguments.model.path, arguments.model.options);
  profiler.set_input(noise(input));
  std::size_t next = 0;
  const auto frame = [&] {
    pictures.empty() ? profiler.forward() : profiler.run(pictures[next++ % pictures.size()]);
  };
  warm_up(frame);
  profiler.take();
  repeat(arguments.runs, frame);
  return profiler.take();
}

Status bench(const BenchArguments& arguments) {
  if (!arguments.trace.empty()) check_trace_path(arguments.trace);
  const Model model = arguments.model.load();
  Session session(model, arguments.model.threads());
  session.set_input(noise(model.input_shape()));
  const auto forward = [&] { session.forward(); };
  warm_up(forward);
  const Timings timings = repeat(arguments.runs, forward);

  Json report = {{"isa", model.isa()},
                 {"scheme", model.scheme()},
                 {"threads", arguments.model.threads()},
                 {"runs", timings.count()},
                 {"forward_ms", percentile(timings, 50)},
                 {"forward_min_ms", percentile(timings, 0)},
                 {"forward_p90_ms", percentile(timings, 90)}};
  std::vector<std::string> pictures;
  const bool all_good =
      time_images(model, session, find_inputs(arguments.inputs), report, pictures);
  if (!arguments.json) print_summary(report);
  if (arguments.profile || !arguments.trace.empty()) {
    const Profile profile = profile_frames(arguments, model.input_shape(), pictures);
    if (!arguments.trace.empty()) write_trace(arguments.trace, profile.trace);
    if (arguments.profile) report["profile"] = to_json(profile);
    if (arguments.profile && !arguments.json) print_line('\n' + to_table(profile));
  }
  if (arguments.json) print_line(to_text(report));
  return all_good ? kSuccess : kFailure;
}

}  // namespace

Command add_bench(CLI::App& command) {
  auto arguments = std::make_shared<BenchArguments>();
  add_inputs(command, arguments->inputs);
  arguments->model.declare(command);
  arguments->model.allow_random_weights(command);
  command
      .add_option("--runs", arguments->runs,
                  "Forward passes to time (default: a second's worth, and at least 10)")
      ->type_name("N")
      ->check(CLI::Range(1, INT_MAX).description(""));
  command.add_flag("--json", arguments->json, "Print JSON");
  command.add_flag("--profile", arguments->profile, "Time each kernel and each stage of a frame");
  add_path(command, "--trace", arguments->trace, "Save a timeline that Perfetto opens");
  command.footer(
      "Examples:\n  yolo-cli bench -m cfg/yolov4-tiny.cfg --random-weights --threads 1\n  yolo-cli "
      "bench -m models/yolov3-tiny.cfg photos --json");
  return [arguments] { return bench(*arguments); };
}

}  // namespace yolo::cli
