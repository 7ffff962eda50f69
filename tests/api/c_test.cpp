// The C interface gives what the C++ one gives, keeps its ABI, and survives misuse.
#include <cstddef>
#include <memory>

#include "support/checks.hpp"
#include "yolo/yolo.h"
#include "yolo/yolo.hpp"

namespace yolo::test {
namespace {

std::string message_of(yolo_error* error) {
  const std::unique_ptr<yolo_error, decltype(&yolo_error_free)> owner(error, yolo_error_free);
  return error == nullptr ? "" : yolo_error_message(error);
}

struct DemoInC {
  yolo_session* session = nullptr;
  yolo_image* image = nullptr;
  const yolo_detection* found = nullptr;
  size_t count = 0;

  DemoInC() {
    yolo_model* model = nullptr;
    REQUIRE(message_of(yolo_model_load(kDemo.c_str(), nullptr, &model)).empty());
    REQUIRE(message_of(yolo_session_create(model, 1, &session)).empty());
    yolo_model_free(model);  // The session outlives it.
    REQUIRE(message_of(yolo_image_read(kScene.c_str(), 0, &image)).empty());
  }
  ~DemoInC() {
    yolo_image_free(image);
    yolo_session_free(session);
  }

  std::string detect(const yolo_detect_options* options) {
    return message_of(yolo_detect(session, yolo_image_view(image), options, &found, &count));
  }

  void check_equals(const DetectOptions& options) const {
    Session same(Model::load(kDemo), 1);
    const std::vector<Detection>& expected = same.detect(Image::read(kScene), options);
    REQUIRE(!expected.empty());
    REQUIRE(count == expected.size());
    for (size_t index = 0; index < count; ++index) {
      const auto& [class_id, score, box] = found[index];
      CHECK(class_id == expected[index].class_id);
      CHECK(score == expected[index].score);
      CHECK(edge_distance({box.x_min, box.y_min, box.x_max, box.y_max}, expected[index].box) == 0);
    }
  }
};

TEST_CASE_FIXTURE(DemoInC, "C has the defaults and the results of C++") {
  REQUIRE(detect(nullptr).empty());
  check_equals({});
  const yolo_detect_options options{
      sizeof options, 0.01F, 0.7F, 1, YOLO_RESIZE_AREA, 0, 1, 400, 300, 0.5F, 0};
  REQUIRE(detect(&options).empty());
  check_equals({0.01F, 0.7F, true, Resize::kArea, false, true, Size{400, 300}, 0.5F});
}

TEST_CASE_FIXTURE(DemoInC, "options from an older header take the defaults for the rest") {
  yolo_detect_options options{offsetof(yolo_detect_options, nms), 0.01F, 9, 9, 9, 9, 9, 9, 9, 9, 9};
  REQUIRE(detect(&options).empty());
  DetectOptions expected;
  expected.threshold = 0.01F;
  check_equals(expected);
  for (const size_t size : {size_t{0}, sizeof options + 8}) {
    options.size = size;
    CHECK_CONTAINS(detect(&options), "_DEFAULTS");
  }
}

TEST_CASE_FIXTURE(DemoInC, "misuse from C is an error, and writes no result") {
  yolo_model* model = nullptr;
  CHECK_CONTAINS(message_of(yolo_model_load("absent.cfg", nullptr, &model)), "absent.cfg");
  CHECK_CONTAINS(message_of(yolo_model_load(nullptr, nullptr, &model)), "NULL");
  CHECK_CONTAINS(message_of(yolo_model_from_quantized(nullptr, 9, nullptr, &model)), "NULL");
  CHECK(model == nullptr);

  yolo_view view = *yolo_image_view(image);
  view.format = 5;
  CHECK_CONTAINS(message_of(yolo_detect(session, &view, nullptr, &found, &count)), "pixel format");
  view = {view.pixels, 8, 8, YOLO_RGB, 23};
  CHECK_CONTAINS(message_of(yolo_detect(session, &view, nullptr, &found, &count)), "stride");
  const float value = 0;
  const yolo_tensor tensor{{-1, 1, 1}, &value, nullptr};
  CHECK_CONTAINS(message_of(yolo_forward(session, &tensor)), "the network takes");
  CHECK(found == nullptr);
}

// Programs that are already built depend on these. An options struct may only grow.
TEST_CASE("the layout of the C structs") {
  constexpr size_t kWord = sizeof(void*);
  CHECK(sizeof(yolo_detection) == 24);
  CHECK(offsetof(yolo_detection, box) == 8);
  CHECK(sizeof(yolo_classification) == 8);
  CHECK(offsetof(yolo_view, format) == kWord + 8);
  CHECK(offsetof(yolo_view, stride) == 2 * kWord + 8);
  CHECK(offsetof(yolo_tensor, integers) == 2 * kWord + 8);
  CHECK(offsetof(yolo_model_options, keep) == 4 * kWord);
  CHECK(offsetof(yolo_model_options, low_memory) == 6 * kWord + 12);
  CHECK(offsetof(yolo_detect_options, tile_overlap) == kWord + 32);
  CHECK(offsetof(yolo_enhance_options, chroma) == 2 * kWord + 176);
  CHECK(offsetof(yolo_face_options, clip) == kWord + 24);
  CHECK(sizeof(yolo_face) == 60);
  CHECK(sizeof(yolo_fixation) == 12);
  CHECK(offsetof(yolo_classify_options, resize) == kWord + 4);
}

}  // namespace
}  // namespace yolo::test
