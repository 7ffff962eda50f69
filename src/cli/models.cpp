#include "cli/models.hpp"

#include <set>

#include "base/text.hpp"

namespace yolo::cli {

std::vector<ModelArguments> each_model(const CLI::App& command, const ModelArguments& common) {
  const std::vector<std::string>& paths = command.get_option("--model")->results();
  std::vector<ModelArguments> models(paths.size(), common);
  for (std::size_t index = 0; index < paths.size(); ++index) {
    const auto own = [&](const char* option) {
      const std::vector<std::string>& values = command.get_option(option)->results();
      if (values.size() == paths.size()) return values[index];
      if (values.size() > 1)
        throw CLI::ValidationError(option, "give it once, or once for each -m");
      return values.empty() ? std::string() : values.front();
    };
    ModelOptions& options = models[index].options;
    models[index].path = paths[index];
    options.weights = own("--weights");
    options.names = own("--names");
    options.isa = own("--isa");
    if (command.count("--threads") > 1) options.threads = std::stoi(own("--threads"));
  }
  return models;
}

std::vector<std::string> name_models(const std::vector<ModelArguments>& models) {
  std::vector<std::string> names;
  const auto try_names = [&](const auto& name_of) {
    names.clear();
    for (const ModelArguments& model : models) names.push_back(name_of(model).string());
    const std::set<std::string> distinct(names.begin(), names.end());
    return distinct.size() == names.size() && distinct.count("") == 0;
  };
  if (try_names([](const auto& model) { return model.path.filename(); }) ||
      try_names([](const auto& model) { return model.options.weights.filename(); }) ||
      try_names([](const auto& model) { return model.path; })) {
    return names;
  }
  for (std::size_t index = 0; index < names.size(); ++index) names[index] += text(" #", index + 1);
  return names;
}

}  // namespace yolo::cli
