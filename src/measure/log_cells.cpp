#include "measure/log_cells.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/text.hpp"

namespace yolo {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::size_t kNowhere = std::string_view::npos;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

std::string replaced(std::string_view source, std::initializer_list<std::string_view> olds,
                     std::string_view replacement) {
  std::string result(source);
  for (const std::string_view old : olds) {
    for (std::size_t at = 0; (at = result.find(old, at)) != kNowhere; at += replacement.size())
      result.replace(at, old.size(), replacement);
  }
  return result;
}

// Spreadsheets group digits, and set off "PM", with spaces that do not break.
std::string without_spaces(std::string_view cell) {
  return replaced(cell, {" ", "\xC2\xA0", "\xE2\x80\xAF", "\xA0"}, "");
}

// Each takes its part from the start of `rest`.
std::string_view take_any(std::string_view& rest, std::string_view letters) {
  const std::string_view taken = rest.substr(0, rest.find_first_not_of(letters));
  rest.remove_prefix(taken.size());
  return taken;
}

bool take_one(std::string_view& rest, std::string_view letters) {
  const bool found = !rest.empty() && letters.find(rest.front()) != kNowhere;
  if (found) rest.remove_prefix(1);
  return found;
}

double whole_value(std::string_view digits) {
  double value = 0;
  for (const char digit : digits) value = is_digit(digit) ? value * 10 + (digit - '0') : value;
  return value;
}

double fraction_value(std::string_view digits) {
  digits = digits.substr(0, 18);
  return whole_value(digits) / std::pow(10., digits.size());
}

// As in 1,234,567.
bool is_grouped(std::string_view digits, char mark) {
  const std::vector<std::string_view> groups = split(digits, mark);
  return groups.size() > 1 && !groups[0].empty() && groups[0].size() <= 3 && digits[0] != '0' &&
         std::all_of(groups.begin() + 1, groups.end(),
                     [](auto group) { return group.size() == 3; });
}

std::optional<LogNumber> parse_digits(std::string_view digits) {
  if (digits.find_first_of(kDigits) == kNowhere) return std::nullopt;
  const std::size_t last = digits.find_last_of(".,");
  if (last == kNowhere) return LogNumber{whole_value(digits), {}, 0, false};
  const char mark = digits[last];
  const char other = mark == '.' ? ',' : '.';
  const std::string_view whole = digits.substr(0, last);
  const bool has_other = whole.find(other) != kNowhere;
  if (whole.find(mark) != kNowhere) {
    if (has_other || !is_grouped(digits, mark)) return std::nullopt;
    return LogNumber{whole_value(digits), {}, other, false};
  }
  if (has_other && !is_grouped(whole, other)) return std::nullopt;
  return LogNumber{whole_value(whole) + fraction_value(digits.substr(last + 1)),
                   {},
                   mark,
                   !has_other && is_grouped(digits, mark)};
}

std::optional<std::int64_t> day_of(std::string_view date) {
  const std::string_view year_digits = take_any(date, kDigits);
  if (year_digits.size() != 4 || !take_one(date, "-/.")) return std::nullopt;
  const double month = whole_value(take_any(date, kDigits));
  if (!take_one(date, "-/.")) return std::nullopt;
  const double day = whole_value(take_any(date, kDigits));
  if (!date.empty() || month < 1 || month > 12 || day < 1 || day > 31) return std::nullopt;
  // With years that start in March, the leap day comes last.
  const auto year = static_cast<std::int64_t>(whole_value(year_digits)) - (month <= 2 ? 1 : 0);
  const int from_march = (static_cast<int>(month) + 9) % 12;
  constexpr int kDaysTo1970 = 719'469;
  return year * 365 + year / 4 - year / 100 + year / 400 + (153 * from_march + 2) / 5 +
         static_cast<int>(day) - kDaysTo1970;
}

// What may follow the seconds. A zone's abbreviation is taken for the local one.
bool read_clock_suffix(std::string_view rest, LogClock& clock) {
  constexpr double kHalfDay = 12 * 3600;
  if (const std::string_view half = rest.substr(0, 2); half == "am" || half == "pm") {
    clock.seconds = std::fmod(clock.seconds, kHalfDay) + (half == "pm" ? kHalfDay : 0);
    rest.remove_prefix(2);
  }
  const std::string_view zone = take_any(rest, "abcdefghijklmnopqrstuvwxyz");
  if (zone == "z" || zone == "utc" || zone == "gmt") clock.zone_offset = 0;
  if (rest.empty()) return true;
  const double sign = rest.front() == '-' ? -1 : 1;
  if (!take_one(rest, "+-")) return false;
  const std::string_view offset = take_any(rest, "0123456789:");
  const double number = whole_value(offset);
  clock.zone_offset =
      sign * (offset.size() <= 2 ? number * 3600
                                 : std::floor(number / 100) * 3600 + std::fmod(number, 100) * 60);
  return rest.empty() && !offset.empty() && offset.size() <= 5;
}

}  // namespace

std::vector<CsvRow> split_csv(std::string_view content, char separator) {
  std::vector<CsvRow> rows;
  CsvRow row{1, {}};
  std::string cell;
  bool quoted = false;
  int line = 1;
  for (std::size_t at = 0; at <= content.size(); ++at) {
    const bool at_end = at == content.size();
    const char letter = at_end ? '\n' : content[at];
    const char next = at + 1 < content.size() ? content[at + 1] : '\0';
    const bool ends_line = letter == '\n' || (letter == '\r' && next != '\n');
    if (ends_line) ++line;
    if (letter == '"' && quoted && next == '"') {
      cell += content[++at];
    } else if (letter == '"' && (quoted || trim(cell).empty())) {
      quoted = !quoted;
    } else if ((quoted && !at_end) || (letter != separator && !ends_line)) {
      cell += letter;
    } else {
      row.cells.emplace_back(trim(replaced(std::exchange(cell, {}), {"\xC2\xA0"}, " ")));
      if (!ends_line) continue;
      while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
      if (!row.cells.empty()) rows.push_back(std::move(row));
      row = {line, {}};
    }
  }
  return rows;
}

std::vector<std::string> words_of(std::string_view heading) {
  std::vector<std::string> words(1);
  const std::string spaced = replaced(heading, {"\xEF\xBC\x88", "\xEF\xBC\x89"}, " ");  // Wide ().
  for (const char letter : lowercase(replaced(spaced, {"\xC2\xB5", "\xCE\xBC", "\xB5"}, "u"))) {
    if (is_digit(letter) || (letter >= 'a' && letter <= 'z') || (letter & 0x80) != 0) {
      words.back() += letter;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

std::optional<LogUnit> unit_named(std::string_view name) {
  using Kind = LogUnit::Kind;
  struct Spellings {
    LogUnit unit;
    std::string_view names;
  };
  static constexpr std::array<Spellings, 15> kUnits = {{
      {{Kind::kWatts, 1}, " w watt watts "},
      {{Kind::kWatts, 1e3}, " kw kilowatt kilowatts "},
      {{Kind::kWatts, 1e-3}, " mw milliwatt milliwatts "},
      {{Kind::kWatts, 1e-6}, " uw microwatt microwatts "},
      {{Kind::kVolts, 1}, " v volt volts "},
      {{Kind::kVolts, 1e-3}, " mv millivolt millivolts "},
      {{Kind::kAmperes, 1}, " a amp amps ampere amperes "},
      {{Kind::kAmperes, 1e-3}, " ma milliamps "},
      {{Kind::kAmperes, 1e-6}, " ua microamps "},
      {{Kind::kSeconds, 1}, " s sec secs second seconds "},
      {{Kind::kSeconds, 1e-3}, " ms msec millis milliseconds "},
      {{Kind::kSeconds, 1e-6}, " us usec micros microseconds "},
      {{Kind::kSeconds, 1e-9}, " ns nanoseconds "},
      {{Kind::kSeconds, 60}, " min minutes "},
      {{Kind::kSeconds, 3600}, " h hours "},
  }};
  const std::vector<std::string> words = words_of(name);
  if (words.size() != 1) return std::nullopt;
  for (const auto& [unit, names] : kUnits) {
    if (names.find(' ' + words.front() + ' ') != kNowhere) return unit;
  }
  return std::nullopt;
}

std::optional<LogNumber> parse_log_number(std::string_view cell) {
  const std::string compact = replaced(without_spaces(cell), {"'"}, "");
  std::string_view rest = compact;
  double factor = rest.substr(0, 1) == "-" ? -1 : 1;
  take_one(rest, "+-");
  std::optional<LogNumber> number = parse_digits(take_any(rest, "0123456789.,"));
  if (!number) return number;
  if (take_one(rest, "eE")) {
    const double sign = rest.substr(0, 1) == "-" ? -1 : 1;
    take_one(rest, "+-");
    const std::string_view exponent = take_any(rest, kDigits);
    if (exponent.empty()) return std::nullopt;
    factor *= std::pow(10., sign * whole_value(exponent));
    number->ambiguous = false;
  }
  number->value *= factor;
  if (!rest.empty()) number->unit = unit_named(rest);
  if (!std::isfinite(number->value) || (!rest.empty() && !number->unit)) return std::nullopt;
  return number;
}

std::optional<LogClock> parse_log_clock(std::string_view cell) {
  const std::size_t colon = cell.find(':');
  if (colon == kNowhere || colon == 0 || !is_digit(cell[colon - 1])) return std::nullopt;
  const std::size_t start = cell.find_last_not_of(kDigits, colon - 1) + 1;
  std::string_view date = cell.substr(0, start);
  date = date.substr(0, date.find_last_of(kDigits) + 1);
  LogClock clock{0, false, std::string(date), day_of(date), {}};

  const std::string compact = lowercase(without_spaces(cell.substr(start)));
  std::string_view rest = compact;
  int parts = 0;
  do {
    const std::string_view digits = take_any(rest, kDigits);
    if (digits.empty() || digits.size() > 4 || (parts > 0 && whole_value(digits) > 60))
      return std::nullopt;
    clock.seconds = clock.seconds * 60 + whole_value(digits);
  } while (++parts < 3 && take_one(rest, ":"));
  clock.has_hours = parts == 3;
  const bool has_fraction = take_one(rest, ".,");
  if (has_fraction) clock.seconds += fraction_value(take_any(rest, kDigits));
  if (!clock.has_hours && (!has_fraction || !date.empty())) return std::nullopt;
  if (!read_clock_suffix(rest, clock)) return std::nullopt;
  return clock;
}

}  // namespace yolo
