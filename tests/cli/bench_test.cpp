// `bench` as its users run it. No test depends on how long anything takes.
#include <map>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "support/checks.hpp"

namespace yolo::test {
namespace {

Outcome run_bench(std::vector<std::string> arguments, std::string_view input = {}) {
  arguments.insert(arguments.begin(), {"bench", "--runs", "2"});
  return run_cli(arguments, input);
}

// One convolution, with 4 KiB of weights for each filter.
std::string wide_model(const TemporaryFolder& folder, const std::string& name, int filters) {
  return folder.write(
      name, text("[net]\nwidth=1\nheight=1\nchannels=1024\n[convolutional]\nfilters=", filters,
                 "\nsize=1\nactivation=linear\n"));
}

Outcome bench_energy(const TemporaryFolder& folder, std::vector<std::string> arguments) {
  arguments.insert(arguments.end(), {"-m", wide_model(folder, "small.cfg", 8), "--random-weights",
                                     "--threads", "1", "--seconds", "0.01"});
  return run_bench(arguments);
}

TEST_CASE("a profile accounts for all of a model's work, and its trace nests") {
  const TemporaryFolder folder;
  const std::string trace = folder / "trace.json";
  const Outcome outcome =
      run_bench({"-m", kDemo, kScene, "--threads", "2", "--profile", "--trace", trace, "--json"});
  const nlohmann::json profile = nlohmann::json::parse(outcome.out).at("profile");
  const auto info = nlohmann::json::parse(run_cli({"info", "-m", kDemo, "--json"}).out);
  std::uint64_t multiply_adds = 0;
  for (const auto& step : profile.at("steps")) {
    multiply_adds += step.at("multiply_adds").get<std::uint64_t>();
    CHECK(step["kernel"] == info["layers"][step["layer"].get<int>()]["kernel"]);
    CHECK(step["shape"] == info["layers"][step["last_layer"].get<int>()]["shape"]);
  }
  CHECK(multiply_adds == info["multiply_adds"]);

  const auto events = nlohmann::json::parse(contents(trace)).at("traceEvents");
  std::map<int, std::vector<double>> open_ends;  // By track.
  std::map<std::string, int> on_first_track;
  for (const auto& event : events) {
    if (event["ph"] != "X") continue;
    std::vector<double>& ends = open_ends[event["tid"]];
    const double start = event["ts"];
    const double end = start + event["dur"].get<double>();
    while (!ends.empty() && ends.back() <= start) ends.pop_back();
    CHECK((ends.empty() || end <= ends.back()));
    ends.push_back(end);
    if (event["tid"] == 1) ++on_first_track[event["name"]];
  }
  CHECK(open_ends.size() > 1);
  for (const char* stage : {"decode", "resize", "network", "suppress"}) {
    CHECK(on_first_track[stage] == 2);
    CHECK(profile["stages"].contains(stage));
  }
  CHECK(on_first_track.size() == 4 + profile["steps"].size());
}

TEST_CASE("a profile counts bytes, and a trace replaces nothing but a trace") {
  const TemporaryFolder folder;
  const std::string model = wide_model(folder, "a.cfg", 64);
  const auto trace_to = [&](const std::string& path) {
    return run_bench({"-m", model, "--random-weights", "--isa", "reference", "--profile", "--json",
                      "--trace", path});
  };
  const auto report = nlohmann::json::parse(trace_to(folder / "t.json").out);
  CHECK(report["profile"]["steps"][0]["bytes"] == 4 * (1024 + 64 + 1024 * 64));
  CHECK(trace_to(folder / "t.json").status == 0);
  CHECK_CONTAINS(trace_to(model).err, "is not an earlier trace");
  CHECK_CONTAINS(contents(model), "[net]");
}

TEST_CASE("bench takes the frames of a stream") {
  const std::string frame = "P6 1 1 255\nabc";
  const Outcome outcome = run_bench({"-m", kDemo, "--size", "32", "-", "--json"}, frame + frame);
  CHECK(nlohmann::json::parse(outcome.out).at("images") == 2);
}

TEST_CASE("bench finds a sensor, and without one gives no figure") {
  const TemporaryFolder folder;
  const Outcome none = bench_energy(folder, {"--energy", "--sysfs", folder.path(), "--json"});
  CHECK(none.status == 1);
  CHECK_CONTAINS(none.err, "energy is unavailable: no power sensor");
  CHECK(nlohmann::json::parse(none.out).at("energy").size() == 1);

  folder.write("class/hwmon/hwmon4/name", "ina260_u14\n");
  folder.write("class/hwmon/hwmon4/power1_input", "3500000\n");
  // With its watts, or with why it has too few readings.
  CHECK_CONTAINS(bench_energy(folder, {"--sysfs", folder.path(), "--json"}).out, "ina260_u14");
}

TEST_CASE("bench turns watts into joules a frame") {
  const TemporaryFolder folder;
  const std::string log = folder.write("log.csv", "s,W\n0,3.5\n1,3.5\n2,3.5\n");
  const auto report = nlohmann::json::parse(
      bench_energy(folder, {"--power-log", log, "--idle", "0..2", "--running", "0..2", "--json"})
          .out);
  const auto& total = report.at("energy").at("total");
  CHECK(total["watts"] == 3.5);
  CHECK(total["joules_above_idle"] == 0);
  CHECK(total["joules_per_frame"].get<double>() * report["frames_per_second"].get<double>() ==
        doctest::Approx(3.5).epsilon(0.01));
}

TEST_CASE("bench takes periods of a recorded log, and all of it only if it is steady") {
  const TemporaryFolder folder;
  const std::string log = folder.write("log.csv", "s,W\n0,2\n1,2\n2,2\n3,5\n4,6\n5,9\n");
  CHECK_CONTAINS(bench_energy(folder, {"--power-log", log}).err, "ranges from 2 to 9 W");
  const Outcome outcome =
      bench_energy(folder, {"--power-log", log, "--idle", "0..2", "--running", "3..5"});
  CHECK(outcome.status == 0);
  CHECK_CONTAINS(outcome.out, "total   2.000      6.333");

  folder.write("log.csv", "s,W\n0,4\n1,4\n2,4\n");
  CHECK_CONTAINS(bench_energy(folder, {"--power-log", log}).out, "total       -      4.000");
  CHECK_CONTAINS(bench_energy(folder, {"--power-log", log, "-m", folder / "small.cfg"}).err,
                 "a --running for each -m");
}

TEST_CASE("each back end's memory is its own") {
  const TemporaryFolder folder;
  const Outcome outcome =
      bench_energy(folder, {"-m", wide_model(folder, "large.cfg", 4096), "--json", "--power-log",
                            folder.write("log.csv", "s,W\n0,4\n1,4\n2,4\n3,6\n4,6\n5,6"),
                            "--running", "3..5", "--running", "0..2"});
  const std::vector<std::string> lines = split_lines(outcome.out);
  const auto large = nlohmann::json::parse(lines.at(0));
  const auto small = nlohmann::json::parse(lines.at(1));
  CHECK(large["memory_bytes"].get<double>() > small["memory_bytes"].get<double>() + 15e6);
  CHECK(large["energy"]["total"]["watts"] == 6);
  CHECK(small["energy"]["total"]["watts"] == 4);
}

TEST_CASE("the table has eval's mAP50, and keeps names as text") {
  const TemporaryFolder folder;
  const std::string odd = folder.write("=a|\"b\".cfg", contents(kDemo));
  const auto table = [&](const char* format, const std::string& input) {
    return run_bench({"-m", kDemo, "-m", odd, "--weights",
                      fs::path(kDemo).replace_extension(".weights"), "--threads", "1", "--threads",
                      "2", "--size", "96", "--seconds", "0.01", "--format", format, input});
  };
  const Outcome csv = table("csv", kScenes);
  CHECK(csv.status == 0);
  const std::vector<std::string> lines = split_lines(csv.out);
  REQUIRE(lines.size() == 3);
  const std::vector<std::string_view> header = split(lines[0], ',');
  const std::vector<std::string_view> row = split(lines[2], ',');
  REQUIRE(row.size() == header.size());
  CHECK(row[0] == R"("'=a|""b"".cfg")");
  CHECK(text(header[3], row[3]) == "threads2");
  CHECK(header.back() == "map50");
  const auto score =
      nlohmann::json::parse(run_cli({"eval", "-m", kDemo, "--size", "96", kScenes, "--json"}).out);
  CHECK(score["map50"] > 0);
  CHECK(std::stod(std::string(row.back())) == doctest::Approx(score["map50"].get<double>()));

  const Outcome markdown = table("markdown", kScene);
  CHECK_CONTAINS(markdown.out, "\n| =a\\|\"b\".cfg | float |");
  CHECK_CONTAINS(markdown.out, "| - |\n");
  CHECK_CONTAINS(markdown.err, "mAP50 needs");
}

}  // namespace
}  // namespace yolo::test
