#include "cli/bench_run.hpp"

#include <algorithm>
#include <random>

#include "base/numbers.hpp"
#include "base/system.hpp"
#include "base/text.hpp"
#include "formats/labels.hpp"

namespace yolo::cli {
namespace {

constexpr std::size_t kMostPictures = 100;
constexpr std::size_t kMostPictureBytes = std::size_t{64} << 20;

Tensor noise(const Shape& shape) {
  Tensor tensor{shape, std::vector<float>(shape.count())};
  std::minstd_rand random;
  for (float& value : tensor.values) value = static_cast<float>(random() % 256) / 255;
  return tensor;
}

template <class Action>
void warm_up(const Action& action) {
  constexpr int kWarmUps = 3;
  constexpr double kMilliseconds = 500;
  for (Timings timings; timings.count() < kWarmUps && timings.total() < kMilliseconds;)
    timings.time(action);
}

template <class Action>
Timings repeat(int runs, const Action& action) {
  constexpr int kFewestRuns = 10;
  constexpr double kMilliseconds = 1000;
  Timings timings;
  while (runs > 0 ? timings.count() < runs
                  : timings.count() < kFewestRuns || timings.total() < kMilliseconds) {
    timings.time(action);
  }
  return timings;
}

bool is_labelled(const std::string& argument) {
  const std::string extension = lowercase(std::filesystem::path(argument).extension().string());
  if (extension == ".data" || extension == ".json") return true;
  if (extension != ".txt" && !std::filesystem::is_directory(argument)) return false;
  const std::vector<Input> images = find_inputs({argument});
  return std::any_of(images.begin(), images.end(), [](const Input& image) {
    return image.fault.empty() && find_label_file(image.path).has_value();
  });
}

}  // namespace

Workload::Workload(const std::vector<std::string>& arguments, bool labels) {
  std::size_t bytes = 0;
  const auto has_room = [&] {
    return pictures.size() < kMostPictures && bytes < kMostPictureBytes;
  };
  const auto add = [&](const Input& input) {
    try {
      std::string picture = input.read();
      Image::decode(picture);
      bytes += picture.size();
      pictures.push_back(std::move(picture));
    } catch (const Error& error) {
      print_error(input.path + ": " + error.cause());
      all_good = false;
    }
  };
  const auto offer = [&](const Input& input, std::size_t index, std::size_t count) {
    const bool spread = input.is_stdin() || index % divide_up(count, kMostPictures) == 0;
    if (!input.fault.empty() || (spread && has_room())) add(input);
  };

  if (labels && arguments.size() == 1 && is_labelled(arguments.front())) {
    dataset = read_detection_dataset(arguments.front());
    std::size_t index = 0;
    for (const Sample& sample : dataset->samples)
      offer(sample.image, index++, dataset->samples.size());
    return;
  }
  const InputList list(arguments);
  InputReader reader(list);
  while (const std::optional<Input> input = reader.next()) {
    offer(*input, input->index, list.size());
    if (input->frame > 0 && !has_room()) break;  // A stream may never end.
  }
}

std::optional<std::uint64_t> memory_to_run(const ModelArguments& source) {
  return peak_memory_of([&] {
    const Model model = Model::load(source.path, source.options);
    Session session(model, source.threads());
    session.set_input(noise(model.input_shape()));
    session.forward();
  });
}

BackEnd::BackEnd(const ModelArguments& source, const Workload& workload)
    : workload_(workload),
      threads_(source.threads()),
      model_(source.load()),
      session_(model_, threads_) {
  session_.set_input(noise(model_.input_shape()));
}

Json BackEnd::time(int runs) {
  const auto forward = [&] { session_.forward(); };
  warm_up(forward);
  const Timings timings = repeat(runs, forward);
  Json report = {{"isa", model_.isa()},
                 {"scheme", model_.scheme()},
                 {"threads", threads_},
                 {"runs", timings.count()},
                 {"forward_ms", percentile(timings, 50)},
                 {"forward_min_ms", percentile(timings, 0)},
                 {"forward_p90_ms", percentile(timings, 90)}};

  Timings decoding;
  Timings running;
  for (const std::string& picture : workload_.pictures) {
    Image image(1, 1);
    decoding.time([&] { image = decode(picture); });
    running.time([&] { run(image); });
  }
  if (running.count() > 0) {
    report["images"] = running.count();
    report["decode_ms"] = percentile(decoding, 50);
    report["image_ms"] = percentile(running, 50);
  }
  return report;
}

void BackEnd::frame() {
  const std::vector<std::string>& pictures = workload_.pictures;
  pictures.empty() ? session_.forward() : run(decode(pictures[next_++ % pictures.size()]));
}

void BackEnd::run(const Image& image) {
  if (model_.is_detector()) {
    session_.detect(image);
  } else {
    session_.classify(image);
  }
}

Image BackEnd::decode(const std::string& picture) const {
  return Image::decode(picture, model_.input_shape().channels == 1);
}

Profile profile_frames(const ModelArguments& source, const Shape& input, const Workload& workload,
                       int runs) {
  const std::vector<std::string>& pictures = workload.pictures;
  Profiler profiler(source.path, source.options);
  profiler.set_input(noise(input));
  std::size_t next = 0;
  const auto frame = [&] {
    pictures.empty() ? profiler.forward() : profiler.run(pictures[next++ % pictures.size()]);
  };
  warm_up(frame);
  profiler.take();
  repeat(runs, frame);
  return profiler.take();
}

}  // namespace yolo::cli
