// The choice of an enhancement filter and its parameters, for every command that has one.
#pragma once

#include <CLI/CLI.hpp>
#include <optional>
#include <string>
#include <vector>

#include "yolo/enhance.hpp"

namespace yolo::cli {

constexpr const char* kNetworkFilterHelp = "Enhance what the network sees, as enhance does";

CLI::Option* add_filter(CLI::App& command, const std::string& name, std::optional<Filter>& filter,
                        const std::string& purpose);

class FilterParameters {
 public:
  /// Under a heading of the help, or with an empty one left out of it.
  void declare(CLI::App& command, const std::string& heading = {});

  /// Once parsed: a parameter that is out of range, or that none of these filters has, is wrong
  /// usage.
  void check(const std::vector<std::optional<Filter>>& filters) const;

  EnhanceOptions for_filter(Filter filter) const;

 private:
  struct Parameter {
    const CLI::Option* option;
    std::vector<Filter> filters;
  };

  EnhanceOptions options_;
  std::vector<Parameter> parameters_;
};

}  // namespace yolo::cli
