#include <optional>

#include "cli/eval_output.hpp"

namespace yolo::cli {
namespace {

constexpr int kDecimals = 6;

Json members(const Score& score, bool is_mean) {
  const std::string name = is_mean ? "map" : "ap";
  const Counts& counts = score.counts;
  return {{name + "50", score.ap ? Json(rounded(score.ap->at50, kDecimals)) : Json()},
          {name, score.ap ? Json(rounded(score.ap->at50_to95, kDecimals)) : Json()},
          {"precision", rounded(counts.precision(), kDecimals)},
          {"recall", rounded(counts.recall(), kDecimals)},
          {"f1", rounded(counts.f1(), kDecimals)},
          {"objects", counts.objects},
          {"true_positives", counts.true_detections},
          {"false_positives", counts.false_detections},
          {"false_negatives", counts.missed()}};
}

Json members(const Accuracy& accuracy, bool /*is_mean*/) {
  const auto share = [](const std::optional<double>& value) {
    return value ? Json(rounded(*value, kDecimals)) : Json();
  };
  return {{"images", accuracy.images},
          {"top1", share(accuracy.top1())},
          {"top5", share(accuracy.top5())}};
}

template <class Result>
Json describe(const Report<Result>& report) {
  Json json = {{"model", report.model}};
  json.update(members(report.overall, true));
  for (const auto& [index, entry] : report.classes) {
    Json& row = json["classes"].emplace_back(Json{{"class_id", entry.id}, {"label", entry.label}});
    row.update(members(entry.result, false));
  }
  return json;
}

template <class Result>
Json describe(const Evaluation<Result>& evaluation, const EvalOptions& options, Json json) {
  if (options.enhance) json["filter"] = filter_name(options.enhance->filter);
  json["images"] = evaluation.images;
  if (evaluation.reports.size() == 1) {
    json.update(describe(evaluation.reports.front()));
  } else {
    for (const auto& report : evaluation.reports) json["models"].push_back(describe(report));
  }
  json["failed"] = Json::array();
  for (const auto& [image, cause] : evaluation.failures) {
    json["failed"].push_back({{"image", image}, {"error", cause}});
  }
  return json;
}

}  // namespace

Json to_json(const Evaluation<Score>& evaluation, const EvalOptions& options) {
  return describe(evaluation, options,
                  {{"protocol", lowercase(name_of(options.protocol))},
                   {"threshold", rounded(options.detect.threshold, kDecimals)},
                   {"nms", rounded(options.detect.nms, kDecimals)},
                   {"score", rounded(options.counted_above, kDecimals)}});
}

Json to_json(const Evaluation<Accuracy>& evaluation, const EvalOptions& options) {
  return describe(evaluation, options, Json::object());
}

}  // namespace yolo::cli
