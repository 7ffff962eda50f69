#include "detect/cascade.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <random>

#include "base/text.hpp"
#include "detect/decode.hpp"
#include "runtime/values.hpp"

namespace yolo {
namespace {

constexpr float kOverlapInLevel = 0.5F;
constexpr float kOverlap = 0.7F;
constexpr std::size_t kMostFindings = 2'000'000;
constexpr int kWindowGroup = 4;  // Winograd's tile.

float width_of(const Box& box) { return box.x_max - box.x_min; }
float height_of(const Box& box) { return box.y_max - box.y_min; }

Box squared(const Box& box) {
  const float half = std::max(width_of(box), height_of(box)) / 2;
  const float x = (box.x_min + box.x_max) / 2;
  const float y = (box.y_min + box.y_max) / 2;
  return {x - half, y - half, x + half, y + half};
}

Sampling sampling_of(const Box& box, Size size) {
  return {box.x_min, box.y_min, 1.0 * width_of(box) / size.width,
          1.0 * height_of(box) / size.height};
}

void check_options(const FaceOptions& options) {
  if (options.min_size < FaceOptions::kLeastMinSize)
    throw Error(text("the smallest face must be at least ", FaceOptions::kLeastMinSize, " pixels"));
  if (!(options.factor > 0 && options.factor <= FaceOptions::kLargestFactor))
    throw Error(text("the factor must be above 0, and at most ", FaceOptions::kLargestFactor));
  const auto [first, second, third] = options.thresholds;
  for (const float value : {first, second, third, options.nms}) {
    if (!(value >= 0 && value <= 1))
      throw Error("the thresholds and the NMS limit must be from 0 to 1");
  }
}

// Calls `visit(range)` for pieces of nearly one length, which is at most `most`.
template <class Visit>
void cut_evenly(int count, int most, const Visit& visit) {
  const int length = round_up(divide_up(count, divide_up(count, most)), kWindowGroup);
  for (int first = 0; first < count; first += length)
    visit(Range{first, std::min(first + length, count)});
}

}  // namespace

Cascade::Worker::Worker(const FaceNets& nets)
    : proposal(nets.proposal),
      later{CropNet::Runner(nets.later[0]), CropNet::Runner(nets.later[1])} {}

Cascade::Cascade(const FaceNets& nets, int threads) : nets_(nets), pool_(threads) {
  for (int thread = 0; thread < threads; ++thread) workers_.emplace_back(nets);
}

const std::vector<Face>& Cascade::detect(const ImageView& image, const FaceOptions& options) {
  check_options(options);
  auto start = std::chrono::steady_clock::now();
  const auto end_stage = [&](int stage) {
    const auto now = std::chrono::steady_clock::now();
    work_.milliseconds[stage] = std::chrono::duration<double, std::milli>(now - start).count();
    start = now;
  };

  octaves_.build(image);
  image_ = {image.width, image.height};
  plan_tiles(options);
  propose(options.thresholds[0]);
  pass_to(1);
  end_stage(0);

  judge(1, options.thresholds[1]);
  thin({kOverlap});
  pass_to(2);
  end_stage(1);

  judge(2, options.thresholds[2]);
  correct();
  thin({options.nms, std::nullopt, true});
  faces_.clear();
  for (const Finding& found : findings_) {
    Face& face = faces_.emplace_back(Face{found.score, found.box, {}});
    for (std::size_t point = 0; point < face.landmarks.size(); ++point)
      face.landmarks[point] = {found.landmarks[point], found.landmarks[5 + point]};
    if (!options.clip) continue;
    for (float* x : {&face.box.x_min, &face.box.x_max})
      *x = std::clamp(*x, 0.F, static_cast<float>(image.width));
    for (float* y : {&face.box.y_min, &face.box.y_max})
      *y = std::clamp(*y, 0.F, static_cast<float>(image.height));
  }
  end_stage(2);
  return faces_;
}

void Cascade::plan_tiles(const FaceOptions& options) {
  const ProposalNet& net = nets_.proposal;
  work_.levels.clear();
  work_.inputs[0] = 0;
  tiles_.clear();
  double face = options.min_size;
  for (int level = 0; face <= std::min(image_.width, image_.height); ++level) {
    const auto scaled = [&](double side) {
      return static_cast<int>(std::ceil(side * net.side() / face));
    };
    const Size size = work_.levels.emplace_back(Size{scaled(image_.width), scaled(image_.height)});
    const Size windows{net.windows_along(size.width), net.windows_along(size.height)};
    work_.inputs[0] += Shape{1, windows.height, windows.width}.count();
    cut_evenly(windows.height, ProposalNet::kTile.height, [&](Range rows) {
      cut_evenly(windows.width, ProposalNet::kTile.width, [&](Range columns) {
        tiles_.push_back({level, columns, rows});
      });
    });
    face /= options.factor;
  }
}

Sampling Cascade::window_at(int level, int column, int row) const {
  const double step_x = 1.0 * image_.width / work_.levels[level].width;
  const double step_y = 1.0 * image_.height / work_.levels[level].height;
  return {step_x * ProposalNet::kStride * column, step_y * ProposalNet::kStride * row, step_x,
          step_y};
}

void Cascade::scan(const Tile& tile, float threshold, Worker& worker,
                   std::vector<Finding>& found) const {
  const ProposalNet& net = nets_.proposal;
  const auto pixels = [&](Range windows, int length) {
    return std::min(net.pixels_under(windows.end), length) - ProposalNet::kStride * windows.begin;
  };
  const Size level = work_.levels[tile.level];
  const Size size{pixels(tile.columns, level.width), pixels(tile.rows, level.height)};
  octaves_.sample(worker.resizer, window_at(tile.level, tile.columns.begin, tile.rows.begin), size,
                  worker.proposal.input(size));
  const Verdicts verdicts = worker.proposal.run();

  const float floor = raw_floor(true, threshold);
  const auto [width, height] = verdicts.size();
  for (int window = 0; window < width * height; ++window) {
    const Verdict verdict = verdicts[window];
    if (!(verdict.logits[1] - verdict.logits[0] > floor)) continue;
    const float score = verdict.score();
    if (!(score > threshold)) continue;
    const Sampling at = window_at(tile.level, tile.columns.begin + window % width,
                                  tile.rows.begin + window / width);
    const Box box{static_cast<float>(at.left), static_cast<float>(at.top),
                  static_cast<float>(at.left + at.step_x * net.side()),
                  static_cast<float>(at.top + at.step_y * net.side())};
    std::copy_n(verdict.shifts, 4,
                found.emplace_back(Finding{box, score, tile.level, {}, {}}).shifts.begin());
  }
}

// In the order of the tasks, whichever threads ran them.
template <class Find>
void Cascade::collect(int tasks, const Find& find) {
  if (by_task_.size() < static_cast<std::size_t>(tasks)) by_task_.resize(tasks);
  std::atomic<std::size_t> total = 0;
  pool_.run(tasks, [&](int task, int thread) {
    by_task_[task].clear();
    if (total <= kMostFindings) find(task, workers_[thread], by_task_[task]);
    total += by_task_[task].size();
  });
  if (total > kMostFindings) {
    by_task_.clear();
    throw Error(text("has more than the limit of ", kMostFindings,
                     " candidate faces; raise the first threshold or the smallest size"));
  }
  findings_.clear();
  for (int task = 0; task < tasks; ++task)
    findings_.insert(findings_.end(), by_task_[task].begin(), by_task_[task].end());
}

void Cascade::propose(float threshold) {
  collect(static_cast<int>(tiles_.size()),
          [&](int task, Worker& worker, std::vector<Finding>& found) {
            scan(tiles_[task], threshold, worker, found);
          });
  thin({kOverlapInLevel});
  for (Finding& found : findings_) found.level = 0;
  thin({kOverlap});
  boxes_[0].clear();
  for (const Finding& found : findings_) boxes_[0].push_back(found.box);
}

void Cascade::judge(int stage, float threshold) {
  const std::vector<Box>& boxes = boxes_[stage];
  const auto count = static_cast<int>(boxes.size());
  const Size size = nets_.later[stage - 1].size();
  const int batch = std::clamp(divide_up(count, pool_.size()), 1, CropNet::kBatch);
  collect(divide_up(count, batch), [&](int task, Worker& worker, std::vector<Finding>& found) {
    const int first = task * batch;
    const int crops = std::min(batch, count - first);
    const Verdicts verdicts = worker.later[stage - 1].run(crops, [&](int crop, float* pixels) {
      octaves_.sample(worker.resizer, sampling_of(boxes[first + crop], size), size, pixels);
    });
    for (int crop = 0; crop < crops; ++crop) {
      const Verdict verdict = verdicts[crop];
      const Box& box = boxes[first + crop];
      Finding finding{box, verdict.score(), 0, {}, {}};
      if (!(finding.score > threshold)) continue;
      std::copy_n(verdict.shifts, 4, finding.shifts.begin());
      for (int point = 0; verdict.landmarks != nullptr && point < 5; ++point) {
        finding.landmarks[point] = box.x_min + verdict.landmarks[point] * width_of(box);
        finding.landmarks[5 + point] = box.y_min + verdict.landmarks[5 + point] * height_of(box);
      }
      found.push_back(finding);
    }
  });
}

// Within each level. It leaves the survivors best first.
void Cascade::thin(const Suppression& rule) {
  const auto width = static_cast<float>(image_.width);
  const auto height = static_cast<float>(image_.height);
  candidates_.clear();
  for (const Finding& found : findings_) {
    const Box& box = found.box;
    candidates_.push_back(
        {{(box.x_min + box.x_max) / 2 / width, (box.y_min + box.y_max) / 2 / height,
          width_of(box) / width, height_of(box) / height},
         found.level,
         found.score,
         static_cast<int>(candidates_.size())});
  }
  suppress(candidates_, rule, &grid_);
  spare_.clear();
  for (const Candidate& survivor : candidates_) spare_.push_back(findings_[survivor.order]);
  findings_.swap(spare_);
}

// A box that this turns inside out, or takes out of the picture, is dropped.
void Cascade::correct() {
  for (Finding& found : findings_) {
    const Box box = found.box;
    const auto [left, top, right, bottom] = found.shifts;
    found.box = {box.x_min + left * width_of(box), box.y_min + top * height_of(box),
                 box.x_max + right * width_of(box), box.y_max + bottom * height_of(box)};
  }
  const auto is_void = [&](const Finding& found) {
    const Box& box = found.box;
    return !(std::isfinite(width_of(box) * height_of(box)) &&
             std::max(box.x_min, 0.F) < std::min(box.x_max, static_cast<float>(image_.width)) &&
             std::max(box.y_min, 0.F) < std::min(box.y_max, static_cast<float>(image_.height)));
  };
  findings_.erase(std::remove_if(findings_.begin(), findings_.end(), is_void), findings_.end());
}

void Cascade::pass_to(int stage) {
  correct();
  boxes_[stage].clear();
  for (const Finding& found : findings_) boxes_[stage].push_back(squared(found.box));
  work_.inputs[stage] = findings_.size();
}

Tensor Cascade::tensor_of(const Sampling& where, Size size) {
  Tensor tensor{{3, size.height, size.width}, {}};
  std::vector<float> pixels(tensor.shape.count());
  octaves_.sample(workers_.front().resizer, where, size, pixels.data());
  tensor.values.resize(pixels.size());
  to_planes(
      {reinterpret_cast<std::byte*>(pixels.data()), 3, size.height, size.width, 3 * sizeof(float)},
      Format{}, tensor.values.data());
  return tensor;
}

std::vector<Tensor> Cascade::inputs(int stage, std::size_t most) {
  const int side = nets_.proposal.side();
  const Size size = stage == 0 ? Size{side, side} : nets_.later[stage - 1].size();
  const std::vector<Box>& boxes = boxes_[stage];
  const std::size_t count = std::min(boxes.size(), stage == 0 ? most - most / 2 : most);
  std::vector<Tensor> tensors;
  tensors.reserve(count);
  for (std::uint64_t index = 0; index < count; ++index)
    tensors.push_back(tensor_of(sampling_of(boxes[index * boxes.size() / count], size), size));

  std::minstd_rand random(1);
  const auto within = [&](Range range) {
    return range.begin + static_cast<int>(random() % (range.end - range.begin));
  };
  while (stage == 0 && tensors.size() < std::min(most, work_.inputs[0])) {
    const Tile& tile = tiles_[random() % tiles_.size()];
    const int column = within(tile.columns);
    tensors.push_back(tensor_of(window_at(tile.level, column, within(tile.rows)), size));
  }
  return tensors;
}

}  // namespace yolo
