#include "measure/power.hpp"

#include <algorithm>
#include <iterator>
#include <map>

#include "base/text.hpp"
#include "yolo/error.hpp"

namespace yolo {
namespace {

// A parabola over steps more unequal than this would magnify the noise of the shorter.
constexpr double kMostUnequalSteps = 8;

// What the parabola through readings `middle` - 1 to `middle` + 1 adds to the trapezoid on one of
// its steps, of this length.
double bulge(const std::vector<Reading>& readings, std::size_t middle, double step) {
  const Reading& a = readings[middle - 1];
  const Reading& b = readings[middle];
  const Reading& c = readings[middle + 1];
  const double first = b.seconds - a.seconds;
  const double second = c.seconds - b.seconds;
  if (std::max(first, second) > kMostUnequalSteps * std::min(first, second)) return 0;
  const double curvature =
      ((c.value - b.value) / second - (b.value - a.value) / first) / (first + second);
  return -curvature * step * step * step / 6;
}

void refuse_gap(const std::vector<Reading>& readings) {
  std::vector<double> steps;
  for (std::size_t index = 1; index < readings.size(); ++index)
    steps.push_back(readings[index].seconds - readings[index - 1].seconds);
  std::sort(steps.begin(), steps.end());
  const double span = readings.back().seconds - readings.front().seconds;
  if (steps.back() > span / 4 && steps.back() > 20 * steps[steps.size() / 2])
    throw Error(text("has no reading for ", steps.back(), " of ", span, " s"));
}

Power measure_rail(const Rail& rail, std::optional<Period> idle, Period running) {
  if (!rail.fault.empty()) throw Error(rail.fault);
  Power power{rail.name, mean_watts(rail, running)};
  if (power.watts <= 0)
    throw Error(rail.counts_joules ? "its counter stands still"
                                   : text("reads ", power.watts, " W"));
  if (idle) power.idle_watts = mean_watts(rail, *idle);
  return power;
}

std::optional<Power> add_up(const std::vector<std::optional<Power>>& powers,
                            const std::vector<std::size_t>& members) {
  Power sum;
  for (const std::size_t member : members) {
    const std::optional<Power>& power = powers[member];
    if (!power) return std::nullopt;
    sum.rail += (sum.rail.empty() ? "" : " + ") + power->rail;
    sum.watts += power->watts;
    if (power->idle_watts) sum.idle_watts = sum.idle_watts.value_or(0) + *power->idle_watts;
  }
  return sum;
}

// By its whole name, or else by what follows its chip's.
std::size_t find_rail(const std::vector<Rail>& rails, const std::string& name) {
  std::vector<std::size_t> matches;
  std::string known;
  for (std::size_t index = 0; index < rails.size(); ++index) {
    const std::string own = lowercase(rails[index].name);
    if (own == lowercase(name)) return index;
    if (own.substr(own.find('/') + 1) == lowercase(name)) matches.push_back(index);
    known += text(index == 0 ? "" : ", ", '"', rails[index].name, '"');
  }
  if (matches.size() == 1) return matches.front();
  throw Error(text('"', name, "\" is not the name of one rail; they are ", known));
}

}  // namespace

double integrate(const std::vector<Reading>& readings) {
  double area = 0;
  for (std::size_t index = 0; index + 1 < readings.size(); ++index) {
    const double step = readings[index + 1].seconds - readings[index].seconds;
    area += step * (readings[index].value + readings[index + 1].value) / 2;
    // Steps pair up, and an odd one at the end takes the last three readings.
    if (readings.size() > 2)
      area += bulge(readings, std::min(index | 1, readings.size() - 2), step);
  }
  return area;
}

double mean_watts(const Rail& rail, Period period) {
  std::vector<Reading> inside;
  std::copy_if(rail.readings.begin(), rail.readings.end(), std::back_inserter(inside),
               [&](const Reading& reading) {
                 return reading.seconds >= period.from && reading.seconds <= period.to;
               });
  if (inside.size() < 3) {
    throw Error(text("has ", inside.size(), " of the 3 readings that are needed in ",
                     period.seconds(), " s; measure for longer"));
  }
  const double span = inside.back().seconds - inside.front().seconds;
  if (span < period.seconds() / 2)
    throw Error(text("has readings for only ", span, " of ", period.seconds(), " s"));
  if (rail.counts_joules) return (inside.back().value - inside.front().value) / span;
  refuse_gap(inside);
  return integrate(inside) / span;
}

std::vector<std::size_t> choose_rails(const std::vector<Rail>& rails,
                                      const std::vector<std::string>& names) {
  std::vector<std::size_t> chosen;
  for (const std::string& name : names) {
    const std::size_t index = find_rail(rails, name);
    if (std::count(chosen.begin(), chosen.end(), index) == 0) chosen.push_back(index);
  }
  for (const std::size_t part : chosen) {
    const std::vector<std::string>& within = rails[part].within;
    for (const std::size_t parent : chosen) {
      if (std::count(within.begin(), within.end(), rails[parent].name) > 0) {
        throw Error(text(rails[part].name, " is within ", rails[parent].name,
                         ", so the two cannot be added"));
      }
    }
  }
  return chosen;
}

PowerReport report_power(const std::vector<Rail>& rails, std::optional<Period> idle, Period running,
                         const std::vector<std::string>& chosen) {
  PowerReport report;
  std::vector<std::optional<Power>> powers;
  std::map<std::string, std::vector<std::size_t>> wholes;
  for (const Rail& rail : rails) {
    if (!rail.whole.empty()) wholes[rail.whole].push_back(powers.size());
    powers.emplace_back();
    try {
      report.rails.push_back(measure_rail(rail, idle, running));
      powers.back() = report.rails.back();
    } catch (const Error& error) {
      report.notes.push_back(rail.name + ": " + error.what());
    }
  }
  if (report.rails.empty()) {
    std::string reasons;
    for (const std::string& note : report.notes) reasons += "; " + note;
    throw Error("no rail could be measured" + reasons);
  }

  if (!chosen.empty()) wholes = {{"chosen", choose_rails(rails, chosen)}};
  for (const auto& [name, members] : wholes) {
    const std::optional<Power> sum = add_up(powers, members);
    if (sum && (!report.total || sum->watts > report.total->watts)) report.total = sum;
  }
  if (!report.total) {
    report.notes.emplace_back(
        wholes.empty() ? "no total: one rail may feed another; name those to add with --rail"
                       : "no total: a rail that belongs in it could not be measured");
  }
  return report;
}

}  // namespace yolo
