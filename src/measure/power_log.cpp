#include "measure/power_log.hpp"

#include <algorithm>
#include <cmath>
#include <ctime>
#include <map>
#include <set>
#include <utility>

#include "base/files.hpp"
#include "base/text.hpp"
#include "measure/log_columns.hpp"
#include "yolo/error.hpp"

namespace yolo {
namespace {

constexpr std::size_t kMaxLogBytes = std::size_t{32} << 20;
constexpr double kHour = 3600;
constexpr double kDay = 24 * kHour;
constexpr double kMostBareWatts = 1000;

bool is_missing(const std::string& cell) {
  const std::string word = lowercase(cell);
  return word.find_first_not_of('-') == std::string::npos || word == "nan" || word == "na" ||
         word == "n/a" || word == "#n/a" || word == "null" || word == "none";
}

bool is_unix_time(double seconds) { return seconds >= 1e9 && seconds < 1e10; }

// Turns the seconds that a local clock has shown since 1970 into Unix time.
class LocalZone {
 public:
  double to_unix(double shown) {
    const auto hour = static_cast<int>(std::floor(shown / kHour));
    const auto [known, is_new] = starts_.try_emplace(hour);
    if (is_new) {
      std::tm parts{};
      parts.tm_year = 70;
      parts.tm_mday = 1 + hour / 24;
      parts.tm_hour = hour % 24;
      parts.tm_isdst = -1;
      known->second = static_cast<double>(std::mktime(&parts));
    }
    return known->second + shown - hour * kHour;
  }

 private:
  std::map<int, double> starts_;
};

class LogReader {
 public:
  LogReader(std::string name, char separator, std::vector<CsvRow> rows, LogLayout layout)
      : name_(std::move(name)), separator_(separator), layout_(std::move(layout)) {
    keep_readings(std::move(rows));
    for (const CsvRow& row : rows_) {
      for (std::size_t index = 0; index < row.cells.size(); ++index) {
        const std::optional<LogNumber> number = parse_log_number(row.cells[index]);
        if (!number || number->ambiguous) continue;
        file_marks_.insert(number->decimal_mark);
        column_marks_[index].insert(number->decimal_mark);
      }
    }
  }

  PowerLog read(double now) {
    const std::vector<double> times =
        parse_log_clock(layout_.time.in(rows_.front())) ? clock_times(now) : counted_times();
    const std::vector<std::size_t> order = in_order(times);
    log_.extent = {times[order.front()], times[order.back()]};
    if (const auto clock = parse_log_clock(layout_.time.in(rows_[order.front()])))
      log_.first_of_day = clock->seconds;
    for (const std::vector<LogColumn>& factors : layout_.rails) {
      Rail& rail = log_.rails.emplace_back(Rail{factors.front().heading});
      for (std::size_t at = 1; at < factors.size(); ++at) rail.name += " x " + factors[at].heading;
      if (layout_.rails.size() == 1) rail.whole = "meter";
      int sharing = 0;  // Readings with one time stamp are averaged.
      for (const std::size_t index : order) {
        const std::optional<double> value = watts(factors, rows_[index]);
        if (!value) continue;
        if (rail.readings.empty() || rail.readings.back().seconds != times[index]) {
          rail.readings.push_back({times[index], 0});
          sharing = 0;
        }
        rail.readings.back().value += (*value - rail.readings.back().value) / ++sharing;
      }
    }
    return log_;
  }

 private:
  Error fault(const CsvRow& row, const std::string& cell, const std::string& cause) const {
    return {{name_, row.line}, text('"', cell.substr(0, 40), "\" ", cause)};
  }

  // Not comments, a repeated header, rows without power, or a summary at the end.
  void keep_readings(std::vector<CsvRow> rows) {
    const std::vector<std::string> header = rows[layout_.header].cells;
    for (std::size_t index = layout_.first_row; index < rows.size(); ++index) {
      CsvRow& row = rows[index];
      const bool repeats = layout_.header < layout_.first_row && row.cells == header;
      const bool has_power =
          std::any_of(layout_.rails.begin(), layout_.rails.end(),
                      [&](const auto& factors) { return !is_missing(factors.back().in(row)); });
      // A row of one number and more was split at another separator, or not at all.
      if (!has_power && row.cells.size() == 1 && index + 1 < rows.size() &&
          row.cells[0].find_first_of("0123456789") == 0 && !parse_log_number(row.cells[0]) &&
          !parse_log_clock(row.cells[0])) {
        throw fault(row, row.cells[0], "is not divided into the header's columns");
      }
      if (!repeats && has_power && row.cells[0].find('#') != 0) rows_.push_back(std::move(row));
    }
    while (!rows_.empty() &&
           layout_.time.in(rows_.back()).find_first_of("0123456789") == std::string::npos) {
      rows_.pop_back();
    }
    if (rows_.empty()) throw Error({name_}, "has no readings");
    for (const CsvRow& row : rows_) {
      if (row.cells.size() > layout_.width && parse_log_number(row.cells[layout_.width])) {
        throw Error({name_, row.line},
                    "has more numbers than headings; with decimal commas, separate by semicolons");
      }
    }
  }

  // In seconds, watts, volts or amperes. `has_unit` is whether the log says which.
  double number(const LogColumn& column, const CsvRow& row, bool& has_unit) {
    const std::string& cell = column.in(row);
    const std::optional<LogNumber> parsed = parse_log_number(cell);
    if (!parsed || (parsed->unit && column.unit && parsed->unit->kind != column.unit->kind))
      throw fault(row, cell, "is not a number for " + column.heading);
    const std::optional<LogUnit> unit = parsed->unit ? parsed->unit : column.unit;
    has_unit = unit.has_value();
    const double scale = unit ? unit->scale : 1;
    if (!parsed->ambiguous) return parsed->value * scale;

    const char mark = parsed->decimal_mark;
    const char other = mark == '.' ? ',' : '.';
    const std::set<char>& own = column_marks_[column.index];
    if (own.count(other) > 0 && own.count(mark) == 0) return parsed->value * 1000 * scale;
    // Counts of small units do run into thousands.
    const bool customary = separator_ == ';' ? scale >= 1 : mark == '.';
    if (own.count(other) == 0 && (file_marks_.count(mark) > 0 || customary))
      return parsed->value * scale;
    throw fault(row, cell, "may have decimals or thousands; save the log without grouped digits");
  }

  std::optional<double> watts(const std::vector<LogColumn>& factors, const CsvRow& row) {
    double product = 1;
    for (const LogColumn& column : factors) {
      if (is_missing(column.in(row))) return std::nullopt;
      bool has_unit = false;
      double value = number(column, row, has_unit);
      if (column.unit && column.unit->kind == LogUnit::Kind::kPowerFactor) {
        value = std::abs(value);  // Its sign says whether the current leads.
        if (value > 1)
          throw fault(row, column.in(row), "is above 1; for percent, write \"PF (%)\"");
      }
      product *= value;
      if (!has_unit && (factors.size() > 1 || product > kMostBareWatts))
        throw fault(row, column.in(row), "needs a unit, in a heading such as \"power (mW)\"");
    }
    return product;
  }

  std::vector<double> counted_times() {
    std::vector<double> times;
    bool has_unit = false;
    for (const CsvRow& row : rows_) {
      if (!parse_log_number(layout_.time.in(row))) throw not_a_time(row);
      times.push_back(number(layout_.time, row, has_unit));
    }
    // A spreadsheet's date, shown as a number, is days since the end of 1899.
    constexpr double kSerialOf1970 = 25'569;
    const bool is_serial = !has_unit && times.front() > 40'000 && times.front() < 70'000 &&
                           std::all_of(times.begin(), times.end(), [&](double time) {
                             return std::abs(time - times.front()) < 1;
                           });
    if (LocalZone local; is_serial) {
      for (double& time : times) time = local.to_unix((time - kSerialOf1970) * kDay);
    }
    for (const double per_second : {1., 1e3, 1e6, 1e9}) {
      if (!is_unix_time(times.front() / per_second) || (has_unit && per_second > 1)) continue;
      for (double& time : times) time /= per_second;
      log_.times = PowerLog::Times::kDated;
    }
    return times;
  }

  Error not_a_time(const CsvRow& row) const {
    return fault(row, layout_.time.in(row),
                 "is not a time like the first row's, with seconds: 12.5, 14:03:12.5 or "
                 "2026-05-31 14:03:12.5");
  }

  LogClock clock_of(const CsvRow& row) const {
    const std::string date = layout_.date ? layout_.date->in(row) + ' ' : "";
    const std::optional<LogClock> clock = parse_log_clock(date + layout_.time.in(row));
    if (!clock) throw not_a_time(row);
    return *clock;
  }

  // A date such as 01/02/2026 is never read, so its order does not matter: midnights are counted.
  std::vector<double> clock_times(double now) {
    const LogClock first = clock_of(rows_.front());
    const double cycle = first.has_hours ? kDay : kHour;
    const bool utc = lowercase(layout_.time.heading).find("utc") != std::string::npos;
    LocalZone local;
    const auto to_unix = [&](const LogClock& clock, double shown) {
      return clock.zone_offset || utc ? shown - clock.zone_offset.value_or(0)
                                      : local.to_unix(shown);
    };

    std::vector<double> times;
    LogClock previous = first;
    double turns = 0;
    for (const CsvRow& row : rows_) {
      const LogClock clock = clock_of(row);
      if (clock.has_hours != first.has_hours || clock.day.has_value() != first.day.has_value())
        throw not_a_time(row);
      const double turned = std::round((previous.seconds - clock.seconds) / cycle);
      if (!clock.day && !clock.date.empty() && (turned != 0) != (clock.date != previous.date))
        throw fault(row, clock.date, "does not follow on; write dates as 2026-05-31");
      turns += turned;
      times.push_back(clock.day
                          ? to_unix(clock, static_cast<double>(*clock.day) * kDay + clock.seconds)
                          : turns * cycle + clock.seconds);
      previous = clock;
    }
    if (first.day) {
      log_.times = PowerLog::Times::kDated;
    } else if (first.has_hours) {
      log_.times = PowerLog::Times::kOfDay;
      const double latest = *std::max_element(times.begin(), times.end());
      const double today = to_unix(first, std::floor(now / kDay) * kDay + std::fmod(latest, kDay));
      const double shift = today + std::floor((now + kHour - today) / kDay) * kDay - latest;
      for (double& time : times) time += shift;
    }
    return times;
  }

  // Dates may come in any order. Other times that go back, unless all do, started again.
  std::vector<std::size_t> in_order(const std::vector<double>& times) const {
    if (log_.times != PowerLog::Times::kDated && !std::is_sorted(times.rbegin(), times.rend())) {
      const auto at = std::is_sorted_until(times.begin(), times.end());
      if (at != times.end()) {
        const CsvRow& row = rows_[at - times.begin()];
        throw fault(row, layout_.time.in(row), "goes back in time; keep one recording in a file");
      }
    }
    std::vector<std::size_t> order(times.size());
    for (std::size_t index = 0; index < order.size(); ++index) order[index] = index;
    std::stable_sort(order.begin(), order.end(),
                     [&](std::size_t a, std::size_t b) { return times[a] < times[b]; });
    return order;
  }

  std::string name_;
  char separator_;
  LogLayout layout_;
  std::vector<CsvRow> rows_;
  std::set<char> file_marks_;  // The decimal marks that some cell is sure to use.
  std::map<std::size_t, std::set<char>> column_marks_;
  PowerLog log_;
};

}  // namespace

Period PowerLog::period(const std::string& range) const {
  const auto time = [&](const std::string& word) {
    const std::optional<LogClock> clock = parse_log_clock(word);
    if (clock && clock->date.empty() && first_of_day) {
      // It may be a little before the first reading.
      const double cycle = clock->has_hours ? kDay : kHour;
      const double after = clock->seconds - *first_of_day;
      return extent.from + after - std::floor((after + 60) / cycle) * cycle;
    }
    const std::optional<LogNumber> number = parse_log_number(word);
    if (!number || number->unit)
      throw Error(range + " is not a period of this log, such as 10..40 or 14:03:10..14:03:40");
    return number->value +
           (times == Times::kElapsed || is_unix_time(number->value) ? 0 : extent.from);
  };
  const std::size_t dots = std::min(range.find(".."), range.size());
  const Period period{time(range.substr(0, dots)),
                      time(range.substr(std::min(dots + 2, range.size())))};
  if (period.seconds() <= 0) throw Error(range + " does not end after it starts");
  return period;
}

PowerLog parse_power_log(std::string_view content, const std::string& name, double now) {
  require_text(content, name);
  content = without_bom(content);
  for (const char separator : {';', '\t', ',', '|'}) {
    if (content.find(separator) == std::string_view::npos) continue;
    std::vector<CsvRow> rows = split_csv(content, separator);
    if (std::optional<LogLayout> layout = find_log_layout(rows))
      return LogReader(name, separator, std::move(rows), std::move(*layout)).read(now);
  }
  throw Error({name},
              "has no header with a time and a power, such as \"time (s),power (W)\", or with a "
              "time, one voltage and one current, such as \"time,voltage (V),current (mA)\"");
}

PowerLog read_power_log(const std::filesystem::path& path, double now) {
  return parse_power_log(read_file(path, kMaxLogBytes), path.string(), now);
}

}  // namespace yolo
