// Integrals that calculus gives, and sysfs trees laid out as the kernel's are.
#include "measure/power.hpp"

#include <fstream>
#include <map>
#include <random>

#include "base/text.hpp"
#include "measure/sensors.hpp"
#include "support/checks.hpp"

namespace yolo::test {
namespace {

using doctest::Approx;

template <class Function>
std::vector<Reading> readings_of(const std::vector<double>& times, const Function& function) {
  std::vector<Reading> readings;
  readings.reserve(times.size());
  for (const double time : times) readings.push_back({time, function(time)});
  return readings;
}

class Sysfs {
 public:
  void set(const std::string& file, const std::string& value) const {
    fs::remove(folder_ / "class" / file);  // Truncating it would wait for the disk.
    folder_.write("class/" + file, value + '\n');
  }
  void zone(const std::string& id, const std::string& name, std::int64_t microjoules) const {
    set("powercap/" + id + "/name", name);
    set("powercap/" + id + "/max_energy_range_uj", text(kRange));
    set("powercap/" + id + "/energy_uj", text(microjoules % kRange));
  }
  void chip(int number, const std::string& name,
            const std::map<std::string, std::string>& files) const {
    set(text("hwmon/hwmon", number, "/name"), name);
    for (const auto& [file, value] : files) set(text("hwmon/hwmon", number, '/', file), value);
  }
  const fs::path& path() const { return folder_.path(); }

  // Idle from 0 to 4 s, and running from 4 to 8 s. `update(second)` sets the files.
  template <class Update>
  PowerReport measure(const Update& update, const std::vector<std::string>& chosen = {}) const {
    update(0);
    Sensors sensors(path());
    for (int second = 0; second <= 8; ++second) {
      update(second);
      sensors.sample([&] { return second; });
    }
    return report_power(sensors.rails(), Period{0, 3}, {4, 8}, chosen);
  }
  PowerReport measure(const std::vector<std::string>& chosen = {}) const {
    return measure([](int /*second*/) {}, chosen);
  }

  static constexpr std::int64_t kRange = 262'143'328'850;

 private:
  TemporaryFolder folder_;
};

std::int64_t microjoules_at(int second, std::int64_t idle_watts, std::int64_t watts) {
  return 1'000'000 * (idle_watts * std::min(second, 4) + watts * std::max(second - 4, 0));
}

std::string rail_list(const PowerReport& report) {
  std::string list;
  for (const Power& power : report.rails) list += text(power.rail, '=', power.watts, ' ');
  return list;
}

TEST_CASE("Simpson's rule is exact for parabolas at uneven steps, and cubics at even ones") {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> step(0.1, 0.7);
  for (std::size_t count = 3; count < 20; ++count) {
    std::vector<double> times = {0};
    while (times.size() < count) times.push_back(times.back() + step(random));
    const double end = times.back();
    CHECK(integrate(readings_of(times, [](double t) { return 5 - 2 * t + 3 * t * t; })) ==
          Approx(5 * end - end * end + end * end * end).epsilon(1e-12));
  }
  CHECK(integrate(readings_of({0, 1, 2, 3, 4}, [](double t) { return t * t * t; })) == Approx(64));
  CHECK(integrate({{1, 2}, {3, 4}}) == 6);
  CHECK(integrate({}) == 0);
}

TEST_CASE("two readings in quick succession do not magnify their noise") {
  CHECK(integrate({{0, 5}, {0.001, 5.1}, {1, 5}}) == Approx(5.05));
}

TEST_CASE("a mean takes only its period's readings, and enough of them") {
  const Rail rail{"a", {}, {}, false, {{0, 1}, {1, 1}, {2, 7}, {3, 7}, {4, 7}, {5, 1}}};
  CHECK(mean_watts(rail, {1.5, 4.5}) == Approx(7));
  CHECK_CONTAINS(error_of([&] { mean_watts(rail, {1.5, 3.5}); }), "has 2 of the 3 readings");
  CHECK_CONTAINS(error_of([&] { mean_watts(rail, {2, 20}); }), "only 3 of 18 s");
  const Rail broken{"b", {}, {}, false, {{0, 1}, {1, 1}, {2, 1}, {50, 1}, {51, 1}}};
  CHECK_CONTAINS(error_of([&] { mean_watts(broken, {0, 51}); }), "no reading for 48");
}

TEST_CASE("RAPL adds packages and not their parts, across a wrap-around") {
  const Sysfs sysfs;
  sysfs.set("powercap/intel-rapl/enabled", "1");
  std::int64_t platform_watts = -1;
  const auto update = [&](int second) {
    const std::int64_t first = Sysfs::kRange - 90'000'000 + microjoules_at(second, 10, 30);
    sysfs.zone("intel-rapl:0", "package-0", first);
    sysfs.zone("intel-rapl-mmio:0", "package-0", first);
    sysfs.zone("intel-rapl:0:0", "core", microjoules_at(second, 2, 20));
    sysfs.zone("intel-rapl:1", "package-1", microjoules_at(second, 5, 7));
    sysfs.zone("intel-rapl:1:0", "core", microjoules_at(second, 1, 3));
    if (platform_watts >= 0)
      sysfs.zone("intel-rapl:2", "psys", microjoules_at(second, 0, platform_watts));
  };
  const PowerReport report = sysfs.measure(update);
  CHECK(rail_list(report) == "package-0=30 package-0/core=20 package-1=7 package-1/core=3 ");
  CHECK(report.total.value().rail == "package-0 + package-1");
  CHECK(report.total.value().watts == Approx(37));
  CHECK(report.total.value().idle_watts.value() == Approx(15));
  CHECK(sysfs.measure(update, {"package-0/core", "PACKAGE-1"}).total.value().watts == Approx(27));
  CHECK_CONTAINS(error_of([&] {
                   sysfs.measure(update, {"package-0/core", "package-0"});
                 }),
                 "package-0/core is within package-0");
  CHECK_CONTAINS(error_of([&] { sysfs.measure(update, {"core"}); }), "not the name of one rail");

  platform_watts = 50;
  CHECK(sysfs.measure(update).total.value().watts == Approx(50));
  CHECK_CONTAINS(error_of([&] {
                   sysfs.measure(update, {"psys", "package-1/core"});
                 }),
                 "within psys");
  platform_watts = 0;  // As on machines that do not wire it.
  const PowerReport unwired = sysfs.measure(update);
  CHECK(unwired.total.value().watts == Approx(37));
  CHECK(unwired.notes == std::vector<std::string>{"psys: its counter stands still"});
}

TEST_CASE("a counter that is reset, or cannot be read, gives no figure") {
  const Sysfs sysfs;
  CHECK_CONTAINS(error_of([&] { sysfs.measure(); }), "no power sensor");
  const auto resets = [&](int second) {
    sysfs.zone("intel-rapl:0", "package-0", microjoules_at(second % 6, 9, 9));
  };
  CHECK_CONTAINS(error_of([&] { sysfs.measure(resets); }), "package-0: its counter was reset");

  const fs::path counter = sysfs.path() / "class/powercap/intel-rapl:0/energy_uj";
  fs::permissions(counter, fs::perms::none);
  if (!std::ifstream(counter))  // Root reads anything.
    CHECK_CONTAINS(error_of([&] { sysfs.measure(); }), "Permission denied; run as root");
  fs::remove(counter);
  fs::create_directory(counter);
  CHECK_CONTAINS(error_of([&] { sysfs.measure(); }), counter.string() + " cannot be read");

  const PowerReport half = sysfs.measure(
      [&](int second) { sysfs.zone("intel-rapl:1", "package-1", microjoules_at(second, 5, 7)); });
  CHECK(rail_list(half) == "package-1=7 ");
  CHECK(!half.total);
}

TEST_CASE("a board's one monitor is the total, and its regulators are not added") {
  const Sysfs sysfs;
  sysfs.chip(0, "cpu_thermal", {{"temp1_input", "45000"}});
  sysfs.chip(1, "irps5401",
             {{"power1_input", "3000000"},
              {"power1_label", "pin1"},
              {"power2_input", "2500000"},
              {"power2_label", "pout1"}});
  sysfs.chip(2, "irps5401", {{"power1_input", "0"}, {"power1_label", "pin1"}});
  fs::create_directory_symlink("../../4-0043", sysfs.path() / "class/hwmon/hwmon1/device");
  const auto update = [&](int second) {
    const int watts = second < 4 ? 12 : 12 + (second - 4) * (second - 4);
    sysfs.chip(3, "ina226",
               {{"power1_input", text(watts, "000000")},
                {"power1_crit", "9"},
                {"curr1_input", "1000"},
                {"in1_input", "12000"}});
  };
  const PowerReport report = sysfs.measure(update);
  CHECK(rail_list(report) == "irps5401@4-0043/pin1=3 irps5401@4-0043/pout1=2.5 ina226=17.3333 ");
  CHECK(report.total.value().watts == Approx(12 + 16. / 3));
  CHECK(report.total.value().idle_watts.value() == Approx(12));
  CHECK(report.notes == std::vector<std::string>{"irps5401@hwmon2/pin1: reads 0 W"});
  CHECK_CONTAINS(error_of([&] { sysfs.measure(update, {"ina226", "pout1"}); }), "is within ina226");
  CHECK_CONTAINS(error_of([&] {
                   sysfs.measure(update, {"irps5401@4-0043/pin1", "pout1"});
                 }),
                 "is within");
}

TEST_CASE("rails whose relation is unknown have no total until they are named") {
  const Sysfs sysfs;
  sysfs.chip(0, "amdgpu", {{"power1_average", "9000000"}});
  CHECK(!sysfs.measure().total);
  sysfs.chip(1, "ina3221",
             {{"in1_input", "5000"},
              {"curr1_input", "800"},
              {"in1_label", "VDD_IN"},
              {"in2_input", "5000"},
              {"curr2_input", "100"},
              {"curr4_input", "900"}});
  const PowerReport report = sysfs.measure();
  CHECK(rail_list(report) == "amdgpu=9 ina3221/VDD_IN=4 ina3221/2=0.5 ");
  CHECK_CONTAINS(report.notes.at(0), "--rail");
  CHECK(sysfs.measure({"vdd_in", "amdgpu", "amdgpu"}).total.value().watts == Approx(13));

  sysfs.set("hwmon/hwmon2/device/name", "power_meter");
  sysfs.set("hwmon/hwmon2/device/power1_average", "80000000");
  CHECK(sysfs.measure().total.value().watts == Approx(80));
}

}  // namespace
}  // namespace yolo::test
