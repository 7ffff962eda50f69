#include "bindings/model.hpp"

namespace yolo::bindings {
namespace {

const char* text_at(const std::vector<std::string>& texts, std::size_t index) {
  return index < texts.size() ? texts[index].c_str() : nullptr;
}

}  // namespace

ModelOptions from_c(const yolo_model_options* given) {
  const auto from = completed<yolo_model_options>(given, YOLO_MODEL_DEFAULTS);
  ModelOptions options;
  options.weights = text_or_empty(from.weights);
  options.names = text_or_empty(from.names);
  options.isa = text_or_empty(from.isa);
  if (from.keep_count > 0) require(from.keep);
  options.keep.assign(from.keep, from.keep + from.keep_count);
  options.size = size_if_set(from.width, from.height);
  options.threads = from.threads;
  options.low_memory = from.low_memory != 0;
  return options;
}

}  // namespace yolo::bindings

using namespace yolo::bindings;

yolo_error* yolo_model_load(const char* path, const yolo_model_options* options,
                            yolo_model** model) {
  return guarded([&] {
    require(path, model);
    *model = new yolo_model{yolo::Model::load(path, from_c(options))};
  });
}

yolo_error* yolo_model_from_darknet(const void* cfg, size_t cfg_size, const void* weights,
                                    size_t weights_size, const void* names, size_t names_size,
                                    const yolo_model_options* options, yolo_model** model) {
  return guarded([&] {
    require(model);
    *model = new yolo_model{
        yolo::Model::from_darknet(bytes_at(cfg, cfg_size), bytes_at(weights, weights_size),
                                  bytes_at(names, names_size), from_c(options))};
  });
}

yolo_error* yolo_model_from_quantized(const void* safetensors, size_t size,
                                      const yolo_model_options* options, yolo_model** model) {
  return guarded([&] {
    require(model);
    *model =
        new yolo_model{yolo::Model::from_quantized(bytes_at(safetensors, size), from_c(options))};
  });
}

void yolo_model_free(yolo_model* model) { delete model; }

yolo_shape yolo_model_input_shape(const yolo_model* model) {
  return to_c(model->model.input_shape());
}
int32_t yolo_model_layer_count(const yolo_model* model) { return model->model.layer_count(); }
int32_t yolo_model_is_detector(const yolo_model* model) { return model->model.is_detector(); }
const char* yolo_model_scheme(const yolo_model* model) { return model->scheme.c_str(); }
const char* yolo_model_isa(const yolo_model* model) { return model->model.isa().c_str(); }
const char* yolo_model_label(const yolo_model* model, size_t class_id) {
  return text_at(model->model.labels(), class_id);
}
const char* yolo_model_warning(const yolo_model* model, size_t index) {
  return text_at(model->model.warnings(), index);
}
