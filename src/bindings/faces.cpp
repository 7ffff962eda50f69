#include "bindings/model.hpp"

struct yolo_face_model {
  yolo::FaceModel model;
};

struct yolo_face_session {
  yolo::FaceSession session;
  std::vector<yolo_face> faces = {};
};

namespace yolo::bindings {
namespace {

FaceOptions from_c(const yolo_face_options* given) {
  const auto from = completed<yolo_face_options>(given, YOLO_FACE_DEFAULTS);
  const auto [first, second, third] = from.thresholds;
  return {from.min_size, from.factor, {first, second, third}, from.nms, from.clip != 0};
}

yolo_face to_c(const Face& face) {
  yolo_face result{face.score, bindings::to_c(face.box), {}};
  for (std::size_t index = 0; index < face.landmarks.size(); ++index) {
    result.landmarks[index][0] = face.landmarks[index].x;
    result.landmarks[index][1] = face.landmarks[index].y;
  }
  return result;
}

}  // namespace
}  // namespace yolo::bindings

using namespace yolo::bindings;

yolo_error* yolo_face_model_load(const char* folder, const yolo_model_options* options,
                                 yolo_face_model** model) {
  return guarded([&] {
    require(folder, model);
    *model = new yolo_face_model{yolo::FaceModel::load(folder, from_c(options))};
  });
}

void yolo_face_model_free(yolo_face_model* model) { delete model; }

yolo_error* yolo_face_session_create(const yolo_face_model* model, int32_t threads,
                                     yolo_face_session** session) {
  return guarded([&] {
    require(model, session);
    *session = new yolo_face_session{yolo::FaceSession(model->model, threads)};
  });
}

void yolo_face_session_free(yolo_face_session* session) { delete session; }

yolo_error* yolo_detect_faces(yolo_face_session* session, const yolo_view* image,
                              const yolo_face_options* options, const yolo_face** faces,
                              size_t* count) {
  return guarded([&] {
    require(session, image, faces, count);
    session->faces.clear();
    for (const yolo::Face& face : session->session.detect(from_c(*image), from_c(options)))
      session->faces.push_back(to_c(face));
    hand_over(session->faces, faces, count);
  });
}
