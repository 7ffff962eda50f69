#include "cli/output.hpp"

#include <cerrno>
#include <cmath>
#include <iostream>
#include <system_error>

#include "yolo/error.hpp"

namespace yolo::cli {

std::string to_text(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string valid_utf8(const std::string& words) { return Json::parse(to_text(words)); }

double rounded(double value, int decimals) {
  double scale = 1;
  for (int digit = 0; digit < decimals; ++digit) scale *= 10;
  return std::round(value * scale) / scale;
}

void print_line(const std::string& line) {
  if (!(std::cout << line << '\n' << std::flush)) {
    throw Error("the results cannot be written: " + std::generic_category().message(errno));
  }
}

void print_error(const std::string& message) { std::cerr << "error: " + message + "\n"; }

void print_warnings(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) std::cerr << "warning: " + warning + "\n";
}

}  // namespace yolo::cli
