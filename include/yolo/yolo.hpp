// The whole C++ interface.
#pragma once

#include "yolo/enhance.hpp"
#include "yolo/error.hpp"
#include "yolo/faces.hpp"
#include "yolo/golden.hpp"
#include "yolo/image.hpp"
#include "yolo/model.hpp"
#include "yolo/quantizer.hpp"
#include "yolo/results.hpp"
#include "yolo/saliency.hpp"
#include "yolo/session.hpp"
#include "yolo/tensor.hpp"
