#include "measure/energy.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text.hpp"
#include "measure/power_log.hpp"
#include "yolo/error.hpp"

namespace yolo {
namespace {

constexpr double kSettlingShare = 0.2;
constexpr double kReadingsInPeriod = 100;
constexpr double kLongestInterval = 0.1;
constexpr double kLoggerLag = 5;       // How long to wait for a logger to write.
constexpr double kStalledLogAge = 60;  // A log that ends later was meant to be of this run.
constexpr double kLargestSteadyStep = 0.05;

Period idle_for(double seconds, const RunClock& clock) {
  clock.sleep(seconds * kSettlingShare);
  const double from = clock.now();
  clock.sleep(seconds);
  return {from, clock.now()};
}

Period run_for(double seconds, const std::function<void()>& frame, const RunClock& clock,
               SustainedRun& run) {
  for (const double start = clock.now(); clock.now() < start + seconds * kSettlingShare;) frame();
  const double from = clock.now();
  while (run.frames.count() < 3 || clock.now() < from + seconds) run.frames.time(frame);
  const Period period{from, clock.now()};
  run.seconds = period.seconds();
  return period;
}

// A log with no periods named can stand for the run only if it has no idle stretch to dilute it.
void require_steady(const PowerLog& log) {
  constexpr std::size_t kParts = 8;
  for (const Rail& rail : log.rails) {
    const std::size_t count = rail.readings.size();
    const std::size_t parts = std::min(kParts, count);
    std::vector<double> means;
    for (std::size_t part = 0; part < parts; ++part) {
      const std::size_t first = count * part / parts;
      const std::size_t end = count * (part + 1) / parts;
      double sum = 0;
      for (std::size_t index = first; index < end; ++index) sum += rail.readings[index].value;
      means.push_back(sum / static_cast<double>(end - first));
    }
    const auto [least, most] = std::minmax_element(means.begin(), means.end());
    if (means.empty() || *most - *least <= kLargestSteadyStep * std::abs(*most)) continue;
    const double from = log.times == PowerLog::Times::kElapsed ? log.extent.from : 0;
    throw Error(text("is not of this run, and ranges from ", *least, " to ", *most,
                     " W; say when the model ran and idled with --running and --idle, or give ",
                     "--running ", from, "..", from + log.extent.seconds(), " for all of it"));
  }
}

PowerReport report_recording(const PowerLog& log, const EnergyOptions& options,
                             std::string& source) {
  if (options.running.empty() && options.one_of_several)
    throw Error("is not of this run; say when each model ran, with a --running for each -m");
  if (options.running.empty()) require_steady(log);
  source = options.log.string() +
           ", recorded earlier: " + (options.running.empty() ? "all of it" : options.running) +
           " as running";
  std::optional<Period> idle;
  if (!options.idle.empty()) {
    idle = log.period(options.idle);
    source += ", " + options.idle + " as idle";
  }
  return report_power(log.rails, idle,
                      options.running.empty() ? log.extent : log.period(options.running),
                      options.rails);
}

bool is_recording(const PowerLog& log, const EnergyOptions& options) {
  return !options.running.empty() || log.times == PowerLog::Times::kElapsed;
}

// A log with clock times may be written during the run. `before` is what it held at the start.
PowerReport report_clocked_log(const EnergyOptions& options, const PowerLog& before, Period idle,
                               Period running, const RunClock& clock, std::string& source) {
  const auto is_recent = [&](const PowerLog& log) {
    return std::abs(log.extent.to - idle.from) < kStalledLogAge;
  };
  PowerLog log = read_power_log(options.log, clock.now());
  const auto grew = [&] { return log.extent.seconds() != before.extent.seconds(); };
  while (log.extent.to < running.to && (grew() || is_recent(log)) &&
         clock.now() < running.to + kLoggerLag) {
    clock.sleep(kLongestInterval);
    log = read_power_log(options.log, clock.now());
  }
  const bool overlaps = log.extent.from < running.to && log.extent.to > running.from;
  if (overlaps && (grew() || log.times == PowerLog::Times::kDated)) {
    source = options.log.string() + ", during this run";
    return report_power(log.rails, idle, running, options.rails);
  }
  if (!grew() && !is_recent(log)) return report_recording(log, options, source);
  const double lead = log.extent.to - running.to;
  throw Error(text("ends ", std::lround(std::abs(lead)), " s ", lead < 0 ? "before" : "after",
                   " this run; its logger must write each line at once, by this machine's clock ",
                   "and time zone; for an earlier recording, give --running"));
}

}  // namespace

SustainedRun sustain(double seconds, const std::function<void()>& frame, const RunClock& clock) {
  SustainedRun run;
  run_for(seconds, frame, clock, run);
  return run;
}

EnergyMeter::EnergyMeter(EnergyOptions options) : options_(std::move(options)) {
  if (!options_.log.empty()) {
    const PowerLog log = read_power_log(options_.log, RunClock().now());
    try {
      choose_rails(log.rails, options_.rails);
      std::string source;
      if (is_recording(log, options_)) report_recording(log, options_, source);
    } catch (const Error& error) {
      throw Error({options_.log.string()}, error.cause());
    }
    return;
  }
  try {
    sensors_.emplace(options_.sysfs);
  } catch (const Error& error) {
    why_no_sensors_ = error.what();
    return;
  }
  choose_rails(sensors_->rails(), options_.rails);
}

SustainedRun EnergyMeter::measure(double seconds, const std::function<void()>& frame,
                                  const RunClock& clock) {
  SustainedRun run;
  Period idle{};
  Period running{};
  const auto idle_and_run = [&] {
    idle = idle_for(seconds, clock);
    running = run_for(seconds, frame, clock, run);
  };
  // The times are worth having, even if the power is not to be had.
  const auto report = [&](const std::function<PowerReport()>& make) {
    try {
      run.power = make();
    } catch (const Error& error) {
      const bool placed = options_.log.empty() || !error.place().file.empty();
      run.why_no_power = (placed ? "" : options_.log.string() + ": ") + error.what();
    }
  };

  if (sensors_) {
    Sensors sensors = *sensors_;
    const auto sample = [&] { sensors.sample([&] { return clock.now(); }); };
    clock.tick_during(std::min(seconds / kReadingsInPeriod, kLongestInterval), sample,
                      idle_and_run);
    run.power_source = "sensors in " + options_.sysfs.string();
    report([&] { return report_power(sensors.rails(), idle, running, options_.rails); });
  } else if (options_.log.empty()) {
    run = sustain(seconds, frame, clock);
    run.why_no_power = why_no_sensors_;
  } else if (const PowerLog log = read_power_log(options_.log, clock.now());
             is_recording(log, options_)) {
    run = sustain(seconds, frame, clock);
    report([&] { return report_recording(log, options_, run.power_source); });
  } else {
    idle_and_run();
    report(
        [&] { return report_clocked_log(options_, log, idle, running, clock, run.power_source); });
  }
  return run;
}

}  // namespace yolo
