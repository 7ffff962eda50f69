// Runs models over a dataset, and scores them.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "detect/score.hpp"
#include "eval/dataset.hpp"
#include "yolo/enhance.hpp"
#include "yolo/session.hpp"

namespace yolo {

struct NamedModel {
  std::string name;
  Model model;
};

struct EvalOptions {
  EvalOptions() { detect.threshold = 0.005F; }

  DetectOptions detect;  ///< A classifier uses only `resize`. The protocol decides `clip`.
  std::optional<EnhanceOptions> enhance;  ///< Of each image, before the networks.
  Protocol protocol = Protocol::kCoco;
  float counted_above = 0.25F;  ///< The score for precision, recall, F1 and their counts.
  int threads = 0;              ///< 0 is every core that the process may use.

  /// These are never called at the same time.
  std::function<void(const std::string& warning)> on_warning = [](const std::string&) {};
  std::function<void(std::size_t images_done)> on_progress = [](std::size_t) {};
};

/// How many images have their class first, and among the first five.
struct Accuracy {
  std::size_t images = 0;
  std::size_t first = 0;
  std::size_t among_five = 0;

  /// As fractions of the images, if there are any.
  std::optional<double> top1() const { return share(first); }
  std::optional<double> top5() const { return share(among_five); }

 private:
  std::optional<double> share(std::size_t right) const {
    if (images == 0) return std::nullopt;
    return static_cast<double>(right) / static_cast<double>(images);
  }
};

/// How one model did. `Result` is a detector's Score or a classifier's Accuracy.
template <class Result>
struct Report {
  struct Class {
    int id;  ///< The model's.
    std::string label;
    Result result;
  };

  std::string model;
  Result overall;
  std::map<int, Class> classes;  ///< Those that both sides have, by the dataset's number.
};

struct Failure {
  std::string image;
  std::string cause;
};

template <class Result>
struct Evaluation {
  std::vector<Report<Result>> reports;  ///< One for each model.
  std::size_t images = 0;               ///< Those that were scored.
  std::vector<Failure> failures;        ///< The others, whose labels count for no model.
};

/// Both decode an image once for all the models, and give results that do not depend on the number
/// of threads. They throw if there is nothing to score, so a detector's overall AP is always set.
Evaluation<Score> evaluate_detectors(const std::vector<NamedModel>& models, const Dataset& dataset,
                                     const EvalOptions& options = {});
Evaluation<Accuracy> evaluate_classifiers(const std::vector<NamedModel>& models,
                                          const Dataset& dataset, const EvalOptions& options = {});

}  // namespace yolo
