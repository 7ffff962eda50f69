# A project of its own: copy this folder to start an application.
cmake_minimum_required(VERSION 3.16...4.4)
project(yolo-examples C CXX)

set(YOLO_GIT_URL "" CACHE STRING "Build yolo.cpp from this repository, instead of an installed one")
set(YOLO_GIT_TAG main CACHE STRING "The commit to take from it")
if(YOLO_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(yolo GIT_REPOSITORY "${YOLO_GIT_URL}" GIT_TAG "${YOLO_GIT_TAG}")
  FetchContent_MakeAvailable(yolo)
else()
  find_package(yolo 0.1 REQUIRED)
endif()
find_package(Threads REQUIRED)

add_executable(detect-cpp detect.cpp)
target_link_libraries(detect-cpp PRIVATE yolo::yolo)

add_executable(detect-c detect.c)
target_link_libraries(detect-c PRIVATE yolo::yolo)

add_executable(cameras cameras.cpp)
target_link_libraries(cameras PRIVATE yolo::yolo Threads::Threads)
