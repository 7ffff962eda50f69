#include <map>
#include <optional>
#include <vector>

#include "cli/eval_output.hpp"
#include "cli/table.hpp"

namespace yolo::cli {
namespace {

std::string percent_or_none(const std::optional<double>& fraction) {
  return fraction ? percent(*fraction) : kNoFigure;
}

Row cells(const std::string& label, const Score& score) {
  const Counts& counts = score.counts;
  return {label,
          text(counts.objects),
          score.ap ? percent(score.ap->at50) : kNoFigure,
          score.ap ? percent(score.ap->at50_to95) : kNoFigure,
          counts.true_detections + counts.false_detections > 0 ? percent(counts.precision())
                                                               : kNoFigure,
          counts.objects > 0 ? percent(counts.recall()) : kNoFigure,
          counts.objects > 0 ? percent(counts.f1()) : kNoFigure,
          text(counts.true_detections),
          text(counts.false_detections),
          text(counts.missed())};
}

Row cells(const std::string& label, const Accuracy& accuracy) {
  return {label, text(accuracy.images), percent_or_none(accuracy.top1()),
          percent_or_none(accuracy.top5())};
}

template <class Result>
std::vector<Row> one_model(const Report<Result>& report, const Row& heading) {
  std::vector<Row> rows = {heading};
  for (const auto& [index, entry] : report.classes)
    rows.push_back(cells(entry.label, entry.result));
  rows.emplace_back();
  rows.push_back(cells("all", report.overall));
  return rows;
}

// A column for each model: the main figure of each class, and then every overall one.
template <class Result>
std::vector<Row> side_by_side(const std::vector<Report<Result>>& reports, const Row& heading,
                              const Row& totals) {
  constexpr std::size_t kMainFigure = 2;
  Row names = {heading[kMainFigure] + " of class"};
  std::map<int, Row> classes;
  std::vector<Row> summary;
  for (std::size_t figure = 1; figure < totals.size(); ++figure)
    summary.push_back({totals[figure]});
  for (const Report<Result>& report : reports) {
    for (const auto& [index, entry] : report.classes) {
      Row& row = classes.try_emplace(index, reports.size() + 1, kNoFigure).first->second;
      if (row.front() == kNoFigure) row.front() = entry.label;
      row[names.size()] = cells("", entry.result)[kMainFigure];
    }
    const Row overall = cells("", report.overall);
    for (std::size_t figure = 1; figure < totals.size(); ++figure) {
      summary[figure - 1].push_back(overall[figure]);
    }
    names.push_back(report.model);
  }
  std::vector<Row> rows = {names};
  for (const auto& entry : classes) rows.push_back(entry.second);
  rows.emplace_back();
  rows.insert(rows.end(), summary.begin(), summary.end());
  return rows;
}

// `heading` names a class's cells, and `totals` names them for all classes together.
template <class Result>
std::string tabulate(const Evaluation<Result>& evaluation, const Row& heading, const Row& totals) {
  const auto& reports = evaluation.reports;
  const std::size_t failed = evaluation.failures.size();
  return text(reports.size() == 1 ? reports.front().model : text(reports.size(), " models"), " on ",
              evaluation.images, evaluation.images == 1 ? " image" : " images",
              failed > 0 ? text(", without ", failed, " that failed") : "",
              "; ratios are in percent\n\n",
              align(reports.size() == 1 ? one_model(reports.front(), heading)
                                        : side_by_side(reports, heading, totals)));
}

}  // namespace

std::string to_table(const Evaluation<Score>& evaluation, const EvalOptions& options) {
  const Row heading = {"class",  "objects", "AP50", "AP50-95", "precision",
                       "recall", "F1",      "true", "false",   "missed"};
  Row totals = heading;
  totals[2] = "mAP50";
  totals[3] = "mAP50-95";
  std::string table = tabulate(evaluation, heading, totals) + "\n\n";
  if (evaluation.reports.size() == 1) {
    const AveragePrecision mean = evaluation.reports.front().overall.ap.value();
    table += text("mAP50 ", percent(mean.at50), ", mAP50-95 ", percent(mean.at50_to95), ". ");
  }
  return text(table, name_of(options.protocol), " protocol, threshold ", options.detect.threshold,
              ", NMS ", options.detect.nms,
              options.enhance ? text(", filter ", filter_name(options.enhance->filter)) : "",
              ".\nPrecision, recall, F1 and the counts are for scores above ",
              options.counted_above, ", at an IoU of 0.5.");
}

std::string to_table(const Evaluation<Accuracy>& evaluation, const EvalOptions& /*options*/) {
  const Row heading = {"class", "images", "top-1", "top-5"};
  return tabulate(evaluation, heading, heading);
}

}  // namespace yolo::cli
