// Whole measurements, by a clock that moves only when it is slept on.
#include "measure/energy.hpp"

#include <ctime>
#include <fstream>
#include <future>

#include "support/checks.hpp"

namespace yolo::test {
namespace {

class SteppedClock : public RunClock {
 public:
  double now() const override { return now_; }

  void sleep(double seconds) const override {
    const double end = now_ + seconds;
    for (; tick_ && next_ <= end; next_ += interval_) {
      now_ = next_;
      tick_();
    }
    now_ = end;
  }

  void tick_during(double interval, const std::function<void()>& tick,
                   const std::function<void()>& action) const override {
    interval_ = interval;
    next_ = now_;
    tick_ = tick;
    action();
    tick_ = nullptr;
  }

 private:
  mutable double now_ = 1.8e9;
  mutable double next_ = 0;
  mutable double interval_ = 0;
  mutable std::function<void()> tick_;
};

TEST_CASE("sensors are read while idle, and then while frames run") {
  const TemporaryFolder folder;
  folder.write("class/hwmon/hwmon4/name", "ina260_u14\n");
  const fs::path sensor = folder.write("class/hwmon/hwmon4/power1_input", "3500000\n");
  EnergyOptions options;
  options.sysfs = folder.path();
  const SteppedClock clock;
  const auto frame = [&] {
    std::fstream(sensor) << '5';
    clock.sleep(0.25);
  };
  const SustainedRun run = EnergyMeter(options).measure(1, frame, clock);
  CHECK(run.frames_a_second() == doctest::Approx(4));
  CHECK(run.power.value().total.value().idle_watts.value() == doctest::Approx(3.5));
  CHECK(run.power.value().total.value().watts == doctest::Approx(5.5));
}

TEST_CASE("a log that is being written is matched with the run") {
  const auto measure_with_logger = [](double clock_error) {
    const TemporaryFolder folder;
    EnergyOptions options;
    options.log = folder / "log.csv";
    const SteppedClock clock;
    std::ofstream log(options.log);
    log << std::fixed << "time,W\n" << clock.now() - 1 + clock_error << ",900\n" << std::flush;
    int watts = 2;
    const auto write = [&] {
      log << clock.now() + clock_error << ',' << watts << '\n' << std::flush;
    };
    const auto frame = [&] {
      watts = 7;
      clock.sleep(0.25);
    };
    SustainedRun run;
    clock.tick_during(0.07, write, [&] { run = EnergyMeter(options).measure(1, frame, clock); });
    return run;
  };
  const Power total = measure_with_logger(0).power.value().total.value();
  CHECK(total.idle_watts.value() == doctest::Approx(2));
  CHECK(total.watts == doctest::Approx(7));
  CHECK_CONTAINS(measure_with_logger(3600).why_no_power, "clock and time zone");
}

TEST_CASE("the real clock tells Unix time, and ticks for as long as an action waits") {
  CHECK(RunClock().now() == doctest::Approx(std::time(nullptr)).epsilon(0.001));
  std::promise<void> third;
  const std::future<void> ticked = third.get_future();
  int ticks = 0;
  const auto tick = [&] {
    if (++ticks == 3) third.set_value();
  };
  RunClock().tick_during(0.001, tick, [&] { ticked.wait(); });
  CHECK(ticks >= 3);
}

}  // namespace
}  // namespace yolo::test
