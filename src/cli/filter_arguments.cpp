#include "cli/filter_arguments.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "yolo/error.hpp"

namespace yolo::cli {
namespace {

template <class Filters>
std::string filter_names(const Filters& filters) {
  std::string names;
  for (const Filter filter : filters) names += text(names.empty() ? "" : ", ", filter_name(filter));
  return names;
}

}  // namespace

CLI::Option* add_filter(CLI::App& command, const std::string& name, std::optional<Filter>& filter,
                        const std::string& purpose) {
  const auto store = [name, &filter](const std::string& value) {
    try {
      filter = find_filter(value);
    } catch (const Error& error) {
      throw CLI::ValidationError(name, error.what());
    }
  };
  return command.add_option_function<std::string>(name, store, purpose)->type_name("NAME");
}

void FilterParameters::declare(CLI::App& command, const std::string& heading) {
  std::vector<Filter> filters;
  const auto note = [&](CLI::Option* option) {
    parameters_.push_back({option->group(heading), filters});
    return option;
  };
  const auto add = [&](const char* name, auto& value, const char* purpose) {
    return note(command.add_option(name, value, purpose))->type_name("N")->capture_default_str();
  };
  const auto add_rgb = [&](const char* name, std::array<double, 3>& values, const char* purpose) {
    note(command.add_option(name, values, purpose))
        ->type_name("R,G,B")
        ->delimiter(',')
        ->default_str(text(values[0], ',', values[1], ',', values[2]));
  };

  filters = {Filter::kGc, Filter::kGcClahe, Filter::kRestoredGcClahe};
  note(command.add_option_function<double>(
           "--gamma", [this](double gamma) { options_.gamma = gamma; },
           "gc: the exponent (default: 1.2, or 1.6 when restored)"))
      ->type_name("N");
  note(command.add_flag("--normalize", options_.normalize,
                        "gc: divide by each channel's highest value, not 255"));

  filters = {Filter::kClahe, Filter::kGcClahe, Filter::kRestoredGcClahe};
  add("--grid", options_.grid, "clahe: tiles along each side");
  add("--clip", options_.clip, "clahe: the contrast limit; 0 for none");

  filters = {Filter::kRestoredGcClahe, Filter::kRghs};
  add("--balance", options_.balance, "restored, rghs: the mean for green and blue");
  filters = {Filter::kRestoredGcClahe};
  add("--green-divisor", options_.green_divisor, "restored: lowers that of green");

  filters = {Filter::kRows};
  add("--window", options_.window, "rows: the side of the dark channel's window");
  add("--radius", options_.radius, "rows: of the guided filter");
  add("--epsilon", options_.epsilon, "rows: the guided filter's smoothing");
  add("--min-transmission", options_.min_transmission, "rows: bounds the gain of contrast");
  add("--max-transmission", options_.max_transmission, "rows: likewise, from below");

  filters = {Filter::kRghs};
  add("--tail", options_.tail, "rghs: the share that a channel's stretch ignores");
  add("--spread", options_.spread, "rghs: sigma, as a share of the mode");
  add_rgb("--kappa", options_.kappa, "rghs: divides the top of the range");
  add_rgb("--residual", options_.residual, "rghs: the light left after a metre");
  add("--distance", options_.distance, "rghs: to the scene, in metres");
  add("--diameter", options_.diameter, "rghs: of the bilateral filter");
  add("--sigma-color", options_.sigma_color, "rghs: its sigma in levels");
  add("--sigma-space", options_.sigma_space, "rghs: its sigma in pixels");
  add("--lightness-tail", options_.lightness_tail, "rghs: the share made black, and white");
  add("--chroma", options_.chroma, "rghs: the gain of weak colours");
}

void FilterParameters::check(const std::vector<std::optional<Filter>>& filters) const {
  for (const auto& [option, owners] : parameters_) {
    if (option->count() > 0 && std::find_first_of(filters.begin(), filters.end(), owners.begin(),
                                                  owners.end()) == filters.end()) {
      throw CLI::ValidationError("--" + option->get_lnames().front(),
                                 "is only for these filters: " + filter_names(owners));
    }
  }
  try {
    validate(options_);
  } catch (const Error& error) {
    throw CLI::ValidationError(error.what());
  }
}

EnhanceOptions FilterParameters::for_filter(Filter filter) const {
  EnhanceOptions options = options_;
  options.filter = filter;
  return options;
}

}  // namespace yolo::cli
