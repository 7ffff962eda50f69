#include "bindings/model.hpp"

struct yolo_session {
  yolo::Session session;
  yolo::Shape input;
  // The latest results.
  std::vector<yolo_detection> detections = {};
  std::vector<yolo_classification> classes = {};
  std::vector<yolo::Tensor> floats = {};
  std::vector<yolo_tensor> tensors = {};
  yolo::IntegerTensor integers = {};
};

namespace yolo::bindings {
namespace {

Resize resize_from_c(std::int32_t number) {
  return enumerator(number, Resize::kArea, "way to resize");
}

DetectOptions from_c(const yolo_detect_options* given) {
  const auto from = completed<yolo_detect_options>(given, YOLO_DETECT_DEFAULTS);
  DetectOptions options;
  options.threshold = from.threshold;
  options.nms = from.nms;
  if (from.letterbox >= 0) options.letterbox = from.letterbox != 0;
  options.resize = resize_from_c(from.resize);
  options.clip = from.clip != 0;
  options.tile = from.tile != 0;
  options.tile_size = size_if_set(from.tile_width, from.tile_height);
  options.tile_overlap = from.tile_overlap;
  return options;
}

ClassifyOptions from_c(const yolo_classify_options* given) {
  const auto from = completed<yolo_classify_options>(given, YOLO_CLASSIFY_DEFAULTS);
  return {from.top, resize_from_c(from.resize)};
}

yolo_tensor to_c(const Tensor& tensor) {
  return {bindings::to_c(tensor.shape), tensor.values.data(), nullptr};
}

}  // namespace
}  // namespace yolo::bindings

using namespace yolo::bindings;

yolo_error* yolo_session_create(const yolo_model* model, int32_t threads, yolo_session** session) {
  return guarded([&] {
    require(model, session);
    *session = new yolo_session{yolo::Session(model->model, threads), model->model.input_shape()};
  });
}

void yolo_session_free(yolo_session* session) { delete session; }

yolo_error* yolo_detect(yolo_session* session, const yolo_view* image,
                        const yolo_detect_options* options, const yolo_detection** detections,
                        size_t* count) {
  return guarded([&] {
    require(session, image, detections, count);
    session->detections.clear();
    for (const yolo::Detection& found : session->session.detect(from_c(*image), from_c(options)))
      session->detections.push_back({found.class_id, found.score, to_c(found.box)});
    hand_over(session->detections, detections, count);
  });
}

yolo_error* yolo_classify(yolo_session* session, const yolo_view* image,
                          const yolo_classify_options* options, const yolo_classification** classes,
                          size_t* count) {
  return guarded([&] {
    require(session, image, classes, count);
    session->classes.clear();
    for (const auto& found : session->session.classify(from_c(*image), from_c(options)))
      session->classes.push_back({found.class_id, found.score});
    hand_over(session->classes, classes, count);
  });
}

yolo_error* yolo_forward(yolo_session* session, const yolo_tensor* input) {
  return guarded([&] {
    require(session, input);
    require(input->floats);
    const yolo::Shape shape{input->shape.channels, input->shape.height, input->shape.width};
    if (shape != session->input)
      throw yolo::Error(yolo::text("the network takes ", session->input, ", not ", shape));
    session->session.set_input({shape, {input->floats, input->floats + shape.count()}});
    session->session.forward();
  });
}

yolo_error* yolo_outputs(yolo_session* session, const yolo_tensor** tensors, size_t* count) {
  return guarded([&] {
    require(session, tensors, count);
    session->floats = session->session.outputs();
    session->tensors.clear();
    for (const yolo::Tensor& tensor : session->floats) session->tensors.push_back(to_c(tensor));
    hand_over(session->tensors, tensors, count);
  });
}

yolo_error* yolo_layer_floats(yolo_session* session, int32_t layer, yolo_tensor* tensor) {
  return guarded([&] {
    require(session, tensor);
    session->floats.clear();
    *tensor = to_c(session->floats.emplace_back(session->session.tensor(layer)));
  });
}

yolo_error* yolo_layer_integers(yolo_session* session, int32_t layer, yolo_tensor* tensor) {
  return guarded([&] {
    require(session, tensor);
    session->integers = session->session.integers(layer);
    *tensor = {to_c(session->integers.shape), nullptr, session->integers.values.data()};
  });
}
