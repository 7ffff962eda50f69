#include "eval/evaluate.hpp"

#include <algorithm>
#include <deque>
#include <mutex>
#include <optional>
#include <type_traits>
#include <utility>

#include "base/system.hpp"
#include "base/text.hpp"
#include "base/workers.hpp"
#include "eval/classes.hpp"

namespace yolo {
namespace {

// One sample's image, decoded at most once in colour and once in grey.
class Picture {
 public:
  explicit Picture(const Sample& sample) : sample_(sample), bytes_(sample.image.read()) {}

  /// In colour, even for a model that takes grey.
  void enhance(Enhancer& enhancer, const EnhanceOptions& options) {
    enhancer.apply_in_place(colour_.emplace(Image::decode(bytes_)), options);
    enhanced_ = true;
  }

  const Image& for_model(const Model& model) {
    const bool gray = model.input_shape().channels == 1;
    std::optional<Image>& image = gray ? gray_ : colour_;
    if (!image) image = enhanced_ && colour_ ? Image(*colour_, gray) : Image::decode(bytes_, gray);
    const std::optional<Size>& size = sample_.size;
    if (size && (size->width != image->width() || size->height != image->height())) {
      throw Error(text("is ", image->width(), 'x', image->height(), ", but its labels are for ",
                       size->width, 'x', size->height, "; it was resized, or EXIF turns it"));
    }
    return *image;
  }

 private:
  const Sample& sample_;
  std::string bytes_;
  std::optional<Image> colour_;
  std::optional<Image> gray_;
  bool enhanced_ = false;
};

struct EvalWorker {
  std::vector<Session> sessions;
  std::optional<Enhancer> enhancer;
};

// Calls `look(session, image)` for each sample and model. Only if every model has an answer for a
// sample does it call `record(sample, model, answer)`, so that all are scored on the same images.
template <class Result, class Look, class Record>
Evaluation<Result> run_all(const std::vector<NamedModel>& models, const Dataset& dataset,
                           const EvalOptions& options, const Look& look, const Record& record) {
  using Answer = std::invoke_result_t<Look, Session&, const Image&>;
  std::mutex mutex;
  std::size_t done = 0;
  std::map<std::size_t, Failure> failures;
  const auto process = [&](EvalWorker& worker, std::size_t index) {
    const Sample& sample = dataset.samples[index];
    std::vector<Answer> answers;
    try {
      Picture picture(sample);
      if (worker.enhancer && options.enhance) picture.enhance(*worker.enhancer, *options.enhance);
      for (std::size_t model = 0; model < models.size(); ++model) {
        answers.push_back(look(worker.sessions[model], picture.for_model(models[model].model)));
      }
    } catch (const Error& error) {
      answers.clear();
      const std::string& path = sample.image.path;
      const std::lock_guard lock(mutex);
      failures[index] = {path, error.place().file == path ? error.cause() : error.what()};
    }
    for (std::size_t model = 0; model < answers.size(); ++model) {
      record(index, model, answers[model]);
    }
    const std::lock_guard lock(mutex);
    options.on_progress(++done);
  };
  const int threads = options.threads > 0 ? options.threads : available_cores();
  deal_out(dataset.samples.size(), threads, [&](int share) {
    EvalWorker worker;
    worker.sessions.reserve(models.size());
    for (const NamedModel& entry : models) worker.sessions.emplace_back(entry.model, share);
    if (options.enhance) worker.enhancer.emplace(share, models.front().model.isa());
    return [&, own = std::move(worker)](std::size_t index) mutable { process(own, index); };
  });

  Evaluation<Result> evaluation;
  evaluation.images = done - failures.size();
  for (auto& entry : failures) evaluation.failures.push_back(std::move(entry.second));
  if (evaluation.images == 0 && done > 0) {
    const auto& [image, cause] = evaluation.failures.front();
    throw Error({image}, cause + "; no image of the dataset could be scored");
  }
  return evaluation;
}

std::vector<Pairing> pair_classes(const std::vector<NamedModel>& models, const Dataset& dataset,
                                  const EvalOptions& options) {
  std::vector<Pairing> pairings;
  for (const auto& [name, model] : models) {
    ClassMatch match = match_classes(dataset, model.labels(), name);
    for (const std::string& warning : match.warnings) options.on_warning(warning);
    pairings.push_back(std::move(match.model_class));
  }
  return pairings;
}

// `results` are by the model's class. Leaves the overall result to the caller.
template <class Result>
Report<Result> report_classes(const NamedModel& entry, const Dataset& dataset,
                              const Pairing& pairing, const std::vector<Result>& results) {
  Report<Result> report{entry.name, {}, {}};
  for (std::size_t index = 0; index < pairing.size(); ++index) {
    const std::optional<int>& paired = pairing[index];
    if (!paired) continue;
    std::string label = entry.model.labels()[*paired];
    if (label == std::to_string(*paired) && !dataset.classes.empty())
      label = dataset.classes[index];
    report.classes[static_cast<int>(index)] = {*paired, label, results[*paired]};
  }
  return report;
}

struct Sighting {
  std::vector<Detection> detections;
  Size image;
};

// The truths that a model could find, in its classes and in pixels.
std::vector<Truth> truths_for(const Sample& sample, const Pairing& pairing, Size scale) {
  std::vector<Truth> truths;
  for (const auto& [class_id, left, top, width, height, kind] : sample.truths) {
    if (const std::optional<int>& paired = pairing[class_id]) {
      truths.push_back({*paired, left * scale.width, top * scale.height, width * scale.width,
                        height * scale.height, kind});
    }
  }
  return truths;
}

}  // namespace

Evaluation<Score> evaluate_detectors(const std::vector<NamedModel>& models, const Dataset& dataset,
                                     const EvalOptions& options) {
  const std::vector<Pairing> pairings = pair_classes(models, dataset, options);
  std::deque<Scorer> scorers;
  for (const NamedModel& entry : models) {
    scorers.emplace_back(options.protocol, entry.model.labels().size());
  }
  DetectOptions detect = options.detect;
  detect.clip = options.protocol == Protocol::kCoco;
  const bool in_pixels = dataset.format == Dataset::Format::kCoco;

  Evaluation<Score> evaluation = run_all<Score>(
      models, dataset, options,
      [&](Session& session, const Image& image) {
        return Sighting{session.detect(image, detect), {image.width(), image.height()}};
      },
      [&](std::size_t sample, std::size_t model, const Sighting& sighting) {
        const Size scale = in_pixels ? Size{1, 1} : sighting.image;
        scorers[model].add(sample, truths_for(dataset.samples[sample], pairings[model], scale),
                           sighting.detections);
      });

  for (std::size_t model = 0; model < models.size(); ++model) {
    Report<Score> report = report_classes(models[model], dataset, pairings[model],
                                          scorers[model].finish(options.counted_above));
    std::vector<Score> scores;
    scores.reserve(report.classes.size());
    for (const auto& entry : report.classes) scores.push_back(entry.second.result);
    report.overall = overall(scores);
    if (report.overall.counts.objects == 0) {
      throw Error({dataset.path.string()},
                  "no image that could be read has an object that " + report.model + " could find");
    }
    evaluation.reports.push_back(std::move(report));
  }
  return evaluation;
}

Evaluation<Accuracy> evaluate_classifiers(const std::vector<NamedModel>& models,
                                          const Dataset& dataset, const EvalOptions& options) {
  const std::vector<Pairing> pairings = pair_classes(models, dataset, options);
  std::vector<std::vector<Accuracy>> by_class;
  by_class.reserve(models.size());
  for (const NamedModel& entry : models) by_class.emplace_back(entry.model.labels().size());
  std::vector<Accuracy> totals(models.size());
  std::mutex mutex;

  Evaluation<Accuracy> evaluation = run_all<Accuracy>(
      models, dataset, options,
      [&](Session& session, const Image& image) {
        return session.classify(image, {5, options.detect.resize});
      },
      [&](std::size_t sample, std::size_t model, const std::vector<Classification>& best) {
        const int truth = pairings[model][dataset.samples[sample].truths.at(0).class_id].value();
        const auto is_right = [&](const Classification& guess) { return guess.class_id == truth; };
        const std::lock_guard lock(mutex);
        for (Accuracy* accuracy : {&by_class[model][truth], &totals[model]}) {
          ++accuracy->images;
          accuracy->first += is_right(best.front());
          accuracy->among_five += std::any_of(best.begin(), best.end(), is_right);
        }
      });

  for (std::size_t model = 0; model < models.size(); ++model) {
    evaluation.reports.push_back(
        report_classes(models[model], dataset, pairings[model], by_class[model]));
    evaluation.reports.back().overall = totals[model];
  }
  return evaluation;
}

}  // namespace yolo
