#include "measure/sensors.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <fstream>
#include <map>
#include <set>
#include <system_error>
#include <utility>

#include "base/text.hpp"
#include "yolo/error.hpp"

namespace yolo {
namespace {

namespace fs = std::filesystem;

constexpr double kMicro = 1e-6;
// A counter that seems to have wrapped faster than this was reset.
constexpr double kImpossibleWatts = 10'000;

std::vector<fs::path> sorted_entries(const fs::path& folder) {
  std::error_code absent;
  std::vector<fs::path> entries(fs::directory_iterator(folder, absent), {});
  std::sort(entries.begin(), entries.end());
  return entries;
}

// Empty if it cannot be read.
std::string attribute(const fs::path& file) {
  std::ifstream stream(file);
  std::string line;
  std::getline(stream, line);
  return std::string(trim(line));
}

std::optional<double> numeric_attribute(const fs::path& file) {
  std::istringstream digits(attribute(file));
  digits.imbue(std::locale::classic());
  std::int64_t number = 0;
  if (!(digits >> number) || !digits.eof()) return std::nullopt;
  return static_cast<double>(number);
}

std::string why_unreadable(const fs::path& file) {
  errno = 0;
  if (numeric_attribute(file)) return {};
  const int cause = errno;
  if (cause == 0) return file.string() + " does not hold a number";
  return text(file.string(), " cannot be read: ", std::generic_category().message(cause),
              cause == EACCES ? "; run as root, or make it readable" : "");
}

bool begins(const std::string& word, const std::string& start) { return word.rfind(start, 0) == 0; }

struct Channel {
  std::string label;
  std::vector<fs::path> factors;
  bool counts_joules = false;
};

// One chip's, by number. Of the ways to read one channel, the first here is the best.
std::map<int, Channel> channels_of(const fs::path& folder, const std::string& chip) {
  std::map<int, Channel> channels;
  const std::vector<fs::path> files = sorted_entries(folder);
  for (const auto& [kind, item] : {std::pair<std::string, std::string>{"power", "_input"},
                                   {"power", "_average"},
                                   {"energy", "_input"},
                                   {"curr", "_input"}}) {
    for (const fs::path& file : files) {
      const std::string name = file.filename().string();
      const long number = begins(name, kind) ? std::strtol(&name[kind.size()], nullptr, 10) : 0;
      if (name != text(kind, number, item)) continue;
      const auto label = [&](const std::string& of) {
        return attribute(folder / text(of, number, "_label"));
      };
      if (kind != "curr") {
        channels.emplace(number, Channel{label(kind), {file}, kind == "energy"});
      } else if (chip == "ina3221" && number <= 3) {
        // It leaves the product to the host. Other chips need not number the two alike.
        channels.emplace(number,
                         Channel{label("in"), {file, folder / text("in", number, "_input")}});
      }
    }
  }
  return channels;
}

}  // namespace

Sensors::Sensors(const fs::path& sysfs) {
  const fs::path hwmon = sysfs / "class/hwmon";
  const fs::path powercap = sysfs / "class/powercap";
  find_hwmon(hwmon);
  find_rapl(powercap);
  if (rails_.empty()) {
    throw Error(text("no power sensor: ", hwmon.string(), " has no power or energy reading, and ",
                     powercap.string(),
                     " no RAPL zone; virtual machines and many boards lack them, ",
                     "but --power-log takes a meter's log"));
  }
  if (std::all_of(rails_.begin(), rails_.end(), [](auto& rail) { return !rail.fault.empty(); }))
    throw Error("no readable power sensor: " + rails_.front().fault);

  // ACPI's meter is on the whole machine's supply.
  for (const Rail& meter : rails_) {
    for (Rail& rail : rails_) {
      if (meter.whole == "acpi" && rail.whole != "acpi") rail.within.push_back(meter.name);
    }
  }
}

void Sensors::add(Rail rail, Source source) {
  for (const fs::path& file : source.factors) {
    if (rail.fault.empty()) rail.fault = why_unreadable(file);
  }
  rails_.push_back(std::move(rail));
  sources_.push_back(std::move(source));
}

void Sensors::find_rapl(const fs::path& powercap) {
  std::map<std::string, std::string> names;  // By zone, such as intel-rapl:0:1.
  std::vector<std::string> platforms;
  // The memory-mapped interface repeats the other's packages. AMD's zones are called intel-rapl
  // too.
  for (const char* type : {"intel-rapl:", "intel-rapl-mmio:"}) {
    for (const fs::path& zone : sorted_entries(powercap)) {
      if (begins(zone.filename(), type)) names[zone.filename()] = attribute(zone / "name");
    }
    if (!names.empty()) break;
  }
  for (const auto& [zone, name] : names) {
    if (begins(name, "psys")) platforms.push_back(name);
  }
  for (auto& [zone, name] : names) {
    Rail rail{name.empty() ? zone : name, platforms, "packages", true};
    if (const auto parent = names.find(zone.substr(0, zone.rfind(':'))); parent != names.end()) {
      rail.name = parent->second + '/' + rail.name;
      rail.within.push_back(parent->second);
      rail.whole.clear();
    } else if (begins(name, "psys")) {
      rail.within.clear();
      rail.whole = name;
    }
    name = rail.name;
    const fs::path folder = powercap / zone;
    add(std::move(rail),
        {{folder / "energy_uj"}, numeric_attribute(folder / "max_energy_range_uj")});
  }
}

void Sensors::find_hwmon(const fs::path& hwmon) {
  std::vector<fs::path> folders;
  std::multiset<std::string> chips;
  for (const fs::path& entry : sorted_entries(hwmon)) {
    // Older drivers keep their attributes with the device.
    folders.push_back(attribute(entry / "name").empty() ? entry / "device" : entry);
    chips.insert(attribute(folders.back() / "name"));
  }
  std::vector<std::size_t> monitors;
  std::vector<std::size_t> regulators;
  for (const fs::path& folder : folders) {
    const std::string chip = attribute(folder / "name");
    std::string name = chip;
    if (chips.count(chip) > 1) {  // The bus address stays the same from boot to boot.
      std::error_code absent;
      const fs::path device = fs::read_symlink(folder / "device", absent);
      name +=
          '@' + (absent ? *folder.lexically_relative(hwmon).begin() : device.filename()).string();
    }
    const std::map<int, Channel> channels = channels_of(folder, chip);
    std::vector<std::string> inputs;  // PMBus numbers a regulator's before its outputs.
    for (const auto& [number, channel] : channels) {
      const std::string label = channel.label.empty() ? attribute(folder / "label") : channel.label;
      Rail rail{label.empty() ? name : text(name, '/', label), {}, {}, channel.counts_joules};
      if (channel.label.empty() && channels.size() > 1) rail.name += text('/', number);
      if (begins(label, "pin")) inputs.push_back(rail.name);
      if (begins(label, "pout")) rail.within = inputs;
      if (chip == "power_meter") rail.whole = "acpi";
      if (begins(chip, "ina")) monitors.push_back(rails_.size());
      if (chip == "irps5401") regulators.push_back(rails_.size());
      add(std::move(rail), {channel.factors});
    }
  }
  // Sysfs does not say which rail feeds which. But a board's only monitor is on its supply.
  if (monitors.size() != 1) return;
  Rail& supply = rails_[monitors.front()];
  supply.whole = "supply";
  for (const std::size_t index : regulators) rails_[index].within.push_back(supply.name);
}

void Sensors::sample(const std::function<double()>& clock) {
  for (std::size_t index = 0; index < rails_.size(); ++index) {
    Rail& rail = rails_[index];
    Source& source = sources_[index];
    std::optional<double> raw = rail.fault.empty() ? std::optional(1.0) : std::nullopt;
    for (const fs::path& file : source.factors) {
      const std::optional<double> factor = raw ? numeric_attribute(file) : std::nullopt;
      raw = factor ? std::optional(*raw * *factor) : std::nullopt;
    }
    if (!raw) continue;  // A bus may fail once. Too many gaps are refused later.

    Reading reading{clock(), *raw * kMicro};
    if (rail.counts_joules && !rail.readings.empty()) {
      const Reading last = rail.readings.back();
      const bool fell = *raw < source.previous;
      const double joules =
          (*raw - source.previous + (fell ? source.wraps_at.value_or(0) : 0)) * kMicro;
      if (fell && (joules < 0 || joules > kImpossibleWatts * (reading.seconds - last.seconds)))
        rail.fault = "its counter was reset";
      reading.value = last.value + joules;
    }
    source.previous = *raw;
    rail.readings.push_back(reading);
  }
}

}  // namespace yolo
