// The cells of a meter's log: numbers and times, as loggers and spreadsheets spell them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace yolo {

struct CsvRow {
  int line;
  std::vector<std::string> cells;  ///< Trimmed, and without the empty ones at the end.
};

/// The rows that are not empty.
std::vector<CsvRow> split_csv(std::string_view content, char separator);

struct LogUnit {
  enum class Kind { kSeconds, kWatts, kVolts, kAmperes, kPowerFactor };
  Kind kind;
  double scale;
};

/// In lower case, split at anything but letters and digits, with "u" for micro.
std::vector<std::string> words_of(std::string_view heading);
std::optional<LogUnit> unit_named(std::string_view name);

struct LogNumber {
  double value;
  std::optional<LogUnit> unit;
  char decimal_mark;  ///< The one that this cell uses or implies, or 0.
  /// As in "1,234": if the mark separates thousands after all, the value is 1000 times as much.
  bool ambiguous;
};

std::optional<LogNumber> parse_log_number(std::string_view cell);

struct LogClock {
  double seconds;  ///< Of the day; or without hours, as in "42:10.5", of the hour.
  bool has_hours;
  std::string date;                   ///< As written.
  std::optional<std::int64_t> day;    ///< Since 1970, if the date starts with its year.
  std::optional<double> zone_offset;  ///< Seconds east of Greenwich, if it says.
};

/// A time with seconds, which may have a date before it and a zone after it.
std::optional<LogClock> parse_log_clock(std::string_view cell);

}  // namespace yolo
